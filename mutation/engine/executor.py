"""The engine's ways out: to whatever runs the trials, and to a run that resumes it."""

from collections.abc import Hashable
from typing import Protocol

from ..model.baseline import Baseline
from ..model.suite import Suite
from ..model.trial import Live, Trial, TrialRun


class Executor(Protocol):
    suite: Suite

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs the trial until its tests are done, or one of them ends its process."""

    async def hide(self, places: tuple[str, ...]) -> None:
        """Collects the tests again without these files and folders, and runs every later trial without them."""


class Record(Protocol):
    """What a run has done so far, and what the one that it resumes did."""

    baseline: Baseline | None = None  # of the earlier run
    was_hurried: bool = False  # that had a budget, and so chose other trials

    def keep_baseline(self, baseline: Baseline) -> None: ...

    def keep(self, key: Hashable, runs: list[TrialRun]) -> None: ...

    def take(self, key: Hashable) -> list[TrialRun] | None:
        """Each is given once, since a trial that is asked for twice must have run twice."""


class NoRecord(Record):
    def keep_baseline(self, baseline: Baseline) -> None: ...

    def keep(self, key: Hashable, runs: list[TrialRun]) -> None: ...

    def take(self, key: Hashable) -> None: ...
