"""Confirms that a test starts a program which reads the passes' source, and which the probes cannot follow."""

from collections.abc import Iterable
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.trial import Concurrency, Outcome, Purpose, SideEffect, Trial, TrialRun
from .knowledge import Experiment, Knowledge


def with_escapes(known: Knowledge) -> Experiment[Baseline]:
    """The baseline, with the tests marked that run such a program.

    An editor or another trial may have opened the source just as a test ran, so each suspect runs once more, alone.
    """
    baseline = known.baseline
    alone = Trial(Purpose.SIGHT, (), watch=True, concurrency=Concurrency.EXCLUSIVE)
    alone = replace(alone, unwatched=frozenset(known.suite.catalog.pass_named))
    if _has_unseen_reader(baseline.files):
        collection = yield replace(alone, fresh=True)
        if _has_unseen_reader(collection.outcomes.values()):  # any test may use what that program has made
            return _marked(baseline, baseline.runnable)
    suspects = tuple(filter(known.is_usable, baseline.tests_that(SideEffect.SOURCE_READ_UNSEEN)))
    if not suspects:
        return baseline
    run = yield replace(alone, tests=suspects)
    return _marked(baseline, tuple(test for test in suspects if not _is_cleared(baseline.outcomes[test], run)))


def _has_unseen_reader(outcomes: Iterable[Outcome]) -> bool:
    return any(SideEffect.SOURCE_READ_UNSEEN in outcome.side_effects for outcome in outcomes)


def _is_cleared(first: Outcome, run: TrialRun) -> bool:
    """A test that did not start its program again, perhaps as the output was still there, has shown nothing."""
    second = run.outcome_of(first.test)
    if second is None or SideEffect.SOURCE_READ_UNSEEN in second.side_effects:
        return False
    return SideEffect.RUNS_PROGRAM in second.side_effects or SideEffect.RUNS_PROGRAM not in first.side_effects


def _marked(baseline: Baseline, tests: tuple[str, ...]) -> Baseline:
    outcomes = dict(baseline.outcomes)
    for test in tests:
        outcomes[test] = replace(outcomes[test], side_effects=outcomes[test].side_effects | SideEffect.ESCAPES)
    return replace(baseline, outcomes=outcomes)
