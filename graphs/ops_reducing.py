"""Ops that add elements up. Their floating-point results depend on the order in which they do."""

import re

import numpy as np

from .emitter import Emitter
from .ir import GraphError
from .op import Op, broadcast_shape, check_axis, common_dtype, require, unbroadcast
from .tensors import NUMBERS, Shape, TensorType, Value


def parse_modes(modes: str) -> tuple[str, str, str]:
    """The labels of the two operands' axes and of the result's, from `"ab,bc->ac"`."""
    match = re.fullmatch(r"([A-Za-z]*),([A-Za-z]*)->([A-Za-z]*)", modes)
    if not match:
        raise GraphError(f'modes must look like "ab,bc->ac", not "{modes}"')
    return match[1], match[2], match[3]


def _infer_contract(x: TensorType, y: TensorType, modes: str) -> TensorType:
    left, right, result = parse_modes(modes)
    require(all(len(set(labels)) == len(labels) for labels in (left, right, result)), "a tensor repeats a mode")
    require(set(result) <= set(left + right), "the result has a mode that no operand has")
    sizes: dict[str, int] = {}
    for labels, operand in ((left, x), (right, y)):
        require(len(labels) == len(operand.shape), f'"{labels}" does not label each axis of {operand}')
        for label, size in zip(labels, operand.shape, strict=True):
            known = sizes.get(label, 1)
            require(size == known or 1 in (size, known), f"mode {label} has the sizes {known} and {size}")
            sizes[label] = known if size == 1 else size
    return TensorType(common_dtype([x, y], NUMBERS), tuple(sizes[label] for label in result))


def _contract_gradient(b: Emitter, g: Value, _: Value, x: Value, y: Value, modes: str) -> list[Value]:
    left, right, result = parse_modes(modes)

    def towards(operand: Value, labels: str, other: Value, other_labels: str) -> Value:
        # An axis of size 1 may have been broadcast, so it is summed out. One that only this operand has is restored.
        kept = "".join(m for m, n in zip(labels, operand.shape, strict=True) if n != 1 and m in result + other_labels)
        partial = b.contract(g, other, f"{result},{other_labels}->{kept}")
        sizes = dict(zip(kept, partial.shape, strict=True))
        return b.broadcast(b.reshape(partial, [sizes.get(label, 1) for label in labels]), operand.shape)

    return [towards(x, left, y, right), towards(y, right, x, left)]


def infer_matmul(x: TensorType, y: TensorType) -> TensorType:
    require(min(len(x.shape), len(y.shape)) >= 2 and x.shape[-1] == y.shape[-2], f"cannot multiply {x} by {y}")
    batch = broadcast_shape(x.shape[:-2], y.shape[:-2])
    return TensorType(common_dtype([x, y], NUMBERS), (*batch, x.shape[-2], y.shape[-1]))


def _matmul_gradient(b: Emitter, g: Value, _: Value, x: Value, y: Value) -> list[Value]:
    def transposed(matrix: Value) -> Value:
        return b.permute(matrix, [*range(matrix.rank - 2), matrix.rank - 1, matrix.rank - 2])

    return [unbroadcast(b, b.matmul(g, transposed(y)), x.shape), unbroadcast(b, b.matmul(transposed(x), g), y.shape)]


def _infer_sum(x: TensorType, axes: Shape) -> TensorType:
    for axis in axes:
        check_axis(axis, x.shape)
    require(len(set(axes)) == len(axes), "an axis is repeated")
    return TensorType(common_dtype([x], NUMBERS), tuple(n for axis, n in enumerate(x.shape) if axis not in axes))


def _sum_gradient(b: Emitter, g: Value, _: Value, x: Value, axes: Shape) -> list[Value]:
    return [b.broadcast(b.reshape(g, [1 if axis in axes else n for axis, n in enumerate(x.shape)]), x.shape)]


REDUCING_OPS = {
    "sum": Op(_infer_sum, lambda x, axes: x.sum(axes, dtype=x.dtype), _sum_gradient, attrs={"axes": [int]}),
    "matmul": Op(infer_matmul, np.matmul, _matmul_gradient, arity=2),
    "contract": Op(
        _infer_contract, lambda x, y, modes: np.einsum(modes, x, y), _contract_gradient, arity=2, attrs={"modes": str}
    ),
}
