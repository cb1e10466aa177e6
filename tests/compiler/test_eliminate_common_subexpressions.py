from compiler_checks import assert_device_agrees, ops

from graphs import TensorType
from passes.eliminate_common_subexpressions import eliminate_common_subexpressions
from passes.pipeline import optimize_graph


def test_a_repeated_chain_is_computed_once(b):
    x = b.input("x", (2, 3))
    graph = b.build(*(b.sum(b.mul(x, b.constant(2, "float32")), [0]) for _ in range(2)))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["mul", "sum"]
    assert_device_agrees(graph, compiled)


def test_declines_when_attributes_or_the_order_of_operands_differ(b):
    x, y = b.input("x", (3, 3)), b.input("y", (3, 3))
    graph = b.build(b.sum(x, [0]), b.sum(x, [1]), b.sub(x, y), b.sub(y, x))
    assert eliminate_common_subexpressions(graph) == graph


def test_declines_when_the_nodes_are_memory_to_be_filled(b):
    graph = b.build(*(b.op("empty", type=TensorType("int32", (2,))) for _ in range(2)))
    assert eliminate_common_subexpressions(graph) == graph


def test_leaves_a_compiled_graph_in_its_buffers(b):
    compiled = optimize_graph(b.build(b.relu(b.input("x", (2,)))))
    assert eliminate_common_subexpressions(compiled) == compiled
