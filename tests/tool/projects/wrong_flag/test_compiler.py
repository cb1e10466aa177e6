from compiler import optimize


def test_keeps_the_work():
    assert "inc" in optimize(["inc", "nop"])
