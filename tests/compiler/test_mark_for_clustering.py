from collections import defaultdict

import numpy as np
import pytest
from compiler_checks import assert_device_agrees, sample_inputs
from op_examples import EXAMPLES, example_graph

from graphs import OPS, Attrs, Builder, Device, DeviceError, GraphError, Step
from graphs.ops_elementwise import ELEMENTWISE_OPS
from graphs.support import DEVICE_OPS, DTYPE_LIMITS, SUPPORTED_OPS
from graphs.tensors import DTYPES
from passes.mark_for_clustering import mark_for_clustering
from passes.pipeline import optimize_graph


def test_a_detour_over_the_host_separates_two_clusters(b):
    before = b.neg(b.input("x", (3,), "float64"))
    graph = b.build(b.sum(b.add(before, b.op("tan", before)), [0]))
    compiled = optimize_graph(graph)
    assert [(node.op, node.cluster, node.host) for node in compiled.nodes] == [
        ("input", None, "supplied by the host"),
        ("neg", 0, None),
        ("tan", None, "the device's tan does not take float64"),
        ("add", 1, None),
        ("sum", 1, None),
    ]
    assert [launch.node.op for launch in assert_device_agrees(graph, compiled).launches] == ["neg", "add", "sum"]


def test_unconnected_nodes_get_clusters_of_their_own(b):
    x = b.input("x", (3,))
    assert [node.cluster for node in mark_for_clustering(b.build(b.neg(x), b.relu(x))).nodes] == [None, 0, 1]


def test_an_op_without_a_kernel_runs_on_the_host(b):
    graph = example_graph("contract")
    marked = mark_for_clustering(graph)
    assert marked.nodes[-1].host == "the device has no contract kernel"
    assert assert_device_agrees(graph, marked).launches == []


def test_a_fused_op_has_the_limits_of_its_steps(b):
    steps = [Step("cast", (0,), Attrs(dtype="float64")), Step("tan", (1,))]
    graph = b.build(b.op("fused_elementwise", b.input("x", (3,)), steps=steps))
    assert mark_for_clustering(graph).nodes[-1].host == "the device's tan does not take float64"


def test_the_device_takes_exactly_the_ops_and_dtypes_in_the_tables():
    pytest.importorskip("scipy")
    for op in EXAMPLES:
        for dtype in DTYPES:
            try:
                graph = example_graph(op, dtype)
            except GraphError:
                continue
            limited = "matmul" if op == "fused_matmul" else op
            if op in SUPPORTED_OPS and dtype in DTYPE_LIMITS.get(limited, DTYPES):
                assert mark_for_clustering(graph).nodes[-1].host is None
                assert len(assert_device_agrees(graph, graph).launches) == 1
            else:
                assert mark_for_clustering(graph).nodes[-1].host
                with pytest.raises(DeviceError):
                    Device().run(graph, sample_inputs(graph))


def fused_examples(op):
    """The elementwise `op` as a step of each fused op."""
    node = example_graph(op).nodes[-1]
    b = Builder()
    operands = [b.input(value.name, value.shape, value.dtype) for value in node.inputs]
    count = len(operands)
    square = b.constant(np.eye(3), "float32")
    epilogue = [Step("matmul", (count - 1, count)), Step(op, (*range(count - 1), count + 1), node.attrs)]
    return b.build(
        b.op("fused_elementwise", *operands, steps=[Step(op, tuple(range(count)), node.attrs)]),
        b.op("fused_matmul", *operands, square, steps=epilogue),
    )


def test_each_op_emits_all_of_its_device_ops_and_no_others():
    pytest.importorskip("scipy")
    emitted = defaultdict(set)
    for graph in [*map(example_graph, SUPPORTED_OPS), *map(fused_examples, SUPPORTED_OPS & ELEMENTWISE_OPS.keys())]:
        for launch in Device().run(graph, sample_inputs(graph)).launches:
            emitted[launch.node.op] |= launch.device_ops
    assert emitted == DEVICE_OPS


def test_the_tables_name_only_real_ops():
    assert DTYPE_LIMITS.keys() <= SUPPORTED_OPS <= OPS.keys()
