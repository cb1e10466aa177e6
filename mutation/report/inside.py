"""What every report says of the mutants inside a pass: how many are caught, their source, and the IR they change."""

import re
import tokenize
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from ..model.enums import INSIDE_KINDS, Kind, Verdict
from ..model.result import MutantResult, PassResult, Result
from ..support.text import count
from .checks import Check, Checklist, place
from .listings import ir_diff, lines_of

# The second line of a mutant's `diff`, where it only takes the code away and so tells nothing that the first does not.
_REMOVAL = re.compile(r"\+ (pass|(case .* )?if False:)")
_MOST_SOURCE_LINES = 6
_MOST_IR_COLUMNS = 160
# The IR that changes unnoticed is the news. Code that no test reaches is what line coverage tells too.
_BY_IMPORTANCE = (Verdict.CAUGHT, Verdict.MISSED, Verdict.UNKNOWN, Verdict.NEVER_FIRED, Verdict.NEVER_CALLED)


@dataclass(frozen=True)
class InsideMutant:
    """A mutant inside a pass, with that pass, which has its source."""

    mutant: MutantResult
    pass_: PassResult

    @property
    def source(self) -> list[str]:
        """The code that it changes, as it is written. Where the result has no source, it is taken from its `diff`."""
        file, number = place(self.mutant.where)
        for excerpt in self.pass_.code:
            if excerpt.file == file and number and number >= excerpt.first_line:
                from_there = lines_of(excerpt.text)[number - excerpt.first_line :]
                if from_there:
                    return _first_statement(from_there)
        return [change.removeprefix("- ") for change in self.mutant.diff[:1]]

    @property
    def replacement(self) -> str | None:
        """What it puts in the place of that code, such as `size > 3 + 1`. None if it only takes the code away."""
        new = "".join(self.mutant.diff[1:2])
        return new.removeprefix("+ ") if new and not _REMOVAL.fullmatch(new) else None

    @property
    def code(self) -> list[str]:
        """The lines that show a reader which mutant this is: its source, and any replacement."""
        return [*self.source, f"becomes: {self.replacement}"] if self.replacement else self.source

    @property
    def repeats_its_pass(self) -> bool:
        """Whether its verdict follows from that of its pass, as when neither is called."""
        verdict = self.mutant.verdict
        if self.pass_.verdict is Verdict.UNKNOWN:
            return verdict is Verdict.UNKNOWN and self.mutant.reason == self.pass_.reason
        idle = (Verdict.NEVER_CALLED, Verdict.NEVER_FIRED)
        return self.pass_.verdict in idle and verdict in idle

    @property
    def importance(self) -> tuple[int, bool, bool]:
        """A key that sorts first the gaps that a reader most needs to see.

        Among those of one verdict, they are the gaps with an IR to show, and those that a `caught` pass would hide.
        """
        rank = _BY_IMPORTANCE.index(self.mutant.verdict)
        return rank, self.mutant.difference is None, self.pass_.verdict is not Verdict.CAUGHT

    def ir_change(self, most: int, context: int = 0) -> list[str]:
        """At most so many lines of a diff, from the IR that the pass leaves to the one that it leaves with the mutant.

        A last line counts the changes that were cut. There are none where the result has no texts that differ.
        """
        difference = self.mutant.difference
        if difference is None or difference.after is None or difference.after_with_mutant is None:
            return []
        diff = ir_diff(difference.after, difference.after_with_mutant, context)
        lines = [text for text in diff if context or not text.startswith("@@")]
        kept = lines if len(lines) <= most else _with_short_runs(lines, most // 2)[:most]
        shown = [_shortened(text) for text in kept]
        if cut := _changes_among(lines) - _changes_among(kept):
            shown.append(f"and {count(cut, 'more changed line')}")
        return shown


def _with_short_runs(diff: Iterable[str], longest: int) -> list[str]:
    """A diff with its long runs of removed or added lines cut, so that its start shows both sides of a change."""
    kept = []
    for _, same_sign in groupby(diff, lambda text: text[0]):
        run = list(same_sign)
        kept += run if len(run) <= longest else [*run[: longest - 1], "..."]
    return kept


def _changes_among(diff: Iterable[str]) -> int:
    return sum(text.startswith(("+", "-")) for text in diff)


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_IR_COLUMNS else f"{text[:_MOST_IR_COLUMNS]}..."


def _first_statement(lines: Sequence[str]) -> list[str]:
    """The first of these lines without its indent, and those that continue it, as a long condition's do."""
    indent = len(lines[0]) - len(lines[0].lstrip())
    candidates = [text.removeprefix(" " * indent) for text in lines[:_MOST_SOURCE_LINES]]
    remaining = iter(f"{text}\n" for text in candidates)
    last = 1
    # A line from the middle of a statement, or a statement that goes on for longer, does not tokenize to its end.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(lambda: next(remaining, "")):
            last = token.end[0]
            if token.type == tokenize.NEWLINE:
                break
    return candidates[:last]


def inside_mutants(result: Result) -> dict[str, InsideMutant]:
    """The mutants inside the result's passes by name, pass by pass and in the order of their lines."""
    found = {}
    for pass_ in result.passes.values():
        own = [mutant for mutant in pass_.mutants if mutant.kind.is_inside_pass]
        for mutant in sorted(own, key=_file_and_line):
            found[mutant.name] = InsideMutant(mutant, pass_)
    return found


def _file_and_line(mutant: MutantResult) -> tuple[str, int]:
    file, line = place(mutant.where)
    return file, line or 0


def shares_caught(passes: Iterable[PassResult]) -> dict[Kind, str]:
    """For each kind of mutant that ran inside these passes, how many are caught, as in "41 of 45 branches"."""
    mutants = [mutant for pass_ in passes for mutant in pass_.mutants]
    shares = {}
    for kind in sorted(INSIDE_KINDS, key=lambda kind: kind not in (Kind.BRANCH, Kind.STEP)):
        if verdicts := [mutant.verdict for mutant in mutants if mutant.kind is kind]:
            shares[kind] = f"{verdicts.count(Verdict.CAUGHT):,} of {count(len(verdicts), kind)}"
    return shares


def problems_by_importance(checklist: Checklist) -> list[Check]:
    """The checks that fail or are unsure, for a report that may be cut short.

    Passes come first, then their places in pipelines, then the gaps inside them, and last what only repeats a pass's
    own verdict.
    """
    inside = inside_mutants(checklist.result)
    problems = checklist.problems()
    bad_passes = {check.name for check in problems if check.is_of_pass}

    def key(check: Check) -> tuple[bool, bool, int, tuple[int, ...]]:
        found = inside.get(check.name)
        if check.is_of_pass:
            return False, False, check.status.value, ()
        if found is None:
            return True, check.group in bad_passes, check.status.value, ()
        return True, found.repeats_its_pass, check.status.value, found.importance

    return sorted(problems, key=key)


def details(check: Check, inside: InsideMutant | None, most_ir_lines: int) -> list[str]:
    """The lines of plain text below a check's sentence: its code, and for a gap inside a pass the IR that changes."""
    if inside is None:
        return list(check.diff)
    change = inside.ir_change(most_ir_lines, context=1)
    if not (change and inside.mutant.difference):
        return inside.code
    return [*inside.code, f"The IR in {inside.mutant.difference.test}, as it is (-) and with the mutant (+):", *change]
