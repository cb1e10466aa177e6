"""Slices as attributes: one `(start, stop, step)` for each axis, with Python's meaning."""

from collections.abc import Iterable

from .op import require
from .tensors import Shape

Ranges = tuple[tuple[int | None, int | None, int], ...]
RANGES_KIND = [(int | None, int | None, int)]


def as_index(ranges: Ranges) -> tuple[slice, ...]:
    return tuple(slice(*bounds) for bounds in ranges)


def selected(shape: Shape, ranges: Ranges) -> list[range]:
    """The indices that are taken along each axis, with ends clamped and negative bounds resolved."""
    require(len(ranges) == len(shape), f"needs one range for each of {len(shape)} axes, not {len(ranges)}")
    require(all(step for _, _, step in ranges), "a step must not be 0")
    return [range(size)[index] for size, index in zip(shape, as_index(ranges), strict=True)]


def sliced_shape(shape: Shape, ranges: Ranges) -> Shape:
    return tuple(map(len, selected(shape, ranges)))


def takes_everything(shape: Shape, ranges: Ranges) -> bool:
    return selected(shape, ranges) == [range(size) for size in shape]


def as_ranges(indices: Iterable[range]) -> Ranges:
    """The inverse of `selected`. A range that runs down past index 0 needs an open end, as -1 means the last."""
    return tuple((r.start, r.stop if r.stop >= 0 else None, r.step) if r else (0, 0, 1) for r in indices)


def window(axis: int, offset: int, size: int) -> tuple[slice, ...]:
    """The index that takes `size` positions from `offset` along one axis."""
    return (*[slice(None)] * axis, slice(offset, offset + size))
