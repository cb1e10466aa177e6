"""Trials with many mutants on at once, for what is unlikely to fail, and the bisection of what does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..decide.failure import unexpected_failures
from ..decide.order import Detours
from ..decide.search import (
    Groups,
    all_off_trial,
    halves,
    idle_trials,
    narrowed,
    needing_a_closer_look,
    smallest_cover,
    switched_and_passed,
)
from ..decide.session_end import has_end_checks
from ..model.trial import Outcome, Trial
from .catches import CatchFinder
from .order import OrderCheck
from .trials import TrialRunner, together


class GroupTrials:
    def __init__(self, runner: TrialRunner, finders: Mapping[str, CatchFinder], order: OrderCheck) -> None:
        self._runner = runner
        self._order = order
        self._finders = finders
        self.covers: list[tuple[str, ...]] = []  # mutants that fail a test only together

    async def suspects_among_idle(self, groups: Groups) -> dict[str, tuple[str, ...]]:
        """Runs each test once with all the mutants that are idle in it. Gives each mutant's tests for a closer look."""
        suspects: dict[str, list[str]] = defaultdict(list)

        async def narrow(groups: Groups) -> None:
            failures = await together(map(self._failed_idle, idle_trials(groups, self._runner.known)))
            small, parts = narrowed({test: groups[test] for failed in failures for test in failed})
            for test, mutants in small.items():
                for mutant in mutants:
                    suspects[mutant].append(test)
            await together(map(narrow, parts))

        await narrow(groups)
        return {mutant: self._runner.baseline.in_order(tests) for mutant, tests in suspects.items()}

    async def _failed_idle(self, trial: Trial) -> list[str]:
        failed = []
        async for run in self._runner.run_to_end(trial):
            failed += needing_a_closer_look(run)
            for mutant, tests in switched_and_passed(run).items():
                finder = self._finders[mutant]
                finder.evidence = replace(finder.evidence, switched_in=finder.evidence.switched_in.union(tests))
        return failed

    async def culprits(self, mutants: Sequence[str]) -> list[str]:
        """Runs the suite with all the mutants on. Gives those that fail a test by themselves."""
        everything = self._runner.baseline.runnable
        # Only the whole session can pass the checks at its end.
        parts = [everything] if has_end_checks(self._runner.known) else self._order.parts(everything)
        # The catches of the other mutants get their detours on the way, which spares them a run of their own.
        failing = await together(self._failures_on_the_way(mutants, part) for part in parts)
        tests = tuple(chain.from_iterable(failing))
        return await self._bisect(mutants, tests) if tests else []

    async def _failures_on_the_way(self, mutants: Sequence[str], tests: tuple[str, ...]) -> tuple[str, ...]:
        detours = self._order.detours_among(tests)
        failing = await self._up_to_last_failure(mutants, tests, detours)
        # A test may have failed by what a detour left behind.
        return await self._up_to_last_failure(mutants, failing) if failing and detours else failing

    async def _up_to_last_failure(
        self, mutants: Sequence[str], tests: tuple[str, ...], detours: Detours | None = None
    ) -> tuple[str, ...]:
        """Empty where none of the tests fails."""
        failed: list[Outcome] = []
        async for run in self._runner.run_to_end(replace(all_off_trial(mutants, tests), detours=detours or {})):
            self._order.take_in(run, tests)
            for finder in map(self._finders.__getitem__, mutants):
                finder.evidence = finder.evidence.after(run)
            failed += unexpected_failures(run, self._runner.known)
        return (tests[: tests.index(failed[-1].test) + 1] if failed[-1].test in tests else tests) if failed else ()

    async def _bisect(self, mutants: Sequence[str], tests: tuple[str, ...]) -> list[str]:
        """`mutants` together fail one of the tests."""
        if len(mutants) == 1:
            return list(mutants)
        parts = halves(mutants)
        failing = await together(self._up_to_last_failure(part, tests) for part in parts)
        if not any(failing) and (
            cover := await self._runner.conduct(smallest_cover(mutants, tests, self._runner.known))
        ):
            self.covers.append(cover)
        found = await together(self._bisect(part, tests) for part, fails in zip(parts, failing, strict=True) if fails)
        return list(chain.from_iterable(found))
