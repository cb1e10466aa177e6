"""One run of the matrix on a real project: what is asked for, and the steps from there to a stamped result."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..config_file.load import with_kinds_of
from ..decide.baseline_parts import difference, in_order, joined
from ..decide.estimate import Forecast
from ..decide.search import Depth
from ..decide.since import Changes
from ..engine.executor import NoRecord
from ..engine.learning import learn_passes_in_time
from ..engine.matrix import EvidenceSoFar, fill_matrix
from ..engine.trials import TrialRunner
from ..model.baseline import Baseline, BaselinePart
from ..model.catalog import Catalog, Mutant
from ..model.config import Config
from ..model.enums import Verdict
from ..model.knowledge import Evidence, Knowledge
from ..model.result import Result
from ..model.shard import WHOLE, Shard
from ..model.suite import Suite
from ..processes.cores import usable_cores
from ..project import stamps
from ..project.baseline_file import baseline_in, conditions_of, contents_here
from ..project.imports import formerly_within_reach, importers_of
from ..project.inputs import Inputs
from ..project.unfinished_run import UnfinishedRun, record_file
from ..report.estimate import estimate_lines
from ..report.result import leaving_out_required, result_of
from ..support.log import log
from ..support.progress import Progress
from .line_coverage import count_statements, with_code
from .open import in_session
from .project import Project, open_project
from .stamping import stamped

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class RunOptions:
    """The options of `passcov run` that say what is to run."""

    names: Sequence[str] = ()  # passes, for all their mutants, or single mutants; none for everything
    depth: Depth = Depth.ALL
    budget: float | None = None  # seconds
    since: str | None = None
    shard: Shard = WHOLE
    baseline: Mapping[str, BaselinePart] = field(default_factory=dict)  # each by a name for messages
    resume: bool = False

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        """The mutants for this shard to run. A pass's name stands for all its mutants, and no name for all passes.

        A pass that the compiler always runs is tried only if it is named.
        """
        named = {catalog.resolve(name) for name in self.names}
        if not named:
            named = {pass_.name for pass_ in catalog.passes if not pass_.is_required}
        passes = catalog.share_of(self.shard, {catalog.mutant_named[name].pass_name for name in named})
        # A result holds a mutant under its pass, so the `off` mutant, which has the name of the pass, always runs.
        wanted = named | passes
        return [mutant for mutant in catalog.mutants_of(passes) if mutant.name in wanted or mutant.pass_name in named]


@dataclass(frozen=True)
class Matrix:
    """The result of a run, with what a command needs to store it or to resume it."""

    result: Result
    inputs: Inputs | None = None  # all that a complete result depends on, if that is known
    is_out_of_time: bool = False
    record: Path | None = None  # the file for `--resume`, which the command deletes once it has all it wanted
    unconfirmed: frozenset[str] = frozenset()  # the `unknown` mutants with which a test has failed

    def with_result(self, result: Result) -> "Matrix":
        """A copy with another result, such as the same one with the explanations of `run --explain` added."""
        return replace(self, result=result)


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C has stopped a run after its baseline. By now its processes have ended, and the files are put back."""

    def __init__(self, matrix_so_far: Callable[[], Matrix]) -> None:
        """`matrix_so_far` gives what the run had found. That can take a while, so it is left to whoever wants it."""
        super().__init__()
        self.matrix_so_far = matrix_so_far


class MatrixRun:
    """The steps of a run, which a command puts together. `open_run` makes one."""

    def __init__(self, project: Project, options: RunOptions, watches_all: bool) -> None:
        """Refuses files from `--baseline` that are not one whole baseline of these sources and this configuration.

        With `watches_all`, the baseline looks at the IR around every pass, and not only those that `options` name.
        """
        self._project = project
        self._options = options
        self._watches_all = watches_all
        self._parts: list[BaselinePart] = []
        self.matrix_so_far: Callable[[], Matrix] | None = None  # set once a resumable run has its baseline
        if options.baseline:
            self._parts = in_order(options.baseline, project.source, stamps.suite_stamp(project.config))

    def in_session(self, work: Callable[[TrialRunner], Awaitable[Answer]], progress: Progress) -> Answer:
        """Starts the run's test processes, calls `work` with the means to run trials in them, and gives its answer."""
        project = self._project
        return in_session(
            project.config,
            work,
            progress,
            self._options.budget,
            changed_files=project.changed_python_files,
            warm_up=count_statements,
            guard=project.guard,
        )

    async def fill(
        self,
        trials: TrialRunner,
        choose: Callable[[Catalog], list[Mutant]] | None = None,
        after_baseline: Callable[[EvidenceSoFar], None] = lambda _: None,
    ) -> Matrix:
        """Finds which tests catch the mutants that the options name, or that `choose` picks. It is the run's main step.

        The result says which sources and configuration it is of. If it is complete, and all that the tests read is
        known, those inputs come with it, so that `passcov which` can reuse it until one changes.
        """
        project, options = self._project, self._options
        changes = self._changes(trials.suite)
        baseline = self._given_baseline(trials)
        if earlier := baseline or trials.record.baseline:
            project.guard.learn_outputs(earlier.notes)
        may_split = options.depth is not Depth.EXHAUSTIVE
        baseline = await learn_passes_in_time(trials, options.names, baseline, may_split)
        mutants = (choose or options.mutants)(trials.suite.catalog)
        result = await fill_matrix(
            trials,
            mutants,
            options.depth,
            changes,
            watches_others=self._watches_all,
            baseline=baseline,
            after_baseline=after_baseline,
            lists_lowerings=bool(options.names),
        )
        if not options.names:
            result = leaving_out_required(result, trials.suite.catalog)
        result = stamped(result, trials, project, options.shard)
        can_be_recalled = result.complete and trials.known.reads is not None
        inputs = project.inputs(trials.suite, trials.baseline) if can_be_recalled else None
        return Matrix(result, inputs, trials.is_out_of_time)

    async def fill_resumably(self, trials: TrialRunner) -> Matrix:
        """Does what `fill` does, for a person who waits for it and may stop it.

        It tells how long it will take, and keeps each trial on disk as it ends, for `--resume`.
        """

        def after_baseline(evidence_so_far: EvidenceSoFar) -> None:
            """Makes the matrix so far available in case the run is stopped, and tells how long the rest will take."""
            self.matrix_so_far = lambda: _unfinished_matrix(evidence_so_far(), trials.known)
            if record.baseline is None:  # of a resumed run, there is no telling how much is done
                _tell_estimate(trials, list(evidence_so_far()), self._options)

        trials.record = record = self._open_record(trials)
        try:
            matrix = await self.fill(trials, after_baseline=after_baseline)
        finally:
            record.close()
            trials.record = NoRecord()  # what the caller runs next is no part of the run
        if matrix.is_out_of_time and self.matrix_so_far:
            matrix = replace(matrix, unconfirmed=self.matrix_so_far().unconfirmed)
        self.matrix_so_far = lambda: matrix
        return replace(matrix, record=record.file)

    def _open_record(self, trials: TrialRunner) -> UnfinishedRun:
        """Opens the file that keeps this run's finished trials, so that a stopped run need not repeat them.

        With `--resume` it starts with those of the earlier run with the same options, if they are still valid.
        """
        project, options = self._project, self._options
        asked = [list(options.names), options.depth.name, options.since, options.shard, self._watches_all]
        file = record_file(project.config, asked)
        inputs_of = partial(project.inputs, trials.suite)
        record = UnfinishedRun(file, trials.suite, project.source, inputs_of)
        if options.resume:
            obstacle = record.resume()
            news = f"starting from the beginning, as {obstacle}" if obstacle else "resuming the unfinished run"
            trials.progress.tell(news)
        return record

    def _given_baseline(self, trials: TrialRunner) -> Baseline | None:
        """Joins the files from `--baseline` into one baseline.

        None if there are none, or if they were taken under other conditions than here. The run then takes its own.
        """
        if not self._parts:
            return None
        suite, root = trials.suite, self._project.config.root
        conditions = conditions_of(suite, self._project.changed_python_files) | contents_here(self._parts, root)
        if differing := difference(self._parts, conditions):
            trials.progress.tell(f"taking a baseline here, as {differing} was different where the given one was taken")
            return None
        return joined(suite, [baseline_in(part, root) for part in self._parts])

    def _changes(self, suite: Suite) -> Changes | None:
        """What has changed since `--since`, and which code that can affect. None without that option."""
        change = self._project.change
        if change is None:
            return None
        root = suite.config.root
        changed = list(change.files)
        python_files = self._project.changed_python_files
        files_of_passes = [Path(file) for file in suite.catalog.files]
        sources = stamps.python_files(root) + changed + files_of_passes
        old_contents = {file: change.before.get(file, b"") for file in map(Path, python_files)}
        importers = importers_of(changed, suite.collection.paths, sources)
        within_reach = formerly_within_reach(old_contents, suite.collection.paths.values(), sources)
        is_all_python = len(python_files) == len(changed)
        reachable = frozenset(map(str, within_reach))
        return Changes(change.since, python_files, frozenset(importers), is_all_python, reachable)


def _tell_estimate(trials: TrialRunner, names: Sequence[str], options: RunOptions) -> None:
    """Tells the user how long the search for these mutants will take, and how to shorten it, if it is long."""
    mutants = [trials.suite.catalog.mutant_named[name] for name in names]
    forecast = Forecast(mutants, trials.known, options.depth, lists_lowerings=bool(options.names))
    log.info("the rest is estimated at %.1f s", forecast.seconds)
    seconds_of_budget = None if trials.deadline is None else trials.deadline - asyncio.get_running_loop().time()
    if lines := estimate_lines(forecast, usable_cores(), seconds_of_budget):
        trials.progress.tell(*lines)


def _unfinished_matrix(evidence: Mapping[str, Evidence], known: Knowledge) -> Matrix:
    """The verdicts of a search that was stopped, to be shown and not stored. What is unfinished is `unknown`."""
    result = with_code(result_of(evidence, known, is_whole=False), known)
    unknown = [mutant.name for mutant in result.all_mutants() if mutant.verdict is Verdict.UNKNOWN]
    return Matrix(result, unconfirmed=frozenset(name for name in unknown if evidence[name].catchers(known)))


@contextmanager
def open_run(config: Config, options: RunOptions, watches_all: bool = False) -> Iterator[MatrixRun]:
    """Prepares a run, and guards the project's files until the block ends.

    Where the options name passes, the baseline watches only those, unless `watches_all` asks for the others too.
    Ctrl-C in a resumable run that has something to show comes out as `RunInterrupted`.
    """
    run = None
    try:
        with open_project(with_kinds_of(config, options.names), options.since) as project:
            run = MatrixRun(project, options, watches_all or not options.names)
            yield run
    except KeyboardInterrupt:
        if run is None or run.matrix_so_far is None:
            raise
        raise RunInterrupted(run.matrix_so_far) from None
