"""Drives any test command that writes JUnit XML. One run answers for many tests, which are then reported in turn."""

import math
import pickle
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ...decide.limits import command_seconds
from ...model.catalog import Observer
from ...model.config import Config
from ...model.suite import Collected
from ...model.trial import Limits, Outcome, SideEffect, Status
from ...protocol.messages import Order
from ...support.errors import NoAnswerError
from ...worker.attribution import Activity, Attribution
from ...worker.loop import Worker
from . import RUNNER
from .junit import JUnitCase
from .run import CommandRun, fitting_one_line, has_broken_down, run_command, settled_by_selection, settled_by_whole

# Shares of a test's time limit, for a run of several. The rest is for narrowing down, where `select` allows that.
_SHARE_WITH_SELECT, _SHARE_WITHOUT = 0.5, 0.9


def collect_and_serve(worker: Worker) -> NoReturn:
    try:
        plain, error = _plain_run(worker), None
    except NoAnswerError as refusal:
        plain, error = CommandRun(), str(refusal)
    # What that run did belongs to the tests, and is seen again when they are watched.
    Attribution(lambda: worker.probes.shared).settle()
    worker.serve(Collected(tuple(plain.cases), error=error), CommandDriver(worker, plain))


def _plain_run(worker: Worker) -> CommandRun:
    """Only a run shows which tests there are. The first process makes it, and leaves it for the others."""
    launch = worker.launch
    file = Path(launch.own_folders[0], "plain-run")
    if file.exists():
        stored: CommandRun = pickle.loads(file.read_bytes())
        return stored
    plain = _run_unmutated(launch.config, ())
    if not plain.cases:
        _refuse(launch.config, "reported no test", plain)
    if plain.signal_name or (plain.code and not plain.has_failure):
        _refuse(launch.config, plain.ending, plain)
    if launch.config.select:
        _check_selection(launch.config, plain)
    file.write_bytes(pickle.dumps(plain))
    return plain


def _run_unmutated(config: Config, selected: Sequence[JUnitCase], plain: CommandRun | None = None) -> CommandRun:
    try:
        run = run_command(config, selected, tempfile.gettempdir(), command_seconds(config), plain)
    except OSError as error:
        raise NoAnswerError(f"the command {config.command[0]!r} does not start: {error.strerror}") from None
    if not selected and (run.fault or run.has_timed_out):
        _refuse(config, run.ending, run)
    return run


def _check_selection(config: Config, plain: CommandRun) -> None:
    """With the plainest name, since a pattern may fail to match a few names and still serve for the rest."""
    passing = (case for case in plain.cases.values() if case.status is Status.PASSED)
    plainest = sorted(passing, key=lambda c: (not c.name.isidentifier(), len(c.test), c.test), reverse=True)
    # A subtest may not run without the test around it, so each depth gets a try.
    for _, case in sorted({len(case.suites): case for case in plainest}.items()):
        run = _run_unmutated(config, [case], plain)
        if not (run.has_timed_out or run.signal_name) and settled_by_selection(run, [case], plain):
            return
    if plainest:
        ending = f": it {run.ending}" if has_broken_down(run, plain) and run.code else ""
        _refuse(config, f"did not run {case.test} when `select` asked for it{ending}", run)


def _refuse(config: Config, what: str, run: CommandRun) -> NoReturn:
    raise NoAnswerError(f"`{shlex.join([*config.command, *config.tests])}` {what}\n{run.output}".strip())


class CommandDriver:
    runner = RUNNER

    def __init__(self, worker: Worker, plain: CommandRun) -> None:
        self._worker = worker
        self._config = worker.launch.config
        self._plain = plain
        self._attribution = Attribution(lambda: worker.probes.shared)
        self._temp = ""
        self._seconds = math.inf  # the least that any of the trial's tests may take
        self._waiting: dict[str, frozenset[str]] = {}  # the tests yet to be reported, with the mutants of each
        self._ready: dict[str, Outcome] = {}
        self._whole_runs: dict[frozenset[str], tuple[CommandRun, Activity]] = {}
        self._most_at_once = 0
        self._is_crediting = False

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        trial = order.trial
        self._temp = order.temp
        self._seconds = min(map((trial.limits or Limits()).seconds_for, tests), default=math.inf)
        self._waiting = {test: trial.mutants | trial.mutants_by_test.get(test, frozenset()) for test in tests}
        passes = self._worker.launch.catalog.passes
        # The probes cannot tell one test of a run from the next, so each test is watched in a run of its own.
        self._is_crediting = trial.watch and any(pass_.observer is not Observer.NONE for pass_ in passes)
        self._most_at_once = 1 if self._is_crediting else len(tests)

    def run(self, test: str, following: str | None) -> Outcome:
        while test not in self._ready:
            self._run_next(test)
        del self._waiting[test]
        return self._ready.pop(test)

    def run_aside(self, test: str, following: str | None) -> Outcome:
        return self.run(test, following)

    def end(self) -> None:
        """Every run has ended by now."""

    def end_session(self) -> None:
        """Each run is a session of its own."""

    def _run_next(self, test: str) -> None:
        """Runs the test with others that want the same mutants, or finds that fewer must run at once."""
        mutants = self._waiting[test]
        group = [other for other, wanted in self._waiting.items() if wanted == mutants and other not in self._ready]
        if not self._config.select:
            run, activity = self._run_whole(mutants, is_alone=len(group) == 1)
            self._keep(group, settled_by_whole(run, self._plain), run, activity)
        elif 1 < len(self._plain.cases) == min(len(group), self._most_at_once):
            self._most_at_once = 1
            self._keep_unless_broken(group, *self._run_whole(mutants, is_alone=False))
        elif self._run_selected(group, mutants) == 1 and test not in self._ready:
            # Either `select` cannot name this test, or the test breaks the command. The whole suite tells which.
            run, activity = self._run_whole(mutants, is_alone=True)
            self._keep([test], settled_by_whole(run, self._plain), run, activity)
            if not self._is_crediting:
                self._keep_unless_broken(group, run, activity)

    def _run_selected(self, group: Sequence[str], mutants: frozenset[str]) -> int:
        """Runs the first tests of the group, and says how many. After trouble, runs start small and grow again."""
        asked = list(fitting_one_line(self._config, (self._plain.cases[test] for test in group[: self._most_at_once])))
        run, activity = self._launch(asked, mutants, is_alone=len(asked) == 1)
        settled = settled_by_selection(run, asked, self._plain)
        if self._is_crediting and not mutants:
            # A test that passes only after others is not red. It is watched in the whole suite instead.
            settled = {
                test: case for test, case in settled.items() if not case.failed or self._plain.cases[test].failed
            }
        self._keep(group, settled, run, activity)
        self._most_at_once = 2 * len(asked) if len(settled) == len(asked) and not self._is_crediting else 1
        return len(asked)

    def _run_whole(self, mutants: frozenset[str], is_alone: bool) -> tuple[CommandRun, Activity]:
        if mutants not in self._whole_runs:
            self._whole_runs[mutants] = self._launch([], mutants, is_alone)
        return self._whole_runs[mutants]

    def _keep_unless_broken(self, tests: Sequence[str], run: CommandRun, activity: Activity) -> None:
        if not has_broken_down(run, self._plain):
            self._keep(tests, settled_by_whole(run, self._plain), run, activity)

    def _launch(
        self, selected: Sequence[JUnitCase], mutants: frozenset[str], is_alone: bool
    ) -> tuple[CommandRun, Activity]:
        # passcov's own limit would blame a hang on the first test of the run, and then try again with the rest.
        share = _SHARE_WITH_SELECT if self._config.select else _SHARE_WITHOUT
        limit = share * self._seconds if mutants and not is_alone else None
        with self._attribution.measure() as activity:
            if self._config.jobs is None:  # what a native command writes, and where, cannot be seen
                self._worker.probes.shared.report(SideEffect.SHARES)
            run = run_command(self._config, selected, self._temp, limit, self._plain)
        self._worker.print(run.output)
        return run, activity

    def _keep(
        self, tests: Sequence[str], settled: Mapping[str, JUnitCase], run: CommandRun, activity: Activity
    ) -> None:
        """Every test of a run is credited with all that the probes saw in it."""
        for test in tests:
            if case := settled.get(test):
                # Without `select`, a test adds nothing to the cost of a trial.
                seconds = min(case.seconds, run.seconds) if self._config.select else 0.0
                outcome = activity.outcome(test, case.status, case.how, case.message)
                shared_seconds = max(self._plain.seconds, run.seconds)
                self._ready[test] = replace(outcome, seconds=seconds, shared_seconds=shared_seconds)
