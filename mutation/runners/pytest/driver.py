"""Drives pytest for a worker: one collection, and then whichever tests an order names."""

import atexit
import os
import sys
import traceback
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import pytest

from ...instrument.programs import STARTING_A_PROGRAM
from ...model.catalog import Catalog
from ...model.enums import How
from ...model.notes import SessionEnded
from ...model.outcome import Outcome, Status
from ...model.suite import Collected
from ...model.trial import WatchLevel
from ...patches import for_hypothesis, for_multiprocessing, for_pytest
from ...protocol.messages import Collecting, Order
from ...worker.attribution import Activity, Attribution
from ...worker.loop import Worker
from . import RUNNER
from .edited_files import edited_code
from .failure import FailureReader, brief_traceback
from .ids import as_known, ids_of
from .plugins import background_threads, end_checks
from .reports import annotate, how_of, mark_of, outcome_of
from .turns import Turns
from .user_files import UserFiles

Wrapper = Generator[None, Any, Any]

# The audit events by which a process acts on others.
_ACTS_ON_OTHERS = STARTING_A_PROGRAM | {"os.fork", "os.kill", "os.killpg", "socket.connect"}


class _LeaveLoop(BaseException):
    """Takes the worker out of pytest's loop over the tests, so that pytest ends the session in its own way."""


def collect_and_serve(worker: Worker) -> NoReturn:
    """Starts pytest, and once it has collected, runs the tests that passcov asks this process for.

    If pytest gives up before that, the failed collection is reported instead.
    """
    arguments = list(worker.launch.config.tests)
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *arguments]
    if worker.launch.watch_level is not WatchLevel.PLAIN:
        copies = dict(worker.launch.config.edited_files)
        hook = worker.probes.import_hook
        for_pytest.load_modules_by(
            lambda path: edited_code(path, copies) or hook.probed_code(path), hook.note_plain_import
        )
    driver = PytestDriver(worker)
    code = _run_pytest(arguments, driver)
    if driver.has_left_loop:
        # The exit handlers may clean up what other forks of this session still need.
        if not driver.shares_session:
            atexit._run_exitfuncs()
        os._exit(code)
    # This pytest never got to its tests.
    driver.user_files.stop_sparing()
    sys.stdout.flush()
    sys.stderr.flush()
    worker.serve(driver.collection(error=""), driver)


def _run_pytest(arguments: list[str], driver: "PytestDriver") -> int:
    """Runs pytest, and gives the exit code that the plain command would, also if a hook raises or exits at the end."""
    try:
        return int(pytest.main(arguments, plugins=[driver]))
    except BaseException as error:
        if not driver.has_left_loop:
            raise
        if isinstance(error, SystemExit) and isinstance(error.code, int | None):
            return error.code or 0
        traceback.print_exc()
        return 1


def _exit_before_acting_on_others() -> None:
    """Makes this fork exit as soon as it would start a program, send a signal or connect to a server.

    It is for a fork that ends a pytest session which other trials still share: a hook at the session's end might stop a
    server that they need. passcov then tries again in a new process.
    """
    exit_silently = os._exit

    def watch(event: str, _: object) -> None:
        if event in _ACTS_ON_OTHERS:
            exit_silently(0)

    sys.addaudithook(watch)


def _marked_mutants(item: pytest.Item) -> tuple[str, ...]:
    """The mutants that a test claims to catch, by its `catches` markers."""
    return tuple(str(name) for mark in item.iter_markers("catches") for name in mark.args)


class PytestDriver:
    """The plugin by which a test process drives pytest, and the worker's `Driver`."""

    runner = RUNNER

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._attribution = Attribution(lambda: worker.probes.shared)
        self.user_files = UserFiles(worker.launch)

        # The session and its collection.
        self._session: pytest.Session | None = None
        self._files: list[Outcome] = []  # of the files that failed, were skipped or did something as they loaded
        self._paths: dict[str, str] = {}  # of all test files, by their ids
        self._items: dict[str, pytest.Item] = {}  # by passcov's ids
        self._test_by_node: dict[str, str] = {}  # passcov's ids by pytest's
        self._end_checks: tuple[str, ...] = ()  # the plugins that could fail the session after its last test
        self._is_in_loop = False  # pytest has got as far as its loop over the tests
        self.has_left_loop = False  # the trial is over, and pytest is ending its session

        # The trial.
        self._watch_level = WatchLevel.TEXT
        self._is_mutated = False
        self.shares_session = False  # with other forks, which still need what it has set up
        self._shared_fixtures: dict[pytest.FixtureDef[Any], Activity] = {}  # with what each did as it was set up

        # The test that pytest is running now.
        self._running = ""
        self._reports: dict[str, list[pytest.TestReport]] = defaultdict(list)  # by the test that they are on
        self._used_fixtures: list[Activity] = []  # of the shared fixtures that the test uses
        self._may_skip_subtests = False  # the rest of them, after a failed assertion

    # Starting

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        """Overrides options and hides pytest's cache before any conftest loads, and records a conftest that fails."""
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
        """Overrides the options again, now that those of all plugins have been parsed."""
        for_pytest.override_options(config.option)
        return (yield)

    def pytest_configure(self, config: pytest.Config) -> None:
        """Registers the `catches` marker, which `--strict-markers` would refuse if passcov's plugin is not loaded."""
        config.addinivalue_line("markers", "catches")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Keeps the session's files apart from the user's, and enters the switches that must hold from the start."""
        self._session = session
        for_pytest.give_own_folders(session.config, self._worker.launch.temp)
        self.user_files.spare_from_updates(session.config)
        self._worker.enter_switches(self._worker.launch.mutants, self._worker.launch.switch_as)

    # Collecting

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_skip_unwanted_file(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """Gives an empty report for a test file that this process does not need, so that pytest never imports it."""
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
        """Watches the collection of a file, since passes may run as it is imported, and records how that went."""
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self._paths[collector.nodeid] = os.path.realpath(collector.path)
            self._worker.channel.send(Collecting(collector.nodeid))
        with self._attribution.measure() as activity:
            report = yield
        if report.failed:
            self._files.append(activity.outcome(collector.nodeid, Status.FAILED, How.EXCEPTION, report.longreprtext))
        elif activity.events or activity.side_effects or report.skipped:
            status = Status.SKIPPED if report.skipped else Status.PASSED
            self._files.append(replace(activity.outcome(collector.nodeid, status), mark=mark_of(report)))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self) -> None:
        """Keeps Hypothesis from drawing examples from the constants in passcov's own modules."""
        for_hypothesis.hide_our_constants()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Serves the worker's orders in place of pytest's own loop over the tests, until `end_session`."""
        launch = self._worker.launch
        root = launch.config.root
        ids = as_known(ids_of(session.items, root), launch.known_tests)
        self._items = dict(zip(ids, session.items, strict=True))
        self._test_by_node = {item.nodeid: test for test, item in self._items.items()}
        self._turns = Turns(self._items, self._take_turn)
        self._worker.with_catalog(self._use_catalog)
        if launch.only_files is None:
            self._end_checks = end_checks(session, str(root))
        if not self._end_checks:  # such a check may go by the reporter's counts
            for_pytest.silence_progress(session.config)
        self._is_in_loop = True
        collection = self.collection(self._collection_error(session))
        try:
            self._worker.serve(collection, self, background_threads(session.config))
        except _LeaveLoop:
            return True

    def _use_catalog(self, catalog: Catalog) -> None:
        """Learns which files are the compiler's, to tell its assertions from a test's."""
        self._failures = FailureReader(self._paths.values(), catalog.files, str(self._worker.launch.config.root))

    def _collection_error(self, session: pytest.Session) -> str | None:
        """Why the plain command would run no test after this collection, or None if it would."""
        errors = [f"ERROR collecting {file.test}\n{file.message}" for file in self._files if file.failed]
        goes_on = session.config.option.continue_on_collection_errors or self._worker.launch.config.skips_broken_files
        if errors and not goes_on:
            return "\n".join(errors)
        if not session.items:
            return "\n".join([*errors, "no tests ran: pytest collected 0 items"])
        return None

    def collection(self, error: str | None) -> Collected:
        """The report to passcov on what pytest has collected so far: the tests, and how each file loaded.

        `error` says why no test can run, and is None if they can. An empty one stands for whatever pytest has printed.
        """
        self._attribution.settle()
        marks = {test: _marked_mutants(item) for test, item in self._items.items()}
        outside_files = self._attribution.outside.outcome("", Status.PASSED)
        root = self._worker.launch.config.root
        is_rooted_in_project = self._session is None or self._session.config.rootpath.resolve() == root
        return Collected(
            tests=tuple(self._items),
            files=(outside_files, *self._files),
            paths=self._paths,
            marks={test: mutants for test, mutants in marks.items() if mutants},
            error=error,
            ids_are_arguments=is_rooted_in_project,
            end_checks=self._end_checks,
        )

    # Running

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        """Gets pytest ready for a trial: its folders, its output, and Hypothesis and pools of processes."""
        if self._session:
            for_pytest.give_own_folders(self._session.config, order.temp)
            for_pytest.capture_into(self._session.config, self._worker.output)
        self._watch_level = order.trial.watch_level
        self._is_mutated = order.trial.is_mutated
        self.shares_session = not order.trial.fresh
        if self._watch_level is not WatchLevel.PLAIN:
            for_hypothesis.make_repeatable(order.temp, order.trial.keeps_shrinking)
        if order.pool_size:
            for_multiprocessing.shrink_default_pools(order.pool_size)

    def run(self, test: str, following: str | None) -> Outcome:
        """Runs one test. pytest keeps the fixtures that the `following` one needs."""
        return self._turns.outcome_of(test, following)

    def run_aside(self, test: str, following: str | None) -> Outcome:
        """Runs one test, and leaves the session's count of failures as it was."""
        session = self._items[test].session
        failures = session.testsfailed
        outcome = self.run(test, following)
        session.testsfailed = failures
        return outcome

    def _take_turn(self, test: str, following: str | None) -> dict[str, Outcome]:
        """Has pytest run one test, and gives the outcome of every test that it reports on meanwhile, by id.

        That is mostly just this one, but a plugin may run others with it. All of them are credited with the calls of
        passes that were seen. pytest keeps the fixtures that the `following` test needs.
        """
        item = self._items[test]
        next_item = self._items[following] if following else None
        self._running = test
        self._reports = defaultdict(list)
        self._used_fixtures = []
        self._may_skip_subtests = following is None and self._watch_level < WatchLevel.UNTUNED
        for_pytest.skip_failure_reports(item)
        with self._attribution.measure() as activity:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        is_cut_off = following != self._turns.next_in_suite.get(test)
        return {
            reported: outcome_of(reported, reports, activity, self._used_fixtures, is_cut_off)
            for reported, reports in self._reports.items()
        }

    def end(self) -> None:
        """Tears down the shared fixtures of a trial that stopped early, and removes files with a mutant's output."""
        if self._session:
            for_pytest.tear_down_fixtures(self._session)
        if self._is_mutated:
            self.user_files.remove_new_files()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Wrapper:
        """Watches the set-up of a shared fixture apart, since its calls count for every test that uses it."""
        if fixturedef.scope == "function":
            return (yield)
        with self._attribution.measure() as activity:
            self._shared_fixtures[fixturedef] = activity
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        """Spares pytest the work of describing a failed comparison, which nobody reads."""
        for_pytest.skip_comparison_reports()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        """Notes which shared fixtures the test has used, so that passes called in their set-up count for it too.

        It must be done now, before the teardown, while they are still set up.
        """
        # Unlike the item, its request also knows the fixtures that the test asked for as it ran.
        request = getattr(item, "_request", None) or item
        names = set(getattr(request, "fixturenames", ()))
        live = {
            fixture: activity
            for fixture, activity in self._shared_fixtures.items()
            if fixture.cached_result is not None
        }
        self._shared_fixtures = live
        self._used_fixtures = [activity for fixture, activity in live.items() if fixture.argname in names]
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        """Notes on a report how the test failed or skipped, while its exception is at hand, and prints a failure."""
        report = yield
        if call.excinfo:
            annotate(report, item, call.excinfo.value, self._failures)
        if report.failed:
            details = brief_traceback(call.excinfo.value) if call.excinfo else report.longrepr
            self._worker.print(f"FAILED {item.nodeid}\n{details}")
            if self._may_skip_subtests and how_of(report) is How.ASSERTION:
                for_pytest.skip_remaining_subtests(item)  # no later test can miss what they would have left
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Files a report under its test.

        One on something that was never collected, such as a step that a plugin makes up, goes to the running test.
        """
        is_own = not self._running or report.nodeid == self._items[self._running].nodeid
        test = self._running if is_own else self._test_by_node.get(report.nodeid, self._running)
        self._reports[test].append(report)

    # Ending

    def end_session(self) -> None:
        """Leaves pytest's loop, by an exception, so that pytest ends the session as under the plain command."""
        self.user_files.spare_from_session_end()
        if not self._session or not self._is_in_loop:
            return
        for_pytest.stop_capturing_into(self._session.config)
        if self.shares_session:
            self.user_files.spare_all()
            _exit_before_acting_on_others()
        for_pytest.before_exit(self._report_end)
        self.has_left_loop = True
        raise _LeaveLoop

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Wrapper:
        """Keeps plugins from rewriting the user's files as the session ends, also after a failed collection."""
        self.user_files.spare_from_session_end()
        return (yield)

    def _report_end(self, code: int) -> None:
        """Tells passcov the session's exit code, as the last thing before the process ends."""
        if self._is_mutated:
            self.user_files.remove_new_files()
        self._worker.probes.shared.notes.append(SessionEnded(code))
