"""Prints a torch.fx graph as its code, and builds a graph from such code again."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

# fx declares in its code each function that tracing must not enter.
_WRAPPED = re.compile(r"""^torch\.fx\._symbolic_trace\.wrap\(["'](\w+)["']\)$""", re.MULTILINE)
_FREES_VALUES = re.compile(r";  [\w =]+ = None$", re.MULTILINE)
_MAKE_NODE = "__node_for"


def text_of(graph: Any) -> str:
    """The graph's Python code, without the statements that only free values."""
    return _FREES_VALUES.sub("", graph.python_code("self").src.strip()) + "\n"


def module_of(text: str) -> Any:
    """Builds a `GraphModule` from a graph's Python code, by tracing that code, so that a pass can be run on it.

    Each call becomes a node, also one that tracing would otherwise carry out, such as `torch.ones(2)`.
    """
    torch = import_module("torch")
    tracer = torch.fx.Tracer(autowrap_modules=())
    wrapped = [_function_named(name) for name in _WRAPPED.findall(text)]

    def node_for(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Adds a node for a call to the graph, and does not make the call."""
        proxy = tracer.create_proxy("call_function", function, arguments, keywords)
        if function in wrapped:
            proxy.node.meta["is_wrapped"] = True
        return proxy

    tree = ast.parse(_WRAPPED.sub("", text))
    namespace = _namespace_for(tree) | {_MAKE_NODE: node_for}
    _make_calls_into_nodes(tree)
    exec(compile(ast.fix_missing_locations(tree), "<graph>", "exec"), namespace)
    root = type("Replayed", (torch.nn.Module,), {"forward": namespace["forward"]})()
    return torch.fx.GraphModule(root, tracer.trace(root))


def _local_names(tree: ast.Module) -> set[str]:
    """The parameters of a graph's code, and the variables that it assigns."""
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    assigned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return parameters | assigned


def _namespace_for(tree: ast.Module) -> dict[str, Any]:
    """The globals that a graph's code needs: the functions that it names, and what fx gives all such code."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    namespace = {name: function for name in used - _local_names(tree) if (function := _function_named(name))}
    namespace.update(import_module("torch.fx").Graph().python_code("self").globals)
    namespace["operator"] = import_module("operator")
    return namespace


def _make_calls_into_nodes(tree: ast.Module) -> None:
    """Rewrites each `y = f(x)` as `y = __node_for(f, x)`, so that tracing records the call and does not make it.

    A method of a local value is traced as it is.
    """
    local_names = _local_names(tree)
    for statement in ast.walk(tree):
        match statement:
            case ast.Assign(value=ast.Call() as call) | ast.AnnAssign(value=ast.Call() as call):
                if ast.unparse(call.func).partition(".")[0] not in local_names:
                    call.args.insert(0, call.func)
                    call.func = ast.Name(_MAKE_NODE, ast.Load())


def _function_named(name: str) -> Any:
    """The function for a name in a graph's code, where fx writes `math.sqrt` as `math_sqrt`.

    It is None if no reading of the underscores gives one.
    """
    words = name.split("_")
    for depth in range(1, len(words)):
        for module in dict.fromkeys([".".join(words[:depth]), "_".join(words[:depth])]):
            with suppress(ImportError, AttributeError, ValueError, TypeError):
                return getattr(import_module(module), "_".join(words[depth:]))
    return None
