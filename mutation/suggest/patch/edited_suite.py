"""The user's suite as it would be with some edits. The edited files are copies, so none of the user's changes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ...decide.knowledge import Knowledge
from ...engine.trials import TrialRunner
from ...model.catalog import Pass
from ...model.trial import Patience, Purpose, Status, Trial
from ...session.open import in_session
from ...support.files import work_folder
from ...support.progress import Progress
from .edits import Edit, added_lines, edited_files
from .instructions import Instructions, Scope
from .related_files import RelatedFiles

Value = TypeVar("Value")

_SECONDS_OF_NEIGHBOURS = 30.0  # in one file
_MOST_TESTS, _SECONDS_OF_TESTS = 12, 15.0  # for one mutant
_SECONDS_TO_COLLECT_MORE = 10.0
_PYTEST_ARGUMENTS = ("-p", f"{__package__}.in_pytest", "--assert=rewrite")  # the copies load where pytest rewrites


@dataclass(frozen=True)
class Target:
    """A mutant that fires, and that no test catches."""

    mutant: str
    pass_: Pass
    tests: tuple[str, ...]  # in which it fires, cheapest first
    source: str  # of the pass


@dataclass(frozen=True)
class Session:
    """How to collect and run an edited suite."""

    scope: Scope = Scope.RELATED
    also: tuple[str, ...] = ()  # test files to collect as if they were edited
    seed: int = 0  # decides the order of sets
    seconds: float | None = (
        None  # where given, the work ends this long after the collection, with whatever it has by then
    )


_USUAL = Session()


def experiment(tests: Iterable[str], off: Iterable[str] = (), fresh: bool = False) -> Trial:
    return Trial(
        Purpose.EXPERIMENT, tuple(tests), frozenset(off), fresh=fresh, shares_cores=True, patience=Patience.LONG
    )


@dataclass(frozen=True)
class EditedSuite:
    known: Knowledge  # of the suite as it is
    progress: Progress
    deadline: float | None  # on the monotonic clock
    # The edited files for which a session has shown that `tests` selects all the related tests.
    wholly_selected: set[str] = field(default_factory=set)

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

    def cases_that_count(self, edit: Edit, runner: TrialRunner) -> list[str]:
        """The cases of an edit's test that a verdict can rest on: those that are selected, or all of a new test."""
        suite = runner.suite
        if edit.original is None:
            name = Path(edit.file).name
            return [test for test in suite.collection.tests if Path(suite.path_of(test) or "").name == name]
        cases = [test for test in suite.collection.tests if suite.runner.function_of(test) == edit.test]
        return [test for test in cases if edit.adds_test or test in self.known.baseline.outcomes]

    def unselected(self, edits: Collection[Edit], runner: TrialRunner) -> list[str]:
        """The tests of a session that neither the configuration selects nor an edit adds."""
        known = {*self.known.baseline.outcomes, *(edit.test for edit in edits)}
        return [test for test in runner.suite.collection.tests if test not in known]

    @cached_property
    def related(self) -> RelatedFiles:
        return RelatedFiles(self.known.suite.config.root)

    def run(
        self, edits: Collection[Edit], work: Callable[[TrialRunner], Awaitable[Value]], session: Session = _USUAL
    ) -> Value:
        """Does some work in a new session of the suite, with the edits made."""
        suite = self.known.suite

        async def with_baseline(runner: TrialRunner) -> Value:
            runner.start_from(replace(self.known.baseline, opening=()))
            if session.seconds is not None:
                assert runner.deadline is not None
                runner.deadline = min(runner.deadline, asyncio.get_running_loop().time() + session.seconds)
                return await work(runner)
            runner.suite.require_tests()
            if session.scope is Scope.RELATED and not self.unselected(edits, runner):
                self.wholly_selected.update(edit.file for edit in edits)
            async with asyncio.timeout_at(runner.deadline):
                value = await work(runner)
            if runner.is_out_of_time:
                raise TimeoutError
            return value

        with TemporaryDirectory(prefix="suggest-", dir=work_folder(suite.config.root)) as scratch:
            copies = dict(_copies(edits, Path(scratch)))
            seed = "PYTHONHASHSEED", str(session.seed)
            config = replace(suite.config, env=(seed, *suite.config.env), edited_files=tuple(copies.items()))
            if suite.runner.runs_python_tests:
                variable = self._instructions(edits, copies, session).save(Path(scratch))
                config = replace(config, env=(*config.env, variable), tests=(*config.tests, *_PYTEST_ARGUMENTS))
            budget = self._budget(session)
            return in_session(config, with_baseline, self.progress, budget, continues_journal=True, known=suite.catalog)

    def _budget(self, session: Session) -> float | None:
        limits = []
        if self.deadline is not None:
            limits.append(self.deadline - time.monotonic())
        if session.seconds is not None:
            for_collecting = 2 * self.known.suite.collection.seconds + _SECONDS_TO_COLLECT_MORE
            limits.append(for_collecting + session.seconds)
        return min(limits, default=None)

    def _instructions(self, edits: Collection[Edit], copies: Mapping[str, str], session: Session) -> Instructions:
        edited = {edit.file for edit in edits if edit.original is not None}.union(session.also)
        in_order = [file for file in dict.fromkeys(self.known.suite.collection.paths.values()) if file in edited]
        # A new file is only written where the user has asked for that. Otherwise its copy is collected.
        new = {edit.file for edit in edits if edit.original is None}
        new_files = [file if Path(file).exists() else copies[file] for file in sorted(new)]
        importers = {importer for file in in_order for importer in self.related.importers(file)}
        selected = {*self.known.baseline.outcomes, *(edit.test for edit in edits)}
        return Instructions(
            session.scope,
            files=tuple(in_order),
            new_files=tuple(new_files),
            importers=tuple(sorted(importers - edited)),
            added_lines=added_lines(edits),
            extended_tests=frozenset(edit.test.rpartition("::")[2] for edit in edits if not edit.adds_test),
            trusted_tests=frozenset(selected),
        )


def _copies(edits: Iterable[Edit], folder: Path) -> Iterable[tuple[str, str]]:
    for number, (file, _, content) in enumerate(edited_files(edits)):
        copy = folder / str(number) / Path(file).name
        copy.parent.mkdir()
        copy.write_bytes(content)
        yield file, str(copy)
