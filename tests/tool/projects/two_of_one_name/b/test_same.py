from compiler import optimize


def test_it():
    assert optimize(["inc", "inc"]) == ["add2"]
