"""Divides the baseline between machines, and joins what they have watched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import TypeVar

from ..model.baseline import Baseline, BaselinePart
from ..model.notes import Read
from ..model.shard import Shard
from ..model.suite import Suite
from ..model.trial import is_test
from ..support.errors import UsageError
from .baseline import require_a_passing_test
from .baseline_runs import smallest
from .noop import learn_noops

Value = TypeVar("Value")


def tests_of(suite: Suite, part: Shard) -> tuple[str, ...]:
    """The tests of one part of the baseline: whole files that follow each other, about as many tests in each part."""
    tests = suite.collection.tests
    if suite.runner.runs_tests_together:
        return tests if part.number == 1 else ()
    own: list[str] = []
    tests_before = 0
    for _, in_file in groupby(tests, suite.runner.file_of):
        file = list(in_file)
        # A file goes to the part in which its middle lies.
        index_of_part = (2 * tests_before + len(file)) * part.total // (2 * len(tests))
        if index_of_part == part.number - 1:
            own += file
        tests_before += len(file)
    return tuple(own)


def kept_to(baseline: Baseline, tests: Iterable[str]) -> Baseline:
    """The baseline of these tests alone, without the earlier ones that ran only for what they leave behind."""
    own = set(tests)
    outcomes = {test: outcome for test, outcome in baseline.outcomes.items() if test in own}
    disturbed = {name: outcome for name, outcome in baseline.disturbed.items() if name in own or not is_test(name)}
    return replace(baseline, outcomes=outcomes, disturbed=disturbed)


def in_order(parts: Mapping[str, BaselinePart], source: str, suite: str) -> list[BaselinePart]:
    """The parts by their numbers. It refuses what is not one whole baseline of these sources and this configuration.

    `parts` are keyed by a name for messages.
    """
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
    """The name of a condition that was different where a part was taken, so that the part is no good here."""
    for part in parts:
        for name, theirs in part.conditions.items():
            if conditions.get(name) != theirs:
                return name
    return None


def joined(suite: Suite, parts: Sequence[Baseline]) -> Baseline:
    """Joins the parts of a baseline that several machines have taken. It raises if no test passes.

    What ran on another machine is no control for a trial on this one, so the result has no `opening` (the tests that
    can stand in for one). Nor can it be told whether what the tests read there is the same here, so it says that they
    may have read anything.
    """
    notes_of_parts = chain.from_iterable(part.notes for part in parts)
    notes = (*notes_of_parts, Read(path=None))
    examples = chain.from_iterable(part.examples.items() for part in parts)
    baseline = Baseline(
        outcomes=_merged(part.outcomes for part in parts),
        files=suite.collection.files,
        notes=notes,
        noops=learn_noops(suite.catalog, notes),
        examples=smallest(examples),
        was_split=len(parts) > 1 or parts[0].was_split,
    )
    for part in parts:
        baseline = _with_facts_of(part, baseline)
    require_a_passing_test(baseline)
    return baseline


def _with_facts_of(part: Baseline, baseline: Baseline) -> Baseline:
    """Adds to a baseline what one part has found out about its tests, besides their outcomes."""
    return replace(
        baseline,
        lines=baseline.lines | part.lines,
        peak_memory=max(baseline.peak_memory, part.peak_memory),
        flaky=baseline.flaky | part.flaky,
        in_sharing_files=baseline.in_sharing_files | part.in_sharing_files,
        watch_level=max(baseline.watch_level, part.watch_level),
        disturbed=_merged([baseline.disturbed, part.disturbed]),
        programs=_merged([baseline.programs, part.programs]),
        hidden=tuple(sorted(set(baseline.hidden + part.hidden))),
        cached_calls=_merged([baseline.cached_calls, part.cached_calls]),
    )


def _merged(mappings: Iterable[Mapping[str, Value]]) -> dict[str, Value]:
    merged: dict[str, Value] = {}
    for mapping in mappings:
        merged.update(mapping)
    return merged
