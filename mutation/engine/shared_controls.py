"""Lets trials with every pass on share one run: identical ones, and any where each costs a run of the whole suite.

A trial joins only a run that has not begun. So its answer still comes after whatever made it ask, as a proof needs.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from ..model.trial import Priority, Trial, TrialRun

# It waits for a job for the first trial, and then runs the one that its second argument gives.
RunLate = Callable[[Trial, Callable[[], Trial]], Awaitable[TrialRun]]
# It runs a trial once or twice, and calls its argument as soon as that has a job.
Attempts = Callable[[Callable[[], None]], Coroutine[Any, Any, list[TrialRun]]]


class IdenticalRuns:
    """Answers identical trials by one run, as when many mutants have the same catcher."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, asyncio.Task[list[TrialRun]]] = {}

    def is_waiting(self, key: Hashable) -> bool:
        """Whether a trial with this key waits for a job, so that another could join it."""
        task = self._waiting.get(key)
        return task is not None and not task.done() and not task.cancelling()

    async def run(self, key: Hashable, attempts: Attempts) -> list[TrialRun]:
        """Gives the runs of the waiting trial with this key, or else those that `attempts` makes."""

        def close() -> None:
            self._waiting.pop(key, None)

        if not self.is_waiting(key):
            self._waiting[key] = asyncio.create_task(attempts(close))
        return await self._waiting[key]


@dataclass
class _Gathering:
    """A run that is waiting for its job, and the tests of the trials that have joined it."""

    conditions: Trial  # without tests
    tests: set[str] = field(default_factory=set)
    run: asyncio.Task[TrialRun] = field(init=False)


class SharedControls:
    """Answers many trials without a mutant by one run of all their tests."""

    def __init__(self, run_late: RunLate, order: Callable[[], tuple[str, ...]]) -> None:
        """`order` gives all the tests, as the suite has them."""
        self._run_late = run_late
        self._order = order
        self._waiting: list[_Gathering] = []

    async def run(self, trial: Trial) -> TrialRun | None:
        """The trial's part of a shared run. None if that lacks one of its tests, so that it must run by itself."""
        conditions = replace(trial, tests=(), priority=Priority.VERDICT)
        joinable = (other for other in self._waiting if other.conditions == conditions and not other.run.cancelling())
        gathering = next(joinable, None)
        if gathering is None:
            gathering = _Gathering(conditions)
            gathering.run = asyncio.create_task(self._run_for_all(gathering, trial))
            self._waiting.append(gathering)
        tests = trial.tests or ()
        gathering.tests.update(tests)
        return _part_of(await gathering.run, tests)

    async def _run_for_all(self, gathering: _Gathering, first: Trial) -> TrialRun:
        """Waits for a job, and runs the tests of all the trials that have joined by then."""

        def close() -> None:
            self._waiting = [other for other in self._waiting if other is not gathering]

        def for_all() -> Trial:
            close()
            return replace(first, tests=tuple(test for test in self._order() if test in gathering.tests))

        try:
            return await self._run_late(first, for_all)
        finally:
            close()


def _part_of(shared: TrialRun, tests: tuple[str, ...]) -> TrialRun | None:
    """The run as if only these tests had been asked for. None unless it has them all."""
    if not shared.outcomes.keys() >= set(tests):
        return None
    outcomes = shared.files | {test: shared.outcomes[test] for test in tests}
    return replace(shared, trial=replace(shared.trial, tests=tests), outcomes=outcomes, rest=())
