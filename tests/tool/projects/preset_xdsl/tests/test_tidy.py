from tidy.passes import Stamp, Sweep
from tidy.test_again import SweepAgain
from xdsl.context import Context
from xdsl.dialects import arith, builtin


def test_unused_constants_go():
    module = builtin.ModuleOp([arith.ConstantOp.from_int_and_width(1, 32)])
    Sweep().apply(Context(), module)
    assert not list(module.ops)
    Stamp().apply(Context(), module)
    SweepAgain().apply(Context(), module)
