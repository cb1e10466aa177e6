"""A simulated accelerator. It runs a graph kernel by kernel, in the planned buffers, and enforces its limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .hardware import CORE_GRID, CORE_MEMORY_BYTES, MAX_PARAMETER_BYTES
from .interpreter import bind_inputs
from .ir import Graph, Mode, Node
from .kernels import Processor, bytes_per_element, parameter_bytes
from .ops import OPS
from .ops_scatter import SCATTER_OPS
from .sharding import Sharding, as_matrix
from .support import host_reason
from .tensors import Array
from .verifier import verify

# As any float this byte repeats to a large finite number. A NaN could hide among the expected NaNs.
GARBAGE = 0x5B


class DeviceError(RuntimeError):
    """The device refuses a kernel."""


@dataclass(frozen=True)
class Launch:
    node: Node
    device_ops: frozenset[str]
    cores: tuple[tuple[int, int], ...]  # One for each shard.


@dataclass(frozen=True)
class Run:
    outputs: list[Array]
    launches: list[Launch]
    memory_bytes: int


@dataclass(frozen=True)
class Device:
    max_parameter_bytes: int = MAX_PARAMETER_BYTES
    core_memory_bytes: int = CORE_MEMORY_BYTES
    core_grid: tuple[int, int] = CORE_GRID

    def run(self, graph: Graph, inputs: Mapping[str, ArrayLike]) -> Run:
        """Run the graph. Every node that has operands and is not marked for the host must be one the device takes."""
        verify(graph)
        arrays = bind_inputs(graph, inputs)
        memory = _allocate(graph)
        launches = []
        for node in graph.nodes:
            if node.op == "input":
                continue
            if node.op == "constant":
                arrays[node.output.name] = node.attrs["value"].array
                continue
            operands = [arrays[value.name] for value in node.inputs]
            for buffer, value in zip(_buffers(node), node.outputs, strict=True):
                raw = memory[buffer][: value.type.nbytes]
                if _mode(node) is Mode.WRITE:
                    raw.fill(GARBAGE)  # Before the operands are read, so that sharing a buffer with one shows.
                arrays[value.name] = raw.view(value.dtype).reshape(value.shape)
            if node.op == "empty" or _mode(node) is Mode.ADDED:
                continue
            targets = [arrays[value.name] for value in node.outputs]
            with np.errstate(all="ignore"):
                if node.host is None:
                    launches.append(self._launch(node, operands, targets))
                else:
                    _store(node, targets, OPS[node.op].results(operands, node.attrs))
        outputs = [arrays[value.name].copy() for value in graph.outputs]
        return Run(outputs, launches, sum(buffer.nbytes for buffer in memory.values()))

    def _launch(self, node: Node, operands: Sequence[Array], targets: Sequence[Array]) -> Launch:
        if problem := self._refusal(node):
            raise DeviceError(f"{node.label}: {problem}")
        processor = Processor()
        cores: list[tuple[int, int]] = []
        if node.op in SCATTER_OPS:
            if _mode(node) is Mode.WRITE:
                processor("copy", targets[0], operands[0])
            processor("scatter", targets[0], *operands[1:], **node.attrs)
        elif node.sharding:
            cores = _run_shards(processor, node, node.sharding, operands, targets[0])
        else:
            _store(node, targets, processor.compute(node.op, operands, node.attrs))
        return Launch(node, frozenset(processor.executed), tuple(cores))

    def _refusal(self, node: Node) -> str | None:
        if reason := host_reason(node):
            return reason
        if (needed := parameter_bytes(node)) > self.max_parameter_bytes:
            return f"its parameters take {needed} bytes, and a kernel may have {self.max_parameter_bytes}"
        if node.sharding is None:
            return None
        if any(wanted > present for wanted, present in zip(node.sharding.grid, self.core_grid, strict=True)):
            return f"it is sharded over a grid of {node.sharding.grid}, and the device's is {self.core_grid}"
        if (needed := node.sharding.shard_size * bytes_per_element(node)) > self.core_memory_bytes:
            return f"a shard takes {needed} bytes, and a core has {self.core_memory_bytes}"
        return None


def _mode(node: Node) -> Mode:
    return node.storage.mode if node.storage else Mode.WRITE


def _buffers(node: Node) -> Sequence[int | str]:
    """Without a plan, each value has a buffer of its own."""
    return node.storage.buffers if node.storage else [value.name for value in node.outputs]


def _allocate(graph: Graph) -> dict[int | str, Array]:
    sizes: dict[int | str, int] = {}
    for node in graph.nodes:
        if node.op not in ("input", "constant"):
            for buffer, value in zip(_buffers(node), node.outputs, strict=True):
                sizes[buffer] = max(sizes.get(buffer, 0), value.type.nbytes)
    return {buffer: np.full(size, GARBAGE, np.uint8) for buffer, size in sizes.items()}


def _store(node: Node, targets: Sequence[Array], results: Sequence[Array]) -> None:
    for target, result in zip(targets, results, strict=True):
        target[...] = target + result if _mode(node) is Mode.ADD_TO else result


def _run_shards(
    processor: Processor, node: Node, sharding: Sharding, operands: Sequence[Array], target: Array
) -> list[tuple[int, int]]:
    matrix = as_matrix(target.shape)
    sources = [np.broadcast_to(operand, target.shape).reshape(matrix) for operand in operands]
    cores = []
    for core, rows, columns in sharding.shards(target.shape):
        local = [source[rows, columns].copy() for source in sources]
        _store(node, [target.reshape(matrix)[rows, columns]], processor.compute(node.op, local, node.attrs))
        cores.append(core)
    return cores
