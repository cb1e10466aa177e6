"""Verdicts hold behind the tests that come earlier in the suite, at the price of one run of it."""

import random
from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, gate, matrix, random_table

from passcov.decide.search import Depth
from passcov.model.catalog import Mutant
from passcov.model.enums import How, Kind
from passcov.model.gate import GateStatus, Lock, Proof
from passcov.model.trial import Purpose

LEAK = "test_a.py::test_leak"
SLOW_TESTS = {f"test_b.py::test_{number}": Row(seconds=0.3) for number in range(10)}


class TableWithSlots(Table):
    """Each pass also has a mutant `slot`, which takes no part in the all-off trial."""

    def mutants_of(self, name):
        return (*super().mutants_of(name), f"{name}@slot:1")

    def suite(self, jobs, **config):
        suite = super().suite(jobs, **config)
        slots = tuple(Mutant(f"{name}@slot:1", Kind.SLOT, "pipeline.py", 1) for name in self.passes)
        return replace(suite, catalog=replace(suite.catalog, mutants=suite.catalog.mutants + slots))


def long_suite(rows, passes=("p", "q"), kind=Table):
    """A table that has these rows behind `LEAK` and slow tests, so that it is too long to run for each mutant."""
    return kind(passes, {LEAK: Row(), **SLOW_TESTS, **rows})


def with_leaks(table):
    """The table in which the first test takes some catches away, and makes others.

    A table in which a test can end its process gets no leaks, since the tests after that one would lose the first.
    """
    chance = random.Random(table.seed)
    first, *others = table.rows
    rows = dict(table.rows)
    failures = {failure for row in rows.values() for failure in row.catches.values()}
    for test in others:
        if failures.isdisjoint(["crash", "hang"]):
            rows[test] = replace(rows[test], **chance.choice([{}, {"masked_by": first}, {"primed_by": first}]))
        rows[test] = replace(rows[test], hangs_in_fork=False, skips_in_fork=False)
    return replace(table, rows=rows)


@pytest.mark.parametrize("depth", list(Depth))
def test_the_verdicts_are_those_of_the_suite_in_its_order(depth):
    for seed in range(7000, 7120):
        table = with_leaks(random_table(seed))
        for mutant in matrix(TableExecutor(table), depth).all_mutants():
            assert mutant.verdict == table.verdict(mutant.name), (seed, mutant.name)


@pytest.mark.parametrize("with_a_gap", [False, True])
def test_one_run_of_the_suite_confirms_every_catch_and_every_gap(with_a_gap):
    passes = tuple(f"p{number}" for number in range(12))
    caught = passes[1:] if with_a_gap else passes
    rows = {f"test_c.py::test_{name}": catching(name) for name in caught}
    rows["test_c.py::test_weak"] = Row(calls=frozenset(passes[:1]), fires=frozenset(passes[:1]))
    executor = TableExecutor(long_suite(rows, passes))
    verdicts = [found.verdict for found in matrix(executor).passes.values()]
    assert verdicts.count("caught") == len(caught)
    trials = [run.trial for run in executor.runs if run.trial.purpose is not Purpose.BASELINE]
    assert sum(LEAK in trial.tests for trial in trials) == 1


def test_a_mutant_whose_catch_is_masked_gets_the_list_of_the_whole_suite():
    rows = {
        "test_c.py::test_masked": catching("p", masked_by=LEAK),
        "test_c.py::test_primed": catching("p", primed_by=LEAK),
        "test_c.py::test_other": catching("q"),
    }
    found = matrix(TableExecutor(long_suite(rows))).passes["p"]
    assert (found.caught_by, found.proof) == (("test_c.py::test_primed",), (LEAK, "test_c.py::test_primed"))


def test_a_slot_that_a_test_catches_only_behind_an_earlier_one_is_caught():
    weak = Row(calls=frozenset("q"), fires=frozenset("q"))
    rows = {"test_c.py::test_p": catching("p", primed_by=LEAK), "test_c.py::test_q": weak}
    executor = TableExecutor(long_suite(rows, kind=TableWithSlots))
    verdicts = {mutant.name: mutant.verdict for mutant in matrix(executor).all_mutants()}
    assert (verdicts["p@slot:1"], verdicts["q@slot:1"]) == ("caught", "missed")


def test_with_independent_files_only_a_tests_own_file_comes_before_it():
    rows = {"test_c.py::test_first": Row(), "test_c.py::test_it": catching("p", "q")}
    executor = TableExecutor(long_suite(rows), independent_files=True)
    matrix(executor)
    assert [run.trial.tests for run in executor.runs if run.trial.purpose is Purpose.ORDER] == [tuple(rows)]


def test_a_catch_that_the_budget_leaves_unconfirmed_is_unknown():
    table = long_suite({"test_c.py::test_it": catching("p", "q", masked_by=LEAK)})
    found = [matrix(TableExecutor(table), budget=seconds).passes["p"] for seconds in range(1, 60)]
    assert {(one.verdict, one.reason_code) for one in found} == {("unknown", "out-of-time"), ("missed", None)}


def test_the_lock_gets_a_test_that_catches_in_the_suites_order():
    rows = {"test_c.py::test_masked": catching("p", masked_by=LEAK), "test_c.py::test_it": catching("p", seconds=0.2)}
    table = long_suite(rows, ("p",))
    outdated = Lock(dict.fromkeys(["p", "p@unwired"], Proof(("test_c.py::test_masked",), How.ASSERTION)))
    for lock, changed in ((Lock(), ()), (Lock(), ["test_c.py::test_masked"]), (outdated, ())):
        updated = gate(TableExecutor(table), lock, updates=True, changed_tests=frozenset(changed))
        assert {proof.tests for proof in updated.lock.caught.values()} == {("test_c.py::test_it",)}
    assert gate(TableExecutor(table), outdated, full=True).statuses["p"] is GateStatus.MOVED
