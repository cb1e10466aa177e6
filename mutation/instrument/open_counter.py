"""Asks the kernel how often some files are opened, by any process in any language."""

import errno
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

# From <sys/inotify.h>. The kernel merges equal events that follow each other, so closes are asked for too.
_IN_CLOSE_WRITE, _IN_CLOSE_NOWRITE, _IN_OPEN = 0x8, 0x10, 0x20
_WANTED = _IN_OPEN | _IN_CLOSE_WRITE | _IN_CLOSE_NOWRITE
_EVENT = struct.Struct("iIII")  # the watch, the mask, a cookie, and the length of the name that follows
_BUFFER_BYTES = 2**16


class Opens(NamedTuple):
    """How often the files were opened in some stretch of time, and whether any was opened for writing."""

    times: int
    has_written: bool


class OpenCounter:
    """An inotify watch on some files, for the life of the process."""

    def __init__(self, paths: Iterable[str]) -> None:
        """Starts to count. A folder stands for the files in it. Raises OSError where the kernel will not watch them."""
        import ctypes

        library = ctypes.CDLL(None, use_errno=True)
        if not hasattr(library, "inotify_init1"):
            raise OSError("this system has no inotify")
        self._read = os.read  # bound now, since a test may mock it
        self._descriptor = library.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify does not start")
        for path in paths:
            if library.inotify_add_watch(self._descriptor, os.fsencode(path), _WANTED) < 0:
                cause = ctypes.get_errno()
                if cause != errno.ENOENT:  # nobody can open a file that is not there
                    raise OSError(cause, "inotify refuses a watch", path)

    def take(self) -> Opens:
        """The opens since the last call."""
        masks: list[int] = []
        with suppress(OSError):  # nothing more is waiting
            while events := self._read(self._descriptor, _BUFFER_BYTES):
                masks += _masks_in(events)
        count = sum(1 for mask in masks if mask & _IN_OPEN)
        return Opens(count, has_written=any(mask & _IN_CLOSE_WRITE for mask in masks))


def _masks_in(events: bytes) -> Iterator[int]:
    """The mask, which says what happened, of each event in what was read from inotify."""
    offset = 0
    while offset < len(events):
        _, mask, _, name_length = _EVENT.unpack_from(events, offset)
        yield mask
        offset += _EVENT.size + name_length
