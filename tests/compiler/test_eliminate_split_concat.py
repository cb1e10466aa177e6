import pytest
from compiler_checks import assert_device_agrees, kernel_sizes, ops

from passes.eliminate_split_concat import eliminate_split_concat
from passes.pipeline import optimize_graph


def test_a_concat_that_undoes_a_split_vanishes(b):
    graph = b.build(b.relu(b.concat(b.split(b.input("x", (7,)), [2, 2, 3]))))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["relu"]
    assert_device_agrees(graph, compiled)


def test_a_split_that_undoes_a_concat_vanishes(b):
    graph = b.build(*b.split(b.concat([b.input("x", (2,)), b.input("y", (3,))]), [2, 3]))
    compiled = optimize_graph(graph)
    assert ops(compiled) == []
    assert_device_agrees(graph, compiled)


def test_rejoins_the_parts_among_other_operands(b):
    x, y = b.input("x", (5,)), b.input("y", (1,))
    graph = b.build(b.concat([y, *b.split(x, [2, 3]), y]))
    rejoined = eliminate_split_concat(graph)
    assert (ops(rejoined), kernel_sizes(rejoined, "concat")) == (["concat"], (3,))
    assert_device_agrees(graph, rejoined)


def test_rejoining_everything_leaves_no_concat(b):
    assert ops(eliminate_split_concat(b.build(b.concat(b.split(b.input("x", (5,)), [2, 3]))))) == []


@pytest.mark.parametrize(
    ("order", "axis"),
    [
        pytest.param([1, 0, 2], 0, id="the order differs"),
        pytest.param([1, 2], 0, id="a part is missing"),
        pytest.param([0, 1, 2], 1, id="the axis differs"),
    ],
)
def test_declines_when(b, order, axis):
    parts = b.split(b.input("x", (6, 2)), [2, 2, 2])
    graph = b.build(b.concat([parts[i] for i in order], axis))
    assert eliminate_split_concat(graph) == graph


def test_declines_when_the_split_cuts_elsewhere(b):
    graph = b.build(*b.split(b.concat([b.input("x", (2,)), b.input("y", (3,))]), [3, 2]))
    assert eliminate_split_concat(graph) == graph


def test_declines_when_either_end_is_another_op(b):
    x = b.input("x", (4,))
    graph = b.build(b.add(*b.split(x, [2, 2])), *b.split(b.neg(x), [4]), b.neg(b.concat([x])))
    assert eliminate_split_concat(graph) == graph


def test_leaves_a_compiled_graph_in_its_buffers(b):
    compiled = optimize_graph(b.build(b.concat([b.input("x", (2,)), b.input("y", (3,))])))
    assert eliminate_split_concat(compiled) == compiled
