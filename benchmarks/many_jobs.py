"""How busy the engine keeps 64 jobs, on the executor that answers from a table in simulated time."""

import random
from collections.abc import Iterable

from passcov.decide.merge import merge
from passcov.model.result import Result
from passcov.model.shard import Shard
from tests.core.simulation import Row, Table, TableExecutor, part_of_baseline, timed_matrix

_PASSES = 500
_TESTS = 3_600
_SUITE_SECONDS = 3_600
_TESTS_IN_A_FILE = 30
_JOBS = 64
_MACHINES = 8


class _Executor(TableExecutor):
    """A simulated machine that allows as many trials as a suite of this size needs."""

    most_trials = 1_000_000


def large_table(has_gaps: bool) -> Table:
    """A simulated suite of 500 passes and an hour of tests, whose times are log-normal.

    A test calls 40 passes, of which four fire, and it catches each of those by even odds. With gaps, a tenth of the
    passes are missed, and a twentieth never fire.
    """
    chance = random.Random(0)
    passes = tuple(f"p{number}" for number in range(_PASSES))
    missed = set(passes[::10]) if has_gaps else set()
    never_fired = set(passes[5::20]) if has_gaps else set()
    weights = [chance.lognormvariate(0, 1) for _ in range(_TESTS)]
    seconds_for_a_weight = _SUITE_SECONDS / sum(weights)
    rows = {}
    for number, weight in enumerate(weights):
        calls = chance.sample(passes, 40)
        fires = [name for name in calls if name not in never_fired][:4]
        catchable = [name for name in fires if name not in missed]
        catches = {name: "assertion" for name in catchable if chance.random() < 0.5}
        test = f"test_{number // _TESTS_IN_A_FILE:03}.py::test_{number}"
        rows[test] = Row(weight * seconds_for_a_weight, frozenset(calls), frozenset(fires), catches=catches)
    return Table(passes, rows)


def measure() -> None:
    """Prints how long three kinds of suite take, on one large machine and on several small ones."""
    with_gaps = large_table(has_gaps=True)
    _measure("every pass caught", large_table(has_gaps=False))
    _measure("with gaps, and independent_files", with_gaps, independent_files=True)
    _measure("with gaps", with_gaps)


def _measure(label: str, table: Table, **settings: bool) -> None:
    """Simulates one suite in both ways. `settings` are keys of the configuration."""
    print(f"{_PASSES} passes and an hour of tests, simulated: {label}")
    _on_one_machine(table, settings)
    _in_shards(table, settings)


def _on_one_machine(table: Table, settings: dict[str, bool]) -> None:
    """Simulates a run on a machine that has all the jobs."""
    machine = _Executor(table, _JOBS, **settings)
    result, seconds = timed_matrix(machine)
    _report(f"one machine of {_JOBS} jobs", table, result, seconds, [machine])


def _in_shards(table: Table, settings: dict[str, bool]) -> None:
    """Simulates machines that each take a part of the baseline, wait for each other, and then each run a shard."""
    jobs = _JOBS // _MACHINES
    machines = {Shard(number, _MACHINES): _Executor(table, jobs, **settings) for number in range(1, _MACHINES + 1)}

    parts = []
    slowest_part = 0.0
    for shard, machine in machines.items():
        part, seconds = part_of_baseline(machine, shard)
        parts.append(part)
        slowest_part = max(slowest_part, seconds)

    results = {}
    slowest_shard = 0.0
    for shard, machine in machines.items():
        results[str(shard)], seconds = timed_matrix(machine, shard=shard, parts=parts)
        slowest_shard = max(slowest_shard, seconds)

    _report(f"{_MACHINES} shards of {jobs}", table, merge(results), slowest_part + slowest_shard, machines.values())


def _report(label: str, table: Table, result: Result, seconds: float, machines: Iterable[_Executor]) -> None:
    """Prints how busy the jobs were during a run of that many seconds. A wrong result ends the benchmark."""
    wrong = [name for name, found in result.passes.items() if set(found.caught_by) != set(table.catchers(name))]
    if wrong or not result.complete:
        raise SystemExit(f"{label}: the result is incomplete, or wrong for {wrong}")
    work = sum(machine.busy_seconds for machine in machines)
    busy_share = work / (seconds * _JOBS)
    plain_runs = work / _SUITE_SECONDS
    print(
        f"  {label:<32}{busy_share:6.0%} busy for {seconds / 60:.1f} min, with the work of {plain_runs:.1f} plain runs"
    )
