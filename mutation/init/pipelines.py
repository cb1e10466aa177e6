"""Finds the key `pipelines`: the functions that were seen to run the passes, or that do by their source."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache

from .index import Index, Symbol
from .name_patterns import USUAL_METHODS, is_about_passes, says_it_runs_passes
from .observations import Call, Function
from .steps import Step
from .syntax import assignments, calls, dotted, names_in
from .wrappers import calls_its_argument, runs_what_it_is_made_of

_MOST_PIPELINES = 5
_LEAST_SHARE = 0.3  # of the passes; functions that together run fewer are a side path

PassesByFunction = Mapping[Symbol, Set[Symbol]]


def nearest_common_callers(index: Index, steps: Sequence[Step], passes: Set[Symbol]) -> list[Symbol]:
    """A few functions under which the most of these steps ran, each the nearest to them that had so many."""
    under: dict[Symbol, set[object]] = defaultdict(set)
    distances: dict[Symbol, list[int]] = defaultdict(list)
    for step in steps:
        for call in step.calls:
            for distance, caller in enumerate(_outer_callers(index, call, passes)):
                symbol = index.symbol(caller.module, caller.name)
                if symbol and _may_be_pipeline(symbol):
                    under[symbol].add(step.symbol or step.function)
                    distances[symbol].append(distance)
    for symbol in list(under):
        is_handed_them = min(distances[symbol]) == 0 and passes.isdisjoint(index.references(symbol))
        if is_handed_them and _is_carrier(index, symbol):
            del under[symbol]
    fewest = min(2, len({step.symbol or step.function for step in steps}))
    chosen: list[Symbol] = []
    covered: set[object] = set()

    def merit(function: Symbol) -> tuple[int, float]:
        return len(under[function] - covered), -sum(distances[function]) / len(distances[function])

    while under and len(chosen) < _MOST_PIPELINES:
        best = max(under, key=merit)
        calls_a_pipeline = any(callee in chosen for callee in index.references(best))  # and so runs its passes too
        if len(under[best] - covered) < (1 if calls_a_pipeline else fewest):
            break
        chosen.append(best)
        covered |= under[best]
    return chosen + _stages_run_apart(index, steps, passes, chosen)[: _MOST_PIPELINES - len(chosen)]


def _stages_run_apart(index: Index, steps: Sequence[Step], passes: Set[Symbol], chosen: list[Symbol]) -> list[Symbol]:
    """The functions that name passes and run them for a `chosen` pipeline, and that tests also reach without it.

    Tests must have run several passes that way. To take one out of such a stage fails those tests too, so they must
    count for `unwired`.
    """

    @cache
    def names_passes(function: Symbol) -> bool:
        """Whether a function's source names a pass or a list of them, and so is not only handed those that it runs."""
        return any(_passes_held(index, other, passes) for other in index.references(function))

    inside: set[Symbol] = set()
    apart: dict[Symbol, set[object]] = defaultdict(set)
    for step in steps:
        for call in step.calls:
            symbols = (index.symbol(each.module, each.name) for each in _outer_callers(index, call, passes))
            callers = list(filter(None, symbols))
            stage = next(filter(names_passes, callers), None)
            if stage and any(caller in chosen for caller in callers):
                inside.add(stage)
            elif stage:
                apart[stage].add(step.symbol or step.function)
    return [stage for stage in apart if stage in inside and len(apart[stage]) > 1 and _may_be_pipeline(stage)]


def _may_be_pipeline(symbol: Symbol) -> bool:
    """Whether a caller is a function, other than the `__call__` of a decorator's object or a test's assertion."""
    return symbol.is_function and symbol.short_name != "__call__" and not symbol.short_name.startswith("assert")


def _is_carrier(index: Index, function: Symbol) -> bool:
    """Whether a function runs whichever single pass it or its object is given, as a walker does."""
    owner = index.owner(function)
    if owner and runs_what_it_is_made_of(index, owner):
        return True
    return calls_its_argument(function) and not says_it_runs_passes(function.short_name)


def _outer_callers(index: Index, call: Call, passes: Set[Symbol]) -> Sequence[Function]:
    """The functions that led to a pass's call, past its wrappers and outside any other pass, the nearest first."""
    inside = [number for number, caller in enumerate(call.callers, start=1) if _is_pass(index, caller, passes)]
    return call.callers[max([call.named_by or 0, *inside]) :]


def _is_pass(index: Index, function: Function, passes: Set[Symbol]) -> bool:
    """Whether a function is one of the passes, or a method of one."""
    module, _, name = function.receiver.partition(":")
    return index.symbol(function.module, function.name) in passes or index.symbol(module, name) in passes


def pipelines_in_source(index: Index, passes: Set[Symbol]) -> list[Symbol]:
    """A few functions that together run the most of these passes, or none if they would run too few."""
    functions = _candidates(index, passes)
    run_directly = {function: run for function in functions if (run := _run_by(index, function, passes))}
    run_in_all = dict(run_directly)  # also through the functions that it calls
    for function in functions:
        if function in run_directly or says_it_runs_passes(function.short_name):
            callees = [function, *index.references(function)]
            run_in_all[function] = {pass_ for callee in callees for pass_ in run_directly.get(callee, ())}
    return _choose_pipelines(index, len(passes), run_directly, run_in_all)


def _candidates(index: Index, passes: Set[Symbol]) -> list[Symbol]:
    """The functions that may be pipelines, and so are worth a close reading.

    Their module mentions a pass or a list of passes, they take a parameter or are methods, and they are no part of a
    pass.
    """
    modules = _modules_mentioning(index, passes)
    nearby = [symbol for symbol in index.variables + index.functions if symbol.module in modules]
    holders = [symbol for symbol in nearby if _passes_held(index, symbol, passes)]
    modules |= _modules_mentioning(index, holders)
    candidates = []
    for function in index.functions:
        owner = index.owner(function)
        is_part_of_pass = function in passes or owner in passes
        can_get_an_ir = bool(function.parameters or owner)
        if function.module in modules and can_get_an_ir and not is_part_of_pass:
            candidates.append(function)
    return candidates


def _modules_mentioning(index: Index, symbols: Iterable[Symbol]) -> set[str]:
    """The modules whose text has the name of one of these symbols, as a quick test of which ones may use them."""
    names = {symbol.short_name for symbol in symbols}
    return {name for name, module in index.modules.items() if not names.isdisjoint(re.findall(r"\w+", module.text))}


def _choose_pipelines(
    index: Index, pass_count: int, run_directly: PassesByFunction, run_in_all: PassesByFunction
) -> list[Symbol]:
    """Chooses the pipelines one by one, each time the function that runs the most passes that no chosen one runs.

    `run_directly` has the passes that each function calls itself, and `run_in_all` adds those of the functions that it
    names. It chooses none if together they would run too small a share of all the `pass_count` passes.
    """
    chosen: list[Symbol] = []
    covered: set[Symbol] = set()

    def merit(function: Symbol) -> tuple[int, bool, int]:
        """What a function would add. Its name, and then the passes that it runs itself, break a tie."""
        added = run_in_all[function] - covered
        return len(added), says_it_runs_passes(function.short_name), len(run_directly.get(function, ()))

    while run_in_all and len(chosen) < _MOST_PIPELINES:
        best = max(run_in_all, key=merit)
        if len(run_in_all[best] - covered) < min(2, pass_count):
            break
        # Where a driver leaves most of the passes to one function, that is what people call the pipeline.
        for callee in index.references(best):
            if 2 * len(run_directly.get(callee, ())) > len(run_in_all[best]) and callee not in chosen:
                chosen.append(callee)
        chosen.append(best)
        covered |= run_in_all[best]
    return chosen if len(covered) >= _LEAST_SHARE * pass_count else []


def _run_by(index: Index, function: Symbol, passes: Set[Symbol]) -> set[Symbol]:
    """The passes that a function's own code calls. To build a list of passes, or an object of one, is not to run it."""
    assert function.node
    local_names = _locals_that_may_be_passes(function.node)
    sources: list[Symbol] = []  # the passes that are called, and whatever the called ones may have come out of
    for call in calls(function.node):
        called = _called_object(index, function, call, passes)
        symbol = index.resolve(function, called)
        if symbol and symbol.is_function:  # fold(ir)
            if symbol in passes:
                sources.append(symbol)
        elif symbol and not symbol.is_class:  # MANAGER.run(ir)
            sources.append(symbol)
        elif isinstance(called, ast.Call):  # Fold().run(ir)
            named = filter(None, (index.resolve(function, node) for node in ast.walk(called)))
            sources += [other for other in named if not other.is_foreign]
        elif dotted(called) in local_names:  # step(ir), where `step` may be anything that the function names
            sources += index.references(function)
    return {pass_ for source in set(sources) for pass_ in _passes_held(index, source, passes)}


def _locals_that_may_be_passes(function: ast.AST) -> set[str]:
    """The local variables through which a function may call a pass, as `step` in `for step in PASSES: step(ir)`.

    They are the variables of its loops, and those to which it assigns the result of a call.
    """
    names: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.For | ast.comprehension):
            names |= names_in(node.target)
    names |= {dotted(target) for target, value in assignments(function) if isinstance(value, ast.Call)}
    return names - {""}


def _called_object(index: Index, function: Symbol, call: ast.Call, passes: Set[Symbol]) -> ast.expr:
    """What a call in `function` sets to work: `step` in both `step(ir)` and `step.run(ir)`.

    On an object of a pass that is made on the spot, as in `Fold().anything(ir)`, every method counts as `run` does.
    """
    called = call.func
    if not isinstance(called, ast.Attribute):
        return called
    if called.attr in USUAL_METHODS or called.attr == "visit":
        return called.value
    if isinstance(called.value, ast.Call):
        made = index.resolve(function, called.value.func)
        if made and made.is_class and made in passes:
            return called.value
    return called


def _passes_held(index: Index, symbol: Symbol, passes: Set[Symbol], depth: int = 3) -> set[Symbol]:
    """The passes that a symbol stands for: itself, those in a variable, or those that a `get_passes()` lists.

    One list may be made of others, which are followed to `depth`.
    """
    if symbol in passes and symbol.is_definition:
        return {symbol}
    if symbol.is_class or depth == 0:
        return set()
    if symbol.is_function and not is_about_passes(symbol.short_name):
        return set()
    return {pass_ for other in index.references(symbol) for pass_ in _passes_held(index, other, passes, depth - 1)}
