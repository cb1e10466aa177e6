"""Runs the user's suite as it would be with some additions. Edited files are copies, so none of the user's changes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from ..engine.trials import TrialRunner
from ..model.addition import Addition, edited_files
from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.config import Config, relative
from ..model.knowledge import Knowledge
from ..model.outcome import Status
from ..model.trial import Patience, Purpose, Trial
from ..runners import pytest
from ..runners.edits import Edits, edits_of
from ..session.open import in_session
from ..support.errors import NoAnswerError
from ..support.files import work_folder
from ..support.progress import Progress
from .in_test_process.instructions import PLUGIN_ARGUMENTS, Instructions, Scope

Value = TypeVar("Value")
Work = Callable[[TrialRunner], Awaitable[Value]]

# Values of PYTHONHASHSEED. They differ, so that a check which has pinned the order of a set fails its proof.
PROOF_SEED = 0
PROPOSAL_SEED = 1

_MOST_SECONDS_OF_A_FILE = 30.0  # for all its tests to run beside an edited one
_MOST_FUNCTIONS = 12  # that are looked into for one mutant
_SECONDS_OF_FUNCTIONS = 15.0
_SECONDS_TO_COLLECT_MORE = 10.0


@dataclass(frozen=True)
class Session:
    """How to collect and run an edited suite."""

    scope: Scope = Scope.RELATED
    also: tuple[str, ...] = ()  # test files to collect as if they were edited
    seed: int = PROOF_SEED
    seconds: float | None = None  # the work ends this long after the collection, with whatever it has by then


_DEFAULT_SESSION = Session()


def experiment(tests: Iterable[str], off: Iterable[str] = (), fresh: bool = False) -> Trial:
    """A trial of these tests with the mutants `off`. It waits long, since a new test has no known time."""
    return Trial(
        Purpose.EXPERIMENT, tuple(tests), frozenset(off), fresh=fresh, shares_cores=True, patience=Patience.LONG
    )


@dataclass(frozen=True)
class EditedSuite:
    """Chooses tests by what is known of the unedited suite, and starts sessions in which additions are made."""

    known: Knowledge  # of the suite as it is
    progress: Progress
    deadline: float | None  # on the monotonic clock
    # The sessions fill these two in as they go.
    wholly_selected: set[str] = field(default_factory=set)  # edited files whose related tests `tests` all selects
    unreliable: set[str] = field(default_factory=set)  # tests that fail among their neighbours with no check added

    @cached_property
    def edits(self) -> Edits[Any]:
        """What the runner knows about adding to its tests."""
        return edits_of(self.known.suite.runner, self.known.suite.config.root)

    # Choosing tests

    @cached_property
    def cases(self) -> dict[str, list[str]]:
        """The selected cases of each test function, in the suite's order."""
        return self._by_function(self.known.baseline.outcomes)

    def editable_file_of(self, test: str) -> str | None:
        """The test's file, or None if it is outside the project or holds a pass, whose probes go by line numbers."""
        suite = self.known.suite
        file = suite.path_of(test)
        if file is None or file in suite.catalog.files:
            return None
        return file if Path(file).is_relative_to(suite.config.root) and Path(file).is_file() else None

    def cheapest(
        self, tests: Iterable[str], most: int = _MOST_FUNCTIONS, most_seconds: float = _SECONDS_OF_FUNCTIONS
    ) -> dict[str, list[str]]:
        """Chooses where to try adding a check: the few quickest functions of these tests that can be edited.

        Each comes with its cases among the tests. A case that is expected to fail is left out, since it can catch
        nothing.
        """
        baseline = self.known.baseline
        editable = filter(self.editable_file_of, tests)
        functions = self._by_function(test for test in editable if baseline.outcomes[test].status is Status.PASSED)
        cost = {function: baseline.cost(self.cases[function]) for function in functions}
        chosen: dict[str, list[str]] = {}
        seconds = 0.0
        for function in sorted(functions, key=cost.__getitem__)[:most]:
            seconds += cost[function]
            if not chosen or seconds <= most_seconds:
                chosen[function] = functions[function]
        return chosen

    def with_neighbours(self, functions: Collection[str], trials: TrialRunner) -> list[str]:
        """The functions' cases in the session's order, with the other tests of their files where those are quick.

        Tests in one process can leave state behind for each other, so an added check must hold among them too. A runner
        that isolates its tests needs only the functions' own cases.
        """
        runner = trials.suite.runner
        baseline = self.known.baseline
        neighbours: set[str] = set()
        if not runner.isolates_tests:
            tests_by_file: dict[str, list[str]] = {runner.file_of(function): [] for function in functions}
            for test in baseline.runnable:
                tests_by_file.get(runner.file_of(test), []).append(test)
            for tests in tests_by_file.values():
                if baseline.cost(tests) <= _MOST_SECONDS_OF_A_FILE:
                    neighbours.update(tests)
        collected = trials.suite.collection.tests
        return [test for test in collected if test in neighbours or runner.function_of(test) in functions]

    def cases_of(self, addition: Addition, trials: TrialRunner) -> list[str]:
        """The ids of all the cases of the test that a proposed check (an addition) extends or adds.

        They are those that `trials` has collected, whether the configuration's `tests` selects them or not.
        """
        suite = trials.suite
        if not addition.is_new_file:
            return [test for test in suite.collection.tests if suite.runner.function_of(test) == addition.test]
        # The session may have a copy of the file, which keeps only its name.
        new_paths = set(suite.collection.paths.values()).difference(self.known.suite.collection.paths.values())
        own_paths = {path for path in new_paths if Path(path).name == Path(addition.file).name}
        return [test for test in suite.collection.tests if suite.path_of(test) in own_paths]

    def cases_that_count(self, addition: Addition, trials: TrialRunner) -> list[str]:
        """The cases of the test with this added check that a verdict can rest on.

        They are those that the configuration's `tests` selects, or all of them if the test is new.
        """
        cases = self.cases_of(addition, trials)
        return cases if addition.adds_test else [test for test in cases if test in self.known.baseline.outcomes]

    def has_unselected_tests(self, additions: Collection[Addition], trials: TrialRunner) -> bool:
        """Whether `trials` has collected a test that is neither selected by `tests` nor added by `suggest`."""
        return not self._selected_or_added(additions).issuperset(trials.suite.collection.tests)

    def _selected_or_added(self, additions: Collection[Addition]) -> frozenset[str]:
        """The ids of the tests that the configuration selects, and of those that these proposed checks are in."""
        return frozenset(self.known.baseline.outcomes).union(addition.test for addition in additions)

    def _by_function(self, tests: Iterable[str]) -> dict[str, list[str]]:
        """Groups the ids of parametrized cases under the id of their test function."""
        cases: dict[str, list[str]] = {}
        for test in tests:
            cases.setdefault(self.known.suite.runner.function_of(test), []).append(test)
        return cases

    # Sessions

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """A temporary folder inside the project, so that the project's pytest settings apply to the files in it."""
        with TemporaryDirectory(prefix="suggest-", dir=work_folder(self.known.suite.config.root)) as folder:
            yield Path(folder)

    def run(self, additions: Collection[Addition], work: Work[Value], session: Session = _DEFAULT_SESSION) -> Value:
        """Starts the suite anew with these proposed checks made in copies of its files, and runs `work` there.

        `session` says which tests are collected, under which hash seed, and for how long. It raises `NoAnswerError` if
        the suite does not collect or the budget ends, unless the session has `seconds`.
        """

        async def with_baseline(trials: TrialRunner) -> Value:
            """Hands the unedited suite's baseline to the session, and does the work in the time that it has."""
            if any(pass_.is_learnt for pass_ in self.known.suite.catalog.passes):
                await trials.extend(self.known.suite.catalog)
            trials.start_from(replace(self.known.baseline, opening=()))
            if session.seconds is not None:
                assert trials.deadline is not None
                trials.deadline = min(trials.deadline, asyncio.get_running_loop().time() + session.seconds)
                return await work(trials)
            trials.suite.require_tests()
            if session.scope is Scope.RELATED and not self.has_unselected_tests(additions, trials):
                self.wholly_selected.update(addition.file for addition in additions)
            return await _within_budget(work, trials)

        with self.scratch_folder() as folder:
            config = self._edited_config(additions, session, folder)
            budget = self._budget(session.seconds)
            catalog = _without_learnt_passes(self.known.suite.catalog)
            return in_session(config, with_baseline, self.progress, budget, continues_journal=True, known=catalog)

    def run_alone(self, file: Path, beside: str | None, work: Work[Value], seed: int) -> Value:
        """Runs `work` in a session that collects one new pytest file, whatever the project's own runner is.

        The project's pytest arguments stay, for their settings and conftests. Where it has none, the conftests of the
        test file `beside` are loaded. The session may hold other tests too, which the work should leave alone.

        `seed` is its PYTHONHASHSEED.
        """
        suite = self.known.suite
        name = relative(str(file), suite.config.root)
        arguments = list(suite.config.tests) if suite.runner.takes_pytest_arguments else []
        if beside and not arguments:
            arguments.append(beside)
        arguments += [str(file), f"--rootdir={suite.config.root}", "-k", "", "-m", ""]
        config = replace(self._seeded_config(seed), tests=tuple(arguments), runner=pytest.RUNNER.name, jobs=1)

        async def with_noops(trials: TrialRunner) -> Value:
            """Checks that the file has a test, and does the work with the no-ops that the suite's baseline found."""
            trials.suite.require_tests()
            if not tests_in(file, trials):
                raise NoAnswerError(
                    f"pytest collects no test from {name}; do `python_functions` or a conftest hide it?"
                )
            trials.start_from(Baseline(noops=self.known.baseline.noops))
            return await _within_budget(work, trials)

        return in_session(
            config,
            with_noops,
            self.progress,
            self._budget(),
            only_files=lambda _: frozenset([name]),
            continues_journal=True,
            known=suite.catalog if suite.runner.takes_pytest_arguments else None,
        )

    def _seeded_config(self, seed: int) -> Config:
        """The configuration with this PYTHONHASHSEED, unless its own `env` sets one."""
        config = self.known.suite.config
        return replace(config, env=(("PYTHONHASHSEED", str(seed)), *config.env))

    def _edited_config(self, additions: Collection[Addition], session: Session, folder: Path) -> Config:
        """Writes test files with the proposed checks into the folder, and gives the configuration to run them."""
        copies = _write_copies(additions, folder)
        config = replace(self._seeded_config(session.seed), edited_files=tuple(copies.items()))
        if not self.known.suite.runner.takes_pytest_arguments:
            return config
        variable = self._instructions(additions, copies, session).save(folder)
        return replace(config, env=(*config.env, variable), tests=config.tests + PLUGIN_ARGUMENTS)

    def _budget(self, seconds_of_work: float | None = None) -> float | None:
        """How long a session may take: until the deadline, and no longer than its collection and its work need."""
        limits = []
        if self.deadline is not None:
            limits.append(self.deadline - time.monotonic())
        if seconds_of_work is not None:
            for_collecting = 2 * self.known.suite.collection.seconds + _SECONDS_TO_COLLECT_MORE
            limits.append(for_collecting + seconds_of_work)
        return min(limits, default=None)

    def _instructions(
        self, additions: Collection[Addition], copies: Mapping[str, str], session: Session
    ) -> Instructions:
        """What `suggest`'s pytest plugin must know to try these proposed checks (additions).

        That is which files to collect, and which lines and tests to keep from changing anything outside the trial.
        `copies` has the edited copy of each file, by the original's path.
        """
        files = edited_files(additions)
        added_lines = {file.path: file.added_lines for file in files if file.original is not None}
        edited = {*added_lines, *session.also}
        in_order = [file for file in dict.fromkeys(self.known.suite.collection.paths.values()) if file in edited]
        importers = {importer for file in in_order for importer in self.edits.importers(file)}
        # A new file is only written where the user has asked for that. Otherwise its copy is collected.
        new_paths = [file.path for file in files if file.original is None]
        new_files = [path if Path(path).exists() else copies[path] for path in new_paths]
        extended = [addition.test for addition in additions if not addition.adds_test]
        return Instructions(
            session.scope,
            files=tuple(in_order),
            new_files=tuple(new_files),
            importers=tuple(sorted(importers - edited)),
            added_lines=added_lines,
            extended_tests=frozenset(map(self.edits.name_of, extended)),
            trusted_tests=self._selected_or_added(additions),
        )


def _without_learnt_passes(catalog: Catalog) -> Catalog:
    """The catalog as a new session finds it, before any test has named a pass in its trace."""
    learnt = {pass_.name for pass_ in catalog.passes if pass_.is_learnt}
    passes = tuple(pass_ for pass_ in catalog.passes if pass_.name not in learnt)
    mutants = tuple(mutant for mutant in catalog.mutants if mutant.pass_name not in learnt)
    return replace(catalog, passes=passes, mutants=mutants) if learnt else catalog


def tests_in(file: Path, trials: TrialRunner) -> list[str]:
    """The session's tests that this file holds."""
    path = str(file.resolve())
    return [test for test in trials.suite.collection.tests if trials.suite.path_of(test) == path]


async def _within_budget(work: Work[Value], trials: TrialRunner) -> Value:
    """Does the work, and raises `TimeoutError` in place of an answer that the budget's end has cut short."""
    async with asyncio.timeout_at(trials.deadline):
        value = await work(trials)
    if trials.is_out_of_time:
        raise TimeoutError
    return value


def _write_copies(additions: Iterable[Addition], folder: Path) -> dict[str, str]:
    """Writes each edited file under its own name into a folder of its own, and gives the copies by their originals."""
    copies = {}
    for number, file in enumerate(edited_files(additions)):
        copy = folder / str(number) / Path(file.path).name
        copy.parent.mkdir()
        copy.write_bytes(file.content)
        copies[file.path] = str(copy)
    return copies
