"""Limits how much looking at IRs may cost.

It costs most for rules that are offered each node of a graph that each node reaches, and for a long pipeline whose IR
reaches the whole state of the compiler.
"""

from collections import Counter

from ..model.catalog import Pass
from ..model.config import PassSpec

# Counted, and not timed, so that every run sees the same.
_FREE_LOOKS = 16  # for one pass in one test
_MOST_OBJECTS = 200_000  # for all the passes in one test
_MOST_OBJECTS_IN_FREE_LOOKS = 2_000_000


class Allowance:
    """Counts what comparing IRs has cost in the current test, and remembers the passes that cost too much."""

    def __init__(self) -> None:
        self._test = 0
        self._looks: Counter[str] = Counter()
        self._objects = 0
        self._spent: list[PassSpec] = []

    def is_spent(self, pass_: Pass) -> bool:
        """Whether comparing this pass's IR has cost too much, so that passcov no longer tries to see if it fires.

        The passes of one `[[passes]]` entry work alike, so the first to go over settles it for all.
        """
        return any(spec is pass_.spec for spec in self._spent)

    def charge(self, pass_: Pass, test: int, objects: int) -> None:
        """Counts what one fingerprint of the pass's IR has cost, and gives up on the pass if it costs too much.

        `objects` is how many objects the fingerprint walked. `test` is the running test's index, and the counts start
        again with each test.
        """
        if test != self._test:
            self._test = test
            self._looks.clear()
            self._objects = 0
        self._looks[pass_.name] += 1
        self._objects += objects
        is_free = self._looks[pass_.name] <= _FREE_LOOKS
        most_objects = _MOST_OBJECTS_IN_FREE_LOOKS if is_free else _MOST_OBJECTS
        if self._objects > most_objects and not self.is_spent(pass_):
            self._spent.append(pass_.spec)
