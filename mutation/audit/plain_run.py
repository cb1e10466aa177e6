"""Runs the plain test command once, in a fresh process that sees the edited files, within limits of time and memory.

The runner's `PlainCommand` says what the command is, and reads how its tests ended.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..model.config import Config
from ..processes.workspace import Workspace
from ..protocol import DISMISSED
from ..runners import RUNNERS
from ..runners.plain_command import PlainCommand, PlainOutcomes, plain_command_of
from ..support.log import log
from . import launch
from .overlay import EditReach, overlaid
from .text import Edit

_POLL_SECONDS = 0.05
_OUTPUT_TAIL = 2000
_OUTPUT_FILE = "output"
_ANY_TEST = ""

# Gives the seconds that a test may take. For an id that it does not know, it gives those of the slowest test. For None,
# it gives the seconds that may pass while no test is known to be running.
TimeLimit = Callable[[str | None], float]


@dataclass(frozen=True)
class PlainRun:
    """How one run of the plain test command went."""

    tests: PlainOutcomes
    reach: EditReach  # whether the tests really ran the edited code
    total_seconds: float
    code: int | None  # None if the command was stopped at a limit
    output: str  # the end of what it printed

    @property
    def fatal_test(self) -> str | None:
        """The test that crashed or hung, so that the later ones did not run."""
        return self.tests.running


def run_plainly(
    config: Config, workspace: Workspace, edit: Edit, limit: TimeLimit, left_out: Collection[str]
) -> PlainRun:
    """Runs the test command once as a user would, with no probes, in a process that sees the edited files.

    `limit` gives the seconds for each test. The tests that are `left_out`, as they crashed or hung before, do not run.
    """
    folder = workspace.new_folder(workspace.temp)
    workspace.empty_job_temp(0)
    command = plain_command_of(RUNNERS[config.runner], config, folder)
    words = command.prepare(limit(_ANY_TEST), left_out)
    words += [*config.tests, *edit.arguments]
    variables = _configured_variables(config, workspace.job_temp(0)) | dict(edit.variables)
    environment = _environment(folder, variables) | command.own_variables()
    handed_on = variables if command.clears_environment else {}

    log.info("running %s", " ".join(words))
    with overlaid(edit, folder, handed_on) as reach, ExitStack() as at_the_end:
        at_the_end.callback(command.clean_up)
        started = time.monotonic()
        with _started(command, words, environment, workspace) as reaper:
            code = _wait_for_end(command, reaper, limit)
        total_seconds = time.monotonic() - started

    command.read_report()
    output = (folder / _OUTPUT_FILE).read_bytes()[-_OUTPUT_TAIL:].decode(errors="replace").strip()
    shutil.rmtree(folder, ignore_errors=True)
    return PlainRun(command.outcomes, reach, total_seconds, code, output)


def _configured_variables(config: Config, temp: Path) -> dict[str, str]:
    """The `env` of the configuration, filled in for the audit's one job."""
    return {name: value.replace("{tmp}", str(temp)).replace("{job}", "0") for name, value in config.env}


def _environment(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """The test command's whole environment: passcov's own, these variables, and `folder` first on PYTHONPATH.

    The `sitecustomize` in that folder is what makes Python read the edited files.
    """
    environment = {"PYTHONHASHSEED": "0", **os.environ, **variables}
    environment["HYPOTHESIS_STORAGE_DIRECTORY"] = str(folder / "hypothesis")
    usual_path = environment.get("PYTHONPATH")
    environment["PYTHONPATH"] = f"{folder}{os.pathsep}{usual_path}" if usual_path else str(folder)
    return environment


@contextmanager
def _started(
    command: PlainCommand, words: Sequence[str], environment: Mapping[str, str], workspace: Workspace
) -> Iterator[int]:
    """Starts the command line `words` under a reaper, a process that ends all its descendants, and gives its id.

    On leaving, the command and all that it started are ended.
    """
    folder = command.folder
    (folder / launch.COMMAND_FILE).write_text(json.dumps([words, environment]))
    with open(folder / _OUTPUT_FILE, "wb") as output:
        reaper = subprocess.Popen(
            [sys.executable, "-m", launch.__name__, str(folder), str(workspace.folder), str(workspace.temp)],
            cwd=command.config.root,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield reaper.pid
        finally:
            reaper.communicate(DISMISSED)


def _wait_for_end(command: PlainCommand, reaper: int, limit: TimeLimit) -> int | None:
    """Follows the running command, and gives its exit code, or None once it has taken too much time or memory."""
    most_memory = command.config.memory or psutil.virtual_memory().total // 2
    code_file = command.folder / launch.CODE_FILE
    last_progress = time.monotonic()
    while True:
        time.sleep(_POLL_SECONDS)
        # The code is read first, so that no event can come after the last call of `follow`.
        code = int(code_file.read_text()) if code_file.exists() else None
        if command.follow():
            last_progress = time.monotonic()
        is_overdue = time.monotonic() - last_progress > limit(command.outcomes.running)
        if code is not None or is_overdue or _memory_under(reaper) > most_memory:
            return code


def _memory_under(pid: int) -> int:
    """The bytes that all the descendants of a process hold, or 0 if one ends while they are counted."""
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in psutil.Process(pid).children(recursive=True))
    return 0
