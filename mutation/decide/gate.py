"""Whether the gate holds, and what the lock becomes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ..model.enums import How, Verdict, pass_of
from ..model.gate import GateResult, GateStatus, Lock, Proof
from ..model.result import MutantResult, Result


def rule(
    result: Result,
    lock: Lock,
    mutants: Iterable[str],
    all_mutants: Collection[str],
    has_holder: Callable[[str], bool] = lambda _: False,
) -> GateResult:
    """`mutants` are those to rule on, which for a shard are fewer than `all_mutants`."""
    judged = {mutant.name: mutant for mutant in result.all_mutants()}
    statuses = {name: _status(name, judged.get(name), lock) for name in mutants}
    for name in (*lock.caught, *lock.gaps):
        if name not in all_mutants:
            statuses[name] = GateStatus.STALE if pass_of(name) in all_mutants or has_holder(name) else GateStatus.GONE
    return GateResult(result, statuses, lock)


def _status(name: str, mutant: MutantResult | None, lock: Lock) -> GateStatus:
    if name in lock.gaps:
        return GateStatus.CLOSED if mutant and mutant.verdict is Verdict.CAUGHT else GateStatus.ACCEPTED
    if mutant is None or mutant.verdict is Verdict.UNKNOWN:
        return GateStatus.UNKNOWN
    if mutant.verdict.is_gap:
        return GateStatus.UNCAUGHT
    locked = lock.caught.get(name)
    if locked is None:
        return GateStatus.NEW if lock != Lock() else GateStatus.HOLDS
    if locked.how is How.ASSERTION and proof_of(mutant).how is not How.ASSERTION:
        return GateStatus.WEAKER
    return GateStatus.HOLDS if locked.tests == mutant.proof else GateStatus.MOVED


def for_named_passes(gate: GateResult, asked_about: Collection[str]) -> GateResult:
    """The gate of `--update PASS`, which rules on no other pass's lines.

    The user has asked for a proof of each mutant in `asked_about`, so a known gap is no excuse for one of those.
    """
    judged = {mutant.name: mutant for mutant in gate.result.all_mutants()}
    statuses = {name: status for name, status in gate.statuses.items() if pass_of(name) in gate.result.passes}
    for name in asked_about:
        if statuses[name] is GateStatus.ACCEPTED:
            statuses[name] = GateStatus.UNCAUGHT if judged[name].verdict.is_gap else GateStatus.UNKNOWN
    return replace(gate, statuses=statuses)


def proof_of(mutant: MutantResult) -> Proof:
    return Proof(mutant.proof, mutant.how[mutant.proof[-1]], mutant.idle_test)


def update(gate: GateResult, accept: str | None, unfinished: Collection[str]) -> GateResult:
    """Only with `accept` does it add a gap or give up a proof, and never for a mutant that is `unfinished`."""
    judged = {mutant.name: mutant for mutant in gate.result.all_mutants()}
    caught, gaps = dict(gate.lock.caught), dict(gate.lock.gaps)
    statuses, changes = dict(gate.statuses), []
    for name, status in gate.statuses.items():
        if status in (GateStatus.GONE, GateStatus.STALE):
            caught.pop(name, None)
            gaps.pop(name, None)
            del statuses[name]
            changes.append(f"dropped {name}, which is no longer found")
        elif status in (GateStatus.UNCAUGHT, GateStatus.UNKNOWN):
            if accept and name not in unfinished:
                caught.pop(name, None)
                gaps[name], statuses[name] = accept, GateStatus.ACCEPTED
                changes.append(f"accepted {name} as a gap")
        elif status is not GateStatus.ACCEPTED and (accept or status is not GateStatus.WEAKER):
            proof, statuses[name] = proof_of(judged[name]), GateStatus.HOLDS
            if proof != caught.get(name):
                verb = "closed the gap of" if gaps.pop(name, None) else "replaced" if name in caught else "added"
                changes.append(f"{verb} {name}: {proof.tests[-1]} ({proof.how})")
                caught[name] = proof
    return GateResult(gate.result, statuses, Lock(caught, gaps), tuple(changes))
