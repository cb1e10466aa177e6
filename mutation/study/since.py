"""Which passes a change cannot have affected."""

from __future__ import annotations

import ast
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from ..catalog import Catalog
from ..trials import Conduct, Seen, file_of
from .observations import Observations


def untouched_passes(
    catalog: Catalog, seen: Observations, paths: Mapping[str, str], changed: Sequence[Path], sources: Sequence[Path]
) -> list[str]:
    """`paths` gives each test file's place on disk, and `sources` are all the project's Python files."""
    # What a deleted file did, or who reads a file that is not Python, cannot be seen.
    if any(file.suffix != ".py" or not file.exists() for file in changed):
        return []
    imports = _Imports(sources)

    @cache
    def imports_a_change(test_file: str) -> bool:
        if test_file not in paths:
            return bool(changed)
        file = Path(paths[test_file])
        conftests = (folder / "conftest.py" for folder in file.parents)
        return not imports.closure([file, *filter(Path.exists, conftests)]).isdisjoint(changed)

    affected = {test for test in seen.outcomes if imports_a_change(file_of(test))}
    affected.update(seen.tests_that(Conduct.TOUCHES_CHANGE | (Conduct.ESCAPES if changed else Conduct.NOTHING)))
    # A pass that no test calls may be one that the change has cut off.
    return [
        found.name
        for found in catalog.passes
        if (callers := seen.tests_where(found.name, Seen.REACHED)) or not changed
        if affected.isdisjoint(callers) and Path(found.file) not in changed
    ]


class _Imports:
    """The project's import graph, as written. A name stands for every file that it could mean."""

    def __init__(self, sources: Sequence[Path]) -> None:
        self._files: dict[str, list[Path]] = {}
        for file in sources:
            parts = file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts
            for start in range(1, len(parts)):
                self._files.setdefault(".".join(parts[start:]), []).append(file)
        self._direct = cache(lambda file: frozenset(self._imported_by(file)))

    def closure(self, roots: Collection[Path]) -> set[Path]:
        reached, pending = set(roots), list(roots)
        while pending:
            new = self._direct(pending.pop()) - reached
            reached |= new
            pending += new
        return reached

    def _imported_by(self, file: Path) -> Iterator[Path]:
        yield from filter(
            Path.exists,
            [file.with_name("__init__.py"), file.parent.with_name("__init__.py")][: 1 + (file.stem == "__init__")],
        )
        try:
            tree = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError):
            return
        for node in ast.walk(tree):
            for name in _names(node, file):
                parts = name.split(".")
                for end in range(1, len(parts) + 1):
                    yield from self._files.get(".".join(parts[:end]), ())


def _names(node: ast.AST, file: Path) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        package = (
            str(file.parents[min(node.level, len(file.parents)) - 1]).strip(os.sep).split(os.sep) if node.level else []
        )
        yield from (".".join([*package, *filter(None, [node.module]), alias.name]) for alias in node.names)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.replace(".", "_").isidentifier():
        if "." in node.value:  # as in `pytest_plugins`, or for `import_module`
            yield node.value
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
        ("import_module", "__import__", "importorskip")
    ):
        yield from (str(argument.value) for argument in node.args[:1] if isinstance(argument, ast.Constant))
