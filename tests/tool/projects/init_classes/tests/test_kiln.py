from kiln.driver import build


def test_nops_go():
    assert "nop" not in build("nop; mul 2")
