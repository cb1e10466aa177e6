"""What differs between an earlier result and this one."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

from ..decide.ids import is_rule_id
from ..model.enums import Kind, Verdict, pass_of
from ..model.result import MutantResult, Result
from .insights import lacks_assertion


class Trend(StrEnum):
    """In the order in which a reviewer wants them."""

    WORSE = "worse"
    NEW = "new"
    CHANGED = "changed"
    BETTER = "better"
    GONE = "gone"


@dataclass(frozen=True)
class VerdictChange:
    name: str
    trend: Trend
    before: str | None
    after: str | None
    # For one that got worse: the tests that caught it in the base, and now do so less or not.
    lost: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} ({self.trend}): {' -> '.join(filter(None, (self.before, self.after)))}"


def changes(base: Result, result: Result, untried: Collection[str] = ()) -> list[VerdictChange]:
    """What either run left out is no change, and neither are the `untried` mutants."""
    earlier = _by_todays_names(base, result)
    now = {mutant.name: mutant for mutant in result.all_mutants()}
    # A search that stopped early may not have come to the test with the assertion.
    knows_how = not (base.cut_short or result.cut_short)

    def state(mutant: MutantResult) -> str:
        return "caught, by no assertion" if knows_how and lacks_assertion(mutant) else mutant.verdict.value

    found = []
    for name, mutant in sorted(now.items(), key=lambda item: item[1].verdict.rank):
        if name in untried:
            continue
        if name in earlier and state(earlier[name]) != state(mutant):
            old, trend = earlier[name], _trend(earlier[name], mutant)
            lost = (test for test in old.caught_by if trend is Trend.WORSE and old.how[test] != mutant.how.get(test))
            found.append(VerdictChange(name, trend, state(old), state(mutant), tuple(lost)))
        elif name not in earlier and not _left_out(mutant, base):
            found.append(VerdictChange(name, Trend.NEW, None, state(mutant)))
    has_every_pass = len(result.passes) == len(result.order)
    kinds = {mutant.kind for mutant in now.values()} | {Kind.OFF}
    for name, mutant in earlier.items():
        # `order` has names, so it cannot tell of a rule that goes by its id.
        is_unlisted = result.order and not _has_pass(name, result) and (has_every_pass or not is_rule_id(name))
        is_surely_absent = (result.complete and mutant.kind in kinds) or is_unlisted
        if name not in now and is_surely_absent and not _left_out(mutant, result):
            found.append(VerdictChange(name, Trend.GONE, state(mutant), None))
    return sorted(found, key=lambda change: list(Trend).index(change.trend))


def _by_todays_names(base: Result, result: Result) -> dict[str, MutantResult]:
    """Mutants are the same if their ids are. A base from before there were ids goes by names."""
    named = {mutant.id: mutant.name for mutant in result.all_mutants()}
    return {named.get(m.id, m.id): replace(m, name=named.get(m.id, m.id)) for m in base.all_mutants()}


def _has_pass(mutant: str, result: Result) -> bool:
    return pass_of(mutant) in result.order


def _left_out(mutant: MutantResult, result: Result) -> bool:
    is_pass_left_out = _has_pass(mutant.name, result) and pass_of(mutant.name) not in result.passes
    return is_pass_left_out or mutant.name in result.left_out


def _trend(before: MutantResult, after: MutantResult) -> Trend:
    verdicts = {before.verdict, after.verdict}
    if Verdict.UNKNOWN in verdicts and Verdict.CAUGHT not in verdicts:
        return Trend.CHANGED
    old, new = ((mutant.verdict.rank, not lacks_assertion(mutant)) for mutant in (before, after))
    return Trend.WORSE if new < old else Trend.BETTER
