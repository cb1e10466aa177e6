"""Decides which test to watch next, so that a short time shows the most passes, and has the watcher run it."""

import re
import statistics
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import PurePath
from typing import TypeVar

from ..support.log import log
from ..support.progress import Progress
from .observations import Collected, Ending, Function, Start, Watch, WatchedTest
from .ranking import Aim
from .watcher import ProcessEndedError, Watcher

_HEAD_START = 0.05  # seconds, which each file has over the one that is ranked after it
_WEIGHT_OF_A_LONG_SHOT = 12.0  # of the time of a file without points, where others have some
_POINTS_OF_A_SURE_THING = 6.0
_LEAST_COST = 0.02  # seconds that a test counts for
_WEIGHT_OF_NEWS = 0.25  # of the time of a test that showed a new function at work
_WEIGHT_OF_FAILURE = 4.0
_MOST_STOPS_IN_A_FILE = 3
_ENOUGH_WITHOUT_NEWS = 300  # tests in a row
_FEW_TESTS = 12  # with fewer, the sample goes on until its last deadline
_SHARE_FOR_A_TEST = 0.25  # of the sample's time
_TIMES_THE_USUAL = 5  # that a test may take, once enough have run
_SECONDS_FOR_ANY_TEST = 2.5
_SHARE_BEFORE_AIMING = 0.4  # of the sample's time
_TESTS_FOR_AN_AIM = 2
_MOST_FAILED_STARTS = 4
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # whose multiples fall in step with no pattern in a list
_BROKEN_CONFTEST = re.compile(r"while loading conftest '(.+)'")
STOPPED = (Ending.CONNECTS, Ending.NEEDS_DEVICE)

Item = TypeVar("Item")


@dataclass
class SampledFile:
    """What is known of one test file."""

    name: str
    points: float = 0.0  # how likely it is to be about passes
    tests: tuple[str, ...] | None = None  # once it is collected
    error: str | None = None  # why it does not collect
    watched: list[WatchedTest] = field(default_factory=list)


@dataclass
class Sample:
    """The test files, the likeliest to be about passes first, with the tests that were watched."""

    files: list[SampledFile] = field(default_factory=list)
    seconds_to_import: float = 0.0  # until the first test could run
    error: str | None = None  # why it ended early, or why some of the user's `tests` do not collect

    @property
    def watched(self) -> list[WatchedTest]:
        """All the tests that ran."""
        return [test for file in self.files for test in file.watched]

    @property
    def errors(self) -> list[str]:
        """All that kept tests from running."""
        of_files = [file.error for file in self.files]
        return list(filter(None, [self.error, *of_files]))


class Turns:
    """Shares the time among the files. One that shows something new gets more, and one whose tests fail gets less.

    Once it is known which passes there are, the tests of those that have not fired yet go first.
    """

    def __init__(self, files: Sequence[SampledFile]) -> None:
        self._files = {file.name: file for file in files}
        self._weights = {file.name: _weight_for(file.points) for file in files}
        self._clocks = {name: rank * _HEAD_START * weight for rank, (name, weight) in enumerate(self._weights.items())}
        self._waiting: dict[str, deque[str]] = {}
        self._at_work: set[Function] = set()
        self._names_at_work: set[str] = set()  # of those functions, and of the classes of their objects
        self._tests_without_news = 0
        self._aims: deque[Aim] = deque()  # each as often as it may get a test

    def aim_at(self, aims: Iterable[Aim]) -> None:
        """Gives the next turns to the tests that are likely to fire these passes, a few for each."""
        self._aims = deque(aim for aim in aims for _ in range(_TESTS_FOR_AN_AIM))

    def next_file(self) -> SampledFile | None:
        """The file whose turn it is, or None if none is left or further tests are unlikely to show anything new."""
        while self._aims and not self._is_open(self._aims[0]):
            self._aims.popleft()
        if self._aims:
            return self._files[self._aims[0].file]
        names = list(self._clocks)
        if self._tests_without_news >= _ENOUGH_WITHOUT_NEWS:
            names = [name for name in names if not self._files[name].watched]
        return self._files[min(names, key=self._clocks.__getitem__)] if names else None

    @property
    def aimed_at(self) -> str | None:
        """The module of the pass that has this turn, if one has."""
        return self._aims[0].module if self._aims else None

    def _is_open(self, aim: Aim) -> bool:
        """Whether the pass has still not been seen at work, and its file can have a turn and is worth the wait."""
        if aim.name in self._names_at_work or aim.file not in self._clocks:
            return False
        watched = self._files[aim.file].watched
        return 2 * sum(test.ending is Ending.TOO_SLOW for test in watched) <= len(watched)

    def next_test(self, file: SampledFile) -> str | None:
        """The next test of the file that `next_file` gave, now that it is collected. That uses up a turn of any aim.

        If it has none left, or several of its tests had to be stopped, the file gets no further turn.
        """
        if file.name not in self._waiting:
            self._waiting[file.name] = deque(_varied_first(file.tests or ()))
        stops = sum(test.ending in (*STOPPED, Ending.CRASHED) for test in file.watched)
        waiting = self._waiting[file.name]
        if not waiting or stops >= _MOST_STOPS_IN_A_FILE:
            del self._clocks[file.name]
            return None
        test = _likeliest(waiting, self._aims.popleft().functions) if self._aims else waiting[0]
        waiting.remove(test)
        return test

    def note(self, file: SampledFile, test: WatchedTest, seconds: float) -> None:
        """Records a test that took so long to watch."""
        file.watched.append(test)
        at_work = test.functions_at_work
        has_news = not at_work <= self._at_work
        self._at_work |= at_work
        self._names_at_work.update(function.short_name for function in at_work)
        self._names_at_work.update(function.receiver.partition(":")[2] for function in at_work)
        self._tests_without_news = 0 if has_news else self._tests_without_news + 1
        weight = _WEIGHT_OF_NEWS if has_news else 1.0
        if test.ending is not Ending.PASSED:
            weight *= _WEIGHT_OF_FAILURE
        self._clocks[file.name] += weight * self._weights[file.name] * max(seconds, _LEAST_COST)


def _likeliest(tests: Sequence[str], functions: Sequence[str]) -> str:
    """The first of the tests that belong to the earliest of these functions."""
    ranks = {function: rank for rank, function in enumerate(functions)}
    return min(tests, key=lambda test: ranks.get(test.partition("[")[0].rpartition("::")[2], len(ranks)))


def _weight_for(points: float) -> float:
    """How much a second counts in a file with so many points: 1 for a sure thing, and more for a long shot."""
    share = min(max(points / _POINTS_OF_A_SURE_THING, 0.0), 1.0)
    return float(_WEIGHT_OF_A_LONG_SHOT ** (1 - share))


def _varied_first(tests: Iterable[str]) -> list[str]:
    """The tests of a file in an order in which its classes take turns, and within each class its functions."""
    classes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for test in tests:
        function = test.partition("[")[0]
        classes[function.rpartition("::")[0]][function].append(test)
    of_each_class = []
    for functions in classes.values():
        of_each_function = [_spread(cases) for cases in functions.values()]
        of_each_class.append(_in_turns(_spread(of_each_function)))
    return _in_turns(_spread(of_each_class))


def _spread(items: list[Item]) -> list[Item]:
    """A long list in an order whose every start is spread evenly over it, since neighbouring tests tend to be alike."""
    if len(items) <= _FEW_TESTS:
        return items
    positions = sorted(range(len(items)), key=lambda position: position * _GOLDEN_RATIO % 1)
    return [items[position] for position in positions]


def _in_turns(groups: Iterable[list[str]]) -> list[str]:
    """The first test of each group, then the second of each, and so on."""
    turns = zip_longest(*groups)
    return [test for test in chain.from_iterable(turns) if test]


@dataclass(frozen=True)
class Deadlines:
    """When the sample ends: usually, and where importing or the tests are so slow that it has seen little by then."""

    usual: float
    last: float


class Sampler:
    """Watches tests until its time is up."""

    def __init__(self, watcher: Watcher, start: Start, deadlines: Deadlines, progress: Progress) -> None:
        """`start` has the user's `tests` as its arguments, or none."""
        self._watcher = watcher
        self._start = start
        self._deadlines = deadlines
        self._progress = progress
        self._seconds_for_a_test = _SHARE_FOR_A_TEST * (deadlines.usual - time.monotonic())
        self._seconds_of_telling_tests: list[float] = []  # in which some call changed what it was given
        self._loaded: set[str] = set()  # the files that the running process has collected
        self._failed_starts = 0
        self._started = time.monotonic()
        self._sample = Sample()

    def run(self, ranked_files: Mapping[str, float], find_aims: Callable[[Sample], list[Aim]]) -> Sample:
        """Samples the user's `tests`, or else these files. Either way, their order says which to start with.

        Part of the way, `find_aims` is asked which passes the sample has led to, and where their tests may be.
        """
        self._progress.stage("Watching a sample of the tests")
        try:
            if self._start.arguments:
                self._sample.files = self._users_files(ranked_files)
            else:
                self._sample.files = [SampledFile(name, points) for name, points in ranked_files.items()]
            turns = Turns(self._sample.files)
            self._take_turns(turns, until=self._is_time_to_aim)
            if turns.next_file() and self._seconds_left() > 0:
                turns.aim_at(find_aims(self._sample))
                self._take_turns(turns, until=lambda: False)
        except TimeoutError:
            if not self._sample.watched:
                self._sample.error = "the budget ran out while the tests were imported"
        return self._sample

    def _users_files(self, ranked_files: Mapping[str, float]) -> list[SampledFile]:
        """Collects the user's `tests` all at once, since they may be any arguments of pytest, and gives their files."""
        self._watcher.restart(self._start)
        try:
            collected = self._watcher.collect(None, self._deadlines.last)
        except ProcessEndedError as error:
            collected = Collected(error=_cause_in(str(error)))
        self._sample.error = collected.error
        tests = defaultdict(list)
        for test in collected.tests:
            tests[test.partition("::")[0]].append(test)
        self._loaded = set(tests)
        ranks = {name: rank for rank, name in enumerate(ranked_files)}
        names = sorted(tests, key=lambda name: ranks.get(name, len(ranks)))
        return [SampledFile(name, ranked_files.get(name, 0.0), tuple(tests[name])) for name in names]

    def _is_time_to_aim(self) -> bool:
        """Whether enough has been watched to tell what the passes are like."""
        seconds = _SHARE_BEFORE_AIMING * (self._deadlines.usual - self._started)
        return self._has_enough() and time.monotonic() > self._started + seconds

    def _has_enough(self) -> bool:
        return sum(len(file.watched) for file in self._sample.files) >= _FEW_TESTS

    def _take_turns(self, turns: Turns, until: Callable[[], bool]) -> None:
        """Watches one test after another, `until` that says so, the time is up, or no test is left."""
        while not until() and (file := turns.next_file()) and self._seconds_left() > 0:
            if not self._watcher.is_running and self._loaded and time.monotonic() > self._deadlines.usual:
                return
            if not file.error and (file.name not in self._loaded or not self._watcher.is_running):
                self._collect(file)
            aimed_at = turns.aimed_at
            if (test := turns.next_test(file)) and self._seconds_left() > 0:
                watched, seconds = self._watch(test, aimed_at)
                turns.note(file, watched, seconds)

    def _watch(self, test: str, aimed_at: str | None) -> tuple[WatchedTest, float]:
        """Has one test watched, and gives what it showed and how many seconds that took."""
        started = time.monotonic()
        self._sample.seconds_to_import = self._sample.seconds_to_import or started - self._started
        limit = min(self._time_limit(), self._deadlines.last - started)
        watched = self._watcher.watch(Watch(test, limit, aimed_at), self._deadlines.last)
        seconds = time.monotonic() - started
        log.info("watched %s in %.2f s: %s", test, seconds, watched.ending.name.lower())
        if watched.functions_at_work:
            self._seconds_of_telling_tests.append(seconds)
        return watched, seconds

    def _time_limit(self) -> float:
        """How long the next test may take. Where quick ones show calls at work, a slow one is not worth waiting for."""
        if len(self._seconds_of_telling_tests) < _FEW_TESTS:
            return self._seconds_for_a_test
        usual = statistics.median(self._seconds_of_telling_tests)
        return min(self._seconds_for_a_test, max(_SECONDS_FOR_ANY_TEST, _TIMES_THE_USUAL * usual))

    def _seconds_left(self) -> float:
        return (self._deadlines.usual if self._has_enough() else self._deadlines.last) - time.monotonic()

    def _collect(self, file: SampledFile) -> None:
        """Has the process import a file. A new process starts with it, so that its conftests load as usual."""
        if not self._watcher.is_running:
            self._loaded.clear()
            self._watcher.restart(replace(self._start, arguments=self._start.arguments or (file.name,)))
        try:
            collected = self._watcher.collect(file.name, self._deadlines.last)
        except ProcessEndedError as error:
            self._give_up(file, str(error))
            return
        self._loaded.add(file.name)
        file.tests = collected.tests if file.tests is None else file.tests
        file.error = collected.error

    def _give_up(self, file: SampledFile, output: str) -> None:
        """Leaves out a file with which pytest ended, and all that share its fault, such as a conftest that fails."""
        self._failed_starts += 1
        lost = [file]
        if self._failed_starts >= _MOST_FAILED_STARTS:
            lost += [other for other in self._sample.files if other.tests is None]
        elif conftest := _BROKEN_CONFTEST.search(output):
            folder = PurePath(conftest[1]).parent
            lost += [other for other in self._sample.files if (self._watcher.root / other.name).is_relative_to(folder)]
        for other in lost:
            other.tests, other.error = (), other.error or _cause_in(output)


def _cause_in(output: str) -> str:
    """The line of pytest's output that says why it did not start."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line.removeprefix("E ").strip() for line in lines if line.startswith("E ") or "error" in line.lower()]
    return (errors or lines or ["pytest ended without a word"])[-1]
