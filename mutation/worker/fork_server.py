"""Keeps a copy of a process that has collected its tests, and forks each trial from it."""

import os
import threading
import warnings
from collections.abc import Collection
from contextlib import suppress

from ..patches.for_gc import freeze_until_asked
from .channel import Channel, ForkRequests
from .descriptors import OpenFile, holds_a_gpu, open_files

_list_folder = os.listdir  # bound now, since a test may put a fake file system in place


def is_forkable(spare_threads: Collection[threading.Thread]) -> bool:
    """Whether a fork would be a true copy of this process: it would lose threads and a GPU, and share children.

    No test needs the `spare_threads`. Native threads are not counted, since merely importing NumPy starts one.
    """
    threads = set(threading.enumerate()) - {threading.current_thread(), *spare_threads}
    return not threads and not has_children() and not holds_a_gpu()


def has_native_threads() -> bool:
    """Whether a test has started native threads, as OpenMP does, in a trial that is a fork and so began with one.

    Such a pool waits for ever in a further fork, where its threads are gone.
    """
    return len(_list_folder("/proc/self/task")) > 1


def fork() -> int:
    """Like `os.fork`, without its warning."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of native threads
        return os.fork()


def has_children() -> bool:
    """Whether this process has a child, living or ended. It reaps none."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def leave_fork_server(requests: ForkRequests) -> Channel | None:
    """Leaves a copy of this process behind, which forks a trial for each of passcov's requests.

    It returns many times: with None in the calling process, and with a channel in each process that is forked for a
    trial.
    """
    files = open_files()
    freeze_until_asked()
    if middle := fork():
        os.waitpid(middle, 0)
        requests.close()
        return None
    # The server is not a child of the caller, whose tests may wait for all of its children.
    os.setsid()
    if fork():
        os._exit(0)
    return _serve_forks(requests, files)


def fork_once(requests: ForkRequests) -> Channel | None:
    """Answers one request for a fork, with no copy in between. It returns in the fork, with that one's channel.

    In the calling process it returns None, once the fork has ended.
    """
    files = open_files()
    descriptor = requests.next_channel()
    if descriptor is None:
        os._exit(0)
    if child := fork():
        os.close(descriptor)
        wait_for(child)
        return None
    os.setsid()
    requests.close()
    freeze_until_asked()
    for file in files:
        file.make_private()
    return Channel(descriptor)


def wait_for(child: int) -> None:
    """Waits until this child has ended."""
    with suppress(ChildProcessError):  # the project may have told the system not to keep children
        os.waitpid(child, 0)


def _serve_forks(requests: ForkRequests, files: list[OpenFile]) -> Channel:
    """The fork server's loop, which makes a process for each trial. It returns only in those, with their channel.

    Each fork is made ahead, and waits for passcov's request. Once it has one, the next is made. `files` are the open
    files that each must open again for itself.
    """
    while True:
        reading, writing = os.pipe()
        if not fork():
            os.close(reading)
            return _wait_for_trial(requests, files, writing)
        os.close(writing)
        if not os.read(reading, 1):  # the fork got no request, as passcov has hung up
            os._exit(0)
        os.close(reading)
        with suppress(ChildProcessError):  # reaps the trials that have ended
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _wait_for_trial(requests: ForkRequests, files: list[OpenFile], to_server: int) -> Channel:
    """In a new fork: waits until passcov has a trial for it, and gives the line on which the trial will come.

    Meanwhile it opens the inherited `files` again for itself. A byte on the pipe `to_server` tells the fork server to
    make the next fork.
    """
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
