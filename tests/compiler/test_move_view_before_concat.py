import pytest
from compiler_checks import assert_device_agrees, kernel_sizes, ops

from passes.move_view_before_concat import move_view_before_concat
from passes.pipeline import optimize_graph


def two_concats(b, widths=(4, 4), shape=(2, 4, 2), axis=1, also_return=()):
    inner = b.concat([b.input(f"x{i}", (2, width)) for i, width in enumerate(widths)], axis=1)
    view = b.reshape(inner, shape)
    values = {"inner": inner, "view": view}
    return b.build(b.concat([view, b.input("tail", shape)], axis), *(values[name] for name in also_return))


def test_two_concats_become_one(b):
    graph = two_concats(b)
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["reshape", "reshape", "concat"]
    assert kernel_sizes(compiled, "concat") == (3,)
    assert_device_agrees(graph, compiled)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"widths": (2, 6)}, id="the parts are uneven"),
        pytest.param({"axis": 2}, id="the parts would interleave"),
        pytest.param({"shape": (2, 1, 8)}, id="the axis does not divide"),
        pytest.param({"also_return": ["inner"]}, id="the inner concat is shared"),
        pytest.param({"also_return": ["view"]}, id="the reshape is shared"),
    ],
)
def test_declines_when(b, change):
    graph = two_concats(b, **change)
    assert move_view_before_concat(graph) == graph


def test_declines_when_the_op_between_is_no_reshape(b):
    x = b.input("x", (2, 4))
    graph = b.build(b.concat([b.relu(b.concat([x, x])), x]))
    assert move_view_before_concat(graph) == graph


def test_declines_when_the_reshape_is_not_of_a_concat(b):
    x = b.input("x", (2, 4))
    graph = b.build(b.concat([b.reshape(b.relu(x), (8,)), b.input("y", (3,))]))
    assert move_view_before_concat(graph) == graph


def test_leaves_a_concat_that_it_cannot_improve_in_its_buffer(b):
    compiled = optimize_graph(two_concats(b, widths=(2, 6)))
    assert move_view_before_concat(compiled) == compiled
