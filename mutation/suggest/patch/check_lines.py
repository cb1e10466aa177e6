"""FileCheck directives that tell a tool's output with a pass from its output without."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..assertions import NUMBERED, WORD

ANYTHING = "{{.*}}"
_LONGEST_PATTERN = 90
# Values, blocks, attributes and metadata, whose names or numbers other passes choose; and addresses.
_VARYING = re.compile(r"""[%^!#](?:"[^"]*"|[\w.$-]+)|\b0x[0-9a-fA-F]{8,}\b|^[\w.]+(?=:)""")
_NOT_PLAIN = re.compile(r"\[\[|\{\{(?!\.\*\}\})|\{\{\{|\}\}\}|/\w+/|RUN:|CHECK|^(;|//|#)")
_IN_A_DIRECTIVE = re.compile(r"\{\{.*?\}\}+|\[\[.*?\]\]+")


class Check(NamedTuple):
    suffix: str  # "" or "-NOT"
    pattern: str
    line: int  # of the output with the pass on: the one to match, or the next after that which must not be there
    is_global: bool  # it tells the two outputs apart wherever it stands


def checks(on: str, off: str, pass_name: str) -> list[Check]:
    """The best first: what is gone altogether, then what is new, then what differs only in its place."""
    # A line with the pass's name would show that it ran, and no more.
    with_pass, without = [
        ["" if pass_name.lower() in line.lower() else _pattern(line) for line in text.splitlines()]
        for text in (on, off)
    ]
    found: dict[tuple[str, str], Check] = {}
    for change, start, end, off_start, off_end in SequenceMatcher(None, with_pass, without).get_opcodes():
        gone = [("-NOT", pattern, start) for line in without[off_start:off_end] for pattern in _patterns_for(line, on)]
        new = [("", pattern, n) for n in range(start, end) for pattern in _patterns_for(with_pass[n], off)]
        for suffix, pattern, line in gone + new if change != "equal" else ():
            is_global = not _matches(pattern, on if suffix else off)
            found.setdefault((suffix, pattern), Check(suffix, pattern, line, is_global))
    return sorted(found.values(), key=lambda check: (not check.is_global, not check.suffix, ANYTHING in check.pattern))


def _pattern(line: str) -> str:
    """Without the name that it defines, and without a comment."""
    text = _VARYING.sub(ANYTHING, " ".join(re.split(r" (?:;|//) ", line)[0].split()))
    return re.sub(rf"([ ,]|{re.escape(ANYTHING)})+$", "", text.removeprefix(f"{ANYTHING} = "))


def _patterns_for(line: str, other_output: str) -> Iterator[str]:
    """The first word that the other output lacks, and the line."""
    if _NOT_PLAIN.search(line) or not line.isascii() or not line.isprintable():
        return
    words = [word for word in WORD.findall(line) if len(word) > 1 and not NUMBERED.search(word)]
    yield from [word for word in words if word not in other_output][:1]
    if words and len(line) <= _LONGEST_PATTERN:
        yield line


def _matches(pattern: str, text: str) -> bool:
    expression = ".*".join(r"[ \t]+".join(map(re.escape, part.split(" "))) for part in pattern.split(ANYTHING))
    return bool(re.search(expression, text))


def lines_matched(patterns: Sequence[str], output: str) -> list[int]:
    """Roughly where each of a test's own directives matches. It only saves trials: FileCheck has the last word."""
    lines, matched = output.splitlines(), [0]
    for pattern in patterns:
        plain, start = " ".join(_IN_A_DIRECTIVE.sub(ANYTHING, pattern).split()), matched[-1] + bool(matched[1:])
        matched.append(next((n for n in range(start, len(lines)) if _matches(plain, lines[n])), matched[-1]))
    return matched[1:]
