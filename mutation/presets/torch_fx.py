"""torch.fx: subclasses of `PassBase`, and functions over a `Graph` or a `GraphModule`."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from types import FunctionType
from typing import Any

from ..discovery.objects import unwrap
from ..discovery.source import locate
from ..instrument.fingerprint import Printed, automatic
from .preset import Preset, Style
from .torch_fx_text import module_of
from .torch_fx_text import text_of as _text

_PASS_BASE = "torch.fx.passes.infra.pass_base"

PRESET = Preset(
    framework="torch.fx",
    styles=(
        Style(
            base=f"{_PASS_BASE}:PassBase",
            method="call",
            where=f"{__package__}.preset:is_class",
            keys={"noop": f"{__name__}:noop"},
        ),
        # Functions return a graph, a flag, a result or nothing, so their no-op is learnt.
        Style(
            mentions=r"\bdef [a-zA-Z]\w*\(\s*(gm\b|graph_module\b|\w+: *[\w.\"']*GraphModule|\w+: *[\w.\"']*fx\.Graph)"
            r"|\btorch\.fx\b|from torch import [^\n]*\bfx\b|\.erase_node\(|\.replace_all_uses_with\(",
            where=f"{__name__}:is_function_pass",
        ),
    ),
    keys={"fingerprint": f"{__name__}:fingerprint", "replay": f"{__name__}:replay"},
)

_GRAPH_NAMES = frozenset({"gm", "graph", "graph_module", "fx_graph", "fx_module", "traced", "g"})
_EDITS = frozenset(
    {"erase_node", "replace_all_uses_with", "replace_input_with", "update_arg", "update_kwarg", "insert_arg", "prepend"}
    | {"create_node", "call_function", "call_method", "call_module", "node_copy", "graph_copy", "_rename"}
    | {"replace_pattern", "replace_pattern_with_filters", "transform", "add_submodule", "delete_submodule"}
)
_TIDYING = frozenset({"eliminate_dead_code", "delete_all_unused_submodules"})


def noop(self: object, graph_module: Any, *_: object, **__: object) -> Any:
    return import_module(_PASS_BASE).PassResult(graph_module, False)


def is_function_pass(value: object) -> bool:
    """Whether it takes a graph and rewrites it, and does not just ask about it or run other passes."""
    function = unwrap(value)
    node = _definition(function)
    if node is None or not _takes_graph(function, node):
        return False
    attributes = {inner.attr for inner in ast.walk(node) if isinstance(inner, ast.Attribute)}
    if _edits(function, set()):
        return True
    if _runs_passes(function, node):
        return False
    returned = {ast.unparse(inner.value) for inner in ast.walk(node) if isinstance(inner, ast.Return) and inner.value}
    promised = ast.unparse(node.returns) if node.returns else ""
    gives_graph = "Graph" in promised or "PassResult" in f"{promised}{returned}" or _parameters(node)[0].arg in returned
    return gives_graph or bool(attributes & _TIDYING)


def _definition(function: Any) -> ast.FunctionDef | None:
    located = locate(function)
    return located[1] if located and isinstance(located[1], ast.FunctionDef) else None


def _parameters(node: ast.FunctionDef) -> list[ast.arg]:
    return [*node.args.posonlyargs, *node.args.args]


def _takes_graph(function: FunctionType, node: ast.FunctionDef) -> bool:
    if not _parameters(node):
        return False
    first, *others = _parameters(node)
    if any(other.arg == "node" for other in others):  # a helper for one node
        return False
    if first.annotation is None:
        attributes = {inner.attr for inner in ast.walk(node) if isinstance(inner, ast.Attribute)}
        return first.arg in _GRAPH_NAMES or {"graph", "nodes"} <= attributes
    written = ast.unparse(first.annotation).strip("'")
    named = function.__globals__.get(written)
    if isinstance(named, type):
        fx = import_module("torch.fx")
        return issubclass(named, fx.Graph | fx.GraphModule)
    return "GraphModule" in written or written == "Graph" or "fx.Graph" in written


def _named_by(function: FunctionType, node: ast.FunctionDef) -> Iterator[Any]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Name | ast.Attribute):
            first, *rest = ast.unparse(inner).split(".")
            with suppress(Exception):
                yield reduce(getattr, rest, function.__globals__[first])


def _edits(function: FunctionType, visited: set[FunctionType]) -> bool:
    """Itself, or through helpers that are no passes."""
    node = _definition(function)
    if node is None or function in visited:
        return False
    visited.add(function)
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute) and (inner.attr in _EDITS or isinstance(inner.ctx, ast.Store)):
            return True
        if isinstance(inner, ast.Name) and inner.id in _EDITS:
            return True
        if isinstance(inner, ast.Subscript) and isinstance(inner.ctx, ast.Store) and ".meta" in ast.unparse(inner):
            return True
    package = function.__module__.partition(".")[0]
    helpers = (held for held in _named_by(function, node) if isinstance(held, FunctionType))
    return any(
        _edits(helper, visited)
        for helper in helpers
        if str(helper.__module__).partition(".")[0] == package and not _may_be_pass(helper)
    )


def _may_be_pass(value: Any) -> bool:
    base = import_module(_PASS_BASE).PassBase
    kind = value if isinstance(value, type) else type(value)
    if issubclass(kind, base) or kind.__name__.endswith("PassManager"):
        return True
    if type(value) in (list, tuple, dict):
        return any(map(_may_be_pass, value.values() if isinstance(value, dict) else value))
    function = unwrap(value) if callable(value) else None
    node = _definition(function)
    return bool(function and node and not node.name.startswith("_") and _takes_graph(function, node))


def _runs_passes(function: FunctionType, node: ast.FunctionDef) -> bool:
    return any(_may_be_pass(held) for held in _named_by(function, node) if held is not function)


def fingerprint(ir: Any) -> object:
    """Nodes count by their position, so renaming them changes nothing."""
    fx = import_module("torch.fx")
    if not isinstance(ir, fx.Graph | fx.GraphModule):
        return automatic(ir)[1]
    graph, module = (ir, ir.owning_module) if isinstance(ir, fx.Graph) else (ir.graph, ir)
    position = {node: f"%{index}" for index, node in enumerate(graph.nodes)}
    key = [
        (
            node.op,
            _target(node, module),
            repr(fx.node.map_aggregate((node.args, dict(node.kwargs)), lambda held: _argument(held, position))),
            # Copying or tracing a graph changes the rest of `meta`.
            {key: held for key, held in node.meta.items() if isinstance(held, int | str) and key not in _TRACING_NOTES},
        )
        for node in graph.nodes
    ]
    with suppress(Exception):  # a graph in the middle of a rewrite may have no code
        return Printed(key, _text(graph))
    return Printed(key, None)


def replay(step: Any, text: str) -> str:
    """For graphs without weights or submodules, which their code does not hold."""
    torch = import_module("torch")
    module = module_of(text)
    step = step() if isinstance(step, type) else step
    definition = _definition(unwrap(step))
    first = _parameters(definition)[0] if definition else None
    written = ast.unparse(first.annotation).strip("'") if first and first.annotation else first and first.arg
    result = step(module.graph if written and written.lower().endswith("graph") else module)
    result = getattr(result, "graph_module", result)
    result = result if isinstance(result, torch.fx.Graph | torch.fx.GraphModule) else module
    return _text(result if isinstance(result, torch.fx.Graph) else result.graph)


_TRACING_NOTES = frozenset({"stack_trace", "seq_nr", "creation_timestamp", "debug_handle"})


def _argument(value: Any, position: dict[Any, str]) -> object:
    torch = import_module("torch")
    if isinstance(value, torch.fx.Node):
        return position.get(value)
    return _state(value) if isinstance(value, torch.Tensor) else repr(value)


def _target(node: Any, module: Any) -> object:
    if node.op == "placeholder":
        return None
    if node.op in ("get_attr", "call_module") and module is not None:
        with suppress(AttributeError):
            return node.target, _state(reduce(getattr, node.target.split("."), module))
    return node.target


def _state(value: Any) -> object:
    """Of a weight or a submodule: folding may change nothing else."""
    torch = import_module("torch")
    if isinstance(value, torch.fx.GraphModule):
        return fingerprint(value)
    if isinstance(value, torch.nn.Module):
        return repr(value), value.training, [_state(held) for held in (*value.parameters(), *value.buffers())]
    if not isinstance(value, torch.Tensor):
        return type(value).__name__
    header = str(value.dtype), str(value.shape), str(value.device)
    if type(value) in (torch.Tensor, torch.nn.Parameter):
        with suppress(RuntimeError, TypeError):  # no data, or none that is laid out plainly
            data = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8)
            return header, value.stride(), hash(data.numpy().tobytes())
    return header
