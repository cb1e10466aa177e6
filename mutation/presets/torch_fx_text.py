"""A torch.fx graph as its code, and back."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

_WRAPPED = re.compile(r"""^torch\.fx\._symbolic_trace\.wrap\(["'](\w+)["']\)$""", re.MULTILINE)


def text_of(graph: Any) -> str:
    """Without the statements that only free values."""
    return re.sub(r";  [\w =]+ = None$", "", graph.python_code("self").src.strip(), flags=re.MULTILINE) + "\n"


def module_of(text: str) -> Any:
    """Each call becomes a node, also one that tracing would carry out, such as `torch.ones(2)`."""
    torch = import_module("torch")
    tracer, wrapped = torch.fx.Tracer(autowrap_modules=()), [_function_named(name) for name in _WRAPPED.findall(text)]

    def node_for(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        proxy = tracer.create_proxy("call_function", function, arguments, keywords)
        if function in wrapped:
            proxy.node.meta["is_wrapped"] = True
        return proxy

    tree = ast.parse(_WRAPPED.sub("", text))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    own = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for statement in ast.walk(tree):
        match statement:
            case ast.Assign(value=ast.Call() as call) | ast.AnnAssign(value=ast.Call() as call):
                if ast.unparse(call.func).partition(".")[0] not in own:
                    call.func, call.args = ast.Name("__node_for", ast.Load()), [call.func, *call.args]
    names = {name: function for name in used - own if (function := _function_named(name))}
    names |= {**torch.fx.Graph().python_code("self").globals, "operator": import_module("operator")}
    names["__node_for"] = node_for
    exec(compile(ast.fix_missing_locations(tree), "<graph>", "exec"), names)
    root = type("Replayed", (torch.nn.Module,), {"forward": names["forward"]})()
    return torch.fx.GraphModule(root, tracer.trace(root))


def _function_named(name: str) -> Any:
    """fx writes `math.sqrt` as `math_sqrt`. None where no reading of the underscores gives a function."""
    words = name.split("_")
    for depth in range(1, len(words)):
        for module in dict.fromkeys([".".join(words[:depth]), "_".join(words[:depth])]):
            with suppress(ImportError, AttributeError, ValueError, TypeError):
                return getattr(import_module(module), "_".join(words[depth:]))
    return None
