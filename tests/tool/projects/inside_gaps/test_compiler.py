from compiler import simplify


def test_add_of_zero_goes():
    assert simplify("add x 0\nret x") == "ret x"


def test_doubling_compiles():
    result = simplify("mul x 2\nret x")
    assert result.endswith("ret x")


def test_volatile_compiles():
    assert simplify("volatile\nadd x 0").startswith("volatile")
