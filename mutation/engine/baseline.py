"""Takes the baseline, from which every trial with a mutant gets its no-ops and its limits."""

import asyncio
from collections.abc import Callable, Collection, Generator, Iterable
from dataclasses import dataclass, replace
from itertools import chain

from ..decide.baseline import (
    baseline_of,
    forbids_splitting,
    gain_by_splitting,
    lost_in_fork,
    stretch_of_suite,
    whole_suite,
)
from ..decide.baseline_parts import kept_to, tests_of
from ..decide.deletion import many_rules, rules_passed_over, trusting_declines
from ..decide.noop_check import needs_siblings, settle, unsettled
from ..decide.tables import settle_table, tables_to_settle, with_declines
from ..model.baseline import Baseline
from ..model.enums import pass_of
from ..model.shard import Shard
from ..model.trial import Concurrency, Live, Outcome, Trial, TrialRun
from ..support.log import log
from .sight import watch_in_full_sight
from .trials import TrialRunner, together

_POLL_SECONDS = 0.05


async def take_baseline(
    runner: TrialRunner, may_split: bool = True, only_for: Collection[str] = (), given: Baseline | None = None
) -> None:
    """Of the whole suite. With `only_for`, other passes are looked at only if those mutants' no-ops need that."""
    runner.suite.require_tests()
    if earlier := runner.record.baseline:
        await runner.hide(earlier.hidden)
        runner.start_from(earlier)
        return
    others = frozenset(runner.suite.catalog.pass_named.keys() - map(pass_of, only_for) if only_for else ())

    async def watch_suite(unwatched: frozenset[str]) -> Baseline:
        return await watch_in_full_sight(
            runner, lambda: _watch(runner, whole_suite(runner.suite, may_split, unwatched))
        )

    if given:
        await runner.hide(given.hidden)
    runner.start_from(given or await watch_suite(others))
    if others and not given and any(needs_siblings(mutant, runner.known) for mutant in only_for):
        runner.start_from(await watch_suite(frozenset()))
    runner.record.keep_baseline(runner.baseline)


async def take_part_of_baseline(runner: TrialRunner, part: Shard) -> Baseline:
    runner.suite.require_tests()
    tests = tests_of(runner.suite, part)
    if not tests:
        return Baseline()
    baseline = await watch_in_full_sight(runner, lambda: _watch(runner, stretch_of_suite(runner.suite, tests, True)))
    return kept_to(baseline, tests)


async def _watch(runner: TrialRunner, steps: Generator[Trial, Baseline, Baseline]) -> Baseline:
    try:
        trial = next(steps)
        while True:
            trial = steps.send(await _SplitRun(runner, trial).run())
    except StopIteration as end:
        baseline: Baseline = end.value
        return baseline


async def take_baseline_of(
    runner: TrialRunner, trials: Iterable[Trial], again: Callable[[TrialRun], Trial | None] = lambda _: None
) -> list[list[TrialRun]]:
    """Of some tests. Gives the runs of each trial, or of the one that `again` puts in its place."""

    async def watch(trial: Trial, may_repeat: bool = True) -> list[TrialRun]:
        live = Live(lambda _: runner.progress.advance())
        runs = [run async for run in runner.run_to_end(replace(trial, watch=True), live)]
        other = next(filter(None, map(again, runs)), None) if may_repeat else None
        return await watch(other, may_repeat=False) if other else runs

    runs = await together(map(watch, trials))
    runner.start_from(baseline_of(runner.suite, list(chain.from_iterable(runs))))
    return runs


async def settle_noops(runner: TrialRunner, mutants: Iterable[str]) -> None:
    """After the baseline, and before any of these mutants is searched for or proved."""
    mutants = list(mutants)
    tables = tables_to_settle(mutants, runner.known)
    found = await together(runner.conduct(settle_table(rules, runner.known)) for rules in tables)
    for rules, declines in zip(tables, found, strict=True):
        if declines:
            log.info("the matcher of %s takes %s for no", rules[0].table, declines)
            runner.use_baseline(with_declines(runner.baseline, rules, declines))
    for names in many_rules(mutants, runner.known):
        passed_over = await runner.conduct(rules_passed_over(names, runner.known))
        log.info("a matcher goes on after %d of %d rules where they decline", len(passed_over), len(names))
        runner.use_baseline(trusting_declines(runner.baseline, passed_over))
    keys = unsettled(mutants, runner.known)
    settled = await together(runner.conduct(settle(key, runner.known)) for key in keys)
    for (name, function), noop in zip(keys, settled, strict=True):
        log.info("the no-op of %s (%s) is %s, by %s", name, function, noop.shape, noop.basis.name.lower())
    if keys:
        runner.use_baseline(
            replace(runner.baseline, noops={**runner.baseline.noops, **dict(zip(keys, settled, strict=True))})
        )


@dataclass
class _Stretch:
    """Tests that follow each other in the suite, for one process. Its end moves up when another takes some over."""

    tests: tuple[str, ...]
    live: Live

    def gain_by_splitting(self) -> float:
        if self.live.started is None:
            return 0.0
        elapsed = asyncio.get_running_loop().time() - self.live.started
        return gain_by_splitting(len(self.tests), self.live.outcomes.values(), elapsed)

    def give_up_half(self) -> tuple[str, ...]:
        cut = (len(self.live.outcomes) + len(self.tests) + 1) // 2
        self.live.end_after(cut)
        self.tests, taken = self.tests[:cut], self.tests[cut:]
        return taken


class _SplitRun:
    """One process starts on the trial. Whenever a job is free, a fork takes the far half of what is left."""

    def __init__(self, runner: TrialRunner, trial: Trial) -> None:
        self._runner = runner
        self._trial = trial
        self._may_split = trial.concurrency is Concurrency.SHARED
        self._runs: list[list[TrialRun]] = []  # of each stretch

    async def run(self) -> Baseline:
        runner, tests = self._runner, self._trial.tests or ()
        runner.progress.stage("Running the baseline", len(tests))
        async with asyncio.TaskGroup() as group:

            def start(tests: tuple[str, ...], fresh: bool) -> None:
                stretch = _Stretch(tests, Live(self._on_outcome))
                self._runs.append([])
                running[group.create_task(self._run(stretch, fresh, self._runs[-1]))] = stretch

            running: dict[asyncio.Task[None], _Stretch] = {}
            start(tests, self._trial.fresh)
            while running and self._may_split:
                await asyncio.wait(running, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                running = {task: stretch for task, stretch in running.items() if not task.done()}
                if self._may_split and 0 < len(running) < runner.suite.jobs:
                    longest = max(running.values(), key=_Stretch.gain_by_splitting)
                    if longest.gain_by_splitting():
                        start(longest.give_up_half(), fresh=False)
        baseline = baseline_of(runner.suite, list(chain.from_iterable(self._runs)))
        return replace(baseline, was_split=len(self._runs) > 1)

    async def _run(self, stretch: _Stretch, fresh: bool, runs: list[TrialRun]) -> None:
        async for run in self._runner.run_to_end(replace(self._trial, tests=stretch.tests, fresh=fresh), stretch.live):
            if lost := lost_in_fork(run):
                runs.append(replace(run, outcomes={test: o for test, o in run.outcomes.items() if test != lost}))
                stretch.tests, self._may_split = (lost, *run.rest), False
                return await self._run(stretch, True, runs)
            runs.append(run)
            stretch.tests = run.rest
        return None

    def _on_outcome(self, outcome: Outcome) -> None:
        self._runner.progress.advance()
        self._may_split &= not forbids_splitting(outcome, self._runner.suite.has_independent_files)
