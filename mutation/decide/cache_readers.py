"""Finds the tests that use what a pass did in an earlier test, and so can catch it without calling it.

The all-off trial finds most of them. But one uncaught pass can hide the loss of another there, and finer mutants take
no part in it. Running the suite for each such mutant would cost too much, so it runs once backwards: a test that used
to read a cached result then computes it, and one that was handed a result fails.
"""

from collections.abc import Collection, Mapping

from ..model.enums import pass_of
from ..model.knowledge import Evidence, Knowledge
from ..model.outcome import Event
from ..model.trial import Priority, Purpose, Trial, TrialRun
from ..ways import way_of
from .groups import can_be_switched
from .plan import FORK_SECONDS, Batch

_CHEAP_SECONDS = 1.0  # for all of the mutants together
_ACTS = Event.FIRED | Event.BLIND  # it fired, or may have


def open_to_readers(evidence: Mapping[str, Evidence], known: Knowledge) -> list[str]:
    """The uncaught mutants that a test could still catch by reading a result that an earlier test has cached.

    Those are left out for which the run of the suite with all uncaught passes off has already ruled that out.
    """
    if known.suite.runner.isolates_tests and not known.suite.hidden:
        return []
    uncaught = [name for name, shown in evidence.items() if not shown.catchers(known)]
    unfinished = [name for name in uncaught if _has_untried_tests(evidence[name], known)]
    return [name for name in unfinished if _may_be_masked(name, uncaught, known)]


def _has_untried_tests(evidence: Evidence, known: Knowledge) -> bool:
    """Whether some test has not run with this mutant alone, and comes after one in which it acts."""
    watch = way_of(known.suite.catalog.pass_of(evidence.mutant)).watch
    if not watch.sees_calls or not can_be_switched(evidence, known):
        return False
    later = filter(known.is_usable, _from_first_firing(evidence.mutant, known))
    return not evidence.tried.issuperset(later)


def _may_be_masked(mutant: str, uncaught: Collection[str], known: Knowledge) -> bool:
    """Whether the suite can have passed with all uncaught passes off at once, although this mutant alone fails a test.

    That is so if it took no part in that trial, or if another pass that was off there could hide its effect.
    """
    baseline, mutant_named = known.baseline, known.suite.catalog.mutant_named
    kind, own_pass = mutant_named[mutant].kind, pass_of(mutant)
    if not kind.removes_pass:  # it was not in that trial
        return True
    acts_in = set(baseline.tests_where(mutant, _ACTS))
    # The trial had the whole pass off in place of its `unwired`, which makes a difference where a test calls it itself.
    was_covered_by_off = kind.is_like_off_in_pipelines and own_pass in uncaught
    if was_covered_by_off and not acts_in.isdisjoint(baseline.tests_where(own_pass, Event.DIRECT)):
        return True
    off_with_it = [name for name in uncaught if pass_of(name) != own_pass and mutant_named[name].kind.removes_pass]
    return any(not acts_in.isdisjoint(baseline.tests_where(name, Event.REACHED)) for name in off_with_it)


def _from_first_firing(mutant: str, known: Knowledge) -> Batch:
    """The suite from the first test in which the mutant acts. No earlier test can read its work."""
    baseline = known.baseline
    acts_in = baseline.tests_where(mutant, _ACTS)
    if not acts_in:
        return ()
    start = baseline.position[acts_in[0]]
    return tuple(test for test in baseline.runnable if baseline.position[test] >= start)


def whole_suite_is_cheaper(mutants: Collection[str], known: Knowledge) -> bool:
    """Whether to simply run the suite with each mutant, in place of first finding which tests read cached results."""
    return len(mutants) == 1 or _is_cheap([known.baseline.runnable] * len(mutants), known)


def backwards_trial(mutants: Collection[str], known: Knowledge) -> Trial:
    """The trial that watches the suite in reverse, to show which tests read a pass's results from a cache.

    Such a test now comes first, and so has to call the pass itself. It goes as far back as any of the mutants fires.
    """
    tests = max((_from_first_firing(mutant, known) for mutant in mutants), key=len)
    unwatched = frozenset(known.suite.catalog.pass_named.keys() - map(pass_of, mutants))
    return Trial(Purpose.SIGHT, tests[::-1], watch=True, unwatched=unwatched, priority=Priority.LONG_RUN)


def trials_for_readers(
    mutants: Collection[str], backwards: Collection[TrialRun], known: Knowledge
) -> dict[str, list[Batch]]:
    """Plans, for each mutant, the trials of those tests that may read its results from earlier tests.

    `backwards` are the runs of the suite in reverse. A mutant that fires in other tests there is cached, and gets the
    whole suite. Any other gets the later tests that failed in reverse, and the rest of its files if that is cheap.
    """
    baseline = known.baseline
    outcomes = {test: run.outcomes[test] for run in backwards for test in run.tests}
    passing = {test for run in backwards for test in run.tests if run.passes(test)}
    need_earlier_tests = {test for test in outcomes if test not in passing and known.is_usable(test)}
    trials: dict[str, list[Batch]] = {}
    not_cached = []
    for mutant in mutants:
        acts_backwards = {test for test, outcome in outcomes.items() if outcome.saw(mutant, _ACTS)}
        acts_forwards = set(baseline.tests_where(mutant, _ACTS))
        # In a baseline that the jobs shared, the last reader may have computed the result too. All that shows then is
        # that the first test no longer does.
        if acts_backwards - acts_forwards or (acts_forwards & passing) - acts_backwards:
            # Its results are cached, and of the readers of one result, only the last has shown itself.
            trials[mutant] = [baseline.runnable]
            continue
        not_cached.append(mutant)
        readers = need_earlier_tests.intersection(_from_first_firing(mutant, known))
        trials[mutant] = [baseline.in_order(readers)] if readers else []
    for mutant, batch in _affordable_own_files(not_cached, known).items():
        trials[mutant].append(batch)
    return trials


def _affordable_own_files(mutants: Collection[str], known: Knowledge) -> dict[str, Batch]:
    """The rest of the files in which each mutant acts, for as many of the mutants as that is cheap.

    A test that checks whatever earlier ones have collected passes backwards too, and is likely in their file.
    """
    rest_of = {mutant: _rest_of_own_files(mutant, known) for mutant in mutants}
    chosen: dict[str, Batch] = {}
    for mutant in sorted(mutants, key=lambda name: known.baseline.cost(rest_of[name])):
        if not _is_cheap([*chosen.values(), rest_of[mutant]], known):
            break
        chosen[mutant] = rest_of[mutant]
    return chosen


def _rest_of_own_files(mutant: str, known: Knowledge) -> Batch:
    """The tests from the mutant's first firing on, of those files in which it acts."""
    file_of = known.suite.runner.file_of
    files = set(map(file_of, known.baseline.tests_where(mutant, _ACTS)))
    return tuple(test for test in _from_first_firing(mutant, known) if file_of(test) in files)


def _is_cheap(trials: Collection[Batch], known: Knowledge) -> bool:
    return sum(FORK_SECONDS + known.baseline.cost(tests) for tests in trials) < _CHEAP_SECONDS
