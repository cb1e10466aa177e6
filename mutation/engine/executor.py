"""The engine's ways out: to whatever runs the trials, and to a later run that resumes this one."""

from collections.abc import Hashable
from typing import Protocol

from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.suite import Suite
from ..model.trial import Live, Trial, TrialRun


class Executor(Protocol):
    """Runs trials: real test processes, or a simulation. tests/tool/test_executor_contract.py holds both to this."""

    suite: Suite

    async def run(self, trial: Trial, job: int, live: Live) -> TrialRun:
        """Runs the trial until its tests are done, or one of them ends its process."""

    async def hide(self, places: tuple[str, ...]) -> None:
        """Collects the tests again without these files and folders, and runs every later trial without them."""

    async def extend(self, catalog: Catalog) -> None:
        """Runs every later trial with this catalog, which has the passes so far, and some that have been learnt."""


class Record(Protocol):
    """What a run has done so far, and what the one that it resumes did."""

    baseline: Baseline | None = None  # of the earlier run

    def keep_baseline(self, baseline: Baseline) -> None:
        """Stores this run's baseline, before any of its trials."""

    def keep(self, key: Hashable, runs: list[TrialRun]) -> None:
        """Stores the runs of a finished trial, under its `decide.schedule.key_of`."""

    def take(self, key: Hashable) -> list[TrialRun] | None:
        """The earlier run's answer to this trial, if it has one.

        Each is given once, since a trial that is asked for twice must have run twice.
        """


class NoRecord(Record):
    """For a run that resumes none, and cannot be resumed."""

    def keep_baseline(self, baseline: Baseline) -> None:
        """Stores nothing."""

    def keep(self, key: Hashable, runs: list[TrialRun]) -> None:
        """Stores nothing."""

    def take(self, key: Hashable) -> None:
        """Has no answer, so every trial runs."""
