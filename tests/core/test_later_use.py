"""Whether a pass's caller goes on with the IR that it handed over, as after a plan and not after a lowering."""

import sys
from types import SimpleNamespace

import pytest

from passcov.instrument.later_use import may_be_used_later


def step(ir):
    return may_be_used_later(ir, sys._getframe())


def wrapped(*arguments):
    return step(*arguments)


def hands_on_the_result(tree):
    block = step(tree)
    return block, "tree"


def rebinds_the_name(ir):
    ir = step(ir)
    return ir, None


def applies_it_in_one_statement(tree):
    _, plan = tree, step(tree)
    return plan, None


def may_replace_the_tree_first(tree):
    plan = step(tree)
    if not plan:
        tree = None
    return plan, tree


def applies_the_result(tree):
    plan = step(tree)
    return plan, tree


def applies_it_through_a_wrapper(tree):
    return wrapped(tree), tree


def applies_it_to_an_attribute(tree):
    unit = SimpleNamespace(graph=tree)
    plan = step(unit.graph)
    return plan, unit


@pytest.mark.parametrize(
    ("caller", "is_used"),
    [
        (hands_on_the_result, False),
        (rebinds_the_name, False),
        (applies_it_in_one_statement, True),
        (may_replace_the_tree_first, True),
        (applies_the_result, True),
        (applies_it_through_a_wrapper, True),
        (applies_it_to_an_attribute, True),
    ],
)
def test_the_ir_is_used_later_only_where_a_caller_reads_it_again(caller, is_used):
    answer, _ = caller(["x"])
    assert answer is is_used
