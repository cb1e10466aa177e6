"""The IR of the reference tensor compiler."""

from .autodiff import gradient
from .builder import Builder
from .device import Device, DeviceError, Launch, Run
from .drawing import diff_to_dot, to_dot
from .interpreter import interpret
from .ir import Attrs, Graph, GraphError, Mode, Node, Step, Storage
from .ops import OPS
from .parser import ParseError, parse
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
    "ParseError",
    "Replacement",
    "Rewriter",
    "Run",
    "Sharding",
    "Step",
    "Storage",
    "Strategy",
    "TensorType",
    "Value",
    "diff_to_dot",
    "gradient",
    "interpret",
    "parse",
    "rewrite",
    "to_dot",
    "verify",
]
