"""Drives any test command that writes JUnit XML. One run answers for many tests, which are then reported in turn."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

from ...model.outcome import Event, Outcome, SideEffect
from ...model.suite import Collected
from ...model.trial import Limits
from ...protocol.messages import Order
from ...protocol.trace import lines_of
from ...support.errors import NoAnswerError
from ...ways import way_of
from ...worker.attribution import Activity, Attribution
from ...worker.loop import Worker
from . import RUNNER
from .by_test import TraceByTest, by_test
from .command_run import CommandRun, run_command
from .first_run import first_run_of
from .junit import JUnitCase
from .selection import fitting_one_line
from .settle import has_broken_down, settled_by_selection, settled_by_whole

# Shares of a test's time limit, for a run of several. The rest is for narrowing down, where `select` allows that.
_SHARE_WITH_SELECT = 0.5
_SHARE_WITHOUT_SELECT = 0.9


def collect_and_serve(worker: Worker) -> NoReturn:
    """Runs the command once to learn its tests, and then runs whichever of them passcov asks this process for."""
    error = None
    try:
        first_run = first_run_of(worker.launch.config, worker.launch.own_folders[0], partial(_names_tests, worker))
    except NoAnswerError as refusal:
        first_run = CommandRun()
        error = str(refusal)
    # What the probes saw in that run is dropped. It belongs to the tests, and is seen again when they are watched.
    Attribution(lambda: worker.probes.shared).settle()
    worker.serve(Collected(tuple(first_run.cases), error=error), CommandDriver(worker, first_run))


def _names_tests(worker: Worker, run: CommandRun) -> bool:
    """Whether the trace of a run that has just ended says which test each of its lines belongs to."""
    return _trace_of(worker, run.cases.values(), run.seconds).names_tests


def _trace_of(worker: Worker, cases: Collection[JUnitCase], seconds: float) -> TraceByTest:
    """Divides the trace of the run that has just ended among its tests. The run took so many `seconds`.

    It must be called before the probes read the trace, since they keep no record of which test wrote a line.
    """
    if not worker.launch.catalog.has_trace:
        return TraceByTest()
    files = worker.probes.shared.unread_traces().values()
    return by_test(map(lines_of, files), cases, seconds)


@dataclass(frozen=True)
class _WatchedRun:
    """A run of the command, with all that the probes saw during it."""

    run: CommandRun
    activity: Activity
    events: Mapping[str, Mapping[str, int]]  # those of each test, where they are not just the activity's
    culprits: frozenset[str]  # the tests that the trace blames, should the run have crashed or hung


class CommandDriver:
    """Answers the worker test by test, from as few runs of the command as it can."""

    runner = RUNNER

    def __init__(self, worker: Worker, first_run: CommandRun) -> None:
        self._worker = worker
        self._config = worker.launch.config
        self._first_run = first_run  # of the whole suite with every pass on, which later runs are compared with
        self._attribution = Attribution(lambda: worker.probes.shared)
        self._temp = ""  # the trial's temporary folder
        self._least_limit = math.inf  # the shortest time limit among the trial's tests, in seconds
        self._waiting: dict[str, frozenset[str]] = {}  # the tests yet to be reported, with the mutants of each
        self._ready: dict[str, Outcome] = {}  # the outcomes of those of them that have run
        self._whole_runs: dict[frozenset[str], _WatchedRun] = {}  # of the whole suite, by their mutants
        self._most_at_once = 0  # how many tests the next run may select
        self._records_calls = False  # the trial is to say which tests call which passes
        # Probes cannot tell one test of a run from the next, and a trace only by its `test` lines.
        has_probes = any(pass_.sites for pass_ in worker.launch.catalog.passes)
        self._tells_tests_apart = first_run.trace_names_tests and not has_probes

    @property
    def _watches_each_test(self) -> bool:
        """Whether each test needs a run of its own, to see which passes it calls."""
        return self._records_calls and not self._tells_tests_apart

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        """Starts a trial, and notes all its tests, so that one run of the command can answer for many of them."""
        trial = order.trial
        self._temp = order.temp
        limits = trial.limits or Limits()
        self._least_limit = min(map(limits.seconds_for, tests), default=math.inf)
        self._waiting = {test: trial.mutants | trial.mutants_by_test.get(test, frozenset()) for test in tests}
        catalog = self._worker.launch.catalog
        sees_calls = catalog.has_trace or any(way_of(pass_).watch.sees_calls for pass_ in catalog.passes)
        self._records_calls = trial.watch and sees_calls
        self._most_at_once = 1 if self._watches_each_test else len(tests)

    def run(self, test: str, following: str | None) -> Outcome:
        """Gives the test's outcome. The command runs only if no earlier run of this trial has given that already."""
        while test not in self._ready:
            self._run_next(test)
        del self._waiting[test]
        return self._ready.pop(test)

    def run_aside(self, test: str, following: str | None) -> Outcome:
        """Runs a test whose failure must not count against the session. Here that is just `run`: nothing counts."""
        return self.run(test, following)

    def end(self) -> None:
        """Does nothing, since every run has ended by now."""

    def end_session(self) -> None:
        """Does nothing, since each run is a session of its own."""

    def _run_next(self, test: str) -> None:
        """Makes progress towards this test's outcome, by running it with the waiting tests that need the same mutants.

        If the command crashes or hangs with no test to blame, the outcome may stay unknown. The caller then calls
        again, and fewer tests run at once, until the one at fault is found.
        """
        mutants = self._waiting[test]
        group = [other for other, wanted in self._waiting.items() if wanted == mutants and other not in self._ready]
        if not self._config.select:
            self._store_from_whole(group, self._run_whole(mutants, is_for_one_test=len(group) == 1))
            return
        count = min(len(group), self._most_at_once)
        if count > 1 and count == len(self._first_run.cases):  # all the tests, so none needs selecting
            self._most_at_once = 1
            self._store_unless_broken(group, self._run_whole(mutants, is_for_one_test=False))
            return
        asked = self._run_selected(group, mutants)
        if asked == 1 and test not in self._ready:
            # Either `select` cannot name this test, or the test breaks the command. The whole suite tells which.
            whole = self._run_whole(mutants, is_for_one_test=True)
            self._store_from_whole([test], whole)
            if not self._watches_each_test:
                self._store_unless_broken(group, whole)

    def _run_selected(self, group: Sequence[str], mutants: frozenset[str]) -> int:
        """Runs the first few tests of the group, stores the outcomes that can be trusted, and says how many it ran.

        If all gave an outcome, the next run takes twice as many. Otherwise it takes one, to find the test at fault.
        """
        usual = self._first_run.cases
        asked = list(fitting_one_line(self._config, (usual[test] for test in group[: self._most_at_once])))
        watched = self._launch(asked, mutants, is_for_one_test=len(asked) == 1)
        settled = settled_by_selection(watched.run, asked, self._first_run)
        if self._records_calls and not mutants:
            # A test that passes only after others is not red. It is watched in the whole suite instead.
            settled = {test: case for test, case in settled.items() if not case.failed or usual[test].failed}
        self._store_outcomes(group, settled, watched)
        may_grow = len(settled) == len(asked) and not self._watches_each_test
        self._most_at_once = 2 * len(asked) if may_grow else 1
        return len(asked)

    def _run_whole(self, mutants: frozenset[str], is_for_one_test: bool) -> _WatchedRun:
        """The run of the whole suite with these mutants, which is made only once."""
        if mutants not in self._whole_runs:
            self._whole_runs[mutants] = self._launch(selected=[], mutants=mutants, is_for_one_test=is_for_one_test)
        return self._whole_runs[mutants]

    def _launch(self, selected: Sequence[JUnitCase], mutants: frozenset[str], is_for_one_test: bool) -> _WatchedRun:
        """Runs the command on the selected tests, or on all if none is, and records what the passes did meanwhile.

        A run for several tests under a mutant is stopped before passcov's own time limit for a test. That limit would
        blame a hang on the first test of the run, and then try again with the rest.
        """
        share = _SHARE_WITH_SELECT if self._config.select else _SHARE_WITHOUT_SELECT
        limit = share * self._least_limit if mutants and not is_for_one_test else None
        with self._attribution.measure() as activity:
            # What a native command writes cannot be seen, so its runs take turns unless the user sets `jobs`.
            if self._config.jobs is None:
                self._worker.probes.shared.report(SideEffect.SHARES)
            run = run_command(self._config, selected, self._temp, limit, self._first_run)
            # Without a report, as after a crash, the trace still names the tests of the first run.
            cases = run.cases.values() or selected or self._first_run.cases.values()
            trace = _trace_of(self._worker, cases, run.seconds) if self._tells_tests_apart else TraceByTest()
        self._worker.print(run.output)
        events: Mapping[str, Mapping[str, int]] = {}
        if self._records_calls and len(selected) != 1:
            events = self._events_by_test(run, activity, TraceByTest() if mutants else trace)
        return _WatchedRun(run, activity, events, trace.likely_culprits())

    def _events_by_test(self, run: CommandRun, activity: Activity, trace: TraceByTest) -> dict[str, Mapping[str, int]]:
        """What each test of a watched run did: its own part of the trace, or failing that all that any may have."""
        if trace.names_tests:
            events = trace.events(self._worker.launch.catalog)
            return {test: events.get(test, {}) for test in run.cases}
        if len(run.cases) == 1:
            return {}
        pooled = {name: bits | Event.POOLED.value for name, bits in activity.events.items()}
        return dict.fromkeys(run.cases, pooled)

    def _store_unless_broken(self, tests: Sequence[str], whole: _WatchedRun) -> None:
        """Stores these tests' outcomes from a run of the whole suite, unless it went wrong with no test to blame.

        After such a crash or hang they stay without one, so that smaller runs find the test at fault.
        """
        if not has_broken_down(whole.run, self._first_run):
            self._store_from_whole(tests, whole)

    def _store_from_whole(self, tests: Sequence[str], whole: _WatchedRun) -> None:
        """Stores these tests' outcomes from a run of the whole suite, even one that crashed or hung."""
        self._store_outcomes(tests, settled_by_whole(whole.run, self._first_run, whole.culprits), whole)

    def _store_outcomes(self, tests: Sequence[str], settled: Mapping[str, JUnitCase], watched: _WatchedRun) -> None:
        """Stores the outcomes of these tests, until the worker asks for each.

        `settled` has the results of the run that can be trusted, and a test that it lacks stays waiting.
        """
        run = watched.run
        shared_seconds = max(self._first_run.seconds, run.seconds)
        for test in tests:
            if case := settled.get(test):
                # Without `select`, a test adds nothing to the cost of a trial.
                seconds = min(case.seconds, run.seconds) if self._config.select else 0.0
                outcome = watched.activity.outcome(test, case.status, case.how, case.message)
                outcome = replace(outcome, events=watched.events.get(test, outcome.events))
                self._ready[test] = replace(outcome, seconds=seconds, shared_seconds=shared_seconds, mark=case.mark)
