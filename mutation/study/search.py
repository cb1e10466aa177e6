"""The order of work: suspects, idle tests, proofs, and a last sweep for what is still uncaught."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from enum import Enum, auto
from itertools import starmap

from ..catalog import Mutant
from ..progress import Progress
from ..trials import Seen
from ..words import How, Kind
from . import planning
from .bench import Bench
from .evidence import Evidence
from .groups import Groups, Sweep, suspects_among_idle
from .hunting import Hunt
from .planning import Batch
from .proving import prove
from .verdicts import noop_doubt

_MOST_RETRIES = 20


class Depth(Enum):
    """When the search for a mutant's catchers ends."""

    FIRST = auto()
    ASSERTION = auto()  # at the first that fails by an assertion
    ALL = auto()
    EXHAUSTIVE = auto()  # every test, in a fresh process for each mutant


async def together(work: Iterable[Awaitable[None]]) -> None:
    """Like `gather`, but the first error cancels the rest."""
    tasks = [asyncio.ensure_future(part) for part in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


class Search:
    def __init__(self, bench: Bench, mutants: Sequence[Mutant], marked: Mapping[str, Sequence[str]]) -> None:
        """`marked` are the tests that claim to catch each mutant. They run at any depth."""
        self._bench = bench
        self._catalog = bench.lab.catalog
        self._marked = marked
        self.evidence = {mutant.name: Evidence(mutant.name) for mutant in mutants}
        self.covers: list[tuple[str, ...]] = []
        self._mutants = [m for m in mutants if not self._catalog.pass_named[m.pass_name].obstacle]
        self._hunts = {name: Hunt(bench, evidence) for name, evidence in self.evidence.items()}
        self._swept: set[str] = set()
        self._depth = Depth.ALL
        self._tried_out: set[str] = set()  # mutants whose suspects have all run
        self._news = asyncio.Event()  # a mutant may have got a catcher, or run out of suspects

    async def run(self, depth: Depth, progress: Progress) -> None:
        """Can be called again with a greater depth, and goes on from what is known."""
        self._depth = depth
        seen = self._bench.seen
        plans = {
            m.name: planning.plan(m, self._catalog.pass_named[m.pass_name], seen, self._shares_with_off(m))
            for m in self._mutants
        }
        progress.stage("Switching passes off", len(self._mutants))

        self._tried_out = set()
        wanted = {name: plan.suspects for name, plan in plans.items() if not self._runs_whole_suite(name)}
        batches = self._batches(wanted) if depth is Depth.ALL else {}

        async def try_suspects(mutant: Mutant) -> None:
            await self._try_suspects(mutant, plans[mutant.name], batches.get(mutant.name, ()))
            self._tried_out.add(mutant.name)
            self._news.set()
            progress.advance()

        if depth is Depth.ALL:
            idle = asyncio.ensure_future(self._try_idle(plans))
            await together([*map(try_suspects, self._mutants), idle, self._sweep_early(plans, idle)])
            for mutant in self._mutants:
                self._take_over_from_off(mutant, plans[mutant.name].as_off)
        else:
            await together(map(try_suspects, self._mutants))
            await self._try_idle(plans)
        progress.stage("Confirming")
        # A proof that falls can leave a mutant uncaught, which then needs the sweep after all.
        await together([self._sweep(), *map(self._prove, self._mutants)])
        await self._sweep()
        await together(self._retry_unswitched(m, plans[m.name]) for m in self._mutants)
        await together(map(self._prove, self._mutants))
        for evidence in self.evidence.values():
            evidence.is_settled = True

    def _shares_with_off(self, mutant: Mutant) -> bool:
        return (
            self._depth is Depth.ALL
            and mutant.pass_name in self.evidence
            and not self._runs_whole_suite(mutant.pass_name)
        )

    def _runs_whole_suite(self, mutant: str) -> bool:
        """There is no telling which tests depend on what a pass did at import."""
        return self._depth is Depth.EXHAUSTIVE or self._bench.lab.acts_at_import(frozenset([mutant]))

    def _is_satisfied(self, mutant: str) -> bool:
        hows = [catch.how for catch in self.evidence[mutant].catchers(self._bench.flaky).values()]
        if self._depth is Depth.FIRST:
            return any(how is not How.TIMEOUT for how in hows)  # any other proof is quicker than a timeout's
        return self._depth is Depth.ASSERTION and How.ASSERTION in hows

    async def _try_suspects(self, mutant: Mutant, plan: planning.Plan, batches: Sequence[Batch]) -> None:
        name, evidence, hunt = mutant.name, self.evidence[mutant.name], self._hunts[mutant.name]
        is_condition = mutant.kind in (Kind.GUARD, Kind.BOUNDARY)
        if is_condition and not plan.suspects:
            return
        if self._runs_whole_suite(name):
            if name not in self._swept:
                self._swept.add(name)
                await hunt.among(None, fresh=self._depth is Depth.EXHAUSTIVE)
            return
        await (self._try_all(name, batches) if self._depth is Depth.ALL else self._try_in_turn(name, plan.suspects))
        await hunt.among(tuple(test for test in self._marked.get(name, ()) if test not in evidence.tried))

    def _untried(self, mutant: str, tests: Sequence[str]) -> list[str]:
        return [test for test in tests if test not in self.evidence[mutant].tried]

    def _batches(self, wanted: Mapping[str, Sequence[str]]) -> dict[str, list[Batch]]:
        untried = {mutant: self._untried(mutant, tests) for mutant, tests in wanted.items()}
        return planning.shared_batches(untried, self._bench.seen)

    async def _try_all(self, mutant: str, batches: Sequence[Batch]) -> None:
        async def try_batch(batch: Batch, urgent: bool) -> None:
            await self._hunts[mutant].among(batch, urgent=urgent)
            self._news.set()

        # Until a mutant has a catcher, its trials go ahead of the others', the cheapest first.
        ordered = sorted(batches, key=self._bench.seen.cost)
        await together(try_batch(batch, urgent=True) for batch in ordered[:1])
        is_uncaught = not self.evidence[mutant].catchers(self._bench.flaky)
        await together(try_batch(batch, urgent=is_uncaught) for batch in ordered[1:])

    async def _try_in_turn(self, mutant: str, tests: Sequence[str]) -> None:
        evidence, hunt, seen = self.evidence[mutant], self._hunts[mutant], self._bench.seen
        untried = self._untried(mutant, tests)
        while untried and not self._is_satisfied(mutant):
            for batch in planning.cheapest_first(untried, seen):
                await hunt.among(batch, until=lambda: self._is_satisfied(mutant))
            await self._prove(self._catalog.mutant_named[mutant])
            if evidence.tried.isdisjoint(untried):
                break
            untried = self._untried(mutant, untried)

    async def _try_idle(self, plans: Mapping[str, planning.Plan]) -> None:
        groups: Groups = defaultdict(list)
        for mutant in self._mutants:
            name = mutant.name
            # The sweep will run every test for a mutant that has no catcher yet.
            is_left_to_sweep = self._depth is not Depth.ALL and self._needs_sweep(mutant)
            if not (self._runs_whole_suite(name) or self._is_satisfied(name) or is_left_to_sweep):
                for test in plans[name].idle:
                    groups[test].append(name)
        suspects = await suspects_among_idle(self._bench, self.evidence, groups)
        if self._depth is Depth.ALL:
            await together(starmap(self._try_all, self._batches(suspects).items()))
        else:
            await together(starmap(self._try_in_turn, suspects.items()))

    def _take_over_from_off(self, mutant: Mutant, tests: Sequence[str]) -> None:
        if tests:
            evidence, off = self.evidence[mutant.name], self.evidence[mutant.pass_name]
            evidence.catches.update({test: off.catches[test] for test in tests if test in off.catches})
            evidence.switched_in |= off.switched_in.intersection(tests)
            evidence.spoilt |= off.spoilt.intersection(tests)
            evidence.remarks = {**off.remarks, **evidence.remarks}

    async def _prove(self, mutant: Mutant) -> None:
        evidence = self.evidence[mutant.name]
        if not noop_doubt(evidence, self._bench.seen):
            await prove(self._bench, evidence)

    def _needs_sweep(self, mutant: Mutant) -> bool:
        evidence, seen = self.evidence[mutant.name], self._bench.seen
        return (
            mutant.kind in (Kind.OFF, Kind.UNWIRED)
            and mutant.name not in self._swept
            and not evidence.catchers(self._bench.flaky)
            and Seen.NO_NOOP not in evidence.remarks
            and bool(seen.tests_where(mutant.name, Seen.REACHED))
        )

    async def _sweep_early(self, plans: Mapping[str, planning.Plan], idle: Awaitable[None]) -> None:
        """The sweep is the longest trial, so it starts as soon as it is clear which mutants it is for."""
        for mutant in self._mutants:
            plan = plans[mutant.name]
            pending = {mutant.name, *[mutant.pass_name] * bool(plan.as_off)}
            if plan.idle and not (plan.suspects or plan.as_off):
                await idle
            self._take_over_from_off(mutant, plan.as_off)
            while self._needs_sweep(mutant) and not pending <= self._tried_out:
                self._news.clear()
                await self._news.wait()
                self._take_over_from_off(mutant, plan.as_off)
        await self._sweep()

    async def _sweep(self) -> None:
        uncaught = [mutant for mutant in self._mutants if self._needs_sweep(mutant)]
        self._swept.update(mutant.name for mutant in uncaught)
        if not uncaught:
            return
        # `off` switches all that `unwired` does, so where both are uncaught, one stands for both.
        names = {mutant.name for mutant in uncaught}
        stood_for = [m for m in uncaught if m.kind is Kind.UNWIRED and m.pass_name in names]
        sweep = Sweep(self._bench, self.evidence)
        await sweep.run([mutant.name for mutant in uncaught if mutant not in stood_for])
        self.covers += sweep.covers
        culprits = sweep.culprits + [mutant.name for mutant in stood_for if mutant.pass_name in sweep.culprits]
        await together(self._hunts[name].among(self._bench.seen.runnable) for name in culprits)
        for mutant in stood_for:
            reached = self._bench.seen.tests_where(mutant.name, Seen.REACHED)
            self.evidence[mutant.name].switched_in |= self.evidence[mutant.pass_name].switched_in.intersection(reached)

    async def _retry_unswitched(self, mutant: Mutant, plan: planning.Plan) -> None:
        """A test that did not call the pass again may have used what the test before it left in memory."""
        evidence = self.evidence[mutant.name]
        if evidence.catchers(self._bench.flaky) or self._runs_whole_suite(mutant.name):
            return
        fired = set(self._bench.seen.tests_where(mutant.name, Seen.FIRED | Seen.BLIND))
        reached = (*plan.suspects, *plan.as_off, *plan.idle)
        owed = [test for test in reached if test in fired] or ([] if evidence.switched_in else reached[:1])
        for test in [test for test in owed if test not in evidence.switched_in][:_MOST_RETRIES]:
            await self._hunts[mutant.name].among((test,))
            if test not in evidence.switched_in and self._bench.is_usable(test):
                evidence.unswitched = test
                return
