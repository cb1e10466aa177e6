"""Which tests a change concerns: those that are new or edited, and those that name a changed data file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ..model.suite import Suite
from .change import Change, content_of
from .edited_tests import EditedTests
from .imports import parse

_FILE_NAME = re.compile(r"[\w.+-]+")
_WORD = re.compile(r"\w+")
_MOST_WORDS_IN_A_NAME = 8


class ChangedTests:
    """Ties a change's files to the suite's tests, by their ids and their text. No test runs for that."""

    def __init__(self, change: Change, suite: Suite, old_tests: Collection[str] | None = None) -> None:
        """`old_tests` are the ids that the merge base has. Without them, a new test is known only by its text."""
        self._change = change
        self._suite = suite
        self._changed = set(change.files)
        self._data = _DataFiles(file for file in change.files if file.suffix != ".py")
        self.tied_files: set[Path] = set()  # the changed files that have led to a test
        found = set() if old_tests is None else set(suite.collection.tests).difference(old_tests)
        for file, tests in self._tests_by_file().items():
            concerned = self._in_python_file(file, tests) if file.suffix == ".py" else self._in_other_file(file, tests)
            found.update(concerned)
            if not found.isdisjoint(tests):
                self.tied_files.add(file)
        self.tests = self._with_all_marked_cases(found)  # in the suite's order

    def _tests_by_file(self) -> dict[Path, list[str]]:
        """The suite's tests by the files that hold them, where the runner tells."""
        tests_in: dict[str, list[str]] = defaultdict(list)
        for test in self._suite.collection.tests:
            if path := self._suite.path_of(test):
                tests_in[path].append(test)
        return {Path(path): tests for path, tests in tests_in.items()}

    def _in_other_file(self, file: Path, tests: Sequence[str]) -> Sequence[str]:
        """All the tests of a file such as lit's, if it has changed or names a changed file beside or below it."""
        if file in self._changed:
            return tests
        if not self._data.are_any_below(file.parent):
            return ()
        named = self._data.named_in(content_of(file).decode(errors="replace"))
        near = {data for data in named if data.is_relative_to(file.parent)}
        self.tied_files |= near
        return tests if near else ()

    def _in_python_file(self, file: Path, tests: Sequence[str]) -> set[str]:
        """The tests of a Python file that were edited, or whose data was."""
        if snapshots := self._data.named_after(file):
            self.tied_files |= snapshots
            return set(tests)
        concerned = self._using_data(file, tests) if self._data.files else set()
        if file in self._changed:
            old, new = parse(self._change.before.get(file, b"")), parse(content_of(file))
            concerned.update(_among(tests, EditedTests(old, new, is_data=lambda _: False)))
        return concerned

    def _using_data(self, file: Path, tests: Sequence[str]) -> set[str]:
        """The tests that have a changed data file in their id, or in a string of theirs or of a helper.

        Where some cases of a test have such an id, its other cases are taken to be for other files.
        """
        by_id = {test for test in tests if self._ties(self._data.named_by_id(test, file.parent))}
        text = content_of(file).decode(errors="replace")
        if not self._data.may_be_named_in(text):
            return by_id
        statements = parse(content_of(file))
        naming = EditedTests(
            statements, statements, lambda string: self._ties(self._data.meant_by(string, file.parent))
        )
        narrowed = set(map(_owner_of, by_id))
        return by_id.union(test for test in _among(tests, naming) if _owner_of(test) not in narrowed)

    def _ties(self, data_files: Collection[Path]) -> bool:
        """Notes that these changed files have led to a test, and tells whether there are any."""
        self.tied_files.update(data_files)
        return bool(data_files)

    def _with_all_marked_cases(self, tests: Collection[str]) -> tuple[str, ...]:
        """These tests, and the other cases of each that has a `catches` marker, which holds if any of them catches."""
        collection, function_of = self._suite.collection, self._suite.runner.function_of
        marked = {function_of(test) for test in tests if test in collection.marks}
        return tuple(test for test in collection.tests if test in tests or function_of(test) in marked)


class _DataFiles:
    """The changed files that are no Python, indexed by the names that a test may know them by.

    A whole name counts anywhere. A name without its ending is a common word, and counts only below the test's folder.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        self.files = list(files)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_folder_name: dict[str, list[Path]] = defaultdict(list)
        for file in self.files:
            self._by_name[file.name].append(file)
            self._by_stem[file.stem].append(file)
            self._by_folder_name[file.parent.name].append(file)
        self._folders = {folder for file in self.files for folder in file.parents}
        self._first_words = {word for file in self.files for word in _WORD.findall(file.stem)[:1]}

    def are_any_below(self, folder: Path) -> bool:
        """Whether one of the files is in this folder, at any depth."""
        return folder in self._folders

    def may_be_named_in(self, text: str) -> bool:
        """A quick check that spares most test files from being parsed."""
        return not self._first_words.isdisjoint(_WORD.findall(text))

    def named_in(self, text: str) -> set[Path]:
        """The files whose whole names stand in the text."""
        return {file for name in _FILE_NAME.findall(text) for file in self._by_name.get(name, ())}

    def meant_by(self, string: str, folder: Path) -> set[Path]:
        """The files that a string in a test of this folder may mean."""
        last_part = string.rpartition("/")[2]
        return self.named_in(string).union(self._by_name.get(last_part, ()), self._with_stem(last_part, folder))

    def named_by_id(self, test: str, folder: Path) -> set[Path]:
        """The files that the id of a test in this folder names, as `test_golden[nested-loops]` does."""
        own_name = test.partition("::")[2]
        named = self.named_in(own_name)
        for phrase in _phrases(own_name.partition("[")[2]):
            named.update(self._by_name.get(phrase, ()), self._with_stem(phrase, folder))
        return named

    def named_after(self, test_file: Path) -> set[Path]:
        """The files that belong to a whole test file by their name or their folder's, as snapshots do."""
        in_own_folder = self._by_folder_name.get(test_file.stem, ())
        below = (file for file in in_own_folder if file.is_relative_to(test_file.parent))
        return self._with_stem(test_file.stem, test_file.parent).union(below)

    def _with_stem(self, stem: str, folder: Path) -> set[Path]:
        return {file for file in self._by_stem.get(stem, ()) if file.is_relative_to(folder)}


def _phrases(text: str) -> Iterator[str]:
    """Each stretch of a few whole words in the text: `a`, `a-b` and `b` for `a-b`."""
    words = list(_WORD.finditer(text))
    for index, first in enumerate(words):
        for last in words[index : index + _MOST_WORDS_IN_A_NAME]:
            yield text[first.start() : last.end()]


def _path_in_file(test: str) -> list[str]:
    """The classes and the function of a Python test, without its parameters."""
    return test.partition("::")[2].partition("[")[0].split("::")


def _owner_of(test: str) -> str:
    """The outermost class or function of a Python test."""
    return _path_in_file(test)[0]


def _among(tests: Iterable[str], edited: EditedTests) -> Iterator[str]:
    return (test for test in tests if edited.include(_path_in_file(test)))
