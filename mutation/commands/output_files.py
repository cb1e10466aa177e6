"""Holds every command to one rule: an output replaces only a file of the kind that it writes."""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..model.config import Config
from ..support.errors import UsageError
from ..support.files import check_writable, is_stream

_BYTES_THAT_TELL = 4096


@dataclass(frozen=True)
class FileKind:
    """One of the things that passcov writes, and how to know a file that any release wrote as such."""

    name: str
    matches: Callable[[Path], bool]


def _starts_with(pattern: bytes, file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(_BYTES_THAT_TELL)
    # An editor or a checkout may have given it a byte-order mark or other line ends.
    return re.match(pattern, start.removeprefix(BOM_UTF8).lstrip()) is not None


def _is_json_of(table: str, key: str, file: Path) -> bool:
    """Whether it is JSON with a format's number, and with a table in which every entry has this key."""
    if not _starts_with(rb"\{", file):
        return False
    try:
        data = json.loads(file.read_bytes())
    except (ValueError, RecursionError):
        return False
    if not isinstance(data.get("format"), int) or not isinstance(data.get(table), dict):
        return False
    return all(isinstance(entry, dict) and key in entry for entry in data[table].values())


RESULT = FileKind("a passcov result", partial(_is_json_of, "passes", "verdict"))
SWEEP = FileKind("a sweep's summary", partial(_is_json_of, "sweeps", "vectors"))
BASELINE = FileKind("a passcov baseline", partial(_starts_with, rb"passcov baseline \S+\n\x1f\x8b"))
JUNIT = FileKind("passcov's JUnit XML", partial(_starts_with, rb'<\?xml [^>]*>\s*<testsuites name="passcov"'))
MARKDOWN = FileKind("passcov's Markdown", partial(_starts_with, rb"## passcov( review)?\s+\*\*"))
PAGE = FileKind("passcov's web page", partial(_starts_with, rb"<!doctype html>\s*(<[^>]*>\s*)*?<title>passcov: \d"))
PATCH = FileKind("a patch from passcov", partial(_starts_with, rb'--- ("?a/.*|/dev/null)\n\+\+\+ "?b/.*\n@@ '))


def check_outputs(config: Config, outputs: Mapping[str, tuple[Path | None, FileKind]]) -> None:
    """Refuses, before any work is done, an output that cannot be written or that would cost the user a file.

    `outputs` has, for each option, the file that it was given, if any, and what the command writes there.
    """
    taken = _project_files(config)
    for option, (file, kind) in outputs.items():
        if file is None:
            continue
        check_writable(file)
        if is_stream(file):
            continue
        target = file.resolve()
        _check_named_once(file, option, taken.items())
        if target.exists() and not _may_replace(target, kind):
            raise UsageError(f"{file} is not {kind.name}, and would be overwritten; give {option} another file")
        taken[target] = option


def _project_files(config: Config) -> dict[Path, str]:
    """The files that passcov reads unasked. An output in their place does harm even where they do not exist yet."""
    names = {"passcov.toml": "a configuration", "pyproject.toml": "a configuration", config.lock: "the lock"}
    return {Path(os.path.realpath(config.root / name)): role for name, role in names.items()}


def _check_named_once(file: Path, option: str, taken: Iterable[tuple[Path, str]]) -> None:
    target = file.resolve()
    for other, role in taken:
        if target == other:
            raise UsageError(
                f"{file} is named twice, as {role} and as {option}, and would be overwritten; "
                "give each output a file of its own"
            )
        if target in other.parents or other in target.parents:
            raise UsageError(f"cannot write {file}: of {role} and {option}, one would be the other's folder")


def _may_replace(file: Path, kind: FileKind) -> bool:
    if file.stat().st_size == 0:
        return file.suffix != ".py"  # an empty `__init__.py` or `conftest.py` does its work by being there
    try:
        return kind.matches(file)
    except OSError as error:
        raise UsageError(f"cannot read {file}, to see that it is {kind.name}: {error.strerror}") from None
