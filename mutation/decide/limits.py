"""Every limit of time and memory that a test runs under."""

import math
from dataclasses import replace

from ..model.config import Config
from ..model.enums import How
from ..model.trial import Event, Limits, Outcome, Patience, Purpose, Trial, TrialRun
from .knowledge import Knowledge

TIME_FACTOR, TIME_FLOOR = 10, 0.5
LONG_FACTOR, LONG_FLOOR = 150, 60.0
MEMORY_FACTOR, MEMORY_MARGIN = 2, 2**30
BASELINE_SECONDS = 1800.0
VECTOR_SECONDS = 60.0
_CONTROL_MARGIN_SECONDS = 3.0
_FORK_IDLE_SECONDS = 10.0  # a fork that does nothing for this long has probably lost a thread
_INPUT_SEARCH_IDLE_SECONDS = 30.0


def limits_for(trial: Trial, known: Knowledge) -> Limits:
    config = known.suite.config
    if trial.purpose is Purpose.BASELINE:
        idle_seconds = _FORK_IDLE_SECONDS if trial.watch and not trial.fresh else math.inf
        return Limits(other_seconds=baseline_seconds(config), idle_seconds=idle_seconds)
    slowest = _usual_seconds(known.baseline.slowest, known)
    # Out of its place in the suite, a test may pay for imports and caches that another used to.
    is_generous = trial.patience is Patience.GENEROUS or not trial.is_mutated
    margin = 2 * slowest + _CONTROL_MARGIN_SECONDS if is_generous else 0.0
    start_up = known.suite.collection.seconds

    def seconds(usual: float, limit: float) -> float:
        return (
            max(LONG_FLOOR, config.timeout or LONG_FACTOR * usual)
            if trial.patience is Patience.LONG
            else limit + margin
        )

    def for_test(test: str) -> float:
        runs = 1 + len(trial.detours.get(test, ()))
        return runs * seconds(_usual_seconds(test, known), time_limit(test, known))

    tests = known.baseline.runnable if trial.tests is None else trial.tests
    return Limits(
        {test: for_test(test) for test in tests},
        # A file's collection, or a test that only the mutant makes.
        max(
            seconds(start_up, TIME_FACTOR * (1 + start_up)), seconds(slowest, time_limit(known.baseline.slowest, known))
        ),
        memory_limit(config, known.baseline.peak_memory),
    )


def time_limit(test: str, known: Knowledge) -> float:
    """For one test under a mutant."""
    # Any test may be the one that starts a shared pool of processes.
    pool_seconds = known.suite.pool_seconds if known.baseline.spawners else 0.0
    return known.suite.config.timeout or TIME_FLOOR + TIME_FACTOR * _usual_seconds(test, known) + pool_seconds


def was_rushed(failure: Outcome, run: TrialRun, known: Knowledge) -> bool:
    """Whether a control has since shown that the test needs much more time than its trial gave it."""
    given = (run.trial.limits or Limits()).seconds_for(failure.test)
    return failure.how is How.TIMEOUT and time_limit(failure.test, known) > 1.5 * given + TIME_FLOOR


def with_times_of(control: TrialRun, known: Knowledge) -> Knowledge:
    seconds = {test: _weighed(control.outcomes[test], known) for test in control.tests if control.passes(test)}
    slower = {test: taken for test, taken in seconds.items() if taken > _usual_seconds(test, known)}
    return replace(known, control_seconds={**known.control_seconds, **slower}) if slower else known


def _usual_seconds(test: str, known: Knowledge) -> float:
    outcome = known.baseline.outcomes.get(test) or known.baseline.outcomes.get(known.baseline.slowest)
    return known.control_seconds.get(test) or (_weighed(outcome, known) if outcome else 0.0)


def _weighed(outcome: Outcome, known: Knowledge) -> float:
    """Shared fixtures count for less: few run a pass, and a large one would make every hang wait."""
    if not outcome.shared_seconds:
        return outcome.seconds
    runs_pass = known.suite.runner.runs_tests_together or any(
        bits & Event.IN_FIXTURE for bits in outcome.events.values()
    )
    return outcome.seconds + outcome.shared_seconds * (1 if runs_pass else 2 / TIME_FACTOR)


def baseline_seconds(config: Config) -> float:
    """`timeout` is for mutants. Only a test that passes it by far, and unmutated, is taken for hung."""
    return max(LONG_FLOOR, TIME_FACTOR * config.timeout) if config.timeout else BASELINE_SECONDS


def command_seconds(config: Config) -> float:
    """For the run of a test command that shows which tests there are."""
    return TIME_FACTOR * config.timeout if config.timeout else BASELINE_SECONDS


def memory_limit(config: Config, peak: int) -> int:
    return config.memory or MEMORY_MARGIN + MEMORY_FACTOR * peak


def vector_limits(config: Config, peak: int | None = None) -> Limits:
    """For `passcov sweep`. `peak` is the baseline's memory, once that has run."""
    memory = config.memory or math.inf if peak is None else memory_limit(config, peak)
    return Limits(other_seconds=config.timeout or VECTOR_SECONDS, memory=memory)


def input_search_limits(config: Config) -> Limits:
    """For `passcov suggest`, whose search times each input by itself."""
    return Limits(memory=memory_limit(config, MEMORY_MARGIN), idle_seconds=_INPUT_SEARCH_IDLE_SECONDS)
