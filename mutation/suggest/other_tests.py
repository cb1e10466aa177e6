"""The proof's last step: runs the rest of the project's tests beside some additions, to see that none breaks.

An added call can leave something behind in the process, such as a counter or a cache of the compiler's, and any later
test may depend on that.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..engine.trials import TrialRunner
from ..model.addition import Addition
from ..model.outcome import Outcome
from ..model.trial import Live, only_tests
from .edited_suite import EditedSuite, Session, experiment
from .in_test_process.instructions import Scope

# The time for the tests of one scope. An addition that only reads seldom leaves anything behind, and gets less.
_SECONDS_AFTER_A_CALL = 30.0
_SECONDS_AFTER_A_READING = 10.0


@dataclass(frozen=True)
class _OrderedRun:
    """Some tests that were to run in this order, and those of them that failed."""

    order: tuple[str, ...]
    failed: tuple[str, ...]


class OtherTests:
    """Finds the additions that break other tests, and remembers what need not be run again."""

    def __init__(self, suite: EditedSuite) -> None:
        self.unselected: set[str] = set()  # the new tests that the configuration's `tests` would leave out
        self._suite = suite
        self._project_has_more_tests = True  # until it shows none, or does not collect in time
        self._red_anyway: dict[Scope, set[str]] = {scope: set(suite.known.baseline.unusable) for scope in Scope}

    def objections(self, additions: Mapping[str, Addition]) -> dict[str, str]:
        """Finds the proposed checks (additions) that make another test fail, and says for each one's mutant which test.

        The rest break no test when they are made together. It runs the selected tests, those of the edited files and
        their importers, and the whole project's.
        """
        found: dict[str, str] = {}
        standing = set(additions.values())
        for scope in Scope:
            while self._is_worth_running(scope, standing) and (broken := self._first_broken(scope, standing)):
                culprit, broken = self._culprit(scope, standing, broken)
                standing.remove(culprit)
                for mutant, addition in additions.items():
                    if addition == culprit:
                        found[mutant] = f"{broken} then fails with the pass on"
        return found

    def _is_worth_running(self, scope: Scope, additions: Collection[Addition]) -> bool:
        """Whether this range of tests (a scope) may have any that have not yet run with these added checks."""
        if not additions:
            return False
        if scope is Scope.RELATED:
            return any(addition.file not in self._suite.wholly_selected for addition in additions)
        return scope is Scope.SELECTED or self._project_has_more_tests

    def _culprit(self, scope: Scope, additions: Collection[Addition], broken: str) -> tuple[Addition, str]:
        """Bisects added checks that together break the test `broken`, and gives one to blame and a test it breaks.

        Where it takes several additions to break a test, the last of them is blamed.
        """
        suspects = sorted(additions, key=lambda addition: (addition.file, addition.insertions))
        harmless = 0  # so many of the first suspects are known to break nothing
        harmful = len(suspects)  # and so many to break something
        while harmful - harmless > 1:
            middle = (harmless + harmful) // 2
            if found := self._first_broken(scope, suspects[:middle]):
                harmful = middle
                broken = found
            else:
                harmless = middle
        return suspects[harmful - 1], broken

    def _first_broken(self, scope: Scope, additions: Collection[Addition]) -> str | None:
        """A test in this range of tests (a scope) that the added checks (additions) break, or None if there is none.

        Where a test fails, the tests up to it run again in the same order without the additions. One that fails then
        too does not count.
        """
        session = Session(scope, seconds=_seconds_for(scope, additions))
        control = Session(scope, also=tuple(addition.file for addition in additions))
        red_anyway = self._red_anyway[scope]
        for run in self._suite.run(additions, partial(self._run_scope, session, additions), session):
            suspected = [test for test in run.failed if test not in red_anyway]
            if not suspected:
                continue
            up_to_last = run.order[: run.order.index(suspected[-1]) + 1]
            red_anyway.update(self._suite.run([], partial(_run_in_order, up_to_last), control).failed)
            if broken := [test for test in suspected if test not in red_anyway]:
                return broken[0]
        return None

    async def _run_scope(
        self, session: Session, additions: Collection[Addition], trials: TrialRunner
    ) -> list[_OrderedRun]:
        """Runs the tests that a session has collected, in order and with the added checks, to see which of them fail.

        It runs nothing if an earlier session had them all. Where the time may not do for all, the tests from the first
        edited one onwards get a run of their own first. It also notes the new tests that the configuration does not
        select.
        """
        trials.progress.stage("Running the other tests beside the additions")
        tests = trials.suite.collection.tests
        functions = [trials.suite.runner.function_of(test) for test in tests]
        if session.scope is Scope.SELECTED:
            if tests:  # the time may have ended in the collection
                self.unselected |= {addition.test for addition in additions if addition.adds_test} - set(functions)
        elif not self._suite.has_unselected_tests(additions, trials):
            if session.scope is Scope.PROJECT:
                self._project_has_more_tests = False
            return []
        edited = {addition.test for addition in additions}
        first_edited = next((index for index, function in enumerate(functions) if function in edited), None)
        if first_edited is None:
            return []
        is_hurried = session.seconds is not None and first_edited > 0
        orders = [tests[first_edited:], tests] if is_hurried else [tests]
        return [await _run_in_order(order, trials) for order in orders]


def _seconds_for(scope: Scope, additions: Collection[Addition]) -> float | None:
    """How long this range of tests may run to show that the added checks break none, or None if they must all run.

    A check that only reads a value seldom leaves anything behind, so it gets less time than one that makes a call.
    """
    if not any(addition.makes_call for addition in additions):
        return _SECONDS_AFTER_A_READING
    return None if scope is Scope.SELECTED else _SECONDS_AFTER_A_CALL


async def _run_in_order(tests: Sequence[str], trials: TrialRunner) -> _OrderedRun:
    """Runs the tests in one new process, as a plain run would, for as long as the session has time.

    It leaves out those that ended their process in the baseline.
    """
    collected = set(trials.suite.collection.tests)
    fatal = {test for test, outcome in trials.baseline.outcomes.items() if outcome.ended_process}
    order = [test for test in tests if test in collected and test not in fatal]
    outcomes: dict[str, Outcome] = {}  # taken as they come, since the deadline may cancel the trial
    live = Live(lambda outcome: outcomes.update({outcome.test: outcome}))
    if not trials.is_out_of_time:
        async with trials.until_deadline():
            async for _ in trials.run_to_end(experiment(order, fresh=True), live):
                pass
    failed = {test for test in only_tests(outcomes) if outcomes[test].failed}
    return _OrderedRun(tuple(order), tuple(test for test in order if test in failed))
