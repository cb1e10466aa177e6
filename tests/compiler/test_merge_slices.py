import numpy as np
import pytest
from compiler_checks import assert_device_agrees, ops

from passes.merge_slices import merge_slices
from passes.pipeline import optimize_graph


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.s_[2:9], np.s_[::2]),
        (np.s_[:4], np.s_[::-1]),
        (np.s_[::-2], np.s_[1:99]),
        (np.s_[::-1], np.s_[99:]),
        (np.s_[-99:-1], np.s_[-2::-3]),
    ],
    ids=str,
)
def test_two_slices_become_one(b, first, second):
    graph = b.build(b.slice(b.slice(b.input("x", (10,)), first), second))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["slice"]
    assert_device_agrees(graph, compiled)


def test_two_reversals_vanish(b):
    assert ops(merge_slices(b.build(b.slice(b.slice(b.input("x", (5,)), np.s_[::-1]), np.s_[::-1])))) == []


def test_declines_when_another_op_stands_between(b):
    graph = b.build(b.slice(b.relu(b.slice(b.input("x", (5,)), np.s_[1:])), np.s_[1:]))
    assert merge_slices(graph) == graph
