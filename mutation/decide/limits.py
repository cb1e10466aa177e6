"""Every limit of time and memory that a test runs under."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ..model.config import Config
from ..model.enums import How
from ..model.knowledge import Knowledge
from ..model.outcome import Event, Outcome
from ..model.trial import Limits, Patience, Purpose, Trial, TrialRun

# A limit is a multiple of what the test usually takes, with a floor or a margin.
TIME_FACTOR, TIME_FLOOR = 10, 0.5
LONG_FACTOR, LONG_FLOOR = 150, 60.0
MEMORY_FACTOR, MEMORY_MARGIN = 2, 2**30
BASELINE_SECONDS = 1800.0
VECTOR_SECONDS = 60.0
_HASTY_FACTOR, _HASTY_FLOOR = 2, 0.15
_CONTROL_MARGIN_SECONDS = 3.0
_FORK_IDLE_SECONDS = 10.0  # a fork that does nothing for this long has probably lost a thread
_INPUT_SEARCH_IDLE_SECONDS = 30.0


def limits_for(trial: Trial, known: Knowledge) -> Limits:
    """The limits of a trial, from what its tests took in the baseline and from the trial's patience."""
    config, baseline = known.suite.config, known.baseline
    if trial.purpose is Purpose.BASELINE:
        idle_seconds = _FORK_IDLE_SECONDS if trial.watch and not trial.fresh else math.inf
        return Limits(other_seconds=baseline_seconds(config), idle_seconds=idle_seconds)
    margin = 0.0
    if trial.patience is Patience.GENEROUS or not trial.is_mutated:
        # Out of its place in the suite, a test may pay for imports and caches that another used to.
        margin = 2 * _usual_seconds(baseline.slowest, known) + _CONTROL_MARGIN_SECONDS

    def allowed(usual: float, limit: float) -> float:
        """The seconds that this trial gives to something that usually takes so long, and has that limit."""
        if trial.patience is Patience.LONG:
            return max(LONG_FLOOR, config.timeout or LONG_FACTOR * usual)
        return limit + margin

    def for_one_run(test: str) -> float:
        return allowed(_usual_seconds(test, known), time_limit(test, known))

    seconds = {}
    for test in baseline.tests_of(trial):
        runs = 1 + len(trial.detours.get(test, ()))
        seconds[test] = runs * for_one_run(test)
    start_up = known.suite.collection.seconds
    for_a_file = allowed(start_up, TIME_FACTOR * (1 + start_up))
    for_a_new_test = for_one_run(baseline.slowest)  # one that only the mutant makes
    return Limits(seconds, max(for_a_file, for_a_new_test), memory_limit(config, baseline.peak_memory))


def time_limit(test: str, known: Knowledge) -> float:
    """The seconds that one test may take under a mutant, in a trial of the usual patience."""
    # Any test may be the one that starts a shared pool of processes.
    pool_seconds = known.suite.pool_seconds if known.baseline.spawners else 0.0
    return known.suite.config.timeout or TIME_FLOOR + TIME_FACTOR * _usual_seconds(test, known) + pool_seconds


def hasty_limits(tests: Iterable[str], known: Knowledge) -> Limits:
    """Tight limits, for a trial that only chooses what to run next, where a false timeout costs no verdict."""
    seconds = {test: _HASTY_FLOOR + _HASTY_FACTOR * _usual_seconds(test, known) for test in tests}
    for_a_file = TIME_FACTOR * (1 + known.suite.collection.seconds)
    return Limits(seconds, for_a_file, memory_limit(known.suite.config, known.baseline.peak_memory))


def was_rushed(failure: Outcome, run: TrialRun, known: Knowledge) -> bool:
    """Whether a timeout proves nothing, as a control has since shown that the test needs far more time than it got."""
    given = (run.trial.limits or Limits()).seconds_for(failure.test)
    return failure.how is How.TIMEOUT and time_limit(failure.test, known) > 1.5 * given + TIME_FLOOR


def with_times_of(control: TrialRun, known: Knowledge) -> Knowledge:
    """What is known after a control: the tests that passed more slowly than usual get that much time from now on."""
    slower = {}
    for test in filter(control.passes, control.tests):
        seconds = _weighed_seconds(control.outcomes[test], known)
        if seconds > _usual_seconds(test, known):
            slower[test] = seconds
    if not slower:
        return known
    return replace(known, control_seconds={**known.control_seconds, **slower})


def _usual_seconds(test: str, known: Knowledge) -> float:
    """What the test takes without a mutant. One that the baseline lacks is taken to be as slow as the slowest."""
    if seconds := known.control_seconds.get(test):
        return seconds
    outcome = known.baseline.outcomes.get(test) or known.baseline.outcomes.get(known.baseline.slowest)
    return _weighed_seconds(outcome, known) if outcome else 0.0


def _weighed_seconds(outcome: Outcome, known: Knowledge) -> float:
    """A test's time with that of its shared fixtures, as the base for its limit.

    Fixtures that run no pass count for less, since no mutant slows them, and a large one would make every hang wait.
    """
    if not outcome.shared_seconds:
        return outcome.seconds
    calls_in_fixture = any(bits & Event.IN_FIXTURE for bits in outcome.events.values())
    weight = 1 if calls_in_fixture or known.suite.runner.runs_tests_together else 2 / TIME_FACTOR
    return outcome.seconds + outcome.shared_seconds * weight


def baseline_seconds(config: Config) -> float:
    """The limit for a test in the baseline.

    `timeout` is meant for mutants, so only a test that passes it by far is taken for hung here.
    """
    return max(LONG_FLOOR, TIME_FACTOR * config.timeout) if config.timeout else BASELINE_SECONDS


def command_seconds(config: Config) -> float:
    """The limit for the first run of a test command, which shows what tests there are."""
    return TIME_FACTOR * config.timeout if config.timeout else BASELINE_SECONDS


def memory_limit(config: Config, peak: int) -> int:
    """The bytes that a trial may use, if the baseline used `peak`."""
    return config.memory or MEMORY_MARGIN + MEMORY_FACTOR * peak


def vector_limits(config: Config, peak: int | None = None) -> Limits:
    """The limits for a vector of `passcov sweep`. `peak` is the baseline's memory, once that has run."""
    seconds = config.timeout or VECTOR_SECONDS
    if peak is None:
        return Limits(other_seconds=seconds, memory=config.memory or math.inf)
    return Limits(other_seconds=seconds, memory=memory_limit(config, peak))


def input_search_limits(config: Config) -> Limits:
    """The limits for the search of `passcov suggest`, which times each input by itself."""
    return Limits(memory=memory_limit(config, MEMORY_MARGIN), idle_seconds=_INPUT_SEARCH_IDLE_SECONDS)
