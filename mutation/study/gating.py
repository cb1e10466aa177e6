"""The gate's work: prove the lock again, and search the suite for what that leaves open."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..catalog import Catalog, Mutant
from ..files import relative
from ..lab.lab import Lab
from ..lock import Lock
from ..progress import Progress
from ..result import MutantResult, PassResult, Result
from ..shards import WHOLE, Shard
from ..trials import file_of, is_test
from ..words import Kind, Verdict
from .lines import excerpts_of
from .matrix import Matrix
from .reproving import Reproof
from .ruling import Ruling, rule, update
from .search import Depth
from .verdicts import OUT_OF_TIME


@dataclass(frozen=True)
class Gate:
    lock: Lock
    full: bool = False
    updates: bool = False
    accept: str | None = None
    shard: Shard = WHOLE

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        return catalog.mutants_of(self.shard.share_of(catalog.pass_named))

    def _is_searched(self, name: str) -> bool:
        """Whether the suite is searched for a mutant that has no proof to try."""
        return name not in self.lock.gaps or self.full or self.updates

    def files_needed(self, catalog: Catalog) -> frozenset[str] | None:
        """The test files that the lock names, or None where a search is certain."""
        names = [mutant.name for mutant in self.mutants(catalog)]
        if self.full or any(name not in self.lock.caught and self._is_searched(name) for name in names):
            return None
        tests = [test for name in names if name in self.lock.caught for test in self.lock.caught[name].tests]
        return frozenset(map(file_of, tests)) if all(map(is_test, tests)) else None

    async def run(self, lab: Lab, progress: Progress, deadline: float | None) -> Ruling:
        mutants = self.mutants(lab.catalog)
        proofs = {m.name: self.lock.caught[m.name] for m in mutants if m.name in self.lock.caught}
        reproof = Reproof(lab, proofs, progress)
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                if lab.collection.tests or not lab.is_partial:
                    lab.require_tests()
                    await reproof.run()
                else:  # all the locked tests are skipped with their files, or gone
                    reproof.note_skipped_files()
        judged = {
            m.name: self._reproved(lab, m, reproof) for m in mutants if m.name in {*reproof.holding, *reproof.skipped}
        }
        # Only an update looks for another test than one that is skipped here.
        settled = {*reproof.holding, *(() if self.updates else reproof.skipped)}
        open_ = [m for m in mutants if m.name not in settled and self._is_searched(m.name)]
        result = Result(passes={}, complete=False, cut_short=True, order=tuple(lab.catalog.pass_named))
        lab.tracked.check(thoroughly=bool(proofs))
        if open_ or self.full:
            result = await self._search(lab, mutants, open_, judged, progress, deadline)
        result = replace(result, passes=_as_passes(lab, mutants, judged, result), complete=False, cut_short=True)
        ruling = rule(result, self.lock, [mutant.name for mutant in mutants], lab.catalog.mutant_named)
        unfinished = [name for name, mutant in judged.items() if mutant.reason == OUT_OF_TIME]
        return update(ruling, self.accept, unfinished) if self.updates else ruling

    async def _search(
        self,
        lab: Lab,
        mutants: Sequence[Mutant],
        open_: Sequence[Mutant],
        judged: dict[str, MutantResult],
        progress: Progress,
        deadline: float | None,
    ) -> Result:
        """Adds to `judged`."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await lab.collect_all()
        marked = lab.collection.marks.values() if self.full else ()
        claimed = {lab.catalog.try_resolve(name) for names in marked for name in names}
        matrix = Matrix(lab, [mutant for mutant in mutants if mutant in open_ or mutant.name in claimed], progress)
        result = await matrix.fill(Depth.ASSERTION, deadline, markers=self.full)
        for name, found in matrix.judged().items():
            if name not in judged or (judged[name].verdict is Verdict.UNKNOWN and found.verdict is Verdict.CAUGHT):
                judged[name] = found
        return result

    def _reproved(self, lab: Lab, mutant: Mutant, reproof: Reproof) -> MutantResult:
        tests = self.lock.caught[mutant.name].tests
        if how := reproof.holding.get(mutant.name):
            caught = _unwatched(lab, mutant, Verdict.CAUGHT)
            return replace(caught, caught_by=tests[-1:], how={tests[-1]: how}, proof=tests)
        return _unwatched(lab, mutant, Verdict.UNKNOWN, f"its locked test is skipped here: {tests[-1]}")


def _unwatched(lab: Lab, mutant: Mutant, verdict: Verdict, reason: str | None = None) -> MutantResult:
    where = f"{relative(mutant.file, lab.config.root)}:{mutant.line}"
    return MutantResult(
        name=mutant.name, kind=mutant.kind, where=where, verdict=verdict, reason=reason, called_in=None, fired_in=None
    )


def _as_passes(
    lab: Lab, mutants: Sequence[Mutant], judged: Mapping[str, MutantResult], searched: Result
) -> dict[str, PassResult]:
    """Every mutant under its pass. A known gap for which nothing ran is `unknown`."""
    results = [
        judged.get(m.name) or _unwatched(lab, m, Verdict.UNKNOWN, "a known gap, which was not tried") for m in mutants
    ]
    others: dict[str, list[MutantResult]] = {mutant.pass_name: [] for mutant in mutants}
    for mutant, result in zip(mutants, results, strict=True):
        if mutant.kind is not Kind.OFF:
            others[mutant.pass_name].append(result)
    lines = {name: found.lines for name, found in searched.passes.items()}
    code = {name: excerpts_of(lab.catalog.pass_named[name], lab.config.root) for name in lines}
    return {
        off.name: PassResult(
            **vars(off), mutants=tuple(others[off.name]), lines=lines.get(off.name, ()), code=code.get(off.name, ())
        )
        for off in results
        if off.kind is Kind.OFF
    }
