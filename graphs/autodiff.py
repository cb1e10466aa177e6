"""Reverse-mode differentiation, from the gradient rules in the table of ops."""

from collections.abc import Sequence

from .builder import Builder
from .ir import Graph, GraphError, Node
from .op import unbroadcast
from .ops import OPS
from .rewriter import unplanned
from .tensors import FLOATS, Value
from .verifier import verify


def gradient(graph: Graph) -> Graph:
    """The backward graph.

    It takes the inputs of `graph`, and an input `grad.N` for the gradient of output N, where that is a float.
    It returns the gradient of each float input, in order. What it needs of the forward values, it computes again.
    """
    verify(graph)
    seeds = {f"grad.{index}": value for index, value in enumerate(graph.outputs) if value.dtype in FLOATS}
    names = {value.name for node in graph.nodes for value in node.outputs}
    b = Builder(names)
    b.nodes.extend(map(unplanned, graph.nodes))
    gradients: dict[Value, Value] = {}

    def accumulate(value: Value, term: Value) -> None:
        gradients[value] = b.add(gradients[value], term) if value in gradients else term

    def total(value: Value) -> Value:
        return gradients.get(value) or b.broadcast(b.constant(0, value.dtype), value.shape)

    for name, value in seeds.items():
        while name in names:  # The graph is itself a backward graph.
            name = f"grad.{name}"
        accumulate(value, b.input(name, value.shape, value.dtype))
    for node in reversed(graph.nodes):
        if any(value in gradients for value in node.outputs) and any(value.dtype in FLOATS for value in node.inputs):
            terms = _operand_gradients(b, node, [total(value) for value in node.outputs])
            for operand, term in zip(node.inputs, terms, strict=True):
                if term is not None:
                    accumulate(operand, unbroadcast(b, term, operand.shape))
    return b.build(*(total(value) for value in graph.inputs if value.dtype in FLOATS))


def _operand_gradients(b: Builder, node: Node, incoming: Sequence[Value]) -> Sequence[Value | None]:
    rule = OPS[node.op].gradient
    if rule is None:
        raise GraphError(f"{node.label}: has no gradient; take the gradient first, then optimize")
    if node.op == "split":
        return rule(b, incoming, node.outputs, *node.inputs, **node.attrs)
    return rule(b, incoming[0], node.output, *node.inputs, **node.attrs)
