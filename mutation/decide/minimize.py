"""Makes a list as short as it can be while an experiment on it still succeeds."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from .knowledge import Experiment

Item = TypeVar("Item")

_MOST_CUTS = 6  # of one size, before a smaller is tried


def drop_each(
    items: Sequence[Item], holds: Callable[[tuple[Item, ...]], Experiment[bool]], least: int
) -> Experiment[tuple[Item, ...]]:
    """Leaves no item that can go by itself, and at least `least`."""
    kept = tuple(items)
    for item in items:
        fewer = tuple(other for other in kept if other != item)
        if len(fewer) >= least and (yield from holds(fewer)):
            kept = fewer
    return kept


def drop_runs(
    items: Sequence[Item], holds: Callable[[tuple[Item, ...]], Experiment[bool]]
) -> Experiment[tuple[Item, ...]]:
    """For a long list, of which one item at least is needed. It takes few trials, and may keep more than it must."""
    kept = tuple(items)
    size = (len(kept) + 1) // 2
    while size and len(kept) > 1:
        for start in range(0, len(kept), size)[:_MOST_CUTS]:
            fewer = kept[:start] + kept[start + size :]
            if (yield from holds(fewer)):
                kept, size = fewer, (len(fewer) + 1) // 2
                break
        else:
            size //= 2
    return kept
