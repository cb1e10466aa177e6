import math

import numpy as np
import pytest
from compiler_checks import assert_identical, sample_inputs
from op_examples import EXAMPLES, example_graph

from graphs import OPS, GraphError, gradient, interpret, parse, to_dot
from graphs.tensors import DTYPES
from passes.pipeline import optimize_graph


def test_every_op_has_an_example():
    assert OPS.keys() - EXAMPLES.keys() == {"input", "constant", "empty"}


@pytest.mark.parametrize("op", EXAMPLES)
def test_results_have_the_inferred_types(op):
    if op == "polygamma":
        pytest.importorskip("scipy")
    for dtype in DTYPES:
        try:
            graph = example_graph(op, dtype)
        except GraphError as error:
            assert f"not {dtype}" in str(error)
            continue
        results = interpret(graph, sample_inputs(graph))
        assert [(result.dtype.name, result.shape) for result in results] == [value.type for value in graph.outputs]


@pytest.mark.parametrize(
    ("op", "attrs", "x", "expected"),
    [
        ("softsign", {}, -3.0, -0.75),
        ("sigmoid", {}, math.log(3), 0.75),
        ("swish", {}, math.log(3), 0.75 * math.log(3)),
        ("tan", {}, math.pi / 4, 1.0),
        ("polygamma", {"order": 1}, 1.0, math.pi**2 / 6),
    ],
)
def test_functions_have_their_known_values(b, op, attrs, x, expected):
    if op == "polygamma":
        pytest.importorskip("scipy")
    assert interpret(b.build(b.op(op, b.constant(x), **attrs)), {})[0] == pytest.approx(expected, rel=1e-12)


def test_signbit_sees_the_sign_of_zero_but_not_of_nan(b):
    graph = b.build(b.op("signbit", b.input("x", (4,), "float64")))
    (result,) = interpret(graph, {"x": np.array([0.0, -0.0, -np.inf, -np.nan])})
    assert result.tolist() == [False, True, True, False]


def test_a_scatter_writes_only_its_window():
    graph = example_graph("slice_reshape_scatter", "int64")
    (result,) = interpret(graph, {"x0": np.zeros((2, 5), "int64"), "x1": np.array([[1], [2], [3]])})
    assert_identical(result, np.array([[0, 0, 1, 0, 0], [0, 2, 0, 3, 0]]))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({}, "no array was given"), ({"x": np.zeros(2)}, r"takes float32\[2\], not float64\[2\]")],
)
def test_a_missing_or_mistyped_input_is_named(b, inputs, message):
    with pytest.raises(GraphError, match=rf"%x \(input\): {message}"):
        interpret(b.build(b.input("x", (2,))), inputs)


def test_nothing_recurses_on_the_depth_of_a_graph(b):
    x = y = b.input("x", (1,), "float64")
    for _ in range(550):
        y = b.slice(b.add(y, x), np.s_[::-1])
    graph = b.build(y)
    assert interpret(optimize_graph(parse(str(graph))), {"x": np.ones(1)})[0] == 551
    assert len(gradient(graph).outputs) == 1
    assert to_dot(graph).count("->") > 1100
