"""Learns which tests a command has, by running it once with every pass on, and checks that `select` works."""

import pickle
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ...decide.limits import command_seconds
from ...model.config import Config
from ...model.outcome import Status
from ...support.errors import NoAnswerError
from .command_run import CommandRun, run_command
from .junit import JUnitCase
from .settle import has_broken_down, settled_by_selection


def first_run_of(config: Config, run_folder: str, trace_names_tests: Callable[[CommandRun], bool]) -> CommandRun:
    """Learns the command's tests and their usual results, from a run of them all with every pass on.

    The first test process makes this run, and leaves it in the `run_folder` for the others. NoAnswerError is raised if
    the command does not work. `trace_names_tests` is asked as soon as the run has ended.
    """
    file = Path(run_folder, "first-run")
    if file.exists():
        stored: CommandRun = pickle.loads(file.read_bytes())
        return stored
    run = _run_unmutated(config, selected=())
    if run.fault or run.has_timed_out:
        _refuse(config, run.ending, run)
    if not run.cases:
        _refuse(config, "reported no test", run)
    if run.signal_name or run.has_unexplained_code:
        _refuse(config, run.ending, run)
    run = replace(run, trace_names_tests=trace_names_tests(run))
    if config.select:
        _check_selection(config, run)
    file.write_bytes(pickle.dumps(run))
    return run


def _run_unmutated(config: Config, selected: Sequence[JUnitCase], first_run: CommandRun | None = None) -> CommandRun:
    """Runs the selected tests, or all, with every pass on. Raises NoAnswerError if the command does not start."""
    try:
        return run_command(config, selected, tempfile.gettempdir(), command_seconds(config), first_run)
    except OSError as error:
        raise NoAnswerError(f"the command {config.command[0]!r} does not start: {error.strerror}") from None


def _check_selection(config: Config, first_run: CommandRun) -> None:
    """Checks the configuration's `select`, the arguments that pick single tests, before any trial relies on it.

    Raises NoAnswerError unless the command runs at least one of a few sample tests when it is asked for.
    """
    samples = _plainest_at_each_depth(first_run)
    if not samples:
        return
    for case in samples:
        run = _run_unmutated(config, [case], first_run)
        was_killed = run.has_timed_out or run.signal_name
        if not was_killed and settled_by_selection(run, [case], first_run):
            return
    ending = f": it {run.ending}" if has_broken_down(run, first_run) and run.code else ""
    _refuse(config, f"did not run {case.test} when `select` asked for it{ending}", run)


def _plainest_at_each_depth(run: CommandRun) -> list[JUnitCase]:
    """The passing tests to try `select` on: at each depth of nesting, the one with the plainest name.

    A pattern may fail to match an odd name and still serve for the rest, and a subtest may not run without its parent.
    """
    passing = [case for case in run.cases.values() if case.status is Status.PASSED]
    passing.sort(key=lambda case: (not case.name.isidentifier(), len(case.test), case.test))
    plainest: dict[int, JUnitCase] = {}
    for case in passing:
        plainest.setdefault(len(case.suites), case)
    return [plainest[depth] for depth in sorted(plainest)]


def _refuse(config: Config, what_it_did: str, run: CommandRun) -> NoReturn:
    """Raises NoAnswerError, with the command, what it did and the end of its output."""
    raise NoAnswerError(f"`{shlex.join([*config.command, *config.tests])}` {what_it_did}\n{run.output}".strip())
