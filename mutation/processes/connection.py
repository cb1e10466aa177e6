"""passcov's end of the line to one test process."""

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
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.process: psutil.Process | None = None

    @classmethod
    async def over(cls, line: socket.socket) -> Connection:
        return cls(*await asyncio.open_connection(sock=line))

    def send(self, message: object) -> None:
        self._writer.write(encode(message))

    async def receive(self) -> Any:
        """The next message, or None if the process is gone."""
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
        self.send(CleanUp())
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLEAN_UP_SECONDS):
                await self.receive()
        self.end()

    def end(self, has_children: bool = True) -> None:
        """Ends the process, its group, and those of its children that left the group."""
        if process := self.process:
            self.process = None
            with suppress(psutil.Error):
                for child in process.children(recursive=True) if has_children else ():
                    with suppress(psutil.Error):
                        child.kill()
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        self._writer.close()
