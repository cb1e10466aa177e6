"""Spares describing the result of each call, where a rule is offered many nodes and mostly answers alike."""

from collections import Counter
from collections.abc import Hashable
from enum import Enum
from itertools import islice
from typing import Any

from ..discovery.objects import attributes_of
from .call import Call

_FEW = 8  # results with one outline are described in each test
_MOST_PARTS = 8
_PLAIN = (bool, int, str, list, tuple, dict, set)


class RepeatedResults:
    """Counts the results of each function in the current test by their outline, which is quick to take."""

    def __init__(self) -> None:
        self._test = 0
        self._seen: Counter[Hashable] = Counter()

    def is_one(self, call: Call, idle: bool, test: int) -> bool:
        """Whether the function has given several results like this call's in this test, which is given by its index."""
        if test != self._test:
            self._test = test
            self._seen.clear()
        first_yielded = (call.yielded or [])[:_MOST_PARTS]
        given = [call.result, *_parts_of(call.result, call.ir), *first_yielded]
        parts = [_outline(part, call.ir) for part in given]
        key = call.pass_.name, call.site.name, idle, *parts
        self._seen[key] += 1
        return self._seen[key] > _FEW


def _parts_of(result: Any, ir: Any) -> list[Any]:
    """The first few items or attributes of a result that may be a record, read without running any of its code."""
    kind = type(result)
    if result is ir or result is None or kind is bool:
        return []
    if issubclass(kind, tuple):
        return list(tuple.__getitem__(result, slice(_MOST_PARTS)))
    if kind is list:
        return list(result[:_MOST_PARTS])
    state = result if kind is dict else attributes_of(result)
    return list(islice(state.values(), _MOST_PARTS))


def _outline(value: Any, ir: Any) -> Hashable:
    """What tells a value from others at a glance: its class, whether it is the IR, and whether it is empty or zero."""
    kind = type(value)
    if issubclass(kind, Enum):
        return str(value._name_)
    return kind.__qualname__, value is ir, kind in _PLAIN and bool(value)
