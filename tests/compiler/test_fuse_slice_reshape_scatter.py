import numpy as np
import pytest
from compiler_checks import assert_device_agrees, ops
from scatter_graphs import joined_slices, slice_concat_reshape_concat

from passes.fuse_slice_reshape_scatter import fuse_slice_reshape_scatter
from passes.pipeline import optimize_graph


def test_six_kernels_become_two():
    graph = slice_concat_reshape_concat([1, 2, 3])
    compiled = optimize_graph(graph)
    assert ops(compiled) == ["concat_into", "slice_reshape_scatter"]
    assert len(assert_device_agrees(graph, compiled).launches) == 2


def test_fuses_each_matching_operand_whatever_the_reshape(b):
    x, other = b.input("x", (4, 6)), b.input("other", (2, 1))
    first = b.reshape(b.concat([b.slice(x, np.s_[:, :1]), b.slice(x, np.s_[::-1, 2:4])], axis=1), (2, 6))
    second = b.reshape(b.concat([b.slice(x, np.s_[:1]), b.slice(x, np.s_[2:])]), (2, 9))
    graph = b.build(b.concat([first, other, other, second], axis=1))
    fused = fuse_slice_reshape_scatter(graph)
    assert ops(fused) == ["slice_reshape_scatter", "concat_into", "slice_reshape_scatter"]
    assert_device_agrees(graph, fused)


@pytest.mark.parametrize("shared", ["inner", "view"])
def test_declines_when_an_intermediate_has_a_second_user(b, shared):
    inner = joined_slices(b, [1, 2])
    view = b.reshape(inner, (12,))
    graph = b.build(b.concat([view, b.input("y", (2,))]), {"inner": inner, "view": view}[shared])
    assert fuse_slice_reshape_scatter(graph) == graph


def test_declines_when_a_part_is_no_slice(b):
    x = b.input("x", (4, 3))
    graph = b.build(b.concat([b.reshape(b.concat([b.slice(x, np.s_[:2]), x]), (18,)), b.input("y", (2,))]))
    assert fuse_slice_reshape_scatter(graph) == graph


def test_declines_when_the_op_between_is_no_reshape(b):
    graph = b.build(b.concat([b.relu(joined_slices(b, [1, 2])), b.input("y", (4, 3))]))
    assert fuse_slice_reshape_scatter(graph) == graph


def test_declines_when_the_slices_are_not_concatenated(b):
    x = b.input("x", (4,))
    graph = b.build(b.concat([b.reshape(b.relu(b.slice(x, np.s_[:2])), (2,)), x]))
    assert fuse_slice_reshape_scatter(graph) == graph


def test_declines_when_the_last_op_is_no_concat(b):
    graph = b.build(b.relu(b.reshape(joined_slices(b, [1, 2]), (12,))))
    assert fuse_slice_reshape_scatter(graph) == graph
