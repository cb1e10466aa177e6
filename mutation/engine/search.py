"""The order of work in a search: each mutant's own tests, then proofs, then the checks of what is still uncaught."""

import asyncio
from collections.abc import Mapping, Sequence

from ..decide.evidence import MetWholeSuite, SearchEnded, SharedWithOff, Withdrawn
from ..decide.groups import idle_groups, needs_all_off
from ..decide.plan import Batch, Plan, cheapest_first, shared_batches
from ..decide.search import (
    Depth,
    doubtful_shared_catches,
    is_satisfied,
    may_act,
    needing_one_catch,
    plans_for,
    runs_whole_suite,
    untried,
)
from ..model.catalog import Mutant
from ..model.enums import pass_of
from ..model.knowledge import Evidence
from .catches import CatchFinder
from .gap_checks import check_session_end, check_switches, retry_unswitched, retry_with_early_switch, try_deletion
from .groups import GroupTrials
from .ir_comparison import compare_irs
from .order import OrderCheck
from .trials import TrialRunner, together
from .uncaught import UncaughtSearch


class Search:
    """Finds and proves the catchers of some mutants, after the baseline. docs/architecture.md has its steps."""

    def __init__(self, trials: TrialRunner, mutants: Sequence[Mutant], marked: Mapping[str, Sequence[str]]) -> None:
        """`marked` are the tests that claim to catch each mutant. They run at any depth."""
        self._trials = trials
        self._marked = marked
        self._mutants = [mutant for mutant in mutants if not trials.suite.catalog.pass_of(mutant.name).obstacle]
        self._finders = {mutant.name: CatchFinder(trials, mutant.name) for mutant in mutants}
        self._order = OrderCheck(trials, self._finders)
        self._groups = GroupTrials(trials, self._finders, self._order)
        self._uncaught = UncaughtSearch(trials, self._finders, self._groups, self._order)
        self._restarts = trials.known.restarts
        self._depth = Depth.ALL
        self._plans: dict[str, Plan] = {}
        self._unlisted: frozenset[str] = frozenset()  # mutants that need one catch, while the others get their lists
        self._tried_out: set[str] = set()  # mutants whose suspects have all run
        self._news = asyncio.Event()  # a mutant may have got a catcher, or run out of suspects

    @property
    def evidence(self) -> dict[str, Evidence]:
        """What is known of each mutant so far, also of a search that was cut short."""
        return {name: finder.evidence for name, finder in self._finders.items()}

    @property
    def covers(self) -> tuple[tuple[str, ...], ...]:
        """The groups of uncaught mutants that fail a test only together."""
        return tuple(self._groups.covers)

    @property
    def must_start_over(self) -> bool:
        """Whether something has turned up that puts its earlier trials in doubt."""
        return self._trials.known.restarts != self._restarts

    @property
    def unlisted(self) -> frozenset[str]:
        """The lowerings whose search has stopped at the first catch, though the depth asks for all."""
        return self._unlisted

    async def run(self, depth: Depth, lists_lowerings: bool = True) -> None:
        """Searches to this depth. It can be called again with a greater one, and goes on from what is known.

        Without `lists_lowerings`, one catch is enough for a lowering.
        """
        self._depth = depth
        self._unlisted = frozenset() if lists_lowerings else needing_one_catch(self._mutants, self._trials.known, depth)
        self._plans = plans_for(self._mutants, self._trials.known, depth, self._unlisted)
        self._tried_out = set()
        self._order.only_the_proof_counts = depth is Depth.ASSERTION  # that test goes into the lock
        self._trials.progress.stage("Switching passes off", len(self._plans))
        if depth is Depth.ALL:
            await self._find_all_catchers()
        else:
            await self._find_first_catchers()
        self._trials.progress.stage("Confirming")
        await self._confirm()
        for finder in self._finders.values():
            finder.learn(SearchEnded(self.must_start_over))

    def _depth_of(self, name: str) -> Depth:
        """When the search for this mutant's catchers ends."""
        return Depth.FIRST if name in self._unlisted else self._depth

    async def _find_all_catchers(self) -> None:
        """Runs every test that could catch each mutant, for complete lists of catchers.

        The trials that have many mutants on at once run beside those of single mutants.
        """
        known = self._trials.known
        listed = [name for name in self._plans if name not in self._unlisted]
        planned = [name for name in listed if not runs_whole_suite(name, known, self._depth)]
        batches = self._batches({name: self._plans[name].suspects for name in planned})
        idle_is_done = asyncio.Event()

        async def try_idle() -> None:
            await self._try_idle()
            idle_is_done.set()

        work = []
        if known.suite.runner.isolates_tests:  # a test that passes in an idle trial then needs no control of its own
            await try_idle()
        else:
            work.append(try_idle())
        work += [self._try_suspects(name, batches.get(name, ())) for name in self._plans]
        work.append(self._try_uncaught_early(idle_is_done))
        await together(work)
        await together(map(self._settle_shared_tests, self._plans))

    async def _find_first_catchers(self) -> None:
        """Runs the tests in which each mutant fires until one catches it, and only then the idle tests of the rest."""
        searches = [self._try_suspects(name, batches=()) for name in self._plans]
        await together([*searches, self._confirm_in_a_hurry()])
        await self._try_idle()

    async def _confirm(self) -> None:
        """Proves the catches, and gives the mutants without one every other chance, so that a gap is really one."""
        trials, names = self._trials, list(self._plans)
        finders = {name: self._finders[name] for name in names}
        proofs = [finder.prove() for finder in finders.values()]
        await together([self._uncaught.run(names, tried_out=names), *proofs])
        await self._uncaught.run(names, tried_out=names)  # a proof that falls can leave a mutant uncaught after all
        await together(retry_unswitched(trials, finders[name], self._plans[name], self._depth) for name in names)
        await together(retry_with_early_switch(trials, finder) for finder in finders.values())
        listed = [name for name in names if self._depth_of(name) is Depth.ALL]
        await self._order.settle(names, listed)
        await try_deletion(trials, finders)
        await check_session_end(trials, self._finders)
        await check_switches(trials, self.evidence)
        await compare_irs(trials, finders, lists_all=self._depth in (Depth.ALL, Depth.EXHAUSTIVE))

    # A mutant's own tests

    async def _try_suspects(self, name: str, batches: Sequence[Batch]) -> None:
        """Runs the tests in which the mutant fires, and tells those who wait for that.

        `batches` has the tests for a search that wants all the catchers.
        """
        if may_act(self._trials.suite.catalog.mutant_named[name], self._trials.baseline):
            await self._try_own_tests(name, batches)
        self._tried_out.add(name)
        self._news.set()
        self._trials.progress.advance()

    async def _try_own_tests(self, name: str, batches: Sequence[Batch]) -> None:
        """Runs the tests in which the mutant fires, as many as the depth wants, and then those marked to catch it."""
        finder = self._finders[name]
        if runs_whole_suite(name, self._trials.known, self._depth):
            await self._try_whole_suite(finder)
            return
        if self._depth_of(name) is Depth.ALL:
            await self._try_all(name, batches)
        else:
            await self._try_in_turn(name, self._plans[name].suspects)
        await finder.try_tests(untried(self._marked.get(name, ()), finder.evidence))

    async def _try_whole_suite(self, finder: CatchFinder) -> None:
        """Runs every test with the mutant, once. Under a budget it is proved at once, so that its verdict is whole."""
        if finder.evidence.met_whole_suite:
            return
        finder.learn(MetWholeSuite())
        await finder.try_tests(None, fresh=self._depth is Depth.EXHAUSTIVE)
        if self._trials.deadline is not None:
            await finder.prove()

    def _batches(self, wanted: Mapping[str, Sequence[str]]) -> dict[str, list[Batch]]:
        """Divides each mutant's tests into trials, without those that have already run with it."""
        left = {name: untried(tests, self._finders[name].evidence) for name, tests in wanted.items()}
        return shared_batches(left, self._trials.baseline)

    async def _try_all(self, name: str, batches: Sequence[Batch]) -> None:
        """Runs all the batches with the mutant. Until it has a catcher, they go ahead of other mutants' trials."""
        finder = self._finders[name]

        async def try_batch(batch: Batch, is_urgent: bool) -> None:
            await finder.try_tests(batch, is_urgent=is_urgent)
            self._news.set()

        by_cost = sorted(batches, key=self._trials.baseline.cost)
        await together(try_batch(batch, is_urgent=True) for batch in by_cost[:1])
        is_uncaught = not finder.has_catcher
        await together(try_batch(batch, is_urgent=is_uncaught) for batch in by_cost[1:])

    async def _try_in_turn(self, name: str, tests: Sequence[str]) -> None:
        """Runs the tests with the mutant, the cheapest first, until it has a proved catch that is good enough."""
        finder = self._finders[name]

        def is_done() -> bool:
            return is_satisfied(finder.evidence, self._trials.known, self._depth_of(name))

        left = untried(tests, finder.evidence)
        while left and not is_done():
            for batch in cheapest_first(left, self._trials.baseline):
                if is_done():
                    break
                await finder.try_tests(batch, until=is_done)
            await finder.prove()  # if the proof fails, the search goes on with the tests that are left
            if finder.evidence.tried.isdisjoint(left):  # none of them ran, and another round would fare no better
                return
            left = untried(left, finder.evidence)

    async def _try_idle(self) -> None:
        """Runs each test once with all its idle passes off, and then each mutant alone in the tests that failed so."""
        groups = idle_groups(self._plans, self.evidence, self._trials.known, self._depth)
        suspects = await self._groups.suspects_among_idle(groups)
        if self._depth is Depth.ALL:
            await together(self._try_all(name, batches) for name, batches in self._batches(suspects).items())
        else:
            await together(self._try_in_turn(name, tests) for name, tests in suspects.items())

    # Tests that a mutant shares with its pass's `off`

    def _take_over_from_off(self, name: str) -> None:
        """Gives an `unwired` mutant what its pass's `off` has shown so far, in the tests where both do the same."""
        if tests := self._plans[name].shared_with_off:
            self._finders[name].learn(SharedWithOff(tests, self._finders[pass_of(name)].evidence))

    async def _settle_shared_tests(self, name: str) -> None:
        """Finishes an `unwired` mutant that shares the trials of its pass's `off`, once those have all run.

        It takes over their results, and runs the mutant itself in the tests where those may not hold.
        """
        self._take_over_from_off(name)
        finder = self._finders[name]
        doubtful = doubtful_shared_catches(finder.evidence, self._plans[name], self._trials.baseline)
        finder.learn(Withdrawn(doubtful))
        await finder.try_tests(doubtful)

    # Work that starts while the suspects still run

    async def _try_uncaught_early(self, idle_is_done: asyncio.Event) -> None:
        """Starts the run of the suite with all uncaught passes off as soon as it is clear which those are.

        It is the longest trial, so left for the end it would keep the other jobs idle.
        """
        for name, plan in self._plans.items():
            if plan.idle and not (plan.suspects or plan.shared_with_off):
                await idle_is_done.wait()
            await self._until_caught_or_tried_out(name)
        mutant_named = self._trials.suite.catalog.mutant_named
        whole_passes = [name for name in self._plans if mutant_named[name].kind.removes_pass]
        await self._uncaught.run(self._plans, tried_out=whole_passes)
        await self._order.take_detours(self._plans)

    async def _until_caught_or_tried_out(self, name: str) -> None:
        """Waits until it is clear whether the mutant belongs in the run of the suite with all uncaught passes off.

        That is when it no longer needs that run, as after a catch, or when all the tests in which it fires have run.
        """
        pending = {name, pass_of(name)} if self._plans[name].shared_with_off else {name}
        self._take_over_from_off(name)
        while needs_all_off(self._finders[name].evidence, self._trials.known) and not pending <= self._tried_out:
            self._news.clear()
            await self._news.wait()
            self._take_over_from_off(name)

    async def _confirm_in_a_hurry(self) -> None:
        """Under a budget, confirms catches as they come, in groups of doubling size, so some verdicts are whole."""
        if self._trials.deadline is None:
            return
        confirmed: set[str] = set()
        while len(self._tried_out) < len(self._plans):
            await self._news.wait()
            self._news.clear()
            if len(confirmed) * 2 <= len(self._tried_out) < len(self._plans):
                confirmed = set(self._tried_out)
                await self._order.confirm([name for name in self._plans if name in confirmed])
