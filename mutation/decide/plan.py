"""Which tests to run for a mutant, and how to put them into trials."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ..model.baseline import Baseline
from ..model.catalog import Mutant, Pass
from ..model.noop import DELETED
from ..model.outcome import Event
from ..ways import way_of
from .likely import is_named_like

SLOW_SECONDS = 0.25  # a test this slow gets a trial of its own, which needs no control unless it fails
FORK_SECONDS = 0.03
BATCH_SECONDS = 1.0
LIKELIEST_TESTS = 3  # of one mutant
_WORK_FOR_A_SET_UP = 8  # a batch may be so many times longer than the set-up of its shared fixtures
_PARTS_FOR_A_JOB = 2
_FIRST_BATCH_SECONDS = 0.05
_GROWTH = 4

Batch = tuple[str, ...]  # the tests of one trial, in the suite's order


@dataclass(frozen=True)
class Plan:
    """The tests that reach a mutant, by how they get their chance to catch it."""

    suspects: tuple[str, ...] = ()  # these run with the mutant alone
    idle: tuple[str, ...] = ()  # each runs once, with all the mutants that are idle in it
    shared_with_off: tuple[str, ...] = ()  # the mutant switches the very calls there that `off` does, so nothing runs


def plan(mutant: Mutant, pass_: Pass, baseline: Baseline, share_with_off: bool) -> Plan:
    """Chooses the tests for a mutant, from what the baseline saw of it.

    `share_with_off` says that the pass's `off` mutant gets all its tests run, so that their results can be shared.
    """

    def tests_where(events: Event) -> tuple[str, ...]:
        return tuple(test for test in baseline.tests_where(mutant.name, events) if test not in baseline.unusable)

    if mutant.kind.is_inside_pass:
        fired = tests_where(Event.FIRED)
        if not mutant.may_have_effects:
            return Plan(fired)
        return Plan(fired, idle=_without(tests_where(Event.REACHED), fired))
    if not way_of(pass_).watch.sees_calls:
        return Plan(tuple(test for test in baseline.runnable if test not in baseline.unusable))
    if pass_.is_required:
        return Plan()
    own = reached = tests_where(Event.REACHED)
    if mutant.kind.is_like_off_in_pipelines and share_with_off:
        called_directly = set(baseline.tests_where(pass_.name, Event.DIRECT))
        own = tuple(test for test in reached if test in called_directly)
    idle: tuple[str, ...] = ()
    if _can_join_idle_group(pass_, baseline):
        # A shared fixture outlasts its test, so the passes that it calls cannot be off for that test alone.
        idle = _without(own, tests_where(Event.FIRED | Event.BLIND | Event.IN_FIXTURE))
    if _may_be_an_analysis(pass_, baseline):  # it would likely fail any group that it joined
        idle = _without(idle, likeliest_idle_tests(mutant.name, idle, baseline))
    return Plan(suspects=_without(own, idle), idle=idle, shared_with_off=_without(reached, own))


def _may_be_an_analysis(pass_: Pass, baseline: Baseline) -> bool:
    """Whether a pass may only find things out for others: it fires nowhere, and its source writes to `self` alone."""
    if not pass_.sites or baseline.tests_where(pass_.name, Event.FIRED | Event.BLIND):
        return False
    return all(site.writes_only_to_self for site in pass_.sites)


def likeliest_idle_tests(mutant: str, idle: Collection[str], baseline: Baseline) -> list[str]:
    """The few of a mutant's idle tests that may well catch it: the pass raises in them, or they call it themselves.

    A pass that fires nowhere may be an analysis that later passes need, so that any of its tests would do.
    """
    raising = set(baseline.tests_where(mutant, Event.RAISED))
    direct = set(baseline.tests_where(mutant, Event.DIRECT))
    likely = [test for test in idle if test in raising or test in direct]
    if not likely and not baseline.tests_where(mutant, Event.FIRED | Event.BLIND):
        likely = list(idle)
    return sorted(likely, key=lambda test: (test not in raising, baseline.cost_of(test)))[:LIKELIEST_TESTS]


def without_groups(grouped: Plan, baseline: Baseline) -> Plan:
    """The plan in which the idle tests, too, run with the mutant alone."""
    return replace(grouped, suspects=baseline.in_order(grouped.suspects + grouped.idle), idle=())


def for_every_test(narrow: Plan, baseline: Baseline) -> Plan:
    """The plan for a suite of which every trial runs all tests, so that looking at them all costs nothing.

    They are all treated like the one that needs the most, since each further way would be another run.
    """
    tests = tuple(test for test in baseline.runnable if test not in baseline.unusable)
    if narrow.suspects or (narrow.idle and narrow.shared_with_off):
        return Plan(suspects=tests)
    if narrow.idle:
        return Plan(idle=tests)
    return Plan(shared_with_off=tests) if narrow.shared_with_off else narrow


def _can_join_idle_group(pass_: Pass, baseline: Baseline) -> bool:
    """Whether the pass can be off for one test together with the others that are idle there, to save trials.

    A rule that is really deleted from its table cannot, as that lasts for the whole process.
    """
    way = way_of(pass_)
    if way.switch.declines:
        noop = baseline.noops.get((pass_.name, pass_.sites[0].name))
        return noop is None or noop.shape != DELETED
    return way.can_join_idle_group


def _without(tests: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    left_out = set(others)
    return tuple(test for test in tests if test not in left_out)


def batches(tests: Sequence[str], baseline: Baseline, start_seconds: float = FORK_SECONDS) -> Iterator[Batch]:
    """Divides tests into trials, each of which takes `start_seconds` to start.

    Trials that use a fixed path or port must take turns, so the tests of other files are kept out of them.
    """
    yield from _sized([test for test in tests if test in baseline.in_sharing_files], baseline, start_seconds)
    yield from _sized([test for test in tests if test not in baseline.in_sharing_files], baseline, start_seconds)


def _sized(tests: Sequence[str], baseline: Baseline, start_seconds: float) -> Iterator[Batch]:
    """Trials of a size that spreads over the jobs, without starting a process or shared fixtures too often."""
    for_process = start_seconds - FORK_SECONDS
    batch: list[str] = []
    seconds = set_up = 0.0
    for test in tests:
        outcome = baseline.outcomes[test]
        if outcome.seconds > SLOW_SECONDS + 2 * (for_process + outcome.shared_seconds):
            yield (test,)
            continue
        batch.append(test)
        seconds += outcome.seconds
        set_up = max(set_up, for_process + outcome.shared_seconds)
        if seconds > BATCH_SECONDS + _WORK_FOR_A_SET_UP * set_up:
            yield tuple(batch)
            batch = []
            seconds = set_up = 0.0
    if batch:
        yield tuple(batch)


def shared_batches(
    wanted: Mapping[str, Sequence[str]], baseline: Baseline, start_seconds: float = FORK_SECONDS
) -> dict[str, list[Batch]]:
    """Divides each mutant's tests into trials, such that mutants run the very same batch and can share its control."""
    planned: dict[str, list[Batch]] = {mutant: [] for mutant in wanted}
    shared: set[str] = set()
    for mutants, tests in _tests_by_mutants(wanted, baseline).items():
        for batch in batches(tests, baseline, start_seconds):
            if _is_worth_sharing(batch, len(mutants), baseline, start_seconds):
                shared.update(batch)
                for mutant in mutants:
                    planned[mutant].append(batch)
    for mutant, own_tests in wanted.items():
        planned[mutant] += batches([test for test in own_tests if test not in shared], baseline, start_seconds)
    return planned


def _tests_by_mutants(wanted: Mapping[str, Sequence[str]], baseline: Baseline) -> dict[tuple[str, ...], list[str]]:
    """Groups the tests that exactly the same mutants want."""
    mutants_in: dict[str, list[str]] = defaultdict(list)
    for mutant, tests in wanted.items():
        for test in tests:
            mutants_in[test].append(mutant)
    tests_of: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for test in baseline.in_order(mutants_in):
        tests_of[tuple(mutants_in[test])].append(test)
    return tests_of


def _is_worth_sharing(batch: Sequence[str], mutants: int, baseline: Baseline, start_seconds: float) -> bool:
    """Whether so many mutants gain by giving this batch a trial of its own.

    That saves the work of all controls but one, and costs the start of that one and of a trial for each mutant.
    """
    work = sum(baseline.outcomes[test].seconds for test in batch)
    start = start_seconds + baseline.cost(batch) - work
    return work * (mutants - 1) > start * (mutants + 1)


def whole_files(tests: Sequence[str], baseline: Baseline, jobs: int, file_of: Callable[[str], str]) -> list[Batch]:
    """The tests, cut between files into a few parts for each job, so that the jobs end together."""
    enough = math.inf
    if jobs > 1:
        enough = max(BATCH_SECONDS, baseline.cost(tests) / (_PARTS_FOR_A_JOB * jobs))
    parts: list[Batch] = [()]
    seconds = 0.0
    for _, in_file in groupby(tests, file_of):
        if seconds > enough:
            parts.append(())
            seconds = 0.0
        file = tuple(in_file)
        parts[-1] += file
        seconds += baseline.cost(file)
    return parts


def named_first(
    pass_name: str, tests: Sequence[str], baseline: Baseline, start_seconds: float = FORK_SECONDS
) -> Iterator[Batch]:
    """Trials for a search that ends at its first catch. As `cheapest_first`, but quick tests named for the pass lead.

    Those were written to catch it. Others use it on their way, and are likelier to crash or hang without it.
    """
    quickest = min(map(baseline.cost_of, tests), default=0.0)
    quick = [test for test in tests if baseline.cost_of(test) <= quickest + start_seconds]
    named = [test for test in quick if is_named_like(test, pass_name)]
    first = next(cheapest_first(named, baseline, start_seconds), ())
    if first:
        yield first
    yield from cheapest_first(_without(tests, first), baseline, start_seconds)


def cheapest_first(tests: Sequence[str], baseline: Baseline, start_seconds: float = FORK_SECONDS) -> Iterator[Batch]:
    """Trials of growing size, for a search that ends at its first catch. Each keeps the suite's order.

    They are larger where it takes many `start_seconds` to start one.
    """
    allowance = max(_FIRST_BATCH_SECONDS, start_seconds)
    largest = max(2 * BATCH_SECONDS, _WORK_FOR_A_SET_UP * start_seconds)
    batch: list[str] = []
    seconds = 0.0
    for test in sorted(tests, key=baseline.cost_of):
        seconds += baseline.outcomes[test].seconds
        if batch and seconds >= allowance:
            yield baseline.in_order(batch)
            batch = []
            seconds = baseline.outcomes[test].seconds
            allowance = min(allowance * _GROWTH, largest)
        batch.append(test)
    if batch:
        yield baseline.in_order(batch)
