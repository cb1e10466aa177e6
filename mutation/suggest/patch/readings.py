"""The texts, lengths and values that can be read from an object."""

import re
import sys
import weakref
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any, NamedTuple
from unittest import TestCase

from ...discovery.objects import attributes_of
from ...instrument.fingerprint import is_atom
from ...support.confinement import raising_refusals
from ..codegen import spell

_DEEPEST = 3
_MOST_PARTS, _MOST_ITEMS = 120, 12  # of one object, and of one dict in it
_LONGEST_TEXT = 400_000
# What these record is how a result came about, or where: they would spy on the pass.
_NOT_RESULTS = re.compile(
    r"(_pytest|pytest_\w+|unittest\.mock|mock|logging|pathlib|_?io|tempfile|_?weakref\w*|hypothesis)(\.|$)"
)
_RECORD = re.compile(r"(?i)(^|_)(times?|timings?|seconds|profile|cache[sd]?|debug|logs?|trace|history)(_|$)")
_COUNT = re.compile(r"(?i)count|num_|(\b|_)n_|size|length|depth")


class Subject(NamedTuple):
    """The expression `root + path`, which may need one statement before it."""

    root: str
    path: str = ""
    setup: str = ""

    @property
    def expression(self) -> str:
        return self.root + self.path


@dataclass(frozen=True)
class Reading:
    text: str | None = None
    is_text: bool = False  # it needs no `str`
    length: int | None = None
    literal: str | None = None  # for None, a truth value or a count
    same_as: str | None = None  # an earlier expression that gives this very object
    is_opaque: bool = False  # a text or bytes, whose length says little


Readings = dict[Subject, Reading]


class Reader:
    def __init__(self, attributes: Sequence[str], pass_classes: Collection[tuple[str, str]]) -> None:
        """Besides an object's own variables it reads `attributes`, which may be properties."""
        self._attributes, self._pass_classes = attributes, pass_classes
        self._seen: dict[int, tuple[Subject, Any]] = {}

    def is_result(self, value: Any) -> bool:
        """As against a part of the test's machinery, or the pass itself."""
        classes = [(str(kind.__module__), kind.__qualname__) for kind in type(value).__mro__]
        is_machinery = any(
            _NOT_RESULTS.match(module) or (module, name) in self._pass_classes for module, name in classes
        )
        # What is left in a weak container depends on when the garbage was last collected.
        is_weak = isinstance(value, set | list) and any(type(item) is weakref.ref for item in islice(value, 1))
        is_plain = value is None or isinstance(value, str | bytes | int | Enum)
        return not is_machinery and not is_weak and (is_plain or not is_atom(value))

    def read(self, start: Subject, value: Any) -> Readings:
        return {subject: self._reading(subject, part, subject is start) for subject, part in self.walk(start, value)}

    def walk(self, start: Subject, value: Any) -> Iterator[tuple[Subject, Any]]:
        """The value and its parts, the nearest first."""
        queue, visited = deque([(start, value, 0)]), dict[int, Any]()
        while queue and len(visited) < _MOST_PARTS:
            subject, value, depth = queue.popleft()
            if self.is_result(value) and (is_atom(value) or id(value) not in visited):
                visited[id(value)] = value
                yield subject, value
                parts = () if depth == _DEEPEST or is_atom(value) else self._parts(value)
                queue.extend((subject._replace(path=subject.path + step), part, depth + 1) for step, part in parts)

    def _parts(self, value: Any) -> Iterator[tuple[str, Any]]:
        with suppress(Exception):
            if isinstance(value, Mapping):
                keys = islice((key for key in value if type(key) is str), _MOST_ITEMS)
                yield from ((f"[{spell(key).source}]", value[key]) for key in keys)
            elif isinstance(value, Sequence) and not hasattr(value, "_fields"):
                indexes = range(len(value)) if len(value) <= _DEEPEST else (0, -1)
                yield from ((f"[{index}]", value[index]) for index in indexes)
        if isinstance(value, TestCase) or is_the_projects(value):
            for name in dict.fromkeys([*self._attributes, *attributes_of(value), *_fields_of(type(value))]):
                with suppress(Exception):
                    if name.isidentifier() and not name.startswith("_") and not _RECORD.search(name):
                        with raising_refusals():  # a property may save or compile
                            part = getattr(value, name)
                        yield f".{name}", part

    def _reading(self, subject: Subject, value: Any, is_start: bool) -> Reading:
        if value is None or type(value) is bool:
            return Reading(literal=repr(value))
        if type(value) is int:  # deep in an object, a number is mostly an id
            return Reading(literal=repr(value) if is_start or _COUNT.search(subject.path) else None)
        earlier = (
            subject if is_atom(value) or type(value) is tuple else self._seen.setdefault(id(value), (subject, value))[0]
        )
        has_text = not isinstance(value, bytes | TestCase) and _prints(type(value))
        text = _attempt(str, value) if has_text else None
        return Reading(
            text=text if text is not None and len(text) <= _LONGEST_TEXT else None,
            is_text=isinstance(value, str),
            length=_attempt(len, value) if isinstance(value, Sized) else None,
            same_as=earlier.expression if is_start and earlier.root != subject.root else None,
            is_opaque=isinstance(value, str | bytes | bytearray),
        )


def is_the_projects(value: Any) -> bool:
    """Whether its class is not from the standard library."""
    module = str(type(value).__module__)
    return module == "types" or module.partition(".")[0] not in sys.stdlib_module_names


def _fields_of(kind: type) -> list[str]:
    """Of a named tuple or a protobuf message, which keep them in no variable."""
    fields = getattr(kind, "_fields", None) or getattr(getattr(kind, "DESCRIPTOR", None), "fields_by_name", ())
    return [name for name in fields if isinstance(name, str)] if isinstance(fields, Iterable) else []


def _prints(kind: type) -> bool:
    return any(getattr(kind, method) is not getattr(object, method) for method in ("__str__", "__repr__"))


def _attempt(function: Callable[[Any], Any], value: Any) -> Any:
    with suppress(Exception), raising_refusals():
        return function(value)
    return None
