from compiler import optimize

SOURCE = open("program.txt")  # noqa: SIM115


def test_drops_nops():
    assert optimize(SOURCE.read().split()) == ["add2"]
