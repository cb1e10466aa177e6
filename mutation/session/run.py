"""`passcov run` and `passcov gate` on a real project, with their results stamped."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..config_file.load import with_kinds_of
from ..decide.recheck import GateOptions
from ..decide.search import Depth
from ..decide.since import Changes
from ..engine.executor import Progress
from ..engine.gate import check_gate
from ..engine.matrix import fill_matrix
from ..engine.trials import TrialRunner
from ..model.catalog import Catalog, Mutant, Switch
from ..model.config import Config
from ..model.enums import Kind
from ..model.gate import GateResult
from ..model.result import Result
from ..model.shard import WHOLE, Shard
from ..model.suite import Suite
from ..project import git, stamps
from ..project.imports import importers_of
from .line_coverage import count_statements, with_code
from .open import in_session


@dataclass(frozen=True)
class RunOptions:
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


def run_matrix(config: Config, options: RunOptions, progress: Progress) -> tuple[Result, list[str]]:
    """The result, and the mutants that `options.names` turned out to mean."""
    config = with_kinds_of(config, options.names)
    changed = git.changed_files(config.root, options.since) if options.since else []
    changed = [file for file in changed if file != config.root / config.lock and "__pycache__" not in file.parts]
    probed = frozenset(str(file) for file in changed if file.suffix == ".py" and file.is_file())

    async def work(runner: TrialRunner) -> tuple[Result, list[str]]:
        catalog, changes = runner.suite.catalog, None
        if options.since:
            sources = [*stamps.python_files(config.root), *changed]
            importers = importers_of(changed, runner.suite.collection.paths, sources)
            changes = Changes(options.since, probed, frozenset(importers), are_traceable=len(probed) == len(changed))
        result = await fill_matrix(runner, options.mutants(catalog), options.depth, changes)
        return _finished(result, runner, options.shard), [catalog.resolve(name) for name in options.names]

    return in_session(config, work, progress, options.budget, changed_files=probed, warm_up=count_statements)


def run_gate(config: Config, options: GateOptions, progress: Progress, budget: float | None = None) -> GateResult:
    async def work(runner: TrialRunner) -> GateResult:
        gate = await check_gate(runner, options)
        return replace(gate, result=_finished(gate.result, runner, options.shard))

    return in_session(config, work, progress, budget, only_files=options.files_needed)


def _finished(result: Result, runner: TrialRunner, shard: Shard) -> Result:
    config = runner.suite.config
    return replace(
        with_code(result, runner.known),
        replay=_replay_command(runner.suite),
        source=stamps.source_stamp(config.root),
        suite=stamps.suite_stamp(config),
        shard=None if shard == WHOLE else (shard.number, shard.total),
    )


def _replay_command(suite: Suite) -> str:
    """The runner's own cannot switch what must be off when its process starts."""
    config, own = suite.config, suite.runner.replay_command
    is_own = own and all(Switch.of(spec) is not Switch.LAUNCH for spec in config.passes)
    program, option, rest = own if own and is_own else ("passcov replay", "--config", "{mutant} {tests}")
    return " ".join([program, *([option, shlex.quote(config.file)] if config.file else []), rest])
