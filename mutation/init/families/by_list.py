"""The items of each list or dict of functions and classes, and what is handed over as in `manager.add_pass(fold)`."""

import ast
from collections.abc import Iterator, Sequence

from ..index import Index, Symbol
from ..name_patterns import is_about_passes, is_called_pass
from ..syntax import LITERALS, assignments, dotted, literal_items, operands, statements
from .family import Family, Tie


def find(index: Index) -> Iterator[Family]:
    """A family for each such list: first those in variables, then those in functions, and then the calls."""
    for variable in index.variables:
        yield from _lists_in(index, variable, variable.short_name, variable.node)
    for function in index.functions:
        yield from _lists_in_function(index, function)
    modules = [Symbol(name, "", module.tree) for name, module in index.modules.items()]
    for holder in modules + index.functions:
        yield from _handed_over(index, holder)


def _lists_in_function(index: Index, function: Symbol) -> Iterator[Family]:
    """The lists that a function assigns to a variable, loops over or returns."""
    assert function.node
    for target, value in assignments(function.node):
        yield from _lists_in(index, function, dotted(target), value)
    for statement in statements(function.node):
        if isinstance(statement, ast.For):
            yield from _lists_in(index, function, f"{dotted(statement.target)} {function.short_name}", statement.iter)
        elif isinstance(statement, ast.Return):
            yield from _lists_in(index, function, function.short_name, statement.value)


def _lists_in(index: Index, holder: Symbol, name: str, value: ast.AST | None) -> Iterator[Family]:
    """The lists in an expression: literals, the parts of a sum, and the arguments of `PassManager(...)`."""
    for part in operands(value):
        if isinstance(part, LITERALS):
            yield from _as_family(index, holder, name, part)
        elif isinstance(part, ast.Call) and is_about_passes(dotted(part.func)):
            arguments = part.args + [keyword.value for keyword in part.keywords]
            lists: list[ast.expr] = [argument for argument in arguments if isinstance(argument, LITERALS)]
            yield from _as_family(index, holder, f"{dotted(part.func)} {name}", ast.List(lists))


def _handed_over(index: Index, holder: Symbol) -> Iterator[Family]:
    """What a module or a function hands to one receiver, as by `manager.add_pass(f)` or `PASSES.append(f)`."""
    assert holder.node
    handed: dict[str, list[ast.expr]] = {}
    for statement in statements(holder.node):
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=receiver, attr="append" | "extend"), args=arguments)):
                handed.setdefault(dotted(receiver), []).extend(arguments)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=arguments)):
                handed.setdefault(name, []).extend(arguments)
    for name, arguments in handed.items():
        if is_called_pass(name):
            yield from _as_family(index, holder, name, ast.List(arguments))


def _as_family(index: Index, holder: Symbol, name: str, literal: ast.expr) -> Iterator[Family]:
    """The family of a list that stands in the code of `holder`, if at least half of its items could be passes."""
    items = list(literal_items(literal))
    in_records = _functions_in_records(index, holder, items) if is_called_pass(name) else []
    symbols = in_records or [_symbol_of(index, holder, item) for item in items]
    usable = [symbol for symbol in symbols if symbol and (symbol.is_class or symbol.parameters)]
    is_whole_variable = holder.node is literal
    lambdas = sum(isinstance(item, ast.Lambda) for item in items) if is_whole_variable else 0
    if not items or 2 * (len(usable) + lambdas) < len(items):
        return
    own = sum(symbol is not None and not symbol.is_foreign for symbol in symbols)
    # What a function makes of an item may be a record, in which `find` would see no pass.
    has_wrapped_items = not lambdas and any(_is_wrapped(index, holder, item) for item in items)
    has_only_own_items = own + lambdas == len(items)
    can_be_named = is_whole_variable and has_only_own_items and not in_records and not has_wrapped_items
    variables = (holder,) if can_be_named else ()
    reason = f"Listed in {holder.full_name}".rstrip(".")  # a module's symbol has an empty name
    registries = tuple(variable.reference for variable in variables)
    yield Family(Tie.LIST, holder, name, reason, tuple(dict.fromkeys(usable)), {}, variables, registries)


def _functions_in_records(index: Index, holder: Symbol, items: Sequence[ast.expr]) -> list[Symbol | None]:
    """The function in each item, if all are objects of one class that hold one, as `Step("fold", fold)`. Else none."""
    calls = [item for item in items if isinstance(item, ast.Call)]
    classes = {index.resolve(holder, call.func) for call in calls}
    if len(calls) < max(len(items), 2) or len(classes) > 1 or not all(each and each.is_class for each in classes):
        return []
    functions = [_function_given_to(index, holder, call) for call in calls]
    return functions if all(functions) and len(set(functions)) > 1 else []


def _function_given_to(index: Index, holder: Symbol, call: ast.Call) -> Symbol | None:
    """The first of the project's functions among the arguments of a call."""
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    symbols = filter(None, (index.resolve(holder, argument) for argument in arguments))
    return next((symbol for symbol in symbols if symbol.is_function), None)


def _is_wrapped(index: Index, holder: Symbol, item: ast.expr) -> bool:
    """Whether an item is the result of one of the project's functions, as in `named("fold", fold)`."""
    called = index.resolve(holder, item.func) if isinstance(item, ast.Call) else None
    return called is not None and called.is_function


def _symbol_of(index: Index, holder: Symbol, item: ast.expr) -> Symbol | None:
    """The function or class behind an item, which may be written as `f`, `C(...)`, `partial(f)`, `wrap('a', f)`."""
    if not isinstance(item, ast.Call):
        return index.resolve(holder, item)
    if dotted(item.func).endswith("partial") and item.args:
        return _symbol_of(index, holder, item.args[0])
    called = index.resolve(holder, item.func)
    if called and called.is_class:
        return called
    arguments = [argument for argument in item.args if not isinstance(argument, ast.Constant)]
    wrapped = index.resolve(holder, arguments[0]) if arguments else None
    return wrapped if wrapped and wrapped.is_function else None
