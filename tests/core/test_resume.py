"""A run that is stopped at any moment and resumed gives the result of an unbroken one."""

import asyncio
import random
from collections import defaultdict
from contextlib import suppress

import pytest
from simulation import TableExecutor, random_table, simulate

from passcov.decide.search import Depth
from passcov.engine.executor import Record
from passcov.engine.matrix import fill_matrix
from passcov.model.trial import Purpose


class Kept(Record):
    def __init__(self):
        self._baseline, self._entries, self._left = None, [], {}

    def resume(self):
        self.baseline, self._left = self._baseline, defaultdict(list)
        for key, runs in self._entries:
            self._left[key].append(runs)

    def keep_baseline(self, baseline):
        self._baseline = baseline

    def keep(self, key, runs):
        self._entries.append((key, runs))

    def take(self, key):
        return self._left[key].pop(0) if self._left.get(key) else None


def attempt(table, record, killed_after=None, budget=None):
    executor = TableExecutor(table)

    async def work(runner):
        runner.record = record
        with suppress(TimeoutError):
            async with asyncio.timeout(killed_after):
                return await fill_matrix(runner, executor.suite.catalog.mutants, Depth.ALL)

    return *simulate(executor, work, budget), [run.trial.purpose for run in executor.runs]


def answer(result):
    return result.complete, result.red, {m.name: (m.verdict, m.how, m.fired_in) for m in result.all_mutants()}


@pytest.mark.parametrize("stop", ["killed_after", pytest.param("budget", marks=pytest.mark.slow)])
def test_three_stops_at_random_moments_change_nothing(stop):
    searches = repeated = 0
    for seed in range(7000, 7150):
        table, record, chance = random_table(seed), Kept(), random.Random(seed)
        unbroken, seconds, trials = attempt(table, Kept())
        searches += trials.count(Purpose.SEARCH)
        for _ in range(3):
            attempt(table, record, **{stop: chance.uniform(0, seconds)})
            record.resume()
        resumed, _, trials = attempt(table, record)
        assert answer(resumed) == answer(unbroken), table
        assert record.baseline is None or Purpose.BASELINE not in trials
        repeated += trials.count(Purpose.SEARCH)
    assert repeated < searches / 2
