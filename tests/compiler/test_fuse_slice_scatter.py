import numpy as np
from compiler_checks import assert_device_agrees, ops
from scatter_graphs import joined_slices

from passes.fuse_slice_scatter import fuse_slice_scatter
from passes.pipeline import optimize_graph


def test_slices_and_their_concat_become_one_kernel(b):
    graph = b.build(joined_slices(b, [1, 2, 3]))
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["slice_scatter"]
    assert len(assert_device_agrees(graph, compiled).launches) == 1


def test_keeps_a_slice_that_has_a_second_user(b):
    x = b.input("x", (6,))
    head = b.slice(x, np.s_[:2])
    graph = b.build(b.concat([b.slice(x, np.s_[::-2]), head]), head)
    fused = fuse_slice_scatter(graph)
    assert ops(fused) == ["slice", "slice_scatter"]
    assert_device_agrees(graph, fused)


def test_declines_when_a_part_is_no_slice(b):
    x = b.input("x", (6,))
    graph = b.build(b.concat([b.slice(x, np.s_[:2]), x]))
    assert fuse_slice_scatter(graph) == graph
