"""The experiments that hold a no-op, a switch and a trial to what passcov assumes of them."""

from dataclasses import replace

import pytest
from shorthands import (
    FIRES,
    IDLE,
    A,
    B,
    C,
    conduct,
    evidence_of,
    failed,
    known_from,
    passed,
    run_of,
    with_noop,
    with_pass,
)

from passcov.decide.failure import unexpected_failures, with_losses
from passcov.decide.idle_tests import idle_tests_for
from passcov.decide.knowledge import with_finding
from passcov.decide.noop_check import against_rivals, settle, unsettled
from passcov.decide.switch_check import (
    MADE_UP_NAME,
    against_made_up_name,
    prove_switch,
    switches_with_a_proof,
    unproved_switches,
)
from passcov.model.enums import How
from passcov.model.gate import Proof
from passcov.model.knowledge import Control
from passcov.model.noop import FALSE, INPUT, NONE, Basis, Field
from passcov.model.notes import Remark, Returned
from passcov.model.outcome import Event, Status
from passcov.model.trial import Purpose

KNOWN = known_from(passed(A, p=IDLE | Event.IDLE), passed(B, p=FIRES), passed(C))
KEY = "p", "p"


def failing(by_shape):
    """Answers each trial by its no-op: the tests that then fail, and how."""

    def answer(trial):
        hows = by_shape.get(trial.noops[KEY].shape if trial.mutants else "control", {})
        return [failed(test, hows[test]) if test in hows else passed(test) for test in trial.tests]

    return answer


@pytest.mark.parametrize(
    ("noop", "failures", "expected", "trials"),
    [
        ({"basis": Basis.UNCHECKED}, {INPUT: {B: How.ASSERTION}}, (INPUT, "IDLE_CALLS", ()), 1),
        ({"basis": Basis.UNCHECKED, "fallbacks": (NONE,)}, {}, (INPUT, "IDLE_CALLS", ()), 1),
        ({"basis": Basis.UNCHECKED, "fallbacks": (NONE,)}, {INPUT: {A: How.ASSERTION}}, (NONE, "IDLE_CALLS", ()), 2),
        ({"basis": Basis.UNCHECKED}, {INPUT: {A: How.ASSERTION}}, (INPUT, "REFUTED", ()), 2),
        ({"basis": Basis.UNCHECKED}, {INPUT: {A: How.CRASH}, "control": {A: How.CRASH}}, (INPUT, "GUESS", ()), 2),
        ({"basis": Basis.GUESS, "rivals": (NONE, FALSE)}, {INPUT: {B: How.EXCEPTION}}, (NONE, "GUESS", (FALSE,)), 3),
    ],
)
def test_the_no_op_that_keeps_idle_tests_green_and_breaks_the_fewest_others_wins(noop, failures, expected, trials):
    known = with_noop(KNOWN, **noop)
    found, ran = conduct(settle(KEY, known), failing(failures))
    assert ((found.shape, found.basis.name, found.rivals), len(ran)) == (expected, trials)
    assert (unsettled(["p", "p@unwired", "q"], known), ran[0].tests) == ([KEY], (A, B))


def test_a_no_op_that_idle_calls_agree_on_costs_no_trial():
    assert unsettled(["p"], with_noop(KNOWN, basis=Basis.IDLE_CALLS)) == []
    assert unsettled(["p@guard:f:1"], with_noop(KNOWN, basis=Basis.UNCHECKED)) == []


def test_a_catch_must_hold_with_every_likely_no_op():
    experiment = against_rivals("p", Control((A, B)), [A, B], with_noop(KNOWN, rivals=(NONE,)))
    finding, _ = conduct(experiment, failing({NONE: {B: How.ASSERTION}}))
    assert (set(finding.spurious), finding.cross_checked) == ({A}, {A, B})


@pytest.mark.parametrize(("proof", "idle"), [((B,), {"p": A}), ((A, B), {})])
def test_the_lock_names_an_idle_test_where_the_proof_would_teach_another_no_op(proof, idle):
    notes = Returned("p", "p", Field(FALSE), idle=True), Returned("p", "p", Field(ir=INPUT), idle=False)
    known = known_from(*KNOWN.baseline.outcomes.values(), notes=notes)
    assert idle_tests_for({"p": Proof(proof, How.ASSERTION)}, known) == idle
    assert idle_tests_for({"p": Proof(proof, How.ASSERTION)}, known_from(passed(B, p=FIRES), notes=notes[1:])) == {}


NAMED = with_pass(KNOWN, sites=(), spec={"names": ("p",), "switch": "a:b"}, real_names=("p", "other"))
PASS = NAMED.suite.catalog.passes[0]


def by_name(messages):
    def answer(trial):
        message = messages.get(trial.switch_as)
        return [failed(test, message=message) if message and test == A else passed(test) for test in trial.tests]

    return answer


@pytest.mark.parametrize(
    ("messages", "spurious"),
    [
        ({}, set()),
        ({MADE_UP_NAME: "wrong output"}, set()),
        ({MADE_UP_NAME: f"no flag {MADE_UP_NAME} at 2"}, set()),
        ({MADE_UP_NAME: f"no flag {MADE_UP_NAME} at 2", "other": "no flag other"}, {A}),
    ],
)
def test_a_failure_that_every_name_causes_proves_nothing(messages, spurious):
    finding, _ = conduct(against_made_up_name(PASS, Control((A,)), {A: "no flag p at 1"}), by_name(messages))
    assert set(finding.spurious) == spurious


@pytest.mark.parametrize(("name", "works"), [(MADE_UP_NAME, True), ("other", True), ("p", False)])
def test_a_switch_works_if_any_name_changes_a_test(name, works):
    evidence = {"p": evidence_of(switched_in={A})}
    finding, _ = conduct(prove_switch(PASS, evidence, NAMED), by_name({name: "fails"}))
    assert unproved_switches(evidence, with_finding(NAMED, finding)) == ([] if works else [PASS])


def test_a_switch_that_refuses_a_made_up_name_or_is_caught_works():
    refusal = run_of(passed(A), notes=(Remark("p", Event.SWITCHED, "no such pass"),))
    caught = evidence_of(catches={A: How.ASSERTION}, proof=Proof((A,), How.ASSERTION))
    assert conduct(prove_switch(PASS, {}, NAMED), lambda _: refusal)[0] == switches_with_a_proof({"p": caught}, NAMED)
    assert switches_with_a_proof({"p": caught}, NAMED).working_switches == {PASS.spec}


def test_a_test_that_a_trial_skips_or_does_not_find_has_not_passed():
    run = replace(run_of(passed(A, status=Status.SKIPPED), passed(C)), stand_ins={B: []})
    assert [outcome.test for outcome in unexpected_failures(with_losses(run, KNOWN), KNOWN)] == [A, B]
    always_skipped = known_from(passed(A, status=Status.SKIPPED), passed(C))
    assert with_losses(run, always_skipped) == run
    experiment = run_of(passed(A, status=Status.SKIPPED), purpose=Purpose.EXPERIMENT)
    assert with_losses(experiment, KNOWN) == experiment
