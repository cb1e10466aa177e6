"""The demo shows this pass without the last test. The one before it loses a slice too, but checks only numbers."""

import numpy as np
import pytest
from compiler_checks import assert_device_agrees, ops

from passes.pipeline import optimize_graph
from passes.remove_no_ops import remove_no_ops

NO_OPS = {
    "reshape": lambda b, x: b.reshape(x, (3, 3)),
    "broadcast": lambda b, x: b.broadcast(x, (3, 3)),
    "cast": lambda b, x: b.cast(x, "float32"),
    "concat": lambda b, x: b.concat([x]),
    "split": lambda b, x: b.split(x, [3])[0],
    "permute": lambda b, x: b.permute(x, (0, 1)),
}
LOOKALIKES = {
    "reversal": lambda b, x: b.slice(x, np.s_[::-1]),
    "transpose": lambda b, x: b.permute(x, (1, 0)),
    "cast": lambda b, x: b.cast(x, "int32"),
    "split": lambda b, x: b.split(x, [0, 3])[1],
    "neg": lambda b, x: b.neg(x),
}


def last_rows(b, window):
    """A sliding window over a sequence of 4 rows. One that is long enough takes them all."""
    return b.build(b.relu(b.slice(b.input("x", (4, 8)), np.s_[-window:, :])))


@pytest.mark.parametrize("kind", NO_OPS)
def test_removes_an_op_that_changes_nothing(b, kind):
    graph = b.build(b.relu(NO_OPS[kind](b, b.input("x", (3, 3)))))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["relu"]
    assert_device_agrees(graph, compiled)


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_declines_when_only_the_shape_stays_the_same(b, kind):
    graph = b.build(LOOKALIKES[kind](b, b.input("x", (3, 3))))
    assert remove_no_ops(graph) == graph


@pytest.mark.parametrize("window", [2, 9])
def test_sliding_window(b, window):
    graph = last_rows(b, window)
    assert_device_agrees(graph, optimize_graph(graph))


@pytest.mark.parametrize("window", [4, 9])
def test_a_full_window_needs_no_slice(b, window):
    assert ops(optimize_graph(last_rows(b, window))) == ["relu"]
