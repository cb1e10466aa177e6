"""A project's tests, as a runner has collected them, and what each runner can do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..support.errors import NoAnswerError
from .catalog import Catalog
from .config import Config
from .notes import Note
from .outcome import Outcome


class ReplayCommand(NamedTuple):
    """The parts of a command line by which a user runs some tests with a mutant."""

    program: str
    config_option: str  # the option that takes passcov's configuration file
    arguments: str  # with {mutant} and {tests} to fill in


@dataclass(frozen=True, kw_only=True)
class Runner:
    """All that the rest of passcov knows of a test runner. It asks these fields, and never which runner it has."""

    # What `runner` says in the configuration.
    name: str

    # The runner's code. Modules are given by name, so that each process imports only the one that it needs.

    # The module that runs the trials in a test process. Its `collect_and_serve(worker)` collects the tests, and hands
    # a `Driver` (see worker/loop.py) to `worker.serve`. To report calls and firings, the driver runs each test under
    # `Attribution.measure()`, and makes its outcome with `Activity.outcome()` (see worker/attribution.py).
    driver: str
    # The module that runs the tests without passcov, for the audit. Its `COMMAND` is a subclass of `PlainCommand`.
    plain_command: str
    # The module that knows where a check can go in its tests, for `suggest`. Its `EDITS` is a subclass of `Edits`.
    edits: str | None = None

    # The runner's test ids, each of which holds `::`.

    # Whether an id has this runner's form. A stored result does not say which runner made it.
    owns: Callable[[str], bool]
    # The group that a test is batched and reported with: its file, or the nearest thing that the runner has.
    file_of: Callable[[str], str]
    # An id without its parameters, which all the cases of one test function share.
    function_of: Callable[[str], str] = str

    # The keys of the configuration that go with this runner.

    # It runs the `command` of the configuration, which must then be there.
    needs_command: bool = False
    # Its driver calls the `prepare` function of a `[[passes]]` entry.
    calls_prepare: bool = False

    # How it runs tests.

    # One run answers for many tests, so passcov can neither split nor time a run test by test.
    runs_tests_together: bool = False
    # The tests run inside passcov's test process, where the probes see which files, ports and programs they use.
    runs_tests_in_process: bool = False
    # Each test has processes and a folder of its own, and by the runner's rules none may depend on another.
    isolates_tests: bool = False
    # It can collect some test files and leave the others unread.
    collects_by_file: bool = False
    # It takes pytest's arguments, so it can run the Python test files that `sweep` and `suggest` write.
    takes_pytest_arguments: bool = False
    # How a user repeats a catch with the runner itself. Without it, reports show `passcov replay`.
    replay_command: ReplayCommand | None = None


@dataclass(frozen=True)
class Collected:
    """What a fresh test process found before it ran any test."""

    tests: tuple[str, ...] = ()  # their ids, in the suite's order
    # What happened while each file was collected. The file "" stands for all that ran outside any file, as conftests.
    files: tuple[Outcome, ...] = ()
    paths: Mapping[str, str] = field(default_factory=dict)  # where each test file is on disk
    marks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the mutants in each test's `catches` markers
    error: str | None = None  # why the runner would not run the tests, in its own words
    forkable: bool = True  # whether trials can be forks of the process that collected
    notes: tuple[Note, ...] = ()  # what the probes noted during the collection
    lines: frozenset[tuple[str, int]] = frozenset()  # the files and lines of passes that ran during the collection
    seconds: float = 0.0
    ids_are_arguments: bool = True  # whether the runner takes these ids on its command line, in the project's root
    own_files: Mapping[str, str] = field(default_factory=dict)  # where each test is on disk, if a test is a file
    end_checks: tuple[str, ...] = ()  # the plugins that could fail the session after its last test


@dataclass(frozen=True)
class Suite:
    """A project that is ready for trials: its configuration, its runner, its passes and its collected tests."""

    config: Config
    runner: Runner
    jobs: int  # how many trials may run at once
    catalog: Catalog = field(default_factory=Catalog)
    collection: Collected = field(default_factory=Collected)
    only_files: frozenset[str] | None = None  # the test files that were collected, or None for all
    hidden: tuple[str, ...] = ()  # the compile caches that every trial goes without

    @property
    def pool_seconds(self) -> float:
        """Roughly the seconds that a test takes to start a pool of worker processes, for its cost and its time limit.

        The workers import the project anew, so this is estimated as twice the time that collecting the tests took.
        """
        return 2 * self.collection.seconds

    @property
    def has_independent_files(self) -> bool:
        """Whether no test depends on what a test of another file leaves behind.

        No trial could show that, so it takes the word of the user or of the runner.
        """
        return self.config.independent_files or self.runner.isolates_tests

    @property
    def always_runs_whole(self) -> bool:
        """Whether every trial runs all the tests, however few it asks for, as a command without `select` does."""
        return self.runner.runs_tests_together and not self.config.select

    def path_of(self, test: str) -> str | None:
        """The file on disk that holds the test, or None if the runner does not tell."""
        return self.collection.own_files.get(test) or self.collection.paths.get(self.runner.file_of(test))

    def acts_at_import(self, mutants: Iterable[str]) -> bool:
        """Whether any of these mutants' passes ran while the tests were being collected, as at a module's import.

        Such a mutant needs a new process: in a fork of the one that has collected, it would come too late.
        """
        return any(name in file.events for name in mutants for file in self.collection.files)

    def kept_to(self, tests: frozenset[str]) -> "Suite":
        """This suite as it would be if only these tests had been collected.

        It has no checks at the session's end, since those judge the whole suite.
        """
        collection = self.collection
        kept_tests = tuple(test for test in collection.tests if test in tests)
        kept_marks = {test: names for test, names in collection.marks.items() if test in tests}
        return replace(self, collection=replace(collection, tests=kept_tests, marks=kept_marks, end_checks=()))

    def require_tests(self) -> None:
        """Raises NoAnswerError, with the runner's own words, if the tests did not collect."""
        if self.collection.error is not None:
            raise NoAnswerError(f"the suite does not collect:\n{self.collection.error}")
