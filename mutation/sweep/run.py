"""Runs the tests that spaces have made, and then their failures with one pass off at a time."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ..config_file.load import with_kinds
from ..decide.limits import vector_limits
from ..engine.baseline import take_baseline_of
from ..engine.trials import TrialRunner, together
from ..model.config import Config
from ..model.trial import Purpose, Status, Trial
from ..runners import RUNNERS
from ..session.open import in_session
from ..support.errors import NoAnswerError, UsageError
from ..support.progress import Progress
from . import listing
from .listing import Point
from .tally import FixedByDisabling, Sweep, VectorResult, VectorStatus, result_of_vector

_SAMPLE = {
    VectorStatus.FAIL: 12,
    VectorStatus.CRASH: 4,
    VectorStatus.HANG: 1,
}  # of each kind of failure, tried with every pass off


def run_sweeps(config: Config, target: str | None, progress: Progress, budget: float | None = None) -> list[Sweep]:
    """`target` is the pass under test, in place of the ones that the spaces name."""
    if not RUNNERS[config.runner].runs_python_tests:
        raise UsageError(f"sweeps are pytest tests, and the configured runner is {config.runner!r}")
    with TemporaryDirectory(prefix="passcov-") as folder:
        file = Path(folder, "listing.json")
        tests, env = ("-p", listing.__name__, *config.tests), (*config.env, (listing.FILE_VARIABLE, str(file)))

        async def work(runner: TrialRunner) -> list[Sweep]:
            runner.suite.require_tests()
            points = listing.read_points(file)
            if not points:
                raise UsageError("none of these tests is parametrized by a `passcov.sweep` space; name those that are")
            async with asyncio.timeout_at(runner.deadline):
                return await _run_vectors(runner, points, target)

        return in_session(replace(with_kinds(config, ()), tests=tests, env=env), work, progress, budget)


async def _run_vectors(runner: TrialRunner, points: Sequence[Point], target: str | None) -> list[Sweep]:
    suite = runner.suite
    by_test: dict[str, list[Point]] = defaultdict(list)
    for point in points:
        by_test[suite.runner.function_of(point.test)].append(point)
    named = {test: target or group[0].target for test, group in by_test.items()}
    targets = {test: suite.catalog.resolve(name) for test, name in named.items() if name}
    valid = [point.test for point in points if point.invalid is None]
    runner.progress.stage("Running the vectors", len(valid))
    trials = _shares(Trial(Purpose.BASELINE, tuple(valid), limits=vector_limits(suite.config)), suite.jobs)
    runs = chain.from_iterable(await take_baseline_of(runner, trials))
    outcomes = {test: outcome for run in runs for test, outcome in run.outcomes.items()}

    def result(point: Point) -> VectorResult:
        if point.invalid is not None:
            return VectorResult(point, VectorStatus.INVALID, point.invalid)
        if point.test not in outcomes:
            raise NoAnswerError(f"{point.test} did not run; does its id differ from one process to the next?")
        return result_of_vector(point, outcomes[point.test], suite.catalog.pass_named)

    sweeps = [Sweep(test, tuple(map(result, group)), targets.get(test)) for test, group in by_test.items()]
    return [await _with_fixes(runner, sweep) if sweep.failures else sweep for sweep in sweeps]


def _shares(trial: Trial, jobs: int) -> list[Trial]:
    return [replace(trial, tests=(trial.tests or ())[job::jobs]) for job in range(jobs)]


async def _passing(runner: TrialRunner, tests: Sequence[str], *off: str) -> list[str]:
    limits = vector_limits(runner.suite.config, runner.baseline.peak_memory if off else None)
    passed: set[str] = set()

    async def run_share(share: Trial) -> None:
        async for run in runner.run_to_end(share):
            passed.update(test for test, outcome in run.outcomes.items() if outcome.status is Status.PASSED)

    await together(
        map(
            run_share,
            _shares(Trial(Purpose.EXPERIMENT, tuple(tests), frozenset(off), limits=limits), runner.suite.jobs),
        )
    )
    return [test for test in tests if test in passed]


async def _with_fixes(runner: TrialRunner, sweep: Sweep) -> Sweep:
    """A pass that fixes some of a sample is tried on all the failures, but for the hangs, which cost too much."""
    sample = [result for status, size in _SAMPLE.items() for result in _spread(sweep.with_status(status), size)]
    unsteady = await _passing(runner, [result.point.test for result in sample])
    sample = [result for result in sample if result.point.test not in unsteady]
    sampled = [result.point.test for result in sample]
    others = [
        s.point.test for s in sweep.with_status(VectorStatus.FAIL, VectorStatus.CRASH) if s.point.test not in sampled
    ]
    others = [test for test in others if test not in unsteady]
    suspects = {name for result in sample for name in result.suspects}
    runner.progress.stage("Switching passes off", len(suspects))
    fixes = []
    for name in filter(suspects.__contains__, runner.suite.catalog.pass_named):
        if fixed := await _passing(runner, [result.point.test for result in sample if name in result.suspects], name):
            fixes.append(
                FixedByDisabling(name, (*fixed, *await _passing(runner, others, name)), len(sampled) + len(others))
            )
        runner.progress.advance()
    return replace(sweep, fixes=tuple(sorted(fixes, key=lambda fix: -len(fix.tests))), unsteady=tuple(unsteady))


def _spread(results: Sequence[VectorResult], size: int) -> list[VectorResult]:
    """Evenly from first to last."""
    indices = {round(step * (len(results) - 1) / max(size - 1, 1)) for step in range(size)}
    return [results[index] for index in sorted(indices)] if results else []
