"""Has `discovery/` find a draft's passes in a test process, and drops from the draft whatever cannot be found."""

import os
import re
from dataclasses import dataclass, replace

from ..model.catalog import Catalog
from ..session.open import find_passes
from ..support.progress import Progress
from .draft import Draft

_DOES_NOT_IMPORT = re.compile(r"the module '[\w.]+' does not import: ")
_MISSING_PACKAGE = re.compile(r"No module named '(\w+)'")
# The passes are seen through the project's conftest and pytest settings, without the wait for its tests.
_COLLECT_NOTHING = ("--ignore-glob=*",)


@dataclass(frozen=True)
class CheckedDraft:
    """A draft that is known to work, and the passes that it finds, which may be none."""

    draft: Draft
    catalog: Catalog


def check(draft: Draft, progress: Progress) -> CheckedDraft:
    """Has the passes of a draft configuration found in a test process, and mends the draft until all of it works.

    It drops the modules and patterns that fail, and sets `PYTHONPATH` if the project's own packages do not import.
    """
    if not draft.tables():
        return CheckedDraft(draft, Catalog())
    catalog = find_passes(replace(draft.config(), tests=_COLLECT_NOTHING, is_draft=True), progress)
    if not draft.python_path and any(_shows_project_is_not_installed(cause, draft) for _, cause in catalog.unfound):
        return check(replace(draft, python_path=_python_path(draft)), progress)
    unfound = {name: _DOES_NOT_IMPORT.sub("", cause) for name, cause in catalog.unfound}
    mended = replace(draft, dropped={**draft.dropped, **unfound})
    # A package with a broken module is written module by module, and each of those must match.
    # A module may also have imported only because a failed import had left parts of its package behind.
    if _find_patterns(mended) != _find_patterns(draft):
        return check(mended, progress)
    return CheckedDraft(mended, catalog)


def _find_patterns(draft: Draft) -> set[str]:
    return {pattern for table in draft.tables() for pattern in table.keys["find"]}


def _shows_project_is_not_installed(cause: str, draft: Draft) -> bool:
    """Whether an import failed for want of one of the project's own packages, which lies in a folder such as `src/`."""
    missing = _MISSING_PACKAGE.search(cause)
    if not missing:
        return False
    own = [module for name, module in draft.index.modules.items() if name.partition(".")[0] == missing[1]]
    return any(module.source_folder != draft.root for module in own)


def _python_path(draft: Draft) -> str:
    """The value of `PYTHONPATH` with which all the project's modules import from its root."""
    folders = {module.source_folder.relative_to(draft.root).as_posix() for module in draft.index.modules.values()}
    return os.pathsep.join(sorted(folders - {"."}))
