from compiler import optimize


def test_it():
    assert optimize(["nop"]) == []
