"""Takes what the proposers offer through the proof, until each mutant has an addition or none is left to try."""

from collections.abc import Callable, Mapping, Sequence

from ..model.addition import Addition
from ..model.enums import How
from ..support.errors import NoAnswerError, PasscovError
from .proof import Batch, ProofResult
from .proposers.proposer import Proposals, Proposer, Rejection


class Closing:
    """What has been proved so far, and why the rest has not. Give it each proposer, and then `finish` it."""

    def __init__(self, prove: Callable[[Batch], ProofResult]) -> None:
        """`prove` tries some proposed checks (additions) in the suite, and says which hold and catch their mutants."""
        self.proved: dict[str, Addition] = {}  # by mutant; each was proved alone in its test
        self.how: dict[str, How] = {}  # the way in which each of those mutants fails its test
        self.rejections: list[Rejection] = []
        self.reasons: dict[str, str] = {}  # why the last proposer that tried has nothing for a mutant
        self._prove = prove
        # The most additions to existing files that one proof has shown to hold beside each other.
        self._together: dict[str, Addition] = {}

    def take(self, proposer: Proposer) -> None:
        """Proves the checks that a proposer offers for those of its mutants that have no proved check yet.

        A proposer offers them in rounds, its best way first. For each mutant that is left without one, the reason is
        kept.
        """
        earlier = len(self.rejections)
        try:
            for propose in proposer.rounds():
                if still_open := self._still_open(proposer):
                    self._prove_in_turn(propose(still_open), proposer.most_tries)
        except PasscovError as error:  # such as the budget's end, which takes nothing from what is proved
            if not proposer.tolerates(error):
                raise
            self.reasons |= dict.fromkeys(self._still_open(proposer), str(error))
            return
        last_rejection = {rejection.mutant: rejection for rejection in self.rejections[earlier:]}
        for mutant in self._still_open(proposer):
            rejection = last_rejection.get(mutant)
            if reason := proposer.why_rejected(rejection) if rejection else proposer.why_none(mutant):
                self.reasons[mutant] = reason

    def finish(self) -> dict[str, Addition]:
        """The proved checks and tests (additions) to hand to the user, by mutant.

        Those in existing files go into one patch, so they are first proved all together. If that cannot be finished,
        only the largest group that has held together is handed out.
        """
        try:
            self._prove_together()
        except NoAnswerError as error:
            not_together = [mutant for mutant in self._in_existing_files() if mutant not in self._together]
            self.reasons |= dict.fromkeys(not_together, str(error))
        new_files = {mutant: addition for mutant, addition in self.proved.items() if addition.is_new_file}
        return new_files | self._together

    def _still_open(self, proposer: Proposer) -> list[str]:
        """The proposer's mutants for which no check has been proved yet."""
        return [mutant for mutant in proposer.mutants if mutant not in self.proved]

    def _in_existing_files(self) -> dict[str, Addition]:
        """The proved checks that edit a file of the user's, and so could disturb each other, by mutant."""
        return {mutant: addition for mutant, addition in self.proved.items() if not addition.is_new_file}

    def _prove_in_turn(self, proposals: Proposals, most_tries: int | None) -> None:
        """Tries the checks that are proposed for each mutant, the best first, until one is proved or `most_tries` fail.

        Each proof starts the suite anew, so it takes the next check of many mutants at once.
        """
        waiting = {mutant: additions[:most_tries] for mutant, additions in proposals.items() if additions}
        while waiting:
            batch = _next_batch(waiting)
            self._record(batch, self._prove(batch))
            for mutant in batch:
                waiting[mutant] = waiting[mutant][1:]
            waiting = {mutant: rest for mutant, rest in waiting.items() if rest and mutant not in self.proved}

    def _record(self, batch: Batch, result: ProofResult) -> None:
        """Keeps those of the checks just tried that were proved, and the reasons why the others failed their proof."""
        standing = result.standing(batch)
        for mutant, addition in batch.items():
            if mutant not in standing:
                self.rejections.append(Rejection(mutant, addition, result.objections[mutant]))
                continue
            self.proved[mutant] = addition
            for other in filter(result.caught.__contains__, addition.may_also_catch):
                self.proved.setdefault(other, addition)
        self.how |= result.caught
        in_batch = {mutant: addition for mutant, addition in self._in_existing_files().items() if mutant in standing}
        self._together = max(self._together, in_batch, key=len)

    def _prove_together(self) -> None:
        """Proves all the checks for existing files at once, as the patch will have them, dropping those that fail.

        It repeats that until the rest hold. One check can break another, though each held alone.
        """
        while (remaining := self._in_existing_files()) != self._together:
            objections = self._prove(remaining).objections if remaining else {}
            if not objections:
                self._together = remaining
            for mutant, objection in objections.items():
                self.reasons[mutant] = f"beside the other additions, {objection}"
                del self.proved[mutant]


def _next_batch(waiting: Mapping[str, Sequence[Addition]]) -> Batch:
    """The next proposed check (addition) of as many mutants as can be proved in one session of the suite.

    A test gets only one, since the failure that one addition causes would pass for the proof of another. A new file is
    proved by itself.
    """
    batch: dict[str, Addition] = {}
    addition_in: dict[str, Addition] = {}
    for mutant, additions in waiting.items():
        addition = additions[0]
        if addition.is_new_file:
            return {mutant: addition}
        if addition_in.setdefault(addition.test, addition) == addition:
            batch[mutant] = addition
    return batch
