"""The verdict that follows from the baseline and the evidence."""

from ..model.baseline import Baseline
from ..model.catalog import Mutant, Observer, Pass, Switch
from ..model.enums import How, Verdict
from ..model.result import MutantResult
from ..model.trial import Event, SideEffect
from .knowledge import Evidence, Knowledge

OUT_OF_TIME = "the budget ran out before its trials were done"


def judge(mutant: Mutant, evidence: Evidence, known: Knowledge) -> MutantResult:
    pass_, baseline = known.suite.catalog.pass_of(mutant.name), known.baseline
    is_visible = pass_.observer is not Observer.NONE
    called = baseline.tests_where(mutant.name, Event.REACHED) if is_visible else None
    fired = baseline.tests_where(mutant.name, Event.FIRED) if is_visible else None
    if not fired and baseline.tests_where(mutant.name, Event.BLIND):
        fired = None
    catches, proof = evidence.catchers(known), evidence.standing_proof(known)
    reason = pass_.obstacle or noop_doubt(evidence, baseline)
    if reason:
        verdict = Verdict.UNKNOWN
    elif proof:
        verdict = Verdict.CAUGHT
    elif reason := _doubt(mutant, pass_, evidence, known):
        verdict = Verdict.UNKNOWN
    elif called == [] and not any(mutant.name in file.events for file in baseline.files):
        verdict = Verdict.NEVER_CALLED
    else:
        fired_at_import = any(file.saw(mutant.name, Event.FIRED) for file in baseline.files)
        verdict = Verdict.NEVER_FIRED if fired == [] and not fired_at_import else Verdict.MISSED
    caught_by = sorted(catches) if verdict is Verdict.CAUGHT else []
    return MutantResult(
        name=mutant.name,
        kind=mutant.kind,
        where=mutant.where(known.suite.config.root),
        verdict=verdict,
        reason=reason,
        called_in=None if called is None else tuple(sorted(called)),
        fired_in=None if fired is None else tuple(sorted(fired)),
        caught_by=tuple(caught_by),
        how={test: catches[test].how for test in caught_by},
        proof=proof.tests if proof and caught_by else (),
        diff=mutant.diff,
    )


def noop_doubt(evidence: Evidence, baseline: Baseline) -> str | None:
    """Why the mutant's failures may be the fault of the value that it returns, and not of the missing pass."""
    if failure := evidence.remarks.get(Event.NO_NOOP):
        return f"{failure}; set `noop` to what it returns when it does nothing"
    if odd := evidence.remarks.get(Event.ODD_NOOP):
        fired = set(baseline.tests_where(evidence.mutant, Event.FIRED | Event.BLIND))
        if any(catch.how is not How.ASSERTION or test not in fired for test, catch in evidence.catches.items()):
            return f"{odd}, and its callers fail on that; correct `noop`"
    return None


def _doubt(mutant: Mutant, pass_: Pass, evidence: Evidence, known: Knowledge) -> str | None:
    """Why a mutant that no test caught cannot be called uncaught."""
    baseline = known.baseline
    if not evidence.is_settled:
        return OUT_OF_TIME
    if evidence.catchers(known):
        return "the test that confirmed it was then seen to vary"
    if failure := evidence.remarks.get(Event.SWITCHED):
        return failure
    if pass_.is_unchecked:
        return (
            "no test failed with it switched off, but it was not checked that the compiler knows this name, "
            "and it may ignore it; `known` can give the names that it accepts"
        )
    if pass_.observer is Observer.NONE:
        return None if evidence.switched_in else "passcov never saw its switch take effect"
    if escapees := baseline.tests_that(SideEffect.ESCAPES):
        return (
            f"{escapees[0]} runs Python where passcov cannot reach (with -I, -E or -S, with its own PYTHONPATH, "
            "or a file of passes as a script), and may use the pass there"
        )
    if strays := baseline.tests_where(pass_.name, Event.STRAY):
        return f"{strays[0]} runs a copy of it, or a look-alike, that passcov cannot switch"
    if spoilt := evidence.failed_control & known.stopped_passing:
        return (
            f"{min(spoilt)} passed once, and has failed since even with the pass on; "
            'if it keeps results on disk, point that folder at "{tmp}" with `env`'
        )
    if evidence.unswitched:
        return (
            f"{evidence.unswitched} did not call it a second time, so switching it off had no effect there; "
            'if results are cached on disk, point that folder at "{tmp}" with `env`'
        )
    fired = {test for test in baseline.tests_where(mutant.name, Event.FIRED) if test not in baseline.red}
    if known.suite.catalog.switch_of(mutant.name) is Switch.CONTEXT and fired and fired <= evidence.fired_anyway:
        return "it still fires under its `switch`"
    needs_trial = Event.FIRED if mutant.kind.changes_a_condition else Event.REACHED
    tests = baseline.tests_where(mutant.name, needs_trial)
    if not evidence.switched_in and any(map(known.is_usable, tests)):
        return "passcov never saw its switch take effect"
    return None
