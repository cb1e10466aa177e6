"""Why passcov says what it says, as data. `report/reasons.py` has the sentence for each code."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from .enums import How


class Doubt(StrEnum):
    """Why a verdict is `unknown`. The values are a result's `reason_code`, so none may change its meaning."""

    # Its trials did not all run.
    OUT_OF_TIME = "out-of-time"
    KNOWN_GAP_NOT_TRIED = "known-gap-not-tried"
    LOCKED_TEST_SKIPPED = "locked-test-skipped"
    # The pass cannot be switched off.
    NOT_SWITCHABLE = "not-switchable"
    REQUIRED_PASS = "required-pass"
    RAN_WHILE_OFF = "ran-while-off"
    # What it returns when it is off may be wrong.
    NOOP_FAILED = "noop-failed"
    NOOP_REFUTED = "noop-refuted"
    NOOP_BREAKS_CALLERS = "noop-breaks-callers"
    NOOP_GUESSED = "noop-guessed"
    NOOP_AMBIGUOUS = "noop-ambiguous"
    # The compiler's own switch may not work.
    SWITCH_FAILED = "switch-failed"
    SWITCH_NOT_SEEN = "switch-not-seen"
    SWITCH_CHANGES_NOTHING = "switch-changes-nothing"
    SWITCH_MISSES_CHILDREN = "switch-misses-children"
    SWITCH_REFUSED = "switch-refused"
    FIRES_WHILE_OFF = "fires-while-off"
    NAME_UNCHECKED = "name-unchecked"
    NAME_REFUSED = "name-refused"
    # The trace leaves something out.
    NO_TRACE = "no-trace"
    TEST_WITHOUT_TRACE = "test-without-trace"
    RUNS_UNSEEN = "runs-unseen"
    NOT_SKIPPED = "not-skipped"
    FAILED_WITHOUT_SKIP = "failed-without-skip"
    # A test may use the pass out of sight.
    RUNS_OUT_OF_SIGHT = "runs-out-of-sight"
    RUNS_IN_OTHER_PROCESS = "runs-in-other-process"
    RUNS_A_COPY = "runs-a-copy"
    NOT_CALLED_AGAIN = "not-called-again"
    READS_A_CACHE = "reads-a-cache"
    # The tests give no steady answer.
    CATCHER_VARIED = "catcher-varied"
    FAILS_UNDER_PASSCOV = "fails-under-passcov"
    SKIPS_UNDER_PASSCOV = "skips-under-passcov"
    STOPPED_PASSING = "stopped-passing"
    FAILS_ONLY_IN_SESSION = "fails-only-in-session"
    SESSION_FAILS = "session-fails"
    SESSION_CUT_SHORT = "session-cut-short"
    # A change cannot be undone, or its tests cannot tell.
    NATIVE_CHANGE = "native-change"
    BASE_DOES_NOT_RUN = "base-does-not-run"
    NEW_SOURCE_RAN = "new-source-ran"
    OLD_BUILD_NOT_STARTED = "old-build-not-started"
    NO_PASSING_TEST = "no-passing-test"


class Lowering(StrEnum):
    """What the verdict of a lowering means. The values are a result's `reason_code` too."""

    REQUIRED_STEP = "required-step"
    UNUSED = "unused-lowering"


class Caveat(Enum):
    """What a result warns of, though its verdicts stand."""

    MODULE_NOT_SEARCHED = auto()
    OF_COMPILER = auto()
    FIRING_UNSEEN = auto()
    IRS_NOT_COMPARED = auto()
    RAISES_UNNOTICED = auto()
    RAISES_WITH_FIRING_UNSEEN = auto()
    NOOP_GUESSED = auto()
    NO_NAMED_PASS_CAUGHT = auto()
    NAME_ONLY_BREAKS_TESTS = auto()
    TESTS_WITHOUT_TRACE = auto()
    PASSES_NOT_LISTED = auto()
    NAMES_NOT_USABLE = auto()
    NO_LONGER_TRACED = auto()
    IRS_NOT_PRINTED = auto()
    IRS_NOT_LOOKED_AT = auto()
    NOT_TUNED = auto()
    PASS_ONLY_WITHOUT_PASSCOV = auto()
    TESTS_COLLIDED = auto()


class Incomparable(Enum):
    """Why it is not known whether a pass leaves the same IR in two runs of a test."""

    NOT_SEEN = auto()
    LOOKING_DISTURBS = auto()
    RUNS_AT_IMPORT = auto()
    TEST_FAILED = auto()
    VARIES = auto()
    OTHER_SHAPE = auto()
    NO_PYTHON_PASS = auto()


class Omission(Enum):
    """Why a pass or a mutant was left out of a run."""

    SKIPPED_BY_COMMENT = auto()
    REQUIRED = auto()
    UNTOUCHED_BY_CHANGE = auto()
    NOT_CALLED_BY_CHANGED_TESTS = auto()


class MarkerFault(Enum):
    """Why a test does not live up to its `catches` marker."""

    NO_SUCH_MUTANT = auto()
    IS_RED = auto()
    NEVER_CALLS = auto()
    NEVER_FIRES = auto()
    PASSES_ANYWAY = auto()


class LockChange(Enum):
    """What `gate --update` has done to a mutant's line."""

    DROPPED = auto()
    ACCEPTED_AS_GAP = auto()
    GAP_CLOSED = auto()
    PROOF_REPLACED = auto()
    PROOF_ADDED = auto()
    EVIDENCE_RECORDED = auto()
    SINKING_ACCEPTED = auto()


class Flakiness(Enum):
    """What was seen of a test that is taken for flaky."""

    FAILED_BEFORE_MUTANT_ACTED = auto()
    FAILED_CONTROL_ONCE = auto()
    PASSED_ONLY_IN_BASELINE = auto()
    VARIED = auto()
    PASSED_WHEN_REPEATED = auto()
    FAILED_THE_PROOF = auto()
    RED_IN_ORDER = auto()


Code = Doubt | Lowering | Caveat | Incomparable | Omission | MarkerFault | LockChange | Flakiness


@dataclass(frozen=True)
class Reason:
    """A code with its evidence. Each code fills the fields that its sentence names."""

    code: Code
    test: str = ""  # the one that shows it
    names: tuple[str, ...] = ()  # of the mutants, tests, modules or plugins that it is about
    detail: str = ""  # what is quoted: a message from a test process, a comment, a path, a ref or an exit code
    how: How | None = None  # the test failed
