"""The details of a review, below its conclusion: a sentence for each setback, gap, pass and test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum

from ..decide.likely import is_named_like
from ..model.enums import Verdict
from ..model.result import MutantResult, PassResult
from ..model.review import Review
from .inside import InsideMutant, inside_mutants
from .messages import advice, verdict_of
from .review_style import Style

GAPS_TITLE = "Gaps on the changed lines"
_MOST_SINGLE_TESTS = 10


class _Effect(Enum):
    """What a test does to a pass, in the order in which a review says it."""

    IDLE = "calls {passes} and never fires {them}"
    CATCHES = "catches {passes}"
    NEEDS = "needs {passes} to lower its IR"
    CATCHES_WEAKLY = "weakly catches {passes}, and never fires {them}"
    MISSES = "fires {passes} and passes without {them}"
    UNSURE = "fires {passes}, with no verdict"


def sections(review: Review, style: Style) -> dict[str, list[str]]:
    """The sentences of a review under their titles, without the sections that have none."""
    result = review.result
    markers = [
        f"{style.name(marker.test)} is marked to catch {style.name(marker.mutant)}, but {style.text(marker.reason)}."
        for marker in result.broken_markers
    ]
    notes = [f"None of the tests can show anything: {review.obstacle}"] if review.obstacle else []
    by_title = {
        "What got worse": list(_setback_sentences(review, style)),
        GAPS_TITLE: list(_gap_sentences(review, style)),
        "Passes": list(_pass_sentences(review, style)),
        "Tests": list(_test_sentences(review, style)),
        "Markers": markers,
        "Notes": list(map(style.text, [*notes, *result.warnings])),
        "Changed files that no test is tied to": list(map(style.name, review.scope.untied_files)),
    }
    return {title: sentences for title, sentences in by_title.items() if sentences}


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


def _gap_sentences(review: Review, style: Style) -> Iterator[str]:
    """A sentence for each changed line that has a gap, with its code and the advice for its most important one."""
    inside = inside_mutants(review.result)
    names = {gap.name for gap in review.gaps_on_changed_lines}
    gaps = sorted((gap for name, gap in inside.items() if name in names), key=lambda gap: gap.importance)
    first_on_line: dict[str, InsideMutant] = {}
    for gap in gaps:
        first_on_line.setdefault(gap.mutant.where, gap)
    for where, gap in first_on_line.items():
        source = " ".join(text.strip() for text in gap.source)
        yield f"{style.name(where)} {style.name(source)} {_status(gap.mutant, review, style)}"


def _status(mutant: MutantResult, review: Review, style: Style) -> str:
    """What to say after a mutant's name: its catchers, or else its verdict with advice."""
    catchers = style.tests(mutant.caught_by)
    if mutant.is_weakly_caught:
        return f"is weakly caught by {catchers}, in which it changes no IR. Assert on what it rewrites."
    if mutant.verdict is Verdict.CAUGHT:
        return f"is {verdict_of(mutant)} by {catchers}."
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
    """A sentence for each test function of the change, on what its cases do together.

    Where they are many, those that do the same share one. There is none if no test ran.
    """
    if not review.result.tests or review.obstacle:
        return
    cases_of: dict[str, list[str]] = defaultdict(list)
    for test in review.scope.tests:
        cases_of[style.function_of(test)].append(test)
    findings = {function: _what_test_does(review, cases, style) for function, cases in cases_of.items()}
    if len(findings) <= _MOST_SINGLE_TESTS:
        yield from (f"{style.name(function)} {finding}." for function, finding in findings.items())
        return
    functions_with: dict[str, list[str]] = defaultdict(list)
    for function, finding in findings.items():
        functions_with[finding].append(function)
    for finding, functions in functions_with.items():
        yield f"{style.tests(functions)}{style.verb(functions, '', ': each')} {finding}."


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
    if set(cases) <= set(undo.not_run):
        return ["does not run without the change"]
    if differing := [name for name, tests in undo.differs_in.items() if not own_names.isdisjoint(tests)]:
        return [f"passes without the change, which alters the IR of {style.names(differing)}"]
    return ["passes without the change"]


def _effect_on(pass_: PassResult, cases: Sequence[str], review: Review) -> _Effect | None:
    """Whether one test function, in all its `cases`, catches the pass, only fires it, or only calls it.

    None where the review is not to mention the pass for this test.
    """
    tests = set(cases)
    if catchers := tests.intersection(pass_.caught_by):
        if pass_.is_required_step:
            return _Effect.NEEDS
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
