"""Keeps rules of one name apart, so that none takes the credit for another's catchers.

In C++, many files may each have a class `AddOpLowering` of their own. The compiler then traces each use of a rule as
`NAME#CLASS#OPERATION#PASS`, where CLASS is any word that differs between two classes. It changes with every build, so
it is in no rule's name. Such rules are told apart by where they run, and a name says all that its switch needs.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple


class _Use(NamedTuple):
    """A class of rule on one kind of operation, in one pass."""

    name: str
    class_key: str
    operation: str
    pass_name: str

    def name_by_operation(self) -> str:
        """The rule's name where its operation tells it from its namesakes, as in `Erase (toy.first)`."""
        return f"{self.name} ({self.operation})"

    def name_by_pass(self) -> str:
        """The rule's name where a namesake has the same operation, as in `Erase (toy.first in simplify)`."""
        return f"{self.name} ({self.operation} in {self.pass_name})"


def meanings_of(traced: str) -> tuple[str, ...]:
    """The names of the rules that a name in the trace counts for, where there are such rules."""
    use = _use_in(traced)
    return (traced, use.name_by_pass(), use.name_by_operation(), use.name) if use else (traced,)


def rule_names(traced: Iterable[str], existing: Collection[str]) -> list[str]:
    """The names of the passes and rules that these names in the trace stand for, each as short as it can be.

    The trace may be of a few tests only, so a name stays split where it is so among the `existing` ones.
    """
    names = []
    uses = []
    for name in traced:
        if use := _use_in(name):
            uses.append(use)
        else:
            names.append(name)
    for namesakes in _grouped(uses, lambda use: use.name):
        names += _names_for(namesakes, existing)
    return list(dict.fromkeys(names))


def _use_in(traced: str) -> _Use | None:
    """What a name in the trace says of a rule's use, or None if it is a plain name."""
    parts = traced.split("#")
    return _Use(*parts) if len(parts) == len(_Use._fields) else None


def _names_for(uses: list[_Use], existing: Collection[str]) -> list[str]:
    """The rules for all the uses of one name: one, or else one for each operation, or for each pass on that."""
    name = uses[0].name
    split_already = [other for other in existing if other.startswith(f"{name} (")]
    if not split_already and not _differ_in_classes(uses):
        return [name]
    names: list[str] = []
    for on_operation in _grouped(uses, _Use.name_by_operation):
        start = f"{name} ({on_operation[0].operation} in "
        is_split_by_pass = any(other.startswith(start) for other in split_already)
        if is_split_by_pass or _differ_in_classes(on_operation):
            names += map(_Use.name_by_pass, on_operation)
        else:
            names.append(on_operation[0].name_by_operation())
    return names


def _differ_in_classes(uses: list[_Use]) -> bool:
    """Whether these uses of one name are worth splitting: some operation or pass has a class that another lacks."""
    classes = {frozenset(use.class_key for use in in_place) for in_place in _grouped(uses, _Use.name_by_pass)}
    return len(classes) > 1


def _grouped(uses: list[_Use], key: Callable[[_Use], str]) -> list[list[_Use]]:
    groups = defaultdict(list)
    for use in uses:
        groups[key(use)].append(use)
    return list(groups.values())
