"""Whether a run's result is what the edit gives, with the exemptions that a verdict's promise makes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..model.enums import How, Verdict
from ..model.result import MutantResult, Result

Place = tuple[str, int]  # a file and a line


@dataclass(frozen=True)
class ByHand:
    """What the plain test command does with the edit."""

    catchers: frozenset[str]  # they pass without it
    ran: frozenset[str]
    breaks_suite: bool = False  # the command fails with no test to blame, or gives no report
    failed_at: Mapping[str, Place] = field(default_factory=dict)  # the line of its own file, for a test under pytest
    doubt: str | None = None  # why some test may have run without the edit


def differences(mutant: MutantResult, by_hand: ByHand, result: Result) -> list[str]:
    """In words. The mutant's verdict is not `unknown`."""
    catchers = by_hand.catchers.difference(result.flaky)
    unlisted = sorted(unlisted_catchers(mutant, by_hand, result))
    if mutant.verdict is not Verdict.CAUGHT:
        if by_hand.breaks_suite:
            return [f"the suite fails as a whole with the edit, and the run says {mutant.verdict}"]
        return [f"{test} fails with the edit, and the run says {mutant.verdict}" for test in unlisted]
    if by_hand.breaks_suite:
        return []
    if not catchers:
        return ["no test fails with the edit, and the run says caught"]
    found = [
        f"{test} is listed as a catcher, and does not fail with the edit" for test in _passing(mutant, by_hand, result)
    ]
    return found + [f"{test} fails with the edit, and is not listed as a catcher" for test in unlisted]


def unlisted_catchers(mutant: MutantResult, by_hand: ByHand, result: Result) -> frozenset[str]:
    """The tests that fail with the edit, and that the run should therefore have listed."""
    unlisted = by_hand.catchers.difference(result.flaky, mutant.caught_by)
    if mutant.verdict is not Verdict.CAUGHT:
        return unlisted
    if result.cut_short:
        return frozenset()
    if mutant.called_in is None:
        return unlisted
    # A test that does not reach the pass can only have read what an earlier one left.
    return frozenset(test for test in unlisted if test in mutant.called_in or test not in result.tests)


def _passing(mutant: MutantResult, by_hand: ByHand, result: Result) -> Iterator[str]:
    """The listed catchers that should have failed with the edit, and did not."""
    catchers = by_hand.catchers.difference(result.flaky)
    for test in sorted(set(mutant.caught_by) - catchers):
        # It may only have become slow. A test that the suite does not have is no catcher either.
        if mutant.how[test] is not How.TIMEOUT and (test in by_hand.ran or test not in result.tests):
            yield test


def noticing_only_the_entry(deleted: ByHand, emptied: ByHand, both: ByHand) -> frozenset[str]:
    """The tests that notice a pass's entry in the pipeline, such as by listing its passes, and not its work.

    Such a test passes where the pass is emptied, and fails where the entry of that empty pass is deleted.
    """
    if emptied.breaks_suite or emptied.doubt:
        return frozenset()
    return (deleted.catchers & both.catchers) - emptied.catchers


def failing_for_two_reasons(deleted: ByHand, emptied: ByHand) -> frozenset[str]:
    """The tests that fail at one line without the entry, and at another without the work.

    Such a test may look at the list and also call the pass itself. Whether it checks the pipeline's work is open.
    """
    both = deleted.failed_at.keys() & emptied.failed_at.keys()
    return frozenset(test for test in both if deleted.failed_at[test] != emptied.failed_at[test])
