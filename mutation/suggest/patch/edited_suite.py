"""The user's suite as it would be with some edits. The edited files are copies, so none of the user's changes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ...decide.knowledge import Knowledge
from ...engine.executor import Progress
from ...engine.trials import TrialRunner
from ...model.catalog import Pass
from ...model.config import Config
from ...model.trial import Patience, Purpose, Status, Trial
from ...session.open import in_session
from ...support.files import work_folder
from .edits import Edit, edited_files

Value = TypeVar("Value")

_SECONDS_OF_NEIGHBOURS = 30.0  # in one file
_MOST_TESTS, _SECONDS_OF_TESTS = 12, 15.0  # for one mutant


@dataclass(frozen=True)
class Target:
    """A mutant that fires, and that no test catches."""

    mutant: str
    pass_: Pass
    tests: tuple[str, ...]  # in which it fires, cheapest first
    source: str  # of the pass


def experiment(tests: Iterable[str], off: Iterable[str] = (), fresh: bool = False) -> Trial:
    return Trial(
        Purpose.EXPERIMENT, tuple(tests), frozenset(off), fresh=fresh, shares_cores=True, patience=Patience.LONG
    )


@dataclass(frozen=True)
class EditedSuite:
    known: Knowledge  # of the suite as it is
    progress: Progress
    deadline: float | None  # on the monotonic clock

    @cached_property
    def cases(self) -> dict[str, list[str]]:
        """Of each test function, in the suite's order."""
        cases: dict[str, list[str]] = {}
        for test in self.known.baseline.outcomes:
            cases.setdefault(self.known.suite.runner.function_of(test), []).append(test)
        return cases

    def file_of(self, test: str) -> str | None:
        """None unless it is a file of the project that holds no pass, whose probes go by its lines."""
        suite = self.known.suite
        file = suite.path_of(test)
        is_own = file is not None and Path(file).is_relative_to(suite.config.root) and Path(file).is_file()
        return file if is_own and file not in suite.catalog.files else None

    def cheapest(self, tests: Iterable[str]) -> dict[str, list[str]]:
        """The few functions among these tests whose cases are the quickest to run, each with those of the tests."""
        baseline, functions = self.known.baseline, dict[str, list[str]]()
        for test in filter(self.file_of, tests):
            if baseline.outcomes[test].status is Status.PASSED:  # one that is expected to fail can catch nothing
                functions.setdefault(self.known.suite.runner.function_of(test), []).append(test)
        chosen, seconds = dict[str, list[str]](), 0.0
        for function in sorted(functions, key=lambda function: baseline.cost(self.cases[function]))[:_MOST_TESTS]:
            seconds += baseline.cost(self.cases[function])
            if not chosen or seconds <= _SECONDS_OF_TESTS:
                chosen[function] = functions[function]
        return chosen

    def with_neighbours(self, functions: Collection[str], runner: TrialRunner) -> list[str]:
        """Their cases in the suite's order, with the rest of their files where those are quick."""
        kind, baseline = runner.suite.runner, self.known.baseline
        files: dict[str, list[str]] = {kind.file_of(function): [] for function in functions}
        for test in () if kind.isolates_tests else baseline.runnable:
            files.get(kind.file_of(test), []).append(test)
        near = {test for tests in files.values() if baseline.cost(tests) <= _SECONDS_OF_NEIGHBOURS for test in tests}
        return [test for test in runner.suite.collection.tests if test in near or kind.function_of(test) in functions]

    def namesakes(self, function: str) -> list[str]:
        """The function, and those that may be the same one, inherited or imported."""
        return list(dict.fromkeys([function, *self._by_name.get(function.rpartition("::")[2], ())]))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for function in self.cases:
            by_name.setdefault(function.rpartition("::")[2], []).append(function)
        return by_name

    def run(
        self,
        edits: Collection[Edit],
        work: Callable[[TrialRunner], Awaitable[Value]],
        seed: int = 0,
        also: Iterable[str] = (),
    ) -> Value:
        """Collects the files that the edits can affect, and those of `also`. `seed` decides the order of sets."""
        suite = self.known.suite
        affected = (function for edit in edits for function in self.namesakes(edit.test))
        files = frozenset(map(suite.runner.file_of, [*affected, *also]))

        async def with_baseline(runner: TrialRunner) -> Value:
            runner.suite.require_tests()
            runner.start_from(replace(self.known.baseline, opening=()))
            async with asyncio.timeout_at(runner.deadline):
                return await work(runner)

        with TemporaryDirectory(prefix="suggest-", dir=work_folder(suite.config.root)) as scratch:
            config = replace(self._config(seed), edited_files=tuple(_copies(edits, Path(scratch))))
            budget = None if self.deadline is None else self.deadline - time.monotonic()
            return in_session(
                config,
                with_baseline,
                self.progress,
                budget,
                only_files=lambda _: files,
                continues_journal=True,
                known=suite.catalog,
            )

    def _config(self, seed: int) -> Config:
        suite = self.known.suite
        config = replace(suite.config, env=(("PYTHONHASHSEED", str(seed)), *suite.config.env))
        return replace(config, tests=_with_all_cases(config.tests)) if suite.runner.runs_python_tests else config


def _copies(edits: Iterable[Edit], folder: Path) -> Iterable[tuple[str, str]]:
    for number, (file, _, content) in enumerate(edited_files(edits)):
        copy = folder / str(number) / Path(file).name
        copy.parent.mkdir()
        copy.write_bytes(content)
        yield file, str(copy)


def _with_all_cases(arguments: Sequence[str]) -> tuple[str, ...]:
    """An added line runs in every case of its test. Markers still select, as they may keep out what cannot run here."""
    widened: list[str] = []
    for before, argument in zip(("", *arguments), arguments, strict=False):
        file, names_a_test, _ = argument.partition("::")
        if not names_a_test or argument.startswith("-") or before == "--deselect":
            widened.append(argument)
        elif file not in widened:
            widened.append(file)
    return (*widened, "-k", "", "--assert=rewrite")  # the copies are loaded where pytest rewrites
