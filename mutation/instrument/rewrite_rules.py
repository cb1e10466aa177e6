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

from ..discovery.syntax import Function, own_nodes, parameters_of, position_of
from ..model.catalog import Catalog, Pass
from ..model.site import Position
from .probe_ids import RUNTIME, rule_sites, shared_key

_GIVEN = f"{RUNTIME}given__"


class RuleProber:
    """Gives the rules in one file their probes, so that a trial can make a rule decline or leave it out of its table.

    A table is a list or a dict such as `PATTERNS = [(Add, fold_add)]`. An item is one entry of it, here the pair.
    """

    def __init__(self, file: str, catalog: Catalog) -> None:
        """Looks up where in `file` the rules' functions and the tables' items stand, and which mutant each is."""
        self._keys: dict[Position | None, int | str] = {}  # for each rule's function, what its probes hold
        self._items: dict[Position | None, int] = {}  # for each item of a table, the number of its mutant
        self._references: dict[Position | None, int] = {}  # the same, for the name of a function in an item
        for pass_ in catalog.passes:
            item = pass_.item or pass_.listing
            if item and item.file == file:
                self._items[item.position] = catalog.number_of[pass_.name]
                if item.reference:
                    self._references[item.reference] = catalog.number_of[pass_.name]
        for site, rules in rule_sites(catalog).items():
            if site.file == file:
                is_shared = any(map(_may_share_its_function, rules))
                self._keys[site.position] = shared_key(site) if is_shared else catalog.number_of[rules[0].name]

    def add_probes(self, tree: ast.Module) -> None:
        """Changes the tree in place. It may have the other probes already, whose nodes have no position yet."""
        if not self._keys and not self._items:
            return
        for node in list(ast.walk(tree)):
            if isinstance(node, Function) and _position(node) in self._keys:
                _probe_function(node, self._keys[_position(node)])
            elif isinstance(node, ast.List | ast.Tuple | ast.Set):
                node.elts = [self._probe_element(element) for element in node.elts]
            elif isinstance(node, ast.Dict):
                self._probe_dict(node)

    def _probe_element(self, element: ast.expr) -> ast.expr:
        """Rewrites one element of a list, tuple or set, so that a trial can leave it out if it is a rule of a table.

        `(Add, fold)` becomes `*(() if is_deleted(3) else kept(3, (Add, fold)))`, where 3 is its mutant's number.
        """
        position = _position(element)
        if position not in self._items:
            return self._with_own_function(element)
        number = self._items[position]
        kept = _probe("kept", number, self._with_own_function(element))
        return ast.Starred(ast.IfExp(_probe("is_deleted", number), ast.Tuple([], ast.Load()), kept), ast.Load())

    def _probe_dict(self, node: ast.Dict) -> None:
        """Rewrites each rule in a dict, so that a trial can leave it out.

        `Add: fold` becomes `**({} if is_deleted(3) else {Add: fold})`, where 3 is its mutant's number.
        """
        for index, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
            if (number := self._items.get(_position(value))) is not None:
                node.keys[index] = None
                node.values[index] = ast.IfExp(_probe("is_deleted", number), ast.Dict([], []), ast.Dict([key], [value]))

    def _with_own_function(self, element: ast.expr) -> ast.expr:
        """Makes `fold` in a table's `(Add, fold)` into `own_copy(3, fold)`. Any other element stays as it is.

        Other rules, or other callers, may use the same function. With a copy of its own, this one rule can be switched
        off while they go on working.
        """
        number = self._references.get(_position(element))
        return element if number is None else _probe("own_copy", number, element)


def _may_share_its_function(rule: Pass) -> bool:
    """Whether other rules or callers can run this rule's code, so that a call need not be this rule's.

    That is so for a closure, and where the table only names the function, as in `(Add, fold)`.
    """
    return rule.identity.kind == "closure" or bool(rule.item and rule.item.reference)


def _probe(method: str, *arguments: int | str | ast.expr) -> ast.Call:
    """The syntax of a call of `__passcov__.rules.METHOD`."""
    values = [argument if isinstance(argument, ast.expr) else ast.Constant(argument) for argument in arguments]
    rules = ast.Attribute(ast.Name(RUNTIME, ast.Load()), "rules", ast.Load())
    return ast.Call(ast.Attribute(rules, method, ast.Load()), values, [])


def _probe_function(function: Function, key: int | str) -> None:
    """Makes a rule's function decline when it is off, and report what it returns or raises.

    `key` is the constant by which the probes name the rule: its mutant's number, or a text for a shared function.
    """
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
    """The node's position, or None for a node that a probe has put in."""
    return position_of(node) if isinstance(node, ast.stmt | ast.expr) and hasattr(node, "lineno") else None
