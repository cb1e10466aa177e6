"""Which tests to run for a mutant, in which trials, and for how long."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..catalog import Mutant, Pass
from ..settings import Config
from ..trials import Seen, file_of
from ..words import Kind
from .observations import Observations

SLOW_SECONDS = 0.25  # a test this slow gets a trial of its own, which needs no control unless it fails
FORK_SECONDS = 0.03
BATCH_SECONDS = 1.0
TIME_FACTOR, TIME_FLOOR = 10, 0.5
PATIENT_FACTOR, PATIENT_FLOOR = 150, 60.0
MEMORY_FACTOR, MEMORY_MARGIN = 2, 2**30

Batch = tuple[str, ...]  # the tests of one trial, in the suite's order


@dataclass(frozen=True)
class Plan:
    suspects: tuple[str, ...] = ()  # run with the mutant alone
    idle: tuple[str, ...] = ()  # run once, with all the mutants that are idle there
    as_off: tuple[str, ...] = ()  # where `unwired` switches the very calls that `off` does


def plan(mutant: Mutant, found: Pass, seen: Observations, share_with_off: bool) -> Plan:
    unusable = seen.red | seen.flaky

    def tests(flags: Seen) -> list[str]:
        return [test for test in seen.tests_where(mutant.name, flags) if test not in unusable]

    if mutant.kind in (Kind.GUARD, Kind.BOUNDARY):
        return Plan(tuple(tests(Seen.FIRED)))
    if not found.sites:
        return Plan(tuple(test for test in seen.runnable if test not in unusable))
    reached = tests(Seen.REACHED)
    # A shared fixture and a `switch` both outlast a test, so they cannot join one test's group of idle passes.
    suspects = set(reached if found.spec.switch else tests(Seen.FIRED | Seen.BLIND | Seen.IN_FIXTURE))
    as_off = set()
    if mutant.kind is Kind.UNWIRED and share_with_off:
        as_off = set(reached) - set(seen.tests_where(found.name, Seen.DIRECT))
    own = [test for test in reached if test not in as_off]
    return Plan(
        suspects=tuple(test for test in own if test in suspects),
        idle=tuple(test for test in own if test not in suspects),
        as_off=tuple(test for test in reached if test in as_off),
    )


def batches(tests: Sequence[str], seen: Observations) -> Iterator[Batch]:
    """Trials that use a fixed path or port must take turns, so the tests of other files are kept out of them."""
    for takes_turns in (True, False):
        yield from _sized([test for test in tests if (file_of(test) in seen.sharing_files) == takes_turns], seen)


def _sized(tests: Sequence[str], seen: Observations) -> Iterator[Batch]:
    """Trials of a size that spreads over the jobs, without setting shared fixtures up too often."""
    batch: list[str] = []
    seconds = set_up = 0.0
    for test in tests:
        outcome = seen.outcomes[test]
        if outcome.seconds > SLOW_SECONDS + 2 * outcome.shared_seconds:
            yield (test,)
            continue
        batch.append(test)
        seconds, set_up = seconds + outcome.seconds, max(set_up, outcome.shared_seconds)
        if seconds > BATCH_SECONDS + 8 * set_up:
            yield tuple(batch)
            batch, seconds, set_up = [], 0.0, 0.0
    if batch:
        yield tuple(batch)


def shared_batches(wanted: Mapping[str, Sequence[str]], seen: Observations) -> dict[str, list[Batch]]:
    """Each mutant's tests in batches. Mutants that run the very same batch share its control."""
    mutants_in: dict[str, list[str]] = defaultdict(list)
    for mutant, tests in wanted.items():
        for test in tests:
            mutants_in[test].append(mutant)
    tests_of: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for test in sorted(mutants_in, key=seen.position.__getitem__):
        tests_of[tuple(mutants_in[test])].append(test)
    planned: dict[str, list[Batch]] = {mutant: [] for mutant in wanted}
    shared: set[str] = set()
    for mutants, tests in tests_of.items():
        for batch in batches(tests, seen):
            if _is_worth_sharing(batch, len(mutants), seen):
                shared.update(batch)
                for mutant in mutants:
                    planned[mutant].append(batch)
    for mutant, tests in wanted.items():
        planned[mutant] += batches([test for test in tests if test not in shared], seen)
    return planned


def _is_worth_sharing(batch: Sequence[str], mutants: int, seen: Observations) -> bool:
    """It saves the work of all controls but one, and costs the start of that one and of a trial for each mutant."""
    work = sum(seen.outcomes[test].seconds for test in batch)
    start = FORK_SECONDS + seen.cost(batch) - work
    return work * (mutants - 1) > start * (mutants + 1)


def sweep_parts(reaching: Collection[str], seen: Observations, jobs: int) -> list[Batch]:
    """Every test that a mutant can affect, each after all the earlier ones that reach it, shared out among the jobs."""
    start = min(map(seen.position.__getitem__, reaching), default=0)
    tests = [test for test in seen.runnable if seen.position[test] >= start]
    others = [test for test in tests if test not in reaching]
    repeated, shared_out = seen.cost(reaching), seen.cost(others)
    count = max(1, min(jobs, int(shared_out / (repeated + SLOW_SECONDS))))
    part_of, seconds = {}, 0.0
    for test in others:
        part_of[test] = min(count - 1, int(count * seconds / (shared_out or 1)))
        seconds += seen.outcomes[test].seconds
    return [tuple(test for test in tests if part_of.get(test, part) == part) for part in range(count)]


def cheapest_first(tests: Sequence[str], seen: Observations) -> Iterator[Batch]:
    """Trials of growing size, for a search that ends at its first catch. Each keeps the suite's order."""
    ordered = sorted(tests, key=lambda test: seen.cost([test]))
    allowance = 0.05
    while ordered:
        count, seconds = 1, seen.outcomes[ordered[0]].seconds
        while count < len(ordered) and (seconds := seconds + seen.outcomes[ordered[count]].seconds) < allowance:
            count += 1
        yield tuple(sorted(ordered[:count], key=seen.position.__getitem__))
        ordered, allowance = ordered[count:], min(allowance * 4, 2 * BATCH_SECONDS)


def time_limit(config: Config, usual_seconds: float) -> float:
    return config.timeout or TIME_FLOOR + TIME_FACTOR * usual_seconds


def patient_limit(config: Config, usual_seconds: float) -> float:
    """For the second try that a verdict needs before it rests on a timeout."""
    return max(PATIENT_FLOOR, config.timeout or PATIENT_FACTOR * usual_seconds)


def memory_limit(config: Config, peak: int) -> int:
    return config.memory or MEMORY_MARGIN + MEMORY_FACTOR * peak
