"""Starts test processes and has them collect the tests, keeps those that trials fork from, and ends them all."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import replace

from ..model.catalog import Catalog
from ..model.config import Config, relative
from ..model.notes import Note, Opened, Read, Wrote
from ..model.suite import Collected, Suite
from ..model.trial import Limits, Purpose, Trial, WatchLevel
from ..protocol.messages import AddProbes, Launch, Preload
from ..protocol.shared_flags import SharedFlags
from ..support.errors import NoAnswerError
from ..support.log import log
from ..support.text import count, some_of
from ..ways import launch_settings
from .connection import Connection
from .guard.guard import Guard, Step, StepKind
from .journal import Journal
from .late_imports import may_be_preloaded
from .process import Collector, Resumed, TestProcess
from .workspace import Workspace


class Servers:
    """The test processes of one command. `suite` is what they have shown of the project so far.

    A *server* is a process that has collected the tests, and left a copy of itself from which trials are forked. A
    *job* is the number of one of the trials that can run at once.
    """

    def __init__(
        self, suite: Suite, guard: Guard, workspace: Workspace, journal: Journal, changed_files: frozenset[str]
    ) -> None:
        """Starts no process yet. `guard` puts back the project's files that collecting and the like may change."""
        self.suite = suite
        self.changed_files = changed_files
        self._guard = guard
        self._workspace = workspace
        self._journal = journal
        # A compiler may read these variables at import, so each job then needs a server of its own.
        self._has_job_temp = any("{tmp}" in value for _, value in suite.config.env)
        self._has_server_per_job = self._has_job_temp or any("{job}" in value for _, value in suite.config.env)
        self._servers: dict[int, TestProcess] = {}  # by job; all jobs share the first unless each needs its own
        self._unused: TestProcess | None = None  # the first server's own process, which is as good as a fresh one
        self._paused: asyncio.Future[TestProcess | None] | None = None  # None until a trial has asked for one
        self._may_resume = True
        self._processes: list[TestProcess] = []
        self.code_cache = self._new_code_cache()

    def use_catalog(self, catalog: Catalog) -> None:
        """Has the processes that start from now on go by these passes. Those that run keep their own."""
        self.suite = replace(self.suite, catalog=catalog)
        self.code_cache = self._new_code_cache()

    def _new_code_cache(self) -> str:
        """Makes an empty folder in which test processes share the modules that they instrument and compile.

        That code depends on which passes there are, so another list of passes needs a new folder.
        """
        return str(self._workspace.new_folder(self._workspace.folder / "code"))

    # The first server

    async def make_first(self, server: TestProcess, awaits_catalog: bool = False) -> None:
        """Collects the suite in this new process, so that trials can be forked from it.

        Collecting runs the project's code, so it is done under the guard of the project's files. If the guard asks for
        a repeat, another new process takes this one's place. One that `awaits_catalog` gets its probes by `add_probes`.
        """

        async def again() -> None:
            server.dismiss()
            self.suite = replace(self.suite, collection=Collected())
            await self._collect_suite(self.start_process(job=0), awaits_catalog)

        # A plain run collects too, but not with the old code.
        kind = StepKind.RISKY if self.suite.config.old else StepKind.WHOLE
        await self._guard.run(Step(kind), lambda: self._collect_suite(server, awaits_catalog), again)

    async def _collect_suite(self, server: TestProcess, awaits_catalog: bool) -> None:
        """Has a new process collect the tests, and makes it the one from which trials are forked.

        The tests go into `suite`, with the files that were used and the lines of passes that ran during the imports.
        """
        started = time.monotonic()
        collection = await self._collect(server, job=0, awaits_catalog=awaits_catalog)
        shared = SharedFlags(str(server.folder), self.suite.catalog)
        # What the compiler put into `{tmp}` at import could not be emptied under it.
        keeps_files = any(path.is_file() for path in self._workspace.job_temp(0).rglob("*"))
        collection = replace(
            collection,
            forkable=collection.forkable and not keeps_files,
            notes=self.relevant_notes(shared.notes.new_records()),
            lines=frozenset(shared.lines_run()),
            seconds=time.monotonic() - started,
        )
        tests = count(len(collection.tests), "test")
        log.info("collected %s in %.2f s; output in %s", tests, collection.seconds, server.output.name)
        self.suite = replace(self.suite, collection=collection)
        self._servers[0] = self._unused = server

    async def add_probes(self) -> str | None:
        """Gives the suite's passes to a first server that has collected without any. If it is too late, says why."""
        server = self._servers[0]
        if server is not self._unused:
            return "its process cannot be forked"
        if obstacle := await server.add_probes(AddProbes(self.suite.catalog, self.code_cache)):
            return obstacle
        lines = SharedFlags(str(server.folder), self.suite.catalog).lines_run()
        collection = self.suite.collection
        notes = self.relevant_notes(collection.notes)
        self.suite = replace(self.suite, collection=replace(collection, lines=frozenset(lines), notes=notes))
        return None

    async def restart(self) -> None:
        """Collects the tests anew, since the processes that trials fork from have outdated passes or caches loaded."""
        await self.dismiss()
        self.suite = replace(self.suite, collection=Collected())
        await self.make_first(self.start_process(job=0))

    # Any process

    def start_process(self, job: int, trial: Trial | None = None, has_runner: bool = True) -> TestProcess:
        """Starts a test process for the parallel slot `job`, with the variables and flags that a `trial` needs.

        Without `has_runner` it loads no test runner, and is only good for finding passes.
        """
        self._processes = [process for process in self._processes if not process.is_gone()]
        self._workspace.empty_job_temp(job)
        driver = self.suite.runner.driver if has_runner else ""
        config = self._config_for(trial) if trial else self.suite.config
        is_plain = trial is not None and trial.watch_level is WatchLevel.PLAIN
        process = TestProcess(config, self._workspace, job, driver, self._journal.new_output(), is_plain)
        self._processes.append(process)
        return process

    def _config_for(self, trial: Trial) -> Config:
        """The configuration, with the variables and flags by which the compiler switches the trial's passes off."""
        config = self.suite.config
        settings = launch_settings(trial.mutants, self.suite.catalog, trial.switch_as)
        return replace(config, env=config.env + settings.variables, tests=config.tests + settings.flags)

    async def _collect(
        self, process: Collector, job: int, trial: Trial | None = None, awaits_catalog: bool = False
    ) -> Collected:
        """Has a new process collect the tests, to run this one `trial`, or with none, to fork many trials."""
        self._workspace.empty_job_temp(job)
        launch = replace(self._launch_message(process, job, trial), awaits_catalog=awaits_catalog)
        SharedFlags(str(process.folder), self.suite.catalog)  # made here, where a full disk can be reported
        limits = trial.limits if trial else None
        collection = await process.collect(launch, limits or Limits())
        process.kept_folders = frozenset(path for path in self._workspace.job_temp(job).rglob("*") if path.is_dir())
        return collection

    def _launch_message(self, process: Collector, job: int, trial: Trial | None) -> Launch:
        """The first message to a new test process, which tells it how to collect the tests.

        With no `trial`, it is to have every pass on, and then serve forks. With one, it has the trial's mutants on
        before it imports anything, and serves none.
        """
        suite = self.suite
        of_server = Launch(
            process.config,
            suite.catalog,
            str(process.folder),
            str(process.temp),
            self.code_cache,
            own_folders=(str(self._workspace.folder), str(self._workspace.job_temp(job))),
            serve=True,
            only_files=suite.only_files,
            known_tests=suite.collection.tests,
            changed_files=self.changed_files,
            hidden=suite.hidden,
            watch=True,
        )
        if trial is None:
            return of_server
        return replace(
            of_server,
            serve=False,
            mutants=trial.mutants,
            switch_as=trial.switch_as,
            watch_level=trial.watch_level,
            noops=trial.noops,
            # A mutant that changes parameters makes new tests, which keep their own ids.
            known_tests=() if suite.acts_at_import(trial.mutants) else suite.collection.tests,
            hidden=self.hidden_from(trial),
            watch=trial.watch,
        )

    def hidden_from(self, trial: Trial) -> tuple[str, ...]:
        """The compile caches that a trial is to find missing, so that a cached result cannot stand in for a pass.

        Those are the suite's and its own, or none for a trial that is to be just like the user's own run.
        """
        if trial.watch_level is WatchLevel.PLAIN:
            return ()
        return (*self.suite.hidden, *trial.hidden)

    def relevant_notes(self, notes: Iterable[Note]) -> tuple[Note, ...]:
        """What a test process has noted, less its uses of files that can have no bearing on a later trial.

        What is in the run's temporary folders is gone with them. Opened files are noted to find compile caches, and a
        file that git tracks is none, nor is one of passes.
        """
        own = os.path.join(self._workspace.temp, "")
        root = self.suite.config.root
        sources = self.suite.catalog.files
        tracked = self._guard.keeper.checkout.tracked

        def is_relevant(note: Note) -> bool:
            """Whether the note is to be kept. Only one about a file may be dropped."""
            if isinstance(note, Read | Wrote | Opened) and note.path and note.path.startswith(own):
                return False
            return not (isinstance(note, Opened) and (note.path in sources or relative(note.path, root) in tracked))

        return tuple(filter(is_relevant, notes))

    # The process for a trial

    @asynccontextmanager
    async def ready_process(self, trial: Trial, job: int) -> AsyncIterator[tuple[Connection, Collector]]:
        """Provides the process in which a trial can run, with its tests collected, and ends it after the block.

        That is a fork, unless the trial asks for a `fresh` process. Gives the connection to it, and the process
        that it is, or that it was forked from.
        """
        servers_job = job if self._has_server_per_job else 0
        process: Collector
        with ExitStack() as ending:
            if not trial.fresh:
                process = server = await self._server_of(servers_job)
                connection = await self._fork(server, trial)
            elif self._unused and servers_job == 0 and _can_use_collected_process(trial):
                process, self._unused = self._unused, None
                connection = await process.connection()
            else:
                process = await self._resumed(trial, job, ending) or await self._new_process(trial, job, ending)
                connection = await process.connection()
            ending.callback(connection.end)
            yield connection, process

    async def _new_process(self, trial: Trial, job: int, ending: ExitStack) -> TestProcess:
        """A new process that has collected the tests with the trial's mutants on. It is ended with `ending`."""
        process = self.start_process(job, trial)
        ending.callback(process.dismiss)
        await self._collect(process, job, trial)
        return process

    async def _resumed(self, trial: Trial, job: int, ending: ExitStack) -> Resumed | None:
        """As `_new_process`, but a fork that does only the imports after the first probe. None where it will not do.

        A test that fails only in a fork fails its control too. No control collects, so a failed collection does not
        count here.
        """
        if not self._may_resume:
            return None
        is_alike = not (trial.watch or trial.hidden or self._has_server_per_job or self.suite.config.old)
        if not (trial.may_start_at_first_probe and is_alike and self.suite.runner.runs_tests_in_process):
            return None
        if self._paused is None:
            self._paused = asyncio.get_running_loop().create_future()
            await self._pause(self._paused, job, trial.limits)
        paused = await asyncio.shield(self._paused)
        if paused is None:
            return None
        process = Resumed(paused, await paused.fork(), self._workspace)
        ending.callback(process.dismiss)
        collection = await self._collect(process, job, trial)
        red_anyway = {file.test for file in self.suite.collection.files if file.failed}
        if collection.error is None and all(file.test in red_anyway for file in collection.files if file.failed):
            return process
        process.dismiss()
        return None

    async def _pause(self, answer: asyncio.Future[TestProcess | None], job: int, limits: Limits | None) -> None:
        """Starts a process that stops at its first probe. The `answer` is that process, or None if it could not."""
        process = self.start_process(job)
        launch = replace(self._launch_message(process, job, trial=None), serve=False, watch=False, pauses=True)
        try:
            SharedFlags(str(process.folder), self.suite.catalog)
            await process.collect(launch, limits or Limits())
        finally:
            answer.set_result(process if process.is_paused else None)
        if process.is_paused:
            log.info("paused a process at its first probe, for the mutants that act at import")
            return
        await (await process.connection()).clean_up()
        process.dismiss()

    def stop_resuming(self) -> None:
        """Gives a new process to each later trial that would have been a fork of the paused one."""
        self._may_resume = False

    async def _fork(self, server: TestProcess, trial: Trial) -> Connection:
        """A fork of the server for this trial. First it may preload the libraries that trials keep importing."""
        if self._has_job_temp or not may_be_preloaded(trial, self.suite):
            return await server.fork()
        tally = server.late_imports
        if repeated := tally.take_repeated():
            started = time.monotonic()
            modules = tally.preloaded + repeated
            folder = self._workspace.new_folder(self._workspace.folder)
            if await server.preload(Preload(modules, str(folder))):
                tally.preloaded = modules
                log.info("preloaded %s in %.2f s", count(len(modules), "module"), time.monotonic() - started)
            else:
                log.info("could not preload %s, so each trial imports them", some_of(repeated))
        return await server.fork(is_preloaded=True)

    async def _server_of(self, job: int) -> TestProcess:
        """The process from which to fork the next trial of the parallel slot `job`. It is started when first needed.

        The slot's `{tmp}` folder is emptied, so that the trial finds nothing of the one before.
        """
        if job not in self._servers:
            self._servers[job] = self.start_process(job)
            await self._collect(self._servers[job], job)
        server = self._servers[job]
        if self._has_job_temp:
            self._workspace.empty_job_temp(job, server.kept_folders)
        return server

    def serves_forks(self, process: Collector) -> bool:
        """Whether trials are forked from this process, and so still need what its test session has set up."""
        return process.collection.forkable and process in self._servers.values()

    # Ending

    async def dismiss(self) -> None:
        """Ends the processes from which trials are forked, in good order.

        Plugins write and delete files at the end of a test session, so this runs under the guard of the project's
        files. The guard may ask for a repeat, which needs a new process, since a session ends only once.
        """

        async def again() -> None:
            self._servers[0] = self._unused = self.start_process(job=0)
            await self._collect(self._unused, job=0)
            await self._end_sessions()

        self._paused = None  # it has made nothing to clean up, and ends with the rest
        if self._servers:
            await self._guard.run(Step(StepKind.ENDING), self._end_sessions, again)

    async def _end_sessions(self) -> None:
        """Ends the test session of each process that trials fork from, as the runner would, and then the process.

        A fork does the clean-up. Where there can be none, the process itself does, unless a trial has used it up.
        """
        servers = self._servers.values()
        self._servers = {}
        for server in servers:
            with suppress(NoAnswerError):
                if server.collection.forkable:
                    connection = await server.fork()
                    await connection.clean_up()
                elif server is self._unused:
                    connection = await server.connection()
                    await connection.clean_up()
            server.dismiss()

    def end_all(self) -> None:
        """Ends every process, and waits until all are gone."""
        for process in self._processes:
            process.dismiss()
        for process in self._processes:
            process.is_gone(wait=True)


def _can_use_collected_process(trial: Trial) -> bool:
    """Whether a trial that asks for a fresh process can make do with one that has already collected its tests.

    It cannot if something must be different during the imports: a mutant is on, it checks for unseen uses of a pass, or
    it goes without passcov's settings for speed.
    """
    return not trial.mutants and trial.purpose is not Purpose.SIGHT and trial.watch_level < WatchLevel.UNTUNED
