"""Ops that supply or move elements without computing on them."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from .emitter import Emitter
from .ir import GraphError
from .op import Op, broadcast_shape, check_axis, common_dtype, require, resized, unbroadcast
from .slicing import RANGES_KIND, Ranges, as_index, sliced_shape
from .tensors import Array, Literal, Shape, TensorType, Value


def joined_shape(shapes: Sequence[Shape], axis: int) -> Shape:
    for shape in shapes:
        check_axis(axis, shape)
        if resized(shape, axis, 0) != resized(shapes[0], axis, 0):
            raise GraphError(f"shapes {list(shapes[0])} and {list(shape)} may differ only along axis {axis}")
    return resized(shapes[0], axis, sum(shape[axis] for shape in shapes))


def _unfed(type: TensorType) -> Array:
    raise GraphError("an input has no value of its own")


def _infer_split(x: TensorType, axis: int, sizes: Shape) -> list[TensorType]:
    check_axis(axis, x.shape)
    require(bool(sizes) and sum(sizes) == x.shape[axis], f"needs one or more sizes that add up to {x.shape[axis]}")
    return [TensorType(x.dtype, resized(x.shape, axis, size)) for size in sizes]


def _infer_reshape(x: TensorType, shape: Shape) -> TensorType:
    require(math.prod(shape) == x.size, f"cannot reshape {x} to {list(shape)}")
    return TensorType(x.dtype, shape)


def _infer_permute(x: TensorType, order: Shape) -> TensorType:
    require(sorted(order) == list(range(len(x.shape))), f"{list(order)} is not an order of the axes of {x}")
    return TensorType(x.dtype, tuple(x.shape[axis] for axis in order))


def _infer_broadcast(x: TensorType, shape: Shape) -> TensorType:
    require(broadcast_shape(x.shape, shape) == shape, f"cannot broadcast {x} to {list(shape)}")
    return TensorType(x.dtype, shape)


def _infer_unslice(x: TensorType, ranges: Ranges, shape: Shape) -> TensorType:
    require(sliced_shape(shape, ranges) == x.shape, f"{x} does not fill that slice of {list(shape)}")
    return TensorType(x.dtype, shape)


def _unslice(x: Array, ranges: Ranges, shape: Shape) -> Array:
    result = np.zeros(shape, x.dtype)
    result[as_index(ranges)] = x
    return result


def _concat_gradient(b: Emitter, g: Value, _: Value, *parts: Value, axis: int) -> Sequence[Value]:
    return b.split(g, [part.shape[axis] for part in parts], axis)


LAYOUT_OPS = {
    "input": Op(lambda type: type, _unfed, arity=0, attrs={"type": TensorType}),
    "constant": Op(lambda value: value.type, lambda value: value.array, arity=0, attrs={"value": Literal}),
    # Memory for scatters to fill. On the device it holds garbage.
    "empty": Op(lambda type: type, lambda type: np.zeros(type.shape, type.dtype), arity=0, attrs={"type": TensorType}),
    "slice": Op(
        lambda x, ranges: TensorType(x.dtype, sliced_shape(x.shape, ranges)),
        lambda x, ranges: x[as_index(ranges)],
        lambda b, g, out, x, ranges: [b.op("unslice", g, ranges=ranges, shape=x.shape)],
        attrs={"ranges": RANGES_KIND},
    ),
    # The gradient of slice: zeros of `shape`, with the operand in place of the slice.
    "unslice": Op(
        _infer_unslice,
        _unslice,
        lambda b, g, out, x, ranges, shape: [b.op("slice", g, ranges=ranges)],
        attrs={"ranges": RANGES_KIND, "shape": [int]},
    ),
    "split": Op(
        _infer_split,
        lambda x, axis, sizes: list(np.split(x, list(accumulate(sizes[:-1])), axis)),
        lambda b, gs, outs, x, axis, sizes: [b.concat(gs, axis)],
        attrs={"axis": int, "sizes": [int]},
    ),
    "concat": Op(
        lambda *xs, axis: TensorType(common_dtype(xs), joined_shape([x.shape for x in xs], axis)),
        lambda *xs, axis: np.concatenate(xs, axis),
        _concat_gradient,
        arity=None,
        attrs={"axis": int},
    ),
    "reshape": Op(
        _infer_reshape,
        lambda x, shape: x.reshape(shape),
        lambda b, g, out, x, shape: [b.reshape(g, x.shape)],
        attrs={"shape": [int]},
    ),
    "permute": Op(
        _infer_permute,
        lambda x, order: x.transpose(order),
        lambda b, g, out, x, order: [b.permute(g, [order.index(axis) for axis in range(x.rank)])],
        attrs={"order": [int]},
    ),
    "broadcast": Op(
        _infer_broadcast,
        lambda x, shape: np.broadcast_to(x, shape),
        lambda b, g, out, x, shape: [unbroadcast(b, g, x.shape)],
        attrs={"shape": [int]},
    ),
}
