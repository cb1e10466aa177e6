"""A review in words, for a terminal and for a pull request."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from itertools import islice

from ..decide.likely import is_named_like
from ..model.enums import Verdict
from ..model.result import Difference, MutantResult, PassResult
from ..model.review import IdleTest, Review
from ..support.text import count, printable
from .inside import inside_mutants
from .markdown import code, fenced, fitting, ir_block, prose
from .messages import advice
from .review_style import Style
from .terminal import EXIT_STYLES, console, line
from .undo import undo_sentence

_DIFFERENCE_TITLE = "The IR that changes unnoticed in"
_GAPS_TITLE = "Gaps on the changed lines"
_MOST_LEADING_SENTENCES = 3
_MOST_IR_BLOCKS = 3
_MOST_DIFF_LINES = 30
_LONGEST_DIFF_LINE = 400


class _Effect(Enum):
    """What a test does to a pass, in the order in which a review says it."""

    IDLE = "calls {passes} and never fires {them}"
    CATCHES = "catches {passes}"
    CATCHES_WEAKLY = "weakly catches {passes}, and never fires {them}"
    MISSES = "fires {passes} and passes without {them}"
    UNSURE = "fires {passes}, with no verdict"


def print_review(review: Review, function_of: Callable[[str], str]) -> None:
    """Prints a review, the conclusion last. `function_of` gives the test function of which a test is a case."""
    out = console()
    style = Style(name=str, text=str, function_of=function_of)
    for title, sentences in _sections(review, style).items():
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
    for title, sentences in _sections(review, style).items():
        blocks += [f"### {title}", fitting([f"- {sentence}" for sentence in sentences])]
        if title == _GAPS_TITLE:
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
        sentences.append(undo_sentence(review.undo, style))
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
    old, new = ((text or "").splitlines() for text in (difference.after_with_mutant, difference.after))
    lines = list(difflib.unified_diff(old, new, "without the change", "with the change", lineterm="", n=2))
    shown = [printable(text)[:_LONGEST_DIFF_LINE] for text in lines[:_MOST_DIFF_LINES]]
    return [*shown, f"... and {count(len(lines) - len(shown), 'more line')}"] if len(lines) > len(shown) else shown


def _sections(review: Review, style: Style) -> dict[str, list[str]]:
    """The sentences of a review under their titles, without the sections that have none."""
    result = review.result
    markers = [
        f"{style.name(marker.test)} is marked to catch {style.name(marker.mutant)}, but {style.text(marker.reason)}."
        for marker in result.broken_markers
    ]
    notes = [f"None of the tests can show anything: {review.obstacle}"] if review.obstacle else []
    sections = {
        "What got worse": list(_setback_sentences(review, style)),
        _GAPS_TITLE: [_on_line(mutant, review, style) for mutant in review.gaps_on_changed_lines],
        "Passes": list(_pass_sentences(review, style)),
        "Tests": list(_test_sentences(review, style)),
        "Markers": markers,
        "Notes": list(map(style.text, [*notes, *result.warnings])),
        "Changed files that no test is tied to": list(map(style.name, review.scope.untied_files)),
    }
    return {title: sentences for title, sentences in sections.items() if sentences}


def _setback_sentences(review: Review, style: Style) -> Iterator[str]:
    """A sentence for each thing that the change has made worse, though no verdict need show it."""
    for name, tests in review.undo.stopped_firing_in.items():
        yield f"{style.name(name)} no longer fires in {style.tests(tests)}."
    for lost in review.lost_catchers:
        yield f"{style.name(lost.test)} caught {style.names(lost.passes)}, and is now marked {style.text(lost.mark)}."
    for gap in review.sunk_gaps:
        test = style.name(gap.was.test or "")
        fall = f"from {gap.was.verdict} to {gap.verdict}"
        yield f"{style.name(gap.mutant)} is a known gap, and has sunk {fall} in {test}."


def _on_line(mutant: MutantResult, review: Review, style: Style) -> str:
    """Shows a gap inside a pass at its line, with the code that it changes."""
    changed = mutant.diff[0].removeprefix("- ")
    return f"{style.name(mutant.where)} {style.name(changed)} {_status(mutant, review, style)}"


def _status(mutant: MutantResult, review: Review, style: Style) -> str:
    """What to say after a mutant's name: its catchers, or else its verdict with advice."""
    catchers = style.tests(mutant.caught_by)
    if mutant.is_weakly_caught:
        return f"is weakly caught by {catchers}, in which it changes no IR. Assert on what it rewrites."
    if mutant.verdict is Verdict.CAUGHT:
        return f"is caught by {catchers}."
    return f"is {mutant.verdict} in these tests: {style.text(advice(mutant, review.result))}"


def _pass_sentences(review: Review, style: Style) -> Iterator[str]:
    """A sentence for each pass that the change touches. A caught one is followed by its mutants that need work."""
    for name, edit in review.scope.passes.items():
        pass_ = review.result.passes.get(name)
        opening = f"{style.name(name)} ({edit})"
        if pass_ is None:
            yield f"{opening} was not tried with any test."
        elif pass_.verdict.is_gap and (needing := _needing_the_edit(pass_, review)):
            needs = style.verb(needing, "needs", "need")
            yield f"{opening}: {style.tests(needing)} {needs} the edit, though not the pass as a whole."
        else:
            yield f"{opening} {_status(pass_, review, style)}"
        if pass_ is None or pass_.verdict is not Verdict.CAUGHT:
            continue
        for mutant in pass_.mutants:
            needs_work = mutant.verdict is not Verdict.CAUGHT or mutant.is_weakly_caught
            if needs_work and mutant.name not in review.scope.on_changed_lines:
                yield f"{style.name(mutant.name)} {_status(mutant, review, style)}"


def _needing_the_edit(pass_: PassResult, review: Review) -> list[str]:
    """The tests that call an edited pass and fail without the change.

    A test of a fix may well pass with the whole pass off, and is a good test all the same.
    """
    if pass_.name in review.scope.new_passes:
        return []
    return [test for test in review.undo.caught_by if test in (pass_.called_in or ())]


def _test_sentences(review: Review, style: Style) -> Iterator[str]:
    """A sentence for each test function of the change, on what its cases do together. Nothing if no test ran."""
    if not review.result.tests or review.obstacle:
        return
    cases_of: dict[str, list[str]] = defaultdict(list)
    for test in review.scope.tests:
        cases_of[style.function_of(test)].append(test)
    for function, cases in cases_of.items():
        yield f"{style.name(function)} {_what_test_does(review, cases, style)}."


def _what_test_does(review: Review, cases: Sequence[str], style: Style) -> str:
    """What to say after the name of a test function, such as "catches fold; fires cse and passes without it"."""
    result = review.result
    if set(cases) <= {*result.red, *result.flaky}:
        return "is red or flaky, and proves nothing"
    marks = [mark for test in cases if (mark := result.mark_of(test))]
    if len(marks) == len(cases):
        return f"is marked {style.text(marks[0])}"
    passes_by_effect: dict[_Effect | None, list[str]] = defaultdict(list)
    for name, pass_ in result.passes.items():
        passes_by_effect[_effect_on(pass_, cases, review)].append(name)
    clauses = _on_undo(review, cases, style)
    for effect in _Effect:
        if names := passes_by_effect[effect]:
            clauses.append(effect.value.format(passes=style.names(names), them="them" if len(names) > 1 else "it"))
    return "; ".join(clauses) or "catches no pass, and is not seen to fire any"


def _on_undo(review: Review, cases: Sequence[str], style: Style) -> list[str]:
    """The clause on how a test function fares without the change. There is none if the change was not undone."""
    undo = review.undo
    if not undo.files or undo.verdict is Verdict.UNKNOWN:
        return []
    own_names = {*cases, cases[0].partition("::")[0]}  # its file may not even import
    if catchers := own_names.intersection(undo.caught_by):
        return ["fails without the change" + (", for a missing name" if catchers <= set(undo.missing_name_in) else "")]
    if any(catcher.endswith("conftest.py") for catcher in undo.caught_by):
        return []  # it may not have run at all
    if differing := [name for name, tests in undo.differs_in.items() if not own_names.isdisjoint(tests)]:
        return [f"passes without the change, which alters the IR of {style.names(differing)}"]
    return ["passes without the change"]


def _effect_on(pass_: PassResult, cases: Sequence[str], review: Review) -> _Effect | None:
    """Whether one test function, in all its `cases`, catches the pass, only fires it, or only calls it.

    None where the review is not to mention the pass for this test.
    """
    tests = set(cases)
    if catchers := tests.intersection(pass_.caught_by):
        return _Effect.CATCHES_WEAKLY if catchers.issubset(pass_.idle_catchers) else _Effect.CATCHES
    if pass_.fired_in is None:
        return None
    if tests.intersection(pass_.fired_in):
        is_unsure = pass_.verdict is Verdict.UNKNOWN or review.result.cut_short
        return _Effect.UNSURE if is_unsure else _Effect.MISSES
    if tests.isdisjoint(pass_.called_in or ()):
        return None
    # Most passes are idle in most tests, so only those that the test may be meant for are named.
    may_be_meant = pass_.name in review.scope.passes or is_named_like(cases[0], pass_.name)
    return _Effect.IDLE if may_be_meant else None
