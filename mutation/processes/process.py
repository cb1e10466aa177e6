"""One freshly started test process, with its reaper and the fork server that it may leave."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..model.config import Config
from ..model.suite import Collected
from ..model.trial import Limits
from ..protocol import DISMISSED
from ..protocol.messages import Collecting, Launch
from ..support.errors import NoAnswerError
from .connection import Connection
from .supervisor import Supervisor
from .workspace import Workspace

_OUTPUT_TAIL = 6000


class TestProcess:
    def __init__(
        self, config: Config, workspace: Workspace, job: int, driver: str, output: Path, is_plain: bool
    ) -> None:
        """Without a runner's `driver`, the process can only find passes."""
        self.folder = workspace.new_folder(workspace.folder)
        self.temp = workspace.new_folder(workspace.temp)
        self.config, self.output = config, output
        self.collection = Collected()
        self.kept_folders: frozenset[Path] = frozenset()
        self._line, theirs = socket.socketpair()
        self._forks, their_forks = socket.socketpair()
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
        """The line to the process itself."""
        if self._connection is None:
            self._connection = await Connection.over(self._line)
        return self._connection

    async def collect(self, launch: Launch, limits: Limits) -> Collected:
        connection = await self.connection()
        connection.send(launch)
        with Supervisor(connection, limits) as supervisor:
            while isinstance(message := await connection.receive(), Collecting):
                supervisor.now_running(message.file)
        if message is None:
            casualty = supervisor.casualty()
            error = f"{casualty.message}, collecting {casualty.test or 'the tests'}\n{self.last_output()}"
            message = Collected(files=(replace(casualty, test=casualty.test or "."),), error=error, forkable=False)
        collection: Collected = message
        self.collection = replace(collection, error=self.last_output()) if collection.error == "" else collection
        return self.collection

    async def fork(self) -> Connection:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._forks, [b"f"], [theirs.fileno()])
            except OSError:
                raise NoAnswerError(f"the process that forks the trials has ended\n{self.last_output()}") from None
        return await Connection.over(ours)

    def last_output(self) -> str:
        return self.output.read_bytes()[-_OUTPUT_TAIL:].decode(errors="replace").strip()

    def dismiss(self) -> None:
        """Has the reaper end every process that it has."""
        assert self._reaper.stdin
        with suppress(OSError, ValueError), self._reaper.stdin as pipe:
            pipe.write(DISMISSED)
        self._forks.close()
        if self._connection:
            self._connection.end(has_children=False)
        else:
            self._line.close()

    def is_gone(self, wait: bool = False) -> bool:
        return (self._reaper.wait() if wait else self._reaper.poll()) is not None


def _environment(config: Config, workspace: Workspace, job: int, temp: Path, is_plain: bool) -> dict[str, str]:
    # With one seed, test ids and IRs that come out of a set are the same in every process.
    variables = dict(os.environ) if is_plain else {"PYTHONHASHSEED": "0", **os.environ, "TMPDIR": str(temp)}
    variables["HYPOTHESIS_STORAGE_DIRECTORY"] = str(workspace.folder / "hypothesis")
    for name, value in config.env:
        variables[name] = value.replace("{tmp}", str(workspace.job_temp(job))).replace("{job}", str(job))
    return variables
