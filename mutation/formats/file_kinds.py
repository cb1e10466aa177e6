"""The kinds of file that passcov writes, and how to know one by its content, whichever release wrote it."""

import json
import os
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

_BYTES_THAT_TELL = 4096


@dataclass(frozen=True)
class FileKind:
    """One of the things that passcov writes."""

    name: str  # for messages
    beginning: bytes  # a pattern for its first bytes, as passcov writes them

    def matches(self, file: Path) -> bool:
        """Whether the file is of this kind. Raises `OSError` if it cannot be read."""
        return self.begins(_start_of(file))

    def begins(self, start: bytes) -> bool:
        """Whether passcov begins a file of this kind with these bytes."""
        return re.match(self.beginning, start) is not None


@dataclass(frozen=True)
class JsonKind(FileKind):
    """A JSON document with the number of its format, and with a `table` in which every entry has the `key`."""

    table: str
    key: str

    def matches(self, file: Path) -> bool:
        """Whether the file is of this kind. It is read whole, since a tool may have sorted or indented it anew."""
        if not _start_of(file).startswith(b"{"):
            return False
        try:
            document = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            return False
        entries = document.get(self.table)
        if not isinstance(document.get("format"), int) or not isinstance(entries, dict):
            return False
        return all(isinstance(entry, dict) and self.key in entry for entry in entries.values())


RESULT = JsonKind("a passcov result", rb'\{\s*"format": \d+,\s*"passes"', table="passes", key="verdict")
SWEEP = JsonKind("a sweep's summary", rb'\{\s*"format": \d+,\s*"sweeps"', table="sweeps", key="vectors")
LOCK = FileKind("a passcov lock", rb"# Written by `passcov")
# The name is that of the content in the header of a gzip file, after ten bytes. Other releases began with it.
BASELINE = FileKind("a passcov baseline", rb"(?s)(\x1f\x8b.{8})?passcov baseline \S+(\0|\n\x1f\x8b)")
JUNIT = FileKind("passcov's JUnit XML", rb'<\?xml [^>]*>\s*<testsuites name="passcov"')
MARKDOWN = FileKind("passcov's Markdown", rb"## passcov( review)?\s+\*\*")
PAGE = FileKind("passcov's web page", rb"<!doctype html>\s*(<[^>]*>\s*)*?<title>passcov: \d")
PATCH = FileKind("a patch from passcov", rb'--- ("?a/.*|/dev/null)\n\+\+\+ "?b/.*\n@@ ')

# What the steps of a CI job leave in its checkout. Not patches: a project's own look the same, and may be sources.
_LEFT_IN_A_CHECKOUT = RESULT, LOCK, BASELINE, JUNIT, MARKDOWN, PAGE


def is_own_output(path: str) -> bool:
    """Whether the file is a result, a lock, a baseline or a report that passcov wrote, as in an earlier CI step.

    Such a file must not count as a change to the project's sources. Only its beginning is read, since this is asked of
    every file that has changed.
    """
    if not os.path.isfile(path):
        return False
    try:
        start = _start_of(Path(path))
    except OSError:
        return False
    if path.endswith(".lock") and re.search(rb"(?m)^format = \d", start):  # a lock that has lost its comment
        return True
    return any(kind.begins(start) for kind in _LEFT_IN_A_CHECKOUT)


def _start_of(file: Path) -> bytes:
    """The file's first bytes, without a byte-order mark or blank lines that an editor may have put before them."""
    with file.open("rb") as stream:
        return stream.read(_BYTES_THAT_TELL).removeprefix(BOM_UTF8).lstrip()
