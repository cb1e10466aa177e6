"""Shows how far a run has come: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..support.log import log
from ..support.progress import Progress
from ..support.text import printable

if TYPE_CHECKING:
    import rich.progress


_LINE_SECONDS = 30


class _Shown(Progress):
    def tell(self, news: str) -> None:
        print(f"passcov: {printable(news)}", file=sys.stderr, flush=True)


class Lines(_Shown):
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._started = clock, clock()
        self.stage("Starting")

    def stage(self, doing: str, steps: int | None = None) -> None:
        self._doing, self._steps, self._done, self._stage_started = doing, steps, 0, self._clock()
        self._expected = self._spent = 0.0

    def advance(self) -> None:
        self._done += 1

    def expect(self, seconds: float) -> None:
        self._expected += seconds

    def spend(self, seconds: float) -> None:
        self._spent += seconds

    def status(self) -> str:
        """The estimate goes by the trials that wait, or else by the steps. Failures will add trials."""
        now, steps = self._clock(), self._steps
        text = f"after {_duration(now - self._started)}: {self._doing.lower()}"
        text += f", {min(self._done, steps):,} of {steps:,}" if steps else ""
        done, total = (self._spent, self._expected) if self._spent else (self._done, steps or 0)
        if 0 < done < total:
            text += f", about {_duration((now - self._stage_started) * (total - done) / done)} left in this step"
        return text


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.1f} min"


@contextmanager
def lines_every(seconds: float) -> Iterator[Lines]:
    lines, is_over = Lines(), threading.Event()

    def print_lines() -> None:
        while not is_over.wait(seconds):
            lines.tell(lines.status())

    threading.Thread(target=print_lines, daemon=True).start()
    try:
        yield lines
    finally:
        is_over.set()


class _Bar(_Shown):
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
        with lines_every(_LINE_SECONDS) as lines:
            yield lines
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console, transient=True) as bar:
        yield _Bar(bar)
