"""Takes proposed edits through their proofs, until each mutant has one or there is none left to try."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ...support.errors import NoAnswerError
from .edited_suite import Target
from .edits import Edit

_MOST_TRIES = 4  # of one kind of edit, for one mutant

Proposals = Mapping[str, Sequence[Edit]]  # for each mutant, the best first
Prover = Callable[[Mapping[str, Edit]], Mapping[str, str]]  # gives its objections, by mutant


class Proposer(Protocol):
    unreliable: set[str]  # tests that it has seen fail with the pass on, and with no assertion added

    def kinds(self) -> Iterable[Callable[[Sequence[Target]], Proposals]]:
        """The kinds of edits, the best first. Each is asked only about the mutants that are still open."""

    def why_none(self, target: Target) -> str: ...


@dataclass
class Closing:
    """Each edit is proved alone in its test, and with all the others."""

    edits: dict[str, Edit] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # why the other mutants have none
    unselected: frozenset[str] = frozenset()  # the new tests that the configuration's `tests` leaves out


def close(targets: Sequence[Target], proposer: Proposer, prove: Prover) -> Closing:
    closing, proved = Closing(), dict[str, Edit]()
    try:
        for propose in proposer.kinds():
            if still_open := [target for target in targets if target.mutant not in proved]:
                for batch in _proved_batches(propose(still_open), prove, closing.reasons):
                    proved |= batch
                    closing.edits = max(closing.edits, batch, key=len)
        while proved != closing.edits:
            found = prove(proved)
            closing.reasons |= {mutant: f"beside the other additions, {text}" for mutant, text in found.items()}
            proved = {mutant: edit for mutant, edit in proved.items() if mutant not in found}
            closing.edits = proved if not found or not proved else closing.edits
    except NoAnswerError as error:  # such as the budget's end, which takes nothing from what is proved
        closing.reasons = {target.mutant: str(error) for target in targets}
    left = (target for target in targets if target.mutant not in closing.edits)
    return Closing(closing.edits, {t.mutant: closing.reasons.get(t.mutant) or proposer.why_none(t) for t in left})


def _proved_batches(proposals: Proposals, prove: Prover, reasons: dict[str, str]) -> Iterator[dict[str, Edit]]:
    waiting, tries = {mutant: list(edits) for mutant, edits in proposals.items() if edits}, Counter[str]()
    while waiting:
        # With two edits in one test, the failure that one causes would pass for the other's proof.
        taken: dict[str, Edit] = {}
        batch = {m: edits[0] for m, edits in waiting.items() if taken.setdefault(edits[0].test, edits[0]) == edits[0]}
        found = prove(batch)
        tries.update(batch.keys())
        for mutant, edit in batch.items():
            if mutant in found:
                reasons[mutant] = f"`{edit.check}` failed its proof: {found[mutant]}"
                waiting[mutant].remove(edit)
            if mutant not in found or not waiting[mutant] or tries[mutant] == _MOST_TRIES:
                del waiting[mutant]
        yield {mutant: edit for mutant, edit in batch.items() if mutant not in found}
