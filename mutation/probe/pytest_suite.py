"""Drives pytest for a worker: one collection, and then whichever tests an order names."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Sequence
from typing import Any, NoReturn

import pytest

from ..plugin import CATCHES_MARKER
from ..trials import Collecting, Collection, Order, Outcome, Status, function_of
from ..words import How
from . import taming
from .blame import Blame
from .ledger import Account, Ledger
from .worker import Worker

Wrapper = Generator[None, Any, Any]


def collect_and_serve(worker: Worker) -> NoReturn:
    arguments = list(worker.launch.config.tests)
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *arguments]
    worker.probes.loader.install_in_pytest()
    suite = PytestSuite(worker)
    pytest.main(arguments, plugins=[suite])
    # Only a pytest that never got to its tests returns.
    sys.stdout.flush()
    sys.stderr.flush()
    worker.serve(suite.collection(error=""), suite)


class PytestSuite:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._ledger = Ledger(lambda: worker.probes.board)
        self._files: list[Outcome] = []
        self._paths: dict[str, str] = {}
        self._items: dict[str, pytest.Item] = {}
        self._fixtures: dict[pytest.FixtureDef[Any], Account] = {}
        self._reports: list[pytest.TestReport] = []
        self._hows: list[How] = []
        self._session: pytest.Session | None = None
        self._is_last = False

    # Starting

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        taming.override_options(early_config.known_args_namespace)
        try:
            return (yield)
        except Exception as error:
            if conftest := getattr(error, "path", None):
                file = os.path.relpath(conftest, early_config.rootpath)
                self._files.append(Outcome(file, Status.FAILED, how=How.EXCEPTION, message=str(error)))
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        taming.override_options(config.option)
        return (yield)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", CATCHES_MARKER)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        taming.give_own_folders(session.config, os.environ.get("TMPDIR", self._worker.launch.folder))
        self._worker.enter_switches(self._worker.launch.mutants)

    # Collecting

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_skip_unwanted_file(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        wanted = self._worker.launch.only_files
        if wanted is None or not isinstance(collector, pytest.File) or collector.nodeid in wanted:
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
        with self._ledger.account() as account:
            report = yield
        if report.failed:
            self._files.append(account.outcome(collector.nodeid, Status.FAILED, How.EXCEPTION, report.longreprtext))
        elif account.seen or account.conduct or report.skipped:
            self._files.append(account.outcome(collector.nodeid, Status.SKIPPED if report.skipped else Status.PASSED))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        ids = _as_known([item.nodeid for item in session.items], self._worker.launch.known_tests)
        self._items = dict(zip(ids, session.items, strict=True))
        taming.silence_progress(session.config)
        taming.leave_output_unread(session.config)
        launch = self._worker.launch
        self._blame = Blame(self._paths.values(), launch.catalog.files, str(launch.config.root))
        errors = [f"ERROR collecting {file.test}\n{file.message}" for file in self._files if file.failed]
        error = None
        if errors and not session.config.option.continue_on_collection_errors:
            error = "\n".join(errors)
        elif not session.items:
            error = "\n".join([*errors, "no tests ran: pytest collected 0 items"])
        self._worker.serve(self.collection(error), self)

    def collection(self, error: str | None) -> Collection:
        """An empty `error` stands for whatever pytest has printed."""
        self._ledger.settle()
        marks = {
            test: names
            for test, item in self._items.items()
            if (names := tuple(str(name) for mark in item.iter_markers("catches") for name in mark.args))
        }
        files = (self._ledger.outside.outcome("", Status.PASSED), *self._files)
        return Collection(tuple(self._items), files, self._paths, marks, error)

    # Running

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        if self._session:
            taming.give_own_folders(self._session.config, order.temp)
        taming.tame_hypothesis(order.temp)
        if order.pool_size:
            taming.shrink_default_pools(order.pool_size)

    def run(self, test: str, following: str | None) -> Outcome:
        item = self._items[test]
        self._reports, self._hows, self._is_last = [], [], following is None
        self._shared: dict[pytest.FixtureDef[Any], Account] = {}
        taming.skip_failure_reports(item)
        with self._ledger.account() as account:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=self._items[following] if following else None)
        failure = next((report for report in self._reports if report.failed), None)
        if failure:
            how = min(self._hows, key=lambda how: how.rank, default=How.EXCEPTION)
            return account.outcome(test, Status.FAILED, how, str(failure.longrepr)[:300], self._shared.values())
        if any(hasattr(report, "wasxfail") and report.skipped for report in self._reports):
            status = Status.XFAILED
        else:
            has_passed = any(report.when == "call" and report.passed for report in self._reports)
            status = Status.PASSED if has_passed else Status.SKIPPED
        return account.outcome(test, status, shared=self._shared.values())

    def end(self) -> None:
        """A trial that stopped early still has shared fixtures to tear down."""
        if self._session:
            try:  # noqa: SIM105 (no test is left to take the blame)
                self._session._setupstate.teardown_exact(None)
            except (Exception, pytest.fail.Exception):
                pass

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Wrapper:
        if fixturedef.scope == "function":
            return (yield)
        with self._ledger.account() as self._fixtures[fixturedef]:
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        taming.skip_comparison_reports()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        # The request also knows the fixtures that the test asked for as it ran.
        names = set(getattr(getattr(item, "_request", None) or item, "fixturenames", ()))
        live = (fixture for fixture in self._fixtures if fixture.cached_result is not None)
        self._shared = {fixture: self._fixtures[fixture] for fixture in live if fixture.argname in names}
        self._fixtures = {f: account for f, account in self._fixtures.items() if f.cached_result is not None}
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        report = yield
        if report.failed:
            # With no exception, it is a strict xfail that passed.
            how = self._blame.how(call.excinfo.value) if call.excinfo else How.ASSERTION
            self._hows.append(How.EXCEPTION if how is How.ASSERTION and call.when != "call" else how)
            if how is How.ASSERTION and self._is_last:
                # unittest then skips the remaining subtests. No later test can miss what they would have left.
                vars(item)["failfast"] = True
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)


def _as_known(ids: list[str], known: tuple[str, ...]) -> list[str]:
    """The ids, with those that differ between processes (an address, say) replaced by an earlier process's."""
    here, there = set(ids), set(known)
    unmatched: dict[str, list[str]] = {}
    for test in reversed(known):
        if test not in here:
            unmatched.setdefault(function_of(test), []).append(test)
    return [test if test in there else (unmatched.get(function_of(test)) or [test]).pop() for test in ids]
