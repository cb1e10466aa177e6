"""Tells `passcov sweep` which vector each test has. Only that command loads it into pytest."""

import json
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

from ..support.files import read_text, replace_file
from .space import VECTOR_KEYWORD, Vector

FILE_VARIABLE = "PASSCOV_SWEEP_LISTING"


@dataclass(frozen=True)
class Point:
    """A test that a space made, as plain data."""

    test: str
    labels: dict[str, str]
    numbers: dict[str, float]  # the parameters whose values have an order
    invalid: str | None = None
    xfail: str | None = None
    target: str | None = None


def read_points(file: Path) -> list[Point]:
    return [Point(**entry) for entry in json.loads(read_text(file))] if file.exists() else []


def pytest_collection_finish(session: pytest.Session) -> None:
    # Taken away, so that a pytest which a test starts does not write there too.
    if file := os.environ.pop(FILE_VARIABLE, None):
        points = filter(None, map(_point, session.items))
        replace_file(Path(file), json.dumps([asdict(point) for point in points]))


def _point(item: pytest.Item) -> Point | None:
    carriers = (mark.kwargs for mark in item.iter_markers("skipif"))
    vectors: list[Vector] = [keywords[VECTOR_KEYWORD] for keywords in carriers if VECTOR_KEYWORD in keywords]
    if not vectors:
        return None
    choices = [choice for vector in vectors for choice in vector.choices]
    labels = {choice.name: choice.label for choice in choices}
    # A failure may also depend on a parameter that the test has from elsewhere.
    others = getattr(getattr(item, "callspec", None), "params", {})
    labels |= {name: str(value) for name, value in others.items() if name not in labels}
    ordered = (c for c in choices if type(c.value) in (int, float) and c.label == str(c.value))
    expected = (mark for mark in item.iter_markers("xfail") if _applies(mark))
    return Point(
        item.nodeid,
        labels,
        numbers={c.name: c.value for c in ordered if type(c.value) is int or not math.isnan(c.value)},
        invalid=next((vector.invalid for vector in vectors if vector.invalid is not None), None),
        xfail=next((str(mark.kwargs.get("reason", "")) for mark in expected), None),
        target=next((vector.target for vector in vectors if vector.target), None),
    )


def _applies(mark: pytest.Mark) -> bool:
    conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args
    return not conditions or any(condition and not isinstance(condition, str) for condition in conditions)
