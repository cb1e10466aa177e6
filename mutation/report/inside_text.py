"""The gaps inside passes as the terminal lists them: a few in full, and the more there are, the more briefly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..model.enums import Verdict
from ..model.result import Result
from ..support.text import count, some_of
from .checks import place
from .inside import InsideMutant
from .messages import common_advice

Row = tuple[str | tuple[str, str], ...]  # the parts of one line, as `terminal.line` takes them

_MOST_IN_FULL = 20  # `missed` mutants
_MOST_NAMED = 30  # mutants of each other verdict
_MOST_CAUSES = 8  # of each verdict
_MOST_FILES = 6  # under each cause
_MOST_LINE_NUMBERS = 10
_MOST_IR_LINES = 6
_MOST_SOURCE_COLUMNS = 100
_IR_STYLES = {"-": "red", "+": "green"}


def paragraphs(gaps: Sequence[InsideMutant], result: Result) -> Iterator[list[Row]]:
    """A paragraph for each verdict among these gaps, `missed` first, and one that says where to see any left out."""
    by_verdict: dict[Verdict, list[InsideMutant]] = defaultdict(list)
    for gap in sorted(gaps, key=lambda gap: gap.importance):
        by_verdict[gap.mutant.verdict].append(gap)
    not_named = 0
    for verdict, members in by_verdict.items():
        named = _worth_naming(verdict, members)
        not_named += len(members) - len(named)
        yield list(_by_cause(members, named, result))
    if not_named:
        yield [("`passcov report --html FILE` shows each of them in its source, and --json lists them all.",)]


def _worth_naming(verdict: Verdict, gaps: Sequence[InsideMutant]) -> set[str]:
    """The names of those gaps of one verdict that get an entry of their own. The others are only line numbers."""
    if verdict is Verdict.MISSED:
        return {gap.mutant.name for gap in gaps[:_MOST_IN_FULL]}
    return {gap.mutant.name for gap in gaps} if len(gaps) <= _MOST_NAMED else set()


def _by_cause(gaps: Sequence[InsideMutant], named: set[str], result: Result) -> Iterator[Row]:
    """Gaps of one verdict, with those that get the same advice below that advice."""
    verdict = gaps[0].mutant.verdict
    causes: dict[str, list[InsideMutant]] = defaultdict(list)
    for gap in gaps:
        causes[common_advice(gap.mutant, result)].append(gap)
    unlisted = 0
    for position, (advice, members) in enumerate(causes.items()):
        own_entry = [gap for gap in members if gap.mutant.name in named]
        if position >= _MOST_CAUSES and not own_entry:
            unlisted += len(members)
            continue
        yield (_subject(members), "bold"), verdict, f": {advice}"
        for gap in own_entry:
            yield from _in_full(gap) if verdict is Verdict.MISSED else [_in_brief(gap)]
        yield from _line_numbers([gap for gap in members if gap.mutant.name not in named])
    if unlisted:
        yield (f"{unlisted:,} more {'is' if unlisted == 1 else 'are'} ", "bold"), verdict, ", for other causes."


def _subject(gaps: Sequence[InsideMutant]) -> str:
    """The words before the verdict that these gaps share, such as "5 branches are "."""
    kinds = {gap.mutant.kind for gap in gaps}
    noun = kinds.pop() if len(kinds) == 1 else "mutant"
    return f"{count(len(gaps), noun)} {'is' if len(gaps) == 1 else 'are'} "


def _in_full(gap: InsideMutant) -> Iterator[Row]:
    """A gap's place and name, its source, and the start of what it changes in the IR."""
    yield (f"  {gap.mutant.where}: ", "dim"), (gap.mutant.name, "bold")
    for text in gap.code:
        yield (f"      {text}",)
    difference = gap.mutant.difference
    if difference is None:
        return
    change = gap.ir_change(_MOST_IR_LINES)
    ending = ", as it is (-) and with the mutant (+):" if change else " differs, and has no text that shows how."
    yield ((f"    The IR in {difference.test}{ending}", "dim"),)
    for text in change:
        yield ((f"      {text}", _IR_STYLES.get(text[0], "dim")),)


def _in_brief(gap: InsideMutant) -> Row:
    """A gap's place, name and source on one line."""
    source = " ".join(text.strip() for text in gap.source)
    if len(source) > _MOST_SOURCE_COLUMNS:
        source = f"{source[:_MOST_SOURCE_COLUMNS]}..."
    becomes = f"  becomes: {gap.replacement}" if gap.replacement else ""
    return (f"  {gap.mutant.where}: ", "dim"), (gap.mutant.name, "bold"), f"  {source}", (becomes, "dim")


def _line_numbers(gaps: Sequence[InsideMutant]) -> Iterator[Row]:
    """A line for each of the files that have the most of these gaps, with the first few of their line numbers."""
    files: dict[str, list[int]] = defaultdict(list)
    for gap in gaps:
        file, line = place(gap.mutant.where)
        files[file].append(line or 0)
    fullest_first = sorted(files.items(), key=lambda item: -len(item[1]))
    for file, lines in fullest_first[:_MOST_FILES]:
        numbers = [str(line) for line in sorted(set(lines))]
        at = "line" if len(numbers) == 1 else "lines"
        yield (f"  {len(lines):,} in {file}", (f", at {at} {some_of(numbers, _MOST_LINE_NUMBERS)}", "dim"))
    if others := fullest_first[_MOST_FILES:]:
        number = sum(len(lines) for _, lines in others)
        yield (f"  and {number:,} in {count(len(others), 'other file')}",)
