"""Runs the trials that hold verdicts against the suite's own order. `decide.order` says why."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ..decide.failure import unexpected_failures
from ..decide.knowledge import Catch, Control, Finding
from ..decide.order import (
    Detours,
    catches_to_confirm,
    choose_detours,
    earliest,
    failed_detours,
    finer_mutants_by_test,
    order_trial,
    way_to,
    worth_a_whole_run,
)
from ..decide.plan import whole_files
from ..model.trial import Detour, TrialRun
from ..support.log import log
from .catches import CatchFinder
from .trials import TrialRunner, together

_LONG_SECONDS = 120
_MAY_BE_CUT = (
    "the verdicts need most of the suite in one piece; "
    "if no test depends on another file's, independent_files = true shares that among the jobs"
)
_RED_IN_ORDER = "it passed in the baseline, and fails behind all the tests before it with every pass on"


class OrderCheck:
    def __init__(
        self, runner: TrialRunner, finders: Mapping[str, CatchFinder], only_the_proof_counts: bool = False
    ) -> None:
        """Any catcher can confirm a verdict. With `only_the_proof_counts`, only the one that proves it can."""
        self._runner = runner
        self._finders = finders
        self.only_the_proof_counts = only_the_proof_counts
        self._visited: set[tuple[str, str]] = set()  # each mutant with a test, for the detours taken
        self._in_doubt: set[str] = set()  # mutants with a detour that did not bear their catch out
        self._troubled: set[str] = set()  # tests that failed without a mutant, after their detours
        self._has_told = False

    async def settle(self, mutants: Collection[str], lists_all: bool) -> None:
        """Leaves each mutant with a confirmed proof, or with no test that catches it in the suite's order."""
        exact = worth_a_whole_run(mutants, self._runner.known) if lists_all else []
        await together(self._run_whole_suite(name) for name in exact if not self._has_run_whole_suite(name))
        await self._try_finer_mutants(name for name in mutants if not self._finders[name].evidence.met_whole_suite)
        await self.confirm(mutants)

    async def confirm(self, mutants: Collection[str]) -> None:
        """Where the order matters to one catch it may to any, so that mutant gets the whole suite."""
        await together(self._finders[name].prove() for name in mutants)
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

    async def check(self, mutants: Iterable[str]) -> None:
        """Bears one catch of each mutant out, or strikes it out."""
        mutants = list(mutants)
        await self.take_detours(mutants)
        waiting = self._waiting(mutants)
        known = self._runner.known
        await together(self._run_up_to(name, earliest(catches, known)) for name, catches in waiting.items())

    # Detours, which can confirm a catch but not refute it: the earlier tests ran with the pass on.

    async def take_detours(self, mutants: Collection[str]) -> None:
        """A trial that a crash cuts short is followed by another, for the mutants that it did not come to."""
        visited = None
        while visited != len(self._visited) and (detours := self._detours(mutants, goes_to_end=False)):
            visited = len(self._visited)
            await together(self._run_detours(part, detours) for part in self.parts(way_to(detours, self._runner.known)))

    def detours_among(self, tests: tuple[str, ...]) -> Detours:
        """For a trial of these tests that runs in the suite's order for another reason."""
        return order_trial(tests, self._detours(self._finders, goes_to_end=True)).detours

    def take_in(self, run: TrialRun, tests: tuple[str, ...]) -> None:
        """Learns from a run of the trial for `tests`. One that goes on after a crash has lost the earlier tests."""
        if run.trial.tests != tests:
            return
        for detour in failed_detours(run):
            self._finders[detour.mutant].learn(Finding(in_order=frozenset([detour.test])))
        for test, mutants in run.trial.detours.items():
            # Where the trial's own mutants may have failed the test, its detours can be taken again without those.
            if test in run.rest or (run.trial.mutants and not run.passes(test)):
                continue
            self._visited.update((mutant, test) for mutant in mutants)
            self._in_doubt.update(name for name in mutants if test not in self._finders[name].evidence.in_order)
            if not run.passes(test):
                self._troubled.add(test)

    def parts(self, tests: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The pieces in which these tests can run side by side, each test still behind all that matter to it."""
        baseline, suite = self._runner.baseline, self._runner.suite
        if suite.has_independent_files:
            return whole_files(tests, baseline, suite.jobs, suite.runner.file_of)
        if suite.jobs > 1 and baseline.cost(tests) > _LONG_SECONDS and not self._has_told:
            self._has_told = True
            self._runner.progress.tell(_MAY_BE_CUT)
        return [tests]

    def _waiting(self, mutants: Iterable[str]) -> dict[str, list[Catch]]:
        known = self._runner.known
        needed = {
            name: catches_to_confirm(self._finders[name].evidence, known, self.only_the_proof_counts)
            for name in mutants
        }
        return {name: catches for name, catches in needed.items() if catches}

    def _detours(self, mutants: Iterable[str], goes_to_end: bool) -> Detours:
        waiting = self._waiting(name for name in mutants if name not in self._in_doubt)
        untried = {
            name: [catch for catch in catches if (name, catch.test) not in self._visited]
            for name, catches in waiting.items()
        }
        return choose_detours(untried, self._runner.known, goes_to_end)

    async def _run_detours(self, tests: tuple[str, ...], detours: Detours) -> None:
        self.take_in(await self._runner.run(order_trial(tests, detours)), tests)

    # Trials with one mutant from the start, which are the reference.

    async def _run_up_to(self, mutant: str, catch: Catch) -> None:
        control = Control(way_to([catch.test], self._runner.known), catch.control.fresh)
        if catch.test in self._troubled and not (await self._runner.control(control)).passes(catch.test):
            self._runner.learn(Finding(flaky={catch.test: _RED_IN_ORDER}))
        else:
            await self._finders[mutant].among(control.tests, control.fresh, is_in_order=True)

    async def _run_whole_suite(self, mutant: str) -> None:
        finder = self._finders[mutant]
        fresh = any(catch.control.fresh for catch in finder.evidence.catches.values())
        await finder.among(self._runner.baseline.runnable, fresh)
        # What is left had no turn, behind a file or a test that the mutant breaks, or was found on the way.
        finder.learn(Finding(in_order=frozenset(finder.evidence.catches)))
        finder.evidence = replace(finder.evidence, met_whole_suite=True)

    def _has_run_whole_suite(self, mutant: str) -> bool:
        evidence = self._finders[mutant].evidence
        has_tried_all = evidence.met_whole_suite or evidence.tried.issuperset(self._runner.baseline.runnable)
        return has_tried_all and evidence.in_order >= evidence.catches.keys()

    async def _try_finer_mutants(self, mutants: Iterable[str]) -> None:
        """Looks for tests that catch a slot, a guard or a boundary only behind earlier ones.

        Each test runs with all the uncaught ones that fire in it. Where it fails, detours tell which is to blame.
        """
        runner = self._runner
        uncaught = [name for name in mutants if not self._finders[name].evidence.catchers(runner.known)]
        by_test = finer_mutants_by_test(uncaught, runner.known)

        async def suspects_among(tests: tuple[str, ...]) -> list[Detour]:
            together_on = replace(order_trial(tests, {}), mutants_by_test=by_test)
            failed = [
                o.test async for run in runner.run_to_end(together_on) for o in unexpected_failures(run, runner.known)
            ]
            detours = {test: tuple(sorted(by_test[test])) for test in failed if test in by_test}
            one_by_one = order_trial(way_to(detours, runner.known), detours)
            return [detour async for run in runner.run_to_end(one_by_one) for detour in failed_detours(run)]

        found = await together(map(suspects_among, self.parts(way_to(by_test, runner.known)))) if by_test else []
        suspects = dict.fromkeys(detour.mutant for detours in found for detour in detours)
        await together(map(self._run_whole_suite, suspects))
