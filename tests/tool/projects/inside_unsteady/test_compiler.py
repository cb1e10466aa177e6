import functools
import random
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import compiler
import pytest

PRELUDE = compiler.at_import(["a", "b"])


def test_prelude():
    assert "a" not in PRELUDE


@pytest.mark.parametrize("program", ["a", "ac", "b", "a", "c", "bc"])
def test_naming(program):
    compiler.naming(list(program))


def test_addresses():
    compiler.with_addresses([compiler.Node(op) for op in "abc"])


def test_set_order():
    assert len(compiler.in_set_order(list("abcdefgh"))) == 8


def test_shuffling():
    assert len(compiler.shuffling(["a", "b"])) == 2


def test_random_input():
    compiler.fuzzed(["b", str(random.SystemRandom().random())])


def test_fixed_input():
    compiler.fuzzed(["b", "c"])


def test_opaque():
    compiler.opaque(object())


@pytest.fixture(scope="module")
def compiled():
    return compiler.in_fixture(["b", "c"])


@pytest.mark.parametrize("op", ["c", "end"])
def test_fixture(compiled, op):
    assert op in compiled


def test_child():
    subprocess.run([sys.executable, "-c", "import compiler; compiler.in_child(['b', 'c'])"], check=True)


def test_pool():
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(compiler.in_pool, [["b", "c"], ["a"], ["c"]]))


compile_once = functools.cache(compiler.behind_cache)


@pytest.mark.parametrize("program", ["bc", "c", "bc"])
def test_cache(program):
    assert compile_once(program).endswith(";")


def test_switched():
    compiler.switched(["b"])


@pytest.mark.parametrize("program", ["ab", "c"])
def test_bad_noop(program):
    assert "a" not in compiler.with_bad_noop(list(program))
