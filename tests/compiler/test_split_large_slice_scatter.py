"""The case that passcov exists for. Both tests look as if they test the pass, and only one does."""

from compiler_checks import assert_device_agrees, kernel_sizes
from scatter_graphs import slice_concat_reshape_concat

from passes.pipeline import optimize_graph


def test_even_slices():
    graph = slice_concat_reshape_concat([4] * 140)
    assert_device_agrees(graph, optimize_graph(graph))


def test_uneven_slices():
    graph = slice_concat_reshape_concat([3, 5] * 70)
    compiled = optimize_graph(graph)
    assert kernel_sizes(compiled, "slice_reshape_scatter") == (39, 39, 39, 23)
    assert_device_agrees(graph, compiled)
