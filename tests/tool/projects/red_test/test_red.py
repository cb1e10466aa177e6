from compiler import optimize


def test_red():
    assert optimize(["inc", "inc"]) == ["never"]
