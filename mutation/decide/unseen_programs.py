"""Confirms that a test starts a program which reads the passes' source, and which the probes cannot follow."""

from collections.abc import Iterable
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.knowledge import Knowledge
from ..model.outcome import Outcome, SideEffect
from ..model.trial import Concurrency, Purpose, Trial, TrialRun
from .knowledge import Experiment


def with_escapes(known: Knowledge) -> Experiment[Baseline]:
    """Marks in the baseline the tests that start a program which reads the passes' source without probes.

    Such a test may run a pass unseen. An editor or another trial may have opened the source just as a test ran, so each
    suspect runs once more, alone.
    """
    baseline = known.baseline
    all_passes = frozenset(known.suite.catalog.pass_named)
    alone = Trial(Purpose.SIGHT, (), watch=True, unwatched=all_passes, concurrency=Concurrency.EXCLUSIVE)
    if _has_unseen_reader(baseline.files):
        collection = yield replace(alone, fresh=True)
        if _has_unseen_reader(collection.outcomes.values()):  # any test may use what that program has made
            return _marked_as_escaping(baseline, baseline.runnable)
    suspects = tuple(filter(known.is_usable, baseline.tests_that(SideEffect.SOURCE_READ_UNSEEN)))
    if not suspects:
        return baseline
    run = yield replace(alone, tests=suspects)
    return _marked_as_escaping(baseline, [test for test in suspects if not _is_cleared(baseline.outcomes[test], run)])


def _has_unseen_reader(outcomes: Iterable[Outcome]) -> bool:
    """Whether a process without probes opened a file of passes during any of these tests or files."""
    return any(SideEffect.SOURCE_READ_UNSEEN in outcome.side_effects for outcome in outcomes)


def _is_cleared(first: Outcome, run: TrialRun) -> bool:
    """Whether a suspect test has done the same again in this run, with nobody reading the source unseen.

    A test that did not start its program again, perhaps as the output was still there, has shown nothing.
    """
    second = run.outcome_of(first.test)
    if second is None or SideEffect.SOURCE_READ_UNSEEN in second.side_effects:
        return False
    return SideEffect.RUNS_PROGRAM in second.side_effects or SideEffect.RUNS_PROGRAM not in first.side_effects


def _marked_as_escaping(baseline: Baseline, tests: Iterable[str]) -> Baseline:
    """The baseline, with these tests marked as ones that may run a pass where the probes cannot follow."""
    outcomes = dict(baseline.outcomes)
    for test in tests:
        outcomes[test] = replace(outcomes[test], side_effects=outcomes[test].side_effects | SideEffect.ESCAPES)
    return replace(baseline, outcomes=outcomes)
