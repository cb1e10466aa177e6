"""Whether a run's result is what the edit gives, with the exemptions that a verdict's promise makes."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..model.enums import How, Verdict
from ..model.result import MutantResult, Result


@dataclass(frozen=True)
class ByHand:
    """What the plain test command does with the edit."""

    catchers: frozenset[str]  # they pass without it
    ran: frozenset[str]
    breaks_suite: bool = False  # it stops before its tests, or gives no report


def differences(mutant: MutantResult, by_hand: ByHand, result: Result) -> list[str]:
    """In words. The mutant's verdict is not `unknown`."""
    catchers = by_hand.catchers.difference(result.flaky)
    if mutant.verdict is not Verdict.CAUGHT:
        broken = ["the suite does not run with the edit"] if by_hand.breaks_suite else []
        return broken or [f"{test} fails with the edit, and the run says {mutant.verdict}" for test in sorted(catchers)]
    if by_hand.breaks_suite:
        return []
    if not catchers:
        return ["no test fails with the edit, and the run says caught"]
    return list(_in_lists(mutant, catchers, by_hand.ran, result))


def _in_lists(mutant: MutantResult, catchers: frozenset[str], ran: frozenset[str], result: Result) -> Iterator[str]:
    for test in sorted(set(mutant.caught_by) - catchers):
        # It may only have become slow. A test that the suite does not have is no catcher either.
        if mutant.how[test] is not How.TIMEOUT and (test in ran or test not in result.tests):
            yield f"{test} is listed as a catcher, and does not fail with the edit"
    for test in sorted(catchers - set(mutant.caught_by)) if not result.cut_short else ():
        # A test that does not reach the pass can only have read what an earlier one left.
        if mutant.called_in is None or test in mutant.called_in or test not in result.tests:
            yield f"{test} fails with the edit, and is not listed as a catcher"
