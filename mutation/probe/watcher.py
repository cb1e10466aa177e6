"""Looks at the IR around a call of a pass, and records what it finds."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..trials import Note, Remark, Returned, Sample, Seen
from .board import BY_STRUCTURE, Board
from .call import Call
from .fingerprint import UnseeableError, text_of

_MAX_EXAMPLE = 4000  # characters of IR text
_MAX_REMARK = 200


class Watcher:
    """`numbers` are always the mutants that would switch the call off, the pass's `off` first."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.looking: set[int] = set()  # threads that are running the compiler's code on our behalf
        self._noted: set[Note] = set()
        self._smallest: dict[str, int] = {}

    def before(self, call: Call, numbers: list[int]) -> bool:
        """Tells whether this call's firing is being looked at."""
        flags, fired = self._board.bytes, self._board.plane[Seen.FIRED]
        # Once a pass has fired in a test, its further calls there add nothing.
        if all(flags[fired + number] for number in numbers) and not flags[self._board.captured + numbers[0]]:
            return False
        if call.rule == "unseen":
            self._mark(Seen.BLIND, numbers)
            return False
        with self.looking_at(call, numbers):
            call.look_before(by_structure=bool(flags[BY_STRUCTURE]))
            return True
        return False

    def after(self, call: Call, numbers: list[int], is_looked_at: bool) -> None:
        idle = False
        if is_looked_at:
            with self.looking_at(call, numbers):
                idle = not call.fired()
                self._mark(Seen.FIRED, [] if idle else numbers)
                self._sample(call, numbers[0], idle)
        with self.looking_at(call, []):
            self._note(Returned(call.found.name, call.site.name, call.shape(idle), idle or call.is_plainly_idle))

    @contextmanager
    def looking_at(self, call: Call, numbers: list[int]) -> Iterator[None]:
        """Whatever goes wrong while looking at an IR must not reach the test."""
        self.looking.add(threading.get_ident())
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, UnseeableError) else f"{type(error).__name__}: {error}"
            if numbers:
                self.remark(call, Seen.BLIND, numbers, cause)
        finally:
            self.looking.discard(threading.get_ident())

    def remark(self, call: Call, flag: Seen, numbers: list[int], text: str) -> None:
        self._mark(flag, numbers)
        self._note(Remark(call.found.name, flag, text[:_MAX_REMARK]))

    def _sample(self, call: Call, number: int, idle: bool) -> None:
        before, after = text_of(call.before), text_of(call.after)
        if before is not None and after is not None:
            name, size = call.found.name, len(before) + len(after)
            is_example = not idle and size < self._smallest.get(name, _MAX_EXAMPLE)
            if is_example:
                self._smallest[name] = size
            if is_example or self._board.bytes[self._board.captured + number]:
                self._note(Sample(name, self._board.position, before, after))

    def _mark(self, flag: Seen, numbers: list[int]) -> None:
        for number in numbers:
            self._board.mark(flag, number)

    def _note(self, note: Note) -> None:
        if note not in self._noted:
            self._noted.add(note)
            self._board.notes.append(note)
