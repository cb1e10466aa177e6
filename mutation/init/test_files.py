"""Chooses the value of the key `tests`, and the few test files that the sample is taken from."""

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..model.catalog import Catalog
from ..processes.guard.guard import StepKind, guarding
from ..project.stamps import python_files
from .draft import Draft
from .name_patterns import is_home_of_passes

_TEST_FILE = re.compile(r"test_.*|.*_tests?|tests")
_OTHER_FOLDER = re.compile(r"docs?|examples?|extra|external|bench(marks?)?|build|third_?party|3rdparty|_?vendor(ed)?")
_TEST_AFFIX = re.compile(r"^test_|_tests?$")
_BROKEN_CONFTEST = re.compile(r"while loading conftest '(.+)'")

_SMALL_SUITE = 25  # files, of which none is left out
_MOST_FILES = 40
_SAMPLE_FILES = 8
_POINTS_FOR_NAME = 3
_CONFTEST_SECONDS = 10


@dataclass(frozen=True)
class ChosenTests:
    """The tests for a configuration, as pytest's arguments."""

    arguments: tuple[str, ...]
    sample: tuple[str, ...]  # the part of them that `init` itself runs
    may_exceed_sample: bool = False  # if so, `init` cannot tell whether all of them collect


def choose_tests(draft: Draft, catalog: Catalog) -> ChosenTests:
    """The tests that the user gave, or else the test files that seem to be about the passes, the likeliest first."""
    if draft.tests:
        return ChosenTests(draft.tests, sample=draft.tests)
    files = _test_files(draft.root)
    chosen = _most_relevant(draft.root, files, _Topics.of(draft, catalog))
    env = dict(draft.config().env)
    with guarding(draft.root) as guard:
        broken = guard.call(StepKind.RISKY, lambda: _folders_with_broken_conftest(draft.root, chosen, env))
    usable = [file for file in chosen if broken.isdisjoint(file.parents)] or chosen
    sample = tuple(file.as_posix() for file in usable[:_SAMPLE_FILES])
    return ChosenTests(_as_arguments(usable, files), sample, may_exceed_sample=len(usable) >= _SAMPLE_FILES)


def _test_files(root: Path) -> list[Path]:
    """The project's test files, relative to its root, without those of examples, benchmarks and vendored code."""
    files = [file.relative_to(root) for file in python_files(root) if _TEST_FILE.fullmatch(file.stem)]
    return [file for file in files if not any(map(_OTHER_FOLDER.fullmatch, file.parent.parts))]


@dataclass(frozen=True)
class _Topics:
    """The names and the modules of the passes and pipelines, which a test of them is likely to mention."""

    names: Set[str]
    modules: Set[str]

    @classmethod
    def of(cls, draft: Draft, catalog: Catalog) -> "_Topics":
        """Collects the names and modules of the pipelines in a draft configuration, and of the passes that it finds."""
        names = {pipeline.short_name for pipeline in draft.pipelines}
        modules = {pipeline.module for pipeline in draft.pipelines}
        for pass_ in catalog.passes:
            # A rule may be named `table.patterns[7]`, and a test would mention only one word of that.
            if first_long_word := re.search(r"\w{4,}", pass_.name):
                names.add(first_long_word[0])
            full_name, own_name = pass_.aliases[:2]
            modules.add(full_name.removesuffix(f".{own_name}"))
        return cls(names, modules)

    @cached_property
    def _module_stems(self) -> set[str]:
        return {module.rpartition(".")[2] for module in self.modules}

    def has_module_for(self, file: Path) -> bool:
        """Whether a test file is named after one of the modules, as `test_inline.py` is after `passes.inline`."""
        return _TEST_AFFIX.sub("", file.stem) in self._module_stems

    def points(self, file: Path, text: str) -> int:
        """Scores how likely a test file is to be about the passes, by the names and modules that its `text` mentions.

        A path that suggests passes adds points, and twice as many if the text bears it out.
        """
        names = len(self.names & set(re.findall(r"\w+", text)))
        imports = sum(module in text for module in self.modules if "." in module)
        for_text = min(names, 10) + min(imports, 5)
        if not is_home_of_passes(file.as_posix()) and not self.has_module_for(file):
            return for_text
        return for_text + 2 * _POINTS_FOR_NAME if for_text else _POINTS_FOR_NAME


def _most_relevant(root: Path, files: Sequence[Path], topics: _Topics) -> list[Path]:
    """The test files to configure, the likeliest to be about the passes first. A small suite is taken whole."""
    points = {file: topics.points(file, (root / file).read_text(encoding="utf-8", errors="replace")) for file in files}
    ranked = sorted(files, key=lambda file: -points[file])
    if len(files) <= _SMALL_SUITE:
        return ranked
    likely = [file for file in ranked if points[file] > 1]
    if not likely:
        return ranked[:_SMALL_SUITE]
    # A pass's own test file counts, however many there are. A name like `test_basic` alone does not make it that.
    own = [file for file in likely[_MOST_FILES:] if topics.has_module_for(file) and points[file] > 2 * _POINTS_FOR_NAME]
    return likely[:_MOST_FILES] + own


def _folders_with_broken_conftest(root: Path, files: Collection[Path], env: Mapping[str, str]) -> set[Path]:
    """The folders around these test files whose `conftest.py` does not import, as where a library is missing.

    One such folder among its arguments keeps pytest from running any test. pytest names only the first that it meets,
    so it is asked again without that one. A folder that holds all the files is not tried, as it cannot be left out.
    """
    folders = {folder for file in files for folder in file.parents if (root / folder / "conftest.py").exists()}
    folders = {folder for folder in folders if not all(file.is_relative_to(folder) for file in files)}
    broken: set[Path] = set()
    with suppress(subprocess.TimeoutExpired):
        while untried := folders - broken:
            culprits = [conftest.parent for conftest in _failing_conftests(root, untried, env)]
            affected = {folder for folder in untried if any(map((root / folder).is_relative_to, culprits))}
            if not affected:
                break
            broken |= affected
    return broken


def _failing_conftests(root: Path, folders: Iterable[Path], env: Mapping[str, str]) -> list[Path]:
    """Has pytest load the conftests of these folders, and gives the absolute paths of those that it complains of."""
    command = [sys.executable, "-m", "pytest", "--collect-only", "-p", "no:cacheprovider"]
    command += [f"./{folder}/conftest.py" for folder in sorted(folders)]
    done = subprocess.run(
        command, cwd=root, env={**os.environ, **env}, capture_output=True, errors="replace", timeout=_CONFTEST_SECONDS
    )
    return [Path(file) for file in _BROKEN_CONFTEST.findall(done.stderr)]


def _as_arguments(chosen: Collection[Path], all_files: Collection[Path]) -> tuple[str, ...]:
    """The chosen files for pytest. A folder stands for its files if all are chosen, so that a new one counts too."""
    partly_chosen = {folder for file in all_files if file not in chosen for folder in file.parents}
    arguments = set()
    for file in chosen:
        outermost_first = reversed(file.parents[:-1])  # without the root
        widest = next((folder for folder in outermost_first if folder not in partly_chosen), file)
        arguments.add(widest.as_posix())
    return tuple(sorted(arguments))
