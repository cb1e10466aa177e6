"""Changes to source text, by the positions of its syntax tree."""

import ast
import difflib
import tokenize
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..model.catalog import Position
from ..model.config import relative


class CannotEditError(Exception):
    """There is no edit that a person would make for this mutant, or none that passcov can find."""


@dataclass(frozen=True, order=True)
class Change:
    start: int  # in characters
    end: int
    new: str


class File:
    def __init__(self, path: str) -> None:
        self.path = path
        with tokenize.open(path) as stream:
            self.text = stream.read()
        self.tree = ast.parse(self.text)
        self.parent = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._lines = self.text.split("\n")
        self._changes: set[Change] = set()

    def node_at(self, position: Position) -> ast.stmt | ast.expr:
        """The innermost, since a statement may be nothing but its expression."""
        nodes = [node for node in self.parent if isinstance(node, ast.stmt | ast.expr) and _position(node) == position]
        return nodes[-1]

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            yield (node := self.parent[node])

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        first, start, last, end = _position(node)
        return self.offset(first, start), self.offset(last, end)

    def offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes."""
        return sum(len(text) + 1 for text in self._lines[: line - 1]) + len(
            self._lines[line - 1].encode()[:column].decode()
        )

    def source(self, node: ast.stmt | ast.expr) -> str:
        return self.text[slice(*self.span(node))]

    def indent(self, node: ast.stmt) -> str:
        line = self._lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.text.rfind("\n", 0, offset) + 1 : offset].strip()

    def change(self, start: int, end: int, new: str) -> None:
        self._changes.add(Change(start, end, new))

    def replace(self, node: ast.stmt | ast.expr, new: str) -> None:
        self.change(*self.span(node), new)

    def delete(self, start: int, end: int) -> None:
        """With its lines, where it has them to itself."""
        rest = self.text[end:].partition("\n")[0]
        if self.starts_line(start) and rest.strip()[:1] in ("", "#"):
            start, end = self.text.rfind("\n", 0, start) + 1, end + len(rest) + 1
        self.change(start, end, "")

    def edited(self) -> str:
        text, limit = self.text, len(self.text) + 1
        for change in sorted(self._changes, reverse=True):
            if change.end > limit:
                raise CannotEditError(f"two of its places in {self.path} overlap")
            text, limit = text[: change.start] + change.new + text[change.end :], change.start
        try:
            compile(text, self.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise CannotEditError(f"{self.path} would not compile: {error.msg}") from None
        return text


class Files(dict[str, File]):
    def __missing__(self, path: str) -> File:
        return self.setdefault(path, File(path))


@dataclass(frozen=True)
class Edit:
    texts: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # of each file, before and after
    variables: tuple[tuple[str, str], ...] = ()
    arguments: tuple[str, ...] = ()
    has_noop: bool = False  # passcov's own, which the audit therefore does not check

    def diff(self, root: Path) -> Iterator[str]:
        for path, (old, new) in self.texts.items():
            name = relative(path, root).lstrip("/")
            yield from difflib.unified_diff(_lines(old), _lines(new), f"a/{name}", f"b/{name}", lineterm="")
        yield from (f"# with the variable {name}={value}" for name, value in self.variables)
        if self.arguments:
            yield f"# with the arguments {' '.join(self.arguments)}"

    def new_lines(self) -> set[tuple[str, int]]:
        return {
            (path, number + 1)
            for path, (old, new) in self.texts.items()
            for tag, _, _, first, end in difflib.SequenceMatcher(None, _lines(old), _lines(new), False).get_opcodes()
            if tag != "equal"
            for number in range(first, end)
        }


def edit_of(files: Iterable[File], has_noop: bool) -> Edit:
    texts = {file.path: (file.text, new) for file in files if (new := file.edited()) != file.text}
    return Edit(texts, has_noop=has_noop)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def _position(node: ast.stmt | ast.expr) -> Position:
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0
