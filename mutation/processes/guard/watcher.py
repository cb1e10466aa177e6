"""Notices which files are touched, by any process, without looking at all of them."""

import os
import select
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from inotify_simple import INotify, flags

from ...project.tree import NOT_THE_PROJECT
from ...support.log import log

_WRITES = (
    flags.MODIFY
    | flags.CLOSE_WRITE  # all that is seen of a write through `mmap`
    | flags.ATTRIB
    | flags.CREATE
    | flags.DELETE
    | flags.MOVED_FROM
    | flags.MOVED_TO
    | flags.DELETE_SELF
    | flags.MOVE_SELF
    | flags.DONT_FOLLOW
)
ANY_USE = _WRITES | flags.OPEN | flags.ACCESS
BEAT_SECONDS = 0.05
_PAUSE_SECONDS = 0.002

Report = Callable[[Collection[str] | None], None]


class Watcher:
    """Collects the names that are touched in the watched folders, from inotify.

    A thread empties the kernel's queue, and tells `report` of newly touched names, or None if any may be. It reports at
    least every `BEAT_SECONDS`, so that after a kill it is known how long the command lived.
    """

    def __init__(self, root: str, report: Report) -> None:
        """Starts the thread, with nothing watched yet. `report` is told of touched files by their paths from `root`."""
        self._root, self._report = root, report
        self._names: dict[int, str] = {}  # of what each watch is on
        self._touched: set[str] = set()
        self._has_overflowed = False
        self._has_given_up = False
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._inotify: INotify | None = None
        try:
            self._inotify = INotify()
        except OSError as error:
            self._give_up(error)
        self._thread = threading.Thread(target=self._keep_reading, daemon=True)
        self._thread.start()

    def watch(self, name: str) -> None:
        """Starts to watch a file, or a folder with the files directly in it."""
        with self._lock:
            try:
                if self._inotify and not self._has_given_up:
                    self._names[self._inotify.add_watch(os.path.join(self._root, name), _WRITES)] = name
            except (FileNotFoundError, PermissionError, NotADirectoryError):
                pass  # nor can it be listed
            except OSError as error:
                self._give_up(error)

    def take(self) -> set[str] | None:
        """The paths from the root that were touched since the last call, or None if events were missed."""
        with self._lock:
            self._read_events()
            touched = self._touched
            has_missed_some = self._has_given_up or self._has_overflowed
            self._touched = set()
            self._has_overflowed = False
        return None if has_missed_some else touched

    def close(self) -> None:
        """Stops the thread, and gives the watches back to the kernel."""
        self._stop.set()
        with self._lock:
            inotify, self._inotify = self._inotify, None
        if inotify:
            # The kernel takes tens of milliseconds over this, for which no command need wait.
            threading.Thread(target=inotify.close, daemon=True).start()

    def _give_up(self, error: OSError) -> None:
        """Takes every file for touched from now on, because the kernel has no watch left to give."""
        log.info("cannot watch the project's folders (%s), so all files are looked at for each trial", error.strerror)
        self._has_given_up = True
        self._report(None)  # any file may be touched

    def _keep_reading(self) -> None:
        """Runs in the thread: reads inotify's events as they come, so that the kernel's queue does not overflow.

        After each wait it makes an empty report, as a sign that the command is still alive.
        """
        poller = select.poll()
        with self._lock:
            if self._inotify:
                poller.register(self._inotify, select.POLLIN)
        while not self._stop.wait(_PAUSE_SECONDS):
            poller.poll(1000 * BEAT_SECONDS)
            with self._lock:
                if not self._stop.is_set():
                    self._read_events()
                    self._report(())

    def _read_events(self) -> None:
        """Empties the kernel's queue, and reports the names that are newly touched. The caller holds the lock."""
        if not self._inotify:
            return
        names = set()
        for event in self._inotify.read(timeout=0):
            if event.mask & flags.Q_OVERFLOW:
                self._has_overflowed = True
                self._report(None)
            elif event.wd in self._names and event.name not in NOT_THE_PROJECT:
                watched = self._names[event.wd]  # empty for the root, as is the name of an event on the folder itself
                names.add("/".join(filter(None, [watched, event.name])))
        if new := names - self._touched - {""}:
            self._touched |= new
            self._report(new)


@contextmanager
def watching_files(paths: Iterable[str], events: int) -> Iterator[Callable[[], set[str] | None]]:
    """Watches some files for inotify's `events`, whichever process causes them, for the length of the block.

    Gives a function that names the files on which such an event has happened since it was last called. That function
    answers None where the kernel would not watch them all, as when the user's share of watches is taken.
    """
    with ExitStack() as resources:
        try:
            inotify = resources.enter_context(INotify())
            watched = {inotify.add_watch(path, events): path for path in paths}
        except OSError:
            inotify = None

        def files_with_events() -> set[str] | None:
            if inotify is None:
                return None
            return {watched[event.wd] for event in inotify.read(timeout=0) if event.mask & events}

        yield files_with_events
