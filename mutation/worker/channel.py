"""A test process's line to passcov."""

import os
import pickle
import socket
from typing import Any

from ..protocol.messages import HEADER, Hello, encode


class Channel:
    """Uses the bare descriptor, since tests and plugins replace `socket.socket`."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._read, self._write = os.read, os.write
        os.set_inheritable(descriptor, False)
        # passcov takes the closing of this line for a crash, so no forked child may hold it open.
        os.register_at_fork(after_in_child=self.close)
        self.send(Hello(os.getpid()))

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def send(self, message: object) -> None:
        data = memoryview(encode(message))
        while data:
            data = data[self._write(self._descriptor, data) :]

    def receive(self) -> Any:
        """Ends the process if passcov has hung up."""
        (size,) = HEADER.unpack(self._exactly(HEADER.size))
        return pickle.loads(self._exactly(size))

    def _exactly(self, size: int) -> bytes:
        parts = []
        while size:
            parts.append(self._read(self._descriptor, size))
            if not parts[-1]:
                os._exit(0)
            size -= len(parts[-1])
        return b"".join(parts)


class ForkRequests:
    """The line over which passcov asks for a fork, by sending the descriptor of its channel."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)

    def next_channel(self) -> int | None:
        descriptors = socket.recv_fds(self._socket, 1, 1)[1]
        return descriptors[0] if descriptors else None

    def close(self) -> None:
        self._socket.close()
