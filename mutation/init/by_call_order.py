"""Finds passes that are plain functions: those that an IR is handed through, and their like."""

import ast
from collections import Counter
from collections.abc import Iterator, Set

from . import name_patterns
from .findings import Finding, looks_like_pass, named_findings, share
from .index import Index, Symbol, dotted, parameters, statements
from .pipelines import find_pipelines


def called_in_turn(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    inner_workings = _used_by(index, known)
    steps = {f: _steps(index, f) for f in index.functions if f not in known and f not in inner_workings}
    runners = {
        function: called
        for function, called in steps.items()
        if _is_runner(function, called)
        if not known or name_patterns.runs_passes(function.short_name)
    }
    # A step that has steps is a stage of the pipeline if it is named so, and otherwise a pass with helpers.
    is_stage = {function: name_patterns.runs_passes(function.short_name) for function in runners}
    all_steps = {step for called in runners.values() for step in called}
    claimed = set(known)
    for function, called in runners.items():
        if is_stage[function] or function not in all_steps:
            members = [step for step in called if step not in claimed and not is_stage.get(step)]
            if known:  # beside public passes, private steps are the workings of something else
                members = [member for member in members if member.short_name[0] != "_"]
            claimed.update(members)
            yield from named_findings(index, f"Called in turn by {function.module}.{function.name}", members)


def beside_others(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    """Functions that a pipeline of known passes hands its IR to, and that are kept in the same package as those."""
    packages = Counter(index.modules[symbol.module].package for symbol in known)
    homes = {package for package, number in packages.items() if number > 2 and "." in package}
    for pipeline in find_pipelines(index, known) if homes else ():
        steps = (step for step in _steps(index, pipeline) if step not in known and step.short_name[0] != "_")
        members = [s for s in steps if index.modules[s.module].package in homes and name_patterns.may_rewrite(s.name)]
        yield from named_findings(index, f"Called in turn by {pipeline.module}.{pipeline.name}", members)


def _steps(index: Index, function: Symbol) -> list[Symbol]:
    """The functions that it applies to one variable, as `f(ir)` or `ir = f(ir)`."""
    assert function.node
    by_variable: dict[str, list[Symbol]] = {}
    for statement in statements(function.node):
        if not isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Return) or statement.value is None:
            continue
        calls = _nested_calls(statement.value)
        variable = dotted(calls[-1].args[0]) if calls else ""
        targets = [dotted(n) for target in getattr(statement, "targets", ()) for n in ast.walk(target)]
        is_threaded = not targets or variable in targets or any(map(_holds_outcome, targets))
        for call in reversed(calls) if variable and is_threaded else ():
            step = index.resolve(function, call.func)
            if step and step.is_function and step != function and not name_patterns.is_question(step.short_name):
                by_variable.setdefault(variable.rstrip("0123456789"), []).append(step)
    return list(dict.fromkeys(max(by_variable.values(), key=lambda steps: len(set(steps)), default=[])))


def _holds_outcome(variable: str) -> bool:
    return name_patterns.ir_rank(variable) is not None or variable in ("changed", "modified", "result", "optimized")


def _nested_calls(value: ast.expr) -> list[ast.Call]:
    """`f(g(ir))` gives both."""
    if isinstance(value, ast.BoolOp):
        return _nested_calls(value.values[0])
    return [value, *_nested_calls(value.args[0])] if isinstance(value, ast.Call) and value.args else []


def _is_runner(function: Symbol, steps: list[Symbol]) -> bool:
    if len(steps) < 2:
        return False
    sure = share(steps, lambda step: name_patterns.surely_rewrites(step.short_name))
    if name_patterns.runs_passes(function.short_name):
        likely = share(steps, lambda step: looks_like_pass(step) or name_patterns.may_rewrite(step.short_name))
        return likely >= 0.5 or function.short_name in ("optimize", "optimise", "run_passes")
    is_pass = name_patterns.surely_rewrites(function.short_name) and all(s.module == function.module for s in steps)
    elsewhere = share(steps, lambda s: s.module != function.module and name_patterns.surely_names_passes(s.module))
    return not is_pass and (sure > 0.6 or (elsewhere > 0.6 and len(steps) > 2))


def loose_functions(index: Index, known: Set[Symbol]) -> Iterator[Finding]:
    """Functions that no pipeline was seen to run. A pass that was left out of one is among them."""
    peers = [symbol for symbol in known if symbol.is_function and parameters(symbol.node)]
    conventions = Counter((index.modules[peer.module].package, parameters(peer.node)[0]) for peer in peers)
    candidates = [
        function
        for function in index.functions
        if function not in known and "." not in function.name and function.name[0] != "_" and parameters(function.node)
        if _is_like_its_peers(index, function, conventions) or _stands_alone(function, is_last_resort=not known)
    ]
    passes = {*known, *candidates}
    runners = {f for f in candidates if name_patterns.runs_passes(f.name) and passes & set(index.references(f))}
    helpers = _used_by(index, passes - runners)
    members = (function for function in candidates if function not in helpers and function not in runners)
    yield from named_findings(index, "Functions that look like passes, though no pipeline names them", members)


def _is_like_its_peers(index: Index, function: Symbol, conventions: Counter[tuple[str, str]]) -> bool:
    is_named_so = name_patterns.may_rewrite(function.name) or function.module.endswith(f".{function.name}")
    return is_named_so and conventions[index.modules[function.module].package, parameters(function.node)[0]] > 1


def _stands_alone(function: Symbol, is_last_resort: bool) -> bool:
    takes_ir = name_patterns.ir_rank(parameters(function.node)[0]) is not None
    is_sure = name_patterns.surely_rewrites(function.name)
    if not is_last_resort:
        return takes_ir and is_sure and name_patterns.surely_names_passes(function.module)
    is_at_home = name_patterns.is_home_of_passes(function.module)
    is_named_so = name_patterns.may_rewrite(function.name) or function.module.endswith(f".{function.name}")
    return (is_sure and (takes_ir or is_at_home)) or (takes_ir and is_at_home and is_named_so)


def _used_by(index: Index, passes: Set[Symbol]) -> set[Symbol]:
    """Their methods, and the functions that they reach."""
    reached = [symbol for symbol in passes if symbol.is_function or symbol.is_class]
    used = {function for function in index.functions if index.owner(function) in passes}
    for symbol in reached:
        for other in index.references(symbol):
            if other not in used and (other.is_function or (other.is_class and other.module == symbol.module)):
                used.add(other)
                reached.append(other)
    return used
