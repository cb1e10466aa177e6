"""One call of a pass: what it was given, whether it fired, and what it returns when it is off."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, reduce
from inspect import CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from types import CellType, FrameType, FunctionType
from typing import Any

from ..decide.noop import choose_noop
from ..discovery.objects import load, unwrap
from ..model.catalog import Pass, Site
from ..model.noop import INPUT, NONE, Noop, Shape
from ..model.trial import Returned
from . import fingerprint
from .fingerprint import Fingerprint, UnseeableError
from .returns import MISSING, NoNoopError, build, ir_in, is_like, shape_of

_load = cache(load)


class Call:
    def __init__(self, pass_: Pass, site: Site, frame: FrameType, arguments: dict[str, Any]) -> None:
        self.pass_ = pass_
        self.site = site
        self.frame = frame
        self.arguments = arguments
        self.is_off = False
        self.result: Any = None
        self.yielded: list[Any] | None = [] if frame.f_code.co_flags & CO_GENERATOR else None
        self.before: object = MISSING
        self.after: object = MISSING
        self.declined: bool | None = None  # set where it hands over to the inherited method
        self._fingerprint: Fingerprint = repr
        self.ir = self._find_ir()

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

    def _find_ir(self) -> Any:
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
        noop, returns = self.pass_.spec.noop, self.site.returns
        return noop == "super" or (noop == "auto" and "super" in returns and len(returns - {"none"}) > 1)

    def look_before(self, by_structure: bool) -> None:
        if self.rule == "matched":
            return
        if self.ir is MISSING:
            raise UnseeableError("no IR is where `ir` says" if self.pass_.spec.ir else "it takes no IR; set `ir`")
        if by_structure:
            self._fingerprint = fingerprint.structure
        elif self.pass_.spec.fingerprint == "auto":
            self._fingerprint, self.before = fingerprint.automatic(self.ir)
            return
        else:
            self._fingerprint = fingerprint.configured(self.pass_.spec.fingerprint)
        self.before = self._fingerprint(self.ir)

    def note_forwarding(self) -> None:
        now = self.frame.f_locals
        is_untouched = all(now.get(name) is value for name, value in self.arguments.items())
        self.declined = is_untouched and (self.before is MISSING or self._fingerprint(self.ir) == self.before)

    def fired(self) -> bool:
        if self.inherits_noop:
            return not self.declined
        if self.yielded is not None and not self._is_stream():
            return bool(self.yielded) or self._changed(self._find_ir())
        is_something = self.result is not None and self.result is not False and self.result is not self.ir
        if self.rule == "matched":
            return is_something
        after = self._ir_after()
        if after is not MISSING:
            return self._changed(after)
        return self._changed(self._find_ir()) or (self.rule == "auto" and is_something and self._is_replacement())

    def _is_replacement(self) -> bool:
        """Whether a result that is no IR stands for a rewrite, as where a rule that can decline gives new nodes."""
        own_names = {f"name:{name}" for name, value in self.arguments.items() if value is self.ir}
        can_decline = bool(self.site.returns & {"none", "false", *own_names})
        is_empty = isinstance(self.result, list | tuple | dict) and not self.result
        return can_decline and not isinstance(self.result, bool) and not is_empty

    def _is_stream(self) -> bool:
        """Whether it is a generator that takes instructions and yields instructions."""
        if self.yielded is None or not isinstance(self.ir, list | tuple | Iterator):
            return False
        if isinstance(self.ir, Iterator) or not self.yielded or self.yielded[0] is MISSING:
            return self.site.returns == {"none"}
        return any(type(item) is type(self.yielded[0]) for item in self.ir)

    def _ir_after(self) -> Any:
        if self.yielded is not None:
            if any(item is MISSING for item in self.yielded):
                raise UnseeableError("it delegates to another generator, or is not read to its end")
            return type(self.ir)(self.yielded)
        first, *rest = self.pass_.spec.after.split(".")
        if first == "auto":
            return ir_in(self.result, self.ir)
        if first == "return" and self.result is None:
            return MISSING
        start = self.result if first == "return" else self._find_ir() if first == "ir" else self.arguments[first]
        return reduce(getattr, rest, start)

    def _changed(self, after: Any) -> bool:
        try:
            self.after = self._fingerprint(after)
        except Exception:
            if after is not self.ir and not is_like(after, self.ir):
                raise
            return True  # it could be printed before
        return bool(self.after != self.before)

    @property
    def is_plainly_idle(self) -> bool:
        """Whatever this call did, a pass that does nothing could return what it did."""
        return self.result is None or self.result is False or self.result is self.ir

    def shape(self, idle: bool) -> Shape:
        if self.yielded is not None:
            return INPUT if self._is_stream() else NONE
        return shape_of(self.result, self.ir, self.arguments, idle)

    def noop(self, learnt: Noop | None) -> Any:
        if self.inherits_noop:
            receiver, *positional = self.positional()
            return self._inherited(receiver)(*positional, **self.keywords())
        if ":" in self.pass_.spec.noop:
            return _load(self.pass_.spec.noop)(*self.positional(), **self.keywords())
        return build(learnt.shape if learnt else NONE, self.ir, self.arguments)

    def _inherited(self, receiver: Any) -> Any:
        name, code = self.site.name, self.frame.f_code
        for kind in (receiver if isinstance(receiver, type) else type(receiver)).__mro__:
            if getattr(unwrap(vars(kind).get(name), name), "__code__", None) is code:
                with suppress(AttributeError):
                    return getattr(super(kind, receiver), name)
        raise NoNoopError(f"{name} overrides no method")


def noop_from_copy(call: Call) -> Noop:
    """Learns a no-op without a baseline, by letting the pass work on a copy of its arguments."""
    site = call.site
    seen = []
    if (
        call.pass_.spec.noop == "auto"
        and not call.inherits_noop
        and (site.returns != {"none"} or call.yielded is not None)
    ):
        seen = _returned_by_copy(call)
    return choose_noop(call.pass_, site, seen, idle_elsewhere=())


def _returned_by_copy(call: Call) -> list[Returned]:
    frame = call.frame
    if call.yielded is not None:
        return [Returned(call.pass_.name, call.site.name, call.shape(idle=False), idle=True)]
    cells = tuple(CellType(frame.f_locals.get(name)) for name in frame.f_code.co_freevars)
    function = FunctionType(frame.f_code, frame.f_globals, closure=cells)
    try:
        again = Call(call.pass_, call.site, frame, copy.deepcopy(call.arguments))
        again.result = function(*again.positional(), **again.keywords())
    except Exception:  # it cannot be copied, so its source must do
        return []
    return [Returned(call.pass_.name, call.site.name, again.shape(idle=False), again.is_plainly_idle)]
