"""The pytest plugin of the audit's plain run. It writes each event as it happens, so that a crash loses nothing.

`plain_command` starts pytest with it, and reads the events.
"""

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ...patches.for_hypothesis import hide_our_constants, make_repeatable
from ...patches.for_pytest import override_options
from .ids import ids_of
from .plain_command import EVENTS_FILE, FOLDER_VARIABLE, LEFT_OUT_FILE

Wrapper = Generator[None, Any, Any]

# The variable is taken out of the environment, since a test may start a pytest of its own.
_FOLDER = Path(os.environ.pop(FOLDER_VARIABLE))
_LEFT_OUT = json.loads((_FOLDER / LEFT_OUT_FILE).read_bytes())
_EVENTS = os.open(_FOLDER / EVENTS_FILE, os.O_WRONLY | os.O_APPEND)
_ids: dict[pytest.Item, str] = {}


def _write_event(*event: object) -> None:
    os.write(_EVENTS, json.dumps(event).encode() + b"\n")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Wrapper:
    """Overrides the same pytest options as passcov's trials do, for the plugins that read them this early."""
    override_options(early_config.known_args_namespace)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    """Keeps pytest to one process and one order, and spares it the tracebacks, which nobody reads."""
    override_options(config.option)
    config.option.tbstyle = "no"
    return (yield)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    """Counts a file that does not collect as a failure."""
    if report.failed:
        _write_event("failed", report.nodeid)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems() -> None:
    """Keeps Hypothesis from drawing examples from the constants in passcov's own modules."""
    hide_our_constants()


def pytest_collection_finish(session: pytest.Session) -> None:
    """Gives the tests the ids that passcov's results use, seeds Hypothesis, and drops the tests to be left out.

    Those are the ones that crashed or hung in an earlier try of the audit.
    """
    ids = ids_of(session.items, session.config.invocation_params.dir)
    _ids.update(zip(session.items, ids, strict=True))
    make_repeatable(str(_FOLDER), keeps_shrinking=False)  # or else the catchers would differ each time
    session.items[:] = [item for item in session.items if _ids[item] not in _LEFT_OUT]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Wrapper:
    """Says when a test starts and when it ends."""
    _write_event("started", _ids[item])
    result = yield
    _write_event("ended", _ids[item])
    return result


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
    """Says that a test has failed, and where."""
    report = yield
    if report.failed:
        _write_event("failed", _ids[item])
        if call.excinfo:
            _write_places(item, call.excinfo)
    return report


def _write_places(item: pytest.Item, exception: pytest.ExceptionInfo[BaseException]) -> None:
    """Tells the audit where a failed test's exception was raised, and which line of the test's file led there.

    By the first it sees whether its own inserted code raised. By the second it sees whether a test fails for the same
    reason under two edits.
    """
    places = [(os.path.realpath(entry.path), entry.lineno + 1) for entry in exception.traceback]
    if places:
        _write_event("raised", *places[-1])
    own_file = os.path.realpath(item.path)
    own_lines = [line for file, line in places if file == own_file]
    if own_lines:
        _write_event("failed at", _ids[item], own_file, own_lines[0])
