"""Proposes the functions through which an IR is handed in turn, as in `graph = fold(graph)` and `inline(graph)`."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from ..entry import ProposedEntry
from ..entry_keys import entries_naming_each
from ..index import Index, Symbol
from ..name_patterns import (
    does_other_work,
    looks_like_pass,
    may_rewrite,
    names_ir,
    runs_passes,
    share,
    surely_names_passes,
    surely_rewrites,
)
from ..pipelines import propose_pipelines
from ..syntax import dotted, names_in, statements

_OUTCOME_NAMES = ("changed", "modified", "result", "optimized")


def propose_steps(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """Proposes as passes the steps of each function that reads like a pipeline: what it applies to its IR in turn.

    A step may have steps of its own. If it is named like a pipeline it is a stage, whose steps are the passes.
    Otherwise it is a pass, and its steps are helpers. The passes that are already `known` are left out.
    """
    pipelines = _pipelines_with_steps(index, known)
    stages = {function for function in pipelines if runs_passes(function.short_name)}
    all_steps = {step for steps in pipelines.values() for step in steps}
    claimed = set(known)
    for function, steps in pipelines.items():
        if function in all_steps and function not in stages:
            continue
        members = [step for step in steps if step not in claimed and step not in stages]
        if known:  # beside public passes, private steps are the workings of something else
            members = [member for member in members if not member.is_private]
        claimed.update(members)
        yield from entries_naming_each(index, f"Called in turn by {function.full_name}", members)


def propose_other_steps(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """Proposes the other functions that a pipeline of the `known` passes applies to its IR.

    Each must be named like a rewrite, and lie in a subpackage that has at least three known passes.
    """
    passes_per_package = Counter(map(index.package_of, known))
    homes = {package for package, number in passes_per_package.items() if number > 2 and "." in package}
    if not homes:
        return
    for pipeline in propose_pipelines(index, known):
        steps = [step for step in _steps(index, pipeline) if step not in known and not step.is_private]
        members = [step for step in steps if index.package_of(step) in homes and may_rewrite(step.name)]
        yield from entries_naming_each(index, f"Called in turn by {pipeline.full_name}", members)


def _pipelines_with_steps(index: Index, known: Set[Symbol]) -> dict[Symbol, list[Symbol]]:
    """The functions that read like pipelines, each with its steps: the functions that it applies to its IR in turn.

    If some passes are already `known`, they and their helpers do not count, and a pipeline must also be named like one.
    """
    helpers = index.helpers_of(known)
    pipelines = {}
    for function in index.functions:
        if function in known or function in helpers:
            continue
        if known and not runs_passes(function.short_name):
            continue
        steps = _steps(index, function)
        if _is_pipeline(function, steps):
            pipelines[function] = steps
    return pipelines


def _is_pipeline(function: Symbol, steps: Sequence[Symbol]) -> bool:
    """Whether the names say that the `steps` which a function applies to its IR are passes, and not its helpers."""
    if len(steps) < 2:
        return False
    if function.short_name in ("optimize", "optimise", "run_passes"):
        return True
    if runs_passes(function.short_name):
        return share(steps, lambda step: looks_like_pass(step) or may_rewrite(step.short_name)) >= 0.5
    imported = [step for step in steps if step.module != function.module]
    if surely_rewrites(function.short_name) and not imported:  # a pass, with its helpers beside it
        return False
    if share(steps, lambda step: surely_rewrites(step.short_name)) > 0.6:
        return True
    from_modules_of_passes = [step for step in imported if surely_names_passes(step.module)]
    return len(steps) > 2 and len(from_modules_of_passes) / len(steps) > 0.6


def _steps(index: Index, function: Symbol) -> list[Symbol]:
    """The functions that a function applies to its IR, in order and each once.

    The IR is taken to be the variable that is handed to the most functions. `graph1` and `graph2` count as one.
    """
    assert function.node
    by_variable: dict[str, list[Symbol]] = {}
    for statement in statements(function.node):
        for variable, call in _applications(statement):
            step = index.resolve(function, call.func)
            if step and step.is_function and step != function and not does_other_work(step.short_name):
                steps = by_variable.setdefault(variable.rstrip("0123456789"), [])
                if step not in steps:
                    steps.append(step)
    return max(by_variable.values(), key=len, default=[])


def _applications(statement: ast.stmt) -> Iterator[tuple[str, ast.Call]]:
    """The calls by which a statement may transform a variable, innermost first, each with that variable.

    `f(ir)`, `ir = f(g(ir))` and `changed = f(ir)` count. `size = f(ir)` only computes something, and does not.
    """
    if not isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Return) or statement.value is None:
        return
    nested = _nested_calls(statement.value)
    variable = dotted(nested[-1].args[0]) if nested else ""
    if not variable:
        return
    if isinstance(statement, ast.Assign):
        assigned = {name for target in statement.targets for name in names_in(target)}
        if variable not in assigned and not any(map(_may_hold_outcome, assigned)):
            return
    for call in reversed(nested):
        yield variable, call


def _may_hold_outcome(variable: str) -> bool:
    """Whether a variable is named like what a pass returns: an IR, or a flag that it changed one."""
    return names_ir(variable) or variable in _OUTCOME_NAMES


def _nested_calls(value: ast.expr) -> list[ast.Call]:
    """The calls that are nested through first arguments, outermost first: both calls of `f(g(ir)) or changed`."""
    if isinstance(value, ast.BoolOp):
        return _nested_calls(value.values[0])
    if isinstance(value, ast.Call) and value.args:
        return [value, *_nested_calls(value.args[0])]
    return []
