"""The estimate after the baseline, held against the real engine in simulated time, and the advice that goes with it."""

import asyncio
from dataclasses import replace

import pytest
from simulation import Row, Table, TableExecutor, catching, simulate

from passcov.decide.estimate import Forecast, Way
from passcov.decide.search import Depth
from passcov.engine.baseline import take_baseline
from passcov.engine.matrix import fill_matrix
from passcov.report.estimate import estimate_lines, rough_duration

PASSES = tuple(f"p{number}" for number in range(12))


def unit_tests(seconds, each=5, **more):
    """Each pass but the last has a file of tests that catch it."""
    return {
        f"test_{name}.py::test_{number}": catching(name, seconds=seconds, **more)
        for name in PASSES[:-1]
        for number in range(each)
    }


def whole_programs(seconds, number=10):
    """Tests in which every pass fires, and which catch none."""
    row = Row(seconds, calls=frozenset(PASSES), fires=frozenset(PASSES))
    return {f"test_programs.py::test_{case}": row for case in range(number)}


def forecast_of(rows, depth=Depth.ALL, kinds=("off", "unwired"), **options):
    executor = TableExecutor(Table(PASSES, rows), **options)

    async def work(trials):
        await take_baseline(trials)
        return Forecast(
            [mutant for mutant in trials.suite.catalog.mutants if mutant.kind in kinds], trials.known, depth
        )

    return simulate(executor, work)[0]


def seconds_after_baseline(rows, depth, **options):
    async def work(trials):
        clock = asyncio.get_running_loop().time
        times = []
        await fill_matrix(trials, trials.suite.catalog.mutants, depth, after_baseline=lambda _: times.append(clock()))
        return clock() - times[0]

    return simulate(TableExecutor(Table(PASSES, rows), **options), work)[0]


def shortcuts_of(forecast, cores=2):
    return {shortcut.way: shortcut for shortcut in forecast.shortcuts(cores)}


SUITES = {
    "quick": unit_tests(0.01, each=20),
    "slow": unit_tests(3),
    "direct": unit_tests(0.5, is_wired=False),
    "programs": unit_tests(0.05) | whole_programs(5),
}


@pytest.mark.parametrize("jobs", [1, 2, 16])
@pytest.mark.parametrize("depth", [Depth.FIRST, Depth.ALL, Depth.EXHAUSTIVE])
@pytest.mark.parametrize("suite", SUITES)
def test_the_estimate_is_near_what_the_search_then_takes(suite, depth, jobs):
    ratio = forecast_of(SUITES[suite], depth, jobs=jobs).seconds / seconds_after_baseline(
        SUITES[suite], depth, jobs=jobs
    )
    assert 1 / 3 < ratio < 3


def test_a_slow_file_in_which_every_pass_fires_is_named_and_first_is_advised():
    shortcuts = shortcuts_of(forecast_of(SUITES["programs"]))
    assert shortcuts[Way.WITHOUT_FILES].names == ("test_programs.py",)
    assert shortcuts.keys() == {Way.FIRST, Way.WITHOUT_FILES, Way.ONE_PASS}


def test_a_pass_that_makes_most_of_the_cost_is_named():
    rows = unit_tests(0.01) | {f"test_{number}.py::test_it": catching("p3", "p4", seconds=9) for number in range(20)}
    shortcuts = shortcuts_of(forecast_of(rows, jobs=1), cores=1)
    assert Way.WITHOUT_FILES not in shortcuts
    assert set(shortcuts[Way.WITHOUT_PASSES].names) == {"p3", "p4"}


def test_an_option_is_advised_only_where_it_is_not_given_and_would_help():
    rows = {test: replace(row, catches={}) for test, row in SUITES["programs"].items()}
    assert shortcuts_of(forecast_of(rows, Depth.FIRST, kinds=["off"])).keys().isdisjoint([Way.FIRST, Way.ONLY_OFF])
    assert Way.ONLY_OFF in shortcuts_of(forecast_of(rows, Depth.EXHAUSTIVE))
    assert shortcuts_of(forecast_of(rows, jobs=1), cores=4)[Way.MORE_JOBS].jobs == 4
    assert Way.MORE_JOBS not in shortcuts_of(forecast_of(rows, jobs=4), cores=4)


def test_independent_files_are_advised_where_the_suite_in_one_piece_keeps_the_jobs_waiting():
    rows = SUITES["slow"]
    assert Way.INDEPENDENT_FILES in shortcuts_of(forecast_of(rows, jobs=8), cores=8)
    assert Way.INDEPENDENT_FILES not in shortcuts_of(forecast_of(rows, jobs=1), cores=1)
    assert Way.INDEPENDENT_FILES not in shortcuts_of(forecast_of(rows, jobs=8, independent_files=True), cores=8)


def test_a_short_run_gets_no_line_a_longer_one_a_line_and_a_long_one_advice():
    assert estimate_lines(forecast_of(SUITES["quick"]), cores=2) == []
    [line] = estimate_lines(forecast_of(unit_tests(0.25)), cores=2)
    assert line.endswith(" s")
    headline, *advice = estimate_lines(forecast_of(SUITES["programs"]), cores=2, seconds_of_budget=31)
    assert headline.endswith("min, but the budget ends in 30 s. To shorten it:")
    assert "with --first" in advice[0]
    assert "without the tests of test_programs.py" in advice[1]


def test_a_search_for_nothing_takes_no_time():
    assert forecast_of(SUITES["slow"], kinds=[]).seconds == 0


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-1, "1 s"), (7.4, "7 s"), (43, "45 s"), (58, "1 min"), (95, "1.5 min"), (1400, "25 min"), (3500, "1 h")],
)
def test_a_time_has_no_more_digits_than_an_estimate(seconds, text):
    assert rough_duration(seconds) == text
