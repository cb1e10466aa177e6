"""From what the tests showed to the `[[passes]]` entries, the pipelines, and the steps that are left out of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from .entry import ProposedEntry
from .entry_keys import keys_for, place_of_ir, work_methods
from .families.by_base_class import can_run, is_only_derived_from
from .families.family import Family, Tie
from .helpers import functions_under_helpers, objects_inside_passes
from .index import Index, Symbol
from .methods_of_the_ir import rewriting_methods
from .name_patterns import is_called_pass, is_home_of_passes, is_query_method, says_it_reads
from .observations import FLAG, PLAIN, Call, is_a_class
from .other_steps import StepJudge, functions_called_by
from .pipelines import nearest_common_callers, pipelines_in_source
from .selection import Selector
from .siblings import Siblings, applied_in_turn, families_beside, threaded_in
from .steps import Step, is_defined_by, owner_of, steps_by_symbol, steps_of
from .suite_support import is_named_for_tests
from .syntax import FunctionNode, is_abstract
from .unwatched import families_by_name, functions_by_name, holds_passes
from .wrappers import A_GUARD, A_STAGE, runs_what_it_is_made_of, wrappers_among

_STEPS_OF_A_STAGE = 3
_SUBCLASSES_OF_A_BASE = 5  # that ran while it did not, so that it is no pass even if other code names it


@dataclass(frozen=True)
class Findings:
    """The passes and the pipelines of a project."""

    entries: tuple[ProposedEntry, ...] = ()
    pipelines: tuple[Symbol, ...] = ()
    left_out: tuple[tuple[Symbol, str], ...] = ()  # what a pipeline also does to its IR, and why that is no pass


def find(
    index: Index,
    families: Sequence[Family],
    calls: Sequence[Call],
    tested: Set[str] = frozenset(),
    driver: Symbol | None = None,
) -> Findings:
    """The findings for the watched `calls`, which may be none. `tested` are the words in the project's tests.

    With a `driver`, only what that runs counts, and its siblings.
    """
    if driver:
        calls = [call for call in calls if is_under(call, driver)]
    steps = steps_of(calls, index)
    finder = _Finder(index, families, steps, tested, driver)
    findings = finder.findings()
    # Widening may add a pass inside which alone an earlier find has run. That was its helper, then.
    if visitors := finder.visitors_of_passes():
        families = [family for family in families if family not in visitors]
        finder = _Finder(index, families, steps, tested, driver)
        findings = finder.findings()
    if helpers := finder.helpers_among_passes():
        return _Finder(index, families, [step for step in steps if step not in helpers], tested, driver).findings()
    return findings


def is_under(call: Call, driver: Symbol) -> bool:
    """Whether this is a call of the driver, or one that it led to."""
    return any(is_defined_by(each, driver) for each in (call.function, *call.callers))


class _Finder:
    """Makes the entries one after another, the surest first. Each leaves alone what an earlier one has claimed."""

    def __init__(
        self, index: Index, families: Sequence[Family], steps: Sequence[Step], tested: Set[str], driver: Symbol | None
    ) -> None:
        self._index = index
        self._families = families
        self._steps = steps
        self._tested = tested
        self._driver = driver
        self._seen = steps_by_symbol(steps)
        self._selection = Selector(index, families, steps, driver).select()
        self._runners = set(filter(None, [driver, *(step.definition for step in self._selection.runners)]))
        decorators = [family for family in families if family.tie is Tie.DECORATOR]
        of_passes = [each for each in decorators if each in self._selection.families or is_called_pass(each.name)]
        self._decorated = {member for family in of_passes for member in family.members}
        self._runners |= set(filter(self._is_decorated_stage, self._decorated))
        # What overrides a stage, or is overridden by one, is a stage too.
        stage_methods = {symbol.short_name for symbol in self._runners if symbol.is_private and not symbol.is_top_level}
        self._runners |= {function for function in index.functions if function.short_name in stage_methods}
        lists = [family for family in self._selection.families if family.tie is Tie.LIST]
        self._listed = {member for family in lists for member in family.members}
        self._entries: list[ProposedEntry] = []
        self._passes: dict[Symbol, None] = {}  # a set that keeps its order
        self._left_out: dict[Symbol, str] = {}

    def findings(self) -> Findings:
        """Takes what was seen to fire, widens from that, and lets names fill in where no test showed anything."""
        selection = self._selection
        for family in selection.families:
            self._add_family(family)
        self._add_loose_passes(selection.loose)
        unjudged = [family for family in self._families if family not in (*selection.families, *selection.refuted)]
        unjudged = [family for family in unjudged if not self._are_nodes_of_the_ir(family)]
        for family in families_by_name(self._index, unjudged, self._passes, self._driver):
            self._add_family(family)
        for family in families_beside(self._index, unjudged, self._entries):
            self._add_family(family)
        if not self._passes:
            for reason, symbols in functions_by_name(self._index, self._driver):
                self._add_each(reason, symbols)
        pipelines = self._pipelines()
        for pipeline in dict.fromkeys([*pipelines, *self._stages()]):
            self._add_other_steps(pipeline, pipelines)
        siblings = Siblings(self._index, self._passes, self._seen, self._tested).beside_them()
        own_work = [each for each in siblings if each not in pipelines and each not in self._runners]
        self._add_each("Written like the passes beside them", own_work)
        self._drop_wrappers()
        for pipeline in self._pipelines_of_siblings(siblings, pipelines):
            pipelines.append(pipeline)
            self._add_other_steps(pipeline, pipelines)
        self._add_methods_of_the_ir()
        left_out = tuple((symbol, why) for symbol, why in self._left_out.items() if symbol not in self._passes)
        return Findings(_in_source_order(_merged(self._entries)), tuple(sorted(pipelines, key=_place_of)), left_out)

    def visitors_of_passes(self) -> list[Family]:
        """The classes under a base that were taken for passes, though most are only what some function is made of."""
        helpers = self._index.helpers_of({symbol for symbol in self._passes if symbol.is_function})
        bases = [each for each in self._selection.families if each.tie is Tie.BASE and not is_called_pass(each.name)]
        return [base for base in bases if 2 * len(helpers.intersection(base.members)) > len(base.members)]

    def helpers_among_passes(self) -> list[Step]:
        """The steps that were taken for passes on their own, and yet never ran but inside another of the passes."""
        passes = self._passes.keys()
        sure = passes & (self._decorated | self._listed)
        objects = objects_inside_passes(self._selection.loose, passes, self._seen)
        return objects + functions_under_helpers(self._index, passes, sure, self._seen)

    def _are_nodes_of_the_ir(self, family: Family) -> bool:
        """Whether a family's classes are what the passes work on, as the `Rule`s of a grammar are."""
        if family.tie is not Tie.BASE or is_called_pass(family.name):
            return False
        kinds = {step.kind for step in self._selection.passes if step.place != "self"}
        return any(holder.reference in kinds for holder in self._index.lineage(family.holder))

    def _is_decorated_stage(self, symbol: Symbol) -> bool:
        """Whether a function under a decorator of passes is there to run others, as where that only times it."""
        if not symbol.is_function:
            return False
        applied = [other for other in applied_in_turn(self._index, symbol) if other.module != symbol.module]
        return sum(other in self._decorated for other in applied) >= (1 if symbol.is_private else 2)

    # Entries

    def _add(self, entry: ProposedEntry) -> None:
        if entry.members:
            self._entries.append(entry)
            self._passes.update(dict.fromkeys(entry.members))

    def _add_family(self, family: Family) -> None:
        """Adds the entries for those members of a family that are passes, and not yet claimed."""
        members = [each for each in family.members if each not in self._passes and each not in self._runners]
        if family.tie is Tie.BASE:
            self._add_subclasses(family, members)
        elif family.tie is Tie.DECORATOR:
            members = [member for member in members if self._may_be_decorated_pass(member, family)]
            for methods, alike in self._by_methods(members).items():
                keys = {**family.keys, **keys_for(self._index, alike, methods, self._seen)}
                others = tuple(member for member in family.members if member not in alike)
                self._add(ProposedEntry(family.reason, tuple(alike), keys, by_wildcard=True, bystanders=others))
        elif family.tie is Tie.LIST:
            self._add_list(family, members)
        else:
            held = (*members, *family.variables)
            self._add(ProposedEntry(family.reason, held, family.keys, registries=family.registries))

    def _may_be_decorated_pass(self, symbol: Symbol, family: Family) -> bool:
        """Whether a definition does some work of its own, and is not there to answer a question.

        Under a decorator such as `@rewriter`, a name such as `find_loops` is no sign of that.
        """
        is_blank = isinstance(symbol.node, FunctionNode) and is_abstract(symbol.node)
        has_fired = any(step.has_fired for step in self._seen.get(symbol, ()))
        is_query = says_it_reads(symbol.short_name) and not is_called_pass(family.name)
        return has_fired or not (is_blank or is_query)

    def _add_subclasses(self, family: Family, classes: Sequence[Symbol]) -> None:
        """Adds the entry that finds passes by their base class, and excludes its other subclasses."""
        owners = {self._index.owner(symbol) for symbol in self._decorated}
        if any(not owners.isdisjoint(self._index.lineage(symbol)) for symbol in classes):
            return  # their passes are single methods
        methods = work_methods(self._index, classes, self._seen) if classes else ()
        if any(map(is_query_method, methods)):
            return  # an `Optimizer` whose work is `get_model` is a solver
        members = [symbol for symbol in classes if methods and can_run(self._index, family.holder, symbol, methods)]
        members = [symbol for symbol in members if not self._only_runs_others(symbol, family)]
        members = [symbol for symbol in members if symbol in self._seen or not self._is_scaffolding(symbol)]
        lowerings = [symbol for symbol in members if self._builds_the_ir(symbol, methods)]
        members = [symbol for symbol in members if symbol not in lowerings]
        if members:
            keys = {**family.keys, **keys_for(self._index, members, methods, self._seen)}
            others = tuple(symbol for symbol in family.members if symbol not in members)
            self._add(ProposedEntry(family.reason, tuple(members), keys, by_wildcard=True, bystanders=others))
        if lowerings:
            keys = {**keys_for(self._index, lowerings, methods, self._seen), "noop": "lowering"}
            self._add(ProposedEntry(f"{family.reason} that build the IR", tuple(lowerings), keys))

    def _builds_the_ir(self, symbol: Symbol, methods: Sequence[str]) -> bool:
        """Whether a class has always made the IR of the passes out of another kind of value, as a front end does."""
        kinds = {step.kind for step in self._selection.passes if is_a_class(step.kind)}
        steps = [step for step in self._seen.get(symbol, ()) if step.function.short_name in methods]
        if not steps or any(step.kind in kinds or step.place.startswith("self") for step in steps):
            return False
        return all(call.result in kinds for step in steps for call in step.calls)

    def _is_scaffolding(self, symbol: Symbol) -> bool:
        """Whether a class that no test ran is there only for the tests, or for subclasses that were seen to run."""
        if is_named_for_tests(self._index.modules[symbol.module]) and not is_home_of_passes(symbol.module):
            return True
        seen_below = [each for each in self._index.subclasses.get(symbol, ()) if each in self._seen]
        if len(seen_below) >= _SUBCLASSES_OF_A_BASE:
            return True
        return len(seen_below) > 1 and is_only_derived_from(self._index, symbol)

    def _only_runs_others(self, symbol: Symbol, family: Family) -> bool:
        """Whether a class in a family of passes is a sequence of them, or was seen to be a printer or the like."""
        if any(step in self._selection.passes for step in self._seen.get(symbol, ())):
            return False
        if runs_what_it_is_made_of(self._index, symbol):
            return True
        steps = [step for step in self._seen.get(symbol, ()) if not step.is_internal and step.place != "self"]
        if steps and all(step.is_unlike(self._selection.passes) for step in steps):
            return not is_called_pass(family.name)
        return holds_passes(symbol) or any(step in self._selection.delegating for step in steps)

    def _add_list(self, family: Family, members: Sequence[Symbol]) -> None:
        """Adds an entry that names the list's variable, where the same keys suit all its items, or else names each."""
        groups = self._by_methods(members)
        usable = [member for alike in groups.values() for member in alike]
        if not family.registries or len(groups) > 1 or len(usable) < len(family.members):
            self._add_each(family.reason, members)
            return
        keys = keys_for(self._index, usable, next(iter(groups), ()), self._seen)
        self._add(ProposedEntry(family.reason, (*usable, *family.variables), keys, registries=family.registries))

    def _by_methods(self, members: Iterable[Symbol]) -> dict[tuple[str, ...], list[Symbol]]:
        """Groups classes by the methods that do their work, and functions under none. Anything else is left out."""
        groups: dict[tuple[str, ...], list[Symbol]] = defaultdict(list)
        for member in members:
            if member.is_function:
                groups[()].append(member)
                continue
            methods = work_methods(self._index, [member], self._seen) if member.is_class else ()
            if not all(map(is_query_method, methods)):
                groups[methods].append(member)
        return groups

    def _add_each(self, reason: str, symbols: Iterable[Symbol]) -> None:
        """Adds entries that name these functions and classes one by one. Those that need the same keys share one."""
        unclaimed = [symbol for symbol in dict.fromkeys(symbols) if symbol not in self._passes]
        for methods, members in self._by_methods(unclaimed).items():
            by_place = defaultdict(list)
            for member in members:
                by_place[place_of_ir(self._index, member, methods, self._seen)].append(member)
            for alike in by_place.values():
                self._add(ProposedEntry(reason, tuple(alike), keys_for(self._index, alike, methods, self._seen)))

    def _add_loose_passes(self, steps: Sequence[Step]) -> None:
        """Adds the passes that fired and are in no family, by the function that runs them."""
        by_reason = defaultdict(list)
        for step in steps:
            owners = sorted(f"{owner.module}.{owner.name}" for owner in step.owners - {step.function} if owner)
            by_reason[f"Called by {owners[0]}" if owners else "Called by the tests"].append(step.symbol)
        for reason, symbols in by_reason.items():
            self._add_each(reason, filter(None, symbols))

    def _add_methods_of_the_ir(self) -> None:
        """Adds an entry for each class of IR that has passes among its own methods."""
        for owner, methods in rewriting_methods(self._index, self._steps, self._passes.keys()).items():
            self._add(ProposedEntry(f"Methods by which a {owner.name} rewrites itself", methods, {"ir": "self"}))

    # Pipelines, and their other steps

    def _pipelines(self) -> list[Symbol]:
        """The driver, or the nearest common callers of the passes, or else the functions that name the most of them."""
        if self._driver:
            return [self._driver]
        steps = [step for symbol in self._passes for step in self._seen.get(symbol, ()) if not step.is_internal]
        steps = [step for step in steps if not self._is_question_to_a_pass(step)]
        steps += [step for step in self._selection.passes if self._is_in_an_entry(step)]
        # Where a pass is a node that rewrites itself, a function that makes such a node is not running it.
        named = {member for entry in self._entries if entry.keys.get("ir") != "self" for member in entry.members}
        seen = nearest_common_callers(self._index, steps, self._passes.keys())
        ran_under_them = {
            step.symbol for step in steps if any(is_under(call, each) for call in step.calls for each in seen)
        }
        if not named or 2 * len(ran_under_them) > len({step.symbol for step in steps}):
            return seen
        # Unit tests show only their own ways of running a few passes, and the source may have the real one.
        return pipelines_in_source(self._index, named) or seen

    def _is_in_an_entry(self, step: Step) -> bool:
        """Whether a step that fired has become a pass. A lambda has no name, and so counts with its table."""
        return step.definition is None or step.definition in self._passes or step.receiver in self._passes

    def _is_question_to_a_pass(self, step: Step) -> bool:
        """Whether a method such as `is_available()` got no IR and only gave an answer, so that its pass did not run."""
        is_work_method = any(entry.keys.get("method") == step.function.short_name for entry in self._entries)
        gives_answers = all(call.result in (FLAG, PLAIN) for call in step.calls)
        return step.place == "self" and gives_answers and not step.has_fired and not is_work_method

    def _pipelines_of_siblings(self, siblings: Iterable[Symbol], pipelines: Sequence[Symbol]) -> list[Symbol]:
        """The further pipeline, if any, that ran several of the siblings which no known pipeline was seen to run."""
        steps = [step for symbol in siblings if symbol in self._passes for step in self._seen.get(symbol, ())]
        apart = [step for step in steps if not any(is_under(call, each) for call in step.calls for each in pipelines)]
        for caller in [] if self._driver else nearest_common_callers(self._index, apart, self._passes.keys())[:1]:
            under_it = {step.symbol for step in apart if any(is_under(call, caller) for call in step.calls)}
            if len(under_it) > _STEPS_OF_A_STAGE:
                return [caller]
        return []

    def _stages(self) -> list[Symbol]:
        """The functions that were seen to run passes by name, outside any pass, and their own private stages."""
        functions = {step.function for symbol in self._passes for step in self._seen.get(symbol, ())}
        calls = [call for step in self._selection.passes for call in step.calls if call.named_by is not None]
        calls = [call for call in calls if functions.isdisjoint(call.callers)]
        owners = sorted(set(filter(None, map(owner_of, calls))))
        symbols = filter(None, (self._index.symbol(owner.module, owner.name) for owner in owners))
        stages = [symbol for symbol in symbols if symbol.is_function and symbol not in self._passes]
        for stage in list(stages):
            private = [each for each in self._index.references(stage) if each.is_function and each.is_private]
            for inner in private:
                threaded = [each for each, is_kept in applied_in_turn(self._index, inner).items() if is_kept]
                if inner not in self._passes and sum(not each.is_private for each in threaded) >= _STEPS_OF_A_STAGE:
                    stages.append(inner)
                    self._runners.add(inner)
        return stages

    def _add_other_steps(self, pipeline: Symbol, pipelines: Sequence[Symbol]) -> None:
        """Adds what else a pipeline or a stage does to its IR if that is like a pass, and notes why the rest is not.

        That is every function that a pipeline calls, and of a stage each whose result replaces its input.
        """
        on_its_ir = self._steps_on_ir(pipeline)
        called = functions_called_by(self._index, pipeline)
        if pipeline not in pipelines:
            threaded = threaded_in(self._index, pipeline)
            called = [function for function in called if function in threaded]
        steps = [step for step in dict.fromkeys([*on_its_ir, *called]) if step not in self._passes]
        self._left_out |= {step: A_STAGE for step in steps if step in self._runners or step in pipelines}
        siblings = Siblings(self._index, self._passes, self._seen, self._tested)
        judge = StepJudge(self._index, self._seen, self._selection.passes, siblings)
        unjudged = [step for step in steps if self._left_out.get(step) not in (A_STAGE, A_GUARD)]
        others = judge.judge(pipeline, unjudged, set(on_its_ir), pipeline == self._driver)
        self._left_out |= others.left_out
        self._add_each(f"Called by {pipeline.full_name}", others.passes)
        self._add(ProposedEntry(f"Lowerings in {pipeline.full_name}", tuple(others.lowerings), {"noop": "lowering"}))
        if pipeline in pipelines and not self._passes.keys().isdisjoint(others.passes):
            self._add_other_steps(pipeline, pipelines)  # a step may lie beside one of the new passes

    def _steps_on_ir(self, pipeline: Symbol) -> list[Symbol]:
        """The functions that a pipeline applies in turn to one value, if anything shows that value to be an IR."""
        applied = list(applied_in_turn(self._index, pipeline))
        has_known_step = any(step in self._passes or step in self._runners for step in applied)
        return applied if pipeline in self._runners or has_known_step else []

    def _drop_wrappers(self) -> None:
        """Takes the functions that only run other passes out of the entries that name their members one by one."""
        named = [entry for entry in self._entries if not entry.by_wildcard and not entry.registries]
        functions = [each for entry in named for each in entry.members if each.is_function and each not in self._listed]
        wrappers = wrappers_among(self._index, functions, self._passes.keys())
        for entry in named:
            members = tuple(member for member in entry.members if member not in wrappers)
            self._entries[self._entries.index(entry)] = replace(entry, members=members)
        self._entries = [entry for entry in self._entries if entry.members]
        self._passes = {symbol: None for symbol in self._passes if symbol not in wrappers}
        self._left_out |= wrappers_among(self._index, self._left_out, self._passes.keys()) | wrappers


def _merged(entries: Iterable[ProposedEntry]) -> list[ProposedEntry]:
    """The entries, with those that differ only in their members made one."""
    merged: list[ProposedEntry] = []
    for entry in entries:
        twins = [each for each in merged if replace(each, members=entry.members) == entry]
        if twins and not entry.by_wildcard and not entry.registries:
            merged[merged.index(twins[0])] = replace(entry, members=twins[0].members + entry.members)
        else:
            merged.append(entry)
    return merged


def _in_source_order(entries: Iterable[ProposedEntry]) -> tuple[ProposedEntry, ...]:
    """The entries and their members by where they are written, and not by which test happened to run first."""
    ordered = [replace(entry, members=tuple(sorted(entry.members, key=_place_of))) for entry in entries]
    return tuple(sorted(ordered, key=lambda entry: (not entry.by_wildcard, _place_of(entry.members[0]))))


def _place_of(symbol: Symbol) -> tuple[str, int]:
    return symbol.module, getattr(symbol.node, "lineno", 0)
