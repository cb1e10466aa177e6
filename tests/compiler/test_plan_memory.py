from dataclasses import replace

import numpy as np
import pytest
from compiler_checks import assert_device_agrees, sample_inputs

from graphs import Device, Graph, Mode, Storage, TensorType, interpret
from passes.pipeline import optimize_graph
from passes.plan_memory import plan_memory


def plan(graph):
    return [(node.storage.mode, *node.storage.buffers) for node in graph.nodes if node.storage]


def checked_plan(graph):
    planned = plan_memory(graph)
    assert_device_agrees(graph, planned)
    return plan(planned)


def flipped(b, x):
    return b.permute(x, (1, 0))


def test_a_chain_takes_turns_in_two_buffers(b):
    x = w = b.input("w", (4, 4))
    for _ in range(4):
        x = b.matmul(x, w)
    graph = b.build(x)
    compiled = optimize_graph(graph)
    assert plan(compiled) == [("write", 0), ("write", 1), ("write", 0), ("write", 1)]
    assert assert_device_agrees(graph, compiled).memory_bytes == 2 * 64


def test_an_elementwise_op_overwrites_an_operand_that_is_not_read_again(b):
    assert checked_plan(b.build(b.relu(b.neg(b.input("x", (3,)))))) == [("write", 0), ("in_place", 0)]


def test_a_scatter_fills_its_destination_in_place(b):
    empty = b.op("empty", type=TensorType("float32", (3,)))
    graph = b.build(b.op("concat_into", empty, b.input("x", (3,)), axis=0, offset=0))
    assert checked_plan(graph) == [("write", 0), ("in_place", 0)]


def test_a_scatter_never_overwrites_a_piece(b):
    x = b.input("x", (3,))
    piece = b.neg(x)
    graph = b.build(b.op("concat_into", x, piece, axis=0, offset=0))
    assert checked_plan(graph) == [("write", 0), ("write", 1)]


def test_terms_are_added_to_one_buffer_without_a_launch_for_the_add(b):
    first, second = (flipped(b, b.input(name, (2, 2))) for name in "xy")
    graph = b.build(b.add(b.add(second, first), flipped(b, b.input("z", (2, 2)))))
    planned = plan_memory(graph)
    assert plan(planned) == [("write", 0), ("add_to", 0), ("added", 0), ("add_to", 0), ("added", 0)]
    assert len(assert_device_agrees(graph, planned).launches) == 3


def test_the_buffer_of_an_unused_output_is_free_at_once(b):
    _, tail = b.split(b.input("x", (2, 2)), [1, 1])
    assert checked_plan(b.build(flipped(b, tail))) == [("write", 0, 1), ("write", 0)]


def test_declines_to_overwrite_an_input_an_output_or_another_type(b):
    negated = b.neg(b.input("x", (3,)))
    graph = b.build(negated, b.cast(b.relu(negated), "int32"))
    assert checked_plan(graph) == [("write", 0), ("write", 1), ("write", 2)]


@pytest.mark.parametrize(
    "terms",
    [
        pytest.param(lambda b, x: [x, b.neg(b.input("y", (2,)))], id="the earlier term is an input"),
        pytest.param(lambda b, x: [b.neg(x), b.input("y", (2,))], id="the later term is an input"),
        pytest.param(lambda b, x: [b.sum(x, [0]), b.neg(x)], id="a term is broadcast"),
        pytest.param(lambda b, x: [y := b.neg(x), b.relu(y)], id="a term is read again"),
        pytest.param(lambda b, x: b.split(x, [1, 1])[::-1], id="the later term has a sibling"),
    ],
)
def test_declines_to_add_to_a_buffer_when(b, terms):
    graph = b.build(b.add(*terms(b, b.input("x", (2,)))))
    assert Mode.ADD_TO not in [mode for mode, *_ in checked_plan(graph)]


def test_declines_to_add_to_a_buffer_when_the_later_term_is_itself_left_out(b):
    x, y, z = (b.neg(b.input(name, (2,))) for name in "xyz")
    graph = b.build(b.add(x, b.add(y, z)))
    assert checked_plan(graph) == [("write", 0), ("write", 1), ("add_to", 1), ("added", 1), ("in_place", 0)]


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param([("write", 0), ("write", 0), ("write", 1)], id="writing over an operand"),
        pytest.param([("write", 0), ("in_place", 0), ("write", 1)], id="overwriting what is read later"),
        pytest.param([("write", 0), ("add_to", 1), ("write", 2)], id="adding to garbage"),
        pytest.param([("write", 0), ("write", 1), ("added", 1)], id="leaving out an add"),
    ],
)
def test_a_wrong_plan_gives_a_wrong_number(b, wrong):
    negated = b.neg(b.input("x", (8,)))
    graph = b.build(b.add(negated, b.relu(negated)))
    source, *computed = graph.nodes
    nodes = [replace(n, storage=Storage((i,), Mode(mode))) for n, (mode, i) in zip(computed, wrong, strict=True)]
    inputs = sample_inputs(graph)
    (result,) = Device().run(Graph((source, *nodes), graph.outputs), inputs).outputs
    assert not np.allclose(result, interpret(graph, inputs)[0])
