"""What came of each vector of a sweep, and what that adds up to."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..model.enums import How
from ..model.trial import Event, Outcome, Status
from .listing import Point
from .regions import Region, region_of


class VectorStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    CRASH = "crash"
    HANG = "hang"
    INVALID = "invalid"
    XFAIL = "xfail"
    XPASS = "xpass"

    @property
    def is_failure(self) -> bool:
        return self in (VectorStatus.FAIL, VectorStatus.CRASH, VectorStatus.HANG)

    @property
    def is_success(self) -> bool:
        return self in (VectorStatus.PASS, VectorStatus.XPASS)


@dataclass(frozen=True)
class VectorResult:
    """One vector's run."""

    point: Point
    status: VectorStatus
    message: str = ""  # the failure, or the rule's reason
    seconds: float = 0.0
    fired: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # passes that ran, and whose firing could not be seen
    suspects: tuple[str, ...] = ()  # passes that may have had a part in how it ended


@dataclass(frozen=True)
class FixedByDisabling:
    """Of `tried` failing vectors, these pass once this pass is off."""

    pass_name: str
    tests: tuple[str, ...]
    tried: int


@dataclass(frozen=True)
class Sweep:
    """The vectors of one test function."""

    test: str
    results: tuple[VectorResult, ...]
    target: str | None = None
    fixes: tuple[FixedByDisabling, ...] | None = None  # None where no pass was switched off
    unsteady: tuple[str, ...] = ()  # failed, and then passed with every pass on

    def with_status(self, *statuses: VectorStatus) -> list[VectorResult]:
        return [result for result in self.results if result.status in statuses]

    @property
    def counts(self) -> dict[VectorStatus, int]:
        counts = Counter(result.status for result in self.results)
        return {status: counts[status] for status in VectorStatus if counts[status]}

    @property
    def failures(self) -> list[VectorResult]:
        return [result for result in self.results if result.status.is_failure]

    @property
    def successes(self) -> list[VectorResult]:
        return [result for result in self.results if result.status.is_success]

    @property
    def pass_rate(self) -> float | None:
        return rate_of(self.results)

    @property
    def firing(self) -> list[VectorResult]:
        return [result for result in self.results if self.target in result.fired]

    @property
    def idle(self) -> list[VectorResult]:
        """Where the pass under test never fired. A vector that failed may not have got as far."""
        return [
            result for result in self.successes if self.target and self.target not in (*result.fired, *result.unseen)
        ]


def region(results: Sequence[VectorResult], others: Sequence[VectorResult]) -> Region | None:
    return region_of([result.point for result in results], [result.point for result in others]) if results else None


def rate_of(results: Collection[VectorResult]) -> float | None:
    """The share that pass, of the vectors that are neither invalid nor failing as expected."""
    counted = [result.status.is_success for result in results if result.status.is_success or result.status.is_failure]
    return sum(counted) / len(counted) if counted else None


def result_of_vector(point: Point, outcome: Outcome, passes: Collection[str]) -> VectorResult:
    fired = tuple(name for name in passes if outcome.saw(name, Event.FIRED))
    unseen = tuple(name for name in passes if outcome.saw(name, Event.BLIND) and name not in fired)
    status, message = _status(point, outcome)
    # A pass that raises, hangs or crashes does not fire.
    was_cut_off = outcome.failed and outcome.how is not How.ASSERTION
    suspects = tuple(name for name in passes if outcome.saw(name, Event.REACHED)) if was_cut_off else (*fired, *unseen)
    return VectorResult(point, status, message, outcome.seconds, fired, unseen, suspects)


def _status(point: Point, outcome: Outcome) -> tuple[VectorStatus, str]:
    if outcome.status is Status.SKIPPED:
        return VectorStatus.INVALID, "the test skips it"
    if outcome.status is Status.XFAILED:
        return VectorStatus.XFAIL, point.xfail or ""
    if outcome.status is Status.PASSED:
        return (VectorStatus.PASS, "") if point.xfail is None else (VectorStatus.XPASS, point.xfail)
    if outcome.message.startswith("[XPASS(strict)]"):
        return VectorStatus.XPASS, point.xfail or ""
    statuses: dict[How | None, VectorStatus] = {How.CRASH: VectorStatus.CRASH, How.TIMEOUT: VectorStatus.HANG}
    return statuses.get(outcome.how, VectorStatus.FAIL), outcome.message
