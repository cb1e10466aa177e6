"""What came of each vector of a sweep, and what that adds up to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..model.enums import How
from ..model.outcome import Event, Outcome, Status
from .listing import VectorTest
from .regions import Region, region_of


class VectorStatus(StrEnum):
    """How the test of one vector ended."""

    PASS = "pass"
    FAIL = "fail"
    CRASH = "crash"
    HANG = "hang"
    INVALID = "invalid"
    XFAIL = "xfail"
    XPASS = "xpass"

    @property
    def is_failure(self) -> bool:
        """Whether it counts against the pass rate. A failure that was expected counts neither way."""
        return self in (VectorStatus.FAIL, VectorStatus.CRASH, VectorStatus.HANG)

    @property
    def is_success(self) -> bool:
        """Whether it counts for the pass rate."""
        return self in (VectorStatus.PASS, VectorStatus.XPASS)


@dataclass(frozen=True)
class VectorResult:
    """What came of one vector's test, with every pass on."""

    test: VectorTest
    status: VectorStatus
    message: str = ""  # the failure, or the reason why it is invalid or expected to fail
    seconds: float = 0.0
    fired: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # passes that ran, and whose firing could not be seen
    suspects: tuple[str, ...] = ()  # passes that may have had a part in how it ended


@dataclass(frozen=True)
class Cure:
    """The failing vectors that pass once one pass is off."""

    pass_name: str
    tests: tuple[str, ...]
    tried: int  # how many failing vectors they are out of


@dataclass(frozen=True)
class Sweep:
    """The results of all the vectors of one test function."""

    function: str
    results: tuple[VectorResult, ...]
    target: str | None = None  # the pass under test
    cures: tuple[Cure, ...] = ()  # the one that cures the most comes first
    unsteady: tuple[str, ...] = ()  # the tests that failed, and then passed though every pass was still on

    def with_status(self, *statuses: VectorStatus) -> list[VectorResult]:
        """The vectors that ended in one of these ways."""
        return [result for result in self.results if result.status in statuses]

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters that its vectors have, in their order."""
        return list(dict.fromkeys(name for result in self.results for name in result.test.labels))

    @property
    def counts(self) -> dict[VectorStatus, int]:
        """How many vectors have each status that occurs, in the statuses' own order."""
        counts = Counter(result.status for result in self.results)
        return {status: counts[status] for status in VectorStatus if counts[status]}

    @property
    def failures(self) -> list[VectorResult]:
        """The vectors that failed unexpectedly, crashed or hung."""
        return [result for result in self.results if result.status.is_failure]

    @property
    def successes(self) -> list[VectorResult]:
        """The vectors that passed, whether or not they were expected to."""
        return [result for result in self.results if result.status.is_success]

    @property
    def pass_rate(self) -> float | None:
        """The share of successes among the successes and failures, or None if there are neither."""
        return _pass_rate(self.results)

    def pass_rates_by_value(self) -> dict[str, dict[str, float]]:
        """For each value of each parameter, the pass rate of the test cases with it: `{"op": {"tan": 0.5}}`.

        A value is left out if all its cases are invalid or fail as expected.
        """
        groups: dict[str, dict[str, list[VectorResult]]] = defaultdict(lambda: defaultdict(list))
        for result in self.results:
            for name, label in result.test.labels.items():
                groups[name][label].append(result)
        rates: dict[str, dict[str, float]] = {name: {} for name in groups}
        for name, by_label in groups.items():
            for label, results in by_label.items():
                if (rate := _pass_rate(results)) is not None:
                    rates[name][label] = rate
        return rates

    @property
    def firing(self) -> list[VectorResult]:
        """The vectors in which the pass under test fired."""
        return [result for result in self.results if self.target in result.fired]

    @property
    def idle(self) -> list[VectorResult]:
        """The passing vectors in which the pass under test never fired. One that failed may not have got as far."""
        if not self.target:
            return []
        return [result for result in self.successes if self.target not in result.fired + result.unseen]


def region(results: Sequence[VectorResult], others: Sequence[VectorResult]) -> Region | None:
    """The condition on the parameters, such as `size >= 16`, that best tells these test cases from the others.

    It is None if there is no case to describe.
    """
    if not results:
        return None
    return region_of([result.test for result in results], [result.test for result in others])


def _pass_rate(results: Collection[VectorResult]) -> float | None:
    """The share that pass, of the test cases that are neither invalid nor failing as expected, if there are any."""
    counted = [result.status.is_success for result in results if result.status.is_success or result.status.is_failure]
    return sum(counted) / len(counted) if counted else None


def result_of_vector(test: VectorTest, outcome: Outcome, passes: Collection[str]) -> VectorResult:
    """Turns the outcome of one test case of a sweep into its status, and the passes that fired or may be to blame.

    `passes` are the names of all the passes that were watched.
    """
    fired = tuple(name for name in passes if outcome.saw(name, Event.FIRED))
    unseen = tuple(name for name in passes if outcome.saw(name, Event.BLIND) and name not in fired)
    suspects = fired + unseen
    if outcome.failed and outcome.how is not How.ASSERTION:
        # A pass that raises, hangs or crashes does not fire, so any that was called may be to blame.
        suspects = tuple(name for name in passes if outcome.saw(name, Event.REACHED))
    status, message = _status_and_message(test, outcome)
    return VectorResult(test, status, message, outcome.seconds, fired, unseen, suspects)


def _status_and_message(test: VectorTest, outcome: Outcome) -> tuple[VectorStatus, str]:
    """The status that a sweep reports for a test's outcome, and the failure or the reason that goes with it."""
    if outcome.status is Status.SKIPPED:
        return VectorStatus.INVALID, "the test skips it"
    if outcome.status is Status.XFAILED:
        return VectorStatus.XFAIL, test.xfail or ""
    if outcome.status is Status.PASSED:
        return (VectorStatus.PASS, "") if test.xfail is None else (VectorStatus.XPASS, test.xfail)
    if outcome.message.startswith("[XPASS(strict)]"):  # pytest reports this as a failure
        return VectorStatus.XPASS, test.xfail or ""
    if outcome.how is How.CRASH:
        return VectorStatus.CRASH, outcome.message
    if outcome.how is How.TIMEOUT:
        return VectorStatus.HANG, outcome.message
    return VectorStatus.FAIL, outcome.message
