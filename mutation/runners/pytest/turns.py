"""Gives each test its turn, and finds its outcome where a plugin does not keep to one test in each turn."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import pytest

from ...model.outcome import Outcome, Status

# Has pytest run a test, before the one that will follow, and gives the outcomes of all that it reports on.
TakeTurn = Callable[[str, str | None], Mapping[str, Outcome]]


class Turns:
    """Finds each test's outcome among those that pytest reports, turn by turn.

    A test's turn is one call of `pytest_runtest_protocol`. A plugin may run a test's prerequisites in its turn, or a
    whole group of tests in the turn of the first or the last.
    """

    def __init__(self, items: Mapping[str, pytest.Item], take_turn: TakeTurn) -> None:
        """`items` are the suite's tests by id, in order. `take_turn` has pytest run one, and gives all it reports."""
        self._items = items
        self._take_turn = take_turn
        self.next_in_suite = dict(pairwise(items))
        self._waiting: dict[str, Outcome] = {}  # outcomes that have not been asked for yet
        self._taken_early: set[str] = set()  # the tests whose turn was taken in search of another's outcome
        self._passed: set[str] = set()  # the tests that have been reported, and not as failed

    def outcome_of(self, test: str, following: str | None) -> Outcome:
        """The test's outcome, for which it is run unless that has been done. One that never reports is skipped."""
        if test not in self._taken_early:
            self._run(test, following)
        # Without any report, it may have been put off until a later test of its group.
        for sibling in self._later_siblings(test):
            if test in self._waiting:
                break
            if sibling not in self._taken_early:
                self._taken_early.add(sibling)
                self._run(sibling, None)
        outcome = self._waiting.pop(test, Outcome(test, Status.SKIPPED))
        if not outcome.failed:
            self._passed.add(test)
        return outcome

    def _run(self, turn: str, following: str | None) -> None:
        """Has pytest run the test `turn`, and keeps every outcome that it reports until that is asked for.

        A plugin may report on other tests too, or on one twice. A kept failure is never replaced.
        """
        for test, outcome in self._take_turn(turn, following).items():
            if outcome.failed and test in self._passed:
                # It fails only when this turn runs it again, so only this turn can show that.
                outcome = replace(outcome, test=turn, message=f"{test}: {outcome.message}")
            earlier = self._waiting.get(outcome.test)
            if earlier is None or not earlier.failed:
                self._waiting[outcome.test] = outcome

    def _later_siblings(self, test: str) -> Iterator[str]:
        """The tests of the same class or file that come right after this one. A plugin may run it with one of them."""
        parent = self._items[test].parent
        following = self.next_in_suite.get(test)
        while following and self._items[following].parent is parent:
            yield following
            following = self.next_in_suite.get(following)
