"""Recognises by its source the code that does no work of its own, and only has other code do it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Set

from .index import Index, Symbol
from .name_patterns import is_called_pass
from .syntax import FunctionNode, assignments, calls, dotted, names_in, parameters, required_parameters, statements

A_STAGE = "a stage that runs other passes"
A_GUARD = "only guards another pass"
AN_ALIAS = "a deprecated name of another pass"


def calls_its_argument(function: Symbol) -> bool:
    """Whether a function calls what it is handed, as `map_nodes(rewrite, graph)` does."""
    assert function.node
    return any(dotted(call.func) in function.parameters for call in calls(function.node))


def runs_what_it_is_made_of(index: Index, symbol: Symbol) -> bool:
    """Whether the objects of a class hand their IR to a function that they are made with, as `Rule(f)` does."""
    constructor = index.method(symbol, "__init__")
    if constructor is None:
        return False
    required = required_parameters(constructor)
    attributes = {f"self.{name}" for name in required}
    attributes |= {dotted(target) for target, value in assignments(constructor) if dotted(value) in required}
    methods = (method for holder in index.lineage(symbol) for method in holder.methods.values())
    return bool(required) and any(_hands_on(method, attributes) for method in methods)


def functions_held_by_objects(index: Index) -> set[Symbol]:
    """The functions of which a module makes such an object, as `fuse` in `fuse_all = Rule(fuse)`."""
    held: set[Symbol] = set()
    for variable in index.variables:
        made = index.resolve(variable, variable.node.func) if isinstance(variable.node, ast.Call) else None
        if made and made.is_class and runs_what_it_is_made_of(index, made):
            held.update(symbol for symbol in index.references(variable) if symbol.is_function)
    return held


def _hands_on(method: FunctionNode, attributes: Set[str]) -> bool:
    """Whether a public method gives its first parameter to one of these attributes, or to each item of one.

    To ask them something in a condition is not that.
    """
    if method.name.startswith("_") and method.name != "__call__":
        return False
    loops = [each for each in statements(method) if isinstance(each, ast.For) and dotted(each.iter) in attributes]
    held = {*attributes, *(dotted(loop.target) for loop in loops)} - {""}
    values = (getattr(statement, "value", None) for statement in statements(method))
    handing = [value for value in values if isinstance(value, ast.Call) and dotted(value.func) in held]
    first_arguments = {dotted(call.args[0]) for call in handing if call.args}
    return not first_arguments.isdisjoint(parameters(method)[:1])


def wrappers_among(index: Index, functions: Collection[Symbol], passes: Set[Symbol]) -> dict[Symbol, str]:
    """Those of the functions that only run others of the `passes`, each with the reason that the user is given.

    To switch such a function off would say nothing that its passes do not say.
    """
    wrappers = {}
    guards = defaultdict(list)
    for function in functions:
        run = _passes_that_are_all_it_runs(index, function, passes)
        runs_several = len(set(run)) > 1 or len(_objects_run_by(index, function, passes)) > 1
        if runs_several or any(_is_class_of_passes(index, each) for each in run):
            wrappers[function] = A_STAGE
        elif run and run[0].parameters == function.parameters and _is_deprecated(function):
            wrappers[function] = AN_ALIAS
        elif run and run[0].module == function.module and run[0].parameters == function.parameters:
            guards[run[0]].append(function)
    # Several functions around one are its variants, and each is a pass.
    return wrappers | {only[0]: A_GUARD for only in guards.values() if len(only) == 1}


def _is_deprecated(function: Symbol) -> bool:
    assert function.node
    return any(map(_warns_of_deprecation, statements(function.node)))


def _warns_of_deprecation(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and "DeprecationWarning" in names_in(statement)


def _objects_run_by(index: Index, function: Symbol, passes: Set[Symbol]) -> set[Symbol]:
    """The variables such as `fuse_all = Rule(fuse)` that hold a pass, and that a function calls."""
    assert function.node
    called = filter(None, (index.resolve(function, call.func) for call in calls(function.node)))
    variables = (symbol for symbol in called if isinstance(symbol.node, ast.Call))
    return {variable for variable in variables if not passes.isdisjoint(index.references(variable))}


def _is_class_of_passes(index: Index, symbol: Symbol) -> bool:
    return symbol.is_class and any(is_called_pass(holder.name) for holder in index.lineage(symbol))


def _passes_that_are_all_it_runs(index: Index, function: Symbol, passes: Set[Symbol]) -> list[Symbol]:
    """The pass that each statement of a function runs, or none if any statement does something else."""
    run = []
    for statement in _work_of(function):
        call = getattr(statement, "value", None)
        if not isinstance(call, ast.Call):
            return []
        match call.func:
            case ast.Attribute(value=ast.Call(func=made)):  # Fold(graph).run()
                called = index.resolve(function, made)
            case _:
                called = index.resolve(function, call.func)
        if called is None or called == function or called not in passes:
            return []
        run.append(called)
    return run


def _work_of(function: Symbol) -> Iterator[ast.stmt]:
    """A function's statements, less conditions, imports, errors, deprecations and those that only give a value."""
    assert function.node
    for statement in statements(function.node):
        if isinstance(statement, ast.If | ast.Raise | ast.Assert | ast.Import | ast.ImportFrom):
            continue
        if isinstance(statement, ast.Return | ast.Expr) and isinstance(statement.value, ast.Constant | ast.Name | None):
            continue
        if not _warns_of_deprecation(statement):
            yield statement
