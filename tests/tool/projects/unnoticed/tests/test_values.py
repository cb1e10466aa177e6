import pytest
from compiler import evaluate, optimize, parse


@pytest.mark.parametrize(("text", "value"), [("nop\ninc", 1), ("dec\nnop\nnop\ndec", -2), ("dec", -1)])
def test_nops(text, value):
    program = parse(text)
    optimize(program)
    assert evaluate(program) == value


def test_incs():
    assert evaluate(optimize(parse("inc\ninc"))) == 2


def test_skips():
    program = optimize(parse("skip\ninc"))
    assert evaluate(program) == 1


def test_waits_do_not_crash():
    optimize(parse("wait\ndec"))
