"""Records the project's calls that are given a value with parts, and what they do with it.

A test makes millions of calls, and looking at one takes a millisecond. So most are dismissed by a count alone: only the
first few calls of each function are looked at in a test, and fewer once looking has become the larger part of the work.
`sys.settrace` serves better than `sys.setprofile`, since it reports a return only where one is asked for, and no call
of a built-in.
"""

import inspect
import math
import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from ..observations import Argument, Call, Change, Effect, Function
from .functions import class_of, code_of_dispatcher, could_be_a_pass, is_class_object, is_method, is_property
from .values import Snapshot, attributes, has_parts, is_collection, kind_of, kind_of_result

_LOOKS_IN_A_TEST = 5  # at one function, or at one method of one class
_PEEKS_IN_A_TEST = 60  # at a method, to learn the class of its object
_MOST_ARGUMENTS = 3
_FUTILE_LOOKS = 6  # after so many that showed no change, a function gets ever fewer
_FUTILE_LOOKS_IF_FAVOURED = 40
_FRUITFUL_LOOKS = 6  # after so many that showed a change, too
_OBJECTS = 300  # that are looked at in one argument
_OBJECTS_IN_A_CLOSE_LOOK = 2000
_NEAR_THE_TEST = 3  # calls, within which all are looked at
_SHARE_FOR_LOOKING = 0.3  # of a test's time
_FREE_SECONDS = 0.05  # of looking in each test, beyond that share
_SECONDS_FOR_CLOSE_LOOKS = 0.2  # in each test, at what its helpers call
_NAMING_DISTANCE = 10  # frames, through which wrappers may hand a function on
_DEEPEST = 40  # calls below the test
_SLOWDOWN = 2.5  # of Python code under any tracer

LocalTracer = Callable[[FrameType, str, Any], Any]


@dataclass(slots=True)
class _Code:
    """What the tracer knows of one code object."""

    code: CodeType  # which is kept, so that its id is never another's
    function: Function | None  # None if it is not the project's
    is_nested: bool = False
    is_method: bool = False
    allowance: int = 0  # how many of its calls are considered in each test
    left: int = 0  # of those, in this test


@dataclass(slots=True)
class _History:
    """What the looks at one function have shown in all the tests so far."""

    futile: int = 0
    fruitful: int = 0
    chances: int = 0  # to look, since it is well known

    def wants_look(self, is_favoured: bool) -> bool:
        """Whether to take this chance. Of those for a well-known function, the first, fourth, ninth and so on are."""
        most_futile = _FUTILE_LOOKS_IF_FAVOURED if is_favoured else _FUTILE_LOOKS
        if self.fruitful < _FRUITFUL_LOOKS and self.futile < most_futile:
            return True
        self.chances += 1
        return math.isqrt(self.chances) ** 2 == self.chances


class Tracer:
    """Watches one test after another."""

    def __init__(self, modules: Mapping[str, str], favoured: Set[str]) -> None:
        """`modules` has the names of the project's modules by their files. The `favoured` are always looked at."""
        self._modules = modules
        self._module_names = set(modules.values())
        self._favoured = favoured
        self._codes: dict[int, _Code] = {}
        self._given: dict[type, set[str]] = {}  # for each class, the attributes that keep its constructor's arguments
        self._constructed: set[tuple[str, type]] = set()
        self._histories: dict[Function, _History] = defaultdict(_History)
        # The rest is about the test that runs now.
        self._aimed_at: str | None = None
        self.calls: list[Call] = []
        self._looks: Counter[Function] = Counter()
        self._holders: dict[int, tuple[Function, Any]] = {}  # by an object's id: the last call to have it, and itself
        self._started = 0.0
        self._seconds_looking = 0.0
        self._seconds_traced = 0.0

    def begin_test(self, aimed_at: str | None = None) -> None:
        """Forgets the last test's calls, and gives each function its allowance anew.

        If the test is `aimed_at` a module, only that and the favoured ones are looked at, which is much quicker.
        """
        self._aimed_at = aimed_at
        self.calls = []
        self._looks.clear()
        self._holders.clear()
        self._started = time.perf_counter()
        self._seconds_looking = self._seconds_traced = 0.0
        for known in self._codes.values():
            known.left = known.allowance

    @property
    def reached(self) -> frozenset[Function]:
        """The functions that the test has called, of those that could be passes, whether or not they were looked at."""
        return frozenset(self._looks)

    @property
    def share_of_test(self) -> float:
        """About how much of the time since the test began it would have taken unwatched."""
        seconds = time.perf_counter() - self._started
        slowed = max(0.0, self._seconds_traced - self._seconds_looking)
        return max(0.0, seconds - self._seconds_traced + slowed / _SLOWDOWN) / seconds

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """Records the calls that this thread makes during the block."""
        codes = self._codes
        own_or_unnamed = {*self._module_names, None}

        def on_call(frame: FrameType, _event: str, _argument: Any) -> LocalTracer | None:
            if frame.f_globals.get("__name__") not in own_or_unnamed:  # which is quicker to ask than for the code
                return None
            known = codes.get(id(frame.f_code)) or self._learn(frame)
            return self._consider(known, frame) if known.left else None

        earlier = sys.gettrace()
        started = time.perf_counter()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(earlier)
            self._seconds_traced += time.perf_counter() - started

    def _learn(self, frame: FrameType) -> _Code:
        """Works out, once for each code object, whose it is and whether its calls are worth a look."""
        code = frame.f_code
        known = self._codes[id(code)] = _Code(code, None)
        module = self._module_of(frame)
        if module is None:
            return known
        public = code_of_dispatcher(frame) or code
        known.function = Function(module, public.co_qualname, public.co_firstlineno)
        known.is_nested = "<locals>" in code.co_qualname
        known.is_method = is_method(code, frame)
        if not known.is_nested and could_be_a_pass(code) and not (known.is_method and is_property(code, frame)):
            known.left = known.allowance = _PEEKS_IN_A_TEST if known.is_method else _LOOKS_IN_A_TEST
        return known

    def _module_of(self, frame: FrameType) -> str | None:
        """The project's module that this frame's code is from, be it an installed copy. None for any other code."""
        file = frame.f_code.co_filename
        if file.startswith("<"):
            return None
        name = frame.f_globals.get("__name__")
        return name if name in self._module_names else self._modules.get(os.path.abspath(file))

    def _consider(self, known: _Code, frame: FrameType) -> LocalTracer | None:
        """Takes a look at a call that is starting, if it is worth one, and gives what is to hear of its return."""
        known.left -= 1
        started = time.perf_counter()
        on_return = None
        with suppress(Exception):  # a value that cannot be looked at must not fail the test
            on_return = self._begin_look(known, frame)
        self._seconds_looking += time.perf_counter() - started
        if on_return is None:
            return None
        frame.f_trace_lines = False
        return self._until_return(on_return)

    def _until_return(self, on_return: Callable[[Any], None]) -> LocalTracer:
        """The tracer of one frame, which calls `on_return` with its result or next item unless an exception ends it."""
        is_raising = False

        def on_event(frame: FrameType, event: str, result: Any) -> LocalTracer | None:
            nonlocal is_raising
            if event == "return" and not is_raising:
                started = time.perf_counter()
                with suppress(Exception):
                    on_return(result)
                self._seconds_looking += time.perf_counter() - started
                frame.f_trace = None  # a generator's frame lives on
                return None
            is_raising = event == "exception"
            frame.f_trace_lines = is_raising  # a further line shows that the exception was handled
            return on_event

        return on_event

    def _begin_look(self, known: _Code, frame: FrameType) -> Callable[[Any], None] | None:
        """Takes snapshots of a call's arguments, and gives the function that records the call once it has a result."""
        code = known.code
        variables = frame.f_locals
        receiver = variables.get(code.co_varnames[0]) if known.is_method else None
        if code.co_name == "__init__":
            return self._watch_constructor(code, receiver, list(variables.values()))
        function = _as_called(known, receiver)
        self._looks[function] += 1
        is_generator = bool(code.co_flags & inspect.CO_GENERATOR)  # each of its steps comes here, and gives one item
        if is_generator and receiver is not None:  # it is noted as reached, but is most likely a walk over its object
            return None
        history = self._histories[function]
        is_favoured = self._is_favoured(function)
        if self._looks[function] > _LOOKS_IN_A_TEST or not history.wants_look(is_favoured):
            return None
        if not is_favoured and (self._aimed_at or not self._can_afford(frame)):
            return None
        history.futile += 1  # until it shows otherwise
        given = self._values_given(code, variables, receiver, _is_called_by_a_test(frame))
        if not given:
            return None
        stack = self._stack_above(frame)
        if stack is None:
            return None
        own_methods = [caller for caller, held in stack if receiver is not None and held is receiver]
        if len(own_methods) > 2 or (own_methods and code.co_name not in own_methods[0].code.co_names):
            return None  # the inner workings of an object, such as the handlers of a visitor
        callers = tuple(_as_called(caller, held) for caller, held in stack)
        name = class_of(receiver).__name__ if receiver is not None and not own_methods else function.short_name
        named_by = self._who_names(name, frame, callers)
        most = _OBJECTS_IN_A_CLOSE_LOOK if is_favoured or self._deserves_close_look(frame, len(stack)) else _OBJECTS
        snapshots = [(place, name, Snapshot(value, most), self._last_holder(value)) for place, name, value in given]
        # A node that updates itself changes the graph that holds it, and yet is no pass over that graph.
        around_receiver = {
            place: Snapshot(before.value, most, apart_from={id(receiver)})
            for place, _, before, _ in snapshots
            if receiver is not None and before.value is not receiver and before.reaches(receiver)
        }

        def effect_at(place: str, before: Snapshot, result: Any, change: Change) -> Effect:
            effect = before.effect(result, change)
            if effect is Effect.CHANGED and place in around_receiver and not around_receiver[place].change():
                return Effect.KEPT if result is before.value else Effect.NONE
            return effect

        def record(result: Any) -> None:
            arguments = []
            for place, name, before, came_from in snapshots:
                change = before.change()
                effect = effect_at(place, before, result, change)
                value = before.value
                argument = Argument(
                    place,
                    name,
                    kind_of(value),
                    effect,
                    came_from,
                    is_collection=is_collection(value),
                    is_returned=result is value,
                    change=change if effect is Effect.CHANGED else Change.NONE,
                )
                arguments.append(argument)
            if is_generator and not _has_yielded_a_new_version(arguments):
                return
            is_internal = bool(own_methods)
            self.calls.append(Call(function, tuple(arguments), kind_of_result(result), callers, named_by, is_internal))
            if any(argument.effect.is_work for argument in arguments):
                history.futile -= 1
                history.fruitful += 1
            results = result[:_MOST_ARGUMENTS] if type(result) is tuple else ()  # as in `return graph, changed`
            for value in (result, *results, *(value for _, _, value in given)):
                self._holders[id(value)] = function, value

        return record

    def _is_favoured(self, function: Function) -> bool:
        """Whether a function, or the class of its object, lies in a module that seems to hold passes."""
        modules = function.module, function.receiver.partition(":")[0]
        return self._aimed_at in modules or not self._favoured.isdisjoint(modules)

    def _last_holder(self, value: Any) -> Function | None:
        holder = self._holders.get(id(value))
        return holder[0] if holder else None

    def _watch_constructor(self, code: CodeType, made: Any, arguments: list[Any]) -> Callable[[Any], None] | None:
        """Learns which attributes of a class keep what it was given, since `Inline(graph).run()` has its IR there."""
        key = code.co_qualname, type(made)
        if key in self._constructed:
            return None
        self._constructed.add(key)

        def record(_: Any) -> None:
            kept = [name for name, held in attributes(made).items() if any(held is given for given in arguments)]
            self._given.setdefault(type(made), set()).update(kept)

        return record

    def _values_given(
        self, code: CodeType, variables: Mapping[str, Any], receiver: Any, is_called_by_a_test: bool
    ) -> list[tuple[str, str, Any]]:
        """The values of a call that could be its IR, each with its place and its name.

        They are its arguments. A method that has none of those works on what its object was given, or on that object.
        Most that take plain values are the object's own builders and setters, so only a test's calls of them count.
        """
        names = list(code.co_varnames[: code.co_argcount])
        is_self_the_ir = names == ["self"] and "." not in code.co_qualname  # as in `def peephole(self: Module)`
        if receiver is not None or (names[:1] in (["self"], ["cls"]) and not is_self_the_ir):
            del names[0]
        places = [(f"${number}", name) for number, name in enumerate(names, start=1)]
        keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        places += [(name, name) for name in keywords]
        given = [(place, name, variables.get(name)) for place, name in places if _could_be_ir(variables.get(name))]
        if given or receiver is None or is_class_object(receiver):
            return given[:_MOST_ARGUMENTS]
        kept = {*self._given.get(type(receiver), ()), *getattr(type(receiver), "__dataclass_fields__", ())}
        held = [(f"self.{name}", name, value) for name, value in attributes(receiver).items() if name in kept]
        held = [item for item in held if _could_be_ir(item[2]) and "cache" not in item[1]][:_MOST_ARGUMENTS]
        return held if names and not is_called_by_a_test else [*held, ("self", "self", receiver)]

    def _stack_above(self, frame: FrameType) -> list[tuple[_Code, Any]] | None:
        """The project's functions that led to a call, the nearest first, each with its `self` if it has one.

        It is None for a call at the import of a module, or one that is too deep to be a step of a pipeline.
        """
        stack: list[tuple[_Code, Any]] = []
        for caller, known in self._frames_above(frame):
            if known.function is None or known.is_nested:
                continue
            if known.code.co_name == "<module>" or len(stack) == _DEEPEST:
                return None
            stack.append((known, caller.f_locals.get(known.code.co_varnames[0]) if known.is_method else None))
        return stack

    def _frames_above(self, frame: FrameType) -> Iterator[tuple[FrameType, _Code]]:
        """The callers of a frame, the nearest first and as far as the test."""
        caller = frame.f_back
        while caller is not None and not str(caller.f_globals.get("__name__")).startswith("_pytest."):
            yield caller, self._codes.get(id(caller.f_code)) or self._learn(caller)
            caller = caller.f_back

    def _who_names(self, name: str, frame: FrameType, callers: Sequence[Function]) -> int | None:
        """The index of the nearest caller that mentions this function's or class's name, for `Call.named_by`.

        It is one past the last for the test, and None if none does. A closure counts as the function that defines it.
        """
        position = 0
        for _, known in islice(self._frames_above(frame), _NAMING_DISTANCE):
            is_test = known.function is None and position == len(callers)
            mentions_it = name in known.code.co_names
            if mentions_it and known.function and known.is_nested:
                return _position_of_enclosing(known.function, callers, position)
            if mentions_it and (known.function or is_test):
                return position
            if known.function and not known.is_nested:
                position += 1
        return None

    def _deserves_close_look(self, frame: FrameType, depth: int) -> bool:
        """Whether to look far into the arguments of a call that is so many of the project's calls below the test.

        What a test calls itself always does. Its helpers may call hundreds of builders, so they get only a short time.
        """
        if _is_called_by_a_test(frame):
            return True
        return depth < _NEAR_THE_TEST and self._seconds_looking < _SECONDS_FOR_CLOSE_LOOKS

    def _can_afford(self, frame: FrameType) -> bool:
        """Whether to look at a call. Deep in a front end, looking at all would leave no time to reach the passes."""
        if self._seconds_looking < _FREE_SECONDS + _SHARE_FOR_LOOKING * (time.perf_counter() - self._started):
            return True
        own_callers = (known for _, known in self._frames_above(frame) if known.function)
        return next(islice(own_callers, _NEAR_THE_TEST, None), None) is None


def _is_called_by_a_test(frame: FrameType) -> bool:
    """Whether a test function has made this call itself, and not through a helper."""
    return frame.f_back is not None and frame.f_back.f_code.co_name.startswith("test")


def _position_of_enclosing(nested: Function, callers: Sequence[Function], start: int) -> int:
    """The index in `callers` of the function around `nested`, searching from `start`, or `start` if it is not there.

    What a callback calls is the doing of the function that wrote it, and not of the walker that runs it.
    """
    enclosing = nested.module, nested.name.partition(".<locals>")[0]
    further = enumerate(callers[start:], start)
    return next((position for position, caller in further if (caller.module, caller.name) == enclosing), start)


def _has_yielded_a_new_version(arguments: Sequence[Argument]) -> bool:
    """Whether what a generator has yielded is new, as a rule's items are, and no part of what it was given."""
    effects = {argument.effect for argument in arguments}
    return Effect.REPLACED in effects and effects.isdisjoint({Effect.PICKED, Effect.KEPT})


def _could_be_ir(value: Any) -> bool:
    """Whether a value has parts, and is neither a set, which has no order, nor an empty list or dict to be filled."""
    is_empty = type(value) in (list, tuple, dict) and not value
    return has_parts(type(value)) and not is_empty and type(value) not in (set, frozenset)


def _as_called(known: _Code, receiver: Any) -> Function:
    """The function with the class of the object on which it was called, if it is a method."""
    assert known.function
    if receiver is None:
        return known.function
    kind = class_of(receiver)
    return known.function._replace(receiver=f"{kind.__module__}:{kind.__qualname__}")
