"""Drives pytest for a worker: one collection, and then whichever tests an order names."""

import os
import sys
import threading
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NoReturn

import pytest

from ...model.enums import How
from ...model.suite import Collected
from ...model.trial import Outcome, Scrutiny, Status
from ...patches import for_hypothesis, for_multiprocessing, for_pytest
from ...protocol.messages import Collecting, Order
from ...worker.attribution import Activity, Attribution
from ...worker.loop import Worker
from . import RUNNER
from .edited_files import edited_code
from .failure import FailureReader, brief_traceback, is_of_shared_fixture, is_skipped_by_marker
from .ids import as_known, ids_of

Wrapper = Generator[None, Any, Any]


def collect_and_serve(worker: Worker) -> NoReturn:
    arguments = list(worker.launch.config.tests)
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *arguments]
    if worker.launch.scrutiny is not Scrutiny.PLAIN:
        copies, hook = dict(worker.launch.config.edited_files), worker.probes.import_hook
        for_pytest.load_modules_by(lambda path: edited_code(path, copies) or hook.probed_code(path))
    driver = PytestDriver(worker)
    pytest.main(arguments, plugins=[driver])
    # Only a pytest that never got to its tests returns.
    sys.stdout.flush()
    sys.stderr.flush()
    worker.serve(driver.collection(error=""), driver)


class PytestDriver:
    runner = RUNNER

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._attribution = Attribution(lambda: worker.probes.shared)
        self._files: list[Outcome] = []
        self._paths: dict[str, str] = {}
        self._items: dict[str, pytest.Item] = {}
        self._fixtures: dict[pytest.FixtureDef[Any], Activity] = {}
        self._reports: list[pytest.TestReport] = []
        self._hows: list[How] = []
        self._session: pytest.Session | None = None
        self._next_in_suite: dict[str, str] = {}
        self._may_stop_early = self._is_shared_teardown = self._skipped_itself = False
        self._scrutiny = Scrutiny.TEXT

    # Starting

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        for_pytest.override_options(early_config.known_args_namespace)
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
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        ids = as_known(ids_of(session.items, self._worker.launch.config.root), self._worker.launch.known_tests)
        self._next_in_suite = dict(pairwise(ids))
        self._items = dict(zip(ids, session.items, strict=True))
        for_pytest.silence_progress(session.config)
        launch = self._worker.launch
        self._failures = FailureReader(self._paths.values(), launch.catalog.files, str(launch.config.root))
        errors = [f"ERROR collecting {file.test}\n{file.message}" for file in self._files if file.failed]
        error = None
        if errors and not session.config.option.continue_on_collection_errors:
            error = "\n".join(errors)
        elif not session.items:
            error = "\n".join([*errors, "no tests ran: pytest collected 0 items"])
        self._worker.serve(self.collection(error), self, _threads_of_plugins(session.config))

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
        return Collected(tuple(self._items), files, self._paths, marks, error, ids_are_arguments=are_arguments)

    # Running

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        if self._session:
            for_pytest.give_own_folders(self._session.config, order.temp)
            for_pytest.capture_into(self._session.config, self._worker.output)
        self._scrutiny = order.trial.scrutiny
        if self._scrutiny is not Scrutiny.PLAIN:
            for_hypothesis.make_repeatable(order.temp, order.trial.keeps_shrinking)
        if order.pool_size:
            for_multiprocessing.shrink_default_pools(order.pool_size)

    def run(self, test: str, following: str | None) -> Outcome:
        item = self._items[test]
        self._reports, self._hows, self._is_shared_teardown, self._skipped_itself = [], [], False, False
        self._may_stop_early = following is None and self._scrutiny < Scrutiny.UNTUNED
        self._shared: dict[pytest.FixtureDef[Any], Activity] = {}
        for_pytest.skip_failure_reports(item)
        with self._attribution.measure() as activity:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=self._items[following] if following else None)
        failure = next((report for report in self._reports if report.failed), None)
        if failure:
            how = min(self._hows, key=lambda how: how.rank, default=How.EXCEPTION)
            outcome = activity.outcome(test, Status.FAILED, how, str(failure.longrepr)[:300], self._shared.values())
            is_early = (
                failure.when == "teardown" and self._is_shared_teardown and following != self._next_in_suite.get(test)
            )
            return replace(outcome, is_early_teardown=is_early)
        if any(hasattr(report, "wasxfail") and report.skipped for report in self._reports):
            status = Status.XFAILED
        else:
            has_passed = any(report.when == "call" and report.passed for report in self._reports)
            status = Status.PASSED if has_passed else Status.SKIPPED
        outcome = activity.outcome(test, status, shared=self._shared.values())
        return replace(outcome, skipped_itself=True) if status is Status.SKIPPED and self._skipped_itself else outcome

    def end(self) -> None:
        """A trial that stopped early still has shared fixtures to tear down."""
        if self._session:
            for_pytest.tear_down_fixtures(self._session)

    def end_session(self) -> None:
        if self._session:
            for_pytest.end_session(self._session)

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
        if report.skipped and call.excinfo:
            self._skipped_itself = not is_skipped_by_marker(item, call.excinfo.value)
        if report.failed:
            self._is_shared_teardown = call.excinfo is not None and is_of_shared_fixture(call.excinfo.value)
            self._worker.print(
                f"FAILED {item.nodeid}\n{brief_traceback(call.excinfo.value) if call.excinfo else report.longrepr}"
            )
            # With no exception, it is a strict xfail that passed.
            how = self._failures.how(call.excinfo.value) if call.excinfo else How.ASSERTION
            self._hows.append(How.EXCEPTION if how is How.ASSERTION and call.when != "call" else how)
            if how is How.ASSERTION and self._may_stop_early:
                for_pytest.skip_remaining_subtests(item)  # no later test can miss what they would have left
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)


def _threads_of_plugins(config: pytest.Config) -> list[threading.Thread]:
    """Those that an installed plugin leaves in the background, such as one that waits for xdist's workers."""
    modules = {
        getattr(plugin, "__name__", "").partition(".")[0] for plugin, _ in config.pluginmanager.list_plugin_distinfo()
    }
    plugins = {name for name in modules if name.startswith("pytest_")}  # and not a compiler that brings a plugin
    targets = ((thread, getattr(thread, "_target", None)) for thread in threading.enumerate() if thread.daemon)
    return [thread for thread, target in targets if str(getattr(target, "__module__", "")).partition(".")[0] in plugins]
