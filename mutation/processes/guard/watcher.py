"""Notices which files are touched, by any process, without looking at all of them."""

import os
import select
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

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
BEAT_SECONDS = 0.05
_PAUSE_SECONDS = 0.002

Report = Callable[[Collection[str] | None], None]


class Watcher:
    """A thread empties the kernel's queue, and tells `report` of newly touched names, or None if any may be.

    It reports at least every `BEAT_SECONDS`, so that after a kill it is known how long the command lived.
    """

    def __init__(self, root: str, report: Report) -> None:
        self._root, self._report = root, report
        self._names: dict[int, str] = {}  # of what each watch is on
        self._touched: set[str] = set()
        self._has_overflowed = False
        self._is_blind = False
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._inotify: INotify | None = None
        try:
            self._inotify = INotify()
        except OSError as error:
            self._go_blind(error)
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def watch(self, name: str) -> None:
        """From now on, a change to this folder's own files is seen."""
        with self._lock:
            try:
                if self._inotify and not self._is_blind:
                    self._names[self._inotify.add_watch(os.path.join(self._root, name), _WRITES)] = name
            except (FileNotFoundError, PermissionError, NotADirectoryError):
                pass  # nor can it be listed
            except OSError as error:
                self._go_blind(error)

    def take(self) -> set[str] | None:
        """The names that were touched since the last call, or None if any may have been."""
        with self._lock:
            self._read()
            touched, self._touched = self._touched, set()
            is_unknown, self._has_overflowed = self._is_blind or self._has_overflowed, False
        return None if is_unknown else touched

    def close(self) -> None:
        self._stop.set()
        with self._lock:
            inotify, self._inotify = self._inotify, None
        if inotify:
            # The kernel takes tens of milliseconds over this, for which no command need wait.
            threading.Thread(target=inotify.close, daemon=True).start()

    def _go_blind(self, error: OSError) -> None:
        log.info("cannot watch the project's folders (%s), so all files are looked at for each trial", error.strerror)
        self._is_blind = True
        self._report(None)

    def _listen(self) -> None:
        poller = select.poll()
        with self._lock:
            if self._inotify:
                poller.register(self._inotify, select.POLLIN)
        while not self._stop.wait(_PAUSE_SECONDS):
            poller.poll(1000 * BEAT_SECONDS)
            with self._lock:
                if not self._stop.is_set():
                    self._read()
                    self._report(())

    def _read(self) -> None:
        names = set()
        for event in self._inotify.read(timeout=0) if self._inotify else ():
            if event.mask & flags.Q_OVERFLOW:
                self._has_overflowed = True
                self._report(None)
            elif event.wd in self._names and event.name not in NOT_THE_PROJECT:
                names.add("/".join(filter(None, [self._names[event.wd], event.name])))
        if new := names - self._touched - {""}:
            self._touched |= new
            self._report(new)


@contextmanager
def noticing_use(paths: Iterable[str]) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether any process may have opened, read or changed one of the files meanwhile."""
    inotify = None
    is_watching = False
    with suppress(OSError):
        inotify = INotify()
        for path in paths:
            inotify.add_watch(path, _WRITES | flags.OPEN | flags.ACCESS)
        is_watching = True
    try:
        yield lambda: not (inotify and is_watching) or bool(inotify.read(timeout=0))
    finally:
        if inotify:
            inotify.close()
