"""What a failure means, and the proof of a catch."""

from dataclasses import replace

import pytest
from shorthands import SWITCHED, A, B, C, D, conduct, evidence_of, failed, in_turn, known_from, passed, run_of, steps_of

from passcov.decide import failure
from passcov.decide.evidence import Ran, updated
from passcov.decide.failure import Reading
from passcov.decide.knowledge import Finding, is_in_baseline, with_finding
from passcov.decide.minimize import drop_each, drop_runs
from passcov.decide.proof import Step, next_experiment, off_on, proof_trial
from passcov.model.enums import How
from passcov.model.gate import Proof
from passcov.model.knowledge import Catch, Control, Evidence
from passcov.model.notes import Remark
from passcov.model.outcome import Event, SideEffect
from passcov.model.reason import Flakiness, Reason
from passcov.model.trial import Concurrency, Limits, Patience, Purpose, Trial

KNOWN = known_from(passed(A), passed(B), passed(C), passed(D))
SLOW = known_from(passed(A, 1.0), passed(B, 2.0), passed(C, 3.0), passed(D, 4.0))
ON, OFF = Step.ON, Step.OFF


def catches(test, how=How.ASSERTION):
    return failed(test, how, p=SWITCHED)


@pytest.mark.parametrize(
    ("outcomes", "caused"),
    [
        ([failed(A), catches(B), failed(C), passed(D)], {B, C}),
        ([failed(A, q=SWITCHED)], set()),
        ([passed("", p=SWITCHED), failed(A)], {A}),
        ([passed(""), failed(A)], set()),
        ([failed("a.py")], {"a.py"}),
    ],
)
def test_only_a_failure_after_the_switch_can_be_the_mutants(outcomes, caused):
    assert failure.caused_failures(run_of(*outcomes), "p") == caused


def test_the_control_ends_at_the_last_failure_that_counts():
    known = replace(known_from(passed(A), passed(B), failed(C), passed(D)), flaky=frozenset([D]))
    assert failure.control_for(run_of(failed(A), failed(B), failed(C), failed(D)), True, known) == Control((A, B), True)
    assert failure.control_for(run_of(passed(A), failed(C), failed(D)), True, known) is None
    assert failure.control_for(run_of(failed("a.py"), passed(A)), True, known) == Control((), True)


def test_a_failure_is_a_catch_a_flake_or_to_be_tried_again():
    control = Control((A, B, C, D))
    run = run_of(failed(A), catches(B, How.EXCEPTION), catches(C), catches(D, How.TIMEOUT), limits=Limits({D: 0.01}))
    beside = run_of(passed(A), passed(B), failed(C), passed(D))
    flaky = {A: Reason(Flakiness.FAILED_BEFORE_MUTANT_ACTED, names=("p",))}
    finding = Finding(flaky=flaky, catches=(Catch(B, How.EXCEPTION, control, True),))
    assert failure.read_failures(run, "p", control, beside, KNOWN, True) == Reading(finding, (C,), control)


def test_a_fork_is_no_match_for_a_control_once_forks_have_been_given_up():
    known, control = replace(KNOWN, forks_fail=True), Control((A,))
    forked, fresh = (
        failure.read_failures(run_of(catches(A), fresh=f), "p", control, run_of(passed(A)), known, False)
        for f in (False, True)
    )
    assert (forked, fresh) == (
        Reading(try_again=control),
        Reading(Finding(catches=(Catch(A, How.ASSERTION, control),))),
    )


def elsewhere(answer, failure_=None, known=KNOWN, **options):
    run = run_of(failure_ or failed(D), **options)
    return conduct(failure.find_passing_control(D, Control((D,)), run, known), answer)


def passing_if(holds):
    return lambda trial: [passed(test) if holds(trial) else failed(test) for test in trial.tests]


def test_a_test_that_fails_its_control_is_tried_after_ever_more_earlier_tests():
    found, trials = elsewhere(passing_if(lambda _: False))
    assert found == (None, Finding({D: Reason(Flakiness.PASSED_ONLY_IN_BASELINE)}, stopped_passing={D}))
    assert trials == [
        Trial(Purpose.CONTROL, (D,), concurrency=Concurrency.EXCLUSIVE),
        Trial(Purpose.CONTROL, (C, D)),
        Trial(Purpose.CONTROL, (A, B, C, D)),
        Trial(Purpose.CONTROL, (D,), fresh=True),
        Trial(Purpose.CONTROL, (A, B, C, D), fresh=True),
    ]
    assert elsewhere(passing_if(lambda trial: B in trial.tests))[0] == (Control((A, B, C, D)), Finding())


def test_a_test_that_crashes_in_a_fork_goes_straight_to_a_new_process_and_ends_the_forking():
    found, trials = elsewhere(passing_if(lambda trial: trial.fresh), failed(D, How.CRASH))
    assert (found, len(trials)) == ((Control((D,), True), Finding(forks_fail=True)), 1)


def test_only_the_kinds_of_process_that_are_allowed_are_tried():
    never = passing_if(lambda _: False)
    forks_only = known_from(passed(C), passed(D), isolation="fork")
    assert {trial.fresh for trial in elsewhere(never, known=forks_only)[1]} == {False}
    assert {trial.fresh for trial in elsewhere(never, known=replace(KNOWN, forks_fail=True))[1][1:]} == {True}


def test_a_test_with_new_parameters_runs_after_what_precedes_its_function():
    known, new = known_from(passed(A), passed(f"{B}[1]"), passed(C)), f"{B}[2]"
    experiment = failure.find_passing_control(new, Control((new,)), run_of(), known)
    assert conduct(experiment, passing_if(lambda _: True))[0][0] == Control((A, new))


@pytest.mark.parametrize(
    ("message", "known", "options", "repeats_pass", "is_collision"),
    [
        ("Address already in use", KNOWN, {}, True, True),
        ("File Exists", KNOWN, {}, False, False),
        ("1 != 2", KNOWN, {}, True, False),
        ("1 != 2", known_from(passed(D, does=SideEffect.SPAWNS)), {}, True, True),
        ("busy", known_from(passed(D, does=SideEffect.SHARES)), {}, True, False),
        ("busy", known_from(passed(D), jobs=1), {}, True, False),
        ("busy", KNOWN, {"concurrency": Concurrency.EXCLUSIVE}, True, False),
    ],
)
def test_a_test_that_passes_alone_is_flaky_unless_it_may_have_met_another(
    message, known, options, repeats_pass, is_collision
):
    answers = in_turn([passed(D)], [passed(D)], [passed(D)], [passed(D) if repeats_pass else failed(D)])
    found, trials = elsewhere(answers, failed(D, message=message), known, **options)
    flake = None, Finding({D: Reason(Flakiness.FAILED_CONTROL_ONCE)})
    assert found == ((Control((D,)), Finding(is_collision=True)) if is_collision else flake)
    assert {trial.concurrency for trial in trials} == {Concurrency.EXCLUSIVE}


@pytest.mark.parametrize(
    ("second", "has_varied"),
    [
        (run_of(passed(A), failed(B), failed(C), off="p"), True),
        (run_of(passed(A), failed(B), mutants_by_test=dict.fromkeys((A, B), frozenset("p"))), True),
        (run_of(passed(A), passed(B), off="p"), False),
        (run_of(failed(B), off="p"), False),
        (run_of(passed(C), failed(B), off="p"), False),
        (run_of(passed(A), failed(B), off="q"), False),
        (run_of(passed(A), failed(B), off="p", fresh=True), False),
        (run_of(passed(A), failed(B), off="p", purpose=Purpose.BASELINE), False),
        (run_of(passed(A), failed(B, How.TIMEOUT), off="p"), False),
        (run_of(passed(A), failed(B, message="port in use"), off="p"), False),
    ],
)
def test_a_test_is_flaky_if_it_ends_differently_under_the_same_conditions(second, has_varied):
    before = {key: outcome.failed for key, outcome in failure.endings(run_of(passed(A), passed(B), off="p"), KNOWN)}
    flaky = {B: Reason(Flakiness.VARIED)} if has_varied else {}
    assert failure.variation(second, before, KNOWN) == Finding(flaky)
    assert failure.variation(second, before, replace(KNOWN, flaky=frozenset([B]))) == Finding()


def test_the_way_to_a_test_avoids_those_that_end_the_process():
    evidence = evidence_of(catches={A: How.CRASH, B: How.ASSERTION, D: How.TIMEOUT})
    assert failure.without_fatal_tests(D, Control((A, B, C, D)), evidence) == (B, C, D)


def test_knowledge_and_evidence_only_grow_but_for_what_is_disproved():
    varied = Reason(Flakiness.VARIED)
    known = with_finding(KNOWN, Finding({A: varied}, frozenset([A]), is_collision=True, forks_fail=True))
    known = with_finding(known, Finding({B: varied}))
    assert known == replace(KNOWN, flaky={A, B}, stopped_passing={A}, has_met_collision=True, forks_fail=True)
    start = evidence_of(
        catches={A: How.CRASH, B: How.ASSERTION, C: How.CRASH}, repeated={A}, proof=Proof((B,), How.ASSERTION)
    )
    more = tuple(Catch(test, How.EXCEPTION, Control((test,))) for test in (A, B, D))
    learnt = updated(start, Finding(catches=more, disproved=frozenset([C]), repeated=frozenset([B])))
    hows = {A: How.EXCEPTION, B: How.ASSERTION, D: How.EXCEPTION}
    assert learnt == evidence_of(catches=hows, repeated={A, B}, proof=start.proof)
    assert (learnt.standing_proof(KNOWN), learnt.standing_proof(known)) == (start.proof, None)


def test_evidence_notes_where_the_switch_acted():
    notes = Remark("p", Event.NO_NOOP, "mine"), Remark("q", Event.BLIND, "another's")
    run = run_of(passed(A, p=SWITCHED | Event.FIRED), passed(B, p=SWITCHED), passed(C, p=Event.FIRED), notes=notes)
    after = updated(evidence_of(switched_in={D}), Ran(run))
    assert after == evidence_of(switched_in={A, B, D}, fired_anyway={A}, remarks={Event.NO_NOOP: "mine"})
    assert updated(Evidence("p"), Ran(run_of(passed("", p=SWITCHED), passed(A)))).switched_in == {"", A}


def test_the_baselines_opening_is_a_control_for_a_new_process():
    controls = Control((A, B), True), Control((A, B)), Control((B,), True)
    assert [is_in_baseline(control, KNOWN) for control in controls] == [True, False, False]


@pytest.mark.parametrize(
    ("how", "answers", "holds", "failed_by", "steps"),
    [
        (How.ASSERTION, [[catches(A, How.CRASH)], [passed(A)]], True, How.CRASH, "off on"),
        (How.ASSERTION, [[catches(A)], [failed(A)]], False, How.ASSERTION, "off on"),
        (How.ASSERTION, [[passed(A, p=SWITCHED)]], False, None, "off"),
        (How.ASSERTION, [[failed(A)]], False, None, "off"),
        (How.ASSERTION, [[]], False, None, "off"),
        (How.ASSERTION, [[catches(A, How.TIMEOUT)]], False, None, "off"),
        (How.TIMEOUT, [[catches(A, How.TIMEOUT)], [passed(A)]], True, How.TIMEOUT, "off on"),
    ],
)
def test_the_off_on_check_stops_at_the_first_wrong_step(how, answers, holds, failed_by, steps):
    checked, trials = conduct(off_on(proof_trial("p", [A], how), A, [OFF, ON]), in_turn(*answers))
    assert (checked.holds, checked.how, steps_of(trials), checked.last.trial) == (holds, failed_by, steps, trials[-1])


def test_a_file_that_fails_to_collect_has_its_control_in_a_new_process():
    trial = proof_trial("p", ["a.py"], How.EXCEPTION)
    assert trial == Trial(
        Purpose.PROOF, (), frozenset("p"), concurrency=Concurrency.EXCLUSIVE, patience=Patience.GENEROUS
    )
    checked, trials = conduct(off_on(trial, "a.py", [OFF, ON]), in_turn([failed("a.py")], []))
    assert (checked.holds, trials[1]) == (True, replace(trial, mutants=frozenset(), fresh=True))


def faithful(how=How.ASSERTION, needs=None):
    """The last test catches, after the one that it needs."""

    def answer(trial):
        *earlier, last = trial.tests
        ending = (
            failed(last) if needs and needs not in earlier else catches(last, how) if trial.mutants else passed(last)
        )
        return [*map(passed, earlier), ending]

    return answer


def prove(catch, answer):
    return conduct(next_experiment(Evidence("p", {catch.test: catch}), SLOW), answer)


def test_the_strongest_and_then_the_cheapest_catch_is_proved():
    evidence = evidence_of(catches={A: How.EXCEPTION, D: How.ASSERTION, C: How.ASSERTION})
    finding, trials = conduct(next_experiment(evidence, SLOW), faithful())
    assert (finding, steps_of(trials)) == (Finding(proof=Proof((C,), How.ASSERTION)), "off on")
    assert next_experiment(updated(evidence, finding), SLOW) is None
    assert next_experiment(replace(evidence, proof=Proof((A,), How.EXCEPTION)), SLOW) is not None
    assert next_experiment(evidence, replace(SLOW, flaky=frozenset([A, C, D]))) is None


def test_a_control_that_came_first_does_not_count():
    assert steps_of(prove(Catch(A, How.ASSERTION, Control((A,)), True), faithful())[1]) == "on off on"


@pytest.mark.parametrize(("how", "is_fresh"), [(How.ASSERTION, False), (How.CRASH, True)])
def test_a_catch_is_first_proved_alone_and_in_a_fork(how, is_fresh):
    finding, trials = prove(Catch(B, how, Control((A, B, C), True)), faithful(how))
    assert (finding.proof, {(t.tests, t.fresh) for t in trials}) == (Proof((B,), how), {((B,), is_fresh)})


def test_a_proof_keeps_only_the_earlier_tests_that_it_needs_and_its_second_try_is_stricter():
    finding, trials = prove(Catch(D, How.ASSERTION, Control((A, B, C, D), True)), faithful(needs=B))
    assert finding == Finding(proof=Proof((B, D), How.ASSERTION))
    assert steps_of(trial for trial in trials if trial.tests == (A, B, C, D) and trial.fresh) == "off off on"


def test_a_timeouts_proof_is_not_shortened_since_each_try_takes_a_minute():
    finding, trials = prove(Catch(C, How.TIMEOUT, Control((A, B, C))), faithful(How.TIMEOUT, needs=B))
    assert (finding.proof, steps_of(trials)) == (Proof((A, B, C), How.TIMEOUT), "off off on")


def test_a_proof_goes_round_an_earlier_test_that_ends_the_process():
    def answer(trial):
        return [catches(A, How.CRASH)] if A in trial.tests else faithful(needs=B)(trial)

    assert prove(Catch(C, How.ASSERTION, Control((A, B, C))), answer)[0].proof.tests == (B, C)


@pytest.mark.parametrize(
    ("how", "answers", "is_flaky"),
    [
        (How.ASSERTION, [[passed(A)]], True),
        (How.TIMEOUT, [[passed(A)]], False),
        (How.TIMEOUT, [[catches(A, How.TIMEOUT)], [failed(A)]], True),
    ],
)
def test_a_catch_that_fails_its_proof_is_a_flake_unless_it_was_only_slow(how, answers, is_flaky):
    flaky = {A: Reason(Flakiness.FAILED_THE_PROOF, names=("p",))} if is_flaky else {}
    assert prove(Catch(A, how, Control((A,))), in_turn(*answers))[0] == Finding(flaky, disproved={A})


def test_a_few_cheap_catchers_must_fail_once_more():
    control = Control((A, B))
    few = Evidence("p", {test: Catch(test, How.ASSERTION, control) for test in (A, B)})
    finding, trials = conduct(next_experiment(few, KNOWN), in_turn([catches(A), passed(B)]))
    assert finding == Finding({B: Reason(Flakiness.PASSED_WHEN_REPEATED, names=("p",))}, repeated={A, B})
    assert trials == [Trial(Purpose.PROOF, (A, B), frozenset("p"))]


@pytest.mark.parametrize(
    ("evidence", "is_repeated"),
    [
        (evidence_of(catches=dict.fromkeys([A, B, C], How.ASSERTION)), True),
        (evidence_of(catches=dict.fromkeys([A, B, C, D], How.ASSERTION)), False),
        (evidence_of(catches={A: How.ASSERTION}, repeated={A}), False),
        (evidence_of(catches={A: How.CRASH}), False),
        (Evidence("p", {A: Catch(A, How.ASSERTION, Control((A,), True))}), False),
    ],
)
def test_many_or_costly_catchers_go_straight_to_the_proof(evidence, is_repeated):
    assert next(next_experiment(evidence, KNOWN)).concurrency is (
        Concurrency.SHARED if is_repeated else Concurrency.EXCLUSIVE
    )


def minimized(method, items, needed, *arguments):
    tried = []

    def holds(some):
        tried.append(some)
        return needed <= set(some)
        yield

    return conduct(method(items, holds, *arguments), None)[0], len(tried)


def test_minimizing_keeps_what_is_needed():
    assert minimized(drop_each, range(5), {1, 3}, 1) == ((1, 3), 5)
    assert minimized(drop_each, range(5), set(), 2) == ((3, 4), 3)
    assert minimized(drop_runs, range(64), {40}) == ((40,), 10)
    assert minimized(drop_runs, range(7), {0, 6})[0] == (0, 6)
    assert minimized(drop_runs, [1], {1}) == ((1,), 0)
