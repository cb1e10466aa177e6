"""Runs trials: in forks of a process that has collected the tests, or in fresh processes."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from ..model.catalog import Catalog
from ..model.config import Config, relative
from ..model.suite import Collected, Runner, Suite
from ..model.trial import Limits, Live, Note, Opened, Purpose, Read, Trial, TrialRun, WatchLevel, Wrote
from ..protocol.messages import FindPasses, Launch, Order
from ..protocol.shared_flags import SharedFlags
from ..support.errors import NoAnswerError, UsageError
from ..support.log import log
from ..support.text import count
from .connection import Connection
from .cores import usable_cores
from .follow import follow
from .guard.guard import Guard, Step, StepKind
from .journal import Journal
from .process import TestProcess
from .workspace import Workspace, remove

_MOST_SLOWDOWN = 4  # of a test whose pool is shrunk, which must stay well within its time limit


class ProcessPool:
    def __init__(
        self, config: Config, runner: Runner, guard: Guard, changed_files: frozenset[str], continues_journal: bool
    ) -> None:
        """Tests are seen to run code in `changed_files`."""
        self._cores = usable_cores()
        self.suite = Suite(config, runner, config.jobs or self._cores)
        self._guard = guard  # for all that is no trial; `GuardedPool` takes those through it
        self._changed_files = changed_files
        # A compiler may read these variables at import, so each job then needs a server of its own.
        self._has_job_temp = any("{tmp}" in value for _, value in config.env)
        self._has_server_per_job = self._has_job_temp or any("{job}" in value for _, value in config.env)
        self._servers: dict[int, TestProcess] = {}
        self._unused: TestProcess | None = None  # the first server's own process, which is as good as a fresh one
        self._processes: list[TestProcess] = []
        self._workspace = Workspace(config.root)
        self._journal = Journal(config.root, self._workspace, continues_journal)
        self._code_cache = self._new_code_cache()

    async def __aenter__(self) -> ProcessPool:
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None or issubclass(error, Exception):
                await self._dismiss_servers()
        finally:
            self._close(error)

    def _close(self, error: type[BaseException] | None) -> None:
        for process in self._processes:
            process.dismiss()
        for process in self._processes:
            process.is_gone(wait=True)
        self._journal.close(is_kept=error is None or issubclass(error, Exception))
        self._workspace.remove()

    # Starting

    async def start(
        self,
        only_files: Callable[[Suite], frozenset[str] | None],
        warm_up: Callable[[Catalog], object],
        known: Catalog | None = None,
    ) -> None:
        """Finds the passes and collects the tests, of `only_files` where that gives some and the runner can.

        Probes must be in place before the compiler is imported, but only a process that has loaded the conftests
        finds the passes as the tests see them. So a quick guess comes first, unless they are `known`, and is checked.
        `warm_up` gets the guess, in a thread, while the collection leaves all cores but one idle.
        """

        def adopt(catalog: Catalog) -> None:
            suite = replace(self.suite, catalog=catalog)
            self.suite = replace(suite, only_files=only_files(suite) if suite.runner.collects_by_file else None)

        started = time.monotonic()
        server, guessers = self._start(0), list[TestProcess]()

        async def make_guess() -> Catalog | UsageError | None:
            guessers.append(self._start(0, has_runner=False))
            return await self._ask_for_catalog(await guessers[-1].connection())

        guess = await self._guard.run(Step(StepKind.RISKY), make_guess) if known is None else known
        adopt(guess if isinstance(guess, Catalog) else Catalog())
        log.info("found %s in %.2f s", count(len(self.suite.catalog.passes), "pass"), time.monotonic() - started)
        await asyncio.gather(self._serve_first(server), asyncio.to_thread(warm_up, self.suite.catalog))
        for guesser in guessers:
            guesser.dismiss()
        collection = self.suite.collection
        if collection.error is not None and isinstance(guess, Catalog) and not guess.unfound:
            return
        started = time.monotonic()

        async def check_guess() -> tuple[Catalog | UsageError | None, TestProcess]:
            async with self._ready(Trial(Purpose.BASELINE, (), fresh=not collection.forkable), 0) as (line, finder):
                return await self._ask_for_catalog(line), finder

        truth, finder = await self._guard.run(Step(StepKind.RISKY), check_guess)
        if isinstance(truth, UsageError):
            raise UsageError(f"{truth}\n{collection.error}") if _is_the_runners_fault(self.suite) else truth
        if truth is None:
            raise NoAnswerError(f"finding the passes failed\n{collection.error or finder.last_output()}")
        log.info("checked the passes in %.2f s", time.monotonic() - started)
        if truth != self.suite.catalog:
            self._code_cache = self._new_code_cache()
            adopt(truth)
            await self._serve_again()

    async def hide(self, places: tuple[str, ...]) -> None:
        self.suite = replace(self.suite, hidden=places)
        await self._serve_again()

    async def _ask_for_catalog(self, connection: Connection) -> Catalog | UsageError | None:
        test_files = frozenset(self.suite.collection.paths.values())
        connection.send(FindPasses(self.suite.config, self._code_cache, test_files, self._changed_files))
        answer: Catalog | UsageError | None = await connection.receive()
        return answer

    async def _serve_again(self) -> None:
        await self._dismiss_servers()
        self.suite = replace(self.suite, collection=Collected())
        await self._serve_first(self._start(0))

    async def _dismiss_servers(self) -> None:
        async def again() -> None:
            self._servers[0] = self._unused = self._start(0)
            await self._collect(self._unused, 0)
            await self._end_sessions()

        if self._servers:
            await self._guard.run(Step(StepKind.ENDING), self._end_sessions, again)

    async def _end_sessions(self) -> None:
        """Each has started a test session, which a fork ends as the runner would, or else the process itself."""
        servers, self._servers = self._servers.values(), {}
        for server in servers:
            with suppress(NoAnswerError):
                if server.collection.forkable or server is self._unused:
                    await (await (server.fork() if server.collection.forkable else server.connection())).clean_up()
            server.dismiss()

    async def _serve_first(self, server: TestProcess) -> None:
        async def again() -> None:
            server.dismiss()
            self.suite = replace(self.suite, collection=Collected())
            await self._collect_in(self._start(0))

        await self._guard.run(Step(StepKind.WHOLE), lambda: self._collect_in(server), again)

    async def _collect_in(self, server: TestProcess) -> None:
        started = time.monotonic()
        collection = await self._collect(server, 0)
        shared = SharedFlags(str(server.folder), self.suite.catalog)
        # What the compiler put into `{tmp}` at import could not be emptied under it.
        keeps_files = any(path.is_file() for path in self._workspace.job_temp(0).rglob("*"))
        collection = replace(
            collection,
            forkable=collection.forkable and not keeps_files,
            notes=self._without_own_reads(shared.notes.new_records()),
            lines=frozenset(shared.lines_run()),
            seconds=time.monotonic() - started,
        )
        tests = count(len(collection.tests), "test")
        log.info("collected %s in %.2f s; output in %s", tests, collection.seconds, server.output.name)
        self.suite = replace(self.suite, collection=collection)
        self._servers[0] = self._unused = server

    def _start(self, job: int, trial: Trial | None = None, has_runner: bool = True) -> TestProcess:
        self._processes = [process for process in self._processes if not process.is_gone()]
        self._workspace.empty_job_temp(job)
        driver = self.suite.runner.driver if has_runner else ""
        config = self.suite.config_with(trial.mutants, trial.switch_as) if trial else self.suite.config
        is_plain = trial is not None and trial.watch_level is WatchLevel.PLAIN
        self._processes.append(TestProcess(config, self._workspace, job, driver, self._journal.new_output(), is_plain))
        return self._processes[-1]

    def _new_code_cache(self) -> str:
        return str(self._workspace.new_folder(self._workspace.folder / "code"))

    async def _collect(self, process: TestProcess, job: int, trial: Trial | None = None) -> Collected:
        """Without a trial of its own, the process serves forks."""
        suite, temp = self.suite, self._workspace.job_temp(job)
        mutants = trial.mutants if trial else frozenset()
        self._workspace.empty_job_temp(job)
        launch = Launch(
            process.config,
            suite.catalog,
            str(process.folder),
            str(process.temp),
            self._code_cache,
            own_folders=(str(self._workspace.folder), str(temp)),
            serve=trial is None,
            mutants=mutants,
            switch_as=trial.switch_as if trial else None,
            watch_level=trial.watch_level if trial else WatchLevel.TEXT,
            noops=trial.noops if trial else {},
            only_files=suite.only_files,
            # A mutant that changes parameters makes new tests, which keep their own ids.
            known_tests=() if suite.acts_at_import(mutants) else suite.collection.tests,
            changed_files=self._changed_files,
            hidden=self._hidden_from(trial),
            watch=trial is None or trial.watch,
        )
        SharedFlags(str(process.folder), suite.catalog)  # made here, where a full disk can be reported
        collection = await process.collect(launch, (trial and trial.limits) or Limits())
        process.kept_folders = frozenset(path for path in temp.rglob("*") if path.is_dir())
        return collection

    def _hidden_from(self, trial: Trial | None) -> tuple[str, ...]:
        if trial is None:
            return self.suite.hidden
        return () if trial.watch_level is WatchLevel.PLAIN else (*self.suite.hidden, *trial.hidden)

    # Trials

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        workspace, started = self._workspace, time.monotonic()
        async with self._ready(trial, job) as (connection, process):
            # Children that a fresh process started while collecting report to that process's folder.
            folder = process.folder if trial.fresh else workspace.new_folder(workspace.folder)
            temp, output = workspace.new_folder(workspace.temp), self._journal.new_output()
            # A fresh process is the last resort of a test that fails in a fork, so it gets the whole machine.
            pool_size = max(1, self._cores // min(self.suite.jobs, _MOST_SLOWDOWN))
            order = Order(
                replace(trial, hidden=self._hidden_from(trial)),
                str(folder),
                str(temp),
                str(output),
                pool_size if trial.shares_cores and not trial.fresh else None,
            )
            # The forks of a server still need what its test session has set up.
            ends_session = trial.fresh and not (process.collection.forkable and process in self._servers.values())
            ends_session |= trial.judges_session and not trial.fresh
            run = await follow(connection, process, order, self.suite.catalog, live, ends_session)
            remove(temp)
            if not trial.fresh:
                remove(folder)
        self._journal.record(run, job, time.monotonic() - started, output)
        return replace(run, trial=trial, notes=self._without_own_reads(run.notes))

    def _without_own_reads(self, notes: Iterable[Note]) -> tuple[Note, ...]:
        """What is in the run's temporary folders is gone with them, and a file that git tracks is no cache."""
        own = os.path.join(self._workspace.temp, "")
        root, tracked = self.suite.config.root, self._guard.keeper.checkout.tracked

        def is_wanted(note: Note) -> bool:
            if isinstance(note, Read | Wrote | Opened) and note.path and note.path.startswith(own):
                return False
            return not (isinstance(note, Opened) and relative(note.path, root) in tracked)

        return tuple(filter(is_wanted, notes))

    @asynccontextmanager
    async def _ready(self, trial: Trial, job: int) -> AsyncIterator[tuple[Connection, TestProcess]]:
        """The connection to a process that is ready for an order, and the fresh process that it is or comes from."""
        slot = job if self._has_server_per_job else 0
        is_new = False
        if not trial.fresh:
            if slot not in self._servers:
                self._servers[slot] = self._start(slot)
                await self._collect(self._servers[slot], slot)
            process = self._servers[slot]
            if self._has_job_temp:
                self._workspace.empty_job_temp(slot, process.kept_folders)
        elif self._unused and slot == 0 and _needs_nothing_from_the_start(trial):
            process, self._unused = self._unused, None
        else:
            process, is_new = self._start(job, trial), True
        connection = await (process.connection() if trial.fresh else process.fork())
        try:
            if is_new:
                await self._collect(process, job, trial)
            yield connection, process
        finally:
            connection.end()
            if is_new:
                process.dismiss()


def _needs_nothing_from_the_start(trial: Trial) -> bool:
    """Whether a process that has already collected its tests is as good for it as a new one."""
    return not trial.mutants and trial.purpose is not Purpose.SIGHT and trial.watch_level < WatchLevel.UNTUNED


def _is_the_runners_fault(suite: Suite) -> bool:
    """Passes that are found through the runner's configuration cannot be found where that does not load."""
    return bool(suite.collection.error) and any(spec.prepare for spec in suite.config.passes)
