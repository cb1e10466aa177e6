import pytest
from compiler_checks import assert_device_agrees, kernel_sizes, ops

from graphs.ops_fused import MAX_STEPS
from passes.fuse_elementwise import fuse_elementwise
from passes.pipeline import optimize_graph


def test_a_tree_of_elementwise_ops_becomes_one_kernel(b):
    x, y, row = b.input("x", (2, 3)), b.input("y", (2, 3)), b.input("row", (3,))
    graph = b.build(b.cast(b.sub(b.mul(x, row), b.div(y, x)), "float16"))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["fused_elementwise"]
    assert kernel_sizes(compiled, "fused_elementwise") == (3,)
    assert len(assert_device_agrees(graph, compiled).launches) == 1


@pytest.mark.parametrize(("length", "kernels"), [(MAX_STEPS, 1), (MAX_STEPS + 1, 2)])
def test_a_kernel_has_a_limited_number_of_steps(b, length, kernels):
    x = b.input("x", (2,))
    for _ in range(length):
        x = b.neg(x)
    assert len(ops(fuse_elementwise(b.build(x)))) == kernels


@pytest.mark.parametrize(("count", "kernels"), [(12, 1), (13, 2)])
def test_a_kernel_has_a_limited_number_of_operands(b, count, kernels):
    shape = (1,) * 16  # At this rank an operand takes 328 bytes of parameters.
    total = b.input("x", shape)
    for i in range(count - 1):
        total = b.add(total, b.input(f"x{i}", shape))
    graph = b.build(total)
    assert len(assert_device_agrees(graph, fuse_elementwise(graph)).launches) == kernels


def test_declines_when_the_intermediate_has_a_second_user(b):
    negated = b.neg(b.input("x", (2,)))
    graph = b.build(b.relu(negated), negated)
    assert fuse_elementwise(graph) == graph


def test_declines_when_the_intermediate_is_broadcast(b):
    graph = b.build(b.add(b.neg(b.input("row", (3,))), b.input("x", (2, 3))))
    assert fuse_elementwise(graph) == graph


def test_declines_when_an_op_is_not_elementwise(b):
    graph = b.build(b.neg(b.permute(b.neg(b.input("x", (2, 2))), (1, 0))))
    assert fuse_elementwise(graph) == graph


def test_declines_when_an_op_must_run_on_the_host(b):
    graph = b.build(b.neg(b.op("tan", b.neg(b.input("x", (2,), "float64")))))
    assert fuse_elementwise(graph) == graph
