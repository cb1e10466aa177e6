"""Where a pass gives up: the conditions that run, and keep every call from the code behind them."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..discovery.source import Source, source_of
from ..model.catalog import Pass

RunLines = Collection[tuple[str, int]]

_MOST_SHOWN = 3
_LEAVING = (ast.Return, ast.Continue, ast.Break, ast.Raise, ast.Pass)
_SHRUGS = (ast.Name, ast.Constant, type(None))


class Obstacle(Enum):
    ALWAYS_TRUE = auto()
    NEVER_TRUE = auto()
    EMPTY_LOOP = auto()
    NEVER_MATCHES = auto()


@dataclass(frozen=True)
class BlockedBranch:
    file: str
    line: int
    code: str
    obstacle: Obstacle
    behind: frozenset[int]  # the lines that it keeps from running


def blocked_branches(pass_: Pass, run: RunLines, run_when_firing: RunLines = ()) -> tuple[BlockedBranch, ...]:
    """Those that a firing gets past, where one is known, and else those that hide the most."""
    ends = {
        end: None
        for span in pass_.own_code
        if (source := source_of(span.file))
        for end in _in_source(source, {line for file, line in run if file == span.file})
        if span.first <= end.line <= span.last
    }
    passed = [end for end in ends if any((end.file, line) in run_when_firing for line in end.behind)]
    return tuple(sorted(passed or ends, key=lambda end: -len(end.behind))[:_MOST_SHOWN])


def _in_source(source: Source, run: set[int]) -> Iterator[BlockedBranch]:
    for block in _blocks(source.tree):
        for index, statement in enumerate(block):
            if statement.lineno in run:
                for line, obstacle, hidden in _branches(statement, block[index + 1 :], run):
                    behind = {node.lineno for part in hidden for node in ast.walk(part) if isinstance(node, ast.stmt)}
                    if behind.isdisjoint(run) and not all(map(_only_gives_up, hidden)):
                        yield BlockedBranch(
                            source.file, line, source.lines[line - 1].strip(), obstacle, frozenset(behind)
                        )


def _blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                yield block


def _branches(
    statement: ast.stmt, following: Sequence[ast.stmt], run: set[int]
) -> Iterator[tuple[int, Obstacle, Sequence[ast.stmt]]]:
    """The code that the statement can keep from running, each part with the line that decides, and how."""
    match statement:
        case ast.If(body=body, orelse=otherwise):
            yield statement.lineno, Obstacle.NEVER_TRUE, body
            if body[-1].lineno in run:
                leaves = isinstance(body[-1], _LEAVING) and not isinstance(body[-1], ast.Pass)
                yield statement.lineno, Obstacle.ALWAYS_TRUE, [*otherwise, *(following if leaves else ())]
        case ast.While(body=body):
            yield statement.lineno, Obstacle.NEVER_TRUE, body
        case ast.For(body=body):
            yield statement.lineno, Obstacle.EMPTY_LOOP, body
        case ast.Match(cases=cases):
            yield from ((case.pattern.lineno, Obstacle.NEVER_MATCHES, case.body) for case in cases)


def _only_gives_up(statement: ast.stmt) -> bool:
    """As against a `return` of something new, which may be the rewrite itself."""
    return isinstance(statement, _LEAVING) and isinstance(getattr(statement, "value", None), _SHRUGS)
