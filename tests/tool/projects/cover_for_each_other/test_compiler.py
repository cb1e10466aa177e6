from compiler import optimize


def test_drops_nops():
    assert optimize(["nop"]) == []
