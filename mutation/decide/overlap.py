"""When a proof may run beside other trials, and still show that no neighbour caused its failure."""

import re
from collections.abc import Collection
from dataclasses import replace

from ..model.enums import How
from ..model.knowledge import Knowledge
from ..model.outcome import Outcome, SideEffect
from ..model.trial import Concurrency, Patience, Purpose, Trial, TrialRun, WatchLevel
from ..ways import watches_of

_HAZARDS = SideEffect.SHARES | SideEffect.SPAWNS | SideEffect.USES_CHILD
_SCARCITY = re.compile(r"in use|\block|exists|busy|memory|resource|too many|space|time|second|elapsed|slow", re.I)


def may_overlap(trial: Trial, known: Knowledge) -> bool:
    """Whether a proof that asks to run alone may first be tried beside other trials.

    It may if its tests share nothing that could be seen, and the suite has given no sign of trouble.
    """
    if trial.purpose is not Purpose.PROOF or trial.concurrency is not Concurrency.EXCLUSIVE or not trial.tests:
        return False
    return known.suite.jobs > 1 and keep_to_themselves(trial.tests, known)


def keep_to_themselves(tests: Collection[str], known: Knowledge) -> bool:
    """Whether these tests are seen to share nothing with any trial beside theirs, in a suite that has been steady."""
    suite, baseline = known.suite, known.baseline
    if not _is_steady(known):
        return False
    if any(test not in baseline.outcomes or test in baseline.in_sharing_files for test in tests):
        return False
    if suite.runner.isolates_tests:
        return True
    if not suite.runner.runs_tests_in_process or not all(
        watch.sees_side_effects for watch in watches_of(suite.catalog)
    ):
        return False
    return not any(baseline.outcomes[test].side_effects & _HAZARDS for test in tests)


def _is_steady(known: Knowledge) -> bool:
    """Whether no test has varied, got in another's way, or been disturbed by watching it."""
    return not known.flaky and not known.restarts and known.baseline.watch_level is WatchLevel.TEXT


def stands_despite(run: TrialRun, neighbours: Collection[Trial], known: Knowledge) -> bool:
    """Whether a proof's run counts although these trials ran beside it. Otherwise it runs again, alone."""
    failures = [outcome for outcome in run.outcomes.values() if outcome.failed and known.is_usable(outcome.test)]
    if not failures or not neighbours:
        return True
    if not run.trial.is_mutated or any(map(may_come_of_load, failures)):
        return False
    if known.suite.runner.isolates_tests:
        # What a native tool writes cannot be seen, and a test is likeliest to collide with itself.
        return all(other.tests is not None and set(run.tests).isdisjoint(other.tests) for other in neighbours)
    return True


def repeat_alone(trial: Trial, run: TrialRun) -> Trial:
    """The trial that repeats a proof with no other beside it, as its `run` among others does not stand.

    A test that has just had the long wait gets only its usual time, so that a hang holds up one job and not all.
    """
    failures = [outcome for outcome in run.outcomes.values() if outcome.failed]
    has_hung = bool(failures) and all(failure.how is How.TIMEOUT for failure in failures)
    if trial.patience is Patience.LONG and trial.is_mutated and has_hung:
        return replace(trial, patience=Patience.GENEROUS)
    return trial


def may_come_of_load(failure: Outcome) -> bool:
    """Whether the failure looks like a want of time, memory, a file or a port."""
    return failure.how not in (How.ASSERTION, How.EXCEPTION) or bool(_SCARCITY.search(failure.message))
