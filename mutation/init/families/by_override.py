"""The nodes of an IR that override a hook, as with `def _simplify(self)` on each kind of node."""

from collections.abc import Iterator

from ..index import Index
from ..syntax import does_nothing
from .family import Family, Tie

_FEWEST_OVERRIDES = 4


def find(index: Index) -> Iterator[Family]:
    """A family for each method that does nothing in a base class, and has several overrides."""
    for base, classes in index.subclasses.items():
        for name, method in base.methods.items():
            if method.decorator_list or name.startswith("__") or not does_nothing(method):
                continue
            members = tuple(symbol for symbol in classes if name in symbol.methods)
            if len(members) >= _FEWEST_OVERRIDES:
                keys = {"method": name, "ir": "self", "fires": "matched"}
                yield Family(Tie.HOOK, base, name, f"Subclasses of {base.name} that override {name}", members, keys)
