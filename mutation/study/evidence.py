"""What the trials have shown of one mutant so far."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from ..trials import Outcome, Remark, Seen, TrialRun, is_test
from ..words import How, pass_of


@dataclass(frozen=True)
class Catch:
    """A test that failed with the mutant, and passed the same trial without it."""

    test: str
    how: How
    trial: tuple[str, ...]  # the tests of that trial; shared between its catches
    fresh: bool = False
    control_came_first: bool = False  # its control was one that had already run

    @property
    def sequence(self) -> tuple[str, ...]:
        """The test, after those that ran before it."""
        return self.trial[: self.trial.index(self.test) + 1] if self.test in self.trial else (self.test,)


@dataclass
class Evidence:
    mutant: str
    catches: dict[str, Catch] = field(default_factory=dict)
    tried: set[str] = field(default_factory=set)
    switched_in: set[str] = field(default_factory=set)
    fired_anyway: set[str] = field(default_factory=set)  # under a `switch`
    spoilt: set[str] = field(default_factory=set)  # tests that failed with it, and have not passed since
    unswitched: str | None = None  # a test that called the pass when watched, and does not any more
    remarks: dict[Seen, str] = field(default_factory=dict)
    repeated: set[str] = field(default_factory=set)  # catchers that have been run with it once more
    proof: tuple[str, ...] = ()
    proved_how: How | None = None
    is_settled: bool = False  # all that could change its verdict has run

    def note_switches(self, run: TrialRun) -> None:
        is_on_from_start = any(
            o.saw(self.mutant, Seen.SWITCHED) for name, o in run.outcomes.items() if not is_test(name)
        )
        for test, outcome in run.outcomes.items():
            if is_on_from_start or outcome.saw(self.mutant, Seen.SWITCHED):
                self.switched_in.add(test)
                if outcome.saw(self.mutant, Seen.FIRED):
                    self.fired_anyway.add(test)

    def note_remarks(self, run: TrialRun) -> None:
        for note in run.notes:
            if isinstance(note, Remark) and note.pass_name == pass_of(self.mutant):
                self.remarks[note.about] = note.text

    def catchers(self, flaky: Collection[str]) -> dict[str, Catch]:
        return {test: catch for test, catch in self.catches.items() if test not in flaky}


def failures_after_switch(run: TrialRun, mutant: str) -> tuple[list[Outcome], list[Outcome]]:
    """The failures of a trial: those that the mutant can have caused, and those from before it had done anything."""
    after: list[Outcome] = []
    before: list[Outcome] = []
    # The sightings of a process that died while collecting are lost with it.
    has_acted = any(o.saw(mutant, Seen.SWITCHED) or o.failed for name, o in run.outcomes.items() if not is_test(name))
    for outcome in run.outcomes.values():
        has_acted = has_acted or outcome.saw(mutant, Seen.SWITCHED)
        if outcome.failed:
            (after if has_acted else before).append(outcome)
    return after, before
