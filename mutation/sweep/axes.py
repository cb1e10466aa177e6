"""A space's parameters, and the labels by which their values are known in every process."""

import hashlib
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..support.errors import UsageError, suggestion

_LONGEST_LABEL = 40
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class SpaceError(UsageError):
    """A space is written wrongly."""


@dataclass(frozen=True)
class Choice:
    """One value of one parameter."""

    name: str  # of the parameter
    label: str  # of the value, in ids and reports
    value: Any


# The rows of one parameter, or of several that are zipped.
Axis = tuple[tuple[Choice, ...], ...]


def zipped_axis(parameters: Mapping[str, Iterable[Any]]) -> Axis:
    """Makes one axis (dimension) of a space out of parameters whose values go together, and are not combined.

    `{"op": ["neg", "add"], "arity": [1, 2]}` gives the two rows (neg, 1) and (add, 2). A parameter that stands alone is
    an axis too.
    """
    columns = {name: _choices(name, values) for name, values in parameters.items()}
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise SpaceError(f"zipped parameters need equally many values, but {lengths}")
    rows = tuple(zip(*columns.values(), strict=True))
    for row, times in Counter(map(id_of, rows)).items():
        if times > 1:
            raise SpaceError(f"{row} comes {times} times; drop the repeats, or name the values with a dict")
    return rows


def choices_of(name: str, axes: Sequence[Axis]) -> list[Choice]:
    """All the values of the parameter `name`, with their labels. It is an error if the space's axes do not have it."""
    require_parameter(name, axes)
    rows = (row for axis in axes for row in axis)
    return [choice for row in rows for choice in row if choice.name == name]


def names_of(axes: Iterable[Axis]) -> tuple[str, ...]:
    """The names of a space's parameters, in order. Each axis has one parameter, or several that are zipped."""
    return tuple(choice.name for axis in axes for choice in axis[0])


def require_parameter(name: str, axes: Iterable[Axis]) -> None:
    """Raises an error that suggests a similar name, unless the space with these axes has this parameter."""
    names = names_of(axes)
    if name not in names:
        raise SpaceError(f"the space has no parameter {name!r}{suggestion(name, names)}")


def id_of(choices: Iterable[Choice]) -> str:
    """The name that some parameters' values have in a test's id and in messages, such as `op=tan-dtype=float16`."""
    return "-".join(f"{choice.name}={choice.label}" for choice in choices)


def _choices(name: str, values: Any) -> list[Choice]:
    """Checks one parameter as the user wrote it, and gives each value with its label, which is its name in test ids.

    A dict's keys are the labels. A set's values are sorted, as its order differs between processes.
    """
    if not name.isidentifier() or keyword.iskeyword(name):
        raise SpaceError(f"{name!r} cannot be a test's parameter; use a Python name")
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise SpaceError(f"{name} must be a list of values, not {values!r}")
    if isinstance(values, Mapping):
        choices = [Choice(name, str(label), value) for label, value in values.items()]
    else:
        choices = [Choice(name, _label(name, value), value) for value in values]
    if not choices:
        raise SpaceError(f"{name} has no values")
    return sorted(choices, key=lambda choice: choice.label) if isinstance(values, Set) else choices


def _label(name: str, value: Any) -> str:
    """What test ids and reports call a value of the parameter `name`. It must be the same in every process.

    A long one is cut, and ends in a hash that keeps it distinct.
    """
    text = _spelling(value)
    if _ADDRESS.search(text):
        raise SpaceError(f"{name} has a value with no stable name, {text}; name the values with a dict")
    if len(text) <= _LONGEST_LABEL:
        return text
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
    return f"{text[: _LONGEST_LABEL - len(digest) - 1]}~{digest}"


def _spelling(value: Any) -> str:
    """A value as short text for a test's id. A function, a class or an enum's member goes by its name."""
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, list | tuple):
        return f"({','.join(map(_spelling, value))})"
    if isinstance(value, Set):
        return "{" + ",".join(sorted(map(_spelling, value))) + "}"
    if isinstance(value, Mapping):
        pairs = (f"{_spelling(key)}:{_spelling(item)}" for key, item in value.items())
        return "{" + ",".join(pairs) + "}"
    is_named = callable(value) and getattr(value, "__name__", "<").isidentifier()
    return str(value.__name__ if is_named else value)
