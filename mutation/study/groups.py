"""Trials with many mutants on at once, for what is unlikely to fail, and the bisection of what does."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..trials import Seen, Trial, TrialRun
from . import planning
from .bench import Bench, Setting
from .evidence import Evidence

Groups = dict[str, list[str]]  # each test's mutants

_FEW_ENOUGH = 2  # mutants, to try one by one


async def suspects_among_idle(bench: Bench, evidence: Mapping[str, Evidence], groups: Groups) -> Groups:
    """Runs each test once with all the mutants that are idle in it. Gives those that need a closer look."""
    suspects: Groups = defaultdict(list)

    async def narrow(groups: Groups) -> None:
        tests = sorted(groups, key=bench.seen.position.__getitem__)
        runs = await asyncio.gather(*(run_all(batch, groups) for batch in planning.batches(tests, bench.seen)))
        halves: tuple[Groups, Groups] = {}, {}
        for test in (test for failed in runs for test in failed):
            mutants = groups[test]
            if len(mutants) <= _FEW_ENOUGH:
                for mutant in mutants:
                    suspects[mutant].append(test)
            else:
                halves[0][test], halves[1][test] = mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]
        await asyncio.gather(*(narrow(half) for half in halves if half))

    async def run_all(tests: tuple[str, ...], groups: Groups) -> list[str]:
        failed = []
        while tests:
            run = await bench.run(Trial(tests, mutants_by_test={test: frozenset(groups[test]) for test in tests}))
            for test, outcome in run.outcomes.items():
                if outcome.failed and test in groups:
                    failed.append(test)
                for mutant in groups.get(test, ()):
                    if not outcome.failed and outcome.saw(mutant, Seen.SWITCHED):
                        evidence[mutant].switched_in.add(test)
            tests = run.rest
        return failed

    await narrow(groups)
    return {mutant: sorted(tests, key=bench.seen.position.__getitem__) for mutant, tests in suspects.items()}


class Sweep:
    """The whole suite with every uncaught mutant on. It finds tests that only read what an earlier one compiled."""

    def __init__(self, bench: Bench, evidence: Mapping[str, Evidence]) -> None:
        self._bench = bench
        self._evidence = evidence
        self.culprits: list[str] = []  # mutants that fail a test by themselves
        self.covers: list[tuple[str, ...]] = []

    async def run(self, mutants: Sequence[str]) -> None:
        seen = self._bench.seen
        reaching = {test for mutant in mutants for test in seen.tests_where(mutant, Seen.REACHED)}
        parts = planning.sweep_parts(reaching, seen, self._bench.lab.jobs)
        failures = await asyncio.gather(*(self._failures(mutants, part) for part in parts))
        tests, failed = parts[0], failures[0]
        # A test may have failed only for want of one that its part left out.
        if any(failures) and parts != [seen.runnable]:
            tests = seen.runnable
            failed = await self._failures(mutants, tests)
        if failed:
            await self._bisect(list(mutants), _up_to_last(tests, failed))

    async def _control(self, tests: tuple[str, ...], failed: Sequence[str]) -> TrialRun:
        return await self._bench.control(Setting(_up_to_last(tests, failed)))

    async def _failures(self, mutants: Sequence[str], tests: tuple[str, ...]) -> list[str]:
        failed = []
        while tests:
            run = await self._bench.run(Trial(tests, frozenset(mutants)), urgent=True)
            for mutant in mutants:
                self._evidence[mutant].note_switches(run)
            failed += [test for test, o in run.outcomes.items() if o.failed and self._bench.is_usable(test)]
            tests = run.rest
        return failed

    async def _bisect(self, mutants: list[str], tests: tuple[str, ...]) -> None:
        """`mutants` together fail one of the tests."""
        if len(mutants) == 1:
            self.culprits += mutants
            return
        halves = mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]
        failures = await asyncio.gather(*(self._failures(half, tests) for half in halves))
        if any(failures):
            await asyncio.gather(
                *(self._bisect(h, tests) for h, failed in zip(halves, failures, strict=True) if failed)
            )
            return
        needed = mutants
        for mutant in mutants:
            others = [other for other in needed if other != mutant]
            if len(others) > 1 and await self._failures(others, tests):
                needed = others
        failed = await self._failures(needed, tests)
        if failed and all(map((await self._control(tests, failed)).passes, failed)):
            self.covers.append(tuple(needed))


def _up_to_last(tests: tuple[str, ...], failed: Sequence[str]) -> tuple[str, ...]:
    return tests[: tests.index(failed[-1]) + 1] if failed[-1] in tests else tests
