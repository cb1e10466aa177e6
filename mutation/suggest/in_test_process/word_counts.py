"""Picks the few words whose counts tell an IR that a pass has rewritten from one that it has not."""

import re
from collections import Counter
from dataclasses import dataclass

from ...support.words import WORD, is_numbered, operations_in

_MOST_WORDS = 3


@dataclass(frozen=True)
class WordCount:
    """How often a word stands in an IR's text with the pass on, and with it off."""

    word: str
    on: int
    off: int
    pattern: str | None = None  # to count with, where counting the plain word would also count longer ones


def differing_words(on: str, off: str) -> tuple[WordCount, ...]:
    """The few words whose counts a test can assert, to tell an IR's text with the pass `on` from that with it `off`.

    They are the operations whose counts differ, or else the one other word that differs most.
    """
    with_pass = Counter(WORD.findall(on))
    without = Counter(WORD.findall(off))

    def weakness(word: str) -> tuple[bool, int]:
        """Words that come or go altogether say the most, and then those whose counts are furthest apart."""
        is_in_both = word in with_pass and word in without
        return is_in_both, -abs(with_pass[word] - without[word])

    steady = [word for word in sorted(with_pass | without) if not is_numbered(word)]
    differing = sorted((word for word in steady if with_pass[word] != without[word]), key=weakness)
    operations = operations_in(on) | operations_in(off)
    chosen = [word for word in differing if word in operations][:_MOST_WORDS] or differing[:1]
    counts = [_simplest_count(WordCount(word, with_pass[word], without[word]), on, off) for word in chosen]
    return tuple(counted for counted in counts if counted.on != counted.off)


def _simplest_count(true: WordCount, on: str, off: str) -> WordCount:
    """How a test should count a word in the texts `on` and `off`, where `true` has its counts as a whole word.

    `str.count` would also find `add` in `addi`, so it is used only with a spelling that gives the true counts.
    Otherwise a regular expression is.
    """
    for spelling in (true.word, f" {true.word}(", f" {true.word} "):
        if on.count(spelling) == true.on and off.count(spelling) == true.off:
            return WordCount(spelling, true.on, true.off)
    pattern = rf"\b{re.escape(true.word)}\b"
    return WordCount(true.word, len(re.findall(pattern, on)), len(re.findall(pattern, off)), pattern)
