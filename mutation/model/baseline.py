"""The baseline is the run with no mutant, in which the probes watch what each test does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from .noop import Noops
from .notes import Note, Opened, Warned
from .outcome import UNLISTED, Event, Outcome, SideEffect
from .result import Example
from .shard import Shard
from .trial import Trial, WatchLevel


@dataclass(frozen=True)
class CachedCall:
    """A test that calls a pass only where this file of a cache is missing."""

    test: str
    file: str


@dataclass(frozen=True)
class Baseline:
    """What the tests do with every pass on. The search, the limits and the verdicts all go by it."""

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
    disturbed: Mapping[str, Outcome] = field(default_factory=dict)  # the tests that pass only without passcov
    programs: Mapping[str, frozenset[str]] = field(default_factory=dict)  # that each traced test starts
    opened: Mapping[str, Sequence[Opened]] = field(default_factory=dict)  # the data files of each test
    hidden: tuple[str, ...] = ()  # the compile caches that it was taken without
    cached_calls: Mapping[str, CachedCall] = field(default_factory=dict)  # by mutant, for caches that cannot be hidden

    @cached_property
    def red(self) -> frozenset[str]:
        """The tests and files that fail by themselves, with passcov or without."""
        outcomes = [*self.outcomes.values(), *self.files]
        failed = (outcome.test for outcome in outcomes if outcome.failed)
        return frozenset(failed) - self.flaky - self.disturbed.keys()

    @cached_property
    def unusable(self) -> frozenset[str]:
        """The tests whose failure would prove nothing: the red, the flaky, and those that pass only without passcov."""
        return self.red.union(self.flaky, self.disturbed)

    @cached_property
    def runnable(self) -> tuple[str, ...]:
        """The tests that a trial of the whole suite runs: all but those that crashed or timed out in the baseline.

        Red tests stay in, since a later test may depend on what they leave behind.
        """
        return tuple(test for test, outcome in self.outcomes.items() if not outcome.ended_process)

    @cached_property
    def slowest(self) -> str:
        """The test that costs the most, or "" if there is none."""
        return max(self.outcomes, key=self.cost_of, default="")

    @cached_property
    def spawners(self) -> frozenset[str]:
        """The tests that start other processes."""
        return frozenset(self.tests_that(SideEffect.SPAWNS))

    @cached_property
    def sharers(self) -> frozenset[str]:
        """The tests that use a fixed path or port, and so cannot run beside each other."""
        return frozenset(self.tests_that(SideEffect.SHARES))

    @cached_property
    def position(self) -> dict[str, int]:
        """Each test's index in the suite."""
        return {test: index for index, test in enumerate(self.outcomes)}

    @cached_property
    def _events(self) -> dict[str, dict[str, int]]:
        """An index for `tests_where`: by mutant and then by test, the `Event` bits, such as FIRED, that were seen."""
        by_mutant: dict[str, dict[str, int]] = defaultdict(dict)
        for test, outcome in self.outcomes.items():
            for mutant, flags in outcome.events.items():
                by_mutant[mutant][test] = flags
        return by_mutant

    @cached_property
    def unlisted_names(self) -> tuple[str, ...]:
        """The names in the trace that were no pass's when the tests ran, in the order in which they first came."""
        return self._traced_names(Event.REACHED | Event.REQUIRED)

    @cached_property
    def required_names(self) -> tuple[str, ...]:
        """The names of which the trace says that they ran where nothing can switch them."""
        return self._traced_names(Event.REQUIRED)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What the compiler's trace has to tell the user, each once."""
        return tuple(sorted({note.text for note in self.notes if isinstance(note, Warned)}))

    def _traced_names(self, event: Event) -> tuple[str, ...]:
        """The names that have this event under `UNLISTED`, in any test or file."""
        wanted = event.value
        keys: dict[str, None] = {}
        for outcome in (*self.files, *self.outcomes.values()):
            keys.update((key, None) for key, bits in outcome.events.items() if bits & wanted)
        names = (key.removeprefix(UNLISTED) for key in keys if key.startswith(UNLISTED))
        return tuple(dict.fromkeys(name.removesuffix("@unwired") for name in names))

    def tests_where(self, mutant: str, events: Event) -> list[str]:
        """The tests in which any of `events` was seen of the mutant, in the suite's order."""
        wanted = events.value
        return [test for test, flags in self._events.get(mutant, {}).items() if flags & wanted]

    def tests_that(self, side_effects: SideEffect) -> list[str]:
        """The tests that have any of these side effects, in the suite's order."""
        return [
            test
            for test, outcome in self.outcomes.items()
            if outcome.side_effects and outcome.side_effects & side_effects
        ]

    def tests_of(self, trial: Trial) -> tuple[str, ...]:
        """The ids of the tests that a trial will run, also where its `tests` is None, which means the whole suite."""
        return self.runnable if trial.tests is None else trial.tests

    def in_order(self, tests: Iterable[str]) -> tuple[str, ...]:
        """Sorts tests as the suite has them."""
        return tuple(sorted(tests, key=self.position.__getitem__))

    def cost(self, tests: Iterable[str]) -> float:
        """Roughly the seconds that a trial of these tests takes.

        The set-up of shared fixtures is paid once in a trial, so only the longest is added to the tests' own time.
        """
        outcomes = [self.outcomes[test] for test in tests if test in self.outcomes]
        return sum(o.seconds for o in outcomes) + max((o.shared_seconds for o in outcomes), default=0.0)

    def cost_of(self, test: str) -> float:
        """Roughly the seconds that a trial of this one test takes."""
        return self.cost([test])

    def cheapest(self, tests: Iterable[str]) -> str:
        """The test that costs the least. Of two that cost the same, the first by name."""
        return min(tests, key=lambda test: (self.cost_of(test), test))

    def with_noops(self, noops: Noops) -> "Baseline":
        """A copy with some no-ops added or replaced. A no-op is what a pass's function returns when it is off."""
        return replace(self, noops={**self.noops, **noops})

    def with_firings(self, mutants: Collection[str], has_fired: Callable[[Outcome, str], bool]) -> "Baseline":
        """A copy in which each of these mutants has also fired in the tests and files for which `has_fired` says so."""
        if not mutants:
            return self

        def marked(outcome: Outcome) -> Outcome:
            fired = [mutant for mutant in mutants if has_fired(outcome, mutant)]
            events = {mutant: outcome.events[mutant] | Event.FIRED.value for mutant in fired}
            return replace(outcome, events={**outcome.events, **events})

        outcomes = {test: marked(outcome) for test, outcome in self.outcomes.items()}
        return replace(self, outcomes=outcomes, files=tuple(map(marked, self.files)))


@dataclass(frozen=True)
class BaselinePart:
    """The baseline of one stretch of the suite, as it goes to other machines. Its paths start from the root."""

    shard: Shard
    source: str
    suite: str  # the configuration's digest
    conditions: Mapping[str, object]  # what else it holds for, each by a name for messages
    baseline: Baseline
