"""Puts the explanation of a mutant inside a pass into words."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rich.text import Text

from ..model.config import relative
from ..model.enums import Kind, Verdict
from ..model.result import Difference
from ..report.terminal import line
from ..support.text import count
from .common_text import OBSTACLES, catcher_lines, diff_lines, failing, heading, listed, marked_lines
from .firings import diff_between
from .inside import InsideExplanation
from .skipped_tests import MarkedTests

# What happens in a test where the mutant makes the pass take another path, and what it means if there is no such test.
_ACTS = "its condition holds", "its condition never holds"
_ACTS_BY_KIND = {
    Kind.STEP: ("the step runs", "the step never runs"),
    Kind.BOUNDARY: ("a value is right at the boundary", "no value is right at the boundary"),
}


def inside_lines(explanation: InsideExplanation, root: Path) -> Iterator[Text]:
    """States the verdict, shows the line and its change, and says what was found out."""
    judged = explanation.judged
    opening, *rest = _findings(explanation, root)
    yield heading(judged) + opening
    yield line(f"    {explanation.code}")
    if judged.diff:
        yield line(("    with the mutant: ", "dim"), judged.diff[-1].removeprefix("+ "))
    if rest:
        yield Text()
        yield from rest
    if judged.verdict.is_gap:
        acts, _ = _ACTS_BY_KIND.get(judged.kind, _ACTS)
        yield from marked_lines(_telling_marked_tests(explanation), acts)


def inside_as_text(explanation: InsideExplanation, root: Path) -> str:
    """The explanation as a result stores it: plain, and without the place and the line, which the result has anyway."""
    opening, *rest = _findings(explanation, root)
    acts, _ = _ACTS_BY_KIND.get(explanation.judged.kind, _ACTS)
    marked = replace(_telling_marked_tests(explanation), unsettled=())
    sentence = opening.plain[:1].upper() + opening.plain[1:]
    return "\n".join([sentence, *(text.plain for text in [*rest, *marked_lines(marked, acts)])])


def _telling_marked_tests(explanation: InsideExplanation) -> MarkedTests:
    """The skipped and xfailed tests that may close the gap. Where others reach the line, to reach it is not enough."""
    marked, judged = explanation.marked, explanation.judged
    if judged.verdict is Verdict.NEVER_CALLED:
        return marked
    acting = [each for each in marked.reaching if each.fires]
    if judged.fired_in is not None:  # a test that ran in the baseline has been compared
        acting = [each for each in acting if each.is_lifted or each.test in judged.fired_in]
    return replace(marked, reaching=tuple(acting))


def _findings(explanation: InsideExplanation, root: Path) -> Iterator[Text]:
    """The end of the first sentence, and then whole lines."""
    judged = explanation.judged
    match judged.verdict:
        case Verdict.NEVER_CALLED:
            yield from _never_called(explanation, root)
        case Verdict.NEVER_FIRED:
            yield from _same_ir(explanation) if explanation.acts_in else _never_acts(explanation)
        case Verdict.MISSED:
            yield from _not_compared(explanation) if judged.fired_in is None else _missed(explanation)
        case Verdict.CAUGHT:
            yield line(f"with it, {failing(judged)}.")
            yield from catcher_lines(judged, explanation.tests)
        case Verdict.UNKNOWN:
            yield line(f"{judged.reason}.")


def _never_called(explanation: InsideExplanation, root: Path) -> Iterator[Text]:
    """Says at which condition the tests turn away from the line, if that is in its own function."""
    yield line("no test reaches this line.")
    if branch := explanation.blocked_by:
        where = f"{relative(branch.file, root)}:{branch.line}"
        yield line("The tests get as far as ", (where, "bold"), f", where {OBSTACLES[branch.obstacle]}:")
        yield line(f"    {branch.code}")
    else:
        yield line("Test an input that leads the pass here, or remove the code.")


def _never_acts(explanation: InsideExplanation) -> Iterator[Text]:
    """For a mutant that never changes the pass's path: says so, and which other pass takes such inputs away first."""
    judged = explanation.judged
    acts, never_acts = _ACTS_BY_KIND.get(judged.kind, _ACTS)
    yield line(f"it is reached in {count(len(judged.called_in or ()), 'test')}, and {never_acts}.")
    for shadow in explanation.shadows:
        verb = "is" if len(shadow.passes) == 1 else "are"
        yield line("Once ", (" and ".join(shadow.passes), "bold"), f" {verb} off, {acts} in {shadow.test}.")
    unchanged = ", and that reaches the pass unchanged" if explanation.shadows else ""
    yield line(f"The tests lack an input on which {acts}{unchanged}.")


def _same_ir(explanation: InsideExplanation) -> Iterator[Text]:
    """For a mutant that changes the pass's path and not its result: names the tests in which it does."""
    acts, _ = _ACTS_BY_KIND.get(explanation.judged.kind, _ACTS)
    yield line(f"{acts} in {count(len(explanation.acts_in), 'test')}, and the IR is the same with the mutant.")
    yield line("Either other code does the same work, or it only saves time, or it needs another input than those of:")
    yield from listed(explanation.acts_in)


def _missed(explanation: InsideExplanation) -> Iterator[Text]:
    """Shows how the IR differs in one test, and lists the others in which it does."""
    judged = explanation.judged
    differing = judged.fired_in or ()
    yield line(f"with it the IR differs in {count(len(differing), 'test')}, and none fails.")
    if judged.difference:
        yield from _difference(judged.difference)
    shown = judged.difference.test if judged.difference else None
    if others := [test for test in explanation.tests if test != shown]:
        yield Text()
        yield line("It also differs in, cheapest first:")
        yield from listed(others)
    if not explanation.tests:
        yield line("Each such test is red or flaky. Repair one.")


def _difference(difference: Difference) -> Iterator[Text]:
    """Shows the two IRs that one call of the pass leaves, as a diff."""
    test = difference.test, "bold"
    if difference.after is None or difference.after_with_mutant is None:
        yield line(test, " does not notice it. The IR is too large to show, or has no text: see `fingerprint`.")
    elif diff := diff_between(difference.after, difference.after_with_mutant):
        yield line(test, " does not notice this (- as things are, + with the mutant):")
        yield from diff_lines(diff)
    else:
        yield line(test, " does not notice it. The two IRs differ in something that their text does not show.")


def _not_compared(explanation: InsideExplanation) -> Iterator[Text]:
    """Says why it is not known whether the IR differs, and where to look."""
    judged = explanation.judged
    yield line("no test fails with it, and the IR could not be compared.")
    if judged.why_not_compared:
        yield line(f"The cause: {judged.why_not_compared}.")
    acts, _ = _ACTS_BY_KIND.get(judged.kind, _ACTS)
    if explanation.tests:
        where = f"{acts} in" if explanation.acts_in else "it is reached in"
        yield line(f"So it may change nothing. Cheapest first, {where}:")
        yield from listed(explanation.tests)
