"""Keeps trials waiting until it is their turn at a job."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..decide.schedule import Place, next_to_start
from ..model.trial import Concurrency


class Scheduler:
    """Hands out the jobs, with a queue for each kind of `Concurrency`. `decide.schedule` says whose turn it is."""

    def __init__(self, jobs: int, is_hurried: bool) -> None:
        self._free = set(range(jobs))
        self._is_hurried = is_hurried
        self._running: list[Concurrency] = []
        self._waiting: dict[Concurrency, list[tuple[Place, asyncio.Future[int]]]] = {kind: [] for kind in Concurrency}
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def job(self, concurrency: Concurrency, rank: float) -> AsyncIterator[int]:
        """Waits for a turn, and holds a job during the block. It gives the job's number."""
        loop = asyncio.get_running_loop()
        job: asyncio.Future[int] = loop.create_future()
        heapq.heappush(self._waiting[concurrency], (Place(rank, next(self._arrivals)), job))
        loop.call_soon(self._dispatch)
        try:
            yield await job
        finally:
            if job.done() and not job.cancelled():
                self._free.add(job.result())
                self._running.remove(concurrency)
            loop.call_soon(self._dispatch)

    def _dispatch(self) -> None:
        """Gives free jobs to waiting trials, for as long as any may start."""
        while self._free and (kind := next_to_start(self._first_in_line(), self._running, self._is_hurried)):
            job = min(self._free)
            self._free.remove(job)
            self._running.append(kind)
            _, waiter = heapq.heappop(self._waiting[kind])
            waiter.set_result(job)

    def _first_in_line(self) -> dict[Concurrency, Place]:
        """The place of the first trial in each queue, after dropping those that were cancelled while they waited."""
        for queue in self._waiting.values():
            while queue and queue[0][1].cancelled():
                heapq.heappop(queue)
        return {kind: queue[0][0] for kind, queue in self._waiting.items() if queue}
