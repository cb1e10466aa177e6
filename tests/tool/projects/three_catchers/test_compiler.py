import pytest
from compiler import evaluate, optimize


@pytest.mark.parametrize("count", [1, 2, 3])
def test_drops(count):
    assert optimize(["nop"] * count) == []


def test_keeps_the_value():
    assert evaluate(optimize(["inc", "inc"])) == 2
