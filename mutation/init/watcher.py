"""Starts the process in which `init` watches tests and finds passes, and waits for it no longer than it is told."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from ..model.catalog import Catalog
from ..model.config import Config
from ..processes.guard.guard import Guard, StepKind, guarding
from ..processes.workspace import Workspace
from ..protocol import DISMISSED
from ..support.errors import UsageError
from .observations import Collect, Collected, Ending, Find, Start, StillImporting, Watch, WatchedTest

# The passes are seen through the project's conftest and pytest settings, without the wait for its tests.
COLLECT_NOTHING = ("--ignore-glob=*",)
_WITHOUT_CONFTESTS = ("--noconftest", "-o", "addopts=", *COLLECT_NOTHING)
_SECONDS_TO_STOP = 1.5  # for a test that is past its time, or for the last fixtures, before the process is killed
_OUTPUT_TAIL = 4000


class ProcessEndedError(Exception):
    """The process has ended without an answer. The message is the end of what it printed."""


class Watcher:
    """One process at a time, which has imported the project as its tests do. A new one starts when it is needed.

    Importing may be most of `init`'s budget, so the process that watched the tests also finds the passes.
    """

    def __init__(self, root: Path, guard: Guard, workspace: Workspace) -> None:
        self.python_path: str | None = None  # for the next process, if the project does not import without it
        self.root = root
        self._guard = guard
        self._workspace = workspace
        self._start = Start(COLLECT_NOTHING, {}, frozenset())
        self._process: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._first_file: str | None = None  # that had tests, and so imports the project in an order that works
        self._output = workspace.folder / "output"

    @property
    def is_running(self) -> bool:
        """Whether there is a process, which then still has all that it has collected."""
        return self._process is not None

    def restart(self, start: Start) -> None:
        """Ends the process, and has the next one start so."""
        self.close()
        self._start = start

    def collect(self, file: str | None, deadline: float) -> Collected:
        """The tests of a file, or of the arguments. Raises `TimeoutError` at the deadline, or `ProcessEndedError`."""
        collected: Collected = self._guard.call(StepKind.WHOLE, lambda: self._ask(Collect(file), deadline))
        if collected.tests and self._first_file is None:
            self._first_file = collected.tests[0].partition("::")[0]
        return collected

    def watch(self, request: Watch, last_deadline: float) -> WatchedTest:
        """Runs a collected test under the tracer. One that cannot be stopped when its time is up ends the process.

        A slow import in the test may prolong its time, until the `last_deadline`.
        """
        test, seconds = request.test, request.seconds
        answers: list[WatchedTest] = []

        def run() -> None:
            """Runs the test, and again if the guard must learn which changes to the project's files are the test's."""
            try:
                if not self.is_running:
                    self._ask(Collect(test), time.monotonic() + seconds)
                answer = self._ask(request, time.monotonic() + seconds + _SECONDS_TO_STOP)
                while isinstance(answer, StillImporting):
                    answer = self._receive(min(time.monotonic() + seconds, last_deadline) + _SECONDS_TO_STOP)
                answers.append(answer)
            except TimeoutError:
                answers.append(WatchedTest(test, Ending.TOO_SLOW, seconds))
            except ProcessEndedError:
                answers.append(WatchedTest(test, Ending.CRASHED))

        self._guard.call(StepKind.PART, run)
        return answers[0]  # a second run is only for the guard, and may find the first one's caches warm

    def find_passes(self, config: Config, deadline: float | None) -> Catalog:
        """What `discovery/` finds for a draft. Raises `TimeoutError` at the deadline, or `UsageError`."""

        def ask() -> Any:
            with suppress(ProcessEndedError):
                if self._first_file and not self.is_running:
                    self._ask(Collect(self._first_file), deadline)
                return self._ask(Find(config), deadline)
            self.restart(Start(_WITHOUT_CONFTESTS, {}, frozenset()))  # pytest itself does not start
            try:
                return self._ask(Find(config), deadline)
            except ProcessEndedError as error:
                return UsageError(f"finding the passes failed\n{error}")

        answer = self._guard.call(StepKind.RISKY, ask)
        if not isinstance(answer, Catalog):
            raise answer or UsageError(f"finding the passes failed\n{self._last_output()}")
        return answer

    def close(self) -> None:
        """Has the process tear its fixtures down, and then ends it with all that it started."""
        if self._process:
            with suppress(TimeoutError, ProcessEndedError):
                self._ask(None, time.monotonic() + _SECONDS_TO_STOP)

    def kill(self) -> None:
        """Ends the process at once, with all that it started."""
        if self._process:
            reaper, connection = self._process
            self._process = None
            reaper.communicate(DISMISSED)
            connection.close()

    def _ask(self, request: object, deadline: float | None) -> Any:
        """Sends a request to the process, which it starts if need be, and gives the answer as `_receive` does."""
        _, connection = self._process or self._launch()
        with suppress(OSError):  # the process has ended, as the wait for its answer will show
            connection.send(request)
        return self._receive(deadline)

    def _receive(self, deadline: float | None) -> Any:
        """The process's next message. If none comes, kills it and raises `TimeoutError` or `ProcessEndedError`."""
        assert self._process
        _, connection = self._process
        try:
            if connection.poll(None if deadline is None else max(0.0, deadline - time.monotonic())):
                return connection.recv()
        except (EOFError, OSError):
            self.kill()
            raise ProcessEndedError(self._last_output()) from None
        except BaseException:
            self.kill()
            raise
        self.kill()
        raise TimeoutError

    def _last_output(self) -> str:
        """The end of what the process and its forks have printed."""
        return self._output.read_bytes()[-_OUTPUT_TAIL:].decode(errors="replace").strip()

    def _launch(self) -> tuple["subprocess.Popen[bytes]", Connection]:
        """Starts a process under a reaper, which ends all below it when its standard input closes."""
        ours, theirs = Pipe()
        folders = [str(self._workspace.folder), str(self._workspace.temp)]
        with theirs, open(self._output, "wb") as output:
            reaper = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.in_test_process", str(theirs.fileno()), *folders],
                cwd=self.root,
                env=self._environment(),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._process = reaper, ours
        with suppress(OSError):  # the next request finds out that it has ended
            ours.send(self._start)
        return self._process

    def _environment(self) -> dict[str, str]:
        """The variables of a new process. Its caches start empty, since a compile that is cached calls no pass."""
        temp = self._workspace.new_folder(self._workspace.temp)
        variables = {"PYTHONHASHSEED": "0", **os.environ, "TMPDIR": str(temp)}
        variables["HYPOTHESIS_STORAGE_DIRECTORY"] = str(self._workspace.folder / "hypothesis")
        if self._start.modules:
            variables["XDG_CACHE_HOME"] = str(self._workspace.new_folder(temp))
        if self.python_path:
            paths = [self.python_path, os.environ.get("PYTHONPATH", "")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        return variables


@contextmanager
def open_watcher(root: Path) -> Iterator[Watcher]:
    """A watcher for the project in `root`, whose files are guarded until the block ends."""
    with guarding(root) as guard:
        workspace = Workspace(root)
        watcher = Watcher(root, guard, workspace)
        try:
            yield watcher
            guard.call(StepKind.PART, watcher.close)
        finally:
            watcher.kill()
            workspace.remove()
