from algebra import Backend, simplify
from tinygrad.uop.ops import UOp

n = UOp.variable("n", 1, 9)


def test_times_one():
    assert simplify(n * 1) is n


def test_bounds():
    assert simplify((n + 0) * 2).vmax == 18


def test_backend():
    assert Backend.extra.rewrite(n % n) is n.const_like(0)
