"""What the baseline's trials add up to, and when the suite must be watched again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.result import Example
from ..model.suite import Suite
from ..model.trial import (
    Concurrency,
    Launched,
    Opened,
    Outcome,
    Purpose,
    Sample,
    SideEffect,
    Status,
    Trial,
    TrialRun,
    WatchLevel,
    is_test,
)
from ..support.errors import NoPassingTestError
from .noop import learn_noops

_WORTH_SPLITTING_SECONDS = 0.4
_LEAST_TEST_SECONDS = 0.001  # what a runner takes for a test that does nothing
_CREDITED_TO_TESTS = ~(SideEffect.SHARES | SideEffect.SOURCE_READ_UNSEEN)  # of what happens at import


def whole_suite(
    suite: Suite, may_split: bool, unwatched: frozenset[str] = frozenset()
) -> Generator[Trial, Baseline, Baseline]:
    """Yields trials, is sent what each adds up to, and returns the baseline to go by."""
    baseline = yield from stretch_of_suite(suite, suite.collection.tests, may_split, unwatched)
    require_a_passing_test(baseline)
    return baseline


def stretch_of_suite(
    suite: Suite, tests: tuple[str, ...], may_split: bool, unwatched: frozenset[str] = frozenset()
) -> Generator[Trial, Baseline, Baseline]:
    """A test may be red only for want of an earlier one, so then all of those run too."""
    everything = suite.collection.tests
    earlier = everything[: everything.index(tests[0])] if tests and not suite.has_independent_files else ()
    alone = Trial(Purpose.BASELINE, tests, watch=True, fresh=True, concurrency=Concurrency.EXCLUSIVE)
    alone = replace(alone, unwatched=unwatched)
    may_split = may_split and suite.collection.forkable and not suite.runner.runs_tests_together
    baseline = yield replace(alone, concurrency=Concurrency.SHARED) if may_split else alone
    red_files = set(map(suite.runner.file_of, baseline.red.intersection(baseline.outcomes)))
    if red_files and baseline.was_split and suite.has_independent_files:
        again = yield replace(alone, tests=tuple(test for test in tests if suite.runner.file_of(test) in red_files))
        baseline = _with_outcomes(baseline, again, again.outcomes)
        baseline = replace(baseline, noops=learn_noops(suite.catalog, baseline.notes))
    elif red_files and (baseline.was_split or earlier):
        baseline = yield (alone := replace(alone, tests=earlier + tests))
    if _doubted(baseline):
        baseline = yield from _against_plain_run(baseline, alone, suite.runner.file_of)
    return (
        baseline
        if baseline.watch_level is WatchLevel.TEXT
        else replace(baseline, noops=learn_noops(suite.catalog, baseline.notes))
    )


def require_a_passing_test(baseline: Baseline) -> None:
    if not any(outcome.status is Status.PASSED for outcome in baseline.outcomes.values()):
        first = next((f"; {o.test} fails with {o.message}" for o in baseline.outcomes.values() if o.failed), "")
        blame = ", though some do without passcov" if baseline.disturbed else ""
        raise NoPassingTestError(f"no test passes, with every pass on{blame}{first}")


def _doubted(baseline: Baseline) -> dict[str, Outcome]:
    """What passcov itself may have turned red, or made to skip."""
    outcomes = (*baseline.files, *baseline.outcomes.values())
    return {outcome.test: outcome for outcome in outcomes if outcome.failed or outcome.skipped_itself}


def _against_plain_run(
    first: Baseline, alone: Trial, file_of: Callable[[str], str]
) -> Generator[Trial, Baseline, Baseline]:
    better = yield from _better_plainly(first, replace(alone, watch=False, watch_level=WatchLevel.PLAIN), file_of)
    if not better:
        return first
    baseline = yield alone
    flaky = (first.red ^ baseline.red) - {test for test, o in first.outcomes.items() if o.skipped_itself}
    baseline = replace(baseline, flaky=flaky)
    ours = {test for test, status in better.items() if status is Status.PASSED} & _doubted(baseline).keys() - flaky
    for watch_level in (WatchLevel.STRUCTURE, WatchLevel.CALLS, WatchLevel.UNTUNED):
        if any(map(is_test, ours)):
            lighter = yield replace(alone, watch_level=watch_level)
            if recovered := ours.intersection(lighter.outcomes) - _doubted(lighter).keys():
                baseline, ours = _with_outcomes(baseline, lighter, recovered), ours - recovered
    endings = {test: outcome for test, outcome in _doubted(baseline).items() if test in ours}
    return replace(
        baseline, disturbed={t: f"it fails with {o.message}" if o.failed else "it skips" for t, o in endings.items()}
    )


def _better_plainly(
    first: Baseline, plain: Trial, file_of: Callable[[str], str]
) -> Generator[Trial, Baseline, dict[str, Status]]:
    """The doubted tests that pass without passcov, or at least run there, and how they end.

    They run by themselves, and only if one then ends differently, after all those before them.
    """
    doubted = _doubted(first)
    # A test that was taken over by a fork may have skipped for want of an earlier one.
    split_files = {file_of(test) for test in doubted if first.was_split and test not in first.opening}
    tests = [test for test in first.outcomes if test in doubted or file_of(test) in split_files]
    run = yield replace(plain, tests=tuple(tests or list(first.outcomes)[:1]))
    endings = {test: (outcome.status, outcome.message) for test, outcome in _doubted(run).items()}
    if tests and any(endings.get(test) != (o.status, o.message) for test, o in doubted.items() if is_test(test)):
        sequence = tuple(first.outcomes)[: first.position[tests[-1]] + 1]
        run = (yield replace(plain, tests=sequence)) if list(sequence) != tests else run
    collected = {name: Status.PASSED for name in doubted if not is_test(name) and name not in run.red}
    return collected | {
        test: outcome.status
        for test, outcome in run.outcomes.items()
        if test in doubted and (outcome.status is Status.PASSED or (outcome.failed and not doubted[test].failed))
    }


def _with_outcomes(baseline: Baseline, lighter: Baseline, tests: Collection[str]) -> Baseline:
    return replace(
        baseline,
        outcomes={test: lighter.outcomes[test] if test in tests else o for test, o in baseline.outcomes.items()},
        notes=(*baseline.notes, *lighter.notes),
        lines=baseline.lines | lighter.lines,
        opening=(),
        watch_level=lighter.watch_level,
    )


def forbids_splitting(outcome: Outcome, has_independent_files: bool = False) -> bool:
    return (outcome.failed and not has_independent_files) or SideEffect.SHARES in outcome.side_effects


def gain_by_splitting(count: int, done: Collection[Outcome], elapsed: float) -> float:
    """The seconds that a trial of `count` tests has left, or 0 where a second process would not pay."""
    if len(done) + 1 >= count:
        return 0.0
    set_up = max((outcome.shared_seconds for outcome in done), default=0.0)
    if elapsed < _WORTH_SPLITTING_SECONDS / 2:
        left = _LEAST_TEST_SECONDS * (count - len(done))
    else:
        left = (elapsed - set_up) / (len(done) + 1) * (count - len(done) - 1) - 2 * set_up
    return left if left > _WORTH_SPLITTING_SECONDS else 0.0


def lost_in_fork(run: TrialRun) -> str | None:
    """The test that ended a fork, perhaps only because it is one."""
    last = run.tests[-1] if run.tests else None
    return last if last and run.trial.watch and not run.trial.fresh and run.outcomes[last].ended_process else None


def baseline_of(suite: Suite, runs: Sequence[TrialRun]) -> Baseline:
    """Joins the baseline's trials. Where a test ran twice, the first of the runs counts."""
    collection, file_of = suite.collection, suite.runner.file_of
    ran = {test: outcome for run in reversed(runs) for test, outcome in run.outcomes.items()}
    is_plain = any(run.trial.watch_level is WatchLevel.PLAIN for run in runs)
    at_import = [file for file in collection.files if file.events or file.side_effects & _CREDITED_TO_TESTS]
    outcomes = {
        test: _with_imports(_with_pool(ran[test], suite.pool_seconds), file_of(test), at_import)
        for test in collection.tests
        if test in ran
    }
    all_notes = (*collection.notes, *(note for run in runs for note in run.notes))
    notes = tuple(note for note in all_notes if not isinstance(note, Sample | Launched | Opened))
    # Whole files, since a test that only reads what its neighbour wrote is not noticed.
    sharing = {file_of(test) for test, outcome in outcomes.items() if SideEffect.SHARES in outcome.side_effects}
    return Baseline(
        outcomes,
        tuple(o for name, o in ran.items() if not is_test(name)) if is_plain else collection.files,
        notes,
        learn_noops(suite.catalog, notes),
        smallest(_examples(runs)),
        lines=collection.lines.union(*(run.lines for run in runs)),
        peak_memory=max((run.peak_memory for run in runs), default=0),
        opening=next((run.tests for run in runs[:1] if run.trial.fresh and run.tests[:1] == collection.tests[:1]), ()),
        in_sharing_files=frozenset(test for test in outcomes if file_of(test) in sharing),
        watch_level=max((run.trial.watch_level for run in runs), default=WatchLevel.TEXT),
        programs=_programs(runs),
        opened=_opened(runs),
    )


def _with_pool(outcome: Outcome, pool_seconds: float) -> Outcome:
    """A pool that an earlier test started is a shared fixture, which a trial must set up again."""
    if SideEffect.USES_CHILD in outcome.side_effects and SideEffect.SPAWNS not in outcome.side_effects:
        return replace(outcome, shared_seconds=outcome.shared_seconds + pool_seconds)
    return outcome


def _with_imports(outcome: Outcome, own_file: str, files: Sequence[Outcome]) -> Outcome:
    """A test is credited with what ran when its file, or a conftest above it, was imported."""
    for file in files:
        if file.test in ("", ".", own_file) or outcome.test.startswith(file.test + "/"):
            events = {name: outcome.events.get(name, 0) | bits for name, bits in file.events.items()}
            side_effects = outcome.side_effects | (file.side_effects & _CREDITED_TO_TESTS)
            outcome = replace(outcome, events={**outcome.events, **events}, side_effects=side_effects)
    return outcome


def _programs(runs: Sequence[TrialRun]) -> dict[str, frozenset[str]]:
    programs: dict[str, frozenset[str]] = {}
    for run in runs:
        for note in run.notes:
            if isinstance(note, Launched) and note.position < len(run.tests):
                test = run.tests[note.position]
                programs[test] = note.programs.union(programs.get(test, ()))
    return programs


def _opened(runs: Sequence[TrialRun]) -> dict[str, list[Opened]]:
    opened: dict[str, list[Opened]] = defaultdict(list)
    for run in runs:
        for note in run.notes:
            if isinstance(note, Opened) and note.position < len(run.tests):
                opened[run.tests[note.position]].append(note)
    return dict(opened)


def _examples(runs: Sequence[TrialRun]) -> list[tuple[str, Example]]:
    return [
        (note.pass_name, Example(run.tests[note.position], note.before, note.after))
        for run in runs
        for note in run.notes
        if isinstance(note, Sample) and note.position < len(run.tests)
    ]


def smallest(examples: Iterable[tuple[str, Example]]) -> dict[str, Example]:
    """Of each pass."""
    return dict(sorted(examples, key=lambda e: (len(e[1].before) + len(e[1].after), e[1].test), reverse=True))
