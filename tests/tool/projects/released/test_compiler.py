from compiler import lower, optimize

from passcov.sweep import load


def test_drops_nops():
    assert optimize(["nop", "inc"]) == ["inc"]


def test_fuses_three_words():
    assert optimize(["inc", "inc", "dec"]) == ["add2", "dec"]


def test_lowers():
    assert (lower("dec"), len(lower("neg"))) == (["add-1"], 1)


@load("space.toml").parametrize
def test_never_grows(word, length):
    assert len(optimize([word] * length)) <= length
