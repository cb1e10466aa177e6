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


_SECONDS_BETWEEN_LINES = 30
# A stage's pace is trusted once this share of it is done, or once it has lasted this long.
_SHARE_FOR_A_PACE = 0.1
_SECONDS_FOR_A_PACE = 300


class _Shown(Progress):
    """Progress whose news goes to standard error."""

    def tell(self, news: str, *details: str) -> None:
        """Prints the news at once, in one piece."""
        lines = map(printable, [f"passcov: {news}", *details])
        print("\n".join(lines), file=sys.stderr, flush=True)


class Lines(_Shown):
    """Progress for a log: it only keeps count, and `status` words that on request."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        """Starts timing the run. `clock` gives the time in seconds, and a test can bring its own."""
        self._clock = clock
        self._started = clock()
        self.stage("Starting")

    def stage(self, doing: str, steps: int | None = None) -> None:
        """Begins a stage of the run, such as collecting the tests, with its counts and its timer at zero."""
        self._doing = doing
        self._stage_started = self._clock()
        self._steps = steps or 0
        self._done = 0
        self._expected = self._spent = 0.0  # seconds, of the stage's trials

    def advance(self) -> None:
        """Counts a step."""
        self._done += 1

    def expect(self, seconds: float) -> None:
        """Adds a waiting trial of about this length to the stage's work, for the estimate of the time left."""
        self._expected += seconds

    def spend(self, seconds: float) -> None:
        """Counts a finished trial, which was expected to take so long, as done in the estimate of the time left."""
        self._spent += seconds

    def status(self) -> str:
        """One line on how long the run has taken, what it is doing, and how long that will still take."""
        now = self._clock()
        text = f"after {_duration(now - self._started)}: {self._doing.lower()}"
        if self._steps:
            text += f", {min(self._done, self._steps):,} of {self._steps:,}"
        left = self._seconds_left(now)
        if left is not None:
            text += f", about {_duration(left)} left in this step"
        return text

    def _seconds_left(self, now: float) -> float | None:
        """Estimates the rest of the stage from its pace so far, or None if there is nothing to go by.

        The work is measured in the trials' expected seconds, or else in steps. It may come out low, as failures add
        trials. At first it would be far too high, as short trials end while the long ones still run.
        """
        if self._steps and self._done >= self._steps:  # what still runs is no part of the steps
            return None
        done, total = (self._spent, self._expected) if self._spent else (self._done, self._steps)
        if not 0 < done < total:
            return None
        elapsed = now - self._stage_started
        if done < _SHARE_FOR_A_PACE * total and elapsed < _SECONDS_FOR_A_PACE:
            return None
        return elapsed * (total - done) / done


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.1f} min"


@contextmanager
def lines_every(seconds: float) -> Iterator[Lines]:
    """Progress whose status a thread prints every so many seconds, for as long as the context lasts."""
    lines = Lines()
    is_over = threading.Event()

    def print_lines() -> None:
        while not is_over.wait(seconds):
            lines.tell(lines.status())

    threading.Thread(target=print_lines, daemon=True).start()
    try:
        yield lines
    finally:
        is_over.set()


class _Bar(_Shown):
    """Progress for a terminal: one bar, for the current stage."""

    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)

    def stage(self, doing: str, steps: int | None = None) -> None:
        """Replaces the bar with a new one."""
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(doing, total=steps)

    def advance(self) -> None:
        """Moves the bar on by a step."""
        self._bar.advance(self._task)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """The progress that suits standard error: a bar on a terminal, and otherwise a line now and then."""
    if not sys.stderr.isatty() or log.handlers:  # `--verbose` would tear the bar
        with lines_every(_SECONDS_BETWEEN_LINES) as lines:
            yield lines
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console, transient=True) as bar:
        yield _Bar(bar)
