"""One freshly started test process, with its keeper and the fork server that it may leave."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import NoAnswerError
from ..probe.keeper import DISMISSED
from ..settings import Config
from ..trials import Collecting, Collection, Launch
from .peer import Peer
from .supervisor import Limits, Supervisor
from .workspace import Workspace

_LOG_TAIL = 6000


class Station:
    def __init__(self, config: Config, workspace: Workspace, job: int, runner: str) -> None:
        """Without a `runner`, the process can only find passes."""
        self.folder = workspace.new_folder(workspace.folder)
        self.temp = workspace.new_folder(workspace.temp)
        self.collection = Collection()
        self.kept_folders: frozenset[Path] = frozenset()
        self._line, theirs = socket.socketpair()
        self._forks, their_forks = socket.socketpair()
        self._peer: Peer | None = None
        descriptors = theirs.fileno(), their_forks.fileno()
        arguments = [runner, *map(str, (*descriptors, workspace.folder, workspace.temp))]
        with theirs, their_forks, open(self.folder / "log", "ab") as log:
            self._keeper = subprocess.Popen(
                [sys.executable, "-m", "passcov.probe", *arguments],
                cwd=config.root,
                env=_environment(config, workspace, job, self.temp),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,
            )

    async def peer(self) -> Peer:
        """The line to the process itself."""
        if self._peer is None:
            self._peer = await Peer.over(self._line)
        return self._peer

    async def collect(self, launch: Launch, limits: Limits) -> Collection:
        peer = await self.peer()
        peer.send(launch)
        with Supervisor(peer, limits) as supervisor:
            while isinstance(message := await peer.receive(), Collecting):
                supervisor.now_running(message.file)
        if message is None:
            casualty = supervisor.casualty()
            error = f"{casualty.message}, collecting {casualty.test or 'the tests'}\n{self.log()}"
            message = Collection(files=(replace(casualty, test=casualty.test or "."),), error=error, forkable=False)
        collection: Collection = message
        self.collection = replace(collection, error=self.log()) if collection.error == "" else collection
        return self.collection

    async def fork(self) -> Peer:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._forks, [b"f"], [theirs.fileno()])
            except OSError:
                raise NoAnswerError(f"the process that forks the trials has ended\n{self.log()}") from None
        return await Peer.over(ours)

    def log(self) -> str:
        return (self.folder / "log").read_bytes()[-_LOG_TAIL:].decode(errors="replace").strip()

    def dismiss(self) -> None:
        """Has the keeper end every process of this station."""
        assert self._keeper.stdin
        with suppress(OSError, ValueError), self._keeper.stdin as pipe:
            pipe.write(DISMISSED)
        self._forks.close()
        if self._peer:
            self._peer.end(has_children=False)
        else:
            self._line.close()

    def is_gone(self, wait: bool = False) -> bool:
        return (self._keeper.wait() if wait else self._keeper.poll()) is not None


def _environment(config: Config, workspace: Workspace, job: int, temp: Path) -> dict[str, str]:
    variables = {
        # Test ids and IRs that come out of a set are then the same in every process.
        "PYTHONHASHSEED": "0",
        **os.environ,
        "TMPDIR": str(temp),
        "HYPOTHESIS_STORAGE_DIRECTORY": str(workspace.folder / "hypothesis"),
    }
    for name, value in config.env:
        variables[name] = value.replace("{tmp}", str(workspace.job_temp(job))).replace("{job}", str(job))
    return variables
