"""The executor that answers trials from a table, and takes only simulated time over it."""

import asyncio
import itertools
import random
from dataclasses import replace

from passcov.model.notes import Detour
from passcov.model.outcome import Event, Outcome, Status
from passcov.model.trial import Limits, TrialRun

from .caches import FOLDER, DiskCache, Entry
from .process import Process
from .table import START_SECONDS, Settings

FORK_SECONDS = 0.02


class TableExecutor:
    """An `Executor` for a table. It also keeps what tests ask about: its `runs`, and how it was kept busy."""

    most_trials = 2000

    def __init__(self, table, jobs=2, **config):
        """`config` has keys of the configuration."""
        self.suite = table.suite(jobs, **config)
        self.runs = []  # in the order in which they ended
        self.had_company = set()  # the ids of the trials that another ran beside
        self.busy_seconds = 0.0
        self._table = table
        self._running = {}  # the trial of each job
        self._chance = random.Random(table.seed)
        self._sharing = 0  # how many tests are using the fixed path
        self._now = itertools.count().__next__  # orders the writes to the disk and the starts of processes
        self.disk = {FOLDER + key: Entry(frozenset(), self._now()) for key in table.warm}
        self._collected_at = self._now()

    async def hide(self, places):
        """Has every later trial go without these places."""
        self.suite = replace(self.suite, hidden=places)
        self._collected_at = self._now()

    async def extend(self, catalog):
        """Has every later trial know these passes."""
        self.suite = replace(self.suite, catalog=catalog)

    async def run(self, trial, job, live):
        """Runs the trial on a job, which the engine must have left free."""
        assert len(self.runs) < self.most_trials, "the search does not end"
        assert job not in self._running
        assert job < self.suite.jobs
        self._running[job] = trial
        if len(self._running) > 1:
            self.had_company.update(map(id, self._running.values()))
        clock = asyncio.get_running_loop().time
        started = clock()
        try:
            run = await self._run_tests(trial, live)
        finally:
            self.busy_seconds += clock() - started
            del self._running[job]
        self.runs.append(run)
        return run

    async def _run_tests(self, trial, live):
        """Runs the trial's tests in one process, until they are done, dropped by `live`, or one ends the trial."""
        wanted = self._table.rows if trial.tests is None else dict.fromkeys(trial.tests)
        tests = [test for test in wanted if test in self._table.rows]
        outcomes = {}
        notes = []

        def end_after(count):
            del tests[count:]

        live.outcomes = outcomes
        live.started = asyncio.get_running_loop().time()
        live.end_after = end_after
        process = self._start_process(trial)
        deleted = self._table.deleted_by(trial) if trial.fresh else frozenset()
        settings = Settings(trial.mutants, trial.watch, trial.unwatched, trial.noops, deleted)
        start_up = START_SECONDS if trial.fresh else FORK_SECONDS
        while len(outcomes) < len(tests):
            test = tests[len(outcomes)]
            ending = self._turn_of(test, len(outcomes), trial, process, settings)
            await self._wait_for(test, start_up + ending.seconds)
            start_up = 0.0
            outcomes[test] = ending.outcome
            notes += ending.notes
            live.on_outcome(ending.outcome)
            if ending.ends_process or (ending.failure and trial.stop_at_failure):
                break
        live.started = None
        files = self._collected_files(deleted) if trial.fresh else {}
        stand_ins = {test: [] for test in wanted if test not in self._table.rows}
        return TrialRun(trial, files | outcomes, tuple(tests[len(outcomes) :]), stand_ins, tuple(notes))

    def _start_process(self, trial):
        """A new process for the trial, or a fork of the one that has collected the tests."""
        imported_at = self._now() if trial.fresh else self._collected_at
        disk = DiskCache(self.disk, (*self.suite.hidden, *trial.hidden), imported_at, self._now)
        return Process(self._table, disk, is_fork=not trial.fresh)

    def _collected_files(self, deleted):
        """How the collection goes in a new process. The deletion of a rule shows there, as its table is imported."""
        return {"": Outcome("", Status.PASSED, events=dict.fromkeys(deleted, Event.SWITCHED.value))}

    def _turn_of(self, test, position, trial, process, settings):
        """Takes the test's detours, and then runs it with the trial's own mutants. One time limit is for them all.

        A detour runs in a fork, whose crash loses only its note. A new process does not fork for it.
        """
        limits = trial.limits or Limits()
        limit = min(limits.seconds_for(test), limits.idle_seconds)
        detours = []
        spent = 0.0
        for mutant in trial.detours.get(test, ()):
            aside = process if trial.fresh else process.fork()
            ending = self._run_once(test, position, aside, replace(settings, on=frozenset([mutant])))
            if ending.failure == "hang" or (ending.failure == "crash" and trial.fresh):
                return replace(ending, notes=tuple(detours)).stopped_after(limit)
            if not ending.ends_process:
                detours.append(Detour(mutant, ending.outcome))
            spent += FORK_SECONDS + ending.outcome.seconds
        if own_mutants := trial.mutants_by_test.get(test):
            settings = replace(settings, on=settings.on | own_mutants)
        ending = self._run_once(test, position, process, settings)
        if spent:
            ending = replace(ending, notes=(*detours, *ending.notes), detour_seconds=spent)
        return ending.stopped_after(limit)

    def _run_once(self, test, position, process, settings):
        """Runs a test, which may be a flake this time, or meet another at the fixed path."""
        row = self._table.rows[test]
        is_unlucky = (row.shares and self._sharing > 0) or self._chance.random() < row.flakiness
        return process.run(test, position, settings, is_unlucky)

    async def _wait_for(self, test, seconds):
        """Lets the test's time pass, during which it holds the fixed path if it uses that."""
        shares = self._table.rows[test].shares
        self._sharing += shares
        try:
            await asyncio.sleep(seconds)
        finally:
            self._sharing -= shares
