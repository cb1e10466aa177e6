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

    def is_passed_in(self, run: RunLines) -> bool:
        """Whether a run of these lines came to the code behind the branch."""
        return any((self.file, line) in run for line in self.behind)


@dataclass(frozen=True)
class _Branch:
    """Some statements, the line that decides whether they run, and what is in their way if they never do."""

    line: int
    obstacle: Obstacle
    statements: Sequence[ast.stmt]


def blocked_branches(pass_: Pass, run: RunLines, run_when_firing: RunLines = ()) -> tuple[BlockedBranch, ...]:
    """The few branches of a pass that best explain why it never fires, those that hide the most code first.

    `run_when_firing` are the lines of an experiment that made it fire. The branches that it got past are preferred.
    """
    blocked = _in_own_code(pass_, run)
    passed = [branch for branch in blocked if branch.is_passed_in(run_when_firing)]
    largest_first = sorted(passed or blocked, key=lambda branch: -len(branch.behind))
    return tuple(largest_first[:_MOST_SHOWN])


def _in_own_code(pass_: Pass, run: RunLines) -> list[BlockedBranch]:
    """Every blocked branch in the pass's own code, each once."""
    found: list[BlockedBranch] = []
    for span in pass_.own_code:
        source = source_of(span.file)
        if not source:
            continue
        run_in_file = {line for file, line in run if file == span.file}
        found += [branch for branch in _in_source(source, run_in_file) if span.first <= branch.line <= span.last]
    return list(dict.fromkeys(found))


def _in_source(source: Source, run: set[int]) -> Iterator[BlockedBranch]:
    """The branches in a file that were decided and never taken, and that hide some real work."""
    for branch in _decided_branches(source.tree, run):
        behind = _lines_of(branch.statements)
        if behind.isdisjoint(run) and not all(map(_only_gives_up, branch.statements)):
            code = source.lines[branch.line - 1].strip()
            yield BlockedBranch(source.file, branch.line, code, branch.obstacle, behind)


def _decided_branches(tree: ast.AST, run: set[int]) -> Iterator[_Branch]:
    """The branches of all the statements that ran."""
    for block in _blocks(tree):
        for index, statement in enumerate(block):
            if statement.lineno in run:
                yield from _branches(statement, block[index + 1 :], run)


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


def _branches(statement: ast.stmt, following: Sequence[ast.stmt], run: set[int]) -> Iterator[_Branch]:
    """The code that one statement can keep from running. `following` are the later statements of its block."""
    match statement:
        case ast.If(body=body, orelse=otherwise):
            yield _Branch(statement.lineno, Obstacle.NEVER_TRUE, body)
            if body[-1].lineno in run:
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
    """Whether the statement leaves without doing anything. A `return` of something new may be the rewrite itself."""
    leaves = isinstance(statement, (*_JUMPS, ast.Pass))
    return leaves and isinstance(getattr(statement, "value", None), _NOTHING_NEW)
