from dataclasses import FrozenInstanceError, replace

import networkx as nx
import pytest

from graphs import Graph, GraphError, TensorType, Value, parse, rewrite, verify

PRELUDE = """graph v1
%x = input(type=float32[2, 3])
%n = input(type=int32[2, 3])
"""


@pytest.mark.parametrize(
    ("definition", "problem"),
    [
        ("rlu(%x)", "did you mean relu?"),
        ("add(%x)", "takes 2 operands, not 1"),
        ("concat(axis=0)", "takes 1 or more operands"),
        ("add(%x, %n)", "one dtype"),
        ("div(%n, %n)", "not int32"),
        ("cast(%x, dtype=int8)", "unknown dtype int8"),
        ("relu(%x) : float32[3, 2]", "gives float32[2, 3], not float32[3, 2]"),
        ("sum(%x)", "takes the attributes ['axes']"),
        ("sum(%x, axes=0)", "must have the form [int, ...]"),
        ("sum(%x, axes=[-1])", "no axis -1"),
        ("sum(%x, axes=[0, 0])", "repeated"),
        ("reshape(%x, shape=[5])", "cannot reshape"),
        ("reshape(%x, shape=[-2, -3])", "integers from 0"),
        ("permute(%x, order=[0, 0])", "not an order"),
        ("broadcast(%x, shape=[3, 3])", "do not broadcast"),
        ("slice(%x, ranges=[[0, 1, 1]])", "one range for each"),
        ("slice(%x, ranges=[[0, 1, 1], [0, 1, 0]])", "step must not be 0"),
        ("split(%x, axis=0, sizes=[1])", "add up to 2"),
        ("matmul(%x, %x)", "cannot multiply"),
        ('contract(%x, %x, modes="ij,ji->")', "mode j has the sizes 3 and 2"),
        ('contract(%x, %x, modes="ij,ij->k")', "no operand has"),
        ('contract(%x, %x, modes="ii,ij->")', "repeats a mode"),
        ("concat_into(%x, %x, axis=0, offset=1)", "writes 1 to 3 of 2 places"),
        ("fused_elementwise(%x, steps=[neg($1)])", "comes later"),
        ("fused_elementwise(%x, %x, steps=[neg($0)])", "never read"),
        ("fused_elementwise(%x, steps=[sum($0, axes=[0])])", "not elementwise"),
        ("fused_matmul(%x, steps=[neg($0)])", "must be a matmul"),
        ('relu(%x) @ cluster=0, host="why"', "both in a cluster and on the host"),
        ("relu(%x) @ shards=[height, row_major, [1, 1], [8, 32]]", "whole 32 x 32 tiles"),
        ("sum(%x, axes=[0]) @ shards=[height, row_major, [1, 1], [32, 32]]", "only an elementwise op"),
        ("relu(%x) @ buffers=[0, 1]", "one buffer for each output"),
        ("permute(%x, order=[1, 0]) @ buffers=[0], mode=in_place", "cannot run in the mode in_place"),
    ],
)
def test_a_malformed_node_is_named(definition, problem):
    with pytest.raises(GraphError, match=rf"%bad \({definition.partition('(')[0]}\): ") as raised:
        parse(f"{PRELUDE}%bad = {definition}\nreturn %bad")
    assert problem in str(raised.value)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ((1, 0), r"\(relu\): reads %x, which no earlier node defines"),
        ((0, 0, 1), "%x is defined twice"),
        ((0,), "return"),
    ],
)
def test_each_value_is_defined_once_before_it_is_used(b, order, message):
    graph = b.build(b.relu(b.input("x", (2,))))
    with pytest.raises(GraphError, match=message):
        verify(Graph(tuple(graph.nodes[index] for index in order), graph.outputs))


def test_a_use_must_have_the_type_of_its_definition(b):
    b.input("x", (2,))
    with pytest.raises(GraphError, match=r"reads %x, which no earlier node defines as float32\[3\]"):
        b.build(b.relu(Value("x", TensorType("float32", (3,)))))


def test_the_builder_names_the_node_that_does_not_fit(b):
    with pytest.raises(GraphError, match=r"%\d+ \(concat\): shapes \[2, 3\] and \[2, 4\] may differ only along axis 0"):
        b.concat([b.input("x", (2, 3)), b.input("y", (2, 4))])


def test_shards_must_cover_the_result():
    with pytest.raises(GraphError, match="do not cover"):
        parse(
            "graph v1\n%x = input(type=int32[33])\n%y = neg(%x) @ shards=[width, row_major, [1, 1], [32, 32]]\nreturn"
        )


def test_clusters_must_not_form_a_cycle(b):
    graph = b.build(b.neg(b.relu(b.neg(b.input("x", (2,))))))
    nodes = [replace(node, cluster=cluster) for node, cluster in zip(graph.nodes, [None, 0, None, 0], strict=True)]
    with pytest.raises(GraphError, match=r"clusters form a cycle: cluster 0 -> %1 \(relu\)"):
        verify(Graph(tuple(nodes), graph.outputs))


def test_a_rule_must_keep_the_type_of_what_it_replaces(b):
    graph = b.build(b.sum(b.input("x", (2,)), [0]))
    with pytest.raises(GraphError, match=r"\(sum\): a rule changed its type"):
        rewrite(graph, lambda edit, node: node.inputs or None)


def test_a_graph_cannot_be_changed(b):
    graph = b.build(b.sum(b.input("x", (2,)), [0]))
    with pytest.raises(FrozenInstanceError):
        graph.outputs = ()
    with pytest.raises(TypeError):
        graph.nodes[1].attrs["axes"] = ()
    with pytest.raises(nx.NetworkXError):
        graph.dag.add_edge(1, 0)
