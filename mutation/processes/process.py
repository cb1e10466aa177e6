"""One test process that collects the tests: a new one with its reaper, or a fork of one that has paused."""

import asyncio
import os
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..model.config import Config
from ..model.outcome import Outcome
from ..model.suite import Collected
from ..model.trial import Limits
from ..protocol import DISMISSED, HIDDEN_STORE, OLD_BUILD_VARIABLE
from ..protocol.messages import AddProbes, Collecting, ForkOnce, Launch, Paused, Preload, ProbesAdded
from ..support.errors import NoAnswerError
from .connection import Connection
from .late_imports import LateImportTally
from .supervisor import NO_TEST, Supervisor
from .workspace import Workspace

_OUTPUT_TAIL = 6000
_PRELOAD_SECONDS = 120


class Collector(ABC):
    """A process that collects the tests, and may then run one trial itself."""

    def __init__(self, config: Config, workspace: Workspace, output: Path) -> None:
        """Makes its folders. All that it prints goes to `output`."""
        self.folder = workspace.new_folder(workspace.folder)
        self.temp = workspace.new_folder(workspace.temp)
        self.config = config
        self.output = output
        self.collection = Collected()
        self.kept_folders: frozenset[Path] = frozenset()  # those in `{tmp}` that were made while it collected
        self.late_imports = LateImportTally()
        self.awaits_catalog = False  # it has collected without probes, and has not got them since
        self.is_paused = False  # at its first probe, with the collection unfinished
        self.collecting = NO_TEST  # the file that it was last at

    @abstractmethod
    async def connection(self) -> Connection:
        """The connection to the process itself, as against one of its forks."""

    @abstractmethod
    def dismiss(self) -> None:
        """Has the process ended, with all that it started. It does not wait, and can be called again."""

    async def collect(self, launch: Launch, limits: Limits) -> Collected:
        """Has the process collect the tests, each file within the limits, and gives what it found."""
        connection = await self.connection()
        connection.send(launch)
        self.awaits_catalog = launch.awaits_catalog
        with Supervisor(connection, limits) as supervisor:
            supervisor.now_running(self.collecting)
            while isinstance(message := await connection.receive(), Collecting):
                self.collecting = message.file
                supervisor.now_running(message.file)
        if isinstance(message, Paused):
            self.is_paused = True
        elif message is None:
            self.collection = self._ended_while_collecting(supervisor.fatal_outcome())
        elif message.error == "":  # the runner has printed its complaint, and has no other words for it
            self.collection = replace(message, error=self.last_output())
        else:
            self.collection = message
        return self.collection

    def _ended_while_collecting(self, failure: Outcome) -> Collected:
        """What to report as collected when the process died or broke a limit before it was done.

        That is no tests, an error, and a `failure` for the file that it was at, or else for the root folder.
        """
        error = f"{failure.message}, collecting {failure.test or 'the tests'}\n{self.last_output()}"
        return Collected(files=(replace(failure, test=failure.test or "."),), error=error, forkable=False)

    def last_output(self) -> str:
        """The end of what the process has printed, for an error message."""
        return self.output.read_bytes()[-_OUTPUT_TAIL:].decode(errors="replace").strip()


class Resumed(Collector):
    """A fork of a paused process, which goes on with the collection from the first probe."""

    def __init__(self, paused: Collector, connection: Connection, workspace: Workspace) -> None:
        super().__init__(paused.config, workspace, paused.output)
        self.collecting = paused.collecting
        self._connection = connection
        self._common_temp = paused.temp

    def shares_files(self) -> bool:
        """Whether it or another such fork has left something in the paused process's temporary folder.

        A module may have kept that path, as for a compile cache. One mutant's files then reach the next.
        """
        return any(path.name != HIDDEN_STORE for path in self._common_temp.glob("*"))

    async def connection(self) -> Connection:
        """The connection to the fork."""
        return self._connection

    def dismiss(self) -> None:
        """Ends the fork and its children."""
        self._connection.end()


class TestProcess(Collector):
    """A Python process that collects the tests, and then runs one trial or forks the processes that do.

    What passcov starts is the reaper, whose child is the test process. The reaper adopts all orphans, and ends them
    when its standard input closes, which it also does if passcov is killed.
    """

    def __init__(
        self, config: Config, workspace: Workspace, job: int, driver: str, output: Path, is_plain: bool
    ) -> None:
        """Starts the process, which then waits for its first message. All that it prints goes to `output`.

        `job` numbers the parallel slot that it serves. `driver` names the code that drives the test runner in it; with
        an empty one, it can only find passes. One that `is_plain` is to be like the user's own run, and so keeps the
        user's hash seed and temporary folder.
        """
        super().__init__(config, workspace, output)
        self._channel, theirs = socket.socketpair()
        self._forks, their_forks = socket.socketpair()
        self._preloaded_forks: socket.socket | None = None
        self._connection: Connection | None = None
        descriptors = theirs.fileno(), their_forks.fileno()
        arguments = [driver, *map(str, (*descriptors, workspace.folder, workspace.temp))]
        with theirs, their_forks, open(output, "ab") as log:
            self._reaper = subprocess.Popen(
                [sys.executable, "-m", "passcov.worker", *arguments],
                cwd=config.root,
                env=_environment(config, workspace, job, self.temp, is_plain),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,
            )

    async def connection(self) -> Connection:
        """The connection to the process itself, as against one of its forks."""
        if self._connection is None:
            self._connection = await Connection.over(self._channel)
        return self._connection

    async def fork(self, is_preloaded: bool = False) -> Connection:
        """Gets a new process that has already collected the tests, as a fork of this one, and connects to it.

        That spares a trial the imports and the collection. The fork gets its end of a new socket with the request. One
        that `is_preloaded` has the libraries of the last `preload` too.
        """
        if self.awaits_catalog:
            (await self.connection()).send(ForkOnce())
        line = self._preloaded_forks if is_preloaded and self._preloaded_forks else self._forks
        return await Connection.over(self._request_fork(line))

    def _request_fork(self, line: socket.socket) -> socket.socket:
        """Asks for a fork on this line, and gives passcov's end of the socket to it."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(line, [b"f"], [theirs.fileno()])
            except OSError:
                raise NoAnswerError(f"the process that forks the trials has ended\n{self.last_output()}") from None
        return ours

    async def preload(self, request: Preload) -> bool:
        """Has a fork import some libraries, and serve the forks that are to have them. Says whether that worked."""
        line = self._request_fork(self._forks)
        connection = await Connection.over(line.dup())
        connection.send(request)
        has_worked = False
        with suppress(TimeoutError):
            async with asyncio.timeout(_PRELOAD_SECONDS):
                has_worked = bool(await connection.receive())
        if not has_worked:
            line.close()
            connection.end()
            return False
        connection.close()
        if self._preloaded_forks:
            self._preloaded_forks.close()
        line.setblocking(True)
        self._preloaded_forks = line
        return True

    async def add_probes(self, request: AddProbes) -> str | None:
        """Gives the passes to a process that has collected without them. If it is too late for that, says why."""
        connection = await self.connection()
        connection.send(request)
        answer: ProbesAdded | None = await connection.receive()
        if answer is None:
            return "the test process ended"
        self.awaits_catalog = answer.obstacle is not None
        return answer.obstacle

    def dismiss(self) -> None:
        """Has the process ended, with all that it started. It does not wait, and can be called again.

        The reaper does that, which is the small parent process that adopts the tests' orphans.
        """
        assert self._reaper.stdin
        with suppress(OSError, ValueError), self._reaper.stdin as pipe:
            pipe.write(DISMISSED)
        self._forks.close()
        if self._preloaded_forks:
            self._preloaded_forks.close()
        if self._connection:
            self._connection.end(has_children=False)
        else:
            self._channel.close()

    def is_gone(self, wait: bool = False) -> bool:
        """Whether the process and all that it started have ended. With `wait`, waits until they have."""
        return (self._reaper.wait() if wait else self._reaper.poll()) is not None


def _environment(config: Config, workspace: Workspace, job: int, temp: Path, is_plain: bool) -> dict[str, str]:
    """The variables of a test process: the user's, then passcov's, then those of the configuration's `env`."""
    variables = dict(os.environ)
    if not is_plain:
        # With one seed, test ids and IRs that come out of a set are the same in every process.
        variables.setdefault("PYTHONHASHSEED", "0")
        variables["TMPDIR"] = str(temp)
    variables["HYPOTHESIS_STORAGE_DIRECTORY"] = str(workspace.folder / "hypothesis")
    for name, value in config.env:
        variables[name] = value.replace("{tmp}", str(workspace.job_temp(job))).replace("{job}", str(job))
    if config.old and config.old.build:
        variables["PATH"] = os.pathsep.join([config.old.build, variables.get("PATH", os.defpath)])
        variables[OLD_BUILD_VARIABLE] = config.old.build
    return variables
