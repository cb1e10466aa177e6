import numpy as np
from compiler_checks import assert_device_agrees, ops

from passes.fold_constants import MAX_FOLDED_ELEMENTS, fold_constants
from passes.pipeline import optimize_graph


def test_folds_a_sum(b):
    graph = b.build(b.sum(b.add(b.constant([1, 2], "int32"), b.constant(3, "int32")), [0]))
    compiled = optimize_graph(graph)
    assert ops(compiled) == []
    assert [str(node.attrs["value"]) for node in compiled.nodes] == ["int32[]{9}"]
    assert_device_agrees(graph, compiled)


def test_folds_each_output_of_a_split(b):
    graph = b.build(*b.split(b.constant([np.nan, -0.0, np.inf], "float16"), [1, 2]))
    folded = fold_constants(graph)
    assert ops(folded) == []
    assert_device_agrees(graph, folded)


def test_folds_a_result_of_the_largest_size(b):
    assert ops(fold_constants(b.build(b.broadcast(b.constant(1.0), [MAX_FOLDED_ELEMENTS])))) == []


def test_declines_when_the_result_is_larger(b):
    graph = b.build(b.broadcast(b.constant(1.0), [MAX_FOLDED_ELEMENTS + 1]))
    assert fold_constants(graph) == graph


def test_declines_when_an_operand_is_not_constant(b):
    graph = b.build(b.add(b.input("x", (2,)), b.constant(1, "float32")))
    assert fold_constants(graph) == graph
