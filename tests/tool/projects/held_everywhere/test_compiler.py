from functools import partial

import compiler
from compiler import drop_nops as imported

REGISTRY = {"drop": imported}
PARTIAL = partial(imported)


def test_list():
    assert compiler.PASSES[0](["nop"]) == []


def test_default_argument(step=imported):
    assert step(["nop"]) == []


def test_registry():
    assert REGISTRY["drop"](["nop"]) == []


def test_partial():
    assert PARTIAL(["nop"]) == []


def test_from_import():
    assert imported(["nop"]) == []
