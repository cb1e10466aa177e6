"""Runs the rest of the project's tests beside some edits, to see that none of them breaks.

An added call can leave something behind in the process, such as a counter or a cache of the compiler's, and any later
test may depend on that.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...engine.trials import TrialRunner
from ...model.trial import Live, Outcome, only_tests
from .edited_suite import EditedSuite, Session, experiment
from .edits import Edit
from .instructions import Scope

# The time for the tests of one scope. An addition that only reads seldom leaves anything behind, and gets less.
_SECONDS_AFTER_A_CALL, _SECONDS_AFTER_A_READING = 30.0, 10.0


@dataclass(frozen=True)
class Failures:
    """Some tests that were run in this order, and those of them that failed."""

    order: tuple[str, ...]
    failed: tuple[str, ...]


class OtherTests:
    def __init__(self, suite: EditedSuite) -> None:
        self.unselected: set[str] = set()  # the new tests that the configuration's `tests` would leave out
        self._suite = suite
        self._has_more_tests = True  # until the whole project shows none, or does not collect in time
        self._red_anyway: dict[Scope, set[str]] = {scope: set(suite.known.baseline.unusable) for scope in Scope}

    def objections(self, edits: Mapping[str, Edit]) -> dict[str, str]:
        """By mutant. The edits that get none break no test when they are made together."""
        found: dict[str, str] = {}
        for scope in Scope:
            while blamed := self._blame(scope, {edit for mutant, edit in edits.items() if mutant not in found}):
                found |= {mutant: blamed[edit] for mutant, edit in edits.items() if edit in blamed}
        return found

    def _blame(self, scope: Scope, edits: Collection[Edit]) -> dict[Edit, str]:
        """One of the edits that break a test, found by halving. Where it takes several, the last of them."""
        broken = self._first_broken(scope, edits) if self._is_worth_running(scope, edits) else None
        if broken is None:
            return {}
        suspects = sorted(edits, key=lambda edit: (edit.file, edit.insertions))
        harmless, harmful = 0, len(suspects)  # how many of the first ones are known to be so
        while harmful - harmless > 1:
            middle = (harmless + harmful) // 2
            if found := self._first_broken(scope, suspects[:middle]):
                harmful, broken = middle, found
            else:
                harmless = middle
        return {suspects[harmful - 1]: f"{broken} then fails with the pass on"}

    def _is_worth_running(self, scope: Scope, edits: Collection[Edit]) -> bool:
        if scope is Scope.RELATED:
            return any(edit.file not in self._suite.wholly_selected for edit in edits)
        return bool(edits) and (scope is Scope.SELECTED or self._has_more_tests)

    def _first_broken(self, scope: Scope, edits: Collection[Edit]) -> str | None:
        """A test that fails with the edits, and not in the same place without them."""
        session = Session(scope, seconds=self._seconds_for(scope, edits))
        red = self._red_anyway[scope]
        for failures in self._suite.run(edits, partial(self._run_edited, scope, edits), session):
            suspected = [test for test in failures.failed if test not in red]
            if not suspected:
                continue
            order = failures.order[: failures.order.index(suspected[-1]) + 1]
            control = replace(session, seconds=None, also=tuple(edit.file for edit in edits))
            red.update(self._suite.run([], partial(_run_in_order, order), control).failed)
            if broken := [test for test in suspected if test not in red]:
                return broken[0]
        return None

    def _seconds_for(self, scope: Scope, edits: Collection[Edit]) -> float | None:
        if not any(edit.makes_call for edit in edits):
            return _SECONDS_AFTER_A_READING
        return None if scope is Scope.SELECTED else _SECONDS_AFTER_A_CALL

    async def _run_edited(self, scope: Scope, edits: Collection[Edit], runner: TrialRunner) -> list[Failures]:
        runner.progress.stage("Running the other tests beside the additions")
        tests = runner.suite.collection.tests
        functions = [runner.suite.runner.function_of(test) for test in tests]
        edited = {edit.test for edit in edits}
        if scope is Scope.SELECTED:
            if tests:  # the time may have ended in the collection
                self.unselected |= {edit.test for edit in edits if edit.adds_test} - set(functions)
        elif not self._suite.unselected(edits, runner):
            if scope is Scope.PROJECT:
                self._has_more_tests = False
            return []
        first_edited = next((index for index, function in enumerate(functions) if function in edited), None)
        if first_edited is None:
            return []
        # Where the time may not do for all, those that come after an addition go first.
        is_hurried = self._seconds_for(scope, edits) is not None and first_edited > 0
        orders = [tests[first_edited:], tests] if is_hurried else [tests]
        return [await _run_in_order(order, runner) for order in orders]


async def _run_in_order(tests: Sequence[str], runner: TrialRunner) -> Failures:
    """In one new process, as a plain run would, and for as long as the session has time."""
    collected, known = set(runner.suite.collection.tests), runner.baseline.outcomes
    fatal = {test for test, outcome in known.items() if outcome.ended_process}
    order = [test for test in tests if test in collected and test not in fatal]
    outcomes: dict[str, Outcome] = {}
    live = Live(lambda outcome: outcomes.update({outcome.test: outcome}))
    if not runner.is_out_of_time:
        async with runner.until_deadline():
            async for _ in runner.run_to_end(experiment(order, fresh=True), live):
                pass
    failed = {test for test in only_tests(outcomes) if outcomes[test].failed}
    return Failures(tuple(order), tuple(test for test in order if test in failed))
