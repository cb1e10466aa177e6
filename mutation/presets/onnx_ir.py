"""ONNX IR: subclasses of `onnx_ir.passes.PassBase`, in place or functional."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..instrument.fingerprint import Printed, automatic
from .preset import Preset, Style

_MOST_PRINTED = 1000  # numbers in a model's weights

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
    return isinstance(value, type) and not issubclass(value, import_module("onnx_ir.passes").Sequential)


def noop(self: Any, model: Any, *_: object, **__: object) -> Any:
    """The framework refuses a functional pass that hands back the very model it was given."""
    return import_module("onnx_ir.passes").PassResult(model if self.in_place else model.clone(), modified=False)


def fingerprint(model: Any) -> object:
    """Printing leaves out the weights, and serializing renames the model's tensors, so this walks it."""
    if not isinstance(model, import_module("onnx_ir").Model):
        return automatic(model)[1]
    functions = [(key, *_attributes(function), *_graph(function)) for key, function in model.functions.items()]
    key = model.ir_version, model.producer_name, _notes(model), list(_graph(model.graph)), functions
    with suppress(Exception):  # not every model that a pass meets is valid
        return Printed(key, _text(model))
    return Printed(key, None)


def replay(step: Any, text: str) -> str | None:
    model = import_module("onnx_ir").from_proto(import_module("onnx.parser").parse_model(text))
    return _text((step() if isinstance(step, type) else step)(model).model)


def _text(model: Any) -> str | None:
    values = (value for graph in model.graphs() for value in graph.initializers.values())
    weights = [(value.const_value, value.const_value.name) for value in values if value.const_value is not None]
    if sum(tensor.size for tensor, _ in weights) > _MOST_PRINTED:
        return None
    try:
        text = import_module("onnx.printer").to_text(import_module("onnx_ir").to_proto(model))
    finally:
        for tensor, name in weights:
            tensor.name = name
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


def _graph(graph: Any) -> Iterator[object]:
    yield graph.name, _notes(graph), dict(graph.opset_imports)
    for values in (graph.inputs, getattr(graph, "initializers", {}).values(), graph.outputs):
        yield [_value(value) for value in values]
    for node in graph:
        yield node.op_identifier(), node.version, node.name, _notes(node), *_attributes(node)
        yield [value and value.name for value in node.inputs], [_value(value) for value in node.outputs]


def _attributes(holder: Any) -> Iterator[object]:
    for name, attribute in holder.attributes.items():
        kind, held = attribute.type.name, attribute.value
        if held is not None and kind.startswith(("GRAPH", "TENSOR")):
            items = held if kind.endswith("S") else [held]
            yield name, [list(_graph(item)) if kind.startswith("GRAPH") else _tensor(item) for item in items]
        else:
            yield name, kind, repr(held), attribute.ref_attr_name


def _value(value: Any) -> object:
    constant = None if value.const_value is None else _tensor(value.const_value)
    return value.name, str(value.type), str(value.shape), _notes(value), constant


def _tensor(tensor: Any) -> object:
    if hasattr(tensor, "location"):  # on disk, and perhaps huge
        content: object = str(tensor.location), tensor.offset, tensor.length
    else:
        content = repr(tensor.numpy().tolist()) if tensor.dtype.name == "STRING" else hash(tensor.tobytes())
    return tensor.dtype.name, str(tensor.shape), content


def _notes(holder: Any) -> object:
    return holder.doc_string or None, dict(holder.metadata_props)
