"""What the lines of a trace say, and when a proof may run beside other trials."""

from dataclasses import replace

import pytest
from shorthands import A, B, failed, known_from, passed, run_of, with_pass, with_suite

from passcov.decide.overlap import may_overlap, stands_despite
from passcov.instrument.allowance import Allowance
from passcov.model.enums import How
from passcov.model.outcome import Event, SideEffect
from passcov.model.trial import Concurrency, Purpose
from passcov.protocol.trace import events_in, off_list
from passcov.runners import RUNNERS

KNOWN = known_from(passed(A), passed(B, does=SideEffect.SPAWNS))
TRACED = with_pass(KNOWN, sites=(), spec={"find": (), "names": ("p",), "trace": True, "unwired": True}).suite.catalog


@pytest.mark.parametrize(
    ("line", "off", "events"),
    [
        ("called p", "", {("p", Event.REACHED), ("p", Event.DIRECT)}),
        ("called p@unwired", "", {("p", Event.REACHED), ("p@unwired", Event.REACHED), ("p", Event.WIRED)}),
        ("fired p\r", "", {("p", Event.REACHED), ("p", Event.FIRED), ("p", Event.DIRECT)}),
        ("skipped p", "p", {("p", Event.SWITCHED)}),
        ("skipped p", "p@unwired", {("p@unwired", Event.SWITCHED)}),
        ("skipped p", "", set()),
        ("called p", "p", {("p", Event.RAN_WHILE_OFF)}),
        ("called p", "p@unwired", set()),
        ("timed p", "", set()),
        ("called stranger", "", set()),
    ],
)
def test_a_line_speaks_only_of_the_mutants_that_it_concerns(line, off, events):
    assert set(events_in(line, TRACED, lambda name: name == off, is_watched=not off)) == events


def test_only_traced_passes_are_named_to_the_compiler():
    assert off_list(["p@unwired", "q"], TRACED) == "p@unwired"


def proof(outcome, off="p"):
    return run_of(outcome, off=off, purpose=Purpose.PROOF, concurrency=Concurrency.EXCLUSIVE)


def test_a_proof_overlaps_only_where_its_tests_share_nothing_and_none_has_varied():
    assert may_overlap(proof(failed(A)).trial, KNOWN)
    assert not may_overlap(proof(failed(B)).trial, KNOWN)
    assert not may_overlap(proof(failed(A)).trial, replace(KNOWN, flaky={B: "it varied"}))


@pytest.mark.parametrize(
    ("run", "stands"),
    [
        (proof(failed(A)), True),
        (proof(passed(A), off=""), True),
        (proof(failed(A), off=""), False),
        (proof(failed(A, How.TIMEOUT)), False),
        (proof(failed(A, How.EXCEPTION, "OSError: Address already in use")), False),
    ],
)
def test_a_failure_that_a_neighbour_may_have_caused_is_tried_again_alone(run, stands):
    assert stands_despite(run, [run_of(passed(B)).trial], KNOWN) == stands
    assert stands_despite(run, [], KNOWN)


def test_a_lit_test_may_collide_with_itself():
    under_lit = with_suite(KNOWN, runner=RUNNERS["lit"])
    assert [stands_despite(proof(failed(A)), [run_of(passed(t)).trial], under_lit) for t in (A, B)] == [False, True]


def test_looking_at_irs_stops_only_for_many_large_looks_in_one_test():
    pass_, allowance = KNOWN.suite.catalog.pass_named["p"], Allowance()
    for test in range(100):
        allowance.charge(pass_, test, objects=10**6)
    for _ in range(1000):
        allowance.charge(pass_, 100, objects=10)
    assert not allowance.is_spent(pass_)
    allowance.charge(pass_, 100, objects=10**6)
    assert allowance.is_spent(pass_)


def test_a_few_looks_at_a_huge_ir_in_one_test_spend_the_allowance_too():
    pass_, allowance = KNOWN.suite.catalog.pass_named["p"], Allowance()
    for _ in range(2):
        allowance.charge(pass_, 0, objects=10**6)
    assert not allowance.is_spent(pass_)
    allowance.charge(pass_, 0, objects=10**6)
    assert allowance.is_spent(pass_)
