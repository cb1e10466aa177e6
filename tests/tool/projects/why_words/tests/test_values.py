import time

from compiler import drop_nops, evaluate, optimize


def test_slow_sum():
    time.sleep(0.05)
    assert evaluate(optimize(["dec", "inc", "inc"])) == 1


def test_sum():
    assert evaluate(optimize(["twice", "dec"])) == 1


def test_skip():
    assert evaluate(optimize(["skip", "inc"])) == 1


def test_drops_nops():
    assert drop_nops(["nop"]) == []
