from compiler_checks import assert_device_agrees, ops

from passes.merge_permutes import merge_permutes
from passes.pipeline import optimize_graph


def test_two_permutes_become_one(b):
    graph = b.build(b.permute(b.permute(b.input("x", (2, 3, 4)), (1, 0, 2)), (0, 2, 1)))
    compiled = optimize_graph(graph)
    assert [node.attrs["order"] for node in compiled.find("permute")] == [(1, 2, 0)]
    assert_device_agrees(graph, compiled)


def test_a_permute_and_its_inverse_vanish(b):
    assert ops(merge_permutes(b.build(b.permute(b.permute(b.input("x", (2, 3, 4)), (1, 2, 0)), (2, 0, 1))))) == []


def test_declines_when_another_op_stands_between(b):
    graph = b.build(b.permute(b.relu(b.permute(b.input("x", (2, 3)), (1, 0))), (1, 0)))
    assert merge_permutes(graph) == graph
