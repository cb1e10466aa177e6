"""What came of each vector of a sweep, and what that adds up to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..trials import Outcome, Seen, Status
from ..words import How
from .listing import Point
from .regions import Region, region_of


class Ending(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    CRASH = "crash"
    HANG = "hang"
    INVALID = "invalid"
    XFAIL = "xfail"
    XPASS = "xpass"

    @property
    def is_failure(self) -> bool:
        return self in (Ending.FAIL, Ending.CRASH, Ending.HANG)

    @property
    def is_success(self) -> bool:
        return self in (Ending.PASS, Ending.XPASS)


@dataclass(frozen=True)
class Shot:
    """One vector's run."""

    point: Point
    ending: Ending
    message: str = ""  # the failure, or the rule's reason
    seconds: float = 0.0
    fired: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # passes that ran, and whose firing could not be seen
    suspects: tuple[str, ...] = ()  # passes that may have had a part in how it ended


@dataclass(frozen=True)
class Cure:
    """Of `tried` failing vectors, these pass once this pass is off."""

    pass_name: str
    tests: tuple[str, ...]
    tried: int


@dataclass(frozen=True)
class Sweep:
    """The vectors of one test function."""

    test: str
    shots: tuple[Shot, ...]
    target: str | None = None
    cures: tuple[Cure, ...] | None = None  # None where no pass was switched off
    unsteady: tuple[str, ...] = ()  # failed, and then passed with every pass on

    def ending_in(self, *endings: Ending) -> list[Shot]:
        return [shot for shot in self.shots if shot.ending in endings]

    @property
    def counts(self) -> dict[Ending, int]:
        counts = Counter(shot.ending for shot in self.shots)
        return {ending: counts[ending] for ending in Ending if counts[ending]}

    @property
    def failures(self) -> list[Shot]:
        return [shot for shot in self.shots if shot.ending.is_failure]

    @property
    def successes(self) -> list[Shot]:
        return [shot for shot in self.shots if shot.ending.is_success]

    @property
    def pass_rate(self) -> float | None:
        return rate_of(self.shots)

    @property
    def firing(self) -> list[Shot]:
        return [shot for shot in self.shots if self.target in shot.fired]

    @property
    def idle(self) -> list[Shot]:
        """Where the pass under test never fired. A vector that failed may not have got as far."""
        return [shot for shot in self.successes if self.target and self.target not in (*shot.fired, *shot.unseen)]


def region(shots: Sequence[Shot], others: Sequence[Shot]) -> Region | None:
    return region_of([shot.point for shot in shots], [shot.point for shot in others]) if shots else None


def rate_of(shots: Collection[Shot]) -> float | None:
    """The share that pass, of the vectors that are neither invalid nor failing as expected."""
    counted = [shot.ending.is_success for shot in shots if shot.ending.is_success or shot.ending.is_failure]
    return sum(counted) / len(counted) if counted else None


def shot_of(point: Point, outcome: Outcome, passes: Collection[str]) -> Shot:
    fired = tuple(name for name in passes if outcome.saw(name, Seen.FIRED))
    unseen = tuple(name for name in passes if outcome.saw(name, Seen.BLIND) and name not in fired)
    ending, message = _ending(point, outcome)
    # A pass that raises, hangs or crashes does not fire.
    was_cut_off = outcome.failed and outcome.how is not How.ASSERTION
    suspects = tuple(name for name in passes if outcome.saw(name, Seen.REACHED)) if was_cut_off else (*fired, *unseen)
    return Shot(point, ending, message, outcome.seconds, fired, unseen, suspects)


def _ending(point: Point, outcome: Outcome) -> tuple[Ending, str]:
    if outcome.status is Status.SKIPPED:
        return Ending.INVALID, "the test skips it"
    if outcome.status is Status.XFAILED:
        return Ending.XFAIL, point.xfail or ""
    if outcome.status is Status.PASSED:
        return (Ending.PASS, "") if point.xfail is None else (Ending.XPASS, point.xfail)
    if outcome.message.startswith("[XPASS(strict)]"):
        return Ending.XPASS, point.xfail or ""
    endings: dict[How | None, Ending] = {How.CRASH: Ending.CRASH, How.TIMEOUT: Ending.HANG}
    return endings.get(outcome.how, Ending.FAIL), outcome.message
