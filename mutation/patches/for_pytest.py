"""Overrides the settings of pytest and its plugins that would blur a trial, or slow it for nothing."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn
from unittest import TestCase

import pytest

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
    "stepwise_skip": False,
    "stepwise_reset": False,
    # Nor is a test left out for want of an earlier run, or for what git or a plugin's own database says.
    "lf": False,
    "testmon": False,
    "testmon_noselect": False,
    "testmon_nocollect": False,
    "testmon_forceselect": False,
    "no-testmon": True,
    "picked": None,
    "incremental": False,
    # The user's coverage data and reports stay as they are.
    "cov_source": [],
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
    "instafail": False,
    # One order, in every process.
    "newfirst": False,
    "randomly_reorganize": False,
    "random_order_enabled": False,
    "random_order_bucket": "none",
}
_LONGEST_DIFFED_TEXT = 200  # characters
_LONGEST_MESSAGE = 2000
_OWN_FILES = pytest.StashKey[dict[int, int]]()  # pytest's files for captured output, which it empties at the end


def override_options(options: Namespace) -> None:
    """Makes pytest run every test, in one process and one order, and write none of the user's reports.

    Options of plugins that are not installed are not added.
    """
    for name, value in _OVERRIDES.items():
        if hasattr(options, name):
            setattr(options, name, value)
    if getattr(options, "randomly_seed", None) in ("default", "last"):
        options.randomly_seed = 0


def forget_earlier_runs(config: pytest.Config, temp: str) -> None:
    """Gives pytest an empty cache before any plugin can read the user's, or clear it.

    `-o cache_dir` would do the same, but is an unknown setting where the cache's plugin is disabled.
    """
    config._inicache["cache_dir"] = os.path.join(temp, "pytest-cache")


def give_own_folders(config: pytest.Config, temp: str) -> None:
    """Moves pytest's temporary folder and its cache into `temp`, so that trials forked from one process share neither.

    pytest has no public way to do that once it has started.
    """
    if factory := getattr(config, "_tmp_path_factory", None):
        factory._given_basetemp, factory._basetemp = Path(temp, "pytest"), None
    if cache := getattr(config, "cache", None):
        cache._cachedir = Path(temp, "pytest-cache")


def silence_progress(config: pytest.Config) -> None:
    """Stops pytest from printing a dot for each test, which nobody would read.

    The reporter stays registered, since other plugins write through it. Only its hooks for tests are emptied.
    """
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter:
        return
    hooks = config.pluginmanager.get_hookcallers(reporter) or []
    for hook in hooks:
        if not hook.name.startswith("pytest_runtest_log"):
            continue
        for implementation in hook.get_hookimpls():
            if implementation.plugin is reporter:
                implementation.function = lambda *_: None  # type: ignore[misc]


def capture_into(config: pytest.Config, output: int) -> None:
    """Sends what tests print straight to the descriptor `output`, in place of pytest's files for captured output.

    pytest would read those three times over for each test, for a report. `capsys` and `capfd` work as before.
    """
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.read_global_capture = lambda: ("", "")
        for stream in ("out", "err"):
            with suppress(AttributeError, OSError):  # nothing is captured, or not in a file
                descriptor = getattr(capture._global_capturing, stream).tmpfile.fileno()
                config.stash.setdefault(_OWN_FILES, {})[descriptor] = os.dup(descriptor)
                os.dup2(output, descriptor, inheritable=False)


def stop_capturing_into(config: pytest.Config) -> None:
    """Undoes `capture_into`. pytest empties its files as the session ends, which must not hit the trial's output."""
    for descriptor, own in config.stash.get(_OWN_FILES, {}).items():
        os.dup2(own, descriptor, inheritable=False)


def before_exit(report: Callable[[int], None]) -> None:
    """Has `os._exit` tell `report` the exit code first, in this process and not in its forks.

    A suite whose libraries hang at exit may end the process that way itself, so that pytest never returns.
    """
    process = os.getpid()
    usual_exit = os._exit

    def exit_now(code: int) -> NoReturn:
        try:
            if os.getpid() == process:
                report(int(code))
                sys.stdout.flush()
        finally:
            usual_exit(code)

    vars(os)["_exit"] = exit_now


def load_modules_by(
    probed_code: Callable[[str], CodeType | None], on_plain_import: Callable[[str, CodeType], None] = lambda *_: None
) -> None:
    """Has pytest run `probed_code(path)`, where that gives any, in place of a module that it loads.

    pytest loads test modules, conftests and plugins without Python's own loader, and they can hold passes too.
    `on_plain_import` is told the path and pytest's own code of any other module.
    """
    from _pytest.assertion import rewrite

    def run_module(code: CodeType, variables: dict[str, Any]) -> None:
        # In a project that was moved or copied, pytest's cached code still has the path at which it was compiled.
        path = variables.get("__file__") or code.co_filename
        probed = probed_code(path)
        if probed is None:
            on_plain_import(path, code)
        exec(probed or code, variables)

    vars(rewrite)["exec"] = run_module


def skip_remaining_subtests(item: pytest.Item) -> None:
    """Has a unittest case stop at its first failed subtest, since the rest would only cost time."""
    vars(item)["failfast"] = True  # unittest asks the item, which stands for its result


def tear_down_fixtures(session: pytest.Session, keeping_for: pytest.Item | None = None) -> None:
    """Tears down the fixtures that are still set up, as pytest does after a test, but for those of the next one."""
    with suppress(Exception, pytest.fail.Exception):  # no test is left to take the blame
        session._setupstate.teardown_exact(keeping_for)


def skip_failure_reports(item: pytest.Item) -> None:
    """Has pytest describe a failure of this test in one line.

    Formatting a traceback can take longer than the test, and so can looking up its line for the report.
    """

    def one_line(failure: pytest.ExceptionInfo[BaseException], *_: object, **__: object) -> str:
        return f"{failure.typename}: {safe_text(failure.value)}".partition("\n")[0]

    vars(item).update(repr_failure=one_line, _repr_failure_py=one_line)
    vars(item).setdefault("location", (item.nodeid.partition("::")[0], 0, item.name))


def skip_comparison_reports() -> None:
    """Stops pytest and unittest from explaining a failed comparison.

    Diffing two large IRs can take longer than the test's time limit.
    """
    vars(sys.modules["_pytest.assertion.util"])["_reprcompare"] = None
    TestCase._diffThreshold = _LONGEST_DIFFED_TEXT  # type: ignore[attr-defined]


def safe_text(error: BaseException) -> str:
    """The beginning of an exception's message, or nothing if its `__str__` fails."""
    try:
        return str(error)[:_LONGEST_MESSAGE].strip()
    except Exception:
        return ""
