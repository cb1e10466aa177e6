"""Tells apart, for reports, the rules that one loop makes from the same source.

In `[(Pattern(op), fold) for op in (ADD, MUL)]` the loop's variable is gone once the table is built. Its values live on
in the patterns or the closures, and so this looks for the places where those differ.
"""

import ast
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from .objects import attributes_of, captured_by
from .pass_code import PassCode

_LITERALS = (type(None), bool, int, float, str, bytes)
_MOST_PLACES = 200  # that are compared for one loop, as a pattern may lead to the whole compiler
_MOST_ITEMS = 4  # of a collection that is shown
_LONGEST_VALUE = 60

# The name of an attribute or a variable, or "" for none, with the value that each of a loop's rules has there.
Place = tuple[str, Sequence[Any]]


def loop_values(codes: Sequence[PassCode]) -> list[str | None]:
    """For each pass, the values that tell it from the others of its loop, such as `op=Ops.ADD`. Else None."""
    loops: dict[tuple[str, ast.AST], list[PassCode]] = defaultdict(list)
    for code in codes:
        written = code.match.item.node if code.match.item else code.home and code.home[1]
        if code.match.table and written:
            loops[code.match.table, written].append(code)
    values: dict[int, str] = {}
    for siblings in loops.values():
        if len(siblings) > 1:
            made = [code.match.row or (code.subject,) for code in siblings]
            values.update(zip(map(id, siblings), differences(made), strict=True))
    return [values.get(id(code)) or None for code in codes]


def differences(rows: Sequence[Sequence[Any]]) -> list[str]:
    """For each row of a table, a few of the values in it that together tell it from the other rows.

    The values nearest the surface are preferred. Rows in which nothing can be seen to differ get the same text.
    """
    labels: list[tuple[str, ...]] = [()] * len(rows)
    for name, values in _places_in(rows):
        prefix = f"{name}=" if name else ""
        longer = [(*label, prefix + _shown(value)) for label, value in zip(labels, values, strict=True)]
        if len(set(longer)) > len(set(labels)):
            labels = longer
        if len(set(labels)) == len(rows):
            break
    return [", ".join(label) for label in labels]


def _places_in(rows: Sequence[Sequence[Any]]) -> Iterator[Place]:
    """The places that all these rows have, and that do not hold the very same object in all, breadth first."""
    waiting = deque(_places_below("", rows))
    for _ in range(_MOST_PLACES):
        if not waiting:
            return
        name, values = waiting.popleft()
        yield name, values
        waiting.extend(_places_below(name, values))


def _places_below(name: str, values: Sequence[Any]) -> Iterator[Place]:
    """The parts that all these values have, where those are not one object. An item keeps the `name` of its list."""
    parts = [_parts_of(value) for value in values]
    for key in parts[0]:
        if not all(key in held for held in parts):
            continue
        below = [held[key] for held in parts]
        if any(value is not below[0] for value in below):
            yield (key if isinstance(key, str) else name), below


def _parts_of(value: Any) -> dict[Any, Any]:
    """What a value holds, by name or by position. None of its code is run."""
    kind = type(value)
    if issubclass(kind, type | ModuleType | Enum):
        return {}
    if issubclass(kind, tuple | list):
        return dict(enumerate(value))
    if kind is dict:
        return {key: part for key, part in value.items() if type(key) is str}
    return captured_by(value) if kind is FunctionType else _arguments_first(value)


def _arguments_first(value: Any) -> dict[str, Any]:
    """An object's attributes, led by those that its constructor takes. The others are mostly derived from them."""
    attributes = attributes_of(value)
    constructor = type(value).__init__
    parameters = constructor.__code__.co_varnames if type(constructor) is FunctionType else ()
    return {name: attributes[name] for name in parameters if name in attributes} | attributes


def _shown(value: Any, depth: int = 2) -> str:
    """A value as its source would have it, if it is that simple, and otherwise the name of its class."""
    kind = type(value)
    if issubclass(kind, Enum):
        return f"{kind.__name__}.{value.name}"
    if kind in _LITERALS:
        text = repr(value)
        return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
    if issubclass(kind, type | FunctionType | BuiltinFunctionType):
        return str(value.__name__)
    if kind in (tuple, list, set, frozenset) and depth and len(value) <= _MOST_ITEMS:
        items = [_shown(item, depth - 1) for item in value]
        if kind in (set, frozenset):
            items.sort()
        return items[0] if len(items) == 1 else f"({', '.join(items)})"
    return kind.__name__
