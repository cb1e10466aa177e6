"""Says what a single step is by what it was seen to do: a possible pass, a carrier, a manager or a part of the IR."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from .families.family import Family, Tie
from .index import Index, Symbol
from .name_patterns import (
    is_about_analyses,
    is_about_passes,
    is_called_pass,
    is_home_of_passes,
    is_query_method,
    says_it_reads,
    says_it_rewrites,
    says_it_runs_passes,
)
from .observations import Effect, Function
from .steps import Step, carriers_of, is_defined_by, steps_by_symbol
from .wrappers import runs_what_it_is_made_of

_EVIDENCE_OF_AN_IR = 3  # functions or classes that return new values of its kind


class Roles:
    """The questions about single steps, for all the steps of one project."""

    def __init__(self, index: Index, families: Sequence[Family], steps: Sequence[Step], driver: Symbol | None) -> None:
        self._index = index
        self._families = families
        self._steps = steps
        self._driver = driver
        self.by_symbol = steps_by_symbol(steps)
        # The possible passes that each function runs. None stands for the tests.
        self.children: dict[Function | None, list[Step]] = defaultdict(list)
        for step in filter(self.could_be_pass, steps):
            for owner in step.owners - {step.function}:
                self.children[owner].append(step)

    def could_be_pass(self, step: Step) -> bool:
        """Whether a step treats a value as a pass does, if it fires, and is no method of that value's own class."""
        if step.place == "self" or step.builds_nodes or step.makes_something_else or step.is_a_utility:
            return False
        if self._serves_passes(step):
            return False
        if not step.function.receiver:
            return True
        if step.receiver is None:  # a test's own class
            return False
        return not runs_what_it_is_made_of(self._index, step.receiver)

    def _serves_passes(self, step: Step) -> bool:
        """Whether a step is what any pass may call on its way: a query, or a method of the IR itself."""
        name = step.function.short_name
        is_query = is_query_method(name) if step.function.receiver else says_it_reads(name)
        if is_query:
            return True
        classes = self._index.lineage(step.receiver) if step.receiver else []
        lineage = {holder.reference for holder in classes}
        return step.kind in lineage or not lineage.isdisjoint(self._evident_irs)

    @cached_property
    def _evident_irs(self) -> set[str]:
        """The kinds of value of which several plain functions return new versions, or several of its own classes do."""
        counts = Counter(
            step.kind for step in self._steps if not step.function.receiver and step.effects[Effect.REPLACED]
        )
        makers = {(kind, step.receiver) for step in self._steps if (kind := self._own_kind_made_by(step))}
        own_counts = Counter(kind for kind, _ in makers)
        return {kind for kind, number in (counts | own_counts).items() if number >= _EVIDENCE_OF_AN_IR}

    def _own_kind_made_by(self, step: Step) -> str | None:
        """The kind of a method's object, if it returns other such objects, as a node that lowers itself does."""
        if step.receiver is None or step.effects[Effect.KEPT]:
            return None
        lineage = self._index.lineage(step.receiver)
        if any(is_about_passes(holder.name) for holder in lineage):  # a pass may copy itself, or list those it needs
            return None
        results = {call.result for call in step.calls}
        return next((holder.reference for holder in lineage if holder.reference in results), None)

    @cached_property
    def _at_work(self) -> list[Step]:
        """The steps that fired, without those that only serve passes.

        Otherwise any function that calls a node's method, and does not name its class, would look like a carrier.
        """
        return [step for step in self._steps if step.has_fired and not self._serves_passes(step)]

    @cached_property
    def carriers(self) -> dict[Function, set[Step]]:
        """The functions that run whatever pass they are handed, with those: wrappers, walkers, patterns, managers."""
        carriers: dict[Function, set[Step]] = defaultdict(set)
        for step in self._at_work:
            if not step.is_internal and not step.makes_something_else and step.place != "self":
                for carrier in {each for call in step.calls for each in carriers_of(call)} - {step.function}:
                    carriers[carrier].add(step)
        return dict(carriers)

    @cached_property
    def managers(self) -> set[Function]:
        """The methods of other classes under which several subclasses of a `Pass` ran, without being named there."""
        bases = [family for family in self._families if family.tie is Tie.BASE and is_called_pass(family.name)]
        classes = {member.reference for family in bases for member in family.members}
        under: dict[Function, set[str]] = defaultdict(set)
        for step in self._steps:
            for call in step.calls if step.function.receiver in classes else ():
                for caller in call.callers[: call.named_by]:
                    under[caller].add(step.function.receiver)
        others = (caller for caller in under if caller.receiver and caller.receiver not in classes)
        return {caller for caller in others if len(under[caller]) > 1}

    def is_named(self, step: Step) -> bool:
        """Whether a step's name, or that of its module, says that it is a pass."""
        name = (step.symbol or step.function).short_name
        is_home = is_home_of_passes(step.module)
        return is_called_pass(name) or ((is_home or says_it_rewrites(name)) and not is_about_analyses(step.module))

    def delegates(self, step: Step) -> bool:
        """Whether a method only has others do its work, as that of a sequence of passes or of a pattern does."""
        carried = self.carriers.get(step.function, ())
        if step.function in self.managers or not all(_is_own_handler(each, step) for each in carried):
            return True
        relatives = set(self._index.ancestors(step.receiver)) if step.receiver else set()
        for child in self.children[step.function]:
            is_handed = not child.is_internal and any(call.named_by is None for call in child.calls)
            is_alike = child.function.short_name == step.function.short_name
            if (
                is_handed
                and is_alike
                and child.receiver
                and not relatives.isdisjoint(self._index.ancestors(child.receiver))
            ):
                return True
        return False

    def stands_alone(self, step: Step) -> bool:
        """Whether a step could be a pass outside any family. A method could if its object is made just to run it."""
        if step.definition in self._machinery:
            return False
        if step.receiver is None or step.is_internal:
            return True
        methods = [other for other in self.by_symbol[step.receiver] if not other.is_internal]
        is_made_for_it = any(call.named_by is not None for call in step.calls) or self.is_named(step)
        name = step.receiver.short_name
        return (is_made_for_it and len(methods) <= 1) or says_it_rewrites(name) or is_called_pass(name)

    @cached_property
    def _machinery(self) -> set[Symbol]:
        """What the wrappers and walkers between a pipeline and its passes use for their own work."""
        wrappers: set[Symbol | None] = set()
        for step in self._at_work:
            for call in step.calls:
                if call.named_by is not None and call.named_by < len(call.callers):
                    wrappers.update(self._index.symbol(each.module, each.name) for each in carriers_of(call))
        named_ones = {symbol for symbol in wrappers if symbol and not says_it_runs_passes(symbol.short_name)}
        return {
            helper
            for helper in self._index.helpers_of(named_ones)
            if any(helper.module == each.module for each in named_ones)
        }

    def is_driver(self, function: Function) -> bool:
        """Whether this is the function that `--from` names."""
        return self._driver is not None and is_defined_by(function, self._driver)


def _is_own_handler(step: Step, method: Step) -> bool:
    """Whether a step is a private function beside the class of a method, such as an item of its table of cases."""
    is_private_function = step.definition is not None and step.definition.is_private and step.definition.is_top_level
    return is_private_function and step.module == method.module
