"""Which mutants fail a session as a whole."""

from shorthands import FIRES, A, B, conduct, evidence_of, failed, known_from, passed, with_collection

from passcov.decide.session_end import failures_at_end
from passcov.model.notes import SessionEnded
from passcov.model.reason import Doubt
from passcov.model.trial import TrialRun

PLAIN = known_from(passed(A, p=FIRES, q=FIRES), passed(B))
CHECKED = with_collection(PLAIN, end_checks=("conftest.py",))


def uncaught(*names, **fields):
    return {name: evidence_of(name, switched_in={A}, **fields) for name in names}


def sessions(code_with):
    """Answers each trial with passing tests, and the exit code for its mutants."""
    return lambda trial: TrialRun(trial, {A: passed(A), B: passed(B)}, notes=(SessionEnded(code_with(trial.mutants)),))


def test_the_mutant_that_fails_the_session_is_found_among_the_others():
    failures, trials = conduct(failures_at_end(uncaught("p", "q"), CHECKED), sessions(lambda off: 7 * ("q" in off)))
    assert list(failures) == ["q"]
    assert (failures["q"].code, failures["q"].detail) == (Doubt.SESSION_FAILS, "7")
    assert all(trial.fresh and trial.tests == (A, B) for trial in trials)


def test_a_finer_mutant_is_not_hidden_behind_its_pass():
    answer = sessions(lambda off: int(off == {"p@unwired"}))
    assert list(conduct(failures_at_end(uncaught("p", "p@unwired"), CHECKED), answer)[0]) == ["p@unwired"]


def test_a_session_that_fails_with_every_pass_on_costs_one_control():
    failures, trials = conduct(failures_at_end(uncaught("p", session_passed=False), CHECKED), sessions(lambda _: 1))
    assert (failures, [trial.mutants for trial in trials]) == ({}, [frozenset()])


def test_nothing_runs_where_the_end_has_been_seen_or_can_tell_nothing():
    with_red_test = with_collection(known_from(passed(A, p=FIRES), failed(B)), end_checks=("conftest.py",))
    for evidence, known in [
        (uncaught("p", "p@unwired", session_passed=True), CHECKED),
        (uncaught("p"), PLAIN),
        (uncaught("p"), with_red_test),
    ]:
        assert conduct(failures_at_end(evidence, known), sessions(lambda _: 1)) == ({}, [])
