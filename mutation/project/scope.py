"""Works out what a change concerns, from its files and from the passes and tests of its two versions."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from ..model.catalog import Catalog, Mutant
from ..model.config import relative
from ..model.enums import Kind
from ..model.gate import GapEvidence, Lock
from ..model.review import PassChange, Scope
from ..model.suite import Suite
from .change import Change, content_of
from .changed_files import is_test_file, sort_files
from .changed_passes import changed_passes, unlocked_native_passes
from .changed_tests import ChangedTests
from .imports import importers_of
from .installed_copy import installed_copies, original_of
from .stamps import python_files

_WORD = re.compile(rb"\w+")


class ChangeInProject:
    """A change beside the present version's passes and tests, which tell what part each of its files plays."""

    def __init__(self, change: Change, suite: Suite) -> None:
        self.change = change
        self._suite = suite
        self._copies = installed_copies(change, suite.catalog.files, self._python_files)
        files_of_passes = [original_of(Path(file), self._copies) for file in suite.catalog.files]
        self.files = sort_files(change, suite, files_of_passes)

    @cached_property
    def _python_files(self) -> list[Path]:
        return [file.resolve() for file in python_files(self.change.root)]

    def before(self, files: Iterable[Path]) -> dict[Path, bytes | None]:
        """What these changed files, and any installed copies of them, held before. None for one that is new.

        A link is left out, and so stays as it is.
        """
        contents = {}
        for file in filterfalse(Path.is_symlink, files):
            for place in file, self._copies.get(file, file):
                contents[place] = self.change.before.get(file)
        return contents

    def scope(
        self,
        base: Catalog | None,
        old_tests: Collection[str] | None,
        kinds: Collection[Kind],
        lock: Lock,
        has_old_build: bool,
    ) -> Scope:
        """What there is to check. `base` and `old_tests` are those of the merge base, as far as they are known.

        `kinds` are the kinds of mutant that the user has configured, which the passes of the change get. `lock` has
        its mutants under the names that they have now.
        """
        change, catalog, files = self.change, self._suite.catalog, self.files
        tests = ChangedTests(change, self._suite, old_tests)
        passes = changed_passes(catalog, base, self.before(change.files))
        if files.native and not has_old_build:
            passes = dict.fromkeys(unlocked_native_passes(catalog, lock), PassChange.ADDED) | passes
        on_changed_lines = self._on_changed_lines()
        configured = [mutant.name for mutant in catalog.mutants_of(passes) if mutant.kind in kinds]
        untied = sorted(set(change.files).difference(tests.tied_files, files.python, files.native))
        hidden_inputs = [file for file in set(files.of_tests).intersection(untied) if self._may_be_used(file)]
        return Scope(
            since=change.since,
            tests=tests.tests,
            passes=passes,
            mutants=(*configured, *on_changed_lines),
            on_changed_lines=frozenset(on_changed_lines),
            python_files=self._as_written(files.python),
            native_files=self._as_written(files.native),
            new_names=self._new_names(),
            untied_files=self._as_written(untied),
            hidden_inputs=frozenset(map(str, hidden_inputs)),
            nearby_tests=self._nearby_tests(),
            known_gaps=self._gaps_in_changed_code(lock, passes),
        )

    def _on_changed_lines(self) -> list[str]:
        """The mutants inside passes that stand on lines which the change adds or edits."""
        lines = {str(self._copies.get(file, file)): self.change.changed_lines(file) for file in self._with_mutants()}
        inside = (mutant for mutant in self._suite.catalog.mutants if mutant.kind.is_inside_pass)
        return [mutant.name for mutant in inside if mutant.line in lines.get(mutant.file, ())]

    def _with_mutants(self) -> list[Path]:
        """The changed files that hold code of passes."""
        return [file for file in self.files.python if str(self._copies.get(file, file)) in self._suite.catalog.files]

    def _may_be_used(self, file: Path) -> bool:
        """Whether a changed file of the tests may be a helper or data of some test, and is no file of tests itself."""
        is_collected = str(file) in self._suite.collection.paths.values()
        holds_tests = is_collected or (file.suffix == ".py" and is_test_file(file))
        return file.is_file() and not holds_tests and not file.name.upper().startswith("README")

    def _new_names(self) -> frozenset[str]:
        """The words that the compiler's changed Python files have now, and that none of them had."""
        old = b" ".join(self.change.before.get(file, b"") for file in self.files.python)
        new = b" ".join(map(content_of, self.files.python))
        return frozenset(word.decode() for word in set(_WORD.findall(new)).difference(_WORD.findall(old)))

    def _nearby_tests(self) -> tuple[str, ...]:
        """The tests of the files that import a changed one."""
        collection, file_of = self._suite.collection, self._suite.runner.file_of
        changed = [file for file in self.change.files if file.suffix == ".py"]
        importers = importers_of(changed, collection.paths, self._python_files + changed) if changed else set()
        return tuple(test for test in collection.tests if file_of(test) in importers)

    def _gaps_in_changed_code(self, lock: Lock, passes: Mapping[str, PassChange]) -> dict[str, GapEvidence]:
        """The lock's known gaps whose pass the change has edited, or whose place in a pipeline it may have."""
        catalog = self._suite.catalog
        changed = set(map(str, self.before(self.files.python)))

        def is_concerned(mutant: Mutant) -> bool:
            return mutant.pass_name in passes or (mutant.kind.is_in_pipeline and mutant.file in changed)

        gaps = lock.gap_evidence
        return {
            mutant.name: gaps[mutant.name] for mutant in catalog.mutants if mutant.name in gaps and is_concerned(mutant)
        }

    def _as_written(self, files: Iterable[Path]) -> tuple[str, ...]:
        return tuple(relative(str(file), self.change.root) for file in files)
