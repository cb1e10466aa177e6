"""Looks for one good catch of each mutant, which is all that its verdict needs."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from ..decide.earlier_catchers import best_shortening
from ..decide.evidence import MetWholeSuite
from ..decide.groups import groups_among_failures, idle_groups, needs_all_off
from ..decide.plan import Plan, named_first
from ..decide.search import (
    Depth,
    has_only_hung,
    is_quick_to_list,
    is_satisfied,
    may_act,
    runs_whole_suite,
    start_seconds,
    untried,
)
from ..model.enums import pass_of
from ..model.trial import Priority
from .catches import CatchFinder
from .groups import GroupTrials
from .order import OrderCheck
from .trials import TrialRunner, together

# Without a budget, catches are confirmed early only in a long search, and for a small share of its work.
_LONG_SECONDS = 10.0
_WORK_FOR_A_CONFIRMATION = 8


class FirstCatchSearch:
    """Runs each mutant's tests, the cheapest first, until one catches it well enough for the depth."""

    def __init__(
        self,
        trials: TrialRunner,
        finders: Mapping[str, CatchFinder],
        groups: GroupTrials,
        order: OrderCheck,
        plans: Mapping[str, Plan],
        depth: Depth,
    ) -> None:
        """`finders` hold each mutant's evidence, `groups` runs many at once, and `order` confirms catches.

        `plans` has the tests of each mutant by itself, with none left to its pass's `off`.
        """
        self._trials = trials
        self._finders = finders
        self._groups = groups
        self._order = order
        self._plans = plans
        self._depth = depth
        self._has_ended = {name: asyncio.Event() for name in plans}  # each mutant's search
        self._ended_by_catch: set[str] = set()  # the mutants that may have suspects left
        self._searching = len(plans)
        self._news = asyncio.Event()  # one more search has ended

    def _is_satisfied(self, name: str) -> bool:
        """Whether the mutant has a catch that is good enough. It may not be proved yet."""
        return is_satisfied(self._finders[name].evidence, self._trials.known, self._depth)

    async def run(
        self, marked: Mapping[str, Sequence[str]], list_plans: Mapping[str, Plan], listed: Collection[str]
    ) -> None:
        """Runs the tests in which each mutant fires until one catches it.

        `marked` are the tests that claim to catch each mutant, which run in any case. `list_plans` say which tests an
        `unwired` mutant shares with its `off`. The `listed` mutants will have all their catchers looked for.
        """

        async def search(name: str) -> None:
            if may_act(self._trials.suite.catalog.mutant_named[name], self._trials.baseline):
                await self._take_over_from_off(name, list_plans[name].shared_with_off)
                await self._try_own_tests(name, is_listed=name in listed)
                finder = self._finders[name]
                if not runs_whole_suite(name, self._trials.known, self._depth):
                    await finder.try_tests(untried(marked.get(name, ()), finder.evidence))
            self._has_ended[name].set()
            self._searching -= 1
            self._news.set()
            self._trials.progress.advance()

        await together([*map(search, self._plans), self._confirm_along_the_way()])
        await self.go_on()

    async def try_idle(self, mutants: Collection[str]) -> None:
        """Runs each test once with all its idle passes off, and then each mutant alone in the tests that failed so."""
        evidence = {name: self._finders[name].evidence for name in mutants}
        groups = idle_groups({name: self._plans[name] for name in mutants}, evidence, self._trials.known, self._depth)
        with_few_tests = [name for name in mutants if needs_all_off(evidence[name], self._trials.known)]
        await self.try_suspects(await self._groups.suspects_among_idle(groups, Priority.FIRST_CATCH))
        await self._improve_among_idle(with_few_tests)

    async def _improve_among_idle(self, mutants: Collection[str]) -> None:
        """Gives all their idle tests to those of the mutants that a few such have caught, but not well enough."""
        caught = [name for name in mutants if self._finders[name].has_catcher]
        if unsatisfied := [name for name in caught if not self._is_satisfied(name)]:
            await self.try_idle(unsatisfied)

    async def blame_idle(self, mutants: Collection[str], failures: Collection[str]) -> None:
        """Looks for catchers among the tests that failed with all these mutants on.

        Each mutant gets a few of the `failures` in which it is idle. It repeats with others while a mutant fails one.
        """
        uncaught = [name for name in mutants if not self._finders[name].has_failed_a_test]
        plans = {name: self._plans[name] for name in uncaught}
        evidence = {name: self._finders[name].evidence for name in uncaught}
        groups = groups_among_failures(plans, set(failures), evidence, self._trials.known)
        await self.try_suspects(await self._groups.suspects_among_idle(groups, Priority.LONG_RUN))
        if any(self._finders[name].has_failed_a_test for name in uncaught):
            await self._improve_among_idle(uncaught)
            await self.blame_idle(uncaught, [test for test in failures if test not in groups])

    async def try_suspects(self, suspects: Mapping[str, Sequence[str]]) -> None:
        """Runs each mutant with these tests of its own, until it has a proved catch that is good enough."""
        await together(self._try_in_turn(name, tests, proves_at_once=True) for name, tests in suspects.items())

    async def shorten_confirmation(self) -> None:
        """Looks for earlier catchers, where that costs much less than running the suite as far as the present ones.

        It is in vain where the suite runs to its end for an uncaught pass, and a lock wants the cheapest catcher.
        """
        known, finders = self._trials.known, self._finders
        if self._depth is not Depth.FIRST or known.suite.has_independent_files or known.suite.always_runs_whole:
            return
        if any(needs_all_off(finders[name].evidence, known) for name in self._plans):
            return
        caught_at = self._order.earliest_positions(self._plans)
        suspects = {name: untried(self._plans[name].suspects, finders[name].evidence) for name in caught_at}
        shortening = best_shortening(caught_at, suspects, known.baseline)
        if shortening is None:
            return

        def is_caught_early(name: str) -> bool:
            """Whether the mutant's earliest catcher now lies within the shortened run, so that its search can end."""
            return self._order.earliest_positions([name]).get(name, 0) <= shortening.last_position

        searches = shortening.tests.items()
        await together(self._try_until(name, tests, partial(is_caught_early, name)) for name, tests in searches)

    async def go_on(self) -> list[str]:
        """Tries the remaining suspects of the mutants whose catch has fallen since their search ended. Gives those."""
        fallen = [name for name in self._plans if name in self._ended_by_catch and not self._is_satisfied(name)]
        self._ended_by_catch.difference_update(fallen)

        async def go_on(name: str) -> None:
            if runs_whole_suite(name, self._trials.known, self._depth):
                await self._try_whole_suite(name, may_stop=False)
            else:
                await self._try_in_turn(name, self._plans[name].suspects, proves_at_once=True)

        await together(map(go_on, fallen))
        return fallen

    async def _take_over_from_off(self, name: str, shared: Sequence[str]) -> None:
        """Waits for the search of the pass's `off`, and gives an `unwired` mutant its results in the `shared` tests."""
        if not shared:
            return
        await self._has_ended[pass_of(name)].wait()
        off = self._finders[pass_of(name)].evidence
        self._finders[name].take_over([test for test in shared if test in off.tried], off)

    async def _try_own_tests(self, name: str, is_listed: bool) -> None:
        """Runs the tests in which the mutant fires: until it is caught, or all at once if they are quick."""
        finder, known = self._finders[name], self._trials.known
        if runs_whole_suite(name, known, self._depth):
            wants_all = is_listed and is_quick_to_list(name, known.baseline.runnable, known)
            await self._try_whole_suite(name, may_stop=not wants_all and self._depth is not Depth.EXHAUSTIVE)
            return
        left = untried(self._plans[name].suspects, finder.evidence)
        if is_listed and is_quick_to_list(name, left, known) and not self._is_satisfied(name):
            await finder.try_tests(left, priority=Priority.FIRST_CATCH)
        # Where tests are isolated there is no run of the suite to wait for, so the proof completes the verdict.
        await self._try_in_turn(name, left, proves_at_once=known.suite.runner.isolates_tests)

    async def _try_whole_suite(self, name: str, may_stop: bool) -> None:
        """Runs the suite with the mutant, to its end or a good catch, which is then in order and proved at once."""
        finder = self._finders[name]
        if finder.evidence.met_whole_suite:
            return
        if may_stop:
            await finder.try_tests(None, until=partial(self._is_satisfied, name), priority=Priority.FIRST_CATCH)
            if not self._is_satisfied(name):
                finder.learn(MetWholeSuite())
        else:
            finder.learn(MetWholeSuite())
            await finder.try_tests(None, fresh=self._depth is Depth.EXHAUSTIVE)
        await self._check(name, proves_at_once=True)
        if self._is_satisfied(name):
            self._ended_by_catch.add(name)
        else:
            await self._try_whole_suite(name, may_stop=False)

    async def _try_in_turn(self, name: str, tests: Sequence[str], proves_at_once: bool) -> None:
        """Runs the tests with the mutant until it has a catch that is good enough, and that stands its checks."""
        finder = self._finders[name]
        await self._check(name, proves_at_once)  # it may have catches already
        left = untried(tests, finder.evidence)
        while left and not self._is_satisfied(name):
            await self._try_until(name, left, partial(self._is_satisfied, name))
            await self._check(name, proves_at_once)
            if finder.evidence.tried.isdisjoint(left):  # none of them ran, and another round would fare no better
                break
            left = untried(left, finder.evidence)
        if self._is_satisfied(name):
            self._ended_by_catch.add(name)

    async def _check(self, name: str, proves_at_once: bool) -> None:
        """Checks the mutant's catches, and perhaps proves one. The long wait that proves a hang is left for the end."""
        finder = self._finders[name]
        if proves_at_once and not self._has_only_hung(name):
            await finder.prove()
        else:
            await finder.check_catches()

    def _has_only_hung(self, name: str) -> bool:
        return has_only_hung(self._finders[name].evidence, self._trials.known)

    async def _try_until(self, name: str, tests: Sequence[str], is_done: Callable[[], bool]) -> None:
        """Runs the tests with the mutant, the cheapest first, and stops at a catch after which it `is_done`.

        Once there are more jobs than mutants to search for, several of its trials run side by side.
        """
        finder, trials = self._finders[name], self._trials
        batches = named_first(pass_of(name), tests, trials.baseline, start_seconds(name, trials.known))
        at_once = 1  # the first is the likeliest to be the last
        while not is_done() and (wave := list(islice(batches, at_once))):
            await together(finder.try_tests(batch, until=is_done, priority=Priority.FIRST_CATCH) for batch in wave)
            jobs_for_each = trials.suite.jobs // max(1, self._searching)
            at_once = max(1, min(2 * at_once, jobs_for_each))

    async def _confirm_along_the_way(self) -> None:
        """Confirms catches as they come, so that some verdicts are whole if the run is stopped.

        That takes a run of the suite each time. Under a budget it is done for groups of doubling size.
        """
        trials, clock = self._trials, asyncio.get_running_loop().time
        confirmed: list[str] = []
        confirmed_at = clock()
        while self._searching:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONG_SECONDS):
                    await self._news.wait()
            self._news.clear()
            ended = [name for name, has_ended in self._has_ended.items() if has_ended.is_set()]
            if not self._searching or len(ended) < 2 * len(confirmed):
                continue
            if trials.deadline is not None or self._is_time_to_confirm(ended, clock() - confirmed_at):
                confirmed = ended
                await self._order.confirm([name for name in ended if not self._has_only_hung(name)])
                confirmed_at = clock()

    def _is_time_to_confirm(self, mutants: Collection[str], waited: float) -> bool:
        """Whether the search has gone on for so many seconds that a run to confirm these mutants adds little to it."""
        if waited < _LONG_SECONDS:
            return False
        work = waited * self._trials.suite.jobs
        return work > _WORK_FOR_A_CONFIRMATION * self._order.seconds_to_confirm(mutants)
