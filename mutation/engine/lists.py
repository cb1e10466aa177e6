"""Completes the lists of catchers, on the jobs that the verdicts leave free."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from ..decide.deletion import is_deleted
from ..decide.evidence import MetWholeSuite
from ..decide.groups import idle_groups, plan_for_list
from ..decide.plan import Batch, Plan, shared_batches
from ..decide.search import Depth, may_act, runs_whole_suite, start_seconds, untried
from ..model.enums import pass_of
from ..model.trial import Priority
from .catches import AsideFinder, CatchFinder
from .groups import GroupTrials
from .trials import TrialRunner, together


class ListSearch:
    """Runs every test that could catch each mutant, and has not run with it yet."""

    def __init__(
        self, trials: TrialRunner, finders: Mapping[str, CatchFinder], groups: GroupTrials, plans: Mapping[str, Plan]
    ) -> None:
        """`finders` hold each mutant's evidence, and `groups` runs many at once. `plans` has the mutants to list."""
        self._trials = trials
        self._finders = finders
        self._groups = groups
        self._plans = plans
        self._has_verdicts = asyncio.Event()

    def verdicts_are_in(self) -> None:
        """Lets what the trials for lists have shown into the mutants' evidence, from which it was kept until now."""
        self._has_verdicts.set()

    async def suspects_among_idle(self, priority: Priority) -> dict[str, tuple[str, ...]]:
        """Runs each test once with all its idle passes off, and gives each mutant the tests that failed so."""
        evidence = {name: self._finders[name].evidence for name in self._plans}
        groups = idle_groups(self._plans, evidence, self._trials.known, Depth.ALL)
        return await self._groups.suspects_among_idle(groups, priority)

    async def run(self, left_out: Collection[str], idle_suspects: Mapping[str, Sequence[str]] | None) -> None:
        """Completes the lists of all but the `left_out` mutants. It ends only after `verdicts_are_in`.

        `idle_suspects` is the answer of `suspects_among_idle`, if that has been asked already.
        """
        known = self._trials.known
        catalog = known.suite.catalog
        if idle_suspects is None:
            self._plans = {
                name: plan_for_list(plan, self._finders[name].evidence, known) for name, plan in self._plans.items()
            }
        acting = [name for name in self._plans if may_act(catalog.mutant_named[name], known.baseline)]
        with_whole_suite = [name for name in acting if runs_whole_suite(name, known, Depth.ALL)]
        planned = [name for name in acting if name not in with_whole_suite and name not in left_out]

        async def try_idle() -> None:
            suspects = await self.suspects_among_idle(Priority.LIST) if idle_suspects is None else idle_suspects
            await self._try_all(suspects)

        own_tests = self._try_all({name: self._plans[name].suspects for name in planned})
        await together([try_idle(), own_tests, *map(self._try_whole_suite, with_whole_suite)])
        await self._has_verdicts.wait()
        await together(map(self._try_shared_tests, planned))

    async def _try_all(self, wanted: Mapping[str, Sequence[str]]) -> None:
        """Runs each mutant with these tests, but for those that have already run with it."""
        known = self._trials.known
        left_by_start: dict[float, dict[str, Sequence[str]]] = defaultdict(dict)
        for name, tests in wanted.items():
            left_by_start[start_seconds(name, known)][name] = untried(tests, self._finders[name].evidence)
        batches: dict[str, list[Batch]] = {}
        for seconds, left in left_by_start.items():
            batches |= shared_batches(left, known.baseline, seconds)
        await together(self._try_aside(name, batch) for name in batches for batch in batches[name])

    async def _try_aside(self, name: str, batch: Batch) -> None:
        """Runs a batch with the mutant, and adds what it shows to the mutant's evidence when the verdicts are in."""
        finder, trials = self._finders[name], self._trials
        if not self._has_verdicts.is_set():
            aside = AsideFinder(trials, finder.evidence)
            was_deleted = is_deleted(name, trials.known)
            await aside.try_tests(batch, priority=Priority.LIST)
            await self._has_verdicts.wait()
            # A rule that has come to be really deleted was switched off in the wrong way. And where the verdict has
            # needed all the tests, that was in the suite's order, which has the last word.
            if was_deleted == is_deleted(name, trials.known) and untried(batch, finder.evidence):
                for news in aside.news:
                    finder.learn(news)
                return
        await finder.try_tests(untried(batch, finder.evidence), priority=Priority.LIST)

    async def _try_whole_suite(self, name: str) -> None:
        """Runs the suite to its end with a mutant that acts at import, if the verdict's run stopped at a catch."""
        await self._has_verdicts.wait()
        finder = self._finders[name]
        if not finder.evidence.met_whole_suite:
            finder.learn(MetWholeSuite())
            await finder.try_tests(None, priority=Priority.LIST)

    async def _try_shared_tests(self, name: str) -> None:
        """Finishes an `unwired` mutant that shares the trials of its pass's `off`, once those have all run.

        It takes over their results, and runs the mutant itself in the tests where those may not hold.
        """
        finder, shared = self._finders[name], self._plans[name].shared_with_off
        if shared:
            doubtful = finder.take_over(untried(shared, finder.evidence), self._finders[pass_of(name)].evidence)
            await finder.try_tests(doubtful, priority=Priority.LIST)
