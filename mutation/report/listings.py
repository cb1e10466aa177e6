"""A pass's source and its IR, line by line, as the page shows them."""

from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from itertools import islice, zip_longest
from typing import NamedTuple

from ..model.enums import Verdict
from ..model.result import Excerpt, PassResult
from ..support.text import printable, without_colours
from .checks import place


class SourceLine(NamedTuple):
    """One line of a listing. The page's scripts get it as an array."""

    number: int
    text: str
    was_run: bool | None  # None where it is not a statement
    survivors: list[int]  # the uncaught mutants of a pipeline's line, as positions in the pass's `mutants`
    inside: list[int]  # likewise, all the mutants of a line of the pass's own


class ComparedLine(NamedTuple):
    """One row of two IRs side by side. The page's scripts get it as an array."""

    before: str | None  # None where this side has no such line
    after: str | None
    differs: bool


def source_lines(pass_: PassResult, excerpt: Excerpt) -> Iterator[SourceLine]:
    """Annotates a stretch of source for the web page: whether each line ran, and the pass's mutants on it."""
    was_run: dict[int, bool] = {}
    for part in pass_.lines:
        if part.file == excerpt.file:
            was_run |= dict.fromkeys(part.run, True) | dict.fromkeys(part.missing, False)
    survivors: dict[tuple[str, int | None], list[int]] = {}
    inside: dict[tuple[str, int | None], list[int]] = {}
    for position, mutant in enumerate(pass_.mutants):
        if mutant.kind.is_inside_pass:
            inside.setdefault(place(mutant.where), []).append(position)
        elif mutant.verdict is not Verdict.CAUGHT:
            survivors.setdefault(place(mutant.where), []).append(position)
    for number, text in enumerate(lines_of(excerpt.text), excerpt.first_line):
        here = excerpt.file, number
        yield SourceLine(number, text, was_run.get(number), survivors.get(here, []), inside.get(here, []))


def side_by_side(old_text: str, new_text: str) -> Iterator[ComparedLine]:
    """Pairs each line of an IR with the line that stands for it in another."""
    before, after = lines_of(old_text), lines_of(new_text)
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        for old, new in zip_longest(before[old_start:old_end], after[new_start:new_end]):
            yield ComparedLine(old, new, change != "equal")


def ir_diff(old: str, new: str, context: int) -> list[str]:
    """The lines of a unified diff between two IRs' texts, fit to print, with so many lines of `context`.

    Each hunk starts with its `@@` line, and there is no header.
    """
    diff = unified_diff(_ir_lines(old), _ir_lines(new), n=context, lineterm="")
    return list(islice(diff, 2, None))


def _ir_lines(text: str) -> list[str]:
    return lines_of(without_colours(text)) if text else []


def lines_of(text: str) -> list[str]:
    """Splits a text into printable lines. Only a newline ends one, so that a form feed does not shift the numbers."""
    return [printable(line.removesuffix("\r").expandtabs(4)) for line in text.removesuffix("\n").split("\n")]
