"""passcov's end of the socket to one test process."""

from __future__ import annotations

import asyncio
import os
import pickle
import signal
import socket
from contextlib import suppress
from typing import Any

import psutil

from ..protocol.messages import HEADER, CleanUp, Hello, encode

_CLEAN_UP_SECONDS = 30.0


class Connection:
    """Exchanges the messages of `protocol.messages` with one test process, and can end that process."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.process: psutil.Process | None = None  # known from its `Hello` until it is ended

    @classmethod
    async def over(cls, channel: socket.socket) -> Connection:
        """A connection that takes over this socket."""
        return cls(*await asyncio.open_connection(sock=channel))

    def send(self, message: object) -> None:
        """Queues the message, without waiting for the process to read it."""
        self._writer.write(encode(message))

    async def receive(self) -> Any:
        """The next message, or None if the process is gone.

        The `Hello` in which a process gives its id is not passed on. It sets `process`, so that it can be watched and
        killed.
        """
        try:
            (size,) = HEADER.unpack(await self._reader.readexactly(HEADER.size))
            message = pickle.loads(await self._reader.readexactly(size))
        except (asyncio.IncompleteReadError, ConnectionError):
            return None
        if not isinstance(message, Hello):
            return message
        with suppress(psutil.Error):
            self.process = psutil.Process(message.pid)
        return await self.receive()

    async def clean_up(self) -> None:
        """Has the process end its test session as the runner would, waits a while for that, and ends the process."""
        self.send(CleanUp())
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLEAN_UP_SECONDS):
                await self.receive()
        self.end()

    def close(self) -> None:
        """Lets go of the connection, and leaves the process as it is."""
        self.process = None
        self._writer.close()

    def end(self, has_children: bool = True) -> None:
        """Kills the process, its group, and those of its children that left the group. It can be called again.

        Looking for children is slow, so a caller that knows there are none says so.
        """
        if process := self.process:
            self.process = None
            if has_children:
                _kill_descendants(process)
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        self._writer.close()


def _kill_descendants(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
