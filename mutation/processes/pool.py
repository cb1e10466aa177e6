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
from ..ways import launch_settings
from .connection import Connection
from .cores import usable_cores
from .follow import follow
from .guard.guard import Guard, Step, StepKind
from .journal import Journal
from .process import TestProcess
from .workspace import Workspace, remove

_MOST_SLOWDOWN = 4  # of a test whose pool is shrunk, which must stay well within its time limit

_Passes = Catalog | UsageError | None  # what a process answers when asked for the passes; None if it died
_ChooseFiles = Callable[[Suite], frozenset[str] | None]


class ProcessPool:
    """All the test processes of one command. Leaving its `async with` block ends them, and removes their folders.

    A *server* is a process that has collected the tests, and left a copy of itself from which trials are forked. A
    *job* is the number of one of the trials that can run at once. `suite` is what is known of the project so far.
    """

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
        self.suite = Suite(config, runner, config.jobs or self._cores)
        self._guard = guard  # for all that is no trial; `GuardedPool` takes those through it
        self._changed_files = changed_files
        # A compiler may read these variables at import, so each job then needs a server of its own.
        self._has_job_temp = any("{tmp}" in value for _, value in config.env)
        self._has_server_per_job = self._has_job_temp or any("{job}" in value for _, value in config.env)
        self._servers: dict[int, TestProcess] = {}  # by job; all jobs share the first unless each needs its own
        self._unused: TestProcess | None = None  # the first server's own process, which is as good as a fresh one
        self._processes: list[TestProcess] = []
        self._workspace = Workspace(config.root)
        self._owns_journal = journal is None
        self.journal = journal or Journal(config.root, self._workspace, continues_journal)
        self._code_cache = self._new_code_cache()

    async def __aenter__(self) -> ProcessPool:
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        """Ends the test sessions in good order and keeps the journal, unless the command was interrupted."""
        is_interrupted = error is not None and not issubclass(error, Exception)
        try:
            if not is_interrupted:
                await self._dismiss_servers()
        finally:
            self._close(keeps_journal=not is_interrupted)

    def _close(self, keeps_journal: bool) -> None:
        """Ends every process, and only when all are gone removes the folders in which they write."""
        for process in self._processes:
            process.dismiss()
        for process in self._processes:
            process.is_gone(wait=True)
        if self._owns_journal:
            self.journal.close(is_kept=keeps_journal)
        self._workspace.remove()

    # Starting

    async def start(
        self,
        only_files: _ChooseFiles = lambda _: None,
        warm_up: Callable[[Catalog], object] = lambda _: None,
        known: Catalog | None = None,
    ) -> None:
        """Makes the pool ready for trials: finds the passes and collects the tests, both into `suite`.

        The probes, which are the code that watches and switches passes, must be in place before the compiler is
        imported. But only a process that has loaded the conftests finds the passes as the tests see them. So a quick
        guess comes first, unless they are `known`, and the tests are collected again if it proves wrong.

        `only_files` chooses the test files to collect, or None for all. `warm_up` gets the guess, in a thread, while
        the collection leaves all cores but one idle.
        """
        started = time.monotonic()
        server = self._start_process(job=0)  # it imports the runner while the passes are guessed
        guessers: list[TestProcess] = []  # more than one if the guard repeats the guess

        async def make_guess() -> _Passes:
            """Finds the passes in a process with no test runner, which is quick but loads no conftest."""
            guesser = self._start_process(job=0, has_runner=False)
            guessers.append(guesser)
            return await self._ask_for_catalog(await guesser.connection())

        guess = await self._guard.run(Step(StepKind.RISKY), make_guess) if known is None else known
        self._use_catalog(guess if isinstance(guess, Catalog) else Catalog(), only_files)
        log.info("found %s in %.2f s", count(len(self.suite.catalog.passes), "pass"), time.monotonic() - started)
        await asyncio.gather(self._make_first_server(server), asyncio.to_thread(warm_up, self.suite.catalog))
        for guesser in guessers:  # only now, since they fill the code cache meanwhile
            guesser.dismiss()

        has_guessed_all = isinstance(guess, Catalog) and not guess.unfound
        if has_guessed_all and self.suite.collection.error is not None:
            return  # the passes are not at fault, and whoever needs the tests reports the error
        catalog = await self._find_passes_after_collecting()
        if catalog != self.suite.catalog:
            self._code_cache = self._new_code_cache()
            self._use_catalog(catalog, only_files)
            await self._restart_servers()

    async def find_only_passes(self) -> None:
        """Puts the passes into `suite`, and collects no test. No trial can run after that."""

        async def ask() -> _Passes:
            return await self._ask_for_catalog(await self._start_process(job=0, has_runner=False).connection())

        answer = await self._guard.run(Step(StepKind.RISKY), ask)
        if not isinstance(answer, Catalog):
            raise answer or NoAnswerError("finding the passes failed")
        self.suite = replace(self.suite, catalog=answer)

    def _use_catalog(self, catalog: Catalog, only_files: _ChooseFiles) -> None:
        """Puts the passes into `suite`, and with them the choice of test files, which may depend on them."""
        suite = replace(self.suite, catalog=catalog)
        self.suite = replace(suite, only_files=only_files(suite) if suite.runner.collects_by_file else None)

    async def _find_passes_after_collecting(self) -> Catalog:
        """Finds the passes as the tests see them, with the conftests loaded, to check the quick first guess.

        It asks a process that has collected the tests, and raises if they cannot be found there.
        """
        started = time.monotonic()
        collection = self.suite.collection
        no_tests = Trial(Purpose.BASELINE, tests=(), fresh=not collection.forkable)

        async def ask() -> tuple[_Passes, TestProcess]:
            async with self._ready_process(no_tests, job=0) as (connection, process):
                return await self._ask_for_catalog(connection), process

        answer, process = await self._guard.run(Step(StepKind.RISKY), ask)
        if isinstance(answer, UsageError):
            if _is_the_runners_fault(self.suite) and collection.error != str(answer):
                raise UsageError(f"{answer}\n{collection.error}")
            raise answer
        if answer is None:
            raise NoAnswerError(f"finding the passes failed\n{collection.error or process.last_output()}")
        log.info("checked the passes in %.2f s", time.monotonic() - started)
        return answer

    async def hide(self, places: tuple[str, ...]) -> None:
        """Has every later process find these compile caches missing or empty, starting with a new collection."""
        self.suite = replace(self.suite, hidden=places)
        await self._restart_servers()

    async def extend(self, catalog: Catalog) -> None:
        """Gives every later process this catalog, which has passes that were learnt, starting with a new collection."""
        await self._dismiss_servers()
        self.suite = replace(self.suite, catalog=catalog)
        self._code_cache = self._new_code_cache()
        await self._restart_servers()

    async def _ask_for_catalog(self, connection: Connection) -> _Passes:
        """Has an idle test process find the passes. Gives them, or the configuration's error, or None if it died."""
        test_files = frozenset(self.suite.collection.paths.values())
        connection.send(FindPasses(self.suite.config, self._code_cache, test_files, self._changed_files))
        answer: _Passes = await connection.receive()
        return answer

    async def _restart_servers(self) -> None:
        """Collects the tests anew, since the processes that trials fork from have outdated passes or caches loaded."""
        await self._dismiss_servers()
        self.suite = replace(self.suite, collection=Collected())
        await self._make_first_server(self._start_process(job=0))

    async def _dismiss_servers(self) -> None:
        """Ends the processes from which trials are forked, in good order.

        Plugins write and delete files at the end of a test session, so this runs under the guard of the project's
        files. The guard may ask for a repeat, which needs a new process, since a session ends only once.
        """

        async def again() -> None:
            self._servers[0] = self._unused = self._start_process(job=0)
            await self._collect(self._unused, job=0)
            await self._end_sessions()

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

    async def _make_first_server(self, server: TestProcess) -> None:
        """Collects the suite in this new process, so that trials can be forked from it.

        Collecting runs the project's code, so it is done under the guard of the project's files. If the guard asks for
        a repeat, another new process takes this one's place.
        """

        async def again() -> None:
            server.dismiss()
            self.suite = replace(self.suite, collection=Collected())
            await self._collect_suite(self._start_process(job=0))

        # A plain run collects too, but not with the old code.
        kind = StepKind.RISKY if self.suite.config.old else StepKind.WHOLE
        await self._guard.run(Step(kind), lambda: self._collect_suite(server), again)

    async def _collect_suite(self, server: TestProcess) -> None:
        """Has a new process collect the tests, and makes it the one from which trials are forked.

        The tests go into `suite`, with the files that were used and the lines of passes that ran during the imports.
        """
        started = time.monotonic()
        collection = await self._collect(server, job=0)
        shared = SharedFlags(str(server.folder), self.suite.catalog)
        # What the compiler put into `{tmp}` at import could not be emptied under it.
        keeps_files = any(path.is_file() for path in self._workspace.job_temp(0).rglob("*"))
        collection = replace(
            collection,
            forkable=collection.forkable and not keeps_files,
            notes=self._relevant_notes(shared.notes.new_records()),
            lines=frozenset(shared.lines_run()),
            seconds=time.monotonic() - started,
        )
        tests = count(len(collection.tests), "test")
        log.info("collected %s in %.2f s; output in %s", tests, collection.seconds, server.output.name)
        self.suite = replace(self.suite, collection=collection)
        self._servers[0] = self._unused = server

    def _start_process(self, job: int, trial: Trial | None = None, has_runner: bool = True) -> TestProcess:
        """Starts a test process for the parallel slot `job`, with the variables and flags that a `trial` needs.

        Without `has_runner` it loads no test runner, and is only good for finding passes.
        """
        self._processes = [process for process in self._processes if not process.is_gone()]
        self._workspace.empty_job_temp(job)
        driver = self.suite.runner.driver if has_runner else ""
        config = self._config_for(trial) if trial else self.suite.config
        is_plain = trial is not None and trial.watch_level is WatchLevel.PLAIN
        process = TestProcess(config, self._workspace, job, driver, self.journal.new_output(), is_plain)
        self._processes.append(process)
        return process

    def _config_for(self, trial: Trial) -> Config:
        """The configuration, with the variables and flags by which the compiler switches the trial's passes off."""
        config = self.suite.config
        settings = launch_settings(trial.mutants, self.suite.catalog, trial.switch_as)
        return replace(config, env=config.env + settings.variables, tests=config.tests + settings.flags)

    def _new_code_cache(self) -> str:
        """Makes an empty folder in which test processes share the modules that they instrument and compile.

        That code depends on which passes there are, so another list of passes needs a new folder.
        """
        return str(self._workspace.new_folder(self._workspace.folder / "code"))

    async def _collect(self, process: TestProcess, job: int, trial: Trial | None = None) -> Collected:
        """Has a new process collect the tests, to run this one `trial`, or with none, to fork many trials."""
        self._workspace.empty_job_temp(job)
        launch = self._launch_message(process, job, trial)
        SharedFlags(str(process.folder), self.suite.catalog)  # made here, where a full disk can be reported
        limits = trial.limits if trial else None
        collection = await process.collect(launch, limits or Limits())
        process.kept_folders = frozenset(path for path in self._workspace.job_temp(job).rglob("*") if path.is_dir())
        return collection

    def _launch_message(self, process: TestProcess, job: int, trial: Trial | None) -> Launch:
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
            self._code_cache,
            own_folders=(str(self._workspace.folder), str(self._workspace.job_temp(job))),
            serve=True,
            only_files=suite.only_files,
            known_tests=suite.collection.tests,
            changed_files=self._changed_files,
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
            hidden=self._hidden_from(trial),
            watch=trial.watch,
        )

    def _hidden_from(self, trial: Trial) -> tuple[str, ...]:
        """The compile caches that a trial is to find missing, so that a cached result cannot stand in for a pass.

        Those are the suite's and its own, or none for a trial that is to be just like the user's own run.
        """
        if trial.watch_level is WatchLevel.PLAIN:
            return ()
        return (*self.suite.hidden, *trial.hidden)

    # Trials

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs a trial once, in folders of its own, and records it in the journal.

        `job` numbers the parallel slot in which it runs, and `live` shows the caller its outcomes as they come.
        """
        workspace = self._workspace
        started = time.monotonic()
        async with self._ready_process(trial, job) as (connection, process):
            # Children that a fresh process started while collecting report to that process's folder.
            folder = process.folder if trial.fresh else workspace.new_folder(workspace.folder)
            temp = workspace.new_folder(workspace.temp)
            output = self.journal.new_output()
            to_run = replace(trial, hidden=self._hidden_from(trial))
            order = Order(to_run, str(folder), str(temp), str(output), self._pool_size_for(trial))
            run = await follow(connection, process, order, self.suite.catalog, live, self._ends_session(trial, process))
            remove(temp)
            if not trial.fresh:
                remove(folder)
        self.journal.record(run, job, time.monotonic() - started, output, is_old=self.suite.config.old is not None)
        return replace(run, trial=trial, notes=self._relevant_notes(run.notes))

    def _pool_size_for(self, trial: Trial) -> int | None:
        """How many workers a test's own process pool gets by default, so that parallel trials share the cores.

        None leaves the default as it is, at one for each core.
        """
        # A fresh process is the last resort of a test that fails in a fork, so it gets the whole machine.
        if trial.fresh or not trial.shares_cores:
            return None
        return max(1, self._cores // min(self.suite.jobs, _MOST_SLOWDOWN))

    def _ends_session(self, trial: Trial, process: TestProcess) -> bool:
        """Whether the trial's process is to end its test session afterwards, as the runner would."""
        if not trial.fresh:
            return trial.judges_session
        # The forks of a server still need what its test session has set up.
        serves_forks = process.collection.forkable and process in self._servers.values()
        return not serves_forks

    def _relevant_notes(self, notes: Iterable[Note]) -> tuple[Note, ...]:
        """What a test process has noted, less its uses of files that can have no bearing on a later trial.

        What is in the run's temporary folders is gone with them. Opened files are noted to find compile caches, and a
        file that git tracks is none.
        """
        own = os.path.join(self._workspace.temp, "")
        root = self.suite.config.root
        tracked = self._guard.keeper.checkout.tracked

        def is_relevant(note: Note) -> bool:
            if isinstance(note, Read | Wrote | Opened) and note.path and note.path.startswith(own):
                return False
            return not (isinstance(note, Opened) and relative(note.path, root) in tracked)

        return tuple(filter(is_relevant, notes))

    @asynccontextmanager
    async def _ready_process(self, trial: Trial, job: int) -> AsyncIterator[tuple[Connection, TestProcess]]:
        """Provides the process in which a trial can run, with its tests collected, and ends it after the block.

        That is a fork, unless the trial asks for a `fresh` process. Gives the connection to it, and the `TestProcess`
        that it is, or that it was forked from.
        """
        servers_job = job if self._has_server_per_job else 0
        is_new = False
        if not trial.fresh:
            process = await self._server_of(servers_job)
        elif self._unused and servers_job == 0 and _can_use_collected_process(trial):
            process = self._unused
            self._unused = None
        else:
            process = self._start_process(job, trial)
            is_new = True
        connection = await (process.connection() if trial.fresh else process.fork())
        try:
            if is_new:
                await self._collect(process, job, trial)
            yield connection, process
        finally:
            connection.end()
            if is_new:
                process.dismiss()

    async def _server_of(self, job: int) -> TestProcess:
        """The process from which to fork the next trial of the parallel slot `job`. It is started when first needed.

        The slot's `{tmp}` folder is emptied, so that the trial finds nothing of the one before.
        """
        if job not in self._servers:
            self._servers[job] = self._start_process(job)
            await self._collect(self._servers[job], job)
        server = self._servers[job]
        if self._has_job_temp:
            self._workspace.empty_job_temp(job, server.kept_folders)
        return server


def _can_use_collected_process(trial: Trial) -> bool:
    """Whether a trial that asks for a fresh process can make do with one that has already collected its tests.

    It cannot if something must be different during the imports: a mutant is on, it checks for unseen uses of a pass, or
    it goes without passcov's settings for speed.
    """
    return not trial.mutants and trial.purpose is not Purpose.SIGHT and trial.watch_level < WatchLevel.UNTUNED


def _is_the_runners_fault(suite: Suite) -> bool:
    """Whether the passes may be missing only because the tests did not collect.

    Passes that are found through the runner's configuration cannot be found where that does not load.
    """
    return bool(suite.collection.error) and any(spec.prepare for spec in suite.config.passes)
