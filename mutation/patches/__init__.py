"""Every replacement of other people's internals, in one module for each target."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Where somebody has since replaced it in turn, their version stays."""
    was_own, old = name in vars(owner), getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if vars(owner).get(name) is value:
            setattr(owner, name, old) if was_own else delattr(owner, name)
