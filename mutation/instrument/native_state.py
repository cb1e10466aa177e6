"""Reads what can be read of an object that has no attributes, as one whose class is written in Rust or C++."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import IOBase
from typing import Any

ADDRESS = re.compile(r"0x[0-9a-f]{9,12}\b")
_WAYS_TO_PICKLE = ("__reduce__", "__reduce_ex__", "__getstate__")


def defines(kind: type, method: str) -> bool:
    """Whether a class has a method of this name other than that of `object`."""
    return getattr(kind, method) is not getattr(object, method)


def is_summary(text: str) -> bool:
    """Whether a text is like `<Circuit of 3 gates>`, which is how Python prints what it does not spell out."""
    return text.startswith("<") and text.endswith(">") and "\n" not in text


def native_parts(value: Any) -> list[Any]:
    """What stands for the content of an object without attributes: its text, or what it would pickle.

    A text that may be only a summary is the last resort.
    """
    texts = [ADDRESS.sub("", repr(value))] if defines(type(value), "__repr__") else []
    if texts and not is_summary(texts[0]):
        return texts
    return _pickled_parts(value) or texts


def _pickled_parts(value: Any) -> list[Any]:
    """The arguments and the state from which `pickle` would make the object again. Empty if its class does not say."""
    is_stream = issubclass(type(value), IOBase | Iterator)  # such as a log, or a counter for names
    if not is_stream and any(defines(type(value), method) for method in _WAYS_TO_PICKLE):
        with suppress(Exception):  # many classes have such a method only to refuse
            recipe = value.__reduce_ex__(2)
            return list(recipe[1:3]) if type(recipe) is tuple else []
    return []
