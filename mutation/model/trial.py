"""A trial is some tests, run in order in one process. This is what is asked for, and what comes of it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, IntFlag, StrEnum, auto
from functools import cached_property
from types import FrameType

from .catalog import Pass
from .enums import How
from .noop import Noops, Product, Sketch


class Event(IntFlag):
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
    IDLE = auto()  # a call showed what the pass returns when it has nothing to do
    RAISED = auto()
    INHERITED = auto()  # its `switch` changed the environment, which child processes get too
    # What a rule in a table returned. Which of these its matcher takes for "no" is settled later.
    RETURNED_FALSE = auto()
    RETURNED_INPUT = auto()
    RETURNED_OTHER = auto()
    RAN_WHILE_OFF = auto()  # the trace says that the pass ran while this mutant was on
    UNSEEN = auto()  # the trace says that the pass may have run where it can be neither seen nor switched
    REQUIRED = auto()  # the trace says that the pass ran where nothing can switch it
    POOLED = auto()  # the other events are those of a run of several tests, and may be another test's
    BUILT = auto()  # a call returned what looks like another kind of IR


# Among a test's events, it stands before a name as the trace has it, such as one that the catalog lacks. No mutant's
# name starts so.
UNLISTED = "@"


class SideEffect(IntFlag):
    """What a test did that limits how it can be run or judged."""

    NOTHING = 0
    SHARES = auto()  # writes to a fixed path or binds a fixed port
    ESCAPES = auto()  # runs the compiler where the probes cannot follow
    SPAWNS = auto()  # starts other processes
    TOUCHES_CHANGE = auto()  # runs code in a file that `--since` found changed
    RUNS_PROGRAM = auto()  # starts a program, whose writing may not be seen; `multiprocessing` does not count
    USES_CHILD = auto()  # calls a pass in another Python process, which it may not have started itself
    RUNS_PYTHON = auto()  # one of those programs is Python
    REPORTS = auto()  # a process said `hello` in the trace
    SOURCE_READ_UNSEEN = auto()  # some process without probes opened a file of passes while it ran
    HIDDEN_READ_UNSEEN = auto()  # native code opened a file that the trial was to go without
    HIDDEN_WRITTEN_UNSEEN = auto()  # and wrote to it
    HANDS_OVER = auto()  # calls a pass outside any pipeline, in a process whose parent is running one


class Status(Enum):
    """How a test ended."""

    PASSED = auto()
    XFAILED = auto()
    SKIPPED = auto()
    FAILED = auto()
    LOST = auto()  # it ran in the baseline, and here it was skipped or not found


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
    traces_callers: bool = False
    stop_at_failure: bool = False
    keeps_shrinking: bool = False  # Hypothesis shrinks what it finds
    fresh: bool = False  # in a new process, and not in a fork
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
class Outcome:
    """One run of one test."""

    test: str
    status: Status
    seconds: float = 0.0
    how: How | None = None
    message: str = ""
    shared_seconds: float = 0.0  # set-up of the shared fixtures that it uses, whoever paid for it
    # The `Event` bits of each mutant, and under `UNLISTED` of each name in the trace that is no pass's.
    events: Mapping[str, int] = field(default_factory=dict)
    side_effects: SideEffect = SideEffect.NOTHING
    skipped_itself: bool = False  # while it ran, and not by a marker
    # The skip or xfail that keeps it from failing, with its reason, such as "xfail: might be flaky". Else empty.
    mark: str = ""
    # Only a shared fixture's teardown failed, which the whole suite would have run after a later test.
    is_early_teardown: bool = False

    @property
    def failed(self) -> bool:
        """Whether the test failed in any way. One that was skipped or not found has not."""
        return self.status is Status.FAILED

    @property
    def ended_process(self) -> bool:
        """Whether it crashed or ran out of time, so that no later test of its trial ran."""
        return self.how is not None and self.how.ends_process

    def saw(self, mutant: str, what: Event) -> bool:
        """Whether any of the events in `what`, such as REACHED or FIRED, was seen of the mutant during this test."""
        return bool(self.events.get(mutant, 0) & what.value)


@dataclass(frozen=True)
class Returned:
    """What one call of a pass returned."""

    pass_name: str
    function: str
    sketch: Sketch
    idle: bool
    product: Product | None = None  # the result, if it looks like a lowering's
    is_ordinary: bool = False  # the call shows that it is no lowering, as by changing its IR or returning a flag


@dataclass(frozen=True)
class Sample:
    """The IR's text around one call of a pass."""

    pass_name: str
    position: int  # of the test, in its trial
    before: str
    after: str


@dataclass(frozen=True)
class Rewrite:
    """One call of a pass: digests of the IR that it was given, and of what it left."""

    pass_name: str
    position: int  # of the test, in its trial
    before: str
    after: str
    is_printed: bool = True  # the digests are of the IR's text, and not of its objects' attributes
    before_text: str | None = None
    after_text: str | None = None
    may_be_report: bool = False  # the IR is as it was, and `after` is of a result that is no IR, such as statistics

    @property
    def is_idle(self) -> bool:
        """Whether the call left the IR as it was."""
        return self.before == self.after


@dataclass(frozen=True)
class Unrecorded:
    """A call of a pass gave no `Rewrite`, since its IR could not be compared."""

    pass_name: str
    position: int  # of the test, in its trial
    cause: str


@dataclass(frozen=True)
class Remark:
    """Why something about a pass could not be seen or done."""

    pass_name: str
    about: Event
    text: str
    changed_parameter: str | None = None  # where the pass changes this one, and not what was taken for its IR


@dataclass(frozen=True)
class Warned:
    """The compiler has this to tell the user, by a line `warning TEXT` in its trace."""

    text: str


@dataclass(frozen=True)
class Read:
    """The tests read this file or folder."""

    path: str | None  # None for a program or a server, which may read anything


@dataclass(frozen=True)
class Wrote:
    """The tests opened this file to write it. What they read of it after emptying it is no `Read`."""

    path: str


@dataclass(frozen=True)
class Opened:
    """A test or the compiler opened this data file."""

    position: int  # of the test, in its trial
    path: str
    opener: str  # the line of code that did
    is_new: bool  # it was written during this run
    own_folder: str | None  # the outermost around it that could be hidden with it


@dataclass(frozen=True)
class Callers:
    """The functions through which a test first came to a pass, the nearest first, as `module:name`."""

    pass_name: str
    functions: tuple[str, ...]


@dataclass(frozen=True)
class Launched:
    """The programs of one command that a test started."""

    position: int  # of the test, in its trial
    programs: frozenset[str]


@dataclass(frozen=True)
class Sent:
    """What code that `suggest` put into a test has found there."""

    position: int  # of the test, in its trial
    content: object


@dataclass(frozen=True)
class SessionEnded:
    """The runner has ended its session."""

    exit_code: int


@dataclass(frozen=True)
class VersionUsed:
    """Which version of the compiler a trial really ran, where it was to run the old one."""

    new_sources: tuple[str, ...]  # the changed files that some process read as they are now
    has_started_old_build: bool


@dataclass(frozen=True)
class Detour:
    """How a test ended with one mutant, in the state that the trial's earlier tests had left."""

    mutant: str
    outcome: Outcome


Note = (
    Returned
    | Sample
    | Rewrite
    | Unrecorded
    | Remark
    | Warned
    | Read
    | Wrote
    | Opened
    | Callers
    | Launched
    | Sent
    | SessionEnded
    | VersionUsed
    | Detour
)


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
