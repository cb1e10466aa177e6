"""Sorts a change's files into the compiler's, which undoing the change takes back, and the tests', which stay."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..model.suite import Suite
from .change import Change, content_of
from .imports import imported_by, imported_names, parse, top_of_package

_TEST_FILE = re.compile(r"conftest\.py|test_.*|.*[_.]tests?\.\w+|.*[_.]spec\.(?!py$)\w+", re.IGNORECASE)
_TEST_FOLDER = re.compile(r"(unit_?)?tests?|testing|test_?data|__tests__|__snapshots__", re.IGNORECASE)
_SHOWCASE_FOLDER = re.compile(r"docs?|examples?|samples?|tutorials?|bench(marks?)?", re.IGNORECASE)
_TEST_LIBRARY = re.compile(r"(pytest|hypothesis|unittest(?!\.mock))(\..*)?")
_COMPILED_INTO_PYTHON = frozenset({".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".td"})
_PROSE = frozenset({".md", ".rst", ".png", ".svg"})
_SETTINGS = frozenset({"", ".txt", ".toml", ".ini", ".cfg", ".yml", ".yaml"})


@dataclass(frozen=True)
class ChangedFiles:
    """The changed files by their part in the project. Any other, such as a page of the manual, plays none."""

    python: tuple[Path, ...]  # the compiler's Python source, and the data in its packages, such as a grammar
    native: tuple[Path, ...]  # its source in other languages, which only a build can take back
    of_tests: tuple[Path, ...]  # tests, with their helpers and data


def is_test_file(file: Path) -> bool:
    """Whether a file is named as one with tests is, though the configuration may not select it."""
    return file.name != "conftest.py" and _TEST_FILE.fullmatch(file.name) is not None


def sort_files(change: Change, suite: Suite, files_of_passes: Collection[Path]) -> ChangedFiles:
    """Tells for each changed file whose it is. `files_of_passes` are the project's files with passes or pipelines."""
    layout = _Layout(change, suite, files_of_passes)
    python, native, of_tests = [], [], []
    for file in change.files:
        if layout.belongs_to_tests(file):
            of_tests.append(file)
        elif layout.is_native_source(file):
            native.append(file)
        elif file.suffix == ".py" or layout.is_package_data(file):
            python.append(file)
    return ChangedFiles(tuple(python), tuple(native), tuple(of_tests))


class _Layout:
    """Where a project keeps its tests, and where its compiler."""

    def __init__(self, change: Change, suite: Suite, files_of_passes: Collection[Path]) -> None:
        self._change = change
        self._files_of_passes = set(files_of_passes)
        learns_names = any(spec.learn for spec in suite.config.passes)  # which are in no catalog yet
        self._has_native_passes = learns_names or any(not pass_.sites for pass_ in suite.catalog.passes)
        collection = suite.collection
        self._test_files = set(map(Path, (*collection.paths.values(), *collection.own_files.values())))
        self._folders_with_tests = {file.parent for file in self._test_files}
        self._packages = {top_of_package(file) for file in files_of_passes}.difference(files_of_passes)
        # The root holds the compiler in any case, though its passes may be only names.
        homes = (*files_of_passes, change.root / "*")
        self._folders_with_passes = {folder for file in homes for folder in file.parents}

    def belongs_to_tests(self, file: Path) -> bool:
        """Whether the file is a test, or a helper or data of tests. What the passes import never is."""
        if file in self._files_of_passes:
            return False
        if file in self._test_files:
            return True
        return self._looks_like_the_tests(file) and not self._is_used_by_passes(file)

    def is_native_source(self, file: Path) -> bool:
        """Whether a file that is not the tests' may be built into the compiler."""
        if any(_SHOWCASE_FOLDER.fullmatch(folder.name) for folder in self._folders_without_passes(file)):
            return False
        may_be_code = file.suffix not in _PROSE | _SETTINGS | {".py"}
        return file.suffix in _COMPILED_INTO_PYTHON or (self._has_native_passes and may_be_code)

    def is_package_data(self, file: Path) -> bool:
        """Whether a file that is not the tests' lies in a package with passes, where no test could have it for data."""
        packages = self._packages.intersection(file.parents)
        if not packages or file.suffix in _PROSE:
            return False
        in_package = (folder for folder in file.parents if folder.is_relative_to(min(packages)))
        return self._folders_with_tests.isdisjoint(in_package)

    def _looks_like_the_tests(self, file: Path) -> bool:
        """Whether its name, its folder or its text says that the file is there for the tests."""
        folders = self._folders_without_passes(file)
        if _TEST_FILE.fullmatch(file.name) or file.name.startswith("lit."):
            return True
        if any(_TEST_FOLDER.fullmatch(folder.name) for folder in folders):
            return True
        if file.suffix == ".py":
            return self._looks_like_a_helper(file)
        return file.suffix not in _COMPILED_INTO_PYTHON and not self._folders_with_tests.isdisjoint(folders)

    def _folders_without_passes(self, file: Path) -> list[Path]:
        """The folders around a file that hold no pass, however deep. Only the names of those say what it is for."""
        return [folder for folder in file.parents if folder not in self._folders_with_passes]

    def _looks_like_a_helper(self, file: Path) -> bool:
        """Whether a module outside the tests' own folders is written for tests.

        It is if it imports a test library, or if it stands beside tests, in no package, and asserts.
        """
        nodes = list(ast.walk(ast.Module(parse(content_of(file) or self._change.before.get(file, b"")), [])))
        if any(_TEST_LIBRARY.fullmatch(name) for node in nodes for name in imported_names(node, package=())):
            return True
        is_loose = file.parent in self._folders_with_tests and not (file.parent / "__init__.py").exists()
        return is_loose and any(map(_is_a_check, nodes))

    def _is_used_by_passes(self, file: Path) -> bool:
        """Whether the passes import a module that lies in their package or beside them, however indirectly."""
        is_near = not self._packages.isdisjoint(file.parents) or file.parent in self._folders_with_passes
        return file.suffix == ".py" and is_near and file in self._imported_by_passes

    @cached_property
    def _imported_by_passes(self) -> set[Path]:
        in_packages = [file for package in self._packages for file in package.rglob("*.py")]
        return imported_by(self._files_of_passes, [*in_packages, *self._change.files])


def _is_a_check(node: ast.AST) -> bool:
    """Whether it is a function that asserts and gives nothing back, as one that checks a result for tests does."""
    if not isinstance(node, ast.FunctionDef):
        return False
    inner = list(ast.walk(node))
    gives_value = any(isinstance(part, ast.Return) and part.value for part in inner)
    return not gives_value and any(isinstance(part, ast.Assert) for part in inner)
