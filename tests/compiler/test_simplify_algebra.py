import numpy as np
import pytest
from compiler_checks import assert_device_agrees, ops

from passes.pipeline import optimize_graph
from passes.simplify_algebra import simplify_algebra

AWKWARD = {"x": np.array([np.nan, np.inf, -0.0, 0.0, -1.5], "float32")}


def with_constant(b, op, element, side, dtype="float32"):
    operands = [b.input("x", (5,), dtype)]
    operands.insert(side, b.constant(element, dtype))
    return b.build(b.op(op, *operands))


@pytest.mark.parametrize(
    ("op", "element", "side"), [("mul", 1, 0), ("mul", 1, 1), ("div", 1, 1), ("add", -0.0, 0), ("sub", 0.0, 1)]
)
def test_drops_an_operand_that_changes_nothing(b, op, element, side):
    graph = with_constant(b, op, element, side)
    compiled = optimize_graph(graph)
    assert ops(compiled) == []
    assert_device_agrees(graph, compiled, AWKWARD)


@pytest.mark.parametrize(
    ("op", "element", "side"),
    [("add", 0.0, 1), ("sub", -0.0, 1), ("sub", 0.0, 0), ("div", 1, 0), ("mul", 0, 1), ("mul", [1, 1, 1, 1, 2], 1)],
)
def test_declines_when_the_constant_changes_some_bit(b, op, element, side):
    graph = with_constant(b, op, element, side)
    assert simplify_algebra(graph) == graph


def test_a_neutral_operand_still_broadcasts(b):
    graph = b.build(b.mul(b.input("x", (3,)), b.broadcast(b.constant(1, "float32"), (2, 3))))
    simplified = simplify_algebra(graph)
    assert ops(simplified) == ["broadcast"]
    assert_device_agrees(graph, simplified)


def test_an_integer_times_zero_is_zero(b):
    graph = with_constant(b, "mul", 0, 1, "int32")
    simplified = simplify_algebra(graph)
    assert ops(simplified) == ["broadcast"]
    assert_device_agrees(graph, simplified)


@pytest.mark.parametrize(("op", "element"), [("maximum", 0), ("mul", 2)])
def test_declines_when_an_integer_is_not_multiplied_by_zero(b, op, element):
    graph = with_constant(b, op, element, 1, "int32")
    assert simplify_algebra(graph) == graph


@pytest.mark.parametrize(
    ("inner", "outer", "left"),
    [("neg", "neg", []), ("relu", "relu", ["relu"]), ("neg", "relu", ["neg", "relu"]), ("tan", "tan", ["tan", "tan"])],
)
def test_only_neg_and_relu_need_no_repeating(b, inner, outer, left):
    graph = b.build(b.op(outer, b.op(inner, b.input("x", (5,)))))
    simplified = simplify_algebra(graph)
    assert ops(simplified) == left
    assert_device_agrees(graph, simplified, AWKWARD)


@pytest.mark.parametrize(
    ("dtypes", "casts"),
    [
        (("float16", "float32", "float16"), 0),
        (("int32", "float64", "float32"), 1),
        (("float32", "float16", "float32"), 2),
        (("int64", "float64", "int64"), 2),
        (("int32", "float32", "int32"), 2),
    ],
)
def test_skips_a_cast_only_if_it_loses_nothing(b, dtypes, casts):
    graph = b.build(b.cast(b.cast(b.input("x", (5,), dtypes[0]), dtypes[1]), dtypes[2]))
    simplified = simplify_algebra(graph)
    assert ops(simplified) == ["cast"] * casts
    assert_device_agrees(graph, simplified)


def test_declines_when_only_one_of_two_ops_is_a_cast(b):
    flags = b.input("flags", (5,), "bool")
    graph = b.build(b.cast(b.reshape(flags, (5, 1)), "int32"), b.neg(b.cast(flags, "int32")))
    assert simplify_algebra(graph) == graph


def test_an_elementwise_op_broadcasts_by_itself(b):
    graph = b.build(b.add(b.broadcast(b.input("row", (3,)), (2, 3)), b.input("x", (2, 3))))
    simplified = simplify_algebra(graph)
    assert ops(simplified) == ["add"]
    assert_device_agrees(graph, simplified)


def test_declines_when_the_broadcast_is_needed(b):
    wide = b.broadcast(b.input("row", (3,)), (3, 3))
    graph = b.build(b.relu(wide), b.matmul(wide, b.input("x", (3, 3))))
    assert simplify_algebra(graph) == graph


def test_leaves_a_compiled_graph_in_its_buffers(b):
    compiled = optimize_graph(b.build(b.relu(b.input("x", (2,)))))
    assert simplify_algebra(compiled) == compiled
