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
    """The passes that a change adds or edits, by name. `before` and `now` hold the text of each changed file."""
    versions = _TwoVersions(before, now)
    return {pass_.name: change for pass_ in passes if (change := versions.change_of(pass_))}


class _TwoVersions:
    """The changed files before and after, compared by their syntax."""

    def __init__(self, before: Mapping[Path, bytes], now: Mapping[Path, bytes]) -> None:
        """Parses both texts of each changed file, and notes the code and the names that the old ones had."""
        self._before, self._now = before, now
        old = _parsed(before)
        self._new = _parsed(now)
        self._old_code = {ast.dump(node) for body in old.values() for node in _possible_passes(body)}
        self._old_names = {file: set(_possible_pass_names(body)) for file, body in old.items()}
        self._moved_names: set[str] = set()  # those that have left their file
        for file, names in self._old_names.items():
            self._moved_names |= names - set(_possible_pass_names(self._new[file]))
        self._new_code_in = cache(self._new_code_by_line)

    def change_of(self, pass_: Pass) -> PassChange | None:
        """Whether the change adds this pass, edits it or one of its helpers, or leaves it alone, which gives None.

        A pass is added if its definition is code that no changed file had before, and its name is new too.
        """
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
        """Whether a pass that has no Python code is new: its name is in its file's text now, and was not before."""
        file = Path(pass_.file)
        if file not in self._now:
            return False
        word = re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(pass_.name.encode()))
        return bool(word.search(self._now[file])) and not word.search(self._before[file])

    def _has_old_name(self, pass_: Pass) -> bool:
        """Whether a pass with new code had its name before, and so was edited and not added.

        The name may have been in its own file, or have moved out of another. A pass with a `stable_id`, such as a rule
        in a table, has no name of its own to go by.
        """
        if pass_.stable_id:
            return False
        name = pass_.name.rpartition(".")[2]
        return name in self._moved_names or name in self._old_names.get(pass_.file, ())

    def _new_code_by_line(self, file: str) -> dict[int, list[ast.AST]]:
        """The code in a file that no changed file had before, by each line on which it or a decorator of it starts."""
        starting: dict[int, list[ast.AST]] = defaultdict(list)
        for node in _possible_passes(self._new.get(file, [])):
            if ast.dump(node) not in self._old_code:
                for part in (node, *getattr(node, "decorator_list", ())):
                    starting[part.lineno].append(node)
        return starting


def _parsed(texts: Mapping[Path, bytes]) -> dict[str, list[ast.stmt]]:
    """The statements of each Python file among these."""
    return {str(file): parse(text) for file, text in texts.items() if file.suffix == ".py"}


def _possible_passes(body: list[ast.stmt]) -> Iterator[ast.stmt | ast.expr]:
    """The nodes in a file that could be a pass: definitions, lambdas, calls and tuples."""
    return (node for node in ast.walk(ast.Module(body, [])) if isinstance(node, _MAKES_A_PASS))


def _possible_pass_names(body: list[ast.stmt]) -> Iterator[str]:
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
