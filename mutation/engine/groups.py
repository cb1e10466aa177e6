"""Trials with many mutants on at once, for what is unlikely to fail, and the bisection of what does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..decide.failure import amiss
from ..decide.plan import all_off_parts, whole_files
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
from ..model.trial import Event, Outcome, Trial
from .catches import CatchFinder
from .trials import TrialRunner, together

_LONG_SECONDS = 120
_MAY_BE_CUT = (
    "the uncaught passes need most of the suite in one piece; "
    "if no test depends on another file's, independent_files = true shares that among the jobs"
)


class GroupTrials:
    def __init__(self, runner: TrialRunner, finders: Mapping[str, CatchFinder]) -> None:
        self._runner = runner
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
        baseline, suite = self._runner.baseline, self._runner.suite
        if has_end_checks(self._runner.known):  # which only the whole session can pass
            parts = [baseline.runnable]
        elif suite.has_independent_files:
            parts = whole_files(baseline.runnable, baseline, suite.jobs, suite.runner.file_of)
        else:
            reaching = {test for mutant in mutants for test in baseline.tests_where(mutant, Event.REACHED)}
            parts = all_off_parts(reaching, baseline, suite.jobs)
            if len(parts) < suite.jobs and baseline.cost(parts[0]) > _LONG_SECONDS:
                self._runner.progress.tell(_MAY_BE_CUT)
        failing = await together(self._up_to_last_failure(mutants, part) for part in parts)
        if suite.has_independent_files:
            failing = [tuple(chain.from_iterable(failing))]
        # A test may have failed only for want of one that its part left out.
        elif any(failing) and parts != [baseline.runnable]:
            failing = [await self._up_to_last_failure(mutants, baseline.runnable)]
        return await self._bisect(mutants, failing[0]) if failing[0] else []

    async def _up_to_last_failure(self, mutants: Sequence[str], tests: tuple[str, ...]) -> tuple[str, ...]:
        """Empty where none of the tests fails."""
        failed: list[Outcome] = []
        async for run in self._runner.run_to_end(all_off_trial(mutants, tests)):
            for finder in map(self._finders.__getitem__, mutants):
                finder.evidence = finder.evidence.after(run)
            failed += amiss(run, self._runner.known)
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
