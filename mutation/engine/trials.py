"""Runs trials on an executor, and keeps what they show of the suite."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, TypeVar

from ..decide.failure import endings, find_passing_control, variation, with_losses
from ..decide.knowledge import Control, Experiment, Finding, Knowledge
from ..decide.limits import with_times_of
from ..decide.overlap import may_overlap, stands_despite
from ..decide.schedule import concurrency_of, expected_seconds, key_of, prepare, rank_of
from ..model.baseline import Baseline
from ..model.suite import Suite
from ..model.trial import Concurrency, Live, Purpose, Trial, TrialRun
from ..support.log import log
from ..support.progress import Progress
from .executor import Executor, NoRecord, Record
from .scheduler import Scheduler

Value = TypeVar("Value")


async def together(work: Iterable[Coroutine[Any, Any, Value]]) -> list[Value]:
    """Like `gather`, but the first error cancels the rest."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(part) for part in work]
    return [task.result() for task in tasks]


class TrialRunner:
    def __init__(self, executor: Executor, progress: Progress, deadline: float | None = None) -> None:
        """`deadline` is on the event loop's clock."""
        self.known = Knowledge(executor.suite)
        self.progress = progress
        self.deadline = deadline
        self.is_out_of_time = False
        self.record: Record = NoRecord()
        self._executor = executor
        self._scheduler = Scheduler(executor.suite.jobs, is_hurried=deadline is not None)
        self._kept: frozenset[str] | None = None
        self._controls: dict[Control, asyncio.Task[TrialRun]] = {}
        self._failed_before: dict[int, bool] = {}
        self._passed_again: set[str] = set()
        self._running: dict[int, tuple[Trial, list[Trial]]] = {}  # by job, each with its neighbours so far
        self._passing_controls: dict[str, asyncio.Task[Control | None]] = {}

    @property
    def suite(self) -> Suite:
        return self.known.suite

    @property
    def baseline(self) -> Baseline:
        return self.known.baseline

    async def hide(self, places: tuple[str, ...]) -> None:
        """From here on, every trial finds these compile caches empty."""
        if not set(places) <= set(self.suite.hidden):
            await self._executor.hide(tuple(sorted({*self.suite.hidden, *places})))
            self.start_from(Baseline())

    def keep_to(self, tests: frozenset[str] | None) -> None:
        """From here on, the suite is these tests alone, or with None all of them."""
        self._kept = tests
        self.start_from(Baseline())

    def start_from(self, baseline: Baseline) -> None:
        suite = self._executor.suite if self._kept is None else self._executor.suite.kept_to(self._kept)
        self.known = Knowledge(suite, baseline, baseline.flaky)
        self._controls, self._passing_controls, self._failed_before, self._passed_again = {}, {}, {}, set()

    def use_baseline(self, baseline: Baseline) -> None:
        """The same one, with its no-ops settled."""
        self.known = replace(self.known, baseline=baseline)
        self._failed_before = {}

    def learn(self, finding: Finding) -> None:
        for test, reason in finding.flaky.items():
            log.info("%s is flaky: %s", test, reason)
        self.known = self.known.learn(finding)
        if finding.is_collision:
            self._controls = {}

    @asynccontextmanager
    async def until_deadline(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(self.deadline):
                yield
        except TimeoutError:
            self.is_out_of_time = True

    async def run(self, trial: Trial, live: Live | None = None) -> TrialRun:
        runs = await (self._attempts(trial, live) if trial.purpose is Purpose.BASELINE else self._recorded(trial, live))
        runs = [self._take_in(run) for run in runs]
        return runs[-1]

    async def _recorded(self, trial: Trial, live: Live | None) -> list[TrialRun]:
        key = key_of(trial, self.known)
        if (runs := self.record.take(key)) is None:
            self.progress.expect(seconds := expected_seconds(trial, self.known))
            runs = await self._attempts(trial, live)
            self.progress.spend(seconds)
            self.record.keep(key, runs)
        return runs

    async def _attempts(self, trial: Trial, live: Live | None) -> list[TrialRun]:
        """The last counts. One before it failed beside neighbours that may have been the cause."""
        if not may_overlap(trial, self.known):
            return [(await self._start(trial, live))[0]]
        run, neighbours = await self._start(replace(trial, concurrency=Concurrency.SHARED), live)
        if stands_despite(run, neighbours, self.known):
            return [replace(run, trial=replace(run.trial, concurrency=trial.concurrency))]
        return [run, (await self._start(trial, live))[0]]

    def _take_in(self, run: TrialRun) -> TrialRun:
        run, purpose = with_losses(run, self.known), run.trial.purpose
        if purpose is not Purpose.BASELINE and self.suite.runner.isolates_tests:
            self._passed_again.update(filter(run.passes, run.tests))
        if (varied := variation(run, self._failed_before, self.known)).flaky:
            self.learn(varied)
        self._failed_before.update((key, outcome.failed) for key, outcome in endings(run, self.known))
        if purpose is Purpose.CONTROL:
            self.known = with_times_of(run, self.known)
        return run

    async def _start(self, trial: Trial, live: Live | None) -> tuple[TrialRun, list[Trial]]:
        """Its run, and the trials that ran beside it."""
        if trial.tests is None and self._kept is not None:
            trial = replace(trial, tests=self.suite.collection.tests)
        trial = replace(trial, concurrency=concurrency_of(trial, self.known))
        rank = rank_of(trial, self.known, is_hurried=self.deadline is not None)
        async with self._scheduler.job(trial.concurrency, rank) as job:
            neighbours = [other for other, _ in self._running.values()]
            for _, theirs in self._running.values():
                theirs.append(trial)
            self._running[job] = trial, neighbours
            try:
                return await self._executor.run(prepare(trial, self.known), job, live or Live()), neighbours
            finally:
                del self._running[job]

    async def run_to_end(self, trial: Trial, live: Live | None = None) -> AsyncIterator[TrialRun]:
        """Goes on in another process after a test that ends one. The caller may leave at any run."""
        while trial.tests != ():
            yield (run := await self.run(trial, live))
            # A first failure that did not satisfy the caller suggests many more, and each would cost two trials.
            trial = replace(trial, tests=run.rest if run.rest != trial.tests else (), stop_at_failure=False)

    async def conduct(self, experiment: Experiment[Value]) -> Value:
        try:
            trial = next(experiment)
            while True:
                trial = experiment.send(await self.run(trial))
        except StopIteration as end:
            found: Value = end.value
            return found

    def has_control(self, control: Control) -> bool:
        """Whether it may have run already. In a resumed run, any may."""
        is_resumed = self.record.baseline is not None
        return is_resumed or control in self._controls or self.known.is_in_baseline(control, self._passed_again)

    async def control(self, control: Control, is_urgent: bool = False) -> TrialRun:
        """Mutants that ran the same tests share one."""
        if control not in self._controls and self.known.is_in_baseline(control, self._passed_again):
            return TrialRun(control.trial(), self.baseline.outcomes)
        if control not in self._controls:
            self._controls[control] = asyncio.create_task(self.run(replace(control.trial(), is_urgent=is_urgent)))
        return await self._controls[control]

    async def passing_control(self, test: str, failed_in: Control, failure: TrialRun) -> Control | None:
        """It is looked for once for each test."""

        async def find() -> Control | None:
            control, finding = await self.conduct(find_passing_control(test, failed_in, failure, self.known))
            self.learn(finding)
            return control

        if test not in self._passing_controls:
            self._passing_controls[test] = asyncio.create_task(find())
        return await self._passing_controls[test]
