"""Runs trials under the limits that the watched run suggests, and remembers the controls."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..lab.lab import Lab
from ..lab.scheduler import Company
from ..lab.supervisor import Limits
from ..trials import Conduct, Outcome, Seen, Trial, TrialRun, file_of, function_of, is_test
from . import planning
from .observations import Observations

_CONTROL_MARGIN_SECONDS = 3.0
_COLLISION = re.compile(r"in use|\block|exists|busy", re.IGNORECASE)


@dataclass(frozen=True)
class Setting:
    """Conditions under which a test passes without a mutant."""

    tests: tuple[str, ...]
    fresh: bool = False


class Bench:
    def __init__(self, lab: Lab, seen: Observations) -> None:
        self.lab = lab
        self.seen = seen
        self.flaky = set(seen.flaky)
        self.stopped_passing: set[str] = set()  # passed when watched, and never since
        self._sharers = set(seen.tests_that(Conduct.SHARES))
        self._seconds = {test: _usual_seconds(outcome) for test, outcome in seen.outcomes.items()}
        # Any test may be the one that starts a shared pool of processes.
        self._pool_seconds = lab.pool_seconds if seen.tests_that(Conduct.SPAWNS) else 0.0
        self._slowest = max(self._seconds.values(), default=0.0)
        self.has_met_collision = False  # from then on, one trial runs at a time
        self._controls: dict[Setting, asyncio.Future[TrialRun]] = {}
        self._settings: dict[str, asyncio.Future[Setting | None]] = {}

    def is_usable(self, test: str) -> bool:
        return test not in self.seen.red and test not in self.flaky

    def usual_seconds(self, test: str) -> float:
        return self._seconds.get(test, self._slowest) if is_test(test) else self.lab.startup_seconds

    def time_limit(self, test: str) -> float:
        config, usual = self.lab.config, self.usual_seconds(test)
        if not is_test(test):
            return planning.TIME_FACTOR * (1 + usual)
        return planning.time_limit(config, usual) + (0.0 if config.timeout else self._pool_seconds)

    async def run(
        self,
        trial: Trial,
        *,
        alone: bool = False,
        fresh: bool = False,
        generous: bool = False,
        patient: bool = False,
        urgent: bool = False,
    ) -> TrialRun:
        """`generous` is a control's time limit, for a trial that is not expected to hang; `patient` is far longer."""
        config = self.lab.config
        generous = generous or not (trial.mutants or trial.mutants_by_test)

        def seconds(test: str) -> float:
            if patient:
                return planning.patient_limit(config, self.usual_seconds(test))
            # Out of its place in the suite, a test may pay for imports and caches that another used to.
            return self.time_limit(test) + generous * (2 * self._slowest + _CONTROL_MARGIN_SECONDS)

        tests = self.seen.runnable if trial.tests is None else trial.tests
        company = Company.NONE if alone else Company.ANY if self._sharers.isdisjoint(tests) else Company.NO_SHARER
        limits = Limits(seconds, planning.memory_limit(config, self.seen.peak_memory))
        # The longest first, so that the jobs end together. Urgent trials come before those, the shortest first.
        priority = 1e6 - self.seen.cost(tests) if urgent else self.seen.cost(tests)
        return await self.lab.run(
            replace(trial, shares_cores=True), limits, company=company, priority=priority, fresh=fresh
        )

    def has_control(self, setting: Setting) -> bool:
        return setting in self._controls or self._was_watched(setting)

    def _was_watched(self, setting: Setting) -> bool:
        return setting.fresh and setting.tests == self.seen.opening[: len(setting.tests)]

    async def control(self, setting: Setting, urgent: bool = False) -> TrialRun:
        """The same trial without a mutant. Mutants that ran the same tests share one."""
        if self._was_watched(setting):
            return TrialRun(self.seen.outcomes)
        if setting not in self._controls:
            self._controls[setting] = asyncio.ensure_future(self._control(setting, urgent))
        return await self._controls[setting]

    async def _control(self, setting: Setting, urgent: bool) -> TrialRun:
        run = await self.run(Trial(setting.tests), fresh=setting.fresh, urgent=urgent)
        for test, outcome in run.outcomes.items():
            if is_test(test) and not outcome.failed:
                self._seconds[test] = max(self._seconds.get(test, 0.0), _usual_seconds(outcome))
        return run

    async def setting_for(self, test: str, failed_in: Setting, failure: Outcome | None) -> Setting | None:
        """For a test that passed when watched and then failed a control: where it does pass, if anywhere."""
        if test not in self._settings:
            self._settings[test] = asyncio.ensure_future(self._find_setting(test, failed_in, failure))
        return await self._settings[test]

    async def _find_setting(self, test: str, failed_in: Setting, failure: Outcome | None) -> Setting | None:
        has_hung = failure is not None and failure.ended_process
        if (
            failure
            and not has_hung
            and (await self.run(Trial(failed_in.tests), alone=True, fresh=failed_in.fresh)).passes(test)
        ):
            return await self._after_varying(test, failed_in, failure)
        earlier = self._up_to(test)
        in_file = tuple(other for other in earlier if file_of(other) == file_of(test))
        forks = [Setting(tests) for tests in ((test,), in_file, earlier)] if self.lab.forkable else []
        fresh = (
            [Setting(tests, fresh=True) for tests in ((test,), earlier)] if self.lab.config.isolation != "fork" else []
        )
        for setting in dict.fromkeys(fresh[:1] + forks + fresh if has_hung else forks + fresh):
            # Not the watched run's word for it: what that left on disk may be why the test fails now.
            if setting != failed_in and (await self._control(setting, urgent=False)).passes(test):
                if setting == Setting((test,), fresh=True):
                    self.lab.forkable = False
                return setting
        self.flaky.add(test)
        self.stopped_passing.add(test)
        return None

    async def _after_varying(self, test: str, setting: Setting, failure: Outcome) -> Setting | None:
        """It passes with nothing else running: it is flaky, or met another trial where the probes cannot see."""
        watched = self.seen.outcomes.get(test)
        may_collide = _COLLISION.search(failure.message) or (watched and watched.conduct & Conduct.SPAWNS)
        if self.lab.jobs > 1 and may_collide and test not in self._sharers:
            self._sharers.update(self.seen.outcomes)
            repeats = [await self.run(Trial(setting.tests), alone=True, fresh=setting.fresh) for _ in range(3)]
            if all(repeat.passes(test) for repeat in repeats):
                self._controls.pop(setting, None)
                self.has_met_collision = True
                return setting
        self.flaky.add(test)
        return None

    def _up_to(self, test: str) -> tuple[str, ...]:
        runnable: Sequence[str] = self.seen.runnable
        cases = [index for index, other in enumerate(runnable) if other == test]
        cases = cases or [index for index, other in enumerate(runnable) if function_of(other) == function_of(test)]
        return (*runnable[: cases[0]], test) if cases else (test,)

    def cancel_pending(self) -> None:
        pending: list[asyncio.Future[Any]] = [*self._controls.values(), *self._settings.values()]
        for future in pending:
            future.cancel()


def _usual_seconds(outcome: Outcome) -> float:
    """Shared fixtures count for less: few run a pass, and a large one would make every hang wait."""
    runs_pass = any(flags & Seen.IN_FIXTURE for flags in outcome.seen.values())
    return outcome.seconds + outcome.shared_seconds * (1 if runs_pass else 2 / planning.TIME_FACTOR)
