"""Divides the baseline between machines, and joins what they have watched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby

from ..model.baseline import Baseline, BaselinePart
from ..model.shard import Shard
from ..model.suite import Suite
from ..model.trial import Read, is_test
from ..support.errors import UsageError
from .baseline import require_a_passing_test, smallest
from .noop import learn_noops


def tests_of(suite: Suite, part: Shard) -> tuple[str, ...]:
    """Whole files that follow each other, with about as many tests in each part."""
    tests = suite.collection.tests
    if suite.runner.runs_tests_together:
        return tests if part.number == 1 else ()
    own: list[str] = []
    before = 0
    for file in (list(file) for _, file in groupby(tests, suite.runner.file_of)):
        if (2 * before + len(file)) * part.total // (2 * len(tests)) == part.number - 1:  # where its middle is
            own += file
        before += len(file)
    return tuple(own)


def kept_to(baseline: Baseline, tests: Iterable[str]) -> Baseline:
    """Without the earlier tests that ran only for what they leave behind."""
    own = set(tests)
    return replace(
        baseline,
        outcomes={test: outcome for test, outcome in baseline.outcomes.items() if test in own},
        disturbed={name: ending for name, ending in baseline.disturbed.items() if name in own or not is_test(name)},
    )


def in_order(parts: Mapping[str, BaselinePart], source: str, suite: str) -> list[BaselinePart]:
    """Refuses what is not one whole baseline of this project. `parts` are keyed by a name for messages."""
    total = next(iter(parts.values())).shard.total
    for name, part in parts.items():
        if part.source != source:
            raise UsageError(f"{name} is from another commit or other sources ({part.source}) than these ({source})")
        if part.suite != suite:
            raise UsageError(f"{name} is from another configuration, or from other --tests or --mutants")
        if part.shard.total != total:
            raise UsageError(f"{name} is one of {part.shard.total} parts, and the first is one of {total}")
    numbered = {part.shard.number: part for part in parts.values()}
    if missing := [f"{number}/{total}" for number in range(1, total + 1) if number not in numbered]:
        raise UsageError(f"part {', '.join(missing)} of the baseline is missing")
    return [numbered[number] for number in sorted(numbered)]


def difference(parts: Sequence[BaselinePart], conditions: Mapping[str, object]) -> str | None:
    """What keeps the parts from standing for a baseline that is taken here."""
    for part in parts:
        for name, theirs in part.conditions.items():
            if conditions.get(name) != theirs:
                return name
    return None


def joined(suite: Suite, parts: Sequence[Baseline]) -> Baseline:
    """It has no `opening`, since what ran on another machine is no control for a trial on this one."""
    # Nor can it be told whether what the tests read there is the same here.
    notes = (*chain.from_iterable(part.notes for part in parts), Read(None))
    examples = (item for part in parts for item in part.examples.items())
    baseline = Baseline(
        {test: outcome for part in parts for test, outcome in part.outcomes.items()},
        suite.collection.files,
        notes,
        learn_noops(suite.catalog, notes),
        smallest(examples),
        lines=frozenset().union(*(part.lines for part in parts)),
        peak_memory=max(part.peak_memory for part in parts),
        flaky=frozenset().union(*(part.flaky for part in parts)),
        was_split=len(parts) > 1 or parts[0].was_split,
        in_sharing_files=frozenset().union(*(part.in_sharing_files for part in parts)),
        watch_level=max(part.watch_level for part in parts),
        disturbed={test: ending for part in parts for test, ending in part.disturbed.items()},
        programs={test: programs for part in parts for test, programs in part.programs.items()},
        hidden=tuple(sorted({place for part in parts for place in part.hidden})),
        cached_calls={mutant: call for part in parts for mutant, call in part.cached_calls.items()},
    )
    require_a_passing_test(baseline)
    return baseline
