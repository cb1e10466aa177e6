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
    """`before` and `now` hold the changed files."""
    old, new = ({str(f): parse(text) for f, text in texts.items() if f.suffix == ".py"} for texts in (before, now))
    known = {ast.dump(node) for body in old.values() for node in _code(body)}
    old_names = {file: set(_names(body)) for file, body in old.items()}
    moved = {name for file, names in old_names.items() for name in names - set(_names(new[file]))}

    @cache
    def changed_lines(file: str) -> dict[int, list[ast.AST]]:
        starting: dict[int, list[ast.AST]] = defaultdict(list)
        for node in _code(new.get(file, [])):
            if ast.dump(node) not in known:
                for part in (node, *getattr(node, "decorator_list", ())):
                    starting[part.lineno].append(node)
        return starting

    def edit_of(pass_: Pass) -> PassChange | None:
        if not pass_.own_code and pass_.file not in new:  # it is only a name, in the configuration
            word, file = rb"(?<![\w-])%s(?![\w-])" % re.escape(pass_.name.encode()), Path(pass_.file)
            return (
                PassChange.ADDED
                if file in now and re.search(word, now[file]) and not re.search(word, before[file])
                else None
            )
        at_its_line = changed_lines(pass_.file).get(pass_.line, [])
        if pass_.item:  # other items may share its line
            at_its_line = [node for node in at_its_line if getattr(node, "col_offset", 0) == pass_.item.position[1]]
        name = pass_.name.rpartition(".")[2]
        is_known = not pass_.stable_id and (name in moved or name in old_names.get(pass_.file, ()))
        if at_its_line and not is_known:
            return PassChange.ADDED
        spans = pass_.own_code[1:] if pass_.item else pass_.own_code
        return (
            PassChange.EDITED if at_its_line or any(span.first in changed_lines(span.file) for span in spans) else None
        )

    return {pass_.name: edit for pass_ in passes if (edit := edit_of(pass_))}


def _code(body: list[ast.stmt]) -> Iterator[ast.stmt | ast.expr]:
    return (node for node in ast.walk(ast.Module(body, [])) if isinstance(node, _MAKES_A_PASS))


def _names(body: list[ast.stmt]) -> Iterator[str]:
    """That a pass can have: of a definition, a variable or a key."""
    for node in ast.walk(ast.Module(body, [])):
        if isinstance(node, _Definition):
            yield node.name
        elif isinstance(node, ast.Dict):
            yield from (str(key.value) for key in node.keys if isinstance(key, ast.Constant))
    for statement in body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            yield from (node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
