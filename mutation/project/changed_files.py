"""Sorts a change's files into the compiler's, which undoing the change takes back, and the tests', which stay."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..model.suite import Suite
from .change import Change, content_of
from .imports import imported_by, imported_names, parse

_TEST_FILE = re.compile(r"conftest\.py|test_.*|.*[_.](test|spec)s?\.\w+", re.IGNORECASE)
_TEST_FOLDER = re.compile(r"(unit_?)?tests?|testing|test_?data|__tests__|__snapshots__", re.IGNORECASE)
_TEST_LIBRARIES = frozenset({"pytest", "unittest", "hypothesis"})
_COMPILED_INTO_PYTHON = frozenset({".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".td"})
_PROSE_AND_SETTINGS = frozenset({"", ".md", ".rst", ".txt", ".png", ".svg", ".toml", ".ini", ".cfg", ".yml", ".yaml"})


@dataclass(frozen=True)
class ChangedFiles:
    """The changed files by their part in the project. Any other, such as a page of the manual, plays none."""

    python: tuple[Path, ...]  # the compiler's Python source
    native: tuple[Path, ...]  # its source in other languages, which only a build can take back
    of_tests: tuple[Path, ...]  # tests, with their helpers and data


def is_test_file(file: Path) -> bool:
    """Whether a file is named as one with tests is, though the configuration may not select it."""
    return file.name != "conftest.py" and _TEST_FILE.fullmatch(file.name) is not None


def sort_files(change: Change, suite: Suite, files_of_passes: Collection[Path]) -> ChangedFiles:
    """Tells for each changed file whose it is. `files_of_passes` are the project's files with passes or pipelines."""
    layout = _Layout(change, suite, files_of_passes)
    has_native_passes = any(not pass_.sites for pass_ in suite.catalog.passes)
    python, native, of_tests = [], [], []
    for file in change.files:
        if layout.belongs_to_tests(file):
            of_tests.append(file)
        elif file.suffix == ".py":
            python.append(file)
        elif file.suffix in _COMPILED_INTO_PYTHON or (has_native_passes and file.suffix not in _PROSE_AND_SETTINGS):
            native.append(file)
    return ChangedFiles(tuple(python), tuple(native), tuple(of_tests))


class _Layout:
    """Where a project keeps its tests, and where its compiler."""

    def __init__(self, change: Change, suite: Suite, files_of_passes: Collection[Path]) -> None:
        self._change = change
        self._files_of_passes = set(files_of_passes)
        collection = suite.collection
        self._test_files = set(map(Path, (*collection.paths.values(), *collection.own_files.values())))
        self._folders_with_tests = {file.parent for file in self._test_files}
        # The root holds the compiler in any case, though its passes may be only names.
        homes = (*files_of_passes, change.root / "*")
        self._folders_with_passes = {folder for file in homes for folder in file.parents}

    def belongs_to_tests(self, file: Path) -> bool:
        """Whether the file is a test, or a helper or data of tests."""
        if file in self._files_of_passes:
            return False
        if file in self._test_files or _TEST_FILE.fullmatch(file.name) or file.name.startswith("lit."):
            return True
        own_folders = [folder for folder in file.parents if folder not in self._folders_with_passes]
        if any(_TEST_FOLDER.fullmatch(folder.name) for folder in own_folders):
            return not self._is_used_by_passes(file)
        if file.suffix != ".py":
            is_source = file.suffix in _COMPILED_INTO_PYTHON
            return not is_source and not self._folders_with_tests.isdisjoint(own_folders or ())
        return self._looks_like_a_helper(file) and not self._is_used_by_passes(file)

    def _looks_like_a_helper(self, file: Path) -> bool:
        """Whether a module outside the tests' own folders is written for tests.

        It is if it imports a test library, or if it stands beside tests, in no package, and asserts.
        """
        nodes = list(ast.walk(ast.Module(parse(content_of(file) or self._change.before.get(file, b"")), [])))
        libraries = {name.partition(".")[0] for node in nodes for name in imported_names(node, package=())}
        if not libraries.isdisjoint(_TEST_LIBRARIES):
            return True
        is_loose = file.parent in self._folders_with_tests and not (file.parent / "__init__.py").exists()
        return is_loose and any(map(_is_a_check, nodes))

    def _is_used_by_passes(self, file: Path) -> bool:
        """Whether a file with passes imports this one, directly or through other changed files."""
        return file.suffix == ".py" and file in imported_by(self._files_of_passes, self._change.files)


def _is_a_check(node: ast.AST) -> bool:
    """Whether it is a function that asserts and gives nothing back, as one that checks a result for tests does."""
    if not isinstance(node, ast.FunctionDef):
        return False
    inner = list(ast.walk(node))
    gives_value = any(isinstance(part, ast.Return) and part.value for part in inner)
    return not gives_value and any(isinstance(part, ast.Assert) for part in inner)
