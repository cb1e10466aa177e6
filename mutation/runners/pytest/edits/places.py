"""The places in a Python test file where a statement or a test can be added, and how it is written there."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import decode_source
from itertools import accumulate, chain, count
from pathlib import Path

from ....model.addition import RESULT, Addition, Insertion

Function = ast.FunctionDef | ast.AsyncFunctionDef

_MOST_CALLS = 4  # the results of only so many calls at a test's end are looked at
_LONGEST_CALL = 70  # characters
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.ClassDef, Function)
# The order of insertions at one place. A statement that acts could change what another addition's assertion sees.
_NAME, _ASSERTION, _ACTION, _TEST = range(4)


def function_name(test: str) -> str:
    """The last part of an id such as `file.py::Class::function`."""
    return test.rpartition("::")[2]


def read_python_file(path: str) -> PythonFile | None:
    """The parsed file, or None if it is not Python or cannot be read."""
    if not path.endswith(".py"):
        return None
    try:
        return PythonFile(path, Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None


class PythonFile:
    """A test file's syntax tree, with the offsets of its statements in the file's bytes."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self.tree = ast.parse(content)
        self.text = decode_source(content)
        self._line_starts = [0, *accumulate(map(len, content.splitlines(keepends=True)))]

    def start_of(self, node: ast.stmt) -> int:
        """The offset of the statement's first byte."""
        return self._line_starts[node.lineno - 1] + node.col_offset

    def line_after(self, node: ast.stmt) -> int:
        """The offset of the line that follows the statement's last."""
        return self._line_starts[node.end_lineno or node.lineno]

    def indent_of(self, node: ast.stmt) -> str | None:
        """The white space before an indented statement, or None if it is not the first on its line."""
        before = self.content[self._line_starts[node.lineno - 1] : self.start_of(node)]
        return before.decode() if before.isspace() else None

    def function(self, test: str) -> Function | None:
        """The `def` of the test with this id.

        A method that its class inherits is found only if the file has a single function of that name.
        """
        *classes, name = test.split("::")[1:]
        body = self.tree.body
        for class_name in classes:
            body = _body_of_class(body, class_name)
        if own := _functions_named(body, name):
            return own[-1]
        anywhere = _functions_named(ast.walk(self.tree), name)
        return anywhere[0] if len(anywhere) == 1 else None

    @cached_property
    def indent(self) -> str:
        """One level of indentation, as the file's first function or class has it."""
        for node in self.tree.body:
            if isinstance(node, Function | ast.ClassDef) and (indent := self.indent_of(node.body[0])):
                return indent
        return "    "

    @cached_property
    def end_of_tests(self) -> int:
        """The offset at which a new test goes: the file's end, but before any `if __name__ == "__main__"`."""
        statements = [node for node in self.tree.body if not _is_main_block(node)]
        return self.line_after(statements[-1]) if statements else len(self.content)


@dataclass(frozen=True)
class ExistingTest:
    """The end of a test function, where statements can be added."""

    file: PythonFile
    id: str
    node: Function
    indent: str

    @staticmethod
    def find(file: PythonFile, test: str) -> ExistingTest | None:
        """The test with this id, or None if its `def` is not found or is written on one line."""
        node = file.function(test)
        if node is None:
            return None
        indent = file.indent_of(node.body[0])
        return ExistingTest(file, test, node, indent) if indent else None

    @cached_property
    def dropped_results(self) -> dict[str, ast.Expr]:
        """The test's last calls whose results it throws away, each by an unused name that could keep the result.

        A line `optimize(ir)` can become `result = optimize(ir)`, so that a new assertion has something to check.
        """
        statements = [node for node in _walk(self.node.body) if isinstance(node, ast.Expr)]
        calls = [statement for statement in statements if _is_the_projects_call(statement.value)]
        free_names = _free_names(RESULT, ast.unparse(self.node))
        return dict(zip(free_names, reversed(calls[-_MOST_CALLS:]), strict=False))

    @property
    def inner_calls(self) -> list[str]:
        """The source of the test's last short calls whose results have no name, for a new assertion to call again.

        In `assert len(optimize(ir)) > 0`, that is `optimize(ir)`.
        """
        nodes = list(_walk(self.node.body))
        outermost = {node.value for node in nodes if isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign)}
        calls: list[str] = []
        for node in nodes:
            if node in outermost or not _is_the_projects_call(node):
                continue
            text = ast.get_source_segment(self.file.text, node) or ""
            if text not in calls and "\n" not in text and len(text) <= _LONGEST_CALL:
                calls.append(text)
        return calls[-_MOST_CALLS:]

    def ending_with(self, statements: Sequence[str], reads: Collection[str]) -> Addition:
        """An edit that appends these statements to the test. The last of them is the new check.

        `reads` has the variables that they use. Where one is a key of `dropped_results`, `NAME = ` is put before that
        call, whose result the test has so far thrown away.
        """
        insertions = []
        for name, call in self.dropped_results.items():
            if name in reads:
                insertions.append(Insertion(self.file.start_of(call), _NAME, f"{name} = "))
        text = "".join(f"{self.indent}{statement}\n" for statement in statements)
        order = _ACTION if len(statements) > 1 else _ASSERTION
        insertions.append(Insertion(self.file.line_after(self.node), order, text))
        return Addition(self.file.path, self.file.content, tuple(insertions), self.id, check=statements[-1])


@dataclass(frozen=True)
class NewTest:
    """A function for the end of a test file that builds an input and makes one call, and so far asserts nothing.

    It imports inside the function, so that it is a single insertion which no other addition gets in the way of.
    """

    file: PythonFile
    id: str
    imports: tuple[str, ...]  # statements
    given: tuple[str, ...]  # the statements that build the input
    call: str

    dropped_results = (RESULT,)
    inner_calls = ()

    @staticmethod
    def free_id(file: PythonFile, neighbour: str, stem: str) -> str:
        """An id for a new function in the file of the test `neighbour`, named `stem` or else with a number added."""
        return f"{neighbour.partition('::')[0]}::{next(_free_names(stem, file.text))}"

    def as_draft(self, number: int) -> NewTest:
        """The same test under a name of its own, so that several drafts can stand in the file at once."""
        return replace(self, id=f"{self.id}_draft_{number}")

    @property
    def size(self) -> int:
        """How many characters of code it has."""
        return len("".join([*self.imports, *self.given, self.call]))

    def compiles(self) -> bool:
        """Whether it is valid Python. A function that is not would take all the file's tests with it."""
        try:
            compile(self._source(["pass"], ()), self.id, "exec")
        except SyntaxError:
            return False
        return True

    def ending_with(self, statements: Sequence[str], reads: Collection[str]) -> Addition:
        """An edit that adds this test to its file, ending with these statements. The last of them is the check.

        `reads` has the variables that they use. If `result` is one, the test's call is assigned to it.
        """
        test = Insertion(self.file.end_of_tests, _TEST, self._source(statements, reads))
        return Addition(self.file.path, self.file.content, (test,), self.id, check=statements[-1], adds_test=True)

    def _source(self, statements: Sequence[str], reads: Collection[str]) -> str:
        """The text of the test function, after two blank lines: imports, input, the call, and then `statements`.

        The call is assigned to `result` if that is among `reads`, the variables that the statements use.
        """
        body = [*self.imports, ""] if self.imports else []
        body += map(self._with_later_lines_indented, self.given)
        body.append(f"{RESULT} = {self.call}" if RESULT in reads else self.call)
        body += statements
        lines = "".join(f"{self.file.indent}{line}\n" if line else "\n" for line in body)
        return f"\n\ndef {function_name(self.id)}():\n{lines}"

    def _with_later_lines_indented(self, statement: str) -> str:
        """Indents a statement of several lines for a function's body. The caller indents its first line."""
        if '"""' in statement:
            return statement  # indentation would become a part of the text
        return statement.replace("\n", f"\n{self.file.indent}")


def _free_names(stem: str, source: str) -> Iterator[str]:
    """Those of `stem`, `stem_2`, `stem_3` and so on that the source does not have."""
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return (name for name in names if not re.search(rf"\b{name}\b", source))


def _body_of_class(statements: Sequence[ast.stmt], name: str) -> list[ast.stmt]:
    """The body of the last class of this name among the statements, or an empty one."""
    for node in reversed(statements):
        if isinstance(node, ast.ClassDef) and node.name == name:
            return node.body
    return []


def _functions_named(nodes: Iterable[ast.AST], name: str) -> list[Function]:
    return [node for node in nodes if isinstance(node, Function) and node.name == name]


def _is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.dump(node.test)


def _walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and all below them in the source's order, leaving out whatever has a scope of its own."""
    for node in nodes:
        if not isinstance(node, _OWN_SCOPES):
            yield node
            yield from _walk(ast.iter_child_nodes(node))


def _is_the_projects_call(node: ast.AST) -> bool:
    """Whether the node is a call that may run the project's code, so that its result may be worth an assertion.

    Builtins, pytest's tools and `assert...` methods do not count.
    """
    if not isinstance(node, ast.Call):
        return False
    name = ast.unparse(node.func)
    return not hasattr(builtins, name) and not name.startswith(("pytest.", "monkeypatch.")) and ".assert" not in name
