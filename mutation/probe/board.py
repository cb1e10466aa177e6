"""A trial's shared memory: switches going in, sightings coming out.

The test process and all its Python children map the same file. Every flag is a byte of its own, so that writers
need no lock, and what a process saw survives its crash.
"""

from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Iterable, Iterator

from ..catalog import Catalog
from ..trials import Conduct, Note, Outcome, Seen
from .journal import Journal

_COUNTER = struct.Struct("=I")
_LIMIT, _POSITION, WATCHING, BY_STRUCTURE, _CONDUCT, _PLANES = 0, 4, 8, 9, 16, 32
_SEEN = list(Seen)
_CONDUCTS = list(Conduct)


def line_offsets(catalog: Catalog) -> tuple[dict[str, int], int]:
    """Where on the board each file's lines start, and the board's size."""
    lengths: dict[str, int] = {}
    for span in (span for found in catalog.passes for span in found.own_code):
        lengths[span.file] = max(lengths.get(span.file, 0), span.last + 1)
    offsets, end = {}, _PLANES + (len(_SEEN) + 2) * len(catalog.mutants)
    for file, length in sorted(lengths.items()):
        offsets[file], end = end, end + length
    return offsets, end


class Board:
    def __init__(self, folder: str, catalog: Catalog) -> None:
        self.folder = folder
        self.notes = Journal[Note](folder, "notes")  # for what does not fit in a flag
        self.outcomes = Journal[Outcome](folder, "outcomes")
        self._names = [mutant.name for mutant in catalog.mutants]
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._lines, size = line_offsets(catalog)
        count = len(self._names)
        # A mutant's byte in a plane is at the plane's offset plus the mutant's number.
        self.plane = {flag: _PLANES + index * count for index, flag in enumerate(_SEEN)}
        self.active = _PLANES + len(_SEEN) * count
        self.captured = self.active + count
        descriptor = os.open(os.path.join(folder, "board"), os.O_RDWR | os.O_CREAT, 0o600)
        os.ftruncate(descriptor, size)
        self.bytes = mmap.mmap(descriptor, size)
        os.close(descriptor)

    @property
    def limit(self) -> int:
        """The number of tests after which the trial ends early; 0 for no limit."""
        return int(_COUNTER.unpack_from(self.bytes, _LIMIT)[0])

    @limit.setter
    def limit(self, count: int) -> None:
        _COUNTER.pack_into(self.bytes, _LIMIT, count)

    @property
    def position(self) -> int:
        """The index of the test that is running."""
        return int(_COUNTER.unpack_from(self.bytes, _POSITION)[0])

    @position.setter
    def position(self, index: int) -> None:
        _COUNTER.pack_into(self.bytes, _POSITION, index)

    def chosen(self, plane: int) -> list[str]:
        return [self._names[number] for number in self._set(plane, plane + len(self._names))]

    def choose(self, plane: int, mutants: Iterable[str]) -> None:
        chosen = bytearray(len(self._names))
        for name in mutants:
            chosen[self._numbers[name]] = 1
        self.bytes[plane : plane + len(chosen)] = chosen

    def mark(self, flag: Seen, number: int) -> None:
        self.bytes[self.plane[flag] + number] = 1

    def report(self, conduct: Conduct) -> None:
        self.bytes[_CONDUCT + _CONDUCTS.index(conduct)] = 1

    def take_sightings(self) -> dict[str, int]:
        """The `Seen` bits of each mutant since the last call."""
        seen: dict[str, int] = {}
        for offset in self._take(_PLANES, self.active):
            plane, number = divmod(offset, len(self._names))
            name = self._names[number]
            seen[name] = seen.get(name, 0) | 1 << plane
        return seen

    def take_conduct(self) -> int:
        return sum(1 << offset for offset in self._take(_CONDUCT, _PLANES))

    def lines_run(self) -> set[tuple[str, int]]:
        ends = [*self._lines.values(), len(self.bytes)][1:]
        files = zip(self._lines.items(), ends, strict=True)
        return {(file, line) for (file, start), end in files for line in self._set(start, end)}

    def _set(self, start: int, end: int) -> Iterator[int]:
        at = self.bytes.find(b"\1", start, end)
        while at >= 0:
            yield at - start
            at = self.bytes.find(b"\1", at + 1, end)

    def _take(self, start: int, end: int) -> Iterator[int]:
        for offset in self._set(start, end):
            self.bytes[start + offset] = 0
            yield offset
