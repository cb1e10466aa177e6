"""The order of work in a review: the change's tests, undo, the mutants, and then the tests that could clear it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..decide.markers import claims
from ..decide.review import gaps_to_watch, idle_tests, may_lack_tests, sunk_gaps, wider_circles
from ..decide.search import Depth
from ..decide.undo import UndoJudgement
from ..model.catalog import Mutant
from ..model.enums import Verdict, pass_of
from ..model.reason import Doubt, Omission, Reason
from ..model.result import Result
from ..model.review import LostCatcher, Review, Scope, SunkGap
from ..model.trial import Purpose, Trial
from ..report.result import leaving_out, marks_in
from ..report.undo import undo_result
from ..support.errors import NoPassingTestError
from .baseline import take_baseline, take_baseline_of
from .learning import learn_from_baseline
from .matrix import fill_matrix
from .trials import TrialRunner
from .undo import Undoer


@dataclass(frozen=True)
class Past:
    """The means to run tests as things were before a change."""

    base: TrialRunner | None = None  # all as it was at the merge base, if its tests could be collected
    undone: TrialRunner | None = None  # the present tests on the old compiler, if that differs and can be had
    obstacle: Reason | None = None  # why the change cannot be undone at all
    has_old_build: bool = False


async def review_change(now: TrialRunner, past: Past, scope: Scope) -> Review:
    """Finds whether the tests of a change need it, and what they catch. What is unfinished at the deadline is unknown.

    Afterwards `now` goes by the baseline of the change's tests.
    """
    return await _Reviewer(now, past, scope).run()


class _Reviewer:
    """Takes one review through its steps. Its scope grows where other tests turn out to need the change."""

    def __init__(self, now: TrialRunner, past: Past, scope: Scope) -> None:
        self._now = now
        self._past = past
        self._scope = scope
        self._all_tests = now.suite.collection.tests
        self._obstacle: str | None = None  # why the change's tests can show nothing
        self._also_ran: set[str] = set()

    async def run(self) -> Review:
        """Gives the review. The steps that can fail the change come first, so that a budget cuts off the others."""
        now = self._now
        undo = self._undo_without_trials()
        async with now.until_deadline():
            await self._watch_own_tests()
            if self._past.undone:
                undo = await self._undo(self._past.undone)
        claimed = tuple(claims(now.suite))
        result = replace(await self._own_matrix(claimed), undo=undo_result(undo, self._scope))
        known, own_tests = now.known, frozenset(self._scope.tests)
        idle = idle_tests(result, known, self._scope)
        result = await self._with_wider_search_for_new_passes(result)

        lost: tuple[LostCatcher, ...] = ()
        sunk: tuple[SunkGap, ...] = ()
        marks = marks_in([*known.baseline.outcomes.values(), *known.suite.collection.files])
        async with now.until_deadline():
            lost = await self._lost_catchers(marks)
            sunk = await self._sunk_gaps()
        now.keep_to(own_tests)  # back to the change's tests, which the result is stamped by
        now.start_from(known.baseline)
        asked_about = set(self._scope.passes).union(map(pass_of, claimed), (test.pass_name for test in idle))
        result = _without_unreached(result, asked_about, self._scope.since)
        return Review(self._scope, result, claimed, self._obstacle, len(self._also_ran - own_tests), idle, lost, sunk)

    async def _watch_own_tests(self) -> None:
        """Takes the baseline of the change's tests. If none passes, it still shows how each has ended."""
        self._now.keep_to(frozenset(self._scope.tests))
        self._obstacle = None
        if not self._scope.tests:
            return
        try:
            await take_baseline(self._now)
        except NoPassingTestError as error:
            self._obstacle = str(error)
            await take_baseline_of(self._now, [Trial(Purpose.BASELINE, self._scope.tests)])
        await learn_from_baseline(self._now)

    # Undo

    def _undo_without_trials(self) -> UndoJudgement:
        """What can be said of undoing the change before any test runs. If it can be undone, that is nothing yet."""
        if self._past.undone:
            return UndoJudgement(Verdict.UNKNOWN, Reason(Doubt.OUT_OF_TIME))
        doubt = self._past.obstacle or self._native_part()
        return UndoJudgement(Verdict.UNKNOWN if doubt else Verdict.NEVER_CALLED, doubt)

    def _native_part(self) -> Reason | None:
        """The part of the change that stays in place for want of an old build, if there is one."""
        files = self._scope.native_files
        return Reason(Doubt.NATIVE_CHANGE, names=files) if files and not self._past.has_old_build else None

    async def _undo(self, undone: TrialRunner) -> UndoJudgement:
        """Judges whether the tests need the change. A gap stands only if all of the change could be undone."""
        native = self._native_part()
        undoer = Undoer(self._now, undone, self._past.base, self._scope)
        judgement = await self._judge(undoer)
        would_fail = judgement.verdict is Verdict.MISSED and not native
        is_caught = judgement.verdict is Verdict.CAUGHT
        can_spare_time = self._now.deadline is None or not is_caught  # more tests could then change no verdict
        looks_further = would_fail or (can_spare_time and may_lack_tests(self._scope, self._now.known, is_caught))
        if looks_further and await self._adopt_tests_that_need_it(undoer):
            judgement = await self._judge(undoer)
        if native and judgement.verdict.is_gap:
            return replace(judgement, verdict=Verdict.UNKNOWN, doubt=native)
        return judgement

    async def _judge(self, undoer: Undoer) -> UndoJudgement:
        if self._obstacle:
            return UndoJudgement(Verdict.UNKNOWN, Reason(Doubt.NO_PASSING_TEST))
        return await undoer.judge()

    async def _adopt_tests_that_need_it(self, undoer: Undoer) -> bool:
        """Looks through the rest of the suite for tests that fail without the change, and makes them the change's own.

        Such a test was red before, or reads a changed file by a name that its text does not show.
        """
        tried = set(self._scope.tests)
        for circle in wider_circles(self._scope, self._all_tests):
            self._now.progress.stage("Looking for other tests that need the change")
            untried = [test for test in circle if test not in tried]
            tried.update(untried)
            self._also_ran.update(untried)
            if needing := await undoer.tests_that_may_need_it(untried):
                own = needing.union(self._scope.tests)
                self._scope = replace(self._scope, tests=tuple(test for test in self._all_tests if test in own))
                await self._watch_own_tests()
                return True
        return False

    # Mutants

    async def _own_matrix(self, claimed: Collection[str]) -> Result:
        """What the change's tests catch: every pass as a whole, and the mutants that are claimed or touched."""
        now = self._now
        catalog = now.suite.catalog
        if not self._scope.tests or self._obstacle:
            return Result(passes={}, complete=False, order=tuple(catalog.pass_named))
        wanted = {*self._scope.mutants, *claimed}
        wanted.update(map(pass_of, tuple(wanted)))  # a result holds a mutant under its pass
        wanted.update(pass_.name for pass_ in catalog.passes if not pass_.is_required)
        mutants = [mutant for mutant in catalog.mutants if mutant.name in wanted]
        return await fill_matrix(now, mutants, Depth.ALL, baseline=now.baseline if now.baseline.outcomes else None)

    async def _with_wider_search_for_new_passes(self, result: Result) -> Result:
        """Gives the new passes that the change's tests do not catch their chance with the rest of the suite."""
        now = self._now
        for circle in wider_circles(self._scope, self._all_tests):
            mutants = _uncaught_new_passes(result, self._scope, now.suite.catalog.mutant_named)
            if not mutants:
                break
            now.keep_to(frozenset(circle))
            with suppress(NoPassingTestError):
                wider = await fill_matrix(now, mutants, Depth.FIRST, checks_markers=False, watches_others=False)
                self._also_ran.update(wider.tests)
                result = _with_wider_verdicts(result, wider)
        return result

    # What got worse

    async def _lost_catchers(self, marks: Mapping[str, str]) -> tuple[LostCatcher, ...]:
        """Finds what the tests that the change has given one of these skips or xfails caught at the merge base."""
        base = self._past.base
        if base is None:
            return ()
        file_of = base.suite.runner.file_of
        mark_of = {test: marks.get(test) or marks.get(file_of(test), "") for test in base.suite.collection.tests}
        marked = frozenset(test for test, mark in mark_of.items() if mark)
        if not marked:
            return ()
        base.keep_to(marked)
        try:
            await take_baseline(base)
            await learn_from_baseline(base)
            passes = [mutant for mutant in base.suite.catalog.mutants if mutant.kind.stands_for_pass]
            before = await fill_matrix(base, passes, Depth.ALL, checks_markers=False, baseline=base.baseline)
        except NoPassingTestError:  # they had their marks already
            return ()
        lost = []
        for test in sorted(marked):
            if caught := tuple(name for name, pass_ in before.passes.items() if test in pass_.caught_by):
                lost.append(LostCatcher(test, mark_of[test], caught))
        return tuple(lost)

    async def _sunk_gaps(self) -> tuple[SunkGap, ...]:
        """Watches the test that the lock names for each known gap in the changed code."""
        now = self._now
        now.keep_to(None)
        gaps = gaps_to_watch(self._scope.known_gaps, now.suite)
        if not gaps:
            return ()
        wanted = {gap.test for gap in gaps.values()}
        await take_baseline_of(now, [Trial(Purpose.BASELINE, tuple(t for t in self._all_tests if t in wanted))])
        return sunk_gaps(gaps, now.baseline)


def _uncaught_new_passes(result: Result, scope: Scope, mutant_named: Mapping[str, Mutant]) -> Sequence[Mutant]:
    """The `off` mutants of the new passes that have no catcher in the result."""
    caught = {name for name, pass_ in result.passes.items() if pass_.verdict is Verdict.CAUGHT}
    return [mutant_named[name] for name in scope.new_passes if name not in caught]


def _with_wider_verdicts(result: Result, wider: Result) -> Result:
    """The result with the verdicts that more tests have given to some passes. Their finer mutants stay as they were."""
    passes = dict(result.passes)
    for name, pass_ in wider.passes.items():
        finer_mutants = passes[name].mutants if name in passes else ()
        passes[name] = replace(pass_, mutants=finer_mutants)
    in_order = {name: passes[name] for name in result.order if name in passes}
    red = tuple(sorted({*result.red, *wider.red}))
    flaky = tuple(sorted({*result.flaky, *wider.flaky}))
    return replace(result, passes=in_order, tests={**wider.tests, **result.tests}, red=red, flaky=flaky)


def _without_unreached(result: Result, asked_about: Collection[str], since: str) -> Result:
    """Leaves out the passes that the change's tests never call, and that it has nothing else to do with."""
    never_called = {name for name, pass_ in result.passes.items() if pass_.verdict is Verdict.NEVER_CALLED}
    unreached = never_called.difference(asked_about)
    passes = {name: pass_ for name, pass_ in result.passes.items() if name not in unreached}
    reason = Reason(Omission.NOT_CALLED_BY_CHANGED_TESTS, detail=since)
    return leaving_out(replace(result, passes=passes, complete=False), dict.fromkeys(sorted(unreached), reason))
