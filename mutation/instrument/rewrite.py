"""Puts probes into a module's syntax tree. The source file is never touched.

A pass's function keeps its name, parameters, free variables, kind and line numbers, and becomes:

    def fold(graph):
        with __passcov__.enter(3):
            if __passcov__.is_off():
                return __passcov__.noop()
            __passcov_lines__[41] = 1
            return __passcov__.returning(...)

Both names are builtins, so they also work in a copy of the code with other globals.

This module is first imported while pytest runs, which would take it for a plugin: PYTEST_DONT_REWRITE
"""

import ast
from collections import defaultdict
from typing import Any, TypeVar

from ..discovery.source import Function, forwards_to_super, own_nodes, position_of, yields_in
from ..model.catalog import Catalog, Position
from ..model.enums import Kind
from ..protocol.shared_flags import line_offsets
from .probe_ids import LINES, RUNTIME, conditions, pass_sites
from .rewrite_rules import RuleProber

Node = TypeVar("Node", bound=ast.AST)

_LEAVES = frozenset({ast.Name, ast.Constant, ast.Load, ast.Store})


def add_probes(tree: ast.Module, file: str, catalog: Catalog, is_changed: bool) -> ast.Module:
    _Prober(file, catalog, is_changed).visit(tree)
    RuleProber(file, catalog).add_probes(tree)
    opening = next((i for i, statement in enumerate(tree.body) if not _must_come_first(statement, i)), len(tree.body))
    tree.body.insert(opening, ast.Expr(_probe("touch") if is_changed else ast.Name(RUNTIME, ast.Load())))
    return ast.fix_missing_locations(tree)


def _must_come_first(statement: ast.stmt, index: int) -> bool:
    return (index == 0 and _is_docstring(statement)) or getattr(statement, "module", None) == "__future__"


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _probe(method: str, *arguments: int | ast.expr) -> ast.Call:
    values = [ast.Constant(argument) if isinstance(argument, int) else argument for argument in arguments]
    return ast.Call(ast.Attribute(ast.Name(RUNTIME, ast.Load()), method, ast.Load()), values, [])


def _at(node: Node, original: ast.AST) -> Node:
    return ast.copy_location(node, original)


class _Prober(ast.NodeTransformer):
    def __init__(self, file: str, catalog: Catalog, is_changed: bool) -> None:
        self._is_changed = is_changed
        self._sites = {site.position: n for n, site in enumerate(pass_sites(catalog)) if site.file == file}
        self._pipelines = {site.position for site in catalog.pipelines if site.file == file}
        closures = (pass_ for pass_ in catalog.passes if pass_.identity.kind == "closure")
        self._closures = {site.position for pass_ in closures for site in pass_.sites if site.file == file}
        self._conditions: dict[Kind, dict[Position, int]] = defaultdict(dict)
        for number, (kind, in_file, position) in enumerate(conditions(catalog)):
            if in_file == file:
                self._conditions[kind][position] = number
        spans = {span for pass_ in catalog.passes for span in pass_.own_code if span.file == file}
        self._own_lines = {line for span in spans for line in range(span.first, span.last + 1)}
        self._routes = [span for span in catalog.routes if span.file == file]
        self._line_offset = line_offsets(catalog)[0].get(file, 0)
        self._has_lazy_passes = any(site.is_lazy for site in pass_sites(catalog))
        self._depth = 0  # of functions

    def visit(self, node: ast.AST) -> Any:
        if type(node) in _LEAVES and not self._conditions[Kind.GUARD]:  # most nodes of a file
            return node
        guard = self._conditions[Kind.GUARD].get(position_of(node)) if isinstance(node, ast.expr) else None
        probed = super().visit(node)
        if guard is not None:
            return _at(_guarded(guard, probed), node)
        if isinstance(node, ast.stmt) and self._depth and not _is_docstring(node):
            return [*self._count(node, {part.lineno for part in (node, *getattr(node, "decorator_list", ()))}), probed]
        return probed

    def _count(self, node: ast.AST, lines: set[int]) -> list[ast.stmt]:
        own = lines & self._own_lines
        cells = (
            ast.Subscript(ast.Name(LINES, ast.Load()), ast.Constant(self._line_offset + n), ast.Store()) for n in own
        )
        return [_at(ast.Assign([cell], ast.Constant(1)), node) for cell in cells]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = self._count(node, {node.lineno})
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        # The word `case` has no position: it stands somewhere between the last body and its pattern.
        ends = [node.subject.end_lineno or 0, *(case.body[-1].end_lineno or 0 for case in node.cases)]
        headings = [range(end + 1, case.pattern.lineno + 1) for end, case in zip(ends, node.cases, strict=False)]
        self.generic_visit(node)
        tried: set[int] = set()
        for case, lines in zip(node.cases, headings, strict=True):  # to reach a case is to have tried those above it
            tried.update(lines)
            case.body[:0] = self._count(case.pattern, tried)
        if not _is_irrefutable(node.cases[-1]) and (counts := self._count(node, tried)):
            node.cases.append(ast.match_case(_at(ast.MatchAs(), node), None, counts))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_on_route = self._has_lazy_passes and any(r.first <= node.lineno <= r.last for r in self._routes)
        return _at(_probe("made", node), node) if is_on_route and self._depth else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        numbers = [self._conditions[Kind.BOUNDARY].get(position_of(right), -1) for right in node.comparators]
        self.generic_visit(node)
        if max(numbers) >= 0:
            node.left = _at(_probe("operand", -1, node.left), node.left)
            node.comparators = [_at(_probe("operand", n, r), r) for n, r in zip(numbers, node.comparators, strict=True)]
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        calls_its_items = _calls_its_items(node) and any(r.first <= node.lineno <= r.last for r in self._routes)
        self.generic_visit(node)
        if calls_its_items:
            node.body.insert(0, _at(ast.Expr(_probe("turn")), node.target))
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.generic_visit(node)
        position = position_of(node)
        if position in self._sites:
            result = ast.IfExp(_probe("is_off"), _probe("noop"), node.body)
            node.body = _at(ast.Call(_probe("enter_lambda", self._sites[position]), [result], []), node.body)
        if self._is_changed:
            node.body = _at(ast.BoolOp(ast.Or(), [_probe("touch"), node.body]), node.body)
        return _at(_probe("own_code", node), node) if position in self._closures else node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        position = position_of(node)
        returns = [part for part in own_nodes(node) if isinstance(part, ast.Return) and part.value]
        forwards = {statement for statement in returns if forwards_to_super(statement.value, node)}
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        start = int(_is_docstring(node.body[0]))
        body = node.body[start:] or [_at(ast.Pass(), node.body[0])]
        anchor = body[0]
        if position in self._pipelines:
            body = [_at(ast.With([ast.withitem(_probe("pipeline"))], body), anchor)]
        if position in self._sites:
            for statement in returns:
                assert statement.value
                value = statement.value
                if statement in forwards:
                    value = ast.BoolOp(ast.Or(), [_probe("forwarding"), value])
                statement.value = _at(_probe("returning", value), statement.value)
            switch = _at(ast.If(_probe("is_off"), _switched_off(node), []), anchor)
            body = [_at(ast.With([ast.withitem(_probe("enter", self._sites[position]))], [switch, *body]), anchor)]
        if self._is_changed:
            body.insert(0, _at(ast.Expr(_probe("touch")), anchor))
        node.body[start:] = body
        if position in self._closures:
            decorator = ast.Attribute(ast.Name(RUNTIME, ast.Load()), "own_code", ast.Load())
            node.decorator_list.append(_at(decorator, node))
        return node

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return self.visit_FunctionDef(node)


def _guarded(number: int, condition: ast.expr) -> ast.expr:
    """A dropped condition is not evaluated, unless it binds a name."""
    if any(isinstance(node, ast.NamedExpr) for node in ast.walk(condition)):
        return _probe("guard", number, condition)
    is_kept = ast.UnaryOp(ast.Not(), _probe("drops_guard", number))
    return ast.BoolOp(ast.And(), [is_kept, _probe("guard", number, condition)])


def _switched_off(function: Function) -> list[ast.stmt]:
    yields = yields_in(function)
    if not yields:
        return [ast.Return(_probe("noop"))]
    for node in yields:
        if node.value:
            node.value = _at(
                _probe("yielding" if isinstance(node, ast.Yield) else "delegating", node.value), node.value
            )
    if not isinstance(function, ast.AsyncFunctionDef):
        return [ast.Expr(ast.YieldFrom(_probe("noop_yields"))), ast.Return(_probe("noop_returns"))]
    item = f"{RUNTIME}item__"
    forward = ast.Expr(ast.Yield(ast.Name(item, ast.Load())))
    return [ast.AsyncFor(ast.Name(item, ast.Store()), _probe("noop_yields_async"), [forward], []), ast.Return()]


def _is_irrefutable(case: ast.match_case) -> bool:
    def matches_all(pattern: ast.pattern) -> bool:
        if isinstance(pattern, ast.MatchOr):
            return matches_all(pattern.patterns[-1])
        return isinstance(pattern, ast.MatchAs) and (pattern.pattern is None or matches_all(pattern.pattern))

    return case.guard is None and matches_all(case.pattern)


def _calls_its_items(loop: ast.For) -> bool:
    """Whether this is a loop like `for step in steps: step(...)`, or `step.run(...)`."""
    targets = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
    calls = (node for statement in loop.body for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(ast.unparse(call.func).partition(".")[0] in targets for call in calls)
