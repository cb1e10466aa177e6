"""An operand of an ordering comparison whose boundary can move."""

from __future__ import annotations

import operator
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

Comparison = Callable[[Any, Any], Any]
Judge = Callable[[int, Comparison, Any, Any], Any]


class Operand:
    """`a < b <= c` becomes `Operand(a) < Operand(b) <= Operand(c)`, which evaluates each at most once, as before."""

    __slots__ = ("_judge", "number", "value")

    def __init__(self, number: int, value: Any, judge: Judge) -> None:
        self.number = number
        self.value = value
        self._judge = judge

    def _compare(self, comparison: Comparison, right: Operand) -> Any:
        if right.number < 0:
            return comparison(self.value, right.value)
        return self._judge(right.number, comparison, self.value, right.value)

    def __lt__(self, right: Operand) -> Any:
        return self._compare(operator.lt, right)

    def __le__(self, right: Operand) -> Any:
        return self._compare(operator.le, right)

    def __gt__(self, right: Operand) -> Any:
        return self._compare(operator.gt, right)

    def __ge__(self, right: Operand) -> Any:
        return self._compare(operator.ge, right)


def can_move(left: Any, right: Any) -> bool:
    """Sets and tuples are ordered too, but adding one to them would only raise."""
    return isinstance(left, Real) and isinstance(right, Real)


def would_differ(comparison: Comparison, left: Real, right: Real, shift: int) -> bool:
    """In Python's own numbers, since those of a fixed width overflow, warn or raise at their ends."""
    try:
        plain: list[Any] = [int(side) if isinstance(side, Integral) else float(side) for side in (left, right)]
        return bool(comparison(plain[0], plain[1] + shift) != comparison(*plain))
    except Exception:
        return True
