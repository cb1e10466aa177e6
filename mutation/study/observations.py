"""What the watched run showed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..result import Example
from ..trials import Collection, Conduct, Note, Outcome, Sample, Seen, TrialRun, file_of, is_test


@dataclass(frozen=True)
class Observations:
    outcomes: Mapping[str, Outcome]  # of every test, in the suite's order
    files: Sequence[Outcome] = ()
    notes: Sequence[Note] = ()
    examples: Mapping[str, Example] = field(default_factory=dict)
    lines: frozenset[tuple[str, int]] = frozenset()
    peak_memory: int = 0
    flaky: frozenset[str] = frozenset()
    # The tests that ran first, one after the other in a fresh process: a control that is already done.
    opening: tuple[str, ...] = ()
    was_split: bool = False
    by_structure: bool = False

    @cached_property
    def red(self) -> frozenset[str]:
        failed = (outcome.test for outcome in (*self.outcomes.values(), *self.files) if outcome.failed)
        return frozenset(failed) - self.flaky

    @cached_property
    def runnable(self) -> tuple[str, ...]:
        """Red tests too, for what they leave behind, but not those that end their process."""
        return tuple(test for test, outcome in self.outcomes.items() if not outcome.ended_process)

    @cached_property
    def position(self) -> dict[str, int]:
        return {test: index for index, test in enumerate(self.outcomes)}

    @cached_property
    def sharing_files(self) -> frozenset[str]:
        """Whole files, since a test that only reads what its neighbour wrote is not noticed."""
        return frozenset(map(file_of, self.tests_that(Conduct.SHARES)))

    @cached_property
    def _sightings(self) -> dict[str, dict[str, int]]:
        by_mutant: dict[str, dict[str, int]] = defaultdict(dict)
        for test, outcome in self.outcomes.items():
            for mutant, flags in outcome.seen.items():
                by_mutant[mutant][test] = flags
        return by_mutant

    def tests_where(self, mutant: str, seen: Seen) -> list[str]:
        """The tests in which any of `seen` was seen of the mutant."""
        wanted = seen.value
        return [test for test, flags in self._sightings.get(mutant, {}).items() if flags & wanted]

    def tests_that(self, conduct: Conduct) -> list[str]:
        return [test for test, outcome in self.outcomes.items() if outcome.conduct and outcome.conduct & conduct]

    def cost(self, tests: Iterable[str]) -> float:
        """Roughly the seconds that a trial of these tests takes."""
        outcomes = [self.outcomes[test] for test in tests if test in self.outcomes]
        return sum(o.seconds for o in outcomes) + max((o.shared_seconds for o in outcomes), default=0.0)


def observe(
    collection: Collection,
    runs: Sequence[TrialRun],
    notes: Sequence[Note],
    lines: frozenset[tuple[str, int]],
    pool_seconds: float,
) -> Observations:
    """Joins the trials of a watched run. `notes` and `lines` are the collection's."""
    ran = {test: outcome for run in reversed(runs) for test, outcome in run.outcomes.items()}
    at_import = [file for file in collection.files if file.seen or file.conduct & ~Conduct.SHARES]
    outcomes = {
        test: _with_imports(_with_pool(ran[test], pool_seconds), at_import) for test in collection.tests if test in ran
    }
    return Observations(
        outcomes,
        collection.files,
        notes=(*notes, *(note for run in runs for note in run.notes if not isinstance(note, Sample))),
        examples=_smallest_examples(runs),
        lines=lines.union(*(run.lines for run in runs)),
        peak_memory=max(run.peak_memory for run in runs),
        opening=tuple(filter(is_test, runs[0].outcomes)),
    )


def _with_pool(outcome: Outcome, pool_seconds: float) -> Outcome:
    """A pool that an earlier test started is a shared fixture, which a trial must set up again."""
    if Conduct.USES_CHILD in outcome.conduct and Conduct.SPAWNS not in outcome.conduct:
        return replace(outcome, shared_seconds=outcome.shared_seconds + pool_seconds)
    return outcome


def _with_imports(outcome: Outcome, files: Sequence[Outcome]) -> Outcome:
    """A test is credited with what ran when its file, or a conftest above it, was imported."""
    for file in files:
        if file.test in ("", ".", file_of(outcome.test)) or outcome.test.startswith(file.test + "/"):
            seen = {name: outcome.seen.get(name, 0) | flags for name, flags in file.seen.items()}
            conduct = outcome.conduct | (file.conduct & ~Conduct.SHARES)
            outcome = replace(outcome, seen={**outcome.seen, **seen}, conduct=conduct)
    return outcome


def samples_of(run: TrialRun) -> Iterable[tuple[str, Example]]:
    """Each sampled call, with the name of its pass."""
    tests = list(filter(is_test, run.outcomes))
    for note in run.notes:
        if isinstance(note, Sample) and note.position < len(tests):
            yield note.pass_name, Example(tests[note.position], note.before, note.after)


def _smallest_examples(runs: Sequence[TrialRun]) -> dict[str, Example]:
    samples = [sample for run in runs for sample in samples_of(run)]
    samples.sort(key=lambda sample: (len(sample[1].before) + len(sample[1].after), sample[1].test), reverse=True)
    return dict(samples)
