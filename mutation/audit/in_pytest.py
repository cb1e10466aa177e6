"""The plugin of a plain run: it writes a line as each test starts and ends, so that a crash loses nothing."""

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ..patches.for_hypothesis import hide_our_constants, make_repeatable
from ..patches.for_pytest import override_options
from ..runners.pytest.ids import ids_of

Wrapper = Generator[None, Any, Any]

# Taken out of the environment, since a test may start a pytest of its own.
_FOLDER = Path(os.environ.pop("PASSCOV_AUDIT"))
_LEFT_OUT = json.loads((_FOLDER / "left_out.json").read_bytes())
_EVENTS = os.open(_FOLDER / "events", os.O_WRONLY | os.O_APPEND)
_ids: dict[pytest.Item, str] = {}


def _tell(*event: object) -> None:
    os.write(_EVENTS, json.dumps(event).encode() + b"\n")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Wrapper:
    override_options(early_config.known_args_namespace)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    override_options(config.option)
    config.option.tbstyle = "no"
    return (yield)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        _tell("failed", report.nodeid)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems() -> None:
    hide_our_constants()


def pytest_collection_finish(session: pytest.Session) -> None:
    _ids.update(zip(session.items, ids_of(session.items, session.config.invocation_params.dir), strict=True))
    make_repeatable(str(_FOLDER), keeps_shrinking=False)  # or else the catchers would differ each time
    session.items[:] = [item for item in session.items if _ids[item] not in _LEFT_OUT]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Wrapper:
    _tell("started", _ids[item])
    result = yield
    _tell("ended", _ids[item])
    return result


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
    report = yield
    if report.failed:
        _tell("failed", _ids[item])
    if report.failed and call.excinfo:
        places = [(os.path.realpath(entry.path), entry.lineno + 1) for entry in call.excinfo.traceback]
        if places:
            _tell("raised", *places[-1])
        own_file = os.path.realpath(item.path)
        if own_places := [place for place in places if place[0] == own_file]:
            _tell("failed at", _ids[item], *own_places[0])
    return report
