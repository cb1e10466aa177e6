from compiler import evaluate, optimize
from hypothesis import given
from hypothesis import strategies as st

programs = st.lists(st.sampled_from(["nop", "inc"]))


@given(programs)
def test_drops_nops(program):
    assert "nop" not in optimize(program)


@given(programs)
def test_keeps_the_value(program):
    assert evaluate(optimize(program)) == evaluate(program)
