"""Sums the watched calls up into *steps*: functions and methods that were given something that may be an IR."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from .index import Index, Symbol
from .name_patterns import is_about_utilities, is_beside_the_ir, says_it_rewrites
from .observations import FLAG, NOTHING, PLAIN, Argument, Call, Effect, Function, is_a_class

_SHARE_OF_A_CONSTRUCTOR = 0.25  # of its calls, in which the result holds the argument
USERS_OF_A_UTILITY = 3
_TIMES_AS_OFTEN = 3  # that a function returns another class as it hands its IR back, if that is mere chance


@dataclass(eq=False)
class Step:
    """One function, or one method on the objects of one class, with all its calls that were looked at."""

    function: Function
    calls: list[Call]
    definition: Symbol | None  # a lambda has none
    receiver: Symbol | None  # the class of its `self`, if the project defines that

    @property
    def symbol(self) -> Symbol | None:
        """What a configuration would name: its class if others call it on such an object, and else itself."""
        return self.receiver if self.function.receiver and not self.is_internal else self.definition

    @property
    def module(self) -> str:
        """Where its class is, or else where it is itself."""
        return (self.receiver or self.function).module

    @cached_property
    def is_internal(self) -> bool:
        """Whether only other methods of its object call it."""
        return all(call.is_internal for call in self.calls)

    @cached_property
    def place(self) -> str:
        """Where its IR is, as the key `ir` would say it.

        That is what it hands back, or else what it changes. A context changes too, so a name decides between two such.
        """
        arguments: dict[str, list[Argument]] = defaultdict(list)
        for call in self.calls:
            for argument in call.arguments:
                arguments[argument.place].append(argument)

        def merit(place: str) -> tuple[bool, bool, bool, bool, int]:
            effects = [argument.effect for argument in arguments[place]]
            is_handed_back = Effect.REPLACED in effects or Effect.KEPT in effects
            work = sum(effect.is_work for effect in effects)
            is_likely = place != "self" and not is_beside_the_ir(arguments[place][0].name)
            return is_handed_back, is_likely and work > 0, is_likely, place != "self", work

        return max(arguments, key=merit)

    @cached_property
    def irs(self) -> list[Argument]:
        """What each call had at its `place`."""
        return [argument for call in self.calls for argument in call.arguments if argument.place == self.place]

    @cached_property
    def kind(self) -> str:
        """The kind of IR that it is given most often."""
        return Counter(ir.kind for ir in self.irs).most_common(1)[0][0]

    @cached_property
    def effects(self) -> Counter[Effect]:
        """How many calls had each effect on their IR."""
        return Counter(ir.effect for ir in self.irs)

    @cached_property
    def has_fired(self) -> bool:
        """Whether it has changed its IR or returned another. A rule may return a part, as for `x + 0`."""
        if any(effect.is_work for effect in self.effects):
            return True
        has_declined = any(call.result == NOTHING for call in self.calls) or bool(self.effects[Effect.KEPT])
        is_rule = has_declined or not self.is_called_by_name
        return is_rule and bool(self.effects[Effect.PICKED])

    @cached_property
    def has_worked_silently(self) -> bool:
        """Whether it has changed its IR in place, in a call that gave no replacement but None, a flag or the IR."""
        for call in self.calls:
            changed = [each for each in call.arguments if each.place == self.place and each.effect is Effect.CHANGED]
            if changed and (call.result in (NOTHING, FLAG) or changed[0].is_returned):
                return True
        return False

    @cached_property
    def has_returned_a_copy(self) -> bool:
        """Whether it has returned a new IR that equals the one it was given, as a pass does that rebuilds all."""
        return any(ir.effect is Effect.KEPT and not ir.is_returned for ir in self.irs)

    @cached_property
    def is_called_by_name(self) -> bool:
        """Whether its direct caller has always named it, so that it came out of no list and through no wrapper."""
        return all(call.named_by == 0 for call in self.calls)

    @cached_property
    def makes_something_else(self) -> bool:
        """Whether it returns what is no version of its IR, as an analysis, a printer and a lowering do."""
        others = self._calls_with_other_results
        if not others:
            return False
        if handed_back := self.effects[Effect.REPLACED] + self.effects[Effect.KEPT]:
            # If it mostly returns another class, a rare result that looks like its argument is chance.
            return sum(is_a_class(call.result) for call in others) > _TIMES_AS_OFTEN * handed_back
        # A pass that works in place may report what it did. A printer may fill a cache, and always returns its text.
        is_printer = len(others) == len(self.calls) and all(call.result in (PLAIN, "list") for call in others)
        at_work = [call for call in others if any(each.effect is Effect.CHANGED for each in call.arguments)]
        fewest = 1 if self.function.receiver else len(others) // 2 + 1  # the method of a rule declines most nodes
        return is_printer or len(at_work) < fewest

    @property
    def _calls_with_other_results(self) -> list[Call]:
        """Its calls that returned neither its kind of IR, nor a flag, nor None."""
        return [call for call in self.calls if call.result not in (NOTHING, FLAG, self.kind)]

    def is_unlike(self, passes: Iterable["Step"]) -> bool:
        """Whether it returns neither its IR nor what these passes return from a method of the same name.

        An idle pass that returns a report looks like an analysis, until a sibling is seen to fire and do the same.
        """
        namesakes = [each for each in passes if each.function.short_name == self.function.short_name]
        reports = {call.result for namesake in namesakes for call in namesake.calls}
        return self.makes_something_else and any(call.result not in reports for call in self._calls_with_other_results)

    @cached_property
    def builds_nodes(self) -> bool:
        """Whether it makes an IR out of parts: its result holds its argument, or it takes several of one kind."""
        if self.effects[Effect.WRAPPED] > _SHARE_OF_A_CONSTRUCTOR * len(self.irs):
            return True
        # Any two lists are of one kind, and the method of a pass often gets a graph with one of its parts.
        if not is_a_class(self.kind) or self.function.receiver:
            return False
        with_operands = [call for call in self.calls if _has_operands(call, self.kind)]
        return 2 * len(with_operands) > len(self.calls)

    @cached_property
    def owners(self) -> set[Function | None]:
        """The functions that run it, past any wrappers. None stands for a test."""
        return {owner_of(call) for call in self.calls}

    @cached_property
    def is_a_utility(self) -> bool:
        """Whether it lies among shared helpers, several functions use it, and it is not named like a pass."""
        is_widely_used = len(self.owners - {None, self.function}) >= USERS_OF_A_UTILITY
        return is_widely_used and is_about_utilities(self.module) and not says_it_rewrites(self.function.short_name)

    def runs_only_inside(self, functions: Set[Function]) -> bool:
        """Whether another of these functions was on the stack at each of its calls.

        A helper that is private, or lies among utilities, may have unit tests of its own. Their calls do not count.
        """
        others = functions - {self.function}
        by_the_project = [call for call in self.calls if call.callers]
        is_helper = (self.symbol is not None and self.symbol.is_private) or is_about_utilities(self.module)
        calls = by_the_project if is_helper and by_the_project else self.calls
        return all(not others.isdisjoint(call.callers) for call in calls)

    @cached_property
    def predecessors(self) -> set[Function]:
        """The functions from which it has had its IR."""
        return {ir.came_from for ir in self.irs if ir.came_from} - {self.function}


def _has_operands(call: Call, kind: str) -> bool:
    """Whether a call takes several values of this kind alike. A list of blocks and the entry block are not alike."""
    shapes = Counter(argument.is_collection for argument in call.arguments if argument.kind == kind)
    return any(number > 1 for number in shapes.values())


def is_defined_by(function: Function, symbol: Symbol) -> bool:
    """Whether a function that was seen to run is this definition in the source."""
    return (function.module, function.name) == (symbol.module, symbol.name)


def owner_of(call: Call) -> Function | None:
    """The function that had this call made, past any wrappers. None stands for a test."""
    position = call.named_by or 0
    return call.callers[position] if position < len(call.callers) else None


def carriers_of(call: Call) -> Iterator[Function]:
    """The functions that were handed the called one and ran it for someone else, as a wrapper or a manager does."""
    if call.named_by is not None:
        yield from call.callers[: call.named_by]
    elif not call.function.receiver:
        yield from call.callers[:1]


def steps_of(calls: Iterable[Call], index: Index) -> list[Step]:
    """A step for each function among the calls, in the order in which they were first seen."""
    by_function: dict[Function, list[Call]] = defaultdict(list)
    for call in calls:
        by_function[call.function].append(call)
    steps = []
    for function, own_calls in by_function.items():
        module, _, name = function.receiver.partition(":")
        receiver = index.symbol(module, name)
        steps.append(Step(function, own_calls, index.symbol(function.module, function.name), receiver))
    return steps


def steps_by_symbol(steps: Iterable[Step]) -> dict[Symbol, list[Step]]:
    """The steps of each function, method and class."""
    by_symbol = defaultdict(list)
    for step in steps:
        for symbol in filter(None, (step.definition, step.receiver)):
            by_symbol[symbol].append(step)
    return dict(by_symbol)


def in_turn(steps: Sequence[Step]) -> list[Step]:
    """Those of the steps that have had their IR from another of them, or have handed it on to one."""
    functions = {step.function for step in steps}
    givers = {function for step in steps for function in step.predecessors}
    return [step for step in steps if step.function in givers or not functions.isdisjoint(step.predecessors)]
