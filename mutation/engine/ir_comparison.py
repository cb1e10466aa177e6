"""Finds the tests in which a pass leaves another IR with an uncaught mutant inside it than without."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..decide.ir_comparison import (
    changes_in,
    first_difference,
    gap_in,
    needs_comparison,
    obstacle_to_comparing,
    passes_changed_by,
    recording_trial,
    rewriting_differently,
    tests_where_it_acts,
    tests_with_dropped_call,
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


async def compare_irs(trials: TrialRunner, finders: Mapping[str, CatchFinder], lists_all: bool) -> None:
    """Adds to the evidence of each uncaught mutant inside a pass whether it changes what the pass leaves.

    Without `lists_all`, one test in which it does is enough.
    """
    mutants = []
    for name, finder in finders.items():
        if not needs_comparison(finder.evidence, trials.known, lists_all):
            continue
        mutant = trials.suite.catalog.mutant_named[name]
        if obstacle := obstacle_to_comparing(mutant, trials.known):
            finder.learn(Comparison(obstacle=obstacle))
        else:
            mutants.append(mutant)
    comparer = _Comparer(trials, mutants, lists_all)
    for name, comparison in (await comparer.run()).items():
        finders[name].learn(comparison)


class _Comparer:
    """Runs tests with and without each of some mutants, and compares what the passes leave.

    All mutants share one run without any, the reference. More is run only where a mutant's record differs from that.
    """

    def __init__(self, trials: TrialRunner, mutants: Sequence[Mutant], lists_all: bool) -> None:
        self._trials = trials
        self._mutants = mutants
        self._lists_all = lists_all
        self._passes = {mutant.name: passes_changed_by(mutant, trials.suite.catalog) for mutant in mutants}
        self._reference: dict[str, Work] = {}
        self._steady: set[tuple[str, frozenset[str]]] = set()  # tests in which these passes have twice done the same
        self._varying: dict[str, str] = {}  # passes that make two things of one input, each with a test that shows it

    async def run(self) -> dict[str, Comparison]:
        """Gives each mutant's comparison."""
        known = self._trials.known
        acting = {mutant.name: tests_where_it_acts(mutant.name, known) for mutant in self._mutants}
        dropping = {mutant.name: tests_with_dropped_call(mutant, known) for mutant in self._mutants}
        await self._take_reference({name: acting[name] + dropping[name] for name in acting})
        suspects = await self._tests_where_dropped_calls_matter(dropping)
        found = await together(self._compare(name, acting[name] + suspects.get(name, ())) for name in acting)
        return {name: self._unless_it_varies(name, comparison) for name, comparison in zip(acting, found, strict=True)}

    async def _take_reference(self, tests_of: Mapping[str, Sequence[str]]) -> None:
        """Records each mutant's passes in its tests, with no mutant on."""
        trials = map(_without_mutants, self._trials_of_groups(tests_of))
        for work in await together(map(self._record, trials)):
            self._reference.update(work)

    async def _tests_where_dropped_calls_matter(self, tests_of: Mapping[str, Sequence[str]]) -> dict[str, Batch]:
        """Narrows each mutant's tests to those in which the IR differs with all the mutants of that test on at once.

        These mutants only drop a call there, which seldom matters, so one run of each test serves them all.
        """
        trials = self._trials_of_groups(tests_of)
        suspects: dict[str, Batch] = defaultdict(tuple)
        for trial, work in zip(trials, await together(map(self._record, trials)), strict=True):
            for test, mutants in trial.mutants_by_test.items():
                for name in mutants:
                    passes = self._passes[name]
                    is_comparable = gap_in(test, [self._reference], passes) is None
                    if is_comparable and changes_in(work.get(test), passes) != self._usual_changes(test, passes):
                        suspects[name] += (test,)
        return suspects

    def _trials_of_groups(self, tests_of: Mapping[str, Sequence[str]]) -> list[Trial]:
        """The trials that run each test once, with all the mutants on that `tests_of` gives it to."""
        baseline = self._trials.baseline
        mutants_in: dict[str, frozenset[str]] = defaultdict(frozenset)
        for name, tests in tests_of.items():
            for test in tests:
                mutants_in[test] |= {name}
        trials = []
        for batch in batches(baseline.in_order(mutants_in), baseline):
            by_test = {test: mutants_in[test] for test in batch}
            mutants = set(chain.from_iterable(by_test.values()))
            passes = frozenset(chain.from_iterable(self._passes[name] for name in mutants))
            trials.append(replace(recording_trial(batch, passes), mutants_by_test=by_test))
        return trials

    async def _compare(self, mutant: str, tests: Sequence[str]) -> Comparison:
        """Compares the IRs in these tests, in all or up to the first that differs, and takes an example of that."""
        baseline = self._trials.baseline
        plan = list(batches(baseline.in_order(tests), baseline) if self._lists_all else cheapest_first(tests, baseline))
        batch_of: dict[str, Batch] = {}  # for each test that differs
        obstacle = None
        while plan and (self._lists_all or not batch_of):
            batch = plan.pop(0)
            found = await self._compare_batch(mutant, batch)
            batch_of.update(dict.fromkeys(found.differs_in, batch))
            obstacle = obstacle or found.obstacle
        if not batch_of:
            return Comparison(obstacle=obstacle)
        test = min(batch_of, key=lambda test: (not self._trials.known.is_usable(test), baseline.cost_of(test), test))
        example = await self._example(mutant, test, batch_of[test])
        if example is None:
            return Comparison(obstacle=Reason(Incomparable.VARIES, test))
        return Comparison(frozenset(batch_of), example, is_cut_short=bool(plan))

    async def _compare_batch(self, mutant: str, batch: Batch) -> Comparison:
        """Runs some tests with the mutant, and tells in which of them the IR differs by that alone.

        A test's IR may depend on the tests before it, as through a counter of names. So where it has not yet been the
        same twice, the very same batch runs without the mutant, and if need be once more.
        """
        passes = self._passes[mutant]
        mutated = await self._record(recording_trial(batch, passes, [mutant]))
        obstacles = {test: gap for test in batch if (gap := gap_in(test, [mutated, self._reference], passes))}
        changes = {test: changes_in(mutated[test], passes) for test in batch if test not in obstacles}
        differing = {test for test in changes if changes[test] != self._usual_changes(test, passes)}
        earlier: Mapping[str, Work] = self._reference
        doubtful = {test for test in differing if (test, passes) not in self._steady}
        for _ in range(2):
            if not doubtful:
                break
            control = await self._record_control(batch, passes)
            differing -= {test for test in doubtful if changes_in(control.get(test), passes) == changes[test]}
            steady = {t for t in doubtful if changes_in(control.get(t), passes) == changes_in(earlier.get(t), passes)}
            doubtful = (doubtful & differing) - steady
            earlier = control
        obstacles |= {test: Reason(Incomparable.VARIES, test) for test in sorted(doubtful)}
        return Comparison(frozenset(differing - doubtful), obstacle=next(iter(obstacles.values()), None))

    async def _record_control(self, batch: Batch, passes: frozenset[str]) -> dict[str, Work]:
        """Records the passes in these tests with no mutant, and notes where they have done the same as before."""
        control = await self._record(recording_trial(batch, passes))
        for test, work in control.items():
            if changes_in(work, passes) == self._usual_changes(test, passes):
                self._steady.add((test, passes))
        return control

    async def _example(self, mutant: str, test: str, batch: Batch) -> Difference | None:
        """Repeats a difference, to make sure of it and to get the IRs' texts. None if it cannot be repeated.

        The test runs alone, or if it shows no difference so, behind the earlier tests of its `batch`.
        """
        passes = self._passes[mutant]
        for tests in dict.fromkeys([(test,), batch[: batch.index(test) + 1]]):
            with_mutant = recording_trial(tests, passes, [mutant], keeps_text=True)
            without = _without_mutants(with_mutant)
            records = await together(map(self._record, [with_mutant, without, with_mutant, without]))
            if gap_in(test, records, passes):
                continue
            mutated, usual, mutated_again, usual_again = (record[test] for record in records)
            for name in rewriting_differently(usual, usual_again):
                self._varying[name] = test
            for first, second in (mutated, mutated_again), (usual, usual_again):
                if changes_in(first, passes) != changes_in(second, passes):
                    return None
            if changes_in(mutated, passes) != changes_in(usual, passes):
                return first_difference(test, usual, mutated)
        return None

    def _unless_it_varies(self, mutant: str, comparison: Comparison) -> Comparison:
        """Withdraws the differences of a mutant whose pass was seen to vary by itself, as they may be chance."""
        varying = sorted(self._passes[mutant] & self._varying.keys())
        if varying and comparison.differs_in:
            return Comparison(obstacle=Reason(Incomparable.VARIES, self._varying[varying[0]]))
        return comparison

    def _usual_changes(self, test: str, passes: Iterable[str]) -> object:
        return changes_in(self._reference.get(test), frozenset(passes))

    async def _record(self, trial: Trial) -> dict[str, Work]:
        """Runs a recording trial to its end, and gives what its passes did in each test."""
        return work_in([run async for run in self._trials.run_to_end(trial)], self._trials.known)


def _without_mutants(trial: Trial) -> Trial:
    return replace(trial, mutants=frozenset(), mutants_by_test={})
