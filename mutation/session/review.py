"""The work of `passcov review`: test processes for the present version and for the old one, and the review on them."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from ..config_file.load import with_kinds
from ..decide.ids import by_names
from ..engine.review import review_change
from ..engine.trials import TrialRunner
from ..model.config import Config
from ..model.enums import INSIDE_KINDS
from ..model.gate import Lock
from ..model.review import Review
from ..model.shard import WHOLE
from ..model.suite import Suite
from ..processes.guarded_pool import GuardedPool
from ..processes.pool import ProcessPool
from ..project.change import Change
from ..project.lock_file import read_lock
from ..project.scope import ChangeInProject
from ..runners import RUNNERS
from ..support.errors import NoAnswerError, UsageError
from ..support.progress import Progress
from .open import run_session
from .past import OldVersions
from .project import Project, open_project
from .stamping import stamped


def run_review(
    config: Config, since: str, progress: Progress, budget: float | None = None, old_build: Path | None = None
) -> Review:
    """Runs the tests of the change from the merge base with `since`, and says whether they need it and what they catch.

    `old_build` is a folder with a native compiler's programs as they were before.
    """
    build = _checked_build(old_build) if old_build else None
    with open_project(config, since) as project:
        return run_session(_review(project, build, progress, budget))


async def _review(project: Project, build: str | None, progress: Progress, budget: float | None) -> Review:
    """Starts the test processes of each version, has the review done on them, and ends them."""
    assert project.change
    config = project.config
    lock = read_lock(config.lock_file) if config.lock_file.exists() else Lock()
    deadline = None if budget is None else asyncio.get_running_loop().time() + budget
    with_inside = replace(with_kinds(config, config.mutants + INSIDE_KINDS), skips_broken_files=True)
    async with AsyncExitStack() as resources:
        pool = await resources.enter_async_context(ProcessPool(with_inside, RUNNERS[config.runner], project.guard))
        async with asyncio.timeout_at(deadline):
            progress.stage("Collecting the tests")
            await pool.start()
            pool.suite.require_tests()
            now = TrialRunner(GuardedPool(pool, project.guard), progress, deadline)
            change = ChangeInProject(project.change, now.suite)
            old_versions = OldVersions(change, build, now, project.guard, pool.journal, resources)
            past = await old_versions.open()
        base = past.base.suite if past.base else None
        _require_changed_files_to_collect(project.change, now.suite, base)
        old_tests = base.collection.tests if base else None
        locked = by_names(lock, now.suite.catalog)
        scope = change.scope(old_versions.catalog, old_tests, config.mutants, locked, past.has_old_build)
        review = await review_change(now, past, scope)
    return replace(review, result=stamped(review.result, now, project, WHOLE))


def _checked_build(folder: Path) -> str:
    """The whole path of the folder that `--old-build` names. Raises UsageError unless it is one."""
    if not folder.is_dir():
        raise UsageError(f"--old-build: {folder} is no folder; name the one that holds the old programs")
    return str(folder.resolve())


def _require_changed_files_to_collect(change: Change, now: Suite, base: Suite | None) -> None:
    """Raises NoAnswerError for a test file that does not import, unless the change has nothing to do with that."""
    broken_before = {file.test for file in base.collection.files if file.failed} if base else None
    changed = set(map(str, change.files))
    for file in now.collection.files:
        is_newly_broken = broken_before is not None and file.test not in broken_before
        if file.failed and (is_newly_broken or now.collection.paths.get(file.test) in changed):
            raise NoAnswerError(f"the suite does not collect:\nERROR collecting {file.test}\n{file.message}")
