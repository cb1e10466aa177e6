"""Builds the value that a pass returns when it is off, from the shape that was learnt for it."""

import builtins
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from ..discovery.objects import load
from ..model.noop import Shape
from .returns import MISSING, NoNoopError


def build(shape: Shape, ir: Any, arguments: Mapping[str, Any]) -> Any:
    """Builds what a pass returns when it is off, for a call with this IR and these arguments.

    `shape` is the recipe that was learnt for it, such as `("input",)` for the IR itself or `("constant", False)`.
    `model.noop` lists them all. Raises NoNoopError for one that cannot be built.
    """
    match shape:
        case ("input",):
            if ir is MISSING:
                raise NoNoopError("the pass has no IR where `ir` says")
            return ir
        case ("parameter", name):
            return arguments[name]
        case ("attribute", name, path):
            return attrgetter(path)(arguments[name])
        case ("converted", kind, source):
            return _converted(kind, build(source, ir, arguments))
        case ("length",):
            return len(ir)
        case ("constant", value):
            return value
        case ("deleted",):  # for those who call it by its name, and not through its table
            return None
        case ("member", module, kind, name):
            return load(f"{module}:{kind}")[name]
        case ("empty", kind):
            return getattr(builtins, kind)()
        case ("parts", kind, keys, shapes):
            return _from_fields(
                kind, {key: build(inner, ir, arguments) for key, inner in zip(keys, shapes, strict=True)}
            )
    raise NoNoopError("no no-op value could be learnt from what the pass returns")


def _class_named(name: str) -> Any:
    """The builtin of this name, or the class `module:Class`."""
    return load(name) if ":" in name else getattr(builtins, name)


def _converted(name: str, ir: Any) -> Any:
    """The items of the IR in a sequence of the class that the pass returns, on which its callers may rely."""
    items = list(ir)
    sequence = _class_named(name)(items)
    if list(map(id, sequence)) != list(map(id, items)):
        raise NoNoopError(f"{name} cannot be made from a list of its items")
    return sequence


def _from_fields(name: str, fields: dict[Any, Any]) -> Any:
    """Assembles a switched-off pass's result from its fields: a tuple, list or dict, or an object of `module:Class`.

    An object is made without its constructor, whose parameters are not known, and even if it is frozen.
    """
    if name in ("dict", "generator"):
        return fields
    kind = _class_named(name)
    if issubclass(kind, tuple | list):
        return tuple.__new__(kind, fields.values()) if issubclass(kind, tuple) else kind(fields.values())
    record: object = kind.__new__(kind)
    for key, value in fields.items():
        object.__setattr__(record, key, value)
    return record
