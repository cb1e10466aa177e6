"""Keeps a copy of a process that has collected its tests, and forks each trial from it."""

from __future__ import annotations

import fcntl
import gc
import os
import stat
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass

from .channel import Channel, ForkRequests


def is_forkable() -> bool:
    """A fork loses threads, and would share children. Native threads do not tell: importing NumPy starts one."""
    return threading.active_count() == 1 and not has_children()


def has_children() -> bool:
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        else:  # macOS
            os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def leave_fork_server(requests: ForkRequests) -> Channel | None:
    """Returns None in the calling process, and a channel in each process that is forked for a trial."""
    open_files = _open_files()
    gc.freeze()  # or else each fork's first collection would copy every page
    if middle := os.fork():
        os.waitpid(middle, 0)
        requests.close()
        return None
    # The server is not a child of the caller, whose tests may wait for all of its children.
    os.setsid()
    if os.fork():
        os._exit(0)
    # Each fork is made ahead, and waits for its request. Once it has one, the next is made.
    while True:
        reading, writing = os.pipe()
        if not os.fork():
            os.close(reading)
            return _wait_for_trial(requests, open_files, writing)
        os.close(writing)
        if not os.read(reading, 1):
            os._exit(0)
        os.close(reading)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _wait_for_trial(requests: ForkRequests, open_files: list[_OpenFile], to_server: int) -> Channel:
    os.setsid()
    for file in open_files:
        file.make_private()
    descriptor = requests.next_channel()
    if descriptor is None:
        os._exit(0)
    requests.close()
    os.write(to_server, b"!")
    os.close(to_server)
    return Channel(descriptor)


@dataclass(frozen=True)
class _OpenFile:
    """Forks share the position in a file that was open before, such as a data file or pytest's captured output."""

    descriptor: int
    position: int
    content: bytes | None  # of a file that has no name

    def make_private(self) -> None:
        with suppress(OSError):
            is_inheritable = os.get_inheritable(self.descriptor)
            if self.content is None:
                flags = fcntl.fcntl(self.descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
                own = os.open(f"/proc/self/fd/{self.descriptor}", flags)
            else:
                own, path = tempfile.mkstemp()
                os.unlink(path)
                os.write(own, self.content)
            os.lseek(own, self.position, os.SEEK_SET)
            os.dup2(own, self.descriptor, is_inheritable)
            os.close(own)


def _open_files() -> list[_OpenFile]:
    files = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                content = None if status.st_nlink else os.pread(descriptor, status.st_size, 0)
                files.append(_OpenFile(descriptor, os.lseek(descriptor, 0, os.SEEK_CUR), content))
    return files
