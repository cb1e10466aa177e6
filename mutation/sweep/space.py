"""A space of parameters, and the vectors in it."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

import pytest

from ..support.errors import suggestion
from .axes import Axis, Choice, SpaceError, choices_of, id_of, names_of, zipped_axis
from .conditions import VectorCondition, first_reason

Test = TypeVar("Test", bound=Callable[..., Any])

MOST_VECTORS = 1_000_000  # as tests; a search draws from a space of any size
VECTOR_KEYWORD = "passcov_vector"  # under which a test's marker carries its vector
_MOST_PARAMETERS = 1000


@dataclass(frozen=True)
class Vector:
    """One value for each parameter."""

    choices: tuple[Choice, ...]
    invalid: str | None = None  # why it is skipped
    xfail: str | None = None  # why it is expected to fail
    target: str | None = None  # the pass under test

    @property
    def id(self) -> str:
        """The vector's name in a test's id. It depends on the values alone, so it outlasts changes to the space."""
        return id_of(self.choices)

    @property
    def values(self) -> dict[str, Any]:
        """Each parameter's value, by the parameter's name."""
        return {choice.name: choice.value for choice in self.choices}


class Space:
    """The product of these parameters, each a list of values or a dict from labels to values.

    A space never changes: each method returns a new one.
    """

    def __init__(self, /, **parameters: Iterable[Any]) -> None:
        self.axes: tuple[Axis, ...] = tuple(zipped_axis({name: values}) for name, values in parameters.items())
        self.target: str | None = None
        self.build: Callable[..., Any] | None = None
        self.check: Callable[[Any, Any], object] | None = None
        self._invalid: tuple[VectorCondition, ...] = ()
        self._xfail: tuple[VectorCondition, ...] = ()

    def product(self, /, **parameters: Iterable[Any]) -> Space:
        """Adds parameters, each value of which is combined with every value of all the others."""
        return self._with_axes(Space(**parameters).axes)

    def zip(self, /, **parameters: Iterable[Any]) -> Space:
        """Adds parameters that belong together: their first values make one row, their second the next."""
        if not parameters:
            raise SpaceError("there is nothing to zip")
        return self._with_axes((zipped_axis(parameters),))

    def invalid(self, reason: str, condition: Callable[..., object] | None = None, /, **values: Any) -> Space:
        """Skips the vectors that have these values, and for which `condition` is true of the parameters it names."""
        added = VectorCondition.checked(self.axes, reason, condition, values)
        return self._with(_invalid=(*self._invalid, added))

    def xfail(self, reason: str, condition: Callable[..., object] | None = None, /, **values: Any) -> Space:
        """Marks vectors as expected to fail. They are chosen as for `invalid`, and still run."""
        added = VectorCondition.checked(self.axes, reason, condition, values)
        return self._with(_xfail=(*self._xfail, added))

    def testing(self, pass_name: str) -> Space:
        """Names the pass under test, so that the summary says where it never fired."""
        return self._with(target=pass_name)

    def building(self, build: Callable[..., Any], check: Callable[[Any, Any], object] | None = None) -> Space:
        """Lets `passcov suggest` search the space for a test's input.

        `build(**vector)` makes an input, and `check(input, output)` asserts on what the compiler made of it.
        """
        return self._with(build=build, check=check)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the parameters, in the order in which they were added."""
        return names_of(self.axes)

    @property
    def size(self) -> int:
        """How many vectors there are, invalid ones included."""
        return math.prod(map(len, self.axes))

    def __iter__(self) -> Iterator[Vector]:
        rows_of_axes = [range(len(axis)) for axis in self.axes]
        return map(self.at, product(*rows_of_axes))

    def at(self, rows: Sequence[int]) -> Vector:
        """The vector (a value for each parameter) at these indexes, marked if it is invalid or expected to fail.

        `rows` has an index for each axis, which is one parameter or several zipped ones. For `Space(op=["tan", "exp"],
        size=[8, 16])`, `[1, 0]` gives exp and 8.
        """
        choices = tuple(choice for axis, row in zip(self.axes, rows, strict=True) for choice in axis[row])
        invalid = first_reason(self._invalid, choices)
        xfail = first_reason(self._xfail, choices) if invalid is None else None
        return Vector(choices, invalid, xfail, self.target)

    def value(self, name: str, label: str) -> Any:
        """The value of the parameter `name` that is called `label` in test ids.

        A test that `passcov suggest` writes gets a value this way where it has no literal.
        """
        values = {choice.label: choice.value for choice in choices_of(name, self.axes)}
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
        """A copy with these attributes changed."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def _with_axes(self, axes: tuple[Axis, ...]) -> Space:
        """A copy with more dimensions, each of one parameter or several zipped ones. The parameters must be new."""
        names = set(self.names)
        added = names_of(axes)
        for name in added:
            if name in names:
                raise SpaceError(f"the space already has a parameter {name}")
        if len(names) + len(added) > _MOST_PARAMETERS:
            raise SpaceError(f"a space can have {_MOST_PARAMETERS:,} parameters, and this one has more")
        return self._with(axes=(*self.axes, *axes))


def _case(vector: Vector) -> Any:
    """A vector as one case for `pytest.mark.parametrize`.

    Every case has a `skipif` marker, which carries the vector for `passcov sweep` to read. A marker of passcov's own
    would need a plugin under `--strict-markers`.
    """
    skipping: dict[str, Any] = {"reason": f"invalid: {vector.invalid}", VECTOR_KEYWORD: vector}
    marks = [pytest.mark.skipif(vector.invalid is not None, **skipping)]
    if vector.xfail is not None:
        marks.append(pytest.mark.xfail(reason=vector.xfail))
    return pytest.param(*vector.values.values(), id=vector.id, marks=marks)
