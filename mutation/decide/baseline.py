"""What the baseline's trials add up to, and when the suite must be watched again."""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import TypeVar

from ..model.baseline import Baseline
from ..model.notes import Launched, Note, Opened, Sample
from ..model.outcome import Outcome, SideEffect, Status
from ..model.result import Example
from ..model.suite import Suite
from ..model.trial import Concurrency, Purpose, Trial, TrialRun, WatchLevel, is_test
from ..support.errors import NoPassingTestError
from ..support.text import without_colours
from .noop import learn_noops

_WORTH_SPLITTING_SECONDS = 0.4
_LEAST_TEST_SECONDS = 0.001  # what a runner takes for a test that does nothing
_CREDITED_TO_TESTS = ~(SideEffect.SHARES | SideEffect.SOURCE_READ_UNSEEN)  # of what happens at import

# It yields trials, is sent the baseline that each adds up to, and returns the one to go by.
Watching = Generator[Trial, Baseline, Baseline]
NoteOfTest = TypeVar("NoteOfTest", Sample, Launched, Opened)


# Which trials make a baseline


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
    if tests != tuple(first.outcomes) or first.cost(tests[end:]) < _WORTH_SPLITTING_SECONDS:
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


# Sharing one trial among the jobs


def forbids_splitting(outcome: Outcome, has_independent_files: bool = False) -> bool:
    """Whether this outcome shows that the tests may need each other, or cannot run side by side."""
    return (outcome.failed and not has_independent_files) or SideEffect.SHARES in outcome.side_effects


def gain_by_splitting(count: int, done: Collection[Outcome], elapsed: float) -> float:
    """Estimates whether to share a running baseline trial of `count` tests with a second process.

    It gives the seconds that the trial has left, by the tests `done` in `elapsed`, or 0 where that would not pay.
    """
    waiting = count - len(done) - 1  # one is running
    if waiting <= 0:
        return 0.0
    if elapsed < _WORTH_SPLITTING_SECONDS / 2:  # too early to tell the pace
        left = _LEAST_TEST_SECONDS * (waiting + 1)
    else:
        set_up = max((outcome.shared_seconds for outcome in done), default=0.0)
        pace = (elapsed - set_up) / (len(done) + 1)
        left = pace * waiting - 2 * set_up  # a second process sets the shared fixtures up again
    return left if left > _WORTH_SPLITTING_SECONDS else 0.0


def lost_in_fork(run: TrialRun) -> str | None:
    """The test that ended a watched fork, perhaps only because it is one. None if the run did not end so."""
    if not run.tests or not run.trial.watch or run.trial.fresh:
        return None
    last = run.tests[-1]
    return last if run.outcomes[last].ended_process else None


# What the trials add up to


def baseline_of(suite: Suite, runs: Sequence[TrialRun]) -> Baseline:
    """Joins the runs of a baseline into one. Where a test ran twice, the first of the runs counts."""
    collection = suite.collection
    ran: dict[str, Outcome] = {}
    for run in reversed(runs):
        ran.update(run.outcomes)
    outcomes = _credited_outcomes(ran, suite)
    watch_level = max((run.trial.watch_level for run in runs), default=WatchLevel.TEXT)
    files = collection.files
    if watch_level is WatchLevel.PLAIN:  # the suite's own collection had probes, and this one had none
        files = tuple(outcome for name, outcome in ran.items() if not is_test(name))
    notes = _lasting_notes(collection.notes, runs)
    lines = collection.lines.union(*(run.lines for run in runs))
    return Baseline(
        outcomes,
        files,
        notes,
        noops=learn_noops(suite.catalog, notes),
        examples=smallest(_examples(runs)),
        lines=lines,
        peak_memory=max((run.peak_memory for run in runs), default=0),
        opening=_opening(runs, collection.tests),
        in_sharing_files=_in_sharing_files(outcomes.values(), suite),
        watch_level=watch_level,
        programs=_programs(runs),
        opened=_opened(runs),
    )


def _credited_outcomes(ran: dict[str, Outcome], suite: Suite) -> dict[str, Outcome]:
    """The tests' outcomes in the suite's order, each credited with the work that was done for it beforehand."""
    at_import = [file for file in suite.collection.files if file.events or file.side_effects & _CREDITED_TO_TESTS]
    outcomes = {}
    for test in suite.collection.tests:
        if test in ran:
            outcome = _with_pool(ran[test], suite.pool_seconds)
            outcomes[test] = _with_imports(outcome, suite.runner.file_of(test), at_import)
    return outcomes


def _with_pool(outcome: Outcome, pool_seconds: float) -> Outcome:
    """Counts a pool of processes that an earlier test started as a shared fixture, which a trial must set up again."""
    if SideEffect.USES_CHILD in outcome.side_effects and SideEffect.SPAWNS not in outcome.side_effects:
        return replace(outcome, shared_seconds=outcome.shared_seconds + pool_seconds)
    return outcome


def _with_imports(outcome: Outcome, own_file: str, files: Sequence[Outcome]) -> Outcome:
    """Credits a test with what ran when its file, or a conftest above it, was imported."""
    for file in files:
        if file.test in ("", ".", own_file) or outcome.test.startswith(file.test + "/"):
            events = {name: outcome.events.get(name, 0) | bits for name, bits in file.events.items()}
            side_effects = outcome.side_effects | (file.side_effects & _CREDITED_TO_TESTS)
            outcome = replace(outcome, events={**outcome.events, **events}, side_effects=side_effects)
    return outcome


def _lasting_notes(of_collection: Iterable[Note], runs: Sequence[TrialRun]) -> tuple[Note, ...]:
    """The probes' notes that the baseline keeps, such as what each pass returned.

    Those that name a test by its position are left out, as that means nothing outside their run.
    """
    notes = list(of_collection)
    for run in runs:
        notes += run.notes
    return tuple(note for note in notes if not isinstance(note, Sample | Launched | Opened))


def _opening(runs: Sequence[TrialRun], suites_tests: tuple[str, ...]) -> tuple[str, ...]:
    """The tests of the first run, if that began the suite in a new process.

    A control that is the start of those tests has in effect run already, and needs no trial.
    """
    if runs and runs[0].trial.fresh and runs[0].tests[:1] == suites_tests[:1]:
        return runs[0].tests
    return ()


def _in_sharing_files(outcomes: Collection[Outcome], suite: Suite) -> frozenset[str]:
    """The tests of the files in which any test uses a fixed path or port.

    Whole files count, since a test that only reads what its neighbour wrote is not noticed.
    """
    file_of = suite.runner.file_of
    sharing = {file_of(outcome.test) for outcome in outcomes if SideEffect.SHARES in outcome.side_effects}
    return frozenset(outcome.test for outcome in outcomes if file_of(outcome.test) in sharing)


def _notes_of_tests(runs: Sequence[TrialRun], kind: type[NoteOfTest]) -> Iterator[tuple[str, NoteOfTest]]:
    """The notes of this kind, each with the test during which it was made."""
    for run in runs:
        for note in run.notes:
            if isinstance(note, kind) and note.position < len(run.tests):
                yield run.tests[note.position], note


def _programs(runs: Sequence[TrialRun]) -> dict[str, frozenset[str]]:
    """The programs that each test started."""
    programs: dict[str, frozenset[str]] = {}
    for test, launched in _notes_of_tests(runs, Launched):
        programs[test] = launched.programs.union(programs.get(test, ()))
    return programs


def _opened(runs: Sequence[TrialRun]) -> dict[str, list[Opened]]:
    """The data files that each test opened."""
    opened: dict[str, list[Opened]] = defaultdict(list)
    for test, note in _notes_of_tests(runs, Opened):
        opened[test].append(note)
    return dict(opened)


def _examples(runs: Sequence[TrialRun]) -> Iterator[tuple[str, Example]]:
    """Each sampled firing, with the name of its pass."""
    for test, sample in _notes_of_tests(runs, Sample):
        yield sample.pass_name, Example(test, without_colours(sample.before), without_colours(sample.after))


def smallest(examples: Iterable[tuple[str, Example]]) -> dict[str, Example]:
    """Chooses the shortest example for each pass, from pairs of a pass's name and an example."""

    def size(named: tuple[str, Example]) -> tuple[int, str]:
        _, example = named
        return len(example.before) + len(example.after), example.test

    return dict(sorted(examples, key=size, reverse=True))  # of two with one name, the later stays
