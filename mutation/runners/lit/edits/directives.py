"""Writes FileCheck directives that tell a tool's output with a pass from its output without."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ....support.words import WORD, is_numbered

_ANYTHING = "{{.*}}"
_LONGEST_PATTERN = 90
_WORDS_IN_A_PIECE = 3  # of a line that is too long for a pattern
_LONGEST_SEQUENCE = 12
_MOST_SEQUENCES_TRIED = 20
# Values, registers, blocks, attributes and metadata, whose names or numbers other passes choose; and addresses.
_VARYING = re.compile(r"""[%^!#](?:"[^"]*"|[\w.$-]+)|\.L\w*\d\b|\b0x[0-9a-fA-F]{8,}\b|^[\w.]+(?=:)""")
# What FileCheck or lit would not take literally; paths; and comments.
_NOT_PLAIN = re.compile(r"\[\[|\{\{(?!\.\*\}\})|\{\{\{|\}\}\}|/\w+/|RUN:|CHECK|^(;|//|#)")
_PATH = re.compile(r"/[\w.-]+/")
_REGEX_OR_VARIABLE = re.compile(r"\{\{.*?\}\}+|\[\[.*?\]\]+")


@dataclass(frozen=True)
class Directive:
    """A CHECK or CHECK-NOT line that holds with the pass on, perhaps with a few more that must match after it."""

    pattern: str
    is_negative: bool
    line: int  # of the output with the pass on: the one to match, or the next after that which must not be there
    is_global: bool  # it tells the two outputs apart wherever it stands
    then: tuple["_Step", ...] = ()

    def under(self, prefix: str) -> list[str]:
        """Its lines with this prefix, such as `CHECK`."""
        suffix = "-NOT" if self.is_negative else ""
        further = [f"{prefix}{'-NEXT' if step.is_next else ''}: {step.pattern}" for step in self.then]
        return [f"{prefix}{suffix}: {self.pattern}", *further]


@dataclass(frozen=True)
class _Step:
    """One line of a sequence of directives."""

    pattern: str
    is_next: bool = False  # it must match on the very next line, as CHECK-NEXT says


def telling_directives(on: str, off: str, pass_name: str) -> list[Directive]:
    """The directives that tell the outputs with the pass on and off apart, the best first.

    Best is what the pass removes altogether, then what is new, and last what differs only in its place.
    """
    found: dict[tuple[bool, str], Directive] = {}
    for directive in _differences(on, off, pass_name):
        found.setdefault((directive.is_negative, directive.pattern), directive)
    return sorted(
        found.values(), key=lambda each: (not each.is_global, not each.is_negative, _ANYTHING in each.pattern)
    )


def telling_sequence(on: str, off: str, pass_name: str) -> Directive | None:
    """A few directives in a row that hold on the output with the pass on, and not on that with it off.

    They tell outputs apart that have the same lines, in another order or another number.
    """
    with_pass = _line_patterns(on, pass_name)
    hunks = SequenceMatcher(None, with_pass, _line_patterns(off, pass_name), autojunk=False).get_opcodes()
    starts = [start for change, start, *_ in hunks if change != "equal"]

    def tells(steps: Sequence[_Step]) -> bool:
        return _holds(steps, on) and not _holds(steps, off)

    for start in starts[:_MOST_SEQUENCES_TRIED]:
        # The first directive may match too early, so the sequence reaches further back until one does not.
        for first in range(start, max(start - _LONGEST_SEQUENCE, -1), -1):
            steps = _steps_for(with_pass[first : start + 2])
            if tells(steps):
                head, *rest = _shortened(steps, tells)
                return Directive(head.pattern, is_negative=False, line=first, is_global=True, then=tuple(rest))
    return None


def _steps_for(lines: Sequence[str]) -> list[_Step]:
    """The directives that match these consecutive lines, but for those that no pattern can be written for."""
    steps = []
    follows_a_step = False
    for line in lines:
        is_checkable = _is_plain(line) and bool(_steady_words(line))
        if is_checkable:
            steps.append(_Step(_start_of(line), is_next=follows_a_step))
        follows_a_step = is_checkable
    return steps


def _start_of(line: str) -> str:
    """As many of a line's first words as fit into a pattern."""
    words = line.split(" ")
    while len(words) > 1 and len(" ".join(words)) > _LONGEST_PATTERN:
        words.pop()
    return " ".join(words)


def _shortened(steps: list[_Step], tells: Callable[[Sequence[_Step]], bool]) -> list[_Step]:
    """The sequence without each directive that it does not need, so that it pins as little as possible."""
    for index in reversed(range(len(steps))):
        following = [_Step(step.pattern) for step in steps[index + 1 : index + 2]]
        shorter = steps[:index] + following + steps[index + 2 :]
        if tells(shorter):
            steps = shorter
    return steps


def _holds(steps: Sequence[_Step], output: str) -> bool:
    """Whether FileCheck would accept the output. Each directive takes the first match after that of the one before."""
    position = 0
    for step in steps:
        found = _expression(step.pattern).search(output, position)
        if not found or (step.is_next and output.count("\n", position, found.start()) != 1):
            return False
        position = found.end()
    return True


def differs_in_names_alone(on: str, off: str, pass_name: str) -> bool:
    """Whether two outputs are the same but for comments, and for what values, registers and metadata are called."""
    with_pass, without = (list(filter(_is_code, _line_patterns(output, pass_name))) for output in (on, off))
    return with_pass == without


def _is_code(line: str) -> bool:
    """Whether a line's pattern is of an instruction or a declaration, as against a comment or metadata."""
    return bool(_steady_words(line)) and not line.startswith((";", "//", "#", "!"))


def _differences(on: str, off: str, pass_name: str) -> Iterator[Directive]:
    """Candidate directives from a diff of a tool's outputs with the pass `on` and `off`.

    A line that only `off` has gives a CHECK-NOT, and one that only `on` has gives a CHECK.
    """
    with_pass = _line_patterns(on, pass_name)
    without = _line_patterns(off, pass_name)
    for change, start, end, off_start, off_end in SequenceMatcher(None, with_pass, without).get_opcodes():
        if change == "equal":
            continue
        for removed in without[off_start:off_end]:
            for pattern in _patterns_for(removed, on):
                yield Directive(pattern, is_negative=True, line=start, is_global=not _matches(pattern, on))
        for number in range(start, end):
            for pattern in _patterns_for(with_pass[number], off):
                yield Directive(pattern, is_negative=False, line=number, is_global=not _matches(pattern, off))


def _line_patterns(output: str, pass_name: str) -> list[str]:
    """A FileCheck pattern for each line of a tool's output.

    A line that names the pass gets an empty one, since it shows only that the pass ran, and not what it did.
    """
    return ["" if pass_name.lower() in line.lower() else _pattern_of_line(line) for line in output.splitlines()]


def _pattern_of_line(line: str) -> str:
    """A FileCheck pattern for a line of IR that holds whatever the values are called.

    For example, `%3 = add i32 %x, 1 ; note` gives `add i32 {{.*}}, 1`.
    """
    code = re.split(r"\s(?:;|//|#|@) ", line)[0]
    text = _VARYING.sub(_ANYTHING, " ".join(code.split()))
    text = text.removeprefix(f"{_ANYTHING} = ")
    return re.sub(rf"([ ,]|{re.escape(_ANYTHING)})+$", "", text)


def _patterns_for(line: str, other_output: str) -> Iterator[str]:
    """The patterns by which a directive could find a line: its first word that `other_output` lacks, then all of it.

    A long line gives the first piece that `other_output` lacks in place of the whole.
    """
    words = _steady_words(line)
    if not _is_plain(line) or not words:
        return
    # A path differs from one checkout to the next, and may hold any plain word there.
    has_path = _PATH.search(other_output)
    yield from [word for word in words if word not in other_output and not (has_path and "." not in word)][:1]
    if len(line) <= _LONGEST_PATTERN:
        yield line
        return
    parts = line.split(" ")
    pieces = [" ".join(parts[start : start + _WORDS_IN_A_PIECE]) for start in range(len(parts))]
    yield from [piece for piece in pieces if len(piece) <= _LONGEST_PATTERN and not _matches(piece, other_output)][:1]


def _is_plain(line: str) -> bool:
    """Whether FileCheck and lit would take a line's pattern literally, and it is neither a comment nor a path."""
    return not _NOT_PLAIN.search(line) and line.isascii() and line.isprintable()


def _steady_words(line: str) -> list[str]:
    """The words of a line that no counter has made."""
    return [word for word in WORD.findall(line) if len(word) > 1 and not is_numbered(word)]


def _matches(pattern: str, text: str) -> bool:
    """Whether FileCheck would find the pattern in the text."""
    return bool(_expression(pattern).search(text))


def _expression(pattern: str) -> re.Pattern[str]:
    """A FileCheck pattern as a regular expression. Any run of blanks matches any other."""
    literals = [part.split(" ") for part in pattern.split(_ANYTHING)]
    return re.compile(".*".join(r"[ \t]+".join(map(re.escape, words)) for words in literals))


def lines_matched(patterns: Sequence[str], output: str) -> list[int]:
    """For each of a test's existing CHECK patterns, roughly the line of the output that it matches.

    This shows where among them a new directive belongs. A pattern that is not found gets the line of the one before it.
    A wrong guess only costs a trial, since FileCheck has the last word.
    """
    lines = output.splitlines()
    matched: list[int] = []
    line = start = 0
    for pattern in patterns:
        plain = " ".join(_REGEX_OR_VARIABLE.sub(_ANYTHING, pattern).split())
        line = next((number for number in range(start, len(lines)) if _matches(plain, lines[number])), line)
        matched.append(line)
        start = line + 1
    return matched
