"""The verdict that follows from the baseline and the evidence."""

from ..model.catalog import Mutant, Observer, Pass, Switch
from ..model.enums import How, Kind, Verdict
from ..model.result import MutantResult
from ..model.trial import Event, SideEffect
from .idle_catchers import is_idle_catch
from .knowledge import Evidence, Knowledge
from .noop_check import is_guess, noops_of
from .order import confirmed_proof
from .trace import cannot_be_switched, doubt_of_traced

OUT_OF_TIME = "the budget ran out before its trials were done"


def judge(mutant: Mutant, evidence: Evidence, known: Knowledge) -> MutantResult:
    pass_, baseline = known.suite.catalog.pass_of(mutant.name), known.baseline
    is_visible = pass_.observer is not Observer.NONE
    called = baseline.tests_where(mutant.name, Event.REACHED) if is_visible else None
    fired = baseline.tests_where(mutant.name, Event.FIRED) if is_visible else None
    if not fired and baseline.tests_where(mutant.name, Event.BLIND):
        fired = None
    catches, proof = evidence.catchers(known), confirmed_proof(evidence, known)
    reason = pass_.obstacle or cannot_be_switched(pass_, evidence, known)
    reason = reason or noop_doubt(evidence, known) or _rests_on_a_guess(evidence, known)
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
        id=known.suite.catalog.id_of(mutant.name),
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
        idle_catchers=tuple(test for test in caught_by if is_idle_catch(test, evidence, known)),
    )


def noop_doubt(evidence: Evidence, known: Knowledge) -> str | None:
    """Why the mutant's failures may be the fault of the value that it returns, and not of the missing pass."""
    if failure := evidence.remarks.get(Event.NO_NOOP):
        return f"{failure}; set `noop` to what it returns when it does nothing"
    for noop in noops_of(evidence.mutant, known).values():
        if noop.refuted_by:
            return f"{noop.refuted_by} leaves the pass idle, and fails with any no-op that was learnt; set `noop`"
    if odd := evidence.remarks.get(Event.ODD_NOOP):
        fired = set(known.baseline.tests_where(evidence.mutant, Event.FIRED | Event.BLIND))
        if any(catch.how is not How.ASSERTION or test not in fired for test, catch in evidence.catches.items()):
            return f"{odd}, and its callers fail on that; correct `noop`"
    return None


def _rests_on_a_guess(evidence: Evidence, known: Knowledge) -> str | None:
    proof = evidence.standing_proof(known)
    if proof is None or proof.how is How.ASSERTION or not is_guess(evidence.mutant, known):
        return None
    return (
        f"{proof.tests[-1]} fails by {proof.how}, which may be the fault of a no-op that had to be guessed; "
        "set `noop`, or test an input that the pass leaves alone"
    )


def _doubt(mutant: Mutant, pass_: Pass, evidence: Evidence, known: Knowledge) -> str | None:
    """Why a mutant that no test caught cannot be called uncaught."""
    baseline = known.baseline
    if not evidence.is_settled:
        return OUT_OF_TIME
    if evidence.catchers(known):
        return "the test that confirmed it was then seen to vary"
    if evidence.session_failure:
        return evidence.session_failure
    if evidence.spurious:
        return " ".join(min(evidence.spurious.items()))
    if baseline.disturbed:
        test, ending = min(baseline.disturbed.items())
        return (
            f"{test} passes without passcov, and may catch it, but under passcov {ending}; "
            "leave it out of `tests` to get a verdict on the rest"
        )
    if failure := evidence.remarks.get(Event.SWITCHED):
        return failure
    if pass_.is_unchecked:
        return (
            "no test failed with it switched off, but it was not checked that the compiler knows this name, "
            "and it may ignore it; `known` can give the names that it accepts"
        )
    if spoilt := evidence.failed_control & known.stopped_passing:
        return (
            f"{min(spoilt)} passed once, and has failed since even with the pass on; "
            'if it keeps results on disk, point that folder at "{tmp}" with `env`'
        )
    if cached := baseline.cached_calls.get(mutant.name):
        return (
            f"{cached.test} takes its work from a cache that passcov cannot set aside, {cached.file}; "
            'point that folder at "{tmp}" with `env`'
        )
    if pass_.observer is Observer.NONE:
        return _doubt_of_named(pass_, evidence, known)
    if pass_.observer is Observer.TRACE:
        return doubt_of_traced(evidence, known)
    return _doubt_of_probed(mutant, pass_, evidence, known)


def _doubt_of_named(pass_: Pass, evidence: Evidence, known: Knowledge) -> str | None:
    if not evidence.switched_in:
        return "passcov never saw its switch take effect"
    in_children = known.baseline.tests_that(SideEffect.RUNS_PYTHON)
    if in_children and pass_.switch is Switch.CONTEXT and not evidence.is_inherited:
        return f"{in_children[0]} starts another Python, which a `switch` function does not reach; use `switch_env`"
    if pass_.spec not in known.heard:
        return "no name that its switch was given changed any test, so check that the switch reaches the compiler"
    return None


def _doubt_of_probed(mutant: Mutant, pass_: Pass, evidence: Evidence, known: Knowledge) -> str | None:
    baseline = known.baseline
    if escapees := baseline.tests_that(SideEffect.ESCAPES):
        return (
            f"{escapees[0]} may run it where passcov cannot follow: it copies a file of passes, runs one as a script, "
            "or starts a program that opens one without probes (such as an older Python, or one with -I or its own "
            "PYTHONPATH)"
        )
    if handing_over := _tests_that_hand_over(mutant, known):
        return f"in {handing_over[0]} another process runs it during a pipeline, perhaps on that pipeline's behalf"
    if strays := baseline.tests_where(pass_.name, Event.STRAY):
        return f"{strays[0]} runs a copy of it, or a look-alike, that passcov cannot switch"
    if evidence.unswitched:
        return (
            f"{evidence.unswitched} did not call it a second time, so switching it off had no effect there; "
            'if results are cached on disk, point that folder at "{tmp}" with `env`'
        )
    if known.suite.catalog.switch_of(mutant.name) is Switch.CONTEXT and any(
        map(known.is_usable, evidence.fired_anyway)
    ):
        return "it still fires under its `switch`"
    needs_trial = Event.FIRED if mutant.kind.is_inside_pass else Event.REACHED
    tests = baseline.tests_where(mutant.name, needs_trial)
    if not evidence.switched_in and any(map(known.is_usable, tests)):
        return "passcov never saw its switch take effect"
    return None


def _tests_that_hand_over(mutant: Mutant, known: Knowledge) -> list[str]:
    """The tests in which a pipeline may have had another process call the pass, where this mutant does not act."""
    if mutant.kind not in (Kind.UNWIRED, Kind.SLOT):
        return []
    called_directly = set(known.baseline.tests_where(mutant.pass_name, Event.DIRECT))
    return [test for test in known.baseline.tests_that(SideEffect.HANDS_OVER) if test in called_directly]
