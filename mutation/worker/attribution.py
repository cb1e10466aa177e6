"""Credits what the probes saw to the tests that it concerns."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..model.enums import How
from ..model.outcome import Event, Outcome, SideEffect, Status
from ..protocol.shared_flags import SharedFlags

# Bound now, since tests freeze the clock and mock the rest.
_now, _process_id = time.perf_counter, os.getpid


@dataclass
class Activity:
    """The events during one test, one shared fixture or the collection of one file."""

    events: dict[str, int] = field(default_factory=dict)  # the `Event` bits of each mutant
    side_effects: int = 0  # the `SideEffect` bits
    seconds: float = 0.0

    def add(self, events: dict[str, int], side_effects: int, extra: int = 0) -> None:
        """Adds more of what the probes saw: the `Event` bits of each mutant, and the `SideEffect` bits.

        The `Event` bits in `extra`, such as IN_FIXTURE, are set for each of those mutants too.
        """
        for name, flags in events.items():
            self.events[name] = self.events.get(name, 0) | flags | extra
        self.side_effects |= side_effects

    def outcome(
        self, test: str, status: Status, how: How | None = None, message: str = "", shared: Iterable[Activity] = ()
    ) -> Outcome:
        """The outcome of the test whose activity this is.

        `shared` are the activities of the fixtures that it shares with other tests. Their events count for each such
        test.
        """
        shared_seconds = 0.0
        for fixture in shared:
            self.add(fixture.events, fixture.side_effects, extra=Event.IN_FIXTURE.value)
            shared_seconds += fixture.seconds
        return Outcome(
            test, status, self.seconds, how, message, shared_seconds, self.events, SideEffect(self.side_effects)
        )


class Attribution:
    """Empties the shared flags whenever a test, a fixture or a file begins or ends, and so learns whose they are."""

    def __init__(self, shared: Callable[[], SharedFlags]) -> None:
        """`shared` gives the current trial's flags. It is a function because a fork moves on to other flags."""
        self._shared = shared
        self.outside = Activity()  # what happens while nothing is measured
        self._open = [self.outside]  # the measurements that have not ended, the innermost last
        self._measuring_process = _process_id()

    @contextmanager
    def measure(self) -> Iterator[Activity]:
        """Gathers what the probes see during one test, fixture or file. The `Activity` is complete after the context.

        Measurements nest. What happens in an inner one counts for the outer too, but its time does not.
        """
        if len(self._open) == 1:
            self._measuring_process = _process_id()
        elif self._measuring_process != _process_id():
            # The test runs in a fork of its own. What that took from the shared flags would end with it.
            yield Activity()
            return
        self.settle()
        activity, started = Activity(), _now()
        self._open.append(activity)
        try:
            yield activity
        finally:
            self.settle()
            self._open.pop()
            elapsed = _now() - started
            activity.seconds += elapsed
            if len(self._open) > 1:
                self._open[-1].add(activity.events, activity.side_effects)
                self._open[-1].seconds -= elapsed

    def settle(self) -> None:
        """Credits what the probes have seen since the last call to the test, fixture or file that is being measured.

        While there is none, it goes to `outside`.
        """
        shared = self._shared()
        self._open[-1].add(shared.take_events(), shared.take_side_effects())
