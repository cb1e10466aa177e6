"""Proposes the rules in variables such as `sums = Matcher([(pattern, function), ...])`."""

import ast
from collections.abc import Iterator, Set

from ..entry import ProposedEntry
from ..index import Index, Symbol
from ..name_patterns import may_name_passes, share
from ..syntax import assignments, names_in, operands, parameters


def propose(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """A `[[passes]]` entry for each class such as `Matcher` in `sums = Matcher([(pattern, function), ...])`.

    Its `find` names the list of rules inside each variable of that class, as `module:sums.patterns`. Variables that are
    already `known` are left out.
    """
    tables: dict[Symbol, list[Symbol]] = {}
    for variable in index.variables:
        if variable.is_top_level and variable not in known and (table_class := _table_class(index, variable)):
            tables.setdefault(table_class, []).append(variable)
    for table_class, variables in tables.items():
        attribute = _attribute_for_rules(index, table_class)
        registries = tuple(f"{variable.reference}.{attribute}" for variable in variables)
        reason = f"The rules in each {table_class.name}"
        yield ProposedEntry(reason, tuple(variables), {"fires": "matched"}, registries=registries)


def _table_class(index: Index, variable: Symbol) -> Symbol | None:
    """The class `Matcher` for a variable such as `sums = Matcher([(pattern, function), ...])`, and else None.

    The value may also be a sum of such tables. The class must be named like a holder of rules, and keep its list in an
    attribute.
    """
    for value in operands(variable.node):
        match value:
            case ast.Call(func=called, args=[ast.List(elts=rows) | ast.Tuple(elts=rows), *_]):
                made = index.resolve(variable, called)
                has_pairs = share(rows, _is_pair) > 0.5
                if made and has_pairs and may_name_passes(made.name) and _attribute_for_rules(index, made):
                    return made
    return None


def _is_pair(row: ast.expr) -> bool:
    return isinstance(row, ast.Tuple) and len(row.elts) == 2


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
