from dataclasses import replace

import networkx as nx

from graphs import Graph
from graphs.support import host_reason


def mark_for_clustering(graph: Graph) -> Graph:
    """Group the nodes that the device takes into clusters, and give every other node its reason.

    before: a = neg(x);              b = tan(a);                 add(a, b)
    after:  a = neg(x) @ cluster=0;  b = tan(a) @ host="...";    add(a, b) @ cluster=1

    The tables in graphs/support.py decide what the device takes.
    """
    reasons = [host_reason(node) for node in graph.nodes]
    stages = _stages(graph, on_host=[reason is not None for reason in reasons])
    connected: nx.utils.UnionFind[int] = nx.utils.UnionFind()
    for source, target in graph.dag.edges:
        if stages[source] == stages[target]:
            connected.union(source, target)
    numbers: dict[int, int] = {}
    nodes = []
    for index, (node, reason) in enumerate(zip(graph.nodes, reasons, strict=True)):
        cluster = None if reason else numbers.setdefault(connected[index], len(numbers))
        nodes.append(replace(node, cluster=cluster, host=reason))
    return Graph(tuple(nodes), graph.outputs)


def _stages(graph: Graph, on_host: list[bool]) -> list[int]:
    """For each node, the most crossings between host and device on any path to it.

    A path that leaves a stage never returns to it, so clusters within one stage form no cycle.
    """
    stages: list[int] = []
    for index in range(len(graph.nodes)):
        arrivals = (stages[source] + (on_host[source] != on_host[index]) for source in graph.dag.predecessors(index))
        stages.append(max(arrivals, default=0))
    return stages
