"""Compares a mutant's result with what its edit gives, with the exemptions that a verdict's promise makes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..model.enums import How, Verdict
from ..model.result import MutantResult, Result
from ..runners.plain_command import Place


@dataclass(frozen=True)
class ByHand:
    """What the plain test command does with an edit, as a person who made it by hand would see."""

    catchers: frozenset[str]  # the tests that fail with the edit, and pass without it
    ran: frozenset[str]
    breaks_suite: bool = False  # the command fails with no test to blame, or gives no report
    failed_at: Mapping[str, Place] = field(default_factory=dict)  # each failed test's own line, if the runner tells
    doubt: str | None = None  # why some test may have run without the edit
    missed: Mapping[str, str] = field(default_factory=dict)  # tests that an edit of RUN lines leaves the pass in: why


def differences(mutant: MutantResult, by_hand: ByHand, result: Result) -> list[str]:
    """A sentence for each way in which a run with the source edited, `by_hand`, contradicts the mutant's result.

    The list is empty if they agree. The mutant's verdict must not be `unknown`.
    """
    unlisted = sorted(unlisted_catchers(mutant, by_hand, result))
    if mutant.verdict is not Verdict.CAUGHT:
        if by_hand.breaks_suite:
            return [f"the suite fails as a whole with the edit, and the run says {mutant.verdict}"]
        return [f"{test} fails with the edit, and the run says {mutant.verdict}" for test in unlisted]
    if by_hand.breaks_suite:
        return []
    if not by_hand.catchers.difference(result.flaky) and by_hand.missed.keys().isdisjoint(mutant.caught_by):
        return ["no test fails with the edit, and the run says caught"]
    wrongly_listed = _wrongly_listed_catchers(mutant, by_hand, result)
    too_many = [f"{test} is listed as a catcher, and does not fail with the edit" for test in wrongly_listed]
    too_few = [f"{test} fails with the edit, and is not listed as a catcher" for test in unlisted]
    return too_many + too_few


def unlisted_catchers(mutant: MutantResult, by_hand: ByHand, result: Result) -> frozenset[str]:
    """The tests that fail with the edit, and that the result should have listed as catchers but does not."""
    unlisted = by_hand.catchers.difference(result.flaky, mutant.caught_by)
    if mutant.verdict is not Verdict.CAUGHT:
        return unlisted
    if result.cut_short or mutant.cut_short:  # it does not claim to list every catcher
        return frozenset()
    if mutant.called_in is None:
        return unlisted
    # A test that does not call the pass can only have read what an earlier one left, and need not be listed.
    return frozenset(test for test in unlisted if test in mutant.called_in or test not in result.tests)


def _wrongly_listed_catchers(mutant: MutantResult, by_hand: ByHand, result: Result) -> Iterator[str]:
    """The listed catchers that should have failed with the edit, and did not."""
    catchers = by_hand.catchers.difference(result.flaky)
    for test in sorted(set(mutant.caught_by) - catchers - by_hand.missed.keys()):
        if mutant.how[test] is How.TIMEOUT:  # it may only have become slow, and the audit gives it more time
            continue
        # A real test that did not get to run shows nothing, but one that the suite does not have is no catcher.
        if test in by_hand.ran or test not in result.tests:
            yield test


def noticing_only_the_entry(deleted: ByHand, emptied: ByHand, both: ByHand) -> frozenset[str]:
    """The tests that notice a pass's entry in the pipeline, such as by listing its passes, and not its work.

    The three runs are with that entry `deleted` from the source, with the pass `emptied` so that it returns at once,
    and with `both` edits. Such a test passes where the pass is only emptied, and fails wherever the entry is gone.
    """
    if emptied.breaks_suite or emptied.doubt:
        return frozenset()
    return (deleted.catchers & both.catchers) - emptied.catchers


def failing_for_two_reasons(deleted: ByHand, emptied: ByHand) -> frozenset[str]:
    """The tests that fail at one line with a pass `deleted` from its pipeline, and at another with its body `emptied`.

    Such a test may look at the list of passes and also call the pass itself. Whether it checks the pipeline's work is
    open.
    """
    failing_in_both = deleted.failed_at.keys() & emptied.failed_at.keys()
    return frozenset(test for test in failing_in_both if deleted.failed_at[test] != emptied.failed_at[test])
