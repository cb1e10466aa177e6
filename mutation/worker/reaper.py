"""Makes sure that no process outlives passcov, however it ends.

Every process that passcov starts splits in two at once. The parent is the reaper: it adopts all orphans below it,
and waits on its standard input, a pipe that only passcov holds. When that closes, it ends all that it has.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

from ..protocol import DISMISSED

_PR_SET_CHILD_SUBREAPER = 36


def split_off_reaper(inherited: Iterable[int], leftovers: Iterable[str]) -> None:
    """Returns in the child. `inherited` are descriptors that only the child may keep open."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if os.fork():
        for descriptor in inherited:
            os.close(descriptor)
        _keep(leftovers)
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _keep(leftovers: Iterable[str]) -> NoReturn:
    import signal

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # orphans are then reaped as they end
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))
    import shutil
    import time

    import psutil

    was_dismissed = os.read(0, 1) == DISMISSED
    # Only the kernel knows that no child is left: a listing misses those that fork, or are adopted, meanwhile.
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)
            with suppress(Exception):
                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()
            time.sleep(0.002)
    if not was_dismissed:
        for folder in leftovers:
            shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
