"""Tells whether an IR has changed."""

import re
import weakref
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from ..discovery.objects import attributes_of, load

Fingerprint = Callable[[Any], object]  # gives equal values for an IR before and after, if it has not changed

MAX_OBJECTS = 2_000_000

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice})
_COMPARED_BY_NAME = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType)
_ADDRESS = re.compile(r"0x[0-9a-f]{9,12}\b")
# Signs that a text leaves something out. NumPy and torch print arrays rounded even where they do not cut them short.
_SIGNS_OF_OMISSION = ("...", "\u2026", " at 0x", "array(", "tensor(")
# The names of attributes that hold a cache, and so can change while the IR does not.
_CACHE_NAME = re.compile(r"^_.*(cache|memo(?!ry))|(cache[sd]?|memo)$|^(cached|memoized)_|^_*hash_*$")
_FEW_OBJECTS = 5000
_WORDS_TO_BE_SURE = 4


class UnseeableError(Exception):
    """The IR cannot be compared."""


@dataclass(frozen=True)
class Printed:
    """A fingerprint with a text for people and for `replay`, where the text itself would say too much or too little."""

    key: object
    text: str | None = field(compare=False)


def text_of(fingerprint: object) -> str | None:
    """The IR's text, to show in an example of a firing. None if its fingerprint is only a hash or the like."""
    if isinstance(fingerprint, Printed):
        return fingerprint.text
    return fingerprint if isinstance(fingerprint, str) else None


def configured(name: str) -> Fingerprint:
    """The function by which the user has IRs compared: `str`, `repr` or a `module:function`."""
    if name in ("str", "repr"):
        return str if name == "str" else repr
    function: Fingerprint = load(name)
    return function


# Whether `repr` or `str` shows all of an IR of this class, once that is settled.
_shows_all: dict[tuple[type, Fingerprint], bool] = {}


def automatic(ir: Any) -> tuple[Fingerprint, object]:
    """Chooses a sound way to compare this IR, and gives that function with the IR's fingerprint by it.

    A text is preferred, since it leaves out caches, but only one that shows all of the IR.
    """
    if isinstance(ir, Iterator | AsyncIterator):
        raise UnseeableError("its IR is an iterator, which looking would use up")
    kind = type(ir)
    for render, method in ((repr, "__repr__"), (str, "__str__")):
        if _defines(kind, method) and _shows_all.get((kind, render), True):
            with suppress(Exception):
                text = render(ir)
                if _is_whole(ir, text, render):
                    return render, text
    return structure, structure(ir)


def of_any(value: Any, name: str, by_structure: bool) -> object:
    """The fingerprint of something that a pass gave or was given, which need not be a whole IR.

    `name` is the pass's key `fingerprint`, which is used if it takes this value.
    """
    if by_structure:
        return structure([value])
    if name != "auto":
        with suppress(Exception):
            return configured(name)(value)
    return automatic(value)[1]


def _defines(kind: type, method: str) -> bool:
    """Whether a class has a method of this name other than that of `object`."""
    return getattr(kind, method) is not getattr(object, method)


def omits_something(text: str) -> bool:
    """Whether an IR's text has an ellipsis, an address or the like in the place of some part."""
    return any(sign in text for sign in _SIGNS_OF_OMISSION) or bool("0x" in text and _ADDRESS.search(text))


def _is_whole(ir: Any, text: str, render: Fingerprint) -> bool:
    """Whether an IR's text shows all of it, so that equal texts before and after a pass mean no change.

    `render` is `repr` or `str`, whichever gave the text. A clear answer is kept for the IR's class.
    """
    if omits_something(text):
        return False
    key = type(ir), render
    if key in _shows_all:
        return True
    if str(id(ir)) in text:
        _shows_all[key] = False
        return False
    if text.count("\n") > 1:
        _shows_all[key] = True
        return True
    # One line may be a summary, like `Graph(3 nodes)`. A full text names most of what the IR holds.
    words = words_in(ir, MAX_OBJECTS)
    named = sum(word in text for word in words)
    if words and named * 2 <= len(words):
        return False
    if len(words) >= _WORDS_TO_BE_SURE:
        _shows_all[key] = True
    return True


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


def glance(value: Any) -> int | None:
    """A cheap hash of a value, to notice whether a pass changes it. None for one that is large or opaque.

    Unlike an IR's fingerprint, it includes the attributes that are named like caches.
    """
    with suppress(UnseeableError):
        return structure(value, most=_FEW_OBJECTS, with_caches=True)
    return None


class Effort:
    """How many objects `structure` has walked in this process, by which the cost of looking is counted."""

    objects = 0


def structure(ir: Any, words: set[str] | None = None, most: int = MAX_OBJECTS, with_caches: bool = False) -> int:
    """A hash of all the attributes, items and arrays that the IR reaches, to compare IRs without printing them.

    Equal parts count alike, shared or not. The strings on the way are added to `words`, and attributes that are named
    like caches count only `with_caches`. Raises UnseeableError for an opaque IR, or one of over `most` objects.
    """
    if _is_opaque(ir):
        raise UnseeableError(f"a {type(ir).__name__} shows no state")
    digests: dict[int, int] = {}  # by the id of each object that was met
    kept: list[Any] = []  # so that no id is used twice
    root: list[int] = []
    # IRs are too deep for recursion. Each entry is an object, its parts that are left, and the digests of the others.
    stack: list[tuple[Any, Iterator[Any], list[int]]] = [(None, iter([ir]), root)]
    while stack:
        holder, parts, collected = stack[-1]
        for part in parts:
            if type(part) in _ATOMS:
                collected.append(hash(part if type(part) is bytes else repr(part)))
                if words is not None and type(part) is str and part:
                    words.add(part)
            elif (key := id(part)) in digests:  # `id` is slow under an audit hook
                collected.append(digests[key])
            else:
                if len(kept) > most:
                    raise UnseeableError(f"its IR reaches more than {most:,} objects")
                label, inner = _parts(part, with_caches)
                kept.append(part)
                digests[key] = len(stack)  # what a cycle back to it counts as
                stack.append((part, iter(inner), [hash(label)]))
                break
        else:  # all of the holder's parts are done
            stack.pop()
            if stack:
                is_unordered = isinstance(holder, set | frozenset)
                digest = digests[id(holder)] = hash(tuple(sorted(collected) if is_unordered else collected))
                _, _, collected_above = stack[-1]
                collected_above.append(digest)
    Effort.objects += len(kept)
    return root[0]


def _is_opaque(ir: Any) -> bool:
    """Whether Python sees nothing in it, as in a native object's handle. An empty container or object is not."""
    has_no_parts = _parts(ir) == (type(ir).__qualname__, [])
    return has_no_parts and not hasattr(ir, "__dict__") and not isinstance(ir, list | tuple | dict)


def _parts(value: Any, with_caches: bool = False) -> tuple[str, list[Any]]:
    """Takes one object of an IR apart for hashing: a label for its class and attributes, and what it holds directly.

    Functions and classes count by name alone, and weak references and loggers not at all.
    """
    kind: type = type(value)
    if isinstance(value, _COMPARED_BY_NAME):
        return str(getattr(value, "__qualname__", None) or value.__name__), []
    if isinstance(value, Enum):
        return kind.__qualname__, [value.name]
    if isinstance(value, weakref.ref) or kind.__module__ == "logging":
        return "", []
    if (data := _array_data(value)) is not None:
        return kind.__qualname__, data
    state = {name: held for name, held in attributes_of(value).items() if _is_state(kind, name, with_caches)}
    parts = list(state.values())
    if isinstance(value, dict):
        parts += [part for item in dict.items(value) for part in item]
    elif isinstance(value, list | tuple | set | frozenset | deque):
        parts += value
    elif _defines(kind, "__repr__") and (not state or isinstance(value, int | float | str)):
        parts.append(_ADDRESS.sub("", repr(value)))
    return kind.__qualname__ + "".join(map(str, state)), parts


@lru_cache(maxsize=4096)
def _is_state(kind: type, name: object, with_caches: bool) -> bool:
    """Whether a change of this attribute of the class `kind` counts as a change of the IR.

    A cache can fill while the IR stays the same. So a `cached_property` never counts, and an attribute that is named
    like a cache only `with_caches`.
    """
    is_cache = not with_caches and _CACHE_NAME.search(str(name))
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
