"""When a proof may run beside other trials, and still show that no neighbour caused its failure."""

import re
from collections.abc import Iterable

from ..model.catalog import Observer
from ..model.enums import How
from ..model.trial import Concurrency, Patience, Purpose, SideEffect, Trial, TrialRun
from .knowledge import Knowledge

_HAZARDS = SideEffect.SHARES | SideEffect.SPAWNS | SideEffect.USES_CHILD
_SCARCITY = re.compile(r"in use|\block|exists|busy|memory|resource|too many|space|time|second|elapsed|slow", re.I)


def may_overlap(trial: Trial, known: Knowledge) -> bool:
    """Its tests share nothing that could be seen, and no test of the suite has varied or got in another's way."""
    if trial.purpose is not Purpose.PROOF or trial.concurrency is not Concurrency.EXCLUSIVE or not trial.tests:
        return False
    suite, outcomes = known.suite, known.baseline.outcomes
    if suite.jobs == 1 or trial.patience is Patience.LONG or known.flaky or known.upsets or known.baseline.watch_level:
        return False
    if not all(test in outcomes and test not in known.baseline.in_sharing_files for test in trial.tests):
        return False
    if suite.runner.isolates_tests:
        return True
    is_watched = suite.runner.sees_side_effects and suite.catalog.observers == {Observer.PROBES}
    return is_watched and not any(outcomes[test].side_effects & _HAZARDS for test in trial.tests)


def stands_despite(run: TrialRun, neighbours: Iterable[Trial], known: Knowledge) -> bool:
    """Otherwise the trial runs again, alone."""
    failures = [outcome for outcome in run.outcomes.values() if outcome.failed and known.is_usable(outcome.test)]
    if not failures or not (neighbours := list(neighbours)):
        return True
    if not run.trial.is_mutated:
        return False
    if any(o.how not in (How.ASSERTION, How.EXCEPTION) or _SCARCITY.search(o.message) for o in failures):
        return False
    # What a native tool writes cannot be seen, and a test is likeliest to collide with itself.
    is_twin = (other.tests is None or not set(run.tests).isdisjoint(other.tests) for other in neighbours)
    return not (known.suite.runner.isolates_tests and any(is_twin))
