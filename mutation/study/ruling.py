"""Whether the gate holds, and what the lock becomes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ..errors import Exit
from ..lock import Lock, Proof
from ..result import MutantResult, Result
from ..words import How, Verdict, pass_of


class Standing(Enum):
    """How a mutant stands against the lock."""

    HOLDS = auto()  # its locked proof does, or it is caught and there is no lock
    MOVED = auto()  # another test catches it now
    NEW = auto()  # caught, and not in the lock
    CLOSED = auto()  # a gap that is caught now
    ACCEPTED = auto()  # a known gap
    STALE = auto()  # a locked mutant that its pass no longer has
    UNKNOWN = auto()
    UNCAUGHT = auto()
    WEAKER = auto()  # an assertion caught it, and now only something weaker does
    GONE = auto()  # a locked pass that is no longer found

    @property
    def fails(self) -> bool:
        return self in (Standing.UNCAUGHT, Standing.WEAKER, Standing.GONE)


_SENTENCES = {
    Standing.MOVED: "is no longer proved by its line in {lock}, but {test} catches it; `gate --update` records that.",
    Standing.NEW: "is not in {lock}, and {test} catches it; `gate --update` records that.",
    Standing.CLOSED: "is a gap in {lock}, but {test} catches it now; `gate --update` records that.",
    Standing.STALE: "is in {lock}, but its pass has no such mutant now; `gate --update` drops it.",
    Standing.WEAKER: "was caught by an assertion, and now only by {how}, in {test}. Restore the assertion.",
    Standing.GONE: "is in {lock}, but no such pass is found. If it was removed on purpose, run `gate --update`.",
}


@dataclass(frozen=True)
class Ruling:
    result: Result  # of the mutants that were proved again or searched for
    standings: Mapping[str, Standing]
    lock: Lock
    changes: tuple[str, ...] = ()  # what `--update` did

    @property
    def exit_code(self) -> Exit:
        standings = set(self.standings.values())
        if self.result.broken_markers or any(standing.fails for standing in standings):
            return Exit.NOT_CAUGHT
        return Exit.NO_ANSWER if Standing.UNKNOWN in standings else Exit.DONE

    def sentence(self, name: str, lock_name: str) -> str | None:
        """What to say after the name of a mutant whose verdict alone does not explain its standing."""
        text = _SENTENCES.get(self.standings[name])
        mutant = next((m for m in self.result.all_mutants() if m.name == name and m.proof), None) if text else None
        test, how = (mutant.proof[-1], _proof(mutant).how) if mutant else (None, None)
        return text and text.format(test=test, how=how, lock=lock_name)


def rule(result: Result, lock: Lock, mutants: Iterable[str], all_mutants: Collection[str]) -> Ruling:
    """`mutants` are those to rule on, which for a shard are fewer than `all_mutants`."""
    judged = {mutant.name: mutant for mutant in result.all_mutants()}
    standings = {name: _standing(name, judged.get(name), lock) for name in mutants}
    for name in (*lock.caught, *lock.gaps):
        if name not in all_mutants:
            standings[name] = Standing.STALE if pass_of(name) in all_mutants else Standing.GONE
    return Ruling(result, standings, lock)


def _standing(name: str, mutant: MutantResult | None, lock: Lock) -> Standing:
    if name in lock.gaps:
        return Standing.CLOSED if mutant and mutant.verdict is Verdict.CAUGHT else Standing.ACCEPTED
    if mutant is None or mutant.verdict is Verdict.UNKNOWN:
        return Standing.UNKNOWN
    if mutant.verdict.is_gap:
        return Standing.UNCAUGHT
    locked = lock.caught.get(name)
    if locked is None:
        return Standing.NEW if lock != Lock() else Standing.HOLDS
    if locked.how is How.ASSERTION and _proof(mutant).how is not How.ASSERTION:
        return Standing.WEAKER
    return Standing.HOLDS if locked.tests == mutant.proof else Standing.MOVED


def _proof(mutant: MutantResult) -> Proof:
    return Proof(mutant.proof, mutant.how[mutant.proof[-1]])


def update(ruling: Ruling, accept: str | None, unfinished: Collection[str]) -> Ruling:
    """Only with `accept` does it add a gap or give up a proof, and never for a mutant that is `unfinished`."""
    judged = {mutant.name: mutant for mutant in ruling.result.all_mutants()}
    caught, gaps = dict(ruling.lock.caught), dict(ruling.lock.gaps)
    standings, changes = dict(ruling.standings), []
    for name, standing in ruling.standings.items():
        if standing in (Standing.GONE, Standing.STALE):
            caught.pop(name, None)
            gaps.pop(name, None)
            del standings[name]
            changes.append(f"dropped {name}, which is no longer found")
        elif standing in (Standing.UNCAUGHT, Standing.UNKNOWN):
            if accept and name not in unfinished:
                caught.pop(name, None)
                gaps[name], standings[name] = accept, Standing.ACCEPTED
                changes.append(f"accepted {name} as a gap")
        elif standing is not Standing.ACCEPTED and (accept or standing is not Standing.WEAKER):
            proof, standings[name] = _proof(judged[name]), Standing.HOLDS
            if proof != caught.get(name):
                verb = "closed the gap of" if gaps.pop(name, None) else "replaced" if name in caught else "added"
                changes.append(f"{verb} {name}: {proof.tests[-1]} ({proof.how})")
                caught[name] = proof
    return Ruling(ruling.result, standings, Lock(caught, gaps), tuple(changes))
