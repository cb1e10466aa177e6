"""Keeps trials waiting until it is their turn at a job."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..decide.schedule import Place, Rank, next_to_start
from ..model.trial import Concurrency

# A trial that has ended often leads to another, after a few turns of the event loop. No list starts meanwhile.
_FOLLOW_UP_SECONDS = 0.01


class Scheduler:
    """Hands out the jobs, with a queue for each kind of `Concurrency`. `decide.schedule` says whose turn it is."""

    def __init__(self, jobs: int, is_hurried: bool) -> None:
        self._free = set(range(jobs))
        self._is_hurried = is_hurried
        self._running: list[tuple[Concurrency, Place]] = []
        self._kept_for_verdicts = 0  # how many of their trials have only just ended
        self._waiting: dict[Concurrency, list[tuple[Place, asyncio.Future[int]]]] = {kind: [] for kind in Concurrency}
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def job(self, concurrency: Concurrency, rank: Rank) -> AsyncIterator[int]:
        """Waits for a turn, and holds a job during the block. It gives the job's number."""
        loop = asyncio.get_running_loop()
        job: asyncio.Future[int] = loop.create_future()
        place = Place(rank, next(self._arrivals))
        heapq.heappush(self._waiting[concurrency], (place, job))
        loop.call_soon(self._dispatch)
        try:
            yield await job
        finally:
            if job.done() and not job.cancelled():
                self._free.add(job.result())
                self._running.remove((concurrency, place))
                if place.is_for_verdict:
                    self._kept_for_verdicts += 1
                    loop.call_later(_FOLLOW_UP_SECONDS, self._stop_keeping_a_job)
            loop.call_soon(self._dispatch)

    def _stop_keeping_a_job(self) -> None:
        self._kept_for_verdicts -= 1
        self._dispatch()

    def _dispatch(self) -> None:
        """Gives free jobs to waiting trials, for as long as any may start."""
        while self._free and (kind := next_to_start(self._first_in_line(), self._running, self._is_hurried)):
            place, waiter = self._waiting[kind][0]
            if self._kept_for_verdicts and not place.is_for_verdict:
                return
            heapq.heappop(self._waiting[kind])
            job = min(self._free)
            self._free.remove(job)
            self._running.append((kind, place))
            waiter.set_result(job)

    def _first_in_line(self) -> dict[Concurrency, Place]:
        """The place of the first trial in each queue, after dropping those that were cancelled while they waited."""
        for queue in self._waiting.values():
            while queue and queue[0][1].cancelled():
                heapq.heappop(queue)
        return {kind: queue[0][0] for kind, queue in self._waiting.items() if queue}
