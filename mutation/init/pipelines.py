"""Finds the functions that run the passes."""

import ast
import re
from collections.abc import Iterable, Iterator, Set

from . import name_patterns
from .index import Index, Symbol, assignments, dotted, parameters

_MOST_PIPELINES = 5
_LEAST_SHARE = 0.3


def find_pipelines(index: Index, passes: Set[Symbol]) -> list[Symbol]:
    """The fewest functions that run the most of the passes."""
    modules = _mentioning(index, passes)
    holders = (s for s in (*index.variables, *index.functions) if s.module in modules and _held(index, s, passes))
    modules |= _mentioning(index, holders)
    functions = [f for f in index.functions if f not in passes and index.owner(f) not in passes]
    functions = [f for f in functions if parameters(f.node) or index.owner(f)]  # it needs an IR to work on
    runs = {f: found for f in functions if f.module in modules and (found := set(_run_by(index, f, passes)))}
    reach = dict(runs)
    for function in functions:
        if function.module in modules and (function in runs or name_patterns.runs_passes(function.short_name)):
            helpers = (runs.get(helper, ()) for helper in index.references(function))
            reach[function] = runs.get(function, set()).union(*helpers)
    chosen: list[Symbol] = []
    covered: set[Symbol] = set()

    def merit(function: Symbol) -> tuple[int, bool, int]:
        is_named_so = name_patterns.runs_passes(function.short_name)
        return len(reach[function] - covered), is_named_so, len(runs.get(function, ()))

    while reach and len(chosen) < _MOST_PIPELINES:
        best = max(reach, key=merit)
        if merit(best)[0] < min(2, len(passes)):
            break
        # Where a driver leaves most of the passes to one function, that is what people call the pipeline.
        inner = (f for f in index.references(best) if 2 * len(runs.get(f, ())) > len(reach[best]) and f not in chosen)
        chosen += [*inner, best]
        covered |= reach[best]
    # One that runs only a few of the passes is some side path's.
    return chosen if len(covered) >= _LEAST_SHARE * len(passes) else []


def _mentioning(index: Index, symbols: Iterable[Symbol]) -> set[str]:
    """The modules worth reading closely."""
    names = {symbol.short_name for symbol in symbols}
    return {name for name, module in index.modules.items() if not names.isdisjoint(re.findall(r"\w+", module.text))}


def _held(index: Index, symbol: Symbol, passes: Set[Symbol], depth: int = 3) -> set[Symbol]:
    """The passes that it is, or that it holds or builds a list of."""
    if symbol in passes and (symbol.is_function or symbol.is_class):
        return {symbol}
    if symbol.is_function and name_patterns.is_catalog(symbol.short_name):
        return set()
    if symbol.is_class or not depth or (symbol.is_function and not name_patterns.may_name_passes(symbol.short_name)):
        return set()
    return {found for other in index.references(symbol) for found in _held(index, other, passes, depth - 1)}


def _is_made(index: Index, function: Symbol, value: ast.expr, passes: Set[Symbol]) -> bool:
    """Whether it is an object of a pass, made on the spot."""
    made = index.resolve(function, value.func) if isinstance(value, ast.Call) else None
    return made is not None and made.is_class and made in passes


def _run_by(index: Index, function: Symbol, passes: Set[Symbol]) -> Iterator[Symbol]:
    """The passes that it calls. Building a list of them, or an object of one, is not running them."""
    assert function.node
    loops = [node for node in ast.walk(function.node) if isinstance(node, ast.For | ast.comprehension)]
    local = {dotted(name) for loop in loops for name in ast.walk(loop.target)}
    local |= {dotted(target) for target, value in assignments(function.node) if isinstance(value, ast.Call)}
    for call in (node for node in ast.walk(function.node) if isinstance(node, ast.Call)):
        called = call.func
        if isinstance(called, ast.Attribute) and (
            called.attr in (*name_patterns.WORK_METHODS, "visit") or _is_made(index, function, called.value, passes)
        ):
            called = called.value
        direct = index.resolve(function, called)
        if direct and direct.is_function:
            yield from {direct} & passes
        elif direct and not direct.is_class:
            yield from _held(index, direct, passes)
        elif isinstance(called, ast.Call):
            named = filter(None, (index.resolve(function, node) for node in ast.walk(called)))
            yield from (found for symbol in named if symbol.node for found in _held(index, symbol, passes))
        elif dotted(called) in local - {""}:
            yield from (found for symbol in index.references(function) for found in _held(index, symbol, passes))
