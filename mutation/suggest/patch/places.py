"""The places in a Python test file where a statement or a test can be added."""

from __future__ import annotations

import ast
import builtins
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import decode_source
from itertools import accumulate, chain, count

from ..codegen import RESULT
from .edits import Edit, Insertion

Function = ast.FunctionDef | ast.AsyncFunctionDef

_LAST_CALLS = 4
_LONGEST_CALL = 70  # characters
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.ClassDef, Function)
# The order of insertions at one place. A statement that acts could change what another edit's assertion sees.
_NAME, _ASSERTION, _ACTION, _TEST = range(4)


class PythonFile:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self.tree = ast.parse(content)
        self.text = decode_source(content)
        self._line_starts = [0, *accumulate(map(len, content.splitlines(keepends=True)))]

    def start_of(self, node: ast.stmt) -> int:
        return self._line_starts[node.lineno - 1] + node.col_offset

    def line_after(self, node: ast.stmt) -> int:
        return self._line_starts[node.end_lineno or node.lineno]

    def indent_of(self, node: ast.stmt) -> str | None:
        """None where it is not the first on its line."""
        before = self.content[self._line_starts[node.lineno - 1] : self.start_of(node)]
        return before.decode() if before.isspace() else None

    def function(self, test: str) -> Function | None:
        """A method that its class inherits is found where the file has only one of that name."""
        *classes, name = test.split("::")[1:]
        body = self.tree.body
        for class_name in classes:
            body = next((n.body for n in body[::-1] if isinstance(n, ast.ClassDef) and n.name == class_name), [])
        own = [node for node in body if isinstance(node, Function) and node.name == name]
        anywhere = [node for node in ast.walk(self.tree) if isinstance(node, Function) and node.name == name]
        return own[-1] if own else anywhere[0] if len(anywhere) == 1 else None

    @cached_property
    def indent(self) -> str:
        blocks = (node for node in self.tree.body if isinstance(node, Function | ast.ClassDef))
        return next(filter(None, (self.indent_of(node.body[0]) for node in blocks)), "    ")

    @cached_property
    def end_of_tests(self) -> int:
        """Before any `if __name__ == "__main__"`."""
        tests = [
            node for node in self.tree.body if not (isinstance(node, ast.If) and "__main__" in ast.dump(node.test))
        ]
        return self.line_after(tests[-1]) if tests else len(self.content)

    def new_name(self, stem: str) -> str:
        return next(name for name in _numbered(stem) if not re.search(rf"\b{name}\b", self.text))


@dataclass(frozen=True)
class ExistingTest:
    file: PythonFile
    id: str
    node: Function
    indent: str

    burden = 0.0  # on whoever reads the addition

    @staticmethod
    def find(file: PythonFile, function: str) -> ExistingTest | None:
        node = file.function(function)
        indent = node and file.indent_of(node.body[0])
        return ExistingTest(file, function, node, indent) if node and indent else None

    @cached_property
    def dropped(self) -> dict[str, ast.Expr]:
        """Its last calls whose results it does not keep, each by a name that is free for it."""
        calls = [n for n in _walk(self.node.body) if isinstance(n, ast.Expr) and _is_the_projects_call(n.value)]
        text = ast.unparse(self.node)
        free = (name for name in _numbered(RESULT) if not re.search(rf"\b{name}\b", text))
        return dict(zip(free, reversed(calls[-_LAST_CALLS:]), strict=False))

    @property
    def calls(self) -> list[str]:
        """Its last calls whose results it uses without naming them."""
        nodes = list(_walk(self.node.body))
        whole = {node.value for node in nodes if isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign)}
        inner = (node for node in nodes if _is_the_projects_call(node) and node not in whole)
        texts = (ast.get_source_segment(self.file.text, node) or "" for node in inner)
        return [text for text in dict.fromkeys(texts) if "\n" not in text and len(text) <= _LONGEST_CALL][-_LAST_CALLS:]

    def finished(self) -> ExistingTest:
        return self

    def ending_with(self, statements: Sequence[str], needs: Iterable[str]) -> Edit:
        """`needs` are names that the statements read."""
        named = (Insertion(self.file.start_of(self.dropped[n]), _NAME, f"{n} = ") for n in needs if n in self.dropped)
        text = "".join(f"{self.indent}{statement}\n" for statement in statements)
        ending = Insertion(self.file.line_after(self.node), _ACTION if statements[1:] else _ASSERTION, text)
        return Edit(self.file.path, self.file.content, (*named, ending), self.id, statements[-1])


@dataclass(frozen=True)
class NewTest:
    """It imports inside the function, so that it is one addition, which no other gets in the way of."""

    file: PythonFile
    id: str
    imports: tuple[str, ...]
    given: tuple[str, ...]  # statements
    call: str
    final_id: str  # while several drafts stand in one file, each has an id of its own

    dropped = (RESULT,)
    calls = ()

    @property
    def burden(self) -> float:
        return math.log2(sum(map(len, (*self.imports, *self.given, self.call))))

    def finished(self) -> NewTest:
        return replace(self, id=self.final_id)

    def ending_with(self, statements: Sequence[str], needs: Iterable[str]) -> Edit:
        call = f"{RESULT} = {self.call}" if RESULT in needs else self.call
        body = [*self.imports, *([""] if self.imports else []), *map(self._indented, self.given), call, *statements]
        lines = "".join(f"{self.file.indent}{line}\n" if line else "\n" for line in body)
        test = Insertion(self.file.end_of_tests, _TEST, f"\n\ndef {self.id.rpartition('::')[2]}():\n{lines}")
        return Edit(self.file.path, self.file.content, (test,), self.id, statements[-1], adds_test=True)

    def _indented(self, statement: str) -> str:
        """The lines of a text stay as they are."""
        return statement if '"""' in statement else statement.replace("\n", f"\n{self.file.indent}")


def _numbered(stem: str) -> Iterator[str]:
    return chain([stem], (f"{stem}_{number}" for number in count(2)))


def _walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """In the source's order, and within the one scope."""
    for node in nodes:
        if not isinstance(node, _OWN_SCOPES):
            yield node
            yield from _walk(ast.iter_child_nodes(node))


def _is_the_projects_call(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = ast.unparse(node.func)
    return not hasattr(builtins, name) and not name.startswith(("pytest.", "monkeypatch.")) and ".assert" not in name
