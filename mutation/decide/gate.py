"""Whether the gate holds, and what the lock becomes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from ..model.enums import Verdict, pass_of
from ..model.gate import GateResult, GateStatus, Lock, Proof
from ..model.reason import Doubt, LockChange, Reason
from ..model.result import MutantResult, Result
from .idle_catchers import improves_on


def best_results(rechecked: Mapping[str, MutantResult], searched: Iterable[MutantResult]) -> dict[str, MutantResult]:
    """The result to rule on for each mutant, from the lock's own lines and from a search of the suite.

    A line that was proved again stands, so that the lock does not churn. The search only fills in what is missing,
    and replaces a skipped test or an idle catcher.
    """
    best = dict(rechecked)
    for found in searched:
        locked = rechecked.get(found.name)
        if locked is None or improves_on(locked, found):
            best[found.name] = found
            continue
        if locked.verdict is Verdict.UNKNOWN and found.verdict is Verdict.CAUGHT:
            best[found.name] = found
    return best


def surely_gone(untraced: Iterable[str], found: Mapping[str, MutantResult]) -> set[str]:
    """Those of the lock's passes that are in no test's trace, and of which no result that was `found` leaves a doubt.

    One may be missing only because its locked test is skipped here, or because the compiler wrote no trace.
    """
    return {name for name in untraced if name not in found or found[name].verdict.is_gap}


def rule(
    result: Result,
    lock: Lock,
    mutants: Iterable[str],
    all_mutants: Collection[str],
    has_holder: Callable[[str], bool] = lambda _: False,
) -> GateResult:
    """Holds a result against the lock, and gives each mutant its status.

    `mutants` are those to rule on, which for a shard are fewer than `all_mutants`. `has_holder` tells whether the
    table or class of a locked mutant that is no longer found is still there.
    """
    judged = _by_name(result)
    statuses = {name: _status(name, judged.get(name), lock) for name in mutants}
    for name in (*lock.caught, *lock.gaps):
        if name in all_mutants:
            continue
        is_pass_still_there = pass_of(name) in all_mutants or has_holder(name)
        statuses[name] = GateStatus.STALE if is_pass_still_there else GateStatus.GONE
    return GateResult(result, statuses, lock)


def _status(name: str, mutant: MutantResult | None, lock: Lock) -> GateStatus:
    """How a mutant that still exists stands against the lock. `mutant` is its result, if anything ran for it."""
    verdict = mutant.verdict if mutant else Verdict.UNKNOWN
    if name in lock.gaps:
        return GateStatus.CLOSED if verdict is Verdict.CAUGHT else GateStatus.ACCEPTED
    if mutant is None or verdict is Verdict.UNKNOWN:
        return GateStatus.UNKNOWN
    if verdict.is_gap:
        return GateStatus.UNCAUGHT
    locked = lock.caught.get(name)
    if locked is None:
        return GateStatus.HOLDS if lock == Lock() else GateStatus.NEW
    if proof_of(mutant).is_weaker_than(locked):
        return GateStatus.WEAKER
    return GateStatus.HOLDS if locked.tests == mutant.proof else GateStatus.MOVED


def for_named_passes(gate: GateResult, asked_about: Collection[str]) -> GateResult:
    """The gate of `--update PASS`, which rules on no other pass's lines.

    The user has asked for a proof of each mutant in `asked_about`, so a known gap is no excuse for one of those.
    """
    judged = _by_name(gate.result)
    statuses = {name: status for name, status in gate.statuses.items() if pass_of(name) in gate.result.passes}
    for name in asked_about:
        if statuses[name] is GateStatus.ACCEPTED:
            statuses[name] = GateStatus.UNCAUGHT if judged[name].verdict.is_gap else GateStatus.UNKNOWN
    return replace(gate, statuses=statuses)


def proof_of(mutant: MutantResult) -> Proof:
    """The lock's line for a mutant that is caught."""
    return Proof(mutant.proof, mutant.how[mutant.proof[-1]], mutant.idle_test, mutant.is_required_step)


def update(gate: GateResult, accept: str | None) -> tuple[GateResult, list[Reason]]:
    """The gate after `--update` has brought the lock up to date, and what it changed there.

    Only with `accept`, the user's reason, does it add a gap or trade a proof for a weaker one. A mutant that the
    budget left unfinished never becomes a gap.
    """
    judged = _by_name(gate.result)
    caught, gaps, statuses = dict(gate.lock.caught), dict(gate.lock.gaps), dict(gate.statuses)
    changes = []
    for name, status in gate.statuses.items():
        if status in (GateStatus.GONE, GateStatus.STALE):
            caught.pop(name, None)
            gaps.pop(name, None)
            del statuses[name]
            changes.append(Reason(LockChange.DROPPED, names=(name,)))
        elif status in (GateStatus.UNCAUGHT, GateStatus.UNKNOWN):
            is_unfinished = name in judged and judged[name].reason_code == Doubt.OUT_OF_TIME
            if accept and not is_unfinished:
                caught.pop(name, None)
                gaps[name] = accept
                statuses[name] = GateStatus.ACCEPTED
                changes.append(Reason(LockChange.ACCEPTED_AS_GAP, names=(name,)))
        elif _takes_new_proof(status, accept):
            statuses[name] = GateStatus.HOLDS
            proof = proof_of(judged[name])
            if proof != caught.get(name):
                caught[name] = proof
                gaps.pop(name, None)
                changes.append(Reason(_change_of_proof(name, gate.lock), proof.tests[-1], (name,), how=proof.how))
    evidence = {name: shown for name, shown in gate.lock.gap_evidence.items() if name in gaps}
    return GateResult(gate.result, statuses, Lock(caught, gaps, evidence)), changes


def _takes_new_proof(status: GateStatus, accept: str | None) -> bool:
    """Whether an update may write the proof that was just found. An accepted gap has none."""
    if status is GateStatus.WEAKER:
        return bool(accept)
    return status is not GateStatus.ACCEPTED


def _change_of_proof(name: str, lock: Lock) -> LockChange:
    """What it means for the old lock that this mutant gets a new proof."""
    if name in lock.gaps:
        return LockChange.GAP_CLOSED
    return LockChange.PROOF_REPLACED if name in lock.caught else LockChange.PROOF_ADDED


def _by_name(result: Result) -> dict[str, MutantResult]:
    return {mutant.name: mutant for mutant in result.all_mutants()}
