"""What the baseline adds up to, and when it is taken again."""

from dataclasses import replace

import pytest
from shorthands import FIRES, IDLE, A, B, C, conduct, failed, in_turn, known_from, passed, run_of, with_collection
from simulation import suite_of

from passcov.decide.baseline import whole_suite
from passcov.decide.baseline_runs import baseline_of
from passcov.decide.baseline_splitting import forbids_splitting, gain_by_splitting, lost_in_fork
from passcov.model.baseline import Baseline
from passcov.model.enums import How
from passcov.model.noop import FALSE, Field
from passcov.model.notes import Returned, Sample
from passcov.model.outcome import SideEffect, Status
from passcov.model.result import Example
from passcov.model.trial import Concurrency, Purpose, Trial, WatchLevel
from passcov.runners import RUNNERS
from passcov.support.errors import NoAnswerError

SUITE = suite_of("p", [A, B, C])
ALONE = Trial(Purpose.BASELINE, (A, B, C), watch=True, fresh=True, concurrency=Concurrency.EXCLUSIVE)
STRUCTURE, CALLS, UNTUNED = (replace(ALONE, tests=(A,), watch_level=level) for level in list(WatchLevel)[1:4])


def baseline(*red, tests=(A, B, C), events=True, how=How.ASSERTION, **fields):
    seen = {"p": IDLE} if events else {}
    return Baseline({test: failed(test, how, **seen) if test in red else passed(test) for test in tests}, **fields)


def plain(*tests):
    return replace(ALONE, tests=tests, watch=False, watch_level=WatchLevel.PLAIN)


@pytest.mark.parametrize(
    ("suite", "may_split", "concurrency"),
    [
        (SUITE, True, Concurrency.SHARED),
        (SUITE, False, Concurrency.EXCLUSIVE),
        (replace(SUITE, runner=RUNNERS["command"]), True, Concurrency.EXCLUSIVE),
        (replace(SUITE, collection=replace(SUITE.collection, forkable=False)), True, Concurrency.EXCLUSIVE),
    ],
)
def test_a_green_suite_runs_once_and_is_split_only_where_forks_can_take_over(suite, may_split, concurrency):
    green = baseline()
    assert conduct(whole_suite(suite, may_split), in_turn(green)) == (green, [replace(ALONE, concurrency=concurrency)])


def test_a_test_that_fails_only_in_a_split_run_is_neither_red_nor_flaky():
    found, trials = conduct(whole_suite(SUITE, True), in_turn(baseline(B, was_split=True), baseline()))
    assert (found.red, found.flaky, trials[1:]) == (set(), set(), [ALONE])


def test_a_red_test_of_the_first_process_that_fails_alone_too_repeats_no_earlier_test():
    split, alone = baseline(B, was_split=True, opening=(A, B)), baseline(B, tests=[B])
    found, trials = conduct(whole_suite(SUITE, True), in_turn(split, alone, alone))
    assert (found.red, trials[1:]) == ({B}, [replace(ALONE, tests=(B,)), plain(B)])


def test_a_red_test_of_the_first_process_that_passes_alone_gets_the_suite_in_one_piece():
    split = baseline(B, was_split=True, opening=(A, B))
    found, trials = conduct(whole_suite(SUITE, True), in_turn(split, baseline(tests=[B]), baseline()))
    assert (found.red, found.flaky, trials[2:]) == (set(), set(), [ALONE])


def test_the_slow_tests_behind_the_last_red_one_do_not_run_again():
    split = Baseline({A: passed(A), B: failed(B), C: passed(C, seconds=60)}, was_split=True)
    found, trials = conduct(whole_suite(SUITE, True), in_turn(split, baseline(tests=[A, B], opening=(A, B))))
    assert trials[1:] == [replace(ALONE, tests=(A, B))]
    assert (found.red, list(found.outcomes), found.opening) == (set(), [A, B, C], (A, B))


def test_a_test_that_fails_in_the_same_way_without_passcov_is_red():
    found, trials = conduct(whole_suite(SUITE, False), in_turn(baseline(B), baseline(B, tests=[B])))
    assert (found.red, trials) == ({B}, [ALONE, plain(B)])


def test_a_test_that_passes_only_alone_stays_red():
    answers = in_turn(baseline(B), baseline(tests=[B]), baseline(B, tests=[A, B]))
    found, trials = conduct(whole_suite(SUITE, False), answers)
    assert (found.red, found.flaky, trials) == ({B}, set(), [ALONE, plain(B), plain(A, B)])


def test_a_test_that_is_red_in_one_baseline_of_two_is_flaky():
    answers = in_turn(baseline(A, B), baseline(A, tests=[A, B]), baseline(A, C))
    found, trials = conduct(whole_suite(SUITE, False), answers)
    assert (found.red, found.flaky, trials) == ({A}, {B, C}, [ALONE, plain(A, B), ALONE])


def disturbed_below(watch_level, outcome):
    """A suite whose first test ends like this unless passcov does that little."""

    def answer(trial):
        outcomes = {
            test: outcome if test == A and trial.watch_level < watch_level else passed(test) for test in trial.tests
        }
        return Baseline(outcomes, watch_level=trial.watch_level)

    return answer


SKIPS = replace(passed(A, status=Status.SKIPPED), skipped_itself=True)


@pytest.mark.parametrize("outcome", [failed(A), SKIPS])
@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_test_that_passcov_disturbs_is_watched_ever_more_lightly(steps, outcome):
    found, trials = conduct(whole_suite(SUITE, False), disturbed_below(steps, outcome))
    assert trials == [ALONE, plain(A), ALONE, *[STRUCTURE, CALLS, UNTUNED][:steps]]
    assert (found.outcomes[A], found.watch_level, found.unusable) == (passed(A), steps, set())


@pytest.mark.parametrize("outcome", [failed(A, message="x"), SKIPS])
def test_a_test_that_passes_only_without_passcov_is_not_red(outcome):
    found, _ = conduct(whole_suite(SUITE, False), disturbed_below(WatchLevel.PLAIN, outcome))
    assert (found.red, found.disturbed, found.unusable) == (set(), {A: outcome}, {A})


@pytest.mark.parametrize(
    ("suite", "repeated"),
    [
        (replace(SUITE, runner=RUNNERS["lit"]), {A}),
        (replace(SUITE, config=replace(SUITE.config, independent_files=True)), {A, B}),
    ],
    ids=["isolated tests", "independent files"],
)
def test_a_disturbed_test_repeats_only_the_tests_that_it_may_need(suite, repeated):
    found, trials = conduct(whole_suite(suite, False), disturbed_below(WatchLevel.PLAIN, failed(A)))
    assert {test for trial in trials[1:] for test in trial.tests} == repeated
    assert (list(found.outcomes), found.disturbed) == ([A, B, C], {A: failed(A)})


def test_a_skip_by_a_marker_is_not_doubted():
    marked = Baseline({A: passed(A, status=Status.SKIPPED), B: passed(B)})
    assert conduct(whole_suite(SUITE, False), in_turn(marked)) == (marked, [ALONE])


def test_a_suite_in_which_nothing_passes_gives_no_answer():
    red = Baseline({A: failed(A, How.CRASH, "a reason")})
    with pytest.raises(NoAnswerError, match=f"^no test passes, with every pass on; {A} fails with a reason$"):
        conduct(whole_suite(SUITE, False), lambda _: red)
    with pytest.raises(NoAnswerError, match=r"every pass on$"):
        conduct(whole_suite(SUITE, False), lambda _: Baseline())


@pytest.mark.parametrize(
    ("count", "done", "elapsed", "gain"),
    [
        (10, [passed(A)], 1.0, 4.0),
        (10, [passed(A, shared=0.5)], 1.0, 1.0),
        (3, [passed(A)], 10.0, 5.0),
        (2, [passed(A)], 10.0, 0.0),
        (3, [passed(A)], 0.8, 0.0),
        (4, [], 0.2, 0.6),
        (100, [passed(A)], 0.19, 0.0),
        (1001, [passed(A)], 0.1, 1.0),
    ],
)
def test_a_split_pays_where_much_is_left_beyond_the_set_up(count, done, elapsed, gain):
    assert gain_by_splitting(count, done, elapsed) == pytest.approx(gain)


def test_a_failure_or_a_fixed_path_ends_the_splitting():
    outcomes = passed(A), failed(A), passed(A, does=SideEffect.SHARES)
    assert list(map(forbids_splitting, outcomes)) == [False, True, True]


def test_only_a_test_that_ends_a_watched_fork_is_lost():
    crash = passed(A), passed(C), failed(B, How.CRASH)
    runs = run_of(*crash, watch=True), run_of(*crash, watch=True, fresh=True), run_of(*crash), run_of(watch=True)
    assert list(map(lost_in_fork, [*runs, run_of(failed(B), watch=True)])) == [B, None, None, None, None]


def test_runs_join_in_the_suites_order_and_the_first_counts():
    notes = Sample("p", 1, "long", "er"), Returned("p", "p", Field(FALSE), idle=True), Sample("p", 2, "", "")
    first = replace(run_of(passed(A), passed(B, 2.0), fresh=True, notes=notes), lines={("f", 1)}, peak_memory=5)
    second = replace(run_of(passed(C), passed(B, 3.0), notes=(Sample("p", 0, "a", "b"),)), peak_memory=7)
    suite = replace(SUITE, collection=replace(SUITE.collection, lines=frozenset({("f", 2)})))
    joined = baseline_of(suite, [first, second])
    assert [(test, outcome.seconds) for test, outcome in joined.outcomes.items()] == [(A, 0.01), (B, 2.0), (C, 0.01)]
    assert (joined.opening, joined.lines, joined.peak_memory) == ((A, B), {("f", 1), ("f", 2)}, 7)
    assert (joined.examples, joined.notes, joined.noops["p", "p"].shape) == (
        {"p": Example(C, "a", "b")},
        notes[1:2],
        FALSE,
    )
    assert joined.watch_level is WatchLevel.TEXT
    assert baseline_of(suite, [first, run_of(watch_level=WatchLevel.CALLS)]).watch_level is WatchLevel.CALLS
    assert (baseline_of(suite, [second]).opening, baseline_of(suite, []).peak_memory) == ((), 0)
    assert baseline_of(suite, [run_of(passed(B), fresh=True)]).opening == ()


def test_a_test_is_credited_with_what_ran_when_its_file_or_a_conftest_above_it_was_imported():
    inside = "sub/c.py::test"
    files = passed("a.py", p=FIRES, does=SideEffect.SHARES), passed("sub", q=IDLE), passed("", does=SideEffect.SPAWNS)
    known = known_from(passed(A, p=IDLE, q=IDLE), passed(C), passed(inside), files=files)
    events = {test: outcome.events for test, outcome in known.baseline.outcomes.items()}
    assert events == {A: {"p": FIRES, "q": IDLE}, C: {}, inside: {"q": IDLE}}
    assert (known.baseline.spawners, known.baseline.sharers, known.baseline.files) == ({A, C, inside}, set(), files)
    assert with_collection(known, files=files).suite.acts_at_import(["p"])


def test_a_pool_that_another_test_started_counts_as_a_shared_fixture():
    uses, starts = SideEffect.USES_CHILD, SideEffect.USES_CHILD | SideEffect.SPAWNS
    known = known_from(passed(A, does=starts), passed(B, shared=0.25, does=uses), passed(C))
    assert [outcome.shared_seconds for outcome in known.baseline.outcomes.values()] == [0.0, 1.25, 0.0]
