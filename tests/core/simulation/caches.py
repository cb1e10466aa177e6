"""A compile cache on disk, which outlasts the processes that write it. A `Process` keeps the one in memory itself."""

from dataclasses import dataclass

from passcov.model.notes import Opened

FOLDER = "/cache/"
_WRITER, _READER = "/project/support.py:1", "/project/support.py:2"  # the lines of code that open an entry


@dataclass(frozen=True)
class Entry:
    """A file of the cache."""

    lost: frozenset  # the passes whose work is missing from the result that it holds
    written_at: int  # on the executor's count of events


class DiskCache:
    """The cache as one test process sees it: the real folder, but for the places that are hidden from the process.

    A hidden file is at first missing. What the process writes there, only it and its detours can read.
    """

    def __init__(self, real, hidden, imported_at, now):
        """`real` has the entries that all processes share, by path. `now` gives a greater number at each call.

        `imported_at` is when this process started, or the one that it is a fork of.
        """
        self._real = real
        self._hidden = hidden
        self._private = {}
        self._now = now
        self._imported_at = imported_at
        self._trial_started_at = now()

    def read(self, key):
        """The passes whose work is missing from the stored result, or None if there is no such entry."""
        entry = self._folder_of(key).get(FOLDER + key)
        return entry.lost if entry else None

    def write(self, key, lost):
        """Stores a result."""
        self._folder_of(key)[FOLDER + key] = Entry(lost, self._now())

    def notes(self, key, position, was_missing):
        """What the probes note of the test at this position: it wrote the entry if that was missing, and read it."""
        path = FOLDER + key
        is_new = self._folder_of(key)[path].written_at > self._imported_at
        openers = [_WRITER, _READER] if was_missing else [_READER]
        return [Opened(position, path, opener, is_new, FOLDER) for opener in openers]

    def is_shared(self, key):
        """Whether the entry is in the real folder and was written during this trial, so that trials must take turns."""
        return not self._is_hidden(key) and self._real[FOLDER + key].written_at > self._trial_started_at

    def _is_hidden(self, key):
        return (FOLDER + key).startswith(self._hidden)

    def _folder_of(self, key):
        return self._private if self._is_hidden(key) else self._real
