from dataclasses import replace
from itertools import product

import pytest
from compiler_checks import assert_device_agrees, sample_inputs

from graphs import Device, DeviceError, Graph, Orientation, Sharding, Strategy
from passes.pipeline import optimize_graph
from passes.shard_elementwise import shard_elementwise


def relu(b, shape):
    return b.build(b.relu(b.input("x", shape)))


def sharded(graph, *choice):
    *others, last = graph.nodes
    return Graph((*others, replace(last, sharding=Sharding.of(last.output.shape, *choice))), graph.outputs)


@pytest.mark.parametrize(
    ("shape", "strategy", "orientation", "cores"),
    [
        ((10, 100, 5), "height", "row_major", 32),
        ((1000,), "width", "row_major", 32),
        ((100, 200), "block", "row_major", 28),
        ((200, 100), "block", "column_major", 28),
        ((33, 1), "height", "row_major", 2),
    ],
)
def test_chooses_the_sharding_with_the_smallest_shards(b, shape, strategy, orientation, cores):
    graph = relu(b, shape)
    compiled = optimize_graph(graph)
    assert compiled.nodes[-1].sharding == Sharding(Strategy(strategy), Orientation(orientation), (4, 8), (32, 32))
    (launch,) = assert_device_agrees(graph, compiled).launches
    assert len(set(launch.cores)) == cores


@pytest.mark.parametrize(("strategy", "orientation"), list(product(Strategy, Orientation)))
def test_every_sharding_handles_ragged_edges_and_broadcast_operands(b, strategy, orientation):
    graph = b.build(b.sub(b.input("x", (3, 23, 70)), b.input("column", (23, 1))))
    (launch,) = assert_device_agrees(graph, sharded(graph, strategy, orientation, (2, 3))).launches
    assert len(set(launch.cores)) == len(launch.cores) > 1
    assert set(launch.cores) <= set(product(range(2), range(3)))
    assert launch.cores[1] == ((0, 1) if orientation is Orientation.ROW_MAJOR else (1, 0))


def test_shards_a_tensor_that_just_fits_in_the_cores(b):
    assert shard_elementwise(relu(b, (32 * 32 * 32, 32))).nodes[-1].sharding.shard_shape == (32 * 32, 32)


@pytest.mark.parametrize(
    "shape", [pytest.param((32, 32), id="it is one tile"), pytest.param((32 * 32 * 33, 32), id="no sharding fits")]
)
def test_declines_when(b, shape):
    graph = relu(b, shape)
    assert shard_elementwise(graph) == graph


def test_declines_when_the_op_is_not_elementwise_or_runs_on_the_host(b):
    x = b.input("x", (64, 64), "float64")
    graph = b.build(b.permute(x, (1, 0)), b.op("tan", x))
    assert shard_elementwise(graph) == graph


def test_declines_when_a_sharding_was_chosen_already(b):
    graph = sharded(relu(b, (100, 5)), Strategy.WIDTH, Orientation.COLUMN_MAJOR)
    assert shard_elementwise(graph) == graph


def test_the_device_refuses_a_shard_that_is_larger_than_a_core(b):
    graph = sharded(relu(b, (64, 32)), Strategy.WIDTH, Orientation.ROW_MAJOR)
    assert Device(core_memory_bytes=16384).run(graph, sample_inputs(graph)).launches
    with pytest.raises(DeviceError, match="a shard takes 16384 bytes, and a core has 16383"):
        Device(core_memory_bytes=16383).run(graph, sample_inputs(graph))


def test_the_device_refuses_a_grid_that_it_does_not_have(b):
    graph = sharded(relu(b, (64, 32)), Strategy.HEIGHT, Orientation.ROW_MAJOR, (5, 1))
    with pytest.raises(DeviceError, match="grid"):
        Device().run(graph, sample_inputs(graph))
