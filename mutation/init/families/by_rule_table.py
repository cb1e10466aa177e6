"""The rules in variables such as `sums = Matcher([(pattern, function), ...])`."""

import ast
from collections.abc import Iterator

from ..index import Index, Symbol
from ..syntax import assignments, names_in, operands, parameters
from .family import Family, Tie


def find(index: Index) -> Iterator[Family]:
    """A family for each class such as `Matcher`, with the list of rules inside each variable of that class."""
    tables: dict[Symbol, list[Symbol]] = {}
    for variable in index.variables:
        if variable.is_top_level and (table_class := _table_class(index, variable)):
            tables.setdefault(table_class, []).append(variable)
    for table_class, variables in tables.items():
        attribute = _attribute_for_rules(index, table_class)
        registries = tuple(f"{variable.reference}.{attribute}" for variable in variables)
        named = (symbol for variable in variables for symbol in index.references(variable))
        functions = tuple(dict.fromkeys(symbol for symbol in named if symbol.is_function))
        name, keys = table_class.name, {"fires": "matched"}
        reason = f"The rules in each {name}"
        yield Family(Tie.TABLE, table_class, name, reason, functions, keys, tuple(variables), registries)


def _table_class(index: Index, variable: Symbol) -> Symbol | None:
    """The class `Matcher` for a variable such as `sums = Matcher([(pattern, function), ...])`, and else None.

    The value may also be a sum of such tables. The class must keep its list in an attribute.
    """
    for value in operands(variable.node):
        match value:
            case ast.Call(func=called, args=[ast.List(elts=rows) | ast.Tuple(elts=rows), *_]):
                made = index.resolve(variable, called)
                has_rules = 2 * sum(_is_rule(index, variable, row) for row in rows) > len(rows)
                if made and has_rules and _attribute_for_rules(index, made):
                    return made
    return None


def _is_rule(index: Index, variable: Symbol, row: ast.expr) -> bool:
    """Whether an item of a table is a pair that ends with a function."""
    if not isinstance(row, ast.Tuple) or len(row.elts) != 2:
        return False
    named = index.resolve(variable, row.elts[1])
    return isinstance(row.elts[1], ast.Lambda) or bool(named and named.is_function)


def _attribute_for_rules(index: Index, table_class: Symbol) -> str | None:
    """The attribute in which a class such as `Matcher(rules)` keeps its first argument, so that `find` can name it."""
    constructor = index.method(table_class, "__init__")
    if constructor is None or not parameters(constructor):
        return None
    rules = parameters(constructor)[0]
    for target, value in assignments(constructor):
        if isinstance(target, ast.Attribute) and rules in names_in(value):
            return target.attr
    return None
