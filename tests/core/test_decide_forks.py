"""Which trials get a new process once a test has hung in a fork."""

from dataclasses import replace

import pytest
from shorthands import SWITCHED, A, B, C, failed, known_from, passed, run_of

from passcov.decide.failure import read_failures
from passcov.decide.forks import suspect_hang
from passcov.decide.knowledge import Finding
from passcov.decide.schedule import prepare
from passcov.model.enums import How
from passcov.model.knowledge import Control
from passcov.model.trial import Purpose, Trial

KNOWN = known_from(passed(A), passed(B), passed(C, seconds=60))
A_HANGS = replace(KNOWN, hanging_in_forks=frozenset([A]))


def test_a_hang_without_a_mutant_is_put_down_to_the_fork_unless_only_forks_are_allowed():
    run = run_of(failed(A, How.TIMEOUT), detours={B: ("p",)})
    assert suspect_hang(run, KNOWN) == Finding(hanging_in_forks={A})
    assert suspect_hang(run, known_from(passed(A), isolation="fork")) is None
    assert suspect_hang(run_of(failed(A, How.TIMEOUT), detours={A: ("p",)}), KNOWN) is None


@pytest.mark.parametrize(("tests", "is_fresh"), [((B, C), False), ((A, B), True), (None, True)])
def test_only_a_trial_with_a_test_that_hangs_in_forks_gets_a_new_process(tests, is_fresh):
    assert prepare(Trial(Purpose.SEARCH, tests, frozenset("p")), A_HANGS).fresh is is_fresh


def test_a_later_hang_in_a_fork_is_not_believed():
    hang = failed(B, How.TIMEOUT, p=SWITCHED)
    assert suspect_hang(run_of(hang, off="p"), A_HANGS) == Finding(hanging_in_forks={B})
    assert suspect_hang(run_of(hang, off="p", fresh=True), A_HANGS) is None
    assert suspect_hang(run_of(hang, off="p"), KNOWN) is None
    assert suspect_hang(run_of(failed(B), off="p"), A_HANGS) is None


def test_forks_are_given_up_once_the_waits_for_hangs_cost_more_than_new_processes():
    assert suspect_hang(run_of(failed(C, How.TIMEOUT), off="p"), A_HANGS).forks_fail


def test_a_failure_in_a_fork_is_not_held_against_a_control_that_has_had_a_new_process():
    run, control = run_of(failed(A, How.TIMEOUT, p=SWITCHED), off="p"), Control((A,))
    reading = read_failures(run, "p", control, run_of(passed(A), fresh=True), A_HANGS, control_came_first=False)
    assert (reading.finding.catches, reading.try_again) == ((), control)
