"""The parts of an explanation that are worded alike for a pass and for a mutant inside one."""

from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from ..model.result import MutantResult
from ..report.insights import lacks_assertion
from ..report.messages import verdict_of
from ..report.terminal import STYLES, line
from ..support.text import count, some_of
from .blocked_branches import Obstacle
from .skipped_tests import Ending, MarkedTest, MarkedTests

_MOST_TESTS = 10
_MOST_MARKED_TESTS = 5
_MOST_DIFF_LINES = 24
_MOST_COLUMNS = 160
_DIFF_STYLES = {"-": "red", "+": "green"}

WARNING = "Warning: ", "bold yellow"
OBSTACLES = {
    Obstacle.ALWAYS_TRUE: "this is true every time",
    Obstacle.NEVER_TRUE: "this is never true",
    Obstacle.EMPTY_LOOP: "this loop is always empty",
    Obstacle.NEVER_MATCHES: "this case never matches",
}
_ENDINGS = {Ending.PASSES: "passes", Ending.FAILS: "fails", Ending.SKIPS_ITSELF: "skips itself"}


def heading(judged: MutantResult) -> Text:
    """The start of an explanation's first sentence: the place, the name and the verdict."""
    verdict = verdict_of(judged) if judged.is_required_step else judged.verdict, STYLES[judged.verdict]
    return line((f"{judged.where}: ", "dim"), (judged.name, "bold"), " is ", verdict, ": ")


def indented(lines: Sequence[str], most: int, styles: Mapping[str, str]) -> Iterator[Text]:
    """Shows the first `most` lines of an IR or a diff. `styles` goes by the first character of a line."""
    for text in lines[:most]:
        shown = text if len(text) <= _MOST_COLUMNS else f"{text[:_MOST_COLUMNS]} ..."
        yield line("    ", (shown.expandtabs(), styles.get(text[:1], "dim")))
    if len(lines) > most:
        yield line((f"    and {count(len(lines) - most, 'more line')}", "dim"))


def diff_lines(diff: Sequence[str]) -> Iterator[Text]:
    """Shows the start of a diff of two IRs."""
    return indented(diff, _MOST_DIFF_LINES, _DIFF_STYLES)


def listed(rows: Sequence[str]) -> Iterator[Text]:
    """The first few of these tests, one to a line, and how many more there are."""
    yield from (line(f"  {row}") for row in rows[:_MOST_TESTS])
    if len(rows) > _MOST_TESTS:
        yield line(f"  and {len(rows) - _MOST_TESTS:,} more")


def failing(judged: MutantResult) -> str:
    """How many tests catch a mutant, as in "2 tests fail"."""
    return f"{count(len(judged.caught_by), 'test')} {'fail' if len(judged.caught_by) > 1 else 'fails'}"


def catcher_lines(judged: MutantResult, cheapest_first: Sequence[str]) -> Iterator[Text]:
    """Lists a mutant's catchers, the strongest first, and warns if none is an assertion."""
    strongest_first = sorted(cheapest_first, key=lambda test: judged.how[test].rank)
    yield from listed([f"{judged.how[test]:<10}{test}" for test in strongest_first])
    if lacks_assertion(judged):
        yield line(WARNING, "no assertion catches it. The tests show that it is needed, not that it is right.")


def marked_lines(marked: MarkedTests, firing: str) -> Iterator[Text]:
    """Names the skipped and xfailed tests that would come to a gap, and those of which that is not known.

    `firing` is the clause for a test in which the mutant has something to act on, such as "the pass fires".
    """
    if marked.reaching or marked.unsettled:
        yield Text()
    for each in marked.reaching[:_MOST_MARKED_TESTS]:
        yield line((each.test, "bold"), f" would reach it, but for its mark ({each.mark}).")
        yield line(f"  {_what_it_does(each, firing)}")
    if others := marked.reaching[_MOST_MARKED_TESTS:]:
        yield line(f"So would {some_of([each.test for each in others], most=1)}.")
    if marked.unsettled:
        yield line(f"Skipped, and not known to reach it or not: {some_of(marked.unsettled, most=3)}.")


def _what_it_does(marked: MarkedTest, firing: str) -> str:
    """The sentence on how a marked test ran."""
    start = "With the mark lifted, " if marked.is_lifted else "As it runs now, "
    what = f"{firing} there" if marked.fires else "it gets there"
    may_be_refused = marked.is_lifted and marked.ending is Ending.FAILS
    caveat = " (it ran confined)" if may_be_refused else ""
    return f"{start}{what}, and the test {_ENDINGS[marked.ending]}{caveat}."
