"""What the trials so far have shown, of the suite and of each mutant. Only `decide/` makes new values of these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .baseline import Baseline
from .comparison import Comparison
from .config import PassSpec
from .enums import How
from .gate import Proof
from .notes import Read
from .outcome import Event
from .reason import Reason
from .suite import Suite
from .trial import Concurrency, Purpose, Trial


@dataclass(frozen=True)
class Knowledge:
    """What is known of the suite, whichever mutant is tried."""

    suite: Suite
    baseline: Baseline = field(default_factory=Baseline)
    flaky: frozenset[str] = frozenset()
    stopped_passing: frozenset[str] = frozenset()  # the tests that passed in the baseline, and never since
    has_met_collision: bool = False  # two trials got in each other's way, so now one runs at a time
    forks_fail: bool = False  # some test does not work in a fork, so every trial gets a new process
    # The tests that get a new process, as they may wait in a fork for a thread that it lacks
    hanging_in_forks: frozenset[str] = frozenset()
    forks_mislead: bool = False  # a mutant did not act in a fork as it does in a new process
    working_switches: frozenset[PassSpec] = frozenset()  # the entries whose switch was seen to change a test
    control_seconds: Mapping[str, float] = field(default_factory=dict)  # where a control took longer than the baseline
    # For each pass: the tests and files in which its `off` mutant has switched a call that no pipeline made
    switched_directly: Mapping[str, frozenset[str]] = field(default_factory=dict)

    @property
    def restarts(self) -> int:
        """How often the search has had to start over, because all its trials so far were put in doubt.

        Two findings do that, each at most once: that parallel trials disturb each other, and that a mutant acts
        differently in a fork than in a new process.
        """
        return int(self.has_met_collision) + int(self.forks_mislead)

    @property
    def can_fork(self) -> bool:
        """Whether a trial may be a fork of the process that has collected the tests."""
        return self.suite.collection.forkable and not self.forks_fail

    def can_fork_for(self, tests: Iterable[str] | None) -> bool:
        """Whether a trial of these tests may be such a fork. None stands for all tests."""
        if tests is None:
            return self.can_fork and not self.hanging_in_forks
        return self.can_fork and self.hanging_in_forks.isdisjoint(tests)

    @property
    def reads(self) -> frozenset[str] | None:
        """The files and folders that the tests read, or None where they may read others unseen.

        Only where they are known can a stored result be reused, for as long as none of them changes.
        """
        paths = {note.path for note in self.baseline.notes if isinstance(note, Read)}
        if None in paths or not self.suite.runner.runs_tests_in_process:
            return None
        return frozenset(path for path in paths if path)

    def is_usable(self, test: str) -> bool:
        """Whether the test can prove anything: it is neither red nor flaky, and passcov does not disturb it."""
        return test not in self.baseline.unusable and test not in self.flaky

    def usable_tests_where(self, mutant: str, events: Event) -> list[str]:
        """The usable tests in which the baseline saw any of these events of the mutant, in the suite's order."""
        return [test for test in self.baseline.tests_where(mutant, events) if self.is_usable(test)]


@dataclass(frozen=True)
class Control:
    """The conditions of a trial without a mutant, which shows that a test does not fail by itself."""

    tests: tuple[str, ...]
    fresh: bool = False  # in a new process, and not in a fork

    def trial(self, concurrency: Concurrency = Concurrency.SHARED) -> Trial:
        """The trial that runs this control."""
        return Trial(Purpose.CONTROL, self.tests, fresh=self.fresh, concurrency=concurrency)

    def up_to(self, test: str) -> Control:
        """This control cut off after `test`, as later tests cannot affect it. A test that is not in it runs alone."""
        if test not in self.tests:
            return Control((test,), self.fresh)
        return Control(self.tests[: self.tests.index(test) + 1], self.fresh)


@dataclass(frozen=True)
class Catch:
    """A test that failed with the mutant, and passed this control."""

    test: str
    how: How
    control: Control
    control_came_first: bool = False  # it had already run, so it does not show that the test still passes
    message: str = ""

    @property
    def is_half_proved(self) -> bool:
        """Whether the test has run off and then on, with no other before it, and a fork can repeat that."""
        opens_its_trial = self.control.tests[:1] == (self.test,)
        return opens_its_trial and not (self.control_came_first or self.control.fresh or self.how.ends_process)


@dataclass(frozen=True)
class Evidence:
    """What the trials have shown of one mutant. `decide.evidence.updated` folds each event into it."""

    mutant: str

    # Its catches, and the checks that they have been through
    catches: Mapping[str, Catch] = field(default_factory=dict)
    proof: Proof | None = None
    repeated: frozenset[str] = frozenset()  # catchers that have been run with it once more
    cross_checked: frozenset[str] = frozenset()  # catchers that have been run with other no-ops, or a made-up name
    in_order: frozenset[str] = frozenset()  # tests that also failed with it behind all those before them in the suite
    failed_in_detour: frozenset[str] = frozenset()  # those of them whose detour is as good as a proof's off and on
    spurious: Mapping[str, Reason] = field(default_factory=dict)  # tests that fail, but not for want of the pass
    idle_alone: Mapping[str, bool] = field(default_factory=dict)  # whether a catcher is idle without earlier tests

    # The tests that have run with it
    tried: frozenset[str] = frozenset()
    failed_control: frozenset[str] = frozenset()  # tests that failed both with it and without
    fatal: frozenset[str] = frozenset()  # tests that ended their process with it alone, whether they count or not
    met_whole_suite: bool = False
    session_passed: bool | None = None  # the last whole session with it on, if one has ended
    session_failure: Reason | None = None  # how it fails the session, though it fails no test
    comparison: Comparison | None = None  # of the IRs, for an uncaught mutant inside a pass
    is_settled: bool = False  # all that could change its verdict has run

    # Whether switching it worked
    switched_in: frozenset[str] = frozenset()  # tests in which it took effect
    is_inherited: bool = False  # its switch changed the environment, which child processes get too
    fired_anyway: frozenset[str] = frozenset()  # tests in which the pass still fired under the compiler's switch
    ran_while_off: frozenset[str] = frozenset()  # tests whose trace says that the pass ran all the same
    unseen_in: frozenset[str] = frozenset()  # tests whose trace says that the pass may have run out of reach
    unswitched: str | None = None  # a test that called the pass in the baseline, and does not any more
    remarks: Mapping[Event, str] = field(default_factory=dict)  # what the test processes said went wrong

    def catchers(self, known: Knowledge) -> dict[str, Catch]:
        """The mutant's catches that still count, by test.

        One stops counting if its test turns out flaky, or spurious: failing for another cause than the missing pass,
        such as a wrong guess at what the pass returns when it is off.
        """
        return {
            test: catch for test, catch in self.catches.items() if test not in known.flaky and test not in self.spurious
        }

    def standing_proof(self, known: Knowledge) -> Proof | None:
        """The proof, unless its catcher has since stopped counting."""
        if self.proof and self.proof.tests[-1] in self.catchers(known):
            return self.proof
        return None
