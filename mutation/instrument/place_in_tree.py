"""Notices that a pass has changed the tree around the node that it was given, as by wrapping or replacing it.

The node itself may print just as before, so comparing it alone would call such a pass idle.
"""

from operator import is_
from typing import Any

from ..discovery.objects import attributes_of
from .structure import is_atom

_PARENT_NAMES = ("parent", "_parent")
_MOST_LEVELS = 1000  # above a node, since parents may form a circle


class PlaceInTree:
    """Where a node stands: its parent, and its siblings there."""

    def __init__(self, ir: Any) -> None:
        """Notes the place of `ir`, which may also be a list of neighbouring nodes, or have no parent at all."""
        self._node = ir[0] if type(ir) in (list, tuple) and ir else ir
        self._parent = _parent_of(self._node)
        self._siblings = self._siblings_now()

    def has_changed(self) -> bool:
        """Whether the node has left its parent, or has gained, lost or swapped a sibling."""
        if self._parent is None:
            return False
        if _parent_of(self._node) is not self._parent:
            return True
        siblings = self._siblings_now()
        return len(siblings) != len(self._siblings) or not all(map(is_, siblings, self._siblings))

    def root(self) -> Any:
        """The top of the tree in which the node stood."""
        top = self._parent
        for _ in range(_MOST_LEVELS):
            above = _parent_of(top)
            if above is None:
                break
            top = above
        return top

    def _siblings_now(self) -> list[Any]:
        """A copy of the parent's list that holds the node. It is empty if there is none."""
        if self._parent is None:
            return []
        lists = (list.copy(held) for held in attributes_of(self._parent).values() if issubclass(type(held), list))
        return next((items for items in lists if any(item is self._node for item in items)), [])


def _parent_of(node: Any) -> Any:
    """The object that a node names as its parent, or None."""
    attributes = {} if is_atom(node) else attributes_of(node)
    parents = (attributes[name] for name in _PARENT_NAMES if name in attributes)
    return next((parent for parent in parents if not is_atom(parent)), None)
