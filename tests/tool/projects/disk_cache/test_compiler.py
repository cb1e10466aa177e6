import os
from pathlib import Path

from compiler import evaluate, optimize

CACHE = Path(os.environ.get("COMPILE_CACHE", "cache"))
CACHE.mkdir(exist_ok=True)


def compiled(*words):
    entry = CACHE / "-".join(words)
    if not entry.exists():
        entry.write_text(" ".join(optimize(list(words))))
    return entry.read_text().split()


def test_drops_nops():
    assert compiled("nop", "inc") == ["inc"]


def test_keeps_the_value():
    assert evaluate(compiled("inc", "inc")) == 2
