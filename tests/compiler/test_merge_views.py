import pytest
from compiler_checks import assert_device_agrees, ops

from passes.merge_views import merge_views
from passes.pipeline import optimize_graph


@pytest.mark.parametrize(("op", "shapes"), [("reshape", [(6,), (3, 2)]), ("broadcast", [(4, 2, 3), (5, 4, 2, 3)])])
def test_two_views_become_one(b, op, shapes):
    graph = b.build(b.op(op, b.op(op, b.input("x", (2, 3)), shape=shapes[0]), shape=shapes[1]))
    compiled = optimize_graph(graph)
    assert ops(compiled) == [op]
    assert_device_agrees(graph, compiled)


def test_a_reshape_and_its_inverse_vanish(b):
    assert ops(merge_views(b.build(b.reshape(b.reshape(b.input("x", (2, 3)), (6,)), (2, 3))))) == []


def test_declines_when_the_two_are_not_the_same_view(b):
    x = b.input("x", (2, 3))
    graph = b.build(b.reshape(b.broadcast(x, (2, 2, 3)), (12,)), b.neg(b.neg(x)))
    assert merge_views(graph) == graph
