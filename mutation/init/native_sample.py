"""Runs a sample of the tests of a compiler that is not in Python, to see which of its passes fire."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest

from ..decide.baseline_runs import baseline_of
from ..engine.learning import learn_from_baseline
from ..engine.trials import TrialRunner, together
from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.outcome import Event, Outcome, Status
from ..model.trial import Limits, Live, Purpose, Trial, TrialRun
from ..session.open import in_session
from ..support.progress import Progress

_TESTS_IN_A_TRIAL = 20
_TESTS_IN_A_FRESH_PROCESS = 200  # where a trial cannot be forked, and so costs far more to start
_MOST_TRIALS = 40
_TRIAL_SECONDS = 3.0  # after which the rest of a trial's tests give way to another file's
_LIMITS = Limits(other_seconds=10.0)

_TESTS_FOR_A_VERDICT = 8


@dataclass(frozen=True)
class Observed:
    """What a sample of the tests showed, with every pass on."""

    catalog: Catalog = field(default_factory=Catalog)
    baseline: Baseline = field(default_factory=Baseline)
    error: str | None = None  # why no test ran

    def passes_where(self, events: Event) -> set[str]:
        """The names of the passes for which some test saw these events."""
        return {pass_.name for pass_ in self.catalog.passes if self.baseline.tests_where(pass_.name, events)}


def observe(config: Config, seconds: float, progress: Progress) -> Observed:
    """Runs some tests of each configured file, and watches the passes. After `seconds` it ends with what it has."""
    return in_session(config, _run_sample, progress, seconds)


async def _run_sample(trials: TrialRunner) -> Observed:
    """Runs small batches of the tests side by side, with every pass on, until the deadline, and joins what they saw."""
    suite = trials.suite
    batches = _batches(trials)
    runs: list[TrialRun] = []
    trials.progress.stage("Running a sample of the tests", len(batches))

    async def run_batch(tests: tuple[str, ...]) -> None:
        trial = Trial(Purpose.BASELINE, tests, watch=True, limits=_LIMITS)
        runs.append(await trials.run(trial, _ending_in_time()))
        trials.progress.advance()

    async with trials.until_deadline():
        await together(map(run_batch, batches))
    baseline = baseline_of(suite, runs)
    if suite.catalog.learners:
        trials.start_from(baseline)
        await learn_from_baseline(trials)
        baseline = trials.baseline
    return Observed(trials.suite.catalog, baseline, suite.collection.error)


def _ending_in_time() -> Live:
    """A listener for one trial that cuts it short, so that one slow test file does not use up the sample's time.

    It is told of each test's outcome. Once the trial has had its time, it lets the running test finish and drops the
    rest.
    """

    def end_if_late(_: Outcome) -> None:
        if live.started and asyncio.get_running_loop().time() > live.started + _TRIAL_SECONDS:
            live.end_after(len(live.outcomes) + 1)

    live = Live(end_if_late)
    return live


def _batches(trials: TrialRunner) -> list[tuple[str, ...]]:
    """Divides the collected tests into batches, one for each trial of the sample, in the order in which to run them.

    A batch is from one file. The files take turns, so that a short sample still sees something of each.
    """
    by_file: dict[str, list[str]] = defaultdict(list)
    for test in trials.suite.collection.tests:
        by_file[trials.suite.runner.file_of(test)].append(test)
    size = _TESTS_IN_A_TRIAL if trials.known.can_fork else _TESTS_IN_A_FRESH_PROCESS
    batches_of_files = []
    for tests in by_file.values():
        batches_of_files.append([tuple(tests[start : start + size]) for start in range(0, len(tests), size)])
    turns = zip_longest(*batches_of_files)
    in_turns = [batch for turn in turns for batch in turn if batch]
    return in_turns[:_MOST_TRIALS]


def cheapest_firing_tests(seen: Observed) -> dict[str, list[str]]:
    """For each pass that fired in a passing test, the quickest few of those tests.

    The passes that fire in few tests come first, as they are the likeliest to have a test of their own.
    """
    baseline = seen.baseline
    cheapest = {}
    for name in sorted(seen.passes_where(Event.FIRED)):
        firing = baseline.tests_where(name, Event.FIRED)
        if passing := [test for test in firing if baseline.outcomes[test].status is Status.PASSED]:
            cheapest[name] = sorted(passing, key=lambda test: baseline.cost([test]))[:_TESTS_FOR_A_VERDICT]
    return dict(sorted(cheapest.items(), key=lambda item: (len(item[1]), baseline.cost(item[1]))))
