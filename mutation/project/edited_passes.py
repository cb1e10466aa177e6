"""Which passes a change adds, and which it edits. Layout and comments do not count, and neither does moving one."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from ..model.catalog import Pass
from ..model.review import PassChange
from .imports import parse

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_MAKES_A_PASS = _Definition | ast.Lambda | ast.Call | ast.Tuple


def edited_passes(
    passes: Iterable[Pass], before: Mapping[Path, bytes], now: Mapping[Path, bytes]
) -> dict[str, PassChange]:
    """How each pass that a change concerns has changed, by its name. `before` and `now` hold the changed files."""
    versions = _TwoVersions(before, now)
    return {pass_.name: change for pass_ in passes if (change := versions.change_of(pass_))}


class _TwoVersions:
    """The changed files before and after, compared by their syntax."""

    def __init__(self, before: Mapping[Path, bytes], now: Mapping[Path, bytes]) -> None:
        self._before, self._now = before, now
        old = _parsed(before)
        self._new = _parsed(now)
        self._old_code = {ast.dump(node) for body in old.values() for node in _code(body)}
        self._old_names = {file: set(_names(body)) for file, body in old.items()}
        self._moved_names: set[str] = set()  # those that have left their file
        for file, names in self._old_names.items():
            self._moved_names |= names - set(_names(self._new[file]))
        self._new_code_in = cache(self._new_code_by_line)

    def change_of(self, pass_: Pass) -> PassChange | None:
        """Whether the pass is new, edited or neither. It is new if it starts with new code under a new name."""
        if not pass_.own_code and pass_.file not in self._new:  # it is only a name, in the configuration
            return PassChange.ADDED if self._is_newly_named(pass_) else None
        at_its_line = self._new_code_in(pass_.file).get(pass_.line, [])
        if pass_.item:  # other items may share its line
            at_its_line = [node for node in at_its_line if getattr(node, "col_offset", 0) == pass_.item.position[1]]
        if at_its_line:
            return PassChange.EDITED if self._has_old_name(pass_) else PassChange.ADDED
        spans = pass_.own_code[1:] if pass_.item else pass_.own_code
        if any(span.first in self._new_code_in(span.file) for span in spans):
            return PassChange.EDITED
        return None

    def _is_newly_named(self, pass_: Pass) -> bool:
        """Whether the pass's name stands in the text of its file now, and did not before."""
        file = Path(pass_.file)
        if file not in self._now:
            return False
        word = re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(pass_.name.encode()))
        return bool(word.search(self._now[file])) and not word.search(self._before[file])

    def _has_old_name(self, pass_: Pass) -> bool:
        """Whether the pass has a name of its own that was in its file before, or that has moved out of another."""
        if pass_.stable_id:
            return False
        name = pass_.name.rpartition(".")[2]
        return name in self._moved_names or name in self._old_names.get(pass_.file, ())

    def _new_code_by_line(self, file: str) -> dict[int, list[ast.AST]]:
        """The code in a file that no changed file had before, by each line on which it or a decorator of it starts."""
        starting: dict[int, list[ast.AST]] = defaultdict(list)
        for node in _code(self._new.get(file, [])):
            if ast.dump(node) not in self._old_code:
                for part in (node, *getattr(node, "decorator_list", ())):
                    starting[part.lineno].append(node)
        return starting


def _parsed(texts: Mapping[Path, bytes]) -> dict[str, list[ast.stmt]]:
    """The statements of each Python file among these."""
    return {str(file): parse(text) for file, text in texts.items() if file.suffix == ".py"}


def _code(body: list[ast.stmt]) -> Iterator[ast.stmt | ast.expr]:
    """The nodes in a file that could be a pass: definitions, lambdas, calls and tuples."""
    return (node for node in ast.walk(ast.Module(body, [])) if isinstance(node, _MAKES_A_PASS))


def _names(body: list[ast.stmt]) -> Iterator[str]:
    """The names in a file that a pass could have: of a definition, a dictionary's key or a top-level variable."""
    for node in ast.walk(ast.Module(body, [])):
        if isinstance(node, _Definition):
            yield node.name
        elif isinstance(node, ast.Dict):
            yield from (str(key.value) for key in node.keys if isinstance(key, ast.Constant))
    for statement in body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            yield from (node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
