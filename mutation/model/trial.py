"""A trial is some tests, run in order in one process. This is what is asked for, and what comes of it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from functools import cached_property
from types import FrameType

from .catalog import Pass
from .noop import Noops
from .notes import Note, SessionEnded
from .outcome import Outcome, Status


class Purpose(StrEnum):
    """Why a trial runs, as the journal names it."""

    BASELINE = "baseline"
    SIGHT = "sight check"  # whether the tests use a pass without being seen to call it
    NOOP = "no-op check"
    SEARCH = "search"
    CONTROL = "control"
    SWITCH = "switch check"
    PROOF = "proof"
    ORDER = "order check"
    COMPARISON = "comparison"  # of the IRs that passes leave
    UNDO = "undo"  # of a change, or its control
    EXPERIMENT = "experiment"  # of `explain`, `suggest`, `sweep` or `replay`


class WatchLevel(IntEnum):
    """How closely passcov watches a test. Each level does less, for a suite that the one before disturbs."""

    TEXT = 0  # IRs are printed, to compare them
    STRUCTURE = auto()  # they are compared without running any code of theirs
    CALLS = auto()  # they are not looked at
    UNTUNED = auto()  # nor is anything changed for speed, and nothing forks
    PLAIN = auto()  # nor are there any probes, or any of passcov's settings


class Concurrency(Enum):
    """What may run beside a trial."""

    SHARED = auto()
    SERIAL = auto()  # it uses a fixed path or port, so no other trial that does
    EXCLUSIVE = auto()


class Priority(IntEnum):
    """How soon a trial gets a job. The least goes first."""

    LONG_RUN = 0  # most of the suite in one piece, which left for the end would keep the other jobs idle
    FIRST_CATCH = auto()  # it shows which mutants are caught, and so which belong in those runs
    VERDICT = auto()
    LIST = auto()  # it only adds to a list of catchers, so no verdict waits for it


class Patience(Enum):
    """How long a trial's tests may take. `decide.limits` has the numbers."""

    USUAL = auto()
    GENEROUS = auto()  # it is not expected to hang
    LONG = auto()  # a verdict may rest on its timeout


@dataclass(frozen=True)
class Limits:
    """The time and memory past which a trial's process is ended."""

    seconds: Mapping[str, float] = field(default_factory=dict)  # for each test
    other_seconds: float = math.inf  # for any other test, or the collection of a file
    memory: float = math.inf
    idle_seconds: float = math.inf  # without using the processor

    def seconds_for(self, test: str) -> float:
        """How long this test, or the collection of this file, may take."""
        return self.seconds.get(test, self.other_seconds)


# Is told of a pass's call in the test process, with its frame and IR. What it returns is called if the pass fires.
Listener = Callable[[Pass, FrameType, object], Callable[[], None]]


@dataclass(frozen=True)
class Trial:
    """What an executor is asked to run: some tests, in this order, with these mutants on."""

    purpose: Purpose
    tests: tuple[str, ...] | None  # None for all that the process collects
    mutants: frozenset[str] = frozenset()
    mutants_by_test: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # Before each of these tests has its turn, it runs once with each of its mutants here, alone. See `Detour`.
    detours: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    switch_as: str | None = None  # the name to give to the mutant's switch, in place of its own
    watch: bool = False  # record calls, firings and side effects, and not only switches
    unwatched: frozenset[str] = frozenset()  # passes whose IR is not looked at
    hidden: tuple[str, ...] = ()  # files, and folders with a final slash, that it finds missing or empty
    watch_level: WatchLevel = WatchLevel.TEXT
    capture: frozenset[str] = frozenset()  # passes whose every call is sampled, however large
    listener: Listener | None = None  # for the captured passes, in place of the samples
    recorded: frozenset[str] = frozenset()  # passes for which each call gives a `Rewrite`
    keeps_text: bool = False  # in those
    stop_at_failure: bool = False
    keeps_shrinking: bool = False  # Hypothesis shrinks what it finds
    fresh: bool = False  # in a new process, and not in a fork
    may_start_at_first_probe: bool = False  # a fork made there, during the imports, is `fresh` enough
    judges_session: bool = False  # it is the whole suite, so its session is ended, even in a fork
    shares_cores: bool = False  # in a fork, pools that take their size from the machine get a job's share of it
    concurrency: Concurrency = Concurrency.SHARED
    priority: Priority = Priority.VERDICT
    patience: Patience = Patience.USUAL
    # `decide.schedule.prepare` completes these when the trial starts.
    limits: Limits | None = None
    noops: Noops = field(default_factory=dict)

    @property
    def all_mutants(self) -> frozenset[str]:
        """The mutants that are on at any time: throughout, for one test, or for an extra run of a test (a detour)."""
        return self.mutants.union(*self.mutants_by_test.values(), *self.detours.values())

    @property
    def is_mutated(self) -> bool:
        """Whether any mutant is on at any time."""
        return bool(self.mutants or self.mutants_by_test or self.detours)


@dataclass(frozen=True)
class TrialRun:
    """What came of a trial."""

    trial: Trial
    outcomes: Mapping[str, Outcome]  # in the order in which they ran; from a fresh process, its files' first
    rest: tuple[str, ...] = ()  # the tests that did not run, as the trial ended early
    # For each test whose parameters differ in this process: all the cases of its function, which ran in its place.
    stand_ins: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    lines: frozenset[tuple[str, int]] = frozenset()
    peak_memory: int = 0

    @cached_property
    def tests(self) -> tuple[str, ...]:
        """The tests that ran, in their order."""
        return only_tests(self.outcomes)

    @cached_property
    def files(self) -> dict[str, Outcome]:
        """How the collection of each file went. Only a new process collects."""
        return {name: outcome for name, outcome in self.outcomes.items() if not is_test(name)}

    @property
    def failures(self) -> set[str]:
        """The tests and files that failed."""
        return {name for name, outcome in self.outcomes.items() if outcome.failed}

    @cached_property
    def exit_code(self) -> int | None:
        """The exit code of the runner's session, or None where that did not come to its end."""
        return next((note.exit_code for note in self.notes if isinstance(note, SessionEnded)), None)

    @property
    def session_passed(self) -> bool:
        """Whether the runner's session came to its end, and ended well."""
        return self.exit_code == 0

    def outcome_of(self, test: str) -> Outcome | None:
        """How a test, or the collection of a file, ended. None for a test that did not run.

        A test's id may be missing from a process in which its parameters came out differently. All the cases of its
        function then ran in its place, and it has failed if one of them did.
        """
        if test in self.outcomes:
            return self.outcomes[test]
        if not is_test(test):
            return Outcome(test, Status.PASSED)  # a file that collected
        cases = [self.outcomes[case] for case in self.stand_ins.get(test, ()) if case in self.outcomes]
        if not cases:
            return None
        return next((case for case in cases if case.failed), cases[0])

    def passes(self, test: str) -> bool:
        """Whether the test ran and stayed green. One that skips or xfails as it always does counts as green."""
        outcome = self.outcome_of(test)
        return outcome is not None and outcome.status not in (Status.FAILED, Status.LOST)


@dataclass
class Live:
    """A view of a trial while it runs. The executor keeps it up to date."""

    on_outcome: Callable[[Outcome], None] = lambda _: None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    started: float | None = None  # on the event loop's clock; None while no process runs it
    end_after: Callable[[int], None] = lambda _: None  # drops all but this many of its tests


def is_test(name: str) -> bool:
    """Whether an outcome of this name is a test's, and not a file's or a folder's. Every runner's ids hold `::`."""
    return "::" in name


def only_tests(names: Iterable[str]) -> tuple[str, ...]:
    """Drops the files and folders from these names."""
    return tuple(filter(is_test, names))
