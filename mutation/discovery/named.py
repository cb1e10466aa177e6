"""Passes that are only names: those of a compiler that passcov cannot look into."""

import re
import reprlib
from collections.abc import Iterator, Set
from dataclasses import replace

from ..model.catalog import Learner, Pass, is_matched
from ..model.config import Config, PassSpec
from ..support.errors import UsageError, suggestion
from ..support.files import read_text
from ..ways import way_of
from ..ways.way import Way
from .objects import load

_CALL = re.compile(r"[\w.]+:[\w.]+\(\)")
_NAME = re.compile(r"[^@\n\0]+")


def named_passes(config: Config, taken: set[str]) -> Iterator[Pass]:
    """The passes that the configuration gives by `names` alone, as for a compiler that is not written in Python.

    Those that are excluded, or whose name is `taken`, are left out. Each name is added to `taken`, so the first
    `[[passes]]` entry to give a name keeps it.
    """
    for spec in config.passes:
        for pass_ in _passes_of(spec, config):
            if pass_.name not in taken and not is_matched(pass_.name, spec.exclude):
                taken.add(pass_.name)
                yield pass_


def learners_of(config: Config) -> Iterator[Learner]:
    """The `[[passes]]` entries that learn passes from the trace, each with what must be asked of the compiler now."""
    for spec in config.passes:
        if spec.learn:
            file, line = _place_in_configuration(config, spec.table)
            yield Learner(spec, file, line, tuple(_required_names(spec)))


def in_its_table(pass_: Pass) -> Pass:
    """The pass as a rule, with the id by which the compiler knows it, if its `[[passes]]` entry has a `table`."""
    table = pass_.spec.table
    return replace(pass_, table=table, stable_id=f"{table}:{pass_.name}") if table else pass_


def _required_names(spec: PassSpec) -> list[str]:
    return _names_from(spec.required, may_be_empty=True) if spec.required else []


def _passes_of(spec: PassSpec, config: Config) -> Iterator[Pass]:
    """Makes a pass of each name in the `names` of one `[[passes]]` entry, and checks them against its other keys.

    A name that the entry's `known` lacks still becomes a pass, with an obstacle that says why it cannot be switched.
    """
    known = _names_from(spec.known) if spec.known else None
    required = _required_names(spec)
    entries = {entry: _names_in(entry, may_be_empty=spec.learn) for entry in spec.names}
    listed = [name for names in entries.values() for name in names]
    _check_switch(spec, listed)
    is_traced = _way_of_entry(spec).watch.is_self_reported
    # The trace shows that a switch acts, so no other name has to be tried.
    real_names = () if is_traced else _real_names(spec, listed, known)
    for entry, names in entries.items():
        file, line = _place_in_configuration(config, entry)
        # A name that the compiler itself has listed needs no check.
        is_unchecked = known is None and not _is_call(entry) and not is_traced
        for name in names:
            pass_ = Pass(
                name, aliases=(), file=file, line=line, spec=spec, is_unchecked=is_unchecked, real_names=real_names
            )
            pass_ = replace(pass_, obstacle=_unknown_name(pass_, known), is_required=is_matched(name, required))
            yield in_its_table(pass_)


def _way_of_entry(spec: PassSpec) -> Way:
    """How the passes of a `[[passes]]` entry with `names` are switched off and watched.

    For passes without code that depends on nothing but the entry, so a blank pass stands in for them.
    """
    return way_of(Pass(name="", aliases=(), file="", line=0, spec=spec))


def _real_names(spec: PassSpec, listed: list[str], known: list[str] | None) -> tuple[str, ...]:
    """The names that the compiler's own switch is taken to accept, for later trials that check that it has an effect.

    Those for the passes `listed` in the entry come first, and then the rest of the `known` ones, which the compiler
    itself reports. There are none if the switch takes no name.
    """
    if not spec.switch and not _has_name_placeholder(spec):
        return ()
    switches = dict(spec.switches)
    names = [switch for name in listed for switch in switches.get(name, [name])]
    if known is not None:
        names = [name for name in names if name in known] + known
    return tuple(dict.fromkeys(names))


def _unknown_name(pass_: Pass, known: list[str] | None) -> str | None:
    """The message for a pass whose switch would get a name that is not among those `known` to the compiler, or None."""
    if known is None:
        return None
    for name in pass_.switch_names:
        if name not in known:
            which = "this name" if name == pass_.name else f"the name {name}"
            return f"the compiler has no pass of {which}{suggestion(name, known)}"
    return None


def _has_name_placeholder(spec: PassSpec) -> bool:
    """Whether the entry's variables or flags depend on which pass is to be switched off, as with `{name}`."""
    switch = _way_of_entry(spec).switch
    return switch.settings(["one"]) != switch.settings(["another"])


def _is_call(entry: str) -> bool:
    """Whether an item of `names` is a `module:function()` that gives names, and not itself a name."""
    return _CALL.fullmatch(entry) is not None


def _names_in(entry: str, may_be_empty: bool) -> list[str]:
    """The names that one item of `names` stands for: itself, or what its `module:function()` gives."""
    if not _is_call(entry):
        return [entry]
    names = _names_from(entry.removesuffix("()"), may_be_empty)
    if odd := [name for name in names if not _NAME.fullmatch(name)]:
        raise UsageError(f"{entry} gives {odd[0]!r}, but a pass's name is one line, without an @")
    return names


def _names_from(reference: str, may_be_empty: bool = False) -> list[str]:
    """Calls the user's `module:function`, and checks that it gives a list of names."""
    function = load(reference)
    try:
        given = function()
        names = [given] if isinstance(given, str | bytes) else list(given)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"calling {reference}() failed: {type(error).__name__}: {error}") from None
    if isinstance(given, str) or not (names or may_be_empty) or not all(isinstance(name, str) for name in names):
        raise UsageError(f"{reference}() must give a list of names, not {reprlib.repr(given)}")
    return [str(name) for name in (sorted(names) if isinstance(given, Set) else names)]


def _check_switch(spec: PassSpec, names: list[str]) -> None:
    """Raises if the entry's switch cannot switch each of these names apart from the others."""
    has_env_or_flag = spec.switch_flag or spec.switch_env
    if spec.switch and has_env_or_flag:
        raise UsageError("a [[passes]] entry takes `switch`, or `switch_env` and `switch_flag`, not both")
    if (len(names) > 1 or spec.switches or spec.learn) and has_env_or_flag and not _has_name_placeholder(spec):
        raise UsageError(
            "`switch_env` or `switch_flag` must hold {name} or {names}, or it cannot tell the passes apart"
        )
    for name, switches in spec.switches:
        if name not in names:
            raise UsageError(f"`switches` has {name!r}, which is not among the `names`{suggestion(name, names)}")
        if len(switches) > 1 and not _way_of_entry(spec).switch.takes_several:
            raise UsageError(f"{name!r} stands for several switches, so `switch_env` must hold {{names}}, not {{name}}")
    if _way_of_entry(spec).watch.is_self_reported and not spec.table:
        _check_commas(names + [switch for _, switches in spec.switches for switch in switches])


def _check_commas(names: list[str]) -> None:
    """Raises for a pass's name with a comma, which is likely meant as two. Only a rule's name may well have one."""
    for name in names:
        if "," in name:
            raise UsageError(f"{name!r} has a comma, which in PASSCOV_OFF stands between two names")


def _place_in_configuration(config: Config, entry: str | None) -> tuple[str, int]:
    """The file and line that reports give for a pass that has no code to point at.

    That is the line of the configuration with `entry`, such as the pass's item of `names`, or else the line that sets
    `preset` or `trace`.
    """
    names = [config.file] if config.file else ["passcov.toml", "pyproject.toml"]
    files = [config.root / name for name in names]
    file = next((file for file in files if file.is_file()), None)
    if file is None:
        return str(files[0]), 1
    lines = list(enumerate(read_text(file).splitlines(), 1))
    for number, line in lines:
        if entry and (f'"{entry}"' in line or f"'{entry}'" in line):
            return str(file), number
    return str(file), next((number for number, line in lines if re.match(r"\s*(preset|trace)\s*=", line)), 1)
