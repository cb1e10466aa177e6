import asyncio
import contextlib

import compiler
import pytest
import rules


@pytest.fixture
def program():
    return ["a", "b", "c"]


def test_in_place(program):
    compiler.in_place(program)
    assert program[0] == "A"


def test_matching(program):
    assert compiler.matching(program)[0] == "A"


@pytest.mark.parametrize("name", ["functional", "flagged", "counting", "lower", "effectful", "sharer"])
def test_it_runs(program, name):
    getattr(compiler, name)(program)


def test_nothing_to_do():
    compiler.counting(["c"])
    compiler.other_sharer(["c"])


def test_with_options(program):
    compiler.with_options({"level": 2}, program)


def test_stream(program):
    assert len(list(compiler.stream(program))) == 3


def test_awaited(program):
    assert asyncio.run(compiler.awaited(program))


def test_strict():
    with pytest.raises(KeyError):
        compiler.strict(["b"])


def test_forgiven(program):
    with contextlib.suppress(AssertionError):
        compiler.forgiven(program)


@pytest.mark.xfail
def test_expected_to_fail(program):
    compiler.only_in_red_tests(program)
    assert not program


def test_red(program):
    compiler.only_in_red_tests(program)
    assert not program


@pytest.mark.parametrize("name", ["Folder", "Inheritor"])
def test_classes(program, name):
    getattr(compiler, name)().run(program)


def test_rules():
    for node in [("add", 0, 5), ("add", 2, 0), ("add", 1, 1), ("mul", 1, 2)]:
        rules.rewrite(node)
        rules.swap(node)
