"""Finds where each pass stands in the pipelines, by reading them with their modules' variables at hand."""

import ast
import importlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..model.catalog import PipelineEntry, Span
from ..model.site import Site
from ..support.errors import UsageError
from .faults import Faults
from .objects import import_module, is_container, leaves, load, unwrap
from .pass_code import PassCode
from .source import Source, locate, source_of_module
from .syntax import Function, position_of


class Pipelines:
    """Where the pipelines, the functions that run the passes, name each pass."""

    def __init__(self, pipelines: Sequence[str], passes: Sequence[PassCode], faults: Faults) -> None:
        """Reads each of the `pipelines`, given as `module:name`, and its helpers, looking for the `passes`."""
        self.sites: list[Site] = []  # the pipelines themselves
        self.routes: list[Span] = []  # the lines of the pipelines and of their helpers
        self.entries: list[tuple[PassCode, PipelineEntry]] = []  # each mention of a pass, in running order
        self._passes = {id(held): pass_ for pass_ in passes for held in (pass_.subject, pass_.match.value)}
        self._classes = {pass_.identity.class_name: pass_ for pass_ in passes if pass_.identity.kind == "class"}
        self._packages = {name.partition(":")[0].partition(".")[0] for name in pipelines}
        self._visited: set[Function] = set()
        self._listed: set[ast.AST] = set()  # the nodes that stand in a list, a tuple or a dict
        for reference in pipelines:
            with faults.blaming(reference):
                source, function, variables, owner = _pipeline(reference)
                self.sites.append(source.site(function))
                self._read(source, function, variables, owner)

    def _read(self, source: Source, function: Function, variables: dict[str, Any], owner: Any) -> None:
        """Records the passes that a pipeline or a helper names. `variables` are its module's, and `owner` its class."""
        if function in self._visited:
            return
        self._visited.add(function)
        self.routes.append(source.span(function))
        scope = {**variables, **_local_imports(function, variables), "self": owner, "cls": owner}
        body = [function.body] if isinstance(function, ast.Lambda) else function.body
        lists = (node for node in ast.walk(function) if isinstance(node, ast.List | ast.Tuple | ast.Dict))
        self._listed.update(item for node in lists for item in ast.walk(node))
        defaults = function.args.defaults + [default for default in function.args.kw_defaults if default]
        for root in [*defaults, *body]:
            for node, statement in _references(root, root if root in body else function):
                self._record_name(_value(node, scope), node, source, source.span(statement), owner)

    def _record_name(self, value: Any, node: ast.expr, source: Source, statement: Span, owner: Any) -> None:
        """Records the passes behind one name in a pipeline, whose `value` may be a pass, a list of them, or a helper.

        A helper from the pipelines' own packages is read in turn. `node` is the name, `statement` the lines of the
        statement around it, and `owner` the class or object that `self` stands for.
        """
        if pass_ := self._as_pass(value):
            self.entries.append((pass_, PipelineEntry(node.lineno, statement, node in self._listed, position_of(node))))
        elif is_container(value) and type(value).__module__ in ("builtins", "collections"):
            items = [item for item, _, _ in leaves(value, locator=None, label="")]
            entries = _entries_of_items(source, node, statement, value)
            for item, entry in zip(items, entries, strict=False):  # a list may hold itself
                if pass_ := self._as_pass(item):
                    self.entries.append((pass_, entry))
                elif isinstance(item, FunctionType):
                    self._record_name(item, node, source, statement, owner)
        elif callable(value) and not isinstance(value, type):
            helper = unwrap(value.__func__ if isinstance(value, MethodType) else value)
            package = (getattr(helper, "__module__", None) or "").partition(".")[0]
            if package in self._packages and (located := locate(helper)):
                self._read(*located, helper.__globals__, owner)

    def _as_pass(self, value: Any) -> PassCode | None:
        """The pass that this function, class, object or bound method is, if it is one."""
        if value is None or isinstance(value, ModuleType):
            return None
        subject = value.__self__ if isinstance(value, MethodType) else unwrap(value)
        kind = subject if isinstance(subject, type) else type(subject)
        by_class = self._classes.get((kind.__module__, kind.__qualname__))
        return self._passes.get(id(value)) or self._passes.get(id(subject)) or by_class


def _pipeline(reference: str) -> tuple[Source, Function, dict[str, Any], Any]:
    """Finds the pipeline `module:name`: its file, its `def`, its module's variables, and its class or object if any."""
    module_name, _, dotted = reference.partition(":")
    module = import_module(module_name)
    source = source_of_module(module)
    node = source.named(dotted) if source else None
    prefix, _, name = dotted.rpartition(".")
    owner = None
    with suppress(UsageError):
        owner = load(f"{module_name}:{prefix}") if prefix else None
    if source and isinstance(node, Function):
        return source, node, vars(module), owner
    value = load(reference)
    function = unwrap(value.__func__ if isinstance(value, MethodType) else value, name)
    if located := locate(function):
        return *located, function.__globals__, owner
    raise UsageError(f"the pipeline {reference!r} must be a Python function or method")


def _references(node: ast.AST, statement: Any) -> Iterator[tuple[ast.expr, ast.stmt | ast.expr]]:
    """The dotted names under `node` that may run a pass, in running order, each with the statement around it.

    So `inline(fold(ir))` gives `fold` before `inline`. A name that is only compared or asked about is left out.
    `statement` is the one around `node`.
    """
    statement = node if isinstance(node, ast.stmt) else statement
    if isinstance(node, ast.Name | ast.Attribute) and _is_dotted(node):
        if isinstance(node.ctx, ast.Load):
            yield node, statement
        return
    if isinstance(node, ast.Call):
        # Asking about a pass or a list is not running it.
        is_question = isinstance(node.func, ast.Name) and node.func.id in ("isinstance", "issubclass", "len")
        if is_question:
            return
        children: list[Any] = [*node.args, *node.keywords, node.func]
    elif isinstance(node, ast.Compare):
        children = [side for side in (node.left, *node.comparators) if not _is_dotted(side)]
    else:
        children = [child for child in ast.iter_child_nodes(node) if child is not getattr(node, "annotation", None)]
    for child in children:
        yield from _references(child, statement)


def _is_dotted(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_dotted(node.value))


def _value(node: ast.expr, scope: dict[str, Any]) -> Any:
    """The live value of a dotted name in a pipeline, or None if only running the compiler's code would tell.

    `scope` has the pipeline's variables. `PASSES.values`, `.items` and `.copy` stand for `PASSES` itself.
    """
    if isinstance(node, ast.Name):
        return scope.get(node.id)
    assert isinstance(node, ast.Attribute)
    holder = _value(node.value, scope)
    if holder is None or (is_container(holder) and node.attr in ("values", "items", "copy")):
        return holder
    value = inspect.getattr_static(holder, node.attr, None)
    is_object = not isinstance(holder, ModuleType | type)
    return MethodType(value, holder) if is_object and isinstance(value, FunctionType) else value


def _local_imports(function: Function, variables: dict[str, Any]) -> dict[str, Any]:
    """The names that a function imports with `from` in its own body, with their values, as they may be passes.

    `variables` are those of its module, which lack these names. An import that fails is ignored.
    """
    imported = {}
    for node in ast.walk(function):
        if isinstance(node, ast.ImportFrom):
            with suppress(Exception):
                module = importlib.import_module("." * node.level + (node.module or ""), variables.get("__package__"))
                imported.update({alias.asname or alias.name: getattr(module, alias.name, None) for alias in node.names})
    return imported


def _entries_of_items(source: Source, use: ast.expr, statement: Span, items: Any) -> Iterator[PipelineEntry]:
    """A place in the pipeline for each value in `items`, the list or dict that the pipeline names at `use`.

    The place is the value's own element if the list is written out in the same file, and else `use`. `statement` is the
    pipeline's statement around `use`.
    """
    written = next((found for found in _written_lists(source, use) if len(found.elts) == len(items)), None)
    for index, item in enumerate(items.values() if isinstance(items, Mapping) else items):
        held = [leaf for leaf, _, _ in leaves(item, locator=None, label="")]
        holds_one_pass = isinstance(items, list | tuple) and sum(map(callable, held)) == 1  # such as a name and a pass
        if written and holds_one_pass:
            entry = PipelineEntry(written.elts[index].lineno, statement, True, position_of(written.elts[index]))
        else:
            entry = PipelineEntry(use.lineno, statement, True, position_of(use) if holds_one_pass else None, index)
        yield from [entry] * len(held)


def _written_lists(source: Source, use: ast.expr) -> Iterator[ast.List | ast.Tuple]:
    """The lists and tuples that the module assigns to the name at `use`."""
    for statement in source.tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.List | ast.Tuple):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if ast.unparse(target) == ast.unparse(use):
                yield statement.value
