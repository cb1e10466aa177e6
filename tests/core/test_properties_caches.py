"""On any simulated suite with compile caches, a verdict is that of a plain run which starts with empty ones."""

from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, matrix, random_cached_table

from passcov.decide.search import Depth


def fires(*passes, **more):
    """The row of a test in which these passes fire, and which notices the loss of none."""
    return replace(catching(*passes, **more), catches={})


@pytest.mark.parametrize(("in_memory", "on_disk"), [(True, False), (False, True), (True, True)])
def test_the_verdicts_are_true_and_no_mutants_result_stays_on_disk(in_memory, on_disk):
    caught_by_readers = 0
    for seed in range(60):
        table = random_cached_table(seed, in_memory, on_disk)
        depth = list(Depth)[seed % len(Depth)]
        executor = TableExecutor(table)
        result = matrix(executor, depth)
        assert not any(entry.lost for entry in executor.disk.values()), (depth, table)
        assert result.flaky == (), (depth, table)
        for mutant in result.all_mutants():
            catchers = table.catchers(mutant.name).keys()
            assert mutant.verdict == table.verdict(mutant.name), (mutant.name, depth, table)
            # A reader may be missing from the list where others catch, unless the search is exhaustive.
            assert set(mutant.caught_by) <= catchers, (mutant.name, depth, table)
            assert depth is not Depth.EXHAUSTIVE or set(mutant.caught_by) == catchers, (mutant.name, table)
            caught_by_readers += bool(catchers) and catchers.isdisjoint(mutant.called_in)
    assert caught_by_readers > 5


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_reader_catches_a_pass_whose_loss_another_hides_however_the_baseline_was_split(jobs):
    """With two jobs, the last test compiles in the baseline, just as it does when the suite runs backwards."""
    program = fires("p", "q", in_memory="key")
    rows = {
        "test_a.py::test_green": Row(),
        "test_a.py::test_fills": program,
        "test_a.py::test_reads": replace(program, seconds=0.6, catches={"p": "assertion"}, fed_by={"p": "q"}),
        "test_a.py::test_last": replace(program, seconds=0.6),
        "test_b.py::test_green": Row(),
    }
    found = matrix(TableExecutor(Table(("p", "q"), rows), jobs)).passes["p"]
    assert len(found.called_in) == jobs
    assert found.caught_by == ("test_a.py::test_reads",)


def test_what_a_detour_leaves_in_a_cache_hides_no_catch_from_the_all_off_trial():
    """The detour for `q` stores a result that has the work of `p`, though `p` is off in that trial."""
    program = fires("p", "q", on_disk="key")
    rows = {
        "test_a.py::test_slow": Row(seconds=0.3),
        "test_a.py::test_fills": replace(program, catches={"q": "assertion"}),
        "test_a.py::test_reads": replace(program, catches={"p": "assertion"}),
    }
    found = matrix(TableExecutor(Table(("p", "q"), rows), jobs=1)).passes["p"]
    assert found.caught_by == ("test_a.py::test_reads",)
