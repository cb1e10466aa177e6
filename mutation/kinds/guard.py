"""`PASS@guard:FUNCTION:HASH`: one reason for which the pass declines is dropped.

A guard is an `if` whose whole body is a `return` or a `continue`. Each operand of its `or` is a mutant:

    if is_volatile(node) or node.users > 1:      ->      if node.users > 1:
        continue                                             continue
"""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from ..model.catalog import Mutant
from ..model.enums import Verdict
from .interface import Candidate, Editor, FoundPass, MutantKind, ProbeCall, Recorder, lines_of

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches this guard. Test the code that leads to it.",
    Verdict.NEVER_FIRED: "this guard never declines. Test an input that it must decline.",
    Verdict.MISSED: "this guard declines in {tests}, and all pass without it. Assert that it does{hint}.",
}


class Guard(MutantKind):
    """Makes one condition of a guard false. It fires where that condition holds."""

    advice = _ADVICE
    node_types = (ast.If,)

    def find_at(self, node: ast.If, found: FoundPass) -> Iterator[Candidate]:
        """Gives a mutant for each condition, joined by `or` or alone, of an `if` that only returns or continues."""
        if not is_guard(node):
            return
        conditions = _conditions(node.test)
        for part, condition in enumerate(conditions):
            others = [other for other in conditions if other is not condition]
            yield Candidate(
                code=condition,
                line=condition.lineno,
                diff=(f"- if {ast.unparse(node.test)}:", f"+ if {ast.unparse(_any_of(others))}:"),
                comment_lines=[*lines_of(condition), node.lineno],
                part=part,
                may_have_effects=_contains(condition, ast.Call),  # the call is dropped too, even where it gives False
            )

    def add_probe(self, node: ast.If, mutants: Mapping[int, Mutant], probe: ProbeCall) -> None:
        """Rewrites the test of an `if`, so that each of its conditions can be dropped at run time.

        One that has mutants becomes `not is_dropped(NUMBERS) and holds(NUMBERS, condition)`, with their numbers.
        """
        conditions = _conditions(node.test)
        last_part = max(mutant.code_place.part for mutant in mutants.values())
        assert last_part < len(conditions), "a kind that wraps the test of an `if` must come after `guard` in `Kind`"
        for part, condition in enumerate(conditions):
            numbers = tuple(number for number, mutant in mutants.items() if mutant.code_place.part == part)
            if numbers:
                conditions[part] = ast.copy_location(_probed(condition, numbers, probe), condition)
        node.test = ast.copy_location(_any_of(conditions), node.test) if len(conditions) > 1 else conditions[0]

    def make_probes(self, recorder: Recorder) -> object:
        """The object whose `is_dropped` and `holds` the rewritten conditions call at run time."""
        return _GuardProbes(recorder)

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, as the audit needs it: writes `False` for the condition.

        A condition with `:=` stays, as `(condition) and False`, since later code needs the name that it binds.
        """
        file = editor.file(mutant.file)
        statement = file.node_at(mutant.code_place.position, ast.If)
        condition = _conditions(statement.test)[mutant.code_place.part]
        if _contains(condition, ast.NamedExpr):
            file.replace(condition, f"(({file.source(condition)}) and False)")
        else:
            file.replace(condition, "False")


class _GuardProbes:
    """What a probed condition calls. `numbers` are its mutants, one for each pass that uses its function."""

    def __init__(self, recorder: Recorder) -> None:
        self._reach = recorder.reach

    def is_dropped(self, numbers: tuple[int, ...]) -> bool:
        """Whether one of the mutants with these `numbers` is on, so that their condition must not be evaluated.

        It asks about every one of them, since asking also records that the mutant's place was reached.
        """
        is_dropped = False
        for number in numbers:
            is_dropped |= self._reach(number)
        return is_dropped

    def holds(self, numbers: tuple[int, ...], value: Any) -> bool:
        """The truth of a guard's condition as the `if` should see it: false if one of its mutants is on.

        `numbers` are those mutants. If `value`, the condition's real result, is true, they are recorded as firing.
        """
        is_true = bool(value)
        is_dropped = False
        for number in numbers:
            is_dropped |= self._reach(number, is_true)
        return is_true and not is_dropped


def is_guard(statement: ast.If) -> bool:
    """Whether the body does nothing but leave the function or the loop's turn."""
    return len(statement.body) == 1 and isinstance(statement.body[0], ast.Return | ast.Continue)


def _conditions(test: ast.expr) -> list[ast.expr]:
    """The operands of an `or`, however it is bracketed. Any other test is a single condition."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return [condition for operand in test.values for condition in _conditions(operand)]
    return [test]


def _any_of(conditions: list[ast.expr]) -> ast.expr:
    """The test that is true if one of the conditions is."""
    if len(conditions) > 1:
        return ast.BoolOp(ast.Or(), conditions)
    return conditions[0] if conditions else ast.Constant(False)


def _probed(condition: ast.expr, numbers: tuple[int, ...], probe: ProbeCall) -> ast.expr:
    """Wraps one condition of a guard in the calls by which the mutants with these `numbers` can make it false.

    `probe` builds such a call. Once dropped the condition is not evaluated, unless it binds a name with `:=` that later
    code needs.
    """
    holds = probe("holds", numbers, condition)
    if _contains(condition, ast.NamedExpr):
        return holds
    is_kept = ast.UnaryOp(ast.Not(), probe("is_dropped", numbers))
    return ast.BoolOp(ast.And(), [is_kept, holds])


def _contains(expression: ast.expr, node_type: type[ast.expr]) -> bool:
    return any(isinstance(node, node_type) for node in ast.walk(expression))


IMPLEMENTATION = Guard()
