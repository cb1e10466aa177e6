"""Makes a list as short as it can be while an experiment on it still succeeds."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from .knowledge import Experiment

Item = TypeVar("Item")
Holds = Callable[[tuple[Item, ...]], Experiment[bool]]  # whether the experiment still succeeds with these items

_MOST_CUTS = 6  # of one size, before a smaller is tried


def halves(items: Sequence[Item]) -> tuple[Sequence[Item], Sequence[Item]]:
    """The two parts for a bisection. The second has the odd item."""
    middle = len(items) // 2
    return items[:middle], items[middle:]


def drop_each(items: Sequence[Item], holds: Holds[Item], least: int) -> Experiment[tuple[Item, ...]]:
    """Shortens a list by trying to drop each item in turn. It keeps at least `least`."""
    kept = tuple(items)
    for item in items:
        fewer = tuple(other for other in kept if other != item)
        if len(fewer) >= least and (yield from holds(fewer)):
            kept = fewer
    return kept


def drop_runs(items: Sequence[Item], holds: Holds[Item]) -> Experiment[tuple[Item, ...]]:
    """Shortens a long list by trying to drop runs of items, from half of them down to one.

    It keeps one item at least. It takes few trials, and so may keep more than it must.
    """
    kept = tuple(items)
    size = (len(kept) + 1) // 2
    while size and len(kept) > 1:
        fewer = yield from _drop_a_run(kept, size, holds)
        if fewer is None:
            size //= 2
        else:
            kept = fewer
            size = (len(kept) + 1) // 2
    return kept


def _drop_a_run(items: tuple[Item, ...], size: int, holds: Holds[Item]) -> Experiment[tuple[Item, ...] | None]:
    """The items without the first run of this size that can go, or None if none of those that were tried can."""
    for start in range(0, len(items), size)[:_MOST_CUTS]:
        fewer = items[:start] + items[start + size :]
        if (yield from holds(fewer)):
            return fewer
    return None
