"""A review in words, for a terminal and for a pull request."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..model.enums import Verdict
from ..model.result import Difference
from ..model.review import IdleTest, Review
from ..support.text import count
from .inside import inside_mutants
from .listings import ir_diff
from .markdown import code, fenced, fitting, ir_block, prose
from .review_sections import GAPS_TITLE, sections
from .review_style import Style
from .terminal import EXIT_STYLES, console, line
from .undo import undo_sentence

_DIFFERENCE_TITLE = "The IR that changes unnoticed in"
_MOST_LEADING_SENTENCES = 3
_MOST_IR_BLOCKS = 3
_MOST_DIFF_LINES = 30
_LONGEST_DIFF_LINE = 400


def print_review(review: Review, function_of: Callable[[str], str]) -> None:
    """Prints a review, the conclusion last. `function_of` gives the test function of which a test is a case."""
    out = console()
    style = Style(name=str, text=str, function_of=function_of)
    for title, sentences in sections(review, style).items():
        out.print(line((f"{title}:", "bold")))
        for sentence in sentences:
            out.print(line(f"  {sentence}"))
        out.print()
    if difference := _unnoticed_difference(review):
        out.print(line((f"{_DIFFERENCE_TITLE} {difference.test}:", "bold")))
        for text in _diff_lines(difference):
            out.print(line(f"  {text}"))
        out.print()
    for sentence in _conclusion(review, style):
        out.print(line((sentence, EXIT_STYLES[review.exit_code])))
    out.print(line(_scope_sentence(review, style)))


def review_markdown(review: Review, function_of: Callable[[str], str]) -> str:
    """A review as a comment, the conclusion first. `function_of` is as for `print_review`."""
    style = Style(name=code, text=prose, function_of=function_of)
    blocks = ["## passcov review", *(f"**{sentence}**" for sentence in _conclusion(review, style))]
    blocks.append(_scope_sentence(review, style))
    if difference := _unnoticed_difference(review):
        blocks += [
            f"### {_DIFFERENCE_TITLE} {code(difference.test)}",
            fenced("\n".join(_diff_lines(difference)), "diff"),
        ]
    for title, sentences in sections(review, style).items():
        blocks += [f"### {title}", fitting([f"- {sentence}" for sentence in sentences])]
        if title == GAPS_TITLE:
            blocks += _ir_blocks(review)
    return "\n\n".join(blocks) + "\n"


def _ir_blocks(review: Review) -> list[str]:
    """For the first few gaps on the changed lines that have one, the IR that changes unnoticed, folded."""
    inside = inside_mutants(review.result)
    blocks = (ir_block(inside[gap.name]) for gap in review.gaps_on_changed_lines)
    return list(islice(filter(None, blocks), _MOST_IR_BLOCKS))


def _conclusion(review: Review, style: Style) -> list[str]:
    """What a reviewer must read: the tests that miss their aim, whether the change is needed, and what fails it."""
    sentences = list(_on_idle_tests(review.idle_tests, style))
    if review.undo.files or review.undo.verdict is not Verdict.NEVER_CALLED:
        sentences.append(undo_sentence(review.undo, bool(review.scope.tests), style))
    if review.uncaught:
        sentences.append(f"No test catches {style.names(review.uncaught)}.")
    if broken := len(review.result.broken_markers):
        sentences.append(f"{count(broken, 'catches marker')} {'does' if broken == 1 else 'do'} not hold.")
    if review.undecided:
        sentences.append(f"There is no verdict on {style.names(review.undecided)}.")
    if review.undo.stopped_firing_in or review.lost_catchers or review.sunk_gaps:
        sentences.append(f"Something got worse for {style.names(_passes_with_setbacks(review))}.")
    return sentences or ["This change leaves no new pass uncaught, and breaks no marker."]


def _on_idle_tests(idle_tests: Sequence[IdleTest], style: Style) -> Iterator[str]:
    """A sentence for each pass that some tests are meant for, and never fire."""
    groups: dict[tuple[str, bool, bool], list[str]] = defaultdict(list)
    for idle in idle_tests:
        groups[idle.pass_name, idle.is_marked, idle.calls_it].append(idle.test)
    for (name, is_marked, calls_it), tests in list(groups.items())[:_MOST_LEADING_SENTENCES]:
        is_meant = f"{style.verb(tests, 'is', 'are')} {'marked' if is_marked else 'named'} for {style.name(name)}"
        does = style.verb(tests, "fires", "fire") if calls_it else style.verb(tests, "calls", "call")
        yield f"{style.tests(tests)} {is_meant}, and never {does} it."


def _passes_with_setbacks(review: Review) -> list[str]:
    names = [*review.undo.stopped_firing_in, *(gap.mutant for gap in review.sunk_gaps)]
    names += [name for lost in review.lost_catchers for name in lost.passes]
    return list(dict.fromkeys(names))


def _scope_sentence(review: Review, style: Style) -> str:
    """Says which tests the review goes by, since it runs the whole suite only where it must."""
    since = style.name(review.scope.since)
    tests = len(review.scope.tests)
    own = f"That is by the {count(tests, 'test')} of the change since {since}"
    if not tests:
        own = f"No test could be tied to the change since {since}"
    if review.other_tests:
        return f"{own}. {count(review.other_tests, 'other test')} ran too, in case one would clear it."
    return f"{own}. The rest of the suite was not run."


def _unnoticed_difference(review: Review) -> Difference | None:
    """The IR that undoing the change alters with no test failing, if it has a text to show."""
    difference = review.undo.difference
    if (
        review.undo.verdict is Verdict.MISSED
        and difference
        and None not in (difference.after, difference.after_with_mutant)
    ):
        return difference
    return None


def _diff_lines(difference: Difference) -> list[str]:
    """The start of a diff from the IR without the change to the IR with it."""
    hunks = ir_diff(difference.after_with_mutant or "", difference.after or "", context=2)
    lines = ["--- without the change", "+++ with the change", *hunks] if hunks else []
    shown = [text[:_LONGEST_DIFF_LINE] for text in lines[:_MOST_DIFF_LINES]]
    return [*shown, f"... and {count(len(lines) - len(shown), 'more line')}"] if len(lines) > len(shown) else shown
