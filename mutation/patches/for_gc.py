"""Keeps a frozen heap from showing."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import Any


def freeze_until_asked() -> None:
    """Frozen objects spare each fork a copy of every page, but are hidden from these two functions."""
    gc.freeze()
    for name in ("get_objects", "get_referrers"):
        setattr(gc, name, _after_unfreezing(getattr(gc, name)))


def _after_unfreezing(ask: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    @wraps(ask)
    def unfreeze_and_ask(*arguments: Any, **options: Any) -> list[Any]:
        gc.unfreeze()
        return [found for found in ask(*arguments, **options) if found is not arguments]

    return unfreeze_and_ask
