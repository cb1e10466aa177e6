"""One pass's verdict, with the lab still open for experiments on it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace

from ..catalog import Pass
from ..config import with_kinds
from ..errors import UsageError
from ..lab.lab import Lab
from ..progress import Progress
from ..result import MutantResult, PassResult, Result
from ..settings import Config
from ..study.bench import Bench
from ..study.matrix import Matrix
from ..study.search import Depth
from ..trials import Trial, TrialRun
from ..words import Kind, pass_of


@dataclass(frozen=True)
class Case:
    found: Pass
    result: Result
    bench: Bench

    @property
    def judged(self) -> PassResult:
        return self.result.passes[self.found.name]

    @property
    def unwired(self) -> MutantResult | None:
        return next((mutant for mutant in self.judged.mutants if mutant.kind is Kind.UNWIRED), None)

    def cheapest_first(self, tests: Iterable[str] | None) -> list[str]:
        """Without the tests that are red or flaky."""
        usable = filter(self.bench.is_usable, tests or ())
        return sorted(usable, key=lambda test: (self.bench.seen.cost([test]), test))

    def affordable(self, tests: Iterable[str] | None, seconds: float) -> list[str]:
        """The cheapest tests that run in about this long together, and at least one."""
        chosen: list[str] = []
        for test in self.cheapest_first(tests):
            seconds -= self.bench.seen.outcomes[test].seconds
            if chosen and seconds < 0:
                break
            chosen.append(test)
        return chosen

    async def runs(self, trial: Trial) -> AsyncIterator[TrialRun]:
        """Goes on after a test that hangs or crashes."""
        while trial.tests:
            run = await self.bench.run(trial)
            yield run
            trial = replace(trial, tests=run.rest if run.rest != trial.tests else ())


def for_whole_pass(config: Config, name: str, *kinds: Kind) -> Config:
    """The configuration with only the mutants that switch all of a pass, and `kinds`."""
    if name != pass_of(name):
        raise UsageError(f"{name!r} is a mutant; name its pass, {pass_of(name)!r}, or ask `passcov which`")
    return with_kinds(config, (*(kind for kind in config.mutants if kind is Kind.UNWIRED), *kinds))


async def open_case(lab: Lab, name: str, depth: Depth, progress: Progress, deadline: float | None) -> Case:
    found = lab.catalog.pass_named[lab.catalog.resolve(name)]
    mutants = [m for m in lab.catalog.mutants_of([found.name]) if m.kind in (Kind.OFF, Kind.UNWIRED)]
    matrix = Matrix(lab, mutants, progress)
    result = await matrix.fill(depth, deadline, markers=False)
    return Case(found, result, matrix.bench)
