"""Overrides the settings of pytest and its plugins that would blur a trial, or slow it for nothing."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any
from unittest import TestCase

import pytest

from ..trials import file_of

_OVERRIDES: dict[str, Any] = {
    # One process, every test, no questions.
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "looponfail": False,
    "maxfail": 0,
    "usepdb": False,
    "trace": False,
    "stepwise": False,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    # The user's coverage data and reports stay as they are.
    "cov_source": [],
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
    "instafail": False,
    # One order, in every process.
    "randomly_reorganize": False,
    "random_order_enabled": False,
    "random_order_bucket": "none",
}
_POOLS = (
    ("concurrent.futures.process", "ProcessPoolExecutor", "max_workers"),
    ("multiprocessing.pool", "Pool", "processes"),
)
_LONGEST_DIFFED_TEXT = 200  # characters


def override_options(options: Namespace) -> None:
    for name, value in _OVERRIDES.items():
        if hasattr(options, name):
            setattr(options, name, value)
    if getattr(options, "randomly_seed", None) in ("default", "last"):
        options.randomly_seed = 0


def give_own_folders(config: pytest.Config, temp: str) -> None:
    """pytest has no public way to move its temporary folder and its cache once it has started."""
    if factory := getattr(config, "_tmp_path_factory", None):
        factory._given_basetemp, factory._basetemp = Path(temp, "pytest"), None
    if cache := getattr(config, "cache", None):
        cache._cachedir = Path(temp, "pytest-cache")


def tame_hypothesis(temp: str) -> None:
    """Every trial draws the same examples, learns nothing from another, and stops at the first failure."""
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is None:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(temp, "hypothesis")
        return
    settings, slow = hypothesis.settings, {hypothesis.Phase.shrink, hypothesis.Phase.explain}
    phases = settings.phases
    overrides = {
        "derandomize": lambda _: True,
        "database": lambda _: None,
        "deadline": lambda _: None,  # a busy machine must make no catch
        "report_multiple_bugs": lambda _: False,
        "phases": lambda self: tuple(phase for phase in phases.__get__(self) if phase not in slow),
    }
    for name, value in overrides.items():
        type.__setattr__(settings, name, property(value))


def silence_progress(config: pytest.Config) -> None:
    """Nobody reads pytest's dots. The reporter stays registered, since other plugins write through it."""
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):
        for hook in config.pluginmanager.get_hookcallers(reporter) or ():
            if hook.name.startswith("pytest_runtest_log"):
                for implementation in hook.get_hookimpls():
                    if implementation.plugin is reporter:
                        implementation.function = lambda *_: None  # type: ignore[misc]


def leave_output_unread(config: pytest.Config) -> None:
    """pytest would read what a test printed three times over, for a report. `capsys` and `capfd` work as before."""
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.read_global_capture = lambda: ("", "")


def shrink_default_pools(size: int) -> None:
    """Code that leaves a pool's size to the machine must also work on a smaller one."""
    for module, name, parameter in _POOLS:
        if pool := getattr(sys.modules.get(module), name, None):
            pool.__init__ = _with_default(pool.__init__, parameter, size)


def _with_default(start: Callable[..., None], parameter: str, default: int) -> Callable[..., None]:
    @wraps(start)
    def start_with_default(pool: object, *arguments: Any, **options: Any) -> None:
        size = arguments[0] if arguments else options.pop(parameter, None)
        start(pool, default if size is None else size, *arguments[1:], **options)

    return start_with_default


def skip_failure_reports(item: pytest.Item) -> None:
    """Formatting a traceback can take longer than the test, and so can looking up its line for the report."""

    def one_line(failure: pytest.ExceptionInfo[BaseException], *_: object, **__: object) -> str:
        return f"{failure.typename}: {_safe_text(failure.value)}"

    vars(item).update(repr_failure=one_line, _repr_failure_py=one_line)
    vars(item).setdefault("location", (file_of(item.nodeid), 0, item.name))


def skip_comparison_reports() -> None:
    """Diffing two large IRs can take longer than the test's time limit."""
    vars(sys.modules["_pytest.assertion.util"])["_reprcompare"] = None
    TestCase._diffThreshold = _LONGEST_DIFFED_TEXT  # type: ignore[attr-defined]


def _safe_text(error: BaseException) -> str:
    try:
        return str(error)[:300].strip().partition("\n")[0]
    except Exception:
        return ""
