"""GitHub's Markdown, for a pull request or a step summary."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..model.result import MutantResult, PassResult, Result
from ..support.text import count, printable, printable_lines
from .changes import VerdictChange
from .checks import Check, Checklist, CheckStatus
from .insights import Notice, doubts, misconfiguration, on_a_single_test, remarks

# GitHub refuses a comment of over 65,536 characters. The six sections stay under that together,
# and the explanations get what they leave.
_MOST_FOR_ALL, _FOR_HEADING_AND_END = 65_000, 100
_MOST_FOR_PROBLEMS = 24_000
_MOST_FOR_A_SECTION = 8_000
_MOST_NAMES = 10

_WORDS = re.compile(r"`gate [\w -]+`(?!\S)|[^ ]+")
_PLAIN_WORD = re.compile(r"`gate [\w -]+`|\(?[A-Za-z0-9]+([-',][A-Za-z0-9]+)*\)?[,.;:]?")


def markdown(checklist: Checklist, changes: Sequence[VerdictChange] | None) -> str:
    """`changes` is None where there is no base."""
    result, checks = checklist.result, checklist.checks
    blocks = ["## passcov", f"**{checklist.headline}**"]
    if not checklist.is_gate and (alarm := misconfiguration(result)):
        blocks.append(prose(alarm))
    if changes is not None:
        rows = ([code(c.name), c.trend, c.before or "", c.after or ""] for c in changes)
        blocks += [
            "### Against the base",
            _table(["Mutant", "VerdictChange", "Before", "Now"], rows) or "No verdict changed.",
        ]
    if problems := checklist.problems():
        rows = ([code(check.name), check.label, code(check.where), _explanation(check)] for check in problems)
        blocks += ["### To fix", _table(["Mutant", "Verdict", "Where", "Why"], rows, _MOST_FOR_PROBLEMS)]
    gaps = [check for check in checks if check.status is CheckStatus.SKIPPED and not check.is_news]
    notes = [*remarks(result), *(() if checklist.is_gate else doubts(result))]
    if notes:
        blocks += ["### Notes", fitting([f"- {_remark(note)}" for note in notes])]
    blocks += _folded("The lock is behind", [_item(check) for check in checks if check.is_news])
    blocks += _folded("Known gaps", [_item(check) for check in gaps])
    single = [f"- {code(pass_.name)}: {code(pass_.caught_by[0])}" for pass_ in on_a_single_test(result)]
    blocks += _folded("Passes that hang on a single test", single)
    blocks += _explained(result, _MOST_FOR_ALL - sum(len(block) + 2 for block in blocks))
    return "\n\n".join(blocks) + "\n"


def _explained(result: Result, room: int) -> list[str]:
    """What `run --explain` found, the patches first, as far as it fits."""
    gaps = sorted(result.all_mutants(), key=lambda mutant: mutant.patch is None)
    parts = [part for mutant in gaps if (part := _explained_gap(mutant))]
    if result.patch and any(mutant.patch not in (None, result.patch) for mutant in gaps):
        parts.insert(0, f"<details><summary>All the patches in one</summary>\n\n{_patch(result.patch)}\n\n</details>")
    shown = []
    for part in parts:
        if len(part) < room - _FOR_HEADING_AND_END:
            shown.append(part)
            room -= len(part) + 2
    end = [f"And {len(parts) - len(shown):,} more, too long for here."] if len(shown) < len(parts) else []
    return ["### Closing the gaps", *shown, *end] if parts else []


def _explained_gap(mutant: MutantResult) -> str | None:
    explanation = mutant.explanation if isinstance(mutant, PassResult) else None
    if not (explanation or mutant.patch):
        return None
    title = "Why, and a patch" if explanation and mutant.patch else "Why" if explanation else "A patch"
    blocks = [f"{code(mutant.name)} is {mutant.verdict}.", f"<details><summary>{title}</summary>"]
    blocks += [_fenced(printable_lines(explanation), "text")] if explanation else []
    blocks += [_patch(mutant.patch)] if mutant.patch else []
    blocks += [prose(f"There is no patch, as {mutant.why_no_patch}.")] if mutant.why_no_patch else []
    return "\n\n".join([*blocks, "</details>"])


def _patch(patch: str) -> str:
    if re.sub("[\t\n]", "", patch).isprintable():
        return _fenced(patch.removesuffix("\n"), "diff")
    return "The patch has line ends or characters that Markdown would change. Copy it from the web page."


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def code(text: str) -> str:
    """A code span, the one place where GitHub makes no markup, link, mention or emoji of anything."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if text != text.strip("` ") or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(text: str) -> str:
    """A sentence that may quote names: all but its plain words go into code spans."""
    parts = []
    for is_plain, words in groupby(_WORDS.findall(printable(text)), lambda word: bool(_PLAIN_WORD.fullmatch(word))):
        run = " ".join(words)
        quoted = run.rstrip(".,;") or run
        parts.append(run if is_plain else code(quoted) + run[len(quoted) :])
    return " ".join(parts)


def _explanation(check: Check) -> str:
    reason = check.message.removeprefix(f"is {check.label}: ")
    sentence = f"It {reason}" if reason == check.message else reason
    return "<br>".join([prose(sentence), *map(code, check.diff)])


def _item(check: Check) -> str:
    return f"- {code(check.name)} {prose(check.message)}"


def _remark(remark: Notice) -> str:
    names = [code(name) for name in remark.names[:_MOST_NAMES]]
    if len(remark.names) > _MOST_NAMES:
        names.append(f"and {len(remark.names) - _MOST_NAMES:,} more")
    return f"{prose(remark.text)}: {', '.join(names)}" if names else prose(remark.text)


def _table(headings: list[str], rows: Iterable[list[str]], most: int = _MOST_FOR_A_SECTION) -> str:
    def row(cells: Iterable[str]) -> str:
        # A table is split into cells first, so a bar needs its backslash even in a code span.
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    body = list(map(row, rows))
    return "\n".join([row(headings), row("---" for _ in headings), fitting(body, most)]) if body else ""


def _folded(title: str, items: list[str]) -> list[str]:
    return [f"<details><summary>{title} ({len(items):,})</summary>", fitting(items), "</details>"] if items else []


def fitting(lines: list[str], most: int = _MOST_FOR_A_SECTION) -> str:
    """As many as fit in `most` characters, and how many do not."""
    for number, line in enumerate(lines):
        most -= len(line) + 1
        if most < 0:
            return "\n".join(
                [*lines[:number], "", f"And {count(len(lines) - number, 'more line')}, too long for here."]
            )
    return "\n".join(lines)
