"""Drives pytest for a worker: one collection, and then whichever tests an order names."""

import atexit
import os
import sys
import traceback
from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, NoReturn

import pytest

from ...instrument.programs import STARTING_A_PROGRAM
from ...model.enums import How
from ...model.suite import Collected
from ...model.trial import Outcome, SessionEnded, Status, WatchLevel
from ...patches import for_hypothesis, for_multiprocessing, for_pytest
from ...protocol.messages import Collecting, Order
from ...worker.attribution import Activity, Attribution
from ...worker.loop import Worker
from . import RUNNER
from .edited_files import edited_code
from .failure import FailureReader, brief_traceback
from .ids import as_known, ids_of
from .plugins import background_threads, end_checks
from .reports import annotate, how_of, outcome_of
from .turns import Turns
from .user_files import UserFiles

Wrapper = Generator[None, Any, Any]

# The audit events by which a process acts on others.
_REACHING_OUT = STARTING_A_PROGRAM | {"os.fork", "os.kill", "os.killpg", "socket.connect"}


class _LeaveLoop(BaseException):
    """Takes the worker out of pytest's loop over the tests, so that pytest ends the session in its own way."""


def collect_and_serve(worker: Worker) -> NoReturn:
    arguments = list(worker.launch.config.tests)
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *arguments]
    if worker.launch.watch_level is not WatchLevel.PLAIN:
        copies, hook = dict(worker.launch.config.edited_files), worker.probes.import_hook
        for_pytest.load_modules_by(lambda path: edited_code(path, copies) or hook.probed_code(path))
    driver = PytestDriver(worker)
    code = _run_pytest(arguments, driver)
    if driver.has_left_loop:
        if not driver.shares_session:
            atexit._run_exitfuncs()
        os._exit(code)
    # This pytest never got to its tests.
    driver.user_files.stop_sparing()
    sys.stdout.flush()
    sys.stderr.flush()
    worker.serve(driver.collection(error=""), driver)


def _run_pytest(arguments: list[str], driver: "PytestDriver") -> int:
    """Gives the exit code that the plain command would have, also where a hook raises or exits at the end."""
    try:
        return int(pytest.main(arguments, plugins=[driver]))
    except BaseException as error:
        if not driver.has_left_loop:
            raise
        if isinstance(error, SystemExit) and isinstance(error.code, int | None):
            return error.code or 0
        traceback.print_exc()
        return 1


def _exit_before_reaching_out() -> None:
    """Ends this fork before its hooks can stop a server that other trials need. A new process then takes its place."""
    exit_silently = os._exit

    def watch(event: str, _: object) -> None:
        if event in _REACHING_OUT:
            exit_silently(0)

    sys.addaudithook(watch)


class PytestDriver:
    runner = RUNNER

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._attribution = Attribution(lambda: worker.probes.shared)
        self._files: list[Outcome] = []
        self._paths: dict[str, str] = {}
        self._items: dict[str, pytest.Item] = {}
        self._fixtures: dict[pytest.FixtureDef[Any], Activity] = {}
        self._shared: dict[pytest.FixtureDef[Any], Activity] = {}  # those of them that the running test uses
        self._session: pytest.Session | None = None
        self._test_by_node: dict[str, str] = {}
        self._end_checks: tuple[str, ...] = ()
        self._running = ""
        self._reports: dict[str, list[pytest.TestReport]] = defaultdict(list)  # of the running turn, by test
        self._may_stop_early = self._is_mutated = False
        self._watch_level = WatchLevel.TEXT
        self.user_files = UserFiles(worker.launch)
        self._is_in_loop = self.has_left_loop = False
        self.shares_session = False  # with other forks, which still need what it has set up

    # Starting

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        for_pytest.override_options(early_config.known_args_namespace)
        for_pytest.forget_earlier_runs(early_config, self._worker.launch.temp)
        try:
            return (yield)
        except Exception as error:
            if conftest := getattr(error, "path", None):
                file = os.path.relpath(conftest, early_config.rootpath)
                self._files.append(Outcome(file, Status.FAILED, how=How.EXCEPTION, message=str(error)))
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        for_pytest.override_options(config.option)
        return (yield)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "catches")  # for `--strict-markers`, where plugins are not loaded

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        for_pytest.give_own_folders(session.config, self._worker.launch.temp)
        self.user_files.spare_from_updates(session.config)
        self._worker.enter_switches(self._worker.launch.mutants, self._worker.launch.switch_as)

    # Collecting

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_skip_unwanted_file(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        wanted = self._worker.launch.only_files
        if wanted is None or not isinstance(collector, pytest.File) or collector.nodeid in wanted:
            return None
        if os.path.relpath(collector.path, self._worker.launch.config.root) in wanted:  # as `ids_of` may name it
            return None
        # pytest insists on finding a test that the command line names.
        if any("::" in argument for argument in collector.config.args):
            return None
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self._paths[collector.nodeid] = os.path.realpath(collector.path)
            self._worker.channel.send(Collecting(collector.nodeid))
        with self._attribution.measure() as activity:
            report = yield
        if report.failed:
            self._files.append(activity.outcome(collector.nodeid, Status.FAILED, How.EXCEPTION, report.longreprtext))
        elif activity.events or activity.side_effects or report.skipped:
            self._files.append(activity.outcome(collector.nodeid, Status.SKIPPED if report.skipped else Status.PASSED))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self) -> None:
        for_hypothesis.hide_our_constants()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        ids = as_known(ids_of(session.items, self._worker.launch.config.root), self._worker.launch.known_tests)
        self._items = dict(zip(ids, session.items, strict=True))
        self._turns = Turns(self._items, self._take_turn)
        self._test_by_node = {item.nodeid: test for test, item in self._items.items()}
        launch = self._worker.launch
        if launch.only_files is None:
            self._end_checks = end_checks(session, str(launch.config.root))
        if not self._end_checks:  # which may go by the reporter's counts
            for_pytest.silence_progress(session.config)
        self._failures = FailureReader(self._paths.values(), launch.catalog.files, str(launch.config.root))
        errors = [f"ERROR collecting {file.test}\n{file.message}" for file in self._files if file.failed]
        error = None
        if errors and not session.config.option.continue_on_collection_errors:
            error = "\n".join(errors)
        elif not session.items:
            error = "\n".join([*errors, "no tests ran: pytest collected 0 items"])
        self._is_in_loop = True
        try:
            self._worker.serve(self.collection(error), self, background_threads(session.config))
        except _LeaveLoop:
            return True

    def collection(self, error: str | None) -> Collected:
        """An empty `error` stands for whatever pytest has printed."""
        self._attribution.settle()
        marks = {
            test: names
            for test, item in self._items.items()
            if (names := tuple(str(name) for mark in item.iter_markers("catches") for name in mark.args))
        }
        files = (self._attribution.outside.outcome("", Status.PASSED), *self._files)
        root = self._worker.launch.config.root
        are_arguments = self._session is None or self._session.config.rootpath.resolve() == root
        tests = tuple(self._items)
        return Collected(
            tests, files, self._paths, marks, error, ids_are_arguments=are_arguments, end_checks=self._end_checks
        )

    # Running

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        if self._session:
            for_pytest.give_own_folders(self._session.config, order.temp)
            for_pytest.capture_into(self._session.config, self._worker.output)
        self._watch_level, self._is_mutated = order.trial.watch_level, order.trial.is_mutated
        self.shares_session = not order.trial.fresh
        if self._watch_level is not WatchLevel.PLAIN:
            for_hypothesis.make_repeatable(order.temp, order.trial.keeps_shrinking)
        if order.pool_size:
            for_multiprocessing.shrink_default_pools(order.pool_size)

    def run(self, test: str, following: str | None) -> Outcome:
        return self._turns.outcome_of(test, following)

    def run_aside(self, test: str, following: str | None) -> Outcome:
        session = self._items[test].session
        failures = session.testsfailed
        outcome = self.run(test, following)
        session.testsfailed = failures
        return outcome

    def _take_turn(self, test: str, following: str | None) -> dict[str, Outcome]:
        """Has pytest run a test, and gives the outcome of each that it reports on. They share what the probes saw."""
        item = self._items[test]
        self._running, self._reports, self._shared = test, defaultdict(list), {}
        self._may_stop_early = following is None and self._watch_level < WatchLevel.UNTUNED
        for_pytest.skip_failure_reports(item)
        with self._attribution.measure() as activity:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=self._items[following] if following else None)
        is_cut_off = following != self._turns.next_in_suite.get(test)
        return {
            reported: outcome_of(reported, reports, activity, self._shared.values(), is_cut_off)
            for reported, reports in self._reports.items()
        }

    def end(self) -> None:
        """A trial that stopped early still has shared fixtures to tear down."""
        if self._session:
            for_pytest.tear_down_fixtures(self._session)
        if self._is_mutated:
            self.user_files.remove_new_files()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Wrapper:
        if fixturedef.scope == "function":
            return (yield)
        with self._attribution.measure() as self._fixtures[fixturedef]:
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        for_pytest.skip_comparison_reports()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        # The request also knows the fixtures that the test asked for as it ran.
        names = set(getattr(getattr(item, "_request", None) or item, "fixturenames", ()))
        live = (fixture for fixture in self._fixtures if fixture.cached_result is not None)
        self._shared = {fixture: self._fixtures[fixture] for fixture in live if fixture.argname in names}
        self._fixtures = {f: activity for f, activity in self._fixtures.items() if f.cached_result is not None}
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        report = yield
        if call.excinfo:
            annotate(report, item, call.excinfo.value, self._failures)
        if report.failed:
            self._worker.print(
                f"FAILED {item.nodeid}\n{brief_traceback(call.excinfo.value) if call.excinfo else report.longrepr}"
            )
            if self._may_stop_early and how_of(report) is How.ASSERTION:
                for_pytest.skip_remaining_subtests(item)  # no later test can miss what they would have left
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A report on something that was never collected, such as a step that a plugin makes up, is the turn's."""
        is_own = not self._running or report.nodeid == self._items[self._running].nodeid
        test = self._running if is_own else self._test_by_node.get(report.nodeid, self._running)
        self._reports[test].append(report)

    # Ending

    def end_session(self) -> None:
        self.user_files.spare_from_session_end()
        if self._session and self._is_in_loop:
            for_pytest.stop_capturing_into(self._session.config)
            if self.shares_session:
                self.user_files.spare_all()
                _exit_before_reaching_out()
            for_pytest.before_exit(self._report_end)
            self.has_left_loop = True
            raise _LeaveLoop

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Wrapper:
        """pytest also ends a session whose collection it has given up."""
        self.user_files.spare_from_session_end()
        return (yield)

    def _report_end(self, code: int) -> None:
        if self._is_mutated:
            self.user_files.remove_new_files()
        self._worker.probes.shared.notes.append(SessionEnded(code))
