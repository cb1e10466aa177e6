"""The shorthands for adding nodes. Gradients are written with them, and need not know the table of ops."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from .ir import Attrs, Node
from .tensors import Literal, TensorType, Value

Index = slice | tuple[slice, ...]


class Emitter(ABC):
    """`op` adds any op of the table. The other methods are shorthands for it."""

    @abstractmethod
    def node(self, op: str, inputs: Sequence[Value], attrs: Attrs, name: str | None = None) -> Node: ...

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
