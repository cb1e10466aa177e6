"""An executor that answers from a table, in simulated time."""

import asyncio
import random
import selectors
from dataclasses import dataclass, field, replace
from pathlib import Path

from passcov.decide.baseline_parts import joined
from passcov.decide.recheck import GateOptions
from passcov.decide.search import Depth
from passcov.engine.baseline import take_part_of_baseline
from passcov.engine.gate import check_gate
from passcov.engine.matrix import fill_matrix
from passcov.engine.trials import TrialRunner
from passcov.model.catalog import Catalog, Mutant, Pass, Site
from passcov.model.config import Config, PassSpec
from passcov.model.enums import How, Kind, pass_of
from passcov.model.shard import WHOLE
from passcov.model.suite import Collected, Suite
from passcov.model.trial import Detour, Event, Outcome, SideEffect, Status, TrialRun
from passcov.runners import RUNNERS
from passcov.support.progress import Progress

ROOT = Path("/project")
FORK_SECONDS, START_SECONDS = 0.02, 0.5
# How a test can fail. With "own timeout", its runner stops it after a second, as pytest-timeout does.
FAILURES = {
    "assertion": How.ASSERTION,
    "exception": How.EXCEPTION,
    "crash": How.CRASH,
    "hang": How.TIMEOUT,
    "own timeout": How.TIMEOUT,
}


@dataclass(frozen=True)
class Row:
    """How one test behaves."""

    seconds: float = 0.01
    calls: frozenset = frozenset()  # passes
    fires: frozenset = frozenset()
    is_wired: bool = True  # it calls them through the pipeline
    catches: dict = field(default_factory=dict)  # each pass, with one of FAILURES
    is_red: bool = False
    needs: str | None = None  # an earlier test, in the same process
    masked_by: str | None = None  # an earlier test, behind which it catches nothing
    primed_by: str | None = None  # an earlier test, without which it catches nothing
    flakiness: float = 0.0
    shares: bool = False  # it fails beside another such test
    hangs_in_fork: bool = False
    skips_in_fork: bool = False

    def reaches(self, mutant):
        return pass_of(mutant) in self.calls and (self.is_wired or mutant == pass_of(mutant))


@dataclass(frozen=True)
class Table:
    passes: tuple
    rows: dict  # by test, in the suite's order
    seed: int = 0

    def catchers(self, mutant):
        rows = ((test, row) for test, row in self.rows.items() if row.reaches(mutant) and not row.is_red)
        rows = ((test, row) for test, row in rows if not row.masked_by)
        return {test: FAILURES[row.catches[pass_of(mutant)]] for test, row in rows if pass_of(mutant) in row.catches}

    def verdict(self, mutant):
        rows = [row for row in self.rows.values() if row.reaches(mutant)]
        if self.catchers(mutant):
            return "caught"
        if any(pass_of(mutant) in row.fires for row in rows):
            return "missed"
        return "never-fired" if rows else "never-called"


def random_table(seed, flakiness=0.0):
    """`flakiness` is the share of the tests that fail now and then."""
    chance = random.Random(seed)
    passes = tuple(f"p{number}" for number in range(chance.randint(1, 4)))
    rows = {"test_0.py::test_green": Row()}
    for number in range(chance.randint(1, 7)):
        calls = [name for name in passes if chance.random() < 0.7]
        fires = [name for name in calls if chance.random() < 0.5]
        catching = [name for name in calls if chance.random() < (0.35 if name in fires else 0.05)]
        # Nobody can tell what a test would do after one that ends its process.
        steady = [t for t, row in rows.items() if not (row.is_red or row.flakiness or row.needs or _is_fatal(row))]
        rows[f"test_{number // 3}.py::test_{number}"] = Row(
            seconds=chance.choice([0.001, 0.01, 0.01, 0.1, 0.6]),
            calls=frozenset(calls),
            fires=frozenset(fires),
            is_wired=chance.random() < 0.7,
            catches={name: chance.choices(list(FAILURES), [6, 2, 1, 1, 1])[0] for name in catching},
            is_red=chance.random() < 0.05,
            needs=chance.choice(steady) if chance.random() < 0.12 else None,
            flakiness=chance.choice([0.1, 0.3, 0.5]) if chance.random() < flakiness else 0.0,
            shares=chance.random() < 0.1,
            hangs_in_fork=chance.random() < 0.02,
            skips_in_fork=chance.random() < 0.03,
        )
    return Table(passes, rows, seed)


def _is_fatal(row):
    return any(FAILURES[failure].ends_process for failure in row.catches.values())


def suite_of(passes, tests=(), jobs=2, **settings):
    spec = PassSpec(find=("compiler:PASSES",))
    file, pipeline = str(ROOT / "compiler.py"), Site("pipeline.py", (1, 0, 2, 0), "optimize", False, frozenset())
    found = [
        Pass(name, (f"compiler.{name}",), file, line, spec, (Site(file, (line, 0, line, 9), name, False, frozenset()),))
        for line, name in enumerate(passes, 1)
    ]
    kinds = {Kind.OFF: "", Kind.UNWIRED: "@unwired"}
    mutants = [Mutant(p.name + suffix, kind, file, p.line) for p in found for kind, suffix in kinds.items()]
    config = Config(ROOT, (spec,), mutants=tuple(kinds), pipelines=("pipeline:optimize",), **settings)
    catalog = Catalog(tuple(found), tuple(mutants), (pipeline,))
    return Suite(config, RUNNERS["pytest"], jobs, catalog, Collected(tuple(tests), seconds=START_SECONDS))


class TableExecutor:
    most_trials = 2000

    def __init__(self, table, jobs=2, **settings):
        self.suite = suite_of(table.passes, table.rows, jobs, **settings)
        self.runs = []
        self._table = table
        self._chance = random.Random(table.seed)
        self._running = {}  # the trial of each job
        self._sharing = 0
        self.had_company = set()  # the ids of the trials that another ran beside
        self.busy_seconds = 0.0

    async def hide(self, places):
        self.suite = replace(self.suite, hidden=places)

    async def run(self, trial, job, live):
        assert len(self.runs) < self.most_trials, "the search does not end"
        assert job not in self._running
        assert job < self.suite.jobs
        self._running[job] = trial
        if len(self._running) > 1:
            self.had_company.update(map(id, self._running.values()))
        self.busy_seconds -= asyncio.get_running_loop().time()
        try:
            self.runs.append(await self._run(trial, live))
        finally:
            self.busy_seconds += asyncio.get_running_loop().time()
            del self._running[job]
        return self.runs[-1]

    async def _run(self, trial, live):
        tests = [
            test for test in (self._table.rows if trial.tests is None else trial.tests) if test in self._table.rows
        ]
        outcomes = live.outcomes = {}
        live.started, live.end_after = (
            asyncio.get_running_loop().time(),
            lambda count: tests.__delitem__(slice(count, None)),
        )
        waited = START_SECONDS if trial.fresh else FORK_SECONDS
        notes = []
        while len(outcomes) < len(tests):
            test = tests[len(outcomes)]
            row = self._table.rows[test]
            for mutant in trial.detours.get(test, ()):
                _, outcome = self._answer(test, row, replace(trial, mutants=frozenset([mutant])), outcomes)
                notes.append(Detour(test, mutant, outcome.failed))
                waited += FORK_SECONDS + outcome.seconds
            failure, outcome = self._answer(test, row, trial, outcomes)
            self._sharing += row.shares
            try:
                await asyncio.sleep(waited + outcome.seconds)
            finally:
                self._sharing -= row.shares
            outcomes[test], waited = outcome, 0.0
            live.on_outcome(outcome)
            if failure in ("crash", "hang") or (failure and trial.stop_at_failure):
                break
        live.started = None
        return TrialRun(trial, outcomes, rest=tuple(tests[len(outcomes) :]), notes=tuple(notes))

    def _answer(self, test, row, trial, earlier):
        on = sorted(filter(row.reaches, trial.mutants | trial.mutants_by_test.get(test, frozenset())))
        events = dict.fromkeys(on, Event.SWITCHED.value) | (self._watched(row) if trial.watch else {})
        failure = next((row.catches[pass_of(name)] for name in on if pass_of(name) in row.catches), None)
        if row.masked_by in earlier or (row.primed_by and row.primed_by not in earlier):
            failure = None
        if row.skips_in_fork and not trial.fresh:
            return None, Outcome(test, Status.SKIPPED, skipped_itself=True)
        if row.hangs_in_fork and not trial.fresh:
            failure, events = "hang", {}
        elif row.needs and row.needs not in earlier:
            failure, events = "exception", {}
        elif row.is_red or (row.shares and self._sharing) or self._chance.random() < row.flakiness:
            failure = "assertion"
        limit = min(trial.limits.seconds_for(test), trial.limits.idle_seconds)
        seconds = {"hang": limit, "own timeout": 1.0}.get(failure, row.seconds)
        if seconds > limit:
            failure, seconds = "hang", limit
        status = Status.FAILED if failure else Status.PASSED
        effects = SideEffect.SHARES if row.shares and trial.watch else SideEffect.NOTHING
        return failure, Outcome(test, status, seconds, FAILURES.get(failure), events=events, side_effects=effects)

    def _watched(self, row):
        events = {}
        for name in row.calls:
            seen = Event.REACHED | Event.FIRED if name in row.fires else Event.REACHED
            events[name] = (seen | (Event.WIRED if row.is_wired else Event.DIRECT)).value
            if row.is_wired:
                events[f"{name}@unwired"] = seen.value
        return events


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and nothing runs"
        self.now += timeout
        return []


class _SimulatedLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(clock := _Clock())
        self.time = lambda: clock.now


def simulate(executor, work, budget=None):
    """What `work` makes of a runner, and the simulated seconds."""
    loop = _SimulatedLoop()
    try:
        return loop.run_until_complete(work(TrialRunner(executor, Progress(), budget))), loop.time()
    finally:
        loop.close()


def part_of_baseline(executor, part):
    """And the simulated seconds."""
    return simulate(executor, lambda runner: take_part_of_baseline(runner, part))


def timed_matrix(executor, depth=Depth.ALL, shard=WHOLE, budget=None, parts=()):
    catalog = executor.suite.catalog
    mutants = catalog.mutants_of(shard.share_of(catalog.pass_named))
    baseline = joined(executor.suite, parts) if parts else None
    result, seconds = simulate(executor, lambda runner: fill_matrix(runner, mutants, depth, baseline=baseline), budget)
    return replace(result, shard=None if shard == WHOLE else tuple(shard)), seconds


def matrix(executor, depth=Depth.ALL, shard=WHOLE, budget=None, parts=()):
    return timed_matrix(executor, depth, shard, budget, parts)[0]


def gate(executor, lock, budget=None, **options):
    return simulate(executor, lambda runner: check_gate(runner, GateOptions(lock, **options)), budget)[0]
