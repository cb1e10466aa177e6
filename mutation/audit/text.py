"""Changes to source files, by the positions of their syntax trees. All other bytes stay as they are."""

import ast
import difflib
import tokenize
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..discovery.syntax import position_of
from ..model.site import Position


class CannotEditError(Exception):
    """There is no edit that a person would make for this mutant, or none that passcov can find."""


@dataclass(frozen=True, order=True)
class Replacement:
    """New text for a range of a file's text."""

    start: int  # in characters
    end: int
    new: str
    reporting: str = ""  # the same with a call that tells the audit that it was reached, where there is such a form


@dataclass(frozen=True)
class FileEdit:
    """The bytes of one file before and after an edit."""

    before: bytes
    after: bytes
    to_run: bytes  # `after`, with any calls that tell the audit that a change was reached
    encoding: str


class File:
    """A source file and the changes to it. `text` is as Python reads it: decoded, and with plain line feeds."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._content = Path(path).read_bytes()
        self._raw_lines = self._content.removeprefix(BOM_UTF8).splitlines(keepends=True)
        self._encoding, _ = tokenize.detect_encoding(iter(self._raw_lines).__next__)
        decoded = self._content.removeprefix(BOM_UTF8).decode(self._encoding)
        self.text = decoded.replace("\r\n", "\n").replace("\r", "\n")
        self.tree = ast.parse(self.text)
        self.parent = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._lines = self.text.split("\n")
        self._changes: set[Replacement] = set()

    def node_at(self, position: Position, node_type: Any = ast.AST) -> Any:
        """The node of that type with just this position. An expression wins over a statement that is only it."""
        nodes = [node for node in self.parent if isinstance(node, ast.stmt | ast.expr) and isinstance(node, node_type)]
        return [node for node in nodes if position_of(node) == position][-1]

    def span(self, node: ast.stmt | ast.expr | ast.pattern) -> tuple[int, int]:
        """Where the node starts and ends in `text`."""
        first, start, last, end = position_of(node)
        return self.offset(first, start), self.offset(last, end)

    def offset(self, line: int, column: int) -> int:
        """The index in `text` of a position from the tree, whose columns count bytes."""
        start_of_line = sum(len(text) + 1 for text in self._lines[: line - 1])
        return start_of_line + len(self._lines[line - 1].encode()[:column].decode())

    def source(self, node: ast.stmt | ast.expr) -> str:
        """The node as it is written."""
        return self.text[slice(*self.span(node))]

    def indent(self, node: ast.stmt) -> str:
        """The white space at the start of the statement's line."""
        line = self._lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def starts_line(self, offset: int) -> bool:
        """Whether only white space stands before this offset on its line."""
        return not self.text[self.text.rfind("\n", 0, offset) + 1 : offset].strip()

    def change(self, start: int, end: int, new: str, reporting: str = "") -> None:
        """Records that a range of `text` is replaced by `new`. `text` itself stays, so all offsets remain valid.

        `reporting` is what the audit runs instead, if given: `new` with a call that tells it that a test got there.
        """
        self._changes.add(Replacement(start, end, new, reporting))

    def drop_reports(self) -> None:
        """Takes out of the changes so far the calls that tell the audit that a test has reached them.

        The audit then does not doubt a run in which no test does.
        """
        self._changes = {Replacement(change.start, change.end, change.new, reporting="") for change in self._changes}

    def replace(self, node: ast.stmt | ast.expr, new: str) -> None:
        """Puts other code in the node's place."""
        self.change(*self.span(node), new)

    def delete(self, start: int, end: int) -> None:
        """Deletes a range of `text`, and its whole lines if nothing else but a comment stands on them."""
        rest = self.text[end:].partition("\n")[0]
        if self.starts_line(start) and rest.strip()[:1] in ("", "#"):
            start, end = self.text.rfind("\n", 0, start) + 1, min(end + len(rest) + 1, len(self.text))
        self.change(start, end, "")

    def edited(self) -> FileEdit:
        """The file's bytes without and with all the changes."""
        after = self._changed({change: change.new for change in self._changes})
        to_run = self._changed({change: change.reporting or change.new for change in self._changes})
        return FileEdit(self._content, after, to_run, self._encoding)

    def _changed(self, new_texts: Mapping[Replacement, str]) -> bytes:
        """The file's bytes with these new texts put in, in its own encoding and with its own line ends."""
        content, limit = self._content, len(self.text)
        for change in sorted(new_texts, reverse=True):
            if change.end > limit:
                raise CannotEditError(f"two of its places in {self.path} overlap")
            limit = change.start
            # What the file's encoding lacks can only be in a string that passcov wrote, where an escape means the same.
            new = new_texts[change].encode(self._encoding, errors="backslashreplace")
            new = new.replace(b"\n", self._line_end_at(change.start))
            content = content[: self._byte_at(change.start)] + new + content[self._byte_at(change.end) :]
        try:
            compile(content, self.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise CannotEditError(f"{self.path} would not compile: {error.msg}") from None
        return content

    def _byte_at(self, offset: int) -> int:
        """Where a character of `text` is in the file."""
        *earlier_lines, start_of_line = self.text[:offset].split("\n")
        later_lines = self._raw_lines[len(earlier_lines) :]
        return len(self._content) - sum(map(len, later_lines)) + len(start_of_line.encode(self._encoding))

    def _line_end_at(self, offset: int) -> bytes:
        """The line end of the line at this offset, or of the one before if the file's last line has none."""
        number = self.text.count("\n", 0, offset)
        for line in reversed(self._raw_lines[: number + 1]):
            if end := line[len(line.rstrip(b"\r\n")) :]:
                return end
        return b"\n"


class Files(dict[str, File]):
    """The files of one edit by their paths, each read when it is first asked for."""

    def __missing__(self, path: str) -> File:
        return self.setdefault(path, File(path))


@dataclass(frozen=True)
class EditedTests:
    """How far an edit of the tests' RUN lines goes. Unlike one of the compiler, it can miss some tests."""

    changed: frozenset[str]
    shortfalls: Mapping[str, str]  # by test, why the pass may still run there

    def why_missed(self, test: str) -> str | None:
        """Why the pass may still run in a test that calls it, as a clause. None if the edit takes it out of all."""
        if test in self.shortfalls:
            return self.shortfalls[test]
        return None if test in self.changed else "none of its RUN lines has a place to edit"


@dataclass(frozen=True)
class Edit:
    """What a person would do for a mutant: change some files, or set the compiler's own switch."""

    files: Mapping[str, FileEdit] = field(default_factory=dict)
    variables: tuple[tuple[str, str], ...] = ()
    arguments: tuple[str, ...] = ()
    has_noop: bool = False  # it holds a return value that passcov chose, which the audit cannot check
    tests: EditedTests | None = None  # set if the files are tests, and not the compiler's source

    @property
    def reports_itself(self) -> bool:
        """Whether the inserted code tells the audit when it runs, so that silence means that no test reached it."""
        return any(file.to_run != file.after for file in self.files.values())

    def new_lines(self) -> set[tuple[str, int]]:
        """The files and line numbers, in the text that runs, of what the edit has put in."""
        found = set()
        for path, file in self.files.items():
            matcher = difflib.SequenceMatcher(None, file.before.splitlines(), file.to_run.splitlines(), autojunk=False)
            for tag, _, _, first, end in matcher.get_opcodes():
                if tag != "equal":
                    found |= {(path, number + 1) for number in range(first, end)}
        return found


def edit_of(files: Iterable[File], has_noop: bool) -> Edit:
    """The edit that consists of the changes to these files. `has_noop` says that passcov chose a return value in it."""
    edits = {file.path: file.edited() for file in files}
    return Edit({path: edit for path, edit in edits.items() if edit.after != edit.before}, has_noop=has_noop)
