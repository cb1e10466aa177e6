"""What the probes call: it decides whose call this is, and whether a mutant changes it."""

import builtins
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from inspect import CO_VARARGS, CO_VARKEYWORDS
from sys import _getframe
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

from ..model.catalog import Catalog, Mutant, Pass, Switch
from ..model.enums import Kind
from ..model.noop import INHERITED, NONE, Noop, Noops, family
from ..model.trial import Callers, Event, Listener, SideEffect
from ..protocol.shared_flags import TRACING, WATCHING, SharedFlags
from .boundary import Comparison, Operand, can_move, would_differ
from .call import Call, noop_from_copy
from .identity import Claimants
from .ir_observer import IrObserver
from .probe_ids import LINES, RUNTIME, conditions, pass_sites
from .returns import MISSING, NoNoopError
from .rules import RuleProbes
from .running import InLambda, Running, as_async
from .wiring import PipelineRun, callers_of, defines, is_ancestor_in_pipeline

_NOT_A_PASS = nullcontext()
_FRAME_OF = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}


class Runtime:
    def __init__(self, catalog: Catalog, shared: SharedFlags, noops: Noops, in_child: bool = False) -> None:
        self._in_child = in_child
        self._has_pipelines = bool(catalog.pipelines)
        self._numbers = catalog.number_of
        self._sites = [(site, Claimants(passes)) for site, passes in pass_sites(catalog).items()]
        self.rules = RuleProbes(catalog, lambda frame: isinstance(self._caller(frame)[0], PipelineRun), in_child)
        self._slots: dict[str, list[Mutant]] = defaultdict(list)
        at_condition = defaultdict(list)
        for number, mutant in enumerate(catalog.mutants):
            at_condition[mutant.kind, mutant.file, mutant.position].append((number, mutant.shift))
            if mutant.kind is Kind.SLOT:
                self._slots[mutant.pass_name].append(mutant)
        self._conditions = [at_condition[condition] for condition in conditions(catalog)]
        self._calls: dict[FrameType, Call] = {}
        self._pipelines: dict[FrameType, PipelineRun] = {}
        self._lazy_sites = [(number, site) for number, (site, _) in enumerate(self._sites) if site.is_lazy]
        self._made: dict[FrameType, tuple[list[int], Event]] = {}  # generators that a pipeline made, yet to start
        self.attach(shared, noops)
        setattr(builtins, RUNTIME, self)

    def attach(self, shared: SharedFlags, noops: Noops, listener: Listener | None = None) -> None:
        self.shared = shared
        self._noops = dict(noops)
        self._observer = IrObserver(shared, listener)
        self._reached, self._fired = shared.plane[Event.REACHED], shared.plane[Event.FIRED]
        self.rules.attach(shared, noops, self._observer)
        setattr(builtins, LINES, shared.bytes)

    # A pass's own probes

    def enter(self, site_number: int, frame: FrameType | None = None) -> AbstractContextManager[None]:
        frame = frame or _getframe(1)
        call = None if threading.get_ident() in self._observer.looking else self._call(site_number, frame)
        return self._during(call) if call else _NOT_A_PASS

    def _call(self, site_number: int, frame: FrameType) -> Call | None:
        site, claimants = self._sites[site_number]
        code, variables = frame.f_code, frame.f_locals
        count = code.co_argcount + code.co_kwonlyargcount
        count += bool(code.co_flags & CO_VARARGS) + bool(code.co_flags & CO_VARKEYWORDS)
        arguments = {name: variables[name] for name in code.co_varnames[:count]}
        receiver = next(iter(arguments.values()), None) if site.is_method else None
        if pass_ := claimants.of(frame, receiver):
            return Call(pass_, site, frame, arguments)
        for other in claimants.without_traits:
            self.shared.mark(Event.STRAY, self._numbers[other.name])
        return None

    def is_off(self) -> bool:
        call = self._calls.get(_getframe(1))
        return call is not None and call.is_off

    def noop(self, frame: FrameType | None = None) -> Any:
        call = self._calls[frame or _getframe(1)]
        key = call.pass_.name, call.site.name
        if key not in self._noops:
            with self._observer.looking_at(call, []):
                self._noops[key] = noop_from_copy(call)
        learnt = self._noops.get(key, Noop(NONE))
        try:
            call.result = call.noop(learnt)
        except Exception as error:
            is_inherited = call.inherits_noop or learnt.shape == INHERITED
            if not is_inherited or isinstance(error, NoNoopError):  # what the inherited method raises is real
                self._doubt_noop(call, Event.NO_NOOP, f"its `noop` failed with {type(error).__name__}: {error}")
            raise
        is_configured = call.pass_.spec.noop not in ("auto", "super") and call.yielded is None
        if is_configured and learnt.usual and family(call.sketch(idle=True)) not in learnt.usual:
            text = f"`noop = {call.pass_.spec.noop!r}` gives a value that the pass never returns"
            self._doubt_noop(call, Event.ODD_NOOP, text)
        return call.result

    def noop_yields(self) -> Iterable[Any]:
        items = self.noop(_getframe(1))["yields"]
        return items if isinstance(items, Iterable) else ()

    def noop_yields_async(self) -> AsyncIterator[Any]:
        return as_async(self.noop(_getframe(1))["yields"] or ())

    def noop_returns(self) -> Any:
        return self._calls[_getframe(1)].result["returns"]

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
        if call := self._calls.get(_getframe(1)):
            self._observer.forwarding(call)

    def enter_lambda(self, site_number: int) -> Callable[[Any], Any]:
        """Gives the function that takes its result. A lambda has no `with`, and a nested scope would be noticed."""
        frame = _getframe(1)
        return InLambda(self.enter(site_number, frame), self._calls, frame).leave

    @staticmethod
    def own_code(function: FunctionType) -> FunctionType:
        """Closures of one `def` share a code object. With one each, a frame tells which is running."""
        function.__code__ = function.__code__.replace()
        return function

    # Other probes

    def pipeline(self) -> AbstractContextManager[None]:
        return PipelineRun(self._pipelines, _getframe(1), self.shared)

    def turn(self) -> None:
        frame = _getframe(1)
        for run in list(self._pipelines.values()):
            run.turns[frame] = run.turns.get(frame, 0) + 1

    def made(self, value: Any) -> Any:
        """Around each call in a pipeline. A generator starts under whoever reads it, so its caller is noted now."""
        name = _FRAME_OF.get(type(value))
        frame = getattr(value, name) if name else None
        if frame and frame not in self._made and frame not in self._calls:
            sites = ((number, site) for number, site in self._lazy_sites if defines(site, frame.f_code))
            if call := next((self._call(number, frame) for number, _ in sites), None):
                self._made[frame] = self._route(call, _getframe(1))
        return value

    def drops_guard(self, condition: int) -> bool:
        """Before the condition is evaluated, which it then is not."""
        return any([self._pass_by(number) for number, _ in self._conditions[condition]])  # noqa: C419 (all are told)

    def guard(self, condition: int, value: Any) -> bool:
        holds = bool(value)
        is_dropped = False
        for number, _ in self._conditions[condition]:
            is_dropped |= self._pass_by(number, fires=holds)
        return holds and not is_dropped

    def operand(self, condition: int, value: Any) -> Operand:
        return Operand(condition, value, self._compare)

    def _compare(self, condition: int, comparison: Comparison, left: Any, right: Any) -> Any:
        answer = comparison(left, right)
        is_movable = can_move(left, right)
        for number, shift in self._conditions[condition]:
            fires = is_movable and self.shared.bytes[WATCHING] and would_differ(comparison, left, right, shift)
            if self._pass_by(number, bool(fires)) and is_movable:
                answer = comparison(left, right + 1 if shift > 0 else right - 1)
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
        numbers, route = (
            self._made.pop(call.frame) if call.frame in self._made else self._route(call, call.frame.f_back)
        )
        if numbers and self.shared.bytes[TRACING] and not self.shared.bytes[self._reached + numbers[0]]:
            self.shared.notes.append(Callers(call.pass_.name, tuple(callers_of(call.frame))))
        is_switched = [self._pass_by(number) for number in numbers]
        # A `switch` works from outside, so the pass's body still runs if it is called.
        call.is_off = any(is_switched) and call.pass_.switch is Switch.PROBE
        is_watched = bool(self.shared.bytes[WATCHING] or any(is_switched)) and bool(numbers) and not call.is_off
        if is_watched and self._in_child:
            self.shared.report(SideEffect.USES_CHILD)
        if is_watched and route:
            self.shared.mark(route, numbers[0])
        is_looked_at = is_watched and not self.shared.bytes[self.shared.unwatched + numbers[0]]
        return Running(self._calls, call, self._observer, numbers if is_looked_at else [])

    def _route(self, call: Call, called_from: FrameType | None) -> tuple[list[int], Event]:
        """The mutants that would switch the call off, and whether it is wired, direct or the pass's own."""
        caller, callers = self._caller(called_from)
        if isinstance(caller, Call) and caller.pass_ is call.pass_:
            return [] if caller.site is call.site else self._mutants(call.pass_, caller, callers), Event.NOTHING
        return self._mutants(call.pass_, caller, callers), Event.WIRED if isinstance(
            caller, PipelineRun
        ) else Event.DIRECT

    def _caller(self, frame: FrameType | None) -> tuple[Call | PipelineRun | None, list[FrameType]]:
        """The nearest pipeline or pass up the stack, and the frames on the way to it."""
        nearest, callers = self._nearest_on_stack(frame)
        if isinstance(nearest, PipelineRun) and nearest.has_ended():
            nearest = None
        may_be_handed_over = nearest is None and self._has_pipelines and self.shared.bytes[WATCHING]
        if may_be_handed_over and is_ancestor_in_pipeline(self.shared):
            self.shared.report(SideEffect.HANDS_OVER)
        return nearest, callers

    def _nearest_on_stack(self, frame: FrameType | None) -> tuple[Call | PipelineRun | None, list[FrameType]]:
        callers: list[FrameType] = []
        above = frame if self._calls or self._pipelines else None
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
