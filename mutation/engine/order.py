"""Runs the trials that hold verdicts against the suite's own order. `decide.order` says why."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ..decide.evidence import MetWholeSuite
from ..decide.failure import unexpected_failures
from ..decide.knowledge import Finding
from ..decide.order import (
    Detours,
    alone_if_that_pays,
    catches_to_confirm,
    choose_detours,
    earliest,
    failed_detours,
    finer_mutants_by_test,
    order_trial,
    read_detour,
    with_earlier_tests,
)
from ..decide.plan import whole_files
from ..model.knowledge import Catch, Control
from ..model.notes import Detour
from ..model.reason import Flakiness, Reason
from ..model.trial import Trial, TrialRun
from ..support.log import log
from .catches import CatchFinder
from .trials import TrialRunner, together

_LONG_SECONDS = 120
_MAY_BE_CUT = (
    "the verdicts need most of the suite in one piece; "
    "if no test depends on another file's, independent_files = true shares that among the jobs"
)


class OrderCheck:
    """Bears out, for each mutant, that a test catches it behind all the tests that come before it in the suite."""

    def __init__(
        self, trials: TrialRunner, finders: Mapping[str, CatchFinder], only_the_proof_counts: bool = False
    ) -> None:
        """`finders` hold each mutant's evidence, and learn what the trials in order show.

        Any catcher can confirm a verdict. With `only_the_proof_counts`, only the one that proves it can.
        """
        self._trials = trials
        self._finders = finders
        self.only_the_proof_counts = only_the_proof_counts
        self._visited: set[tuple[str, str]] = set()  # each mutant with a test, for the detours taken
        self._in_doubt: set[str] = set()  # mutants with a detour that did not bear their catch out
        self._red_after_detours: set[str] = set()  # tests that then failed without a mutant
        self._has_told = False

    async def list_exactly(self, mutants: Collection[str]) -> None:
        """Runs the whole suite with each mutant, which makes its list of catchers exact and confirms them all."""
        await together(self._run_whole_suite(name) for name in mutants if not self._has_run_whole_suite(name))

    async def settle(self, mutants: Collection[str]) -> None:
        """Leaves each mutant with a confirmed proof, or with no test that catches it in the suite's order."""
        await self._try_finer_mutants(name for name in mutants if not self._finders[name].evidence.met_whole_suite)
        await self.confirm(mutants)

    async def prove(self, mutants: Collection[str]) -> None:
        """Proves the mutants that have catchers: by the detours that confirm them, or else by trials of their own."""
        await together(self._finders[name].prove(awaits_detour=True) for name in mutants)
        await self.take_detours(mutants)
        await together(self._finders[name].prove() for name in mutants)

    async def confirm(self, mutants: Collection[str]) -> None:
        """Proves the mutants that have catchers, and confirms one catch of each in the suite's order.

        Where the order matters to one catch it may to any, so that mutant gets the whole suite.
        """
        await self.prove(mutants)
        waiting = self._waiting(mutants)
        await self.check(waiting)
        for name, catches in waiting.items():
            if self._finders[name].evidence.in_order.isdisjoint(catch.test for catch in catches):
                log.info("%s is caught by %s, but not behind the tests before it", name, catches[0].test)
                self._in_doubt.add(name)
            else:
                self._in_doubt.discard(name)
        await together(self._run_whole_suite(name) for name in waiting if name in self._in_doubt)
        await together(self._finders[name].prove() for name in waiting)
        if self._waiting(waiting):  # a new proof has another test
            await self.confirm(list(waiting))

    async def check(self, mutants: Collection[str]) -> None:
        """Confirms one catch of each mutant behind the tests that come before it, or strikes it out.

        One run of the suite is shared by all that it can be. Each of the rest gets a trial of its own.
        """
        await self.take_detours(mutants)
        first = {name: earliest(catches, self._trials.known) for name, catches in self._waiting(mutants).items()}
        await together(self._run_up_to(name, catch) for name, catch in first.items())

    def parts(self, tests: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The pieces in which these tests can run side by side, each test still behind all that matter to it."""
        baseline, suite = self._trials.baseline, self._trials.suite
        if suite.has_independent_files:
            return whole_files(tests, baseline, suite.jobs, suite.runner.file_of)
        if suite.jobs > 1 and baseline.cost(tests) > _LONG_SECONDS and not self._has_told:
            self._has_told = True
            self._trials.progress.tell(_MAY_BE_CUT)
        return [tests]

    def _waiting(self, mutants: Iterable[str]) -> dict[str, list[Catch]]:
        """Those of the mutants that still need a catch confirmed, each with the catches that would do."""
        waiting = {}
        for name in mutants:
            evidence = self._finders[name].evidence
            if catches := catches_to_confirm(evidence, self._trials.known, self.only_the_proof_counts):
                waiting[name] = catches
        return waiting

    # Detours, which can confirm a catch but not refute it: the earlier tests ran with the pass on.

    async def take_detours(self, mutants: Collection[str]) -> None:
        """Confirms catches of many mutants in one run of the suite, which goes only as far as it must.

        At a catcher it takes a detour: an extra run of that test with the mutant on. A trial that a crash cuts short is
        followed by another, for the mutants that it did not come to.
        """
        while detours := self._next_detours(mutants, goes_to_end=False):
            visited_before = len(self._visited)
            parts = self.parts(with_earlier_tests(detours, self._trials.known))
            await together(self._run_detours(part, detours) for part in parts)
            if len(self._visited) == visited_before:
                return

    def with_detours(self, trial: Trial) -> Trial:
        """A trial that runs in the suite's order for another reason, made to confirm catches on its way."""
        detours = order_trial(trial.tests or (), self._next_detours(self._finders, goes_to_end=True)).detours
        return self._alone_if_that_pays(replace(trial, detours=detours))

    def earliest_positions(self, mutants: Iterable[str]) -> dict[str, int]:
        """How far the suite must run to confirm each of the mutants that still wait for that."""
        known = self._trials.known
        first = {name: earliest(catches, known) for name, catches in self._waiting(mutants).items()}
        return {name: known.baseline.position[catch.test] for name, catch in first.items()}

    def seconds_to_confirm(self, mutants: Iterable[str]) -> float:
        """Roughly how long the run of the suite would be that confirms these mutants' catches now."""
        tests = with_earlier_tests(self._next_detours(mutants, goes_to_end=False), self._trials.known)
        return self._trials.baseline.cost(tests)

    def take_in(self, run: TrialRun, tests: tuple[str, ...]) -> None:
        """Notes which catches a run of `tests` has confirmed by detours: extra runs of a test with one mutant."""
        if run.trial.tests != tests:  # it goes on after a crash, so it has lost what the earlier tests left
            return
        for detour in failed_detours(run):
            finder = self._finders[detour.mutant]
            finder.learn(read_detour(detour, run, finder.evidence, self._trials.known))
        for test, mutants in run.trial.detours.items():
            # Where the trial's own mutants may have failed the test, its detours can be taken again without those.
            if test in run.rest or (run.trial.mutants and not run.passes(test)):
                continue
            self._visited.update((mutant, test) for mutant in mutants)
            self._in_doubt.update(name for name in mutants if test not in self._finders[name].evidence.in_order)
            if not run.passes(test):
                self._red_after_detours.add(test)

    def _next_detours(self, mutants: Iterable[str], goes_to_end: bool) -> Detours:
        """Chooses for each unconfirmed mutant a catcher to run with it amid the suite, among those not yet tried so.

        A mutant for which that has once gone wrong gets none. `goes_to_end` says that the trial runs every test anyway.
        """
        waiting = self._waiting(name for name in mutants if name not in self._in_doubt)
        candidates = {}
        for name, catches in waiting.items():
            candidates[name] = [catch for catch in catches if (name, catch.test) not in self._visited]
        return choose_detours(candidates, self._trials.known, goes_to_end)

    async def _run_detours(self, tests: tuple[str, ...], detours: Detours) -> None:
        """Runs the tests in order, each once more for every mutant that `detours` gives it, and learns from that."""
        trial = self._alone_if_that_pays(order_trial(tests, detours))
        self.take_in(await self._trials.run(trial), tests)

    def _alone_if_that_pays(self, trial: Trial) -> Trial:
        evidence = {name: self._finders[name].evidence for name in trial.all_mutants}
        return alone_if_that_pays(trial, evidence, self._trials.known)

    # Trials with one mutant from the start, which are the reference.

    async def _run_up_to(self, mutant: str, catch: Catch) -> None:
        """Runs the suite with the mutant as far as this catcher, unless that test is red there in any case."""
        control = Control(with_earlier_tests([catch.test], self._trials.known), catch.control.fresh)
        if catch.test in self._red_after_detours:
            control_run = await self._trials.control(control)
            if not control_run.passes(catch.test):
                self._trials.learn(Finding(flaky={catch.test: Reason(Flakiness.RED_IN_ORDER)}))
                return
        await self._finders[mutant].try_tests(control.tests, control.fresh, is_in_order=True)

    async def _run_whole_suite(self, mutant: str) -> None:
        """Runs every test with the mutant, in order. The catches that are left after that need no more confirming."""
        finder = self._finders[mutant]
        fresh = any(catch.control.fresh for catch in finder.evidence.catches.values())
        await finder.try_tests(self._trials.baseline.runnable, fresh)
        # The other catchers had no turn, behind a file or a test that the mutant breaks, or were found on the way.
        finder.learn(Finding(in_order=frozenset(finder.evidence.catches)))
        finder.learn(MetWholeSuite())

    def _has_run_whole_suite(self, mutant: str) -> bool:
        """Whether `_run_whole_suite` could show nothing new."""
        evidence = self._finders[mutant].evidence
        has_tried_all = evidence.met_whole_suite or evidence.tried.issuperset(self._trials.baseline.runnable)
        return has_tried_all and evidence.in_order >= evidence.catches.keys()

    async def _try_finer_mutants(self, mutants: Iterable[str]) -> None:
        """Looks for tests that catch a slot, or a mutant inside a pass, only behind earlier ones."""
        uncaught = [name for name in mutants if not self._finders[name].has_catcher]
        by_test = finer_mutants_by_test(uncaught, self._trials.known)
        if not by_test:
            return
        parts = self.parts(with_earlier_tests(by_test, self._trials.known))
        found = await together(self._blame_finer_mutants(part, by_test) for part in parts)
        suspects = dict.fromkeys(detour.mutant for detours in found for detour in detours)
        await together(map(self._run_whole_suite, suspects))

    async def _blame_finer_mutants(self, tests: tuple[str, ...], by_test: Mapping[str, frozenset[str]]) -> list[Detour]:
        """Finds which uncaught slots, or mutants inside passes, fail a test in the suite's order.

        Each test runs with all its mutants in `by_test` at once. Where it fails, it runs again with each of them alone.
        """
        trials = self._trials
        detours = {}
        async for run in trials.run_to_end(replace(order_trial(tests, detours={}), mutants_by_test=by_test)):
            for failure in unexpected_failures(run, trials.known):
                if failure.test in by_test:
                    detours[failure.test] = tuple(sorted(by_test[failure.test]))
        one_by_one = order_trial(with_earlier_tests(detours, trials.known), detours)
        return [detour async for run in trials.run_to_end(one_by_one) for detour in failed_detours(run)]
