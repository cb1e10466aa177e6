"""Looks at the IR around a call of a pass, and records what it finds."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from ..model.catalog import Pass
from ..model.result import MAX_EXAMPLE
from ..model.trial import Event, Listener, Note, Remark, Returned, Sample, WatchLevel
from ..protocol.shared_flags import WATCH_LEVEL, SharedFlags
from .allowance import Allowance
from .call import Call
from .fingerprint import Effort, UnseeableError, text_of
from .firing import Look

_MAX_REMARK = 200
_MOST_SKETCHES = 16  # of one function's idle calls, and as many of its others
_WIDE_LOOK_SECONDS = 0.02  # for each function

_TOO_COSTLY = "it is called too often to compare so large an IR each time; set `fingerprint`"
_now = time.perf_counter  # bound now, since tests freeze the clock


class IrObserver:
    """`numbers` are always the mutants that would switch the call off, the pass's `off` first."""

    def __init__(self, shared: SharedFlags, listener: Listener | None = None) -> None:
        self._shared = shared
        self._listener = listener
        self._if_fired: dict[Call, Callable[[], None]] = {}
        self.looking: set[int] = set()  # threads that are running the compiler's code on our behalf
        self._noted: set[Note] = set()
        self._smallest: dict[str, int] = {}
        self._sketches: Counter[tuple[str, str, bool]] = Counter()
        self._wide_seconds: dict[tuple[str, str], float] = defaultdict(float)
        self._ir_names: dict[tuple[str, str], str] = {}
        self._looks: dict[Call, Look] = {}
        self._raisers: set[str] = set()
        self._has_fired: set[str] = set()
        self._allowance = Allowance()

    def before(self, call: Call, numbers: list[int]) -> None:
        flags, fired = self._shared.bytes, self._shared.plane[Event.FIRED]
        key = call.pass_.name, call.site.name
        if self._ir_names.get(key) in call.arguments:
            call.move_ir(self._ir_names[key])
        # Once a pass has fired in a test, its further calls there add nothing.
        if all(flags[fired + number] for number in numbers) and not flags[self._shared.captured + numbers[0]]:
            return
        if call.rule == "unseen" or flags[WATCH_LEVEL] >= WatchLevel.CALLS:
            self._mark(Event.BLIND, numbers)
            return
        if self._allowance.is_spent(call.pass_):
            self.remark(call, Event.BLIND, numbers, _TOO_COSTLY)
            return
        started, walked, is_wide = _now(), Effort.objects, self._wide_seconds[key] < _WIDE_LOOK_SECONDS
        with self.looking_at(call, numbers):
            self._looks[call] = Look(call, flags[WATCH_LEVEL] == WatchLevel.STRUCTURE, is_wide)
        self._wide_seconds[key] += _now() - started
        self._allowance.charge(call.pass_, self._shared.position, Effort.objects - walked)
        if self._listener and flags[self._shared.captured + numbers[0]]:
            with self.looking_at(call, []):
                self._if_fired[call] = self._listener(call.pass_, call.frame, call.ir)

    def rule_fired(self, rule: Pass, number: int, frame: FrameType, given: object) -> None:
        if self._listener and self._shared.bytes[self._shared.captured + number]:
            with self.looking_at(None, []):
                self._listener(rule, frame, given)()

    def forwarding(self, call: Call) -> None:
        if look := self._looks.get(call):
            with self.looking_at(call, []):
                look.note_forwarding()

    def after(
        self, call: Call, numbers: list[int], kind: type[BaseException] | None, error: BaseException | None
    ) -> None:
        look, if_fired = self._looks.pop(call, None), self._if_fired.pop(call, None)
        if kind not in (None, GeneratorExit):
            self._raised(call, numbers, error)
            return
        name, idle = call.pass_.name, False
        if look:
            with self.looking_at(call, numbers):
                idle = self._is_idle(call, numbers, look, if_fired)
        if call.ir_name:
            self._ir_names[name, call.site.name] = call.ir_name
        if shows_noop := idle or call.is_plainly_idle:
            self._shared.mark(Event.IDLE, numbers[0])
        if self._sketches[key := (name, call.site.name, shows_noop)] < _MOST_SKETCHES:
            with self.looking_at(call, []):
                self._sketches[key] += self._note(Returned(name, call.site.name, call.sketch(idle), shows_noop))

    def _is_idle(self, call: Call, numbers: list[int], look: Look, if_fired: Callable[[], None] | None) -> bool:
        """Whether it surely did nothing."""
        fired = look.fired()
        self._sample(call, look, numbers[0], not fired)
        if fired:
            self._has_fired.add(call.pass_.name)
            self._mark(Event.FIRED, numbers)
            if if_fired:
                if_fired()
            return False
        if call.pass_.name not in self._has_fired and (changed := look.changed_arguments()):
            raise UnseeableError(f"it changes `{changed[0]}`, and not what was taken for its IR; set `ir`")
        return not look.changed_a_cache()

    def _raised(self, call: Call, numbers: list[int], error: BaseException | None) -> None:
        self._mark(Event.RAISED, numbers)
        if call.pass_.name not in self._raisers:
            self._raisers.add(call.pass_.name)
            with self.looking_at(call, []):
                self.remark(call, Event.RAISED, [], f"{type(error).__name__}: {error}" if error else "an exception")

    @contextmanager
    def looking_at(self, call: Call | None, numbers: list[int]) -> Iterator[None]:
        """Whatever goes wrong while looking at an IR must not reach the test."""
        self.looking.add(threading.get_ident())
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, UnseeableError) else f"{type(error).__name__}: {error}"
            if call and numbers:
                self.remark(call, Event.BLIND, numbers, cause)
        finally:
            self.looking.discard(threading.get_ident())

    def remark(self, call: Call, flag: Event, numbers: list[int], text: str) -> None:
        self._mark(flag, numbers)
        self._note(Remark(call.pass_.name, flag, text[:_MAX_REMARK]))

    def _sample(self, call: Call, look: Look, number: int, idle: bool) -> None:
        before, after = text_of(look.before), text_of(look.after)
        if before is not None and after is not None:
            name, size = call.pass_.name, len(before) + len(after)
            is_example = not idle and size < self._smallest.get(name, MAX_EXAMPLE)
            if is_example:
                self._smallest[name] = size
            if is_example or (self._shared.bytes[self._shared.captured + number] and not self._listener):
                self._note(Sample(name, self._shared.position, before, after))

    def _mark(self, flag: Event, numbers: list[int]) -> None:
        for number in numbers:
            self._shared.mark(flag, number)

    def _note(self, note: Note) -> bool:
        """Tells whether it is new."""
        if is_new := note not in self._noted:
            self._noted.add(note)
            self._shared.notes.append(note)
        return is_new
