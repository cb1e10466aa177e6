"""The IR of the reference tensor compiler."""

from .builder import Builder
from .device import Device, DeviceError, Launch, Run
from .interpreter import interpret
from .ir import Attrs, Graph, GraphError, Mode, Node, Step, Storage
from .ops import OPS
from .rewriter import Replacement, Rewriter, rewrite
from .sharding import Orientation, Sharding, Strategy
from .tensors import Literal, TensorType, Value
from .verifier import verify

__all__ = [
    "OPS",
    "Attrs",
    "Builder",
    "Device",
    "DeviceError",
    "Graph",
    "GraphError",
    "Launch",
    "Literal",
    "Mode",
    "Node",
    "Orientation",
    "Replacement",
    "Rewriter",
    "Run",
    "Sharding",
    "Step",
    "Storage",
    "Strategy",
    "TensorType",
    "Value",
    "interpret",
    "rewrite",
    "verify",
]
