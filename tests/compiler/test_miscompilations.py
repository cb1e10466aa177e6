"""Rewrites that real compilers got wrong. Each is held against plain NumPy, not against the interpreter."""

import numpy as np
from compiler_checks import assert_identical

from graphs import Device
from passes.pipeline import optimize_graph


def run(graph, **inputs):
    return Device().run(optimize_graph(graph), inputs).outputs


def test_a_negative_step_runs_to_an_end_before_the_start(b):
    x = b.input("x", (2,), "int64")
    once, twice = b.slice(x, np.s_[0:-3:-1]), b.slice(b.slice(x, np.s_[:1]), np.s_[0:-3:-1])
    for result in run(b.build(once, twice), x=np.array([0, 2])):
        assert_identical(result, np.array([0]))


def test_the_parts_of_a_split_are_joined_in_the_order_given(b):
    first, second, third = b.split(b.input("x", (7,), "int64"), [2, 2, 3])
    (result,) = run(b.build(b.concat([second, first, third])), x=np.arange(7))
    assert_identical(result, np.array([2, 3, 0, 1, 4, 5, 6]))


def test_the_end_of_a_slice_is_clamped(b):
    x = b.input("x", (3,), "int64")
    doubled = b.concat([x, b.slice(x, np.s_[:5])])
    (result,) = run(b.build(b.concat([doubled, b.slice(doubled, np.s_[:-3])])), x=np.arange(3))
    assert_identical(result, np.tile(np.arange(3), 3))


def test_permutes_compose_in_order(b):
    x = np.arange(27).reshape(3, 3, 3)
    (result,) = run(b.build(b.permute(b.permute(b.input("x", x.shape, "int64"), [1, 0, 2]), [0, 2, 1])), x=x)
    assert_identical(result, x.transpose(1, 2, 0))


def test_an_identity_permute_before_a_matmul_is_no_transpose(b):
    x, w = np.arange(8.0).reshape(2, 2, 2)
    same = b.permute(b.input("x", (2, 2), "float64"), [0, 1])
    (result,) = run(b.build(b.matmul(same, b.input("w", (2, 2), "float64"))), x=x, w=w)
    assert_identical(result, x @ w)


def test_the_two_zeros_are_kept_apart(b):
    positive, negative = run(b.build(b.constant(0.0), b.constant(-0.0)))
    assert_identical(positive, np.array(0.0))
    assert_identical(negative, np.array(-0.0))


def test_a_float_times_zero_is_not_always_zero(b):
    x = np.array([np.nan, np.inf, -1])
    products = [b.mul(operand, b.constant(0.0)) for operand in (b.input("x", (3,), "float64"), b.constant(x))]
    for result in run(b.build(*products), x=x):
        assert_identical(result, np.array([np.nan, np.nan, -0.0]))


def test_a_narrowing_cast_in_the_middle_stays(b):
    (result,) = run(b.build(b.cast(b.cast(b.input("x", (), "int64"), "bool"), "int32")), x=np.array(-1))
    assert_identical(result, np.array(1, "int32"))


def test_a_broadcast_that_decides_the_shape_stays(b):
    s, w = np.ones(1), np.arange(5.0).reshape(1, 5)
    total = b.add(b.broadcast(b.input("s", (1,), "float64"), (4, 5)), b.input("w", (1, 5), "float64"))
    assert_identical(run(b.build(total), s=s, w=w)[0], np.broadcast_to(s, (4, 5)) + w)


def test_an_output_shares_no_memory_with_an_input_or_another_output(b):
    x = np.arange(3.0)
    same = b.mul(b.input("x", (3,), "float64"), b.constant(1.0))
    first, second = run(b.build(same, same), x=x)
    assert_identical(first, x)
    assert not np.shares_memory(first, x)
    assert not np.shares_memory(first, second)


def test_a_fusable_intermediate_serves_its_second_user(b):
    x = np.array([[1.0, -2.0], [3.0, -4.0]])
    operand = b.input("x", (2, 2), "float64")
    product = b.matmul(operand, operand)
    shifted = b.add(product, operand)
    results = run(b.build(b.relu(shifted), b.neg(shifted), b.neg(product)), x=x)
    for result, expected in zip(results, [np.maximum(x @ x + x, 0), -(x @ x + x), -(x @ x)], strict=True):
        assert_identical(result, expected)
