"""Runs trials: in forks of a process that has collected the tests, or in fresh processes."""

from __future__ import annotations

import time
from dataclasses import replace

from ..model.catalog import Catalog
from ..model.config import Config
from ..model.suite import Runner, Suite
from ..model.trial import Live, Trial, TrialRun
from ..protocol.messages import Order
from ..support.log import log
from .cores import usable_cores
from .follow import follow
from .guard.guard import Guard
from .journal import Journal
from .process import Collector, Resumed
from .servers import Servers
from .start import ChooseFiles, Start, WarmUp
from .workspace import Workspace

_MOST_SLOWDOWN = 4  # of a test whose pool is shrunk, which must stay well within its time limit


class ProcessPool:
    """Runs the trials of one command. Leaving its `async with` block ends all processes, and removes their folders."""

    def __init__(
        self,
        config: Config,
        runner: Runner,
        guard: Guard,
        changed_files: frozenset[str] = frozenset(),
        continues_journal: bool = False,
        journal: Journal | None = None,
    ) -> None:
        """Makes the run's temporary folders and its journal, and starts no process yet.

        `guard` puts back the project's files that collecting and the like may change. Each test that runs code in
        `changed_files`, which `--since` found, will be reported. With `continues_journal`, the last command's journal
        is added to, and not replaced. A pool that works beside another writes into that one's `journal`.
        """
        self._cores = usable_cores()
        self._guard = guard  # for all that is no trial; `GuardedPool` takes those through it
        self._workspace = Workspace(config.root)
        self._owns_journal = journal is None
        self.journal = journal or Journal(config.root, self._workspace, continues_journal)
        suite = Suite(config, runner, config.jobs or self._cores)
        self._servers = Servers(suite, guard, self._workspace, self.journal, changed_files)

    @property
    def suite(self) -> Suite:
        """What is known of the project so far."""
        return self._servers.suite

    async def __aenter__(self) -> ProcessPool:
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        """Ends the test sessions in good order and keeps the journal, unless the command was interrupted."""
        is_interrupted = error is not None and not issubclass(error, Exception)
        try:
            if not is_interrupted:
                await self._servers.dismiss()
        finally:
            self._close(keeps_journal=not is_interrupted)

    def _close(self, keeps_journal: bool) -> None:
        """Ends every process, and only when all are gone removes the folders in which they write."""
        self._servers.end_all()
        if self._owns_journal:
            self.journal.close(is_kept=keeps_journal)
        self._workspace.remove()

    # Starting

    async def start(
        self,
        only_files: ChooseFiles = lambda _: None,
        warm_up: WarmUp = lambda _: (),
        known: Catalog | None = None,
        is_hurried: bool = False,
    ) -> None:
        """Makes the pool ready for trials: finds the passes and collects the tests, both into `suite`.

        `Start` says what the arguments do.
        """
        start = Start(self._servers, self._guard, only_files, warm_up)
        catalog = await start.collect_and_find_passes(known, is_hurried)
        await start.put_probes_in(catalog)

    async def find_passes(self) -> Catalog:
        """The passes as the tests see them, for which those are collected. No trial can run after that."""
        return await Start(self._servers, self._guard).collect_and_find_passes(known=None, is_hurried=False)

    async def find_only_passes(self) -> None:
        """Puts the passes into `suite`, and collects no test. No trial can run after that."""
        self._servers.use_catalog(await Start(self._servers, self._guard).find_only_passes())

    async def hide(self, places: tuple[str, ...]) -> None:
        """Has every later process find these compile caches missing or empty, starting with a new collection."""
        self._servers.suite = replace(self.suite, hidden=places)
        await self._servers.restart()

    async def extend(self, catalog: Catalog) -> None:
        """Gives every later process this catalog, which has passes that were learnt, starting with a new collection."""
        await self._servers.dismiss()
        self._servers.use_catalog(catalog)
        await self._servers.restart()

    # Trials

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs a trial once, in folders of its own, and records it in the journal.

        `job` numbers the parallel slot in which it runs, and `live` shows the caller its outcomes as they come.
        """
        workspace = self._workspace
        started = time.monotonic()
        async with self._servers.ready_process(trial, job) as (connection, process):
            # Children that a fresh process started while collecting report to that process's folder.
            folder = process.folder if trial.fresh else workspace.new_folder(workspace.folder)
            temp = workspace.new_folder(workspace.temp)
            output = self.journal.new_output()
            to_run = replace(trial, hidden=self._servers.hidden_from(trial))
            order = Order(to_run, str(folder), str(temp), str(output), self._pool_size_for(trial))
            run = await follow(connection, process, order, self.suite.catalog, live, self._ends_session(trial, process))
            workspace.discard(temp)
            if not trial.fresh:
                workspace.discard(folder)
        is_old = self.suite.config.old is not None
        self.journal.record(run, job, time.monotonic() - started, output, is_old, isinstance(process, Resumed))
        if isinstance(process, Resumed) and process.shares_files():
            log.info("that trial runs again, as forks from the first probe share a temporary folder")
            self._servers.stop_resuming()
            return await self.run(trial, job, Live())
        return replace(run, trial=trial, notes=self._servers.relevant_notes(run.notes))

    def _pool_size_for(self, trial: Trial) -> int | None:
        """How many workers a test's own process pool gets by default, so that parallel trials share the cores.

        None leaves the default as it is, at one for each core.
        """
        # A fresh process is the last resort of a test that fails in a fork, so it gets the whole machine.
        if trial.fresh or not trial.shares_cores:
            return None
        return max(1, self._cores // min(self.suite.jobs, _MOST_SLOWDOWN))

    def _ends_session(self, trial: Trial, process: Collector) -> bool:
        """Whether the trial's process is to end its test session afterwards, as the runner would."""
        if not trial.fresh:
            return trial.judges_session
        return not self._servers.serves_forks(process)
