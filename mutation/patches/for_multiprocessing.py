"""Gives pools of processes a smaller default size, and sets their workers up."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

_POOLS = (
    ("concurrent.futures.process", "ProcessPoolExecutor", "max_workers"),
    ("multiprocessing.pool", "Pool", "processes"),
)


def shrink_default_pools(size: int) -> None:
    """Gives this size to each pool that is made without one, in those modules of pools that are imported.

    That is safe because code that leaves a pool's size to the machine must also work on a smaller machine.
    """
    for module, name, parameter in _POOLS:
        if pool := getattr(sys.modules.get(module), name, None):
            pool.__init__ = _with_default(pool.__init__, parameter, size)


def _with_default(start: Callable[..., None], parameter: str, default: int) -> Callable[..., None]:
    """Wraps a pool's `__init__`, so that its first parameter gets the default where it is missing or None."""

    @wraps(start)
    def start_with_default(pool: object, *arguments: Any, **options: Any) -> None:
        size = arguments[0] if arguments else options.pop(parameter, None)
        start(pool, default if size is None else size, *arguments[1:], **options)

    return start_with_default


def before_each_process(set_up: Callable[[], None]) -> None:
    """Has a spawned worker, or each worker of a fork server, call `set_up` once it has its parent's `sys.path`."""
    from multiprocessing.process import BaseProcess

    bootstrap = vars(BaseProcess)["_bootstrap"]

    def set_up_first(*arguments: Any, **options: Any) -> Any:
        """Runs once in place of the method with which a worker starts, and puts that method back."""
        BaseProcess._bootstrap = bootstrap  # type: ignore[attr-defined]  # its own forks inherit the set-up
        set_up()
        return bootstrap(*arguments, **options)

    BaseProcess._bootstrap = set_up_first  # type: ignore[attr-defined]
