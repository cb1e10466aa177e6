from dataclasses import replace
from itertools import product

from graphs import OPS, Graph, Node, Orientation, Sharding, Strategy
from graphs.hardware import CORE_MEMORY_BYTES, TILE
from graphs.kernels import bytes_per_element
from graphs.sharding import as_matrix
from graphs.support import host_reason


def shard_elementwise(graph: Graph) -> Graph:
    """Spread each elementwise kernel over the cores, in the way that gives the smallest shards.

    before: relu(x) : [100, 200]
    after:  relu(x) : [100, 200] @ shards=[block, row_major, [4, 8], [32, 32]]
    """
    return Graph(tuple(map(_shard, graph.nodes)), graph.outputs)


def _shard(node: Node) -> Node:
    if not OPS[node.op].elementwise or host_reason(node) or node.sharding:
        return node
    shape = node.output.shape
    if max(as_matrix(shape)) <= TILE:
        return node
    candidates = (Sharding.of(shape, *choice) for choice in product(Strategy, Orientation))
    best = min(candidates, key=lambda sharding: sharding.shard_size)
    tiles_per_core = CORE_MEMORY_BYTES // (bytes_per_element(node) * TILE * TILE)
    # What the cores cannot hold stays unsharded, and is streamed from main memory.
    if best.shard_size // (TILE * TILE) > tiles_per_core:
        return node
    return replace(node, sharding=best)
