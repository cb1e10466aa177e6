"""Holds a test process to its limits of time and memory."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ..model.enums import How
from ..model.outcome import Outcome, Status
from ..model.trial import Limits
from .connection import Connection

NO_TEST = ""  # what is running before the first test, and after the last
_POLL_SECONDS = 0.1
_BUSY_SHARE = 0.1  # of a core, above which a process that is asleep when it is looked at still counts as busy


class _Usage(NamedTuple):
    """What a test process and its children are using at one moment."""

    time: float  # on the monotonic clock
    memory: int
    processor_seconds: dict[int, float]  # so far, by process id
    is_runnable: bool  # one of them is running, or waits for a processor


class _Breach(NamedTuple):
    """The limit for which a process was ended."""

    how: How
    message: str


class Supervisor:
    """Looks at a test process ten times a second while it is entered, and ends the process if it breaks a limit.

    Time spent waiting for a processor is not charged, so a busy machine makes no timeout.
    """

    def __init__(self, connection: Connection, limits: Limits, catch_up: Callable[[], None] = lambda: None) -> None:
        """Prepares to hold the process behind `connection` to the limits.

        `catch_up` is called before each measurement, so that the owner can call `now_running` if another test has
        begun.
        """
        self._catch_up = catch_up
        self._connection = connection
        self._limits = limits
        self.current = NO_TEST  # or the test that is running, or the file that is being collected
        self._started = time.monotonic()
        self._charged = 0.0  # seconds that count against its limit
        self._idle = 0.0  # seconds since it was last busy
        self._last: _Usage | None = None
        self._breach: _Breach | None = None
        self.peak_memory = 0

    def __enter__(self) -> Supervisor:
        self._task = asyncio.create_task(self._supervise())
        return self

    def __exit__(self, *_: object) -> None:
        self._task.cancel()

    def now_running(self, test: str) -> None:
        """Notes that this test, or the collection of this file, has begun, and starts its time limit from zero."""
        self.current = test
        self._started = time.monotonic()
        self._charged = self._idle = 0.0
        self._last = None

    @property
    def has_ended_process(self) -> bool:
        """Whether the process broke a limit, and was ended for it."""
        return self._breach is not None

    def fatal_outcome(self) -> Outcome:
        """The failure of the test during which the process ended, at a limit or by a crash."""
        how, message = self._breach or (How.CRASH, "the test process ended abruptly")
        seconds = self._charged if how is How.TIMEOUT else time.monotonic() - self._started
        return Outcome(self.current, Status.FAILED, seconds, how, message)

    async def _supervise(self) -> None:
        """Checks the process again and again, and ends it at the first breach."""
        while self._breach is None:
            await asyncio.sleep(_POLL_SECONDS)
            self._catch_up()
            if process := self._connection.process:
                with suppress(psutil.Error):
                    self._breach = self._check(process)
        self._connection.end()

    def _check(self, process: psutil.Process) -> _Breach | None:
        """Measures the process, and gives the limit that it has broken, if any."""
        usage = self._usage_of(process)
        self.peak_memory = max(self.peak_memory, usage.memory)
        if usage.memory > self._limits.memory:
            return _Breach(How.CRASH, f"stopped at the memory limit of {self._limits.memory / 2**20:.0f} MB")
        if self._last:
            self._charge(self._last, usage)
        self._last = usage
        limit = self._limits.seconds_for(self.current)
        if self._charged > limit or self._idle > self._limits.idle_seconds:
            return _Breach(How.TIMEOUT, f"stopped after {min(limit, self._charged):.1f} s")
        return None

    def _usage_of(self, process: psutil.Process) -> _Usage:
        """Adds up what the process and its children use now."""
        now = time.monotonic()
        # Listing children costs more than the rest, and a test this young cannot have timed out.
        is_young = now - self._started < _POLL_SECONDS
        children = process.children(recursive=True) if not is_young and _may_have_children(process.pid) else []
        memory = 0
        processor_seconds = {}
        is_runnable = False
        for member in (process, *children):
            with suppress(psutil.Error), member.oneshot():
                memory += member.memory_info().rss
                times = member.cpu_times()
                processor_seconds[member.pid] = times.user + times.system
                is_runnable |= member.status() == psutil.STATUS_RUNNING
        return _Usage(now, memory, processor_seconds, is_runnable)

    def _charge(self, before: _Usage, now: _Usage) -> None:
        """Counts the time between two measurements against the test's time limit.

        A busy test pays only for the processor time that it got, so that a loaded machine causes no timeout. One that
        sleeps pays for all of the time, so that a deadlock does.
        """
        elapsed = now.time - before.time
        work = 0.0
        for pid, seconds in now.processor_seconds.items():
            work += max(0.0, seconds - before.processor_seconds.get(pid, 0.0))
        if now.is_runnable or work > _BUSY_SHARE * elapsed:
            self._charged += min(elapsed, work)
            self._idle = 0.0
        else:
            self._charged += elapsed
            self._idle += elapsed


def _may_have_children(pid: int) -> bool:
    """False if the kernel lists no child of any of the process's threads. psutil reads every process to tell that."""
    try:
        threads = Path(f"/proc/{pid}/task").iterdir()
        return any((thread / "children").read_bytes() for thread in threads)
    except OSError:  # a thread has ended, or this kernel keeps no such list
        return True
