"""The probes of rules in a table. A matcher offers each rule many nodes, so these do far less than a pass's."""

import sys
import threading
import traceback
from collections import defaultdict
from sys import _getframe
from types import CodeType, FrameType, FunctionType
from typing import Any

from ..discovery.objects import ORIGINALS
from ..model.catalog import Catalog, Pass
from ..model.noop import DELETED, FALSE, INPUT, NONE, OTHER, Noops, Shape, is_doubled
from ..model.notes import Remark
from ..model.outcome import Event, SideEffect
from ..protocol.shared_flags import RECORDING, WATCHING, SharedFlags
from .decoy import with_decoy
from .identity import PassIdentifier
from .ir_observer import IrObserver
from .probe_ids import rule_sites, shared_key
from .rewrite_recorder import RewriteRecorder
from .wiring import CallStack

# The number of a rule's `off` mutant, or a text where the function that holds the probe is shared.
Key = int | str


class RuleProbes:
    """The probes of rewrite rules in a table, such as `[(Add, fold_add)]`, as `__passcov__.rules`.

    `rewrite_rules.py` puts in the calls. A matcher is the compiler's code that tries the rules on a node, and a rule
    declines by returning what the matcher takes for "no match". A `key` says which rule a probe is in.
    """

    def __init__(self, catalog: Catalog, stack: CallStack, in_child: bool) -> None:
        """Indexes the catalog's rules by the numbers and keys that their probes hold. `attach` must follow.

        `stack` tells whether a pipeline made a call. `in_child` says that a test has started this process.
        """
        self._is_in_pipeline = stack.is_in_pipeline
        self._in_child = in_child
        self._numbers = catalog.number_of
        self._rules = {self._numbers[pass_.name]: pass_ for pass_ in catalog.passes if pass_.is_rule}
        self._listed = {self._numbers[pass_.name]: pass_ for pass_ in catalog.passes if pass_.listing}
        self._sharers = {shared_key(site): rules for site, rules in rule_sites(catalog).items()}
        self._closures = {
            key: PassIdentifier(rules) for key, rules in self._sharers.items() if rules[0].identity.kind == "closure"
        }
        self._copied: set[str] = set()  # the shared functions of which each item has its own copy
        self._has_pipelines = bool(catalog.pipelines)
        # For the `off` mutant of each rule, its mutants that act only under a pipeline.
        self._wiring: dict[int, list[int]] = defaultdict(list)
        for number, mutant in enumerate(catalog.mutants):
            if mutant.kind.is_in_pipeline:
                self._wiring[self._numbers[mutant.pass_name]].append(number)

    def attach(self, shared: SharedFlags, noops: Noops, observer: IrObserver, recorder: RewriteRecorder) -> None:
        """Obeys and reports to a trial's flags from now on. `noops` says how each rule is to be switched off."""
        self._shared = shared
        self._noops = noops
        self._observer = observer
        self._recorder = recorder
        # These save a look-up in each of the many calls.
        self._flags = shared.bytes
        self._looking = observer.looking
        self._active = shared.active
        self._reached = shared.plane[Event.REACHED]
        # What the decoy of each doubled rule returns. The rule itself stays on.
        self._doubled = {self._numbers[name]: n.shape[1] for (name, _), n in noops.items() if is_doubled(n.shape)}

    # Where the table is made

    def is_deleted(self, number: int) -> bool:
        """Whether the rule with this number must be left out of its table, as that is being built.

        That is where it is off, and the trial asks for deletion in place of a function that answers "no match".
        """
        mutants = [number, *self._wiring.get(number, ())]
        active = [mutant for mutant in mutants if self._flags[self._active + mutant]]
        if not active or self._off_shape(self._rules.get(number) or self._listed[number]) != DELETED:
            return False
        for mutant in active:
            self._shared.mark(Event.SWITCHED, mutant)
        return True

    def kept(self, number: int, item: Any) -> tuple[Any, ...]:
        """What stands in a table for a rule that is not deleted: its `item`, such as `(Add, fold)`, usually alone.

        A trial may ask for a decoy before it, with the same pattern, to see whether the matcher goes on after a rule
        declines.
        """
        return with_decoy(item, number) if number in self._doubled else (item,)

    def own_copy(self, number: int, function: Any) -> Any:
        """A copy of a rule's function for one entry of a table, so that this rule can be switched off alone.

        Other entries or callers may use the same function. The copy's probes hold the rule's number, in place of the
        text that names the shared function. The number is a constant of the code, so it survives a matcher that copies
        that code.
        """
        key = shared_key(self._rules[number].sites[0])
        if not isinstance(function, FunctionType) or key not in function.__code__.co_consts:
            return function
        self._copied.add(key)
        constants = list(function.__code__.co_consts)
        for index, constant in enumerate(constants):
            if type(constant) is str and constant == key:
                constants[index] = number
        copy = _with_code(function, function.__code__.replace(co_consts=tuple(constants)))
        copy.__qualname__ = f"__passcov_{number}_{function.__name__}"  # for pickle, which looks a function up by name
        function.__globals__[copy.__qualname__] = copy
        ORIGINALS[copy] = function
        return copy

    # In a decoy

    def decline(self, number: int, given: Any) -> Any:
        """The body of a decoy, which stands before rule `number` with the same pattern and never matches.

        It records that the matcher has tried it, and gives the table's value for "no match", which may be the node that
        it was `given`.
        """
        self._shared.mark(Event.SWITCHED, number)
        return _no_match(self._doubled[number], given)

    # In the rule's function

    def is_off(self, key: Key) -> bool:
        """Records a call of a rule, and tells whether it must answer "no match" in place of running.

        The rule's function calls this first. `key` is the number of its mutant, or a text if rules share the function.
        """
        flags = self._flags
        # Most calls end here: the rule is known by its number, is on, and its caller does not matter.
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
        if active and len(numbers) == 1 and numbers[0] in self._wiring:  # where `unwired` would have let the rule run
            self._shared.mark(Event.DIRECT, numbers[0])
        return bool(active)

    def no(self, key: Key, given: Any) -> Any:
        """What a rule that is off returns for "no match": None, False, or its first argument, `given`."""
        rule = self._rules[self._mutants(key, _getframe(1))[0]]
        return _no_match(self._off_shape(rule), given)

    def returned(self, key: Key, given: Any, result: Any) -> Any:
        """Records what a rule returns, and hands it on. `given` is its first argument.

        The rule has fired unless the result is one that its table may use for "no match": None, False or `given`.
        """
        if result is None or not (self._flags[WATCHING] or self._flags[RECORDING]):
            return result
        numbers = self._mutants(key, _getframe(1))
        if not numbers:
            return result
        rule = self._rules[numbers[0]]
        is_recorded = self._flags[self._shared.recorded + numbers[0]] and result is not False and result is not given
        if is_recorded and self._recorder.can_afford(rule):
            self._recorder.record_rule(rule, given, result)
        if not self._flags[WATCHING]:
            return result
        if result is False:
            shape, event = FALSE, Event.RETURNED_FALSE
        elif result is given:
            shape, event = INPUT, Event.RETURNED_INPUT
        else:
            shape, event = OTHER, Event.RETURNED_OTHER
        for number in numbers:
            self._shared.mark(event, number)
        if shape not in rule.declines_with:
            for number in numbers:
                self._shared.mark(Event.FIRED, number)
            self._observer.rule_fired(rule, numbers[0], _getframe(1), given)
        return result

    def raised(self, key: Key) -> None:
        """Records that the rule is raising, with the text of the first such exception in a test."""
        if not self._flags[WATCHING]:
            return
        numbers = self._mutants(key, _getframe(1))
        if not numbers:
            return
        if not self._flags[self._shared.plane[Event.RAISED] + numbers[0]]:
            text = "".join(traceback.format_exception_only(sys.exception())).strip()[:200]
            self._shared.notes.append(Remark(self._rules[numbers[0]].name, Event.RAISED, text))
        self._shared.mark(Event.RAISED, numbers[0])

    def _note_call(self, numbers: list[int]) -> None:
        """Marks these mutants of one rule as reached."""
        for mutant in numbers:
            self._flags[self._reached + mutant] = 1
        if self._in_child:
            self._shared.report(SideEffect.USES_CHILD)

    def _is_looking(self) -> bool:
        """Whether passcov itself is running the compiler's code in this thread, so that calls do not count."""
        return bool(self._looking) and threading.get_ident() in self._looking

    def _off_shape(self, rule: Pass) -> Shape:
        """The recipe for switching this rule off, such as "return None" or "delete it from its table".

        The trial says which. Failing that, it is the value that its table most likely uses for "no match".
        """
        if noop := self._noops.get((rule.name, rule.sites[0].name)):
            return noop.shape
        return rule.declines_with[0] if rule.is_rule else NONE

    def _mutants(self, key: Key, frame: FrameType) -> list[int]:
        """The numbers of the mutants that would switch this call off, `off` first. Empty if it is no rule's call."""
        number = key if isinstance(key, int) else self._rule_served(key, frame)
        if number is None or self._is_looking():
            return []
        is_wired = number in self._wiring and self._is_in_pipeline(frame.f_back)
        return [number, *self._wiring[number]] if is_wired else [number]

    def _rule_served(self, key: str, frame: FrameType) -> int | None:
        """The number of the rule for which a function is running in `frame`, where several rules or callers share it.

        `key` names that function. None if it runs for no rule, or for a closure that cannot be recognised.
        """
        if key in self._copied:  # this is the function itself, called from outside the table
            return None
        if identifier := self._closures.get(key):
            if rule := identifier.pass_of(frame, receiver=None):
                return self._numbers[rule.name]
            for other in identifier.without_traits:
                self._shared.mark(Event.STRAY, self._numbers[other.name])
            return None
        # The table was made before there were probes, so its items cannot be told apart.
        numbers = [self._numbers[rule.name] for rule in self._sharers[key]]
        return next((number for number in numbers if self._flags[self._active + number]), numbers[0])


def _with_code(function: FunctionType, code: CodeType) -> FunctionType:
    """A copy of the function that runs other code."""
    copy = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    copy.__dict__ = function.__dict__
    copy.__doc__ = function.__doc__
    if sys.version_info >= (3, 14):
        copy.__annotate__ = function.__annotate__
    else:
        copy.__annotations__ = function.__annotations__
    return copy


def _no_match(shape: Shape, given: Any) -> Any:
    """What a rule returns for "no match", as `shape` says: the node that it was `given`, False or None."""
    if shape == INPUT:
        return given
    return False if shape == FALSE else None
