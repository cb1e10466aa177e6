"""The engine's two ways out: to whatever runs the trials, and to whoever waits for them."""

from typing import Protocol

from ..model.suite import Suite
from ..model.trial import Live, Trial, TrialRun


class Executor(Protocol):
    suite: Suite

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs the trial until its tests are done, or one of them ends its process."""

    async def collect_all(self) -> None:
        """Collects the test files that `suite.only_files` has left out."""


class Progress:
    """Silent."""

    def stage(self, doing: str, steps: int | None = None) -> None: ...

    def advance(self) -> None: ...
