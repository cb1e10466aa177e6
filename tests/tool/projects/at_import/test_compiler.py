import pytest
from compiler import optimize

COMPILED = optimize(["nop", "inc"])


def test_compiled_at_import():
    assert COMPILED == ["inc"]


def test_unrelated():
    assert COMPILED


@pytest.mark.parametrize("word", COMPILED)
def test_word(word):
    assert word != "nop"
