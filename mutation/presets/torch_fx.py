"""torch.fx: subclasses of `PassBase`, and functions over a `Graph` or a `GraphModule`."""

from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import Any

from ..instrument.fingerprint import Printed, automatic
from .preset import Preset, Style
from .torch_fx_functions import PASS_BASE, is_function_pass, wants_bare_graph
from .torch_fx_text import module_of, text_of

# Configurations name these as `passcov.presets.torch_fx:NAME`.
__all__ = ["PRESET", "fingerprint", "is_function_pass", "noop", "replay"]

PRESET = Preset(
    framework="torch.fx",
    styles=(
        Style(
            base=f"{PASS_BASE}:PassBase",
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

# The keys of a node's `meta` that tracing itself fills in.
_TRACING_NOTES = frozenset({"stack_trace", "seq_nr", "creation_timestamp", "debug_handle"})


def noop(self: object, graph_module: Any, *_: object, **__: object) -> Any:
    """The result of a `PassBase` that changed nothing."""
    return import_module(PASS_BASE).PassResult(graph_module, False)


def replay(step: Any, text: str) -> str:
    """Runs a pass on a graph that is given as its code, and gives the code of the result, for the tests of `suggest`.

    `step` is the pass, or a class from which one is made. It works for graphs without weights or submodules, which
    their code does not hold.
    """
    fx = import_module("torch.fx")
    module = module_of(text)
    run_pass = step() if isinstance(step, type) else step
    result = run_pass(module.graph if wants_bare_graph(run_pass) else module)
    result = getattr(result, "graph_module", result)  # of a `PassResult`
    if isinstance(result, fx.Graph):
        return text_of(result)
    if isinstance(result, fx.GraphModule):
        return text_of(result.graph)
    return text_of(module.graph)  # the pass has worked in place


def fingerprint(ir: Any) -> object:
    """A value to compare before and after a pass, to see whether it fired: the graph's nodes and weights.

    Nodes count by their position, so renaming them changes nothing. The graph's code goes along for people to read.
    """
    fx = import_module("torch.fx")
    if not isinstance(ir, fx.Graph | fx.GraphModule):
        return automatic(ir)[1]
    graph = ir if isinstance(ir, fx.Graph) else ir.graph
    module = ir.owning_module if isinstance(ir, fx.Graph) else ir
    positions = {node: f"%{index}" for index, node in enumerate(graph.nodes)}
    key = [
        (node.op, _target_key(node, module), _arguments_key(node, positions), _meta_key(node)) for node in graph.nodes
    ]
    with suppress(Exception):  # a graph in the middle of a rewrite may have no code
        return Printed(key, text_of(graph))
    return Printed(key, None)


def _target_key(node: Any, module: Any) -> object:
    """The fingerprint of what a node calls or reads, with the content of a weight or a submodule of the `module`."""
    if node.op == "placeholder":  # its target is only a name
        return None
    if node.op in ("get_attr", "call_module") and module is not None:
        with suppress(AttributeError):
            return node.target, _state_key(reduce(getattr, node.target.split("."), module))
    return node.target


def _arguments_key(node: Any, positions: dict[Any, str]) -> str:
    """The fingerprint of a node's arguments, in which other nodes stand by their `positions`."""
    torch = import_module("torch")

    def key_of(argument: Any) -> object:
        if isinstance(argument, torch.fx.Node):
            return positions.get(argument)
        return _state_key(argument) if isinstance(argument, torch.Tensor) else repr(argument)

    return repr(torch.fx.node.map_aggregate((node.args, dict(node.kwargs)), key_of))


def _meta_key(node: Any) -> dict[str, int | str]:
    """The fingerprint of a node's `meta`: the numbers and strings that passes have put there.

    The rest is left out, since copying or tracing a graph changes it.
    """
    return {key: note for key, note in node.meta.items() if isinstance(note, int | str) and key not in _TRACING_NOTES}


def _state_key(value: Any) -> object:
    """The fingerprint of a weight or a submodule, since a pass that folds constants may change nothing else."""
    torch = import_module("torch")
    if isinstance(value, torch.fx.GraphModule):
        return fingerprint(value)
    if isinstance(value, torch.nn.Module):
        tensors = [*value.parameters(), *value.buffers()]
        return repr(value), value.training, list(map(_state_key, tensors))
    if not isinstance(value, torch.Tensor):
        return type(value).__name__
    header = str(value.dtype), str(value.shape), str(value.device)
    if type(value) in (torch.Tensor, torch.nn.Parameter):
        with suppress(RuntimeError, TypeError):  # no data, or none that is laid out plainly
            data = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8)
            return header, value.stride(), hash(data.numpy().tobytes())
    return header
