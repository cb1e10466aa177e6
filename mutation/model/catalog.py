"""The passes and mutants of a project, described so that any process can recognise them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..support.errors import UsageError, suggestion
from .config import PassSpec, relative
from .enums import Kind, pass_of
from .noop import Shape
from .shard import Shard
from .site import Position, Site

Traits = tuple[tuple[str, str], ...]  # names of attributes or captured variables, each with a description of its value
Step = Literal["attribute", "item", "call"]


@dataclass(frozen=True)
class Locator:
    """The path from a module to an object, which another process can follow: attributes, items and calls."""

    module: str
    steps: tuple[tuple[Step, Any], ...] = ()

    @property
    def has_call(self) -> bool:
        """Whether following it runs the compiler's code, which may give a new object each time."""
        return any(step == "call" for step, _ in self.steps)

    def then(self, step: Step, key: Any = None) -> Locator:
        """This path with one more step: `then("attribute", "PASSES").then("item", 0)` adds `.PASSES[0]`."""
        return Locator(self.module, (*self.steps, (step, key)))

    def follow(self, module: Any) -> Any:
        """The object at the end of the path, given the imported module."""
        value = module
        for step, key in self.steps:
            if step == "attribute":
                value = getattr(value, key)
            elif step == "item":
                value = value[key]
            else:
                value = value()
        return value


@dataclass(frozen=True)
class Identity:
    """Which calls of a site belong to a pass, since several passes can share one.

    For a `function` all calls do. For a `class`, those on its instances. An `object` is one of several instances of a
    class, and a `closure` one of several functions that the same `def` has made.
    """

    kind: Literal["function", "class", "object", "closure"] = "function"
    class_name: tuple[str, str] = ("", "")  # module and qualified name
    locators: tuple[Locator, ...] = ()
    # State that tells it, and any copy of it, from its siblings. None where nothing does.
    traits: Traits | None = None


@dataclass(frozen=True)
class Span:
    """Consecutive lines of a file, both ends included."""

    file: str
    first: int
    last: int

    def holds(self, other: Span) -> bool:
        """Whether the other span starts within this one."""
        return self.file == other.file and self.first <= other.first <= self.last


@dataclass(frozen=True)
class Item:
    """Where a rule is written in its table, with its pattern."""

    file: str
    position: Position
    reference: Position | None = None  # the name of its function, where that is written elsewhere


class Inherited(Enum):
    """What the method behind an override does. All but the first may be placeholders that are never meant to run."""

    WORKS = auto()
    IS_EMPTY = auto()  # it has no statement, or only returns NotImplemented
    RAISES = auto()


@dataclass(frozen=True)
class Override:
    """A method of a pass that could be deleted, since its class would then inherit another, or use `generic_visit`."""

    method: str
    super_call: str  # the source of a call that hands all its arguments on
    inherited: Inherited


@dataclass(frozen=True)
class Pass:
    """A pass as discovery found it: its names, its code, and what is known about switching it off."""

    name: str
    aliases: tuple[str, ...]  # `module.Name` first
    file: str
    line: int
    spec: PassSpec
    sites: tuple[Site, ...] = ()  # the functions through which it is called; none if it is only a name
    identity: Identity = Identity()
    locator: Locator | None = None
    own_code: tuple[Span, ...] = ()  # its definition and its helpers
    obstacle: str | None = None  # why it cannot be switched
    is_wired: bool = False  # one of the configured `pipelines` names it
    is_unchecked: bool = False  # nothing shows that the compiler heeds its switch
    real_names: tuple[str, ...] = ()  # all the names that its switch is known to take, if it takes a name
    is_required: bool = False  # the compiler runs it whatever its switch says
    is_learnt: bool = False  # nothing lists it: its name comes from the baseline's trace, or from the lock
    stable_id: str | None = None  # for a rule in a table, and where its name is a position or is shared
    former_name: str | None = None  # what a lock or a result of an earlier release may call it
    table: str | None = None  # the list or dict that `find` took it from
    text: str | None = None  # its source, as one line, where its name says little or leaves out its pattern
    made_with: str | None = None  # the values that tell it from the others that one loop makes
    # For a rule in a table: what its matcher seems to take for "no", the likeliest first.
    declines_with: tuple[Shape, ...] = ()
    item: Item | None = None  # for a rule in a table, if it has an item of its own that could be deleted
    # For a pass that a matcher takes from a table, but that is off for every caller: its item in that table.
    listing: Item | None = None
    overrides: tuple[Override, ...] = ()

    def override_of(self, site: Site) -> Override | None:
        """Describes the inherited method that would run if the pass's method at `site` were deleted, if any would."""
        return next((override for override in self.overrides if override.method == site.name), None)

    @property
    def is_rule(self) -> bool:
        """Whether it is an item of a table of rewrite rules, so that off means deleting that item."""
        return bool(self.declines_with)

    @property
    def is_called_a_rule(self) -> bool:
        """Whether reports call it a rule: a matcher offers it nodes, be it an item, an object or a traced pattern."""
        return self.spec.fires == "matched" or bool(self.spec.table)

    @property
    def switch_names(self) -> tuple[str, ...]:
        """The names to give the compiler to turn this pass off: its own, unless the key `switches` gives others."""
        own = self.stable_id if self.spec.table and self.stable_id else self.name
        return dict(self.spec.switches).get(self.name, (own,))


@dataclass(frozen=True)
class Learner:
    """A `[[passes]]` entry that learns its passes from the trace, with what each of those is going to be given."""

    spec: PassSpec
    file: str
    line: int
    required: tuple[str, ...] = ()  # the names that the compiler always runs, perhaps with wildcards


def is_matched(name: str, patterns: Iterable[str]) -> bool:
    """Whether a pass's name is among these names, in which `*` is a wildcard."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


class PipelineEntry(NamedTuple):
    """One place where a pipeline, or a helper of one, names a pass."""

    line: int
    statement: Span  # the statement that is running when the pass is called from here
    is_listed: bool  # it stands in a list, so some other statement may be the one that calls it
    # The expression that names the pass, or else the list that holds it. None where the text has neither.
    reference: Position | None = None
    list_index: int | None = None  # which item of that list it is, where the list is written elsewhere

    @property
    def file(self) -> str:
        """The file of the pipeline or helper."""
        return self.statement.file


class CodePlace(NamedTuple):
    """A statement or an expression in a pass's own code."""

    position: Position
    part: int = 0  # which of its operands or cases is meant


@dataclass(frozen=True)
class Mutant:
    """One change to a pass, which the tests should notice. The module of its kind in `kinds/` says what it does."""

    name: str
    kind: Kind
    file: str
    line: int
    place: PipelineEntry | CodePlace | None = None  # None where it concerns the pass as a whole
    may_have_effects: bool = False  # it drops a call, and so can matter in a test where it does not fire
    diff: tuple[str, ...] = ()  # for a change to the pass's own code: the line before and after

    @property
    def pass_name(self) -> str:
        """The name of the pass that it changes."""
        return pass_of(self.name)

    @property
    def pipeline_entry(self) -> PipelineEntry:
        """Where a pipeline names the pass. Only for a mutant, such as a `slot`, that takes out one such place."""
        assert isinstance(self.place, PipelineEntry)
        return self.place

    @property
    def code_place(self) -> CodePlace:
        """The piece of the pass's own code that it changes. Only for a mutant such as a `guard` or a `boundary`."""
        assert isinstance(self.place, CodePlace)
        return self.place

    def where(self, root: Path) -> str:
        """`FILE:LINE`, with the file relative to the project's root if it lies there."""
        return f"{relative(self.file, root)}:{self.line}"


@dataclass(frozen=True)
class Catalog:
    """All that discovery found. Every process of a run has the same one, and so the same number for each mutant."""

    passes: tuple[Pass, ...] = ()
    mutants: tuple[Mutant, ...] = ()
    pipelines: tuple[Site, ...] = ()
    # The code of the pipelines and their helpers, if a kind of mutant needs probes there.
    routes: tuple[Span, ...] = ()
    # Mutants that a `# passcov: skip` comment leaves out, with its reason.
    skipped: tuple[tuple[Mutant, str], ...] = ()
    # For a draft or an old version: the modules, `find` patterns and pipelines that failed, each with the cause.
    unfound: tuple[tuple[str, str], ...] = ()
    learners: tuple[Learner, ...] = ()

    @cached_property
    def has_trace(self) -> bool:
        """Whether the compiler writes a trace, even if none of its passes is known yet."""
        return bool(self.traced or self.learners)

    @cached_property
    def pass_named(self) -> dict[str, Pass]:
        """Each pass by its name. `resolve` also takes aliases and ids."""
        return {pass_.name: pass_ for pass_ in self.passes}

    @cached_property
    def mutant_named(self) -> dict[str, Mutant]:
        """Each mutant by its name, skipped ones aside."""
        return {mutant.name: mutant for mutant in self.mutants}

    @cached_property
    def number_of(self) -> dict[str, int]:
        """Each mutant's index in `mutants`, by which instrumented code and shared memory refer to it."""
        return {mutant.name: number for number, mutant in enumerate(self.mutants)}

    @cached_property
    def typical_passes(self) -> list[Pass]:
        """A few passes to ask in place of all, to learn the ways in which the project's passes are watched.

        That depends only on a pass's `[[passes]]` entry and on whether it has Python source, so one pass stands for
        each such combination.
        """
        return list({(pass_.spec, bool(pass_.sites)): pass_ for pass_ in self.passes}.values())

    @cached_property
    def traced(self) -> dict[str, Pass]:
        """The passes that the compiler itself reports on, in the file PASSCOV_TRACE, by the names that it uses."""
        return {name: pass_ for pass_ in self.passes if pass_.spec.trace for name in pass_.switch_names}

    @cached_property
    def traced_tables(self) -> frozenset[str]:
        """The tables whose rules the compiler reports on, as `TABLE:NAME`."""
        entries: tuple[Pass | Learner, ...] = (*self.passes, *self.learners)
        return frozenset(entry.spec.table for entry in entries if entry.spec.table)

    @cached_property
    def own_lines(self) -> dict[str, int]:
        """For each file with code of a pass: how many flags it takes to record which of those lines ran.

        A flag's index is the line's number, so that is the number of the last such line, plus one.
        """
        ends = sorted((span.file, span.last + 1) for pass_ in self.passes for span in pass_.own_code)
        return dict(ends)

    @cached_property
    def files(self) -> frozenset[str]:
        """The source files that passcov instruments: those with the code of a pass or of a pipeline, or its table."""
        places: list[Span | Site | Item] = [*self.routes, *self.pipelines]
        for pass_ in self.passes:
            places += pass_.own_code
            places += pass_.sites
            if pass_.listing:
                places.append(pass_.listing)
        return frozenset(place.file for place in places)

    @cached_property
    def _passes_by_alias(self) -> dict[str, list[str]]:
        """For each alias and id, the names of the passes that have it."""
        meant: dict[str, list[str]] = {}
        for pass_ in self.passes:
            for alias in {pass_.stable_id, *pass_.aliases}:
                if alias:
                    meant.setdefault(alias, []).append(pass_.name)
        return meant

    def id_of(self, mutant: str) -> str:
        """The key under which locks and comparisons of results know the mutant with this name.

        Mostly that is the name. A rule that is named by its position in a table has an id made from its source, which
        stays the same when the table is reordered.
        """
        name, at, rest = mutant.partition("@")
        return (self.pass_named[name].stable_id or name) + at + rest

    def mutants_of(self, passes: Iterable[str]) -> list[Mutant]:
        """The mutants of the passes with these names, in the catalog's order."""
        wanted = set(passes)
        return [mutant for mutant in self.mutants if mutant.pass_name in wanted]

    def whole_mutants_of(self, passes: Iterable[str]) -> set[str]:
        """The names of those mutants of these passes that switch off a whole call, and not a line inside it."""
        return {mutant.name for mutant in self.mutants_of(passes) if not mutant.kind.is_inside_pass}

    def without(self, passes: Collection[str]) -> Catalog:
        """The catalog without the passes of these names, and without their mutants."""
        kept_passes = tuple(pass_ for pass_ in self.passes if pass_.name not in passes)
        kept_mutants = tuple(mutant for mutant in self.mutants if mutant.pass_name not in passes)
        return replace(self, passes=kept_passes, mutants=kept_mutants)

    def share_of(self, shard: Shard, passes: Iterable[str]) -> set[str]:
        """Those of the passes with these names that fall to a shard.

        Two machines may learn different passes, so the shard of a learnt one depends on no other.
        """
        wanted = set(passes)
        learnt = {name for name in wanted if self.pass_named[name].is_learnt}
        return shard.share_of(wanted - learnt) | {name for name in learnt if shard.draws(self.id_of(name))}

    def pass_of(self, mutant: str) -> Pass:
        """The pass that the mutant of this name changes."""
        return self.pass_named[pass_of(mutant)]

    def try_resolve(self, name: str) -> str | None:
        """As `resolve`, but None for a name that is unknown or ambiguous."""
        try:
            return self.resolve(name)
        except UsageError:
            return None

    def resolve(self, name: str) -> str:
        """The name of the mutant that a user means, who may have written an alias or an id for its pass."""
        written, at, rest = name.partition("@")
        meant = [written] if written in self.pass_named else self._passes_by_alias.get(written, [])
        if len(meant) > 1:
            raise UsageError(f"{written!r} could be {' or '.join(meant)}")
        if not meant:
            where = " in the configuration, or in the trace of the tests that ran" if self.learners else ""
            raise UsageError(f"no pass is named {written!r}{where}{suggestion(written, self.pass_named)}")
        mutant = meant[0] + at + rest
        if mutant not in self.mutant_named:
            known = (other.name for other in self.mutants_of(meant))
            raise UsageError(f"no mutant is named {name!r}{suggestion(mutant, known)}")
        return mutant
