"""Picks the few words whose counts tell an IR that a pass has rewritten from one that it has not."""

import re
from collections import Counter
from dataclasses import dataclass

# Not the names of values, which compilers number as they please.
WORD = re.compile(r"(?<![\w%$@^.])[A-Za-z_][\w.]*(?<!\.)")
NUMBERED = re.compile(r"[_.]\d+$|^[A-Za-z_]\d+$")
_MOST_CLUES = 3


@dataclass(frozen=True)
class WordCount:
    word: str
    on: int  # times that it stands in the text with the pass on
    off: int
    pattern: str | None = None  # where counting the plain word would also count longer ones


def differing_words(on: str, off: str) -> tuple[WordCount, ...]:
    """The names of operations where their counts differ, and else the one other word that differs most."""
    with_pass, without = Counter(WORD.findall(on)), Counter(WORD.findall(off))
    differing = [w for w in sorted(with_pass | without) if with_pass[w] != without[w] and not NUMBERED.search(w)]
    # Words that come or go altogether say the most.
    differing.sort(key=lambda word: (bool(with_pass[word] and without[word]), -abs(with_pass[word] - without[word])))
    operations = operations_in(on) | operations_in(off)
    chosen = [word for word in differing if word in operations][:_MOST_CLUES] or differing[:1]
    found = (_clue(word, on, off, (with_pass[word], without[word])) for word in chosen)
    return tuple(counted for counted in found if counted.on != counted.off)


def operations_in(text: str) -> set[str]:
    """In most IRs a line's operation is its first word, after the `=` if it has one."""
    rests = (line.partition(" = ")[2] or line for line in text.splitlines())
    return {word[0] for rest in rests if (word := WORD.search(rest))}


def _clue(word: str, on: str, off: str, counts: tuple[int, int]) -> WordCount:
    for plain in (word, f" {word}(", f" {word} "):
        if (on.count(plain), off.count(plain)) == counts:
            return WordCount(plain, *counts)
    pattern = rf"\b{re.escape(word)}\b"
    return WordCount(word, len(re.findall(pattern, on)), len(re.findall(pattern, off)), pattern)
