"""Looks at the IR around a call of a pass, and records what it finds."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType

from ..model.catalog import Pass
from ..model.notes import Declined, Note, Remark, Returned, Sample
from ..model.outcome import Event
from ..model.result import MAX_EXAMPLE
from ..model.trial import Listener, WatchLevel
from ..protocol.shared_flags import WATCH_LEVEL, SharedFlags
from .allowance import Allowance
from .call import Call
from .fingerprint import text_of
from .firing import Look
from .handled_errors import is_awaited_by_caller
from .products import is_empty_finding, product_in
from .repeated_results import RepeatedResults
from .signs_of_noop import with_signs_of_noop
from .structure import Effort, UnseeableError

_MAX_REMARK = 200
_MOST_SKETCHES = 16  # of one function's idle calls, and as many of its others
_WIDE_LOOK_SECONDS = 0.02  # once a function's looks have taken this long, its other arguments are left alone

TOO_COSTLY = "it is called too often to compare so large an IR each time; set `fingerprint`"
_now = time.perf_counter  # bound now, since tests freeze the clock


class _WrongIrError(UnseeableError):
    """The pass changes this parameter, and not the one that was taken for its IR."""

    def __init__(self, parameter: str) -> None:
        super().__init__(f"it changes `{parameter}`, and not what was taken for its IR; set `ir`")


class IrObserver:
    """Compares the IR before and after each call of a pass in one trial, and reports whether the call fired.

    It also sends passcov examples of the IR's text, and descriptions of results from which to learn what a pass returns
    when it is off. `numbers` are always the catalog's numbers of the mutants that would switch the call off, the pass's
    `off` first. A mutant is marked BLIND where firing could not be seen.
    """

    def __init__(self, shared: SharedFlags, listener: Listener | None = None) -> None:
        """Reports to the trial's flags, `shared`.

        A `listener` is told of each call of the passes that the trial captures, and returns a function to call if that
        call fires. `suggest` gathers a pass's inputs that way.
        """
        self._shared = shared
        self._listener = listener
        self.looking: set[int] = set()  # threads that are running the compiler's code on our behalf
        self._allowance = Allowance()
        self._repeats = RepeatedResults()
        self._noted: set[Note] = set()
        # For each call that is running:
        self._looks: dict[Call, Look] = {}
        self._if_fired: dict[Call, Callable[[], None]] = {}  # what the listener wants called
        # For each function of a pass, by the names of both:
        self._ir_names: dict[tuple[str, str], str] = {}  # the parameter that has turned out to be its IR
        self._look_seconds: dict[tuple[str, str], float] = defaultdict(float)
        self._sketches: Counter[tuple[str, str, bool]] = Counter()  # how many were noted, of idle calls and of others
        self._ordinary: set[tuple[str, str]] = set()  # those that have shown themselves to be no lowering
        # For each pass:
        self._smallest_example: dict[str, int] = {}  # in characters
        self._has_raised: set[str] = set()
        self._has_fired: set[str] = set()

    @property
    def compares_structure(self) -> bool:
        """Whether this trial compares IRs by their attributes, since to print them disturbs the tests."""
        return self._shared.bytes[WATCH_LEVEL] == WatchLevel.STRUCTURE

    def before(self, call: Call, numbers: list[int]) -> None:
        """Takes the IR's fingerprint as a call of a pass begins, so that `after` can tell whether it fired.

        `numbers` are the mutants that would switch the call off. Nothing is taken where that could tell nothing new.
        Where it is not allowed or costs too much, they are marked BLIND: it is not known whether they fire.
        """
        flags = self._shared.bytes
        function = call.pass_.name, call.site.name
        if self._ir_names.get(function) in call.arguments:
            call.move_ir(self._ir_names[function])
        is_captured = flags[self._shared.captured + numbers[0]]
        # Once a pass has fired in a test, its further calls there add nothing.
        if not is_captured and self._has_marked(Event.FIRED, numbers):
            return
        if call.fires == "unseen" or flags[WATCH_LEVEL] >= WatchLevel.CALLS:
            self._mark(Event.BLIND, numbers)
            return
        if self._allowance.is_spent(call.pass_):
            self.remark(call, Event.BLIND, numbers, TOO_COSTLY)
            return
        is_wide = self._look_seconds[function] < _WIDE_LOOK_SECONDS
        started = _now()
        walked_before = Effort.objects
        with self.looking_at(call, numbers):
            self._looks[call] = Look(call, self.compares_structure, is_wide)
        self._look_seconds[function] += _now() - started
        self._allowance.charge(call.pass_, self._shared.position, Effort.objects - walked_before)
        if self._listener and is_captured:
            with self.looking_at(call, numbers=[]):
                self._if_fired[call] = self._listener(call.pass_, call.frame, call.ir)

    def rule_fired(self, rule: Pass, number: int, frame: FrameType, given: object) -> None:
        """Tells the trial's listener that a rule in a table has matched the node that it was `given`.

        That is only done if the trial has asked for this rule's calls. `number` is that of the rule's mutant.
        """
        if self._listener and self._shared.bytes[self._shared.captured + number]:
            with self.looking_at(call=None, numbers=[]):
                self._listener(rule, frame, given)()

    def forwarding(self, call: Call) -> None:
        """Checks whether a pass has changed anything yet, as it hands over to the method that it overrides."""
        if look := self._looks.get(call):
            with self.looking_at(call, numbers=[]):
                look.note_forwarding()

    def after(
        self, call: Call, numbers: list[int], kind: type[BaseException] | None, error: BaseException | None
    ) -> None:
        """Records, as a call of a pass ends, whether it fired and what it returned.

        `numbers` are the mutants that would switch it off, and `kind` and `error` are what it raised, if anything. The
        first few results are described to passcov, which learns from them what the pass should return when it is off.
        """
        look = self._looks.pop(call, None)
        if_fired = self._if_fired.pop(call, None)
        if kind not in (None, GeneratorExit):
            self._raised(call, numbers, error)
            return
        idle = False
        with self.looking_at(call, numbers):
            if call.has_returned_a_new_self:
                self._take_self_for_the_ir(call, numbers)
                look = None  # it was at something else
            idle = look is not None and self._compare(call, numbers, look, if_fired)
            if idle and not self._has_marked(Event.REPLACED, numbers) and call.replacement():
                self._mark(Event.REPLACED, numbers)
        if call.ir_name:
            self._ir_names[call.pass_.name, call.site.name] = call.ir_name
        self._describe_result(call, look, idle, numbers[0])

    def _take_self_for_the_ir(self, call: Call, numbers: list[int]) -> None:
        """Makes a method's object its IR, for this call and later ones. Whether this one fired is then not known."""
        own_name = next(iter(call.arguments))
        call.move_ir(own_name)
        self.remark(call, Event.BLIND, numbers, f'it rewrites its own object; set `ir = "{own_name}"`')

    def _describe_result(self, call: Call, look: Look | None, idle: bool, number: int) -> None:
        """Sends passcov a description of what the call returned, unless it has had enough like it.

        `look` is None if the IR was not looked at, `idle` says that it is unchanged, and `number` is that of `off`.
        """
        name, function = call.pass_.name, call.site.name
        shows_noop = idle or call.is_plainly_idle
        if shows_noop:
            self._shared.mark(Event.IDLE, number)
        is_old_news = (name, function) in self._ordinary and self._repeats.is_one(call, idle, self._shared.position)
        if is_old_news or self._sketches[name, function, shows_noop] >= _MOST_SKETCHES:
            return
        with self.looking_at(call, numbers=[]):
            returned = Returned(name, function, call.sketch(idle), shows_noop, has_fired=name in self._has_fired)
            returned = with_signs_of_noop(returned, call, look, idle)
            returned = self._with_signs_of_lowering(returned, call, look, number)
            if self.send(returned):
                self._sketches[name, function, shows_noop] += 1

    def _with_signs_of_lowering(self, returned: Returned, call: Call, look: Look | None, number: int) -> Returned:
        """Adds to the description of a result what the call shows for or against its pass being a lowering.

        `look` is None if the IR was not looked at before the call, and `number` is that of the pass's `off` mutant.
        """
        function = returned.pass_name, returned.function
        if function in self._ordinary or not call.may_be_lowering:
            self._ordinary.add(function)
            return replace(returned, is_ordinary=True)
        if look is None:
            return returned
        changed_input = not returned.idle and not look.left_its_ir_alone()
        if not changed_input and is_empty_finding(call.result, call.ir):
            return replace(returned, found_nothing=True)
        has_built_in_this_test = self._shared.bytes[self._shared.plane[Event.BUILT] + number]
        if has_built_in_this_test and not changed_input:
            return returned
        product = product_in(call.result, call.ir, call.ir_source)
        if product is None:
            return replace(returned, is_ordinary=changed_input)
        if product.is_of_items or not changed_input:
            self._shared.mark(Event.BUILT, number)
        product = replace(product, changed_input=changed_input)
        return replace(returned, product=call.marked_if_plan(product))

    def _compare(self, call: Call, numbers: list[int], look: Look, if_fired: Callable[[], None] | None) -> bool:
        """Records whether the call fired, for the mutants in `numbers`, and tells whether it surely did nothing.

        `look` holds the IR's fingerprint from before the call, and `if_fired` is the listener's callback. Where a pass
        has never fired but changes another argument, passcov may have the wrong IR, and this raises to say so.
        """
        fired = look.fired()
        self._sample(call, look, numbers[0], idle=not fired)
        if fired:
            self._has_fired.add(call.pass_.name)
            self._mark(Event.FIRED, numbers)
            if if_fired:
                if_fired()
            return False
        if call.pass_.name not in self._has_fired and (changed := look.changed_arguments()):
            raise _WrongIrError(changed[0])
        call.require_its_ir()
        return not look.changed_a_cache()

    def _raised(self, call: Call, numbers: list[int], error: BaseException | None) -> None:
        """Marks these mutants as having raised, and sends passcov the text of the pass's first exception."""
        self._mark(Event.RAISED, numbers)
        declined = Declined(call.pass_.name, call.site.name)
        if error is not None and declined not in self._noted and is_awaited_by_caller(error, call.frame):
            self.send(declined)
        if call.pass_.name not in self._has_raised:
            self._has_raised.add(call.pass_.name)
            with self.looking_at(call, numbers=[]):
                self.remark(call, Event.RAISED, [], f"{type(error).__name__}: {error}" if error else "an exception")

    @contextmanager
    def looking_at(self, call: Call | None, numbers: list[int]) -> Iterator[None]:
        """A context for running the compiler's code on passcov's behalf, such as an IR's `__repr__`.

        This thread's probes record nothing in it, and an exception in it must not reach the test. That is dropped, and
        the mutants in `numbers`, if any, are marked BLIND: it is not known whether they fire.
        """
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
        """Records an event for the mutants with these numbers, with a text that tells the user its cause."""
        self._mark(flag, numbers)
        self.send(Remark(call.pass_.name, flag, text[:_MAX_REMARK]))

    def _sample(self, call: Call, look: Look, number: int, idle: bool) -> None:
        """Sends passcov the IR's text before and after a call, to show to the user.

        That is done for the pass's smallest firing so far, which is its example in reports, and for every call where
        the trial asks for that and has no listener. `number` is that of the pass's `off` mutant.
        """
        before, after = text_of(look.before), text_of(look.after)
        if before is None or after is None:
            return
        name = call.pass_.name
        size = len(before) + len(after)
        is_example = not idle and size < self._smallest_example.get(name, MAX_EXAMPLE)
        if is_example:
            self._smallest_example[name] = size
        if is_example or (self._shared.bytes[self._shared.captured + number] and not self._listener):
            self.send(Sample(name, self._shared.position, before, after))

    def _has_marked(self, flag: Event, numbers: list[int]) -> bool:
        """Whether the running test has this event for all these mutants."""
        flags, plane = self._shared.bytes, self._shared.plane[flag]
        return all(flags[plane + number] for number in numbers)

    def _mark(self, flag: Event, numbers: list[int]) -> None:
        for number in numbers:
            self._shared.mark(flag, number)

    def send(self, note: Note) -> bool:
        """Sends passcov a note, unless this process has sent the same already. Tells whether it was new."""
        if note in self._noted:
            return False
        self._noted.add(note)
        self._shared.notes.append(note)
        return True
