"""Finds the guards and boundaries in a pass's source."""

import ast
import copy
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from ..model.catalog import Mutant
from ..model.enums import Kind
from .source import Function, Source, name_of, own_nodes, position_of

_SKIP = re.compile(r"#\s*passcov:\s*skip\b[\s:-]*(\S.*)")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def conditions(
    pass_name: str, functions: Iterable[tuple[Source, Function]], kinds: Collection[Kind]
) -> Iterator[tuple[Mutant, str | None]]:
    """Each mutant, with the reason that a comment gives for skipping it."""
    if Kind.GUARD not in kinds and Kind.BOUNDARY not in kinds:
        return
    seen: Counter[tuple[Kind, str, str]] = Counter()

    def name(kind: Kind, function: Function, condition: ast.expr) -> str:
        key = kind, name_of(function).strip("<>"), ast.unparse(condition)
        seen[key] += 1
        text = key[2] if seen[key] == 1 else f"{key[2]} #{seen[key]}"
        return f"{pass_name}@{kind}:{key[1]}:{hashlib.sha256(text.encode()).hexdigest()[:8]}"

    for source, function in functions:
        for node in own_nodes(function):
            if Kind.GUARD in kinds and isinstance(node, ast.If) and _only_leaves(node.body):
                operands = _or_operands(node.test)
                for operand in operands:
                    rest = [other for other in operands if other is not operand]
                    left = ast.unparse(ast.BoolOp(ast.Or(), rest) if len(rest) > 1 else [*rest, ast.Constant(False)][0])
                    diff = f"- if {ast.unparse(node.test)}:", f"+ if {left}:"
                    mutant = _mutant(name(Kind.GUARD, function, operand), Kind.GUARD, source, operand, diff)
                    calls = any(isinstance(part, ast.Call) for part in ast.walk(operand))
                    yield replace(mutant, may_have_effects=calls), _skip_reason(source, operand, node)
            if Kind.BOUNDARY in kinds and isinstance(node, ast.Compare):
                for mutant in _boundaries(source, node, lambda pair, f=function: name(Kind.BOUNDARY, f, pair)):  # type: ignore[misc]
                    yield mutant, _skip_reason(source, node)


def _boundaries(source: Source, chain: ast.Compare, name: Callable[[ast.expr], str]) -> Iterator[Mutant]:
    if not all(isinstance(operator, _ORDERINGS) for operator in chain.ops):
        return
    operands = [chain.left, *chain.comparators]
    for index, right in enumerate(chain.comparators):
        pair = ast.Compare(operands[index], [chain.ops[index]], [right])
        stem = name(pair)
        for direction, shift, operator in (("up", 1, ast.Add()), ("down", -1, ast.Sub())):
            moved = copy.copy(pair)
            moved.comparators = [ast.BinOp(right, operator, ast.Constant(1))]
            diff = f"- {ast.unparse(pair)}", f"+ {ast.unparse(moved)}"
            yield _mutant(f"{stem}:{direction}", Kind.BOUNDARY, source, right, diff, shift)


def _mutant(name: str, kind: Kind, source: Source, node: ast.expr, diff: tuple[str, str], shift: int = 0) -> Mutant:
    return Mutant(name, kind, source.file, node.lineno, position=position_of(node), shift=shift, diff=diff)


def _only_leaves(body: list[ast.stmt]) -> bool:
    return len(body) == 1 and isinstance(body[0], ast.Return | ast.Continue)


def _or_operands(test: ast.expr) -> list[ast.expr]:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return [operand for value in test.values for operand in _or_operands(value)]
    return [test]


def _skip_reason(source: Source, condition: ast.expr, statement: ast.If | None = None) -> str | None:
    span = source.span(condition)
    for number in [*range(span.first, span.last + 1), *([statement.lineno] if statement else [])]:
        if comment := _SKIP.search(source.lines[number - 1]):
            return comment[1].strip()
    return None
