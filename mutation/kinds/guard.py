"""`PASS@guard:FUNCTION:HASH`: one reason for which the pass declines is dropped.

A guard is an `if` whose whole body is a `return` or a `continue`. Each operand of its `or` is a mutant:

    if is_volatile(node) or node.users > 1:      ->      if node.users > 1:
        continue                                             continue
"""

import ast
from collections.abc import Iterator, Mapping

from ..model.catalog import Mutant
from ..model.enums import Verdict
from .conditions import ConditionProbes, made_false, may_have_effects, probed
from .interface import Candidate, Editor, FoundPass, MutantKind, ProbeCall, Recorder, lines_of

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches this guard. Test the code that leads to it.",
    Verdict.NEVER_FIRED: "the IR is the same without this guard. Test an input that needs it.",
    Verdict.MISSED: "without this guard the IR differs in {tests}, and all pass. Assert on what it does{hint}.",
}


class Guard(MutantKind):
    """Makes one condition of a guard false. It takes effect where that condition holds."""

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
                may_have_effects=may_have_effects(condition),
            )

    def add_probe(self, node: ast.If, mutants: Mapping[int, Mutant], probe: ProbeCall) -> None:
        """Rewrites the test of an `if`, so that each of its conditions can be dropped at run time."""
        conditions = _conditions(node.test)
        last_part = max(mutant.code_place.part for mutant in mutants.values())
        assert last_part < len(conditions), "a kind that wraps the test of an `if` must come after `guard` in `Kind`"
        for part, condition in enumerate(conditions):
            numbers = tuple(number for number, mutant in mutants.items() if mutant.code_place.part == part)
            if numbers:
                conditions[part] = probed(condition, numbers, probe)
        node.test = ast.copy_location(_any_of(conditions), node.test) if len(conditions) > 1 else conditions[0]

    def make_probes(self, recorder: Recorder) -> object:
        """The object whose `is_dropped` and `holds` the rewritten conditions call at run time."""
        return ConditionProbes(recorder)

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, as the audit needs it: writes `False` for the condition."""
        file = editor.file(mutant.file)
        statement = file.node_at(mutant.code_place.position, ast.If)
        condition = _conditions(statement.test)[mutant.code_place.part]
        file.replace(condition, made_false(condition, file))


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


IMPLEMENTATION = Guard()
