"""The baseline is the run with no mutant, in which the probes watch what each test does."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .noop import Noops
from .result import Example
from .shard import Shard
from .trial import Event, Note, Opened, Outcome, SideEffect, WatchLevel


@dataclass(frozen=True)
class CachedCall:
    """A test that calls a pass only where this file of a cache is missing."""

    test: str
    file: str


@dataclass(frozen=True)
class Baseline:
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)  # of every test, in the suite's order
    files: Sequence[Outcome] = ()
    notes: Sequence[Note] = ()
    noops: Noops = field(default_factory=dict)
    examples: Mapping[str, Example] = field(default_factory=dict)
    lines: frozenset[tuple[str, int]] = frozenset()
    peak_memory: int = 0
    flaky: frozenset[str] = frozenset()
    # The tests that ran first, one after the other in a fresh process: a control that is already done.
    opening: tuple[str, ...] = ()
    was_split: bool = False
    in_sharing_files: frozenset[str] = frozenset()  # the tests of files that use a fixed path or port
    watch_level: WatchLevel = WatchLevel.TEXT  # the least that any test needed
    disturbed: Mapping[str, str] = field(default_factory=dict)  # tests that pass only without passcov, and how they end
    programs: Mapping[str, frozenset[str]] = field(
        default_factory=dict
    )  # that each test starts, where there is a trace
    opened: Mapping[str, Sequence[Opened]] = field(default_factory=dict)  # the data files of each test
    hidden: tuple[str, ...] = ()  # the compile caches that it was taken without
    cached_calls: Mapping[str, CachedCall] = field(default_factory=dict)  # by mutant, for caches that cannot be hidden

    @cached_property
    def red(self) -> frozenset[str]:
        failed = (outcome.test for outcome in (*self.outcomes.values(), *self.files) if outcome.failed)
        return frozenset(failed) - self.flaky - self.disturbed.keys()

    @cached_property
    def unusable(self) -> frozenset[str]:
        return self.red.union(self.flaky, self.disturbed)

    @cached_property
    def runnable(self) -> tuple[str, ...]:
        """Red tests too, for what they leave behind, but not those that end their process."""
        return tuple(test for test, outcome in self.outcomes.items() if not outcome.ended_process)

    @cached_property
    def slowest(self) -> str:
        return max(self.outcomes, key=lambda test: self.cost([test]), default="")

    @cached_property
    def spawners(self) -> frozenset[str]:
        return frozenset(self.tests_that(SideEffect.SPAWNS))

    @cached_property
    def sharers(self) -> frozenset[str]:
        return frozenset(self.tests_that(SideEffect.SHARES))

    @cached_property
    def position(self) -> dict[str, int]:
        return {test: index for index, test in enumerate(self.outcomes)}

    @cached_property
    def _events(self) -> dict[str, dict[str, int]]:
        by_mutant: dict[str, dict[str, int]] = defaultdict(dict)
        for test, outcome in self.outcomes.items():
            for mutant, flags in outcome.events.items():
                by_mutant[mutant][test] = flags
        return by_mutant

    def tests_where(self, mutant: str, events: Event) -> list[str]:
        """The tests in which any of `events` was seen of the mutant."""
        wanted = events.value
        return [test for test, flags in self._events.get(mutant, {}).items() if flags & wanted]

    def tests_that(self, side_effects: SideEffect) -> list[str]:
        return [
            test
            for test, outcome in self.outcomes.items()
            if outcome.side_effects and outcome.side_effects & side_effects
        ]

    def in_order(self, tests: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(tests, key=self.position.__getitem__))

    def cost(self, tests: Iterable[str]) -> float:
        """Roughly the seconds that a trial of these tests takes."""
        outcomes = [self.outcomes[test] for test in tests if test in self.outcomes]
        return sum(o.seconds for o in outcomes) + max((o.shared_seconds for o in outcomes), default=0.0)


@dataclass(frozen=True)
class BaselinePart:
    """The baseline of one stretch of the suite, as it goes to other machines. Its paths start from the root."""

    shard: Shard
    source: str
    suite: str  # the configuration's digest
    conditions: Mapping[str, object]  # what else it holds for, each by a name for messages
    baseline: Baseline
