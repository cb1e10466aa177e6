"""What the search for a mutant's catchers must still run, by what it has found so far."""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from ..model.baseline import Baseline
from ..model.catalog import Mutant
from ..model.enums import How
from ..model.knowledge import Catch, Evidence, Knowledge
from ..model.outcome import Event
from ..ways import way_of_mutant
from .deletion import is_deletable, is_deleted
from .idle_catchers import looks_idle
from .limits import time_limit
from .lowering import is_lowering
from .noop_check import can_check_guess, is_guess
from .plan import FORK_SECONDS, SLOW_SECONDS, Plan, for_every_test, plan

_MOST_RETRIES = 20
_MOST_SECONDS_OF_HANGS = 20.0  # that a search waits in all, in the hope of a catch that is quicker to prove
_STARTS_SAVED = 2  # of a trial for the rest of a list, and of its control


class Depth(Enum):
    """When the search for a mutant's catchers ends."""

    FIRST = auto()  # at the first catch
    ASSERTION = auto()  # at the first that fails by an assertion
    ALL = auto()  # when all the tests that could catch it have run
    EXHAUSTIVE = auto()  # when every test has, in a fresh process for each mutant


def needing_one_catch(mutants: Iterable[Mutant], known: Knowledge, depth: Depth) -> frozenset[str]:
    """The mutants whose search ends at the first catch, though that of the others lists all their catchers.

    They leave out a lowering. Nearly every test that compiles anything fails without one, so the list would say little.
    """
    if depth is not Depth.ALL:
        return frozenset()
    lowerings = (mutant.name for mutant in mutants if is_lowering(mutant.name, known))
    return frozenset(name for name in lowerings if not runs_whole_suite(name, known, depth))


def plans_for(mutants: Sequence[Mutant], known: Knowledge, depth: Depth) -> dict[str, Plan]:
    """Plans the tests of each mutant."""
    names = {mutant.name for mutant in mutants}
    plans = {}
    for mutant in mutants:
        pass_ = known.suite.catalog.pass_of(mutant.name)
        is_off_searched_fully = depth is Depth.ALL and pass_.name in names
        share_with_off = is_off_searched_fully and not runs_whole_suite(pass_.name, known, depth)
        plans[mutant.name] = plan(mutant, pass_, known.baseline, share_with_off)
        if known.suite.always_runs_whole:
            plans[mutant.name] = for_every_test(plans[mutant.name], known.baseline)
    return plans


def runs_whole_suite(mutant: str, known: Knowledge, depth: Depth) -> bool:
    """Whether the mutant gets every test, and not only those that reach it.

    One that acts at import does, since there is no telling which tests depend on what the pass did there.
    """
    return depth is Depth.EXHAUSTIVE or known.suite.acts_at_import([mutant])


def may_act(mutant: Mutant, baseline: Baseline) -> bool:
    """Whether the mutant is worth a trial. One inside a pass is not, if the pass never does anything else with it."""
    if not mutant.kind.is_inside_pass:
        return True
    events = Event.REACHED if mutant.may_have_effects else Event.FIRED
    acts_at_import = any(file.saw(mutant.name, events) for file in baseline.files)
    return acts_at_import or bool(baseline.tests_where(mutant.name, events))


def needs_no_trial(mutant: str, known: Knowledge) -> bool:
    """Whether the baseline alone settles the mutant, as nothing was seen to reach it.

    A rule's item must still be deleted, since a test may look it up in its table.
    """
    baseline = known.baseline
    if not way_of_mutant(mutant, known.suite.catalog).watch.sees_calls or is_deletable(mutant, known):
        return False
    is_reached_at_import = known.suite.acts_at_import([mutant]) or any(mutant in file.events for file in baseline.files)
    return not is_reached_at_import and not baseline.tests_where(mutant, Event.REACHED)


def is_satisfied(evidence: Evidence, known: Knowledge, depth: Depth) -> bool:
    """Whether a search of this depth can stop, because the mutant has a catch that is good enough."""
    if depth not in (Depth.FIRST, Depth.ASSERTION):
        return False
    mutant = evidence.mutant
    catches = list(evidence.catchers(known).values())
    if depth is Depth.ASSERTION and known.baseline.tests_where(mutant, Event.FIRED):
        catches = [catch for catch in catches if not looks_idle(mutant, catch.test, known)]
    hows = {catch.how for catch in catches}
    if is_lowering(mutant, known):  # whatever uses its result raises, so an assertion is unlikely to be reached
        return bool(hows - {How.TIMEOUT})
    if depth is Depth.FIRST and (not is_guess(mutant, known) or can_check_guess(mutant, known)):
        return bool(hows - {How.TIMEOUT}) or _has_hung_enough(catches, known)
    return How.ASSERTION in hows


def _has_hung_enough(hangs: Iterable[Catch], known: Knowledge) -> bool:
    """Whether the search has waited so long for these hung tests that it had better prove one than try more."""
    return sum(time_limit(catch.test, known) for catch in hangs) >= _MOST_SECONDS_OF_HANGS


def has_only_hung(evidence: Evidence, known: Knowledge) -> bool:
    """Whether all the mutant's catchers are timeouts, so that its proof takes a long wait."""
    return {catch.how for catch in evidence.catchers(known).values()} == {How.TIMEOUT}


def untried(tests: Iterable[str], evidence: Evidence) -> tuple[str, ...]:
    """Those of the tests that have not run with the mutant yet."""
    return tuple(test for test in tests if test not in evidence.tried)


def start_seconds(mutant: str, known: Knowledge) -> float:
    """Roughly what a trial with this mutant costs however few its tests are."""
    suite = known.suite
    if suite.always_runs_whole:
        return math.inf
    needs_new_process = way_of_mutant(mutant, suite.catalog).switch.needs_new_process or suite.acts_at_import([mutant])
    if suite.runner.runs_tests_in_process and (needs_new_process or not known.can_fork or is_deleted(mutant, known)):
        return suite.collection.seconds
    return FORK_SECONDS


def is_quick_to_list(mutant: str, tests: Sequence[str], known: Knowledge) -> bool:
    """Whether one trial of all these tests delays a verdict less than the further trials for its list would cost."""
    if not known.baseline.in_sharing_files.isdisjoint(tests) and not known.suite.always_runs_whole:
        return False
    return known.baseline.cost(tests) <= SLOW_SECONDS + _STARTS_SAVED * start_seconds(mutant, known)


def tests_to_retry(evidence: Evidence, plan: Plan, known: Knowledge, depth: Depth) -> list[str]:
    """The tests to run once more, each by itself, because the mutant never took effect in them.

    Such a test may have read a result that an earlier test left in memory, and so never called the pass.
    """
    mutant, baseline = evidence.mutant, known.baseline
    if runs_whole_suite(mutant, known, depth):
        return []
    fired = set(baseline.tests_where(mutant, Event.FIRED | Event.BLIND))
    if evidence.catchers(known):  # only the list is at stake, and only a test that writes files can be missing from it
        owed = list(baseline.in_order(fired & baseline.sharers & evidence.tried))
    else:
        reached = list(plan.suspects + plan.shared_with_off + plan.idle)
        may_hide_firings = way_of_mutant(mutant, known.suite.catalog).watch.is_self_reported
        owed = [test for test in reached if may_hide_firings or test in fired]
        if not owed and not evidence.switched_in:  # it never fires, but the switch must be seen to act somewhere
            owed = reached[:1]
    return [test for test in owed if test not in evidence.switched_in][:_MOST_RETRIES]


def needs_early_switch(evidence: Evidence, known: Knowledge) -> bool:
    """Whether an uncaught mutant must be tried again in a new process, with its switch set from the start.

    A fork enters a `switch` after the tests have been imported, which may be too late.
    """
    if evidence.catchers(known) or Event.SWITCHED in evidence.remarks:
        return False
    way = way_of_mutant(evidence.mutant, known.suite.catalog)
    # Other runners start each test in a new process in any case.
    was_late = way.switch.is_entered and known.can_fork and known.suite.runner.runs_tests_in_process
    may_have_run = not way.watch.sees_calls or bool(evidence.fired_anyway)
    return was_late and may_have_run
