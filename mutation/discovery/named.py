"""Passes that are only names: those of a compiler that passcov cannot look into."""

import re
import reprlib
from collections.abc import Iterator, Set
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
        known = _names_from(spec.known) if spec.known else None
        entries = {entry: _names_in(entry) for entry in spec.names}
        _check_switch(spec, sum(map(len, entries.values())))
        takes_name = spec.switch or any(
            "{name}" in word for word in (*spec.switch_flag, *dict(spec.switch_env).values())
        )
        listed = [name for names in entries.values() for name in names if known is None or name in known]
        real_names = tuple(dict.fromkeys([*listed, *(known or ())])) if takes_name else ()
        for entry, names in entries.items():
            file, line = _place_in_configuration(config, entry)
            for name in names:
                if name in taken or any(fnmatchcase(name, pattern) for pattern in spec.exclude):
                    continue
                taken.add(name)
                obstacle = None
                if known is not None and name not in known:
                    obstacle = f"the compiler has no pass of this name{suggestion(name, known)}"
                # A name that the compiler itself has listed needs no check.
                is_unchecked = known is None and not _is_call(entry)
                yield Pass(
                    name, (), file, line, spec, obstacle=obstacle, is_unchecked=is_unchecked, real_names=real_names
                )


def _is_call(entry: str) -> bool:
    return _CALL.fullmatch(entry) is not None


def _names_in(entry: str) -> list[str]:
    if not _is_call(entry):
        return [entry]
    names = _names_from(entry.removesuffix("()"))
    if odd := [name for name in names if not _NAME.fullmatch(name)]:
        raise UsageError(f"{entry} gives {odd[0]!r}, but a pass's name is one line, without an @")
    return names


def _names_from(reference: str) -> list[str]:
    function = load(reference)
    try:
        given = function()
        names = [given] if isinstance(given, str | bytes) else list(given)
    except (Exception, SystemExit) as error:
        raise UsageError(f"calling {reference}() failed: {type(error).__name__}: {error}") from None
    if isinstance(given, str) or not names or not all(isinstance(name, str) for name in names):
        raise UsageError(f"{reference}() must give a list of names, not {reprlib.repr(given)}")
    return [str(name) for name in (sorted(names) if isinstance(given, Set) else names)]


def _check_switch(spec: PassSpec, count: int) -> None:
    words = [*spec.switch_flag, *(value for _, value in spec.switch_env)]
    if spec.switch and words:
        raise UsageError("a [[passes]] entry takes `switch`, or `switch_env` and `switch_flag`, not both")
    if count > 1 and words and not any("{name}" in word for word in words):
        raise UsageError("`switch_env` or `switch_flag` must hold {name}, or it cannot tell the passes apart")


def _place_in_configuration(config: Config, entry: str) -> tuple[str, int]:
    files = [config.root / name for name in ([config.file] if config.file else ["passcov.toml", "pyproject.toml"])]
    file = next((file for file in files if file.is_file()), None)
    lines = read_text(file).splitlines() if file else []
    quoted = (number for number, line in enumerate(lines, 1) if f'"{entry}"' in line or f"'{entry}'" in line)
    return str(file or files[0]), next(quoted, 1)
