from opt import drop_nops


def test_drops_nops():
    assert drop_nops(["nop"]) == []
