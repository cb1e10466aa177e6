"""A review in words, for a terminal and for a pull request."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from ..decide.likely import is_named_like
from ..model.enums import Verdict
from ..model.result import MutantResult, PassResult
from ..model.review import Review
from ..support.text import count, some_of
from .markdown import code, fitting, prose
from .messages import advice
from .terminal import EXIT_STYLES, console, line


@dataclass(frozen=True)
class _Style:
    """How a format writes a name, and other text that may hold some."""

    name: Callable[[str], str]
    text: Callable[[str], str]

    def names(self, names: Iterable[str]) -> str:
        """The first few of these names, and how many more there are."""
        return some_of(list(map(self.name, names)))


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
    style = _Style(name=str, text=str)
    for title, sentences in _sections(review, function_of, style).items():
        out.print(line((f"{title}:", "bold")))
        for sentence in sentences:
            out.print(line(f"  {sentence}"))
        out.print()
    out.print(line((_headline(review, style), EXIT_STYLES[review.exit_code])))
    out.print(line(_scope_sentence(review, style)))


def review_markdown(review: Review, function_of: Callable[[str], str]) -> str:
    """A review as a comment, the conclusion first. `function_of` is as for `print_review`."""
    style = _Style(name=code, text=prose)
    blocks = ["## passcov review", f"**{_headline(review, style)}**", _scope_sentence(review, style)]
    for title, sentences in _sections(review, function_of, style).items():
        blocks += [f"### {title}", fitting([f"- {sentence}" for sentence in sentences])]
    return "\n\n".join(blocks) + "\n"


def _headline(review: Review, style: _Style) -> str:
    """The review's conclusion: what is wrong with the change, or that nothing is."""
    problems = []
    if review.uncaught:
        problems.append(f"No test of this change catches {style.names(review.uncaught)}.")
    if broken := len(review.result.broken_markers):
        problems.append(f"{count(broken, 'catches marker')} {'does' if broken == 1 else 'do'} not hold.")
    if review.undecided:
        problems.append(f"There is no verdict on {style.names(review.undecided)}.")
    return " ".join(problems) or "This change leaves no new pass uncaught, and breaks no marker."


def _scope_sentence(review: Review, style: _Style) -> str:
    """Says which tests the review goes by, since it does not run the whole suite."""
    tests = len(review.scope.tests)
    since = style.name(review.scope.since)
    if not tests:
        return f"No test could be tied to the change since {since}, and the rest of the suite was not run."
    return f"That is by the {count(tests, 'test')} of the change since {since}. The rest of the suite was not run."


def _sections(review: Review, function_of: Callable[[str], str], style: _Style) -> dict[str, list[str]]:
    """The sentences of a review under their titles, without the sections that have none."""
    result = review.result
    markers = [
        f"{style.name(marker.test)} is marked to catch {style.name(marker.mutant)}, but {style.text(marker.reason)}."
        for marker in result.broken_markers
    ]
    notes = [f"None of the tests can show anything: {review.obstacle}"] if review.obstacle else []
    sections = {
        "Passes": list(_pass_sentences(review, function_of, style)),
        "Tests": list(_test_sentences(review, function_of, style)),
        "Markers": markers,
        "Notes": list(map(style.text, [*notes, *result.warnings])),
        "Changed files that no test is tied to": list(map(style.name, review.scope.untied_files)),
    }
    return {title: sentences for title, sentences in sections.items() if sentences}


def _pass_sentences(review: Review, function_of: Callable[[str], str], style: _Style) -> Iterator[str]:
    """A sentence for each pass that the change touches. A caught one is followed by its mutants that need work."""

    def status(mutant: MutantResult) -> str:
        """What to say after a mutant's name: its catchers, or else its verdict with advice."""
        catchers = style.names(dict.fromkeys(map(function_of, mutant.caught_by)))
        if mutant.is_weakly_caught:
            return f"is weakly caught by {catchers}, in which it changes no IR. Assert on what it rewrites."
        if mutant.verdict is Verdict.CAUGHT:
            return f"is caught by {catchers}."
        return f"is {mutant.verdict} in these tests: {style.text(advice(mutant, review.result))}"

    for name, edit in review.scope.passes.items():
        pass_ = review.result.passes.get(name)
        if pass_ is None:
            yield f"{style.name(name)} ({edit}) was not tried with any test."
            continue
        yield f"{style.name(name)} ({edit}) {status(pass_)}"
        if pass_.verdict is not Verdict.CAUGHT:
            continue
        for mutant in pass_.mutants:
            if mutant.verdict is not Verdict.CAUGHT or mutant.is_weakly_caught:
                yield f"{style.name(mutant.name)} {status(mutant)}"


def _test_sentences(review: Review, function_of: Callable[[str], str], style: _Style) -> Iterator[str]:
    """A sentence for each test function of the change, on what its cases do together. Nothing if no test ran."""
    if not review.result.tests:
        return
    cases_of: dict[str, list[str]] = defaultdict(list)
    for test in review.scope.tests:
        cases_of[function_of(test)].append(test)
    for function, cases in cases_of.items():
        yield f"{style.name(function)} {_what_test_does(review, cases, style)}."


def _what_test_does(review: Review, cases: Sequence[str], style: _Style) -> str:
    """What to say after the name of a test function, such as "catches fold; fires cse and passes without it"."""
    result = review.result
    if set(cases) <= {*result.red, *result.flaky}:
        return "is red or flaky, and proves nothing"
    passes_by_effect: dict[_Effect | None, list[str]] = defaultdict(list)
    for name, pass_ in result.passes.items():
        passes_by_effect[_effect_on(pass_, cases, review)].append(name)
    clauses = []
    for effect in _Effect:
        if names := passes_by_effect[effect]:
            clauses.append(effect.value.format(passes=style.names(names), them="them" if len(names) > 1 else "it"))
    return "; ".join(clauses) or "catches no pass, and is not seen to fire any"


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
