"""Notices tests that change tracked files under a mutant, such as snapshots that rewrite themselves."""

import asyncio
import os
import time
from collections.abc import Collection, Set
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from pathlib import Path

from ..model.trial import Purpose, Trial
from ..project import git
from ..project.stamps import project_files
from ..support.errors import NoAnswerError

_SHARE_OF_TIME = 0.02  # that looking at every file may take


class TrackedFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        names = git.tracked_files(root)
        if not names and git.refusal(root):  # any file may be tracked
            names = [str(file.relative_to(root)) for file in project_files(root)]
        self._stamps = {name: self._stamp(name) for name in names}
        self._rewritten: dict[str, bytes | None] = {}
        self._next_look = 0.0
        self._is_after_baseline = self._has_unchecked_trials = False
        self._turn = asyncio.Lock()

    def during(self, trial: Trial) -> AbstractAsyncContextManager[object]:
        """Where the tests always write some, trials take turns, or it could not be told whose writing a file holds."""
        if trial.purpose is Purpose.BASELINE:
            self.check_all()
            self._is_after_baseline = True
        elif trial.is_mutated:
            # What tests write without a mutant is their own affair. From now on, only other content there counts.
            for name in self._touched() if self._is_after_baseline else ():
                self._rewritten[name] = self._content(name)
                del self._stamps[name]
            self._is_after_baseline, self._has_unchecked_trials = False, True
        return self._turn if self._rewritten else nullcontext()

    def after(self, trial: Trial, suspects: Set[str]) -> None:
        """`suspects` had other content after a mutant's trial, and its control has run since."""
        if suspects or not trial.is_mutated:
            for name in self.with_other_content():  # content that differs each time says nothing about mutants
                del self._rewritten[name]
        changed = [name for name in suspects if name in self._rewritten]
        if changed or (trial.is_mutated and time.monotonic() >= self._next_look):
            self._check(trial.mutants, changed)

    def check_all(self) -> None:
        if self._has_unchecked_trials:
            self._has_unchecked_trials = False
            self._check((), [])

    def with_other_content(self) -> set[str]:
        """Of the files that the tests always write."""
        return {name for name, content in self._rewritten.items() if self._content(name) != content}

    def _check(self, mutants: Collection[str], changed: list[str]) -> None:
        started = time.monotonic()
        # By time stamp, since a control may since have written the old content back.
        changed += self._touched()
        self._next_look = started + (time.monotonic() - started) / _SHARE_OF_TIME
        if changed:
            under = f" (last run: {', '.join(sorted(mutants))})" if mutants else ""
            raise NoAnswerError(
                f"tracked files changed while a mutant was on{under}: {', '.join(sorted(changed))}\n"
                "Look at them with `git diff`, and have the tests fail on a difference in place of rewriting it."
            )

    def _touched(self) -> list[str]:
        return [name for name, stamp in self._stamps.items() if self._stamp(name) != stamp]

    def _stamp(self, name: str) -> tuple[int, int] | None:
        with suppress(OSError):
            status = os.stat(os.path.join(self._root, name))
            return status.st_mtime_ns, status.st_size
        return None

    def _content(self, name: str) -> bytes | None:
        with suppress(OSError):
            return (self._root / name).read_bytes()
        return None
