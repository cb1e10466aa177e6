"""The gate searches the likeliest tests first, and the whole suite only for a gap."""

from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, gate, random_table

from passcov.decide.likely import is_named_like, nearby_tests, sure_catches
from passcov.model.enums import How, Kind, Verdict
from passcov.model.gate import GateStatus, Lock, Proof
from passcov.model.result import PassResult, Result
from passcov.support.errors import Exit

FILLER = {f"test_other.py::test_{number}": Row(calls={"old", "fold"}) for number in range(20)}
OLD = {"test_a.py::test_first": catching("old")}
LOCK = Lock(dict.fromkeys(["old", "old@unwired"], Proof(tuple(OLD), How.ASSERTION)))


def gated(rows, lock=LOCK, **options):
    """Gates a suite that ends with these rows. Gives what the gate found, and whether it ran the whole suite."""
    executor = TableExecutor(Table(("old", "fold"), OLD | FILLER | rows))
    found = gate(executor, lock, **options)
    return found, any(test in FILLER for run in executor.runs for test in run.tests)


@pytest.mark.parametrize(
    ("test", "changed", "needs_all"),
    [
        ("test_b.py::test_it", True, False),
        ("test_b.py::TestFold::test_it", False, False),
        ("test_b.py::test_it", False, True),
    ],
)
def test_a_new_pass_is_found_among_changed_tests_or_those_named_like_it(test, changed, needs_all):
    found, ran_all = gated({test: catching("fold")}, changed_tests=frozenset([test] if changed else []))
    assert (found.result.passes["fold"].proof, found.exit_code, ran_all) == ((test,), Exit.DONE, needs_all)


def test_a_renamed_test_is_found_beside_the_old_proof():
    lock = Lock({**LOCK.caught, **dict.fromkeys(["fold", "fold@unwired"], Proof(("test_b.py::gone",), How.ASSERTION))})
    found, ran_all = gated({"test_b.py::test_it": catching("fold")}, lock)
    assert (found.statuses["fold"], ran_all) == (GateStatus.MOVED, False)


@pytest.mark.parametrize("changed", [catching("fold", how="exception"), Row(is_red=True), Row(calls={"fold"})])
def test_changed_tests_without_an_assertion_that_catches_leave_it_to_the_whole_suite(changed):
    rows = {"test_b.py::test_changed": changed, "test_c.py::test_it": catching("fold")}
    found, ran_all = gated(rows, changed_tests=frozenset(["test_b.py::test_changed"]), updates=True)
    assert (found.lock.caught["fold"].tests, ran_all) == (("test_c.py::test_it",), True)


def test_a_catch_with_a_guessed_noop_is_not_good_enough_before_the_whole_suite_has_run():
    caught = PassResult(
        name="p", kind=Kind.OFF, where="", verdict=Verdict.CAUGHT, proof=("t::a",), how={"t::a": How.ASSERTION}
    )
    assert list(sure_catches(Result(passes={"p": caught}))) == [caught]
    assert list(sure_catches(Result(passes={"p": replace(caught, noop_is_guess=True)}))) == []


@pytest.mark.parametrize(("is_wired", "status"), [(True, GateStatus.NEW), (False, GateStatus.UNCAUGHT)])
def test_a_mutant_is_searched_for_though_the_proof_of_its_pass_holds(is_wired, status):
    lock = Lock({**LOCK.caught, "fold": Proof(("test_b.py::test_it",), How.ASSERTION)})
    found, _ = gated({"test_b.py::test_it": catching("fold", is_wired=is_wired)}, lock)
    assert (found.statuses["fold"], found.statuses["fold@unwired"]) == (GateStatus.HOLDS, status)


def test_an_update_of_named_passes_leaves_all_other_lines_alone():
    lock = Lock({"old": Proof(("test_a.py::gone",), How.ASSERTION), "removed": LOCK.caught["old"]})
    found, _ = gated({"test_b.py::test_it": catching("fold", is_wired=False)}, lock, names=("fold",), updates=True)
    assert found.lock == Lock({**lock.caught, "fold": Proof(("test_b.py::test_it",), How.ASSERTION)})
    assert found.statuses == {"fold": GateStatus.HOLDS, "fold@unwired": GateStatus.UNCAUGHT}


def test_whatever_tests_come_first_the_gate_finds_what_is_caught():
    for seed in range(9000, 9200):
        table = random_table(seed)
        changed = frozenset(list(table.rows)[seed % 2 :: 2])
        found = gate(TableExecutor(table), Lock(), changed_tests=changed)
        assert {mutant.name: mutant.verdict for mutant in found.result.all_mutants()} == table.verdicts(), table


def test_a_name_is_recognised_in_any_style_unless_it_is_too_short():
    assert is_named_like("tests/test_simplify_cfg.py::test_it", "venom.SimplifyCFGPass")
    assert not is_named_like("tests/test_simplify.py::test_it", "SimplifyCFGPass")
    assert not is_named_like("tests/test_a.py::test_it", "t")


def test_a_mutant_whose_code_was_edited_is_looked_for_beside_the_proof_of_its_old_name():
    suite = TableExecutor(Table(("old", "fold"), OLD | FILLER | {"test_b.py::test_it": catching("fold")})).suite
    edited = replace(suite.catalog.mutant_named["fold"], name="fold@branch:fold:new", kind=Kind.BRANCH)
    lock = Lock({"fold@branch:fold:old": Proof(("test_b.py::test_it",), How.ASSERTION)})
    assert nearby_tests([edited], lock, suite) == {"test_b.py::test_it"}
