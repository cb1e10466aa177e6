"""Ops that write pieces side by side into a part of their first operand, and return the whole.

Chained on one `empty`, several such kernels each write their part of one output.

    concat_into            the pieces go from `offset` along `axis`
    slice_scatter          the same, with a slice taken of each piece
    slice_reshape_scatter  the same, into a `window` (axis, offset, size) of the destination seen in the shape `view`
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import slicing
from .op import Op, check_axis, common_dtype, require, resized
from .ops_layout import joined_shape
from .slicing import RANGES_KIND, Ranges, as_index, sliced_shape
from .tensors import Array, Shape, TensorType

Window = tuple[int, int, int]


def scatter(
    destination: Array,
    *pieces: Array,
    axis: int,
    offset: int,
    ranges: Sequence[Ranges] | None = None,
    view: Shape | None = None,
    window: Window | None = None,
) -> None:
    """Write the pieces into `destination`, and leave the rest of it as it is."""
    if ranges is not None:
        pieces = tuple(piece[as_index(bounds)] for piece, bounds in zip(pieces, ranges, strict=True))
    region = destination if window is None else destination[slicing.window(*window)]
    seen = region if view is None else region.reshape(view)
    joined = np.concatenate(pieces, axis)
    seen[slicing.window(axis, offset, joined.shape[axis])] = joined
    region[...] = seen.reshape(region.shape)  # The reshape above may have made a copy.


def _evaluate(destination: Array, *pieces: Array, **attrs: Any) -> Array:
    result = destination.copy()
    scatter(result, *pieces, **attrs)
    return result


def _check_window(shape: Shape, axis: int, offset: int, size: int) -> Shape:
    check_axis(axis, shape)
    require(0 <= offset <= offset + size <= shape[axis], f"writes {offset} to {offset + size} of {shape[axis]} places")
    return resized(shape, axis, size)


def _infer(
    destination: TensorType,
    *pieces: TensorType,
    axis: int,
    offset: int,
    ranges: Sequence[Ranges] | None = None,
    view: Shape | None = None,
    window: Window | None = None,
) -> TensorType:
    require(bool(pieces), "needs a destination and one or more pieces")
    common_dtype([destination, *pieces])
    shapes = [piece.shape for piece in pieces]
    if ranges is not None:
        require(len(ranges) == len(pieces), "needs ranges for each piece")
        shapes = list(map(sliced_shape, shapes, ranges))
    target = destination.shape
    if view is not None and window is not None:
        size = math.prod(_check_window(target, *window))
        require(math.prod(view) == size and min(view, default=0) >= 0, f"the window cannot be seen as {list(view)}")
        target = view
    joined = joined_shape(shapes, axis)
    require(_check_window(target, axis, offset, joined[axis]) == joined, f"the pieces do not fit in {list(target)}")
    return destination


_PLACE: dict[str, Any] = {"axis": int, "offset": int}
_SLICED = _PLACE | {"ranges": [RANGES_KIND]}

SCATTER_OPS = {
    "concat_into": Op(_infer, _evaluate, arity=None, attrs=_PLACE),
    "slice_scatter": Op(_infer, _evaluate, arity=None, attrs=_SLICED),
    "slice_reshape_scatter": Op(
        _infer, _evaluate, arity=None, attrs=_SLICED | {"view": [int], "window": (int, int, int)}
    ),
}
