"""Draws a graph, or what a pass changed in it, in Graphviz's DOT language."""

from collections import defaultdict
from collections.abc import Iterator

from .ir import Graph, Node

_ADDED = ', style=filled, fillcolor="palegreen"'
_CHANGED = ', style=filled, fillcolor="khaki"'
_REMOVED = ', style="filled,dashed", fillcolor="mistyrose"'


def to_dot(graph: Graph) -> str:
    """The graph, with a box around each cluster."""
    return diff_to_dot(graph, graph)


def diff_to_dot(before: Graph, after: Graph) -> str:
    """`after`, with new nodes in green and changed ones in yellow, and what only `before` has in dashed red."""
    old = {node.output.name: node for node in before.nodes}
    clusters: dict[int | None, list[str]] = defaultdict(list)
    for node in after.nodes:
        previous = old.pop(node.output.name, None)
        clusters[node.cluster].append(_box(node, "" if previous == node else _CHANGED if previous else _ADDED))
    lines = ["node [shape=box];", *clusters.pop(None, []), *(_box(node, _REMOVED) for node in old.values())]
    for number, boxes in clusters.items():
        lines += [f'subgraph "cluster_{number}" {{', f'  label="cluster {number}";', *(f"  {x}" for x in boxes), "}"]
    lines.append('"return" [shape=oval];')
    edges = dict.fromkeys(_edges(after))
    lines += [f"{edge};" for edge in edges]
    lines += [f"{edge} [style=dashed, color=red];" for edge in dict.fromkeys(_edges(before)) if edge not in edges]
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _box(node: Node, style: str) -> str:
    rows = [f"{', '.join(map(str, node.outputs))} = {node.op}", ", ".join(str(value.type) for value in node.outputs)]
    label = r"\n".join(row.replace("\\", "\\\\").replace('"', r"\"") for row in rows + node.placement)
    return f'"{node.output}" [label="{label}"{style}];'


def _edges(graph: Graph) -> Iterator[str]:
    for source, target in graph.dag.edges:
        yield f'"{graph.nodes[source].output}" -> "{graph.nodes[target].output}"'
    for value in graph.outputs:
        yield f'"{graph.producer(value).output}" -> "return"'
