"""What the search for a mutant's catchers must still run, by what it has found so far."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from ..model.baseline import Baseline
from ..model.catalog import Mutant, Observer, Switch
from ..model.enums import How, Kind, kind_of, pass_of
from ..model.trial import Event, Purpose, Trial, TrialRun
from .failure import control_for, unexpected_failures
from .idle_catchers import looks_idle
from .knowledge import Evidence, Experiment, Knowledge
from .minimize import drop_each
from .noop_check import is_guess
from .plan import Plan, batches, plan
from .trace import NEVER_SKIPPED

_FEW_ENOUGH = 2  # mutants, to try one by one
_MOST_RETRIES = 20

Groups = Mapping[str, Sequence[str]]  # each test's mutants


class Depth(Enum):
    """When the search for a mutant's catchers ends."""

    FIRST = auto()
    ASSERTION = auto()  # at the first that fails by an assertion
    ALL = auto()
    EXHAUSTIVE = auto()  # every test, in a fresh process for each mutant


def plans_for(mutants: Sequence[Mutant], known: Knowledge, depth: Depth) -> dict[str, Plan]:
    names, catalog = {mutant.name for mutant in mutants}, known.suite.catalog

    def shares_with_off(name: str) -> bool:
        return depth is Depth.ALL and name in names and not runs_whole_suite(name, known, depth)

    return {m.name: plan(m, catalog.pass_of(m.name), known.baseline, shares_with_off(m.pass_name)) for m in mutants}


def runs_whole_suite(mutant: str, known: Knowledge, depth: Depth) -> bool:
    """There is no telling which tests depend on what a pass did at import."""
    return depth is Depth.EXHAUSTIVE or known.suite.acts_at_import([mutant])


def is_satisfied(evidence: Evidence, known: Knowledge, depth: Depth) -> bool:
    catches = list(evidence.catchers(known).values())
    if depth is Depth.ASSERTION and known.baseline.tests_where(evidence.mutant, Event.FIRED):
        catches = [catch for catch in catches if not looks_idle(evidence.mutant, catch.test, known)]
    hows = {catch.how for catch in catches}
    if depth is Depth.FIRST and not is_guess(evidence.mutant, known):
        return bool(hows - {How.TIMEOUT})  # any other proof is quicker than a timeout's
    return depth in (Depth.FIRST, Depth.ASSERTION) and How.ASSERTION in hows


def untried(tests: Iterable[str], evidence: Evidence) -> tuple[str, ...]:
    return tuple(test for test in tests if test not in evidence.tried)


def with_work_of_off(evidence: Evidence, off: Evidence, tests: Collection[str]) -> Evidence:
    """For `unwired`, in the tests where it switches the very calls that `off` does."""
    return replace(
        evidence,
        catches={**evidence.catches, **{test: off.catches[test] for test in tests if test in off.catches}},
        switched_in=evidence.switched_in | off.switched_in.intersection(tests),
        failed_control=evidence.failed_control | off.failed_control.intersection(tests),
        ran_while_off=evidence.ran_while_off | off.ran_while_off.intersection(tests),
        spurious={
            **evidence.spurious,
            **{test: off.spurious[test] for test in tests if off.spurious.get(test) == NEVER_SKIPPED},
        },
        remarks={**off.remarks, **evidence.remarks},
    )


def doubtful_of_off(evidence: Evidence, plan: Plan, baseline: Baseline) -> tuple[str, ...]:
    """Catches taken over from `off` that may come of what an earlier test, which calls the pass itself, left behind."""
    direct = set(baseline.tests_where(pass_of(evidence.mutant), Event.DIRECT))
    taken = (evidence.catches[test] for test in plan.as_off if test in evidence.catches and test not in evidence.tried)
    return tuple(catch.test for catch in taken if not direct.isdisjoint(catch.control.up_to(catch.test).tests))


def tests_to_retry(evidence: Evidence, plan: Plan, known: Knowledge, depth: Depth) -> list[str]:
    """A test that did not call the pass again may have used what the test before it left in memory."""
    if runs_whole_suite(evidence.mutant, known, depth):
        return []
    fired = set(known.baseline.tests_where(evidence.mutant, Event.FIRED | Event.BLIND))
    if evidence.catchers(known):  # only the list is at stake, and only a test that writes files can have missed it
        fired &= known.baseline.sharers.intersection(evidence.tried) - evidence.switched_in
        return list(known.baseline.in_order(fired))[:_MOST_RETRIES]
    reached = (*plan.suspects, *plan.as_off, *plan.idle)
    if known.suite.catalog.pass_of(evidence.mutant).observer is Observer.TRACE:  # it may be wrong about firing
        fired.update(reached)
    owed = [test for test in reached if test in fired] or ([] if evidence.switched_in else reached[:1])
    return [test for test in owed if test not in evidence.switched_in][:_MOST_RETRIES]


def needs_early_switch(evidence: Evidence, known: Knowledge) -> bool:
    """A fork enters a `switch` after the tests have been imported, which may be too late."""
    catalog = known.suite.catalog
    is_unseen = catalog.pass_of(evidence.mutant).observer is Observer.NONE or bool(evidence.fired_anyway)
    is_late = catalog.switch_of(evidence.mutant) is Switch.CONTEXT and known.can_fork
    is_late &= known.suite.runner.sees_side_effects  # other runners start each test in a new process
    return is_late and is_unseen and not evidence.catchers(known) and Event.SWITCHED not in evidence.remarks


# Tests in which a pass is called and idle can still catch it. Each runs once, with all its idle passes off.


def idle_groups(plans: Mapping[str, Plan], evidence: Mapping[str, Evidence], known: Knowledge, depth: Depth) -> Groups:
    groups: dict[str, list[str]] = defaultdict(list)
    for name, plan_ in plans.items():
        is_left_to_all_off = depth is not Depth.ALL and needs_all_off(evidence[name], known)
        if not (
            runs_whole_suite(name, known, depth) or is_satisfied(evidence[name], known, depth) or is_left_to_all_off
        ):
            for test in plan_.idle:
                groups[test].append(name)
    return groups


def idle_trials(groups: Groups, known: Knowledge) -> Iterator[Trial]:
    catalog, baseline = known.suite.catalog, known.baseline
    lasting = {name for name in set().union(*groups.values()) if catalog.switch_of(name).is_lasting}
    alike: dict[frozenset[str], list[str]] = defaultdict(list)
    for test in baseline.in_order(groups):
        alike[frozenset(lasting.intersection(groups[test]))].append(test)
    for throughout, together in alike.items():
        for tests in batches(together, baseline):
            yield Trial(Purpose.SEARCH, tests, throughout, {test: frozenset(groups[test]) for test in tests})


def needing_a_closer_look(run: TrialRun) -> list[str]:
    """The tests of an idle trial that failed, or in which a pass ran though it was off."""
    groups = run.trial.mutants_by_test
    return [
        test
        for test in run.tests
        if test in groups
        if not run.passes(test) or any(run.outcomes[test].saw(name, Event.RAN_WHILE_OFF) for name in groups[test])
    ]


def switched_and_passed(run: TrialRun) -> dict[str, list[str]]:
    """The tests that each mutant of an idle trial acted in, to no harm."""
    tests: dict[str, list[str]] = defaultdict(list)
    for test, outcome in run.outcomes.items():
        for mutant in run.trial.mutants_by_test.get(test, ()) if run.passes(test) else ():
            if outcome.saw(mutant, Event.SWITCHED):
                tests[mutant].append(test)
    return tests


def narrowed(failed: Groups) -> tuple[Groups, list[Groups]]:
    """The groups that are small enough to try each mutant alone, and the two halves of the others."""
    small = {test: mutants for test, mutants in failed.items() if len(mutants) <= _FEW_ENOUGH}
    large = {test: halves(mutants) for test, mutants in failed.items() if test not in small}
    return small, [{test: pair[side] for test, pair in large.items()} for side in (0, 1) if large]


def halves(mutants: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    return mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]


# The all-off trial runs the suite with every uncaught mutant on. It finds tests that only read what another compiled.


def needs_all_off(evidence: Evidence, known: Knowledge) -> bool:
    pass_ = known.suite.catalog.pass_of(evidence.mutant)
    return (
        kind_of(evidence.mutant) in (Kind.OFF, Kind.UNWIRED)
        and pass_.spec.takes_several
        and not (pass_.is_required or evidence.ran_while_off)
        and not evidence.met_whole_suite
        and not evidence.catchers(known)
        and Event.NO_NOOP not in evidence.remarks
        and bool(known.baseline.tests_where(evidence.mutant, Event.REACHED))
        and not _leaves_nothing_behind(evidence, known)
    )


def _leaves_nothing_behind(evidence: Evidence, known: Knowledge) -> bool:
    """It never fires, its callers have all passed without it, and no other test sees what they did."""
    baseline, name = known.baseline, evidence.mutant
    return (
        known.suite.runner.isolates_tests
        and known.suite.catalog.pass_of(name).observer is Observer.TRACE
        and not baseline.tests_where(name, Event.FIRED | Event.BLIND)
        and all(t in evidence.switched_in or not known.is_usable(t) for t in baseline.tests_where(name, Event.REACHED))
    )


def stood_for(uncaught: Collection[str]) -> list[str]:
    """`off` switches all that `unwired` does, so where both are uncaught, one stands for both."""
    return [name for name in uncaught if kind_of(name) is Kind.UNWIRED and pass_of(name) in uncaught]


def all_off_trial(mutants: Iterable[str], tests: tuple[str, ...]) -> Trial:
    return Trial(Purpose.SEARCH, tests, frozenset(mutants), is_urgent=True)


def smallest_cover(mutants: Sequence[str], tests: tuple[str, ...], known: Knowledge) -> Experiment[tuple[str, ...]]:
    """The fewest of the mutants that fail one of the tests together, or none if its control fails too."""

    def fails(some: tuple[str, ...]) -> Experiment[bool]:
        return any(outcome.failed for outcome in unexpected_failures((yield all_off_trial(some, tests)), known))

    needed = yield from drop_each(mutants, fails, least=2)
    run = yield all_off_trial(needed, tests)
    if control := control_for(run, False, known):
        control_run = yield control.trial()
        if all(control_run.passes(failure.test) for failure in unexpected_failures(run, known)):
            return needed
    return ()
