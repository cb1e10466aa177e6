"""Puts probes into the rules of a table. An item `(pattern, fold)` and its function become:

    *(() if __passcov__.rules.is_deleted(3)
      else __passcov__.rules.kept(3, (pattern, __passcov__.rules.own_copy(3, fold))))

    def fold(node):
        if __passcov__.rules.is_off(KEY):
            return __passcov__.rules.no(KEY, node)
        return __passcov__.rules.returned(KEY, node, ...)

PYTEST_DONT_REWRITE
"""

import ast

from ..discovery.source import Function, own_nodes, parameters_of, position_of
from ..model.catalog import Catalog, Position
from .probe_ids import RUNTIME, rule_sites, shared_key

_GIVEN = f"{RUNTIME}given__"


class RuleProber:
    def __init__(self, file: str, catalog: Catalog) -> None:
        self._keys: dict[Position | None, int | str] = {}
        self._items: dict[Position | None, int] = {}
        self._references: dict[Position | None, int] = {}
        for pass_ in catalog.passes:
            if pass_.listing and pass_.listing.file == file:
                self._items[pass_.listing.position] = catalog.number_of[pass_.name]
        for site, rules in rule_sites(catalog).items():
            for rule in rules:
                if rule.item and rule.item.file == file:
                    self._items[rule.item.position] = catalog.number_of[rule.name]
                    if rule.item.reference:
                        self._references[rule.item.reference] = catalog.number_of[rule.name]
            is_shared = any(r.identity.kind == "closure" or (r.item and r.item.reference) for r in rules)
            if site.file == file:
                self._keys[site.position] = shared_key(site) if is_shared else catalog.number_of[rules[0].name]

    def add_probes(self, tree: ast.Module) -> None:
        """After the other probes, whose own nodes have no position yet."""
        for node in list(ast.walk(tree)) if self._keys or self._items else ():
            if isinstance(node, Function) and _position(node) in self._keys:
                _probe_function(node, self._keys[_position(node)])
            elif isinstance(node, ast.List | ast.Tuple | ast.Set):
                node.elts = [self._in_list(element) for element in node.elts]
            elif isinstance(node, ast.Dict):
                self._probe_dict(node)

    def _in_list(self, element: ast.expr) -> ast.expr:
        position = _position(element)
        if position not in self._items:
            return self._copied(element)
        number = self._items[position]
        kept = _probe("kept", number, self._copied(element))
        return ast.Starred(ast.IfExp(_probe("is_deleted", number), ast.Tuple([], ast.Load()), kept), ast.Load())

    def _probe_dict(self, node: ast.Dict) -> None:
        for index, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
            if (number := self._items.get(_position(value))) is not None:
                node.keys[index] = None
                node.values[index] = ast.IfExp(_probe("is_deleted", number), ast.Dict([], []), ast.Dict([key], [value]))

    def _copied(self, element: ast.expr) -> ast.expr:
        number = self._references.get(_position(element))
        return element if number is None else _probe("own_copy", number, element)


def _probe(method: str, *arguments: int | str | ast.expr) -> ast.Call:
    values = [argument if isinstance(argument, ast.expr) else ast.Constant(argument) for argument in arguments]
    rules = ast.Attribute(ast.Name(RUNTIME, ast.Load()), "rules", ast.Load())
    return ast.Call(ast.Attribute(rules, method, ast.Load()), values, [])


def _probe_function(function: Function, key: int | str) -> None:
    first: ast.expr = next((ast.Name(name, ast.Load()) for name in parameters_of(function)), ast.Constant(None))
    if isinstance(function, ast.Lambda):
        probed = ast.IfExp(
            _probe("is_off", key), _probe("no", key, first), _probe("returned", key, first, function.body)
        )
        function.body = ast.copy_location(probed, function.body)
        return
    for node in list(own_nodes(function)):
        if isinstance(node, ast.Return) and node.value:
            node.value = ast.copy_location(
                _probe("returned", key, ast.Name(_GIVEN, ast.Load()), node.value), node.value
            )
    start = int(ast.get_docstring(function) is not None)
    body = function.body[start:] or [ast.copy_location(ast.Pass(), function.body[0])]
    noticed = ast.ExceptHandler(None, None, [ast.Expr(_probe("raised", key)), ast.Raise()])
    opening: list[ast.stmt] = [
        ast.If(_probe("is_off", key), [ast.Return(_probe("no", key, first))], []),
        ast.Assign([ast.Name(_GIVEN, ast.Store())], first),
        ast.Try(body, [noticed], [], []),
    ]
    function.body[start:] = [ast.copy_location(statement, body[0]) for statement in opening]


def _position(node: ast.AST) -> Position | None:
    return position_of(node) if isinstance(node, ast.stmt | ast.expr) and hasattr(node, "lineno") else None
