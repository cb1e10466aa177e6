"""Which catchers are idle."""

from dataclasses import replace

import pytest
from shorthands import (
    FIRES,
    IDLE,
    SWITCHED,
    A,
    B,
    C,
    conduct,
    evidence_of,
    failed,
    in_turn,
    known_from,
    passed,
    with_suite,
)

from passcov.decide.evidence import updated
from passcov.decide.idle_catchers import idle_check, is_idle_catch
from passcov.decide.search import Depth, is_satisfied
from passcov.model.enums import How, Kind
from passcov.model.outcome import Event
from passcov.runners import RUNNERS

CAUGHT_BY_B = evidence_of(catches={B: How.ASSERTION})
AFTER_A_FIRING = known_from(passed(A, p=FIRES), passed(B, p=IDLE), passed(C, p=IDLE))


@pytest.mark.parametrize(
    ("seen", "is_idle"), [(IDLE, True), (FIRES, False), (IDLE | Event.BLIND, False), (IDLE | Event.RAISED, False)]
)
def test_a_catcher_is_idle_only_where_the_pass_is_seen_to_do_nothing(seen, is_idle):
    known = known_from(passed(B, p=seen), passed(C, p=FIRES))
    assert idle_check(CAUGHT_BY_B, known) is None
    assert is_idle_catch(B, CAUGHT_BY_B, known) == is_idle


def test_any_test_may_read_what_fired_at_import():
    known = known_from(passed(B, p=IDLE), files=(passed("other.py", p=FIRES),))
    assert not is_idle_catch(B, CAUGHT_BY_B, known)


def test_a_guard_has_no_idle_catchers():
    known = known_from(passed(B, p=IDLE))
    catalog = known.suite.catalog
    guards = tuple(replace(mutant, kind=Kind.GUARD) for mutant in catalog.mutants)
    assert not is_idle_catch(B, CAUGHT_BY_B, with_suite(known, catalog=replace(catalog, mutants=guards)))


@pytest.mark.parametrize(
    ("runs", "is_idle"),
    [
        ([[passed(B, p=IDLE)], [failed(B, p=SWITCHED)]], True),
        ([[passed(B, p=FIRES)]], False),
        ([[failed(B, p=IDLE)]], False),
        ([[passed(B, p=IDLE)], [passed(B, p=SWITCHED)]], False),
    ],
    ids=["the same alone", "fires alone", "fails alone", "catches nothing alone"],
)
def test_after_a_firing_a_catcher_is_tried_without_it(runs, is_idle):
    assert not is_idle_catch(B, CAUGHT_BY_B, AFTER_A_FIRING)
    finding, _ = conduct(idle_check(CAUGHT_BY_B, AFTER_A_FIRING), in_turn(*runs))
    evidence = updated(CAUGHT_BY_B, finding)
    assert is_idle_catch(B, evidence, AFTER_A_FIRING) == is_idle
    assert idle_check(evidence, AFTER_A_FIRING) is None


def test_one_that_fires_alone_leaves_those_after_it_for_another_round():
    evidence = evidence_of(catches={B: How.ASSERTION, C: How.ASSERTION})
    finding, _ = conduct(idle_check(evidence, AFTER_A_FIRING), in_turn([passed(B, p=FIRES), passed(C, p=IDLE)]))
    assert next(idle_check(updated(evidence, finding), AFTER_A_FIRING)).tests == (C,)


@pytest.mark.parametrize("runner", ["lit", "command"])
def test_a_test_with_its_own_process_needs_no_second_look(runner):
    assert is_idle_catch(B, CAUGHT_BY_B, with_suite(AFTER_A_FIRING, runner=RUNNERS[runner]))


def test_the_search_for_a_lock_goes_on_after_an_idle_catcher():
    assert not is_satisfied(CAUGHT_BY_B, AFTER_A_FIRING, Depth.ASSERTION)
    assert is_satisfied(evidence_of(catches={A: How.ASSERTION}), AFTER_A_FIRING, Depth.ASSERTION)
