"""Finds the simplest condition on the parameters that tells some vectors, such as the failing ones, from the others.

A box is a condition such as `size >= 16 and op = tan`: for some of the parameters, the labels that they may have.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

from .listing import VectorTest

Box = Mapping[str, frozenset[str]]

_MOST_BOXES = 3
_MOST_PARAMETERS_COMBINED = 4  # in one box; past that, all the parameters are named


@dataclass(frozen=True)
class Region:
    """Where some vectors lie in their space."""

    condition: str  # empty where no condition on the parameters narrows them down
    others: int  # how many of the other vectors meet it too


def region_of(inside: Sequence[VectorTest], outside: Sequence[VectorTest]) -> Region:
    """A condition on the parameters that all the tests `inside` meet, such as the failing ones, and few of `outside`.

    A box is a condition such as `size >= 16 and op = tan`. The answer is one box if that is exact, or else a few boxes
    joined by "or" if those are, or else the one box that comes closest.
    """
    grid = _Grid(inside, outside)
    tightest = {name: frozenset(test.labels[name] for test in inside) for name in grid.names}
    strays = grid.outsiders_in(tightest)
    if strays and (boxes := grid.exact_cover()):
        return Region(", or ".join(map(grid.describe, boxes)), 0)
    equally_good = []
    for names in chain.from_iterable(_subsets_by_size(grid.names)):
        box = {name: tightest[name] for name in names}
        if grid.outsiders_in(box) == strays:
            equally_good.append(grid.describe(box))
    simplest = min(equally_good, key=lambda condition: (condition.count(" and "), condition.count(", ")))
    return Region(simplest, strays.bit_count())


def _subsets_by_size(names: Sequence[str]) -> Iterator[Iterable[tuple[str, ...]]]:
    """The sets of parameters that a condition may name, in a group for each size, so that simple ones are tried first.

    To bound the work, the sizes between a few and all of them are left out.
    """
    for size in range(min(len(names), _MOST_PARAMETERS_COMBINED) + 1):
        yield combinations(names, size)
    if len(names) > _MOST_PARAMETERS_COMBINED:
        yield [tuple(names)]


class _Grid:
    """The vectors inside and outside a region, arranged to tell quickly which of them a box holds.

    A set of vectors is an integer with one bit for each vector. Those inside have the lowest bits.
    """

    def __init__(self, inside: Sequence[VectorTest], outside: Sequence[VectorTest]) -> None:
        """`inside` are the tests to describe, such as the failing ones, and `outside` those to tell them from."""
        self._tests = [*inside, *outside]
        # The parameters that all the vectors have.
        self.names = [name for name in inside[0].labels if all(name in test.labels for test in self._tests)]
        self._all = (1 << len(self._tests)) - 1
        self._inside = (1 << len(inside)) - 1
        self._outside = self._all - self._inside
        # By parameter and then by label: the set of the vectors that have it, and the number that it stands for.
        self._having: dict[str, dict[str, int]] = {name: defaultdict(int) for name in self.names}
        self._numbers: dict[str, dict[str, float]] = {name: {} for name in self.names}
        for position, test in enumerate(self._tests):
            for name in self.names:
                self._having[name][test.labels[name]] |= 1 << position
                if name in test.numbers:
                    self._numbers[name][test.labels[name]] = test.numbers[name]

    def _members(self, box: Box) -> int:
        """The tests that meet a box, which is a condition such as `op = tan and size >= 8`, as a bit for each."""
        members = self._all
        for name, labels in box.items():
            with_any_label = 0
            for label in labels:
                with_any_label |= self._having[name][label]
            members &= with_any_label
        return members

    def outsiders_in(self, box: Box) -> int:
        """The tests that meet a condition (a box) though it should leave them out, as a bit for each."""
        return self._members(box) & self._outside

    def exact_cover(self) -> list[Box] | None:
        """A few conditions (boxes) that, joined by "or", pick all the tests inside the region and no other.

        It is None if a few will not do. Each is grown around the first test that the earlier ones leave uncovered.
        """
        boxes: list[Box] = []
        uncovered = self._inside
        while uncovered and len(boxes) < _MOST_BOXES:
            lowest_bit = uncovered & -uncovered
            box = self._box_around(self._tests[lowest_bit.bit_length() - 1], uncovered)
            if box is None:
                return None
            boxes.append(box)
            uncovered &= ~self._members(box)
        return None if uncovered else boxes

    def _box_around(self, seed: VectorTest, wanted: int) -> Box | None:
        """A condition (a box) on as few parameters as can be, which `seed` meets and no test outside the region does.

        Of several, it is the one that the most tests in `wanted` meet. That set has a bit for each test.
        """
        for subsets in _subsets_by_size(self.names):
            tight = ({name: frozenset([seed.labels[name]]) for name in names} for names in subsets)
            if exact := [self._widened(box) for box in tight if not self.outsiders_in(box)]:
                return max(exact, key=lambda box: (self._members(box) & wanted).bit_count())
        return None

    def _widened(self, box: Box) -> Box:
        """Loosens a condition (a box) as far as it lets in no test from outside the region, parameter by parameter.

        `size = 16` may so become `size in {16, 32, 64}`.
        """
        widened = dict(box)
        for name in box:
            meeting_the_rest = self._members({other: labels for other, labels in widened.items() if other != name})
            let_in = {label: having & meeting_the_rest for label, having in self._having[name].items()}
            widened[name] = frozenset(label for label, added in let_in.items() if added and not added & self._outside)
        return widened

    def describe(self, box: Box) -> str:
        """A box, which has the values that some parameters may take, as text such as `size >= 16 and op = tan`."""
        terms = [self._describe_term(name, labels) for name, labels in box.items()]
        return " and ".join(filter(None, terms))

    def _describe_term(self, name: str, labels: frozenset[str]) -> str:
        """The shortest way to say that a parameter has one of these values, such as `size >= 16` or `op != tan`.

        It is empty if they are all that the parameter has.
        """
        numbers = self._numbers[name]
        is_ordered = len(numbers) == len(self._having[name])
        all_labels = sorted(numbers, key=numbers.__getitem__) if is_ordered else sorted(self._having[name])
        kept = [label for label in all_labels if label in labels]
        dropped = [label for label in all_labels if label not in labels]
        if not dropped:
            return ""
        if len(kept) == 1:
            return f"{name} = {kept[0]}"
        low, high = kept[0], kept[-1]
        is_unbroken = all_labels.index(high) - all_labels.index(low) == len(kept) - 1
        if is_ordered and is_unbroken:
            if high == all_labels[-1]:
                return f"{name} >= {low}"
            return f"{name} <= {high}" if low == all_labels[0] else f"{low} <= {name} <= {high}"
        if len(dropped) == 1:
            return f"{name} != {dropped[0]}"
        return f"{name} in {_braced(kept)}" if len(kept) <= len(dropped) else f"{name} not in {_braced(dropped)}"


def _braced(labels: Iterable[str]) -> str:
    return "{" + ", ".join(labels) + "}"
