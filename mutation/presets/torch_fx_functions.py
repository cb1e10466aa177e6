"""Tells from its source whether a function is a torch.fx pass, and not a query, a helper or a pipeline."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from types import FunctionType
from typing import Any, TypeGuard

from ..discovery.objects import unwrap
from ..discovery.source import locate

PASS_BASE = "torch.fx.passes.infra.pass_base"

# What a parameter without an annotation is called if it is a graph.
_GRAPH_NAMES = frozenset({"gm", "graph", "graph_module", "fx_graph", "fx_module", "traced", "g"})
# The methods and functions of fx that change a graph.
_EDITING_CALLS = frozenset(
    {"erase_node", "replace_all_uses_with", "replace_input_with", "update_arg", "update_kwarg", "insert_arg", "prepend"}
    | {"create_node", "call_function", "call_method", "call_module", "node_copy", "graph_copy", "_rename"}
    | {"replace_pattern", "replace_pattern_with_filters", "transform", "add_submodule", "delete_submodule"}
)
# These change a graph too, but a function that runs other passes often ends with one.
_TIDYING_CALLS = frozenset({"eliminate_dead_code", "delete_all_unused_submodules"})


def is_function_pass(value: object) -> bool:
    """Whether the value is a function that takes a graph and rewrites it, and does not just read it or run passes."""
    function = unwrap(value)
    definition = _definition_of(function)
    if definition is None or not _takes_graph(function, definition):
        return False
    if _edits_graph(function, visited=set()):
        return True
    if _runs_passes(function, definition):
        return False
    return _returns_graph(definition) or bool(_attributes_in(definition) & _TIDYING_CALLS)


def wants_bare_graph(step: object) -> bool:
    """Whether a pass takes a `Graph` and not a `GraphModule`, by the annotation or the name of its first parameter."""
    definition = _definition_of(unwrap(step))
    if definition is None:
        return False
    first = _parameters(definition)[0]
    return (_annotation_of(first) or first.arg).lower().endswith("graph")


def _definition_of(function: Any) -> ast.FunctionDef | None:
    """The `def` statement of a function, or None if it has none that can be found."""
    located = locate(function)
    return located[1] if located and isinstance(located[1], ast.FunctionDef) else None


def _parameters(definition: ast.FunctionDef) -> list[ast.arg]:
    return [*definition.args.posonlyargs, *definition.args.args]


def _annotation_of(parameter: ast.arg) -> str | None:
    """The text of a parameter's annotation, without any quotes around it."""
    return ast.unparse(parameter.annotation).strip("'") if parameter.annotation else None


def _attributes_in(definition: ast.FunctionDef) -> set[str]:
    """The names of all the attributes and methods that a function uses."""
    return {node.attr for node in ast.walk(definition) if isinstance(node, ast.Attribute)}


def _takes_graph(function: FunctionType, definition: ast.FunctionDef) -> bool:
    """Whether the first parameter is a `Graph` or a `GraphModule`, by its annotation, or else by its name or use."""
    if not _parameters(definition):
        return False
    first, *others = _parameters(definition)
    if any(other.arg == "node" for other in others):  # a helper for one node
        return False
    annotation = _annotation_of(first)
    if annotation is None:
        return first.arg in _GRAPH_NAMES or {"graph", "nodes"} <= _attributes_in(definition)
    annotated = function.__globals__.get(annotation)
    if isinstance(annotated, type):
        fx = import_module("torch.fx")
        return issubclass(annotated, fx.Graph | fx.GraphModule)
    return "GraphModule" in annotation or annotation == "Graph" or "fx.Graph" in annotation


def _returns_graph(definition: ast.FunctionDef) -> bool:
    """Whether a function returns a graph, a `PassResult` or its first parameter, by its annotation or its `return`."""
    annotation = ast.unparse(definition.returns) if definition.returns else ""
    if "Graph" in annotation or "PassResult" in annotation:
        return True
    returned = {ast.unparse(node.value) for node in ast.walk(definition) if isinstance(node, ast.Return) and node.value}
    return _parameters(definition)[0].arg in returned or any("PassResult" in text for text in returned)


def _globals_used(function: FunctionType, definition: ast.FunctionDef) -> Iterator[Any]:
    """The values of the global names in a function's body, and of the dotted names that start with one."""
    for node in ast.walk(definition):
        if isinstance(node, ast.Name | ast.Attribute):
            first, *attributes = ast.unparse(node).split(".")
            with suppress(Exception):
                yield reduce(getattr, attributes, function.__globals__[first])


def _edits_graph(function: FunctionType, visited: set[FunctionType]) -> bool:
    """Whether a function changes a graph, by itself or through helpers of its package that are no passes."""
    definition = _definition_of(function)
    if definition is None or function in visited:
        return False
    visited.add(function)
    if any(map(_is_edit, ast.walk(definition))):
        return True
    helpers = (value for value in _globals_used(function, definition) if _is_helper_of(function, value))
    return any(_edits_graph(helper, visited) for helper in helpers)


def _is_edit(node: ast.AST) -> bool:
    """Whether some syntax may change a graph: it names a call like `erase_node`, or sets an attribute or `meta`."""
    if isinstance(node, ast.Attribute):
        return node.attr in _EDITING_CALLS or isinstance(node.ctx, ast.Store)
    if isinstance(node, ast.Name):
        return node.id in _EDITING_CALLS
    return isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and ".meta" in ast.unparse(node)


def _is_helper_of(function: FunctionType, value: object) -> TypeGuard[FunctionType]:
    """Whether the value is a function of the same top package, and does not look like a pass itself."""
    if not isinstance(value, FunctionType):
        return False
    is_of_same_package = str(value.__module__).partition(".")[0] == function.__module__.partition(".")[0]
    return is_of_same_package and not _may_be_pass(value)


def _may_be_pass(value: Any) -> bool:
    """Whether the value is or holds a `PassBase`, a pass manager, or a public function that takes a graph."""
    kind = value if isinstance(value, type) else type(value)
    if issubclass(kind, import_module(PASS_BASE).PassBase) or kind.__name__.endswith("PassManager"):
        return True
    if type(value) is dict:
        return any(map(_may_be_pass, value.values()))
    if type(value) in (list, tuple):
        return any(map(_may_be_pass, value))
    if not callable(value):
        return False
    function = unwrap(value)
    definition = _definition_of(function)
    if definition is None or definition.name.startswith("_"):
        return False
    return _takes_graph(function, definition)


def _runs_passes(function: FunctionType, definition: ast.FunctionDef) -> bool:
    """Whether a function names any pass but itself, as a pipeline does."""
    return any(_may_be_pass(value) for value in _globals_used(function, definition) if value is not function)
