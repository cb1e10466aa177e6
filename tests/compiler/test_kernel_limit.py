"""The three passes that split a kernel, on both sides of the limit on its parameters."""

import pytest
from compiler_checks import assert_device_agrees, kernel_sizes, sample_inputs
from scatter_graphs import joined_slices

from graphs import Builder, Device, DeviceError
from passes.fuse_slice_scatter import fuse_slice_scatter
from passes.pipeline import optimize_graph
from passes.split_large_concat import split_large_concat
from passes.split_large_slice_scatter import split_large_slice_scatter
from passes.split_large_split import split_large_split


def wide_concat(count, rank=2):
    b = Builder()
    return b.build(b.concat([b.input(f"x{i}", (1 + i % 2, *[2] * (rank - 1))) for i in range(count)]))


def wide_split(count):
    b = Builder()
    sizes = [i % 3 for i in range(count)]
    return b.build(*b.split(b.input("x", (2, sum(sizes))), sizes, axis=1))


def wide_slice_scatter(count):
    b = Builder()
    return fuse_slice_scatter(b.build(joined_slices(b, [1 + i % 3 for i in range(count)])))


@pytest.mark.parametrize(
    ("make", "op"), [(wide_concat, "concat_into"), (wide_split, "split"), (wide_slice_scatter, "slice_scatter")]
)
def test_one_tensor_too_many_takes_a_second_kernel(make, op):
    graph = make(40)
    compiled = optimize_graph(graph)
    assert kernel_sizes(compiled, op) == (39, 1)
    assert_device_agrees(graph, compiled)


@pytest.mark.parametrize(
    ("make", "split"),
    [
        (wide_concat, split_large_concat),
        (wide_split, split_large_split),
        (wide_slice_scatter, split_large_slice_scatter),
    ],
)
def test_declines_when_the_kernel_just_fits(make, split):
    graph = make(39)
    assert split(graph) is graph
    assert len(assert_device_agrees(graph, graph).launches) == 1


@pytest.mark.parametrize("make", [wide_concat, wide_split, wide_slice_scatter])
def test_the_device_refuses_a_kernel_with_too_many_parameters(make):
    graph = make(40)
    with pytest.raises(DeviceError, match="parameters take 4160 bytes, and a kernel may have 4096"):
        Device().run(graph, sample_inputs(graph))


@pytest.mark.parametrize(("rank", "sizes"), [(1, (46, 4)), (4, (30, 20))])
def test_a_higher_rank_leaves_room_for_fewer_tensors(rank, sizes):
    assert kernel_sizes(split_large_concat(wide_concat(50, rank)), "concat_into") == sizes


def test_a_partial_concat_is_split_from_its_own_offset(b):
    parts = [b.input(f"x{i}", (1, 2)) for i in range(41)]
    graph = b.build(b.op("concat_into", b.input("out", (50, 2)), *parts, axis=0, offset=5))
    split = split_large_concat(graph)
    assert [node.attrs["offset"] for node in split.find("concat_into")] == [5, 44]
    assert_device_agrees(graph, split)
