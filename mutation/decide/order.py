"""Whether a verdict holds in the suite's own order, where each test finds what the earlier ones have left behind.

The search runs a test alone, or among a few others. An earlier test can leak a setting under which it no longer
catches, or under which it only then does. A run of the suite for each mutant would show that, at too high a price.
So the suite runs once, and on the way takes *detours*: one test with one mutant, in the state that it has reached.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..model.catalog import Observer
from ..model.enums import Kind, kind_of
from ..model.gate import Proof
from ..model.trial import Detour, Event, Patience, Purpose, Trial, TrialRun
from .deletion import is_deleted
from .failure import unexpected_failures
from .idle_catchers import is_idle_catch
from .knowledge import Catch, Evidence, Finding, Knowledge
from .plan import FORK_SECONDS

_CHEAP_SECONDS = 0.5  # for a run of the whole suite with each mutant

Detours = Mapping[str, tuple[str, ...]]  # each test's mutants


def confirmed_proof(evidence: Evidence, known: Knowledge, only_the_proof_counts: bool = False) -> Proof | None:
    """The proof that `caught` can rest on: one that stands, of a mutant that a test catches in the suite's order."""
    proof = evidence.standing_proof(known)
    return None if proof is None or catches_to_confirm(evidence, known, only_the_proof_counts) else proof


def catches_to_confirm(evidence: Evidence, known: Knowledge, only_the_proof_counts: bool) -> list[Catch]:
    """The catches of which one must still be seen in the suite's order. Empty where none is needed."""
    catches = list(evidence.catchers(known).values())
    proof = evidence.standing_proof(known)
    if proof and only_the_proof_counts:
        catches = [evidence.catches[proof.tests[-1]]]
    if not catches or known.suite.runner.isolates_tests:
        return []
    # A file that fails to collect has no place in the order, nor has a test that only the mutant makes.
    if any(catch.test in evidence.in_order or catch.test not in known.baseline.position for catch in catches):
        return []

    def weakness(catch: Catch) -> tuple[bool, int]:
        return is_idle_catch(catch.test, evidence, known), catch.how.rank

    least = min(map(weakness, catches))
    return [catch for catch in catches if weakness(catch) == least]


def earliest(catches: Iterable[Catch], known: Knowledge) -> Catch:
    return min(catches, key=lambda catch: known.baseline.position[catch.test])


def way_to(tests: Collection[str], known: Knowledge) -> tuple[str, ...]:
    """These tests, each behind all those that may matter to it."""
    baseline, suite = known.baseline, known.suite
    group_of = suite.runner.file_of if suite.has_independent_files else lambda _: ""
    ends = {group_of(test): baseline.position[test] for test in baseline.in_order(tests)}
    return tuple(test for test in baseline.runnable if baseline.position[test] <= ends.get(group_of(test), -1))


# Trials with one mutant


def opens_the_suite(tests: tuple[str, ...] | None, known: Knowledge) -> bool:
    """Whether these are the suite's first tests, with none left out. None stands for all."""
    return tests is None or tests == known.baseline.runnable[: len(tests)]


def read_in_order(run: TrialRun, evidence: Evidence) -> Finding:
    """What a run in the suite's order says of the mutant's catches. It has the last word."""
    outcomes = {test: run.outcome_of(test) for test in run.trial.tests or run.tests}
    failed = frozenset(test for test, outcome in outcomes.items() if outcome and outcome.failed)
    # A test that needs a new process may skip in a fork, which says nothing against its catch.
    judged = (test for test, catch in evidence.catches.items() if run.trial.fresh or not catch.control.fresh)
    disproved = frozenset(test for test in judged if outcomes.get(test) and test not in failed)
    return Finding(in_order=failed, disproved=disproved)


def shows_nothing_new(run: TrialRun, evidence: Evidence, known: Knowledge) -> bool:
    """Whether all its failures are known catches, which have had their controls."""
    catches = evidence.catches
    return all(o.test in catches and o.how is catches[o.test].how for o in unexpected_failures(run, known))


def worth_a_whole_run(mutants: Iterable[str], known: Knowledge) -> list[str]:
    """The mutants that can have an exact list of catchers: a single one, or all where the suite is very short."""
    if known.suite.runner.isolates_tests:
        return []
    baseline = known.baseline
    called = [name for name in mutants if _may_be_called(name, known)]
    if len(called) == 1:
        return called
    is_cheap = len(called) * (FORK_SECONDS + baseline.cost(baseline.runnable)) < _CHEAP_SECONDS
    forks_will_do = known.can_fork and all(_can_switch_late(name, known) for name in called)
    return called if is_cheap and forks_will_do else []


def _may_be_called(mutant: str, known: Knowledge) -> bool:
    is_unseen = known.suite.catalog.pass_of(mutant).observer is Observer.NONE
    return is_unseen or bool(known.baseline.tests_where(mutant, Event.REACHED))


# Trials with detours


def _can_switch_late(mutant: str, known: Knowledge) -> bool:
    """Whether the mutant can be switched on between two tests."""
    suite = known.suite
    if suite.runner.runs_tests_together or suite.catalog.pass_of(mutant).spec.switch_flag:
        return False
    return not (suite.acts_at_import([mutant]) or is_deleted(mutant, known))


def choose_detours(candidates: Mapping[str, Sequence[Catch]], known: Knowledge, goes_to_end: bool) -> Detours:
    """Picks the test at which each mutant gets its detour, from its `catches_to_confirm`.

    The trial must go as far as every mutant's earliest catch, or with `goes_to_end` through the whole suite. Of the
    catches on that way, the cheapest is taken.
    """
    baseline = known.baseline
    possible = {}
    for mutant, catches in candidates.items():
        survivable = [catch for catch in catches if not catch.how.ends_process and not catch.control.fresh]
        if survivable and _can_switch_late(mutant, known):
            possible[mutant] = survivable
    needed = [earliest(catches, known).test for catches in possible.values()]
    on_the_way = set(baseline.runnable if goes_to_end else way_to(needed, known))
    detours: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for mutant, catches in possible.items():
        tests = [catch.test for catch in catches if catch.test in on_the_way]
        if tests:
            detours[min(tests, key=lambda test: (baseline.cost([test]), test))] += (mutant,)
    return dict(detours)


def order_trial(tests: tuple[str, ...], detours: Detours) -> Trial:
    own = {test: detours[test] for test in tests if test in detours}
    return Trial(Purpose.ORDER, tests, detours=own, is_urgent=True, patience=Patience.GENEROUS)


def failed_detours(run: TrialRun) -> list[Detour]:
    """Those that failed by their mutant, as the same test passed without it right afterwards."""
    return [note for note in run.notes if isinstance(note, Detour) and note.failed and run.passes(note.test)]


def finer_mutants_by_test(uncaught: Iterable[str], known: Knowledge) -> dict[str, frozenset[str]]:
    """For each test, the uncaught mutants that fire in it, of the kinds that the all-off trial leaves out."""
    by_test: dict[str, frozenset[str]] = defaultdict(frozenset)
    for name in () if known.suite.runner.isolates_tests else uncaught:
        if kind_of(name) not in (Kind.OFF, Kind.UNWIRED) and _can_switch_late(name, known):
            for test in filter(known.is_usable, known.baseline.tests_where(name, Event.FIRED | Event.BLIND)):
                by_test[test] |= {name}
    return dict(by_test)
