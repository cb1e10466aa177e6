"""Which trials make a baseline, and when the suite must be watched again."""

from collections.abc import Collection, Generator, Iterable, Set
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.outcome import Outcome, Status
from ..model.suite import Suite
from ..model.trial import Concurrency, Purpose, Trial, WatchLevel, is_test
from ..support.errors import NoPassingTestError
from .baseline_splitting import WORTH_SPLITTING_SECONDS
from .noop import learn_noops

# It yields trials, is sent the baseline that each adds up to, and returns the one to go by.
Watching = Generator[Trial, Baseline, Baseline]


def whole_suite(suite: Suite, may_split: bool, unwatched: frozenset[str] = frozenset()) -> Watching:
    """Watches every test, and raises if none passes. The IRs of the `unwatched` passes are not looked at."""
    baseline = yield from stretch_of_suite(suite, suite.collection.tests, may_split, unwatched)
    require_a_passing_test(baseline)
    return baseline


def stretch_of_suite(
    suite: Suite, tests: tuple[str, ...], may_split: bool, unwatched: frozenset[str] = frozenset()
) -> Watching:
    """Takes the baseline of some consecutive tests, and makes sure that none is red only by how it was run.

    A test may be red for want of an earlier one, which another process or machine had, or by passcov's doing. With
    `may_split`, the tests may be shared among the jobs.
    """
    alone = Trial(
        Purpose.BASELINE, tests, watch=True, unwatched=unwatched, fresh=True, concurrency=Concurrency.EXCLUSIVE
    )
    if may_split and suite.collection.forkable and not suite.runner.runs_tests_together:
        baseline = yield replace(alone, concurrency=Concurrency.SHARED)
    else:
        baseline = yield alone
    if red_tests := baseline.red.intersection(baseline.outcomes):
        earlier = _tests_that_may_be_needed(suite, tests)
        if baseline.was_split and suite.has_independent_files:
            again = yield replace(alone, tests=_with_companions(red_tests, tests, suite))
            baseline = _with_outcomes(baseline, again, again.outcomes, suite)
        elif (baseline.was_split or earlier) and not (yield from _are_red_in_any_case(red_tests, baseline, alone)):
            alone = replace(alone, tests=earlier + tests)
            baseline = yield from _in_one_piece(baseline, red_tests, alone, suite)
    if _doubted(baseline):
        baseline = yield from _with_doubts_settled(baseline, alone, suite)
    return baseline


def _are_red_in_any_case(red_tests: Set[str], first: Baseline, alone: Trial) -> Generator[Trial, Baseline, bool]:
    """Whether the red tests of a divided baseline are known not to owe that to the division, without a long run.

    They are if the first process ran them, behind all earlier tests, and they fail just so with nothing beside them.
    That shows nothing where tests use a fixed path, since a file may be missing in both runs for different reasons.
    """
    if first.in_sharing_files or not red_tests <= set(first.opening):
        return False
    again = yield replace(alone, tests=first.in_order(red_tests))
    return _end_alike((first.outcomes[test] for test in red_tests), again)


def _in_one_piece(first: Baseline, red_tests: Collection[str], alone: Trial, suite: Suite) -> Watching:
    """Runs the red tests of a divided baseline again, behind all the tests before them. `alone` has those and the rest.

    The tests behind the last red one have passed, and are left out where that saves time.
    """
    tests = alone.tests or ()
    end = max(index for index, test in enumerate(tests) if test in red_tests) + 1
    if tests != tuple(first.outcomes) or first.cost(tests[end:]) < WORTH_SPLITTING_SECONDS:
        return (yield alone)
    again = yield replace(alone, tests=tests[:end])
    combined = _with_outcomes(first, again, again.outcomes, suite)
    opened = {test: list(files) for test, files in first.opened.items()}
    for test, files in again.opened.items():
        opened.setdefault(test, []).extend(files)
    return replace(
        combined,
        opening=again.opening,
        in_sharing_files=first.in_sharing_files | again.in_sharing_files,
        peak_memory=max(first.peak_memory, again.peak_memory),
        programs={**first.programs, **again.programs},
        opened=opened,
    )


def _with_doubts_settled(first: Baseline, alone: Trial, suite: Suite) -> Watching:
    """Settles whether passcov is why some tests failed or skipped, and repeats only those that can matter to that."""
    doubted = _doubted(first)
    if not suite.has_independent_files or not all(map(is_test, doubted)):
        return (yield from _against_plain_run(first, alone, suite))
    tests = _with_companions(doubted, first.outcomes, suite)
    part = replace(first, outcomes={test: first.outcomes[test] for test in tests})
    settled = yield from _against_plain_run(part, replace(alone, tests=tests), suite)
    if settled is part:
        return first
    baseline = _with_outcomes(first, settled, settled.outcomes, suite)
    return replace(baseline, flaky=settled.flaky, disturbed=settled.disturbed)


def _with_companions(tests: Iterable[str], among: Iterable[str], suite: Suite) -> tuple[str, ...]:
    """These tests with all that they may depend on, in a suite whose files are independent.

    That is the rest of their files, or nothing more where the runner isolates each test.
    """
    group_of = str if suite.runner.isolates_tests else suite.runner.file_of
    groups = set(map(group_of, tests))
    return tuple(test for test in among if group_of(test) in groups)


def _tests_that_may_be_needed(suite: Suite, stretch: tuple[str, ...]) -> tuple[str, ...]:
    """The tests that come before these consecutive ones in the suite, and whose leftovers they may depend on.

    There are none if the user has declared the test files independent.
    """
    if suite.has_independent_files:
        return ()
    everything = suite.collection.tests
    return everything[: everything.index(stretch[0])]


def require_a_passing_test(baseline: Baseline) -> None:
    """Raises if no test passes, since nothing could then be caught. The error quotes the first failure."""
    outcomes = baseline.outcomes.values()
    if any(outcome.status is Status.PASSED for outcome in outcomes):
        return
    message = "no test passes, with every pass on"
    if baseline.disturbed:
        message += ", though some do without passcov"
    if failures := [outcome for outcome in outcomes if outcome.failed]:
        message += f"; {failures[0].test} fails with {failures[0].message}"
    raise NoPassingTestError(message)


def _doubted(baseline: Baseline) -> dict[str, Outcome]:
    """The tests and files that passcov itself may have turned red, or made to skip."""
    outcomes = (*baseline.files, *baseline.outcomes.values())
    return {outcome.test: outcome for outcome in outcomes if outcome.failed or outcome.skipped_itself}


def _against_plain_run(first: Baseline, alone: Trial, suite: Suite) -> Watching:
    """Finds the tests that passcov disturbs, and wins them back by watching them less closely.

    `alone` is the trial of the whole baseline in one process. It runs again, which tells those tests from flaky ones.
    The ones that no lighter watch wins back are the baseline's `disturbed`.
    """
    plain = replace(alone, watch=False, watch_level=WatchLevel.PLAIN)
    better = yield from _better_without_passcov(first, plain, suite)
    if not better:
        return first
    baseline = yield alone
    skipped_at_first = {test for test, outcome in first.outcomes.items() if outcome.skipped_itself}
    flaky = (first.red ^ baseline.red) - skipped_at_first
    baseline = replace(baseline, flaky=flaky)
    pass_without_passcov = {test for test, status in better.items() if status is Status.PASSED}
    disturbed = pass_without_passcov.intersection(_doubted(baseline)) - flaky
    for watch_level in (WatchLevel.STRUCTURE, WatchLevel.CALLS, WatchLevel.UNTUNED):
        if not any(map(is_test, disturbed)):
            break
        last = max(baseline.position[test] for test in disturbed if is_test(test))
        lighter = yield replace(alone, tests=tuple(baseline.outcomes)[: last + 1], watch_level=watch_level)
        if won_back := disturbed.intersection(lighter.outcomes).difference(_doubted(lighter)):
            baseline = _with_outcomes(baseline, lighter, won_back, suite)
            disturbed -= won_back
    endings = {test: outcome for test, outcome in _doubted(baseline).items() if test in disturbed}
    return replace(baseline, disturbed=endings)


def _better_without_passcov(
    first: Baseline, plain: Trial, suite: Suite
) -> Generator[Trial, Baseline, dict[str, Status]]:
    """Finds which of the tests and files that failed or skipped in the `first` baseline do better without passcov.

    `plain` is the trial without probes. A test does better if it passes there, or at least does not skip, and is given
    with its status there. They run by themselves, and only if one then ends differently, after all those before them.
    """
    doubted = _doubted(first)
    tests = _tests_to_run_plainly(first, suite)
    # Where only files are in doubt, any one test gets them collected.
    run = yield replace(plain, tests=tests or tuple(first.outcomes)[:1])
    if tests and not _end_alike(doubted.values(), run):
        with_all_earlier = tuple(first.outcomes)[: first.position[tests[-1]] + 1]
        if with_all_earlier != tests:
            run = yield replace(plain, tests=with_all_earlier)
    better = {name: Status.PASSED for name in doubted if not is_test(name) and name not in run.red}
    for test in doubted.keys() & run.outcomes.keys():
        outcome = run.outcomes[test]
        if outcome.status is Status.PASSED or (outcome.failed and not doubted[test].failed):
            better[test] = outcome.status
    return better


def _tests_to_run_plainly(first: Baseline, suite: Suite) -> tuple[str, ...]:
    """The tests to run without probes, to see whether passcov is why they failed or skipped in the baseline.

    One that a second process took over may have missed an earlier test, so it brings its whole file.
    """
    doubted, file_of = _doubted(first), suite.runner.file_of
    split_files: set[str] = set()
    if first.was_split:
        split_files = {file_of(test) for test in doubted if test not in first.opening}
    return tuple(test for test in first.outcomes if test in doubted or file_of(test) in split_files)


def _end_alike(outcomes: Iterable[Outcome], other: Baseline) -> bool:
    """Whether each of these tests fails or skips in the other baseline too, with the same message."""
    endings = {test: (outcome.status, outcome.message) for test, outcome in _doubted(other).items()}
    return all(endings.get(o.test) == (o.status, o.message) for o in outcomes if is_test(o.test))


def _with_outcomes(baseline: Baseline, other: Baseline, tests: Collection[str], suite: Suite) -> Baseline:
    """The baseline, with the outcomes of these tests taken from `other`, in which they were run again.

    The result is no longer one run in one process, so it loses its `opening` and can stand in for no control.
    """
    outcomes = {test: other.outcomes[test] if test in tests else own for test, own in baseline.outcomes.items()}
    notes = (*baseline.notes, *other.notes)
    return replace(
        baseline,
        outcomes=outcomes,
        notes=notes,
        noops=learn_noops(suite.catalog, notes),
        lines=baseline.lines | other.lines,
        opening=(),
        watch_level=other.watch_level,
    )
