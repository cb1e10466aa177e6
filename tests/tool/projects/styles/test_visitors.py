from visitors import DropAbs, DropNeg


def test_flips():
    assert DropNeg().call("neg", "x") == "flip(x)"


def test_inherits():
    assert DropNeg().call("sin", "x") == DropAbs().call("sin", "x") == "sin(x)"


def test_finishes():
    assert DropNeg().finish("x") == "X"
