"""Which test files import a changed file, however indirectly, as far as their text tells."""

import ast
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path


def importers_of(changed: Collection[Path], test_files: Mapping[str, str], sources: Sequence[Path]) -> set[str]:
    """`test_files` gives each one's place on disk, and `sources` are all the project's Python files."""
    imports = _Imports(sources, {})
    return {name for name, path in test_files.items() if not imports.of_test(Path(path)).isdisjoint(changed)}


def formerly_within_reach(
    before: Mapping[Path, bytes], test_files: Iterable[str], sources: Sequence[Path]
) -> set[Path]:
    """The files that a test may have stopped using, given what the changed files held before."""
    imports = _Imports(sources, before)
    rewritten = {file for file, old in before.items() if not _only_adds(parse(old), parse(file.read_bytes()))}
    closures = (imports.of_test(Path(path)) for path in test_files)
    return imports.closure(rewritten).union(*(closure for closure in closures if not closure.isdisjoint(rewritten)))


def parse(text: bytes) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except (SyntaxError, ValueError):
        return []


def _only_adds(old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> bool:
    """Whether all that is new is tests, under names of their own."""
    names = {getattr(statement, "name", "") for statement in old}
    kept = [s for s in new if (name := getattr(s, "name", "")) in names or not name.lower().startswith("test")]
    return list(map(ast.dump, kept)) == list(map(ast.dump, old))


class _Imports:
    """The project's import graph, as written. A name stands for every file that it could mean."""

    def __init__(self, sources: Sequence[Path], before: Mapping[Path, bytes]) -> None:
        """What a file imported `before` counts too."""
        self._before = before
        self._files: dict[str, list[Path]] = {}
        for file in sources:
            parts = file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts
            for start in range(1, len(parts)):
                self._files.setdefault(".".join(parts[start:]), []).append(file)
        self._direct = cache(lambda file: frozenset(self._imported_by(file)))

    def of_test(self, file: Path) -> set[Path]:
        return self.closure([file, *filter(Path.exists, (folder / "conftest.py" for folder in file.parents))])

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
        statements = parse(self._before.get(file, b""))
        with suppress(OSError):
            statements += parse(file.read_bytes())
        for node in ast.walk(ast.Module(statements, [])):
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
