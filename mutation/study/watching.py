"""Runs the whole suite once, without mutants, to see what each test does."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..errors import NoAnswerError
from ..lab.following import Live
from ..lab.lab import Lab
from ..lab.scheduler import Company
from ..lab.supervisor import Limits
from ..progress import Progress
from ..trials import Conduct, Outcome, Status, Trial, TrialRun
from .observations import Observations, observe

WATCH_SECONDS = 1800.0  # for one test, where no `timeout` is configured
_FORK_IDLE_SECONDS = 10.0  # a fork that does nothing for this long has probably lost a thread
_WORTH_SPLITTING_SECONDS = 0.4
_LEAST_TEST_SECONDS = 0.001  # what a runner takes for a test that does nothing
_POLL_SECONDS = 0.05


async def watch(lab: Lab, progress: Progress, split: bool = True) -> Observations:
    lab.require_tests()
    # One run of a command answers for all of its tests, so there is nothing to take over.
    seen = await _Watch(lab, progress).run(split and lab.forkable and lab.config.runner != "command")
    if seen.red & seen.outcomes.keys():
        seen = await _look_into_red(lab, progress, seen)
    if not any(outcome.status is Status.PASSED for outcome in seen.outcomes.values()):
        first = next((f"; {o.test} fails with {o.message}" for o in seen.outcomes.values() if o.failed), "")
        raise NoAnswerError(f"no test passes, with every pass on{first}")
    lab.tracked.accept_plain_run()
    return seen


async def _look_into_red(lab: Lab, progress: Progress, first: Observations) -> Observations:
    """A failure may come from splitting the run, from looking at IRs, or from chance."""
    if first.was_split:
        first = await _Watch(lab, progress).run(split=False)
    red = tuple(test for test in first.runnable if test in first.red)
    if not red:
        return first
    again = await lab.run(Trial(red), watch_limits(lab), company=Company.NONE)
    recovered = {test for test in red if again.passes(test)}
    if not recovered:
        return first
    second = await _Watch(lab, progress).run(split=False)
    flaky = first.red ^ second.red
    if any(first.outcomes[test].seen for test in recovered & second.red):
        third = await _Watch(lab, progress, by_structure=True).run(split=False)
        if recovered & second.red - third.red:
            confirmed = await _Watch(lab, progress, by_structure=True).run(split=False)
            return replace(third, flaky=flaky | (third.red ^ confirmed.red), by_structure=True)
    return replace(second, flaky=flaky)


def watch_limits(lab: Lab, is_fork: bool = False) -> Limits:
    # `timeout` is for mutants. Only a test that passes it by far, and unmutated, is taken for hung.
    seconds = max(60.0, 10 * lab.config.timeout) if lab.config.timeout else WATCH_SECONDS
    return Limits(lambda _: seconds, idle_seconds=_FORK_IDLE_SECONDS if is_fork else math.inf)


@dataclass
class _Stretch:
    """Tests that follow each other in the suite, for one process. Its end moves up when another takes some over."""

    tests: Sequence[str]
    is_fork: bool
    live: Live = field(default_factory=Live)

    def seconds_left(self) -> float:
        done = len(self.live.outcomes)
        if self.live.started is None or done + 1 >= len(self.tests):
            return 0.0
        elapsed = time.monotonic() - self.live.started
        set_up = max((outcome.shared_seconds for outcome in self.live.outcomes.values()), default=0.0)
        if elapsed < _WORTH_SPLITTING_SECONDS / 2:
            return _LEAST_TEST_SECONDS * (len(self.tests) - done)
        return (elapsed - set_up) / (done + 1) * (len(self.tests) - done - 1) - 2 * set_up

    def give_up_half(self) -> Sequence[str]:
        assert self.live.board
        cut = (len(self.live.outcomes) + len(self.tests) + 1) // 2
        self.live.board.limit = cut
        self.tests, taken = self.tests[:cut], self.tests[cut:]
        return taken


class _Watch:
    """A fresh process starts on the whole suite. Whenever a job is free, a fork takes the far half of what is left."""

    def __init__(self, lab: Lab, progress: Progress, by_structure: bool = False) -> None:
        self._lab = lab
        self._progress = progress
        self._by_structure = by_structure
        self._runs: list[TrialRun] = []
        self._may_split = False

    async def run(self, split: bool) -> Observations:
        lab = self._lab
        self._may_split = split
        self._progress.stage("Watching the tests", len(lab.collection.tests))
        first = _Stretch(lab.collection.tests, is_fork=False)
        was_split = False
        async with asyncio.TaskGroup() as group:
            running = {group.create_task(self._run(first)): first}
            while running:
                await asyncio.wait(running, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                running = {task: stretch for task, stretch in running.items() if not task.done()}
                if self._may_split and 0 < len(running) < lab.jobs:
                    longest = max(running.values(), key=_Stretch.seconds_left)
                    if longest.seconds_left() > _WORTH_SPLITTING_SECONDS:
                        taken = _Stretch(longest.give_up_half(), is_fork=True)
                        running[group.create_task(self._run(taken))] = taken
                        was_split = True
        seen = observe(lab.collection, self._runs, lab.collection_notes, lab.collection_lines, lab.pool_seconds)
        return replace(seen, was_split=was_split)

    async def _run(self, stretch: _Stretch) -> None:
        is_opening = not stretch.is_fork
        while stretch.tests:
            stretch.live = Live(self._on_outcome)
            trial = Trial(tuple(stretch.tests), watch=True, by_structure=self._by_structure)
            limits = watch_limits(self._lab, stretch.is_fork)
            run = await self._lab.run(trial, limits, fresh=not stretch.is_fork, live=stretch.live)
            self._runs.insert(0 if is_opening else len(self._runs), run)
            is_opening = False
            rest = set(run.rest)
            stretch.tests = [test for test in stretch.tests if test in rest]
            last = next(reversed(stretch.live.outcomes.values()), None)
            if stretch.is_fork and last and last.ended_process:
                # Perhaps only because it is a fork, so a fresh process takes over.
                self._runs[-1] = replace(run, outcomes={t: o for t, o in run.outcomes.items() if o is not last})
                stretch.tests, stretch.is_fork, self._may_split = [last.test, *stretch.tests], False, False

    def _on_outcome(self, outcome: Outcome) -> None:
        self._progress.advance()
        if outcome.failed or outcome.conduct & Conduct.SHARES:
            self._may_split = False
