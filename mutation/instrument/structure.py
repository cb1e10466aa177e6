"""Hashes all that an object holds, at any depth, so that IRs can be compared without being printed."""

import re
import sys
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from enum import Enum, IntEnum, auto
from functools import cached_property, lru_cache
from itertools import chain, compress
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from ..discovery.objects import attributes_of
from .native_state import ADDRESS, is_summary, native_parts

MAX_OBJECTS = 2_000_000

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice})
_COMPARED_BY_NAME = (type, FunctionType, BuiltinFunctionType, MemberDescriptorType, MethodType, ModuleType)
# The names of attributes that hold a cache, and so can change while the IR does not.
_CACHE_NAME = re.compile(r"^_.*(cache|memo(?!ry))|(cache[sd]?|memo)$|^(cached|memoized)_|^_*hash_*$")
_TAKEN_APART_OTHERWISE = (
    *_COMPARED_BY_NAME,
    CodeType,
    Enum,
    weakref.ref,
    dict,
    list,
    tuple,
    set,
    frozenset,
    deque,
    int,
    float,
    str,
)
_SETS = (set, frozenset)
_OWN_HASHES = sys.hash_info.modulus  # each number from 0 up to this is its own hash, which no other of them has
_NONE = hash(("None", 0))  # None's own hash differs between processes
_FEW_OBJECTS = 5000
_MOST_READERS = 4096

_Reader = Callable[[Any, "Fields"], tuple[str, Sequence[Any]]]
_READERS: dict[type, _Reader] = {}
_address_of = object.__hash__  # `id` is slow under an audit hook
_attribute_of = object.__getattribute__


class Fields(IntEnum):  # it is hashed for each object of a walk, which a plain `Enum` does in Python
    """Which of an object's attributes count as its state."""

    ALL = auto()
    BUT_CACHES = auto()  # by their names
    PUBLIC = auto()  # also without those that start with an underscore, which may be filled when first needed


class UnseeableError(Exception):
    """The IR cannot be compared."""


def is_atom(value: Any) -> bool:
    """Whether it is a number, a string, a function, a class or the like, with no parts to look into."""
    return type(value) in _ATOMS or isinstance(value, (*_COMPARED_BY_NAME, Enum))


def words_in(value: Any, most: int = _FEW_OBJECTS) -> set[str]:
    """The strings that a value holds at any depth, such as names of operations, by which to tell what resembles it.

    Only its first `most` objects are searched.
    """
    words: set[str] = set()
    with suppress(UnseeableError):
        structure(value, words, most)
    return words


def glance(value: Any, fields: Fields = Fields.ALL) -> int | None:
    """A cheap hash of a value, to notice whether a pass changes it. None for one that is large or opaque.

    Unlike an IR's fingerprint, it includes by default the attributes that are named like caches.
    """
    with suppress(UnseeableError):
        return structure(value, most=_FEW_OBJECTS, fields=fields)
    return None


class Effort:
    """How many objects `structure` has walked in this process, by which the cost of looking is counted."""

    objects = 0


def structure(
    ir: Any, words: set[str] | None = None, most: int = MAX_OBJECTS, fields: Fields = Fields.BUT_CACHES
) -> int:
    """A hash of all the attributes, items and arrays that the IR reaches, to compare IRs without printing them.

    Equal parts count alike, shared or not. The strings on the way are added to `words`, and `fields` says which
    attributes count. Raises UnseeableError for an opaque IR, or one of over `most` objects.
    """
    if is_opaque(ir):
        raise UnseeableError(f"a {type(ir).__name__} shows no state")
    if type(ir) is FunctionType:  # unlike a function that some node holds, it is what the pass rewrites
        ir = ir.__code__
    digests: dict[int, int] = {}  # by the address of each object that was met
    kept: list[Any] = []  # so that no address is used twice
    # The object at hand: its address, its parts that are left, and what stands for its label and the other parts.
    address, parts, is_unordered = 0, iter([ir]), False
    collected: list[Hashable] = []
    stack = []  # the same for the objects above it, since IRs are too deep for recursion
    while True:
        for part in parts:
            kind = type(part)
            if kind is str and part:
                collected.append(part)
                if words is not None:
                    words.add(part)
            elif kind is int and 0 <= part < _OWN_HASHES:
                collected.append(part)
            elif part is None:
                collected.append(_NONE)
            elif kind in _ATOMS:
                collected.append((part,) if kind is bytes else (repr(part), 0))
            elif (key := _address_of(part)) in digests:
                collected.append(digests[key])
            else:
                if len(kept) > most:
                    raise UnseeableError(f"its IR reaches more than {most:,} objects")
                kept.append(part)
                stack.append((address, parts, is_unordered, collected))
                digests[key] = ~len(stack) - 1  # what a cycle back to it counts as
                label, inner = (_READERS.get(kind) or _reader_of(kind))(part, fields)
                address, parts, is_unordered, collected = key, iter(inner), issubclass(kind, _SETS), [label]
                break
        else:  # all of its parts are done
            if not stack:
                Effort.objects += len(kept)
                return hash(collected[0])
            digest = digests[address] = hash(tuple(sorted(map(hash, collected)) if is_unordered else collected))
            address, parts, is_unordered, collected = stack.pop()
            collected.append(digest)


def _reader_of(kind: type) -> _Reader:
    """The quickest function that takes the objects of this class apart as `_parts` does. It is kept for the next."""
    if len(_READERS) > _MOST_READERS:  # some tests make classes without end
        _READERS.clear()
    reader: _Reader = _parts
    if kind in (list, tuple):
        reader = _parts_of_sequence
    elif kind in _SETS:
        reader = _parts_of_set
    elif issubclass(kind, _COMPARED_BY_NAME):
        reader = _name_alone
    elif kind is dict:
        reader = _parts_of_dict
    elif _holds_only_attributes(kind):
        reader = _AttributeReader(kind).parts
    _READERS[kind] = reader
    return reader


def _parts_of_sequence(value: Sequence[Any], _: Fields) -> tuple[str, Sequence[Any]]:
    return "list" if type(value) is list else "tuple", value


def _parts_of_set(value: set[Any], _: Fields) -> tuple[str, Sequence[Any]]:
    return type(value).__name__, [*value]


def _name_alone(value: Any, _: Fields) -> tuple[str, Sequence[Any]]:
    return str(getattr(value, "__qualname__", None) or value.__name__), ()


def _parts_of_dict(value: dict[Any, Any], _: Fields) -> tuple[str, Sequence[Any]]:
    return "dict", [*chain.from_iterable(value.items())]


def _holds_only_attributes(kind: type) -> bool:
    """Whether all that counts of this class's objects is in their attributes, as for most nodes of an IR."""
    if issubclass(kind, _TAKEN_APART_OTHERWISE) or kind.__module__ == "logging":
        return False
    if hasattr(kind, "SerializeToString") or hasattr(kind, "tolist"):
        return False
    is_proxy = any("__class__" in vars(base) for base in kind.__mro__[:-1])  # `isinstance` may take it for anything
    return not is_proxy


class _AttributeReader:
    """Takes the objects of one class apart, and works out only once which of their attributes count."""

    def __init__(self, kind: type) -> None:
        with_slots = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
        self._slots = [
            (name, slot) for own in with_slots for name, slot in own.items() if type(slot) is MemberDescriptorType
        ]
        # For the names of an object's attributes: its label, and whether each counts, or None if all do.
        self._layouts: dict[tuple[Any, ...], tuple[str, list[bool] | None]] = {}

    def parts(self, value: Any, fields: Fields) -> tuple[str, Sequence[Any]]:
        """As `_parts`."""
        try:
            state = _attribute_of(value, "__dict__")
        except (AttributeError, TypeError):
            state = {}
        if self._slots:
            state = dict(state)
            for name, slot in self._slots:
                try:  # noqa: SIM105 (`suppress` would take most of the time)
                    state[name] = slot.__get__(value)
                except AttributeError:
                    pass
        key = fields, *state
        layout = self._layouts.get(key)
        if layout is None:
            kind: type = type(value)
            counts = [_is_state(kind, name, fields) for name in state]
            label = kind.__qualname__ + "".join(map(str, compress(state, counts)))
            layout = self._layouts[key] = label, None if all(counts) else counts
        label, counted = layout
        parts = list(state.values() if counted is None else compress(state.values(), counted))
        return label, parts or native_parts(value)


def is_opaque(ir: Any) -> bool:
    """Whether Python sees no more of it than a summary, as of a native object. An empty container or object is not."""
    if hasattr(ir, "__dict__") or isinstance(ir, _TAKEN_APART_OTHERWISE) or state_of(ir):
        return False
    _, parts = _parts(ir)
    return all(type(part) is str and is_summary(part) for part in parts)


def _parts(value: Any, fields: Fields = Fields.BUT_CACHES) -> tuple[str, list[Any]]:
    """Takes one object of an IR apart for hashing: a label for its class and attributes, and what it holds directly.

    Functions and classes count by name alone, and weak references and loggers not at all.
    """
    kind: type = type(value)
    if isinstance(value, _COMPARED_BY_NAME):
        return _name_alone(value, fields)[0], []
    if isinstance(value, CodeType):
        return "code", [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, Enum):
        return kind.__qualname__, [value.name]
    if isinstance(value, weakref.ref) or kind.__module__ == "logging":
        return "", []
    if (data := _array_data(value)) is not None:
        return kind.__qualname__, data
    state = state_of(value, fields)
    parts = list(state.values())
    if isinstance(value, dict):
        parts += [part for item in dict.items(value) for part in item]
    elif isinstance(value, list | tuple | set | frozenset | deque):
        parts += value
    elif isinstance(value, int | float | str):
        parts.append(ADDRESS.sub("", repr(value)))
    elif not state:
        parts = native_parts(value)
    return kind.__qualname__ + "".join(map(str, state)), parts


def state_of(value: Any, fields: Fields = Fields.BUT_CACHES) -> dict[str, Any]:
    """The attributes of one object of an IR whose change counts as a change of the IR."""
    kind: type = type(value)
    return {name: held for name, held in attributes_of(value).items() if _is_state(kind, name, fields)}


@lru_cache(maxsize=4096)
def _is_state(kind: type, name: object, fields: Fields) -> bool:
    """Whether a change of this attribute of the class `kind` counts as a change of the IR.

    A cache can fill while the IR stays the same. So a `cached_property` never counts, and any other attribute
    only if it is among the `fields`.
    """
    if fields is Fields.PUBLIC and str(name).startswith("_"):
        return False
    is_cache = fields is not Fields.ALL and _CACHE_NAME.search(str(name))
    return not is_cache and not isinstance(getattr(kind, str(name), None), cached_property)


def _array_data(value: Any) -> list[Any] | None:
    """The content of a protobuf message, an array or a tensor, ready for hashing. None for any other value.

    These keep their data in native memory, where a walk over attributes would not see a change.
    """
    kind = type(value)
    if hasattr(kind, "SerializeToString"):  # protobuf
        return [value.SerializeToString(deterministic=True)]
    if not (hasattr(kind, "tolist") and hasattr(kind, "shape") and hasattr(kind, "dtype")):
        return None
    header = f"{value.dtype}{tuple(value.shape)}".encode()
    if hasattr(kind, "tobytes"):
        return [header, value.tolist() if value.dtype.hasobject else value.tobytes()]
    try:
        return [header, repr(value.tolist()).encode()]
    except Exception:  # a tensor that has a shape and no data
        return [header]
