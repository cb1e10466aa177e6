"""Passes that are only names: those of a compiler that passcov cannot look into."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from ..catalog import Pass
from ..errors import UsageError, suggestion
from ..files import read_text
from ..settings import Config
from .objects import load


def named_passes(config: Config, taken: set[str]) -> Iterator[Pass]:
    for spec in config.passes:
        known = _names_from(spec.known) if spec.known else None
        for entry in spec.names:
            # A name that the compiler itself has listed needs no check.
            is_listed = entry.endswith("()") and ":" in entry
            for name in _names_from(entry.removesuffix("()")) if is_listed else [entry]:
                if name in taken or any(fnmatchcase(name, pattern) for pattern in spec.exclude):
                    continue
                taken.add(name)
                is_unknown = known is not None and name not in known
                obstacle = (
                    f"the compiler has no pass of this name{suggestion(name, known or ())}" if is_unknown else None
                )
                file, line = _place_in_configuration(config, entry)
                yield Pass(name, (), file, line, spec, obstacle=obstacle, is_unchecked=known is None and not is_listed)


def _names_from(reference: str) -> list[str]:
    function = load(reference)
    try:
        names: Iterable[object] = function()
        return [str(name) for name in names]
    except Exception as error:
        raise UsageError(f"calling {reference}() failed: {type(error).__name__}: {error}") from None


def _place_in_configuration(config: Config, entry: str) -> tuple[str, int]:
    files = [config.root / name for name in ([config.file] if config.file else ["passcov.toml", "pyproject.toml"])]
    file = next((file for file in files if file.is_file()), None)
    lines = read_text(file).splitlines() if file else []
    quoted = (number for number, line in enumerate(lines, 1) if f'"{entry}"' in line or f"'{entry}'" in line)
    return str(file or files[0]), next(quoted, 1)
