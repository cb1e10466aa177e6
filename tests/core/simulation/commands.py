"""Runs the engine's commands on an executor, with a clock that jumps ahead whenever everything waits."""

import asyncio
import selectors
from dataclasses import replace

from passcov.decide.baseline_parts import joined
from passcov.decide.recheck import GateOptions
from passcov.decide.search import Depth
from passcov.engine.baseline import take_part_of_baseline
from passcov.engine.gate import check_gate
from passcov.engine.matrix import fill_matrix
from passcov.engine.trials import TrialRunner
from passcov.model.shard import WHOLE
from passcov.support.progress import Progress


class _Clock(selectors.SelectSelector):
    """The selector of an event loop, which adds each wait to its time and returns at once."""

    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and nothing runs"
        self.now += timeout
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    """An event loop whose time starts at 0, and passes only in sleeps and timeouts."""

    def __init__(self):
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now


def simulate(executor, work, budget=None):
    """Gives what `work` makes of a `TrialRunner` for this executor, and the simulated seconds that it took."""
    loop = SimulatedLoop()
    try:
        answer = loop.run_until_complete(work(TrialRunner(executor, Progress(), budget)))
        return answer, loop.time()
    finally:
        loop.close()


def part_of_baseline(executor, part):
    """Gives one machine's part of the baseline, as `passcov baseline --shard` does, and the simulated seconds."""
    return simulate(executor, lambda trials: take_part_of_baseline(trials, part))


def timed_matrix(executor, depth=Depth.ALL, shard=WHOLE, budget=None, parts=()):
    """Gives the result of `passcov run`, and the simulated seconds. With `parts`, it takes no baseline of its own."""
    catalog = executor.suite.catalog
    mutants = catalog.mutants_of(shard.share_of(catalog.pass_named))
    baseline = joined(executor.suite, parts) if parts else None
    result, seconds = simulate(executor, lambda trials: fill_matrix(trials, mutants, depth, baseline=baseline), budget)
    return replace(result, shard=None if shard == WHOLE else tuple(shard)), seconds


def matrix(executor, depth=Depth.ALL, shard=WHOLE, budget=None, parts=()):
    """Gives the result of `passcov run`."""
    result, _ = timed_matrix(executor, depth, shard, budget, parts)
    return result


def gate(executor, lock, budget=None, **options):
    """Gives what `passcov gate` makes of this lock. `options` are fields of `GateOptions`."""
    found, _ = simulate(executor, lambda trials: check_gate(trials, GateOptions(lock, **options)), budget)
    return found
