"""What differs between an earlier result and this one."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ..decide.ids import is_rule_id
from ..model.enums import Kind, Verdict, pass_of
from ..model.result import MutantResult, Result
from .insights import lacks_assertion
from .setbacks import no_longer_fires, stopped_firing, with_marks


class Trend(StrEnum):
    """How a mutant has changed, in the order in which a reviewer wants to read of it."""

    WORSE = "worse"
    NEW = "new"
    CHANGED = "changed"
    BETTER = "better"
    GONE = "gone"


@dataclass(frozen=True)
class VerdictChange:
    """One mutant's verdict in the base and now, in words. It has none on the side where it does not exist.

    A mutant can get worse and keep its verdict. Its `notes` then say how.
    """

    name: str
    trend: Trend
    before: str | None
    after: str | None
    # For one that got worse: the tests that caught it in the base, and now do so less or not.
    lost: tuple[str, ...] = ()
    stopped_firing_in: tuple[str, ...] = ()
    silenced: Mapping[str, str] = field(default_factory=dict)  # the catchers lost to a skip or an xfail, with that mark

    @property
    def notes(self) -> list[str]:
        """A sentence for each thing that has got worse besides the verdict."""
        notes = []
        if self.stopped_firing_in:
            notes.append(f"It {no_longer_fires(self.stopped_firing_in)}.")
        if self.silenced:
            notes.append(f"A mark silences what caught it: {with_marks(self.silenced)}.")
        return notes

    def __str__(self) -> str:
        verdicts = " -> ".join(filter(None, (self.before, self.after)))
        if self.before == self.after:
            verdicts = f"still {self.after}"
        summary = f"{self.name} ({self.trend}): {verdicts}"
        return " ".join([f"{summary}.", *self.notes]) if self.notes else summary


def changes(base: Result, result: Result, untried: Collection[str] = ()) -> list[VerdictChange]:
    """The mutants whose verdicts differ from those in `base`, an earlier result such as the main branch's.

    So do the passes that have stopped firing in a test, or lost a catcher to a skip or an xfail.
    Those that got worse come first, in the order of `Trend`, and at their head the passes that have lost all their
    catchers. Otherwise the worst verdict leads. What either run left out is no change, nor are the `untried` mutants.
    """
    earlier = _by_todays_names(base, result)
    # A search that stopped early may not have come to the test with the assertion.
    compares_how = not (base.cut_short or result.cut_short)
    found = []
    compared = {}
    for mutant in result.all_mutants():
        if before := earlier.get(mutant.name):
            change = _change_between(before, mutant, compares_how)
            compared[mutant.name] = _with_setbacks(change, before, mutant, base, result)
    for mutant in sorted(result.all_mutants(), key=lambda mutant: mutant.verdict.rank):
        if mutant.name in untried:
            continue
        if mutant.name in compared:
            if _is_worth_a_line(mutant, compared):
                found.append(compared[mutant.name])
        elif not _is_left_out(mutant.name, base):
            found.append(VerdictChange(mutant.name, Trend.NEW, None, _in_words(mutant, compares_how)))
    for mutant in _gone(earlier, result):
        found.append(VerdictChange(mutant.name, Trend.GONE, _in_words(mutant, compares_how), None))
    uncaught_now = {name for name, pass_ in result.passes.items() if _lost_all_catchers(earlier.get(name), pass_)}
    return sorted(found, key=lambda change: (list(Trend).index(change.trend), change.name not in uncaught_now))


def _lost_all_catchers(before: MutantResult | None, after: MutantResult) -> bool:
    """Whether a mutant that was caught is a gap now."""
    return before is not None and before.verdict is Verdict.CAUGHT and after.verdict.is_gap


def _by_todays_names(base: Result, result: Result) -> dict[str, MutantResult]:
    """The earlier result's mutants, under the names that they have in the new one, so that the two can be paired.

    A rule that is named by its position is renamed when its table is reordered, but keeps its id. A mutant that the new
    result lacks stays under its id.
    """
    name_with_id = {mutant.id: mutant.name for mutant in result.all_mutants()}
    name_with_id |= _methods_named_anew(base, result)
    renamed = [replace(mutant, name=name_with_id.get(mutant.id, mutant.id)) for mutant in base.all_mutants()]
    return {mutant.name: mutant for mutant in renamed}


def _methods_named_anew(base: Result, result: Result) -> dict[str, str]:
    """Today's names for the base's mutants of a pass that was `method`, and is `Class.method` in the same file."""

    def method_and_file(pass_: MutantResult) -> tuple[str, str]:
        """What stays the same when a pass gets its class into its name."""
        return pass_.name.rpartition(".")[2], pass_.where.rpartition(":")[0]

    new = [pass_ for pass_ in result.passes.values() if pass_.name not in base.passes and "." in pass_.name]
    names: dict[str, str] = {}
    for old in base.passes.values():
        if old.name in result.passes or old.is_rule or old.table:
            continue
        successors = [pass_.name for pass_ in new if method_and_file(pass_) == method_and_file(old)]
        has_no_class = not old.name.rpartition(".")[0].rpartition(".")[2][:1].isupper()
        if len(successors) == 1 and has_no_class:
            names |= {mutant.id: successors[0] + mutant.name.removeprefix(old.name) for mutant in (old, *old.mutants)}
    return names


def _in_words(mutant: MutantResult, compares_how: bool) -> str:
    """The verdict as a change shows it. With `compares_how`, a catch that no assertion makes is told apart."""
    return "caught, by no assertion" if compares_how and lacks_assertion(mutant) else mutant.verdict.value


def _change_between(before: MutantResult, after: MutantResult, compares_how: bool) -> VerdictChange:
    """The verdicts of a mutant that both results have. If they are the same, only a setback can be worth telling."""
    old_words = _in_words(before, compares_how)
    new_words = _in_words(after, compares_how)
    if old_words == new_words:
        return VerdictChange(after.name, Trend.WORSE, old_words, new_words)
    trend = _trend(before, after)
    lost: tuple[str, ...] = ()
    if trend is Trend.WORSE:
        lost = tuple(test for test in before.caught_by if before.how[test] != after.how.get(test))
    return VerdictChange(after.name, trend, old_words, new_words, lost)


def _with_setbacks(
    change: VerdictChange, before: MutantResult, after: MutantResult, base: Result, result: Result
) -> VerdictChange:
    """Adds to a mutant's change the tests in which it has stopped firing, and the catchers that have got a mark."""

    def is_newly_marked(test: str) -> bool:
        return result.mark_of(test) not in ("", base.mark_of(test))

    lost = [test for test in before.caught_by if test not in after.how]
    silenced = {test: result.mark_of(test) for test in lost if is_newly_marked(test)}
    stopped = stopped_firing(before.fired_in or (), after, result)
    unexplained = tuple(test for test in stopped if not is_newly_marked(test) and test not in base.flaky)
    return replace(change, stopped_firing_in=unexplained, silenced=silenced)


def _is_worth_a_line(mutant: MutantResult, compared: Mapping[str, VerdictChange]) -> bool:
    """Whether a mutant has another verdict, or a setback that the line of its pass does not tell already.

    A mutant inside a pass needs another verdict, since one skipped test would else give a line for each of them.
    """
    change = compared[mutant.name]
    if change.before != change.after:
        return True
    if not mutant.kind.removes_pass:
        return False
    tests = {*change.stopped_firing_in, *change.silenced}
    of_pass = compared.get(pass_of(mutant.name))
    if of_pass and not mutant.kind.stands_for_pass:
        tests.difference_update(of_pass.stopped_firing_in, of_pass.silenced)
    return bool(tests)


def _trend(before: MutantResult, after: MutantResult) -> Trend:
    """Which way a mutant has changed. Between a gap and `unknown` it is neither better nor worse."""
    verdicts = {before.verdict, after.verdict}
    if Verdict.UNKNOWN in verdicts and Verdict.CAUGHT not in verdicts:
        return Trend.CHANGED
    return Trend.WORSE if _standing(after) < _standing(before) else Trend.BETTER


def _standing(mutant: MutantResult) -> tuple[int, bool]:
    """Sorts mutants from the worst verdict to a catch by an assertion."""
    return mutant.verdict.rank, not lacks_assertion(mutant)


def _gone(earlier: Mapping[str, MutantResult], result: Result) -> Iterator[MutantResult]:
    """The `earlier` result's mutants that surely no longer exist, and not those that the new one only did not run."""
    names = {mutant.name for mutant in result.all_mutants()}
    kinds_run = {mutant.kind for mutant in result.all_mutants()} | {Kind.OFF}
    for name, mutant in earlier.items():
        if name in names or _is_left_out(name, result):
            continue
        would_have_run = result.complete and mutant.kind in kinds_run
        if would_have_run or _is_pass_gone(name, result):
            yield mutant


def _is_pass_gone(mutant: str, result: Result) -> bool:
    """Whether this mutant's pass has left the project, going by `result.order`, which lists all the passes found."""
    if not result.order or pass_of(mutant) in result.order:
        return False
    # The list has names. A rule that goes by its id could be any of those that did not run.
    has_run_every_pass = len(result.passes) == len(result.order)
    return has_run_every_pass or not is_rule_id(mutant)


def _is_left_out(mutant: str, result: Result) -> bool:
    """Whether the run found this mutant or its pass, and did not try it."""
    pass_ = pass_of(mutant)
    return mutant in result.left_out or (pass_ in result.order and pass_ not in result.passes)
