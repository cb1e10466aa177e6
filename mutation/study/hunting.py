"""Finds the tests that fail with one mutant and pass without it."""

from __future__ import annotations

from collections.abc import Callable

from ..trials import Outcome, Trial, TrialRun, is_test
from ..words import How
from .bench import Bench, Setting
from .evidence import Catch, Evidence, failures_after_switch


class Hunt:
    def __init__(self, bench: Bench, evidence: Evidence) -> None:
        self._bench = bench
        self._evidence = evidence
        self._retried: set[str] = set()

    async def among(
        self,
        tests: tuple[str, ...] | None,
        *,
        fresh: bool = False,
        until: Callable[[], bool] | None = None,
        urgent: bool = False,
    ) -> None:
        """Runs the tests (None for all) with the mutant. With `until`, it stops after a catch that makes that true."""
        evidence = self._evidence
        stop_at_failure = until is not None
        while tests != () and not (until and until()):
            trial = Trial(tests, frozenset([evidence.mutant]), stop_at_failure=stop_at_failure)
            run = await self._bench.run(trial, fresh=fresh, urgent=urgent)
            evidence.note_switches(run)
            evidence.note_remarks(run)
            await self._judge(run, fresh, urgent)
            evidence.tried.update(run.outcomes)
            # A first failure that did not end the search suggests many more, and each would cost two trials.
            tests, stop_at_failure = run.rest, False

    async def _judge(self, run: TrialRun, fresh: bool, urgent: bool) -> None:
        bench, evidence = self._bench, self._evidence
        caused, unprovoked = failures_after_switch(run, evidence.mutant)
        failures = [failure for failure in (*unprovoked, *caused) if bench.is_usable(failure.test)]
        if not failures:
            return
        ran = tuple(filter(is_test, run.outcomes))
        failed = {failure.test for failure in failures}
        end = max((index + 1 for index, test in enumerate(ran) if test in failed), default=0)
        setting = Setting(ran[:end], fresh)
        control_came_first = bench.has_control(setting)
        control = await bench.control(setting, urgent)
        too_early = {failure.test for failure in unprovoked}
        for failure in failures:
            test = failure.test
            assert failure.how
            if not control.passes(test):
                await self._try_elsewhere(test, Setting(Catch(test, failure.how, ran).sequence, fresh), control)
            elif self._was_rushed(failure):
                await self.among(Catch(test, failure.how, ran).sequence, fresh=fresh)
            elif test in too_early:
                bench.flaky.add(test)
            elif test not in evidence.catches or failure.how.rank < evidence.catches[test].how.rank:
                evidence.catches[test] = Catch(test, failure.how, setting.tests, fresh, control_came_first)

    def _was_rushed(self, failure: Outcome) -> bool:
        """Whether a control has since shown that the test takes longer here than it did when watched."""
        return failure.how is How.TIMEOUT and self._bench.time_limit(failure.test) > 1.5 * failure.seconds + 0.5

    async def _try_elsewhere(self, test: str, failed_in: Setting, control: TrialRun) -> None:
        """The test fails here with or without the mutant, so it is tried where it passes."""
        if test in self._retried:
            return
        self._retried.add(test)
        setting = await self._bench.setting_for(test, failed_in, control.outcome_of(test))
        if setting:
            await self.among(setting.tests, fresh=setting.fresh)
        elif test in self._bench.stopped_passing:
            self._evidence.spoilt.add(test)
