"""The device's own ops, and each kernel as a sequence of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .hardware import tensor_parameter_bytes
from .ir import Attrs, Node, Step
from .ops import OPS
from .ops_fused import run_steps, step_types, steps_of
from .ops_layout import joined_shape
from .ops_scatter import SCATTER_OPS, scatter
from .slicing import Ranges, as_index
from .tensors import Array, Shape, Value

_INSTRUCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "add": np.add,
    "compare": np.greater,
    "convert": OPS["cast"].evaluate,
    "copy": np.copyto,
    "div": np.divide,
    "exp": np.exp,
    "fill": np.full,
    "gemm": np.matmul,
    "max": np.maximum,
    "min": np.minimum,
    "mul": np.multiply,
    "neg": np.negative,
    "polygamma": OPS["polygamma"].evaluate,
    "reduce": OPS["sum"].evaluate,
    "scatter": scatter,
    "select": np.where,
    "sign": OPS["signbit"].evaluate,
    "sub": np.subtract,
    "tan": np.tan,
}


class Processor:
    """Executes device ops, and records which."""

    def __init__(self) -> None:
        self.executed: set[str] = set()

    def __call__(self, instruction: str, /, *operands: Any, **attrs: Any) -> Any:
        self.executed.add(instruction)
        return _INSTRUCTIONS[instruction](*operands, **attrs)

    def compute(self, op: str, operands: Sequence[Array], attrs: Attrs) -> list[Array]:
        """The results of the kernel for `op`."""
        results = _KERNELS[op](self, *operands, **attrs)
        return [np.asarray(array) for array in (results if isinstance(results, list) else [results])]


def listed_tensors(node: Node) -> tuple[Value, ...]:
    """The tensors that a kernel's parameters describe one by one."""
    if node.op == "split":
        return node.outputs
    return node.inputs[1:] if node.op in SCATTER_OPS else node.inputs


def parameter_bytes(node: Node) -> int:
    return sum(tensor_parameter_bytes(value.rank) for value in listed_tensors(node))


def bytes_per_element(node: Node) -> int:
    """The core memory that one element of an elementwise kernel takes: its operands, and each step's result."""
    types = step_types(steps_of(node), [value.type for value in node.inputs])
    return sum(np.dtype(type.dtype).itemsize for type in types)


def _single(instruction: str, run: Processor, /, *operands: Array, **attrs: Any) -> Any:
    return run(instruction, *operands, **attrs)


def _strided_copy(op: str, run: Processor, x: Array, **attrs: Any) -> list[Array]:
    views = OPS[op].results([x], Attrs(**attrs))
    results = [np.empty(view.shape, x.dtype) for view in views]
    for result, view in zip(results, views, strict=True):
        run("copy", result, view)
    return results


def _unslice(run: Processor, x: Array, ranges: Ranges, shape: Shape) -> Any:
    result = run("fill", shape, 0, x.dtype)
    run("copy", result[(*as_index(ranges), ...)], x)
    return result


def _concat(run: Processor, *parts: Array, axis: int) -> Array:
    result = np.empty(joined_shape([part.shape for part in parts], axis), parts[0].dtype)
    run("scatter", result, *parts, axis=axis, offset=0)
    return result


def _sigmoid(run: Processor, x: Array) -> Any:
    one = x.dtype.type(1)
    return run("div", one, run("add", one, run("exp", run("neg", x))))


def _fused(run: Processor, *operands: Array, steps: Sequence[Step]) -> Array:
    return run_steps(steps, operands, lambda step, args: run.compute(step.op, args, step.attrs)[0])[-1]


_KERNELS: dict[str, Callable[..., Any]] = {
    **{op: partial(_single, op) for op in ("add", "sub", "mul", "div", "neg", "tan", "polygamma", "select")},
    **{op: partial(_strided_copy, op) for op in ("slice", "split", "reshape", "permute", "broadcast")},
    "maximum": partial(_single, "max"),
    "minimum": partial(_single, "min"),
    "greater": partial(_single, "compare"),
    "signbit": partial(_single, "sign"),
    "cast": partial(_single, "convert"),
    "sum": partial(_single, "reduce"),
    "matmul": partial(_single, "gemm"),
    "relu": lambda run, x: run("max", x, x.dtype.type(0)),
    "sigmoid": _sigmoid,
    "softsign": lambda run, x: run("div", x, run("add", x.dtype.type(1), run("abs", x))),
    "swish": lambda run, x: run("mul", x, _sigmoid(run, x)),
    "unslice": _unslice,
    "concat": _concat,
    "fused_elementwise": _fused,
    "fused_matmul": _fused,
}
