"""Decides which waiting trial gets the next free job."""

from __future__ import annotations

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import Enum, auto


class Company(Enum):
    """What may run beside a trial."""

    ANY = auto()
    NO_SHARER = auto()  # it uses a fixed path or port, so no other trial that does
    NONE = auto()


@dataclass(order=True)
class _Request:
    rank: tuple[float, int]
    company: Company = field(compare=False)
    job: asyncio.Future[int] = field(compare=False)


class Scheduler:
    def __init__(self, jobs: int) -> None:
        self._free = set(range(jobs))
        self._running: list[Company] = []
        self._waiting: dict[Company, list[_Request]] = {company: [] for company in Company}
        self._arrivals = itertools.count()
        # Emptying the machine for a lone trial wastes it, so those wait for the end, unless time may run out.
        self.lone_trials_first = False

    @asynccontextmanager
    async def job(self, company: Company, priority: float) -> AsyncIterator[int]:
        loop = asyncio.get_running_loop()
        request = _Request((-priority, next(self._arrivals)), company, loop.create_future())
        heapq.heappush(self._waiting[company], request)
        loop.call_soon(self._dispatch)
        try:
            yield await request.job
        finally:
            if request.job.done() and not request.job.cancelled():
                self._free.add(request.job.result())
                self._running.remove(company)
            loop.call_soon(self._dispatch)

    def _dispatch(self) -> None:
        while self._free and Company.NONE not in self._running and (request := self._next()):
            heapq.heappop(self._waiting[request.company])
            job = min(self._free)
            self._free.remove(job)
            self._running.append(request.company)
            request.job.set_result(job)

    def _next(self) -> _Request | None:
        for queue in self._waiting.values():
            while queue and queue[0].job.cancelled():
                heapq.heappop(queue)
        lone = self._waiting[Company.NONE][:1]
        others = self._waiting[Company.ANY][:1]
        others += [] if Company.NO_SHARER in self._running else self._waiting[Company.NO_SHARER][:1]
        if others and not (lone and self.lone_trials_first):
            return min(others)
        return lone[0] if lone and not self._running else None
