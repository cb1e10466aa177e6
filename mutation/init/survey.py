"""What `init` learns of a compiler in Python before it drafts anything: from its source, and by watching its tests."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..project.modules import project_modules
from ..project.suite_files import SHORTEST_TELLING_NAME, read_test_files
from ..project.tree import making_many_entries
from ..support.progress import Progress
from .check import set_python_path
from .driver import find_driver
from .families import families_of
from .findings import Findings, find
from .index import Index, Symbol
from .name_patterns import is_home_of_passes
from .observations import Start
from .ranking import Aim, aims_for, rank_test_files
from .sampling import Deadlines, Sample, Sampler
from .suite_support import without_support_for_tests
from .watcher import Watcher


@dataclass(frozen=True)
class Survey:
    """A project's source, and the sample of its tests once one has run."""

    index: Index
    test_files: Mapping[str, str]  # the text of each
    driver: Symbol | None = None  # from `--from`
    sample: Sample | None = None

    @classmethod
    def of(cls, root: Path, driver: str | None) -> "Survey":
        """Reads the project in `root`. Raises `UsageError` if it lacks the `driver`."""
        test_files = read_test_files(root)
        tests = {root / name for name, text in test_files.items() if "def test" in text}
        with making_many_entries():
            modules = {name: each for name, each in project_modules(root).items() if each.file not in tests}
            index = Index(without_support_for_tests(modules))
        return cls(index, test_files, None if driver is None else find_driver(index, driver))

    @cached_property
    def findings(self) -> Findings:
        """The passes and the pipelines, by all that is known."""
        watched = self.sample.watched if self.sample else []
        calls = [call for test in watched for call in test.calls]
        with making_many_entries():
            words = {word for text in self.test_files.values() for word in re.findall(r"\w+", text)}
            return find(self.index, families_of(self.index), calls, words, self.driver)

    def without(self, modules: Set[str]) -> "Survey":
        """The survey as if the project lacked these modules."""
        rest = {name: module for name, module in self.index.modules.items() if name not in modules}
        return replace(self, index=Index(rest))

    def with_sample(
        self, watcher: Watcher, tests: tuple[str, ...], deadlines: Deadlines, progress: Progress
    ) -> "Survey":
        """The survey with a sample of the user's `tests`, or of all.

        If the tests cannot import the project, it gives the watcher a `PYTHONPATH` and takes the sample again.
        """
        favoured, ranked = self._where_to_look_first()
        files = {str(module.file): name for name, module in self.index.modules.items()}
        start = Start(tests, files, frozenset(favoured))
        sample = Sampler(watcher, start, deadlines, progress).run(ranked, self._aims_after)
        if set_python_path(watcher, self.index, sample.errors):
            sample = Sampler(watcher, start, deadlines, progress).run(ranked, self._aims_after)
        return replace(self, sample=sample)

    def _aims_after(self, sample: Sample) -> list[Aim]:
        """Where to look for tests of the passes that the sample so far has led to."""
        entries = replace(self, sample=sample).findings.entries
        modules = {member.short_name: member.module for entry in entries for member in entry.members}
        return aims_for(self.test_files, modules)

    def _where_to_look_first(self) -> tuple[set[str], dict[str, float]]:
        """The modules that seem to hold passes by their source, and the test files with their points for that."""
        suspects = [member for entry in self.findings.entries for member in entry.members]
        suspects += self.findings.pipelines
        if self.driver:
            suspects += self.index.references(self.driver)
        favoured = {symbol.module for symbol in suspects} | set(filter(is_home_of_passes, self.index.modules))
        if not self.driver:
            suspects += [
                each for each in self.index.definitions if each.is_top_level and is_home_of_passes(each.module)
            ]
        names = {symbol.short_name for symbol in suspects if len(symbol.short_name) >= SHORTEST_TELLING_NAME}
        return favoured, rank_test_files(self.test_files, names, favoured)
