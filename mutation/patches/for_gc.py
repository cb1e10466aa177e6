"""Freezes the heap for cheaper forks, without the tests being able to tell."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import Any


def freeze_until_asked() -> None:
    """Takes all present objects out of garbage collection, until some code asks `gc` for a list of objects.

    Frozen objects spare each fork a copy of every page, but `get_objects` and `get_referrers` would not show them.
    """
    gc.freeze()
    for name in ("get_objects", "get_referrers"):
        setattr(gc, name, _after_unfreezing(getattr(gc, name)))


def _after_unfreezing(ask: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    """Wraps a function of `gc` so that it unfreezes the heap first, and never lists the wrapper's own arguments."""

    @wraps(ask)
    def unfreeze_and_ask(*arguments: Any, **options: Any) -> list[Any]:
        gc.unfreeze()
        return [found for found in ask(*arguments, **options) if found is not arguments]

    return unfreeze_and_ask
