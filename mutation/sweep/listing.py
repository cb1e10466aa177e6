"""A pytest plugin that tells `passcov sweep`, through a file, which vector each test has."""

import json
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

from ..support.files import read_text, replace_file
from .axes import Choice
from .space import VECTOR_KEYWORD, Vector

FILE_VARIABLE = "PASSCOV_SWEEP_LISTING"


@dataclass(frozen=True)
class VectorTest:
    """A test that a space made for one vector, as plain data."""

    id: str  # pytest's
    labels: dict[str, str]  # of each parameter's value
    numbers: dict[str, float]  # the values themselves, where they are numbers and so have an order
    invalid: str | None = None  # why it is skipped
    xfail: str | None = None  # why it is expected to fail
    target: str | None = None  # the pass under test


def read_listing(file: Path) -> list[VectorTest]:
    """The tests that a `Space` parametrizes, from the file in which this module, as a pytest plugin, has listed them.

    There are none if pytest did not get that far.
    """
    if not file.exists():
        return []
    return [VectorTest(**entry) for entry in json.loads(read_text(file))]


def pytest_collection_finish(session: pytest.Session) -> None:
    """Tells `passcov sweep` which tests a `Space` made and with what values, in the file that the environment names."""
    # The variable is taken away, so that a pytest which a test starts does not write there too.
    if file := os.environ.pop(FILE_VARIABLE, None):
        tests = filter(None, map(_vector_test, session.items))
        replace_file(Path(file), json.dumps([asdict(test) for test in tests]))


def _vector_test(item: pytest.Item) -> VectorTest | None:
    """Describes a collected test by its vector (its value for each parameter), or gives None if no `Space` made it.

    A space hands the vector over in a `skipif` marker. A test that several spaces parametrize has a vector from each.
    """
    markers = item.iter_markers("skipif")
    vectors: list[Vector] = [marker.kwargs[VECTOR_KEYWORD] for marker in markers if VECTOR_KEYWORD in marker.kwargs]
    if not vectors:
        return None
    choices = [choice for vector in vectors for choice in vector.choices]
    labels = {choice.name: choice.label for choice in choices}
    # A failure may also depend on a parameter that the test has from elsewhere.
    all_parameters = getattr(getattr(item, "callspec", None), "params", {})
    labels |= {name: str(value) for name, value in all_parameters.items() if name not in labels}
    numbers = {choice.name: choice.value for choice in choices if _is_ordered_number(choice)}
    invalid = next((vector.invalid for vector in vectors if vector.invalid is not None), None)
    target = next((vector.target for vector in vectors if vector.target), None)
    return VectorTest(item.nodeid, labels, numbers, invalid, _xfail_reason(item), target)


def _is_ordered_number(choice: Choice) -> bool:
    """Whether a value can stand in a condition such as `size >= 16`: it is a number, and is labelled as one."""
    if type(choice.value) not in (int, float) or choice.label != str(choice.value):
        return False
    return type(choice.value) is int or not math.isnan(choice.value)


def _xfail_reason(item: pytest.Item) -> str | None:
    """Why a test is expected to fail, by a space or by its own marker, or None if it is not.

    A marker's condition that is given as a string is not evaluated, and counts as false.
    """
    for marker in item.iter_markers("xfail"):
        conditions = [marker.kwargs["condition"]] if "condition" in marker.kwargs else marker.args
        if not conditions or any(condition and not isinstance(condition, str) for condition in conditions):
            return str(marker.kwargs.get("reason", ""))
    return None
