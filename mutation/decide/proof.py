"""The check that a test fails with a pass off and passes with it on, and the proof that `caught` rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..model.enums import How
from ..model.gate import Proof
from ..model.knowledge import Catch, Control, Evidence, Knowledge
from ..model.reason import Flakiness, Reason
from ..model.trial import Concurrency, Patience, Purpose, Trial, TrialRun, is_test, only_tests
from ..ways import way_of
from .deletion import against_deletion
from .failure import caused_failures
from .idle_catchers import idle_check, weakness
from .knowledge import Experiment, Finding
from .minimize import drop_runs
from .noop_check import against_guess, against_rivals, can_check_guess, may_fail_by_guess, rival_noops
from .order import may_be_proved_by_detour, most_convenient
from .switch_check import against_made_up_name

_FEW_CATCHERS = 3
_CHEAP_SECONDS = 0.25


class Step(Enum):
    """One trial of a check."""

    OFF = auto()  # with the mutant, where the test must fail
    ON = auto()  # without it, where it must pass


@dataclass(frozen=True)
class OffOn:
    """How far a check came."""

    holds: bool  # every step went as it must
    how: How | None  # the test failed with the mutant, if it did
    last: TrialRun
    off: TrialRun | None  # the last run with the mutant


def off_on(trial: Trial, test: str, steps: Sequence[Step]) -> Experiment[OffOn]:
    """Checks that the test fails in each `OFF` step and passes in each `ON` step, and stops at the first that does not.

    `trial` has the one mutant. Without it, it is also the trial of the `ON` steps.
    """
    # A file is collected only by a new process.
    control = replace(trial, mutants=frozenset(), fresh=trial.fresh or not is_test(test))
    how = off = None
    for step in steps:
        if step is Step.ON:
            run = yield control
            holds = run.passes(test)
        else:
            run = off = yield trial
            failure = _failure_by_mutant(run, trial, test)
            holds = failure is not None
            how = failure or how
        if not holds:
            break
    return OffOn(holds, how, run, off)


def _failure_by_mutant(run: TrialRun, trial: Trial, test: str) -> How | None:
    """How the trial's one mutant made the test fail in this run, or None if it did not."""
    (mutant,) = trial.mutants
    outcome = run.outcome_of(test)
    if outcome is None or outcome.test not in caused_failures(run, mutant):
        return None
    # Only a long wait tells a hang from a test that has become slow.
    if outcome.how is How.TIMEOUT and trial.patience is not Patience.LONG:
        return None
    return outcome.how


def proof_trial(mutant: str, tests: Sequence[str], how: How, fresh: bool = False) -> Trial:
    """The trial that proves a catch.

    No neighbour may cause its failure, so it runs alone, unless `overlap` rules that out in another way.
    """
    patience = Patience.LONG if how is How.TIMEOUT else Patience.GENEROUS
    return Trial(
        Purpose.PROOF,
        only_tests(tests),
        frozenset([mutant]),
        fresh=fresh,
        patience=patience,
        concurrency=Concurrency.EXCLUSIVE,
    )


def next_check(evidence: Evidence, known: Knowledge) -> Experiment[Finding] | None:
    """The next experiment that tells whether the catches are for want of the pass. None if none is in doubt."""
    unchecked = [catch for catch in evidence.catchers(known).values() if catch.test not in evidence.cross_checked]
    if unchecked and (check := cross_check(evidence.mutant, unchecked, known)):
        return check
    return idle_check(evidence, known)


def next_experiment(
    evidence: Evidence, known: Knowledge, awaits_detour: bool = False
) -> Experiment[Finding] | Finding | None:
    """The next step towards the mutant's best proof. None where that is found, or there is no catch left to prove.

    It is a finding where the trials so far make the proof. With `awaits_detour`, there is no step for a catch that the
    run of the suite will prove on its way.
    """
    catches = list(evidence.catchers(known).values())
    if not catches:
        return None
    if check := next_check(evidence, known) or _flake_check(catches, evidence, known):
        return check
    weaknesses = {catch.test: weakness(catch.test, catch.how, evidence, known) for catch in catches}
    least = min(weaknesses.values())
    proof = evidence.standing_proof(known)
    if proof and weakness(proof.tests[-1], proof.how, evidence, known) <= least:
        return None
    strongest = [catch for catch in catches if weaknesses[catch.test] == least]
    for catch in strongest:
        if catch.is_half_proved and catch.test in evidence.failed_in_detour:
            return Finding(proof=Proof((catch.test,), catch.how))
    if awaits_detour and may_be_proved_by_detour(most_convenient(strongest, known), evidence, known):
        return None
    cheapest = min(strongest, key=lambda catch: (known.baseline.cost_of(catch.test), catch.test))
    return _prove(evidence.mutant, cheapest, known)


def cross_check(mutant: str, catches: Sequence[Catch], known: Knowledge) -> Experiment[Finding] | None:
    """The experiment that tells whether tests fail by the way in which the pass is switched off, and not by its loss.

    It is for those of the catches that share the first one's control. None where the way leaves no such doubt.
    """
    doubted = [catch for catch in catches if may_fail_by_guess(mutant, catch.how, known)]
    if doubted and can_check_guess(mutant, known):
        together = [catch for catch in catches if catch.control == doubted[0].control]
        return against_guess(mutant, doubted[0].control, together, known)
    control, pass_ = catches[0].control, known.suite.catalog.pass_of(mutant)
    messages = {catch.test: catch.message for catch in catches if catch.control == control}
    if pass_.real_names:
        return against_made_up_name(pass_, control, messages)
    if not rival_noops(mutant, known):
        return None
    if way_of(pass_).switch.declines:
        return against_deletion(mutant, control, list(messages), known)
    return against_rivals(mutant, control, list(messages), known)


def _flake_check(catches: Sequence[Catch], evidence: Evidence, known: Knowledge) -> Experiment[Finding] | None:
    """The experiment in which some catchers must fail once more, if there are few and that costs little.

    A flake is a likelier cause of a few catches than of many.
    """
    if len(catches) > _FEW_CATCHERS:
        return None
    doubted = [catch for catch in catches if catch.test not in evidence.repeated]
    for control in dict.fromkeys(catch.control for catch in doubted):
        together = [catch for catch in doubted if catch.control == control]
        is_cheap = known.baseline.cost(control.tests) < _CHEAP_SECONDS and not control.fresh
        if is_cheap and not any(catch.how.ends_process for catch in together):
            return _repeat(evidence.mutant, control, [catch.test for catch in together])
    return None


def _repeat(mutant: str, control: Control, catchers: Sequence[str]) -> Experiment[Finding]:
    """Runs the control's tests with the mutant once more. A catcher that passes now is flaky."""
    run = yield Trial(Purpose.PROOF, control.tests, frozenset([mutant]))
    passed = [test for test in catchers if test in control.tests and run.passes(test)]
    reason = Reason(Flakiness.PASSED_WHEN_REPEATED, names=(mutant,))
    return Finding(flaky=dict.fromkeys(passed, reason), repeated=frozenset(catchers))


def _prove(mutant: str, catch: Catch, known: Knowledge) -> Experiment[Finding]:
    """Turns a catch into a proof, or strikes it out. The search has run it off and on, and here it must do so again.

    The catcher is tried alone first, and else after the tests that were before it.
    """
    test = catch.test
    sequence = catch.control.up_to(test).tests
    is_timeout = catch.how is How.TIMEOUT
    # A control from before the mutant's trial does not count as its "on".
    steps = [Step.ON, Step.OFF, Step.ON] if catch.control_came_first else [Step.OFF, Step.ON]

    def check(tests: Sequence[str], steps: Sequence[Step], fresh: bool = catch.control.fresh) -> Experiment[OffOn]:
        return off_on(proof_trial(mutant, tests, catch.how, fresh), test, steps)

    def holds_after(earlier: tuple[str, ...]) -> Experiment[bool]:
        checked = yield from check((*earlier, test), steps)
        return checked.holds

    steps_in_sequence = steps
    if len(sequence) > 1:
        # A fork is quicker, and its control tells whether it will do, unless the catch ends the process.
        alone = yield from check([test], steps, fresh=catch.control.fresh and catch.how.ends_process)
        if alone.holds:
            return Finding(proof=Proof((test,), catch.how))
        if not is_timeout:  # a second try must not be a flake's second chance
            steps_in_sequence = [Step.OFF, *steps]
    checked = yield from check(sequence, steps_in_sequence)
    while fatal := _test_in_the_way(checked.last, test, sequence):
        sequence = tuple(other for other in sequence if other != fatal)
        checked = yield from check(sequence, steps_in_sequence)
    if checked.holds:
        earlier = sequence[:-1]
        if not is_timeout:  # the tests that the catch does not need are dropped, so that the lock's line stays short
            earlier = yield from drop_runs(earlier, holds_after)
        return Finding(proof=Proof((*earlier, test), catch.how))
    if is_timeout and checked.how is None:  # it was only slow
        return Finding(disproved=frozenset([test]))
    return Finding(flaky={test: Reason(Flakiness.FAILED_THE_PROOF, names=(mutant,))}, disproved=frozenset([test]))


def _test_in_the_way(run: TrialRun, catcher: str, sequence: Sequence[str]) -> str | None:
    """The earlier test of the sequence that ended the process before the catcher had its turn, if one did."""
    if catcher in run.rest and run.tests and run.tests[-1] in sequence:
        return run.tests[-1]
    return None
