"""Builds a graph node by node, inferring each type."""

from collections.abc import Iterable, Sequence
from itertools import count

from .emitter import Emitter
from .ir import Attrs, Graph, GraphError, Node
from .ops import infer_types
from .tensors import Value
from .verifier import verify


class Builder(Emitter):
    def __init__(self, reserved_names: Iterable[str] = ()) -> None:
        self.nodes: list[Node] = []
        self._taken = set(reserved_names)
        self._numbers = count(len(self._taken))

    def build(self, *outputs: Value) -> Graph:
        graph = Graph(tuple(self.nodes), outputs)
        verify(graph)
        return graph

    def node(self, op: str, inputs: Sequence[Value], attrs: Attrs, name: str | None = None) -> Node:
        name = self._fresh_name() if name is None else name
        try:
            first, *others = infer_types(op, inputs, attrs)
        except GraphError as error:
            raise GraphError(f"%{name} ({op}): {error}") from None
        self._taken.add(name)
        outputs = (Value(name, first), *(Value(self._fresh_name(), type) for type in others))
        self.nodes.append(Node(op, tuple(inputs), outputs, attrs))
        return self.nodes[-1]

    def _fresh_name(self) -> str:
        return next(name for name in map(str, self._numbers) if name not in self._taken)
