"""Builds a graph node by node, inferring each type."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from numpy.typing import ArrayLike

from .ir import Attrs, Graph, GraphError, Node
from .ops import infer_types
from .tensors import Literal, TensorType, Value
from .verifier import verify

Index = slice | tuple[slice, ...]


class Builder:
    """`op` adds any op of the table. The other methods are shorthands for it."""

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

    def op(self, op: str, /, *inputs: Value, **attrs: Any) -> Value:
        return self.node(op, inputs, Attrs(**attrs)).output

    def input(self, name: str, shape: Sequence[int], dtype: str = "float32") -> Value:
        return self.node("input", (), Attrs(type=TensorType(dtype, tuple(shape))), name).output

    def constant(self, values: ArrayLike, dtype: str | None = None) -> Value:
        return self.op("constant", value=Literal.of(values, dtype))

    def slice(self, x: Value, index: Index) -> Value:
        """`x[index]`, where `index` is written as `np.s_[:, 2:5]`."""
        given = index if isinstance(index, tuple) else (index,)
        ranges = [(part.start, part.stop, 1 if part.step is None else part.step) for part in given]
        return self.op("slice", x, ranges=ranges + [(None, None, 1)] * (x.rank - len(given)))

    def split(self, x: Value, sizes: Sequence[int], axis: int = 0) -> tuple[Value, ...]:
        return self.node("split", [x], Attrs(axis=axis, sizes=tuple(sizes))).outputs

    def concat(self, parts: Sequence[Value], axis: int = 0) -> Value:
        return self.op("concat", *parts, axis=axis)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.op("reshape", x, shape=tuple(shape))

    def permute(self, x: Value, order: Sequence[int]) -> Value:
        return self.op("permute", x, order=tuple(order))

    def broadcast(self, x: Value, shape: Sequence[int]) -> Value:
        return self.op("broadcast", x, shape=tuple(shape))

    def cast(self, x: Value, dtype: str) -> Value:
        return self.op("cast", x, dtype=dtype)

    def sum(self, x: Value, axes: Sequence[int]) -> Value:
        return self.op("sum", x, axes=tuple(axes))

    def contract(self, x: Value, y: Value, modes: str) -> Value:
        return self.op("contract", x, y, modes=modes)

    def matmul(self, x: Value, y: Value) -> Value:
        return self.op("matmul", x, y)

    def add(self, x: Value, y: Value) -> Value:
        return self.op("add", x, y)

    def sub(self, x: Value, y: Value) -> Value:
        return self.op("sub", x, y)

    def mul(self, x: Value, y: Value) -> Value:
        return self.op("mul", x, y)

    def div(self, x: Value, y: Value) -> Value:
        return self.op("div", x, y)

    def neg(self, x: Value) -> Value:
        return self.op("neg", x)

    def relu(self, x: Value) -> Value:
        return self.op("relu", x)

    def _fresh_name(self) -> str:
        return next(name for name in map(str, self._numbers) if name not in self._taken)
