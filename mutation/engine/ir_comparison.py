"""Finds the tests in which a pass leaves another IR with an uncaught mutant inside it than without.

1. The tests in which any mutant acts run once with none. That is the *reference*.
2. Each mutant runs its tests. Where the passes do as in the reference, that is the end of it.
3. Elsewhere the very same trial runs without the mutant, since an IR may depend on the tests before it.
4. One difference of each mutant is repeated, and kept with the texts of its IRs.
"""

import asyncio
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..decide.ir_comparison import (
    agree,
    example_rank,
    first_difference,
    gap_in,
    group_trials,
    needs_comparison,
    obstacle_at_import,
    passes_changed_by,
    recording_trial,
    rewriting_differently,
    tests_where_it_acts,
    tests_with_dropped_call,
    unseen_ir,
    without_mutants,
    work_in,
)
from ..decide.plan import Batch, batches, cheapest_first
from ..model.catalog import Mutant
from ..model.comparison import Comparison, Work
from ..model.reason import Incomparable, Reason
from ..model.result import Difference
from ..model.trial import Trial
from .catches import CatchFinder
from .trials import TrialRunner, together

_REPEATS = 2  # of a difference, both with the mutant and without
_REPEATS_IF_PASS_VARIES = 8
_MOST_EXAMPLES_TRIED = 3  # at a time, for one mutant

Record = Mapping[str, Work]  # what the passes did in each test of one trial


async def compare_irs(trials: TrialRunner, finders: Mapping[str, CatchFinder], lists_all: bool) -> None:
    """Adds to the evidence of each uncaught mutant inside a pass whether it changes what the pass leaves.

    Without `lists_all`, one test in which it does is enough.
    """
    records = _Records(trials)
    comparers = {}
    for name, finder in finders.items():
        if not needs_comparison(finder.evidence, trials.known, lists_all):
            continue
        mutant = trials.suite.catalog.mutant_named[name]
        obstacle = unseen_ir(mutant.pass_name, trials.known)
        if obstacle and tests_where_it_acts(name, trials.known):
            finder.learn(Comparison(obstacle=obstacle))
        else:
            comparers[name] = _Comparer(trials, records, mutant, lists_all)
    await _compare_where_they_act(trials, records, comparers)
    await _compare_where_they_drop_calls(trials, records, comparers)
    await together(comparer.rule_out_chance() for comparer in comparers.values())
    for name, comparer in comparers.items():
        finders[name].learn(comparer.comparison())


class _Records:
    """Runs recording trials, and keeps those without a mutant, which all mutants share."""

    def __init__(self, trials: TrialRunner) -> None:
        self._trials = trials
        self._controls: dict[Hashable, asyncio.Task[Record]] = {}
        self._first: dict[Hashable, Record] = {}  # by the conditions of its trial
        self.reference: dict[str, Work] = {}
        self.varying: set[str] = set()  # the passes that were seen to make two things of one IR, by themselves

    async def take(self, trial: Trial) -> Record:
        """Runs a recording trial to its end. If it has run before, that shows whether its passes vary."""
        record = work_in(await self._trials.all_runs(trial), self._trials.known)
        first = self._first.setdefault(_conditions_of(trial), record)
        for test in first.keys() & record.keys():
            self.varying |= rewriting_differently(first[test], record[test])
        return record

    async def control(self, trial: Trial, repeat: int = 0) -> Record:
        """The record of the trial without its mutants. Each number for `repeat` gives a run of its own."""
        control = without_mutants(trial)
        key = _conditions_of(control), control.keeps_text, repeat
        if key not in self._controls:
            self._controls[key] = asyncio.create_task(self.take(control))
        return await self._controls[key]


def _conditions_of(trial: Trial) -> Hashable:
    """A key that is equal for two recording trials in which the passes ought to do just the same."""
    return trial.tests, trial.recorded, trial.mutants, tuple(trial.mutants_by_test.items()), trial.fresh


class _Lead(NamedTuple):
    """A test whose IRs have differed once with a mutant: the tests that it ran among, and both records of it."""

    batch: Batch
    usual: Work
    mutated: Work


class _Comparer:
    """Compares what a pass leaves with one mutant and without, and holds what that has shown so far."""

    def __init__(self, trials: TrialRunner, records: _Records, mutant: Mutant, lists_all: bool) -> None:
        self._trials = trials
        self._records = records
        self._lists_all = lists_all
        self.mutant = mutant
        self.passes = passes_changed_by(mutant, trials.suite.catalog)
        self._leads: dict[str, _Lead] = {}  # by test
        self._example: Difference | None = None
        self._obstacles: dict[str, Reason] = {}  # by test

    @property
    def is_done(self) -> bool:
        """Whether it has a difference, and no more are wanted."""
        return self._example is not None and not self._lists_all

    def comparison(self) -> Comparison:
        """What has been found.

        An obstacle counts only in a test where the mutant changes the pass's path. Otherwise one test with random
        inputs would cast doubt on every condition that it merely evaluates.
        """
        known = self._trials.known
        if self._example:
            return Comparison(frozenset(self._leads), self._example, is_cut_short=not self._lists_all)
        for test in tests_where_it_acts(self.mutant.name, known):
            if test in self._obstacles:
                return Comparison(obstacle=self._obstacles[test])
        return Comparison(obstacle=obstacle_at_import(self.mutant, known))

    async def compare_in(self, tests: Sequence[str]) -> None:
        """Compares the IRs in all these tests, or up to the first difference if that is enough."""
        baseline = self._trials.baseline
        if self._lists_all:
            await together(map(self._compare_batch, batches(baseline.in_order(tests), baseline)))
            await self._find_example(_REPEATS)
            return
        for batch in cheapest_first(tests, baseline):
            if self.is_done:
                return
            await self._compare_batch(batch)
            await self._find_example(_REPEATS)

    async def rule_out_chance(self) -> None:
        """Holds the differences to a harder test if the pass was seen to vary, and keeps only the one that bears it."""
        if self.passes.isdisjoint(self._records.varying):
            return
        self._example = None
        await self._find_example(_REPEATS_IF_PASS_VARIES)
        self._leads = {test: lead for test, lead in self._leads.items() if self._is_example(test)}

    def _is_example(self, test: str) -> bool:
        return self._example is not None and self._example.test == test

    async def _compare_batch(self, batch: Batch) -> None:
        """Runs some tests with the mutant, and notes those in which the IRs differ by that, or cannot be compared."""
        records, passes = self._records, self.passes
        trial = self._trial(batch)
        mutated = await records.take(trial)
        suspects = [test for test in batch if not agree(test, [mutated, records.reference], passes)]
        if not suspects:
            return
        usual = await records.control(trial)
        for test in suspects:
            if gap := gap_in(test, [mutated, usual], passes):
                self._obstacles[test] = gap
            elif agree(test, [mutated, usual], passes):
                continue
            elif await self._is_steady(test, trial):
                self._leads[test] = _Lead(batch, usual[test], mutated[test])
            else:
                self._obstacles[test] = Reason(Incomparable.VARIES, test)

    async def _is_steady(self, test: str, trial: Trial) -> bool:
        """Whether the passes do the same in two runs of this test of the trial, without the mutant."""
        usual = await self._records.control(trial)
        if agree(test, [usual, self._records.reference], self.passes):
            return True
        usual_again = await self._records.control(trial, repeat=1)
        return agree(test, [usual, usual_again], self.passes)

    async def _find_example(self, repeats: int) -> None:
        """Repeats the best of the differences so often, unless one has been already. Those that fail are struck out."""
        if self._example:
            return
        known = self._trials.known
        ranks = {test: example_rank(test, lead.usual, lead.mutated, known) for test, lead in self._leads.items()}
        for test in sorted(ranks, key=ranks.__getitem__)[:_MOST_EXAMPLES_TRIED]:
            self._example = await self._repeat(test, repeats)
            if self._example:
                return
            del self._leads[test]
            self._obstacles[test] = Reason(Incomparable.VARIES, test)

    async def _repeat(self, test: str, repeats: int) -> Difference | None:
        """The difference in this test, with the texts of its IRs, if it is the same in so many runs. Else None.

        The test runs alone, or if it shows no difference so, behind the earlier tests of its batch.
        """
        batch = self._leads[test].batch
        for tests in dict.fromkeys([(test,), batch[: batch.index(test) + 1]]):
            trial = self._trial(tests, keeps_text=True)
            mutated = await together(self._records.take(trial) for _ in range(repeats))
            usual = await together(self._records.control(trial, repeat) for repeat in range(repeats))
            if gap_in(test, mutated + usual, self.passes) or agree(test, mutated + usual, self.passes):
                continue
            if agree(test, mutated, self.passes) and agree(test, usual, self.passes):
                return first_difference(test, usual[0][test], mutated[0][test])
            return None
        return None

    def _trial(self, tests: Batch, keeps_text: bool = False) -> Trial:
        """The trial that records these tests with the mutant. If it needs a new process, its control gets one too."""
        trial = recording_trial(tests, self.passes, [self.mutant.name], keeps_text)
        return replace(trial, fresh=self._trials.suite.acts_at_import(trial.mutants))


async def _compare_where_they_act(trials: TrialRunner, records: _Records, comparers: Mapping[str, _Comparer]) -> None:
    """Takes the reference, and compares each mutant in the tests where it makes its pass take another path."""
    tests_of = {name: tests_where_it_acts(name, trials.known) for name in comparers}
    passes_of = {name: comparer.passes for name, comparer in comparers.items()}
    references = map(without_mutants, group_trials(tests_of, passes_of, trials.baseline))
    for record in await together(map(records.take, references)):
        records.reference.update(record)
    await together(comparer.compare_in(tests_of[name]) for name, comparer in comparers.items())


async def _compare_where_they_drop_calls(
    trials: TrialRunner, records: _Records, comparers: Mapping[str, _Comparer]
) -> None:
    """Compares each mutant in the tests where its condition is false anyway, but may have an effect.

    That seldom matters. So each test runs with all such mutants at once, and with each alone only if that differs.
    """
    unfinished = [comparer for comparer in comparers.values() if not comparer.is_done]
    tests_of = {each.mutant.name: tests_with_dropped_call(each.mutant, trials.known) for each in unfinished}
    passes_of = {each.mutant.name: each.passes for each in unfinished}
    suspects: dict[str, list[str]] = defaultdict(list)

    async def screen(trial: Trial) -> None:
        mutated, usual = await together([records.take(trial), records.control(trial)])
        for test, mutants in trial.mutants_by_test.items():
            for name in mutants:
                can_be_compared = gap_in(test, [usual], passes_of[name]) is None
                if can_be_compared and not agree(test, [mutated, usual], passes_of[name]):
                    suspects[name].append(test)

    await together(map(screen, group_trials(tests_of, passes_of, trials.baseline)))
    await together(comparers[name].compare_in(trials.baseline.in_order(tests)) for name, tests in suspects.items())
