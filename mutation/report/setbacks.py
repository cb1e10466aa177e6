"""Says what has got worse where a verdict alone would not tell.

That is a pass that stopped firing in a test, a known gap that sank, and a catcher that a skip or an xfail has silenced.
"""

from collections.abc import Iterable, Mapping

from ..decide.gap_evidence import has_sunk
from ..model.enums import Verdict
from ..model.gate import GapEvidence, GateResult, GateStatus
from ..model.reason import Doubt
from ..model.result import MutantResult, Result
from ..support.text import some_of

_MOST_TESTS = 3


def stopped_firing(fired_before: Iterable[str], mutant: MutantResult, result: Result) -> tuple[str, ...]:
    """The tests of `fired_before` that still run, and in which the pass no longer fires.

    A red or flaky test may only have ended early. Nothing is said of a mutant inside a pass, whose `fired_in` means
    one thing where it is caught and another where it is not, nor of one whose verdict is in doubt.
    """
    is_in_doubt = mutant.verdict is Verdict.UNKNOWN and mutant.reason_code != Doubt.KNOWN_GAP_NOT_TRIED
    if mutant.fired_in is None or is_in_doubt or not mutant.kind.removes_pass:
        return ()
    excused = {*mutant.fired_in, *result.red, *result.flaky}
    return tuple(test for test in fired_before if test in result.tests and test not in excused)


def no_longer_fires(tests: tuple[str, ...]) -> str:
    """Names the tests in which a pass has stopped firing, in words that follow its name."""
    return f"no longer fires in {some_of(tests, _MOST_TESTS)}"


def with_marks(marks: Mapping[str, str]) -> str:
    """The first few of these tests, each with its mark, as in "test_fuses (xfail: might be flaky)"."""
    return some_of([f"{test} ({mark})" for test, mark in marks.items()], _MOST_TESTS)


def advice_on_marks(mutant: MutantResult, result: Result) -> str | None:
    """The advice for a `missed` mutant that only marked tests could notice, where a new assertion would not help."""
    if mutant.verdict is not Verdict.MISSED:
        return None
    reached = mutant.fired_in or mutant.called_in or ()
    marks = {test: mark for test in reached if (mark := result.mark_of(test))}
    if not marks or set(reached).difference(marks, result.red, result.flaky):
        return None
    return f"a mark silences every test that could notice it: {with_marks(marks)}. Remove the mark, or add a test."


def setback_against_lock(gate: GateResult, mutant: MutantResult | None, lock_name: str) -> str | None:
    """Says that a known gap has got worse, or that a mark has cost a mutant its locked test. Else None.

    The words follow the mutant's name.
    """
    if mutant is None:
        return None
    if evidence := gate.lock.gap_evidence.get(mutant.name):
        return _setback_of_gap(mutant, evidence, gate.result, lock_name)
    if proof := gate.lock.caught.get(mutant.name):
        return _loss_to_mark(mutant, proof.tests[-1], gate)
    return None


def _setback_of_gap(gap: MutantResult, locked: GapEvidence, result: Result, lock_name: str) -> str | None:
    """Says that a known gap has sunk, or else that its pass no longer fires in the test that the lock names."""
    if has_sunk(gap, locked):
        sentences = [f"is a known gap, and has sunk from {locked.verdict} to {gap.verdict}."]
        if locked.test:
            sentences.append(_fate_of(locked.test, gap, result))
        return " ".join([*sentences, f"If that is intended, `gate --update --accept REASON` writes it to {lock_name}."])
    if locked.verdict is not Verdict.MISSED or not locked.test or gap.verdict is Verdict.CAUGHT:
        return None
    if tests := stopped_firing([locked.test], gap, result):
        mark = result.mark_of(locked.test)
        return f"is a known gap, and {no_longer_fires(tests)}" + (f" ({mark})." if mark else ".")
    return None


def _fate_of(test: str, gap: MutantResult, result: Result) -> str:
    """A sentence on what has become of the test that used to come nearest to a gap."""
    if mark := result.mark_of(test):
        return f"It used to be reached by {with_marks({test: mark})}."
    if test not in result.tests:
        return f"It used to be reached by {test}, which is no longer among the tests."
    if gap.verdict is Verdict.NEVER_CALLED:
        return f"It is no longer reached by {test}."
    return f"It no longer changes the IR in {test}."


def _loss_to_mark(mutant: MutantResult, locked_test: str, gate: GateResult) -> str | None:
    """Says that the locked test has a mark and no longer proves the mutant, and what is left of the catch."""
    mark = gate.result.mark_of(locked_test)
    if not mark or locked_test in mutant.caught_by:  # a strict xfail can catch, by passing
        return None
    loss = f"a mark silences its locked test, {with_marks({locked_test: mark})}"
    status = gate.statuses[mutant.name]
    if status is GateStatus.UNCAUGHT:
        return f"is {mutant.verdict}: {loss}. Remove the mark, or add a test."
    if status is GateStatus.UNKNOWN and mutant.reason_code != Doubt.LOCKED_TEST_SKIPPED:  # that reason has the mark
        return f"is unknown: {mutant.reason}. Besides, {loss}."
    if status is GateStatus.MOVED:
        return f"is caught by {mutant.proof[-1]} now, as {loss}; `gate --update` records that."
    if status is GateStatus.WEAKER:
        catcher = mutant.proof[-1]
        return f"is now caught only by {mutant.how[catcher]}, in {catcher}, as {loss}. Remove the mark."
    return None
