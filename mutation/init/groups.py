"""Gathers the steps that fired into groups: those of one family, and those that one function runs on one kind of IR."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from .entry_keys import work_methods
from .families.family import Family, Tie
from .index import Index, Symbol
from .name_patterns import (
    is_about_passes,
    is_called_pass,
    is_private_method,
    says_it_rewrites,
    says_it_runs_passes,
)
from .observations import PLAIN, Change, Effect, Function
from .roles import Roles
from .steps import Step, in_turn

_MOST_KINDS = 3  # of IR that one family takes; a library of patterns takes anything
_CALLS_TO_SHOW_IDLING = 30
_SHARE_OF_A_FAMILY = 0.25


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
    def is_much_of_its_family(self) -> bool:
        """Whether they are of a family, and more than the odd few among its members, as of many visitors of types."""
        return self.family is not None and self.size >= _SHARE_OF_A_FAMILY * len(self.family.members)

    @property
    def is_inside_an_object(self) -> bool:
        """Whether they are all methods that only their own object calls."""
        return all(step.is_internal for step in self.steps)

    @property
    def only_emits(self) -> bool:
        """Whether several have done nothing but add to the end of what they were given, as emitters do."""
        effects = [ir for step in self.steps for ir in step.irs if ir.effect is not Effect.NONE]
        return self.size > 1 and bool(effects) and all(ir.change is Change.GROWN for ir in effects)

    @property
    def is_never_idle(self) -> bool:
        """Whether they have changed their value in place at each of many calls, as a parser's actions do."""
        effects = [ir.effect for step in self.steps for ir in step.irs]
        return len(effects) >= _CALLS_TO_SHOW_IDLING and all(effect is Effect.CHANGED for effect in effects)

    @property
    def kind(self) -> str:
        """The kind of IR that most of them take."""
        return Counter(step.kind for step in self.steps).most_common(1)[0][0]


class Grouper:
    """Finds the groups of one project."""

    def __init__(self, index: Index, families: Sequence[Family], steps: Sequence[Step], roles: Roles) -> None:
        self._index = index
        self._families = families
        self._steps = steps
        self._roles = roles
        self.refuted: set[Family] = set()  # which were seen at work, and are something else

    def groups(self) -> list[Group]:
        """All the groups, first those of families."""
        return [*self._family_groups, *self._loose_groups()]

    @cached_property
    def _family_groups(self) -> list[Group]:
        """A group for each family in which some members fired that no earlier family has."""
        groups = []
        claimed: set[Step] = set()
        fired = {family: self._fired_in(family) for family in self._families}
        for family in sorted(fired, key=lambda family: self._is_mixin(family, fired[family])):
            steps = [step for step in fired[family] if step not in claimed]
            if not steps or self._fired_only_in_a_branch(family, steps) or not self._is_uniform(family, steps):
                continue
            group = Group(steps, family)
            group.is_named = is_named = self._is_named_family(family, group)
            if group.only_emits and not is_called_pass(family.name):
                self.refuted.add(family)
                continue
            if fronts := self._fronts_of(group):
                self.refuted.add(family)
                group = Group(fronts, is_named=is_about_passes(family.name), is_tied=True)
            if is_named or group.size > 1:
                groups.append(group)
                claimed.update(steps)
        return groups

    def _fired_only_in_a_branch(self, family: Family, fired: Sequence[Step]) -> bool:
        """Whether all that fired under a base such as `Visitor` is under one subclass such as `Transformer`.

        The rest of that family are likely printers and analyses.
        """
        if family.tie is not Tie.BASE or is_about_passes(family.name):
            return False
        classes = {step.receiver for step in fired}
        branches = [each for each in family.members if each in self._index.subclasses and is_about_passes(each.name)]
        return any(classes <= {branch, *self._index.subclasses[branch]} for branch in branches)

    def _is_mixin(self, family: Family, fired: Sequence[Step]) -> bool:
        """Whether the classes under a base all did their work by a method that they have from an unrelated base."""
        if family.tie is not Tie.BASE or is_called_pass(family.name):
            return False
        relatives = {*self._index.lineage(family.holder), *family.members}
        writers = {self._index.owner(step.definition) for step in fired if step.definition}
        return bool(writers) and relatives.isdisjoint(writers)

    def _is_named_family(self, family: Family, group: Group) -> bool:
        """Whether names say that a family consists of passes. One subclass of a `Transformer` may well be a parser."""
        if family.tie is Tie.BASE and all(is_private_method(step.function.short_name) for step in group.steps):
            return is_called_pass(family.name)
        if is_called_pass(family.name) or 2 * sum(map(self._roles.is_named, group.steps)) > len(group.steps):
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
        functions = [step for step in self._steps if not step.function.receiver and self._roles.could_be_pass(step)]
        fronts = {step.function: step for step in functions if len(classes_of.get(step.function, ())) == 1}
        behind = [step for step in group.steps if step.is_called_by_name and step.owners <= fronts.keys()]
        return [step for step in fronts.values() if step.has_fired] if 2 * len(behind) >= len(group.steps) else []

    def _steps_of(self, family: Family) -> list[Step]:
        """The steps of those of a family's members that ran."""
        return [step for member in family.members for step in self._roles.by_symbol.get(member, ())]

    def _fired_in(self, family: Family) -> list[Step]:
        """The steps of a family's members that fired."""
        steps = self._steps_of(family)
        steps += [step for step in self._lambdas if any(_holds(variable, step) for variable in family.variables)]
        fired = [step for step in steps if step.has_fired]
        if family.tie is Tie.HOOK:
            hooks = [step for step in fired if step.function.short_name == family.name and step.place == "self"]
            # One that only changes its own object builds that up, as a constructor does.
            return [step for step in hooks if says_it_rewrites(family.name) or _gives_replacement(step)]
        if family.tie is Tie.BASE:
            fired = [step for step in fired if self._roles.could_be_pass(step) and not step.is_internal]
            return [step for step in fired if not self._roles.delegates(step)]
        if family.tie is Tie.DECORATOR:
            return [step for step in fired if step.place != "self" and not step.makes_something_else]
        usable = [step for step in fired if self._roles.could_be_pass(step) or not step.function.receiver]
        if is_about_passes(family.name):
            return usable
        # A list of another name may be a table of handlers, or hold passes for some other purpose.
        are_run = any(not step.is_called_by_name or family.holder.is_function for step in usable)
        return usable if are_run and in_turn(list(filter(self._roles.could_be_pass, steps))) else []

    @cached_property
    def _lambdas(self) -> list[Step]:
        return [step for step in self._steps if step.definition is None and step.function.short_name == "<lambda>"]

    def _is_uniform(self, family: Family, fired: Sequence[Step]) -> bool:
        """Whether a family's tie has to do with being a pass, unlike a base of all visitors or a cache's decorator."""
        if family.tie is Tie.BASE:
            return self._is_uniform_base(family, fired)
        if family.tie is Tie.LIST and self._holds_printers(family):
            self.refuted.add(family)
            return False
        if family.tie is not Tie.DECORATOR or is_called_pass(family.name):
            return True
        folders = {self._index.package_of(step.definition) for step in fired if step.definition}
        modules = {step.module for step in fired}
        at_home = [
            member
            for member in family.members
            if member.module in modules or is_about_passes(member.module) or self._is_in(member, folders)
        ]
        seen = self._steps_of(family)
        misfits = [step for step in seen if step.makes_something_else or step.place == "self"]
        return 3 * len(at_home) > 2 * len(family.members) and len(misfits) < len(fired)

    def _holds_printers(self, family: Family) -> bool:
        """Whether most members that ran gave only text, as an emitter's handlers do, which may edit a node first."""
        seen = self._steps_of(family)
        printers = [step for step in seen if all(call.result == PLAIN for call in step.calls)]
        return 2 * len(printers) > len(seen) and not is_called_pass(family.name)

    def _is_in(self, symbol: Symbol, folders: set[str]) -> bool:
        folder = self._index.package_of(symbol)
        return folder in folders and "." in folder

    def _is_uniform_base(self, family: Family, fired: Sequence[Step]) -> bool:
        """Whether a base has the method by which these steps work, and few subclasses use it for something else."""
        classes = list(dict.fromkeys(step.receiver for step in fired if step.receiver))
        methods = work_methods(self._index, classes, self._roles.by_symbol)
        if not methods:
            return False
        if not any(self._index.method(family.holder, method) for method in methods):
            writers = [member for member in family.members if any(self._index.method(member, m) for m in methods)]
            is_declared_below = any(
                member in self._index.subclasses and methods[0] in member.methods for member in writers
            )
            if is_declared_below or 2 * len(writers) <= len(family.members):
                return False
        seen = self._steps_of(family)
        seen = [step for step in seen if step.function.short_name in methods]
        if len({step.kind for step in seen}) > _MOST_KINDS and not is_about_passes(family.name):
            self.refuted.add(family)
            return False
        misfits = {step.receiver for step in seen if step.is_unlike(fired)}
        return is_called_pass(family.name) or 3 * len(misfits) <= len(classes)

    def _loose_groups(self) -> Iterator[Group]:
        """The groups of the steps outside families: by who runs them and on what, and for the tests by module too."""
        in_families = {step for group in self._family_groups if group.is_named and group.family for step in group.steps}
        for owner, children in list(self._roles.children.items()):
            by_kind: dict[tuple[str, str], list[Step]] = defaultdict(list)
            for step in children:
                if step.symbol and step.function not in self._roles.carriers and self._roles.stands_alone(step):
                    by_kind[step.kind, "" if owner else step.module].append(step)
            for steps in by_kind.values():
                yield from self._groups_run_by(owner, steps, in_families)

    def _groups_run_by(self, owner: Function | None, steps: list[Step], in_families: set[Step]) -> Iterator[Group]:
        """The groups among the steps that one function runs on one kind of IR: those in turn, and named ones alone."""
        chain = steps
        is_pipeline = is_named = False
        if owner is not None:
            is_pipeline = is_named = says_it_runs_passes(owner.short_name) or self._roles.is_driver(owner)
            if not is_pipeline:
                chain = in_turn(steps)
                is_named = any(step.has_fired and self._roles.is_named(step) and not step.is_internal for step in chain)
        fired = [step for step in steps if step.has_fired and step not in in_families]
        if not is_pipeline or len(steps) == 1:  # one private step is the helper of a pass that is called `optimize`
            fired = [step for step in fired if step.symbol and not step.symbol.is_private]
        if together := [step for step in fired if step in chain]:
            yield Group(together, owner=owner, is_named=is_named)
        if named := [step for step in fired if self._roles.is_named(step) and not step.is_internal]:
            yield Group(named, owner=owner, is_named=True)


def _gives_replacement(step: Step) -> bool:
    return bool(step.effects[Effect.REPLACED] or step.effects[Effect.PICKED])


def _holds(variable: Symbol, step: Step) -> bool:
    """Whether a lambda is written in the value of a variable."""
    first, last = getattr(variable.node, "lineno", 0), getattr(variable.node, "end_lineno", 0)
    return variable.module == step.function.module and first <= step.function.line <= last
