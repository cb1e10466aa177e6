"""`PASS@boundary:FUNCTION:HASH:up` and `:down`: the right side of `<`, `<=`, `>` or `>=` is off by one.

`size > LIMIT` becomes `size > LIMIT + 1`, or `size > LIMIT - 1`.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

from ..model.catalog import Mutant
from ..model.enums import Verdict
from .interface import Candidate, Editor, FoundPass, MutantKind, ProbeCall, Recorder, lines_of

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches this comparison. Test the code that leads to it.",
    Verdict.NEVER_FIRED: "the IR is the same with this boundary moved. Test the value right at it.",
    Verdict.MISSED: "with this boundary moved the IR differs in {tests}, and all pass. Assert on that{hint}.",
}

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_SHIFTS = {":up": 1, ":down": -1}  # by the end of the mutant's name

_Comparison = Callable[[Any, Any], Any]
_Moves = tuple[tuple[int, int], ...]  # the mutants of one operand: the number of each, and what it adds


class Boundary(MutantKind):
    """Moves the boundary of one comparison. It takes effect where that gives the other answer."""

    advice = _ADVICE
    node_types = (ast.Compare,)

    def find_at(self, node: ast.Compare, found: FoundPass) -> Iterator[Candidate]:
        """Gives two mutants, one up and one down, for each comparison in a chain such as `a < b <= c`.

        It gives none if the chain has another operator than `<`, `<=`, `>` and `>=`.
        """
        if not all(isinstance(ordering, _ORDERINGS) for ordering in node.ops):
            return
        left = node.left
        for part, (ordering, right) in enumerate(zip(node.ops, node.comparators, strict=True)):
            link = ast.Compare(left, [ordering], [right])
            for suffix, shift in _SHIFTS.items():
                sign = ast.Add() if shift > 0 else ast.Sub()
                moved = ast.Compare(left, [ordering], [ast.BinOp(right, sign, ast.Constant(1))])
                diff = f"- {ast.unparse(link)}", f"+ {ast.unparse(moved)}"
                yield Candidate(link, right.lineno, diff, lines_of(node), part, suffix)
            left = right

    def add_probe(self, node: ast.Compare, mutants: Mapping[int, Mutant], probe: ProbeCall) -> None:
        """Rewrites a comparison so that its mutants can be switched on at run time.

        `a < b` becomes `operand((), a) < operand(MOVES, b)`, where `MOVES` has the number of each mutant and what it
        adds. Python still evaluates each operand at most once and in the same order as before.
        """
        node.left = ast.copy_location(probe("operand", (), node.left), node.left)
        for part, right in enumerate(node.comparators):
            own = {number: mutant for number, mutant in mutants.items() if mutant.code_place.part == part}
            moves = tuple((number, _shift(mutant)) for number, mutant in own.items())
            node.comparators[part] = ast.copy_location(probe("operand", moves, right), right)

    def make_probes(self, recorder: Recorder) -> object:
        """The object whose `operand` the rewritten comparisons call at run time."""
        return _BoundaryProbes(recorder)

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, as the audit needs it: writes `+ 1` or `- 1` after the right side.

        The middle of a chain is also the left side of the next comparison, which must not move. So `a < b < c` becomes
        `(a < b + 1 and b < c)`.
        """
        file = editor.file(mutant.file)
        chain = file.node_at(mutant.code_place.position, ast.Compare)
        right = chain.comparators[mutant.code_place.part]
        operand = file.source(right)
        if not isinstance(right, ast.Name | ast.Constant | ast.Attribute):
            operand = f"({operand})"
        moved = f"{operand} + 1" if _shift(mutant) > 0 else f"{operand} - 1"
        if right is chain.comparators[-1]:
            file.replace(right, moved)
            return
        chain_start, chain_end = file.span(chain)
        right_start, right_end = file.span(right)
        before = file.text[chain_start:right_start]
        after = file.text[right_end:chain_end]
        file.replace(chain, f"({before}{moved} and {operand}{after})")


def _shift(mutant: Mutant) -> int:
    """What the mutant adds to the right side."""
    return next(shift for suffix, shift in _SHIFTS.items() if mutant.name.endswith(suffix))


class _BoundaryProbes:
    """What a probed comparison calls."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def operand(self, moves: _Moves, value: Any) -> _Operand:
        """Wraps one side of a comparison, so that comparing it leads to `compare`.

        `moves` has the number of each mutant that shifts this side, and what it adds.
        """
        return _Operand(moves, value, self)

    def compare(self, comparison: _Comparison, left: Any, right: Any, moves: _Moves) -> Any:
        """Evaluates one comparison of a pass, with the right side off by one if one of its mutants is on.

        `moves` has the number of each such mutant, and what it adds. Each is recorded as reached, and as firing if it
        would change the answer.
        """
        answer = comparison(left, right)
        if not moves:
            return answer
        # Sets and tuples are ordered too, but adding one to them would only raise.
        can_move = isinstance(left, Real) and isinstance(right, Real)
        tells_firing = can_move and self._recorder.is_watching()
        for number, shift in moves:
            fires = tells_firing and _would_differ(comparison, left, right, shift)
            if self._recorder.reach(number, fires) and can_move:
                answer = comparison(left, right + 1 if shift > 0 else right - 1)
        return answer


class _Operand:
    """One side of a probed comparison, with the mutants that move it when it is the right side."""

    __slots__ = ("_probes", "moves", "value")

    def __init__(self, moves: _Moves, value: Any, probes: _BoundaryProbes) -> None:
        self.moves = moves
        self.value = value
        self._probes = probes

    def __lt__(self, right: _Operand) -> Any:
        return self._probes.compare(operator.lt, self.value, right.value, right.moves)

    def __le__(self, right: _Operand) -> Any:
        return self._probes.compare(operator.le, self.value, right.value, right.moves)

    def __gt__(self, right: _Operand) -> Any:
        return self._probes.compare(operator.gt, self.value, right.value, right.moves)

    def __ge__(self, right: _Operand) -> Any:
        return self._probes.compare(operator.ge, self.value, right.value, right.moves)


def _would_differ(comparison: _Comparison, left: Real, right: Real, shift: int) -> bool:
    """Whether adding `shift` to the right side changes the answer. In doubt, it does.

    This is worked out in Python's own numbers, since those of a fixed width overflow, warn or raise at their ends.
    """
    try:
        plain_left = int(left) if isinstance(left, Integral) else float(left)
        plain_right = int(right) if isinstance(right, Integral) else float(right)
        return bool(comparison(plain_left, plain_right + shift) != comparison(plain_left, plain_right))
    except Exception:
        return True


IMPLEMENTATION = Boundary()
