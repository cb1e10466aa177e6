from compiler import optimize

(ONLY,) = optimize(["inc", "inc"])


def test_has_a_word():
    assert ONLY
