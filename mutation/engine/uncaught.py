"""Gives the tests that never call a mutant their chance to catch it, as they may read what another test compiled."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain

from ..decide.cache_readers import backwards_trial, open_to_readers, trials_for_readers, whole_suite_is_cheaper
from ..decide.evidence import MetWholeSuite, SwitchedIn
from ..decide.groups import covered_by_off, needs_all_off
from ..model.enums import pass_of
from ..model.outcome import Event
from ..model.trial import Trial, TrialRun
from .catches import CatchFinder
from .groups import GroupTrials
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

    async def run(self, mutants: Collection[str]) -> None:
        """Runs the suite with all the uncaught `mutants` on, and beside that looks for tests that read cached results.

        Those mutants must have had all the tests in which they fire.
        """
        await together([self._try_all_off(mutants), self._try_cache_readers(mutants)])

    async def _try_all_off(self, mutants: Collection[str]) -> None:
        """Runs the suite with all the uncaught passes off, and again for each that turns out to fail a test alone."""
        finders, known = self._finders, self._trials.known
        uncaught = [name for name in mutants if needs_all_off(finders[name].evidence, known)]
        if not uncaught:
            return
        for name in uncaught:
            finders[name].learn(MetWholeSuite())
        covered = covered_by_off(uncaught, known)
        culprits = await self._groups.culprits([name for name in uncaught if name not in covered])
        culprits += [name for name in covered if pass_of(name) in culprits]
        await together(finders[name].try_tests(known.baseline.runnable) for name in culprits)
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
