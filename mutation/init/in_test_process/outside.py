"""Stops a test that reaches for a server or a device, since it would not give the same result on every machine."""

import os
import re
import socket
import sys
import tempfile
from contextlib import suppress
from typing import Any

import pytest

from ..observations import Ending, missing_device

_DEVICE = re.compile(
    r"/dev/(nvidia|dri/|kfd|accel|dxg|vfio/|neuron|davinci|tenstorrent|xdma|apex|tty(USB|ACM)|bus/usb)"
)
_DRIVER = re.compile(r"lib(cuda|amdhip64|hsa-runtime64|ze_loader)\.so")
_LOCAL_HOSTS = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0")
_EVENTS = frozenset({"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.bind", "open", "ctypes.dlopen"})


class TestStopped(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """Ends a test. It is no `Exception`, so that the code which retries a connection does not catch it.

    If it ends a shared fixture, pytest keeps it, and raises it again in each test that needs that fixture.
    """

    def __init__(self, ending: Ending, detail: str = "") -> None:
        super().__init__(detail, pytrace=False)
        self.need = ending, detail


class Outside:
    """Notes what the running test needs beyond its process, and stops it before it gets that."""

    def __init__(self) -> None:
        self.is_on = False
        self.need: tuple[Ending, str] | None = None
        self._listeners: list[socket.socket] = []  # a test may talk to a server of its own

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS and self.is_on:
                self._check(event, arguments)

        sys.addaudithook(hook)

    def note_failure(self, message: str) -> None:
        """Reads a failed test's message for a device that native code has sought in vain."""
        if self.need is None and (words := missing_device(message)):
            self.need = Ending.NEEDS_DEVICE, words

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Raises `TestStopped` for an audit event that would reach a server or a device."""
        if event == "socket.bind":
            self._listeners.append(arguments[0])
        elif event == "socket.getaddrinfo":
            if arguments[0] not in _LOCAL_HOSTS:
                self._stop(Ending.CONNECTS, str(arguments[0]))
        elif event.startswith("socket."):
            if not self._is_own(arguments[1]):
                self._stop(Ending.CONNECTS, _as_text(arguments[1]))
        elif isinstance(arguments[0], str | os.PathLike):
            path = os.fsdecode(arguments[0])
            if _DEVICE.match(path) if event == "open" else _DRIVER.search(path):
                self._stop(Ending.NEEDS_DEVICE, path)

    def _is_own(self, address: Any) -> bool:
        """Whether an address is one on which this process listens, or a socket in its temporary folder."""
        if not isinstance(address, tuple):
            return os.fsdecode(address).startswith((tempfile.gettempdir(), "\0"))
        for listener in self._listeners:
            with suppress(OSError):  # it has been closed
                if address[0] in _LOCAL_HOSTS and listener.getsockname()[1:2] == address[1:2]:
                    return True
        return False

    def _stop(self, ending: Ending, detail: str) -> None:
        self.need = self.need or (ending, detail)
        raise TestStopped(ending, detail)


def _as_text(address: Any) -> str:
    return f"{address[0]}:{address[1]}" if isinstance(address, tuple) else os.fsdecode(address)
