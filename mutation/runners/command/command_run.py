"""Runs the test command once, on all tests or on some, and reads its report."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ...model.config import Config
from .details import node_parents, with_ctest_endings, with_tap_report
from .junit import JUnitCase, JUnitError, SharedNames, by_id, read_cases, reports_in, shared_names
from .selection import selection

_OUTPUT_TAIL = 3000
_SUMMARY_BYTES = 2**20  # at the end of the output, where a tool lists its failures
_SHELL_SIGNALS = 128  # a shell adds this to the number of the signal that ended its command
_TAP_REPORT = "report.tap"


@dataclass(frozen=True)
class CommandRun:
    """How one run of the test command ended, and what it reported."""

    cases: Mapping[str, JUnitCase] = field(default_factory=dict)  # by their ids
    code: int = 0
    seconds: float = 0.0
    fault: str | None = None  # why there is no report
    has_timed_out: bool = False
    output: str = ""  # the end of what it printed
    trace_names_tests: bool = False  # for the first run: its trace has `test` lines

    @cached_property
    def shared_names(self) -> SharedNames:
        """The test names that occur in more than one suite of the report, and so need their suites in their ids."""
        return shared_names(self.cases.values())

    @property
    def failed_tests(self) -> set[str]:
        """The ids of the cases that the report gives as failed."""
        return {test for test, case in self.cases.items() if case.failed}

    @property
    def signal_name(self) -> str | None:
        """The signal that ended the command, or one that a shell around it ran. None if it ended by itself."""
        if self.code == len(self.failed_tests) % 256:  # Mocha's exit code is the number of its failures
            return None
        number = -self.code if self.code < 0 else self.code - _SHELL_SIGNALS
        try:
            return signal.Signals(number).name
        except ValueError:
            return None

    @property
    def has_unexplained_code(self) -> bool:
        """Whether the command failed though no test in its report did."""
        return self.code != 0 and not self.failed_tests

    @property
    def ending(self) -> str:
        """How a run that went wrong ended, as words to follow "the command"."""
        if self.has_timed_out:
            return f"did not end within {self.seconds:.1f} s"
        end = f"was ended by {self.signal_name}" if self.signal_name else f"ended with exit code {self.code}"
        return f"{end}, and {self.fault}" if self.fault else f"{end}, which no test in its report accounts for"


def run_command(
    config: Config, selected: Iterable[JUnitCase], temp: str, limit: float | None, first_run: CommandRun | None = None
) -> CommandRun:
    """Runs the test command on the selected tests, or on all if none is, and reads its report.

    It is killed after `limit` seconds, and OSError is raised if it does not start. The tests get the ids that they had
    in `first_run`, the run of the whole suite, since only that shows which of them share a name.
    """
    folder = Path(tempfile.mkdtemp(dir=temp))
    try:
        run = _execute(_command_line(config, selected, folder), temp, limit)
        run = _with_report(run, folder, first_run)
        return replace(run, output=run.output[-_OUTPUT_TAIL:])
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _command_line(config: Config, selected: Iterable[JUnitCase], folder: Path) -> list[str]:
    """The words that run these tests, and write the reports into the folder."""
    command = [word.replace("{junit}", str(folder / "junit.xml")) for word in config.command]
    words = with_tap_report(command, folder / _TAP_REPORT)
    return [*words, *config.tests, *selection(config, list(selected))]


def _execute(words: Sequence[str], temp: str, limit: float | None) -> CommandRun:
    """Runs a command line, and says how it ended. Its report is not read here, so the result has no `cases` yet.

    After `limit` seconds its whole process group is killed.
    """
    started = time.monotonic()
    has_timed_out = False
    # The output goes to a file, since a server that the command leaves running would hold a pipe open.
    with tempfile.TemporaryFile(dir=temp) as log:
        process = subprocess.Popen(words, stdout=log, stderr=log, process_group=0)
        try:
            process.wait(limit)
        except subprocess.TimeoutExpired:
            has_timed_out = True
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        size = log.seek(0, os.SEEK_END)
        log.seek(max(0, size - _SUMMARY_BYTES))
        output = log.read().decode(errors="replace").strip()
    seconds = time.monotonic() - started
    return CommandRun(code=process.returncode, seconds=seconds, has_timed_out=has_timed_out, output=output)


def _with_report(run: CommandRun, folder: Path, first_run: CommandRun | None) -> CommandRun:
    """Completes a finished run with the tests' results from the JUnit XML in the folder, or with why there are none.

    The tests get the ids that they had in `first_run`, the run of the whole suite, unless this is that run.
    """
    files = reports_in(folder)
    if not files:
        return replace(run, fault="wrote no JUnit XML to {junit}")
    try:
        cases = with_ctest_endings(read_cases(files), run.output)
    except JUnitError as error:
        return replace(run, fault=f"its {error}")
    tap_report = folder / _TAP_REPORT
    if tap_report.exists():
        cases += node_parents(tap_report.read_text(encoding="utf-8", errors="replace"))
    shared = first_run.shared_names if first_run else shared_names(cases)
    return replace(run, cases=by_id(cases, shared))
