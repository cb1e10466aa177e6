"""Tells what a call did with a value, without running any of the project's code.

It is asked thousands of times in one test, and so looks at only the nearest parts of a large value.
"""

import re
from collections import deque
from collections.abc import Callable, Set
from enum import Enum
from functools import cache
from io import IOBase
from itertools import islice
from numbers import Number
from operator import is_
from os import PathLike
from types import MemberDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any, TypeVar

from ...support.packages import is_general_module
from ..observations import FLAG, NOTHING, PLAIN, Change, Effect

_MOST_COMPARED = 5000  # pairs of objects
_MOST_ITEMS = 300  # of one container, which are looked into
_NEAR_OBJECTS = 40  # how far into its result a constructor puts what it was given
_MOST_RESULT_FIELDS = 4
_SEQUENCES = (list, tuple, deque)
_CONTAINERS = (*_SEQUENCES, dict, set, frozenset)
_WITHOUT_PARTS = (str, bytes, Number, Enum, type, ModuleType, IOBase, PathLike, BaseException)
_CACHE_NAME = re.compile(r"cache|memo(?!ry)|hash", re.IGNORECASE)
_ORIGIN_NAME = re.compile(r"provenance|origin|previous|history|derived_from", re.IGNORECASE)

State = dict[str, Any]
Answer = TypeVar("Answer")


def _once_for_each_class(question: Callable[[type], Answer]) -> Callable[[type], Answer]:
    return cache(question)


@_once_for_each_class
def has_parts(kind: type) -> bool:
    """Whether values of this class could be an IR or a node of one, unlike numbers, functions, files and locks."""
    if issubclass(kind, _CONTAINERS):
        return True
    is_array = any(ancestor.__module__ == "numpy" for ancestor in kind.__mro__)
    return not issubclass(kind, _WITHOUT_PARTS) and not is_array and bool(_own_classes(kind))


@_once_for_each_class
def _own_classes(kind: type) -> tuple[type, ...]:
    """A class and its ancestors, without those of the standard library and the like, which unrelated classes share."""
    return tuple(ancestor for ancestor in kind.__mro__ if not is_general_module(str(ancestor.__module__)))


@_once_for_each_class
def _root_of(kind: type) -> str:
    """The name of a class's most general ancestor. It follows first bases, since the others tend to be mixins."""
    while bases := [base for base in kind.__bases__ if base in _own_classes(kind)]:
        kind = bases[0]
    return f"{kind.__module__}:{kind.__qualname__}"


def _node_of(value: Any, depth: int = 2) -> Any:
    """What stands for a value's kind: the first item of a plain container of objects, and else the value itself."""
    if _own_classes(type(value)) or not isinstance(value, _CONTAINERS) or not value or depth == 0:
        return value
    first = _node_of(next(iter(_items(value))), depth - 1)
    return first if _own_classes(type(first)) and has_parts(type(first)) else value


def kind_of(value: Any) -> str:
    """A name that all the versions of one IR share. A list of nodes has that of its nodes."""
    if value is None:
        return NOTHING
    if type(value) in (bool, int):
        return FLAG
    if not has_parts(type(value)):
        return PLAIN
    node = _node_of(value)
    if _own_classes(type(node)):
        return _root_of(type(node))
    return "dict" if isinstance(node, dict) else "list"


def is_collection(value: Any) -> bool:
    """Whether a value is a plain list, dict or the like, whose kind is that of its items."""
    return isinstance(value, _CONTAINERS) and not _own_classes(type(value))


def kind_of_result(result: Any) -> str:
    """As `kind_of`, but a report of work is a flag too, be it `Result(changed=True)` or `(True, notes)`."""
    if type(result) is tuple and len(result) <= _MOST_RESULT_FIELDS and result and type(result[0]) is bool:
        return FLAG
    fields = attributes(result).values() if _own_classes(type(result)) else ()
    is_record_of_flags = bool(fields) and all(type(field) is bool or field is None for field in fields)
    return FLAG if is_record_of_flags else kind_of(result)


def _is_like(one: Any, other: Any) -> bool:
    """Whether two values could be versions of one IR: they share a class, or are containers of such values."""
    if not has_parts(type(one)):
        return False
    classes = _own_classes(type(_node_of(one)))
    other_classes = _own_classes(type(_node_of(other)))
    if classes and other_classes:
        is_collected_alike = isinstance(one, _CONTAINERS) == isinstance(other, _CONTAINERS)
        is_indexed_alike = isinstance(one, dict) == isinstance(other, dict)  # an index of nodes is no new list of them
        return is_collected_alike and is_indexed_alike and not set(classes).isdisjoint(other_classes)
    if classes or other_classes:  # a pass may delete every node
        return type(one) is type(other) and isinstance(one, list) and not one
    return type(one) is type(other)


@_once_for_each_class
def _slots(kind: type) -> tuple[tuple[str, MemberDescriptorType], ...]:
    members = (item for ancestor in _own_classes(kind) for item in vars(ancestor).items())
    return tuple((name, slot) for name, slot in members if type(slot) is MemberDescriptorType and name[:2] != "__")


@cache
def _is_cache(name: object) -> bool:
    return _CACHE_NAME.search(str(name)) is not None


def attributes(value: Any) -> State:
    """A copy of an object's attributes."""
    try:
        state = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        state = {}
    for name, slot in _slots(type(value)):
        try:
            state[name] = slot.__get__(value)
        except AttributeError:
            continue
    return state


def _items(value: Any) -> list[Any]:
    """What a container holds, or a dict's values, read past any method that a subclass overrides."""
    kind = type(value)
    if issubclass(kind, dict):
        return list(dict.values(value))
    for container in _CONTAINERS:
        if issubclass(kind, container):
            return list(container.__iter__(value))
    return []


@_once_for_each_class
def _layout(kind: type) -> tuple[bool, bool, bool]:
    """Where the values of a class keep their parts: in attributes, in items, or natively as a protobuf message does."""
    return bool(_own_classes(kind)), issubclass(kind, _CONTAINERS), hasattr(kind, "SerializeToString")


def _contents(value: Any) -> tuple[State, list[Any]]:
    """The attributes and the items that a value holds directly."""
    has_attributes, has_items, is_message = _layout(type(value))
    if is_message:
        return {"bytes": value.SerializePartialToString()}, []
    return attributes(value) if has_attributes else {}, _items(value) if has_items else []


def _is_same(old: Any, new: Any) -> bool:
    """Whether an attribute or an item is the same object as before, or an equal number or text."""
    return old is new or (type(old) is type(new) and type(old) in (str, bytes, int, float) and old == new)


class Snapshot:
    """The objects that a value reaches, the nearest first, with what each holds now."""

    def __init__(self, value: Any, most: int, apart_from: Set[int] = frozenset()) -> None:
        """It takes in at most so many objects, and none that the value reaches only through those with these ids."""
        self.value = value
        self._contents: list[tuple[Any, State, list[Any]]] = []
        self._reached = {id(value), *apart_from}
        pending = [value]
        for holder in islice(pending, most):  # it grows meanwhile
            state, items = _contents(holder)
            self._contents.append((holder, state, items))
            parts = [part for name, part in state.items() if not _is_cache(name)]
            for part in parts + items[:_MOST_ITEMS]:
                if has_parts(type(part)) and (key := id(part)) not in self._reached:
                    self._reached.add(key)
                    pending.append(part)

    def reaches(self, value: Any) -> bool:
        """Whether this very object was among the parts."""
        return id(value) in self._reached

    def change(self) -> Change:
        """How far the objects now hold something else, caches aside."""
        found = Change.NONE
        for holder, state, items in self._contents:
            new_state, new_items = _contents(holder)
            found = max(found, _change_of_items(items, new_items))
            if len(state) != len(new_state) or not all(map(is_, state.values(), new_state.values())):
                found = max(found, self._change_of_attributes(holder, state, new_state))
            if found is Change.EDITED:
                break
        return found

    def _change_of_attributes(self, holder: Any, old_state: State, new_state: State) -> Change:
        """How far one object's attributes have changed. A count on the value itself goes with its growing."""
        found = Change.NONE
        for name, new in new_state.items():
            old = old_state.get(name)
            if not _is_edit(type(holder), name, old, new):
                continue
            if type(old) is type(new) is list and _change_of_items(old, new) is Change.NONE:
                found = max(found, Change.REBUILT)
            elif type(new) is int and holder is self.value:
                found = max(found, Change.GROWN)
            else:
                return Change.EDITED
        return found

    def effect(self, result: Any, change: Change) -> Effect:
        """What the call that has now returned `result` did with the value, in which it has made this `change`."""
        version = self._version_in(result)
        if version is None:
            if change:
                return Effect.CHANGED
            is_held = has_parts(type(result)) and Snapshot(result, _NEAR_OBJECTS).reaches(self.value)
            return Effect.WRAPPED if is_held else Effect.NONE
        if change:
            is_wrapped = version is not self.value and self._is_wrapped_by(version)
            return Effect.WRAPPED if is_wrapped else Effect.CHANGED  # a node may learn of its new parent
        if version is self.value:
            return Effect.KEPT
        if self.reaches(version):
            return Effect.PICKED
        if self._is_wrapped_by(version):
            return Effect.WRAPPED
        return Effect.REPLACED if _differ(self.value, version) else Effect.KEPT

    def _is_wrapped_by(self, version: Any) -> bool:
        """Whether the result has the value as a part, and does not only remember it as what it was made from.

        To reach it through something that both share, such as a scope that lists it, is not that either.
        """
        origins = [held for name, held in attributes(version).items() if _ORIGIN_NAME.search(str(name))]
        is_remembered = any(origin is self.value for origin in origins)
        shared = self._reached - {id(self.value)}
        return not is_remembered and Snapshot(version, _NEAR_OBJECTS, apart_from=shared).reaches(self.value)

    def _version_in(self, result: Any) -> Any:
        """The result if it is like the value, or else such a field of it, as in `(graph, changed)`, or else None."""
        if not has_parts(type(result)):
            return None
        is_record = isinstance(result, tuple) or hasattr(type(result), "__dataclass_fields__")
        if _is_like(result, self.value):
            return result
        state, items = _contents(result)
        fields = items or list(state.values())
        if not is_record or len(fields) > _MOST_RESULT_FIELDS:
            return None
        filled = [field for field in fields if type(field) is not list or field]  # an empty list is like any list
        versions = [field for field in filled if _is_like(field, self.value)]
        if len(versions) != 1 or (versions[0] is self.value and not isinstance(result, tuple)):
            return None
        return versions[0]


def _change_of_items(old: list[Any], new: list[Any]) -> Change:
    if len(new) < len(old) or not all(map(_is_same, old, new)):
        return Change.EDITED
    return Change.GROWN if len(new) > len(old) else Change.NONE


def _is_edit(kind: type, name: str, old: Any, new: Any) -> bool:
    """Whether an attribute's change is the work of a call, and not a value that is computed when first needed."""
    if _is_same(old, new) or _is_cache(name):
        return False
    is_computed = hasattr(type(getattr(kind, str(name), None)), "__get__") and name not in dict(_slots(kind))
    return old is not None or not (str(name).startswith("_") or is_computed)


def _differ(one: Any, other: Any) -> bool:
    """Whether two values differ in their nearest parts, so that neither is just a copy of the other."""
    pending = [(one, other)]
    compared = set()
    for left, right in islice(pending, _MOST_COMPARED):  # it grows meanwhile
        if _is_same(left, right) or (id(left), id(right)) in compared:
            continue
        compared.add((id(left), id(right)))
        if type(left) is not type(right) or isinstance(left, (*_WITHOUT_PARTS, type(None))):
            return True
        if not has_parts(type(left)):
            continue
        left_state, left_items = _contents(left)
        right_state, right_items = _contents(right)
        if len(left_items) != len(right_items) or _differ_natively(left, right):
            return True
        if not isinstance(left, set | frozenset):
            pending += zip(left_items, right_items, strict=True)
        shared = [name for name in left_state if name in right_state and not _is_cache(name)]
        pending += [(left_state[name], right_state[name]) for name in shared]
    return False


def _differ_natively(one: Any, other: Any) -> bool:
    """Whether two objects of one compiled class, whose parts may be out of sight, are unequal by its `==`."""
    if not _is_compared_natively(type(one)):
        return False
    return (one == other) is False


@_once_for_each_class
def _is_compared_natively(kind: type) -> bool:
    """Whether a class has an `==` of its own in compiled code, which runs nothing of the project's."""
    own_equalities = [vars(each)["__eq__"] for each in _own_classes(kind) if "__eq__" in vars(each)]
    is_compiled = bool(own_equalities) and isinstance(own_equalities[0], WrapperDescriptorType)
    return is_compiled and own_equalities[0].__objclass__ is not object
