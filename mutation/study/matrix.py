"""From a started lab to a result."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ..catalog import Mutant, Pass
from ..lab.lab import Lab
from ..progress import Progress
from ..result import MutantResult, PassResult, Result
from ..trials import Remark, Seen
from ..words import How, Kind
from .bench import Bench
from .lines import excerpts_of, lines_of, statements_of
from .markers import broken_claims, claims
from .noops import learn_noops
from .observations import Observations
from .search import Depth, Search
from .verdicts import judge
from .watching import watch

# Given what was watched, the passes to leave out, each with its reason.
Omission = Callable[[Observations], dict[str, str]]


class Matrix:
    """Keeps what it has found when it is cancelled, so that `result` always has an answer."""

    def __init__(self, lab: Lab, mutants: Sequence[Mutant], progress: Progress) -> None:
        self._lab = lab
        self._mutants = list(mutants)
        self._progress = progress
        self._left_out: dict[str, str] = {}
        self._statements: dict[str, frozenset[int]] = {}
        self._is_whole = False
        self._checks_markers = True
        self.seen = Observations({})
        self.bench = Bench(lab, self.seen)
        self._search = Search(self.bench, self._mutants, {})

    async def fill(
        self, depth: Depth, deadline: float | None = None, omit: Omission | None = None, markers: bool = True
    ) -> Result:
        """`deadline` is on the event loop's clock."""
        self._lab.scheduler.is_hurried = deadline is not None
        self._checks_markers = markers
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._fill(depth, deadline is not None, omit)
        finally:
            self.bench.cancel_pending()
        self._lab.tracked.check(thoroughly=bool(self.seen.outcomes))
        return self._result()

    async def _fill(self, depth: Depth, is_hurried: bool, omit: Omission | None) -> None:
        lab = self._lab
        files = {span.file for m in self._mutants for span in lab.catalog.pass_named[m.pass_name].own_code}
        self.seen, self._statements = await asyncio.gather(
            watch(lab, self._progress, split=depth is not Depth.EXHAUSTIVE), asyncio.to_thread(statements_of, files)
        )
        lab.noops = learn_noops(lab.catalog, self.seen.notes)
        self.bench = Bench(lab, self.seen)
        self._left_out = omit(self.seen) if omit else {}
        self._mutants = [mutant for mutant in self._mutants if mutant.pass_name not in self._left_out]
        claimed = claims(lab.collection.marks, lab.catalog, lab.config.mutants)[0] if self._checks_markers else {}
        self._search = Search(self.bench, self._mutants, claimed)
        if is_hurried and depth is Depth.ALL:  # the verdicts matter more than the lists
            await self._search.run(Depth.FIRST, self._progress)
        await self._search.run(depth, self._progress)
        if self.bench.has_met_collision:  # any earlier failure may have been one too
            self._search = Search(self.bench, self._mutants, claimed)
            await self._search.run(depth, self._progress)
        self._is_whole = depth in (Depth.ALL, Depth.EXHAUSTIVE)

    def judged(self) -> dict[str, MutantResult]:
        lab, evidence = self._lab, self._search.evidence
        return {
            m.name: judge(
                m, lab.catalog.pass_named[m.pass_name], self.seen, evidence[m.name], self.bench.flaky, lab.config.root
            )
            for m in self._mutants
        }

    def _result(self) -> Result:
        lab, seen, judged = self._lab, self.seen, self.judged()
        claimed, broken = claims(lab.collection.marks, lab.catalog, lab.config.mutants)
        for name, tests in claimed.items():
            if name in judged and self._search.evidence[name].is_settled:
                broken += broken_claims(judged[name], tests, seen)
        names = {mutant.pass_name for mutant in self._mutants}
        skipped = {m.name: f"skipped: {reason}" for m, reason in lab.catalog.skipped if m.pass_name in names}
        return Result(
            passes={p.name: self._pass_result(p, judged) for p in lab.catalog.passes if p.name in judged},
            complete=self._is_whole and len(judged) == len(lab.catalog.mutants),
            cut_short=not self._is_whole,
            red=tuple(sorted(seen.red - self.bench.flaky)),
            flaky=tuple(sorted(self.bench.flaky)),
            tests={test: round(seen.outcomes[test].seconds, 4) for test in sorted(seen.outcomes)},
            broken_markers=tuple(sorted(broken, key=lambda m: (m.test, m.mutant))) if self._checks_markers else (),
            cover_for_each_other=tuple(self._search.covers),
            left_out={**self._left_out, **skipped},
            warnings=tuple(self._warnings(names)),
            order=tuple(lab.catalog.pass_named),
        )

    def _pass_result(self, found: Pass, judged: dict[str, MutantResult]) -> PassResult:
        off, seen = judged[found.name], self.seen
        others = (
            judged.get(mutant.name)
            for mutant in self._lab.catalog.mutants_of([found.name])
            if mutant.kind is not Kind.OFF
        )
        direct = set(seen.tests_where(found.name, Seen.DIRECT)) - set(seen.tests_where(found.name, Seen.WIRED))
        return PassResult(
            **vars(off),
            mutants=tuple(filter(None, others)),
            lines=lines_of(found, self._statements, seen.lines, self._lab.config.root),
            code=excerpts_of(found, self._lab.config.root),
            example=seen.examples.get(found.name),
            direct=tuple(test for test in off.caught_by if test in direct and self._lab.catalog.pipelines),
        )

    def _warnings(self, passes: set[str]) -> Iterator[str]:
        unseen = {n.pass_name: n.text for n in self.seen.notes if isinstance(n, Remark) and n.about is Seen.BLIND}
        for name, cause in sorted(unseen.items()):
            if name in passes and not self.seen.tests_where(name, Seen.FIRED):
                yield f"Whether {name} fires could not be seen: {cause}."
        named = [found for found in self._lab.catalog.passes if found.spec.names and found.name in passes]
        if len(named) > 1 and not any(self._search.evidence[found.name].catches for found in named):
            yield "No named pass was caught. Check that its switch really reaches the compiler in these tests."
        for found in named:
            hows = {catch.how for catch in self._search.evidence[found.name].catches.values()}
            if found.is_unchecked and hows and How.ASSERTION not in hows:
                yield f"Without {found.name} tests only break, as if the compiler refused that name. Set `known`."
        if self.seen.by_structure:
            yield "Printing an IR changed what a test did, so IRs were compared by their attributes."
        if self.bench.has_met_collision:
            yield "Tests got in each other's way, so trials ran one at a time. Set `jobs = 1` to save the retries."
