"""Runs pytest as a user would, for the audit, and follows the events that `plain_plugin` writes there."""

import json
import sys
import time
from collections.abc import Collection
from pathlib import Path

from ...model.config import Config
from ..plain_command import PlainCommand

FOLDER_VARIABLE = "PASSCOV_AUDIT"  # tells the plugin the folder of the next two files
LEFT_OUT_FILE = "left_out.json"
EVENTS_FILE = "events"  # a JSON list on each line


class PlainPytest(PlainCommand):
    """pytest, with a plugin that says which test is running, so that a crash or a hang has a test to blame."""

    def __init__(self, config: Config, folder: Path) -> None:
        super().__init__(config, folder)
        self._bytes_read = 0
        self._test_started_at = time.monotonic()

    def prepare(self, test_seconds: float, left_out: Collection[str]) -> list[str]:
        """pytest's command line, which keeps its cache and its temporary files in this run's folder."""
        (self.folder / LEFT_OUT_FILE).write_text(json.dumps(list(left_out)))
        (self.folder / EVENTS_FILE).touch()
        own_folders = [f"--basetemp={self.folder / 'pytest'}", "-o", f"cache_dir={self.folder / 'cache'}"]
        return [sys.executable, "-m", "pytest", "-p", f"{__package__}.plain_plugin", *own_folders]

    def own_variables(self) -> dict[str, str]:
        """The variable by which the plugin finds its files."""
        return {FOLDER_VARIABLE: str(self.folder)}

    def follow(self) -> bool:
        """Adds the plugin's new events to `outcomes`, and tells whether a test started or ended."""
        events = self._new_events()
        for event in events:
            self._record(event)
        return any(event[0] in ("started", "ended") for event in events)

    def _new_events(self) -> list[list[str]]:
        """The events that have not been read yet. A line that is still being written waits for the next call."""
        with open(self.folder / EVENTS_FILE, "rb") as file:
            file.seek(self._bytes_read)
            lines = [line for line in file.readlines() if line.endswith(b"\n")]
        self._bytes_read += sum(map(len, lines))
        return [json.loads(line) for line in lines]

    def _record(self, event: list[str]) -> None:
        """Adds one of the plugin's events to `outcomes`."""
        outcomes = self.outcomes
        match event:
            case ["started", test]:
                outcomes.running = test
                outcomes.seconds[test] = 0.0
                self._test_started_at = time.monotonic()
            case ["ended", test]:
                outcomes.running = None
                outcomes.seconds[test] = time.monotonic() - self._test_started_at
            case ["failed", test]:
                outcomes.failed.add(test)
            case ["raised", file, line]:
                outcomes.raised_at.add((file, int(line)))
            case ["failed at", test, file, line]:
                outcomes.failed_at[test] = file, int(line)


COMMAND = PlainPytest
