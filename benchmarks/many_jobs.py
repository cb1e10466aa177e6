"""How busy the engine keeps 64 jobs, on the executor that answers from a table in simulated time."""

import random

from passcov.decide.merge import merge
from passcov.model.result import Result
from passcov.model.shard import Shard
from tests.core.simulation import Row, Table, TableExecutor, part_of_baseline, timed_matrix

_PASSES, _TESTS, _SUITE_SECONDS = 500, 3_600, 3_600
_TESTS_IN_A_FILE = 30
_JOBS, _MACHINES = 64, 8


class _Executor(TableExecutor):
    most_trials = 1_000_000


def large_table(has_gaps: bool) -> Table:
    """A test calls 40 passes, of which four fire. It catches each of those by even odds. Its time is log-normal.

    With gaps, a tenth of the passes are missed, and a twentieth never fire.
    """
    chance = random.Random(0)
    passes = tuple(f"p{number}" for number in range(_PASSES))
    missed, idle = (set(passes[::10]), set(passes[5::20])) if has_gaps else (set(), set())
    times = [chance.lognormvariate(0, 1) for _ in range(_TESTS)]
    scale, rows = _SUITE_SECONDS / sum(times), {}
    for number, seconds in enumerate(times):
        calls = chance.sample(passes, 40)
        fires = [name for name in calls if name not in idle][:4]
        catches = {name: "assertion" for name in fires if name not in missed and chance.random() < 0.5}
        test = f"test_{number // _TESTS_IN_A_FILE:03}.py::test_{number}"
        rows[test] = Row(seconds * scale, frozenset(calls), frozenset(fires), catches=catches)
    return Table(passes, rows)


def measure() -> None:
    for label, table, settings in (
        ("every pass caught", large_table(has_gaps=False), {}),
        ("with gaps, and independent_files", large_table(has_gaps=True), {"independent_files": True}),
        ("with gaps", large_table(has_gaps=True), {}),
    ):
        print(f"{_PASSES} passes and an hour of tests, simulated: {label}")
        _measure(table, **settings)


def _measure(table: Table, **settings: bool) -> None:
    machine = _Executor(table, _JOBS, **settings)
    result, seconds = timed_matrix(machine)
    _report(f"one machine of {_JOBS} jobs", table, result, seconds, [machine])

    shards = [Shard(number, _MACHINES) for number in range(1, _MACHINES + 1)]
    machines = [_Executor(table, _JOBS // _MACHINES, **settings) for _ in shards]
    parts, watching = zip(*map(part_of_baseline, machines, shards), strict=True)
    timed = (timed_matrix(machine, shard=shard, parts=parts) for machine, shard in zip(machines, shards, strict=True))
    results, searching = zip(*timed, strict=True)
    merged = merge({str(result.shard): result for result in results})
    _report(f"{_MACHINES} shards of {_JOBS // _MACHINES}", table, merged, max(watching) + max(searching), machines)


def _report(label: str, table: Table, result: Result, seconds: float, machines: list[_Executor]) -> None:
    wrong = [name for name, found in result.passes.items() if set(found.caught_by) != set(table.catchers(name))]
    if wrong or not result.complete:
        raise SystemExit(f"{label}: the result is incomplete, or wrong for {wrong}")
    work = sum(machine.busy_seconds for machine in machines)
    share, runs = work / (seconds * _JOBS), work / _SUITE_SECONDS
    print(f"  {label:<32}{share:6.0%} busy for {seconds / 60:.1f} min, with the work of {runs:.1f} plain runs")
