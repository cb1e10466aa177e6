"""Replacements of other people's internals, in one module for each target. Only the audit makes any elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Sets an attribute of a module or a class for the length of the block.

    Where somebody has since replaced it in turn, their version stays.
    """
    was_inherited = name not in vars(owner)
    former = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        is_still_ours = vars(owner).get(name) is value
        if is_still_ours and was_inherited:
            delattr(owner, name)
        elif is_still_ours:
            setattr(owner, name, former)
