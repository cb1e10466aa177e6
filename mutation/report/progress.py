"""Shows how far a run has come: a bar on a terminal, nothing in a log."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..engine.executor import Progress
from ..support.log import log

if TYPE_CHECKING:
    import rich.progress


class _Bar(Progress):
    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)

    def stage(self, doing: str, steps: int | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(doing, total=steps)

    def advance(self) -> None:
        self._bar.advance(self._task)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty() or log.handlers:  # `--verbose` would tear the bar
        yield Progress()
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console, transient=True) as bar:
        yield _Bar(bar)
