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
        self.is_hurried = False  # time may run out, so verdicts come before keeping every job busy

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
        # Emptying the machine for a lone trial wastes it, so those wait for the end.
        lone = self._waiting[Company.NONE][:1]
        # Sharers take turns, so any that were left for the end would keep the other jobs idle.
        sharer = [] if Company.NO_SHARER in self._running else self._waiting[Company.NO_SHARER][:1]
        others = sharer + self._waiting[Company.ANY][:1]
        if others and not (lone and self.is_hurried):
            return min(others) if self.is_hurried else others[0]
        return lone[0] if lone and not self._running else None
