"""Which files another program is writing, such as the log that passcov's own output goes to, or an editor's."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress


def being_written(paths: Iterable[str], apart_from: Collection[int] = ()) -> set[str]:
    """Those of the paths that a process holds open for writing, other than the processes `apart_from`."""
    wanted = set(paths)
    found: set[str] = set()
    if not wanted:
        return found
    import psutil

    for process in psutil.process_iter():
        if process.pid not in apart_from and _holds_any(process.pid, wanted):
            with suppress(psutil.Error, OSError):
                found.update(file.path for file in process.open_files() if file.mode != "r")
    return found & wanted


def _holds_any(pid: int, paths: Collection[str]) -> bool:
    """Whether the process has any of the paths open, in whichever mode.

    This is a cheap first look. psutil would ask for the status of every open file of the machine, and wait for one on a
    server that is down.
    """
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                if os.readlink(descriptor.path) in paths:
                    return True
    return False
