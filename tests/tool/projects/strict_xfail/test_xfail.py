import pytest
from compiler import optimize


@pytest.mark.xfail(strict=True, reason="fusion loses words")
def test_keeps_the_length():
    assert len(optimize(["inc", "inc"])) == 2
