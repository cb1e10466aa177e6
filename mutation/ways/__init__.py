"""The ways of switching a pass off and of watching it, a module for each.

The rest of the tool gets a `Way` from here, asks it what it needs to know, and never tests which one it is.
"""

from collections.abc import Iterable

from ..model.catalog import Catalog, Pass
from ..model.config import PassSpec
from .context import ContextSwitch
from .launch import LaunchSwitch
from .probes import ProbeSwitch, ProbeWatch
from .table import RuleSwitch
from .trace import TraceSwitch, TraceWatch
from .unwatched import NoWatch
from .way import Settings, Switch, Watch, Way

# A pass gets the first of each list that fits it.
_SWITCHES: tuple[type[Switch], ...] = (LaunchSwitch, ContextSwitch, TraceSwitch, ProbeSwitch)
_WATCHES: tuple[type[Watch], ...] = (ProbeWatch, TraceWatch, NoWatch)


def switch_of_entry(spec: PassSpec) -> type[Switch]:
    """The class of switch that a `[[passes]]` entry asks for, which can be known before its passes are found."""
    return next(switch for switch in _SWITCHES if switch.is_asked_for(spec))


def way_of(pass_: Pass) -> Way:
    """How the pass as a whole is switched off and watched."""
    switch = RuleSwitch if pass_.is_rule else switch_of_entry(pass_.spec)
    watch = next(watch for watch in _WATCHES if watch.can_watch(pass_))
    return Way(switch(pass_), watch(pass_))


def way_of_mutant(mutant: str, catalog: Catalog) -> Way:
    """How the mutant of this name is made and watched.

    A compiler's own switch takes a whole pass out. Any finer mutant is made by whatever watches the pass.
    """
    pass_ = catalog.pass_of(mutant)
    way = way_of(pass_)
    if mutant == pass_.name or way.switch.returns_noop:
        return way
    switch = TraceSwitch if way.watch.is_self_reported else ProbeSwitch
    return Way(switch(pass_), way.watch)


def watches_of(catalog: Catalog) -> list[Watch]:
    """The different ways in which the project's passes are watched, for questions about the suite as a whole."""
    watches = (way_of(pass_).watch for pass_ in catalog.typical_passes)
    return list({type(watch): watch for watch in watches}.values())


def launch_settings(mutants: Iterable[str], catalog: Catalog, switch_as: str | None = None) -> Settings:
    """The variables and flags with which a process must start for these mutants.

    With `switch_as`, each switch is given that name in place of the passes' own.
    """
    passes_of_entry: dict[PassSpec, list[Pass]] = {}
    for name in sorted(mutants):
        if pass_ := catalog.pass_named.get(name):
            passes_of_entry.setdefault(pass_.spec, []).append(pass_)
    variables: list[tuple[str, str]] = []
    flags: list[str] = []
    for passes in passes_of_entry.values():
        own_names = [name for pass_ in passes for name in pass_.switch_names]
        settings = way_of(passes[0]).switch.settings([switch_as] if switch_as else own_names)
        variables += settings.variables
        flags += settings.flags
    return Settings(tuple(variables), tuple(flags))
