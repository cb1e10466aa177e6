"""Describes what a pass returns as a shape, and builds the no-op value of a shape."""

import builtins
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from ..discovery.objects import attributes_of, load
from ..model.noop import INPUT, NONE, OTHER, Shape

MISSING: Any = object()

_PLAIN_BASES = frozenset({"builtins", "abc", "typing", "collections.abc", "typing_extensions"})
_MAX_FIELDS = 8


class NoNoopError(Exception):
    """There is no value for the pass to return when it is off."""


def is_like(value: Any, ir: Any) -> bool:
    """Whether `value` is an IR of the same sort as `ir`."""
    if ir is MISSING or value is None or isinstance(value, bool):
        return False
    if type(value) is type(ir):
        return True
    return any(base.__module__ not in _PLAIN_BASES and isinstance(ir, base) for base in type(value).__mro__)


def _fields(value: Any) -> dict[Any, Any]:
    if isinstance(value, tuple):
        return dict(enumerate(value)) if len(value) <= _MAX_FIELDS else {}
    state = {} if type(value).__module__ == "builtins" else attributes_of(value)
    return state if len(state) <= _MAX_FIELDS else {}


def _is_wrapper(value: Any, ir: Any) -> bool:
    """Whether it is a result that carries an IR, and not an IR itself."""
    if value is ir or (is_like(value, ir) and type(value) is not tuple):
        return False
    fields = list(_fields(value).values())
    has_flag = any(isinstance(held, bool) for held in fields)
    if type(value) is tuple and type(ir) is tuple:
        return len(fields) == 2 and has_flag and type(fields[0]) is tuple
    is_named_so = type(value) is tuple or "result" in type(value).__name__.lower()
    return (has_flag or is_named_so) and any(is_like(held, ir) for held in fields)


def ir_in(result: Any, ir: Any) -> Any:
    """The IR that a result is or carries, or MISSING."""
    if _is_wrapper(result, ir):
        return next(held for held in _fields(result).values() if is_like(held, ir))
    # Nodes of one IR need not share a base class, but they do share a module.
    is_kin = type(result).__module__ == type(ir).__module__ != "builtins" and not isinstance(result, Enum)
    is_kin = is_kin and "result" not in type(result).__name__.lower()
    are_sequences = type(result) in (list, tuple) and isinstance(ir, list | tuple | Iterator)
    return result if is_like(result, ir) or is_kin or are_sequences else MISSING


def shape_of(result: Any, ir: Any, arguments: Mapping[str, Any], idle: bool) -> Shape:
    """After a call that fired, flags and counts are reset to what an idle call would give."""
    if result is None:
        return NONE
    kind = type(result)
    if _is_wrapper(result, ir):
        fields = [(name, _field_shape(held, ir, idle)) for name, held in _fields(result).items()]
        if kind is tuple:
            return "tuple", tuple(shape for _, shape in fields)
        return "record", kind.__module__, kind.__qualname__, tuple(fields)
    if result is ir or ir_in(result, ir) is not MISSING:
        return INPUT
    if kind.__module__ != "builtins":
        for name, argument in arguments.items():
            if argument is result:
                return "parameter", name
    return _plain_shape(result, idle)


def _field_shape(value: Any, ir: Any, idle: bool) -> Shape:
    shape = INPUT if is_like(value, ir) else _plain_shape(value, idle)
    return NONE if shape == OTHER else shape


def _plain_shape(value: Any, idle: bool) -> Shape:
    kind = type(value)
    if value is None or kind in (bool, int, float):
        return "constant", value if value is None or (idle and kind is bool) else kind()
    if kind in (list, tuple, dict, set, frozenset):
        return "empty", kind.__name__
    if idle and isinstance(value, Enum):
        return "member", kind.__module__, kind.__qualname__, value.name
    return ("constant", value) if idle and kind is str and len(value) < 40 else OTHER


def build(shape: Shape, ir: Any, arguments: Mapping[str, Any]) -> Any:
    match shape:
        case ("input",):
            if ir is MISSING:
                raise NoNoopError("the pass has no IR where `ir` says")
            return ir
        case ("constant", value):
            return value
        case ("member", module, kind, name):
            return load(f"{module}:{kind}")[name]
        case ("empty", kind):
            return getattr(builtins, kind)()
        case ("parameter", name):
            return arguments[name]
        case ("tuple", shapes):
            return tuple(build(inner, ir, arguments) for inner in shapes)
        case ("record", module, kind, fields):
            return _record(load(f"{module}:{kind}"), {name: build(inner, ir, arguments) for name, inner in fields})
    raise NoNoopError("no no-op value could be learnt from what the pass returns")


def _record(kind: type, fields: dict[Any, Any]) -> Any:
    if issubclass(kind, tuple):
        return tuple.__new__(kind, fields.values())
    record: object = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record
