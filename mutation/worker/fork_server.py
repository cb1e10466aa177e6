"""Keeps a copy of a process that has collected its tests, and forks each trial from it."""

import gc
import os
import threading
from contextlib import suppress

from .channel import Channel, ForkRequests
from .descriptors import OpenFile, open_files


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
    files = open_files()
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
            return _wait_for_trial(requests, files, writing)
        os.close(writing)
        if not os.read(reading, 1):
            os._exit(0)
        os.close(reading)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _wait_for_trial(requests: ForkRequests, files: list[OpenFile], to_server: int) -> Channel:
    os.setsid()
    for file in files:
        file.make_private()
    descriptor = requests.next_channel()
    if descriptor is None:
        os._exit(0)
    requests.close()
    os.write(to_server, b"!")
    os.close(to_server)
    return Channel(descriptor)
