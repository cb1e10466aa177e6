import os

import pytest
from compiler import evaluate, optimize


@pytest.mark.parametrize("word", {"nop", "inc", "add2"})
def test_from_a_set(word):
    assert "nop" not in optimize([word])


@pytest.mark.parametrize("thing", [object(), object()], ids=lambda thing: f"{id(thing):#x}-{os.getpid()}")
def test_with_an_address(thing):
    assert evaluate(optimize(["inc", "inc"])) == 2
