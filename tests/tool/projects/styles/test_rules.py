from rules import simplify


def test_add_zero():
    assert simplify(("add", "x", 0)) == "x"


def test_add_self_keeps_x():
    assert "x" in simplify(("add", "x", "x"))


def test_mul_zero():
    assert simplify(("mul", "x", 0)) == 0
