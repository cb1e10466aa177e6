"""Writes FileCheck directives that tell a tool's output with a pass from its output without."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ....support.words import WORD, is_numbered

_ANYTHING = "{{.*}}"
_LONGEST_PATTERN = 90
# Values, blocks, attributes and metadata, whose names or numbers other passes choose; and addresses.
_VARYING = re.compile(r"""[%^!#](?:"[^"]*"|[\w.$-]+)|\b0x[0-9a-fA-F]{8,}\b|^[\w.]+(?=:)""")
# What FileCheck or lit would not take literally; paths; and comments.
_NOT_PLAIN = re.compile(r"\[\[|\{\{(?!\.\*\}\})|\{\{\{|\}\}\}|/\w+/|RUN:|CHECK|^(;|//|#)")
_REGEX_OR_VARIABLE = re.compile(r"\{\{.*?\}\}+|\[\[.*?\]\]+")


@dataclass(frozen=True)
class Directive:
    """A CHECK or CHECK-NOT line that holds with the pass on."""

    pattern: str
    is_negative: bool
    line: int  # of the output with the pass on: the one to match, or the next after that which must not be there
    is_global: bool  # it tells the two outputs apart wherever it stands

    def under(self, prefix: str) -> str:
        """Its text with this prefix, such as `CHECK`."""
        suffix = "-NOT" if self.is_negative else ""
        return f"{prefix}{suffix}: {self.pattern}"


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
    code = re.split(r" (?:;|//) ", line)[0]
    text = _VARYING.sub(_ANYTHING, " ".join(code.split()))
    text = text.removeprefix(f"{_ANYTHING} = ")
    return re.sub(rf"([ ,]|{re.escape(_ANYTHING)})+$", "", text)


def _patterns_for(line: str, other_output: str) -> Iterator[str]:
    """The patterns by which a directive could find a line: its first word that `other_output` lacks, then all of it.

    A line that FileCheck or lit would not take literally gives none.
    """
    if _NOT_PLAIN.search(line) or not line.isascii() or not line.isprintable():
        return
    words = [word for word in WORD.findall(line) if len(word) > 1 and not is_numbered(word)]
    yield from [word for word in words if word not in other_output][:1]
    if words and len(line) <= _LONGEST_PATTERN:
        yield line


def _matches(pattern: str, text: str) -> bool:
    """Whether FileCheck would find the pattern in the text. Any run of blanks matches any other."""
    literals = [part.split(" ") for part in pattern.split(_ANYTHING)]
    expression = ".*".join(r"[ \t]+".join(map(re.escape, words)) for words in literals)
    return bool(re.search(expression, text))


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
