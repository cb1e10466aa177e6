"""Tells the passes from all else that was seen to change a value: helpers, wrappers, pipelines, builders, front ends.

Much of a compiler changes what it is given. What marks passes out is their company: several take one IR in turn, or
stand in one family. So steps are judged in groups, and names decide only between groups that behave alike. Of the
steps that remain, one that runs others is a pipeline, and one that runs only inside a pass is its helper.
"""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from .families.family import Family, Tie
from .groups import Group, Grouper
from .index import Index, Symbol
from .name_patterns import is_about_passes, is_called_pass, says_it_rewrites, says_it_runs_passes
from .observations import Effect, is_a_class
from .roles import Roles
from .steps import USERS_OF_A_UTILITY, Step, in_turn

_SEVERAL = 3  # steps that fire, which make a group convincing whatever its names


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
        self._roles = Roles(index, families, steps, driver)
        self._grouper = Grouper(index, families, steps, self._roles)

    def select(self) -> Selection:
        """The passes that were seen to fire, their families, and the functions that run them."""
        groups = self._convincing(self._grouper.groups())
        candidates = list(dict.fromkeys(step for group in groups for step in group.steps))
        families = {step: group.family for group in groups if group.family for step in group.steps}
        runners = [step for step in self._steps if self._runs_passes(step, set(candidates), families)]
        outer = {step.function for step in candidates if step not in runners}
        passes = [step for step in candidates if step not in runners and not step.runs_only_inside(outer)]
        chosen = [group for group in groups if group.family and self._stands(group, passes, runners)]
        members = [step for group in chosen for step in group.steps if step not in runners]
        loose = self._on_main_irs([step for step in passes if step not in families], members)
        refuted = self._grouper.refuted | {group.family for group in groups if group.family and group not in chosen}
        chosen_families = [group.family for group in chosen if group.family]
        fired = [*members, *loose]
        outermost = [step for step in runners if not step.runs_only_inside({each.function for each in fired})]
        delegating = [step for step in self._steps if step.receiver and self._roles.delegates(step)]
        return Selection(chosen_families, loose, fired, outermost, delegating, refuted)

    def _convincing(self, groups: Sequence[Group]) -> list[Group]:
        """The groups that are taken for passes, by their size, and by their names where sizes do not tell.

        Every named group counts. So does one of several steps that a function runs on their IR, or that outnumbers
        them, unless it looks like a heap of helpers beside several named passes. Beside those, single functions that
        are tested like passes count too. If no name fits at all, the largest group says what the IR is.
        """
        named = [group for group in groups if group.is_named]
        others = [group for group in groups if not group.is_named and not group.only_emits]
        if not named:
            return self._like_the_largest(others)
        counts = _passes_by_kind(named)
        most = max(counts.values())
        kinds = {kind for kind, number in counts.items() if is_a_class(kind) and number >= min(2, most)}
        largest = max(group.size for group in named)
        several = [group for group in others if group.size >= _SEVERAL and group.has_company]
        several = [group for group in several if not group.is_never_idle]
        if any(group.family and group.size >= _SEVERAL for group in named):
            # The methods by which one object does its job, as an emitter's, do not outweigh such a family by number.
            several = [group for group in several if group.kind in kinds or not group.is_inside_an_object]
        # Passes that the tests call one by one are many small groups, which together outweigh some function's steps.
        unnamed = []
        for group in several:
            size_to_beat = largest if group.is_much_of_its_family else most
            is_run_on_their_ir = group.owner is not None and group.kind in kinds
            may_outnumber = most < _SEVERAL or group.kind in kinds or _is_close_family_on_an_ir(group)
            if is_run_on_their_ir or (may_outnumber and group.size > size_to_beat):
                unnamed.append(group)
        return named + unnamed + (_tested_like_passes(others, kinds) if most >= _SEVERAL else [])

    def _like_the_largest(self, groups: Sequence[Group]) -> list[Group]:
        """The groups that are taken for passes where no name fits: the largest, and others on its kind of IR."""
        if any(family.tie is Tie.BASE and is_called_pass(family.name) for family in self._families):
            # The sample has missed the subclasses of a `Pass`, and must do better than a stray call to add to them.
            groups = [group for group in groups if group.size >= _SEVERAL and group.has_company]
        if not groups:
            return []
        best = max(groups, key=lambda group: (group.size, group.has_company))
        fewest = min(2, best.size)
        return [group for group in groups if group.kind == best.kind and group.size >= fewest]

    # Nesting

    def _runs_passes(self, step: Step, candidates: set[Step], families: dict[Step, Family]) -> bool:
        """Whether a step is a pipeline or a stage of one, and not a pass with helpers."""
        if self._roles.is_driver(step.function) or step.function in self._roles.managers:
            return True
        family = families.get(step)
        if family and family.tie is not Tie.DECORATOR:  # it stands among passes, even if it runs some
            return False
        if not family and (self._is_named_pipeline(step, candidates) or self._runs_a_family(step, families)):
            return True
        children = [
            child for child in self._roles.children[step.function] if child.function not in self._roles.carriers
        ]
        passes = [child for child in children if child in candidates and not self._is_utility(child, families)]
        registered = [child for child in passes if child in families and families[child].tie is not Tie.BASE]
        if len({child.symbol or child for child in registered}) > 1:
            return True
        classes = [child for child in passes if child in families and families[child].tie is Tie.BASE]
        handed = {child.symbol for child in classes if not child.is_called_by_name}
        if not family and (len(handed) > 1 or len({child.symbol for child in classes}) > _SEVERAL):
            return True
        if not family and len({child.receiver for child in passes if _is_handed_by_namesake(child, step)}) > 1:
            return True
        alike = [child for child in children if child.kind == step.kind]
        elsewhere = {child.symbol for child in passes if child in alike and child.module != step.module}
        if len(elsewhere) >= (_SEVERAL if family else 2):
            return True
        if family or not alike:
            return False
        public = [child for child in in_turn(alike) if child.symbol and not child.symbol.is_private]
        name = step.function.short_name
        if says_it_runs_passes(name) and step.symbol and not step.symbol.is_private:
            return len(alike) > 1 or bool(passes and "_" not in name)
        if says_it_rewrites(name) or step.function.receiver:
            return False
        if step.owners == {None}:
            return len([child for child in public if child in passes]) > 1
        return len(public) >= _SEVERAL and not is_about_passes(step.module)

    def _is_named_pipeline(self, step: Step, candidates: set[Step]) -> bool:
        """Whether a function is named like a pipeline, and over three public passes ran under it at any depth."""
        if step.function.receiver or not says_it_runs_passes(step.function.short_name):
            return False
        public = [each for each in candidates if each.symbol and not each.symbol.is_private and each is not step]
        below = {each.symbol for each in public if any(step.function in call.callers for call in each.calls)}
        return len(below) > _SEVERAL

    def _runs_a_family(self, step: Step, families: dict[Step, Family]) -> bool:
        """Whether over three passes of families are named in a function's source, or ran under it out of a list.

        A function names the classes that it runs, and one that never ran but under it may be only its helper. It does
        not name the items of a list, so those count at any depth.
        """
        classes = {member for family in families.values() if family.tie is Tie.BASE for member in family.members}
        in_source = classes.intersection(self._index.references(step.definition) if step.definition else ())
        their_steps = [each for symbol in in_source for each in self._roles.by_symbol.get(symbol, ())]
        named = {each.receiver for each in their_steps if not each.runs_only_inside({step.function})}
        listed = [each for each, family in families.items() if family.tie is Tie.LIST]
        below = {each.symbol for each in listed if any(step.function in call.callers for call in each.calls)}
        return len(named | below) > _SEVERAL

    def _is_utility(self, step: Step, families: dict[Step, Family]) -> bool:
        """Whether so many functions use a step that it is what passes are made of, as one that rebuilds a graph is."""
        return step not in families and len(step.owners - {None}) >= USERS_OF_A_UTILITY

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
        """The loose passes, without any that is alone in taking its kind of value while many take another.

        Many that have no name of a pass, such as a database's operators on its rows, do not outweigh one that has.
        """
        steps = [*loose, *members]
        counts = Counter(step.kind for step in steps)
        fewest = 2 if max(counts.values(), default=0) >= _SEVERAL else 1
        main_kinds = {kind for kind, number in counts.items() if number >= fewest}
        named_kinds = {step.kind for step in steps if self._roles.is_named(step)}
        if len(named_kinds) == 1:
            main_kinds |= named_kinds
        common = [step for step in loose if step.kind in main_kinds]
        has_class_of_ir = any(is_a_class(kind) and number > 1 for kind, number in counts.items())
        return _without_helpers_on_containers(common) if has_class_of_ir else common


def _is_handed_by_namesake(child: Step, step: Step) -> bool:
    """Whether a method calls the like-named one of an object that it does not name, as a sequence of passes does."""
    is_namesake = child.receiver is not None and child.function.short_name == step.function.short_name
    return is_namesake and not child.is_internal and not child.is_called_by_name


def _tested_like_passes(groups: Sequence[Group], kinds: Set[str]) -> list[Group]:
    """The functions that tests give one of these kinds of IR, and that rewrite some and hand others back as they are.

    A builder never does the second, and a copy never the first.
    """
    tested = []
    for group in groups:
        if not group.has_company and group.kind in kinds:
            functions = [step for step in group.steps if step.definition and step.definition.is_top_level]
            if steps := [step for step in functions if step.effects[Effect.KEPT] and not _takes_collections(step)]:
                tested.append(Group(steps))
    return tested


def _takes_collections(step: Step) -> bool:
    """Whether a step is given lists or dicts of nodes, which any helper hands back as they are where they are empty."""
    return all(ir.is_collection for ir in step.irs)


def _is_close_family_on_an_ir(group: Group) -> bool:
    """Whether a group is of subclasses or the items of a list, and works on objects of some class.

    Only such a one may be a further set of passes, beside several that are named so. Helpers and builders also come in
    large numbers, but on plain lists, under one caller, or under a decorator.
    """
    is_tied_closely = group.family is not None and group.family.tie is not Tie.DECORATOR
    return (is_tied_closely or group.is_tied) and is_a_class(group.kind)


def _passes_by_kind(groups: Sequence[Group]) -> Counter[str]:
    """How many different functions and classes of these groups take each kind of IR."""
    takers: set[tuple[str, object]] = set()
    for group in groups:
        takers.update((group.kind, step.symbol or step.function) for step in group.steps)
    return Counter(kind for kind, _ in takers)


def _without_helpers_on_containers(steps: Sequence[Step]) -> list[Step]:
    """Drops the steps on a plain list or dict, which any helper takes, unless a pipeline or a name vouches for them."""
    on_containers = [step for step in steps if not is_a_class(step.kind)]
    in_a_pipeline = [step for step in in_turn(on_containers) if step.owners != {None}]
    unvouched = [step for step in on_containers if step not in in_a_pipeline]
    helpers = [step for step in unvouched if not _is_named_for_rewriting(step)]
    return [step for step in steps if step not in helpers]


def _is_named_for_rewriting(step: Step) -> bool:
    """Whether a step's own name says that it is a pass, whatever its module is called."""
    name = (step.symbol or step.function).short_name
    return is_called_pass(name) or says_it_rewrites(name)
