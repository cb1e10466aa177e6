"""Backward graphs over the layouts of their input, and the ways in which a gradient gets into its buffer."""

import numpy as np

from graphs import Builder, Device, gradient, interpret
from passcov.sweep import Space
from passes.pipeline import optimize_graph
from tests.compiler.compiler_checks import TOLERANCE, sample_inputs

ROWS, COLUMNS = 6, 40

OPS = {
    **{op: lambda b, x, op=op: b.op(op, x) for op in ("relu", "sigmoid", "softsign", "swish")},
    "square": lambda b, x: b.mul(x, x),
    "matmul": lambda b, x: b.matmul(x, b.permute(x, (1, 0))),
    "sum": lambda b, x: b.sum(x, [1]),
}
# The shape in which the input is stored, and the view that makes it ROWS by COLUMNS.
LAYOUTS = {
    "row_major": ((ROWS, COLUMNS), lambda b, x: x),
    "column_major": ((COLUMNS, ROWS), lambda b, x: b.permute(x, (1, 0))),
    "flat": ((ROWS * COLUMNS,), lambda b, x: b.reshape(x, (ROWS, COLUMNS))),
    "strided": ((ROWS, 2 * COLUMNS), lambda b, x: b.slice(x, np.s_[:, ::2])),
    "broadcast": ((1, COLUMNS), lambda b, x: b.broadcast(x, (ROWS, COLUMNS))),
}
# What follows the op, so that the backward graph has a kernel which writes in this mode.
USES = {
    "write": lambda b, y: [y],
    "add_to": lambda b, y: [b.slice(y, np.s_[::2]), b.slice(y, np.s_[1:])],
    "in_place": lambda b, y: [b.slice(b.neg(y), np.s_[1:])],
}

BACKWARD = Space(op=OPS, layout=LAYOUTS, mode=list(USES), dtype=["float16", "float32", "float64"]).testing(
    "plan_memory"
)


def backward_graph(op, layout, mode, dtype):
    b = Builder()
    shape, view = layout
    y = op(b, view(b, b.input("x", shape, dtype)))
    return gradient(b.build(*USES[mode](b, b.reshape(y, (y.type.size // 2, 2)))))


@BACKWARD.parametrize
def test_a_compiled_gradient_is_close_to_the_exact_one(op, layout, mode, dtype):
    graph = backward_graph(op, layout, mode, dtype)
    compiled = optimize_graph(graph)
    assert mode in {node.storage.mode for node in compiled.nodes if node.storage}
    inputs = sample_inputs(graph)
    (actual,) = Device().run(compiled, inputs).outputs

    exact = backward_graph(op, layout, mode, "float64")
    (expected,) = interpret(exact, {name: array.astype("float64") for name, array in inputs.items()})
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=4 * TOLERANCE[dtype] * np.abs(expected).max(initial=1))
