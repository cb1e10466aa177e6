"""How one run of one test ended, and what the probes saw during it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto

from .enums import How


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
    REPLACED = auto()  # a call left its IR alone, and returned what looks like nodes to put in its place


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
