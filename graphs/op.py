"""What the table of ops records about each op."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .emitter import Emitter
from .ir import Attrs, GraphError
from .tensors import DTYPES, Array, Shape, TensorType, Value

MAX_RANK = 32


@dataclass(frozen=True)
class Op:
    """An op's rules. Each is called with the operands in order, and with the attributes as keywords.

    infer:    types -> the result's type, or a list of them. Raises GraphError for operands that do not fit.
    evaluate: arrays -> the result, or a list of them.
    gradient: builder, the result's gradient, the result, operands -> each operand's gradient, or None.
    arity:    the number of operands, or None for one or more.
    attrs:    each attribute's kind: a type, `[kind]` for a list, or a tuple of kinds for a fixed record.
    """

    infer: Callable[..., TensorType | list[TensorType]]
    evaluate: Callable[..., Any]
    gradient: Callable[..., Sequence[Value | None]] | None = None
    arity: int | None = 1
    attrs: Mapping[str, Any] = field(default_factory=dict)
    elementwise: bool = False

    def result_types(self, operands: Sequence[TensorType], attrs: Attrs) -> list[TensorType]:
        if len(operands) != self.arity and (self.arity is not None or not operands):
            raise GraphError(f"takes {'1 or more' if self.arity is None else self.arity} operands, not {len(operands)}")
        if attrs.keys() != self.attrs.keys():
            raise GraphError(f"takes the attributes {sorted(self.attrs)}, not {list(attrs)}")
        for key, kind in self.attrs.items():
            if not conforms(attrs[key], kind):
                raise GraphError(f"the attribute {key} must have the form {describe(kind)}")
        inferred = self.infer(*operands, **attrs)
        results = inferred if isinstance(inferred, list) else [inferred]
        for dtype, shape in results:
            require(dtype in DTYPES, f"unknown dtype {dtype}; use one of {', '.join(DTYPES)}")
            require(conforms(shape, [int]) and min(shape, default=0) >= 0, "sizes must be integers from 0")
            require(len(shape) <= MAX_RANK, f"a tensor has at most {MAX_RANK} axes")
        return results

    def results(self, operands: Sequence[Array], attrs: Attrs) -> list[Array]:
        """Evaluate into C order: NumPy picks its loops by layout, and they can differ in the last bit."""
        with np.errstate(all="ignore"):
            evaluated = self.evaluate(*operands, **attrs)
        return [np.asarray(array, order="C") for array in (evaluated if isinstance(evaluated, list) else [evaluated])]


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise GraphError(problem)


def conforms(value: Any, kind: Any) -> bool:
    if isinstance(kind, list):
        return type(value) is tuple and all(conforms(item, kind[0]) for item in value)
    if isinstance(kind, tuple):
        return type(value) is tuple and len(value) == len(kind) and all(map(conforms, value, kind))
    return isinstance(value, kind) and not isinstance(value, bool)


def describe(kind: Any) -> str:
    if isinstance(kind, list):
        return f"[{describe(kind[0])}, ...]"
    if isinstance(kind, tuple):
        return f"[{', '.join(map(describe, kind))}]"
    return str(getattr(kind, "__name__", kind)).lower()


def common_dtype(operands: Sequence[TensorType], allowed: Sequence[str] = DTYPES) -> str:
    dtypes = sorted({operand.dtype for operand in operands})
    if len(dtypes) != 1:
        raise GraphError(f"operands must have one dtype, not {' and '.join(dtypes)}; add a cast")
    if dtypes[0] not in allowed:
        raise GraphError(f"takes {', '.join(allowed)}, not {dtypes[0]}")
    return dtypes[0]


def broadcast_shape(*shapes: Shape) -> Shape:
    if len(set(shapes)) == 1:
        return shapes[0]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise GraphError(f"shapes {' and '.join(str(list(shape)) for shape in shapes)} do not broadcast") from None


def check_axis(axis: int, shape: Shape) -> None:
    if axis not in range(len(shape)):
        raise GraphError(f"there is no axis {axis} in shape {list(shape)}")


def resized(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def unbroadcast(b: Emitter, gradient: Value, shape: Shape) -> Value:
    """Sum a gradient over the axes along which an operand of this shape was broadcast."""
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.rank - len(shape)) + shape
    return b.reshape(b.sum(gradient, [axis for axis, size in enumerate(padded) if size == 1]), shape)
