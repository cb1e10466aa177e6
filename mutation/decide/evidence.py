"""The one place where a mutant's `Evidence` changes: the engine says what has happened, and `updated` folds it in."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..model.comparison import Comparison
from ..model.enums import pass_of
from ..model.knowledge import Evidence
from ..model.notes import Remark
from ..model.outcome import Event, Outcome
from ..model.reason import Doubt, Reason
from ..model.trial import TrialRun
from .knowledge import Finding


@dataclass(frozen=True)
class Ran:
    """A trial has run with the mutant on, perhaps among others."""

    run: TrialRun


@dataclass(frozen=True)
class Tried:
    """These tests have run with the mutant alone, and their failures have had their controls."""

    tests: Collection[str]


@dataclass(frozen=True)
class SwitchedIn:
    """The mutant took effect in these tests, in a trial that was not its own."""

    tests: Collection[str]


@dataclass(frozen=True)
class FailedControl:
    """This test fails both with the mutant and without it."""

    test: str


@dataclass(frozen=True)
class SharedWithOff:
    """In these tests the mutant switches the very calls that its pass's `off` does, so that evidence holds for both."""

    tests: Collection[str]
    off: Evidence


@dataclass(frozen=True)
class NotCalledAgain:
    """This test called the pass in the baseline, and does not any more, even alone."""

    test: str


@dataclass(frozen=True)
class SwitchedEarlier:
    """The switch is now set before the tests are imported, so the firings under the late one no longer count."""


@dataclass(frozen=True)
class MetWholeSuite:
    """Every test has had, or is about to get, its chance to catch the mutant."""


@dataclass(frozen=True)
class FailedSession:
    """The test session as a whole fails with the mutant, though no test catches it."""

    reason: Reason


@dataclass(frozen=True)
class SearchEnded:
    """All that could change the mutant's verdict has run."""


News = (
    Finding
    | Ran
    | Tried
    | SwitchedIn
    | FailedControl
    | SharedWithOff
    | NotCalledAgain
    | SwitchedEarlier
    | MetWholeSuite
    | FailedSession
    | Comparison
    | SearchEnded
)


def updated(evidence: Evidence, news: News) -> Evidence:
    """The evidence on a mutant after this has happened."""
    match news:
        case Finding():
            return _with_finding(evidence, news)
        case Ran(run):
            return _after_run(evidence, run)
        case Tried(tests):
            return replace(evidence, tried=evidence.tried.union(tests))
        case SwitchedIn(tests):
            return replace(evidence, switched_in=evidence.switched_in.union(tests))
        case FailedControl(test):
            return replace(evidence, failed_control=evidence.failed_control | {test})
        case SharedWithOff(tests, off):
            return _shared_with_off(evidence, off, tests)
        case NotCalledAgain(test):
            return replace(evidence, unswitched=test)
        case SwitchedEarlier():
            return replace(evidence, fired_anyway=frozenset())
        case MetWholeSuite():
            return replace(evidence, met_whole_suite=True)
        case FailedSession(reason):
            return replace(evidence, session_failure=reason)
        case Comparison():
            return replace(evidence, comparison=news)
        case SearchEnded():
            return replace(evidence, is_settled=True)


def _with_finding(evidence: Evidence, finding: Finding) -> Evidence:
    """Adds what an experiment has found. Of two catches by one test, the one with the stronger `how` is kept."""
    catches = {test: catch for test, catch in evidence.catches.items() if test not in finding.disproved}
    for catch in finding.catches:
        earlier = catches.get(catch.test)
        if earlier is None or catch.how.rank < earlier.how.rank:
            catches[catch.test] = catch
    still_in_order = evidence.in_order - finding.disproved
    if finding.to_delete:  # what was seen while a rule only declined says nothing of its deletion
        still_in_order = frozenset()
    return replace(
        evidence,
        catches=catches,
        in_order=still_in_order | finding.in_order,
        failed_in_detour=(evidence.failed_in_detour & still_in_order) | finding.failed_in_detour,
        repeated=evidence.repeated | finding.repeated,
        cross_checked=evidence.cross_checked | finding.cross_checked,
        spurious={**evidence.spurious, **finding.spurious},
        proof=finding.proof or evidence.proof,
        idle_alone={**evidence.idle_alone, **finding.idle_alone},
    )


def _after_run(evidence: Evidence, run: TrialRun) -> Evidence:
    """Adds what a trial shows of how the switch worked. Its failures count only after their controls."""
    mutant = evidence.mutant
    switched = _outcomes_under(mutant, run)
    fired = [outcome.test for outcome in switched if outcome.saw(mutant, Event.FIRED)]
    is_inherited = any(outcome.saw(mutant, Event.INHERITED) for outcome in switched)
    ran_while_off = [name for name, outcome in run.outcomes.items() if outcome.saw(mutant, Event.RAN_WHILE_OFF)]
    unseen_in = [name for name, outcome in run.outcomes.items() if outcome.saw(mutant, Event.UNSEEN)]
    evidence = replace(
        evidence,
        unseen_in=evidence.unseen_in.union(unseen_in),
        switched_in=evidence.switched_in.union(outcome.test for outcome in switched),
        fired_anyway=evidence.fired_anyway.union(fired),
        is_inherited=evidence.is_inherited | is_inherited,
        ran_while_off=evidence.ran_while_off.union(ran_while_off),
        remarks=dict(evidence.remarks) | _remarks_on(pass_of(mutant), run),
    )
    if run.trial.mutants == {mutant}:
        fatal = [name for name, outcome in run.outcomes.items() if outcome.ended_process]
        evidence = replace(evidence, fatal=evidence.fatal.union(fatal))
    if run.trial.judges_session and run.exit_code is not None:
        evidence = replace(evidence, session_passed=run.session_passed)
    return evidence


def _outcomes_under(mutant: str, run: TrialRun) -> list[Outcome]:
    """The outcomes that the mutant took effect in. If it did while the files were collected, that is all of them."""
    if any(file.saw(mutant, Event.SWITCHED) for file in run.files.values()):
        return list(run.outcomes.values())
    return [outcome for outcome in run.outcomes.values() if outcome.saw(mutant, Event.SWITCHED)]


def _remarks_on(pass_name: str, run: TrialRun) -> dict[Event, str]:
    """What the probes said in words about this pass during the run, such as why its no-op could not be built."""
    return {note.about: note.text for note in run.notes if isinstance(note, Remark) and note.pass_name == pass_name}


def _shared_with_off(evidence: Evidence, off: Evidence, tests: Collection[str]) -> Evidence:
    """Copies to an `unwired` mutant what the trials of its pass's `off` mutant have shown about these tests.

    They reach the pass only through pipelines, so both mutants do the same there, and one trial serves for both.
    """
    catches, spurious = dict(evidence.catches), dict(evidence.spurious)
    for test in tests:
        if test in off.catches:
            catches[test] = off.catches[test]
        # Other reasons come of cross-checking a catch, which this mutant's own copy will go through.
        if test in off.spurious and off.spurious[test].code is Doubt.FAILED_WITHOUT_SKIP:
            spurious[test] = off.spurious[test]
    return replace(
        evidence,
        catches=catches,
        spurious=spurious,
        tried=evidence.tried | off.tried.intersection(tests),
        switched_in=evidence.switched_in | off.switched_in.intersection(tests),
        failed_control=evidence.failed_control | off.failed_control.intersection(tests),
        ran_while_off=evidence.ran_while_off | off.ran_while_off.intersection(tests),
        unseen_in=evidence.unseen_in | off.unseen_in.intersection(tests),
        remarks={**off.remarks, **evidence.remarks},
    )
