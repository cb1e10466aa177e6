from compiler import STATISTICS, optimize


def test_side_effect():
    optimize(["inc"])
    assert "d" in STATISTICS
