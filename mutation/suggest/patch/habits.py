"""What the project's tests read from their objects and import, which is what an added line may use."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

PARSER_NAME = re.compile(r"(?i)(^|_)(parse|loads|deserialize)|^from_?(text|str|string|source)$")
_MOST_ATTRIBUTES, _MOST_METHODS = 300, 100


@dataclass(frozen=True)
class Habits:
    """The commonest first."""

    attributes: tuple[str, ...]
    methods: tuple[str, ...]  # called with no argument, and for their results
    parsers: tuple[str, ...]  # as `module:name`


def habits_of(trees: Iterable[ast.Module]) -> Habits:
    attributes, methods, parsers, for_effect = Counter[str](), Counter[str](), Counter[str](), set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Attribute) and not node.attr.startswith("_"):
            attributes[node.attr] += 1
        elif isinstance(node, ast.Expr):  # the walk comes to it before its call
            for_effect.add(node.value)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if not (node.args or node.keywords or node in for_effect or node.func.attr.startswith("_")):
                methods[node.func.attr] += 1
        elif isinstance(node, ast.ImportFrom) and not node.level:
            parsers.update(f"{node.module}:{alias.name}" for alias in node.names if PARSER_NAME.search(alias.name))
    return Habits(_commonest(attributes, _MOST_ATTRIBUTES), _commonest(methods, _MOST_METHODS), _commonest(parsers))


def _commonest(names: Counter[str], most: int | None = None) -> tuple[str, ...]:
    return tuple(name for name, _ in names.most_common(most))
