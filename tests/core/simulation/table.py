"""A suite as a table: what each test does, what its compiler does for it, and so which verdicts are true."""

from dataclasses import dataclass, field
from pathlib import Path

from passcov.model.catalog import Catalog, Mutant, Pass
from passcov.model.config import Config, PassSpec
from passcov.model.enums import How, Kind, Verdict, pass_of
from passcov.model.outcome import Event, SideEffect
from passcov.model.site import Site
from passcov.model.suite import Collected, Suite
from passcov.runners import RUNNERS

ROOT = Path("/project")
COMPILER_FILE = str(ROOT / "compiler.py")
START_SECONDS = 0.5  # that a new process takes to collect the tests

# The bits of events, as plain numbers, since a large table needs millions and a flag's arithmetic is slow.
_REACHED, _IDLE, _SWITCHED = Event.REACHED.value, Event.IDLE.value, Event.SWITCHED.value
_WIRED, _DIRECT = Event.WIRED.value, Event.DIRECT.value
_FIRED = _REACHED | Event.FIRED.value

# The ways in which a test can fail, each with what passcov calls it.
FAILURES = {
    "assertion": How.ASSERTION,
    "exception": How.EXCEPTION,
    "crash": How.CRASH,
    "hang": How.TIMEOUT,
    "own timeout": How.TIMEOUT,  # its runner stops it after a second, as pytest-timeout does, and goes on
}


@dataclass(frozen=True)
class Row:
    """How one test behaves. It compiles one program, unless it calls no pass, and then checks the result."""

    seconds: float = 0.01
    calls: frozenset = frozenset()  # the passes that run on its program; of rules, those whose pattern matches
    fires: frozenset = frozenset()  # those of them that change the program
    is_wired: bool = True  # it calls them through the pipeline
    falls_back: bool = False  # it then calls by itself any pass whose work the pipeline has left out
    catches: dict = field(default_factory=dict)  # the passes whose loss it notices, each with one of FAILURES
    # For a pass that it catches: another, which makes the work for it. With both gone, the test notices nothing.
    fed_by: dict = field(default_factory=dict)

    # What else decides how it ends
    is_red: bool = False
    needs: str | None = None  # an earlier test, in the same process
    masked_by: str | None = None  # an earlier test, behind which it catches nothing
    primed_by: str | None = None  # an earlier test, without which it catches nothing
    flakiness: float = 0.0  # the chance that it fails for no reason
    shares: bool = False  # it uses a fixed path, and fails beside another such test
    hangs_in_fork: bool = False
    skips_in_fork: bool = False

    # The key under which each cache keeps its result. Rows with one key must have the same program.
    in_memory: str | None = None
    on_disk: str | None = None

    # For a `TracedTable`
    has_trace: bool = True  # otherwise it starts the compiler with an empty environment

    # For a `RuleTable`
    stops_at_first_match: bool = False  # its matcher tries no rule after one that declines
    looks_up: frozenset = frozenset()  # the rules that it asserts to be in the table

    def failure_without(self, lost):
        """How the test fails if the work of these passes is missing from its result, or None if it does not notice."""
        for name in sorted(lost):
            if name in self.catches and self.fed_by.get(name) not in lost:
                return self.catches[name]
        return None


def catching(*passes, how="assertion", **more):
    """The row of a test in which these passes fire, and which notices the loss of each."""
    return Row(calls=frozenset(passes), fires=frozenset(passes), catches=dict.fromkeys(passes, how), **more)


@dataclass(frozen=True)
class Settings:
    """What passcov has set in a test process, for one run of a test."""

    on: frozenset = frozenset()  # the mutants
    watch: bool = False
    unwatched: frozenset = frozenset()  # the passes whose IR is not looked at
    noops: dict = field(default_factory=dict)
    deleted: frozenset = frozenset()  # the rules whose items were left out when the process imported their table


@dataclass(frozen=True)
class Compilation:
    """What came of compiling a test's program, and what passcov saw of that."""

    lost: frozenset = frozenset()  # the passes whose work is missing from the result
    events: dict = field(default_factory=dict)  # the `Event` bits of each mutant
    side_effects: SideEffect = SideEffect.NOTHING
    programs: frozenset = frozenset()  # that the test started
    error: str | None = None  # one of FAILURES, if the compiler gave no result


@dataclass(frozen=True)
class Table:
    """A suite under pytest, whose passes are Python functions with probes. Subclasses have other compilers."""

    passes: tuple
    rows: dict  # by test, in the suite's order
    seed: int = 0  # for the flaky tests
    warm: frozenset = frozenset()  # the keys that the cache on disk holds from before the run

    # What passcov sees

    def suite(self, jobs, **config):
        """The passes and tests, as a test process would find them. `config` has keys of the configuration."""
        return suite_of(self.passes, self.rows, jobs, **config)

    def deleted_by(self, trial):
        """The rules whose items a process leaves out of their table, if it starts for this trial."""
        return frozenset()

    def compile(self, row, settings):
        """Runs the passes on the test's program."""
        switched = [mutant for mutant in settings.on if self.reaches(row, mutant)]
        lost = frozenset(pass_of(mutant) for mutant in switched if not _is_made_up_for(mutant, row))
        events = self._watched(row, lost, settings.unwatched) if settings.watch else {}
        for mutant in switched:
            events[mutant] = events.get(mutant, 0) | _SWITCHED
            if not row.is_wired or (row.falls_back and mutant == pass_of(mutant)):
                events[mutant] |= _DIRECT
        return Compilation(lost, events)

    def _watched(self, row, lost, unwatched):
        """The events of the test's calls. A pass that is off is reached, and nothing more is seen of it.

        The passes change the IR in place, so every call that is looked at shows what they return when they are idle.
        """
        route = _WIRED if row.is_wired else _DIRECT
        events = {}
        for name in row.calls:
            is_looked_at = name not in lost and name not in unwatched
            seen = _FIRED if is_looked_at and name in row.fires else _REACHED
            for mutant in self.mutants_of(name):
                if self.reaches(row, mutant):
                    events[mutant] = seen
            if name not in lost:
                events[name] |= route
            if is_looked_at:
                events[name] |= _IDLE
        return events

    # The truth: what a plain run of the suite, with empty caches, does when a mutant is made by hand

    def mutants_of(self, name):
        """The mutants of one pass."""
        return name, f"{name}@unwired"

    def reaches(self, row, mutant):
        """Whether the test makes a call that the mutant takes away."""
        name = pass_of(mutant)
        return name in row.calls and (row.is_wired or mutant == name)

    def failure_by_hand(self, row, mutant):
        """How the test fails with the mutant made by hand, or None if it does not."""
        if not self.reaches(row, mutant) or _is_made_up_for(mutant, row):
            return None
        return row.catches.get(pass_of(mutant))

    def catchers(self, mutant):
        """The tests that catch the mutant in the suite's order, each with how it fails."""
        catchers = {}
        for test, row in self.rows.items():
            failure = self.failure_by_hand(row, mutant)
            if failure and not row.is_red and not row.masked_by:
                catchers[test] = FAILURES[failure]
        return catchers

    def verdict(self, mutant):
        """The mutant's true verdict."""
        if self.catchers(mutant):
            return Verdict.CAUGHT
        callers = [row for row in self.rows.values() if self.reaches(row, mutant)]
        if any(pass_of(mutant) in row.fires for row in callers):
            return Verdict.MISSED
        return Verdict.NEVER_FIRED if callers else Verdict.NEVER_CALLED

    def verdicts(self):
        """The true verdict of every mutant."""
        return {mutant: self.verdict(mutant) for name in self.passes for mutant in self.mutants_of(name)}

    def red_tests(self):
        """The tests that fail with every pass on."""
        return {test for test, row in self.rows.items() if row.is_red}


def _is_made_up_for(mutant, row):
    """Whether the mutant takes only a pipeline's call away, and the test then makes that call itself."""
    return row.falls_back and mutant != pass_of(mutant)


def site_of(name, line):
    """The `def` of a pass, on one line of the compiler's file."""
    return Site(COMPILER_FILE, (line, 0, line, 9), name, is_method=False, returns=frozenset())


def mutants_for(passes, kinds):
    """The catalog's mutants of these kinds, for each of the passes."""
    mutants = []
    for pass_ in passes:
        for kind in kinds:
            name = pass_.name if kind.stands_for_pass else f"{pass_.name}@{kind}"
            mutants.append(Mutant(name, kind, pass_.file, pass_.line))
    return tuple(mutants)


def suite_of(names, tests=(), jobs=2, **config):
    """A suite under pytest with a function for each of these passes, and the mutants `off` and `unwired`."""
    spec = PassSpec(find=("compiler:PASSES",))
    passes = tuple(
        Pass(name, (f"compiler.{name}",), COMPILER_FILE, line, spec, (site_of(name, line),))
        for line, name in enumerate(names, 1)
    )
    kinds = Kind.OFF, Kind.UNWIRED
    pipeline = Site("pipeline.py", (1, 0, 2, 0), "optimize", is_method=False, returns=frozenset())
    return Suite(
        Config(ROOT, (spec,), mutants=kinds, pipelines=("pipeline:optimize",), **config),
        RUNNERS["pytest"],
        jobs,
        Catalog(passes, mutants_for(passes, kinds), (pipeline,)),
        Collected(tuple(tests), seconds=START_SECONDS),
    )
