"""What the lock records of a known gap besides its reason, and whether the gap has sunk below that."""

from dataclasses import replace

from ..model.enums import Verdict
from ..model.gate import GapEvidence, GateResult
from ..model.reason import LockChange, Reason
from ..model.result import MutantResult, Result


def has_sunk(mutant: MutantResult, locked: GapEvidence | None) -> bool:
    """Whether the tests come less near to a known gap than the lock says, as from `missed` to `never-called`."""
    return locked is not None and mutant.verdict.is_gap and mutant.verdict.rank < locked.verdict.rank


def update_evidence(gate: GateResult, known_before: set[str], accepts: bool) -> tuple[GateResult, list[Reason]]:
    """The gate with the lock's evidence brought up to date, and what changed there for the gaps `known_before`.

    A gap that has sunk keeps its line unless the user `accepts` that, or else a routine update would hide the loss.
    """
    evidence = dict(gate.lock.gap_evidence)
    changes, recorded = [], []
    for mutant in gate.result.all_mutants():
        if mutant.name not in gate.lock.gaps or not mutant.verdict.is_gap:
            continue
        locked = evidence.get(mutant.name)
        found = _evidence_of(mutant, gate.result, locked)
        if has_sunk(mutant, locked):
            if not accepts:
                continue
            changes.append(Reason(LockChange.SINKING_ACCEPTED, names=(mutant.name,), detail=mutant.verdict))
        elif found != locked and mutant.name in known_before:
            recorded.append(mutant.name)
        if found:
            evidence[mutant.name] = found
        else:
            evidence.pop(mutant.name, None)
    if recorded:
        changes.append(Reason(LockChange.EVIDENCE_RECORDED, names=tuple(recorded)))
    return replace(gate, lock=replace(gate.lock, gap_evidence=evidence)), changes


def _evidence_of(gap: MutantResult, result: Result, locked: GapEvidence | None) -> GapEvidence | None:
    """The lock's line for a gap: the `locked` one while that is true. A never-called gap cannot sink, so has none.

    A new test is chosen by its name and not by its speed, which differs from run to run.
    """
    if gap.verdict is Verdict.NEVER_CALLED:
        return None
    showing = gap.without_pooled(gap.fired_in or gap.called_in or ())
    # Inside a pass, the gate compares IRs only until one test differs. Any other that reaches the line may still do so.
    may_show = gap.without_pooled(gap.called_in or ()) if gap.kind.is_inside_pass else showing
    if locked and locked.verdict is gap.verdict and locked.test in may_show:
        return locked
    unsteady = {*result.red, *result.flaky, *result.marks}
    return GapEvidence(gap.verdict, min(showing, key=lambda test: (test in unsteady, test), default=None))
