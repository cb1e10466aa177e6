"""Passes that are only names: those of a compiler that passcov cannot look into."""

import re
import reprlib
from collections.abc import Iterator, Set
from dataclasses import replace
from fnmatch import fnmatchcase

from ..model.catalog import Pass
from ..model.config import Config, PassSpec
from ..support.errors import UsageError, suggestion
from ..support.files import read_text
from .objects import load

_CALL = re.compile(r"[\w.]+:[\w.]+\(\)")
_NAME = re.compile(r"[^@\n\0]+")


def named_passes(config: Config, taken: set[str]) -> Iterator[Pass]:
    """`taken` are the names of the passes found so far. The first entry to give a name keeps it."""
    for spec in config.passes:
        for pass_ in _passes_of(spec, config):
            if pass_.name not in taken and not any(fnmatchcase(pass_.name, pattern) for pattern in spec.exclude):
                taken.add(pass_.name)
                yield pass_


def _passes_of(spec: PassSpec, config: Config) -> Iterator[Pass]:
    known = _names_from(spec.known) if spec.known else None
    required = _names_from(spec.required, may_be_empty=True) if spec.required else []
    entries = {entry: _names_in(entry) for entry in spec.names}
    listed = [name for names in entries.values() for name in names]
    _check_switch(spec, listed)
    # The trace shows that a switch acts, so no other name has to be tried.
    takes_name = not spec.trace and (spec.switch or _holds_a_name(spec))
    switches = [switch for name in listed for switch in dict(spec.switches).get(name, [name])]
    real = [*(name for name in switches if known is None or name in known), *(known or ())]
    real_names = tuple(dict.fromkeys(real)) if takes_name else ()
    for entry, names in entries.items():
        file, line = _place_in_configuration(config, entry)
        # A name that the compiler itself has listed needs no check.
        is_unchecked = known is None and not _is_call(entry) and not spec.trace
        for name in names:
            pass_ = Pass(name, (), file, line, spec, is_unchecked=is_unchecked, real_names=real_names)
            if strange := [switch for switch in pass_.switch_names if known is not None and switch not in known]:
                which = "this name" if strange[0] == name else f"the name {strange[0]}"
                pass_ = replace(
                    pass_, obstacle=f"the compiler has no pass of {which}{suggestion(strange[0], known or ())}"
                )
            yield replace(pass_, is_required=name in required)


def _holds_a_name(spec: PassSpec) -> bool:
    return any("{name}" in word or "{names}" in word for word in (*spec.switch_flag, *dict(spec.switch_env).values()))


def _is_call(entry: str) -> bool:
    return _CALL.fullmatch(entry) is not None


def _names_in(entry: str) -> list[str]:
    if not _is_call(entry):
        return [entry]
    names = _names_from(entry.removesuffix("()"))
    if odd := [name for name in names if not _NAME.fullmatch(name)]:
        raise UsageError(f"{entry} gives {odd[0]!r}, but a pass's name is one line, without an @")
    return names


def _names_from(reference: str, may_be_empty: bool = False) -> list[str]:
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
    has_words = spec.switch_flag or spec.switch_env
    if spec.switch and has_words:
        raise UsageError("a [[passes]] entry takes `switch`, or `switch_env` and `switch_flag`, not both")
    if (len(names) > 1 or spec.switches) and has_words and not _holds_a_name(spec):
        raise UsageError(
            "`switch_env` or `switch_flag` must hold {name} or {names}, or it cannot tell the passes apart"
        )
    for name, switches in spec.switches:
        if name not in names:
            raise UsageError(f"`switches` has {name!r}, which is not among the `names`{suggestion(name, names)}")
        if len(switches) > 1 and not spec.takes_several:
            raise UsageError(f"{name!r} stands for several switches, so `switch_env` must hold {{names}}, not {{name}}")
    for name in (*names, *(switch for _, switches in spec.switches for switch in switches)) if spec.trace else ():
        if "," in name:
            raise UsageError(f"{name!r} has a comma, which in PASSCOV_OFF stands between two names")


def _place_in_configuration(config: Config, entry: str) -> tuple[str, int]:
    files = [config.root / name for name in ([config.file] if config.file else ["passcov.toml", "pyproject.toml"])]
    file = next((file for file in files if file.is_file()), None)
    lines = read_text(file).splitlines() if file else []
    quoted = (number for number, line in enumerate(lines, 1) if f'"{entry}"' in line or f"'{entry}'" in line)
    preset = (number for number, line in enumerate(lines, 1) if re.match(r"\s*preset\s*=", line))
    return str(file or files[0]), next(quoted, None) or next(preset, 1)
