"""Looks at the IR around a call of a pass, and records what it finds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.trial import Event, Note, Remark, Returned, Sample
from ..protocol.shared_flags import BY_STRUCTURE, SharedFlags
from .call import Call
from .fingerprint import UnseeableError, text_of

_MAX_EXAMPLE = 4000  # characters of IR text
_MAX_REMARK = 200


class IrObserver:
    """`numbers` are always the mutants that would switch the call off, the pass's `off` first."""

    def __init__(self, shared: SharedFlags) -> None:
        self._shared = shared
        self.looking: set[int] = set()  # threads that are running the compiler's code on our behalf
        self._noted: set[Note] = set()
        self._smallest: dict[str, int] = {}

    def before(self, call: Call, numbers: list[int]) -> bool:
        """Tells whether this call's firing is being looked at."""
        flags, fired = self._shared.bytes, self._shared.plane[Event.FIRED]
        # Once a pass has fired in a test, its further calls there add nothing.
        if all(flags[fired + number] for number in numbers) and not flags[self._shared.captured + numbers[0]]:
            return False
        if call.rule == "unseen":
            self._mark(Event.BLIND, numbers)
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
                self._mark(Event.FIRED, [] if idle else numbers)
                self._sample(call, numbers[0], idle)
        with self.looking_at(call, []):
            self._note(Returned(call.pass_.name, call.site.name, call.shape(idle), idle or call.is_plainly_idle))

    @contextmanager
    def looking_at(self, call: Call, numbers: list[int]) -> Iterator[None]:
        """Whatever goes wrong while looking at an IR must not reach the test."""
        self.looking.add(threading.get_ident())
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, UnseeableError) else f"{type(error).__name__}: {error}"
            if numbers:
                self.remark(call, Event.BLIND, numbers, cause)
        finally:
            self.looking.discard(threading.get_ident())

    def remark(self, call: Call, flag: Event, numbers: list[int], text: str) -> None:
        self._mark(flag, numbers)
        self._note(Remark(call.pass_.name, flag, text[:_MAX_REMARK]))

    def _sample(self, call: Call, number: int, idle: bool) -> None:
        before, after = text_of(call.before), text_of(call.after)
        if before is not None and after is not None:
            name, size = call.pass_.name, len(before) + len(after)
            is_example = not idle and size < self._smallest.get(name, _MAX_EXAMPLE)
            if is_example:
                self._smallest[name] = size
            if is_example or self._shared.bytes[self._shared.captured + number]:
                self._note(Sample(name, self._shared.position, before, after))

    def _mark(self, flag: Event, numbers: list[int]) -> None:
        for number in numbers:
            self._shared.mark(flag, number)

    def _note(self, note: Note) -> None:
        if note not in self._noted:
            self._noted.add(note)
            self._shared.notes.append(note)
