"""Which tests to run for a mutant, and in which trials."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..model.baseline import Baseline
from ..model.catalog import Mutant, Observer, Pass
from ..model.enums import Kind
from ..model.noop import DELETED
from ..model.trial import Event

SLOW_SECONDS = 0.25  # a test this slow gets a trial of its own, which needs no control unless it fails
FORK_SECONDS = 0.03
BATCH_SECONDS = 1.0
_PARTS_FOR_A_JOB = 2

Batch = tuple[str, ...]  # the tests of one trial, in the suite's order


@dataclass(frozen=True)
class Plan:
    suspects: tuple[str, ...] = ()  # run with the mutant alone
    idle: tuple[str, ...] = ()  # run once, with all the mutants that are idle there
    as_off: tuple[str, ...] = ()  # where `unwired` switches the very calls that `off` does


def plan(mutant: Mutant, pass_: Pass, baseline: Baseline, share_with_off: bool) -> Plan:
    unusable = baseline.unusable

    def tests(events: Event) -> list[str]:
        return [test for test in baseline.tests_where(mutant.name, events) if test not in unusable]

    if mutant.kind.is_inside_pass:
        fired = dict.fromkeys(tests(Event.FIRED))
        return Plan(tuple(fired), tuple(t for t in tests(Event.REACHED) if mutant.may_have_effects and t not in fired))
    if pass_.observer is Observer.NONE:
        return Plan(tuple(test for test in baseline.runnable if test not in unusable))
    if pass_.is_required:
        return Plan()
    reached = tests(Event.REACHED)
    # A shared fixture, a `switch` and a deletion outlast a test, so they cannot join one test's group of idle passes.
    # With a trace they can, in a trial that has one group for all its tests.
    noop = baseline.noops.get((pass_.name, pass_.sites[0].name)) if pass_.is_rule else None
    may_join = not pass_.switch.is_lasting or (pass_.observer is Observer.TRACE and pass_.spec.takes_several)
    is_lasting = not may_join or (noop is not None and noop.shape == DELETED)
    suspects = set(reached if is_lasting else tests(Event.FIRED | Event.BLIND | Event.IN_FIXTURE))
    as_off = set()
    if mutant.kind is Kind.UNWIRED and share_with_off:
        as_off = set(reached) - set(baseline.tests_where(pass_.name, Event.DIRECT))
    own = [test for test in reached if test not in as_off]
    return Plan(
        suspects=tuple(test for test in own if test in suspects),
        idle=tuple(test for test in own if test not in suspects),
        as_off=tuple(test for test in reached if test in as_off),
    )


def batches(tests: Sequence[str], baseline: Baseline) -> Iterator[Batch]:
    """Trials that use a fixed path or port must take turns, so the tests of other files are kept out of them."""
    for takes_turns in (True, False):
        yield from _sized([test for test in tests if (test in baseline.in_sharing_files) == takes_turns], baseline)


def _sized(tests: Sequence[str], baseline: Baseline) -> Iterator[Batch]:
    """Trials of a size that spreads over the jobs, without setting shared fixtures up too often."""
    batch: list[str] = []
    seconds = set_up = 0.0
    for test in tests:
        outcome = baseline.outcomes[test]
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


def shared_batches(wanted: Mapping[str, Sequence[str]], baseline: Baseline) -> dict[str, list[Batch]]:
    """Each mutant's tests in batches. Mutants that run the very same batch share its control."""
    mutants_in: dict[str, list[str]] = defaultdict(list)
    for mutant, tests in wanted.items():
        for test in tests:
            mutants_in[test].append(mutant)
    tests_of: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for test in baseline.in_order(mutants_in):
        tests_of[tuple(mutants_in[test])].append(test)
    planned: dict[str, list[Batch]] = {mutant: [] for mutant in wanted}
    shared: set[str] = set()
    for mutants, tests in tests_of.items():
        for batch in batches(tests, baseline):
            if _is_worth_sharing(batch, len(mutants), baseline):
                shared.update(batch)
                for mutant in mutants:
                    planned[mutant].append(batch)
    for mutant, tests in wanted.items():
        planned[mutant] += batches([test for test in tests if test not in shared], baseline)
    return planned


def _is_worth_sharing(batch: Sequence[str], mutants: int, baseline: Baseline) -> bool:
    """It saves the work of all controls but one, and costs the start of that one and of a trial for each mutant."""
    work = sum(baseline.outcomes[test].seconds for test in batch)
    start = FORK_SECONDS + baseline.cost(batch) - work
    return work * (mutants - 1) > start * (mutants + 1)


def whole_files(tests: Sequence[str], baseline: Baseline, jobs: int, file_of: Callable[[str], str]) -> list[Batch]:
    """The tests, cut between files into a few parts for each job, so that the jobs end together."""
    enough = max(BATCH_SECONDS, baseline.cost(tests) / (_PARTS_FOR_A_JOB * jobs)) if jobs > 1 else math.inf
    parts: list[Batch] = [()]
    seconds = 0.0
    for file in (tuple(file) for _, file in groupby(tests, file_of)):
        if seconds > enough:
            parts.append(())
            seconds = 0.0
        parts[-1] += file
        seconds += baseline.cost(file)
    return parts


def cheapest_first(tests: Sequence[str], baseline: Baseline) -> Iterator[Batch]:
    """Trials of growing size, for a search that ends at its first catch. Each keeps the suite's order."""
    ordered = sorted(tests, key=lambda test: baseline.cost([test]))
    allowance = 0.05
    while ordered:
        count, seconds = 1, baseline.outcomes[ordered[0]].seconds
        while count < len(ordered) and (seconds := seconds + baseline.outcomes[ordered[count]].seconds) < allowance:
            count += 1
        yield baseline.in_order(ordered[:count])
        ordered, allowance = ordered[count:], min(allowance * 4, 2 * BATCH_SECONDS)
