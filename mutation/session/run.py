"""`passcov run`, `gate` and `review` on a real project, with their results stamped."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..config_file.load import with_kinds_of
from ..decide.baseline_parts import difference, in_order, joined
from ..decide.recheck import GateOptions
from ..decide.search import Depth
from ..decide.since import Changes
from ..engine.baseline import take_part_of_baseline
from ..engine.executor import NoRecord
from ..engine.gate import check_gate
from ..engine.matrix import fill_matrix
from ..engine.review import review_change
from ..engine.trials import TrialRunner
from ..model.baseline import Baseline, BaselinePart
from ..model.catalog import Catalog, Mutant, Switch
from ..model.config import Config, relative
from ..model.enums import Kind
from ..model.gate import GateResult
from ..model.result import Result
from ..model.review import Review
from ..model.shard import WHOLE, Shard
from ..model.suite import Suite
from ..project import git, stamps
from ..project.baseline_file import baseline_in, conditions_of, contents_here, part_from
from ..project.change import Change
from ..project.imports import formerly_within_reach, importers_of
from ..project.inputs import Inputs
from ..project.unfinished_run import UnfinishedRun
from ..support.progress import Progress
from .found import Found, found_project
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
    only_tests: frozenset[str] | None = None
    watches_all: bool = False  # also the passes that are not named
    can_be_resumed: bool = False
    resumes: bool = False
    baseline: Mapping[str, BaselinePart] = field(default_factory=dict, repr=False)  # each by a name for messages

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        named = [catalog.resolve(name) for name in self.names] or list(catalog.pass_named)
        passes = self.shard.share_of({catalog.mutant_named[name].pass_name for name in named})
        return [
            mutant
            for mutant in catalog.mutants_of(passes)
            if mutant.kind is Kind.OFF or mutant.name in named or (mutant.pass_name in named and not self.exactly)
        ]


class Matrix(NamedTuple):
    result: Result
    names: list[str]  # the mutants that the options' names turned out to mean
    inputs: Inputs | None  # all that a complete result depends on, if that is known
    is_out_of_time: bool


def run_matrix(
    config: Config,
    options: RunOptions,
    progress: Progress,
    afterwards: Callable[[TrialRunner, Result], Awaitable[None]] | None = None,
    resumable_during: ExitStack | None = None,
) -> Matrix:
    """`afterwards` gets the result while the test processes are still there.

    With `resumable_during`, the run counts as unfinished until that ends without an error.
    """
    with found_project(with_kinds_of(config, options.names), options.since) as found:
        return _run_matrix(found, options, progress, afterwards, resumable_during)


def _run_matrix(
    found: Found,
    options: RunOptions,
    progress: Progress,
    afterwards: Callable[[TrialRunner, Result], Awaitable[None]] | None,
    resumable_during: ExitStack | None,
) -> Matrix:
    config, changed = found.config, found.changed
    probed = _python_files(changed)
    parts = in_order(options.baseline, found.source, stamps.suite_stamp(config)) if options.baseline else []

    async def work(runner: TrialRunner) -> Matrix:
        runner.keep_to(options.only_tests)
        catalog = runner.suite.catalog
        changes = _changes(options.since, changed, probed, runner.suite) if options.since else None
        mutants, baseline = options.mutants(catalog), _joined(parts, runner, probed) if parts else None
        with ExitStack() as search:
            if options.can_be_resumed:
                (resumable_during or search).enter_context(_recording(runner, options, found))
            if earlier := baseline or runner.record.baseline:
                found.guard.learn_outputs(earlier.notes)
            watches_others = options.watches_all or not options.names
            result = await fill_matrix(
                runner, mutants, options.depth, changes, watches_others=watches_others, baseline=baseline
            )
        result, names = _finished(result, runner, options.shard, found), list(map(catalog.resolve, options.names))
        can_be_recalled = result.complete and runner.known.reads is not None
        inputs = found.inputs(runner.suite, runner.baseline) if can_be_recalled else None
        matrix = Matrix(result, names, inputs, runner.is_out_of_time)
        if afterwards:
            runner.record = NoRecord()  # its trials are no part of the run
            await afterwards(runner, result)
        return matrix

    return in_session(
        config, work, progress, options.budget, changed_files=probed, warm_up=count_statements, guard=found.guard
    )


def watch_part(config: Config, options: RunOptions, progress: Progress) -> BaselinePart:
    """The part of the baseline that the options' shard names, for runs with otherwise the same options."""
    config = with_kinds_of(config, options.names)

    async def work(runner: TrialRunner) -> BaselinePart:
        async with asyncio.timeout_at(runner.deadline):
            baseline = await take_part_of_baseline(runner, options.shard)
        contents = found.contents_outside_git(runner.suite, baseline)
        return part_from(baseline, runner.suite, options.shard, found.source, probed, contents)

    with found_project(config, options.since) as found:
        probed = _python_files(found.changed)
        return in_session(config, work, progress, options.budget, changed_files=probed, guard=found.guard)


def _python_files(files: Sequence[Path]) -> frozenset[str]:
    return frozenset(str(file) for file in files if file.suffix == ".py" and file.is_file())


def _joined(parts: Sequence[BaselinePart], runner: TrialRunner, probed: frozenset[str]) -> Baseline | None:
    suite = runner.suite
    if differing := difference(parts, conditions_of(suite, probed) | contents_here(parts, suite.config.root)):
        runner.progress.tell(f"taking a baseline here, as {differing} was different where the given one was taken")
        return None
    return joined(suite, [baseline_in(part, suite.config.root) for part in parts])


@contextmanager
def _recording(runner: TrialRunner, options: RunOptions, found: Found) -> Iterator[None]:
    asked = replace(options, budget=None, resumes=False)
    inputs_of = partial(found.inputs, runner.suite)
    runner.record = record = UnfinishedRun(runner.suite, asked, found.source, inputs_of, options.budget is not None)
    if options.resumes:
        obstacle = record.resume()
        runner.progress.tell(
            f"starting from the beginning, as {obstacle}" if obstacle else "resuming the unfinished run"
        )
    is_finished = False
    try:
        yield
        is_finished = not runner.is_out_of_time
    finally:
        record.close(is_finished)


def _changes(since: str, changed: Sequence[Path], probed: frozenset[str], suite: Suite) -> Changes:
    sources = [*stamps.python_files(suite.config.root), *changed, *map(Path, suite.catalog.files)]
    before = {file: git.content_at(suite.config.root, since, file) for file in map(Path, probed)}
    importers = importers_of(changed, suite.collection.paths, sources)
    within_reach = formerly_within_reach(before, suite.collection.paths.values(), sources)
    return Changes(since, probed, frozenset(importers), len(probed) == len(changed), frozenset(map(str, within_reach)))


def run_gate(
    config: Config, options: GateOptions, progress: Progress, budget: float | None = None, since: str | None = None
) -> GateResult:

    async def work(runner: TrialRunner) -> GateResult:
        gate = await check_gate(
            runner, replace(options, changed_tests=change.tests(runner.suite)) if change else options
        )
        return replace(gate, result=_finished(gate.result, runner, options.shard, found))

    with found_project(config, since) as found:
        change = Change(config, since, found.changed) if since else None
        return in_session(config, work, progress, budget, guard=found.guard)


def run_review(config: Config, since: str, progress: Progress, budget: float | None = None) -> Review:
    async def work(runner: TrialRunner) -> Review:
        review = await review_change(runner, change.scope(runner.suite))
        return replace(review, result=_finished(review.result, runner, WHOLE, found))

    with found_project(config, since) as found:
        change = Change(config, since, found.changed)
        return in_session(
            config, work, progress, budget, only_files=lambda _: change.files_to_collect, guard=found.guard
        )


def _finished(result: Result, runner: TrialRunner, shard: Shard, found: Found) -> Result:
    """The result with what it is of: the sources as they were found, the suite and the shard."""
    config = runner.suite.config
    return replace(
        with_code(result, runner.known),
        replay=_replay_command(runner.suite),
        source=found.source,
        inputs=found.untracked_inputs(runner.suite, runner.baseline),
        suite=stamps.suite_stamp(config),
        shard=None if shard == WHOLE else (shard.number, shard.total),
    )


def _replay_command(suite: Suite) -> str:
    """The runner's own cannot switch what must be off when its process starts."""
    config, own = suite.config, suite.runner.replay_command
    is_own = suite.collection.ids_are_arguments and all(
        Switch.of(spec) in (Switch.PROBE, Switch.CONTEXT) for spec in config.passes
    )
    # A table is made before the runner's plugin acts, which then cannot tell apart the items of one function.
    is_own &= not any(pass_.item and pass_.item.reference for pass_ in suite.catalog.passes)
    program, option, rest = own if own and is_own else ("passcov replay", "--config", "{mutant} {tests}")
    file = config.file and relative(str((config.root / config.file).resolve()), config.root)
    in_project = file if file and not Path(file).is_absolute() else config.file
    return " ".join([program, *([option, shlex.quote(in_project)] if in_project else []), rest])
