"""A test process's line to passcov."""

import os
import pickle
import socket
from typing import Any

from ..protocol.messages import HEADER, Hello, encode


class Channel:
    """Sends messages to passcov and receives its orders, starting with a `Hello`.

    It uses the bare descriptor, since tests and plugins replace `socket.socket`.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._read, self._write = os.read, os.write  # bound now, since a test may mock them
        os.set_inheritable(descriptor, False)
        # passcov takes the closing of this line for a crash, so no forked child may hold it open.
        os.register_at_fork(after_in_child=self.close)
        self.send(Hello(os.getpid()))

    def close(self) -> None:
        """Closes this process's end, unless that was done already."""
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def as_fork_requests(self) -> "ForkRequests":
        """Closes the channel, and gives the same line as one on which passcov asks for forks."""
        requests = ForkRequests(os.dup(self._descriptor))
        self.close()
        return requests

    def send(self, message: object) -> None:
        """Sends one of `protocol.messages`, or a result, in as many writes as it takes."""
        data = memoryview(encode(message))
        while data:
            data = data[self._write(self._descriptor, data) :]

    def receive(self) -> Any:
        """Waits for passcov's next message. Ends the process if passcov has hung up."""
        (size,) = HEADER.unpack(self._exactly(HEADER.size))
        return pickle.loads(self._exactly(size))

    def _exactly(self, size: int) -> bytes:
        """Reads so many bytes, or ends the process if passcov hangs up first."""
        parts = []
        while size:
            part = self._read(self._descriptor, size)
            if not part:
                os._exit(0)
            parts.append(part)
            size -= len(part)
        return b"".join(parts)


class ForkRequests:
    """The line over which passcov asks for a fork, by sending the descriptor of its channel."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)

    def next_channel(self) -> int | None:
        """Waits for a request, and gives the descriptor of the new trial's channel. None if passcov has hung up."""
        _, descriptors, *_ = socket.recv_fds(self._socket, 1, 1)
        return descriptors[0] if descriptors else None

    def close(self) -> None:
        """Lets go of the line, in a process that will take no further request."""
        self._socket.close()
