"""Runs the trials that have many mutants on at once, and bisects those that fail. `decide.groups` says why."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ..decide.evidence import Ran, SwitchedIn
from ..decide.failure import unexpected_failures
from ..decide.groups import (
    Groups,
    all_off_trial,
    idle_trials,
    narrowed,
    needing_a_closer_look,
    smallest_cover,
    switched_and_passed,
)
from ..decide.minimize import halves
from ..decide.session_end import has_end_checks
from ..model.trial import Priority, Trial
from .catches import CatchFinder
from .order import OrderCheck
from .trials import TrialRunner, together


class PartOfAllOff(NamedTuple):
    """Some consecutive tests, as they ran with all the uncaught mutants on."""

    tests: tuple[str, ...]
    detours: frozenset[str]  # the tests that also ran with a caught mutant
    failures: Sequence[str]


class GroupTrials:
    """Narrows a group of mutants down to those that deserve trials of their own."""

    def __init__(self, trials: TrialRunner, finders: Mapping[str, CatchFinder], order: OrderCheck) -> None:
        """`finders` hold each mutant's evidence. `order` confirms other catches during runs of the suite."""
        self._trials = trials
        self._order = order
        self._finders = finders
        self.covers: list[tuple[str, ...]] = []  # mutants that fail a test only together

    async def suspects_among_idle(self, groups: Groups, priority: Priority) -> dict[str, tuple[str, ...]]:
        """Runs each test once with all the mutants that are idle in it. Gives each mutant's tests for a closer look."""
        suspects: dict[str, list[str]] = defaultdict(list)

        async def narrow(groups: Groups) -> None:
            trials = [replace(trial, priority=priority) for trial in idle_trials(groups, self._trials.known)]
            failures = await together(map(self._run_idle_trial, trials))
            small, parts = narrowed({test: groups[test] for test in chain.from_iterable(failures)})
            for test, mutants in small.items():
                for mutant in mutants:
                    suspects[mutant].append(test)
            await together(map(narrow, parts))

        await narrow(groups)
        return {mutant: self._trials.baseline.in_order(tests) for mutant, tests in suspects.items()}

    async def _run_idle_trial(self, trial: Trial) -> list[str]:
        """Runs tests with all their idle passes off, and gives those that failed or still ran one of those passes."""
        failed = []
        async for run in self._trials.run_to_end(trial):
            failed += needing_a_closer_look(run)
            for mutant, tests in switched_and_passed(run).items():
                self._finders[mutant].learn(SwitchedIn(tests))
        return failed

    async def run_all_off(self, mutants: Sequence[str]) -> list[PartOfAllOff]:
        """Runs the suite with all the mutants on, in parts where it may be cut.

        On the way, other mutants' catches are confirmed by detours (an extra run of one test with one mutant), which
        spares them a run of the suite.
        """
        everything = self._trials.baseline.runnable
        # Only the whole session can pass the checks at its end.
        parts = [everything] if has_end_checks(self._trials.known) else self._order.parts(everything)

        async def run_part(tests: tuple[str, ...]) -> PartOfAllOff:
            trial = self._order.with_detours(all_off_trial(mutants, tests))
            return PartOfAllOff(tests, frozenset(trial.detours), await self._failures(trial))

        return await together(map(run_part, parts))

    async def culprits(self, mutants: Sequence[str], parts: Sequence[PartOfAllOff]) -> list[str]:
        """Of the mutants that were all on in these `parts` of the suite, gives those that fail a test by themselves."""
        failing = await together(self._failing_without_detours(mutants, part) for part in parts)
        tests = tuple(chain.from_iterable(failing))
        return await self._bisect(mutants, tests) if tests else []

    async def _failing_without_detours(self, mutants: Sequence[str], part: PartOfAllOff) -> tuple[str, ...]:
        """The tests of a part as far as the last that fails with all the mutants on. Empty if none does."""
        tests, failures = part.tests, part.failures
        if not failures or not part.detours:
            return _up_to_last(tests, failures)
        # A test may have failed by what a detour left behind, so the trial runs again without. A test that failed right
        # after its own detour has likely read that one's result from a cache, and a later test may have passed by it.
        may_have_filled_cache = not part.detours.isdisjoint(failures)
        return await self._up_to_last_failure(mutants, tests if may_have_filled_cache else _up_to_last(tests, failures))

    async def _up_to_last_failure(self, mutants: Sequence[str], tests: tuple[str, ...]) -> tuple[str, ...]:
        """Runs the tests with all the mutants on, and gives them as far as the last that fails. Empty if none does."""
        return _up_to_last(tests, await self._failures(all_off_trial(mutants, tests)))

    async def _failures(self, trial: Trial) -> list[str]:
        """Runs a trial with many mutants on, and gives the tests and files that fail, in their order."""
        failures = []
        async for run in self._trials.run_to_end(trial):
            self._order.take_in(run, trial.tests or ())
            for mutant in trial.mutants:
                self._finders[mutant].learn(Ran(run))
            failures += [failure.test for failure in unexpected_failures(run, self._trials.known)]
        return failures

    async def _bisect(self, mutants: Sequence[str], tests: tuple[str, ...]) -> list[str]:
        """Of mutants that together fail one of the tests, finds those that do so alone.

        Where neither half fails, some of them do each other's work, and those are noted in `covers`.
        """
        if len(mutants) == 1:
            return list(mutants)
        parts = halves(mutants)
        failing = await together(self._up_to_last_failure(part, tests) for part in parts)
        if not any(failing):
            if cover := await self._trials.conduct(smallest_cover(mutants, tests, self._trials.known)):
                self.covers.append(cover)
            return []
        found = await together(self._bisect(part, tests) for part, fails in zip(parts, failing, strict=True) if fails)
        return list(chain.from_iterable(found))


def _up_to_last(tests: tuple[str, ...], failures: Sequence[str]) -> tuple[str, ...]:
    """The tests as far as the last of the failures: none if nothing failed, and all if that is not one of them."""
    if not failures:
        return ()
    last = failures[-1]
    return tests[: tests.index(last) + 1] if last in tests else tests
