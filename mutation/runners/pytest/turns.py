"""Gives each test its turn, and finds its outcome where a plugin does not keep to one test in each turn."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise

import pytest

from ...model.trial import Outcome, Status

# Has pytest run a test, before the one that will follow, and gives the outcomes of all that it reports on.
TakeTurn = Callable[[str, str | None], Mapping[str, Outcome]]


class Turns:
    """A plugin may run a test's prerequisites in its turn, or a group of tests in the turn of the first or the last."""

    def __init__(self, items: Mapping[str, pytest.Item], take_turn: TakeTurn) -> None:
        self._items = items
        self._take_turn = take_turn
        self.next_in_suite = dict(pairwise(items))
        self._waiting: dict[str, Outcome] = {}  # outcomes that have not been asked for yet
        self._taken_early: set[str] = set()
        self._passed: set[str] = set()

    def outcome_of(self, test: str, following: str | None) -> Outcome:
        """Runs the test, unless that has been done."""
        if test not in self._taken_early:
            self._run(test, following)
        # Without any report, it may have been put off until a later test of its group.
        turn: str | None = test
        while test not in self._waiting and (turn := self._next_sibling(turn)):
            if turn not in self._taken_early:
                self._taken_early.add(turn)
                self._run(turn, None)
        outcome = self._waiting.pop(test, Outcome(test, Status.SKIPPED))
        if not outcome.failed:
            self._passed.add(test)
        return outcome

    def _run(self, turn: str, following: str | None) -> None:
        for test, outcome in self._take_turn(turn, following).items():
            if outcome.failed and test in self._passed:
                # It fails only when this turn runs it again, so only this turn can show that.
                outcome = replace(outcome, test=turn, message=f"{test}: {outcome.message}")
            earlier = self._waiting.get(outcome.test)
            if earlier is None or not earlier.failed:
                self._waiting[outcome.test] = outcome

    def _next_sibling(self, test: str | None) -> str | None:
        following = self.next_in_suite.get(test or "")
        if test and following and self._items[following].parent is self._items[test].parent:
            return following
        return None
