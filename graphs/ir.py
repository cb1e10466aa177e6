"""The immutable SSA graph. Each class prints as its part of the text form."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from .sharding import Sharding
from .tensors import TensorType, Value

TEXT_VERSION = 1
KEYWORDS = {"none": None, "true": True, "false": False, "nan": float("nan"), "inf": float("inf")}


class GraphError(ValueError):
    """A graph is malformed, or does not suit what was asked of it."""


class Attrs(Mapping[str, Any]):
    """An op's attributes: immutable, hashable and sorted by name. Lists become tuples, and NumPy integers int."""

    __slots__ = ("_items",)

    def __init__(self, /, **items: Any) -> None:
        self._items = {key: _frozen(items[key]) for key in sorted(items)}

    def __getitem__(self, key: str) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attrs) and self._items == other._items

    def __hash__(self) -> int:
        return hash(tuple(self._items.items()))

    def __repr__(self) -> str:
        return f"Attrs({', '.join(_format_pairs(self))})"


NO_ATTRS = Attrs()


@dataclass(frozen=True, slots=True)
class Step:
    """One op inside a fused kernel. `args` index the kernel's operands, followed by the earlier steps' results."""

    op: str
    args: tuple[int, ...]
    attrs: Attrs = NO_ATTRS

    def __str__(self) -> str:
        return f"{self.op}({', '.join([*(f'${arg}' for arg in self.args), *_format_pairs(self.attrs)])})"


class Mode(StrEnum):
    """How a node's result gets into its buffer."""

    WRITE = "write"  # The buffer's old content is lost before the operands are read.
    IN_PLACE = "in_place"  # The buffer holds an operand, which the result replaces.
    ADD_TO = "add_to"  # The result is added to what the buffer holds.
    ADDED = "added"  # An add with nothing left to do: its later operand was written with ADD_TO.


@dataclass(frozen=True, slots=True)
class Storage:
    """The numbered buffer of each of a node's outputs."""

    buffers: tuple[int, ...]
    mode: Mode = Mode.WRITE


@dataclass(frozen=True, slots=True, repr=False)
class Node:
    """One op, and where it runs: in a `cluster` on the device, or on the host for the reason in `host`."""

    op: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    attrs: Attrs = NO_ATTRS
    cluster: int | None = None
    host: str | None = None
    sharding: Sharding | None = None
    storage: Storage | None = None

    @property
    def output(self) -> Value:
        """The first output, which is the only one of every op but split."""
        return self.outputs[0]

    @property
    def label(self) -> str:
        """How errors name this node."""
        return f"{self.output if self.outputs else 'a node with no outputs'} ({self.op})"

    @property
    def placement(self) -> list[str]:
        """The cluster, shards and buffers that are set, each as `key=value`."""
        fields: dict[str, Any] = {"cluster": self.cluster, "host": self.host}
        if shards := self.sharding:
            fields["shards"] = (shards.strategy, shards.orientation, shards.grid, shards.shard_shape)
        if self.storage:
            fields |= {"buffers": self.storage.buffers, "mode": self.storage.mode}
        return _format_pairs({key: value for key, value in fields.items() if value is not None})

    def __repr__(self) -> str:
        arguments = ", ".join([*map(str, self.inputs), *_format_pairs(self.attrs)])
        text = f"{', '.join(map(str, self.outputs))} = {self.op}({arguments})"
        if self.inputs:  # The type of a source already stands in its attribute.
            text += f" : {', '.join(str(value.type) for value in self.outputs)}"
        if placement := self.placement:
            text += f" @ {', '.join(placement)}"
        return text


@dataclass(frozen=True, repr=False)
class Graph:
    """Nodes in the order in which they run, and the values that are returned."""

    nodes: tuple[Node, ...]
    outputs: tuple[Value, ...]

    @property
    def inputs(self) -> tuple[Value, ...]:
        return tuple(node.output for node in self.find("input"))

    def find(self, op: str) -> list[Node]:
        return [node for node in self.nodes if node.op == op]

    def position(self, value: Value) -> int:
        """The index in `nodes` of the node that defines `value`."""
        return self._positions[value.name]

    def producer(self, value: Value) -> Node:
        return self.nodes[self.position(value)]

    def use_count(self, value: Value) -> int:
        """How often `value` is an operand or is returned."""
        return self._use_counts[value.name]

    @cached_property
    def dag(self) -> "nx.DiGraph[int]":
        """The data flow as a frozen networkx graph, whose vertices are indices into `nodes`."""
        dag: nx.DiGraph[int] = nx.DiGraph()
        dag.add_nodes_from(range(len(self.nodes)))
        dag.add_edges_from((self.position(x), index) for index, node in enumerate(self.nodes) for x in node.inputs)
        nx.freeze(dag)
        return dag

    def upstream(self, *values: Value) -> set[int]:
        """The indices of the nodes that `values` depend on, their own included."""
        sources = [self.position(value) for value in values]
        return {index for layer in nx.bfs_layers(self.dag.reverse(copy=False), sources) for index in layer}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {value.name: index for index, node in enumerate(self.nodes) for value in node.outputs}

    @cached_property
    def _use_counts(self) -> Counter[str]:
        counts = Counter(value.name for node in self.nodes for value in node.inputs)
        counts.update(value.name for value in self.outputs)
        return counts

    @cached_property
    def _text(self) -> str:
        returned = f"return {', '.join(map(str, self.outputs))}".rstrip()
        return "\n".join([f"graph v{TEXT_VERSION}", *map(repr, self.nodes), returned, ""])

    def __repr__(self) -> str:
        return self._text


def _frozen(value: Any) -> Any:
    if type(value) in (list, tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, TensorType):
        return TensorType(value.dtype, _frozen(value.shape))
    return int(value) if isinstance(value, np.integer) else value


def _format_pairs(pairs: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_format(value)}" for key, value in pairs.items()]


def _format(value: Any) -> str:
    if isinstance(value, str):
        return str(value) if re.fullmatch(r"[A-Za-z_]\w*", value) and value not in KEYWORDS else json.dumps(value)
    if isinstance(value, tuple) and not isinstance(value, TensorType):
        return f"[{', '.join(map(_format, value))}]"
    return "none" if value is None else str(value)
