"""Takes pytest's session over, and collects files, watches tests and finds passes as `init` asks."""

import os
import signal
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any, NoReturn, cast

import pytest

from ...patches import for_pytest
from ...protocol.messages import FindPasses
from ...worker.channel import Channel
from ...worker.find_passes import answer_with_catalog
from ..observations import Collect, Collected, Ending, Find, Start, StillImporting, Watch, WatchedTest
from .outside import Outside, TestStopped
from .tracer import Tracer

Wrapper = Generator[None, Any, Any]

_SHARE_OF_WAITING = 0.2
_LONGEST_FAILURE = 160  # characters
_ALARM_SECONDS = 0.05  # between attempts to stop a test, which may catch the first


class WatchingPlugin:
    """Answers `init`'s requests in place of pytest's own collection and loop over the tests."""

    def __init__(self, connection: Connection, start: Start, temp: str) -> None:
        self._connection = connection
        self._temp = temp
        self._tracer = Tracer(start.modules, start.favoured)
        self._outside = Outside()
        self._items: dict[str, pytest.Item] = {}
        self._folders: dict[Path, pytest.Directory] = {}
        self._broken_folders: dict[Path, str] = {}  # each with the error of its conftest
        self._errors: list[str] = []  # of the collection under way
        self._outcomes: set[str] = set()  # of the running test's phases
        self._failure = ""  # the first error of the running test
        self._seconds_allowed = 0.0
        self._deadline = 0.0
        self._is_late = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        """Keeps to one process, and away from the user's cache and reports."""
        for_pytest.override_options(early_config.known_args_namespace)
        for_pytest.forget_earlier_runs(early_config, self._temp)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        """Overrides the options again, now that those of all plugins have been parsed."""
        for_pytest.override_options(config.option)
        config.option.tbstyle = "native"  # the others take seconds to describe a file that does not import
        return (yield)

    def pytest_configure(self, config: pytest.Config) -> None:
        """Registers the `catches` marker, which `--strict-markers` would refuse."""
        config.addinivalue_line("markers", "catches")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> NoReturn:
        """Answers requests until `init` ends this process."""
        for_pytest.give_own_folders(session.config, self._temp)
        while True:
            match self._connection.recv():
                case Collect(file):
                    self._connection.send(self._collect(session, file))
                case Watch(test, seconds, aimed_at):
                    self._connection.send(self._watch(test, seconds, aimed_at))
                case Find(config):
                    test_files = frozenset(str(item.path) for item in self._items.values())
                    self._connection.send(_find_in_fork(FindPasses(config, self._temp, test_files)))
                case _:
                    for_pytest.tear_down_fixtures(session)
                    os._exit(0)

    def _collect(self, session: pytest.Session, file: str | None) -> Collected:
        """Imports one test file, or all that pytest's arguments name, and gives the tests."""
        self._errors = []
        for folder, cause in self._broken_folders.items():
            if file is not None and Path(file).absolute().is_relative_to(folder):
                return Collected(error=cause)
        try:
            items = session.perform_collect(None if file is None else [file])
        except (Exception, SystemExit, pytest.skip.Exception) as error:
            return Collected(error=self._errors[0] if self._errors else _last_line(str(error)))
        found = {_argument_for(item): item for item in items if isinstance(item, pytest.Item)}
        self._items |= found
        return Collected(tuple(found), self._errors[0] if self._errors else None)

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_directory(self) -> Wrapper:
        """Keeps one node for each folder through all the collections.

        pytest ties a conftest's fixtures to the first node of its folder, and a test under another would not find them.
        """
        folder = yield
        return folder and self._folders.setdefault(folder.path, folder)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        """Remembers a folder whose conftest fails, so that `_collect` refuses its other files.

        pytest does not fail again for a conftest whose fault was to add an option that another has added.
        """
        report = yield
        if report.failed and isinstance(collector, pytest.Directory):
            self._broken_folders[collector.path] = _last_line(report.longreprtext)
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Notes why a file or a folder does not collect."""
        if report.failed:
            self._errors.append(_last_line(report.longreprtext))

    def _watch(self, test: str, seconds: float, aimed_at: str | None) -> WatchedTest:
        """Runs one test under the tracer. The fixtures that it shares stay set up for the next."""
        item = self._items[test]
        for_pytest.skip_failure_reports(item)
        for_pytest.tear_down_fixtures(item.session, keeping_for=item)
        self._outcomes = set()
        self._failure = ""
        self._outside.need = None
        self._is_late = False
        started = time.monotonic()
        processor_at_start = _processor_seconds()
        self._seconds_allowed = seconds
        self._deadline = started + seconds
        self._tracer.begin_test(aimed_at)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        # Processor time does not depend on what else the machine is doing, but a test may also wait.
        taken = max(_processor_seconds() - processor_at_start, _SHARE_OF_WAITING * (time.monotonic() - started))
        unwatched = taken * self._tracer.share_of_test
        ending, detail = self._outside.need or (self._ending(), self._failure)
        return WatchedTest(test, ending, unwatched, tuple(self._tracer.calls), self._tracer.reached, detail)

    def _ending(self) -> Ending:
        if self._is_late:
            return Ending.TOO_SLOW
        if "failed" in self._outcomes:
            return Ending.FAILED
        return Ending.SKIPPED if "skipped" in self._outcomes else Ending.PASSED

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Wrapper:
        """Watches the fixtures, since a test may only read what one of them has compiled."""
        with self._watching():
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        """Watches the test itself."""
        with self._watching():
            return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Notes how a phase of the running test has ended."""
        self._outcomes.add(report.outcome)
        if report.failed:
            self._failure = self._failure or _last_line(report.longreprtext)[:_LONGEST_FAILURE]
            self._outside.note_failure(report.longreprtext)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """Traces the block, and stops it if it reaches outside the process or passes the test's deadline."""
        signal.signal(signal.SIGALRM, self._stop_late_test)
        self._set_alarm()
        self._outside.is_on = True
        try:
            with self._tracer.tracing():
                yield
        except TestStopped as stop:  # perhaps an earlier test's, in a fixture that they share
            self._outside.need = self._outside.need or stop.need
            raise
        finally:
            self._outside.is_on = False
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _set_alarm(self) -> None:
        """Has the alarm go off at the test's deadline, and again and again after that."""
        signal.setitimer(signal.ITIMER_REAL, max(self._deadline - time.monotonic(), _ALARM_SECONDS), _ALARM_SECONDS)

    def _stop_late_test(self, _signal: int, frame: Any) -> None:
        """Raises in the test's code, but never in pytest's own, which would end the session.

        A test that is in an import gets its time again, since a half-imported library would fail all later tests.
        """
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_runner = package in ("_pytest", "pluggy", "contextlib") or frame.f_globals is globals()
        if not self._outside.is_on or is_runner:
            return
        if _is_importing(frame):
            self._connection.send(StillImporting())
            self._deadline = time.monotonic() + self._seconds_allowed
            self._set_alarm()
            return
        self._is_late = True
        raise TestStopped(Ending.TOO_SLOW)


def _is_importing(frame: FrameType) -> bool:
    """Whether this frame is a part of some module's import."""
    return any(each.f_code.co_filename == "<frozen importlib._bootstrap>" for each, _ in walk_stack(frame))


def _find_in_fork(request: FindPasses) -> object:
    """The passes of a draft, its error, or None if the search crashed. A fork keeps its imports from this one."""
    ours, theirs = Pipe()
    child = os.fork()
    if child == 0:
        answer_with_catalog(cast(Channel, theirs), request)
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return None
    finally:
        ours.close()
        os.waitpid(child, 0)


def _processor_seconds() -> float:
    """The processor time of this process, and of the programs that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _argument_for(item: pytest.Item) -> str:
    """The argument that selects a test from the project's root, which may not be pytest's root directory."""
    _, separator, name = item.nodeid.partition("::")
    return os.path.relpath(item.path, item.config.invocation_params.dir) + separator + name


def _last_line(text: str) -> str:
    lines = text.strip().splitlines() or ["it does not collect"]
    return lines[-1].removeprefix("E ").strip()
