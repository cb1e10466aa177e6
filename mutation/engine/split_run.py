"""Shares one trial of the baseline among the jobs while it runs, since nothing is known yet of what its tests cost."""

import asyncio
import math
from dataclasses import dataclass, field, replace

from ..decide.baseline_runs import baseline_of
from ..decide.baseline_splitting import forbids_splitting, gain_by_splitting, lost_in_fork
from ..model.baseline import Baseline
from ..model.outcome import Outcome
from ..model.trial import Concurrency, Live, Trial, TrialRun
from .trials import TrialRunner

_POLL_SECONDS = 0.05
_POLL_SECONDS_FOR_STALLS = 1.0
_STALL_SECONDS = 60.0


@dataclass
class _Stretch:
    """Tests that follow each other in the suite, for one process. Its end moves up when another takes some over."""

    tests: tuple[str, ...]
    live: Live
    runs: list[TrialRun] = field(default_factory=list)

    def gain_by_splitting(self) -> float:
        """The seconds that it has left, or 0 where a second process would not pay."""
        if self.live.started is None:
            return 0.0
        elapsed = asyncio.get_running_loop().time() - self.live.started
        return gain_by_splitting(len(self.tests), self.live.outcomes.values(), elapsed)

    @property
    def running_test(self) -> str | None:
        """The first of its tests that has not ended, if a process is at work on them."""
        waiting = (test for test in self.tests if test not in self.live.outcomes)
        return next(waiting, None) if self.live.started is not None else None

    def give_up_half(self) -> tuple[str, ...]:
        """Drops the far half of the tests that have not run, and gives them."""
        cut = (len(self.live.outcomes) + len(self.tests) + 1) // 2
        self.live.end_after(cut)
        taken = self.tests[cut:]
        self.tests = self.tests[:cut]
        return taken


class SplitRun:
    """One process starts on the trial. Whenever a job is free, a fork takes the far half of what is left."""

    def __init__(self, trials: TrialRunner, trial: Trial) -> None:
        self._trials = trials
        self._trial = trial
        self._may_split = trial.concurrency is Concurrency.SHARED
        self._stretches: list[_Stretch] = []
        self._running: dict[asyncio.Task[None], _Stretch] = {}
        self._last_news = asyncio.get_running_loop().time()  # when a test last ended

    async def run(self) -> Baseline:
        """Runs all the trial's tests, and gives the baseline that they add up to."""
        tests = self._trial.tests or ()
        self._trials.progress.stage("Running the baseline", len(tests))
        async with asyncio.TaskGroup() as group:
            self._start(group, tests, self._trial.fresh)
            while self._running:
                pause = _POLL_SECONDS if self._may_split else _POLL_SECONDS_FOR_STALLS
                await asyncio.wait(self._running, timeout=pause, return_when=asyncio.FIRST_COMPLETED)
                self._running = {task: stretch for task, stretch in self._running.items() if not task.done()}
                self._tell_of_stall()
                if longest := self._worth_splitting():
                    self._start(group, longest.give_up_half(), fresh=False)
        runs = [run for stretch in self._stretches for run in stretch.runs]
        return replace(baseline_of(self._trials.suite, runs), was_split=len(self._stretches) > 1)

    def _tell_of_stall(self) -> None:
        """Names the test for which the baseline waits, if none has ended for a minute. It may hang in any run."""
        now = asyncio.get_running_loop().time()
        if now - self._last_news < _STALL_SECONDS or self._trials.suite.runner.runs_tests_together:
            return
        self._last_news = math.inf  # once is enough, until a test ends
        for test in filter(None, (stretch.running_test for stretch in self._running.values())):
            self._trials.progress.tell(f"no test has ended for a minute; if {test} hangs, leave it out of `tests`")

    def _worth_splitting(self) -> _Stretch | None:
        """The share of the tests with the most time left, if a job is free and taking some over would pay."""
        if not self._may_split or not 0 < len(self._running) < self._trials.suite.jobs:
            return None
        longest = max(self._running.values(), key=_Stretch.gain_by_splitting)
        return longest if longest.gain_by_splitting() else None

    def _start(self, group: asyncio.TaskGroup, tests: tuple[str, ...], fresh: bool) -> None:
        """Starts a process for these consecutive tests, as a task of the group."""
        stretch = _Stretch(tests, Live(self._on_outcome))
        self._stretches.append(stretch)
        self._running[group.create_task(self._run_stretch(stretch, fresh))] = stretch

    async def _run_stretch(self, stretch: _Stretch, fresh: bool) -> None:
        """Runs one process's share of the tests to its end.

        A test that ends a fork gets a second chance in a new process, with the rest.
        """
        trial = replace(self._trial, tests=stretch.tests, fresh=fresh)
        async for run in self._trials.run_to_end(trial, stretch.live):
            if lost := lost_in_fork(run):
                others = {test: outcome for test, outcome in run.outcomes.items() if test != lost}
                stretch.runs.append(replace(run, outcomes=others))
                stretch.tests = (lost, *run.rest)
                self._may_split = False
                await self._run_stretch(stretch, fresh=True)
                return
            stretch.runs.append(run)
            stretch.tests = run.rest

    def _on_outcome(self, outcome: Outcome) -> None:
        """Counts a finished test, and stops all further splitting if it has failed or shares something."""
        self._trials.progress.advance()
        self._last_news = asyncio.get_running_loop().time()
        if forbids_splitting(outcome, self._trials.suite.has_independent_files):
            self._may_split = False
