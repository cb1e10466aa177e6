"""Which tests to run for a mutant, in which trials, and for how long."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from ..catalog import Mutant, Pass
from ..settings import Config
from ..trials import Seen
from ..words import Kind
from .observations import Observations

SLOW_SECONDS = 0.25  # a test this slow gets a trial of its own, whose control all mutants can share
BATCH_SECONDS = 1.0
TIME_FACTOR, TIME_FLOOR = 10, 0.5
PATIENT_FACTOR, PATIENT_FLOOR = 150, 60.0
MEMORY_FACTOR, MEMORY_MARGIN = 2, 2**30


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


def batches(tests: Sequence[str], seen: Observations) -> Iterator[tuple[str, ...]]:
    """Trials of a size that spreads over the jobs, without setting shared fixtures up too often."""
    batch: list[str] = []
    seconds = 0.0
    for test in tests:
        outcome = seen.outcomes[test]
        if outcome.seconds > SLOW_SECONDS + 2 * outcome.shared_seconds:
            yield (test,)
            continue
        batch.append(test)
        seconds += outcome.seconds
        if seconds > BATCH_SECONDS + 8 * outcome.shared_seconds:
            yield tuple(batch)
            batch, seconds = [], 0.0
    if batch:
        yield tuple(batch)


def sweep_parts(reaching: Collection[str], seen: Observations, jobs: int) -> list[tuple[str, ...]]:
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


def cheapest_first(tests: Sequence[str], seen: Observations) -> Iterator[tuple[str, ...]]:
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
