import numpy as np
import pytest
from compiler_checks import assert_device_agrees, assert_identical, sample_inputs
from op_examples import DIFFERENTIABLE, EXAMPLES, example_graph

from graphs import GraphError, gradient, interpret
from graphs.ops_fused import FUSED_OPS
from graphs.ops_scatter import SCATTER_OPS
from passes.pipeline import optimize_graph


def assert_matches_finite_differences(graph, step=1e-6):
    backward = gradient(graph)
    inputs = sample_inputs(backward)
    seeds = [inputs[value.name] for value in backward.inputs[len(graph.inputs) :]]
    rng = np.random.default_rng(1)

    def loss(name, change):
        outputs = interpret(graph, inputs | {name: inputs[name] + change})
        return sum(np.sum(output * seed) for output, seed in zip(outputs, seeds, strict=True))

    floats = [value for value in graph.inputs if value.dtype == "float64"]
    for value, computed in zip(floats, interpret(backward, inputs), strict=True):
        assert (computed.shape, computed.dtype) == (value.shape, value.dtype)
        for direction in rng.normal(size=(3, *value.shape)):
            slope = (loss(value.name, step * direction) - loss(value.name, -step * direction)) / (2 * step)
            assert np.sum(computed * direction) == pytest.approx(slope, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_the_gradient_of_each_op_matches_finite_differences(op):
    if op == "polygamma":
        pytest.importorskip("scipy")
    assert_matches_finite_differences(example_graph(op, "float64"))


def test_only_comparisons_and_the_ops_that_passes_make_have_no_gradient():
    assert EXAMPLES.keys() - set(DIFFERENTIABLE) == {"greater", "signbit", *FUSED_OPS, *SCATTER_OPS}


def small_network(b):
    x, w = b.input("x", (2, 3), "float64"), b.input("w", (3, 3), "float64")
    hidden = b.op("swish", b.matmul(x, w))
    head, _ = b.split(b.mul(hidden, hidden), [1, 2], axis=1)
    return b.build(b.add(head, x), hidden, hidden)


def test_gradients_add_up_over_every_use(b):
    assert_matches_finite_differences(small_network(b))


def test_a_backward_graph_has_a_gradient_too(b):
    assert_matches_finite_differences(gradient(small_network(b)))


def test_a_backward_graph_goes_through_the_same_passes(b):
    backward = gradient(small_network(b))
    assert_device_agrees(backward, optimize_graph(backward))


def test_no_gradient_flows_through_integers(b):
    x, counts = b.input("x", (2,)), b.input("counts", (2,), "int32")
    backward = gradient(b.build(counts, b.cast(b.add(b.cast(x, "int32"), counts), "float32")))
    assert [value.name for value in backward.inputs] == ["x", "counts", "grad.1"]
    (result,) = interpret(backward, sample_inputs(backward))
    assert_identical(result, np.zeros(2, "float32"))


def test_a_gradient_has_the_dtype_of_its_input(b):
    assert gradient(b.build(b.cast(b.input("x", (2,), "float16"), "float64"))).outputs[0].dtype == "float16"


def test_a_fused_op_is_refused_with_advice():
    with pytest.raises(GraphError, match=r"\(fused_matmul\): has no gradient; take the gradient first"):
        gradient(example_graph("fused_matmul"))
