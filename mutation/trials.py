"""What passcov asks of a test process, and what it hears back."""

from __future__ import annotations

import pickle
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto
from typing import Any

from .catalog import Catalog
from .settings import Config
from .words import How

# What a pass returned, as nested tuples from which a no-op value can be built. See `probe/returns.py`.
Shape = tuple[Any, ...]


class Seen(IntFlag):
    """What the probes saw of one mutant during one test."""

    NOTHING = 0
    REACHED = auto()  # the place where it would make its change ran
    FIRED = auto()  # the change would have made a difference there
    SWITCHED = auto()  # the change was made
    BLIND = auto()  # firing could not be seen
    DIRECT = auto()  # the pass was called, and not by a pipeline
    WIRED = auto()  # the pass was called by a pipeline
    STRAY = auto()  # its code ran for something that may or may not be this pass
    ODD_NOOP = auto()  # it was made to return something that it never really returns
    NO_NOOP = auto()  # there was nothing that it could be made to return
    IN_FIXTURE = auto()  # reached in a fixture that several tests share


class Conduct(IntFlag):
    """What a test did that limits how it can be run or judged."""

    NOTHING = 0
    SHARES = auto()  # writes to a fixed path or binds a fixed port
    ESCAPES = auto()  # runs the compiler where the probes cannot follow
    SPAWNS = auto()  # starts other processes
    TOUCHES_CHANGE = auto()  # runs code in a file that `--since` found changed
    RUNS_PROGRAM = auto()  # starts a program, whose writing may not be seen; `multiprocessing` does not count
    USES_CHILD = auto()  # calls a pass in another Python process, which it may not have started itself


class Status(Enum):
    PASSED = auto()
    XFAILED = auto()
    SKIPPED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Noop:
    """What one function of a pass returns when it is off, and the kinds of value that it really returns."""

    shape: Shape
    usual: frozenset[str] = frozenset()


Noops = Mapping[tuple[str, str], Noop]  # by the pass's name and the function's


@dataclass(frozen=True)
class Trial:
    """Some tests, run in order in one process."""

    tests: tuple[str, ...] | None  # None for all that the process collects
    mutants: frozenset[str] = frozenset()
    mutants_by_test: Mapping[str, frozenset[str]] = field(default_factory=dict)
    watch: bool = False  # record calls, firings and conduct, and not only switches
    by_structure: bool = False  # compare IRs without running any code of theirs
    stop_at_failure: bool = False
    capture: frozenset[str] = frozenset()  # passes whose every call is sampled, however large
    shares_cores: bool = False  # pools of processes that take their size from the machine get a job's share of it


@dataclass(frozen=True)
class Outcome:
    """One run of one test."""

    test: str
    status: Status
    seconds: float = 0.0
    how: How | None = None
    message: str = ""
    shared_seconds: float = 0.0  # set-up of the shared fixtures that it uses, whoever paid for it
    seen: Mapping[str, int] = field(default_factory=dict)  # the `Seen` bits of each mutant
    conduct: Conduct = Conduct.NOTHING

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def ended_process(self) -> bool:
        return self.how is not None and self.how.ends_process

    def saw(self, mutant: str, what: Seen) -> bool:
        return bool(self.seen.get(mutant, 0) & what.value)


@dataclass(frozen=True)
class Returned:
    """A pass returned a value of this shape."""

    pass_name: str
    function: str
    shape: Shape
    idle: bool


@dataclass(frozen=True)
class Sample:
    """The IR's text around one call of a pass."""

    pass_name: str
    position: int  # of the test, in its trial
    before: str
    after: str


@dataclass(frozen=True)
class Remark:
    """Why something about a pass could not be seen or done."""

    pass_name: str
    about: Seen
    text: str


Note = Returned | Sample | Remark


@dataclass(frozen=True)
class Launch:
    """How a fresh test process starts."""

    config: Config
    catalog: Catalog
    folder: str
    code_cache: str
    own_folders: tuple[str, ...] = ()  # where its tests can write without meeting another process's
    serve: bool = False  # leave a copy behind, once it has collected, to fork trials from
    mutants: frozenset[str] = frozenset()  # on from the start
    noops: Noops = field(default_factory=dict)
    only_files: frozenset[str] | None = None  # collect no other test files
    known_tests: tuple[str, ...] = ()  # an earlier process's ids, for those that differ between processes
    changed_files: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Collecting:
    file: str


@dataclass(frozen=True)
class Collection:
    """What a fresh process found before it ran any test."""

    tests: tuple[str, ...] = ()
    files: tuple[Outcome, ...] = ()  # the collection of each file; the file "" is all that came before
    paths: Mapping[str, str] = field(default_factory=dict)  # of those files, on disk
    marks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each test's `catches` markers
    error: str | None = None  # the runner's own words, where it would not run the tests
    forkable: bool = True


@dataclass(frozen=True)
class Order:
    """Sent to a process that is ready to run a trial."""

    trial: Trial
    folder: str
    temp: str
    noops: Noops
    pool_size: int | None = None


@dataclass(frozen=True)
class FindPasses:
    """Sent in place of an order: answer with the catalog, or the error."""

    config: Config
    code_cache: str
    test_files: frozenset[str] = frozenset()
    changed_files: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Hello:
    """The first message of every process."""

    pid: int


@dataclass(frozen=True)
class Started:
    tests: tuple[str, ...]  # those that will really run


@dataclass(frozen=True)
class Finished:
    peak_memory: int
    has_children: bool


@dataclass(frozen=True)
class TrialRun:
    """What came of a trial."""

    outcomes: Mapping[str, Outcome]  # in the order in which they ran; from a fresh process, its files' first
    rest: tuple[str, ...] = ()  # the tests that did not run, as the trial ended early
    notes: tuple[Note, ...] = ()
    lines: frozenset[tuple[str, int]] = frozenset()
    peak_memory: int = 0

    def outcome_of(self, test: str) -> Outcome | None:
        """A test whose parameters differ in this process is judged by all the cases of its function."""
        if test in self.outcomes or test in self.rest:
            return self.outcomes.get(test)
        if not is_test(test):
            return Outcome(test, Status.PASSED)  # a file that collected
        cases = [outcome for name, outcome in self.outcomes.items() if function_of(name) == function_of(test)]
        return next((case for case in cases if case.failed), cases[0]) if cases else None

    def passes(self, test: str) -> bool:
        outcome = self.outcome_of(test)
        return outcome is not None and not outcome.failed


HEADER = struct.Struct("!Q")


def encode(message: object) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body


def is_test(name: str) -> bool:
    """As against a file or a folder, which fails by not collecting."""
    return "::" in name


def file_of(test: str) -> str:
    return test.partition("::")[0]


def function_of(test: str) -> str:
    """A test's id without its parameters."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]
