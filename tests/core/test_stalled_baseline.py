"""What a user is told while the baseline waits for one test."""

import pytest
from simulation import Row, Table, TableExecutor, simulate

from passcov.engine.baseline import take_baseline


@pytest.mark.parametrize(("seconds", "times"), [(50, 0), (200, 1)])
def test_a_test_that_keeps_the_baseline_waiting_for_a_minute_is_named_once(seconds, times):
    rows = {"test_a.py::test_quick": Row(), "test_a.py::test_stuck": Row(seconds=seconds)}
    told = []

    def watch(trials):
        trials.progress.tell = told.append
        return take_baseline(trials)

    simulate(TableExecutor(Table(("p",), rows), jobs=1), watch)
    assert told == times * ["no test has ended for a minute; if test_a.py::test_stuck hangs, leave it out of `tests`"]
