"""Runs a change's tests with the compiler as it was before, to see whether they need the change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..decide.ir_comparison import first_difference, recording_trial, unseen_ir, work_in
from ..decide.limits import LONG_FLOOR, TIME_FACTOR
from ..decide.undo import (
    Differences,
    PassPairs,
    UndoJudgement,
    broken_files,
    differences_in,
    doubt_of_version,
    failures_in,
    firing_differently,
    green_tests,
    last_line,
    shows_a_working_compiler,
    stopped_firing,
    tests_by_pass,
    tests_to_try_the_base,
    verdict_without_catch,
    without_chance,
)
from ..model.comparison import Work
from ..model.enums import How, Verdict
from ..model.outcome import Outcome
from ..model.reason import Doubt, Incomparable, Reason
from ..model.result import Difference
from ..model.review import Scope
from ..model.trial import Concurrency, Limits, Patience, Purpose, Trial, TrialRun, WatchLevel
from .learning import add_passes
from .trials import TrialRunner

_ROUNDS_FOR_MISSED = 2  # in new processes, where sets of objects come out in another order


class Undoer:
    """Runs the same tests on two versions of the compiler, one version at a time.

    `now` runs the present one. `old` has the present tests, and the compiler of the merge base.
    """

    def __init__(self, now: TrialRunner, old: TrialRunner, base: TrialRunner | None, scope: Scope) -> None:
        """`base` has the old tests too, where those can be had."""
        self._now = now
        self._old = old
        self._scope = scope
        self._base = base
        self._old_tests = frozenset((base or now).suite.collection.tests)
        self._pairs = PassPairs(now.suite.catalog, old.suite.catalog)

    async def judge(self) -> UndoJudgement:
        """Gives the verdict by the tests of the present version's baseline, which must have been taken."""
        await self._prepare_old_version()
        green = green_tests(self._now.known)
        collected = set(self._old.suite.collection.tests)
        tests = tuple(test for test in green if test in collected)
        runs = await self._old.all_runs(replace(recording_trial(tests, self._pairs.recorded_old), watch=True))
        if doubt := doubt_of_version(runs, self._old.suite):
            return UndoJudgement(Verdict.UNKNOWN, doubt)
        failures = failures_in(runs)
        if failures and (doubt := await self._doubt_of_old_compiler(runs)):
            return UndoJudgement(Verdict.UNKNOWN, doubt)

        broken = broken_files(green, self._now.suite, self._old.suite)
        catches = broken | await self._catches_among(failures, tests)
        differences = await self._differences(tests, runs, is_at_stake=not catches)
        stopped = stopped_firing(runs, self._pairs, self._now.known)
        stopped_in_old_tests = tests_by_pass({test: stopped[test] for test in stopped if test in self._old_tests})
        verdict = Verdict.CAUGHT if catches else verdict_without_catch(differences, self._scope, self._now.known)
        file_of = self._now.suite.runner.file_of
        ended = _passing(runs).union(failures)
        not_run = tuple(test for test in green if test not in ended and file_of(test) not in broken)
        return UndoJudgement(verdict, None, catches, differences, stopped_in_old_tests, not_run)

    async def _prepare_old_version(self) -> None:
        """Has the old version's trials go without the same compile caches, and under the same limits, as the new's."""
        baseline = self._now.baseline
        await self._old.hide(baseline.hidden)
        await self._share_learnt_passes()
        self._old.start_from(replace(baseline, noops={}))  # it runs no mutant, and its passes may have other names

    async def _share_learnt_passes(self) -> None:
        """Has the old version watch the passes that the present one has learnt, so that their firings compare."""
        now = self._now.suite.catalog
        await add_passes(self._old, [now.id_of(pass_.name) for pass_ in now.passes if pass_.is_learnt])
        self._pairs = PassPairs(now, self._old.suite.catalog)

    async def _doubt_of_old_compiler(self, runs: Sequence[TrialRun]) -> Reason | None:
        """Why tests may fail on the old compiler whatever they check: it does not work here, as for want of a library.

        If none of these `runs` shows that it does, a few of the merge base's own tests are tried until one does.
        """
        base, catalog = self._base, self._now.suite.catalog
        if base is None or shows_a_working_compiler(runs, catalog):
            return None
        failures: dict[str, Outcome] = {}
        unwatched = frozenset(base.suite.catalog.pass_named)
        trial = Trial(Purpose.UNDO, (), watch=True, unwatched=unwatched, limits=self._limits_of_unknown_tests())
        for test in tests_to_try_the_base(self._scope.tests, base.suite):
            tried = await base.all_runs(replace(trial, tests=(test,)))
            if shows_a_working_compiler(tried, catalog):
                return None
            failures |= failures_in(tried)
        # Where the change mends the only tests that there are, those fail at the base by right.
        others = [failure for test, failure in failures.items() if test not in self._scope.tests]
        if not others:
            return None
        return Reason(
            Doubt.BASE_DOES_NOT_RUN, detail=f"{others[0].test} fails there with {last_line(others[0].message)}"
        )

    def _limits_of_unknown_tests(self) -> Limits:
        """The limits for tests that no baseline has timed."""
        return Limits(other_seconds=max(LONG_FLOOR, TIME_FACTOR * (self._now.suite.config.timeout or 0)))

    async def tests_that_may_need_it(self, tests: Sequence[str]) -> set[str]:
        """Those of some more tests that fail without the change and pass with it. `judge` must then prove that."""
        suite = self._now.suite
        limits = self._limits_of_unknown_tests()
        broken = broken_files(tests, suite, self._old.suite)
        collected = set(self._old.suite.collection.tests)
        trial = Trial(Purpose.UNDO, tuple(test for test in tests if test in collected), limits=limits)
        failing = failures_in(await self._old.all_runs(trial)).keys()
        suspects = tuple(test for test in tests if test in failing or suite.runner.file_of(test) in broken)
        return _passing(await self._now.all_runs(replace(trial, tests=suspects)))

    # Catches

    async def _catches_among(self, failures: Mapping[str, Outcome], tests: tuple[str, ...]) -> dict[str, Outcome]:
        """Proves which of the tests that have failed on the old version do so for want of the change.

        They run by themselves first, and those that are not proved so, behind the other `tests`.
        """
        suspects = tuple(test for test in tests if test in failures)
        quick = tuple(test for test in suspects if failures[test].how is not How.TIMEOUT)
        catches = await self._prove(quick, quick, Patience.GENEROUS)
        if left := [test for test in quick if test not in catches]:
            with_earlier = tests[: tests.index(left[-1]) + 1]
            if with_earlier != quick:
                catches |= await self._prove(left, with_earlier, Patience.GENEROUS)
        hanging = [test for test in suspects if test not in quick]
        if hanging and not catches:  # only a long wait tells a hang from a test that has become slow
            catches = await self._prove(hanging[:1], (hanging[0],), Patience.LONG)
        return catches

    async def _prove(self, suspects: Sequence[str], tests: tuple[str, ...], patience: Patience) -> dict[str, Outcome]:
        """Runs the tests with the change, without, and with it again. Gives the suspects that pass, fail and pass."""
        trial = Trial(Purpose.UNDO, tests, patience=patience, concurrency=Concurrency.EXCLUSIVE)
        standing = _passing(await self._now.all_runs(trial)).intersection(suspects)
        if not standing:
            return {}
        failures = failures_in(await self._old.all_runs(trial))
        if patience is not Patience.LONG:
            failures = {test: failure for test, failure in failures.items() if failure.how is not How.TIMEOUT}
        if standing := standing & failures.keys():
            standing &= _passing(await self._now.all_runs(trial))
        return {test: failures[test] for test in tests if test in standing}

    # Differences

    async def _differences(self, tests: tuple[str, ...], old_runs: list[TrialRun], is_at_stake: bool) -> Differences:
        """Finds where the passes leave other IRs than in the `old_runs`, and makes sure that it is not by chance.

        That is done with more care if the verdict `is_at_stake`.
        """
        known, pairs = self._now.known, self._pairs
        by_trace = firing_differently(old_runs, pairs, known)
        if not tests:
            return Differences()
        if not pairs.recorded:
            return Differences(by_trace, Reason(Incomparable.NO_PYTHON_PASS))
        if known.baseline.watch_level >= WatchLevel.CALLS:  # looking at an IR disturbs these tests
            return Differences(by_trace, unseen_ir(min(pairs.recorded), known))
        cut_off = set(tests) - _passing(old_runs)
        old = pairs.renamed(work_in(old_runs, known, may_fail=True))
        now = await self._record_now(tests)
        found = differences_in(tests, now, old, cut_off, pairs)
        for _ in range(_ROUNDS_FOR_MISSED if is_at_stake else 1):
            if found.passes_in:
                found = without_chance(found, now, await self._record_now(tests, fresh=is_at_stake))
            if found.passes_in and is_at_stake:
                found = without_chance(found, old, await self._record_old(tests, fresh=True), cut_off)
        example = await self._example(found) if is_at_stake and found.passes_in else None
        return Differences({**by_trace, **found.passes_in}, found.obstacle, example)

    async def _example(self, found: Differences) -> Difference:
        """The two IRs of the cheapest test in which they differ."""
        test = self._now.baseline.cheapest(found.passes_in)
        now = await self._record_now((test,), keeps_text=True)
        old = await self._record_old((test,), keeps_text=True)

        def of_blamed_passes(work: Work) -> Work:
            return Work(tuple(rewrite for rewrite in work.rewrites if rewrite.pass_name in found.passes_in[test]))

        return first_difference(test, of_blamed_passes(now.get(test, Work())), of_blamed_passes(old.get(test, Work())))

    async def _record_now(
        self, tests: tuple[str, ...], fresh: bool = False, keeps_text: bool = False
    ) -> dict[str, Work]:
        """What the present version's passes do in each of these tests."""
        trial = replace(recording_trial(tests, self._pairs.recorded_now, keeps_text=keeps_text), fresh=fresh)
        return work_in(await self._now.all_runs(trial), self._now.known)

    async def _record_old(
        self, tests: tuple[str, ...], fresh: bool = False, keeps_text: bool = False
    ) -> dict[str, Work]:
        """What the old version's passes do in each of these tests, under the names that they have now."""
        trial = replace(recording_trial(tests, self._pairs.recorded_old, keeps_text=keeps_text), fresh=fresh)
        return self._pairs.renamed(work_in(await self._old.all_runs(trial), self._now.known, may_fail=True))


def _passing(runs: Sequence[TrialRun]) -> set[str]:
    return {test for run in runs for test in run.tests if run.passes(test)}
