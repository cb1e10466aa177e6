"""Tries a draft for real, and drops from it whatever cannot be found."""

import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from ..config_file.load import load_config
from ..model.catalog import Catalog
from ..model.config import Config
from ..session.open import find_passes
from ..support.progress import Progress
from .draft import Draft
from .index import Index

_NO_IMPORT = re.compile(r"the module '[\w.]+' does not import: ")
_MISSING = re.compile(r"No module named '(\w+)'")
# The passes are seen through the project's conftest and pytest settings, without the wait for its tests.
_COLLECT_NOTHING = ("--ignore-glob=*",)


def check(draft: Draft, root: Path, index: Index, progress: Progress) -> tuple[Draft, Catalog]:
    """The draft that works, and what it finds, which may be nothing."""
    if not draft.entries(index):
        return draft, Catalog()
    catalog = find_passes(replace(config_of(draft, root, index), tests=_COLLECT_NOTHING, is_draft=True), progress)
    if not draft.python_path and any(_is_not_installed(cause, root, index) for _, cause in catalog.unfound):
        folders = {module.source_folder.relative_to(root).as_posix() for module in index.modules.values()}
        return check(replace(draft, python_path=os.pathsep.join(sorted(folders - {"."}))), root, index, progress)
    unfound = ((name, _NO_IMPORT.sub("", cause)) for name, cause in catalog.unfound)
    mended = replace(draft, dropped=tuple(dict([*draft.dropped, *unfound]).items()))
    # A package with a broken module is written module by module, and each of those must match.
    # A module may also have imported only because a failed import had left parts of its package behind.
    if _patterns(mended, index) != _patterns(draft, index):
        return check(mended, root, index, progress)
    return mended, catalog


def config_of(draft: Draft, root: Path, index: Index) -> Config:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "passcov.toml")
        file.write_text(draft.text(index), encoding="utf-8", errors="backslashreplace")
        return replace(load_config(root, file), file=None)


def _patterns(draft: Draft, index: Index) -> set[str]:
    return {pattern for _, table in draft.entries(index) for pattern in table["find"]}


def _is_not_installed(cause: str, root: Path, index: Index) -> bool:
    """Whether the missing package is the project's own, in a folder such as `src/`."""
    missing = _MISSING.search(cause)
    own = (module for name, module in index.modules.items() if missing and name.partition(".")[0] == missing[1])
    return any(module.source_folder != root for module in own)
