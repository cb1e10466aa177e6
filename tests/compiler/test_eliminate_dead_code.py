from compiler_checks import assert_device_agrees, ops

from passes.eliminate_dead_code import eliminate_dead_code
from passes.pipeline import optimize_graph


def test_removes_what_no_output_depends_on(b):
    x = b.input("x", (2, 3))
    b.sum(b.neg(x), [0])
    graph = b.build(b.relu(x))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["relu"]
    assert_device_agrees(graph, compiled)


def test_keeps_an_unused_input_and_a_split_that_is_partly_used(b):
    b.input("unused", (1,))
    graph = b.build(b.split(b.input("x", (4,)), [1, 3])[1])
    assert eliminate_dead_code(graph) == graph


def test_leaves_a_compiled_graph_in_its_buffers(b):
    compiled = optimize_graph(b.build(b.relu(b.input("x", (2,)))))
    assert eliminate_dead_code(compiled) == compiled
