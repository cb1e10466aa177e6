"""Runs a sample of the tests: to see what really happens to the candidates, and then for a few first verdicts."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from ..decide.baseline import baseline_of
from ..engine.learning import learn_from_baseline
from ..engine.trials import TrialRunner, together
from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.enums import Kind, Verdict
from ..model.result import PassResult
from ..model.trial import Callers, Event, Limits, Live, Outcome, Purpose, Remark, Returned, Status, Trial, TrialRun
from ..runners import RUNNERS
from ..session.open import in_session
from ..session.run import run_on_sample
from ..support.progress import Progress

_TESTS_IN_A_TRIAL = 20
_TESTS_IN_A_FRESH_PROCESS = 200  # where a trial cannot be forked, and so costs far more to start
_MOST_TRIALS = 40
_TRIAL_SECONDS = 3.0  # after which the rest of a trial's tests give way to another file's
_LIMITS = Limits(other_seconds=10.0)

_MOST_VERDICTS = 3
_PASSES_TRIED = 2 * _MOST_VERDICTS
_TESTS_FOR_A_VERDICT = 8


@dataclass(frozen=True)
class Caller:
    """What the sample showed of a function that was on the stack when passes were called."""

    passes: set[str]  # those that ran under it
    distance: int  # how many calls usually lay between it and a pass


@dataclass(frozen=True)
class Observed:
    """What a sample of the tests showed, with every pass on."""

    catalog: Catalog = field(default_factory=Catalog)
    baseline: Baseline = field(default_factory=Baseline)
    uncollected: tuple[str, ...] = ()  # the test files that failed to collect
    error: str | None = None  # why no test ran

    def passes_where(self, events: Event) -> set[str]:
        """The names of the passes for which some test saw these events."""
        return {pass_.name for pass_ in self.catalog.passes if self.baseline.tests_where(pass_.name, events)}

    def returns(self) -> list[Returned]:
        """The calls of passes that were seen to return."""
        return [note for note in self.baseline.notes if isinstance(note, Returned)]

    def changed_parameters(self) -> dict[str, str]:
        """For each pass that changed another argument than the one taken for its IR, the name of that parameter."""
        changed = {}
        for note in self.baseline.notes:
            if isinstance(note, Remark) and note.changed_parameter:
                changed[note.pass_name] = note.changed_parameter
        return changed

    def callers(self) -> dict[str, Caller]:
        """The functions under which passes ran, each by its `module:name`."""
        passes: dict[str, set[str]] = defaultdict(set)
        distances: dict[str, Counter[int]] = defaultdict(Counter)
        for note in self.baseline.notes:
            if isinstance(note, Callers):
                for distance, function in enumerate(note.functions):
                    passes[function].add(note.pass_name)
                    distances[function][distance] += 1
        return {function: Caller(passes[function], distances[function].most_common(1)[0][0]) for function in passes}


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
        trial = Trial(Purpose.BASELINE, tests, watch=True, traces_callers=True, limits=_LIMITS)
        runs.append(await trials.run(trial, _ending_in_time()))
        trials.progress.advance()

    async with trials.until_deadline():
        await together(map(run_batch, batches))
    # Only the tests' notes count. A method that is called at import, as to build a pattern, does not do the work.
    notes = [note for run in runs for note in run.notes]
    baseline = replace(baseline_of(suite, runs), notes=notes)
    uncollected = tuple(file.test for file in suite.collection.files if file.failed)
    if suite.catalog.learners:
        trials.start_from(baseline)
        await learn_from_baseline(trials)
        baseline = trials.baseline
    return Observed(trials.suite.catalog, baseline, uncollected, suite.collection.error)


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


def first_verdicts(config: Config, seen: Observed, seconds: float, progress: Progress) -> tuple[PassResult, ...]:
    """A few passes that tests of the sample are proved to catch, to show that the configuration works.

    No other verdict is given, since a few tests cannot show that no other test catches a pass.
    """
    baseline = seen.baseline
    firing = _cheapest_firing_tests(seen)
    # The passes that fire in few tests are the likeliest to have a test of their own.
    names = sorted(firing, key=lambda name: (len(firing[name]), baseline.cost(firing[name])))[:_PASSES_TRIED]
    if not names:
        return ()
    tests = baseline.in_order({test for name in names for test in firing[name]})
    arguments = tests if RUNNERS[config.runner].takes_pytest_arguments else config.tests
    config = replace(config, tests=arguments, mutants=(Kind.OFF,))
    result = run_on_sample(config, names, frozenset(tests), progress, seconds)
    caught = [pass_ for pass_ in result.passes.values() if pass_.verdict is Verdict.CAUGHT]
    return tuple(caught[:_MOST_VERDICTS])


def _cheapest_firing_tests(seen: Observed) -> dict[str, list[str]]:
    """For each pass that fired in a passing test, the quickest few of those tests."""
    baseline = seen.baseline
    cheapest = {}
    for name in sorted(seen.passes_where(Event.FIRED)):
        firing = baseline.tests_where(name, Event.FIRED)
        if passing := [test for test in firing if baseline.outcomes[test].status is Status.PASSED]:
            cheapest[name] = sorted(passing, key=lambda test: baseline.cost([test]))[:_TESTS_FOR_A_VERDICT]
    return cheapest
