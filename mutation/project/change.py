"""What has changed since a commit, tied to the tests and the passes that it concerns."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

from ..model.catalog import Catalog
from ..model.config import Config, relative
from ..model.review import PassChange, Scope
from ..model.suite import Suite
from . import git
from .edited_passes import edited_passes
from .edited_tests import EditedTests
from .imports import parse


def changed_since(config: Config, since: str) -> list[Path]:
    """The files that differ from the commit `since`, less the lock and bytecode, which concern no test."""
    changed = git.changed_files(config.root, since)
    return [file for file in changed if file != config.root / config.lock and "__pycache__" not in file.parts]


class ChangeSince:
    """The difference between a commit and the working tree, as `review` and `gate --since` need to know it."""

    def __init__(self, config: Config, since: str, files: Sequence[Path]) -> None:
        """`since` names the commit, and `files` are those that have changed since. None is read until needed."""
        self._root = config.root
        self._since = since
        self._files = files
        self._content = cache(lambda file: file.read_bytes() if file.is_file() else b"")
        self._statements = cache(lambda file: parse(self._content(file)))
        self._former = cache(lambda file: git.content_at(config.root, since, file))
        self._edited = cache(self._edited_tests)

    @cached_property
    def files_to_collect(self) -> frozenset[str]:
        """The files, from the root, that may hold a test which the change concerns.

        Those are the changed files, and the Python files beside or above a changed data file.
        """
        data_files = [file for file in self._files if file.suffix != ".py"]
        folders = {folder for file in data_files for folder in file.parents if folder.is_relative_to(self._root)}
        files = set(self._files)
        for folder in folders:
            files.update(folder.glob("*.py"))
        return frozenset(os.path.relpath(file, self._root) for file in files)

    def scope(self, suite: Suite) -> Scope:
        """What there is to check for this change: the tests that it concerns, and the passes that it adds or edits.

        It also lists the changed files that are tied to neither.
        """
        causes = self._causes(suite)
        passes = self._edited_passes(suite.catalog)
        tied = {file for files in causes.values() for file in files}
        for name in passes:
            pass_ = suite.catalog.pass_named[name]
            tied.add(Path(pass_.file))
            tied.update(Path(span.file) for span in pass_.own_code)
        untied = tuple(relative(str(file), self._root) for file in self._files if file not in tied)
        return Scope(self._since, tuple(causes), passes, untied)

    def _edited_passes(self, catalog: Catalog) -> dict[str, PassChange]:
        """The passes that the change adds or edits, from the old and new text of each file that can define one."""
        of_passes = {Path(file) for file in catalog.files.union(pass_.file for pass_ in catalog.passes)}
        sources = [file for file in self._files if file.suffix == ".py" or file in of_passes]
        before = {file: self._former(file) for file in sources}
        now = {file: self._content(file) for file in sources}
        return edited_passes(catalog.passes, before, now)

    def tests(self, suite: Suite) -> frozenset[str]:
        """The tests that the change adds or edits, or whose data files it does."""
        return frozenset(self._causes(suite))

    def _causes(self, suite: Suite) -> dict[str, list[Path]]:
        """Each test that the change adds or edits, or whose data it does, with the changed files that make it so.

        Only a file in or below the folder of a test's own file can concern that test.
        """
        collection, runner = suite.collection, suite.runner
        tests_in: dict[str, list[str]] = defaultdict(list)
        for test in collection.tests:
            if path := suite.path_of(test):
                tests_in[path].append(test)
        causes: dict[str, list[Path]] = defaultdict(list)
        for path, tests in tests_in.items():
            near = [file for file in self._files if file.is_relative_to(os.path.dirname(path))]
            for changed in near:
                for test in filter(self._concern_check(Path(path), changed), tests):
                    causes[test].append(changed)
        # A marker holds if any case of its test catches the mutant, so all of them must run.
        marked = {runner.function_of(test) for test in causes if test in collection.marks}
        return {test: causes[test] for test in collection.tests if causes[test] or runner.function_of(test) in marked}

    def _concern_check(self, file: Path, changed: Path) -> Callable[[str], bool]:
        """A function that says whether a test in `file` is concerned by the change to the file `changed`.

        The tests of a file that is not Python are, if that file changed or names the changed one. A Python test is, if
        it was edited, or if it or its parameters name a changed data file.
        """
        if file.suffix != ".py":
            is_named = changed == file or _mentions(changed.name, self._content(file).decode(errors="replace"))
            return lambda _: is_named
        if changed != file and changed.suffix == ".py":
            return lambda _: False

        def is_concerned(test: str) -> bool:
            """Whether this Python test has the changed file as a parameter, or is concerned by its text."""
            path, _, parameters = test.partition("::")[2].partition("[")
            is_a_case = changed != file and _mentions(changed.stem, parameters)
            return is_a_case or self._edited(file, changed).include(path.split("::"))

        return is_concerned

    def _edited_tests(self, file: Path, changed: Path) -> EditedTests:
        """Works out which tests of the Python file `file` are concerned by the change to the file `changed`.

        If the two are one, those are the tests that were edited. Otherwise `changed` is a data file, and they are the
        tests that name it in a string.
        """
        new = self._statements(file)
        if changed == file:
            return EditedTests(parse(self._former(file)), new, is_data=lambda _: False)
        return EditedTests(new, new, lambda text: _mentions(changed.name, text) or Path(text).name == changed.stem)


def _mentions(name: str, text: str) -> bool:
    """Whether the name stands in the text as a word of its own."""
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None
