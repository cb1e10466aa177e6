import time

from compiler import evaluate, optimize


def test_slow_without_fusion():
    program = optimize(["inc", "inc"])
    time.sleep(0.02 if program == ["add2"] else 2)
    assert evaluate(program) == 2
