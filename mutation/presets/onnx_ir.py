"""ONNX IR: subclasses of `onnx_ir.passes.PassBase`, in place or functional."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..instrument.fingerprint import Printed, automatic
from .preset import Preset, Style

_MOST_WEIGHTS_PRINTED = 1000  # a model with more numbers than this in its weights gets no text

PRESET = Preset(
    framework="onnx_ir",
    styles=(
        Style(
            base="onnx_ir.passes:PassBase",
            method="call",
            where=f"{__name__}:is_pass",
            keys={"noop": f"{__name__}:noop"},
        ),
    ),
    keys={"fingerprint": f"{__name__}:fingerprint", "replay": f"{__name__}:replay"},
)


def is_pass(value: object) -> bool:
    """Whether the value is a class of passes that do work themselves, and do not just run others."""
    return isinstance(value, type) and not issubclass(value, import_module("onnx_ir.passes").Sequential)


def noop(self: Any, model: Any, *_: object, **__: object) -> Any:
    """The result of a pass that changed nothing.

    It holds a clone unless the pass works in place, since the framework refuses a functional pass that hands back the
    very model it was given.
    """
    unchanged = model if self.in_place else model.clone()
    return import_module("onnx_ir.passes").PassResult(unchanged, modified=False)


def fingerprint(model: Any) -> object:
    """A value to compare before and after a pass, to see whether it fired: all that the model holds, and its text.

    The part that is compared comes from a walk of the model, since printing leaves out the weights, and serializing
    renames tensors.
    """
    if not isinstance(model, import_module("onnx_ir").Model):
        return automatic(model)[1]
    functions = [
        (name, list(_attribute_keys(function)), list(_graph_key(function)))
        for name, function in model.functions.items()
    ]
    key = model.ir_version, model.producer_name, _metadata(model), list(_graph_key(model.graph)), functions
    with suppress(Exception):  # not every model that a pass meets is valid
        return Printed(key, _text_of(model))
    return Printed(key, None)


def replay(step: Any, text: str) -> str | None:
    """Runs a pass on a model in ONNX's text format, and gives the text of the result, for the tests of `suggest`.

    `step` is the pass, or a class from which one is made.
    """
    proto = import_module("onnx.parser").parse_model(text)
    model = import_module("onnx_ir").from_proto(proto)
    run_pass = step() if isinstance(step, type) else step
    return _text_of(run_pass(model).model)


def _text_of(model: Any) -> str | None:
    """The model in ONNX's text format, or None if its weights are too large for that."""
    values = (value for graph in model.graphs() for value in graph.initializers.values())
    weights = [(value.const_value, value.const_value.name) for value in values if value.const_value is not None]
    if sum(tensor.size for tensor, _ in weights) > _MOST_WEIGHTS_PRINTED:
        return None
    try:
        text = import_module("onnx.printer").to_text(import_module("onnx_ir").to_proto(model))
    finally:  # serializing has renamed the tensors
        for tensor, name in weights:
            tensor.name = name
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


def _graph_key(graph: Any) -> Iterator[object]:
    """The parts of the fingerprint for a graph or a function: its names, its values and its nodes."""
    yield graph.name, _metadata(graph), dict(graph.opset_imports)
    for values in (graph.inputs, getattr(graph, "initializers", {}).values(), graph.outputs):
        yield [_value_key(value) for value in values]
    for node in graph:
        yield node.op_identifier(), node.version, node.name, _metadata(node), *_attribute_keys(node)
        input_names = [value and value.name for value in node.inputs]  # an optional input may be None
        yield input_names, [_value_key(value) for value in node.outputs]


def _attribute_keys(holder: Any) -> Iterator[object]:
    """The parts of the fingerprint for the attributes of a node or a function, with subgraphs in full."""
    for name, attribute in holder.attributes.items():
        kind, value = attribute.type.name, attribute.value
        if value is None or not kind.startswith(("GRAPH", "TENSOR")):
            yield name, kind, repr(value), attribute.ref_attr_name
            continue
        items = value if kind in ("GRAPHS", "TENSORS") else [value]
        if kind.startswith("GRAPH"):
            yield name, [list(_graph_key(graph)) for graph in items]
        else:
            yield name, [_tensor_key(tensor) for tensor in items]


def _value_key(value: Any) -> object:
    """The fingerprint of a value: its name, type, shape and metadata, and its content if it is a constant."""
    constant = None if value.const_value is None else _tensor_key(value.const_value)
    return value.name, str(value.type), str(value.shape), _metadata(value), constant


def _tensor_key(tensor: Any) -> object:
    """The fingerprint of a tensor: its type, its shape, and its content or where on disk that is."""
    if hasattr(tensor, "location"):  # on disk, and perhaps huge
        content: object = str(tensor.location), tensor.offset, tensor.length
    elif tensor.dtype.name == "STRING":
        content = repr(tensor.numpy().tolist())
    else:
        content = hash(tensor.tobytes())
    return tensor.dtype.name, str(tensor.shape), content


def _metadata(holder: Any) -> object:
    """The doc string and the metadata of a model or of any part of one."""
    return holder.doc_string or None, dict(holder.metadata_props)
