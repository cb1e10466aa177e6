"""When a running trial of the baseline is shared among the jobs, and when that must end."""

from collections.abc import Collection

from ..model.outcome import Outcome, SideEffect
from ..model.trial import TrialRun

WORTH_SPLITTING_SECONDS = 0.4
_LEAST_TEST_SECONDS = 0.001  # what a runner takes for a test that does nothing


def forbids_splitting(outcome: Outcome, has_independent_files: bool = False) -> bool:
    """Whether this outcome shows that the tests may need each other, or cannot run side by side."""
    return (outcome.failed and not has_independent_files) or SideEffect.SHARES in outcome.side_effects


def gain_by_splitting(count: int, done: Collection[Outcome], elapsed: float) -> float:
    """Estimates whether to share a running baseline trial of `count` tests with a second process.

    It gives the seconds that the trial has left, by the tests `done` in `elapsed`, or 0 where that would not pay.
    """
    waiting = count - len(done) - 1  # one is running
    if waiting <= 0:
        return 0.0
    if elapsed < WORTH_SPLITTING_SECONDS / 2:  # too early to tell the pace
        left = _LEAST_TEST_SECONDS * (waiting + 1)
    else:
        set_up = max((outcome.shared_seconds for outcome in done), default=0.0)
        pace = (elapsed - set_up) / (len(done) + 1)
        left = pace * waiting - 2 * set_up  # a second process sets the shared fixtures up again
    return left if left > WORTH_SPLITTING_SECONDS else 0.0


def lost_in_fork(run: TrialRun) -> str | None:
    """The test that ended a watched fork, perhaps only because it is one. None if the run did not end so."""
    if not run.tests or not run.trial.watch or run.trial.fresh:
        return None
    last = run.tests[-1]
    return last if run.outcomes[last].ended_process else None
