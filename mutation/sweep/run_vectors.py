"""Runs the tests that spaces have made, and then their failures with one pass off at a time."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ..config_file.load import with_kinds
from ..decide.limits import vector_limits
from ..engine.baseline import take_baseline_of
from ..engine.trials import TrialRunner, together
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.outcome import Outcome, Status
from ..model.trial import Purpose, Trial
from ..runners import RUNNERS
from ..session.open import in_session
from ..support.errors import NoAnswerError, UsageError
from ..support.progress import Progress
from . import listing
from .listing import VectorTest
from .results import Cure, Sweep, VectorResult, VectorStatus, result_of_vector

# How many failures of each kind are tried with each suspected pass off.
_SAMPLE_SIZES = {VectorStatus.FAIL: 12, VectorStatus.CRASH: 4, VectorStatus.HANG: 1}


def run_sweeps(config: Config, target: str | None, progress: Progress, budget: float | None = None) -> list[Sweep]:
    """Runs the configured tests that a space parametrizes, and gives a sweep for each test function.

    `target` is the pass under test, in place of the ones that the spaces name.
    """
    if not RUNNERS[config.runner].takes_pytest_arguments:
        raise UsageError(f"sweeps are pytest tests, and the configured runner is {config.runner!r}")
    with TemporaryDirectory(prefix="passcov-") as folder:
        listing_file = Path(folder, "listing.json")

        async def work(trials: TrialRunner) -> list[Sweep]:
            trials.suite.require_tests()
            tests = listing.read_listing(listing_file)
            if not tests:
                raise UsageError("none of these tests is parametrized by a `passcov.sweep` space; name those that are")
            async with asyncio.timeout_at(trials.deadline):
                return await _sweep_all(trials, tests, target)

        return in_session(_with_listing(with_kinds(config, kinds=()), listing_file), work, progress, budget)


def _with_listing(config: Config, file: Path) -> Config:
    """The configuration with which pytest loads the plugin that writes each test's parameter values into `file`."""
    arguments = ("-p", listing.__name__, *config.tests)
    env = (*config.env, (listing.FILE_VARIABLE, str(file)))
    return replace(config, tests=arguments, env=env)


async def _sweep_all(trials: TrialRunner, tests: Sequence[VectorTest], target: str | None) -> list[Sweep]:
    """Runs the test cases that spaces made, groups them by test function, and looks for passes to blame for failures.

    `target` is the pass under test, if the command line names one.
    """
    catalog = trials.suite.catalog
    by_function: dict[str, list[VectorTest]] = defaultdict(list)
    for test in tests:
        by_function[trials.suite.runner.function_of(test.id)].append(test)
    # A misspelt pass is an error now, before the vectors have taken their time.
    targets = {}
    for function, group in by_function.items():
        if name := target or group[0].target:
            targets[function] = catalog.resolve(name)

    outcomes = await _run_with_passes_on(trials, [test.id for test in tests if test.invalid is None])
    sweeps = []
    for function, group in by_function.items():
        results = tuple(_result(test, outcomes, catalog) for test in group)
        sweeps.append(Sweep(function, results, targets.get(function)))
    return [await _with_cures(trials, sweep) if sweep.failures else sweep for sweep in sweeps]


async def _run_with_passes_on(trials: TrialRunner, tests: Sequence[str]) -> dict[str, Outcome]:
    """Runs these tests as the baseline, in which the passes are watched, and gives each test's outcome."""
    trials.progress.stage("Running the vectors", len(tests))
    trial = Trial(Purpose.BASELINE, tuple(tests), limits=vector_limits(trials.suite.config))
    runs = chain.from_iterable(await take_baseline_of(trials, _split(trial, trials.suite.jobs)))
    return {test: outcome for run in runs for test, outcome in run.outcomes.items()}


def _split(trial: Trial, jobs: int) -> list[Trial]:
    """Deals a trial's tests out to one trial for each job."""
    tests = trial.tests or ()
    return [replace(trial, tests=tests[job::jobs]) for job in range(jobs)]


def _result(test: VectorTest, outcomes: Mapping[str, Outcome], catalog: Catalog) -> VectorResult:
    """What came of one test case of a sweep. One that is marked invalid was not run, and any other must have run."""
    if test.invalid is not None:
        return VectorResult(test, VectorStatus.INVALID, test.invalid)
    if test.id not in outcomes:
        raise NoAnswerError(f"{test.id} did not run; does its id differ from one process to the next?")
    return result_of_vector(test, outcomes[test.id], catalog.pass_named)


async def _with_cures(trials: TrialRunner, sweep: Sweep) -> Sweep:
    """Adds to a sweep's results the passes to blame: those whose switching off makes failing tests pass (cures them).

    A sample of the failures first runs again as it is, since one that then passes would seem cured by any pass. The
    rest of the sample runs with each pass off that may have had a part in it. A pass that cures some of it is then
    tried on all the other failures, except for the hangs, which cost too much.
    """
    sample = _sample_of_failures(sweep)
    sampled = [result.test.id for result in sample]
    unsteady = await _passing(trials, sampled)
    steady = [result for result in sample if result.test.id not in unsteady]
    without_hangs = sweep.with_status(VectorStatus.FAIL, VectorStatus.CRASH)
    others = [result.test.id for result in without_hangs if result.test.id not in sampled]

    suspected = {name for result in steady for name in result.suspects}
    suspects = [name for name in trials.suite.catalog.pass_named if name in suspected]
    trials.progress.stage("Switching passes off", len(suspects))
    cures = []
    for name in suspects:
        concerned = [result.test.id for result in steady if name in result.suspects]
        if cured := await _passing(trials, concerned, off=name):
            cured += await _passing(trials, others, off=name)
            cures.append(Cure(name, tuple(cured), tried=len(steady) + len(others)))
        trials.progress.advance()
    cures.sort(key=lambda cure: -len(cure.tests))
    return replace(sweep, cures=tuple(cures), unsteady=tuple(unsteady))


def _sample_of_failures(sweep: Sweep) -> list[VectorResult]:
    """A few failures of each kind, spread evenly from first to last, as to retry all with each pass off is too slow."""
    sample = []
    for status, size in _SAMPLE_SIZES.items():
        if failures := sweep.with_status(status):
            positions = {round(step * (len(failures) - 1) / max(size - 1, 1)) for step in range(size)}
            sample += [failures[position] for position in sorted(positions)]
    return sample


async def _passing(trials: TrialRunner, tests: Sequence[str], off: str | None = None) -> list[str]:
    """Runs these tests, with the pass `off` switched off if one is named, and gives those that pass."""
    mutants = frozenset([off] if off else [])
    limits = vector_limits(trials.suite.config, trials.baseline.peak_memory if off else None)
    trial = Trial(Purpose.EXPERIMENT, tuple(tests), mutants, limits=limits)
    passed: set[str] = set()

    async def run_part(part: Trial) -> None:
        async for run in trials.run_to_end(part):
            passed.update(test for test, outcome in run.outcomes.items() if outcome.status is Status.PASSED)

    await together(map(run_part, _split(trial, trials.suite.jobs)))
    return [test for test in tests if test in passed]
