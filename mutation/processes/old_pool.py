"""The executor for an old version of the compiler, which also finds out whether that is what the tests ran."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from inotify_simple import flags

from ..model.config import OldVersion
from ..model.notes import VersionUsed
from ..model.trial import Live, Trial, TrialRun
from ..support.bytecode import bytecode_files
from .guard.guard import Guard
from .guard.watcher import watching_files
from .guarded_pool import GuardedPool
from .pool import ProcessPool


class OldPool(GuardedPool):
    """Runs trials on the old version, and adds a `VersionUsed` to each run's notes.

    A process that reads the old source never opens the real files, so any open of one gives an escape away. For that to
    hold, no trial of the present version may run at the same time.
    """

    def __init__(self, pool: ProcessPool, guard: Guard, old: OldVersion) -> None:
        super().__init__(pool, guard)
        self._old = old

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs a trial. If the new source is read meanwhile it runs again, since an editor may have done that."""
        run, used = await self._watched(trial, job, live)
        if used.new_sources:
            run, used = await self._watched(trial, job, Live())
        return replace(run, notes=(*run.notes, used))

    async def _watched(self, trial: Trial, job: int, live: Live) -> tuple[TrialRun, VersionUsed]:
        """Runs a trial, and sees which of the new sources and the old programs any process opens."""
        source_of = _with_bytecode(filter(os.path.isfile, self._old.sources))
        programs = _programs_in(self._old.build) if self._old.build else set()
        with watching_files([*source_of, *programs], flags.OPEN) as opened_files:
            run = await super().run(trial, job, live)
            opened = opened_files()
        if opened is None:  # the user's share of watches is taken
            return run, VersionUsed(new_sources=(), has_started_old_build=True)
        new_sources = sorted({source_of[file] for file in opened if file in source_of})
        return run, VersionUsed(tuple(new_sources), has_started_old_build=not programs.isdisjoint(opened))


def _with_bytecode(sources: Iterable[str]) -> dict[str, str]:
    """These source files and their cached bytecode, each with the source file that it stands for."""
    return {file: source for source in sources for file in (source, *bytecode_files(source))}


def _programs_in(folder: str) -> set[str]:
    return {str(file) for file in Path(folder).iterdir() if file.is_file() and os.access(file, os.X_OK)}
