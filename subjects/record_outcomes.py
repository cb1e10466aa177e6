"""A pytest plugin with which `find_answers` learns the ids of failed tests, and stops a test that never ends.

It runs in a subject's environment, and writes its file in the form of lit's `--output`.
"""

import json
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

_codes: dict[str, str] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the options by which `find_answers` steers the plugin."""
    parser.addoption("--outcomes", type=Path, help="the file to write")
    parser.addoption("--test-limit", type=float, default=0, help="the seconds after which a test fails")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    """Fails the test if it runs past the limit."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it ran past its time limit"))
    signal.setitimer(signal.ITIMER_REAL, item.config.option.test_limit)
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    """Notes a test as failed if its set-up, its call, its teardown or one of its subtests fails."""
    if report.failed:
        _codes[report.nodeid] = "FAIL"
    else:
        _codes.setdefault(report.nodeid, "PASS")


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Writes the outcomes of all tests to the file that `--outcomes` names."""
    tests = [{"name": name, "code": code} for name, code in _codes.items()]
    session.config.option.outcomes.write_text(json.dumps({"tests": tests}), encoding="utf-8")
