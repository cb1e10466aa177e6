"""The ways to take a pass out without passcov. Each class is one form of `[removal]` in a `subject.toml`.

`remove` takes a pass out of the copy of the compiler in `root`, and gives any arguments for the test runner.
"""

import ast
from pathlib import Path
from typing import ClassVar

import msgspec

from .project import SubjectError


class _Removal(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="by"):
    """How the known answers of a subject were found."""

    # Whether the answers go by `FILE:FIRST-LAST`, and not by the names that passcov gives the passes.
    names_lines: ClassVar[bool] = False


class EarlyReturn(_Removal, frozen=True, tag="early-return"):
    """Puts a `return` at the top of a function in one of `files`, or of a class's `method`."""

    files: str
    method: str | None = None
    returns_input: bool = False

    def remove(self, name: str, root: Path) -> list[str]:
        """Makes the pass of this name return at once."""
        for file in sorted(root.glob(self.files)):
            module = ast.parse(file.read_bytes())
            if function := self._function_of(name, module):
                value = ast.Name(function.args.args[0].arg) if self.returns_input else None
                function.body.insert(0, ast.Return(value))
                file.write_text(ast.unparse(module), encoding="utf-8")
                return []
        raise SubjectError(f"{self.files} defines no pass {name}")

    def _function_of(self, name: str, module: ast.Module) -> ast.FunctionDef | None:
        """The function that does the work of the pass, if this module defines that pass."""
        definition = _definition_of(name, module.body)
        if isinstance(definition, ast.ClassDef):
            definition = _definition_of(self.method, definition.body)
        return definition if isinstance(definition, ast.FunctionDef) else None


def _definition_of(name: str | None, statements: list[ast.stmt]) -> ast.stmt | None:
    """The last function or class of this name. Any before it are overloads."""
    for statement in reversed(statements):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) and statement.name == name:
            return statement
    return None


class DeletedLines(_Removal, frozen=True, tag="deleted-lines"):
    """Deletes a rule from the table in which it is written."""

    names_lines: ClassVar[bool] = True

    def remove(self, name: str, root: Path) -> list[str]:
        """Deletes the lines that `name` gives as `FILE:FIRST-LAST`."""
        path, _, span = name.rpartition(":")
        first, last = map(int, span.split("-"))
        lines = (root / path).read_bytes().splitlines(keepends=True)
        del lines[first - 1 : last]
        (root / path).write_bytes(b"".join(lines))
        return []


class RunnerArguments(_Removal, frozen=True, tag="runner-arguments"):
    """Has the test runner hand the compiler its own flag for leaving out a pass."""

    arguments: tuple[str, ...]

    def remove(self, name: str, root: Path) -> list[str]:
        """Edits nothing, and gives the arguments with the pass's name in place of `{name}`."""
        return [argument.replace("{name}", name) for argument in self.arguments]


Removal = EarlyReturn | DeletedLines | RunnerArguments
