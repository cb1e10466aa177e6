"""Gives the tests that never call a mutant their chance to catch it, as they may read what another test compiled."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..decide.cache_readers import backwards_trial, open_to_readers, trials_for_readers, whole_suite_is_cheaper
from ..decide.evidence import MetWholeSuite, SwitchedIn
from ..decide.groups import covered_by_off, needs_all_off
from ..model.enums import pass_of
from ..model.outcome import Event
from ..model.trial import Trial, TrialRun
from .catches import CatchFinder
from .first_catches import FirstCatchSearch
from .groups import GroupTrials, PartOfAllOff
from .order import OrderCheck
from .trials import TrialRunner, together


class UncaughtSearch:
    """Looks for catchers among the tests that never call a mutant's pass, but read its results from earlier tests.

    It can be run again, and does each of its two steps once for a mutant.
    """

    def __init__(
        self, trials: TrialRunner, finders: Mapping[str, CatchFinder], groups: GroupTrials, order: OrderCheck
    ) -> None:
        """`finders` hold each mutant's evidence, `groups` runs many mutants at once, and `order` cuts the suite up."""
        self._trials = trials
        self._finders = finders
        self._groups = groups
        self._order = order
        self._met_readers: set[str] = set()  # the mutants for which the readers of cached results were looked for

    async def run(self, mutants: Collection[str], first: FirstCatchSearch) -> None:
        """Gives the uncaught `mutants` their last chances, once they have had all the tests in which they fire.

        The suite runs with their passes off, and beside that the readers of cached results are looked for. While it is
        red, `first` looks for mutants that fail one of those tests alone, and it runs again without them. If there are
        none, it is bisected.

        A mutant may fail a test and yet not be caught, as by a doubtful no-op. It would only turn that run red, and so
        gets the suite to itself.
        """
        uncaught = [name for name in mutants if needs_all_off(self._finders[name].evidence, self._trials.known)]
        group = self._blameless(uncaught)
        async with asyncio.TaskGroup() as tasks:
            all_off = tasks.create_task(self._run_all_off(group))
            tasks.create_task(self._try_cache_readers(mutants))
        parts = all_off.result()
        while failures := _failures_in(parts):
            await first.blame_idle(group, failures)
            if self._blameless(group) == group:
                break
            group = self._blameless(group)
            parts = await self._run_all_off(group)
        doubted = [name for name in uncaught if name not in group and not self._finders[name].has_catcher]
        await together([self._try_culprits(group, parts), *map(self._run_suite_alone, doubted)])

    def _blameless(self, mutants: Sequence[str]) -> list[str]:
        """The mutants that are not yet known to fail a test by themselves."""
        return [name for name in mutants if not self._finders[name].has_failed_a_test]

    async def _run_suite_alone(self, mutant: str) -> None:
        """Runs every test with just this mutant, which ends its search."""
        finder = self._finders[mutant]
        finder.learn(MetWholeSuite())
        await finder.try_tests(self._trials.baseline.runnable)

    def _to_switch(self, uncaught: Sequence[str]) -> list[str]:
        """The uncaught mutants without those for which their pass's `off` does too."""
        covered = covered_by_off(uncaught, self._trials.known)
        return [name for name in uncaught if name not in covered]

    async def _run_all_off(self, uncaught: Sequence[str]) -> list[PartOfAllOff]:
        """Runs the suite with all these mutants on, if there are any."""
        return await self._groups.run_all_off(self._to_switch(uncaught)) if uncaught else []

    async def _try_culprits(self, uncaught: Sequence[str], parts: Sequence[PartOfAllOff]) -> None:
        """Ends the search of the `uncaught` mutants, which were all on in these `parts` of the suite.

        If a part has failed, it is bisected, and each mutant that fails a test alone gets the whole suite.
        """
        finders, known = self._finders, self._trials.known
        for name in uncaught:
            finders[name].learn(MetWholeSuite())
        covered = covered_by_off(uncaught, known)
        culprits = await self._groups.culprits(self._to_switch(uncaught), parts)
        culprits += [name for name in covered if pass_of(name) in culprits]
        await together(map(self._run_suite_alone, culprits))
        for name in covered:
            reaching = known.baseline.tests_where(name, Event.REACHED)
            finders[name].learn(SwitchedIn(finders[pass_of(name)].evidence.switched_in.intersection(reaching)))

    async def _try_cache_readers(self, tried_out: Collection[str]) -> None:
        """Runs uncaught mutants with the tests that may read their pass's results from a cache in memory.

        It is for those that the run with all uncaught passes off has left out, or in which another may have hidden
        them.
        """
        trials = self._trials
        evidence = {name: self._finders[name].evidence for name in tried_out}
        mutants = [name for name in open_to_readers(evidence, trials.known) if name not in self._met_readers]
        if not mutants:
            return
        self._met_readers.update(mutants)
        if whole_suite_is_cheaper(mutants, trials.known):
            batches = {name: [trials.baseline.runnable] for name in mutants}
        else:
            backwards = await self._run_in_parts(backwards_trial(mutants, trials.known))
            batches = trials_for_readers(mutants, backwards, trials.known)
        await together(self._finders[name].try_tests(batch) for name in mutants for batch in batches[name])

    async def _run_in_parts(self, trial: Trial) -> list[TrialRun]:
        """Runs a trial to its end, shared out among the jobs where the files are independent."""

        async def run_part(tests: tuple[str, ...]) -> list[TrialRun]:
            return await self._trials.all_runs(replace(trial, tests=tests))

        runs = await together(map(run_part, self._order.parts(trial.tests or ())))
        return list(chain.from_iterable(runs))


def _failures_in(parts: Sequence[PartOfAllOff]) -> list[str]:
    return [test for part in parts for test in part.failures]
