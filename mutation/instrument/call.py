"""One call of a pass: what it was given, what it returned, and what it returns when it is off."""

import copy
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from inspect import CO_ASYNC_GENERATOR, CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from types import CellType, FrameType, FunctionType
from typing import Any

from ..decide.noop import choose_noop
from ..discovery.objects import load, unwrap
from ..model.catalog import Pass, Site
from ..model.noop import GENERATOR_KEYS, INHERITED, INPUT, NONE, OTHER, Field, Noop, Shape, Sketch
from ..model.trial import Returned
from .fingerprint import is_atom
from .returns import MISSING, PLAIN_SKETCHES, Given, NoNoopError, better_ir, build

_load = cache(load)
_SETTINGS = (bool, int, float)  # such as a level, which stands before the IR


class Call:
    def __init__(self, pass_: Pass, site: Site, frame: FrameType, arguments: dict[str, Any]) -> None:
        self.pass_ = pass_
        self.site = site
        self.frame = frame
        self.arguments = arguments
        self.is_off = False
        self.is_in_place = False  # a generator was seen to change the list that it was given
        self.result: Any = None
        self.yielded: list[Any] | None = [] if frame.f_code.co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR) else None
        self.ir_name: str | None = None  # where the IR has turned out not to be the first parameter
        self.ir = self.find_ir()
        if not pass_.spec.ir and type(self.ir) in _SETTINGS and (other := next(iter(self.other_arguments()), None)):
            self.move_ir(other)

    def positional(self) -> list[Any]:
        code = self.frame.f_code
        values = [self.arguments.get(name) for name in code.co_varnames[: code.co_argcount]]
        if code.co_flags & CO_VARARGS:
            values += self.arguments[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]]
        return values

    def keywords(self) -> dict[str, Any]:
        code = self.frame.f_code
        end = code.co_argcount + code.co_kwonlyargcount
        keywords = {name: self.arguments[name] for name in code.co_varnames[code.co_argcount : end]}
        if code.co_flags & CO_VARKEYWORDS:
            keywords.update(self.arguments[code.co_varnames[end + bool(code.co_flags & CO_VARARGS)]])
        return keywords

    def other_arguments(self) -> dict[str, Any]:
        """Those that could be an IR."""
        named = list(self.arguments.items())[self.site.is_method : len(self.site.parameters)]
        return {name: held for name, held in named if held is not self.ir and not is_atom(held)}

    def move_ir(self, name: str) -> None:
        self.ir_name, self.ir = name, self.arguments[name]

    def find_ir(self) -> Any:
        if self.ir_name:
            return self.ir
        for path in self.pass_.spec.ir or ("$1",):
            first, *rest = path.split(".")
            with suppress(Exception):
                if first.startswith("$"):
                    start = [*self.positional(), *self.keywords().values()][int(first[1:]) - 1 + self.site.is_method]
                else:
                    start = self.arguments[first]
                return reduce(getattr, rest, start)
        return MISSING

    @property
    def rule(self) -> str:
        """How firing is told: the key `fires`, with `auto` settled as far as the pass's name can."""
        fires = self.pass_.spec.fires
        is_matcher = self.site.name.strip("_").startswith("match") and self.site.returns != {"none"}
        return "matched" if fires == "auto" and is_matcher else fires

    @property
    def inherits_noop(self) -> bool:
        return self.pass_.spec.noop == "super" or (self.pass_.spec.noop == "auto" and self.site.declines_by_super)

    @property
    def is_plainly_idle(self) -> bool:
        """Whatever this call did, a pass that does nothing could return what it did."""
        if self.yielded is not None:
            return False
        return self.result is None or self.result is False or self.result is self.ir

    @property
    def is_stream(self) -> bool:
        """Whether it is a generator that takes instructions and yields instructions."""
        if self.yielded is None or self.result is not None or self.is_in_place:
            return False
        if not isinstance(self.ir, list | tuple | Iterator | AsyncIterator):
            return False
        if not isinstance(self.ir, list | tuple) or not self.yielded or self.yielded[0] is MISSING:
            return self.site.returns == {"none"}
        return any(type(item) is type(self.yielded[0]) for item in self.ir)

    def sketch(self, idle: bool) -> Sketch:
        source = ("parameter", self.ir_name) if self.ir_name else INPUT
        returned = Given(self.ir, source, self.arguments).sketch(self.result, idle)
        return (
            returned
            if self.yielded is None
            else ("parts", "generator", GENERATOR_KEYS, (self._yields(source, idle), returned))
        )

    def _yields(self, source: Shape, idle: bool) -> Field:
        exact = OTHER if self.yielded else NONE
        if self.is_stream and not isinstance(self.ir, list | tuple):  # nothing can be seen, and its reader needs it
            return Field(same=frozenset([source]), ir=source)
        if self.is_stream and (self.yielded or not self.ir):
            return Field(exact, NONE, frozenset([source] if idle else []), ir=source)
        may_be_items = self.result is None and not self.is_in_place and isinstance(self.ir, Iterable)
        return Field(exact, NONE, like=frozenset([source] if may_be_items else []))

    def noop(self, learnt: Noop) -> Any:
        """For a generator: what it yields from, and what it returns, under `GENERATOR_KEYS`."""
        if self.inherits_noop or learnt.shape == INHERITED:
            receiver, *positional = self.positional()
            value = self._inherited(receiver)(*positional, **self.keywords())
        elif ":" in self.pass_.spec.noop:
            value = _load(self.pass_.spec.noop)(*self.positional(), **self.keywords())
        else:
            value = build(learnt.shape, self.ir, self.arguments)
            if learnt.shape[:2] == ("parts", "generator"):
                return value
        if self.yielded is None:
            return value
        # A key names one value. Where the generator's source returns one, that is it.
        return dict(
            zip(GENERATOR_KEYS, (value, None) if self.site.returns <= {"none", "super"} else (None, value), strict=True)
        )

    def _inherited(self, receiver: Any) -> Any:
        name, code = self.site.name, self.frame.f_code
        for kind in (receiver if isinstance(receiver, type) else type(receiver)).__mro__:
            if getattr(unwrap(vars(kind).get(name), name), "__code__", None) is code:
                with suppress(AttributeError):
                    return getattr(super(kind, receiver), name)
        raise NoNoopError(f"{name} overrides no method")


def noop_from_copy(call: Call) -> Noop:
    """Learns a no-op without a baseline, by letting the pass work on a copy of its arguments."""
    seen = []
    if (
        call.pass_.spec.noop == "auto"
        and not call.inherits_noop
        and (call.site.returns != {"none"} or call.yielded is not None)
    ):
        with suppress(Exception):  # it cannot be copied, so its source must do
            seen = [_returned_by_copy(call)]
    return choose_noop(call.pass_, call.site, seen, idle_elsewhere=())


def _returned_by_copy(call: Call) -> Returned:
    frame = call.frame
    if call.yielded is not None and call.site.returns == {"none"}:
        items = Field(same=frozenset([INPUT])) if call.is_stream else PLAIN_SKETCHES[None]
        return Returned(
            call.pass_.name, call.site.name, ("parts", "generator", GENERATOR_KEYS, (items, PLAIN_SKETCHES[None])), True
        )
    cells = tuple(CellType(frame.f_locals.get(name)) for name in frame.f_code.co_freevars)
    function = FunctionType(frame.f_code, frame.f_globals, closure=cells)
    again = Call(call.pass_, call.site, frame, copy.deepcopy(call.arguments))
    again.result = function(*again.positional(), **again.keywords())
    if call.site.is_lazy:
        running = again.result
        try:
            while True:
                running.send(None)
        except StopIteration as end:
            again.result = end.value
    if name := better_ir(again.result, again.ir, {} if call.pass_.spec.ir else again.other_arguments()):
        again.move_ir(name)
    return Returned(call.pass_.name, call.site.name, again.sketch(idle=False), again.is_plainly_idle)
