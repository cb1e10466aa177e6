"""Additions to test files, and the diff that makes them. They work on bytes, so that all else stays as it is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from ...model.config import relative


class Insertion(NamedTuple):
    offset: int
    order: int  # among those at one offset
    text: str


@dataclass(frozen=True)
class Edit:
    file: str
    original: bytes | None = field(repr=False)  # None for a new file
    insertions: tuple[Insertion, ...]
    test: str  # the id of the test that it changes or adds, without parameters
    check: str = ""  # the line that would fail
    adds_test: bool = False
    depends_on_order: bool = False  # it would notice the same things in another order
    makes_call: bool = True  # as against only reading what its test holds


def added_lines(edits: Iterable[Edit]) -> dict[str, frozenset[int]]:
    """For each existing file, the numbers that its new lines have once it is edited."""
    added = {}
    for (file, original), insertions in _insertions_by_file(edits).items():
        if original is None:
            continue
        numbers: list[int] = []
        for offset, _, text in sorted(insertions):
            lines_before = len(original[:offset].splitlines()) + len(numbers)
            numbers += range(lines_before + 1, lines_before + 1 + text.count("\n"))
        added[file] = frozenset(numbers)
    return added


def edited_files(edits: Iterable[Edit]) -> Iterator[tuple[str, bytes | None, bytes]]:
    """Each file, before and after. What several edits insert alike goes in once."""
    for (file, original), insertions in sorted(_insertions_by_file(edits).items(), key=lambda item: item[0][0]):
        yield file, original, _with_insertions(original or b"", insertions)


def _insertions_by_file(edits: Iterable[Edit]) -> dict[tuple[str, bytes | None], set[Insertion]]:
    by_file: dict[tuple[str, bytes | None], set[Insertion]] = defaultdict(set)
    for edit in edits:
        by_file[edit.file, edit.original].update(edit.insertions)
    return by_file


def _with_insertions(source: bytes, insertions: Iterable[Insertion]) -> bytes:
    newline = b"\r\n" if source.partition(b"\n")[0].endswith(b"\r") else b"\n"
    edited, start = b"", 0
    for offset, _, text in sorted(insertions):
        edited += source[start:offset]
        if offset == len(source) and edited and not edited.endswith(b"\n"):
            edited += newline
        edited += text.encode(errors="surrogateescape").replace(b"\n", newline)
        start = offset
    return edited + source[start:]


def diff_of(edits: Iterable[Edit], root: Path) -> str:
    """For `git apply` or `patch -p1` in the root. With git's own header, paths would count from the repository's."""
    lines: list[str] = []
    for file, before, after in edited_files(edits):
        name = relative(file, root)
        name += "\t" if " " in name else ""
        lines += unified_diff(
            _lines(before or b""), _lines(after), "/dev/null" if before is None else f"a/{name}", f"b/{name}"
        )
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(content: bytes) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in BytesIO(content)]
