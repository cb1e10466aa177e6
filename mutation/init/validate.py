"""Tries a draft for real, and drops from it whatever cannot be found."""

import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from ..config_file.load import load_config
from ..engine.executor import Progress
from ..model.catalog import Catalog
from ..model.config import Config
from ..session.open import find_passes
from ..support.errors import UsageError
from .draft import Draft
from .index import Index

_NO_IMPORT = re.compile(r"the module '([\w.]+)' does not import: (.*)")
_MISSING = re.compile(r"No module named '([\w.]+)'")
# The passes are seen through the project's conftest and pytest settings, without the wait for its tests.
_COLLECT_NOTHING = ("--ignore-glob=*",)


def check(draft: Draft, root: Path, index: Index, progress: Progress) -> tuple[Draft, Catalog]:
    """The draft that works, and what it finds, which may be nothing."""
    while draft.entries(index):
        try:
            return draft, _try(draft, root, index, progress)
        except UsageError as error:
            if str(error).startswith("no pass found"):
                break
            mended = _mend(draft, str(error), root, index) or _without_faulty_part(draft, root, index, progress)
            if mended == draft:
                raise
            draft = mended
    return draft, Catalog()


def config_of(draft: Draft, root: Path, index: Index) -> Config:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "passcov.toml")
        file.write_text(draft.text(index), encoding="utf-8", errors="backslashreplace")
        return replace(load_config(root, file), file=None)


def _try(draft: Draft, root: Path, index: Index, progress: Progress) -> Catalog:
    return find_passes(replace(config_of(draft, root, index), tests=_COLLECT_NOTHING), progress)


def _mend(draft: Draft, message: str, root: Path, index: Index) -> Draft | None:
    """For an error that names its culprit."""
    if failed := _NO_IMPORT.search(message):
        module, cause = failed.groups()
        missing = found[1] if (found := _MISSING.search(cause)) else module
        own = index.modules.get(module)
        if own and own.source_folder != root and missing == module.partition(".")[0] and not draft.python_path:
            folders = {other.source_folder.relative_to(root).as_posix() for other in index.modules.values()}
            return replace(draft, python_path=os.pathsep.join(sorted(folders - {"."})))
        culprits, message = _importers({module, missing}, index) | {module}, cause
    else:
        written = [pattern for _, table in draft.entries(index) for pattern in table["find"]]
        culprits = {name for name in (*written, *(p.reference for p in draft.pipelines)) if repr(name) in message}
    mended = _without(draft, culprits, message)
    return mended if mended.text(index) != draft.text(index) else None


def _importers(broken: set[str], index: Index) -> set[str]:
    """The modules that cannot import without these. Each found here saves a try."""
    needs = {name: {p for target in index.imports_at_load(name) for p in _prefixes(target)} for name in index.modules}
    lost = set(broken)
    while more := {name for name in needs.keys() - lost if not lost.isdisjoint(needs[name])}:
        lost |= more
    return lost & index.modules.keys()


def _prefixes(name: str) -> list[str]:
    return [name.rsplit(".", depth)[0] for depth in range(name.count(".") + 1)]


def _without_faulty_part(draft: Draft, root: Path, index: Index, progress: Progress) -> Draft:
    """For any other error: halves the `find` patterns down to the faulty ones, or else blames the pipelines."""
    bare = replace(draft, pipelines=())
    written = list(dict.fromkeys(pattern for _, table in draft.entries(index) for pattern in table["find"]))

    def faults(patterns: list[str]) -> list[tuple[str, str]]:
        try:
            _try(_without(bare, set(written) - set(patterns), ""), root, index, progress)
        except UsageError as error:
            middle = len(patterns) // 2
            return faults(patterns[:middle]) + faults(patterns[middle:]) if middle else [(patterns[0], str(error))]
        return []

    found = faults(written)
    return replace(draft, dropped=(*draft.dropped, *found)) if found else bare


def _without(draft: Draft, culprits: set[str], cause: str) -> Draft:
    new = sorted(culprits - {name for name, _ in draft.dropped})
    return replace(draft, dropped=(*draft.dropped, *((name, cause) for name in new)))
