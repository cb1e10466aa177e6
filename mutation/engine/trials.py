"""Runs trials on an executor, and keeps what they show of the suite."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from ..decide.failure import endings, find_passing_control, variation, with_losses
from ..decide.forks import suspect_hang
from ..decide.knowledge import Experiment, Finding, is_in_baseline, with_finding
from ..decide.limits import with_times_of
from ..decide.overlap import may_overlap, repeat_alone, stands_despite
from ..decide.schedule import (
    concurrency_of,
    expected_seconds,
    key_of,
    may_share_run,
    may_share_with_identical,
    next_in_step,
    prepare,
    rank_of,
)
from ..decide.unlisted import with_learnt_events
from ..decide.unwired import with_direct_calls
from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.knowledge import Control, Knowledge
from ..model.suite import Suite
from ..model.trial import Concurrency, Live, Priority, Purpose, Trial, TrialRun
from ..report.reasons import sentence
from ..support.log import log
from ..support.progress import Progress
from .executor import Executor, NoRecord, Record
from .scheduler import Scheduler
from .shared_controls import IdenticalRuns, SharedControls

Value = TypeVar("Value")


async def together(work: Iterable[Coroutine[Any, Any, Value]]) -> list[Value]:
    """Does all the work at once, and gives the results in order. The first error cancels the rest."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(part) for part in work]
    return [task.result() for task in tasks]


@dataclass
class _Running:
    """A trial that has a job, and the trials that have run beside it so far."""

    trial: Trial
    neighbours: list[Trial] = field(default_factory=list)


class TrialRunner:
    """The way by which every trial runs: it waits for a job, gets its limits, and is checked for flakiness.

    `known` is what the trials so far have shown of the suite.
    """

    def __init__(self, executor: Executor, progress: Progress, deadline: float | None = None) -> None:
        """`deadline` is on the event loop's clock."""
        self.known = Knowledge(executor.suite)
        self.progress = progress
        self.deadline = deadline
        self.is_out_of_time = False
        self.record: Record = NoRecord()
        self._executor = executor
        self._scheduler = Scheduler(executor.suite.jobs, is_hurried=deadline is not None)
        self._running: dict[int, _Running] = {}  # by job
        self._kept: frozenset[str] | None = None  # the only tests that count, if not all do
        self._shared_controls = SharedControls(self._run_shared, lambda: self.suite.collection.tests)
        self._identical_runs = IdenticalRuns()
        # These hold for one baseline.
        self._controls: dict[Control, asyncio.Task[TrialRun]] = {}
        self._passing_controls: dict[str, asyncio.Task[Control | None]] = {}
        self._failed_before: dict[int, bool] = {}  # how a test ended, by a digest of the conditions
        self._passed_again: set[str] = set()  # the isolated tests that have passed since the baseline

    @property
    def suite(self) -> Suite:
        """The collected tests and the passes."""
        return self.known.suite

    @property
    def baseline(self) -> Baseline:
        """The baseline that trials go by. It is empty until one has been taken."""
        return self.known.baseline

    # Changing what trials go by

    async def hide(self, places: tuple[str, ...]) -> None:
        """From here on, every trial finds these compile caches empty. If any is new, the baseline is void."""
        if not set(places) <= set(self.suite.hidden):
            await self._executor.hide(tuple(sorted({*self.suite.hidden, *places})))
            self.start_from(Baseline())

    async def extend(self, catalog: Catalog) -> None:
        """From here on, the passes are those of this larger catalog. The baseline stays, and tells of them too."""
        if catalog is not self.suite.catalog:
            await self._executor.extend(catalog)
            self.start_from(with_learnt_events(self.baseline, catalog))

    def keep_to(self, tests: frozenset[str] | None) -> None:
        """From here on, the suite is these tests alone, or with None all of them. The baseline is void."""
        self._kept = tests
        self.start_from(Baseline())

    def start_from(self, baseline: Baseline) -> None:
        """Goes by a new baseline, and forgets all that was learnt under the old one."""
        suite = self._executor.suite
        if self._kept is not None:
            suite = suite.kept_to(self._kept)
        self.known = Knowledge(suite, baseline, baseline.flaky)
        self._controls = {}
        self._passing_controls = {}
        self._failed_before = {}
        self._passed_again = set()

    def use_baseline(self, baseline: Baseline) -> None:
        """Goes on with the same baseline under other no-ops, with which a test may rightly end differently."""
        self.known = replace(self.known, baseline=baseline)
        self._failed_before = {}

    def learn(self, finding: Finding) -> None:
        """Adds what a finding says of the suite."""
        for test, reason in finding.flaky.items():
            log.info("%s is flaky: %s", test, sentence(reason))
        self.known = with_finding(self.known, finding)
        if finding.is_collision:  # any control may have failed by a neighbour
            self._controls = {}

    # Running

    @asynccontextmanager
    async def until_deadline(self) -> AsyncIterator[None]:
        """Ends the block without an error when the budget runs out, and sets `is_out_of_time`."""
        try:
            async with asyncio.timeout_at(self.deadline):
                yield
        except TimeoutError:
            self.is_out_of_time = True

    async def run(self, trial: Trial, live: Live | None = None) -> TrialRun:
        """Runs a trial in one process. If a test ends that, the rest of the tests are in the run's `rest`.

        Where a test may have hung only because that process was a fork, the trial runs again in a new one.
        """
        run = await self._run_as_asked(trial, live)
        if finding := suspect_hang(run, self.known):
            self.learn(finding)
            return await self._run_as_asked(trial, live)
        return run

    async def _run_as_asked(self, trial: Trial, live: Live | None) -> TrialRun:
        """Gets a run of the trial, and learns what it shows of the suite."""
        if trial.purpose is Purpose.BASELINE:
            attempts = await self._attempts(trial, live)
        else:
            attempts = await self._recorded_attempts(trial, live)
        runs = [self._take_in(run) for run in attempts]
        return runs[-1]

    async def run_to_end(self, trial: Trial, live: Live | None = None) -> AsyncIterator[TrialRun]:
        """Runs a trial, and goes on in another process after a test that ends one. The caller may leave at any run."""
        while trial.tests != ():
            run = await self.run(trial, live)
            yield run
            if run.rest == trial.tests:  # no test had its turn, and none would in another process
                return
            # A first failure that did not satisfy the caller suggests many more, and each would cost two trials.
            trial = replace(trial, tests=run.rest, stop_at_failure=False)

    async def all_runs(self, trial: Trial, live: Live | None = None) -> list[TrialRun]:
        """Runs a trial to its end, and gives a run for each process that crashes and hangs have made it take."""
        return [run async for run in self.run_to_end(trial, live)]

    async def conduct(self, experiment: Experiment[Value]) -> Value:
        """Runs the trials that an experiment asks for, one after the other, and gives what it finds."""
        try:
            trial = next(experiment)
            while True:
                trial = experiment.send(await self.run(trial))
        except StopIteration as end:
            found: Value = end.value
            return found

    async def conduct_in_step(self, experiments: Mapping[str, Experiment[Value]]) -> AsyncIterator[tuple[str, Value]]:
        """Runs experiments on the same tests, one trial at a time, and gives what each finds under its name.

        Those that wait for a trial with a mutant go first, so that the rest can share one run without any.
        """
        runs: dict[str, Any] = dict.fromkeys(experiments)  # to send to each; None starts it
        waiting: dict[str, Trial] = {}
        while runs:
            for name, run in runs.items():
                try:
                    waiting[name] = experiments[name].send(run)
                except StopIteration as end:
                    yield name, end.value
            runs = {}
            if names := next_in_step(waiting):
                runs = dict.fromkeys(names, await self.run(waiting[names[0]]))
                waiting = {name: trial for name, trial in waiting.items() if name not in runs}

    async def _recorded_attempts(self, trial: Trial, live: Live | None) -> list[TrialRun]:
        """Takes the trial's runs from the record of a resumed run, or else runs it and adds them to the record."""
        key = key_of(trial, self.known)
        recorded = self.record.take(key)
        if recorded is not None:
            return recorded
        seconds = expected_seconds(trial, self.known)
        self.progress.expect(seconds)
        runs = await self._attempts(trial, live)
        self.progress.spend(seconds)
        self.record.keep(key, runs)
        return runs

    async def _attempts(self, trial: Trial, live: Live | None) -> list[TrialRun]:
        """Gives the runs of a trial, of which the last counts. One with every pass on may share them with others."""
        if may_share_run(trial, self.known) and (shared := await self._shared_controls.run(trial)):
            for outcome in shared.outcomes.values():
                (live or Live()).on_outcome(outcome)
            return [shared]
        if may_share_with_identical(trial) and live is None:
            return await self._identical_runs.run(key_of(trial, self.known), partial(self._own_attempts, trial, live))
        return await self._own_attempts(trial, live)

    async def _own_attempts(
        self, trial: Trial, live: Live | None, on_start: Callable[[], None] | None = None
    ) -> list[TrialRun]:
        """Runs the trial once or twice, and gives the runs. `on_start` is called when the first has a job.

        A proof may first be tried beside other trials. It runs again alone if they may have caused its failure.
        """
        if not may_overlap(trial, self.known):
            run, neighbours = await self._run_on_a_job(trial, live, on_start)
            if trial.detours and not neighbours:  # they are then as good as proofs that have asked to run alone
                run = replace(run, trial=replace(run.trial, concurrency=Concurrency.EXCLUSIVE))
            return [run]
        run, neighbours = await self._run_on_a_job(replace(trial, concurrency=Concurrency.SHARED), live, on_start)
        if stands_despite(run, neighbours, self.known):
            return [replace(run, trial=replace(run.trial, concurrency=trial.concurrency))]
        alone, _ = await self._run_on_a_job(repeat_alone(trial, run), live)
        return [run, alone]

    async def _run_on_a_job(
        self, trial: Trial, live: Live | None, on_start: Callable[[], None] | None = None
    ) -> tuple[TrialRun, list[Trial]]:
        """Waits for a job, and has the executor run the trial there. Gives its run, and its neighbours."""
        if trial.tests is None and self._kept is not None:
            trial = replace(trial, tests=self.suite.collection.tests)
        trial = replace(trial, concurrency=concurrency_of(trial, self.known))
        async with self._job_for(trial) as job:
            if on_start:
                on_start()
            return await self._run_on(job, trial, live)

    async def _run_shared(self, first: Trial, for_all: Callable[[], Trial]) -> TrialRun:
        """Waits for a job as the `first` trial of a shared run would, and runs for all that have joined by then."""
        concurrency = concurrency_of(first, self.known)
        async with self._job_for(replace(first, concurrency=concurrency)) as job:
            run, _ = await self._run_on(job, replace(for_all(), concurrency=concurrency), live=None)
            return run

    def _job_for(self, trial: Trial) -> AbstractAsyncContextManager[int]:
        """A context that waits for the trial's turn, and holds a job for it."""
        rank = rank_of(trial, self.known, is_hurried=self.deadline is not None)
        return self._scheduler.job(trial.concurrency, rank)

    async def _run_on(self, job: int, trial: Trial, live: Live | None) -> tuple[TrialRun, list[Trial]]:
        """Has the executor run the trial on this job. Gives its run, and its neighbours."""
        running = _Running(trial)
        for other in self._running.values():
            running.neighbours.append(other.trial)
            other.neighbours.append(trial)
        self._running[job] = running
        try:
            run = await self._executor.run(prepare(trial, self.known), job, live or Live())
        finally:
            del self._running[job]
        return run, running.neighbours

    def _take_in(self, run: TrialRun) -> TrialRun:
        """Learns what any run shows of the suite: which tests vary, and how long they take. Marks its lost tests."""
        run = with_losses(run, self.known)
        purpose = run.trial.purpose
        if purpose is not Purpose.BASELINE and self.suite.runner.isolates_tests:
            self._passed_again.update(filter(run.passes, run.tests))
        varied = variation(run, self._failed_before, self.known)
        if varied.flaky:
            self.learn(varied)
        for conditions, outcome in endings(run, self.known):
            self._failed_before[conditions] = outcome.failed
        self.known = with_direct_calls(run, self.known)
        if purpose is Purpose.CONTROL:
            self.known = with_times_of(run, self.known)
        return run

    # Controls

    def has_control(self, control: Control) -> bool:
        """Whether the control may have run already. In a resumed run, any may."""
        is_resumed = self.record.baseline is not None
        return is_resumed or control in self._controls or is_in_baseline(control, self.known, self._passed_again)

    def renew_control(self, control: Control) -> None:
        """Has the control run again for the next who asks, if that costs no more than a proof's extra run of one test.

        It then comes after the failure that it is for, and so counts towards the proof.
        """
        is_waiting = self._identical_runs.is_waiting(key_of(control.trial(), self.known))
        if is_waiting or (len(control.tests) == 1 and not control.fresh):
            self._controls.pop(control, None)

    async def control(self, control: Control, priority: Priority = Priority.VERDICT) -> TrialRun:
        """The run of a control. Mutants that ran the same tests share one, and the baseline may stand for it."""
        if control not in self._controls:
            if is_in_baseline(control, self.known, self._passed_again):
                return TrialRun(control.trial(), self.baseline.outcomes)
            self._controls[control] = asyncio.create_task(self.run(replace(control.trial(), priority=priority)))
        return await self._controls[control]

    async def passing_control(self, test: str, failed_in: Control, failure: TrialRun) -> Control | None:
        """The conditions under which a test passes that has failed a control. They are looked for only once."""

        async def find() -> Control | None:
            control, finding = await self.conduct(find_passing_control(test, failed_in, failure, self.known))
            self.learn(finding)
            return control

        if test not in self._passing_controls:
            self._passing_controls[test] = asyncio.create_task(find())
        return await self._passing_controls[test]
