"""Sketches what a pass returned, and builds the no-op value of a shape."""

import builtins
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..discovery.objects import attributes_of, load
from ..model.noop import FALSE, LENGTH, OTHER, Field, Shape, Sketch
from .fingerprint import words_in

MISSING: Any = object()

_PLAIN_BASES = frozenset({"builtins", "abc", "typing", "collections.abc", "typing_extensions"})
_CONTAINERS = (list, tuple, dict, set, frozenset)
_MOST_FIELDS = 8
_MOST_DEPTH = 3
_LONGEST_WORD = 40

PLAIN_SKETCHES = {
    value: Field(("constant", value), FALSE if value else ("constant", value)) for value in (None, False, True)
}


class NoNoopError(Exception):
    """There is no value for the pass to return when it is off."""


def is_like(value: Any, ir: Any) -> bool:
    """Whether `value` is an IR of the same sort as `ir`."""
    if ir is MISSING or value is None or isinstance(value, bool):
        return False
    if type(value) is type(ir):
        return True
    return any(base.__module__ not in _PLAIN_BASES and isinstance(ir, base) for base in type(value).__mro__)


def _is_kin(value: Any, ir: Any) -> bool:
    """Nodes of one IR need not share a base class, but they do share a module."""
    kind = type(value)
    is_node = kind.__module__ == type(ir).__module__ != "builtins" and not isinstance(value, Enum)
    return is_node and "result" not in kind.__name__.lower()


def _fields(value: Any) -> dict[Any, Any]:
    fields: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, tuple | list):
        fields = enumerate(value[: _MOST_FIELDS + 1])
    elif type(value) is dict:
        fields = value.items() if len(value) <= _MOST_FIELDS and all(type(key) is str for key in value) else ()
    elif type(value).__module__ != "builtins" and not isinstance(value, Enum | Mapping | Set | type):
        fields = attributes_of(value).items()
    return found if len(found := dict(fields)) <= _MOST_FIELDS else {}


def _is_wrapper(value: Any, ir: Any) -> bool:
    """Whether it is a result that carries an IR, and not an IR itself."""
    if value is ir or (is_like(value, ir) and type(value) not in (tuple, list)):
        return False
    fields = list(_fields(value).values())
    if not any(is_like(held, ir) for held in fields):
        return False
    has_flag = any(isinstance(held, bool) for held in fields)
    if type(value) is type(ir):  # a pair of a sequence and a flag or a count, or else a nested sequence
        is_flat = not any(is_like(item, ir) for item in ir[:_MOST_FIELDS])
        return (
            len(fields) > 1
            and is_like(fields[0], ir)
            and ((has_flag and len(fields) == 2) or (is_flat and len(ir) > 0 and type(fields[1]) is not type(ir[0])))
        )
    return has_flag or not (_is_kin(value, ir) or type(value) is list)


def ir_in(result: Any, ir: Any, strictly: bool = False) -> Any:
    """The IR that a result is or carries, or MISSING."""
    if _is_wrapper(result, ir):
        return next(held for held in _fields(result).values() if is_like(held, ir))
    are_sequences = type(result) in (list, tuple) and isinstance(ir, list | tuple | Iterator)
    return result if is_like(result, ir) or are_sequences or (_is_kin(result, ir) and not strictly) else MISSING


def better_ir(result: Any, ir: Any, others: Mapping[str, Any]) -> str | None:
    """The other argument that the result is a new version of, more clearly than of `ir`."""

    def resemblance(argument: Any) -> float:
        carried = ir_in(result, argument, strictly=True)
        if carried is MISSING:
            return -1.0
        if carried is argument:  # a part of the result that is only handed through says nothing
            return -1.0 if argument is not ir else 1.0
        new, old = words_in(carried), words_in(argument)
        return len(new & old) / (len(new | old) or 1)

    scores = {name: resemblance(held) for name, held in others.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= 0 and scores[best] > resemblance(ir) else None


@dataclass(frozen=True)
class Given:
    """What one call of a pass had to work with."""

    ir: Any
    ir_source: Shape
    arguments: Mapping[str, Any]

    def sketch(self, result: Any, idle: bool) -> Sketch:
        if result is None or type(result) is bool:
            return PLAIN_SKETCHES[result]
        carried = ir_in(result, self.ir)
        if carried is result and result is not self.ir and _is_kin(result, self.ir) and not is_like(result, self.ir):
            holds_ir = any(is_like(held, self.ir) for held in _fields(result).values())
            wrapper = self._parts(result, MISSING, 1) if holds_ir else None
            return Field(ir=self.ir_source, is_only_kin=True, as_wrapper=wrapper)
        unchanged = carried if idle else MISSING
        return self._ir(result, unchanged) if carried is result else self._any(result, unchanged, 0)

    def _ir(self, value: Any, unchanged: Any) -> Field:
        same = {self.ir_source} if value is self.ir or value is unchanged else set()
        neutral = ("empty", type(value).__name__) if type(value) in _CONTAINERS else OTHER
        exact = neutral if neutral != OTHER and not value else OTHER
        return Field(exact, neutral, frozenset(same | self._identical(value)), self._like(value), self.ir_source)

    def _any(self, value: Any, unchanged: Any, depth: int) -> Sketch:
        if value is None or type(value) is bool:
            return PLAIN_SKETCHES[value]
        if depth and is_like(value, self.ir):
            return self._ir(value, unchanged)
        same, kind = self._identical(value) | self._attributes(value), type(value)
        has_parts = _fields(value) and (kind is not list or _is_wrapper(value, self.ir))
        if has_parts and not same and depth < _MOST_DEPTH and "<locals>" not in kind.__qualname__:
            return self._parts(value, unchanged, depth + 1)
        exact = neutral = OTHER
        if kind in (int, float, str):
            neutral = "constant", kind()
            exact = ("constant", value) if kind is not str or len(value) < _LONGEST_WORD else OTHER
        elif kind in _CONTAINERS:
            neutral = "empty", kind.__name__
            exact = OTHER if value else neutral
        elif isinstance(value, Enum):
            exact = "member", kind.__module__, kind.__qualname__, value.name
        if kind is int and type(self.ir) in _CONTAINERS and value == len(self.ir):
            same.add(LENGTH)
        return Field(exact, neutral, frozenset(same), self._like(value))

    def _parts(self, value: Any, unchanged: Any, depth: int) -> Shape:
        kind, fields = type(value), _fields(value)
        name = kind.__name__ if kind in _CONTAINERS else f"{kind.__module__}:{kind.__qualname__}"
        return "parts", name, tuple(fields), tuple(self._any(held, unchanged, depth) for held in fields.values())

    def _others(self) -> Iterator[tuple[str, Any]]:
        return ((name, held) for name, held in self.arguments.items() if held is not self.ir)

    def _identical(self, value: Any) -> set[Shape]:
        return {("parameter", name) for name, held in self._others() if _is_same(held, value)}

    def _attributes(self, value: Any) -> set[Shape]:
        states = ((name, attributes_of(held)) for name, held in self.arguments.items() if not callable(held))
        return {
            ("attribute", name, key) for name, state in states for key, held in state.items() if _is_same(held, value)
        }

    def _like(self, value: Any) -> frozenset[Shape]:
        return frozenset(("parameter", name) for name, held in self._others() if type(held) is type(value))


def _is_same(held: Any, value: Any) -> bool:
    return held is value or (type(held) is type(value) and type(value) in (int, float, str) and held == value)


def build(shape: Shape, ir: Any, arguments: Mapping[str, Any]) -> Any:
    match shape:
        case ("input",):
            if ir is MISSING:
                raise NoNoopError("the pass has no IR where `ir` says")
            return ir
        case ("parameter", name):
            return arguments[name]
        case ("attribute", name, attribute):
            return getattr(arguments[name], attribute)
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
            return _joined(kind, {key: build(inner, ir, arguments) for key, inner in zip(keys, shapes, strict=True)})
    raise NoNoopError("no no-op value could be learnt from what the pass returns")


def _joined(name: str, fields: dict[Any, Any]) -> Any:
    if name in ("dict", "generator"):
        return fields
    kind = load(name) if ":" in name else getattr(builtins, name)
    if issubclass(kind, tuple | list):
        return tuple.__new__(kind, fields.values()) if issubclass(kind, tuple) else kind(fields.values())
    record: object = kind.__new__(kind)
    for key, value in fields.items():
        object.__setattr__(record, key, value)
    return record
