"""What a runner supplies to the audit: its plain test command, and how each test ended under that.

The audit is the reference for passcov's verdicts. So a plain command uses no code of its runner's driver, and a
fault in how the driver reads an outcome cannot repeat itself here.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from ..model.config import Config
from ..model.suite import Runner

Place = tuple[str, int]  # a file and a line


@dataclass
class PlainOutcomes:
    """What is known so far of the tests of one plain run. Every runner fills in the first two fields."""

    seconds: dict[str, float] = field(default_factory=dict)  # of each test that ran
    failed: set[str] = field(default_factory=set)  # tests, and files that did not collect
    running: str | None = None  # the test that has started and not ended
    raised_at: set[Place] = field(default_factory=set)  # where the exceptions of the failed tests were raised
    failed_at: dict[str, Place] = field(default_factory=dict)  # the line at which each test failed, in its own file

    def record(self, test: str, seconds: float, has_failed: bool) -> None:
        """Adds a test that has ended."""
        self.seconds[test] = seconds
        if has_failed:
            self.failed.add(test)


class PlainCommand(ABC):
    """One run of the tests as a user would start it, with no probes, forks or selection.

    The audit calls `prepare`, starts the command, calls `follow` until that ends, and then calls `read_report`.
    """

    # Whether the runner keeps its own environment from its tests, so that the audit must hand variables on to them.
    clears_environment = False

    def __init__(self, config: Config, folder: Path) -> None:
        """`folder` is this run's own, for reports and whatever else the command writes."""
        self.config = config
        self.folder = folder
        self.outcomes = PlainOutcomes()

    @abstractmethod
    def prepare(self, test_seconds: float, left_out: Collection[str]) -> list[str]:
        """Writes any file that the command needs, and gives its words, to which the audit appends `tests`.

        `test_seconds` is a time limit for each test, for a runner that can enforce one. `left_out` are the tests that
        crashed or hung in an earlier try. Only a runner that sets `outcomes.running` is ever given any.
        """

    def own_variables(self) -> dict[str, str]:
        """The variables that the command needs, besides the configured ones."""
        return {}

    def follow(self) -> bool:
        """Adds to `outcomes` what the running command has reported since the last call.

        It tells whether a test started or ended, which restarts the audit's time limit. By default a runner reports
        nothing until it has ended.
        """
        return False

    def read_report(self) -> None:  # noqa: B027 (a runner that is followed as it runs needs no report)
        """Adds to `outcomes` what the command has left behind. One that crashed may have left nothing."""

    def clean_up(self) -> None:  # noqa: B027 (most runners can be told where to write)
        """Removes what the command has added to the project for its own use."""


def plain_command_of(runner: Runner, config: Config, folder: Path) -> PlainCommand:
    """The audit's means to run this runner's tests once, as a user would. `folder` is for that run's own files."""
    command_class: type[PlainCommand] = import_module(runner.plain_command).COMMAND
    return command_class(config, folder)
