"""The texts, lengths and values that can be read from an object, and so asserted on."""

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
from ...instrument.structure import is_atom
from ...support.confinement import raising_refusals
from .codegen import spell

_DEEPEST = 3
_MOST_PARTS = 120  # of one object
_MOST_KEYS = 12  # of one dict in it
_MOST_ITEMS = 3  # of one sequence in it; of a longer one, only the ends are read
_LONGEST_TEXT = 400_000
# The objects of these modules record how a result came about, or where. To assert on them would spy on the pass.
_MACHINERY = re.compile(
    r"(_pytest|pytest_\w+|unittest\.mock|mock|logging|pathlib|_?io|tempfile|_?weakref\w*|hypothesis)(\.|$)"
)
_NAME_OF_A_RECORD = re.compile(r"(?i)(^|_)(times?|timings?|seconds|profile|cache[sd]?|debug|logs?|trace|history)(_|$)")
_NAME_OF_A_COUNT = re.compile(r"(?i)count|num_|(\b|_)n_|size|length|depth")

ClassName = tuple[str, str]  # its module, and its qualified name


class Subject(NamedTuple):
    """What an assertion is about: the expression `root + path`, which may need one statement before it."""

    root: str  # a variable, or a call
    path: str = ""  # attributes, items and calls of methods
    setup: str = ""

    @property
    def expression(self) -> str:
        """The source of the expression, such as `module.body[0]`."""
        return self.root + self.path

    @property
    def whole(self) -> "Subject":
        """The variable or call that the expression starts from: `module` for `module.body[0]`."""
        return self._replace(path="")

    def then(self, step: str) -> "Subject":
        """The part that a step such as `.name` or `[0]` leads to."""
        return self._replace(path=self.path + step)


@dataclass(frozen=True)
class Reading:
    """What one value showed. A field is None where the value has no such thing."""

    text: str | None = None
    is_text: bool = False  # it needs no `str`
    length: int | None = None
    literal: str | None = None  # for None, a truth value or a count
    same_as: str | None = None  # an earlier expression that gives this very object
    is_opaque: bool = False  # a text or bytes, whose length says little


Readings = dict[Subject, Reading]


def is_result(value: Any, pass_classes: Collection[ClassName] = ()) -> bool:
    """Whether the value is worth asserting on: something that the compiler may have made.

    The test's machinery, such as a mock or a path, is not. Nor is a pass itself, which is known by `pass_classes`.
    """
    for kind in type(value).__mro__:
        module = str(kind.__module__)
        if _MACHINERY.match(module) or (module, kind.__qualname__) in pass_classes:
            return False
    # What is left in a weak container depends on when the garbage was last collected.
    if isinstance(value, set | list) and type(next(iter(value), None)) is weakref.ref:
        return False
    is_plain = value is None or isinstance(value, str | bytes | int | Enum)
    return is_plain or not is_atom(value)


def is_the_projects(value: Any) -> bool:
    """Whether the value's class is from outside the standard library, or is a mere namespace."""
    module = str(type(value).__module__)
    return module == "types" or module.partition(".")[0] not in sys.stdlib_module_names


class Reader:
    """Takes the readings of values and their parts, and remembers the objects that it has met."""

    def __init__(self, attributes: Sequence[str], pass_classes: Collection[ClassName]) -> None:
        """Besides an object's own variables it reads `attributes`, which may be properties.

        Objects of the `pass_classes` are passes and not results, so they are left out.
        """
        self._attributes = attributes
        self._pass_classes = pass_classes
        # By id, the first subject that gave each object. The object is kept, so that its id is not used again.
        self._met: dict[int, tuple[Subject, Any]] = {}

    def read(self, start: Subject, value: Any) -> Readings:
        """What an assertion could check (text, length, value) of a value and each of its parts, by their expressions.

        `start` is the expression that gives the value itself.
        """
        return {subject: self._reading(subject, part, subject is start) for subject, part in self.walk(start, value)}

    def walk(self, start: Subject, value: Any) -> Iterator[tuple[Subject, Any]]:
        """The value and its attributes and items a few levels down, the nearest first, each with its expression.

        `start` is the value's own expression. Parts that the compiler cannot have made, such as mocks, are left out.
        """
        queue = deque([(start, value, 0)])
        visited: dict[int, Any] = {}
        while queue and len(visited) < _MOST_PARTS:
            subject, value, depth = queue.popleft()
            if not is_result(value, self._pass_classes):
                continue
            if id(value) in visited and not is_atom(value):
                continue
            visited[id(value)] = value
            yield subject, value
            if depth < _DEEPEST and not is_atom(value):
                for step, part in [*_items_of(value), *self._attributes_of(value)]:
                    queue.append((subject.then(step), part, depth + 1))

    def _attributes_of(self, value: Any) -> Iterator[tuple[str, Any]]:
        """The public attributes of an object that are worth asserting on, as pairs such as `(".name", value.name)`.

        An object of the standard library has none, unless it is a namespace or a `TestCase`. Those that are named like
        timings, caches or logs are left out.
        """
        if not (isinstance(value, TestCase) or is_the_projects(value)):
            return
        for name in dict.fromkeys([*self._attributes, *attributes_of(value), *_fields_of(type(value))]):
            with suppress(Exception):
                if name.isidentifier() and not name.startswith("_") and not _NAME_OF_A_RECORD.search(name):
                    with raising_refusals():  # a property may save or compile
                        part = getattr(value, name)
                    yield f".{name}", part

    def _reading(self, subject: Subject, value: Any, is_start: bool) -> Reading:
        """What an assertion could check of one value: its text, its length, its literal, or that it is another object.

        `subject` is its expression, and `is_start` says that it is a whole value and not a part of one.
        """
        if value is None or type(value) is bool:
            return Reading(literal=repr(value))
        if type(value) is int:
            is_count = is_start or _NAME_OF_A_COUNT.search(subject.path)  # deep in an object, a number is mostly an id
            return Reading(literal=repr(value) if is_count else None)
        first = self._first_subject(subject, value)
        is_alias = is_start and first.root != subject.root
        return Reading(
            text=_text_of(value),
            is_text=isinstance(value, str),
            length=_or_none(len, value) if isinstance(value, Sized) else None,
            same_as=first.expression if is_alias else None,
            is_opaque=isinstance(value, str | bytes | bytearray),
        )

    def _first_subject(self, subject: Subject, value: Any) -> Subject:
        """The expression under which this very object was first met, to tell that two expressions give the same one.

        Immutable values are shared by chance, so each of those keeps its own `subject`.
        """
        if is_atom(value) or type(value) is tuple:
            return subject
        first, _ = self._met.setdefault(id(value), (subject, value))
        return first


def _items_of(value: Any) -> Iterator[tuple[str, Any]]:
    """Some items of a mapping or a sequence, as pairs like `("[0]", value[0])`. Of a long sequence, only its ends."""
    with suppress(Exception):
        if isinstance(value, Mapping):
            texts = (key for key in value if type(key) is str)
            for key in islice(texts, _MOST_KEYS):
                yield f"[{spell(key).source}]", value[key]
        elif isinstance(value, Sequence) and not hasattr(value, "_fields"):
            indexes = range(len(value)) if len(value) <= _MOST_ITEMS else (0, -1)
            for index in indexes:
                yield f"[{index}]", value[index]


def _fields_of(kind: type) -> list[str]:
    """The fields of a named tuple or a protobuf message, which keep them in no variable."""
    fields = getattr(kind, "_fields", None) or getattr(getattr(kind, "DESCRIPTOR", None), "fields_by_name", ())
    if not isinstance(fields, Iterable):
        return []
    return [name for name in fields if isinstance(name, str)]


def _text_of(value: Any) -> str | None:
    """The value's `str`, or None if its class has no text of its own, or that fails or is very long."""
    kind = type(value)
    prints = any(getattr(kind, method) is not getattr(object, method) for method in ("__str__", "__repr__"))
    if not prints or isinstance(value, bytes | TestCase):
        return None
    text: str | None = _or_none(str, value)
    return text if text is not None and len(text) <= _LONGEST_TEXT else None


def _or_none(function: Callable[[Any], Any], value: Any) -> Any:
    """What a function such as `len` gives for a user's object, or None if it fails or tries to change outside files."""
    with suppress(Exception), raising_refusals():
        return function(value)
    return None
