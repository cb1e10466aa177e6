from switched import optimize


def test_drops_nops():
    assert optimize(["nop"]) == []
