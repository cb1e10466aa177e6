"""Gives a new process to the tests that hang in a fork.

A native library that has started its pool of threads at import waits for ever in a fork, where those are gone. Often
only a few tests use it. So the others go on in forks, until the waits for hangs cost too much.
"""

from ..model.enums import How
from ..model.knowledge import Knowledge
from ..model.trial import Purpose, Trial, TrialRun
from .knowledge import Finding
from .limits import time_limit

_WAIT_IN_STARTS = 5  # the waits may take as long as so many starts of a new process


def suspect_hang(run: TrialRun, known: Knowledge) -> Finding | None:
    """Finds a test that may have hung in this run only because that was a fork, so that the run proves nothing.

    It may have if no mutant was on, or if any test has done so before. The finding gives it a new process from now on,
    or all tests if many hang.
    """
    if not _could_have_had_a_new_process(run.trial, known):
        return None
    hung = frozenset(test for test in run.tests if run.outcomes[test].how is How.TIMEOUT)
    if not known.hanging_in_forks:
        hung = frozenset(test for test in hung if not _has_mutant(test, run.trial))
    if not hung:
        return None
    waited = sum(time_limit(test, known) for test in known.hanging_in_forks | hung)
    start_up = 1 + known.suite.collection.seconds
    return Finding(hanging_in_forks=hung, forks_fail=waited > _WAIT_IN_STARTS * start_up)


def _could_have_had_a_new_process(trial: Trial, known: Knowledge) -> bool:
    """Whether the trial's tests ran in a fork, and need not. The baseline has its own second chances."""
    suite = known.suite
    may_leave_forks = suite.runner.runs_tests_in_process and suite.config.isolation != "fork"
    return may_leave_forks and not trial.fresh and trial.purpose is not Purpose.BASELINE


def _has_mutant(test: str, trial: Trial) -> bool:
    """Whether the trial runs this test with any mutant on, be it only in a detour."""
    return bool(trial.mutants or trial.mutants_by_test.get(test) or trial.detours.get(test))
