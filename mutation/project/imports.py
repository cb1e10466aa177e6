"""Which test files import a changed file, however indirectly, as far as their text tells."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

_IMPORTERS = ("import_module", "__import__", "importorskip")


def importers_of(changed: Collection[Path], test_files: Mapping[str, str], sources: Sequence[Path]) -> set[str]:
    """The test files that import any of the `changed` files, directly or not, themselves or by a conftest.

    `test_files` gives each one's place on disk, and `sources` are all the project's Python files.
    """
    graph = _ImportGraph(sources, before={})
    return {name for name, path in test_files.items() if not graph.of_test(Path(path)).isdisjoint(changed)}


def imported_by(files: Collection[Path], others: Collection[Path]) -> set[Path]:
    """Those of the `others` that the `files` import, directly or through each other."""
    sources = [file for file in (*files, *others) if file.suffix == ".py"]
    return _ImportGraph(sources, before={}).closure(files).intersection(others)


def formerly_within_reach(
    before: Mapping[Path, bytes], test_files: Iterable[str], sources: Sequence[Path]
) -> set[Path]:
    """The files that a test may have stopped using, whose passes `--since` must therefore not skip.

    `before` has the old text of each changed file, and one counts as rewritten unless it only gained tests. The answer
    is all that a rewritten file imports or imported, and all that a test imports if it imports a rewritten file.
    `sources` are all the project's Python files.
    """
    graph = _ImportGraph(sources, before)
    rewritten = {file for file, old in before.items() if not _only_adds_tests(parse(old), parse(file.read_bytes()))}
    files = graph.closure(rewritten)
    for path in test_files:
        imported = graph.of_test(Path(path))
        if not imported.isdisjoint(rewritten):
            files |= imported
    return files


def top_of_package(file: Path) -> Path:
    """The folder of the outermost package that a module is in, or the module itself if it is in none."""
    top = file
    while (top.parent / "__init__.py").exists():
        top = top.parent
    return top


def parse(text: bytes) -> list[ast.stmt]:
    """The statements of a Python source, or none if it does not parse."""
    try:
        return ast.parse(text).body
    except (SyntaxError, ValueError):
        return []


def imported_names(node: ast.AST, package: Sequence[str]) -> Iterator[str]:
    """The absolute names of what an `import` statement imports, be it a module or something in one.

    `package` are the parts of the name of the package in which it stands. Any other node imports nothing.
    """
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = package[: max(0, len(package) + 1 - node.level)] if node.level else []
        for alias in node.names:
            yield ".".join(filter(None, [*start, node.module, alias.name]))


def _only_adds_tests(old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> bool:
    """Whether all that is new in a file is tests, under names of their own."""
    old_names = {getattr(statement, "name", "") for statement in old}

    def is_new_test(statement: ast.stmt) -> bool:
        name = getattr(statement, "name", "")
        return name not in old_names and name.lower().startswith("test")

    rest = [statement for statement in new if not is_new_test(statement)]
    return list(map(ast.dump, rest)) == list(map(ast.dump, old))


class _ImportGraph:
    """The project's import graph, as written. A name stands for every file that it could mean."""

    def __init__(self, sources: Sequence[Path], before: Mapping[Path, bytes]) -> None:
        """Indexes the Python files `sources` by each name that could import them: `a/b/c.py` by `c`, `b.c` and `a.b.c`.

        `before` has the old text of changed files, whose imports count too.
        """
        self._before = before
        self._files: dict[str, list[Path]] = {}
        for file in sources:
            parts = file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts
            for start in range(1, len(parts)):
                self._files.setdefault(".".join(parts[start:]), []).append(file)
        self._direct = cache(lambda file: frozenset(self._imported_by(file)))

    def of_test(self, file: Path) -> set[Path]:
        """All the files that a test file may import, with its conftests and what they import."""
        return self.closure([file, *filter(Path.exists, (folder / "conftest.py" for folder in file.parents))])

    def closure(self, roots: Collection[Path]) -> set[Path]:
        """These files, and all that they import, however indirectly."""
        reached, pending = set(roots), list(roots)
        while pending:
            new = self._direct(pending.pop()) - reached
            reached |= new
            pending += new
        return reached

    def _imported_by(self, file: Path) -> Iterator[Path]:
        """The files that importing this one may run at once: its package's `__init__.py`, and those that it names."""
        packages = [file.parent]
        if file.stem == "__init__":
            packages.append(file.parent.parent)
        yield from filter(Path.exists, (package / "__init__.py" for package in packages))
        statements = parse(self._before.get(file, b""))
        with suppress(OSError):
            statements += parse(file.read_bytes())
        package_parts = file.parent.parts[1:]  # any folder above it may be a package
        for node in ast.walk(ast.Module(statements, [])):
            for name in _modules_named_by(node, package_parts):
                parts = name.split(".")
                for end in range(1, len(parts) + 1):
                    yield from self._files.get(".".join(parts[:end]), ())


def _modules_named_by(node: ast.AST, package: Sequence[str]) -> Iterator[str]:
    """The names that a node may import: by a statement, by a call such as `import_module`, or as a dotted string."""
    match node:
        case ast.Import() | ast.ImportFrom():
            yield from imported_names(node, package)
        case ast.Constant(value=str(text)) if "." in text and text.replace(".", "_").isidentifier():
            yield text  # as in `pytest_plugins`
        case ast.Call(func=called, args=[ast.Constant(value=name), *_]) if ast.unparse(called).endswith(_IMPORTERS):
            yield str(name)
