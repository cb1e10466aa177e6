"""GitHub's Markdown, for a pull request or a step summary."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..model.result import MutantResult, PassResult, Result
from ..support.text import count, printable, printable_lines
from .changes import VerdictChange
from .checks import Check, Checklist, CheckStatus
from .inside import InsideMutant, inside_mutants, problems_by_importance, shares_caught
from .insights import Notice, doubts, misconfiguration, on_a_single_test, remarks, strongest_catcher
from .messages import noun_for

# GitHub refuses a comment of over 65,536 characters. The sections stay under that together,
# and the insides of the passes and the explanations get what they leave.
_MOST_CHARACTERS = 65_000
_ROOM_FOR_HEADING_AND_END = 100
_MOST_PROBLEM_CHARACTERS = 20_000
_MOST_SETBACK_CHARACTERS = 4_000
_MOST_SECTION_CHARACTERS = 7_600
_MOST_STEP_CHARACTERS = 2_000
_MOST_NAMES = 10
_MOST_IR_LINES = 30

# A command of the gate, in backticks, counts as one word and is Markdown already.
_WORDS = re.compile(r"`gate [\w -]+`(?!\S)|[^ ]+")
_PLAIN_WORD = re.compile(r"`gate [\w -]+`|\(?[A-Za-z0-9]+([-',][A-Za-z0-9]+)*\)?[,.;:]?")


def markdown(checklist: Checklist, changes: Sequence[VerdictChange] | None) -> str:
    """The summary of a result or of the gate, short enough for a comment. `changes` is None where there is no base."""
    result = checklist.result
    blocks = ["## passcov", f"**{checklist.headline}**"]
    if not checklist.is_gate and (alarm := misconfiguration(result)):
        blocks.append(prose(alarm))
    if changes is not None:
        blocks += _changes_section(changes)
    blocks += _problems_section(checklist)
    later = _notes_section(checklist) + _lock_sections(checklist) + _single_tests_section(result)
    later += _required_steps_section(result)
    # The insides get at most half of the room that is left, so that they do not crowd out the patches.
    blocks += _inside_section(checklist, room=_room_after(blocks + later) // 2)
    blocks += later
    blocks += _explanations_section(result, room=_room_after(blocks))
    return "\n\n".join(blocks) + "\n"


def _room_after(blocks: Iterable[str]) -> int:
    """How many more characters a comment with these blocks can take."""
    return _MOST_CHARACTERS - sum(len(block) + 2 for block in blocks)


# Each section is a list of Markdown blocks, and is empty where it has nothing to say.


def _changes_section(changes: Sequence[VerdictChange]) -> list[str]:
    """A table of the verdicts that differ from those of the earlier result that `--base` names."""
    rows = []
    for change in changes:
        now = "<br>".join([change.after or "", *map(prose, change.notes)])
        rows.append([code(change.name), change.trend, change.before or "", now])
    table = _table(["Mutant", "Change", "Before", "Now"], rows) if rows else "No verdict changed."
    return ["### Against the base", table]


def _problems_section(checklist: Checklist) -> list[str]:
    """A table of the checks that fail or are unsure."""
    inside = inside_mutants(checklist.result)
    rows = []
    for check in problems_by_importance(checklist):
        source = inside[check.name].code if check.name in inside else check.diff
        rows.append([code(check.name), check.label, code(check.where), _why(check, source)])
    return ["### To fix", _table(["Mutant", "Verdict", "Where", "Why"], rows, _MOST_PROBLEM_CHARACTERS)] if rows else []


def _inside_section(checklist: Checklist, room: int) -> list[str]:
    """How many of the mutants inside each pass are caught, and the IR that the problems among them change.

    The gate does not try all the mutants, so it has no counts.
    """
    parts = []
    shares = {name: shares_caught([pass_]) for name, pass_ in checklist.result.passes.items()}
    rows = [[code(name), ", ".join(caught.values())] for name, caught in shares.items() if caught]
    if rows and not checklist.is_gate:
        parts.append(_table(["Pass", "Caught"], rows, room // 2))
    inside = inside_mutants(checklist.result)
    gaps = [inside[check.name] for check in problems_by_importance(checklist) if check.name in inside]
    parts += filter(None, map(ir_block, gaps))
    return _section_within("Inside the passes", parts, room)


def ir_block(gap: InsideMutant) -> str | None:
    """A gap inside a pass, with its source and the IR that it changes folded below. None where it has no IR to show."""
    change = gap.ir_change(_MOST_IR_LINES, context=2)
    if not (change and gap.mutant.difference):
        return None
    blocks = [
        f"{code(gap.mutant.name)} at {code(gap.mutant.where)} changes the IR in {code(gap.mutant.difference.test)}.",
        "<details><summary>Its code, and the IR as it is (-) and with the mutant (+)</summary>",
        fenced("\n".join(map(printable, gap.code)), "python"),
        fenced("\n".join(change), "diff"),
        "</details>",
    ]
    return "\n\n".join(blocks)


def _notes_section(checklist: Checklist) -> list[str]:
    """A list of what the reader needs to know of the run as a whole."""
    notes = list(remarks(checklist.result))
    if not checklist.is_gate:
        notes += doubts(checklist.result)
    return ["### Notes", fitting([f"- {_notice(note)}" for note in notes])] if notes else []


def _lock_sections(checklist: Checklist) -> list[str]:
    """What has got worse, and then folded lists of what `gate --update` would record, and of the known gaps."""
    news = [_list_item(check) for check in checklist.checks if check.is_news]
    skipped = [check for check in checklist.checks if check.status is CheckStatus.SKIPPED]
    gaps = [_list_item(check) for check in skipped if not (check.is_news or check.is_setback)]
    setbacks = list(map(_list_item, checklist.setbacks()))
    worse = ["### Worse than the lock", fitting(setbacks, _MOST_SETBACK_CHARACTERS)] if setbacks else []
    return worse + _folded("The lock is behind", news) + _folded("Known gaps", gaps)


def _single_tests_section(result: Result) -> list[str]:
    """A folded list of the passes that have only one catcher."""
    items = [f"- {code(pass_.name)}: {code(pass_.caught_by[0])}" for pass_ in on_a_single_test(result)]
    return _folded(f"{noun_for(result.passes.values()).many.capitalize()} that hang on a single test", items)


def _required_steps_section(result: Result) -> list[str]:
    """A folded list of the lowerings that are caught, each with one catcher."""
    steps = [pass_ for pass_ in result.passes.values() if pass_.is_required_step]
    items = [f"- {code(step.name)}: {code(strongest_catcher(step) or '')}" for step in steps]
    return _folded("Lowerings, caught as required steps", items, _MOST_STEP_CHARACTERS)


def _explanations_section(result: Result, room: int) -> list[str]:
    """What `run --explain` found, the patches first, as far as it fits into `room` characters."""
    mutants = sorted(result.all_mutants(), key=lambda mutant: mutant.patch is None)
    parts = list(filter(None, map(_explained_gap, mutants)))
    if result.patch and any(mutant.patch not in (None, result.patch) for mutant in mutants):
        parts.insert(0, f"<details><summary>All the patches in one</summary>\n\n{_patch(result.patch)}\n\n</details>")
    return _section_within("Closing the gaps", parts, room)


def _section_within(title: str, parts: Sequence[str], room: int) -> list[str]:
    """A section with those of the parts that fit into `room` characters, which says how many do not."""
    if not parts:
        return []
    shown = []
    for part in parts:
        if len(part) < room - _ROOM_FOR_HEADING_AND_END:
            shown.append(part)
            room -= len(part) + 2
    if left_out := len(parts) - len(shown):
        shown.append(f"And {left_out:,} more, too long for here.")
    return [f"### {title}", *shown]


def _explained_gap(mutant: MutantResult) -> str | None:
    """A mutant's verdict, with its explanation and its patch folded below. None where it has neither."""
    explanation = mutant.explanation if isinstance(mutant, PassResult) else None
    if explanation:
        title = "Why, and a patch" if mutant.patch else "Why"
    elif mutant.patch:
        title = "A patch"
    else:
        return None
    blocks = [f"{code(mutant.name)} is {mutant.verdict}.", f"<details><summary>{title}</summary>"]
    if explanation:
        blocks.append(fenced(printable_lines(explanation), "text"))
    if mutant.patch:
        blocks.append(_patch(mutant.patch))
    if mutant.why_no_patch:
        blocks.append(prose(f"There is no patch, as {mutant.why_no_patch}."))
    return "\n\n".join([*blocks, "</details>"])


def _patch(patch: str) -> str:
    """A patch as a code block to copy and apply, or a note that it has characters which Markdown would change."""
    if re.sub("[\t\n]", "", patch).isprintable():
        return fenced(patch.removesuffix("\n"), "diff")
    return "The patch has line ends or characters that Markdown would change. Copy it from the web page."


def fenced(text: str, language: str) -> str:
    """The text as a code block."""
    fence = _fence_for(text, shortest=3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fence_for(text: str, shortest: int) -> str:
    """More backticks than stand together anywhere in the text, so that nothing in it can end the code."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_run + 1)


def code(text: str) -> str:
    """The text as a code span, the one place where GitHub makes no markup, link, mention or emoji of anything."""
    text = printable(text)
    fence = _fence_for(text, shortest=1)
    padding = " " if text != text.strip("` ") or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(text: str) -> str:
    """Makes a sentence that may quote names safe for Markdown, by putting all but its plain words into code spans."""
    words = _WORDS.findall(printable(text))
    parts = []
    for is_plain, group in groupby(words, lambda word: bool(_PLAIN_WORD.fullmatch(word))):
        phrase = " ".join(group)
        if is_plain:
            parts.append(phrase)
        else:
            quoted = phrase.rstrip(".,;") or phrase
            parts.append(code(quoted) + phrase.removeprefix(quoted))
    return " ".join(parts)


def _why(check: Check, source: Iterable[str]) -> str:
    """The "Why" cell in the table of things to fix: the check's message and the `source` that its mutant changes.

    The verdict is cut from the message, since it has a cell of its own.
    """
    reason = check.message.removeprefix(f"is {check.label}: ")
    sentence = f"It {reason}" if reason == check.message else reason
    return "<br>".join([prose(sentence), *map(code, source)])


def _list_item(check: Check) -> str:
    """A bullet with a check's mutant and its message."""
    return f"- {code(check.name)} {prose(check.message)}"


def _notice(notice: Notice) -> str:
    """A remark on the run as one line of Markdown, with the first few of the tests or mutants that it lists."""
    names = [code(name) for name in notice.names[:_MOST_NAMES]]
    if len(notice.names) > _MOST_NAMES:
        names.append(f"and {len(notice.names) - _MOST_NAMES:,} more")
    return f"{prose(notice.text)}: {', '.join(names)}" if names else prose(notice.text)


def _table(headings: list[str], rows: Iterable[list[str]], most: int = _MOST_SECTION_CHARACTERS) -> str:
    """A table with as many of the rows as fit in `most` characters."""

    def row(cells: Iterable[str]) -> str:
        # A table is split into cells first, so a bar needs its backslash even in a code span.
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    body = fitting(list(map(row, rows)), most)
    return "\n".join([row(headings), row("---" for _ in headings), body])


def _folded(title: str, items: list[str], most: int = _MOST_SECTION_CHARACTERS) -> list[str]:
    """The blocks of a list that opens on a click, or none if it has no items."""
    if not items:
        return []
    return [f"<details><summary>{title} ({len(items):,})</summary>", fitting(items, most), "</details>"]


def fitting(lines: list[str], most: int = _MOST_SECTION_CHARACTERS) -> str:
    """Joins as many lines as fit in `most` characters, and says how many do not."""
    for number, line in enumerate(lines):
        most -= len(line) + 1
        if most < 0:
            left_out = count(len(lines) - number, "more line")
            return "\n".join([*lines[:number], "", f"And {left_out}, too long for here."])
    return "\n".join(lines)
