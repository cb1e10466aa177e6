"""What holds of the engine on any suite, shown on thousands of simulated ones."""

import random
import re
from collections import defaultdict
from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, gate, matrix, part_of_baseline, random_table

from passcov.decide.merge import merge
from passcov.decide.search import Depth
from passcov.model.gate import GateStatus, Lock
from passcov.model.notes import Detour
from passcov.model.outcome import Event, Outcome, Status
from passcov.model.shard import Shard
from passcov.model.trial import Purpose
from passcov.runners import file_of
from passcov.support.errors import Exit


def slow_seeds(*seeds):
    """More seeds for a property, which only `make test-slow` tries."""
    return [pytest.param(seed, marks=pytest.mark.slow) for seed in seeds]


def tables(first, count, flakiness=0.0):
    """The random tables of so many seeds, from the `first` on."""
    return (random_table(seed, flakiness) for seed in range(first, first + count))


def verdicts(result):
    return {mutant.name: mutant.verdict for mutant in result.all_mutants()}


def has_the_tables_catchers(result, table):
    found = {mutant.name: mutant.how.keys() for mutant in result.all_mutants()}
    return found == {name: table.catchers(name).keys() for name in table.verdicts()}


def with_each_row(table, change):
    """The table with what `change` makes of each row."""
    return replace(table, rows={test: change(row) for test, row in table.rows.items()})


def blind_to_p0(row):
    return replace(row, catches={name: failure for name, failure in row.catches.items() if name != "p0"})


def needs_another_file(table):
    """Whether some test needs an earlier one that is not in its own file."""
    return any(file_of(row.needs) != file_of(test) for test, row in table.rows.items() if row.needs)


def seen_to_vary(runs):
    """The tests that both passed and failed after the same tests, with the same mutants, in one kind of process."""
    endings = defaultdict(set)
    for run in runs:
        trial = run.trial
        if trial.purpose is Purpose.BASELINE or trial.detours:
            continue
        conditions = (trial.fresh, trial.watch)
        for test in run.tests:
            conditions += (test, trial.mutants_by_test.get(test, trial.mutants))
            if run.outcomes[test].how != "timeout":
                endings[test, conditions].add(run.passes(test))
    return {test for (test, _), passed in endings.items() if passed == {True, False}}


def assert_is_exact(result, table):
    """Holds the result of a search for all catchers against the truth."""
    assert verdicts(result) == table.verdicts(), table
    assert (result.flaky, set(result.red)) == ((), table.red_tests()), table
    assert has_the_tables_catchers(result, table), table


@pytest.mark.parametrize("first", range(0, 700, 175))
def test_the_search_ends_and_its_catchers_are_the_tables(first):
    for table in tables(first, 175):
        assert_is_exact(matrix(TableExecutor(table)), table)


def test_a_runners_own_timeout_is_a_catch_and_no_reason_to_try_for_ever():
    row = catching("p", how="own timeout")
    executor = TableExecutor(Table(("p",), {"t.py::test": row}), timeout=30)
    assert matrix(executor).passes["p"].how == {"t.py::test": "timeout"}
    assert len(executor.runs) < 10


@pytest.mark.parametrize("first", [1000, *slow_seeds(1100, 1200)])
def test_the_verdicts_are_the_same_at_every_depth_job_count_and_sharding(first):
    for table in tables(first, 100):
        chance = random.Random(table.seed)
        expected = table.verdicts()
        for depth in Depth:
            result = matrix(TableExecutor(table, chance.choice([1, 3, 64])), depth)
            assert verdicts(result) == expected, (depth, table)
            if depth is Depth.ALL:
                assert_is_exact(result, table)
        total = chance.choice([2, 3])
        shards = {str(n): matrix(TableExecutor(table), shard=Shard(n, total)) for n in range(1, total + 1)}
        merged = merge(shards)
        assert (verdicts(merged), merged.complete) == (expected, True), table


@pytest.mark.parametrize("first", [1300, 1450])
def test_a_baseline_in_parts_gives_the_same_result_and_is_not_taken_again(first):
    for table in tables(first, 150):
        total = random.Random(table.seed).choice([1, 2, 5])
        parts = [part_of_baseline(TableExecutor(table), Shard(n, total))[0] for n in range(1, total + 1)]
        assert [test for part in parts for test in part.outcomes] == list(table.rows)
        executor = TableExecutor(table)
        result = matrix(executor, parts=parts)
        assert Purpose.BASELINE not in {run.trial.purpose for run in executor.runs}
        assert set(result.red) == table.red_tests(), table
        assert has_the_tables_catchers(result, table), table


def test_with_independent_files_the_result_is_the_same():
    for table in tables(1600, 250):
        if not needs_another_file(table):
            result = matrix(TableExecutor(table, 8, independent_files=True))
            assert verdicts(result) == table.verdicts(), table
            assert set(result.red) == table.red_tests(), table


@pytest.mark.parametrize(("independent_files", "longest"), [(False, 40), (True, 10)])
def test_only_independent_files_spare_a_gap_and_a_red_test_the_suite_in_one_piece(independent_files, longest):
    row = Row(seconds=1.0, calls=frozenset("p"), fires=frozenset("p"))
    rows = {f"test_{number // 5}.py::test_{number}": replace(row, is_red=number == 7) for number in range(40)}
    executor = TableExecutor(Table(("p",), rows), 8, independent_files=independent_files)
    assert matrix(executor).passes["p"].verdict == "missed"
    assert max(len(run.tests) for run in executor.runs) in range(longest - 5, longest + 1)


@pytest.mark.parametrize("first", [2000, *slow_seeds(2250, 2500, 2750)])
def test_no_proof_names_a_test_that_was_seen_to_vary(first):
    for table in tables(first, 250, flakiness=0.3):
        executor = TableExecutor(table)
        result = matrix(executor, random.Random(table.seed).choice([Depth.FIRST, Depth.ALL]))
        assert all(table.rows[test].flakiness for test in result.flaky), table
        varied = seen_to_vary(executor.runs)
        for mutant in result.all_mutants():
            assert not set(mutant.caught_by) & {*result.flaky, *result.red}, table
            assert not set(mutant.proof[-1:]) & varied, table
            steady = [test for test in table.catchers(mutant.name) if not table.rows[test].flakiness]
            assert mutant.verdict == "caught" or not steady, table


def turns_of(tests, mutant, executor):
    """Each time that the last of these tests has run, behind the others or in a detour: with the mutant, or without.

    It gives whether the mutant was on, the test's outcome, and whether another trial ran beside it.
    """
    for run in executor.runs:
        trial, test = run.trial, tests[-1]
        had_company = id(trial) in executor.had_company
        detours = [note for note in run.notes if isinstance(note, Detour) and note.outcome.test == test]
        for detour in detours:
            if detour.mutant == mutant:
                yield True, detour.outcome, had_company
                yield False, run.outcomes[test], had_company
        is_of_interest = trial.purpose is not Purpose.BASELINE and not trial.mutants_by_test and not detours
        if is_of_interest and test in run.outcomes and trial.mutants <= {mutant}:
            yield bool(trial.mutants), run.outcomes[test], had_company


def test_a_proof_ran_off_on_off_on_and_the_last_two_alone_wherever_a_neighbour_could_have_failed_it():
    overlapped = 0
    for table in tables(3000, 200):
        executor = TableExecutor(table, jobs=4)
        for found in matrix(executor).passes.values():
            if not found.proof:
                continue
            row = table.rows[found.proof[-1]]
            steps = ""
            for is_off, outcome, had_company in turns_of(found.proof, found.name, executor):
                may_be_by_neighbour = had_company and (row.shares or outcome.ended_process)
                if is_off and outcome.failed:
                    steps += "f" if may_be_by_neighbour else "F"
                    overlapped += had_company
                elif not is_off and not outcome.failed:
                    steps += "p"
            assert re.search("[fF].*p.*F.*p", steps), table
    assert overlapped > 50


@pytest.mark.parametrize("first", [4000, 4250])
def test_a_run_that_is_cut_short_says_unknown_or_what_is_true(first):
    cut = 0
    for table in tables(first, 250):
        result = matrix(TableExecutor(table), budget=random.Random(table.seed).uniform(0.1, 4))
        for mutant in result.all_mutants():
            assert mutant.verdict == table.verdict(mutant.name) or mutant.reason_code == "out-of-time", table
            assert mutant.how.keys() <= table.catchers(mutant.name).keys(), table
            assert not result.complete or mutant.how.keys() == table.catchers(mutant.name).keys(), table
        cut += "unknown" in verdicts(result).values()
    assert cut > 50


def test_a_written_lock_holds_without_a_search_until_a_pass_loses_its_catchers():
    for table in tables(5000, 200):
        table = with_each_row(table, lambda row: replace(row, hangs_in_fork=False, skips_in_fork=False))
        lock = gate(TableExecutor(table), Lock(), updates=True, accept="known").lock
        assert set(lock.caught) == {name for name, verdict in table.verdicts().items() if verdict == "caught"}
        executor = TableExecutor(table)
        assert gate(executor, lock).exit_code is Exit.DONE, table
        assert Purpose.SEARCH not in {run.trial.purpose for run in executor.runs}, table
        if "p0" in lock.caught:
            weakened = with_each_row(table, blind_to_p0)
            assert gate(TableExecutor(weakened), lock).statuses["p0"] is GateStatus.UNCAUGHT, table


@pytest.mark.parametrize("at_import", [False, True])
def test_a_budget_for_two_thirds_of_the_work_gives_whole_verdicts_for_some_passes(at_import):
    passes = tuple(f"p{number}" for number in range(20))
    rows = {f"test_0.py::test_{name}": catching(name, seconds=1.0) for name in passes}
    events = dict.fromkeys(passes, Event.REACHED.value) if at_import else {}
    file = Outcome("test_0.py", Status.PASSED, events=events)

    def executor():
        made = TableExecutor(Table(passes, rows))
        made.suite = replace(made.suite, collection=replace(made.suite.collection, files=(file,)))
        return made

    unhurried = executor()
    matrix(unhurried, Depth.FIRST)
    result = matrix(executor(), budget=unhurried.busy_seconds / 3)
    verdicts = [pass_.verdict for pass_ in result.passes.values()]
    assert set(verdicts) == {"caught", "unknown"}
    assert verdicts.count("caught") >= 4
