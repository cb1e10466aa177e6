import pytest
from compiler_checks import assert_device_agrees, ops

from graphs.ops_fused import MAX_STEPS
from passes.fuse_matmul_epilogue import fuse_matmul_epilogue
from passes.pipeline import optimize_graph


def product(b, dtype="float32"):
    return b.matmul(b.input("x", (2, 3), dtype), b.input("w", (3, 4), dtype))


def test_bias_and_activation_join_the_matmul(b):
    graph = b.build(b.relu(b.sub(b.input("bias", (4,)), product(b))))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["fused_matmul"]
    assert len(assert_device_agrees(graph, compiled).launches) == 1


def test_only_one_of_two_products_is_fused(b):
    graph = b.build(b.add(product(b), b.matmul(b.input("y", (2, 5)), b.input("v", (5, 4)))))
    fused = fuse_matmul_epilogue(graph)
    assert ops(fused) == ["matmul", "fused_matmul"]
    assert_device_agrees(graph, fused)


def test_declines_when_the_kernel_is_full(b):
    y = product(b)
    for _ in range(MAX_STEPS):
        y = b.neg(y)
    assert ops(fuse_matmul_epilogue(b.build(y))) == ["fused_matmul", "neg"]


def test_declines_when_the_product_has_a_second_user(b):
    y = product(b)
    graph = b.build(b.relu(y), y)
    assert fuse_matmul_epilogue(graph) == graph


def test_declines_when_the_product_is_broadcast(b):
    graph = b.build(b.add(product(b), b.input("batch", (5, 2, 4))))
    assert fuse_matmul_epilogue(graph) == graph


def test_declines_when_the_next_op_is_not_elementwise(b):
    graph = b.build(b.reshape(product(b), (2, 4)))
    assert fuse_matmul_epilogue(graph) == graph


def test_declines_when_the_first_op_is_no_matmul(b):
    graph = b.build(b.relu(b.neg(b.input("x", (2, 2)))))
    assert fuse_matmul_epilogue(graph) == graph


@pytest.mark.parametrize(("dtype", "op"), [("int32", "relu"), ("float64", "tan")])
def test_declines_when_either_op_must_run_on_the_host(b, dtype, op):
    graph = b.build(b.op(op, product(b, dtype)))
    assert fuse_matmul_epilogue(graph) == graph
