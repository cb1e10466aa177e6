"""Which passes a change adds and which it edits, by the lists of passes that the two versions give."""

import ast
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ..model.catalog import Catalog, Pass
from ..model.gate import Lock
from ..model.review import PassChange
from ..model.versions import counterparts
from .change import content_of
from .imports import parse


def changed_passes(now: Catalog, base: Catalog | None, before: Mapping[Path, bytes | None]) -> dict[str, PassChange]:
    """The passes that a change adds, puts into a pipeline, or edits, by name.

    `base` is None where the passes of the merge base could not be listed. `before` has what each changed file held
    there, or None if it is new.
    """
    was = counterparts(now, base) if base else {}
    # What cannot be searched in either version hides nothing from the comparison.
    is_base_whole = base is not None and dict(base.unfound).keys() <= dict(now.unfound).keys()
    texts = _Texts(before)
    changes = {}
    for pass_ in now.passes:
        old = was.get(pass_.name)
        if old is None and (is_base_whole or texts.were_without_name(pass_)):
            changes[pass_.name] = PassChange.ADDED
        elif old and base and base.pipelines and pass_.is_wired and not old.is_wired:
            changes[pass_.name] = PassChange.WIRED
        elif texts.differ(pass_, old):
            changes[pass_.name] = PassChange.EDITED
    return changes


def unlocked_native_passes(catalog: Catalog, lock: Lock) -> list[str]:
    """The passes without Python code that the lock lacks, if there is one.

    Where their names come from the built compiler, the merge base lists the present ones, so only the lock can tell.
    """
    locked = {*lock.caught, *lock.gaps}
    native = [pass_.name for pass_ in catalog.passes if not pass_.sites and not pass_.is_required]
    return [name for name in native if name not in locked] if locked.intersection(native) else []


class _Texts:
    """The changed files as they were, and all files as they are."""

    def __init__(self, before: Mapping[Path, bytes | None]) -> None:
        self._before = before
        self._pieces = cache(self._pieces_by_lines)

    def were_without_name(self, pass_: Pass) -> bool:
        """Whether the pass is in a changed file, and no such file held its name. It cannot have been there then."""
        name = pass_.name.rpartition(".")[2].encode()
        is_named = pass_.stable_id is None and Path(pass_.file) in self._before
        return is_named and not any(name in (text or b"") for text in self._before.values())

    def differ(self, pass_: Pass, old: Pass | None) -> bool:
        """Whether the pass's own code reads differently than its `old` self's. Layout, comments and place do not count.

        Without an old self, it is enough that one of its files has changed.
        """
        spans = pass_.own_code + (old.own_code if old else ())
        if not any(Path(span.file) in self._before for span in spans):
            return False
        return old is None or self._code_of(pass_, is_old=False) != self._code_of(old, is_old=True)

    def _code_of(self, pass_: Pass, is_old: bool) -> set[str]:
        """The syntax of each of a pass's definitions. A rule's item is left out, since its id stands for that."""
        spans = pass_.own_code[1:] if pass_.item else pass_.own_code
        pieces = (self._pieces(Path(span.file), is_old).get((span.first, span.last)) for span in spans)
        return {ast.dump(piece) for piece in pieces if piece}

    def _pieces_by_lines(self, file: Path, is_old: bool) -> dict[tuple[int, int | None], ast.AST]:
        """The outermost statement or expression of a file for each first and last line."""
        text = (self._before[file] or b"") if is_old and file in self._before else content_of(file)
        pieces: dict[tuple[int, int | None], ast.AST] = {}
        for node in ast.walk(ast.Module(parse(text), [])):
            if isinstance(node, ast.stmt | ast.expr):
                pieces.setdefault((node.lineno, node.end_lineno), node)
        return pieces
