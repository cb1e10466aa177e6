"""Notices tests that change tracked files under a mutant, such as snapshots that rewrite themselves."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import NoAnswerError
from ..git import tracked_files

_SHARE_OF_TIME = 0.02  # that looking at every file may take


class TrackedFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._stamps = {name: self._stamp(name) for name in tracked_files(root)}
        self._rewritten: dict[str, bytes | None] = {}
        self._next_look = 0.0

    def accept_plain_run(self) -> None:
        """What tests write without a mutant is their own affair. From now on, only other content there counts."""
        for name in self._touched():
            self._rewritten[name] = self._content(name)
            del self._stamps[name]

    def with_other_content(self) -> set[str]:
        """Of the files that the tests always write."""
        return {name for name, content in self._rewritten.items() if self._content(name) != content}

    def check(self, mutants: Iterable[str] = (), suspects: Iterable[str] = (), thoroughly: bool = False) -> None:
        changed = [name for name in suspects if name in self._rewritten]
        if thoroughly or changed or time.monotonic() >= self._next_look:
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

    def forget_unsteady(self) -> None:
        """After a run without a mutant: a file whose content differs each time says nothing about mutants."""
        for name in self.with_other_content():
            del self._rewritten[name]

    @property
    def are_rewritten(self) -> bool:
        return bool(self._rewritten)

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
