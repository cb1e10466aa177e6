"""Brings about an idle call of a pass that fires in every test, by calling it again on the IR that it has made.

That disturbs the test, so it is only done in a trial whose outcome does not count. See `decide/idle_call.py`.
"""

from contextlib import AbstractContextManager, suppress
from types import CellType, FunctionType
from typing import Any, NamedTuple

from ..discovery.objects import attributes_of
from ..model.notes import Returned
from .call import Call
from .firing import Look
from .ir_observer import IrObserver
from .products import is_record

_MOST_REPEATS = 3
_TALLY_TYPES = (bool, int, list, dict, set)


class _Tally(NamedTuple):
    """An attribute in which a pass may note what it has done: a flag, a count or a collection."""

    holder: Any
    name: str
    kind: type


class Repeated:
    """The context of a call that runs as usual, and is then made again until it changes nothing."""

    def __init__(self, running: AbstractContextManager[None], call: Call, observer: IrObserver) -> None:
        """`running` is the context that the call would have had. The `observer` is given the idle call's result."""
        self._running = running
        self._call = call
        self._observer = observer
        self._look: Look | None = None
        self._tallies = _unused_tallies_of(call)

    def __enter__(self) -> None:
        self._running.__enter__()
        with self._observer.looking_at(self._call, numbers=[]):
            self._look = Look(self._call, self._observer.compares_structure, is_wide=True)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        self._running.__exit__(kind, error, None)
        if kind is not None or self._look is None:
            return
        with self._observer.looking_at(self._call, numbers=[]):
            idle = self._first_idle_repeat() if self._look.fired() else None
            if idle:
                self._observer.send(Returned(idle.pass_.name, idle.site.name, idle.sketch(idle=True), idle=True))

    def _first_idle_repeat(self) -> Call | None:
        """Calls the pass on its own output a few times, and gives the first of those calls that changes nothing."""
        call = self._call
        for _ in range(_MOST_REPEATS):
            self._clear_tallies()
            call = _on_its_output(call)
            look = Look(call, self._observer.compares_structure, is_wide=False)
            run_again(call)
            if not look.fired():
                return call
        return None

    def _clear_tallies(self) -> None:
        """Sets the tallies back, so that a result such as `self.changed` does not tell of the call before."""
        for holder, name, kind in self._tallies:
            if holder is not self._call.ir:  # which may have turned out to be another argument
                with suppress(AttributeError):  # the object may have no slot for a constant of its class
                    object.__setattr__(holder, name, kind())


def _unused_tallies_of(call: Call) -> list[_Tally]:
    """The tallies that are still False, 0 or empty as a call begins: on its other arguments, and on what those hold."""
    arguments = [held for held in call.arguments.values() if is_record(held) and held is not call.ir]
    their_parts = [part for held in arguments for part in attributes_of(held).values() if is_record(part)]
    tallies = []
    for holder in arguments + [part for part in their_parts if part is not call.ir]:
        for name, value in (_defaults_of(type(holder)) | attributes_of(holder)).items():
            if type(value) in _TALLY_TYPES and not value:
                tallies.append(_Tally(holder, name, type(value)))
    return tallies


def _defaults_of(kind: type) -> dict[str, Any]:
    """The attributes that the objects of a class have from it or its bases, such as `changed = False`."""
    return {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items() if name[:2] != "__"}


def _on_its_output(call: Call) -> Call:
    """A call that is yet to be made, with the arguments of this finished one and the IR that it has made."""
    again = Call(call.pass_, call.site, call.frame, call.arguments_with(call.ir_made_in(call.result)))
    if call.ir_name:
        again.move_ir(call.ir_name)
    return again


def run_again(again: Call) -> None:
    """Makes this call, which has the frame of a real call and arguments of its own, and notes its result.

    The function is rebuilt from the frame, which holds only its code. A generator or coroutine is run to its end.
    """
    frame = again.frame
    cells = tuple(CellType(frame.f_locals.get(name)) for name in frame.f_code.co_freevars)
    function = FunctionType(frame.f_code, frame.f_globals, closure=cells)
    again.result = function(*again.positional(), **again.keywords())
    if again.site.is_lazy:
        running = again.result
        try:
            while True:
                running.send(None)
        except StopIteration as end:
            again.result = end.value
