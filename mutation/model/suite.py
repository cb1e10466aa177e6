"""A project's tests, as a runner has collected them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..support.errors import NoAnswerError
from .catalog import Catalog
from .config import Config
from .trial import Note, Outcome


@dataclass(frozen=True, kw_only=True)
class Runner:
    """What a test runner can do, and how its test ids divide."""

    name: str
    driver: str  # the module whose `collect_and_serve` drives it, which only a test process imports
    owns: Callable[[str], bool]  # whether an id has the form of its own
    file_of: Callable[[str], str]
    function_of: Callable[[str], str] = str  # an id without its parameters
    needs_command: bool = False
    runs_tests_together: bool = False  # one run answers for many tests, so it cannot be split or timed by the test
    sees_side_effects: bool = False  # its tests run inside the test process
    isolates_tests: bool = False  # each has processes and a folder of its own, and none may need another
    collects_by_file: bool = False  # it can leave files uncollected
    runs_python_tests: bool = False  # its arguments are pytest's, as `sweep` and `suggest` need
    edits: str | None = None  # the module that knows how to add a check to one of its tests, for `suggest`
    # Its own: the program, the option that names a configuration, and the rest, with {mutant} and {tests} to fill in.
    replay_command: tuple[str, str, str] | None = None


@dataclass(frozen=True)
class Collected:
    """What a fresh process found before it ran any test."""

    tests: tuple[str, ...] = ()
    files: tuple[Outcome, ...] = ()  # the collection of each file; the file "" is all that came before
    paths: Mapping[str, str] = field(default_factory=dict)  # of those files, on disk
    marks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each test's `catches` markers
    error: str | None = None  # the runner's own words, where it would not run the tests
    forkable: bool = True
    notes: tuple[Note, ...] = ()
    lines: frozenset[tuple[str, int]] = frozenset()
    seconds: float = 0.0
    ids_are_arguments: bool = True  # the runner takes them, from the project's root
    own_files: Mapping[str, str] = field(default_factory=dict)  # of the tests that are each a file, on disk
    end_checks: tuple[str, ...] = ()  # the plugins that could fail the session after its last test


@dataclass(frozen=True)
class Suite:
    config: Config
    runner: Runner
    jobs: int
    catalog: Catalog = field(default_factory=Catalog)
    collection: Collected = field(default_factory=Collected)
    only_files: frozenset[str] | None = None  # where no other test files were collected
    hidden: tuple[str, ...] = ()  # the compile caches that every trial goes without

    @property
    def pool_seconds(self) -> float:
        """Roughly what a test pays to start a pool of processes: two collections."""
        return 2 * self.collection.seconds

    @property
    def has_independent_files(self) -> bool:
        """Whether no test depends on what a test of another file leaves behind. No trial could show that."""
        return self.config.independent_files or self.runner.isolates_tests

    def path_of(self, test: str) -> str | None:
        """The file on disk that holds the test, where the runner tells."""
        return self.collection.own_files.get(test) or self.collection.paths.get(self.runner.file_of(test))

    def acts_at_import(self, mutants: Iterable[str]) -> bool:
        return any(name in file.events for name in mutants for file in self.collection.files)

    def config_with(self, mutants: Iterable[str], switch_as: str | None = None) -> Config:
        """With the variables and flags that switch these passes off."""
        config = self.config
        off = [pass_ for name in sorted(mutants) if (pass_ := self.catalog.pass_named.get(name))]
        for spec in dict.fromkeys(pass_.spec for pass_ in off):
            names = [switch_as] if switch_as else [name for p in off if p.spec == spec for name in p.switch_names]
            variables, flags = spec.switched_off(names)
            config = replace(config, env=(*config.env, *variables), tests=(*config.tests, *flags))
        return config

    def kept_to(self, tests: frozenset[str]) -> "Suite":
        """As if no other test had been collected."""
        found = self.collection
        marks = {test: names for test, names in found.marks.items() if test in tests}
        kept = replace(found, tests=tuple(test for test in found.tests if test in tests), marks=marks, end_checks=())
        return replace(self, collection=kept)

    def require_tests(self) -> None:
        if self.collection.error is not None:
            raise NoAnswerError(f"the suite does not collect:\n{self.collection.error}")
