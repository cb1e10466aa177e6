"""The passes and mutants of a project, described so that any process can recognise them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ..support.errors import UsageError, suggestion
from .config import PassSpec, relative
from .enums import Kind, pass_of
from .noop import Shape

Position = tuple[int, int, int, int]  # first line and column, last line and column
Traits = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Site:
    """A `def` or a lambda in a source file."""

    file: str
    position: Position
    name: str
    is_method: bool
    # What its source can return: "none", "false", "true", "super", "other", and "name:X" for a variable.
    returns: frozenset[str]
    parameters: tuple[str, ...] = ()
    passes_on: frozenset[str] = frozenset()  # parameters that stand in a `return`, alone or as a part of the result
    is_lazy: bool = False  # a generator or a coroutine, which runs later than it is called

    @property
    def declines_by_super(self) -> bool:
        return "super" in self.returns and len(self.returns - {"none"}) > 1


@dataclass(frozen=True)
class Locator:
    """The way from a module to an object: attributes, items and calls."""

    module: str
    steps: tuple[tuple[Literal["attribute", "item", "call"], Any], ...] = ()

    def then(self, step: Literal["attribute", "item", "call"], key: Any = None) -> Locator:
        return Locator(self.module, (*self.steps, (step, key)))

    def follow(self, value: Any) -> Any:
        """The object, given the module."""
        for step, key in self.steps:
            value = getattr(value, key) if step == "attribute" else value[key] if step == "item" else value()
        return value


@dataclass(frozen=True)
class Identity:
    """Which calls of a site belong to a pass, since several passes can share one."""

    kind: Literal["function", "class", "object", "closure"] = "function"
    class_name: tuple[str, str] = ("", "")  # module and qualified name
    locators: tuple[Locator, ...] = ()
    # State that tells it, and any copy of it, from its siblings. None where nothing does.
    traits: Traits | None = None


@dataclass(frozen=True)
class Span:
    file: str
    first: int
    last: int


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
    """A method of a pass that could be deleted, since its class would then inherit another."""

    method: str
    super_call: str  # the source of a call that hands all its arguments on
    inherited: Inherited


class Switch(Enum):
    """How a pass is switched off."""

    PROBE = auto()  # by the probes in its code, which can change between two tests
    CONTEXT = auto()  # by the context manager that `switch` gives, for a whole trial
    LAUNCH = auto()  # by a variable or a flag, for a whole process
    TRACE = auto()  # by PASSCOV_OFF, which can change between two tests

    @property
    def is_lasting(self) -> bool:
        return self in (Switch.CONTEXT, Switch.LAUNCH)

    @staticmethod
    def of(spec: PassSpec) -> Switch:
        if spec.switch_env or spec.switch_flag:
            return Switch.LAUNCH
        return Switch.CONTEXT if spec.switch else Switch.TRACE if spec.trace else Switch.PROBE


class Observer(Enum):
    """What reports a pass's calls and firings."""

    PROBES = auto()
    TRACE = auto()
    NONE = auto()


@dataclass(frozen=True)
class Pass:
    name: str
    aliases: tuple[str, ...]  # `module.Name` first
    file: str
    line: int
    spec: PassSpec
    sites: tuple[Site, ...] = ()
    identity: Identity = Identity()
    locator: Locator | None = None
    own_code: tuple[Span, ...] = ()
    obstacle: str | None = None  # why it cannot be switched
    is_unchecked: bool = False  # nothing shows that the compiler heeds its switch
    real_names: tuple[str, ...] = ()  # that its switch takes, where it takes a name
    is_required: bool = False  # the compiler runs it whatever its switch says
    stable_id: str | None = None  # for a rule in a table, and where its name is a position or is shared
    table: str | None = None  # the list or dict that `find` took it from
    text: str | None = None  # its source, as one line, where its name says little
    # For a rule in a table: what its matcher seems to take for "no", the likeliest first.
    declines_with: tuple[Shape, ...] = ()
    item: Item | None = None
    # Where a table holds a pass that is switched for every caller, and whose result tells whether it matched.
    listing: Item | None = None
    overrides: tuple[Override, ...] = ()

    def override_of(self, site: Site) -> Override | None:
        return next((override for override in self.overrides if override.method == site.name), None)

    @property
    def switch(self) -> Switch:
        return Switch.of(self.spec)

    @property
    def is_rule(self) -> bool:
        return bool(self.declines_with)

    @property
    def observer(self) -> Observer:
        return Observer.PROBES if self.sites else Observer.TRACE if self.spec.trace else Observer.NONE

    @property
    def switch_names(self) -> tuple[str, ...]:
        """What the compiler calls it."""
        return dict(self.spec.switches).get(self.name, (self.name,))


@dataclass(frozen=True)
class Mutant:
    name: str
    kind: Kind
    file: str
    line: int
    # A slot's statement in the pipeline, and whether it stands in a list there, to be called later.
    statement: Span | None = None
    listed: bool = False
    # What names the pass there; or a list that is written elsewhere, and which item of that it is.
    reference: Position | None = None
    item: int | None = None
    # A guard's condition; a boundary's right-hand operand, and what is added to it.
    position: Position | None = None
    shift: int = 0
    may_have_effects: bool = False  # a guard's condition calls something, so dropping it matters even where it is false
    diff: tuple[str, ...] = ()

    @property
    def pass_name(self) -> str:
        return pass_of(self.name)

    def where(self, root: Path) -> str:
        return f"{relative(self.file, root)}:{self.line}"


@dataclass(frozen=True)
class Catalog:
    passes: tuple[Pass, ...] = ()
    mutants: tuple[Mutant, ...] = ()
    pipelines: tuple[Site, ...] = ()
    # The pipelines' own code and their helpers', where slots stand.
    routes: tuple[Span, ...] = ()
    # Mutants that a `# passcov: skip` comment leaves out, with its reason.
    skipped: tuple[tuple[Mutant, str], ...] = ()
    # For a draft: the modules, `find` patterns and pipelines that failed, each with the cause.
    unfound: tuple[tuple[str, str], ...] = ()

    @cached_property
    def pass_named(self) -> dict[str, Pass]:
        return {pass_.name: pass_ for pass_ in self.passes}

    @cached_property
    def mutant_named(self) -> dict[str, Mutant]:
        return {mutant.name: mutant for mutant in self.mutants}

    @cached_property
    def number_of(self) -> dict[str, int]:
        return {mutant.name: number for number, mutant in enumerate(self.mutants)}

    @cached_property
    def observers(self) -> set[Observer]:
        return {pass_.observer for pass_ in self.passes}

    @cached_property
    def traced(self) -> dict[str, Pass]:
        """The passes that report through the trace, by what the compiler calls them."""
        return {name: pass_ for pass_ in self.passes if pass_.spec.trace for name in pass_.switch_names}

    @cached_property
    def own_lines(self) -> dict[str, int]:
        """For each file with code of a pass: a number greater than that of the last such line."""
        ends = sorted((span.file, span.last + 1) for pass_ in self.passes for span in pass_.own_code)
        return dict(ends)

    @cached_property
    def files(self) -> frozenset[str]:
        """The source files that get probes."""
        spans = [*self.routes, *(span for pass_ in self.passes for span in pass_.own_code)]
        sites = [*self.pipelines, *(site for pass_ in self.passes for site in pass_.sites)]
        listings = [pass_.listing for pass_ in self.passes if pass_.listing]
        return frozenset(place.file for places in (spans, sites, listings) for place in places)

    @cached_property
    def _meanings(self) -> dict[str, list[str]]:
        meant: dict[str, list[str]] = {}
        for pass_ in self.passes:
            for alias in dict.fromkeys(filter(None, (pass_.stable_id, *pass_.aliases))):
                meant.setdefault(alias, []).append(pass_.name)
        return meant

    def id_of(self, mutant: str) -> str:
        """What locks and comparisons go by."""
        name, at, rest = mutant.partition("@")
        return (self.pass_named[name].stable_id or name) + at + rest

    def mutants_of(self, passes: Iterable[str]) -> list[Mutant]:
        wanted = set(passes)
        return [mutant for mutant in self.mutants if mutant.pass_name in wanted]

    def pass_of(self, mutant: str) -> Pass:
        return self.pass_named[pass_of(mutant)]

    def switch_of(self, mutant: str) -> Switch:
        """Only `off` is made by the compiler's own means."""
        if mutant in self.pass_named:
            return self.pass_named[mutant].switch
        return Switch.TRACE if self.pass_of(mutant).spec.trace else Switch.PROBE

    def try_resolve(self, name: str) -> str | None:
        try:
            return self.resolve(name)
        except UsageError:
            return None

    def resolve(self, name: str) -> str:
        """The mutant that a user means by `name`."""
        written, at, rest = name.partition("@")
        meant = [written] if written in self.pass_named else self._meanings.get(written, [])
        if len(meant) > 1:
            raise UsageError(f"{written!r} could be {' or '.join(meant)}")
        if not meant:
            raise UsageError(f"no pass is named {written!r}{suggestion(written, self.pass_named)}")
        mutant = meant[0] + at + rest
        if mutant not in self.mutant_named:
            known = (other.name for other in self.mutants_of(meant))
            raise UsageError(f"no mutant is named {name!r}{suggestion(mutant, known)}")
        return mutant
