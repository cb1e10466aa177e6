"""Finds the tests that fail with one mutant and pass without it, and proves one."""

from collections.abc import Callable
from dataclasses import replace

from ..decide.failure import control_for, read_failures, to_follow_up, way_to
from ..decide.knowledge import Control, Evidence, Finding
from ..decide.order import opens_the_suite, read_in_order, shows_nothing_new
from ..decide.proof import next_experiment
from ..decide.verdict import noop_doubt
from ..model.trial import Purpose, Trial, TrialRun
from .trials import TrialRunner


class CatchFinder:
    def __init__(self, runner: TrialRunner, mutant: str) -> None:
        self._runner = runner
        self.evidence = Evidence(mutant)

    def learn(self, finding: Finding) -> None:
        self._runner.learn(finding)
        self.evidence = self.evidence.learn(finding)

    async def among(
        self,
        tests: tuple[str, ...] | None,
        fresh: bool = False,
        until: Callable[[], bool] | None = None,
        is_urgent: bool = False,
        is_in_order: bool = False,
    ) -> None:
        """Runs the tests (None for all) with the mutant. With `until`, it stops after a catch that makes that true.

        `is_in_order` says that each test has before it all those that could matter to it. That goes without saying
        for the suite's first tests.
        """
        trial = Trial(Purpose.SEARCH, tests, frozenset([self.evidence.mutant]), fresh=fresh, is_urgent=is_urgent)
        is_in_order = is_in_order or opens_the_suite(tests, self._runner.known)
        async for run in self._runner.run_to_end(replace(trial, stop_at_failure=until is not None)):
            self.evidence = self.evidence.after(run)
            if is_in_order:
                self.learn(read_in_order(run, self.evidence))
            if not (is_in_order and shows_nothing_new(run, self.evidence, self._runner.known)):
                for part in to_follow_up(run, self._runner.known):
                    if control := control_for(part, fresh, self._runner.known):
                        await self._follow_up(part, control)
            self.evidence = replace(self.evidence, tried=self.evidence.tried.union(run.outcomes))
            if until and until():
                return
            # Only a crash excuses going on in another process.
            is_in_order = is_in_order and until is None

    async def prove(self) -> None:
        """Finds the best catch that stands. Those that do not are struck out on the way."""
        runner = self._runner
        while not noop_doubt(self.evidence, runner.known) and (step := next_experiment(self.evidence, runner.known)):
            self.learn(await runner.conduct(step))

    async def _follow_up(self, run: TrialRun, control: Control) -> None:
        runner = self._runner
        came_first = runner.has_control(control)
        control_run = await runner.control(control, run.trial.is_urgent)
        reading = read_failures(run, self.evidence.mutant, control, control_run, runner.known, came_first)
        self.learn(reading.finding)
        for test in reading.try_elsewhere:
            if test not in self.evidence.failed_control:
                self.evidence = replace(self.evidence, failed_control=self.evidence.failed_control | {test})
                if passing := await runner.passing_control(test, control.up_to(test), control_run):
                    await self._try_after_earlier(test, passing)
        if reading.needs_whole_suite and not self.evidence.met_whole_suite:
            self.evidence = replace(self.evidence, met_whole_suite=True)
            await self.among(runner.baseline.runnable, control.fresh)
        if reading.try_again:
            await self.among(reading.try_again.tests, reading.try_again.fresh)

    async def _try_after_earlier(self, test: str, passing: Control) -> None:
        tried = None
        while test not in self.evidence.catches and (tests := way_to(test, passing, self.evidence)) != tried:
            await self.among(tried := tests, passing.fresh)
