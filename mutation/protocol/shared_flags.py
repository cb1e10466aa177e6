"""A trial's shared memory: switches going in, events coming out.

The test process and all its Python children map the same file. Every flag is a byte of its own, so that writers
need no lock, and what a process saw survives its crash.
"""

import builtins
import io
import mmap
import os
import struct
from collections.abc import Callable, Iterable, Iterator

from ..model.catalog import Catalog
from ..model.notes import Note, Warned
from ..model.outcome import Event, Outcome, SideEffect
from . import shown_ir, trace
from .records import RecordFile

_COUNTER = struct.Struct("=I")
_OFFSET = struct.Struct("=Q")
_EVENTS = list(Event)
_ALL_SIDE_EFFECTS = list(SideEffect)
_SETTING_PLANES = 4  # `active`, `captured`, `unwatched` and `recorded`
_PIPELINE_SLOTS = 512

# Where each part starts in the file.
_LIMIT = 0  # a counter
_POSITION = 4  # a counter
WATCHING = 8  # whether calls, firings and side effects are recorded
WATCH_LEVEL = 9  # a `WatchLevel`. `sitecustomize` cannot import this module, and has the number too.
RECORDING = 11  # whether any pass is in the plane `recorded`
KEEPS_TEXT = 12  # whether a recorded call comes with the texts of its IRs
_TRACE_READ = 16  # the offset up to which the trace has been turned into flags
_SIDE_EFFECTS = 24  # a flag for each `SideEffect`
_PIPELINES = 40  # slots, each of which holds the id of a process while that runs a pipeline
# A plane has a flag for each mutant. There is one for each `Event`, and then one for each setting.
# After them comes a flag for each line of the passes' files.
_PLANES = _PIPELINES + _PIPELINE_SLOTS * _COUNTER.size


def line_offsets(catalog: Catalog) -> tuple[dict[str, int], int]:
    """Lays out the end of a trial's shared memory, which has a byte for each line of the passes' files.

    It gives the offset at which each file's bytes start, and the size of the whole memory.
    """
    offsets = {}
    end = _PLANES + (len(_EVENTS) + _SETTING_PLANES) * len(catalog.mutants)
    for file, length in catalog.own_lines.items():
        offsets[file] = end
        end += length
    return offsets, end


def _pipeline_slot(pid: int) -> int:
    """The offset in the shared memory at which this process says that it is running a pipeline.

    Several processes may get the same offset, so what is written there is the id and no mere flag.
    """
    return _PIPELINES + pid % _PIPELINE_SLOTS * _COUNTER.size


def _mapped(path: str, size: int) -> mmap.mmap:
    """Maps a file into memory, and first fills it up with zeros if it is shorter than `size`."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    with open(descriptor, "r+b") as file:
        # Written out, since touching a hole of a mapped file on a full disk ends the process.
        missing = size - file.seek(0, os.SEEK_END)
        file.write(bytes(max(0, missing)))
        file.flush()
        return mmap.mmap(descriptor, size)


class SharedFlags:
    """One process's view of the flags and the record files in a trial's folder.

    Probes read and write `bytes` directly, since they run at every call of a pass.
    """

    def __init__(self, folder: str, catalog: Catalog) -> None:
        """Maps the trial's flags in `folder`, and finds where each plane, a row with a byte for each mutant, starts."""
        self.folder = folder
        self.notes = RecordFile[Note](folder, "notes")  # for what does not fit in a flag
        self.outcomes = RecordFile[Outcome](folder, "outcomes")
        self.source_opens = RecordFile[None](folder, "source-opens")  # one whenever a file of passes is opened in sight
        self.watchers: list[Callable[[], None]] = []  # each reports what it has seen, before side effects are taken
        self.trace_file = os.path.join(folder, "trace")
        self._catalog = catalog
        self._open, self._list = io.FileIO, os.listdir  # bound now, since a test may put a fake file system in place
        self._own_traces_read: dict[str, int] = {}  # the offsets in the files that processes have taken for themselves
        self._mutants = catalog.mutants
        self._numbers = catalog.number_of
        self._lines, size = line_offsets(catalog)
        count = len(self._mutants)
        # A mutant's byte in a plane is at the plane's offset plus the mutant's number.
        self.plane = {flag: _PLANES + index * count for index, flag in enumerate(_EVENTS)}
        self.active = _PLANES + len(_EVENTS) * count  # the plane of the mutants that are on
        self.captured = self.active + count  # of the passes whose every call is sampled
        self.unwatched = self.captured + count  # of the passes whose IR is not looked at
        self.recorded = self.unwatched + count  # of the passes whose every call gives a `Rewrite`
        self.bytes = _mapped(os.path.join(folder, "flags"), size)

    @property
    def limit(self) -> int:
        """The number of tests after which the trial ends early; 0 for no limit."""
        return int(_COUNTER.unpack_from(self.bytes, _LIMIT)[0])

    def end_after(self, count: int) -> None:
        """Asks the running trial to drop all but its first `count` tests."""
        _COUNTER.pack_into(self.bytes, _LIMIT, count)

    @property
    def position(self) -> int:
        """The index of the test that is running."""
        return int(_COUNTER.unpack_from(self.bytes, _POSITION)[0])

    @position.setter
    def position(self, index: int) -> None:
        """Tells passcov, and the trial's other processes, which test begins."""
        _COUNTER.pack_into(self.bytes, _POSITION, index)

    def is_in_pipeline(self, pid: int) -> bool:
        """Whether that process of the trial is running a pipeline just now."""
        return bool(_COUNTER.unpack_from(self.bytes, _pipeline_slot(pid))[0] == pid)

    def set_in_pipeline(self, pid: int, is_in: bool) -> None:
        """Records that this process has entered a pipeline, or has left it."""
        _COUNTER.pack_into(self.bytes, _pipeline_slot(pid), pid if is_in else 0)

    def chosen(self, plane: int) -> list[str]:
        """The names of the mutants whose byte is set in a plane, which is a row of one byte for each mutant.

        `plane` is that row's offset: `chosen(self.active)` gives the mutants that are on.
        """
        return [self._mutants[number].name for number in self._find_set(plane, plane + len(self._mutants))]

    def choose(self, plane: int, mutants: Iterable[str]) -> None:
        """Sets the bytes of just these mutants in a plane, which is a row of one byte for each mutant.

        `plane` is that row's offset: `choose(self.active, ["fold"])` turns `fold` on and all other mutants off.
        """
        chosen = bytearray(len(self._mutants))
        for name in mutants:
            chosen[self._numbers[name]] = 1
        self.bytes[plane : plane + len(chosen)] = chosen

    def mark(self, flag: Event, number: int) -> None:
        """Records an event for the mutant with this number in the catalog."""
        self.bytes[self.plane[flag] + number] = 1

    def report(self, side_effects: SideEffect) -> None:
        """Records one side effect of the running test."""
        self.bytes[_SIDE_EFFECTS + _ALL_SIDE_EFFECTS.index(side_effects)] = 1

    def take_events(self) -> dict[str, int]:
        """The `Event` bits of each mutant since the last call. Their flags are cleared."""
        seen = self._read_trace() if self._catalog.has_trace else {}
        for offset in self._take(_PLANES, self.active):
            plane, number = divmod(offset, len(self._mutants))
            name = self._mutants[number].name
            seen[name] = seen.get(name, 0) | 1 << plane
        return seen

    def take_side_effects(self) -> int:
        """The `SideEffect` bits since the last call. Their flags are cleared.

        The `watchers` are called first, since they set their flags only when asked.
        """
        for report in self.watchers:
            report()
        return sum(1 << offset for offset in self._take(_SIDE_EFFECTS, _PIPELINES))

    def lines_run(self) -> set[tuple[str, int]]:
        """The file and the number of each line of the passes' own code that has run in this trial."""
        lines: set[tuple[str, int]] = set()
        for file, start in self._lines.items():
            end = start + self._catalog.own_lines[file]
            lines.update((file, line) for line in self._find_set(start, end))
        return lines

    def mark_line(self, file: str, line: int) -> None:
        """Records that this line of the passes' own code has run."""
        self.bytes[self._lines[file] + line] = 1

    def unread_traces(self) -> dict[str, builtins.bytes]:
        """The whole lines that `take_events` has yet to read, by file.

        Besides the trace itself, those are the files that processes have taken for themselves, by adding a dot and
        anything to its name.
        """
        paths = (f"{self.folder}/{name}" for name in sorted(self._list(self.folder)))
        own_files = [path for path in paths if self.is_own_trace(path)]
        unread = {}
        for path in (self.trace_file, *own_files):
            with self._open(path, "a+") as file:
                file.seek(self._offset_in(path))
                whole_lines, newline, _ = file.readall().rpartition(b"\n")
            unread[path] = whole_lines + newline
        return unread

    def is_own_trace(self, path: str) -> bool:
        """Whether this is a file that a process has taken for its own part of the trace."""
        return path.startswith(f"{self.trace_file}.")

    def _offset_in(self, path: str) -> int:
        """How far this file of the trace has been turned into flags."""
        if path == self.trace_file:
            return int(_OFFSET.unpack_from(self.bytes, _TRACE_READ)[0])
        return self._own_traces_read.get(path, 0)

    def _read_trace(self) -> dict[str, int]:
        """Turns the new lines of the trace, such as `fired fold`, into the flags that probes would have set.

        The trace is the file in which a compiler without probes says what it did. How far it has been read is itself in
        the flags, so that passcov can read the rest after a crash. Names that the catalog lacks have no flags, so
        their events are given back.
        """
        unread = self.unread_traces()
        for path, written in unread.items():
            end = self._offset_in(path) + len(written)
            if path == self.trace_file:
                _OFFSET.pack_into(self.bytes, _TRACE_READ, end)
            else:
                self._own_traces_read[path] = end
        whole_lines = b"".join(unread.values())
        if self.chosen(self.captured):
            for sample in shown_ir.samples_in(whole_lines, self._catalog, self.position):
                self.notes.append(sample)
        on = set(self.chosen(self.active))
        lines = dict.fromkeys(trace.lines_of(whole_lines))
        for line in lines:
            if line.partition(" ")[0] == trace.HELLO:
                self.report(SideEffect.REPORTS)
            if line.startswith(trace.WARNING) and self.bytes[WATCHING]:
                self.notes.append(Warned(line.removeprefix(trace.WARNING)))
            for name, event in trace.events_in(line, self._catalog, on.__contains__, bool(self.bytes[WATCHING])):
                self.mark(event, self._numbers[name])
        return trace.unlisted_events(lines, self._catalog) if self.bytes[WATCHING] else {}

    def _find_set(self, start: int, end: int) -> Iterator[int]:
        """The flags between these offsets that are set, each counted from `start`."""
        at = self.bytes.find(b"\1", start, end)
        while at >= 0:
            yield at - start
            at = self.bytes.find(b"\1", at + 1, end)

    def _take(self, start: int, end: int) -> Iterator[int]:
        """The flags between these offsets that are set, each counted from `start`, and cleared as it is given."""
        for offset in self._find_set(start, end):
            self.bytes[start + offset] = 0
            yield offset
