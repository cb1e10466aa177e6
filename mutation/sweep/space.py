"""A space of parameters, and the vectors in it."""

from __future__ import annotations

import copy
import inspect
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

import pytest

from ..support.errors import suggestion
from .axes import Axis, Choice, SpaceError, id_of, zipped_axis

Test = TypeVar("Test", bound=Callable[..., Any])

MOST_VECTORS = 1_000_000  # as tests; a search draws from a space of any size
VECTOR_KEYWORD = "passcov_vector"
_MOST_PARAMETERS = 1000
_PLAIN_TYPES = (str, int, bool)


@dataclass(frozen=True)
class Vector:
    """One value for each parameter."""

    choices: tuple[Choice, ...]
    invalid: str | None = None  # the reason
    xfail: str | None = None
    target: str | None = None  # the pass under test

    @property
    def id(self) -> str:
        """It depends on the values alone, so it stays the same when the space grows."""
        return id_of(self.choices)

    @property
    def values(self) -> dict[str, Any]:
        return {choice.name: choice.value for choice in self.choices}


@dataclass(frozen=True)
class _Rule:
    reason: str
    labels: Mapping[str, frozenset[str]]
    condition: Callable[..., object] | None
    arguments: tuple[str, ...]

    def holds(self, choices: Sequence[Choice]) -> bool:
        if any(choice.label not in self.labels[choice.name] for choice in choices if choice.name in self.labels):
            return False
        if self.condition is None:
            return True
        try:
            return bool(self.condition(**{c.name: c.value for c in choices if c.name in self.arguments}))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise SpaceError(f"the rule {self.reason!r} fails on {id_of(choices)}: {cause}") from error


class Space:
    """The product of these parameters, each a list of values or a dict from labels to values.

    A space never changes: each method returns a new one.
    """

    def __init__(self, /, **parameters: Iterable[Any]) -> None:
        self.axes: tuple[Axis, ...] = tuple(zipped_axis({name: values}) for name, values in parameters.items())
        self.target: str | None = None
        self.build: Callable[..., Any] | None = None
        self.check: Callable[[Any, Any], object] | None = None
        self._invalid: tuple[_Rule, ...] = ()
        self._xfail: tuple[_Rule, ...] = ()

    def product(self, /, **parameters: Iterable[Any]) -> Space:
        """With more parameters, each combined with all the others."""
        return self._with_axes(Space(**parameters).axes)

    def zip(self, /, **parameters: Iterable[Any]) -> Space:
        """With parameters that belong together: their first values make one row, their second the next."""
        if not parameters:
            raise SpaceError("there is nothing to zip")
        return self._with_axes((zipped_axis(parameters),))

    def invalid(self, reason: str, condition: Callable[..., object] | None = None, /, **values: Any) -> Space:
        """Skips the vectors that have these values, and for which `condition` is true of the parameters it names."""
        return self._with(_invalid=(*self._invalid, self._rule(reason, condition, values)))

    def xfail(self, reason: str, condition: Callable[..., object] | None = None, /, **values: Any) -> Space:
        """Like `invalid`, for vectors that run and are expected to fail."""
        return self._with(_xfail=(*self._xfail, self._rule(reason, condition, values)))

    def testing(self, pass_name: str) -> Space:
        """Names the pass under test, so that the summary says where it never fired."""
        return self._with(target=pass_name)

    def building(self, build: Callable[..., Any], check: Callable[[Any, Any], object] | None = None) -> Space:
        """For `passcov suggest`: `build(**vector)` makes an input, and `check(input, output)` asserts on a result."""
        return self._with(build=build, check=check)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(choice.name for axis in self.axes for choice in axis[0])

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes))

    def __iter__(self) -> Iterator[Vector]:
        return map(self.at, product(*(range(len(axis)) for axis in self.axes)))

    def at(self, rows: Sequence[int]) -> Vector:
        """The vector with this row of each axis."""
        choices = tuple(choice for axis, row in zip(self.axes, rows, strict=True) for choice in axis[row])

        def reason(rules: Iterable[_Rule]) -> str | None:
            return next((rule.reason for rule in rules if rule.holds(choices)), None)

        invalid = reason(self._invalid)
        return Vector(choices, invalid, reason(self._xfail) if invalid is None else None, self.target)

    def value(self, name: str, label: str) -> Any:
        """The value of a parameter that has this label."""
        values = {choice.label: choice.value for choice in self._choices_of(name)}
        if label not in values:
            raise SpaceError(f"{name} has no value {label!r}{suggestion(label, values)}")
        return values[label]

    def parametrize(self, test: Test) -> Test:
        """A decorator that makes one case of the test for each vector."""
        if not self.axes:
            raise SpaceError("the space has no parameters")
        if self.size > MOST_VECTORS:
            size = f"{self.size:,}" if self.size < 10**30 else "countless"
            raise SpaceError(f"the space has {size} vectors, and a sweep can have {MOST_VECTORS:,}")
        decorated: Test = pytest.mark.parametrize(self.names, [_case(vector) for vector in self])(test)
        return decorated

    def _with(self, **changes: Any) -> Space:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def _with_axes(self, axes: tuple[Axis, ...]) -> Space:
        names = set(self.names)
        added = [choice.name for axis in axes for choice in axis[0]]
        for name in added:
            if name in names:
                raise SpaceError(f"the space already has a parameter {name}")
        if len(names) + len(added) > _MOST_PARAMETERS:
            raise SpaceError(f"a space can have {_MOST_PARAMETERS:,} parameters, and this one has more")
        return self._with(axes=(*self.axes, *axes))

    def _choices_of(self, name: str) -> list[Choice]:
        if name not in self.names:
            raise SpaceError(f"the space has no parameter {name!r}{suggestion(name, self.names)}")
        return [choice for axis in self.axes for row in axis for choice in row if choice.name == name]

    def _rule(self, reason: str, condition: Callable[..., object] | None, values: Mapping[str, Any]) -> _Rule:
        if not isinstance(reason, str) or not reason.strip():
            raise SpaceError("a rule starts with its reason, as text")
        if condition is None and not values:
            raise SpaceError(f"the rule {reason!r} has no condition")
        arguments: list[str] = []
        for parameter in _signature(condition).parameters.values() if condition else ():
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments += self.names
            elif parameter.default is parameter.empty or parameter.name in self.names:
                arguments.append(self._choices_of(parameter.name)[0].name)
        labels = {name: self._labels(name, wanted) for name, wanted in values.items()}
        return _Rule(reason, labels, condition, tuple(arguments))

    def _labels(self, name: str, wanted: Any) -> frozenset[str]:
        """Of a value or a label, or of a list of them."""
        choices = self._choices_of(name)

        # Plain values are looked up, since a rule may list thousands of them. Others can only be compared.
        by_label = {choice.label for choice in choices}
        by_value: dict[Any, set[str]] = defaultdict(set)
        for choice in choices:
            if type(choice.value) in _PLAIN_TYPES:
                by_value[choice.value].add(choice.label)
        others = [choice for choice in choices if type(choice.value) not in _PLAIN_TYPES]

        def matching(one: Any) -> set[str]:
            is_plain = type(one) in _PLAIN_TYPES
            found = {choice.label for choice in (others if is_plain else choices) if (choice.value == one) is True}
            if is_plain:
                found |= by_value[one]
            if isinstance(one, str) and one in by_label:
                found.add(one)
            return found

        labels = matching(wanted)
        if not labels:
            for one in wanted if isinstance(wanted, list | tuple | set | range) and wanted else [wanted]:
                if not matching(one):
                    raise SpaceError(f"{name} has no value {one!r}{suggestion(str(one), (c.label for c in choices))}")
                labels |= matching(one)
        return frozenset(labels)


def _case(vector: Vector) -> Any:
    # The vector rides on a built-in marker, which `--strict-markers` accepts with no plugin.
    skipping: dict[str, Any] = {"reason": f"invalid: {vector.invalid}", VECTOR_KEYWORD: vector}
    marks = [pytest.mark.skipif(vector.invalid is not None, **skipping)]
    if vector.xfail is not None:
        marks.append(pytest.mark.xfail(reason=vector.xfail))
    return pytest.param(*vector.values.values(), id=vector.id, marks=marks)


def _signature(function: Callable[..., object]) -> inspect.Signature:
    if sys.version_info >= (3, 14):  # its annotations may name what only a type checker imports
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(function)
