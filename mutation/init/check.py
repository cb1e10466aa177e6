"""Has `discovery/` find a draft's passes in a test process, and drops from the draft whatever cannot be found."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.catalog import Catalog
from .draft import Draft
from .index import Index
from .watcher import Watcher

_DOES_NOT_IMPORT = re.compile(r"the module '[\w.]+' does not import: ")
_MISSING_PACKAGE = re.compile(r"No module named '(\w+)'")


@dataclass(frozen=True)
class CheckedDraft:
    """A draft that is known to work, and the passes that it finds, which may be none."""

    draft: Draft
    catalog: Catalog


@dataclass(frozen=True)
class Checker:
    """Tries drafts in the watcher's process, which has imported the project in the order of its tests."""

    watcher: Watcher
    deadline: float | None

    def check(self, draft: Draft) -> CheckedDraft:
        """Has the passes of a draft found, and mends the draft until all of it works. Raises `TimeoutError` if late.

        It drops the modules and patterns that fail, and sets `PYTHONPATH` if the project's own packages do not import.
        """
        draft = replace(draft, python_path=self.watcher.python_path)
        if not draft.tables():
            return CheckedDraft(draft, Catalog())
        catalog = self.watcher.find_passes(replace(draft.config(), is_draft=True), self.deadline)
        if set_python_path(self.watcher, draft.index, [cause for _, cause in catalog.unfound]):
            return self.check(draft)
        unfound = {name: _DOES_NOT_IMPORT.sub("", cause) for name, cause in catalog.unfound}
        mended = replace(draft, dropped={**draft.dropped, **unfound})
        # A package with a broken module is written module by module, and each of those must match.
        # A module may also have imported only because a failed import had left parts of its package behind.
        if _find_patterns(mended) != _find_patterns(draft):
            return self.check(mended)
        return CheckedDraft(mended, catalog)


def _find_patterns(draft: Draft) -> set[str]:
    return {pattern for table in draft.tables() for pattern in table.keys["find"]}


def set_python_path(watcher: Watcher, index: Index, errors: list[str]) -> bool:
    """Gives the watcher a `PYTHONPATH` if the errors show that the project is not installed, and says if it did."""
    if watcher.python_path or not any(_shows_project_is_not_installed(error, index, watcher.root) for error in errors):
        return False
    folders = {module.source_folder.relative_to(watcher.root).as_posix() for module in index.modules.values()}
    watcher.python_path = os.pathsep.join(sorted(folders - {"."}))
    watcher.close()
    return True


def _shows_project_is_not_installed(error: str, index: Index, root: Path) -> bool:
    """Whether an import failed for want of one of the project's own packages, which lies in a folder such as `src/`."""
    missing = _MISSING_PACKAGE.search(error)
    if not missing:
        return False
    own = [module for name, module in index.modules.items() if name.partition(".")[0] == missing[1]]
    return any(module.source_folder != root for module in own)
