"""Where a pass gives up: the conditions that run, and keep every call from the code behind them."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..discovery.source import Source, source_of
from ..model.catalog import Pass

RunLines = Collection[tuple[str, int]]  # the file and the number of each line that ran

_MOST_SHOWN = 3
_JUMPS = (ast.Return, ast.Continue, ast.Break, ast.Raise)
_NOTHING_NEW = (ast.Name, ast.Constant, type(None))  # what a `return` gives when the pass declines


class Obstacle(Enum):
    """How a line that runs keeps the code behind it from running."""

    ALWAYS_TRUE = auto()
    NEVER_TRUE = auto()
    EMPTY_LOOP = auto()
    NEVER_MATCHES = auto()


@dataclass(frozen=True)
class BlockedBranch:
    """A line at which a pass gives up in every test."""

    file: str
    line: int
    code: str
    obstacle: Obstacle
    behind: frozenset[int]  # the lines that it keeps from running

    def is_passed_in(self, lines_run: RunLines) -> bool:
        """Whether an experiment in which these lines ran got past the branch, to the code that it otherwise blocks."""
        return any((self.file, line) in lines_run for line in self.behind)


@dataclass(frozen=True)
class _Branch:
    """Some statements, the line that decides whether they run, and what is in their way if they never do."""

    line: int
    obstacle: Obstacle
    statements: Sequence[ast.stmt]


def blocked_branches(pass_: Pass, lines_run: RunLines, run_when_firing: RunLines = ()) -> tuple[BlockedBranch, ...]:
    """The few places where a pass gives up in every test, which best explain why it never fires.

    Such a place is an `if`, a loop or a `case` that is among the `lines_run`, while the code behind it is not. Those
    that hide the most code come first. `run_when_firing` are the lines of an experiment that made the pass fire, and
    the branches that it got past are preferred.
    """
    blocked = _in_own_code(pass_, lines_run)
    passed = [branch for branch in blocked if branch.is_passed_in(run_when_firing)]
    largest_first = sorted(passed or blocked, key=lambda branch: -len(branch.behind))
    return tuple(largest_first[:_MOST_SHOWN])


def branch_that_blocks(file: str, line: int, lines_run: RunLines) -> BlockedBranch | None:
    """The nearest condition that ran, and kept every test from this line. None where its function is never called."""
    source = source_of(file)
    if not source:
        return None
    run_in_file = {number for other, number in lines_run if other == file}
    blocked = [branch for branch in _in_source(source, run_in_file) if branch.behind]
    around = [branch for branch in blocked if min(branch.behind) <= line <= max(branch.behind)]
    return max(around, key=lambda branch: branch.line, default=None)


def _in_own_code(pass_: Pass, lines_run: RunLines) -> list[BlockedBranch]:
    """Each condition in the pass's own code that ran, and never let the code behind it run."""
    found: list[BlockedBranch] = []
    for span in pass_.own_code:
        source = source_of(span.file)
        if not source:
            continue
        run_in_file = {line for file, line in lines_run if file == span.file}
        found += [branch for branch in _in_source(source, run_in_file) if span.first <= branch.line <= span.last]
    return list(dict.fromkeys(found))


def _in_source(source: Source, lines_run: set[int]) -> Iterator[BlockedBranch]:
    """The conditions in a file that ran and never let the code behind them run, unless that code only gives up too."""
    for branch in _decided_branches(source.tree, lines_run):
        behind = _lines_of(branch.statements)
        if behind.isdisjoint(lines_run) and not all(map(_only_gives_up, branch.statements)):
            code = source.lines[branch.line - 1].strip()
            yield BlockedBranch(source.file, branch.line, code, branch.obstacle, behind)


def _decided_branches(tree: ast.AST, lines_run: set[int]) -> Iterator[_Branch]:
    """For each `if`, loop and `match` that ran, the code that it could have kept from running."""
    for block in _blocks(tree):
        for index, statement in enumerate(block):
            if statement.lineno in lines_run:
                yield from _branches(statement, block[index + 1 :], lines_run)


def _lines_of(statements: Sequence[ast.stmt]) -> frozenset[int]:
    """The first line of each of these statements, and of each one nested in them."""
    nodes = (node for statement in statements for node in ast.walk(statement))
    return frozenset(node.lineno for node in nodes if isinstance(node, ast.stmt))


def _blocks(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    """Every list of statements in the tree, such as the body of a function or an `else`."""
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                yield block


def _branches(statement: ast.stmt, following: Sequence[ast.stmt], lines_run: set[int]) -> Iterator[_Branch]:
    """The code that one statement can keep from running. `following` are the later statements of its block."""
    match statement:
        case ast.If(body=body, orelse=otherwise):
            yield _Branch(statement.lineno, Obstacle.NEVER_TRUE, body)
            if body[-1].lineno in lines_run:
                skipped = list(otherwise)
                if isinstance(body[-1], _JUMPS):
                    skipped += following
                yield _Branch(statement.lineno, Obstacle.ALWAYS_TRUE, skipped)
        case ast.While(body=body):
            yield _Branch(statement.lineno, Obstacle.NEVER_TRUE, body)
        case ast.For(body=body):
            yield _Branch(statement.lineno, Obstacle.EMPTY_LOOP, body)
        case ast.Match(cases=cases):
            for case in cases:
                yield _Branch(case.pattern.lineno, Obstacle.NEVER_MATCHES, case.body)


def _only_gives_up(statement: ast.stmt) -> bool:
    """Whether the statement leaves without doing anything, as `return None` or `continue` does.

    Code that has only this is not worth reporting as never run. A `return` of something new may be the rewrite itself.
    """
    leaves = isinstance(statement, (*_JUMPS, ast.Pass))
    return leaves and isinstance(getattr(statement, "value", None), _NOTHING_NEW)
