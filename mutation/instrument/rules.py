"""The probes of rules in a table. A matcher offers each rule many nodes, so these do far less than a pass's."""

import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable
from sys import _getframe
from types import FrameType, FunctionType
from typing import Any

from ..discovery.objects import ORIGINALS
from ..model.catalog import Catalog, Pass
from ..model.enums import Kind
from ..model.noop import DELETED, FALSE, INPUT, NONE, Noops, Shape, is_doubled
from ..model.trial import Callers, Event, Remark, SideEffect
from ..protocol.shared_flags import TRACING, WATCHING, SharedFlags
from .decoy import with_decoy
from .identity import Claimants
from .ir_observer import IrObserver
from .probe_ids import rule_sites, shared_key
from .wiring import callers_of

# The number of a rule's `off` mutant, or a text where the function that holds the probe is shared.
Key = int | str


class RuleProbes:
    def __init__(self, catalog: Catalog, is_in_pipeline: Callable[[FrameType | None], bool], in_child: bool) -> None:
        self._is_in_pipeline, self._in_child = is_in_pipeline, in_child
        self._numbers = catalog.number_of
        self._rules = {self._numbers[pass_.name]: pass_ for pass_ in catalog.passes if pass_.is_rule}
        self._listed = {self._numbers[pass_.name]: pass_ for pass_ in catalog.passes if pass_.listing}
        self._sharers = {shared_key(site): rules for site, rules in rule_sites(catalog).items()}
        closures = (item for item in self._sharers.items() if item[1][0].identity.kind == "closure")
        self._claimants = {key: Claimants(rules) for key, rules in closures}
        self._copied: set[str] = set()
        self._has_pipelines = bool(catalog.pipelines)
        self._wiring: dict[int, list[int]] = defaultdict(list)
        for number, mutant in enumerate(catalog.mutants):
            if mutant.kind in (Kind.UNWIRED, Kind.SLOT):
                self._wiring[self._numbers[mutant.pass_name]].append(number)

    def attach(self, shared: SharedFlags, noops: Noops, observer: IrObserver) -> None:
        self._shared, self._flags, self._noops = shared, shared.bytes, noops
        self._observer, self._looking = observer, observer.looking
        self._active, self._reached = shared.active, shared.plane[Event.REACHED]
        # What the decoy of each doubled rule returns. The rule itself stays on.
        self._doubled = {self._numbers[name]: n.shape[1] for (name, _), n in noops.items() if is_doubled(n.shape)}

    # Where the table is made

    def is_deleted(self, number: int) -> bool:
        active = [n for n in (number, *self._wiring.get(number, ())) if self._flags[self._active + n]]
        if not active or self._shape(self._rules.get(number) or self._listed[number]) != DELETED:
            return False
        for mutant in active:
            self._shared.mark(Event.SWITCHED, mutant)
        return True

    def kept(self, number: int, item: Any) -> tuple[Any, ...]:
        """What stands in the table for an item that is not deleted."""
        return with_decoy(item, number) if number in self._doubled else (item,)

    def own_copy(self, number: int, function: Any) -> Any:
        """The item gets code of its own with its number in it, which any copy of that code keeps."""
        key = shared_key(self._rules[number].sites[0])
        if not isinstance(function, FunctionType) or key not in function.__code__.co_consts:
            return function
        self._copied.add(key)
        constants = tuple(number if type(held) is str and held == key else held for held in function.__code__.co_consts)
        code = function.__code__.replace(co_consts=constants)
        copy = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
        copy.__kwdefaults__, copy.__dict__, copy.__doc__ = function.__kwdefaults__, function.__dict__, function.__doc__
        if sys.version_info >= (3, 14):
            copy.__annotate__ = function.__annotate__
        else:
            copy.__annotations__ = function.__annotations__
        copy.__qualname__ = f"__passcov_{number}_{function.__name__}"  # for pickle, which looks a function up by name
        function.__globals__[copy.__qualname__], ORIGINALS[copy] = copy, function
        return copy

    # In a decoy

    def decline(self, number: int, given: Any) -> Any:
        self._shared.mark(Event.SWITCHED, number)
        return _value(self._doubled[number], given)

    # In the rule's function

    def is_off(self, key: Key) -> bool:
        flags = self._flags
        if type(key) is int and not self._has_pipelines and (not flags[self._active + key] or key in self._doubled):
            if flags[WATCHING] and not flags[self._reached + key] and not self._is_looking():
                self._note_call([key])
            return False
        numbers = self._mutants(key, _getframe(1))
        if numbers and flags[WATCHING]:
            self._note_call(numbers)
            if self._has_pipelines:
                self._shared.mark(Event.WIRED if self._is_in_pipeline(_getframe(2)) else Event.DIRECT, numbers[0])
        active = [number for number in numbers if flags[self._active + number] and number not in self._doubled]
        for number in active:
            self._shared.mark(Event.SWITCHED, number)
        return bool(active)

    def no(self, key: Key, given: Any) -> Any:
        rule = self._rules[self._mutants(key, _getframe(1))[0]]
        return _value(self._shape(rule), given)

    def returned(self, key: Key, given: Any, result: Any) -> Any:
        if result is not None and self._flags[WATCHING] and (numbers := self._mutants(key, _getframe(1))):
            shape, event = (
                (FALSE, Event.RETURNED_FALSE)
                if result is False
                else (INPUT, Event.RETURNED_INPUT)
                if result is given
                else (None, Event.RETURNED_OTHER)
            )
            rule = self._rules[numbers[0]]
            for number in numbers:
                self._shared.mark(event, number)
            if shape not in rule.declines_with:
                for number in numbers:
                    self._shared.mark(Event.FIRED, number)
                self._observer.rule_fired(rule, numbers[0], _getframe(1), given)
        return result

    def raised(self, key: Key) -> None:
        if self._flags[WATCHING] and (numbers := self._mutants(key, _getframe(1))):
            if not self._flags[self._shared.plane[Event.RAISED] + numbers[0]]:
                text = "".join(traceback.format_exception_only(sys.exception())).strip()[:200]
                self._shared.notes.append(Remark(self._rules[numbers[0]].name, Event.RAISED, text))
            self._shared.mark(Event.RAISED, numbers[0])

    def _note_call(self, numbers: list[int]) -> None:
        if self._flags[TRACING] and not self._flags[self._reached + numbers[0]]:
            self._shared.notes.append(Callers(self._rules[numbers[0]].name, tuple(callers_of(_getframe(2)))))
        for mutant in numbers:
            self._flags[self._reached + mutant] = 1
        if self._in_child:
            self._shared.report(SideEffect.USES_CHILD)

    def _is_looking(self) -> bool:
        return bool(self._looking) and threading.get_ident() in self._looking

    def _shape(self, rule: Pass) -> Shape:
        if noop := self._noops.get((rule.name, rule.sites[0].name)):
            return noop.shape
        return rule.declines_with[0] if rule.is_rule else NONE

    def _mutants(self, key: Key, frame: FrameType) -> list[int]:
        """Those that would switch this call off, `off` first."""
        number = key if isinstance(key, int) else self._sharer(key, frame)
        if number is None or self._is_looking():
            return []
        is_wired = number in self._wiring and self._is_in_pipeline(frame.f_back)
        return [number, *self._wiring[number]] if is_wired else [number]

    def _sharer(self, key: str, frame: FrameType) -> int | None:
        if key in self._copied:  # this is the function itself, called from outside the table
            return None
        if claimants := self._claimants.get(key):
            rule = claimants.of(frame, None)
            for other in () if rule else claimants.without_traits:
                self._shared.mark(Event.STRAY, self._numbers[other.name])
            return self._numbers[rule.name] if rule else None
        # The table was made before there were probes, so its items cannot be told apart.
        numbers = [self._numbers[rule.name] for rule in self._sharers[key]]
        return next((number for number in numbers if self._flags[self._active + number]), numbers[0])


def _value(shape: Shape, given: Any) -> Any:
    """What a rule returns to decline in that way."""
    if shape == INPUT:
        return given
    return False if shape == FALSE else None
