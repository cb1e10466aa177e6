"""What has changed since a commit, tied to the tests and the passes that it concerns."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

from ..model.config import Config, relative
from ..model.review import Scope
from ..model.suite import Suite
from . import git
from .edited_passes import edited_passes
from .edited_tests import EditedTests
from .imports import parse


def changed_since(config: Config, since: str) -> list[Path]:
    changed = git.changed_files(config.root, since)
    return [file for file in changed if file != config.root / config.lock and "__pycache__" not in file.parts]


class Change:
    def __init__(self, config: Config, since: str, files: Sequence[Path]) -> None:
        """`files` are those that have changed since that commit."""
        self._root, self._since, self._files = config.root, since, files
        self._content = cache(lambda file: file.read_bytes() if file.is_file() else b"")
        self._statements = cache(lambda file: parse(self._content(file)))
        self._former = cache(lambda file: git.content_at(config.root, since, file))
        self._edited = cache(self._edited_tests)

    @cached_property
    def files_to_collect(self) -> frozenset[str]:
        """All that may hold a test which it concerns."""
        data = (file for file in self._files if file.suffix != ".py")
        folders = {folder for file in data for folder in file.parents if folder.is_relative_to(self._root)}
        beside = (file for folder in folders for file in folder.glob("*.py"))
        return frozenset(os.path.relpath(file, self._root) for file in (*self._files, *beside))

    def scope(self, suite: Suite) -> Scope:
        causes = self._causes(suite)
        of_passes = {Path(file) for file in suite.catalog.files.union(p.file for p in suite.catalog.passes)}
        sources = [file for file in self._files if file.suffix == ".py" or file in of_passes]
        before, now = ({file: read(file) for file in sources} for read in (self._former, self._content))
        passes = edited_passes(suite.catalog.passes, before, now)
        edited = [suite.catalog.pass_named[name] for name in passes]
        homes = {file for pass_ in edited for file in (pass_.file, *(span.file for span in pass_.own_code))}
        tied = set(map(Path, homes)).union(*causes.values())
        untied = tuple(relative(str(file), self._root) for file in self._files if file not in tied)
        return Scope(self._since, tuple(causes), passes, untied)

    def tests(self, suite: Suite) -> frozenset[str]:
        return frozenset(self._causes(suite))

    def _causes(self, suite: Suite) -> dict[str, list[Path]]:
        """Each test that it concerns, with the changed files that make it so."""
        collection, runner = suite.collection, suite.runner
        tests_in: dict[str | None, list[str]] = defaultdict(list)
        for test in collection.tests:
            tests_in[suite.path_of(test)].append(test)
        causes: dict[str, list[Path]] = defaultdict(list)
        for path, tests in tests_in.items():
            near = [f for f in self._files if path and f.is_relative_to(os.path.dirname(path))]
            for changed in near:
                for test in filter(self._concern(Path(str(path)), changed), tests):
                    causes[test].append(changed)
        # A marker holds if any case of its test catches the mutant, so all of them must run.
        marked = {runner.function_of(test) for test in causes if test in collection.marks}
        return {test: causes[test] for test in collection.tests if causes[test] or runner.function_of(test) in marked}

    def _concern(self, file: Path, changed: Path) -> Callable[[str], bool]:
        """Tells whether a test of the file is concerned by the change to a file in or below its folder."""
        if file.suffix != ".py":
            is_named = changed == file or _names(changed.name, self._content(file).decode(errors="replace"))
            return lambda _: is_named
        if changed != file and changed.suffix == ".py":
            return lambda _: False

        def is_concerned(test: str) -> bool:
            path, _, parameters = test.partition("::")[2].partition("[")
            is_a_case = changed != file and _names(changed.stem, parameters)
            return is_a_case or self._edited(file, changed).include(path.split("::"))

        return is_concerned

    def _edited_tests(self, file: Path, changed: Path) -> EditedTests:
        new = self._statements(file)
        if changed == file:
            return EditedTests(parse(self._former(file)), new, lambda _: False)
        return EditedTests(new, new, lambda text: _names(changed.name, text) or Path(text).name == changed.stem)


def _names(name: str, text: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None
