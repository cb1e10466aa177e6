"""Applies a rewrite rule to every node of a graph, in one sweep and in linear time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from .builder import Builder
from .ir import Graph, Node
from .op import require
from .tensors import Value

Replacement = Value | Sequence[Value] | None


class Rewriter(Builder):
    """What a rule sees of the graph so far, and the builder for the nodes that it adds."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(value.name for node in graph.nodes for value in node.outputs)
        self._original = graph
        self._producers: dict[str, Node] = {}

    def producer(self, value: Value) -> Node:
        """The node that defines `value`, after the rewrites so far."""
        return self._producers[value.name]

    def is_shared(self, value: Value) -> bool:
        """Whether `value` had several uses when the sweep began."""
        return self._original.use_count(value) > 1

    def sole_chain(self, value: Value, *ops: str) -> Node | None:
        """The innermost node of `value = ops[0](ops[1](...))`, if no link of that chain has another use."""
        node = None
        for op in ops:
            node = self.producer(value)
            if node.op != op or self.is_shared(value):
                return None
            value = node.inputs[0]
        return node

    def _record(self, nodes: Sequence[Node]) -> None:
        self.nodes.extend(nodes)
        self._producers.update((value.name, node) for node in nodes for value in node.outputs)


def rewrite(graph: Graph, rule: Callable[[Rewriter, Node], Replacement]) -> Graph:
    """Offer each node to `rule`, which returns the values that replace its outputs, or None to keep it.

    Nodes that lose their last use are removed; those that were unused before are left to eliminate_dead_code.
    A change drops the graph's clusters and buffers, which were planned for the old nodes.
    """
    edit = Rewriter(graph)
    forwarded: dict[str, Value] = {}
    pinned: list[Value] = []
    changed = False
    for original in graph.nodes:
        node = _substituted(original, forwarded)
        start = len(edit.nodes)
        replacement = rule(edit, node)
        added = edit.nodes[start:]
        del edit.nodes[start:]
        if replacement is None:
            edit._record([node])
            if node.op == "input" or not any(map(graph.use_count, node.outputs)):
                pinned.append(node.output)
            continue
        changed = True
        values = [replacement] if isinstance(replacement, Value) else replacement
        require([v.type for v in values] == [v.type for v in node.outputs], f"{node.label}: a rule changed its type")
        # A new value takes the name of the one that it replaces, which keeps a pass's diff small.
        fresh = {value.name for new in added for value in new.outputs}
        renamed = {new.name: old for new, old in zip(values, node.outputs, strict=True) if new.name in fresh}
        edit._record([_substituted(new, renamed) for new in added])
        for new, old in zip(values, node.outputs, strict=True):
            if (final := renamed.get(new.name, new)) != old:
                forwarded[old.name] = final
    if not changed:
        return graph
    outputs = tuple(forwarded.get(value.name, value) for value in graph.outputs)
    return Graph(tuple(map(unplanned, _needed(edit.nodes, [*outputs, *pinned]))), outputs)


def unplanned(node: Node) -> Node:
    """The node without its cluster and buffers."""
    if node.cluster is None and node.host is None and node.storage is None:
        return node
    return replace(node, cluster=None, host=None, storage=None)


def _substituted(node: Node, values: Mapping[str, Value]) -> Node:
    if not any(value.name in values for value in node.inputs + node.outputs):
        return node
    inputs, outputs = (tuple(values.get(v.name, v) for v in side) for side in (node.inputs, node.outputs))
    return Node(node.op, inputs, outputs, node.attrs, sharding=node.sharding)


def _needed(nodes: Sequence[Node], roots: Sequence[Value]) -> list[Node]:
    wanted = {value.name for value in roots}
    kept = []
    for node in reversed(nodes):
        if any(value.name in wanted for value in node.outputs):
            wanted.update(value.name for value in node.inputs)
            kept.append(node)
    return kept[::-1]
