import pytest
from compiler import optimize

# Together the ids are longer than any command line.
PADDING = "x" * 6000


@pytest.mark.parametrize("number", range(500), ids=lambda number: f"größe [{number}] a::b {PADDING}")
def test_drops(number):
    assert optimize(["nop"]) == []
