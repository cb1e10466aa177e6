"""What is known of the suite and of each mutant. It changes only by learning a `Finding` or a trial's run."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ..model.baseline import Baseline
from ..model.config import PassSpec
from ..model.enums import How, pass_of
from ..model.gate import Proof
from ..model.noop import DELETED
from ..model.suite import Suite
from ..model.trial import Concurrency, Event, Purpose, Read, Remark, Trial, TrialRun, is_test

Value = TypeVar("Value")
# Where each trial depends on the one before: it yields a trial, is sent its run, and returns what it found.
Experiment = Generator[Trial, TrialRun, Value]


@dataclass(frozen=True)
class Control:
    """The conditions of a trial without a mutant."""

    tests: tuple[str, ...]
    fresh: bool = False

    def trial(self, concurrency: Concurrency = Concurrency.SHARED) -> Trial:
        return Trial(Purpose.CONTROL, self.tests, fresh=self.fresh, concurrency=concurrency)

    def up_to(self, test: str) -> Control:
        return Control(self.tests[: self.tests.index(test) + 1] if test in self.tests else (test,), self.fresh)


@dataclass(frozen=True)
class Catch:
    """A test that failed with the mutant, and passed this control."""

    test: str
    how: How
    control: Control
    control_came_first: bool = False  # it had already run, so it does not show that the test still passes
    message: str = ""


@dataclass(frozen=True)
class Finding:
    # Of the suite:
    flaky: Mapping[str, str] = field(default_factory=dict)  # each with what was seen
    stopped_passing: frozenset[str] = frozenset()
    is_collision: bool = False
    forks_fail: bool = False
    forks_mislead: bool = False
    heard: frozenset[PassSpec] = frozenset()
    to_delete: frozenset[str] = frozenset()  # rules for which declining is not the same as being deleted
    # Of one mutant:
    catches: tuple[Catch, ...] = ()
    disproved: frozenset[str] = frozenset()
    repeated: frozenset[str] = frozenset()
    cross_checked: frozenset[str] = frozenset()
    in_order: frozenset[str] = frozenset()
    spurious: Mapping[str, str] = field(default_factory=dict)
    proof: Proof | None = None
    idle_alone: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Knowledge:
    suite: Suite
    baseline: Baseline = field(default_factory=Baseline)
    flaky: frozenset[str] = frozenset()
    stopped_passing: frozenset[str] = frozenset()  # passed in the baseline, and never since
    has_met_collision: bool = False  # from then on, one trial runs at a time
    forks_fail: bool = False
    forks_mislead: bool = False  # a mutant did not act in a fork as it does in a new process
    heard: frozenset[PassSpec] = frozenset()  # the entries of named passes whose switch was seen to change a test
    control_seconds: Mapping[str, float] = field(default_factory=dict)  # where a control took longer than the baseline

    def learn(self, finding: Finding) -> Knowledge:
        return replace(
            self,
            baseline=self._deleting(finding.to_delete) if finding.to_delete else self.baseline,
            flaky=self.flaky.union(finding.flaky),
            stopped_passing=self.stopped_passing | finding.stopped_passing,
            has_met_collision=self.has_met_collision or finding.is_collision,
            forks_fail=self.forks_fail or finding.forks_fail or finding.forks_mislead,
            forks_mislead=self.forks_mislead or finding.forks_mislead,
            heard=self.heard | finding.heard,
        )

    def _deleting(self, rules: Set[str]) -> Baseline:
        """The baseline by which these rules are switched off by deleting their items."""
        noops = self.baseline.noops
        deleted = {key: replace(noop, shape=DELETED) for key, noop in noops.items() if key[0] in rules}
        return replace(self.baseline, noops={**noops, **deleted})

    @property
    def upsets(self) -> int:
        """How many findings have put all the trials before them in doubt."""
        return self.has_met_collision + self.forks_mislead

    @property
    def can_fork(self) -> bool:
        return self.suite.collection.forkable and not self.forks_fail

    @property
    def reads(self) -> frozenset[str] | None:
        """The files and folders that the tests read, or None where there may be others."""
        paths = {note.path for note in self.baseline.notes if isinstance(note, Read)}
        return frozenset(filter(None, paths)) if self.suite.runner.sees_side_effects and None not in paths else None

    def is_usable(self, test: str) -> bool:
        return test not in self.baseline.unusable and test not in self.flaky

    def is_in_baseline(self, control: Control, passed_again: Set[str] = frozenset()) -> bool:
        """An isolated test ran there as it does anywhere, if it has since shown that it does not pass only once."""
        if self.suite.runner.isolates_tests and control.tests and passed_again >= set(control.tests):
            return not self.has_met_collision and all(test in self.baseline.outcomes for test in control.tests)
        return control.fresh and control.tests == self.baseline.opening[: len(control.tests)]


@dataclass(frozen=True)
class Evidence:
    """What the trials have shown of one mutant."""

    mutant: str
    catches: Mapping[str, Catch] = field(default_factory=dict)
    proof: Proof | None = None
    tried: frozenset[str] = frozenset()
    repeated: frozenset[str] = frozenset()  # catchers that have been run with it once more
    cross_checked: frozenset[str] = frozenset()  # catchers that have been run with other no-ops, or a made-up name
    in_order: frozenset[str] = frozenset()  # tests that also failed with it behind all those before them in the suite
    spurious: Mapping[str, str] = field(default_factory=dict)  # those that fail for another reason, and that reason
    is_inherited: bool = False
    switched_in: frozenset[str] = frozenset()
    fired_anyway: frozenset[str] = frozenset()  # under a `switch`
    ran_while_off: frozenset[str] = frozenset()  # tests whose trace says that it ran all the same
    failed_control: frozenset[str] = frozenset()  # tests that failed both with it and without
    fatal: frozenset[str] = frozenset()  # tests that ended their process with it alone, whether they count or not
    unswitched: str | None = None  # a test that called the pass in the baseline, and does not any more
    remarks: Mapping[Event, str] = field(default_factory=dict)
    idle_alone: Mapping[str, bool] = field(default_factory=dict)  # whether a catcher is idle without earlier tests
    session_passed: bool | None = None  # the last whole session with it on, if one has ended
    session_failure: str | None = None  # how it fails the session, though no test
    met_whole_suite: bool = False
    is_settled: bool = False  # all that could change its verdict has run

    def learn(self, finding: Finding) -> Evidence:
        catches = {test: catch for test, catch in self.catches.items() if test not in finding.disproved}
        for catch in finding.catches:
            if catch.test not in catches or catch.how.rank < catches[catch.test].how.rank:
                catches[catch.test] = catch
        # What was seen while a rule only declined says nothing of its deletion.
        in_order = frozenset() if finding.to_delete else self.in_order - finding.disproved
        return replace(
            self,
            catches=catches,
            in_order=in_order | finding.in_order,
            repeated=self.repeated | finding.repeated,
            cross_checked=self.cross_checked | finding.cross_checked,
            spurious={**self.spurious, **finding.spurious},
            proof=finding.proof or self.proof,
            idle_alone={**self.idle_alone, **finding.idle_alone},
        )

    def after(self, run: TrialRun) -> Evidence:
        """After a trial in which it was on, perhaps among others."""
        files = (outcome for name, outcome in run.outcomes.items() if not is_test(name))
        is_on_from_start = any(file.saw(self.mutant, Event.SWITCHED) for file in files)
        switched = [o for o in run.outcomes.values() if is_on_from_start or o.saw(self.mutant, Event.SWITCHED)]
        remarks = (note for note in run.notes if isinstance(note, Remark) and note.pass_name == pass_of(self.mutant))
        ran_while_off = (o for o in run.outcomes.values() if o.saw(self.mutant, Event.RAN_WHILE_OFF))
        is_alone = run.trial.mutants == {self.mutant}
        has_ended = run.trial.judges_session and run.exit_code is not None
        return replace(
            self,
            fatal=self.fatal.union(o.test for o in run.outcomes.values() if is_alone and o.ended_process),
            switched_in=self.switched_in.union(outcome.test for outcome in switched),
            fired_anyway=self.fired_anyway.union(o.test for o in switched if o.saw(self.mutant, Event.FIRED)),
            ran_while_off=self.ran_while_off.union(o.test or "the collection" for o in ran_while_off),
            is_inherited=self.is_inherited or any(o.saw(self.mutant, Event.INHERITED) for o in switched),
            session_passed=run.session_passed if has_ended else self.session_passed,
            remarks={**self.remarks, **{remark.about: remark.text for remark in remarks}},
        )

    def catchers(self, known: Knowledge) -> dict[str, Catch]:
        return {
            test: catch for test, catch in self.catches.items() if test not in known.flaky and test not in self.spurious
        }

    def standing_proof(self, known: Knowledge) -> Proof | None:
        return self.proof if self.proof and self.proof.tests[-1] in self.catchers(known) else None
