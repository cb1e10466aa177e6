"""The order of work in a search: a catch of each mutant, then all that the verdicts need, and the lists last."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..decide.evidence import SearchEnded
from ..decide.order import worth_a_whole_run
from ..decide.plan import Plan
from ..decide.search import Depth, has_only_hung, needing_one_catch, needs_no_trial, plans_for
from ..decide.unwired import repeats_off, twins_of_off
from ..model.catalog import Mutant
from ..model.enums import pass_of
from ..model.knowledge import Evidence
from ..model.trial import Priority
from .catches import CatchFinder
from .first_catches import FirstCatchSearch
from .gap_checks import check_session_end, check_switches, retry_unswitched, retry_with_early_switch, try_deletion
from .groups import GroupTrials
from .ir_comparison import compare_irs
from .lists import ListSearch
from .order import OrderCheck
from .trials import TrialRunner, together
from .uncaught import UncaughtSearch


class Search:
    """Finds and proves the catchers of some mutants, after the baseline. docs/architecture.md has its steps."""

    def __init__(self, trials: TrialRunner, mutants: Sequence[Mutant], marked: Mapping[str, Sequence[str]]) -> None:
        """`marked` are the tests that claim to catch each mutant. They run at any depth."""
        self._trials = trials
        self._marked = dict(marked)
        self._mutants = [mutant for mutant in mutants if not trials.suite.catalog.pass_of(mutant.name).obstacle]
        self._twins: list[Mutant] = []  # `unwired` mutants for which their pass's `off` answers
        self._finders = {mutant.name: CatchFinder(trials, mutant.name) for mutant in mutants}
        self._order = OrderCheck(trials, self._finders)
        self._groups = GroupTrials(trials, self._finders, self._order)
        self._uncaught = UncaughtSearch(trials, self._finders, self._groups, self._order)
        self._restarts = trials.known.restarts
        self._depth = Depth.ALL
        self._plans: dict[str, Plan] = {}
        self._unlisted: frozenset[str] = frozenset()

    @property
    def evidence(self) -> dict[str, Evidence]:
        """What is known of each mutant so far, also of a search that was cut short."""
        evidence = {name: finder.evidence for name, finder in self._finders.items()}
        for twin in self._twins:
            if repeats_off(twin, self._trials.known):
                evidence[twin.name] = replace(evidence[twin.pass_name], mutant=twin.name)
        if self._trials.known.restarts != self._restarts:
            return {name: replace(shown, is_settled=False) for name, shown in evidence.items()}
        return evidence

    @property
    def covers(self) -> tuple[tuple[str, ...], ...]:
        """The groups of uncaught mutants that fail a test only together."""
        return tuple(self._groups.covers)

    @property
    def must_start_over(self) -> bool:
        """Whether something has turned up that puts its earlier trials in doubt, or what was taken from them."""
        known = self._trials.known
        return known.restarts != self._restarts or not all(repeats_off(twin, known) for twin in self._twins)

    @property
    def unlisted(self) -> frozenset[str]:
        """The lowerings whose search has stopped at the first catch, though the depth asks for all."""
        return self._unlisted

    def settle_unreached(self) -> None:
        """Gives their verdicts to the mutants that no test reaches or claims, so that a stopped run has those."""
        claimed = set(map(pass_of, self._marked))
        for mutant in self._mutants:
            if mutant.pass_name not in claimed and needs_no_trial(mutant.name, self._trials.known):
                self._finders[mutant.name].learn(SearchEnded())

    async def run(self, depth: Depth, lists_lowerings: bool = True) -> None:
        """Searches to this depth. Every verdict is reached before any list of catchers is completed.

        Without `lists_lowerings`, one catch is enough for a lowering.
        """
        trials = self._trials
        mutants = self._without_twins() if depth is not Depth.EXHAUSTIVE else self._mutants
        for_verdicts = Depth.FIRST if depth is Depth.ALL else depth
        self._depth = depth
        self._plans = plans_for(mutants, trials.known, for_verdicts)
        self._order.only_the_proof_counts = depth is Depth.ASSERTION  # that test goes into the lock
        list_plans = plans_for(mutants, trials.known, Depth.ALL)
        if not lists_lowerings:
            self._unlisted = needing_one_catch(self._mutants, trials.known, depth)
        listed = [name for name in self._plans if depth is Depth.ALL and name not in self._unlisted]

        trials.progress.stage("Switching passes off", len(self._plans))
        first = FirstCatchSearch(trials, self._finders, self._groups, self._order, self._plans, for_verdicts)
        await first.run(self._marked, list_plans, listed)
        if listed:
            await self._reach_verdicts_and_lists(first, {name: list_plans[name] for name in listed})
        else:
            await first.try_idle(self._plans)
            await first.shorten_confirmation()
            await self._reach_verdicts(first, exact=())
        for name in self._finders.keys() - {twin.name for twin in self._twins}:
            self._finders[name].learn(SearchEnded())

    def _without_twins(self) -> list[Mutant]:
        """Sets aside the mutants that repeat their pass's `off`, which gets their marked tests. Gives the rest."""
        self._twins = twins_of_off(self._mutants, self._trials.known)
        for twin in self._twins:
            both = [*self._marked.get(twin.pass_name, ()), *self._marked.get(twin.name, ())]
            self._marked[twin.pass_name] = list(dict.fromkeys(both))
        names = {twin.name for twin in self._twins}
        return [mutant for mutant in self._mutants if mutant.name not in names]

    async def _reach_verdicts_and_lists(self, first: FirstCatchSearch, plans: Mapping[str, Plan]) -> None:
        """Reaches the verdicts, and completes the lists of the planned mutants on the jobs that those leave free.

        Under a budget the lists wait, since even one of their trials could keep a proof from running in time.
        """
        trials = self._trials
        lists = ListSearch(trials, self._finders, self._groups, plans)
        is_hurried = trials.deadline is not None
        idle_suspects = None
        # An isolated test that passes with its idle passes off needs no control, and may spare the all-off trial.
        if trials.suite.runner.isolates_tests and not is_hurried:
            idle_suspects = await lists.suspects_among_idle(Priority.FIRST_CATCH)
            await first.try_suspects(idle_suspects)
            await first.try_idle([name for name in self._plans if name not in plans])
        else:
            await first.try_idle(self._plans)
        exact = worth_a_whole_run(plans, trials.known)
        if is_hurried or not exact:
            await first.shorten_confirmation()
        listed_by_whole_run = [name for name in exact if self._finders[name].has_catcher]
        gaps: set[str] = set()

        async def reach_verdicts() -> None:
            gaps.update(await self._reach_verdicts(first, exact=() if is_hurried else exact))
            trials.progress.stage("Completing the lists")
            lists.verdicts_are_in()

        if is_hurried:
            await reach_verdicts()
            await self._order.list_exactly(exact)
            await lists.run(listed_by_whole_run, idle_suspects)
        else:
            await together([reach_verdicts(), lists.run(listed_by_whole_run, idle_suspects)])
        # A list may hold a stronger catch, a gap's first, or a test that shows an earlier catcher to be flaky.
        still_open = [name for name in self._plans if name not in gaps or self._finders[name].has_catcher]
        await self._order.prove(still_open)
        await self._confirm(still_open, first, lists_differences=True)
        await compare_irs(trials, {name: self._finders[name] for name in self._plans}, lists_all=True)

    async def _reach_verdicts(self, first: FirstCatchSearch, exact: Collection[str]) -> list[str]:
        """Proves the catches that have been found, and gives the mutants that are left as gaps.

        The `exact` mutants get a run of the whole suite each, which their lists need and which confirms a catch too.
        """
        self._trials.progress.stage("Confirming")
        # It takes a minute to tell a hang from a slow test, and no other verdict is to wait for that.
        hanging = [name for name in self._plans if has_only_hung(self._finders[name].evidence, self._trials.known)]
        others = [name for name in self._plans if name not in hanging]
        # The run with all uncaught passes off is the longest, and confirms catches on its way, so it starts at once.
        checks = [self._finders[name].prove(awaits_detour=True) for name in others]
        await together([self._uncaught.run(others, first), *checks])
        await self._order.list_exactly(exact)
        await self._order.prove(others)
        await first.try_idle(await first.go_on())
        will_be_listed = self._depth is Depth.ALL and self._trials.deadline is None
        lists_differences = will_be_listed or self._depth is Depth.EXHAUSTIVE
        gaps = await self._confirm(others, first, lists_differences)
        await self._order.prove(hanging)
        return gaps + await self._confirm(hanging, first, lists_differences)

    async def _confirm(self, names: Sequence[str], first: FirstCatchSearch, lists_differences: bool) -> list[str]:
        """Confirms these mutants' catches, and gives those without one every other chance, so that a gap is really one.

        It settles the gaps, and gives them. With `lists_differences`, one inside a pass gets all its other IRs.
        """
        trials = self._trials
        finders = {name: self._finders[name] for name in names}
        uncaught = {name for name, finder in finders.items() if not finder.has_catcher}
        await self._uncaught.run(names, first)  # a proof that falls can leave a mutant uncaught after all
        await together(retry_unswitched(trials, finders[name], self._plans[name], self._depth) for name in names)
        await together(retry_with_early_switch(trials, finder) for finder in finders.values())
        await self._order.settle(names)
        uncaught.update(name for name, finder in finders.items() if finder.evidence.met_whole_suite)
        gaps = [name for name in names if name in uncaught and not finders[name].has_catcher]
        await try_deletion(trials, finders)
        await check_session_end(trials, finders)
        await check_switches(trials, {name: finder.evidence for name, finder in self._finders.items()}, names)
        await compare_irs(trials, finders, lists_differences)
        gaps = [name for name in gaps if not finders[name].has_catcher]
        for name in gaps:
            finders[name].learn(SearchEnded())
        return gaps
