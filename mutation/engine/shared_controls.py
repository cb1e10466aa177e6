"""Lets trials with every pass on share one run, where any trial costs a run of the whole suite."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from ..model.trial import Trial, TrialRun

# It waits for a job for the first trial, and then runs the one that its second argument gives.
RunLate = Callable[[Trial, Callable[[], Trial]], Awaitable[TrialRun]]


@dataclass
class _Gathering:
    """A run that is waiting for its job, and the tests of the trials that have joined it."""

    conditions: Trial  # without tests
    tests: set[str] = field(default_factory=set)
    run: asyncio.Task[TrialRun] = field(init=False)


class SharedControls:
    """Answers many trials without a mutant by one run.

    A trial joins only a run that has not begun. So its answer still comes after whatever made it ask, as a proof needs.
    """

    def __init__(self, run_late: RunLate, order: Callable[[], tuple[str, ...]]) -> None:
        """`order` gives all the tests, as the suite has them."""
        self._run_late = run_late
        self._order = order
        self._waiting: list[_Gathering] = []

    async def run(self, trial: Trial) -> TrialRun | None:
        """The trial's part of a shared run. None if that lacks one of its tests, so that it must run by itself."""
        conditions = replace(trial, tests=(), is_urgent=False)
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
