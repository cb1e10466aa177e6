"""A trial's shared memory: switches going in, events coming out.

The test process and all its Python children map the same file. Every flag is a byte of its own, so that writers
need no lock, and what a process saw survives its crash.
"""

import io
import mmap
import os
import struct
from collections.abc import Callable, Iterable, Iterator

from ..model.catalog import Catalog
from ..model.trial import Event, Note, Outcome, SideEffect
from . import trace
from .records import RecordFile

_COUNTER = struct.Struct("=I")
_LIMIT, _POSITION, WATCHING, WATCH_LEVEL, TRACING, _TRACE_READ, _SIDE_EFFECTS, _PIPELINES = 0, 4, 8, 9, 10, 16, 24, 40
_PIPELINE_SLOTS = 512  # each holds the id of a process while that runs a pipeline
_PLANES = _PIPELINES + _PIPELINE_SLOTS * _COUNTER.size
_OFFSET = struct.Struct("=Q")
_EVENTS = list(Event)
_ALL_SIDE_EFFECTS = list(SideEffect)


def line_offsets(catalog: Catalog) -> tuple[dict[str, int], int]:
    """Where each file's lines start among the flags, and the size of them all."""
    offsets, end = {}, _PLANES + (len(_EVENTS) + 3) * len(catalog.mutants)
    for file, length in catalog.own_lines.items():
        offsets[file], end = end, end + length
    return offsets, end


def _pipeline_slot(pid: int) -> int:
    return _PIPELINES + pid % _PIPELINE_SLOTS * _COUNTER.size


class SharedFlags:
    def __init__(self, folder: str, catalog: Catalog) -> None:
        self.folder = folder
        self.notes = RecordFile[Note](folder, "notes")  # for what does not fit in a flag
        self.outcomes = RecordFile[Outcome](folder, "outcomes")
        self.source_opens = RecordFile[None](folder, "source-opens")  # one whenever a file of passes is opened in sight
        self.watchers: list[Callable[[], None]] = []  # each reports what it has seen, before side effects are taken
        self.trace_file, self._catalog = os.path.join(folder, "trace"), catalog
        self._open = io.FileIO  # bound now, since a test may put a fake file system in place
        self._mutants, self._numbers = catalog.mutants, catalog.number_of
        self._lines, size = line_offsets(catalog)
        count = len(self._mutants)
        # A mutant's byte in a plane is at the plane's offset plus the mutant's number.
        self.plane = {flag: _PLANES + index * count for index, flag in enumerate(_EVENTS)}
        self.active = _PLANES + len(_EVENTS) * count
        self.captured = self.active + count
        self.unwatched = self.captured + count
        descriptor = os.open(os.path.join(folder, "flags"), os.O_RDWR | os.O_CREAT, 0o600)
        with open(descriptor, "r+b") as file:
            # Written out, since touching a hole of a mapped file on a full disk ends the process.
            file.write(bytes(max(0, size - file.seek(0, os.SEEK_END))))
            file.flush()
            self.bytes = mmap.mmap(descriptor, size)

    @property
    def limit(self) -> int:
        """The number of tests after which the trial ends early; 0 for no limit."""
        return int(_COUNTER.unpack_from(self.bytes, _LIMIT)[0])

    def end_after(self, count: int) -> None:
        _COUNTER.pack_into(self.bytes, _LIMIT, count)

    @property
    def position(self) -> int:
        """The index of the test that is running."""
        return int(_COUNTER.unpack_from(self.bytes, _POSITION)[0])

    @position.setter
    def position(self, index: int) -> None:
        _COUNTER.pack_into(self.bytes, _POSITION, index)

    def is_in_pipeline(self, pid: int) -> bool:
        """Whether that process of the trial is running a pipeline just now."""
        return bool(_COUNTER.unpack_from(self.bytes, _pipeline_slot(pid))[0] == pid)

    def set_in_pipeline(self, pid: int, is_in: bool) -> None:
        _COUNTER.pack_into(self.bytes, _pipeline_slot(pid), pid if is_in else 0)

    def chosen(self, plane: int) -> list[str]:
        return [self._mutants[number].name for number in self._set(plane, plane + len(self._mutants))]

    def choose(self, plane: int, mutants: Iterable[str]) -> None:
        chosen = bytearray(len(self._mutants))
        for name in mutants:
            chosen[self._numbers[name]] = 1
        self.bytes[plane : plane + len(chosen)] = chosen

    def mark(self, flag: Event, number: int) -> None:
        self.bytes[self.plane[flag] + number] = 1

    def report(self, side_effects: SideEffect) -> None:
        self.bytes[_SIDE_EFFECTS + _ALL_SIDE_EFFECTS.index(side_effects)] = 1

    def take_events(self) -> dict[str, int]:
        """The `Event` bits of each mutant since the last call."""
        if self._catalog.traced:
            self._read_trace()
        seen: dict[str, int] = {}
        for offset in self._take(_PLANES, self.active):
            plane, number = divmod(offset, len(self._mutants))
            name = self._mutants[number].name
            seen[name] = seen.get(name, 0) | 1 << plane
        return seen

    def take_side_effects(self) -> int:
        for report in self.watchers:
            report()
        return sum(1 << offset for offset in self._take(_SIDE_EFFECTS, _PIPELINES))

    def lines_run(self) -> set[tuple[str, int]]:
        ends = [*self._lines.values(), len(self.bytes)][1:]
        files = zip(self._lines.items(), ends, strict=True)
        return {(file, line) for (file, start), end in files for line in self._set(start, end)}

    def _read_trace(self) -> None:
        """Turns its new lines into flags. How far it has been read is shared, for the process that outlives a crash."""
        (start,) = _OFFSET.unpack_from(self.bytes, _TRACE_READ)
        with self._open(self.trace_file, "a+") as file:
            file.seek(start)
            whole = file.readall().rpartition(b"\n")
        _OFFSET.pack_into(self.bytes, _TRACE_READ, start + len(whole[0]) + len(whole[1]))
        on = set(self.chosen(self.active))
        for line in {line.decode(errors="replace").strip() for line in set(whole[0].split(b"\n"))}:
            if line.partition(" ")[0] == trace.HELLO:
                self.report(SideEffect.REPORTS)
            for name, event in trace.events_in(line, self._catalog, on.__contains__, bool(self.bytes[WATCHING])):
                self.mark(event, self._numbers[name])

    def _set(self, start: int, end: int) -> Iterator[int]:
        at = self.bytes.find(b"\1", start, end)
        while at >= 0:
            yield at - start
            at = self.bytes.find(b"\1", at + 1, end)

    def _take(self, start: int, end: int) -> Iterator[int]:
        for offset in self._set(start, end):
            self.bytes[start + offset] = 0
            yield offset
