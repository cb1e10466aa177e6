"""Holds a test process to its limits of time and memory."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from ..model.enums import How
from ..model.trial import Limits, Outcome, Status
from .connection import Connection

_POLL_SECONDS = 0.1
_BUSY_SHARE = 0.1


class Supervisor:
    """Time spent waiting for a processor is not charged, so a busy machine makes no timeout."""

    def __init__(self, connection: Connection, limits: Limits, catch_up: Callable[[], None] = lambda: None) -> None:
        """`catch_up` is called before each look, to say what is running by now."""
        self._catch_up = catch_up
        self._connection = connection
        self._limits = limits
        self.current = ""
        self._started = time.monotonic()
        self._charged = self._idle = 0.0
        self._last: tuple[float, dict[int, float]] | None = None
        self._breach: tuple[How, str] | None = None
        self.peak_memory = 0

    def __enter__(self) -> Supervisor:
        self._task = asyncio.create_task(self._supervise())
        return self

    def __exit__(self, *_: object) -> None:
        self._task.cancel()

    def now_running(self, test: str) -> None:
        self.current, self._started = test, time.monotonic()
        self._charged, self._idle, self._last = 0.0, 0.0, None

    @property
    def has_struck(self) -> bool:
        return self._breach is not None

    def casualty(self) -> Outcome:
        """The outcome of the test during which the process ended."""
        how, message = self._breach or (How.CRASH, "the test process ended abruptly")
        seconds = self._charged if how is How.TIMEOUT else time.monotonic() - self._started
        return Outcome(self.current, Status.FAILED, seconds, how, message)

    async def _supervise(self) -> None:
        while self._breach is None:
            await asyncio.sleep(_POLL_SECONDS)
            self._catch_up()
            if process := self._connection.process:
                with suppress(psutil.Error):
                    self._breach = self._measure(process)
        self._connection.end()

    def _measure(self, process: psutil.Process) -> tuple[How, str] | None:
        now = time.monotonic()
        # Listing children costs more than the rest, and a test this young cannot have timed out.
        is_young = now - self._started < _POLL_SECONDS
        memory, used, is_runnable = 0, {}, False
        for member in [process] if is_young else [process, *process.children(recursive=True)]:
            with suppress(psutil.Error), member.oneshot():
                memory += member.memory_info().rss
                used[member.pid] = sum(member.cpu_times()[:2])
                is_runnable |= member.status() == psutil.STATUS_RUNNING
        self.peak_memory = max(self.peak_memory, memory)
        if memory > self._limits.memory:
            return How.CRASH, f"stopped at the memory limit of {self._limits.memory / 2**20:.0f} MB"
        if self._last:
            wall = now - self._last[0]
            work = sum(max(0.0, seconds - self._last[1].get(pid, 0.0)) for pid, seconds in used.items())
            is_busy = is_runnable or work > _BUSY_SHARE * wall
            self._charged += min(wall, work) if is_busy else wall
            self._idle = 0.0 if is_busy else self._idle + wall
        self._last = now, used
        limit = self._limits.seconds_for(self.current)
        if self._charged > limit or self._idle > self._limits.idle_seconds:
            return How.TIMEOUT, f"stopped after {min(limit, self._charged):.1f} s"
        return None
