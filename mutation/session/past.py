"""Starts test processes that find the project as it was before a change, while its files stay as they are."""

import tempfile
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from ..config_file.load import config_file_of, load_config
from ..decide.undo import last_line
from ..engine.review import Past
from ..engine.trials import TrialRunner, together
from ..model.catalog import Catalog
from ..model.config import Config, OldVersion
from ..model.enums import Kind
from ..model.reason import Doubt, Reason
from ..model.suite import Suite
from ..processes.guard.guard import Guard
from ..processes.journal import Journal
from ..processes.old_pool import OldPool
from ..processes.pool import ProcessPool
from ..project.old_files import store_old_files
from ..project.scope import ChangeInProject
from ..support.errors import NoAnswerError, UsageError
from ..support.progress import Progress


class OldVersions:
    """Opens the two old versions that a review needs, and leaves it to `resources` to end their processes.

    The *base* has every file as it was at the merge base, and tells which passes and tests there were. The *undone*
    version has only the compiler as it was, and runs the present tests.
    """

    def __init__(
        self,
        change: ChangeInProject,
        build: str | None,
        now: TrialRunner,
        guard: Guard,
        journal: Journal,
        resources: AsyncExitStack,
    ) -> None:
        """`build` is the folder of a native compiler's old programs.

        `now` runs the present version, whose `guard` and `journal` the old ones share.
        """
        self._change = change
        self._now = now
        self._guard = guard
        self._journal = journal
        self._build = build
        self._resources = resources
        self.catalog: Catalog | None = None  # of the base, once that is open, if its passes could be listed
        self._failure = ""  # why a version did not start

    async def open(self) -> Past:
        """Starts the base and the undone version side by side, as far as they differ from the present one."""
        now, change = self._now, self._change
        if not change.change.files and not self._build:
            self.catalog = now.suite.catalog
            return Past()
        now.progress.stage("Collecting the tests of the merge base")
        can_undo = bool(change.files.python or self._build)
        base, undone = await self._start_both() if can_undo else (await self._start_base(), None)
        self.catalog = base.suite.catalog if base else None
        if failure := self._why_they_cannot_run(base, undone):
            obstacle = Reason(Doubt.BASE_DOES_NOT_RUN, detail=last_line(failure))
            return Past(obstacle=obstacle if can_undo else None, has_old_build=self._build is not None)
        has_tests = base is not None and self._has_old_tests and not _has_stopped(base.suite)
        return Past(base if has_tests else None, undone, has_old_build=self._build is not None)

    @property
    def _has_old_tests(self) -> bool:
        """Whether the base's tests can be listed. A command would have to run them all, and reads the present ones."""
        return not self._now.suite.runner.runs_tests_together

    async def _start_base(self) -> TrialRunner | None:
        return await self._start(self._change.change.files, collects=self._has_old_tests)

    async def _start_both(self) -> tuple[TrialRunner | None, TrialRunner | None]:
        """Starts the base and the undone version. They are one where only the compiler has changed."""
        change = self._change
        if self._has_old_tests and len(change.files.python) == len(change.change.files):
            base = await self._start_base()
            return base, base
        start_undone = self._start(change.files.python, collects=True, keeps_present_passes=True)
        base, undone = await together([self._start_base(), start_undone])
        return base, undone

    def _why_they_cannot_run(self, base: TrialRunner | None, undone: TrialRunner | None) -> str:
        """The error that keeps an old version from running at all. Empty if there is none."""
        if self._failure or base is None:
            return self._failure
        if undone and _has_stopped(undone.suite):
            return undone.suite.collection.error or ""
        return _why_it_cannot_run(base.suite, self._now.suite)

    async def _start(
        self, files: Iterable[Path], collects: bool, keeps_present_passes: bool = False
    ) -> TrialRunner | None:
        """Starts the version in which these changed files are as they were. None if its passes cannot be listed.

        With `keeps_present_passes`, it also has those that only the present configuration finds in the old source.
        """
        now = self._now
        config = self._config_with_old(files)
        if keeps_present_passes:
            present = tuple(spec for spec in now.suite.config.passes if spec.find)
            config = replace(config, passes=tuple(dict.fromkeys(present + config.passes)))
        assert config.old
        pool = ProcessPool(config, now.suite.runner, self._guard, journal=self._journal)
        await self._resources.enter_async_context(pool)
        try:
            await (pool.start() if collects else pool.find_only_passes())
        except (UsageError, NoAnswerError) as error:
            self._failure = str(error) or "it gave no reason"
            return None
        return TrialRunner(OldPool(pool, self._guard, config.old), Progress(), now.deadline)

    def _config_with_old(self, files: Iterable[Path]) -> Config:
        """The configuration of a version in which these changed files are as they were."""
        store = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="passcov-"))).resolve()
        before = self._change.before(files)
        paths = store_old_files(before, store)
        sources = paths.intersection(map(str, self._change.before(self._change.files.python)))
        config = self._with_old_passes(self._now.suite.config, store)
        added = {Path(path) for path in paths if not Path(f"{store}{path}").exists()}
        return replace(
            config,
            tests=_without_added_paths(config, added),
            mutants=(Kind.OFF,),
            old=OldVersion(paths, str(store), sources, self._build),
        )

    def _with_old_passes(self, config: Config, store: Path) -> Config:
        """The configuration with the passes and pipelines that its file named at the merge base, if it had any."""
        file = config_file_of(config)
        content = self._change.change.before.get(file)
        if content is None:
            return config
        old_file = store / file.name
        old_file.write_bytes(content)
        with suppress(UsageError):
            old = load_config(config.root, old_file)
            return replace(config, passes=old.passes, pipelines=old.pipelines)
        return config


def _without_added_paths(config: Config, added: set[Path]) -> tuple[str, ...]:
    """The runner's arguments without the files that are not there, which it would refuse, unless they are all."""
    kept = tuple(word for word in config.tests if (config.root / word.partition("::")[0]).resolve() not in added)
    names_a_path = any((config.root / word.partition("::")[0]).exists() for word in kept)
    return kept if names_a_path else config.tests


def _has_stopped(suite: Suite) -> bool:
    """Whether the runner gave up for a reason other than a file that does not import, so that its tests are unknown."""
    collection = suite.collection
    return collection.error is not None and not any(file.failed for file in collection.files)


def _why_it_cannot_run(base: Suite, now: Suite) -> str:
    """The error that keeps the merge base from running at all, as when its compiler does not import. Else empty."""
    broken_now = {file.test for file in now.collection.files if file.failed}
    broken = [file for file in base.collection.files if file.failed and file.test not in broken_now]
    has_lost_all_passes = bool(base.catalog.unfound) and not base.catalog.passes
    if broken and (has_lost_all_passes or not base.collection.tests):
        return broken[0].message
    return ""
