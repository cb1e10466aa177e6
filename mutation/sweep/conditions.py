"""The conditions by which `Space.invalid` and `Space.xfail` pick vectors."""

from __future__ import annotations

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..support.errors import suggestion
from .axes import Axis, Choice, SpaceError, choices_of, id_of, names_of, require_parameter

_PLAIN_TYPES = (str, int, bool)


@dataclass(frozen=True)
class VectorCondition:
    """Picks the vectors that have certain values and, if there is a function, for which that is true too."""

    reason: str
    labels: Mapping[str, frozenset[str]]  # for some parameters, the labels of which a vector must have one
    function: Callable[..., object] | None
    arguments: tuple[str, ...]  # the parameters whose values the function is given

    @classmethod
    def checked(
        cls, axes: Sequence[Axis], reason: str, function: Callable[..., object] | None, values: Mapping[str, Any]
    ) -> VectorCondition:
        """Makes a condition of the arguments of `Space.invalid` or `Space.xfail`.

        Every parameter and value in it must be one that the space's `axes` have, so that a misspelling is an error.
        """
        if not isinstance(reason, str) or not reason.strip():
            raise SpaceError("a rule starts with its reason, as text")
        if function is None and not values:
            raise SpaceError(f"the rule {reason!r} has no condition")
        arguments = _arguments_of(function, axes) if function else ()
        labels = {name: _Parameter(name, axes).labels_meant_by(wanted) for name, wanted in values.items()}
        return cls(reason, labels, function, arguments)

    def holds(self, choices: Sequence[Choice]) -> bool:
        """Whether the condition applies to the test case that has these values for the parameters."""
        if any(choice.label not in self.labels[choice.name] for choice in choices if choice.name in self.labels):
            return False
        if self.function is None:
            return True
        values = {choice.name: choice.value for choice in choices if choice.name in self.arguments}
        try:
            return bool(self.function(**values))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise SpaceError(f"the rule {self.reason!r} fails on {id_of(choices)}: {cause}") from error


def first_reason(conditions: Iterable[VectorCondition], choices: Sequence[Choice]) -> str | None:
    """Why the test case with these values is invalid or expected to fail, by the first condition that it meets."""
    return next((condition.reason for condition in conditions if condition.holds(choices)), None)


def _arguments_of(function: Callable[..., object], axes: Sequence[Axis]) -> tuple[str, ...]:
    """The parameters to pass to a user's condition, such as `size` for `lambda size: size > 8`.

    They are those that it names, or all of the space's if it takes `**values`.
    """
    names = names_of(axes)
    arguments: list[str] = []
    for parameter in _signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments += names
        elif parameter.default is parameter.empty or parameter.name in names:
            require_parameter(parameter.name, axes)
            arguments.append(parameter.name)
    return tuple(arguments)


def _signature(function: Callable[..., object]) -> inspect.Signature:
    """A function's signature. Its annotations are not evaluated, as they may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(function)


class _Parameter:
    """One parameter's values, arranged so that a condition's can be found among them.

    A condition may list thousands of strings or integers, so those are looked up. Others can only be compared.
    """

    def __init__(self, name: str, axes: Sequence[Axis]) -> None:
        """Indexes the values of the parameter `name`. Plain ones are strings, integers and truth values."""
        self._name = name
        self._choices = choices_of(name, axes)
        self._labels = {choice.label for choice in self._choices}
        self._labels_of_plain: dict[Any, set[str]] = defaultdict(set)
        self._not_plain: list[Choice] = []
        for choice in self._choices:
            if type(choice.value) in _PLAIN_TYPES:
                self._labels_of_plain[choice.value].add(choice.label)
            else:
                self._not_plain.append(choice)

    def labels_meant_by(self, wanted: Any) -> frozenset[str]:
        """The labels (names in test ids) of the values that the user means in `invalid(..., op=wanted)`.

        `wanted` is a value, a label, or a list of either. A list such as a shape may itself be one of the values, so it
        is tried whole first.
        """
        if labels := self._matching(wanted):
            return frozenset(labels)
        is_several = isinstance(wanted, list | tuple | set | range) and bool(wanted)
        items = wanted if is_several else [wanted]
        for item in items:
            found = self._matching(item)
            if not found:
                hint = suggestion(str(item), (choice.label for choice in self._choices))
                raise SpaceError(f"{self._name} has no value {item!r}{hint}")
            labels |= found
        return frozenset(labels)

    def _matching(self, wanted: Any) -> set[str]:
        """The labels (names in test ids) of the values that equal `wanted`, and `wanted` itself if it is one."""
        is_plain = type(wanted) in _PLAIN_TYPES
        compared = self._not_plain if is_plain else self._choices
        # An array's `==` gives another array, which has no truth value.
        found = {choice.label for choice in compared if (choice.value == wanted) is True}
        if is_plain:
            found |= self._labels_of_plain[wanted]
        if isinstance(wanted, str) and wanted in self._labels:
            found.add(wanted)
        return found
