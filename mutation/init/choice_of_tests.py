"""Chooses the value of the key `tests` by what the sample showed, so that a first run takes minutes and not hours."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ..support.text import count, some_of
from .observations import Ending, WatchedTest, missing_device
from .sampling import STOPPED, Sample, SampledFile

_SECONDS_IN_ALL = 40.0  # of a plain run; a first run of passcov takes several times that
_SHARE_FOR_A_SELECTION = 0.5  # of that time, as a few watched tests tend to be the quicker ones of their file
_PASSES_IN_A_TEST = 25  # with more, that time shrinks
_SHARE_FOR_A_FILE = 0.3
_SECONDS_FOR_A_FUNCTION = 1.5  # with all its parameters
_LEAST_SECONDS = 0.01  # that a test counts for, which also bounds their number
_SHARE_THAT_MAY_FAIL = 0.25
_FILES_WITHOUT_A_SAMPLE = 25
_MOST_SLOW_TESTS = 3
_MOST_NAMES = 2
_FAILURES_OF_A_SET_UP = 5
_PAST_COLLECTION_ERRORS = "--continue-on-collection-errors"
# It holds an address or a temporary file's name, or pytest could not read it as an argument.
_UNSTABLE_ID = re.compile(r"0x[0-9a-f]{6}|/tmp\w{8}|/passcov-\w{8}|\[.*::")


@dataclass(frozen=True)
class ChosenTests:
    """The tests for a configuration, as pytest's arguments, and a line on each kind of test that is left out."""

    arguments: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


def keep_users_tests(arguments: Sequence[str], sample: Sample) -> ChosenTests:
    """The `tests` that the user gave, without those that were stopped for reaching a server or a device."""
    stopped = [f"--deselect={test.test}" for test in sample.watched if test.ending in STOPPED]
    going_on = [_PAST_COLLECTION_ERRORS] if sample.errors and sample.watched else []
    return ChosenTests((*arguments, *stopped, *going_on), tuple(_stopped(sample)))


def choose_tests(sample: Sample, passes_run: Callable[[WatchedTest], int]) -> ChosenTests:
    """A quick suite whole. Of a slower one, the files that run passes, and of a slow file the watched tests."""
    if not sample.watched:
        return _without_a_sample(sample)
    relevant = [file for file in sample.files if any(map(passes_run, _passed(file)))]
    sampled = [file for file in sample.files if file.watched]
    is_all_known = all(file.watched or file.error or file.tests == () for file in sample.files)
    seconds = _seconds_in_all(sample, passes_run)
    is_quick = is_all_known and sum(map(_seconds_of, sampled)) <= seconds
    broken = list(filter(_is_broken, sample.files))
    if not relevant and len(broken) > sum(map(_is_sound, sampled)):
        # The tests of the passes are likely among those that do not work here, and the rest would catch nothing.
        return ChosenTests((), tuple(_left_out(sample, (), ())))
    # Where no test was seen to run a pass, the compiler may work in another process.
    keeps_to_passes = bool(relevant) and not is_quick
    wanted = relevant if keeps_to_passes else sampled
    is_wanted = passes_run if keeps_to_passes else lambda _: True
    parts = {file.name: _watched_part(file, is_wanted) for file in wanted}
    if is_quick:
        whole = _whole_files(wanted, parts, seconds, seconds)
    else:
        # A red test makes every run take its baseline twice, and where one was seen there are likely more.
        green = [file for file in wanted if not _has_failed(file)]
        whole = _whole_files(green, parts, _SHARE_FOR_A_SELECTION * seconds, _SHARE_FOR_A_FILE * seconds)
    in_part = {name: part.arguments for name, part in parts.items() if name not in whole and part.arguments}
    without_tests = [file.name for file in sample.files if file.tests == () and not file.error]
    arguments = _as_arguments(whole, [file.name for file in sample.files if file.name not in without_tests])
    arguments += [argument for name in sorted(in_part) for argument in in_part[name]]
    if not arguments:  # a few slow tests are better than none
        slow = [test for test in sample.watched if test.ending is Ending.TOO_SLOW and passes_run(test)]
        arguments = [test.test for test in slow[:_MOST_SLOW_TESTS]]
        in_part = dict.fromkeys((test.partition("::")[0] for test in arguments), ())
    return ChosenTests(tuple(arguments), tuple(_left_out(sample, whole, in_part.keys())))


def _is_broken(file: SampledFile) -> bool:
    """Whether a file does not load here, or has tests that failed and none that passed."""
    return bool(file.error) or (_has_failed(file) and not _passed(file))


def _seconds_in_all(sample: Sample, passes_run: Callable[[WatchedTest], int]) -> float:
    """How long a plain run may take. It is less where tests run many passes, since each may need them all again."""
    seconds = sum(test.seconds for test in sample.watched)
    passes = sum(test.seconds * passes_run(test) for test in sample.watched) / seconds if seconds else 0.0
    return _SECONDS_IN_ALL * _PASSES_IN_A_TEST / max(passes, _PASSES_IN_A_TEST)


def _without_a_sample(sample: Sample) -> ChosenTests:
    """The likeliest files, where none of their tests could be watched."""
    usable = [file for file in sample.files if not file.error] or sample.files
    if len(usable) > _FILES_WITHOUT_A_SAMPLE:
        usable = [file for file in usable if file.points > 0][:_FILES_WITHOUT_A_SAMPLE] or usable[:1]
    names = [file.name for file in usable]
    arguments = _as_arguments(names, [file.name for file in sample.files])
    going_on = [_PAST_COLLECTION_ERRORS] if len(names) > 1 else []
    return ChosenTests((*arguments, *going_on), tuple(_left_out(sample, names, ())))


def _passed(file: SampledFile) -> list[WatchedTest]:
    return [test for test in file.watched if test.ending is Ending.PASSED]


def _has_failed(file: SampledFile) -> bool:
    return any(test.ending is Ending.FAILED for test in file.watched)


def _usual_seconds(tests: Sequence[WatchedTest]) -> float:
    """How long a test like these takes. The slowest counts only if there are few, since it may have warmed a cache."""
    seconds = sorted(test.seconds for test in tests)
    return max(_LEAST_SECONDS, statistics.mean(seconds[:-1] if len(seconds) > 2 else seconds))


def _seconds_of(file: SampledFile) -> float:
    """About how long all the tests of a sampled file take."""
    unwatched = len(file.tests or ()) - len(file.watched)
    return sum(test.seconds for test in file.watched) + unwatched * _usual_seconds(file.watched)


@dataclass(frozen=True)
class _Part:
    """Some tests of one file, and about how long they take."""

    arguments: tuple[str, ...]
    seconds: float


def _watched_part(file: SampledFile, is_wanted: Callable[[WatchedTest], int]) -> _Part:
    """The wanted tests of a file that were seen to pass. A function stands for all its parameters if they are quick."""
    cases = Counter(map(_function_of, file.tests or ()))
    watched = defaultdict(list)
    for test in file.watched:
        watched[_function_of(test.test)].append(test)
    costs: dict[str, float] = {}
    for function, tests in watched.items():
        good = [test for test in tests if test.ending is Ending.PASSED and is_wanted(test)]
        seconds = cases[function] * _usual_seconds(tests)
        if len(good) == len(tests) and (seconds <= _SECONDS_FOR_A_FUNCTION or cases[function] == len(tests)):
            costs[function] = seconds
        else:
            costs |= {test.test: test.seconds for test in good if not _UNSTABLE_ID.search(test.test)}
    return _Part(tuple(costs), sum(costs.values()))


def _function_of(test: str) -> str:
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


def _whole_files(files: Sequence[SampledFile], parts: dict[str, _Part], in_all: float, for_each: float) -> list[str]:
    """The files to take whole, the likeliest first, within these seconds, beside the watched `parts` of all."""
    seconds_left = in_all - sum(part.seconds for part in parts.values())
    whole = []
    for file in files:
        seconds = _seconds_of(file)
        added = seconds - parts[file.name].seconds
        if _is_sound(file) and seconds <= for_each and added <= max(seconds_left, _LEAST_SECONDS):
            whole.append(file.name)
            seconds_left -= added
    return whole


def _is_sound(file: SampledFile) -> bool:
    """Whether a file's tests ended as tests do on any machine, and few failed."""
    endings = Counter(test.ending for test in file.watched)
    has_only_usual = endings.keys() <= {Ending.PASSED, Ending.SKIPPED, Ending.FAILED}
    return has_only_usual and not file.error and endings[Ending.FAILED] <= _SHARE_THAT_MAY_FAIL * endings.total()


def _as_arguments(chosen: Collection[str], all_files: Collection[str]) -> list[str]:
    """The chosen files for pytest. A folder stands for its files if all are chosen, so that a new one counts too.

    Outer ones come first: pytest puts a file's folder on the path, and tests below may import helpers from there.
    """
    partly_chosen = {folder for file in all_files if file not in chosen for folder in PurePath(file).parents}
    arguments = set()
    for file in map(PurePath, chosen):
        outermost_first = reversed(file.parents[:-1])  # without the root
        widest = next((folder for folder in outermost_first if folder not in partly_chosen), file)
        depth = len(file.parts) if widest == file else len(widest.parts) + 1
        arguments.add((depth, widest.as_posix()))
    return [argument for _, argument in sorted(arguments)]


def _stopped(sample: Sample) -> Iterator[str]:
    """A line for the tests that were stopped at a connection, and one for those that need a device."""
    for ending, what in ((Ending.CONNECTS, "would open a connection"), (Ending.NEEDS_DEVICE, "would need a device")):
        if tests := [test for test in sample.watched if test.ending is ending]:
            names = some_of([test.test for test in tests], _MOST_NAMES)
            yield f"{count(len(tests), 'test')} that {what} ({tests[0].detail}): {names}"


def _left_out(sample: Sample, whole: Collection[str], in_part: Collection[str]) -> Iterator[str]:
    """A line for each reason for which tests are left out, with the first files that it holds for."""
    yield from _stopped(sample)
    by_reason = defaultdict(list)
    for file in sample.files:
        if file.name not in whole and (file.tests != () or file.error):
            by_reason[_reason_against(file, file.name in in_part)].append(file.name)
    for reason, names in by_reason.items():
        yield f"{count(len(names), 'file')} {reason}: {some_of(names, _MOST_NAMES)}"
    yield from _commonest_failure(sample)


def _commonest_failure(sample: Sample) -> Iterator[str]:
    """A line with the error that several tests share, which tends to be a fault of the set-up."""
    errors = Counter(test.detail for test in sample.watched if test.ending is Ending.FAILED and test.detail)
    for error, number in errors.most_common(1):
        if number >= _FAILURES_OF_A_SET_UP:
            yield f"{count(number, 'test')} failed with {error}"


def _reason_against(file: SampledFile, is_in_part: bool) -> str:
    """Why a file is not among the tests as a whole, as words that follow "2 files"."""
    if file.error:
        return "that would need a device" if missing_device(file.error) else f"that failed to load ({file.error})"
    if not file.watched:
        return "that the sample did not reach"
    is_slow = any(test.ending is Ending.TOO_SLOW for test in file.watched)
    if (_has_failed(file) or not _is_sound(file)) and not is_slow:
        return "in part, as some tests failed or were stopped" if is_in_part else "whose tests failed or were stopped"
    if is_in_part:
        return "in part, to keep a run short"
    return "whose tests took too long" if is_slow else "in which the sample ran no pass"
