"""How an elementwise kernel is spread over a grid of cores.

A tensor is seen as a matrix: its last axis is the width, and all other axes together are the height.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import NamedTuple

from .hardware import CORE_GRID, TILE
from .tensors import Shape


class Strategy(StrEnum):
    HEIGHT = "height"
    WIDTH = "width"
    BLOCK = "block"


class Orientation(StrEnum):
    """Whether successive shards go along the grid's rows or down its columns."""

    ROW_MAJOR = "row_major"
    COLUMN_MAJOR = "column_major"


class Shard(NamedTuple):
    core: tuple[int, int]
    rows: slice
    columns: slice


@dataclass(frozen=True)
class Sharding:
    strategy: Strategy
    orientation: Orientation
    grid: tuple[int, int]
    shard_shape: tuple[int, int]

    @staticmethod
    def of(shape: Shape, strategy: Strategy, orientation: Orientation, grid: tuple[int, int] = CORE_GRID) -> "Sharding":
        """The smallest shards of whole tiles with which `grid` covers a tensor of this shape."""
        height, width = as_matrix(shape)
        down, across = _shard_counts(strategy, orientation, grid)
        return Sharding(strategy, orientation, grid, (_whole_tiles(height, down), _whole_tiles(width, across)))

    @property
    def shard_size(self) -> int:
        return math.prod(self.shard_shape)

    def covers(self, shape: Shape) -> bool:
        counts = _shard_counts(self.strategy, self.orientation, self.grid)
        return all(n * step >= size for n, step, size in zip(counts, self.shard_shape, as_matrix(shape), strict=True))

    def shards(self, shape: Shape) -> Iterator[Shard]:
        """Each core's part of the matrix. Those at the edges can be ragged."""
        (height, width), (shard_height, shard_width) = as_matrix(shape), self.shard_shape
        for top, left in product(range(0, height, shard_height), range(0, width, shard_width)):
            yield Shard(
                self._core(top // shard_height, left // shard_width),
                slice(top, min(top + shard_height, height)),
                slice(left, min(left + shard_width, width)),
            )

    def _core(self, row: int, column: int) -> tuple[int, int]:
        position = row * _shard_counts(self.strategy, self.orientation, self.grid)[1] + column
        if self.orientation is Orientation.ROW_MAJOR:
            return position // self.grid[1], position % self.grid[1]
        return position % self.grid[0], position // self.grid[0]


def as_matrix(shape: Shape) -> tuple[int, int]:
    return math.prod(shape[:-1]), math.prod(shape[-1:])


def _shard_counts(strategy: Strategy, orientation: Orientation, grid: tuple[int, int]) -> tuple[int, int]:
    if strategy is Strategy.HEIGHT:
        return math.prod(grid), 1
    if strategy is Strategy.WIDTH:
        return 1, math.prod(grid)
    return grid if orientation is Orientation.ROW_MAJOR else (grid[1], grid[0])


def _whole_tiles(length: int, parts: int) -> int:
    return TILE * max(1, math.ceil(length / (parts * TILE)))
