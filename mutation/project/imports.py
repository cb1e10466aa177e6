"""Which test files import a changed file, however indirectly, as far as their text tells."""

import ast
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path


def importers_of(changed: Collection[Path], test_files: Mapping[str, str], sources: Sequence[Path]) -> set[str]:
    """`test_files` gives each one's place on disk, and `sources` are all the project's Python files."""
    imports = _Imports(sources)

    def imports_a_change(file: Path) -> bool:
        conftests = (folder / "conftest.py" for folder in file.parents)
        return not imports.closure([file, *filter(Path.exists, conftests)]).isdisjoint(changed)

    return {name for name, path in test_files.items() if imports_a_change(Path(path))}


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
