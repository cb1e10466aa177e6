"""The check that a test fails with a pass off and passes with it on, and the proof that `caught` rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..model.enums import How
from ..model.gate import Proof
from ..model.trial import Concurrency, Patience, Purpose, Trial, TrialRun, is_test, only_tests
from .deletion import against_deletion
from .failure import caused_failures
from .idle_catchers import idle_check, is_idle_catch
from .knowledge import Catch, Control, Evidence, Experiment, Finding, Knowledge
from .minimize import drop_runs
from .noop_check import against_rivals, rival_noops
from .switch_check import against_made_up_name

_FEW_CATCHERS = 3
_CHEAP_SECONDS = 0.25


class Step(Enum):
    OFF = auto()  # with the mutant, where the test must fail
    ON = auto()  # without it, where it must pass


@dataclass(frozen=True)
class OffOn:
    """How far a check came."""

    holds: bool
    how: How | None  # the test failed with the mutant, if it did
    last: TrialRun
    off: TrialRun | None  # the last with the mutant


def off_on(trial: Trial, test: str, steps: Sequence[Step]) -> Experiment[OffOn]:
    """Takes the steps in turn, until one goes wrong. `trial` has the one mutant, and is also the control's pattern."""
    (mutant,) = trial.mutants
    control = replace(trial, mutants=frozenset(), fresh=trial.fresh or not is_test(test))
    how = off = None
    for step in steps:
        run = yield trial if step is Step.OFF else control
        outcome, off = run.outcome_of(test), run if step is Step.OFF else off
        if step is Step.ON:
            holds = run.passes(test)
        # Only a long wait tells a hang from a test that has become slow.
        elif outcome is None or (outcome.how is How.TIMEOUT and trial.patience is not Patience.LONG):
            holds = False
        elif holds := outcome.test in caused_failures(run, mutant):
            how = outcome.how
        if not holds:
            break
    return OffOn(holds, how, run, off)


def proof_trial(mutant: str, tests: Sequence[str], how: How, fresh: bool = False) -> Trial:
    """No neighbour may cause its failure, so it runs alone, unless `overlap` rules that out in another way."""
    patience = Patience.LONG if how is How.TIMEOUT else Patience.GENEROUS
    trial = Trial(Purpose.PROOF, only_tests(tests), frozenset([mutant]), fresh=fresh, patience=patience)
    return replace(trial, concurrency=Concurrency.EXCLUSIVE)


def next_experiment(evidence: Evidence, known: Knowledge) -> Experiment[Finding] | None:
    """Towards the best proof that stands; None where that is found, or there is none."""
    catches = list(evidence.catchers(known).values())
    unchecked = [catch for catch in catches if catch.test not in evidence.cross_checked]
    if unchecked and (check := cross_check(evidence.mutant, unchecked, known)):
        return check
    # A flake is a likelier cause of few catches than of many, so where it costs little, they must fail once more.
    doubted = (
        [catch for catch in catches if catch.test not in evidence.repeated] if len(catches) <= _FEW_CATCHERS else []
    )
    for control in dict.fromkeys(catch.control for catch in doubted):
        together = [catch for catch in doubted if catch.control == control]
        is_cheap = known.baseline.cost(control.tests) < _CHEAP_SECONDS and not control.fresh
        if is_cheap and not any(catch.how.ends_process for catch in together):
            return _repeat(evidence.mutant, control, [catch.test for catch in together])
    if check := idle_check(evidence, known):
        return check

    def weakness(test: str, how: How) -> tuple[bool, int]:
        return is_idle_catch(test, evidence, known), how.rank

    best = min(catches, key=lambda c: (weakness(c.test, c.how), known.baseline.cost([c.test]), c.test), default=None)
    proof = evidence.standing_proof(known)
    if best is None or (proof and weakness(proof.tests[-1], proof.how) <= weakness(best.test, best.how)):
        return None
    return _prove(evidence.mutant, best, known)


def cross_check(mutant: str, catches: Sequence[Catch], known: Knowledge) -> Experiment[Finding] | None:
    """Whether those of the first catch's trial fail by the way in which the pass is switched off, if they might."""
    control, pass_ = catches[0].control, known.suite.catalog.pass_of(mutant)
    messages = {catch.test: catch.message for catch in catches if catch.control == control}
    if pass_.real_names:
        return against_made_up_name(pass_, control, messages)
    if not rival_noops(mutant, known):
        return None
    check = against_deletion if pass_.is_rule else against_rivals
    return check(mutant, control, list(messages), known)


def _repeat(mutant: str, control: Control, catchers: Sequence[str]) -> Experiment[Finding]:
    run = yield Trial(Purpose.PROOF, control.tests, frozenset([mutant]))
    passed = (test for test in catchers if test in control.tests and run.passes(test))
    return Finding(
        flaky=dict.fromkeys(passed, f"it failed with {mutant}, and then passed"), repeated=frozenset(catchers)
    )


def _prove(mutant: str, catch: Catch, known: Knowledge) -> Experiment[Finding]:
    """After the search's off and on, once more off and on: for the test alone, or else after those before it."""
    test, sequence = catch.test, catch.control.up_to(catch.test).tests
    # A control from before the mutant's trial does not count as its "on".
    steps = [Step.ON, Step.OFF, Step.ON] if catch.control_came_first else [Step.OFF, Step.ON]
    is_timeout = catch.how is How.TIMEOUT

    def check(tests: Sequence[str], steps: Sequence[Step], fresh: bool = catch.control.fresh) -> Experiment[OffOn]:
        return off_on(proof_trial(mutant, tests, catch.how, fresh), test, steps)

    def holds_after(earlier: tuple[str, ...]) -> Experiment[bool]:
        return (yield from check((*earlier, test), steps)).holds

    is_second_try = len(sequence) > 1
    # A fork is quicker, and its control will tell.
    if is_second_try and (yield from check([test], steps, catch.control.fresh and catch.how.ends_process)).holds:
        return Finding(proof=Proof((test,), catch.how))
    # A second try must not be a flake's second chance.
    strict = [Step.OFF, *steps] if is_second_try and not is_timeout else steps
    checked = yield from check(sequence, strict)
    # Where an earlier test ends the process, the catcher gets its turn without that one.
    while test in checked.last.rest and (fatal := set(checked.last.tests[-1:]).intersection(sequence)):
        sequence = tuple(other for other in sequence if other not in fatal)
        checked = yield from check(sequence, strict)
    if checked.holds:
        # Earlier tests that the catch does not need are dropped, so that the lock's line stays short.
        earlier = sequence[:-1] if is_timeout else (yield from drop_runs(sequence[:-1], holds_after))
        return Finding(proof=Proof((*earlier, test), catch.how))
    is_only_slow = is_timeout and checked.how is None
    flaky = {} if is_only_slow else {test: f"it caught {mutant} once, and not in the proof"}
    return Finding(flaky=flaky, disproved=frozenset([test]))
