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
from functools import partial
from typing import Any, TypeVar

from ..discovery.function_body import forwards_to_super, is_irrefutable
from ..discovery.syntax import Function, own_nodes, position_of, yields_in
from ..kinds import implementation_of
from ..model.catalog import Catalog, CodePlace, Mutant
from ..model.enums import Kind
from ..model.site import Position
from ..protocol.shared_flags import line_offsets
from .probe_ids import LINES, RUNTIME, attribute_of_kind, pass_sites
from .rewrite_rules import RuleProber

Node = TypeVar("Node", bound=ast.AST)

_LEAVES = frozenset({ast.Name, ast.Constant, ast.Load, ast.Store})


def add_probes(tree: ast.Module, file: str, catalog: Catalog, is_changed: bool) -> ast.Module:
    """The tree of `file` with all its probes. A file that `is_changed` also reports when any of its code runs."""
    _Prober(file, catalog, is_changed).visit(tree)
    RuleProber(file, catalog).add_probes(tree)
    # Naming the runtime marks the module's code as probed.
    mark = _probe("touch") if is_changed else ast.Name(RUNTIME, ast.Load())
    tree.body.insert(_length_of_preamble(tree), ast.Expr(mark))
    _locate_probes(tree)
    return tree


def _locate_probes(tree: ast.Module) -> None:
    """Gives each new node the position of the one around it, as `ast.fix_missing_locations` does in twice the time."""
    pending: list[tuple[Any, Position]] = [(statement, (1, 0, 1, 0)) for statement in tree.body]
    while pending:
        node, position = pending.pop()
        if hasattr(node, "lineno"):
            position = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        elif "lineno" in node._attributes:
            node.lineno, node.col_offset, node.end_lineno, node.end_col_offset = position
        if type(node) in _LEAVES:
            continue
        for field in node._fields:
            value = getattr(node, field, None)
            if type(value) is list:
                pending += [(item, position) for item in value if isinstance(item, ast.AST)]
            elif isinstance(value, ast.AST) and field != "ctx":
                pending.append((value, position))


def _length_of_preamble(module: ast.Module) -> int:
    """The number of statements that must stay first: the docstring, and imports from `__future__`."""
    for index, statement in enumerate(module.body):
        is_docstring = index == 0 and _is_docstring(statement)
        if not is_docstring and getattr(statement, "module", None) != "__future__":
            return index
    return len(module.body)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _probe(method: str, *arguments: int | ast.expr) -> ast.Call:
    """The syntax of a call of `__passcov__.METHOD`."""
    values = [ast.Constant(argument) if isinstance(argument, int) else argument for argument in arguments]
    return ast.Call(ast.Attribute(ast.Name(RUNTIME, ast.Load()), method, ast.Load()), values, [])


def _probe_of_kind(kind: str, method: str, *arguments: Any) -> ast.Call:
    """The syntax of a call of `__passcov__.kind_KIND.METHOD`, a probe of one kind of mutant such as `guard`."""
    values = [argument if isinstance(argument, ast.expr) else ast.Constant(argument) for argument in arguments]
    probes = ast.Attribute(ast.Name(RUNTIME, ast.Load()), attribute_of_kind(kind), ast.Load())
    return ast.Call(ast.Attribute(probes, method, ast.Load()), values, [])


def _mutants_by_place(file: str, catalog: Catalog) -> dict[Position, dict[Kind, dict[int, Mutant]]]:
    """The mutants inside the passes of this file: by the position of their node, their kind, and their number."""
    grouped: dict[Position, dict[Kind, dict[int, Mutant]]] = {}
    for number, mutant in enumerate(catalog.mutants):
        if isinstance(mutant.place, CodePlace) and mutant.file == file:
            by_kind = grouped.setdefault(mutant.place.position, {})
            by_kind.setdefault(mutant.kind, {})[number] = mutant
    return grouped


def _at(node: Node, original: ast.AST) -> Node:
    return ast.copy_location(node, original)


class _Prober(ast.NodeTransformer):
    """Adds the probes of passes, pipelines and lines to one file's tree, and has the kinds of mutant add theirs."""

    def __init__(self, file: str, catalog: Catalog, is_changed: bool) -> None:
        """Looks up the places in `file` that need probes. If it `is_changed`, every function reports that it runs."""
        self._is_changed = is_changed
        sites = pass_sites(catalog)
        self._sites = {site.position: n for n, site in enumerate(sites) if site.file == file}
        self._methods = {site.position for site in sites if site.file == file and site.is_method}
        self._pipelines = {site.position for site in catalog.pipelines if site.file == file}
        closures = (pass_ for pass_ in catalog.passes if pass_.identity.kind == "closure")
        self._closures = {site.position for pass_ in closures for site in pass_.sites if site.file == file}
        self._mutants_at = _mutants_by_place(file, catalog)
        spans = {span for pass_ in catalog.passes for span in pass_.own_code if span.file == file}
        self._own_lines = {line for span in spans for line in range(span.first, span.last + 1)}
        self._routes = [span for span in catalog.routes if span.file == file]
        self._line_offset = line_offsets(catalog)[0].get(file, 0)
        self._has_lazy_passes = any(site.is_lazy for site in sites)
        self._depth = 0  # of functions

    def visit(self, node: ast.AST) -> Any:
        """Probes the node. A statement in a function becomes a list, which first marks its line as run."""
        if type(node) in _LEAVES:  # most nodes of a file
            return node
        probed = super().visit(node)
        if self._mutants_at and isinstance(node, ast.stmt | ast.expr):
            self._add_probes_of_kinds(node)
        if not isinstance(node, ast.stmt) or not self._depth or _is_docstring(node):
            return probed
        decorators = getattr(node, "decorator_list", ())
        lines = {part.lineno for part in (node, *decorators)}
        return [*self._line_marks(node, lines), probed]

    def _add_probes_of_kinds(self, node: ast.stmt | ast.expr) -> None:
        """Puts in the probes for the mutants inside a pass at this node, such as a dropped guard.

        Each kind of mutant writes its own.
        """
        for kind, mutants in self._mutants_at.get(position_of(node), {}).items():
            implementation = implementation_of(kind)
            if isinstance(node, implementation.node_types):  # a statement may have the position of its expression
                implementation.add_probe(node, mutants, partial(_probe_of_kind, kind.value))

    def _line_marks(self, node: ast.AST, lines: set[int]) -> list[ast.stmt]:
        """The statements that record these lines as run, for line coverage. Only lines of a pass's own code get one.

        Each is `__passcov_lines__[N] = 1`, and has the position of `node`.
        """
        marks: list[ast.stmt] = []
        for line in lines & self._own_lines:
            flag = ast.Subscript(ast.Name(LINES, ast.Load()), ast.Constant(self._line_offset + line), ast.Store())
            marks.append(_at(ast.Assign([flag], ast.Constant(1)), node))
        return marks

    def _is_in_pipeline(self, node: ast.stmt | ast.expr) -> bool:
        """Whether the node is in a pipeline, which is a function that runs the passes, or in a helper of one."""
        return any(route.first <= node.lineno <= route.last for route in self._routes)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """Marks the line of `except`, which is no statement of its own."""
        self.generic_visit(node)
        node.body[:0] = self._line_marks(node, {node.lineno})
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        """Marks the line of each `case` that was tried, also where none matches."""
        headings = _headings_of_cases(node)
        self.generic_visit(node)
        tried: set[int] = set()
        for case, lines in zip(node.cases, headings, strict=True):  # to reach a case is to have tried those above it
            tried.update(lines)
            case.body[:0] = self._line_marks(case.pattern, tried)
        if not is_irrefutable(node.cases[-1]) and (counts := self._line_marks(node, tried)):
            node.cases.append(ast.match_case(_at(ast.MatchAs(), node), None, counts))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Sends the result of each call in a pipeline through a probe, in case it is a pass's generator or coroutine.

        Such a pass starts later, perhaps outside the pipeline, and must still count as called by it.
        """
        self.generic_visit(node)
        if self._has_lazy_passes and self._depth and self._is_in_pipeline(node):
            return _at(_probe("made", node), node)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        """Counts the turns of a pipeline's loop over its passes.

        In a loop over `[fold, inline, fold]`, that tells which of the two `fold`s a call is.
        """
        calls_its_items = self._is_in_pipeline(node) and _calls_its_items(node)
        self.generic_visit(node)
        if calls_its_items:
            node.body.insert(0, _at(ast.Expr(_probe("turn")), node.target))
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        """Lets a lambda that is a pass be watched and switched off, with expressions only, as it can hold no `with`."""
        self.generic_visit(node)
        position = position_of(node)
        if position in self._sites:
            result = ast.IfExp(_probe("is_off"), _probe("noop"), node.body)
            node.body = _at(ast.Call(_probe("enter_lambda", self._sites[position]), [result], []), node.body)
        if self._is_changed:
            node.body = _at(ast.BoolOp(ast.Or(), [_probe("touch"), node.body]), node.body)
        return _at(_probe("own_code", node), node) if position in self._closures else node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        """Wraps the body of a pass or a pipeline in a `with` that reports each call. A docstring stays first.

        A pass also gets an early return for when it is off, and probes on what it returns and yields.
        """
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
                _report_result(statement, is_forwarded=statement in forwards)
            _report_yields(node)
            switch = _at(ast.If(_probe("is_off"), _switched_off(node), []), anchor)
            body = [_at(ast.With([ast.withitem(self._entering(node))], [switch, *body]), anchor)]
        if self._is_changed:
            body.insert(0, _at(ast.Expr(_probe("touch")), anchor))
        node.body[start:] = body
        if position in self._closures:
            decorator = ast.Attribute(ast.Name(RUNTIME, ast.Load()), "own_code", ast.Load())
            node.decorator_list.append(_at(decorator, node))
        return node

    def _entering(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.Call:
        """The probe that begins a call of a pass's function. That of a method is also given its `self`."""
        position = position_of(function)
        positional = function.args.posonlyargs + function.args.args
        if position in self._methods and positional:
            return _probe("enter", self._sites[position], ast.Name(positional[0].arg, ast.Load()))
        return _probe("enter", self._sites[position])

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        """Treats a coroutine like any other function."""
        return self.visit_FunctionDef(node)


def _headings_of_cases(statement: ast.Match) -> list[range]:
    """For each case, the lines on which its word `case` may stand.

    That word has no position in the tree. It is somewhere between the body before it and its own pattern.
    """
    headings = []
    end = statement.subject.end_lineno or 0
    for case in statement.cases:
        headings.append(range(end + 1, case.pattern.lineno + 1))
        end = case.body[-1].end_lineno or 0
    return headings


def _report_result(statement: ast.Return, is_forwarded: bool) -> None:
    """Sends the value of a pass's `return` through a probe that records it.

    `is_forwarded` says that it is `return super().method(...)`. Another probe then runs before that call, to see
    whether the pass has changed anything by itself.
    """
    assert statement.value
    value = statement.value
    if is_forwarded:
        value = ast.BoolOp(ast.Or(), [_probe("forwarding"), value])
    statement.value = _at(_probe("returning", value), statement.value)


def _report_yields(function: Function) -> None:
    """Sends all that a pass yields through a probe that records it, since those items may be its new IR."""
    for node in yields_in(function):
        if node.value:
            method = "yielding" if isinstance(node, ast.Yield) else "delegating"
            node.value = _at(_probe(method, node.value), node.value)


def _switched_off(function: Function) -> list[ast.stmt]:
    """The statements that the function runs in place of its body when it is off."""
    if not yields_in(function):
        return [ast.Return(_probe("noop"))]
    if not isinstance(function, ast.AsyncFunctionDef):
        return [ast.Expr(ast.YieldFrom(_probe("noop_yields"))), ast.Return(_probe("noop_returns"))]
    item = f"{RUNTIME}item__"
    forward = ast.Expr(ast.Yield(ast.Name(item, ast.Load())))
    return [ast.AsyncFor(ast.Name(item, ast.Store()), _probe("noop_yields_async"), [forward], []), ast.Return()]


def _calls_its_items(loop: ast.For) -> bool:
    """Whether a loop may run a list of passes: it is like `for step in steps: step(...)`, or `step.run(...)`."""
    targets = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
    calls = (node for statement in loop.body for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(ast.unparse(call.func).partition(".")[0] in targets for call in calls)
