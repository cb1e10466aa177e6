"""The order of work: suspects, idle tests, proofs, and the all-off trial for what is still uncaught."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, starmap, takewhile

from ..decide.cache_readers import backwards_trial, open_to_readers, trials_for_readers, whole_suite_is_cheaper
from ..decide.knowledge import Evidence, Finding
from ..decide.plan import Batch, Plan, cheapest_first, shared_batches
from ..decide.search import (
    Depth,
    doubtful_of_off,
    idle_groups,
    is_satisfied,
    needs_all_off,
    needs_early_switch,
    plans_for,
    runs_whole_suite,
    stood_for,
    tests_to_retry,
    untried,
    with_work_of_off,
)
from ..decide.session_end import failures_at_end
from ..decide.switch_check import heard_in, listen, unheard
from ..model.catalog import Mutant
from ..model.enums import Kind, kind_of, pass_of
from ..model.trial import Event, Trial, TrialRun
from .catches import CatchFinder
from .deletion import try_deletion
from .groups import GroupTrials
from .order import OrderCheck
from .trials import TrialRunner, together


class Search:
    def __init__(self, runner: TrialRunner, mutants: Sequence[Mutant], marked: Mapping[str, Sequence[str]]) -> None:
        """`marked` are the tests that claim to catch each mutant. They run at any depth."""
        self._runner = runner
        self._marked = marked
        self._mutants = [mutant for mutant in mutants if not runner.suite.catalog.pass_of(mutant.name).obstacle]
        self._finders = {mutant.name: CatchFinder(runner, mutant.name) for mutant in mutants}
        self._order = OrderCheck(runner, self._finders)
        self.groups = GroupTrials(runner, self._finders, self._order)
        self._upsets = runner.known.upsets
        self._depth = Depth.ALL
        self._plans: dict[str, Plan] = {}
        self._tried_out: set[str] = set()  # mutants whose suspects have all run
        self._met_readers: set[str] = set()  # mutants that the readers of earlier tests' results have had
        self._news = asyncio.Event()  # a mutant may have got a catcher, or run out of suspects

    @property
    def evidence(self) -> dict[str, Evidence]:
        return {name: finder.evidence for name, finder in self._finders.items()}

    @property
    def must_start_over(self) -> bool:
        """Whether something has turned up that puts its earlier trials in doubt."""
        return self._runner.known.upsets != self._upsets

    async def run(self, depth: Depth) -> None:
        """Can be called again with a greater depth, and goes on from what is known."""
        runner = self._runner
        self._depth, self._plans, self._tried_out = depth, plans_for(self._mutants, runner.known, depth), set()
        self._order.only_the_proof_counts = depth is Depth.ASSERTION  # that test goes into the lock
        runner.progress.stage("Switching passes off", len(self._plans))
        suspects = {n: plan.suspects for n, plan in self._plans.items() if not runs_whole_suite(n, runner.known, depth)}
        batches = self._batches(suspects) if depth is Depth.ALL else {}
        searches = (self._try_suspects(name, batches.get(name, ())) for name in self._plans)
        if depth is Depth.ALL:
            idle_is_done = asyncio.Event()
            if runner.suite.runner.isolates_tests:  # a test that passes there needs no control of its own
                await self._try_idle(idle_is_done)
            idle = [] if idle_is_done.is_set() else [self._try_idle(idle_is_done)]
            await together([*idle, *searches, self._try_all_off_early(idle_is_done)])
            await together(map(self._settle_work_of_off, self._plans))
        else:
            await together([*searches, self._confirm_in_a_hurry()])
            await self._try_idle(asyncio.Event())
        runner.progress.stage("Confirming")
        # A proof that falls can leave a mutant uncaught, which then needs the all-off trial after all.
        await together([self._try_uncaught(self._plans), *(self._finders[name].prove() for name in self._plans)])
        await self._try_uncaught(self._plans)
        await together(map(self._retry_unswitched, self._plans))
        await together(map(self._retry_with_early_switch, self._plans))
        await self._order.settle(self._plans, lists_all=depth is Depth.ALL)
        await try_deletion(runner, {name: self._finders[name] for name in self._plans})
        for name, failure in (await runner.conduct(failures_at_end(self.evidence, runner.known))).items():
            self._finders[name].evidence = replace(self._finders[name].evidence, session_failure=failure)
        runner.learn(heard_in(self.evidence, runner.known))
        for pass_ in unheard(self.evidence, runner.known):
            runner.learn(await runner.conduct(listen(pass_, self.evidence, runner.known)))
        for finder in self._finders.values():
            finder.evidence = replace(finder.evidence, is_settled=not self.must_start_over)

    async def _try_suspects(self, name: str, batches: Sequence[Batch]) -> None:
        finder, suspects = self._finders[name], self._plans[name].suspects
        if suspects or not self._runner.suite.catalog.mutant_named[name].kind.is_inside_pass:
            if not runs_whole_suite(name, self._runner.known, self._depth):
                await (self._try_all(name, batches) if self._depth is Depth.ALL else self._try_in_turn(name, suspects))
                await finder.among(untried(self._marked.get(name, ()), finder.evidence))
            elif not finder.evidence.met_whole_suite:
                finder.evidence = replace(finder.evidence, met_whole_suite=True)
                await finder.among(None, fresh=self._depth is Depth.EXHAUSTIVE)
                if self._runner.deadline is not None:
                    await finder.prove()
        self._tried_out.add(name)
        self._news.set()
        self._runner.progress.advance()

    def _batches(self, wanted: Mapping[str, Sequence[str]]) -> dict[str, list[Batch]]:
        left = {name: untried(tests, self._finders[name].evidence) for name, tests in wanted.items()}
        return shared_batches(left, self._runner.baseline)

    async def _try_all(self, name: str, batches: Sequence[Batch]) -> None:
        finder = self._finders[name]

        async def try_batch(batch: Batch, is_urgent: bool) -> None:
            await finder.among(batch, is_urgent=is_urgent)
            self._news.set()

        # Until a mutant has a catcher, its trials go ahead of the others', the cheapest first.
        ordered = sorted(batches, key=self._runner.baseline.cost)
        await together(try_batch(batch, is_urgent=True) for batch in ordered[:1])
        is_uncaught = not finder.evidence.catchers(self._runner.known)
        await together(try_batch(batch, is_urgent=is_uncaught) for batch in ordered[1:])

    async def _try_in_turn(self, name: str, tests: Sequence[str]) -> None:
        finder = self._finders[name]

        def is_done() -> bool:
            return is_satisfied(finder.evidence, self._runner.known, self._depth)

        left = untried(tests, finder.evidence)
        while left and not is_done():
            for batch in takewhile(lambda _: not is_done(), cheapest_first(left, self._runner.baseline)):
                await finder.among(batch, until=is_done)
            await finder.prove()
            left = () if finder.evidence.tried.isdisjoint(left) else untried(left, finder.evidence)

    async def _try_idle(self, is_done: asyncio.Event) -> None:
        groups = idle_groups(self._plans, self.evidence, self._runner.known, self._depth)
        suspects = await self.groups.suspects_among_idle(groups)
        if self._depth is Depth.ALL:
            await together(starmap(self._try_all, self._batches(suspects).items()))
        else:
            await together(starmap(self._try_in_turn, suspects.items()))
        is_done.set()

    def _take_over_from_off(self, name: str) -> None:
        if tests := self._plans[name].as_off:
            finder = self._finders[name]
            finder.evidence = with_work_of_off(finder.evidence, self._finders[pass_of(name)].evidence, tests)

    async def _settle_work_of_off(self, name: str) -> None:
        self._take_over_from_off(name)
        finder = self._finders[name]
        doubtful = doubtful_of_off(finder.evidence, self._plans[name], self._runner.baseline)
        finder.learn(Finding(disproved=frozenset(doubtful)))
        finder.evidence = replace(finder.evidence, failed_control=finder.evidence.failed_control.difference(doubtful))
        await finder.among(doubtful)

    async def _try_all_off_early(self, idle_is_done: asyncio.Event) -> None:
        """It is the longest trial, so it starts as soon as it is clear which mutants it is for."""
        for name, plan in self._plans.items():
            pending = {name, pass_of(name)} if plan.as_off else {name}
            if plan.idle and not (plan.suspects or plan.as_off):
                await idle_is_done.wait()
            self._take_over_from_off(name)
            while needs_all_off(self._finders[name].evidence, self._runner.known) and not pending <= self._tried_out:
                self._news.clear()
                await self._news.wait()
                self._take_over_from_off(name)
        await self._try_uncaught([name for name in self._plans if kind_of(name) in (Kind.OFF, Kind.UNWIRED)])
        await self._order.take_detours(self._plans)

    async def _confirm_in_a_hurry(self) -> None:
        """Under a budget, confirms catches as they come, in groups of doubling size, so some verdicts are whole."""
        done: set[str] = set()
        while self._runner.deadline is not None and len(self._tried_out) < len(self._plans):
            await self._news.wait()
            self._news.clear()
            if len(done) * 2 <= len(self._tried_out) < len(self._plans):
                done = set(self._tried_out)
                await self._order.confirm([name for name in self._plans if name in done])

    async def _try_uncaught(self, searched: Collection[str]) -> None:
        """Gives the tests that do not call a mutant their chance to catch it, once its own suspects have run."""
        await together([self._try_all_off(), self._try_cache_readers(searched)])

    async def _try_cache_readers(self, searched: Collection[str]) -> None:
        runner = self._runner
        evidence = {name: self._finders[name].evidence for name in searched}
        mutants = [name for name in open_to_readers(evidence, runner.known) if name not in self._met_readers]
        if not mutants:
            return
        self._met_readers.update(mutants)
        if whole_suite_is_cheaper(mutants, runner.known):
            trials = {name: [runner.baseline.runnable] for name in mutants}
        else:
            backwards = await self._run_backwards(backwards_trial(mutants, runner.known))
            trials = trials_for_readers(mutants, backwards, runner.known)
        await together(self._finders[name].among(tests) for name in mutants for tests in trials[name])

    async def _run_backwards(self, trial: Trial) -> list[TrialRun]:
        """Independent files are shared out among the jobs."""

        async def run_part(tests: tuple[str, ...]) -> list[TrialRun]:
            return [run async for run in self._runner.run_to_end(replace(trial, tests=tests))]

        runs = await together(map(run_part, self._order.parts(trial.tests or ())))
        return list(chain.from_iterable(runs))

    async def _try_all_off(self) -> None:
        finders, baseline = self._finders, self._runner.baseline
        uncaught = [name for name in self._plans if needs_all_off(finders[name].evidence, self._runner.known)]
        if not uncaught:
            return
        for name in uncaught:
            finders[name].evidence = replace(finders[name].evidence, met_whole_suite=True)
        absent = stood_for(uncaught)
        culprits = await self.groups.culprits([name for name in uncaught if name not in absent])
        culprits += [name for name in absent if pass_of(name) in culprits]
        await together(finders[name].among(baseline.runnable) for name in culprits)
        for name in absent:
            switched = finders[pass_of(name)].evidence.switched_in.intersection(
                baseline.tests_where(name, Event.REACHED)
            )
            finders[name].evidence = replace(
                finders[name].evidence, switched_in=finders[name].evidence.switched_in | switched
            )

    async def _retry_unswitched(self, name: str) -> None:
        finder, runner = self._finders[name], self._runner
        for test in tests_to_retry(finder.evidence, self._plans[name], runner.known, self._depth):
            await finder.among((test,))
            if test not in finder.evidence.switched_in and runner.known.is_usable(test):
                if runner.known.can_fork and runner.suite.config.isolation != "fork":
                    await finder.among((test,), fresh=True)
                    runner.learn(Finding(forks_mislead=test in finder.evidence.switched_in))
                finder.evidence = replace(finder.evidence, unswitched=test)
                return

    async def _retry_with_early_switch(self, name: str) -> None:
        finder, runner = self._finders[name], self._runner
        if needs_early_switch(finder.evidence, runner.known):
            finder.evidence = replace(finder.evidence, fired_anyway=frozenset())
            await finder.among(runner.baseline.runnable, fresh=True)
            runner.learn(Finding(forks_mislead=bool(finder.evidence.catchers(runner.known))))
