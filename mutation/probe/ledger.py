"""Credits what the probes saw to the tests that it concerns."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..trials import Conduct, Outcome, Seen, Status
from ..words import How
from .board import Board

_now = time.perf_counter  # bound now, since tests freeze the clock


@dataclass
class Account:
    """The sightings during one test, one shared fixture or the collection of one file."""

    seen: dict[str, int] = field(default_factory=dict)
    conduct: int = 0
    seconds: float = 0.0

    def add(self, seen: dict[str, int], conduct: int, extra: int = 0) -> None:
        for name, flags in seen.items():
            self.seen[name] = self.seen.get(name, 0) | flags | extra
        self.conduct |= conduct

    def outcome(
        self, test: str, status: Status, how: How | None = None, message: str = "", shared: Iterable[Account] = ()
    ) -> Outcome:
        """`shared` are the accounts of the fixtures that the test shares with others."""
        shared_seconds = 0.0
        for fixture in shared:
            self.add(fixture.seen, fixture.conduct, Seen.IN_FIXTURE.value)
            shared_seconds += fixture.seconds
        return Outcome(test, status, self.seconds, how, message, shared_seconds, self.seen, Conduct(self.conduct))


class Ledger:
    def __init__(self, board: Callable[[], Board]) -> None:
        self._board = board
        self.outside = Account()  # what happens while no account is open
        self._open = [self.outside]

    @contextmanager
    def account(self) -> Iterator[Account]:
        """Accounts nest. What happens in an inner one counts for the outer too, but its time does not."""
        self.settle()
        account, started = Account(), _now()
        self._open.append(account)
        try:
            yield account
        finally:
            self.settle()
            self._open.pop()
            elapsed = _now() - started
            account.seconds += elapsed
            if len(self._open) > 1:
                self._open[-1].add(account.seen, account.conduct)
                self._open[-1].seconds -= elapsed

    def settle(self) -> None:
        board = self._board()
        self._open[-1].add(board.take_sightings(), board.take_conduct())
