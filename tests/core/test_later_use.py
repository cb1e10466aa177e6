"""Whether a pass's caller goes on with the IR that it handed over, as after a plan and not after a lowering."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from passcov.instrument.later_use import is_used_later


def step(ir):
    return is_used_later(ir, sys._getframe())


def wrapped(*arguments):
    return step(*arguments)


def hands_on_the_result(tree):
    block = step(tree)
    return block, "tree"


def rebinds_the_name(ir):
    ir = step(ir)
    return ir, None


def rebinds_the_attribute(tree):
    unit = SimpleNamespace(graph=tree)
    unit.graph = step(unit.graph)
    return unit.graph, None


def applies_the_result(tree):
    plan = step(tree)
    return plan, tree


def applies_it_through_a_wrapper(tree):
    return wrapped(tree), tree


def applies_it_to_an_attribute(tree):
    unit = SimpleNamespace(graph=tree)
    return step(unit.graph), unit.graph


@pytest.mark.parametrize(
    ("caller", "is_used"),
    [
        (hands_on_the_result, False),
        (rebinds_the_name, False),
        (rebinds_the_attribute, False),
        (applies_the_result, True),
        (applies_it_through_a_wrapper, True),
        (applies_it_to_an_attribute, True),
    ],
)
def test_the_ir_is_used_later_only_where_a_caller_reads_it_again(caller, is_used):
    with ThreadPoolExecutor() as threads:  # so that pytest's own frames are no callers
        answer, _ = threads.submit(caller, ["x"]).result()
    assert answer is is_used
