"""The plugin of a plain run: it writes a line as each test starts and ends, so that a crash loses nothing."""

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook

from ..patches.for_hypothesis import hide_our_constants, make_repeatable
from ..patches.for_pytest import override_options
from ..runners.pytest.ids import ids_of

Wrapper = Generator[None, Any, Any]

# Taken out of the environment, since a test may start a pytest of its own.
_FOLDER = Path(os.environ.pop("PASSCOV_AUDIT"))
_EDITED = json.loads((_FOLDER / "edit.json").read_bytes())[0]
_LEFT_OUT = json.loads((_FOLDER / "left_out.json").read_bytes())
_EVENTS = os.open(_FOLDER / "events", os.O_WRONLY | os.O_APPEND)
_ids: dict[pytest.Item, str] = {}
_usual_choice = AssertionRewritingHook._should_rewrite


def _should_rewrite(hook: AssertionRewritingHook, name: str, fn: str, state: Any) -> bool:
    """pytest would read a test module, a conftest or a plugin from disk by itself."""
    return os.path.realpath(fn) not in _EDITED and _usual_choice(hook, name, fn, state)


AssertionRewritingHook._should_rewrite = _should_rewrite  # type: ignore[assignment, method-assign]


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
        raised = call.excinfo.traceback[-1] if call.excinfo and call.excinfo.traceback else None
        _tell("failed", _ids[item], *((os.path.realpath(raised.path), raised.lineno + 1) if raised else ()))
    return report
