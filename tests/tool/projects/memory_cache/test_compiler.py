from functools import lru_cache

from compiler import evaluate, optimize


@lru_cache
def compiled(*words):
    return optimize(list(words))


def test_fills_the_cache():
    assert evaluate(compiled("nop", "inc", "inc")) == 2


def test_unrelated():
    assert evaluate([]) == 0


def test_reads_the_cache():
    assert "nop" not in compiled("nop", "inc", "inc")
