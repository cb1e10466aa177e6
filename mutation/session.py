"""Opens a lab for a piece of work, and stamps its result. Commands and the API come through here."""

from __future__ import annotations

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from . import git, stamps
from .catalog import Catalog, Mutant
from .config import with_kinds
from .errors import NoAnswerError, UsageError, suggestion
from .find.source import source_of
from .lab.lab import Lab
from .progress import Progress
from .result import Result
from .settings import Config
from .shards import WHOLE, Shard
from .study.gating import Gate
from .study.lines import statements_of
from .study.matrix import Matrix
from .study.observations import Observations
from .study.ruling import Ruling
from .study.search import Depth
from .study.since import untouched_passes
from .words import Kind, kind_of

Answer = TypeVar("Answer")


def in_lab(
    config: Config,
    work: Callable[[Lab, float | None], Awaitable[Answer]],
    progress: Progress,
    budget: float | None = None,
    only_files: Callable[[Catalog], frozenset[str] | None] = lambda _: None,
    changed_files: frozenset[str] = frozenset(),
    warm_up: Callable[[Catalog], object] = lambda _: None,
) -> Answer:
    """`work` gets the started lab, and the budget's end on the event loop's clock."""
    source_of.cache_clear()  # a program that runs passcov twice may have edited a pass in between

    async def session() -> Answer:
        deadline = None if budget is None else asyncio.get_running_loop().time() + budget
        progress.stage("Collecting the tests")
        async with Lab(config, changed_files) as lab:
            try:
                async with asyncio.timeout_at(deadline):
                    await lab.start(only_files, warm_up)
            except TimeoutError:
                if not lab.catalog.passes:
                    raise NoAnswerError("the budget ran out before the passes were found") from None
            return await work(lab, deadline)

    try:
        if not _has_running_loop():
            return asyncio.run(session())
        with ThreadPoolExecutor(1) as thread:  # as in a notebook
            return thread.submit(asyncio.run, session()).result()
    except TimeoutError:
        raise NoAnswerError("the budget ran out") from None
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None


def _has_running_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False


def find_passes(config: Config, progress: Progress) -> Catalog:
    async def catalog(lab: Lab, _: float | None) -> Catalog:
        return lab.catalog

    return in_lab(config, catalog, progress)


def with_kinds_of(config: Config, names: Sequence[str]) -> Config:
    """The configuration with the kinds that these mutants need."""
    kinds = []
    for name in names:
        if (kind := kind_of(name)) is None:
            written = name.partition("@")[2].partition(":")[0]
            raise UsageError(f"{name!r} names no kind of mutant{suggestion(written, map(str, Kind))}")
        kinds.append(kind)
    return with_kinds(config, (*config.mutants, *kinds))


@dataclass(frozen=True)
class Run:
    """What `passcov run` is asked for."""

    names: Sequence[str] = ()  # passes, for all their mutants, or single mutants; none for everything
    depth: Depth = Depth.ALL
    budget: float | None = None
    since: str | None = None
    shard: Shard = WHOLE
    exactly: bool = False  # a pass's name stands for its `off` mutant alone

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        named = [catalog.resolve(name) for name in self.names] or list(catalog.pass_named)
        passes = self.shard.share_of({catalog.mutant_named[name].pass_name for name in named})
        return [
            mutant
            for mutant in catalog.mutants_of(passes)
            if mutant.kind is Kind.OFF or mutant.name in named or (mutant.pass_name in named and not self.exactly)
        ]


def run_matrix(config: Config, run: Run, progress: Progress) -> tuple[Result, list[str]]:
    """The result, and the mutants that `run.names` turned out to mean."""
    config = with_kinds_of(config, run.names)
    changed = git.changed_files(config.root, run.since) if run.since else []
    changed = [file for file in changed if file != config.root / config.lock and "__pycache__" not in file.parts]

    async def work(lab: Lab, deadline: float | None) -> tuple[Result, list[str]]:
        def omit(seen: Observations) -> dict[str, str]:
            sources = [*stamps.python_files(config.root), *changed]
            names = untouched_passes(lab.catalog, seen, lab.collection.paths, changed, sources)
            return dict.fromkeys(names, f"no test that calls it runs or imports a file changed since {run.since}")

        matrix = Matrix(lab, run.mutants(lab.catalog), progress)
        result = await matrix.fill(run.depth, deadline, omit if run.since else None)
        return result, [lab.catalog.resolve(name) for name in run.names]

    probed = frozenset(str(file) for file in changed if file.suffix == ".py" and file.is_file())
    result, meant = in_lab(
        config, work, progress, run.budget, changed_files=probed, warm_up=lambda found: statements_of(found.files)
    )
    return _stamped(result, config, run.shard), meant


def run_gate(config: Config, gate: Gate, progress: Progress, budget: float | None = None) -> Ruling:
    ruling = in_lab(
        config, lambda lab, deadline: gate.run(lab, progress, deadline), progress, budget, gate.files_needed
    )
    return replace(ruling, result=_stamped(ruling.result, config, gate.shard))


def _stamped(result: Result, config: Config, shard: Shard) -> Result:
    is_pytest = config.runner == "pytest" and not any(spec.switches_at_launch for spec in config.passes)
    program, option = ("python -m pytest", "--passcov-config") if is_pytest else ("passcov replay", "--config")
    words = [program, *([option, shlex.quote(config.file)] if config.file else []), *["--passcov-off"] * is_pytest]
    return replace(
        result,
        replay=" ".join([*words, "{mutant}", "{tests}"]),
        source=stamps.source_stamp(config.root),
        suite=stamps.suite_stamp(config),
        shard=None if shard == WHOLE else (shard.number, shard.total),
    )
