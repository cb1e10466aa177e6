"""LLVM: the passes of `opt`, under lit. A stand-in for `opt` switches them, and writes the trace."""

from collections.abc import Iterator
from pathlib import Path

from ..preset import Entry
from .suites import find_tests

_IN_LIT = f"{__name__}.in_lit"
_KEYS = {
    "names": f"{_IN_LIT}:pass_names()",
    "known": f"{_IN_LIT}:pass_names",
    "required": f"{_IN_LIT}:required_names",
    "prepare": f"{_IN_LIT}:prepare",
    "trace": True,
    "unwired": True,
}


class _Preset:
    settings = {"runner": "lit"}  # noqa: RUF012 (never changed)
    find_tests = staticmethod(find_tests)

    def __call__(self, _: Path, entries: tuple[Entry, ...]) -> Iterator[Entry]:
        return (entry if "find" in entry else _KEYS | entry for entry in entries or ({},))


PRESET = _Preset()
