"""The proposers, each of which knows one way in which compilers write their passes.

To add one, write a module with a function `(index, known) -> entries`, and give it a line in `PROPOSERS`.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace

from ..entry import ProposedEntry
from ..index import Index, Symbol
from . import by_base_class, by_call_order, by_decorator, by_list, by_name, by_override, by_rule_table


@dataclass(frozen=True)
class Proposer:
    """Suggests `[[passes]]` entries for the passes that are written in one way. It imports none of them."""

    # Is given the project's source, and the members of all the entries that earlier proposers have suggested.
    propose: Callable[[Index, Set[Symbol]], Iterable[ProposedEntry]]
    # Such a proposer is believed only in the top-level packages where others saw passes, if there are any.
    goes_by_names_alone: bool = False


# The surest comes first, since a later one leaves alone what an earlier one has claimed.
PROPOSERS = (
    Proposer(by_base_class.propose),
    Proposer(by_decorator.propose),
    Proposer(by_rule_table.propose),
    Proposer(by_list.propose),
    Proposer(by_override.propose),
    Proposer(by_call_order.propose_steps),
    Proposer(by_call_order.propose_other_steps),
    Proposer(by_name.propose_classes, goes_by_names_alone=True),
    Proposer(by_name.propose_functions, goes_by_names_alone=True),
)


def propose_entries(index: Index) -> list[ProposedEntry]:
    """The entries that all the proposers suggest for a project."""
    entries: list[ProposedEntry] = []
    for proposer in PROPOSERS:
        known = frozenset(member for entry in entries for member in entry.members)
        proposed = proposer.propose(index, known)
        packages = {member.top_package for member in known if "." in member.module}
        if proposer.goes_by_names_alone and packages:
            proposed = _within(packages, proposed)
        entries += [entry for entry in proposed if entry.members]
    return entries


def _within(packages: Set[str], entries: Iterable[ProposedEntry]) -> Iterator[ProposedEntry]:
    """The entries, each with only those of its members that are in these top-level packages."""
    for entry in entries:
        yield replace(entry, members=tuple(member for member in entry.members if member.top_package in packages))
