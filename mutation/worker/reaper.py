"""Makes sure that no process outlives passcov, however it ends.

Every process that passcov starts splits in two at once. The parent is the reaper: it adopts all orphans below it,
and waits on its standard input, a pipe that only passcov holds. When that closes, it ends all that it has.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NoReturn

from ..protocol import DISMISSED, ENDED_FILE

_PR_SET_CHILD_SUBREAPER = 36


def split_off_reaper(inherited: Iterable[int], leftovers: Sequence[str]) -> None:
    """Forks, and returns in the child. The parent stays as the reaper, which kills all below it when passcov ends.

    `inherited` are descriptors that only the child may keep open. `leftovers` are the folders to remove if passcov is
    killed. The first is the run's folder in `.passcov/`.
    """
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if os.fork():
        for descriptor in inherited:
            os.close(descriptor)
        _reap(leftovers)
    os.setsid()
    _end_input()


def _reap(leftovers: Sequence[str]) -> NoReturn:
    """The reaper's whole life: it waits for passcov to dismiss it or to die, and then ends all processes below it.

    It imports what it needs before it waits, so that it can act at once, and after the split, which spares the child.
    """
    import signal

    signal.signal(signal.SIGCHLD, lambda *_: _collect_ended())
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: _end_input())  # to be stopped is as if passcov had died
    import shutil
    import time

    import psutil

    was_dismissed = os.read(0, 1) == DISMISSED
    killed: set[int] = set()

    def kill(family: Iterable[int]) -> None:
        """Kills those of the processes that have not been killed yet."""
        new = set(family) - killed
        for pid in new:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)  # if it leads a group, with what it has started since the listing
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        killed.update(new)
        if new and not was_dismissed:
            _note_end(leftovers[0], b"%d\n" % time.time_ns())

    kill(_family_at_a_glance(os.getpid()))
    # Only the kernel knows that no child is left: a listing misses those that fork, or are adopted, meanwhile.
    while _collect_ended():
        with suppress(Exception):
            family = [process.pid for process in psutil.Process().children(recursive=True)]
            killed.intersection_update(family)  # an id that is gone may be given out again
            kill(family)
        time.sleep(0.002)
    if not was_dismissed:
        _note_end(leftovers[0], b"\n")
        for folder in leftovers:
            shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _collect_ended() -> bool:
    """Reaps the children that have ended, and says whether any other is left.

    Ignoring SIGCHLD would reap them too, but only waiting adds their processor time to ours, where `time` sees it.
    """
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _end_input() -> None:
    """Replaces standard input, the pipe from passcov, with one that is at its end.

    Tests then cannot read from that pipe, and a reaper that waits on it goes on as if passcov had died.
    """
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _family_at_a_glance(pid: int) -> list[int]:
    """Most of the processes below this one. psutil finds all, but reads every process of the machine for it."""
    try:
        with open(f"/proc/{pid}/task/{pid}/children", "rb") as listing:
            children = [int(word) for word in listing.read().split()]
    except OSError:
        return []
    family = list(children)
    for child in children:
        family += _family_at_a_glance(child)
    return family


def _note_end(run_folder: str, line: bytes) -> None:
    """Records when a killed command's tests were ended, by appending `line` to a file in `.passcov/`.

    The next command learns from it until when a change to the project's files may be a test's, and not a person's. The
    lines are the times at which processes were killed, and the file's own time is when the last was gone.
    """
    with suppress(OSError), open(os.path.join(os.path.dirname(run_folder), ENDED_FILE), "ab") as file:
        file.write(line)
