"""Runs trials: in forks of a process that has collected the tests, or in fresh processes."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from ..catalog import Catalog
from ..errors import NoAnswerError, UsageError
from ..probe.board import Board
from ..settings import Config
from ..trials import Collection, FindPasses, Launch, Noops, Note, Trial, TrialRun
from .following import Live, follow
from .peer import Peer
from .scheduler import Company, Scheduler
from .station import Station
from .supervisor import Limits
from .tracked import TrackedFiles
from .workspace import Workspace

NO_LIMITS = Limits()
_MOST_SLOWDOWN = 4  # of a test whose pool is shrunk, which must stay well within its time limit


def default_jobs() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Lab:
    def __init__(self, config: Config, changed_files: frozenset[str] = frozenset()) -> None:
        self.config = config
        self.jobs = config.jobs or default_jobs()
        self.scheduler = Scheduler(self.jobs)
        self.catalog = Catalog()
        self.collection = Collection()
        self.collection_lines: frozenset[tuple[str, int]] = frozenset()
        self.collection_notes: list[Note] = []
        self.startup_seconds = 0.0
        self.noops: Noops = {}
        self.forkable = False
        self._changed_files = changed_files
        self._only_files: frozenset[str] | None = None
        # A compiler may read these variables at import, so each job then needs a server of its own.
        self._has_job_temp = any("{tmp}" in value for _, value in config.env)
        self._has_server_per_job = self._has_job_temp or any("{job}" in value for _, value in config.env)
        self._servers: dict[int, Station] = {}
        self._unused: Station | None = None  # the first server's own process, which is as good as a fresh one
        self._stations: list[Station] = []

    @property
    def pool_seconds(self) -> float:
        """Roughly what a test pays to start a pool of processes: two collections."""
        return 2 * self.startup_seconds

    async def __aenter__(self) -> Lab:
        self._workspace = Workspace(self.config.root)
        self._code_cache = self._new_code_cache()
        return self

    async def __aexit__(self, *_: object) -> None:
        for station in self._stations:
            station.dismiss()
        for station in self._stations:
            station.is_gone(wait=True)
        self._workspace.remove()

    # Starting

    async def start(
        self,
        only_files: Callable[[Catalog], frozenset[str] | None] = lambda _: None,
        warm_up: Callable[[Catalog], object] = lambda _: None,
    ) -> None:
        """Finds the passes and collects the tests; `collection.error` says whether that went well.

        Probes must be in place before the compiler is imported, but only a process that has loaded the conftests
        finds the passes as the tests see them. So a quick guess comes first, and is then checked.
        `warm_up` gets the guess, in a thread, while the collection leaves all cores but one idle.
        """
        station = self._station(0, self.config.runner)
        finder = self._station(0, runner="")
        self.tracked = TrackedFiles(self.config.root)
        guess = await self._ask_for_catalog(await finder.peer())
        self.catalog = guess if isinstance(guess, Catalog) else Catalog()
        self._only_files = only_files(self.catalog)
        await asyncio.gather(self._serve_first(station), asyncio.to_thread(warm_up, self.catalog))
        finder.dismiss()
        if self.collection.error is not None and isinstance(guess, Catalog):
            return
        async with self._process(0, Trial(()), fresh=False, limits=NO_LIMITS) as (peer, finder):
            truth = await self._ask_for_catalog(peer)
            if isinstance(truth, UsageError):
                raise truth
            if truth is None:
                raise NoAnswerError(f"finding the passes failed\n{self.collection.error or finder.log()}")
        if truth != self.catalog:
            self.catalog, self._code_cache = truth, self._new_code_cache()
            self._only_files = only_files(truth)
            await self._serve_again()

    @property
    def is_partial(self) -> bool:
        return self._only_files is not None

    async def collect_all(self) -> None:
        """For a lab that started with only some of the test files."""
        if self.is_partial:
            self._only_files = None
            await self._serve_again()

    def require_tests(self) -> None:
        if self.collection.error is not None:
            raise NoAnswerError(f"the suite does not collect:\n{self.collection.error}")

    async def _ask_for_catalog(self, peer: Peer) -> Catalog | UsageError | None:
        test_files = frozenset(self.collection.paths.values())
        peer.send(FindPasses(self.config, self._code_cache, test_files, self._changed_files))
        answer: Catalog | UsageError | None = await peer.receive()
        return answer

    async def _serve_again(self) -> None:
        for server in self._servers.values():
            server.dismiss()
        self._servers, self.collection = {}, Collection()
        await self._serve_first(self._station(0, self.config.runner))

    async def _serve_first(self, station: Station) -> None:
        started = time.monotonic()
        self.collection = await self._collect(station, 0, NO_LIMITS, serve=True)
        self.startup_seconds = time.monotonic() - started
        board = Board(str(station.folder), self.catalog)
        self.collection_lines, self.collection_notes = frozenset(board.lines_run()), board.notes.new_records()
        # What the compiler put into `{tmp}` at import could not be emptied under it.
        keeps_files = any(path.is_file() for path in self._workspace.job_temp(0).rglob("*"))
        self.forkable = self.collection.forkable and not keeps_files
        self._servers[0] = self._unused = station

    def _config_for(self, mutants: frozenset[str]) -> Config:
        """With the variables and flags that switch these passes off."""
        config = self.config
        for found in filter(None, map(self.catalog.pass_named.get, mutants)):
            if found.spec.switches_at_launch:
                env = [(name, value.replace("{name}", found.name)) for name, value in found.spec.switch_env]
                flags = [word.replace("{name}", found.name) for word in found.spec.switch_flag]
                config = replace(config, env=(*config.env, *env), tests=(*config.tests, *flags))
        return config

    def _station(self, job: int, runner: str, mutants: frozenset[str] = frozenset()) -> Station:
        self._stations = [station for station in self._stations if not station.is_gone()]
        self._workspace.empty_job_temp(job)
        self._stations.append(Station(self._config_for(mutants), self._workspace, job, runner))
        return self._stations[-1]

    def _new_code_cache(self) -> str:
        return str(self._workspace.new_folder(self._workspace.folder / "code"))

    async def _collect(
        self, station: Station, job: int, limits: Limits, serve: bool = False, mutants: frozenset[str] = frozenset()
    ) -> Collection:
        self._workspace.empty_job_temp(job)
        launch = Launch(
            self._config_for(mutants),
            self.catalog,
            str(station.folder),
            self._code_cache,
            own_folders=(str(self._workspace.folder), str(self._workspace.job_temp(job))),
            serve=serve,
            mutants=mutants,
            noops=self.noops,
            only_files=self._only_files,
            # A mutant that changes parameters makes new tests, which keep their own ids.
            known_tests=() if self.acts_at_import(mutants) else self.collection.tests,
            changed_files=self._changed_files,
        )
        collection = await station.collect(launch, limits)
        station.kept_folders = frozenset(path for path in self._workspace.job_temp(job).rglob("*") if path.is_dir())
        return collection

    def acts_at_import(self, mutants: frozenset[str]) -> bool:
        return any(name in file.seen for file in self.collection.files for name in mutants)

    # Trials

    async def run(
        self,
        trial: Trial,
        limits: Limits = NO_LIMITS,
        *,
        company: Company = Company.ANY,
        priority: float = 0.0,
        fresh: bool = False,
        live: Live | None = None,
    ) -> TrialRun:
        """Runs the trial until its tests are done, or one of them ends its process."""
        if self.tracked.are_rewritten:
            company = Company.NONE  # or else it could not be told whose writing a file holds
        fresh = fresh or self.acts_at_import(trial.mutants) or self._config_for(trial.mutants) is not self.config
        async with self.scheduler.job(company, priority) as job:
            run = await self._run(job, trial, limits, fresh, live or Live())
            if not (trial.mutants or trial.mutants_by_test):
                self.tracked.forget_unsteady()
                return run
            if suspects := self.tracked.with_other_content():
                await self._run(job, Trial(trial.tests), limits, fresh, Live())
                self.tracked.forget_unsteady()
            self.tracked.check(trial.mutants, suspects)
            return run

    async def _run(self, job: int, trial: Trial, limits: Limits, fresh: bool, live: Live) -> TrialRun:
        async with self._process(job, trial, fresh, limits) as (peer, station):
            pool_size = max(1, default_jobs() // min(self.jobs, _MOST_SLOWDOWN))
            return await follow(
                peer, station, self._workspace, self.catalog, self.noops, trial, limits, live, pool_size
            )

    @asynccontextmanager
    async def _process(
        self, job: int, trial: Trial, fresh: bool, limits: Limits
    ) -> AsyncIterator[tuple[Peer, Station]]:
        """A process that is ready for an order, and the station that it belongs to."""
        is_fork = self.forkable and not fresh
        slot = job if self._has_server_per_job else 0
        is_own_station = False
        if is_fork:
            if slot not in self._servers:
                self._servers[slot] = self._station(slot, self.config.runner)
                await self._collect(self._servers[slot], slot, NO_LIMITS, serve=True)
            station = self._servers[slot]
            if self._has_job_temp:
                self._workspace.empty_job_temp(slot, station.kept_folders)
            peer = await station.fork()
        elif self._unused and slot == 0 and not trial.mutants:
            station, self._unused = self._unused, None
            peer = await station.peer()
        else:
            station, is_own_station = self._station(job, self.config.runner, trial.mutants), True
            peer = await station.peer()
        try:
            if is_own_station:
                await self._collect(station, job, limits, mutants=trial.mutants)
            yield peer, station
        finally:
            peer.end()
            if is_own_station:
                station.dismiss()
