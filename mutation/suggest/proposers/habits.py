"""What the project's tests read from their objects and import, which is what an added line may use."""

import ast
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ..in_test_process.rebuild import PARSER_NAME

_MOST_ATTRIBUTES = 300
_MOST_METHODS = 100


@dataclass(frozen=True)
class Habits:
    """The public names that the tests use, the commonest first."""

    attributes: tuple[str, ...]
    methods: tuple[str, ...]  # called with no argument, and for their results
    parsers: tuple[str, ...]  # as `module:name`


def habits_of(trees: Iterable[ast.Module]) -> Habits:
    """The attributes, methods and parsers that these test files use, the commonest first.

    They are what `suggest` tries on the compiler's objects, so that an added line reads like the project's own.
    """
    attributes: Counter[str] = Counter()
    methods: Counter[str] = Counter()
    parsers: Counter[str] = Counter()
    for tree in trees:
        results_dropped = set()  # the walk comes to a statement before it comes to its call
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(attr=name) if not name.startswith("_"):
                    attributes[name] += 1
                case ast.Expr(value=value):
                    results_dropped.add(value)
                case ast.Call(func=ast.Attribute(attr=name), args=[], keywords=[]):
                    if node not in results_dropped and not name.startswith("_"):
                        methods[name] += 1
                case ast.ImportFrom(module=module, names=aliases, level=0):
                    parsers.update(f"{module}:{alias.name}" for alias in aliases if PARSER_NAME.search(alias.name))
    return Habits(_commonest(attributes, _MOST_ATTRIBUTES), _commonest(methods, _MOST_METHODS), _commonest(parsers))


def _commonest(names: Counter[str], most: int | None = None) -> tuple[str, ...]:
    return tuple(name for name, _ in names.most_common(most))
