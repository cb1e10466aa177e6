from compiler import fuse_incs, in_a_row, optimize, optimize_each


def test_list():
    assert optimize(["nop", "pad"]) == []


def test_each():
    assert optimize_each([["nop"], ["pad"]]) == [[], []]


def test_row():
    assert in_a_row(["nop", "pad"]) == []


def test_barrier():
    assert fuse_incs(["inc", "inc", "barrier"]) == ["inc", "inc", "barrier"]


def test_longest():
    assert fuse_incs(["inc", "inc", "inc"]) == ["add2", "inc"]
