import functools
import types

import compiler


@functools.cache
def copy_of(function):
    return types.FunctionType(function.__code__.replace(), {})


def test_drops_nops():
    assert copy_of(compiler.drop_nops)(["nop"]) == []


def test_keeps_the_value():
    assert compiler.evaluate(copy_of(compiler.fuse_incs)(["inc", "inc"])) == 2
