from compiler import evaluate, optimize

STATE = {}


def test_prepares():
    STATE["program"] = ["nop", "inc", "inc"]
    assert STATE


def test_only_needs_leftovers():
    assert evaluate(optimize(STATE["program"])) == 2


def test_needs_leftovers_and_catches():
    assert "nop" not in optimize(STATE["program"])
