"""Which nodes the device takes, as three tables."""

from collections.abc import Mapping
from types import MappingProxyType

from .ir import Node
from .ops_elementwise import ELEMENTWISE_OPS
from .ops_fused import FUSED_OPS, step_types, steps_of
from .tensors import FLOATS

_EMITTED = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "div": "div",
    "maximum": "max",
    "minimum": "min",
    "greater": "compare",
    "neg": "neg",
    "relu": "max",
    "signbit": "sign",
    "sigmoid": "neg exp add div",
    "softsign": "abs add div",
    "swish": "neg exp add div mul",
    "tan": "tan",
    "polygamma": "polygamma",
    "cast": "convert",
    "select": "select",
    "slice": "copy",
    "split": "copy",
    "reshape": "copy",
    "permute": "copy",
    "broadcast": "copy",
    "unslice": "fill copy",
    "concat": "scatter",
    "concat_into": "copy scatter",
    "slice_scatter": "copy scatter",
    "slice_reshape_scatter": "copy scatter",
    "sum": "reduce",
    "matmul": "gemm",
}
_EMITTED["fused_elementwise"] = " ".join(_EMITTED.get(op, "") for op in ELEMENTWISE_OPS)
_EMITTED["fused_matmul"] = f"gemm {_EMITTED['fused_elementwise']}"

#: The device ops that each op may become.
DEVICE_OPS: Mapping[str, frozenset[str]] = MappingProxyType({op: frozenset(s.split()) for op, s in _EMITTED.items()})

#: The ops that have a kernel.
SUPPORTED_OPS = frozenset(DEVICE_OPS)

#: The only operand dtypes that an op's kernel takes. An op that is not listed takes all of its own.
DTYPE_LIMITS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {"matmul": FLOATS, **dict.fromkeys(("polygamma", "sigmoid", "swish", "tan"), ("float16", "float32"))}
)


def host_reason(node: Node) -> str | None:
    """Why the device does not take this node, or None if it does."""
    if not node.inputs:
        return "supplied by the host"
    steps, types = steps_of(node), [value.type for value in node.inputs]
    if node.op in FUSED_OPS and any(step.op in DTYPE_LIMITS for step in steps):
        types = step_types(steps, types)
    for step in steps:
        if step.op not in SUPPORTED_OPS:
            return f"the device has no {step.op} kernel"
        if step.op in DTYPE_LIMITS and (dtype := types[step.args[0]].dtype) not in DTYPE_LIMITS[step.op]:
            return f"the device's {step.op} does not take {dtype}"
    return None
