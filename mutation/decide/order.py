"""Whether a verdict holds in the suite's own order, where each test finds what the earlier ones have left behind.

The search runs a test alone, or among a few others. An earlier test can leak a setting under which it no longer
catches, or under which it only then does. A run of the suite for each mutant would show that, at too high a price.
So the suite runs once, and on the way takes *detours*: one test with one mutant, in the state that it has reached.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..model.gate import Proof
from ..model.knowledge import Catch, Evidence, Knowledge
from ..model.notes import Detour
from ..model.outcome import Event
from ..model.trial import Concurrency, Patience, Priority, Purpose, Trial, TrialRun
from ..ways import way_of
from .deletion import is_deleted
from .failure import unexpected_failures
from .idle_catchers import weakness
from .knowledge import Finding
from .overlap import keep_to_themselves, may_come_of_load
from .plan import FORK_SECONDS

_CHEAP_SECONDS = 0.5  # for a run of the whole suite with each mutant

Detours = Mapping[str, tuple[str, ...]]  # each test's mutants


def confirmed_proof(evidence: Evidence, known: Knowledge, only_the_proof_counts: bool = False) -> Proof | None:
    """The proof that `caught` can rest on: one that stands, of a mutant that a test catches in the suite's order."""
    proof = evidence.standing_proof(known)
    if proof is None or catches_to_confirm(evidence, known, only_the_proof_counts):
        return None
    return proof


def catches_to_confirm(evidence: Evidence, known: Knowledge, only_the_proof_counts: bool) -> list[Catch]:
    """The strongest catches, of which one must still be seen in the suite's order. Empty where none is needed.

    With `only_the_proof_counts`, no catch but the proof's own will do, as for a line of the lock.
    """
    catches = list(evidence.catchers(known).values())
    proof = evidence.standing_proof(known)
    if proof and only_the_proof_counts:
        catches = [evidence.catches[proof.tests[-1]]]
    if not catches or known.suite.runner.isolates_tests:
        return []
    # A file that fails to collect has no place in the order, nor has a test that only the mutant makes.
    if any(catch.test in evidence.in_order or catch.test not in known.baseline.position for catch in catches):
        return []
    weaknesses = {catch.test: weakness(catch.test, catch.how, evidence, known) for catch in catches}
    least = min(weaknesses.values())
    return [catch for catch in catches if weaknesses[catch.test] == least]


def earliest(catches: Iterable[Catch], known: Knowledge) -> Catch:
    """The catch whose test comes first in the suite, and so is the cheapest to reach in order."""
    return min(catches, key=lambda catch: known.baseline.position[catch.test])


def with_earlier_tests(tests: Collection[str], known: Knowledge) -> tuple[str, ...]:
    """These tests, each behind all those that may matter to it: all earlier ones, or only those of its own file."""
    baseline, suite = known.baseline, known.suite

    def group_of(test: str) -> str:
        return suite.runner.file_of(test) if suite.has_independent_files else ""

    last_in_group = {group_of(test): baseline.position[test] for test in baseline.in_order(tests)}
    return tuple(test for test in baseline.runnable if baseline.position[test] <= last_in_group.get(group_of(test), -1))


# Trials with one mutant


def opens_the_suite(tests: tuple[str, ...] | None, known: Knowledge) -> bool:
    """Whether these are the suite's first tests, with none left out. None stands for all."""
    return tests is None or tests == known.baseline.runnable[: len(tests)]


def read_in_order(run: TrialRun, evidence: Evidence) -> Finding:
    """What a run in the suite's order says of the mutant's catches. It has the last word."""
    failed, not_failed = set(), set()
    for test in run.trial.tests or run.tests:
        outcome = run.outcome_of(test)
        if outcome and outcome.failed:
            failed.add(test)
        elif outcome:
            not_failed.add(test)
    # A test that needs a new process may skip in a fork, which says nothing against its catch.
    comparable = [test for test, catch in evidence.catches.items() if run.trial.fresh or not catch.control.fresh]
    return Finding(in_order=frozenset(failed), disproved=frozenset(not_failed.intersection(comparable)))


def shows_nothing_new(run: TrialRun, evidence: Evidence, known: Knowledge) -> bool:
    """Whether all the run's failures are known catches, which have had their controls."""
    for failure in unexpected_failures(run, known):
        catch = evidence.catches.get(failure.test)
        if catch is None or catch.how is not failure.how:
            return False
    return True


def worth_a_whole_run(mutants: Iterable[str], known: Knowledge) -> list[str]:
    """The mutants to run the whole suite for, which makes their lists of catchers exact.

    That is affordable for a single mutant, or for all of them where the suite is very short.
    """
    if known.suite.runner.isolates_tests:
        return []
    baseline = known.baseline
    called = [name for name in mutants if _may_be_called(name, known)]
    if len(called) == 1:
        return called
    is_cheap = len(called) * (FORK_SECONDS + baseline.cost(baseline.runnable)) < _CHEAP_SECONDS
    forks_will_do = known.can_fork and all(can_switch_late(name, known) for name in called)
    return called if is_cheap and forks_will_do else []


def _may_be_called(mutant: str, known: Knowledge) -> bool:
    """Whether some test reaches the mutant, or nothing could see that it does."""
    watch = way_of(known.suite.catalog.pass_of(mutant)).watch
    return not watch.sees_calls or bool(known.baseline.tests_where(mutant, Event.REACHED))


# Trials with detours


def can_switch_late(mutant: str, known: Knowledge) -> bool:
    """Whether the mutant can be switched on between two tests."""
    suite = known.suite
    if suite.runner.runs_tests_together or not way_of(suite.catalog.pass_of(mutant)).switch.can_be_set_late:
        return False
    return not suite.acts_at_import([mutant]) and not is_deleted(mutant, known)


def choose_detours(candidates: Mapping[str, Sequence[Catch]], known: Knowledge, goes_to_end: bool) -> Detours:
    """Picks for each mutant the catcher to confirm by a detour: an extra run with the mutant on, amid the suite.

    `candidates` are the catches that would do. The trial must go as far as every mutant's earliest catch, or with
    `goes_to_end` through the whole suite. Of the catches on that way, the `most_convenient` is taken.
    """
    baseline = known.baseline
    possible = {}
    for mutant, catches in candidates.items():
        fit_for_a_fork = [catch for catch in catches if not catch.how.ends_process and not catch.control.fresh]
        if fit_for_a_fork and can_switch_late(mutant, known):
            possible[mutant] = fit_for_a_fork
    if goes_to_end:
        on_the_way = set(baseline.runnable)
    else:
        needed = [earliest(catches, known).test for catches in possible.values()]
        on_the_way = set(with_earlier_tests(needed, known))
    detours: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for mutant, catches in possible.items():
        if passed_by := [catch for catch in catches if catch.test in on_the_way]:
            detours[most_convenient(passed_by, known).test] += (mutant,)
    return dict(detours)


def most_convenient(catches: Iterable[Catch], known: Knowledge) -> Catch:
    """The catch that takes the least to prove: one that is half proved, and then the cheapest."""
    return min(catches, key=lambda catch: (not catch.is_half_proved, known.baseline.cost_of(catch.test), catch.test))


def order_trial(tests: tuple[str, ...], detours: Detours) -> Trial:
    """The trial that runs these tests in order with every pass on, and takes the `detours` that lie on its way.

    A detour is an extra run of one test with one mutant, in the state that the earlier tests have left.
    """
    own = {test: detours[test] for test in tests if test in detours}
    return Trial(Purpose.ORDER, tests, detours=own, priority=Priority.LONG_RUN, patience=Patience.GENEROUS)


def failed_detours(run: TrialRun) -> list[Detour]:
    """The detours (extra runs of a test with one mutant) that failed, where the test then passed without it."""
    detours = [note for note in run.notes if isinstance(note, Detour)]
    return [detour for detour in detours if detour.outcome.failed and run.passes(detour.outcome.test)]


# A detour runs a test off and then on, as the second half of a proof does. So it can take the place of those trials.


def may_be_proved_by_detour(catch: Catch, evidence: Evidence, known: Knowledge) -> bool:
    """Whether the catch is half proved, and a detour is still to confirm it in the suite's order."""
    if not catch.is_half_proved or not can_switch_late(evidence.mutant, known):
        return False
    return catch in catches_to_confirm(evidence, known, only_the_proof_counts=False)


def read_detour(detour: Detour, run: TrialRun, evidence: Evidence, known: Knowledge) -> Finding:
    """What one of the `failed_detours` shows: its test catches in the suite's order, and perhaps that this is proved.

    For that it must fail as it did before, and where no other trial can be the cause.
    """
    failure = detour.outcome
    test = frozenset([failure.test])
    catch = evidence.catches.get(failure.test)
    is_same_failure = catch is not None and catch.how is failure.how and failure.saw(detour.mutant, Event.SWITCHED)
    ran_alone = run.trial.concurrency is Concurrency.EXCLUSIVE or known.suite.jobs == 1
    is_undisturbed = ran_alone or (keep_to_themselves(test, known) and not may_come_of_load(failure))
    return Finding(in_order=test, failed_in_detour=test if is_same_failure and is_undisturbed else frozenset())


def alone_if_that_pays(trial: Trial, evidence: Mapping[str, Evidence], known: Knowledge) -> Trial:
    """A trial with detours, to run with no other beside it if it thereby spares longer proofs that would do so too."""
    baseline, jobs = known.baseline, known.suite.jobs
    seconds = baseline.cost(baseline.tests_of(trial))
    spared = 0.0
    for test, mutants in trial.detours.items():
        one_run = FORK_SECONDS + baseline.cost_of(test)
        seconds += len(mutants) * one_run
        unproved = [name for name in mutants if not evidence[name].standing_proof(known)]
        provable = [name for name in unproved if evidence[name].catches[test].is_half_proved]
        if provable and not keep_to_themselves([test], known):
            spared += (len(provable) + 1) * one_run  # each one off, and all of them on
    if jobs == 1 or spared * jobs <= seconds * (jobs - 1):
        return trial
    return replace(trial, concurrency=Concurrency.EXCLUSIVE)


def finer_mutants_by_test(uncaught: Iterable[str], known: Knowledge) -> dict[str, frozenset[str]]:
    """For each test, the uncaught slots and mutants inside passes that fire in it and can be on for it alone.

    The run of the suite with all uncaught passes off leaves those out, so they need their own try in the suite's order.
    """
    if known.suite.runner.isolates_tests:
        return {}
    by_test: dict[str, frozenset[str]] = defaultdict(frozenset)
    for name in uncaught:
        if not known.suite.catalog.mutant_named[name].kind.removes_pass and can_switch_late(name, known):
            for test in known.usable_tests_where(name, Event.FIRED | Event.BLIND):
                by_test[test] |= {name}
    return dict(by_test)
