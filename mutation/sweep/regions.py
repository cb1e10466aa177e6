"""The simplest condition on the parameters that tells some vectors from the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, combinations
from operator import and_, or_

from .listing import Point

Box = Mapping[str, frozenset[str]]  # the labels that each parameter may have

_MOST_BOXES = 3
_MOST_TERMS = 4  # tried in every combination; past that, all the parameters are named


@dataclass(frozen=True)
class Region:
    condition: str  # empty where no condition on the parameters narrows them down
    others: int  # how many of the other vectors meet it too


def region_of(inside: Sequence[Point], outside: Sequence[Point]) -> Region:
    """A condition that all of `inside` meet, and as few of `outside` as can be."""
    grid = _Grid(inside, outside)
    hull = {name: frozenset(point.labels[name] for point in inside) for name in grid.names}
    strays = grid.members(hull) & grid.outside
    if strays and (boxes := grid.exact_cover()):
        return Region(", or ".join(map(grid.words, boxes)), 0)
    parts = ({name: hull[name] for name in names} for names in chain(*_subsets(grid.names)))
    equal = [box for box in parts if grid.members(box) & grid.outside == strays]
    return Region(
        min(map(grid.words, equal), key=lambda words: (words.count(" and "), words.count(", "))), strays.bit_count()
    )


def _subsets(names: Sequence[str]) -> list[list[tuple[str, ...]]]:
    """By size, smallest first."""
    sizes = sorted({*range(min(len(names), _MOST_TERMS) + 1), len(names)})
    return [list(combinations(names, size)) for size in sizes]


class _Grid:
    """Sets of vectors are the bits of an integer."""

    def __init__(self, inside: Sequence[Point], outside: Sequence[Point]) -> None:
        self._points = [*inside, *outside]
        self.names = [name for name in inside[0].labels if all(name in point.labels for point in self._points)]
        self.inside = (1 << len(inside)) - 1
        self.outside = (1 << len(self._points)) - 1 - self.inside
        self._having: dict[str, dict[str, int]] = {name: defaultdict(int) for name in self.names}
        self._numbers: dict[str, dict[str, float]] = {name: {} for name in self.names}
        for index, point in enumerate(self._points):
            for name in self.names:
                self._having[name][point.labels[name]] |= 1 << index
                if name in point.numbers:
                    self._numbers[name][point.labels[name]] = point.numbers[name]

    def members(self, box: Box) -> int:
        terms = (reduce(or_, (self._having[name][label] for label in labels)) for name, labels in box.items())
        return reduce(and_, terms, self.inside | self.outside)

    def exact_cover(self) -> list[Box] | None:
        """A few boxes that hold all of the inside and none of the outside."""
        boxes: list[Box] = []
        left = self.inside
        while left and len(boxes) < _MOST_BOXES:
            box = self._box_around(self._points[(left & -left).bit_length() - 1], left)
            if box is None:
                return None
            boxes.append(box)
            left &= ~self.members(box)
        return None if left else boxes

    def _box_around(self, seed: Point, wanted: int) -> Box | None:
        for subsets in _subsets(self.names):
            tight = ({name: frozenset([seed.labels[name]]) for name in names} for names in subsets)
            if pure := [self._widened(box) for box in tight if not self.members(box) & self.outside]:
                return max(pure, key=lambda box: (self.members(box) & wanted).bit_count())
        return None

    def _widened(self, box: Box) -> Box:
        for name in list(box):
            rest = self.members({other: labels for other, labels in box.items() if other != name})
            having = self._having[name].items()
            box = {**box, name: frozenset(v for v, bits in having if bits & rest and not bits & rest & self.outside)}
        return box

    def words(self, box: Box) -> str:
        return " and ".join(filter(None, (self._term(name, labels) for name, labels in box.items())))

    def _term(self, name: str, labels: frozenset[str]) -> str:
        numbers = self._numbers[name]
        is_ordered = len(numbers) == len(self._having[name])
        known = sorted(numbers, key=numbers.__getitem__) if is_ordered else sorted(self._having[name])
        kept, dropped = [v for v in known if v in labels], [v for v in known if v not in labels]
        if not dropped:
            return ""
        if len(kept) == 1:
            return f"{name} = {kept[0]}"
        if is_ordered and known.index(kept[-1]) - known.index(kept[0]) == len(kept) - 1:
            if kept[-1] == known[-1]:
                return f"{name} >= {kept[0]}"
            return f"{name} <= {kept[-1]}" if kept[0] == known[0] else f"{kept[0]} <= {name} <= {kept[-1]}"
        if len(dropped) == 1:
            return f"{name} != {dropped[0]}"
        return f"{name} in {_braced(kept)}" if len(kept) <= len(dropped) else f"{name} not in {_braced(dropped)}"


def _braced(labels: Iterable[str]) -> str:
    return f"{{{', '.join(labels)}}}"
