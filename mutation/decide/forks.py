"""How far forks are given up, once a test has failed in one and passed in a new process.

A native library that has started its pool of threads at import waits for ever in a fork, where those are gone. Often
only a few tests use it. So just the tests that hang get a new process, until the waits for them cost too much.
"""

from ..model.enums import How
from ..model.knowledge import Knowledge
from ..model.outcome import Outcome
from ..model.trial import Purpose, TrialRun
from .knowledge import Finding
from .limits import time_limit

_WAIT_IN_STARTS = 5  # the waits may take as long as so many starts of a new process


def failure_in_forks(failure: Outcome | None) -> Finding:
    """What follows for later trials if a test fails like this in a fork, and passes in a new process.

    A hang gives itself away wherever it comes again. Any other failure could pass for a catch, so no fork is used then.
    """
    if failure and failure.how is How.TIMEOUT:
        return Finding(hanging_in_forks=frozenset([failure.test]))
    return Finding(forks_fail=True)


def suspect_hang(run: TrialRun, known: Knowledge) -> Finding | None:
    """Finds the test that has hung in this run, if that was a fork and forks have been seen to make tests hang.

    The run then proves nothing. The finding gives that test a new process from now on, or all tests if many hang.
    """
    if run.trial.fresh or run.trial.purpose is Purpose.BASELINE or not known.hanging_in_forks:
        return None
    hung = frozenset(test for test in run.tests if run.outcomes[test].how is How.TIMEOUT)
    if not hung:
        return None
    waited = sum(time_limit(test, known) for test in known.hanging_in_forks | hung)
    start_up = 1 + known.suite.collection.seconds
    return Finding(hanging_in_forks=hung, forks_fail=waited > _WAIT_IN_STARTS * start_up)
