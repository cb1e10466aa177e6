"""The gate's rules, and its second proof of each line of the lock."""

from dataclasses import replace

import pytest
from shorthands import (
    SWITCHED,
    A,
    B,
    C,
    conduct,
    failed,
    in_turn,
    known_from,
    passed,
    run_of,
    with_collection,
    with_noop,
    with_pass,
    with_suite,
)

from passcov.decide.gate import rule, update
from passcov.decide.recheck import GateOptions, careful_baseline, locked_baselines, needless_skips, recheck
from passcov.engine.gate import gate_of
from passcov.model.enums import How, Kind, Verdict
from passcov.model.gate import GateStatus, Lock, Proof
from passcov.model.noop import Basis
from passcov.model.outcome import Event, SideEffect, Status
from passcov.model.result import PassResult, Result
from passcov.model.shard import Shard
from passcov.model.trial import Concurrency, Purpose, Trial, WatchLevel
from passcov.report.reasons import sentence
from passcov.report.result import rechecked_result
from passcov.runners import RUNNERS

KNOWN = known_from(passed(A), passed(B), passed(C))
SUITE = KNOWN.suite
BY_A, BY_B, WEAK = Proof((A,), How.ASSERTION), Proof((B,), How.ASSERTION), Proof((A,), How.CRASH)
LOCKED, GAP, OTHER = Lock({"p": BY_A}), Lock(gaps={"p": "old"}), Lock(gaps={"q": "old"})


def judged(found, name="p", reason_code=None):
    """`found` is a proof or a verdict."""
    result = PassResult(name=name, kind=Kind.OFF, where="compiler.py:1", verdict=found, reason_code=reason_code)
    if isinstance(found, Proof):
        return replace(
            result,
            verdict=Verdict.CAUGHT,
            caught_by=found.tests[-1:],
            how={found.tests[-1]: found.how},
            proof=found.tests,
        )
    return result


def ruled(found, lock):
    return rule(Result(passes={"p": judged(found)} if found else {}), lock, ["p"], {"p", "q"})


@pytest.mark.parametrize(
    ("found", "lock", "status", "code"),
    [
        (BY_A, LOCKED, "HOLDS", 0),
        (BY_A, Lock(), "HOLDS", 0),
        (WEAK, Lock({"p": WEAK}), "HOLDS", 0),
        (BY_B, LOCKED, "MOVED", 0),
        (BY_A, OTHER, "NEW", 0),
        (BY_A, GAP, "CLOSED", 0),
        (Verdict.MISSED, GAP, "ACCEPTED", 0),
        (None, GAP, "ACCEPTED", 0),
        (WEAK, LOCKED, "WEAKER", 1),
        (Verdict.NEVER_CALLED, LOCKED, "UNCAUGHT", 1),
        (Verdict.UNKNOWN, LOCKED, "UNKNOWN", 3),
        (None, LOCKED, "UNKNOWN", 3),
    ],
)
def test_how_a_mutant_stands_against_the_lock(found, lock, status, code):
    gate = ruled(found, lock)
    assert (gate.statuses, gate.exit_code, gate.lock) == ({"p": GateStatus[status]}, code, lock)


@pytest.mark.parametrize(
    ("found", "lock", "accept", "new_lock", "change"),
    [
        (BY_A, LOCKED, None, LOCKED, None),
        (BY_B, LOCKED, None, Lock({"p": BY_B}), f"replaced p: {B} (assertion)"),
        (Proof((A, C, B), How.CRASH), Lock(), None, Lock({"p": Proof((A, C, B), How.CRASH)}), f"added p: {B} (crash)"),
        (BY_A, GAP, None, LOCKED, f"closed the gap of p: {A} (assertion)"),
        (Verdict.MISSED, GAP, "new", GAP, None),
        (WEAK, LOCKED, None, LOCKED, None),
        (WEAK, LOCKED, "new", Lock({"p": WEAK}), f"replaced p: {A} (crash)"),
        (Verdict.MISSED, LOCKED, None, LOCKED, None),
        (Verdict.MISSED, LOCKED, "new", Lock(gaps={"p": "new"}), "accepted p as a gap"),
        (Verdict.UNKNOWN, Lock(), "new", Lock(gaps={"p": "new"}), "accepted p as a gap"),
    ],
)
def test_an_update_gives_nothing_up_without_accept(found, lock, accept, new_lock, change):
    before = ruled(found, lock)
    gate, changes = update(before, accept)
    assert (gate.lock, tuple(map(sentence, changes)), gate.result) == (
        new_lock,
        (change,) if change else (),
        before.result,
    )
    assert gate.statuses == ruled(found, new_lock).statuses


def test_what_is_no_longer_found_is_dropped_and_only_a_lost_pass_fails():
    gate = ruled(BY_A, Lock({"p": BY_A, "gone": BY_A}, {"p@guard:f:1": "old"}))
    assert gate.statuses == {"p": GateStatus.HOLDS, "gone": GateStatus.GONE, "p@guard:f:1": GateStatus.STALE}
    updated, changes = update(gate, None)
    assert (updated.lock, updated.exit_code, sentence(changes[0])) == (
        LOCKED,
        0,
        "dropped gone, which is no longer found",
    )


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["q@unwired"]),
        ({"full": True}, ["p@unwired", "q@unwired"]),
        ({"updates": True}, ["p@unwired", "q", "q@unwired"]),
    ],
)
def test_what_the_gate_searches_for(options, names):
    rechecked = {"p": judged(BY_A), "q": judged(Verdict.UNKNOWN, "q")}
    left = GateOptions(Lock(gaps={"p@unwired": "old"}), **options).left_open(SUITE.catalog, rechecked)
    assert [mutant.name for mutant in left] == names


def test_a_lines_tests_and_its_idle_test_each_get_a_baseline():
    trials = locked_baselines([Proof((A, B), How.CRASH, idle=C), Proof(("a.py",), How.CRASH), Proof((C,), How.CRASH)])
    assert [trial.tests for trial in trials.values()] == [(A, B), (C,), ()]
    assert trials[A, B] == Trial(Purpose.BASELINE, (A, B), shares_cores=True)


def test_a_locked_test_that_fails_its_baseline_gets_another_alone():
    run = run_of(passed(C), passed(A), failed(B))
    careful = replace(run.trial, fresh=True, watch_level=WatchLevel.STRUCTURE, concurrency=Concurrency.EXCLUSIVE)
    assert careful_baseline(run) == careful
    assert not any(map(careful_baseline, (run_of(failed(A), passed(B)), run_of(), run_of(rest=(A,)))))


def rechecked(*answers, proof=BY_A, control=(passed(A),), known=KNOWN):  # noqa: B008 (frozen)
    experiment = recheck("p", proof, control and run_of(*control), known)
    found, trials = conduct(experiment, in_turn(*([answer] for answer in answers)))
    result = found and rechecked_result(SUITE.catalog.mutant_named["p"], found, known)
    return result and (result.how or result.reason), [trial.concurrency.name for trial in trials]


def test_beside_other_trials_only_an_assertion_counts():
    asserts, crashes = failed(A, p=SWITCHED), failed(A, How.CRASH, p=SWITCHED)
    assert rechecked(asserts, passed(A)) == ({A: "assertion"}, ["SHARED"] * 2)
    twice = ["SHARED"] * 2 + ["EXCLUSIVE"] * 2
    assert rechecked(crashes, passed(A), asserts, passed(A)) == ({A: "assertion"}, twice)
    assert rechecked(crashes, passed(A), crashes, passed(A)) == (None, twice)
    assert rechecked(crashes, passed(A), proof=WEAK) == ({A: "crash"}, ["EXCLUSIVE"] * 2)


def test_a_locked_test_that_goes_on_failing_with_the_pass_on_proves_nothing():
    assert rechecked(*[failed(A, p=SWITCHED), failed(A)] * 2)[0] is None


@pytest.mark.parametrize(
    "hazard",
    [
        {"control": [passed(A, does=SideEffect.SHARES)]},
        {"control": [passed(A, does=SideEffect.RUNS_PROGRAM)]},
        {"known": with_pass(KNOWN, sites=())},
        {"known": with_suite(KNOWN, runner=RUNNERS["lit"])},
        {"known": replace(KNOWN, baseline=replace(KNOWN.baseline, watch_level=WatchLevel.STRUCTURE))},
    ],
)
def test_a_locked_test_runs_alone_unless_it_was_seen_to_keep_to_itself(hazard):
    assert rechecked(failed(A, p=SWITCHED), passed(A), **hazard) == ({A: "assertion"}, ["EXCLUSIVE"] * 2)
    assert rechecked(failed(A, p=SWITCHED), failed(A), **hazard)[0] is None


def test_a_guessed_no_op_needs_an_assertion_and_a_refuted_one_proves_nothing():
    guessed, refuted = with_noop(KNOWN, basis=Basis.GUESS), with_noop(KNOWN, basis=Basis.REFUTED, refuted_by=B)
    assert rechecked(failed(A, p=SWITCHED), passed(A), known=guessed)[0] == {A: "assertion"}
    assert rechecked(failed(A, How.CRASH, p=SWITCHED), passed(A), proof=WEAK, known=guessed)[0] is None
    assert rechecked(known=refuted) == (None, [])


@pytest.mark.parametrize("doubt", [Event.ODD_NOOP, Event.NO_NOOP])
def test_a_failure_on_a_doubtful_no_op_proves_nothing(doubt):
    assert rechecked(failed(A, p=SWITCHED | doubt), passed(A), proof=WEAK)[0] is None


def test_a_locked_test_that_is_red_gone_or_skipped():
    skipped, reason = passed(A, status=Status.SKIPPED), f"its locked test is skipped here: {A} (skip)"
    assert [rechecked(control=control) for control in ([failed(A)], [passed(B)], None)] == [(None, [])] * 3
    assert rechecked(skipped, proof=WEAK, control=[skipped])[0] == reason
    assert rechecked(control=None, known=with_collection(KNOWN, files=(passed("a.py", status=Status.SKIPPED),))) == (
        reason,
        [],
    )
    assert rechecked(known=with_collection(KNOWN, files=(failed("a.py"),))) == (None, [])


def test_a_line_that_holds_is_a_verdict_without_calls():
    proof = Proof((C, B, A), How.ASSERTION)
    experiment = recheck("p", proof, run_of(passed(A)), KNOWN)
    earlier = [passed(C), passed(B)]
    found, (trial, _) = conduct(experiment, in_turn([*earlier, failed(A, p=SWITCHED)], [*earlier, passed(A)]))
    result = rechecked_result(SUITE.catalog.mutant_named["p"], found, KNOWN)
    assert (
        vars(result).items() <= vars(replace(judged(proof), called_in=None, fired_in=None, idle_catchers=(A,))).items()
    )
    assert (trial.tests, trial.mutants) == (proof.tests, {"p"})


def test_the_search_overrules_a_recheck_only_to_replace_unknown_by_caught():
    skipped = judged(Verdict.UNKNOWN, "q")
    for found, verdict in ((BY_B, "caught"), (Verdict.MISSED, "unknown")):
        searched = Result(passes={"p": judged(BY_B), "q": judged(found, "q")}, red=(C,))
        result = gate_of(GateOptions(Lock()), {"p": judged(BY_A), "q": skipped}, searched, SUITE).result
        assert (result.passes["p"].proof, result.passes["q"].verdict) == ((A,), verdict)
        assert (result.red, result.complete, result.cut_short) == ((C,), False, True)


def test_what_was_not_tried_is_unknown_and_what_was_not_finished_is_never_accepted():
    options = GateOptions(Lock(gaps={"p@unwired": "old"}), shard=Shard(1, 2), updates=True, accept="new")
    gate = gate_of(options, {"p": judged(Verdict.UNKNOWN, reason_code="out-of-time")}, None, SUITE)
    (untried,) = gate.result.passes["p"].mutants
    assert (untried.verdict, untried.reason) == ("unknown", "a known gap, which was not tried")
    assert (gate.lock, gate.exit_code, gate.result.order) == (options.lock, 3, ("p", "q"))


@pytest.mark.parametrize(("found", "code"), [(Verdict.MISSED, 1), (Verdict.UNKNOWN, 3), (BY_A, 0)])
def test_an_update_of_a_named_pass_succeeds_only_if_it_closes_the_gap(found, code):
    options = GateOptions(Lock(gaps={"p": "old", "p@unwired": "old", "q": "old"}), updates=True, names=("p@unwired",))
    unwired = replace(judged(found, "p@unwired"), kind=Kind.UNWIRED)
    gate = gate_of(options, {"p": judged(Verdict.MISSED), "p@unwired": unwired}, None, SUITE)
    assert gate.exit_code == code
    assert ("p@unwired" in gate.lock.gaps) == bool(code)
    assert {"p", "q"} <= gate.lock.gaps.keys()


def test_locked_tests_that_skip_share_one_new_process_and_only_those_that_end_otherwise_there_get_their_own():
    def skips(test, mark="skip: no server"):
        return replace(passed(test, status=Status.SKIPPED), skipped_itself=True, mark=mark)

    controls = [run_of(skips(test)) for test in (A, B, C)]
    found, trials = conduct(needless_skips(controls), in_turn([skips(A), passed(B), skips(C, "skip: later")]))
    assert (found, [(trial.tests, trial.fresh) for trial in trials]) == ({B, C}, [((A, B, C), True)])
    assert [bool(careful_baseline(control, found)) for control in controls] == [False, True, True]
