"""A review in words, for a terminal and for a pull request."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..decide.likely import is_named_like
from ..model.enums import Verdict
from ..model.result import MutantResult
from ..model.review import Review
from ..support.text import count, some_of
from .markdown import code, fitting, prose
from .messages import advice
from .terminal import EXIT_STYLES, console, line


class Style(NamedTuple):
    """How a format writes a name, and other text that may hold some."""

    name: Callable[[str], str]
    text: Callable[[str], str]

    def names(self, names: Iterable[str]) -> str:
        return some_of(list(map(self.name, names)))


def print_review(review: Review, function_of: Callable[[str], str]) -> None:
    out, style = console(), Style(str, str)
    for title, sentences in _sections(review, function_of, style).items():
        out.print(line((f"{title}:", "bold")))
        for sentence in sentences:
            out.print(line(f"  {sentence}"))
        out.print()
    out.print(line((_headline(review, style), EXIT_STYLES[review.exit_code])))
    out.print(line(_extent(review, style)))


def review_markdown(review: Review, function_of: Callable[[str], str]) -> str:
    style = Style(code, prose)
    blocks = ["## passcov review", f"**{_headline(review, style)}**", _extent(review, style)]
    for title, sentences in _sections(review, function_of, style).items():
        blocks += [f"### {title}", fitting([f"- {sentence}" for sentence in sentences])]
    return "\n\n".join(blocks) + "\n"


def _headline(review: Review, style: Style) -> str:
    problems = [f"No test of this change catches {style.names(review.uncaught)}."] if review.uncaught else []
    if broken := len(review.result.broken_markers):
        problems.append(f"{count(broken, 'catches marker')} {'does' if broken == 1 else 'do'} not hold.")
    if review.undecided:
        problems.append(f"There is no verdict on {style.names(review.undecided)}.")
    return " ".join(problems) or "This change leaves no new pass uncaught, and breaks no marker."


def _extent(review: Review, style: Style) -> str:
    tests, since = len(review.scope.tests), style.name(review.scope.since)
    if not tests:
        return f"No test could be tied to the change since {since}, and the rest of the suite was not run."
    return f"That is by the {count(tests, 'test')} of the change since {since}. The rest of the suite was not run."


def _sections(review: Review, function_of: Callable[[str], str], style: Style) -> dict[str, list[str]]:
    cases: dict[str, list[str]] = defaultdict(list)
    for test in review.scope.tests:
        cases[function_of(test)].append(test)
    result = review.result
    tests = [f"{style.name(name)} {_of_test(review, own, style)}." for name, own in cases.items() if result.tests]
    markers = [
        f"{style.name(marker.test)} is marked to catch {style.name(marker.mutant)}, but {style.text(marker.reason)}."
        for marker in result.broken_markers
    ]
    notes = [f"None of the tests can show anything: {review.obstacle}"] if review.obstacle else []
    sections = {
        "Passes": list(_of_passes(review, function_of, style)),
        "Tests": tests,
        "Markers": markers,
        "Notes": list(map(style.text, [*notes, *result.warnings])),
        "Changed files that no test is tied to": list(map(style.name, review.scope.untied_files)),
    }
    return {title: sentences for title, sentences in sections.items() if sentences}


def _of_passes(review: Review, function_of: Callable[[str], str], style: Style) -> Iterator[str]:
    def status(mutant: MutantResult) -> str:
        catchers = style.names(dict.fromkeys(map(function_of, mutant.caught_by)))
        if mutant.is_weakly_caught:
            return f"is weakly caught by {catchers}, in which it changes no IR. Assert on what it rewrites."
        if mutant.verdict is Verdict.CAUGHT:
            return f"is caught by {catchers}."
        return f"is {mutant.verdict} in these tests: {style.text(advice(mutant, review.result))}"

    for name, edit in review.scope.passes.items():
        pass_ = review.result.passes.get(name)
        yield f"{style.name(name)} ({edit}) {status(pass_) if pass_ else 'was not tried with any test.'}"
        if pass_ and pass_.verdict is Verdict.CAUGHT:
            for mutant in pass_.mutants:
                if mutant.verdict is not Verdict.CAUGHT or mutant.is_weakly_caught:
                    yield f"{style.name(mutant.name)} {status(mutant)}"


def _of_test(review: Review, cases: Sequence[str], style: Style) -> str:
    result, own = review.result, set(cases)
    if own <= {*result.red, *result.flaky}:
        return "is red or flaky, and proves nothing"
    caught: list[str] = []
    weakly_caught: list[str] = []
    fired: list[str] = []
    unsure: list[str] = []
    idle: list[str] = []
    for name, pass_ in result.passes.items():
        if catchers := own.intersection(pass_.caught_by):
            (weakly_caught if catchers.issubset(pass_.idle_catchers) else caught).append(name)
        elif own.intersection(pass_.fired_in or ()):
            (unsure if pass_.verdict is Verdict.UNKNOWN or result.cut_short else fired).append(name)
        elif pass_.fired_in is not None and own.intersection(pass_.called_in or ()):
            # Most passes are idle in most tests, so only those that the test may be meant for are worth a word.
            idle += [name] if name in review.scope.passes or is_named_like(cases[0], name) else []
    clauses = [
        (idle, "calls {} and never fires {}"),
        (caught, "catches {}"),
        (weakly_caught, "weakly catches {}, and never fires {}"),
        (fired, "fires {} and passes without {}"),
        (unsure, "fires {}, with no verdict"),
    ]
    said = [text.format(style.names(names), "them" if names[1:] else "it") for names, text in clauses if names]
    return "; ".join(said) or "catches no pass, and is not seen to fire any"
