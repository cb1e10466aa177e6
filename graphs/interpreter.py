"""Evaluates a graph with NumPy, one op at a time. This defines what a graph means."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .ir import Graph
from .op import require
from .ops import OPS
from .tensors import Array, TensorType
from .verifier import verify


def interpret(graph: Graph, inputs: Mapping[str, ArrayLike]) -> list[Array]:
    """The graph's outputs, which share no memory with the inputs or with each other."""
    arrays = trace(graph, inputs)
    return [arrays[value.name].copy() for value in graph.outputs]


def trace(graph: Graph, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
    """Every value of the graph, by name. Clusters, shards and buffers play no part."""
    verify(graph)
    arrays = bind_inputs(graph, inputs)
    for node in graph.nodes:
        if node.op != "input":
            results = OPS[node.op].results([arrays[value.name] for value in node.inputs], node.attrs)
            arrays.update(zip((value.name for value in node.outputs), results, strict=True))
    return arrays


def bind_inputs(graph: Graph, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
    """The graph's inputs in C order, checked against their declared types."""
    arrays = {}
    for value in graph.inputs:
        require(value.name in inputs, f"{value} (input): no array was given for it")
        array = arrays[value.name] = np.asarray(inputs[value.name], order="C")
        given = TensorType(array.dtype.name, array.shape)
        require(given == value.type, f"{value} (input): takes {value.type}, not {given}")
    return arrays
