"""Counts and widths of slices, on both sides of each multiple of the kernel limit."""

from graphs.hardware import max_kernel_tensors
from passcov.sweep import Space
from passes.pipeline import optimize_graph
from tests.compiler.compiler_checks import assert_device_agrees, kernel_sizes
from tests.compiler.search_spaces import slices_through_a_reshape

LIMIT = max_kernel_tensors(rank=2)

SLICES = Space(
    count=[2, *(times * LIMIT + step for times in (1, 2, 3) for step in (-1, 0, 1)), 140],
    widths=[(1,), (4,), (3, 5), (1, 2, 7), (8, 8, 8, 1)],
).testing("split_large_slice_scatter")


@SLICES.parametrize
def test_slices_fit_in_their_kernels_and_keep_their_values(count, widths):
    graph = slices_through_a_reshape(count, widths)
    compiled = optimize_graph(graph)
    if sizes := kernel_sizes(compiled, "slice_reshape_scatter"):
        assert sizes == tuple(min(LIMIT, count - start) for start in range(0, count, LIMIT))
    assert_device_agrees(graph, compiled)
