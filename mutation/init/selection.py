"""Tells the passes from all else that was seen to change a value: helpers, wrappers, pipelines, builders, front ends.

Much of a compiler changes what it is given. What marks passes out is their company: several take one IR in turn, or
stand in one family. So steps are judged in groups, and names decide only between groups that behave alike. Of the
steps that remain, one that runs others is a pipeline, and one that runs only inside a pass is its helper.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .entry_keys import work_methods
from .families.family import Family, Tie
from .index import Index, Symbol
from .name_patterns import (
    is_about_analyses,
    is_about_passes,
    is_called_pass,
    is_home_of_passes,
    says_it_reads,
    says_it_rewrites,
    says_it_runs_passes,
)
from .observations import Effect, Function
from .steps import Step, carriers_of

_SEVERAL = 3  # steps that fire, which make a group convincing whatever its names
_MOST_KINDS = 3  # of IR that one family takes; a library of patterns takes anything
_USERS_OF_A_UTILITY = 3


@dataclass(eq=False)
class Group:
    """Steps that stand or fall together: those of a family, or those that one function runs on one kind of IR."""

    steps: list[Step]  # that fired
    family: Family | None = None
    owner: Function | None = None  # without a family, this runs them; None stands for the tests
    is_named: bool = False  # its names say that these are passes
    is_tied: bool = False  # they are no family, but each stands for a member of one

    @property
    def size(self) -> int:
        """How many different functions or classes fired."""
        return len({step.symbol or step.function for step in self.steps})

    @property
    def has_company(self) -> bool:
        """Whether more holds them together than that tests call them."""
        return bool(self.family or self.owner or self.is_tied)

    @property
    def kind(self) -> str:
        """The kind of IR that most of them take."""
        return Counter(step.kind for step in self.steps).most_common(1)[0][0]


@dataclass
class Selection:
    """What the watched calls say of a project."""

    families: list[Family] = field(default_factory=list)  # that consist of passes
    loose: list[Step] = field(default_factory=list)  # the passes that fired, and are in none of those
    passes: list[Step] = field(default_factory=list)  # all that fired
    runners: list[Step] = field(default_factory=list)  # which change an IR only by running passes on it
    delegating: list[Step] = field(default_factory=list)  # the methods that hand their IR on to other objects
    refuted: set[Family] = field(default_factory=set)  # which were seen at work, and are something else


class Selector:
    """Makes the selection for one project."""

    def __init__(self, index: Index, families: Sequence[Family], steps: Sequence[Step], driver: Symbol | None) -> None:
        """With a `driver`, the `steps` are those that ran under it, and its own need no further proof."""
        self._index = index
        self._families = families
        self._steps = steps
        self._driver = driver
        self._refuted: set[Family] = set()
        self._by_symbol = steps_by_symbol(steps)
        self._children: dict[Function | None, list[Step]] = defaultdict(list)
        for step in filter(self._could_be_pass, steps):
            for owner in step.owners - {step.function}:
                self._children[owner].append(step)

    def select(self) -> Selection:
        """The passes that were seen to fire, their families, and the functions that run them."""
        groups = self._convincing([*self._family_groups, *self._loose_groups()])
        candidates = list(dict.fromkeys(step for group in groups for step in group.steps))
        families = {step: group.family for group in groups if group.family for step in group.steps}
        runners = [step for step in self._steps if self._runs_passes(step, set(candidates), families)]
        outer = {step.function for step in candidates if step not in runners}
        passes = [step for step in candidates if step not in runners and not step.runs_only_inside(outer)]
        chosen = [group for group in groups if group.family and self._stands(group, passes, runners)]
        members = [step for group in chosen for step in group.steps if step not in runners]
        loose = self._on_main_irs([step for step in passes if step not in families], members)
        self._refuted.update(group.family for group in groups if group.family and group not in chosen)
        chosen_families = [group.family for group in chosen if group.family]
        fired = [*members, *loose]
        outermost = [step for step in runners if not step.runs_only_inside({each.function for each in fired})]
        delegating = [step for step in self._steps if step.receiver and self._delegates(step)]
        return Selection(chosen_families, loose, fired, outermost, delegating, self._refuted)

    # Single steps

    def _could_be_pass(self, step: Step) -> bool:
        """Whether a step treats a value as a pass does, if it fires, and is no method of that value's own class."""
        if step.place == "self" or step.builds_nodes or step.makes_something_else:
            return False
        if not step.function.receiver:
            return not says_it_reads(step.function.short_name)
        if step.receiver is None:  # a test's own class
            return False
        lineage = {holder.reference for holder in self._index.lineage(step.receiver)}
        is_own_method = step.kind in lineage or not lineage.isdisjoint(self._evident_irs)
        name = step.function.short_name
        return not is_own_method and (name.startswith("visit") or not says_it_reads(name))

    @cached_property
    def _evident_irs(self) -> set[str]:
        """The kinds of value of which several plain functions return new versions."""
        counts = Counter(
            step.kind for step in self._steps if not step.function.receiver and step.effects[Effect.REPLACED]
        )
        return {kind for kind, number in counts.items() if number >= _SEVERAL}

    @cached_property
    def _carriers(self) -> set[Function]:
        """The functions that run whatever pass they are handed: wrappers, walkers, patterns and managers."""
        carriers: set[Function] = set()
        for step in self._steps:
            if step.has_fired and not step.is_internal and not step.makes_something_else and step.place != "self":
                for call in step.calls:
                    carriers.update(set(carriers_of(call)) - {step.function})
        return carriers

    @cached_property
    def _managers(self) -> set[Function]:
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

    def _is_named(self, step: Step) -> bool:
        name = (step.symbol or step.function).short_name
        is_home = is_home_of_passes(step.module)
        return is_called_pass(name) or ((is_home or says_it_rewrites(name)) and not is_about_analyses(step.module))

    # Groups

    @cached_property
    def _family_groups(self) -> list[Group]:
        """A group for each family in which some members fired that no earlier family has."""
        groups = []
        claimed: set[Step] = set()
        for family in self._families:
            steps = [step for step in self._fired_in(family) if step not in claimed]
            if not steps or not self._is_uniform(family, steps):
                continue
            group = Group(steps, family)
            group.is_named = is_named = self._is_named_family(family, group)
            if fronts := self._fronts_of(group):
                self._refuted.add(family)
                group = Group(fronts, is_named=is_about_passes(family.name), is_tied=True)
            if is_named or group.size > 1:
                groups.append(group)
                claimed.update(steps)
        return groups

    def _is_named_family(self, family: Family, group: Group) -> bool:
        """Whether names say that a family consists of passes. One subclass of a `Transformer` may well be a parser."""
        if is_called_pass(family.name) or 2 * sum(map(self._is_named, group.steps)) > len(group.steps):
            return True
        has_fitting_name = is_about_passes(family.name) or says_it_rewrites(family.name)
        return has_fitting_name and (family.tie is not Tie.BASE or group.size > 1)

    def _fronts_of(self, group: Group) -> list[Step]:
        """The functions that stand for the classes of a family, as `def fold(ir): return Folder().visit(ir)` does.

        There are none unless at least half of the classes are used only so, each by a function of its own.
        """
        if group.family is None or group.family.tie is not Tie.BASE or is_called_pass(group.family.name):
            return []
        classes_of: dict[Function | None, set[Symbol | None]] = defaultdict(set)
        for step in group.steps:
            for owner in step.owners:
                classes_of[owner].add(step.receiver)
        functions = [step for step in self._steps if not step.function.receiver and self._could_be_pass(step)]
        fronts = {step.function: step for step in functions if len(classes_of.get(step.function, ())) == 1}
        behind = [step for step in group.steps if step.is_called_by_name and step.owners <= fronts.keys()]
        return [step for step in fronts.values() if step.has_fired] if 2 * len(behind) >= len(group.steps) else []

    def _fired_in(self, family: Family) -> list[Step]:
        """The steps of a family's members that fired."""
        steps = [step for member in family.members for step in self._by_symbol.get(member, ())]
        steps += [step for step in self._lambdas if any(_holds(variable, step) for variable in family.variables)]
        fired = [step for step in steps if step.has_fired]
        if family.tie is Tie.HOOK:
            return [step for step in fired if step.function.short_name == family.name and step.place == "self"]
        if family.tie is Tie.BASE:
            fired = [step for step in fired if self._could_be_pass(step) and not step.is_internal]
            return [step for step in fired if not self._delegates(step)]
        if family.tie is Tie.DECORATOR:
            return [step for step in fired if step.place != "self" and not step.makes_something_else]
        usable = [step for step in fired if self._could_be_pass(step) or not step.function.receiver]
        if is_about_passes(family.name):
            return usable
        # A list of another name may be a table of handlers, or hold passes for some other purpose.
        are_run = any(not step.is_called_by_name or family.holder.is_function for step in usable)
        return usable if are_run and _in_turn(list(filter(self._could_be_pass, steps))) else []

    @cached_property
    def _lambdas(self) -> list[Step]:
        return [step for step in self._steps if step.definition is None and step.function.short_name == "<lambda>"]

    def _delegates(self, step: Step) -> bool:
        """Whether a method only has others do its work, as that of a sequence of passes or of a pattern does."""
        if step.function in self._carriers or step.function in self._managers:
            return True
        relatives = set(self._index.ancestors(step.receiver)) if step.receiver else set()
        for child in self._children[step.function]:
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

    def _is_uniform(self, family: Family, fired: Sequence[Step]) -> bool:
        """Whether a family's tie has to do with being a pass, unlike a base of all visitors or a cache's decorator."""
        if family.tie is Tie.BASE:
            return self._is_uniform_base(family, fired)
        if family.tie is not Tie.DECORATOR or is_called_pass(family.name):
            return True
        folders = {self._index.package_of(step.definition) for step in fired if step.definition}
        modules = {step.module for step in fired}
        at_home = [
            member
            for member in family.members
            if member.module in modules or is_about_passes(member.module) or self._is_in(member, folders)
        ]
        seen = [step for member in family.members for step in self._by_symbol.get(member, ())]
        misfits = [step for step in seen if step.makes_something_else or step.place == "self"]
        return 3 * len(at_home) > 2 * len(family.members) and len(misfits) < len(fired)

    def _is_in(self, symbol: Symbol, folders: set[str]) -> bool:
        folder = self._index.package_of(symbol)
        return folder in folders and "." in folder

    def _is_uniform_base(self, family: Family, fired: Sequence[Step]) -> bool:
        """Whether a base has the method by which these steps work, and few subclasses use it for something else."""
        classes = list(dict.fromkeys(step.receiver for step in fired if step.receiver))
        methods = work_methods(self._index, classes, self._by_symbol)
        if not methods:
            return False
        if not any(self._index.method(family.holder, method) for method in methods):
            writers = [member for member in family.members if any(self._index.method(member, m) for m in methods)]
            is_declared_below = any(
                member in self._index.subclasses and methods[0] in member.methods for member in writers
            )
            if is_declared_below or 2 * len(writers) <= len(family.members):
                return False
        seen = [step for member in family.members for step in self._by_symbol.get(member, ())]
        seen = [step for step in seen if step.function.short_name in methods]
        if len({step.kind for step in seen}) > _MOST_KINDS and not is_about_passes(family.name):
            self._refuted.add(family)
            return False
        misfits = {step.receiver for step in seen if step.makes_something_else}
        return is_called_pass(family.name) or 3 * len(misfits) <= len(classes)

    def _loose_groups(self) -> Iterator[Group]:
        """The groups of the steps outside families: by who runs them and on what, and for the tests by module too."""
        in_families = {step for group in self._family_groups if group.is_named and group.family for step in group.steps}
        for owner, children in list(self._children.items()):
            by_kind: dict[tuple[str, str], list[Step]] = defaultdict(list)
            for step in children:
                if step.symbol and step.function not in self._carriers and self._stands_alone(step):
                    by_kind[step.kind, "" if owner else step.module].append(step)
            for steps in by_kind.values():
                yield from self._groups_run_by(owner, steps, in_families)

    def _stands_alone(self, step: Step) -> bool:
        """Whether a step could be a pass outside any family. A method could if its object is made just to run it."""
        if step.definition in self._machinery:
            return False
        if step.receiver is None or step.is_internal:
            return True
        methods = [other for other in self._by_symbol[step.receiver] if not other.is_internal]
        is_made_for_it = any(call.named_by is not None for call in step.calls) or self._is_named(step)
        name = step.receiver.short_name
        return (is_made_for_it and len(methods) <= 1) or says_it_rewrites(name) or is_called_pass(name)

    @cached_property
    def _machinery(self) -> set[Symbol]:
        """What the wrappers and walkers between a pipeline and its passes use for their own work."""
        wrappers: set[Symbol | None] = set()
        for step in self._steps:
            for call in step.calls if step.has_fired else ():
                if call.named_by is not None and call.named_by < len(call.callers):
                    wrappers.update(self._index.symbol(each.module, each.name) for each in carriers_of(call))
        named_ones = {symbol for symbol in wrappers if symbol and not says_it_runs_passes(symbol.short_name)}
        return {
            helper
            for helper in self._index.helpers_of(named_ones)
            if any(helper.module == each.module for each in named_ones)
        }

    def _groups_run_by(self, owner: Function | None, steps: list[Step], in_families: set[Step]) -> Iterator[Group]:
        """The groups among the steps that one function runs on one kind of IR: those in turn, and named ones alone."""
        chain = _in_turn(steps) if owner else steps
        is_pipeline = owner is not None and (says_it_runs_passes(owner.short_name) or self._is_driver(owner))
        if is_pipeline:
            chain = steps
        is_named = is_pipeline or (owner is not None and any(step.has_fired and self._is_named(step) for step in chain))
        fired = [step for step in steps if step.has_fired and step not in in_families]
        if not is_pipeline:
            fired = [step for step in fired if step.symbol and not step.symbol.is_private]
        if together := [step for step in fired if step in chain]:
            yield Group(together, owner=owner, is_named=is_named)
        if named := [step for step in fired if self._is_named(step) and not step.is_internal]:
            yield Group(named, owner=owner, is_named=True)

    def _is_driver(self, function: Function) -> bool:
        return self._driver is not None and (function.module, function.name) == (self._driver.module, self._driver.name)

    def _convincing(self, groups: Sequence[Group]) -> list[Group]:
        """The groups that are taken for passes, by their size, and by their names where sizes do not tell.

        Without a fitting name, a group must have several steps, and either the IR of a named group or as many steps.
        If no name fits at all, the largest group says what the IR is.
        """
        named = [group for group in groups if group.is_named]
        others = [group for group in groups if not group.is_named]
        if not named:
            best = max(others, key=lambda group: (group.size, group.has_company), default=None)
            return [group for group in others if best and group.kind == best.kind and group.size >= min(2, best.size)]
        kinds = {group.kind for group in named if ":" in group.kind}
        largest = max(group.size for group in named)
        several = [group for group in others if group.size >= _SEVERAL and group.has_company]
        return named + [group for group in several if group.size > largest or (group.kind in kinds and group.owner)]

    # Nesting

    def _runs_passes(self, step: Step, candidates: set[Step], families: dict[Step, Family]) -> bool:
        """Whether a step is a pipeline or a stage of one, and not a pass with helpers."""
        if self._is_driver(step.function) or step.function in self._managers:
            return True
        family = families.get(step)
        if family and family.tie is not Tie.DECORATOR:  # it stands among passes, even if it runs some
            return False
        children = [child for child in self._children[step.function] if child.function not in self._carriers]
        passes = [child for child in children if child in candidates and not self._is_utility(child, families)]
        registered = [child for child in passes if child in families and families[child].tie is not Tie.BASE]
        if len({child.symbol or child for child in registered}) > 1:
            return True
        classes = [child for child in passes if child in families and families[child].tie is Tie.BASE]
        handed = {child.symbol for child in classes if not child.is_called_by_name}
        if not family and (len(handed) > 1 or len({child.symbol for child in classes}) > _SEVERAL):
            return True
        alike = [child for child in children if child.kind == step.kind]
        elsewhere = {child.symbol for child in passes if child in alike and child.module != step.module}
        if len(elsewhere) >= (_SEVERAL if family else 2):
            return True
        if family or not alike:
            return False
        public = [child for child in _in_turn(alike) if child.symbol and not child.symbol.is_private]
        name = step.function.short_name
        if says_it_runs_passes(name) and step.symbol and not step.symbol.is_private:
            return len(alike) > 1 or bool(passes and "_" not in name)
        if says_it_rewrites(name) or step.function.receiver:
            return False
        if step.owners == {None}:
            return len([child for child in public if child in passes]) > 1
        return len(public) >= _SEVERAL and not is_about_passes(step.module)

    def _is_utility(self, step: Step, families: dict[Step, Family]) -> bool:
        """Whether so many functions use a step that it is what passes are made of, as one that rebuilds a graph is."""
        return step not in families and len(step.owners - {None}) >= _USERS_OF_A_UTILITY

    def _stands(self, group: Group, passes: Sequence[Step], runners: Sequence[Step]) -> bool:
        """Whether a family consists of passes, and not of the visitors or handlers that passes use."""
        assert group.family
        steps = [step for step in group.steps if step not in runners]
        is_registered = group.family.tie in (Tie.TABLE, Tie.HOOK) or is_about_passes(group.family.name)
        is_enough = group.family.tie is not Tie.BASE or group.size >= _SEVERAL
        if steps and (is_called_pass(group.family.name) or (is_registered and is_enough)):
            return True
        return bool(steps) and 2 * sum(step in passes for step in steps) >= len(steps)

    def _on_main_irs(self, loose: Sequence[Step], members: Sequence[Step]) -> list[Step]:
        """The loose passes, without any that is alone in taking its kind of value while many take another."""
        counts = Counter(step.kind for step in (*loose, *members))
        fewest = 2 if max(counts.values(), default=0) >= _SEVERAL else 1
        return [step for step in loose if counts[step.kind] >= fewest]


def steps_by_symbol(steps: Iterable[Step]) -> dict[Symbol, list[Step]]:
    """The steps of each function, method and class."""
    by_symbol = defaultdict(list)
    for step in steps:
        for symbol in filter(None, (step.definition, step.receiver)):
            by_symbol[symbol].append(step)
    return dict(by_symbol)


def _in_turn(steps: Sequence[Step]) -> list[Step]:
    """Those of the steps that have had their IR from another of them, or have handed it on to one."""
    functions = {step.function for step in steps}
    givers = {function for step in steps for function in step.predecessors}
    return [step for step in steps if step.function in givers or not functions.isdisjoint(step.predecessors)]


def _holds(variable: Symbol, step: Step) -> bool:
    """Whether a lambda is written in the value of a variable."""
    first, last = getattr(variable.node, "lineno", 0), getattr(variable.node, "end_lineno", 0)
    return variable.module == step.function.module and first <= step.function.line <= last
