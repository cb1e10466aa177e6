"""What the probes call: it decides whose call this is, and whether a mutant changes it."""

from __future__ import annotations

import builtins
import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from inspect import CO_VARARGS, CO_VARKEYWORDS
from sys import _getframe
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple

from ..kinds import implementation_of
from ..model.catalog import Catalog, Mutant, Pass
from ..model.noop import INHERITED, NONE, REPEATED, Noop, Noops, Shape, family, is_after_work
from ..model.outcome import Event, SideEffect
from ..model.trial import Listener
from ..protocol.shared_flags import WATCHING, SharedFlags
from ..ways import way_of
from .call import Call
from .identity import PassIdentifier
from .ir_observer import IrObserver
from .noop_from_copy import noop_from_copy
from .probe_ids import LINES, RUNTIME, attribute_of_kind, pass_sites
from .repetition import Repeated
from .returns import MISSING, NoNoopError
from .rewrite_recorder import Recorded, RewriteRecorder
from .rules import RuleProbes
from .running import InLambda, Running, as_async
from .wiring import CallStack, PipelineRun, defines

if TYPE_CHECKING:
    from ..kinds.interface import MutantKind

_NOT_A_PASS = nullcontext()
_NO_VALUE = Noop(NONE)
_MOST_REPEATED_CALLS = 4
_FRAME_OF = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}


class _Route(NamedTuple):
    """How a call has reached its pass."""

    numbers: list[int]  # the mutants that would switch the call off, `off` first; none for a recursive call
    event: Event  # WIRED if a pipeline made the call, NOTHING if the pass itself did, and else DIRECT


class Runtime:
    """The builtin `__passcov__`, whose methods are the probes that `rewrite.py` puts into the compiler's code.

    The probes of rules are at `.rules`, and those of a kind of mutant under its name, such as `.kind_guard`.
    """

    def __init__(self, catalog: Catalog, shared: SharedFlags, noops: Noops, in_child: bool = False) -> None:
        """Indexes the catalog for the probes, and installs this object as the builtin that they call.

        `shared` are the trial's flags, and `noops` says what each pass returns when it is off. `in_child` says that a
        test has started this process.
        """
        self._in_child = in_child
        self._numbers = catalog.number_of
        sites = pass_sites(catalog)
        self._sites = [(site, PassIdentifier(passes)) for site, passes in sites.items()]
        # Whether a function's probe tells enough to see at a glance that the pass has called itself.
        self._can_recur = [not site.is_lazy and site.name != "<lambda>" for site in sites]
        self._lazy_sites = [(number, site) for number, site in enumerate(sites) if site.is_lazy]
        # A compiler's own switch works from outside, so the body of such a pass still runs if it is called.
        self._switched_by_probes = {
            pass_.name for passes in sites.values() for pass_ in passes if way_of(pass_).switch.returns_noop
        }
        self._pipeline_mutants = _pipeline_mutants(catalog)
        self._stack = CallStack(has_pipelines=bool(catalog.pipelines))
        self._calls = self._stack.calls
        self._unstarted: dict[FrameType, _Route] = {}  # generators and coroutines that a pipeline has made
        self.rules = RuleProbes(catalog, self._stack, in_child)
        for kind in {mutant.kind for mutant in catalog.mutants}:
            if kind.is_inside_pass:
                setattr(self, attribute_of_kind(kind), implementation_of(kind).make_probes(self))
        self.attach(shared, noops)
        setattr(builtins, RUNTIME, self)

    def attach(self, shared: SharedFlags, noops: Noops, listener: Listener | None = None) -> None:
        """Makes the probes obey and report to these flags from now on, as when a fork begins its trial."""
        self.shared = shared
        self._noops = dict(noops)
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._observer = IrObserver(shared, listener)
        self._recorder = RewriteRecorder(shared, self._observer)
        self._reached = shared.plane[Event.REACHED]
        self._fired = shared.plane[Event.FIRED]
        self._stack.attach(shared)
        self.rules.attach(shared, noops, self._observer, self._recorder)
        setattr(builtins, LINES, shared.bytes)

    # A pass's own probes

    def enter(
        self, site_number: int, receiver: Any = None, frame: FrameType | None = None
    ) -> AbstractContextManager[None]:
        """Begins a call of a pass's function, and gives the context for the `with` around its body.

        `site_number` is the function's index, which was written into its probe, and `receiver` is a method's `self`.
        `frame` defaults to the caller's.
        """
        if threading.get_ident() in self._observer.looking:  # passcov itself is running the compiler's code
            return _NOT_A_PASS
        frame = frame or _getframe(1)
        if self._calls and self._can_recur[site_number] and (recursion := self._stack.recursion(frame, receiver)):
            return recursion
        call = self._call(site_number, frame)
        return self._begin(call) if call else _NOT_A_PASS

    def is_off(self) -> bool:
        """Whether the calling function must return its no-op in place of running."""
        call = self._calls.get(_getframe(1))
        return call is not None and call.is_off

    def noop(self, frame: FrameType | None = None) -> Any:
        """The no-op of the calling pass: the value that it returns, without running, when it is off.

        One that raises, or that is unlike anything the pass returns, is reported. A test that fails for that has not
        caught the pass.
        """
        call = self._calls[frame or _getframe(1)]
        learnt = self._learnt_noop(call)
        try:
            call.make_resets(learnt.resets_made)
            call.result = call.noop(learnt)
        except Exception as error:
            is_inherited = call.inherits_noop or learnt.shape == INHERITED
            if not is_inherited or isinstance(error, NoNoopError):  # what the inherited method raises is real
                self._doubt_noop(call, Event.NO_NOOP, f"its `noop` failed with {type(error).__name__}: {error}")
            raise
        is_configured = call.pass_.spec.noop not in ("auto", "super") and call.yielded is None
        if is_configured and not learnt.builds and learnt.usual and family(call.sketch(idle=True)) not in learnt.usual:
            text = f"`noop = {call.pass_.spec.noop!r}` gives a value that the pass never returns"
            self._doubt_noop(call, Event.ODD_NOOP, text)
        return call.result

    def noop_yields(self) -> Iterable[Any]:
        """The items that a generator yields when it is off."""
        items = self.noop(_getframe(1))["yields"]
        return items if isinstance(items, Iterable) else ()

    def noop_yields_async(self) -> AsyncIterator[Any]:
        """The items that an asynchronous generator yields when it is off."""
        return as_async(self.noop(_getframe(1))["yields"] or ())

    def noop_returns(self) -> Any:
        """What a generator that is off returns, once it has yielded its `noop_yields`."""
        return self._calls[_getframe(1)].result["returns"]

    def returning(self, value: Any) -> Any:
        """Notes the value of a `return`, and hands it on."""
        if call := self._calls.get(_getframe(1)):
            value = call.result = call.with_stand_in(value)
        return value

    def yielding(self, value: Any) -> Any:
        """Notes the value of a `yield`, and hands it on."""
        if (call := self._calls.get(_getframe(1))) and call.yielded is not None:
            call.yielded.append(value)
        return value

    def delegating(self, values: Any) -> Any:
        """Notes that a `yield from` gives items which cannot be seen without using them up."""
        if (call := self._calls.get(_getframe(1))) and call.yielded is not None:
            call.yielded.append(MISSING)
        return values

    def forwarding(self) -> None:
        """Notes that the pass is about to `return super().method(...)`, which is no firing if nothing has changed."""
        if call := self._calls.get(_getframe(1)):
            self._observer.forwarding(call)

    def enter_lambda(self, site_number: int) -> Callable[[Any], Any]:
        """Begins a call of a lambda, and gives the function that ends it and takes its result.

        A lambda cannot hold a `with`, and wrapping it in another function would change its scope.
        """
        frame = _getframe(1)
        return InLambda(self.enter(site_number, frame=frame), self._calls, frame).leave

    @staticmethod
    def own_code(function: FunctionType) -> FunctionType:
        """Gives a closure a code object of its own, so that a frame tells it from the others of its `def`."""
        function.__code__ = function.__code__.replace()
        return function

    # Other probes

    def pipeline(self) -> AbstractContextManager[None]:
        """Begins a call of a pipeline, and gives the context for the `with` around its body."""
        return PipelineRun(self._stack.pipelines, _getframe(1), self.shared)

    def turn(self) -> None:
        """Counts one more turn of a pipeline's loop over its passes.

        In a loop over `[fold, inline, fold]`, that tells which of the two `fold`s a call is.
        """
        frame = _getframe(1)
        for run in list(self._stack.pipelines.values()):
            run.turns[frame] = run.turns.get(frame, 0) + 1

    def made(self, value: Any) -> Any:
        """Hands on the result of a call in a pipeline, and checks whether it is a pass's generator or coroutine.

        Such a pass starts only under whoever reads it, so the pipeline is noted as its caller now.
        """
        attribute = _FRAME_OF.get(type(value))
        frame = getattr(value, attribute) if attribute else None
        if frame and frame not in self._unstarted and frame not in self._calls:
            self._note_unstarted(frame, called_from=_getframe(1))
        return value

    def touch(self) -> None:
        """Reports that the test runs code in a file that `--since` found changed."""
        self.shared.report(SideEffect.TOUCHES_CHANGE)

    # For the probes of the kinds

    def is_watching(self) -> bool:
        """Whether this trial records calls and firings."""
        return bool(self.shared.bytes[WATCHING])

    def reach(self, number: int, fires: bool = False) -> bool:
        """Records that the code which mutant `number` changes is running, and tells whether that mutant is on.

        `fires` says that the change would make a difference this time.
        """
        flags = self.shared.bytes
        if flags[WATCHING]:
            flags[self._reached + number] = 1
            if fires:
                flags[self._fired + number] = 1
        if flags[self.shared.active + number]:
            self.shared.mark(Event.SWITCHED, number)
            return True
        return False

    # The work behind the probes

    def _call(self, site_number: int, frame: FrameType) -> Call | None:
        """A record of the call that `frame` has just begun, with the pass that it belongs to.

        `site_number` is the index of the function, which several passes may share. None if it runs for none of them, as
        an inherited method may.
        """
        site, identifier = self._sites[site_number]
        arguments = _arguments_of(frame)
        receiver = next(iter(arguments.values()), None) if site.is_method else None
        if pass_ := identifier.pass_of(frame, receiver):
            return Call(pass_, site, frame, arguments)
        # It may be a copy of a pass that has no state to recognise it by.
        for other in identifier.without_traits:
            self.shared.mark(Event.STRAY, self._numbers[other.name])
        return None

    def _begin(self, call: Call) -> AbstractContextManager[None]:
        """Begins a call of a pass, and gives the context for the `with` around its body."""
        route = self._unstarted.pop(call.frame, None) or self._route(call, call.frame.f_back)
        running = self._running(call, route)
        if call.is_off and self._shape_for(call) == REPEATED:
            call.is_off = False
            return self._repeating(running, call)
        is_recorded = bool(route.numbers) and self.shared.bytes[self.shared.recorded + route.numbers[0]]
        if is_recorded and self._recorder.can_afford(call.pass_):
            return Recorded(running, call, self._recorder)
        return running

    def _repeating(self, running: Running, call: Call) -> AbstractContextManager[None]:
        """The context in which a call is made again on its own output. That is done for a function's first few only."""
        key = call.pass_.name, call.site.name
        self._repeats[key] += 1
        return Repeated(running, call, self._observer) if self._repeats[key] <= _MOST_REPEATED_CALLS else running

    def _shape_for(self, call: Call) -> Shape:
        """What this trial has the called function return while its pass is off."""
        return self._noops.get((call.pass_.name, call.site.name), _NO_VALUE).shape

    def _running(self, call: Call, route: _Route) -> Running:
        """Records that a pass is called, and settles whether it is off and whether to see if it fires."""
        numbers, flags = route.numbers, self.shared.bytes
        unobserved: list[int] = []
        if not numbers:
            return Running(self._calls, call, self._observer, unobserved)
        off = numbers[0]
        is_switched = False
        for number in numbers:
            is_switched |= self.reach(number)
        call.is_off = is_switched and call.pass_.name in self._switched_by_probes
        call.switched_by = numbers
        if call.is_off and route.event is Event.DIRECT:  # where `unwired` would have let the pass run
            self.shared.mark(Event.DIRECT, off)
        if call.is_off and is_after_work(shape := self._shape_for(call)):
            call.is_off, call.stand_in = False, shape[1]
            return Running(self._calls, call, self._observer, unobserved)
        if call.is_off or not (flags[WATCHING] or is_switched):
            return Running(self._calls, call, self._observer, unobserved)
        if self._in_child:
            self.shared.report(SideEffect.USES_CHILD)
        if route.event:
            self.shared.mark(route.event, off)
        return Running(self._calls, call, self._observer, unobserved if flags[self.shared.unwatched + off] else numbers)

    def _route(self, call: Call, called_from: FrameType | None) -> _Route:
        """Tells whether a pipeline, the pass itself or other code made the call, and so which mutants switch it off.

        `off` does for any call but a recursive one. Mutants that take the pass out of a pipeline do only for its calls.
        Where the no-op of a call that is off leads back into the pass, that is off as well.
        """
        caller, frames = self._stack.nearest_caller(called_from)
        off = self._numbers[call.pass_.name]
        if isinstance(caller, PipelineRun):
            return _Route([off, *self._left_out_by(call.pass_, caller, frames)], Event.WIRED)
        if caller is None or caller.pass_ is not call.pass_:
            return _Route([off], Event.DIRECT)
        if caller.is_off:
            return _Route(caller.switched_by, Event.NOTHING)
        is_recursive = caller.site is call.site
        return _Route([] if is_recursive else [off], Event.NOTHING)

    def _left_out_by(self, pass_: Pass, run: PipelineRun, frames: list[FrameType]) -> list[int]:
        """The numbers of the mutants, such as `PASS@unwired`, that would drop the call which a pipeline is making.

        `run` is that pipeline's call, and `frames` lead from the pass's caller up to it. `off` is not among them.
        """
        numbers = []
        for kind, mutants in self._pipeline_mutants.get(pass_.name, {}).items():
            if mutant := kind.for_pipeline_call(mutants, run, frames):
                numbers.append(self._numbers[mutant.name])
        return numbers

    def _note_unstarted(self, frame: FrameType, called_from: FrameType) -> None:
        """Remembers that a pipeline has made this generator or coroutine, if it is a pass's.

        When it starts, its reader is on the stack in place of its maker, so `called_from` could no longer be found.
        """
        for site_number, site in self._lazy_sites:
            if defines(site, frame.f_code):
                if call := self._call(site_number, frame):
                    self._unstarted[frame] = self._route(call, called_from)
                return

    def _learnt_noop(self, call: Call) -> Noop:
        """The recipe for what the called function returns when it is off, as learnt from the baseline.

        Where there is none, it is learnt now, by running the pass on a copy of its arguments.
        """
        key = call.pass_.name, call.site.name
        if key not in self._noops:
            with self._observer.looking_at(call, numbers=[]):
                self._noops[key] = noop_from_copy(call)
        return self._noops.get(key, _NO_VALUE)

    def _doubt_noop(self, call: Call, flag: Event, text: str) -> None:
        """Reports that the value for a switched-off pass is faulty, so that a later failure may be no catch."""
        self._observer.remark(call, flag, [self._numbers[call.pass_.name]], text)


def _pipeline_mutants(catalog: Catalog) -> dict[str, dict[MutantKind, list[Mutant]]]:
    """The mutants that leave out a pipeline's calls, by the name of their pass and then by their kind."""
    grouped: dict[str, dict[MutantKind, list[Mutant]]] = {}
    for mutant in catalog.mutants:
        if mutant.kind.is_in_pipeline:
            by_kind = grouped.setdefault(mutant.pass_name, {})
            by_kind.setdefault(implementation_of(mutant.kind), []).append(mutant)
    return grouped


def _arguments_of(frame: FrameType) -> dict[str, Any]:
    """The values of the parameters, `*args` and `**kwargs` too, of a function that has just been entered."""
    code, variables = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount
    count += bool(code.co_flags & CO_VARARGS) + bool(code.co_flags & CO_VARKEYWORDS)
    return {name: variables[name] for name in code.co_varnames[:count]}
