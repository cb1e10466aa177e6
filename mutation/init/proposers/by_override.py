"""Proposes the nodes of an IR that rewrite themselves, as with `def _simplify(self)` on each kind of node."""

from collections.abc import Iterator, Sequence, Set

from ..entry import ProposedEntry
from ..index import Index, Symbol
from ..name_patterns import surely_rewrites
from ..syntax import does_nothing

_FEWEST_OVERRIDES = 4


def propose(index: Index, known: Set[Symbol]) -> Iterator[ProposedEntry]:
    """A `[[passes]]` entry for each base class of IR nodes with a method such as `_simplify` that does nothing there.

    The passes are the subclasses that override that method, other than those that are already `known`.
    """
    for base, classes in index.subclasses.items():
        hooks = list(_rewriting_hooks(base, classes))
        overriding = [symbol for symbol in classes if any(hook in symbol.methods for hook in hooks)]
        members = tuple(symbol for symbol in overriding if symbol not in known)
        if members:
            keys = {"method": hooks if len(hooks) > 1 else hooks[0], "ir": "self", "fires": "matched"}
            yield ProposedEntry(f"Subclasses of {base.name} that override {' or '.join(hooks)}", members, keys)


def _rewriting_hooks(base: Symbol, subclasses: Sequence[Symbol]) -> Iterator[str]:
    """The methods of a base that are named like a rewrite, do nothing there, and have several overrides."""
    for name, method in base.methods.items():
        if not surely_rewrites(name) or method.decorator_list or not does_nothing(method):
            continue
        if sum(name in subclass.methods for subclass in subclasses) >= _FEWEST_OVERRIDES:
            yield name
