"""How long a search will take, by the baseline's times and the plan, and what would shorten it.

Which tests will fail is not known yet, so the trials are counted as they go on a typical suite: most passes that fire
are caught, and by one of their cheapest tests. A test that hangs without a pass cannot be foreseen.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ..model.catalog import Mutant
from ..model.knowledge import Knowledge
from .plan import BATCH_SECONDS
from .search import Depth, needing_one_catch, plans_for, runs_whole_suite, start_seconds
from .unwired import twins_of_off

_SHARE_UNCAUGHT = 0.15  # of the mutants that fire
_SHARE_PASSING = 0.5  # of the tests in which a caught mutant fires
_RUNS_FOR_A_CATCH = 2  # after the failure: its control, and once more with the mutant in the suite's order
_SHARE_BEFORE_A_CATCH = 0.5  # of the suite, where it runs in order until a test fails
_RUNS_IN_A_LIST = 1.5  # of each test: with the mutant, and in a control that other mutants may share
_RUNS_OF_THE_SUITE = 1.5  # with all uncaught passes off: in order, and backwards too if one of them is called
_MOST_NAMED = 3
_WORTH_A_MENTION = 0.7  # a shortcut must leave at most this share of the time


class Way(Enum):
    """A way to shorten a run."""

    FIRST = auto()
    ONLY_OFF = auto()
    WITHOUT_FILES = auto()
    WITHOUT_PASSES = auto()
    ONE_PASS = auto()
    INDEPENDENT_FILES = auto()
    MORE_JOBS = auto()


@dataclass(frozen=True)
class Shortcut:
    """How long the search would take if the user shortened it in one way."""

    way: Way
    seconds: float
    names: tuple[str, ...] = ()  # the files or passes that it leaves out
    jobs: int | None = None


@dataclass
class _Work:
    """The trials that are expected. A count is an average, and so may have a fraction."""

    start_seconds: float = 0.0  # for starting their processes
    runs: Counter[str] = field(default_factory=Counter)  # of single tests
    suite_runs: float = 0.0

    def add(self, tests: Iterable[str], times: float) -> None:
        """Counts so many more runs of each of these tests."""
        for test in tests:
            self.runs[test] += times  # type: ignore[assignment]


class Forecast:
    """The time that the search for some mutants' catchers is expected to take after the baseline."""

    def __init__(
        self, mutants: Sequence[Mutant], known: Knowledge, depth: Depth, lists_lowerings: bool = False
    ) -> None:
        """Plans the search as the engine will, and runs nothing. Without `lists_lowerings`, each gets one catcher."""
        twins = set() if depth is Depth.EXHAUSTIVE else {twin.name for twin in twins_of_off(mutants, known)}
        switchable = [mutant for mutant in mutants if not known.suite.catalog.pass_of(mutant.name).obstacle]
        self._mutants = [mutant for mutant in switchable if mutant.name not in twins]
        self._unlisted = frozenset() if lists_lowerings else needing_one_catch(self._mutants, known, depth)
        self._known = known
        self._depth = depth
        self._plans = plans_for(self._mutants, known, depth)
        self._test_seconds = {test: known.baseline.outcomes[test].seconds for test in known.baseline.runnable}
        self.seconds = self._wall_seconds(self._mutants)

    def shortcuts(self, cores: int) -> list[Shortcut]:
        """The ways to shorten this search that would save a good part of its time, on a machine with so many cores."""
        candidates = [*self._by_options(), *self._by_files(), *self._by_passes(), *self._by_jobs(cores)]
        return [shortcut for shortcut in candidates if shortcut.seconds <= _WORTH_A_MENTION * self.seconds]

    # The shortcuts

    def _by_options(self) -> Iterator[Shortcut]:
        """The search for one catcher in place of all, and that for whole passes in place of every kind of mutant."""
        if self._depth in (Depth.ALL, Depth.EXHAUSTIVE):
            yield Shortcut(Way.FIRST, Forecast(self._mutants, self._known, Depth.FIRST).seconds)
        whole_passes = [mutant for mutant in self._mutants if mutant.kind.stands_for_pass]
        if len(whole_passes) < len(self._mutants):
            yield Shortcut(Way.ONLY_OFF, self._wall_seconds(whole_passes))

    def _by_files(self) -> Iterator[Shortcut]:
        """The search without the few test files that make most of its cost, if there are such."""
        suite = self._known.suite
        if suite.always_runs_whole:
            return
        work = self._work_of(self._mutants)
        seconds: dict[str, float] = {}
        for test, test_seconds in self._test_seconds.items():
            file = suite.runner.file_of(test)
            seconds[file] = seconds.get(file, 0.0) + test_seconds * (work.runs[test] + work.suite_runs)
        if files := _few_that_make_most(seconds):
            left_out = frozenset(test for test in self._test_seconds if suite.runner.file_of(test) in files)
            yield Shortcut(Way.WITHOUT_FILES, self._wall_seconds(self._mutants, left_out), files)

    def _by_passes(self) -> Iterator[Shortcut]:
        """Two shortcuts: to leave out the few passes that make most of the cost, and to try one of middling cost."""
        mutants_of: dict[str, list[Mutant]] = {}
        for mutant in self._mutants:
            mutants_of.setdefault(mutant.pass_name, []).append(mutant)
        if len(mutants_of) < 2:
            return
        suite_seconds = sum(self._test_seconds.values())
        seconds = {name: self._job_seconds(self._own_work_of(own), suite_seconds) for name, own in mutants_of.items()}
        if passes := _few_that_make_most(seconds):
            others = [mutant for mutant in self._mutants if mutant.pass_name not in passes]
            yield Shortcut(Way.WITHOUT_PASSES, self._wall_seconds(others), passes)
        with_trials = sorted(filter(seconds.get, seconds), key=seconds.__getitem__)
        if with_trials:
            middling = with_trials[len(with_trials) // 2]
            yield Shortcut(Way.ONE_PASS, self._wall_seconds(mutants_of[middling]), (middling,))

    def _by_jobs(self, cores: int) -> Iterator[Shortcut]:
        """The search on all the cores if some are unused, and with the runs of the whole suite divided by file."""
        suite = self._known.suite
        if suite.jobs < cores:
            yield Shortcut(Way.MORE_JOBS, self._wall_seconds(self._mutants, jobs=cores), jobs=cores)
        files = set(map(suite.runner.file_of, self._test_seconds))
        if not suite.has_independent_files and len(files) >= suite.jobs and not suite.always_runs_whole:
            yield Shortcut(Way.INDEPENDENT_FILES, self._wall_seconds(self._mutants, may_divide=True))

    # From trials to seconds

    def _wall_seconds(
        self,
        mutants: Sequence[Mutant],
        left_out: frozenset[str] = frozenset(),
        jobs: int | None = None,
        may_divide: bool = False,
    ) -> float:
        """The seconds that the search for these mutants takes on so many jobs, without the tests that are `left_out`.

        A run of the suite in its order cannot be shared among jobs, unless one `may_divide` it by file.
        """
        if not mutants:
            return 0.0
        suite = self._known.suite
        suite_seconds = sum(seconds for test, seconds in self._test_seconds.items() if test not in left_out)
        shared = self._job_seconds(self._work_of(mutants, left_out), suite_seconds) / (jobs or suite.jobs)
        if may_divide or suite.has_independent_files:
            return shared
        return max(shared, suite_seconds)

    def _job_seconds(self, work: _Work, suite_seconds: float) -> float:
        """The seconds that the work takes on one job."""
        in_tests = sum(self._test_seconds.get(test, 0.0) * times for test, times in work.runs.items())
        return work.start_seconds + in_tests + work.suite_runs * suite_seconds

    # The trials

    def _work_of(self, mutants: Sequence[Mutant], left_out: frozenset[str] = frozenset()) -> _Work:
        """All the trials of a search for these mutants: their own, and those that have many of them on at once."""
        work = self._own_work_of(mutants, left_out)
        idle = {test for mutant in mutants for test in self._plans[mutant.name].idle}
        work.add(idle - left_out, times=1)
        work.suite_runs += _RUNS_OF_THE_SUITE
        return work

    def _own_work_of(self, mutants: Sequence[Mutant], left_out: frozenset[str] = frozenset()) -> _Work:
        """The trials that have one of these mutants on, with their controls."""
        work = _Work()
        for mutant in mutants:
            suspects = [test for test in self._plans[mutant.name].suspects if test not in left_out]
            if self._known.suite.always_runs_whole:
                work.suite_runs += 1 + _RUNS_FOR_A_CATCH if suspects else 0
            elif runs_whole_suite(mutant.name, self._known, self._depth):
                self._add_whole_suite(work, mutant.name)
            elif suspects:
                self._add_suspects(work, mutant.name, suspects)
        return work

    def _add_whole_suite(self, work: _Work, mutant: str) -> None:
        """Counts the trials of a mutant that gets every test in a new process, and that which proves its catch."""
        is_listed = self._depth in (Depth.ALL, Depth.EXHAUSTIVE)
        work.start_seconds += 2 * self._known.suite.collection.seconds
        work.suite_runs += 1 if is_listed else _SHARE_BEFORE_A_CATCH

    def _add_suspects(self, work: _Work, mutant: str, suspects: Sequence[str]) -> None:
        """Counts the trials of a mutant in the tests where it fires, and those that prove its catch."""
        baseline = self._known.baseline
        is_listed = self._depth is Depth.ALL and mutant not in self._unlisted
        by_cost = sorted(suspects, key=baseline.cost_of)
        batches = 0.0
        for place, test in enumerate(by_cost):
            times = _RUNS_IN_A_LIST if is_listed else _chance_of_a_turn(place)
            work.add([test], times)
            batches += times * min(baseline.outcomes[test].seconds / BATCH_SECONDS, 1)
        work.add(by_cost[:1], _RUNS_FOR_A_CATCH)
        set_up = max(baseline.outcomes[test].shared_seconds for test in suspects)
        trials = math.ceil(batches) + _RUNS_FOR_A_CATCH
        work.start_seconds += trials * (start_seconds(mutant, self._known) + set_up)


def _chance_of_a_turn(place: int) -> float:
    """How likely a search that ends at its first catch is to reach the test in this place, from 0 for the cheapest."""
    return _SHARE_UNCAUGHT + (1 - _SHARE_UNCAUGHT) * _SHARE_PASSING**place


def _few_that_make_most(seconds: dict[str, float]) -> tuple[str, ...]:
    """The fewest names that have over half of all the seconds, if they are few and a small part of all. Else none."""
    half = sum(seconds.values()) / 2
    most = min(_MOST_NAMED, len(seconds) // 3)
    costliest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:most]
    for number in range(1, most + 1):
        if sum(seconds[name] for name in costliest[:number]) > half:
            return tuple(costliest[:number])
    return ()
