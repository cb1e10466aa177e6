"""The verdict that follows from the baseline and the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..model.baseline import Baseline
from ..model.catalog import Mutant
from ..model.comparison import Comparison
from ..model.enums import How, Verdict
from ..model.gate import Proof
from ..model.knowledge import Catch, Evidence, Knowledge
from ..model.outcome import Event
from ..model.reason import Doubt, Lowering, Reason
from ..ways import way_of, way_of_mutant
from .idle_catchers import is_idle_catch
from .lowering import built_by
from .noop_check import can_check_guess, may_fail_by_guess, noops_of
from .order import confirmed_proof


@dataclass(frozen=True)
class Judgement:
    """A mutant's verdict, with the tests behind it. All lists are sorted."""

    verdict: Verdict
    called_in: tuple[str, ...] | None  # None where that cannot be seen
    fired_in: tuple[str, ...] | None
    doubt: Reason | None = None  # for `unknown`
    lowering: Reason | None = None  # for a lowering that is `caught` or `missed`
    # For `caught`:
    caught_by: Mapping[str, How] = field(default_factory=dict)
    proof: Proof | None = None
    idle_catchers: tuple[str, ...] = ()
    comparison: Comparison | None = None  # for a gap inside a pass


def judge(mutant: Mutant, evidence: Evidence, known: Knowledge) -> Judgement:
    """Gives a mutant its verdict. A proof makes it `caught`, and a gap needs every doubt to be ruled out."""
    called_in, fired_in = calls_and_firings(mutant, known)
    unknown = Judgement(Verdict.UNKNOWN, called_in, fired_in)
    if doubt := _doubt_of_any_verdict(evidence, known):
        return replace(unknown, doubt=doubt)
    if proof := confirmed_proof(evidence, known):
        required = required_step(mutant.name, known)
        catches = _listed_catches(evidence, known, is_lowering=required is not None)
        caught_by = {test: catches[test].how for test in sorted(catches)}
        idle = tuple(test for test in caught_by if is_idle_catch(test, evidence, known))
        caught = Judgement(Verdict.CAUGHT, called_in, fired_in, caught_by=caught_by, proof=proof, idle_catchers=idle)
        return replace(caught, lowering=required)
    if doubt := _doubt_of_gap(mutant, evidence, known):
        return replace(unknown, doubt=doubt)
    verdict = _gap(mutant.name, called_in, fired_in, known.baseline)
    if evidence.comparison and verdict is not Verdict.NEVER_CALLED:
        return _gap_inside_pass(evidence.comparison, called_in)
    if verdict is Verdict.MISSED and (kind := built_by(mutant.name, known)):
        return Judgement(verdict, called_in, fired_in, lowering=Reason(Lowering.UNUSED, detail=kind))
    return Judgement(verdict, called_in, fired_in)


def required_step(mutant: str, known: Knowledge) -> Reason | None:
    """What sets a caught mutant apart from the optimizations, if it leaves out a lowering."""
    kind = built_by(mutant, known)
    return Reason(Lowering.REQUIRED_STEP, detail=kind) if kind else None


def _listed_catches(evidence: Evidence, known: Knowledge, is_lowering: bool) -> dict[str, Catch]:
    """The catches to list for a mutant that has a proof: all the tests that fail with the edit that stands for it.

    Some could not be the proof: one that may fail by a guessed no-op, or that would do with a lowering's empty result.
    """
    excuses = {Doubt.NOOP_GUESSED, Doubt.NOOP_AMBIGUOUS} if is_lowering else {Doubt.NOOP_GUESSED}
    excused = [test for test, why in evidence.spurious.items() if why.code in excuses]
    steady = [test for test in excused if test in evidence.catches and test not in known.flaky]
    return evidence.catchers(known) | {test: evidence.catches[test] for test in steady}


def _gap_inside_pass(comparison: Comparison, called_in: tuple[str, ...] | None) -> Judgement:
    """The verdict of a mutant inside a pass that tests reach and do not catch: `missed` if the IR differs in one.

    Where the IRs could not be compared it is `missed` too, as for a pass whose firing cannot be seen.
    """
    if comparison.differs_in:
        return Judgement(Verdict.MISSED, called_in, tuple(sorted(comparison.differs_in)), comparison=comparison)
    if comparison.obstacle:
        return Judgement(Verdict.MISSED, called_in, fired_in=None, comparison=comparison)
    return Judgement(Verdict.NEVER_FIRED, called_in, fired_in=())


def calls_and_firings(mutant: Mutant, known: Knowledge) -> tuple[tuple[str, ...] | None, tuple[str, ...] | None]:
    """The tests that reach the mutant, and those in which it fires. Either is None where it could not be seen."""
    if not way_of(known.suite.catalog.pass_of(mutant.name)).watch.sees_calls:
        return None, None
    baseline = known.baseline
    if not baseline.outcomes:  # the budget ended before it did
        return None, None
    called_in = tuple(sorted(baseline.tests_where(mutant.name, Event.REACHED)))
    fired_in = tuple(sorted(baseline.tests_where(mutant.name, Event.FIRED)))
    if not fired_in and baseline.tests_where(mutant.name, Event.BLIND):
        return called_in, None
    return called_in, fired_in


def _gap(
    mutant: str, called_in: tuple[str, ...] | None, fired_in: tuple[str, ...] | None, baseline: Baseline
) -> Verdict:
    """The kind of gap, by how far the tests got. What a pass did while files were collected counts too."""
    is_called_at_import = any(mutant in file.events for file in baseline.files)
    if called_in == () and not is_called_at_import:
        return Verdict.NEVER_CALLED
    fires_at_import = any(file.saw(mutant, Event.FIRED) for file in baseline.files)
    if fired_in == () and not fires_at_import:
        return Verdict.NEVER_FIRED
    return Verdict.MISSED


def _doubt_of_any_verdict(evidence: Evidence, known: Knowledge) -> Reason | None:
    """Why the mutant may not be the loss of the pass at all, so that even a failing test proves nothing."""
    pass_ = known.suite.catalog.pass_of(evidence.mutant)
    if pass_.obstacle:
        return Reason(Doubt.NOT_SWITCHABLE, detail=pass_.obstacle)
    if obstacle := way_of(pass_).watch.obstacle(evidence, known):
        return obstacle
    if doubt := noop_doubt(evidence, known):
        return doubt
    proof = evidence.standing_proof(known)
    if proof and may_fail_by_guess(evidence.mutant, proof.how, known):
        is_cleared = can_check_guess(evidence.mutant, known) and proof.tests[-1] in evidence.cross_checked
        return None if is_cleared else Reason(Doubt.NOOP_GUESSED, proof.tests[-1], how=proof.how)
    return None


def noop_doubt(evidence: Evidence, known: Knowledge) -> Reason | None:
    """Why the mutant's failures may be the fault of the value that it returns, and not of the missing pass."""
    if known.suite.catalog.mutant_named[
        evidence.mutant
    ].kind.is_inside_pass:  # the pass runs, and returns what it makes
        return None
    if failure := evidence.remarks.get(Event.NO_NOOP):
        return Reason(Doubt.NOOP_FAILED, detail=failure)
    for noop in noops_of(evidence.mutant, known).values():
        if noop.refuted_by:
            return Reason(Doubt.NOOP_REFUTED, noop.refuted_by)
    if oddity := evidence.remarks.get(Event.ODD_NOOP):
        # An odd value does no harm as long as tests only assert on work that the pass really did.
        fired = set(known.baseline.tests_where(evidence.mutant, Event.FIRED | Event.BLIND))
        for test, catch in evidence.catches.items():
            if catch.how is not How.ASSERTION or test not in fired:
                return Reason(Doubt.NOOP_BREAKS_CALLERS, detail=oddity)
    return None


def _doubt_of_gap(mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
    """Why a mutant without a proof cannot be called uncaught. The first reason that holds is given."""
    baseline, catalog = known.baseline, known.suite.catalog
    if not evidence.is_settled:
        return Reason(Doubt.OUT_OF_TIME)
    if evidence.catchers(known):
        return Reason(Doubt.CATCHER_VARIED)
    if evidence.session_failure:
        return evidence.session_failure
    if evidence.spurious:
        return evidence.spurious[min(evidence.spurious)]
    if baseline.disturbed:
        outcome = baseline.disturbed[min(baseline.disturbed)]
        code = Doubt.FAILS_UNDER_PASSCOV if outcome.failed else Doubt.SKIPS_UNDER_PASSCOV
        return Reason(code, outcome.test, detail=outcome.message)
    if doubt := _doubt_of_switch(mutant, evidence, known):
        return doubt
    if spoilt := evidence.failed_control & known.stopped_passing:
        return Reason(Doubt.STOPPED_PASSING, min(spoilt))
    if cached := baseline.cached_calls.get(mutant.name):
        return Reason(Doubt.READS_A_CACHE, cached.test, detail=cached.file)
    return way_of_mutant(mutant.name, catalog).doubt(mutant, evidence, known)


def _doubt_of_switch(mutant: Mutant, evidence: Evidence, known: Knowledge) -> Reason | None:
    """Why the compiler's own switch may have left the pass on. A mutant inside the pass does not use that."""
    if mutant.kind.is_inside_pass:
        return None
    if failure := evidence.remarks.get(Event.SWITCHED):
        return Reason(Doubt.SWITCH_FAILED, detail=failure)
    if known.suite.catalog.pass_of(mutant.name).is_unchecked:
        return Reason(Doubt.NAME_UNCHECKED)
    return None
