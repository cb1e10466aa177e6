"""Checks that a graph is well formed."""

import re

import networkx as nx

from .hardware import TILE
from .ir import Graph, GraphError, Mode, Node
from .op import require
from .ops import OPS, infer_types
from .ops_scatter import SCATTER_OPS
from .tensors import Value

NAME = re.compile(r"[\w.]+")


def verify(graph: Graph) -> None:
    """Raise GraphError, naming the first node that is wrong.

    Whether a buffer is overwritten too early is not checked: the device shows that as a wrong number.
    """
    defined: dict[str, Value] = {}
    for node in graph.nodes:
        verify_node(node, defined)
    for value in graph.outputs:
        require(defined.get(value.name) == value, f"return: {value} is not defined as {value.type}")
    verify_clusters(graph)


def verify_node(node: Node, defined: dict[str, Value]) -> None:
    """Check one node against the values defined before it, and add its own to them."""
    try:
        for value in node.inputs:
            if defined.get(value.name) != value:
                raise GraphError(f"reads {value}, which no earlier node defines as {value.type}")
        inferred, declared = infer_types(node.op, node.inputs, node.attrs), [value.type for value in node.outputs]
        if inferred != declared:
            raise GraphError(f"gives {', '.join(map(str, inferred))}, not {', '.join(map(str, declared))}")
        for value in node.outputs:
            require(bool(NAME.fullmatch(value.name)), "a name is made of letters, digits, _ and .")
            require(value.name not in defined, f"{value} is defined twice")
            defined[value.name] = value
        require(node.cluster is None or node.host is None, "is both in a cluster and on the host")
        _verify_sharding(node)
        _verify_storage(node)
    except GraphError as error:
        raise GraphError(f"{node.label}: {error}") from None


def _verify_sharding(node: Node) -> None:
    if node.sharding is None:
        return
    require(OPS[node.op].elementwise, "only an elementwise op can be sharded")
    require(min(node.sharding.grid) > 0, "the grid has no cores")
    require(all(n > 0 and n % TILE == 0 for n in node.sharding.shard_shape), f"shards are whole {TILE} x {TILE} tiles")
    require(node.sharding.covers(node.output.shape), "the shards do not cover the result")


def _verify_storage(node: Node) -> None:
    if node.storage is None:
        return
    require(node.op not in ("input", "constant"), "lives in the host's memory, and takes no buffer")
    require(len(node.storage.buffers) == len(node.outputs), "needs one buffer for each output")
    possible = {
        Mode.WRITE: True,
        Mode.IN_PLACE: OPS[node.op].elementwise or node.op in SCATTER_OPS,
        Mode.ADD_TO: can_add_to(node),
        Mode.ADDED: node.op == "add",
    }
    require(possible[node.storage.mode], f"cannot run in the mode {node.storage.mode}")


def can_add_to(node: Node) -> bool:
    """Whether the node computes the whole of one result, which it could add to a buffer."""
    return bool(node.inputs) and len(node.outputs) == 1 and node.op not in SCATTER_OPS


def verify_clusters(graph: Graph) -> None:
    if all(node.cluster is None for node in graph.nodes):
        return
    units = [node.label if node.cluster is None else f"cluster {node.cluster}" for node in graph.nodes]
    flow = nx.DiGraph([(units[a], units[b]) for a, b in graph.dag.edges if units[a] != units[b]])
    if not nx.is_directed_acyclic_graph(flow):
        raise GraphError(f"clusters form a cycle: {' -> '.join(edge[0] for edge in nx.find_cycle(flow))}")
