"""Puts the verdict on undoing a change into a result, and into words."""

from ..decide.undo import UndoJudgement, lacks_a_name
from ..model.enums import How, Verdict
from ..model.result import Undo
from ..model.review import Scope
from .reasons import sentence
from .review_style import Style


def undo_result(judgement: UndoJudgement, scope: Scope) -> Undo:
    """The result's `undo`, with any doubt put into words."""
    catches = dict(sorted(judgement.catches.items()))
    differences, doubt = judgement.differences, judgement.doubt
    return Undo(
        verdict=judgement.verdict,
        reason=sentence(doubt) if doubt else None,
        reason_code=str(doubt.code) if doubt else None,
        files=scope.python_files + scope.native_files,
        caught_by=tuple(catches),
        how={test: failure.how or How.EXCEPTION for test, failure in catches.items()},
        missing_name_in=tuple(test for test, failure in catches.items() if lacks_a_name(failure, scope.new_names)),
        not_run=judgement.not_run,
        differs_in=differences.by_pass,
        difference=differences.example,
        why_not_compared=sentence(differences.obstacle) if differences.obstacle else None,
        stopped_firing_in=judgement.stopped_firing_in,
    )


def undo_sentence(undo: Undo, has_tests: bool, style: Style) -> str:
    """Says whether the tests need the change. `has_tests` says that it has any of its own."""
    if undo.verdict is Verdict.CAUGHT:
        return _on_catchers(undo, style)
    if undo.verdict is Verdict.UNKNOWN:
        return f"Whether a test needs this change is unknown: {style.text(undo.reason or '')}."
    if undo.verdict is Verdict.MISSED:
        tests = [test for tests in undo.differs_in.values() for test in tests]
        leaves = "leaves" if len(undo.differs_in) == 1 else "leave"
        difference = f"{style.names(undo.differs_in)} {leaves} another IR in {style.tests(tests)}"
        return f"No test fails without this change, though {difference}."
    if undo.not_run:
        skips = style.verb(undo.not_run, "does", "do")
        return f"No test fails without this change, though {style.tests(undo.not_run)} {skips} not run without it."
    if undo.why_not_compared:
        return f"No test needs this change, and the IR could not be compared: {style.text(undo.why_not_compared)}."
    if undo.verdict is Verdict.NEVER_FIRED:
        return "No test needs this change: without it, the passes leave the same IR in its tests."
    if has_tests:
        return "No test needs this change: its tests never call the passes in question."
    return "No test needs this change: it adds or edits none."


def _on_catchers(undo: Undo, style: Style) -> str:
    """Names the tests that fail without the change. Those that only miss a name count only if there is no other."""
    if real := [test for test in undo.caught_by if test not in undo.missing_name_in]:
        return f"{style.tests(real)} {style.verb(real, 'fails', 'fail')} without this change."
    fails = style.verb(undo.caught_by, "fails", "fail")
    return f"{style.tests(undo.caught_by)} {fails} without this change, but only for a missing name."
