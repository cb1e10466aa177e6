from compiler import optimize


def test_folds():
    assert optimize("1+1") == "2"


def test_keeps_the_variable():
    assert "x" in optimize("[x]")
