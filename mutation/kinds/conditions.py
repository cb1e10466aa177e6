"""Makes a condition false, at run time or in the source. Guards and branches share this."""

import ast
from typing import Any

from .interface import ProbeCall, Recorder, SourceFile


def probed(condition: ast.expr, numbers: tuple[int, ...], probe: ProbeCall) -> ast.expr:
    """Wraps a condition in the calls by which the mutants with these `numbers` can make it false.

    It becomes `not is_dropped(NUMBERS) and holds(NUMBERS, condition)`, so once dropped it is not evaluated. One that
    binds a name with `:=` always is, since later code needs the name.
    """
    holds = probe("holds", numbers, condition)
    if _contains(condition, ast.NamedExpr):
        return ast.copy_location(holds, condition)
    is_kept = ast.UnaryOp(ast.Not(), probe("is_dropped", numbers))
    return ast.copy_location(ast.BoolOp(ast.And(), [is_kept, holds]), condition)


def made_false(condition: ast.expr, file: SourceFile) -> str:
    """What a person would write in place of the condition: `False`, unless it must stay for the name that it binds."""
    if _contains(condition, ast.NamedExpr):
        return f"(({file.source(condition)}) and False)"
    return "False"


def may_have_effects(condition: ast.expr) -> bool:
    """Whether a test could notice that the condition is no longer evaluated, even where it is false.

    A call may do anything, and a look-up such as `uses[name]` may raise, or add to a `defaultdict`.
    """
    return _contains(condition, ast.Call, ast.Subscript, ast.Await, ast.Yield, ast.YieldFrom)


def is_never_true(condition: ast.expr) -> bool:
    """Whether the condition is false by its very text, so that making it false would change nothing."""
    if isinstance(condition, ast.Constant):
        return not condition.value
    return ast.unparse(condition) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")


class ConditionProbes:
    """What a probed condition calls. `numbers` are its mutants, one for each pass that uses its function."""

    def __init__(self, recorder: Recorder) -> None:
        self._reach = recorder.reach

    def reach(self, numbers: tuple[int, ...]) -> bool:
        """Records that the place of these mutants is reached, and is always false."""
        for number in numbers:
            self._reach(number)
        return False

    def is_dropped(self, numbers: tuple[int, ...]) -> bool:
        """Whether one of the mutants with these `numbers` is on, so that their condition must not be evaluated.

        It asks about every one of them, since asking also records that the mutant's place was reached.
        """
        is_dropped = False
        for number in numbers:
            is_dropped |= self._reach(number)
        return is_dropped

    def holds(self, numbers: tuple[int, ...], value: Any) -> bool:
        """The truth of a condition as the `if` should see it: false if one of its mutants is on.

        `numbers` are those mutants. If `value`, the condition's real result, is true, they are recorded as firing.
        """
        is_true = bool(value)
        is_dropped = False
        for number in numbers:
            is_dropped |= self._reach(number, is_true)
        return is_true and not is_dropped


def _contains(expression: ast.expr, *node_types: type[ast.expr]) -> bool:
    return any(isinstance(node, node_types) for node in ast.walk(expression))
