"""One run of a test command, and what it says about each test."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ...model.config import Config
from ...model.enums import How
from ...model.trial import Status
from .details import node_parents, with_ctest_endings, with_tap_report
from .junit import JUnitCase, JUnitError, SharedNames, by_id, read_cases, shared_names

_PLACEHOLDER = re.compile(r"\{(test|name|classname)\}")
_SELECTION_BYTES = 60_000  # a launcher may join the words into one, and Linux allows 128 kB for that
_OUTPUT_TAIL = 3000
_SUMMARY_BYTES = 2**20  # at the end of the output, where a tool lists its failures
_SHELL_SIGNALS = 128


@dataclass(frozen=True)
class CommandRun:
    cases: Mapping[str, JUnitCase] = field(default_factory=dict)
    code: int = 0
    seconds: float = 0.0
    fault: str | None = None  # why there is no report
    has_timed_out: bool = False
    output: str = ""  # the end of it

    @cached_property
    def shared_names(self) -> SharedNames:
        return shared_names(self.cases.values())

    @property
    def signal_name(self) -> str | None:
        if self.code == sum(case.failed for case in self.cases.values()) % 256:  # as Mocha counts them
            return None
        with suppress(ValueError):
            return signal.Signals(-self.code if self.code < 0 else self.code - _SHELL_SIGNALS).name
        return None

    @property
    def has_failure(self) -> bool:
        return any(case.failed for case in self.cases.values())

    @property
    def ending(self) -> str:
        """How it ended, for a run that went wrong."""
        if self.has_timed_out:
            return f"did not end within {self.seconds:.1f} s"
        end = f"was ended by {self.signal_name}" if self.signal_name else f"ended with exit code {self.code}"
        return f"{end}, and {self.fault}" if self.fault else f"{end}, which no test in its report accounts for"


def run_command(
    config: Config, selected: Iterable[JUnitCase], temp: str, limit: float | None, plain: CommandRun | None = None
) -> CommandRun:
    """Runs the selected tests, or else all, and names them as the `plain` run did.

    Raises OSError if the command does not start.
    """
    folder = Path(tempfile.mkdtemp(dir=temp))
    tap_file = folder / "report.tap"
    words = [word.replace("{junit}", str(folder / "junit.xml")) for word in config.command]
    words = with_tap_report(words, tap_file)
    words += [*config.tests, *(word for case in selected for word in _selection(config, case))]
    started = time.monotonic()
    try:
        # A file, since a server that the command leaves running would hold a pipe open.
        with tempfile.TemporaryFile(dir=temp) as log:
            process = subprocess.Popen(words, stdout=log, stderr=log, process_group=0)
            has_timed_out = not _wait(process, limit)
            log.seek(max(0, log.seek(0, os.SEEK_END) - _SUMMARY_BYTES))
            output = log.read().decode(errors="replace").strip()
        seconds = time.monotonic() - started
        run = CommandRun({}, process.returncode, seconds, None, has_timed_out, output[-_OUTPUT_TAIL:])
        # Some tools take `{junit}` for a folder, or add to the name.
        files = sorted(file for file in folder.rglob("*.xml") if file.is_file())
        if not files:
            return replace(run, fault="wrote no JUnit XML to {junit}")
        try:
            cases = with_ctest_endings(read_cases(files), output)
        except JUnitError as error:
            return replace(run, fault=f"its {error}")
        if tap_file.exists():
            cases += node_parents(tap_file.read_text(encoding="utf-8", errors="replace"))
        return replace(run, cases=by_id(cases, plain.shared_names if plain else shared_names(cases)))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _wait(process: subprocess.Popen[bytes], limit: float | None) -> bool:
    """Whether it ended by itself."""
    try:
        process.wait(limit)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return False
    return True


def _selection(config: Config, case: JUnitCase) -> list[str]:
    """The words that select this test, and its namesakes with it."""
    values = {"classname": case.classname, "name": case.name, "test": f"{case.classname}::{case.name}"}
    return [_PLACEHOLDER.sub(lambda found: values[found[1]], word) for word in config.select]


def fitting_one_line(config: Config, cases: Iterable[JUnitCase]) -> Iterator[JUnitCase]:
    """The first of the cases, and as many more as a command line can select."""
    size = 0
    for index, case in enumerate(cases):
        size += sum(len(os.fsencode(word)) + 1 for word in _selection(config, case))
        if index and size > _SELECTION_BYTES:
            return
        yield case


def has_broken_down(run: CommandRun, plain: CommandRun) -> bool:
    """Whether it went wrong in a way that it reports for none of the tests of the `plain` run."""
    if run.fault or run.has_timed_out or run.signal_name:
        return True
    newly_failed = {
        test
        for test, case in run.cases.items()
        if case.failed and not (test in plain.cases and plain.cases[test].failed)
    }
    if not newly_failed.isdisjoint(plain.cases):
        return False
    # Such as a file of tests that does not load, which is reported under a name of its own.
    return bool(newly_failed) or (run.code != 0 and not run.has_failure) or not run.cases


def settled_by_selection(run: CommandRun, asked: Sequence[JUnitCase], plain: CommandRun) -> dict[str, JUnitCase]:
    """The results that can be trusted. A test that did not run may only have slipped through the selection."""
    if len(asked) == 1 and (run.signal_name or run.has_timed_out):
        return {asked[0].test: _casualty(asked[0], run)}
    if has_broken_down(run, plain):
        return {}
    reported = ((run.cases[case.test], case) for case in asked if case.test in run.cases)
    return {now.test: now for now, usual in reported if now.status is not Status.SKIPPED or now.status is usual.status}


def settled_by_whole(run: CommandRun, plain: CommandRun) -> dict[str, JUnitCase]:
    """A result for every test, from a run that selected none."""
    absent = [case for test, case in plain.cases.items() if test not in run.cases]
    if not has_broken_down(run, plain):  # it stopped at a failure, or names these tests differently now
        return {**run.cases, **{case.test: replace(case, status=Status.SKIPPED, how=None) for case in absent}}
    casualties = {case.test: _casualty(case, run) for case in absent or _suspects(run, plain)}
    skips = {case.test: case for case in absent if case.status is Status.SKIPPED}
    return {**run.cases, **casualties, **skips}


def _suspects(run: CommandRun, plain: CommandRun) -> list[JUnitCase]:
    """For a failure that is no test's, such as a set-up's: the tests that it kept from running, or its suite's."""
    were_passing = [run.cases[test] for test, case in plain.cases.items() if case.status is Status.PASSED]
    kept_out = [case for case in were_passing if case.status is Status.SKIPPED]
    passing = [case for case in were_passing if case.status is Status.PASSED]
    strangers = [case for test, case in run.cases.items() if case.failed and test not in plain.cases]
    suites = {(*case.suites, case.name) for case in strangers}
    inside = [case for case in passing if any(case.suites[: len(suite)] == suite for suite in suites)]
    classes = {case.classname for case in strangers}
    return kept_out or inside or [case for case in passing if case.classname in classes] or passing


def _casualty(case: JUnitCase, run: CommandRun) -> JUnitCase:
    how = How.TIMEOUT if run.has_timed_out else How.CRASH if run.signal_name else How.EXCEPTION
    return replace(case, status=Status.FAILED, how=how, message=f"the command {run.ending}")
