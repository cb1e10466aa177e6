"""What the probes call: it decides whose call this is, and whether a mutant changes it."""

import builtins
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from inspect import CO_VARARGS, CO_VARKEYWORDS
from sys import _getframe
from types import FrameType, FunctionType
from typing import Any

from ..model.catalog import Catalog, Mutant, Pass, Switch
from ..model.enums import Kind
from ..model.noop import Noops, family
from ..model.trial import Event, SideEffect
from ..protocol.shared_flags import WATCHING, SharedFlags
from .boundary import Comparison, Operand, can_move
from .call import Call, noop_from_copy
from .identity import claimant
from .ir_observer import IrObserver
from .probe_ids import LINES, RUNTIME, conditions, pass_sites
from .returns import MISSING, NoNoopError
from .wiring import PipelineRun

_NOT_A_PASS = nullcontext()


class Runtime:
    def __init__(self, catalog: Catalog, shared: SharedFlags, noops: Noops, in_child: bool = False) -> None:
        self._in_child = in_child
        self._numbers = {mutant.name: number for number, mutant in enumerate(catalog.mutants)}
        self._sites = list(pass_sites(catalog).items())
        self._slots: dict[str, list[Mutant]] = defaultdict(list)
        at_condition = defaultdict(list)
        for number, mutant in enumerate(catalog.mutants):
            at_condition[mutant.kind, mutant.file, mutant.position].append((number, mutant.shift))
            if mutant.kind is Kind.SLOT:
                self._slots[mutant.pass_name].append(mutant)
        self._conditions = [at_condition[condition] for condition in conditions(catalog)]
        self._calls: dict[FrameType, Call] = {}
        self._pipelines: dict[FrameType, PipelineRun] = {}
        self.attach(shared, noops)
        setattr(builtins, RUNTIME, self)

    def attach(self, shared: SharedFlags, noops: Noops) -> None:
        self.shared = shared
        self._noops = dict(noops)
        self._observer = IrObserver(shared)
        self._reached, self._fired = shared.plane[Event.REACHED], shared.plane[Event.FIRED]
        setattr(builtins, LINES, shared.bytes)

    # A pass's own probes

    def enter(self, site_number: int, frame: FrameType | None = None) -> AbstractContextManager[None]:
        frame = frame or _getframe(1)
        if threading.get_ident() in self._observer.looking:
            return _NOT_A_PASS
        site, passes = self._sites[site_number]
        code, variables = frame.f_code, frame.f_locals
        count = code.co_argcount + code.co_kwonlyargcount
        count += bool(code.co_flags & CO_VARARGS) + bool(code.co_flags & CO_VARKEYWORDS)
        arguments = {name: variables[name] for name in code.co_varnames[:count]}
        receiver = next(iter(arguments.values()), None) if site.is_method else None
        pass_ = claimant(passes, frame, receiver, variables)
        if pass_ is None:
            for other in passes:
                if other.identity.kind in ("object", "closure") and other.identity.traits is None:
                    self.shared.mark(Event.STRAY, self._numbers[other.name])
            return _NOT_A_PASS
        return self._during(Call(pass_, site, frame, arguments))

    def is_off(self) -> bool:
        call = self._calls.get(_getframe(1))
        return call is not None and call.is_off

    def noop(self, frame: FrameType | None = None) -> Any:
        call = self._calls[frame or _getframe(1)]
        key = call.pass_.name, call.site.name
        if key not in self._noops:
            with self._observer.looking_at(call, []):
                self._noops[key] = noop_from_copy(call)
        learnt = self._noops.get(key)
        try:
            call.result = call.noop(learnt)
        except Exception as error:
            if not call.inherits_noop or isinstance(error, NoNoopError):  # what the inherited method raises is real
                self._doubt_noop(call, Event.NO_NOOP, f"its `noop` failed with {type(error).__name__}: {error}")
            raise
        is_configured = call.pass_.spec.noop not in ("auto", "super") and call.yielded is None
        if is_configured and learnt and learnt.usual and family(call.shape(idle=True)) not in learnt.usual:
            text = f"`noop = {call.pass_.spec.noop!r}` gives a value that the pass never returns"
            self._doubt_noop(call, Event.ODD_NOOP, text)
        return call.result

    def returning(self, value: Any) -> Any:
        if call := self._calls.get(_getframe(1)):
            call.result = value
        return value

    def yielding(self, value: Any) -> Any:
        if (call := self._calls.get(_getframe(1))) and call.yielded is not None:
            call.yielded.append(value)
        return value

    def delegating(self, values: Any) -> Any:
        if (call := self._calls.get(_getframe(1))) and call.yielded is not None:
            call.yielded.append(MISSING)
        return values

    def forwarding(self) -> None:
        if (call := self._calls.get(_getframe(1))) and self.shared.bytes[WATCHING]:
            with self._observer.looking_at(call, []):
                call.note_forwarding()

    def run_lambda(self, site_number: int, body: Callable[[], Any]) -> Any:
        frame = _getframe(1)
        with self.enter(site_number, frame):
            call = self._calls.get(frame)
            if call is None:
                return body()
            call.result = self.noop(frame) if call.is_off else body()
            return call.result

    @staticmethod
    def own_code(function: FunctionType) -> FunctionType:
        """Closures of one `def` share a code object. With one each, a frame tells which is running."""
        function.__code__ = function.__code__.replace()
        return function

    # Other probes

    def pipeline(self) -> AbstractContextManager[None]:
        return PipelineRun(self._pipelines, _getframe(1))

    def turn(self) -> None:
        frame = _getframe(1)
        for run in list(self._pipelines.values()):
            run.turns[frame] = run.turns.get(frame, 0) + 1

    def guard(self, condition: int, value: Any) -> bool:
        holds = bool(value)
        is_dropped = False
        for number, _ in self._conditions[condition]:
            is_dropped |= self._pass_by(number, fires=holds)
        return holds and not is_dropped

    def operand(self, condition: int, value: Any) -> Operand:
        return Operand(condition, value, self._compare)

    def _compare(self, condition: int, comparison: Comparison, left: Any, right: Any) -> Any:
        usual = answer = comparison(left, right)
        is_movable = can_move(left, right)
        for number, shift in self._conditions[condition]:
            moved = comparison(left, right + shift) if is_movable else usual
            if self._pass_by(number, fires=is_movable and moved != usual):
                answer = moved
        return answer

    def touch(self) -> None:
        self.shared.report(SideEffect.TOUCHES_CHANGE)

    # The work behind them

    def _pass_by(self, number: int, fires: bool = False) -> bool:
        """Records that a mutant's place was reached, and tells whether the mutant is on."""
        flags = self.shared.bytes
        if flags[WATCHING]:
            flags[self._reached + number] = 1
            if fires:
                flags[self._fired + number] = 1
        if flags[self.shared.active + number]:
            self.shared.mark(Event.SWITCHED, number)
            return True
        return False

    def _doubt_noop(self, call: Call, flag: Event, text: str) -> None:
        self._observer.remark(call, flag, [self._numbers[call.pass_.name]], text)

    def _during(self, call: Call) -> AbstractContextManager[None]:
        caller, callers = self._caller(call.frame)
        is_own = isinstance(caller, Call) and caller.pass_ is call.pass_
        is_recursion = is_own and isinstance(caller, Call) and caller.site is call.site
        numbers = [] if is_recursion else self._mutants(call.pass_, caller, callers)
        is_switched = [self._pass_by(number) for number in numbers]
        # A `switch` works from outside, so the pass's body still runs if it is called.
        call.is_off = any(is_switched) and call.pass_.switch is Switch.PROBE
        is_watched = bool(self.shared.bytes[WATCHING] or any(is_switched)) and bool(numbers) and not call.is_off
        if is_watched and self._in_child:
            self.shared.report(SideEffect.USES_CHILD)
        if is_watched and not is_own:
            self.shared.mark(Event.WIRED if isinstance(caller, PipelineRun) else Event.DIRECT, numbers[0])
        return _Running(self._calls, call, self._observer, numbers if is_watched else [])

    def _caller(self, frame: FrameType) -> tuple[Call | PipelineRun | None, list[FrameType]]:
        """The nearest pipeline or pass up the stack, and the frames on the way to it."""
        callers: list[FrameType] = []
        above = frame.f_back if self._calls or self._pipelines else None
        while above is not None:
            callers.append(above)
            if nearest := self._pipelines.get(above) or self._calls.get(above):
                return nearest, callers
            above = above.f_back
        is_worker = self._pipelines and threading.current_thread() is not threading.main_thread()
        return next(iter(list(self._pipelines.values())), None) if is_worker else None, callers

    def _mutants(self, pass_: Pass, caller: Call | PipelineRun | None, callers: list[FrameType]) -> list[int]:
        """The mutants that would switch this call off, `off` first."""
        names = [pass_.name]
        if isinstance(caller, PipelineRun):
            names.append(f"{pass_.name}@unwired")
            if slot := caller.slot(self._slots.get(pass_.name, ()), callers):
                names.append(slot.name)
        return [self._numbers[name] for name in names if name in self._numbers]


class _Running:
    """A plain class: `contextmanager` would set attributes on the pass's exceptions, which may be frozen."""

    def __init__(self, calls: dict[FrameType, Call], call: Call, observer: IrObserver, numbers: list[int]) -> None:
        self._calls, self._call, self._observer, self._numbers = calls, call, observer, numbers

    def __enter__(self) -> None:
        self._calls[self._call.frame] = self._call
        self._is_looked_at = bool(self._numbers) and self._observer.before(self._call, self._numbers)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        del self._calls[self._call.frame]
        if error is GeneratorExit and self._call.yielded is not None:
            self._call.yielded.append(MISSING)  # its caller did not read it to the end
        if self._numbers and error in (None, GeneratorExit):
            self._observer.after(self._call, self._numbers, self._is_looked_at)
