"""The work of the commands that give verdicts or a baseline, each from the configuration to its answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from ..decide.recheck import GateOptions
from ..decide.search import Depth
from ..engine.baseline import take_part_of_baseline
from ..engine.gate import check_gate
from ..engine.trials import TrialRunner
from ..model.baseline import BaselinePart
from ..model.catalog import Catalog, Mutant
from ..model.config import Config
from ..model.enums import pass_of
from ..model.gate import GateResult
from ..model.result import MutantResult, Result
from ..model.shard import Shard
from ..project.baseline_file import conditions_of, part_from
from ..project.changed_tests import ChangedTests
from ..support.progress import Progress
from .line_coverage import count_statements
from .matrix import Matrix, RunOptions, open_run
from .open import in_session
from .project import open_project
from .stamping import stamped


def run_matrix(config: Config, options: RunOptions, progress: Progress) -> Result:
    """For `passcov.run` and a cluster's shard: finds the catchers of the mutants that the options name."""
    with open_run(config, options) as run:
        return run.in_session(run.fill, progress).result


def run_resumably(config: Config, options: RunOptions, progress: Progress) -> Matrix:
    """For `passcov run`: finds the catchers, and keeps a record from which `--resume` can go on."""
    with open_run(config, options) as run:
        return run.in_session(run.fill_resumably, progress)


def run_mutants(
    config: Config, names: Sequence[str], progress: Progress, budget: float | None = None
) -> tuple[Result, list[MutantResult]]:
    """For `which` and `audit`: runs just these mutants, and gives the result and its entry for each name.

    Here the name of a pass stands for its `off` mutant alone.
    """

    def named_in(catalog: Catalog) -> list[Mutant]:
        resolved = [catalog.resolve(name) for name in names]
        wanted = {*resolved, *map(pass_of, resolved)}  # a result holds a mutant under its pass
        return [mutant for mutant in catalog.mutants if mutant.name in wanted]

    async def work(trials: TrialRunner) -> tuple[Result, list[MutantResult]]:
        matrix = await run.fill(trials, named_in)
        entries = {mutant.name: mutant for mutant in matrix.result.all_mutants()}
        return matrix.result, [entries[trials.suite.catalog.resolve(name)] for name in names]

    with open_run(config, RunOptions(names, budget=budget)) as run:
        return run.in_session(work, progress)


def run_on_sample(
    config: Config, names: Sequence[str], tests: frozenset[str], progress: Progress, budget: float
) -> Result:
    """For `init`: looks for one catcher of each of these passes, among these tests alone."""

    async def work(trials: TrialRunner) -> Matrix:
        trials.keep_to(tests)
        return await run.fill(trials)

    with open_run(config, RunOptions(names, Depth.FIRST, budget)) as run:
        return run.in_session(work, progress).result


def run_baseline(
    config: Config, part: Shard, progress: Progress, budget: float | None = None, since: str | None = None
) -> BaselinePart:
    """For `passcov baseline`: watches one part of the suite, for runs with the same configuration and `since`."""

    async def work(trials: TrialRunner) -> BaselinePart:
        async with asyncio.timeout_at(trials.deadline):
            baseline = await take_part_of_baseline(trials, part)
        conditions = conditions_of(trials.suite, changed_files)
        contents = project.contents_outside_git(trials.suite, baseline)
        return part_from(baseline, trials.suite.config, part, project.source, conditions, contents)

    with open_project(config, since) as project:
        changed_files = project.changed_python_files
        return in_session(config, work, progress, budget, changed_files=changed_files, guard=project.guard)


def run_gate(
    config: Config, options: GateOptions, progress: Progress, budget: float | None = None, since: str | None = None
) -> GateResult:
    """For `passcov gate`: checks that the mutants are still caught as the lock file records.

    Where a new catcher must be searched for, the tests that have changed `since` a commit are tried first.
    """

    async def work(trials: TrialRunner) -> GateResult:
        asked = options
        if project.change:
            asked = replace(options, changed_tests=frozenset(ChangedTests(project.change, trials.suite).tests))
        gate = await check_gate(trials, asked)
        return replace(gate, result=stamped(gate.result, trials, project, options.shard))

    with open_project(config, since) as project:
        return in_session(config, work, progress, budget, warm_up=count_statements, guard=project.guard)
