"""Limits, and the order in which trials start."""

import math
from dataclasses import replace

import pytest
from shorthands import A, B, C, failed, known_from, passed, run_of, with_collection, with_pass, with_suite

from passcov.decide import limits
from passcov.decide.schedule import Place, Rank, concurrency_of, next_to_start, prepare, rank_of
from passcov.model.enums import How
from passcov.model.outcome import Event, SideEffect
from passcov.model.trial import Concurrency, Limits, Patience, Priority, Purpose, Trial
from passcov.runners import RUNNERS

SHARED, SERIAL, EXCLUSIVE = Concurrency
TESTS = passed(A, 0.1), passed(B, 2.0)
KNOWN = known_from(*TESTS)
MUTATED = Trial(Purpose.SEARCH, (A, B), frozenset("p"))
GB = 2**30


@pytest.mark.parametrize(
    ("trial", "timeout", "seconds"),
    [
        (MUTATED, None, (1.5, 20.5, 20.5)),
        (replace(MUTATED, tests=None), None, (1.5, 20.5, 20.5)),
        (MUTATED, 3, (3, 3, 15)),
        (replace(MUTATED, patience=Patience.GENEROUS), None, (8.5, 27.5, 27.5)),
        (replace(MUTATED, mutants=frozenset()), 3, (10, 10, 22)),
        (replace(MUTATED, patience=Patience.LONG), None, (60, 300, 300)),
        (replace(MUTATED, patience=Patience.LONG), 3, (60, 60, 60)),
        (replace(MUTATED, patience=Patience.LONG), 90, (90, 90, 90)),
        (Trial(Purpose.BASELINE, (A, B)), None, (1800, 1800, 1800)),
        (Trial(Purpose.BASELINE, (A, B)), 3, (60, 60, 60)),
        (Trial(Purpose.BASELINE, (A, B)), 9, (90, 90, 90)),
    ],
)
def test_a_tests_limit_follows_from_its_baseline_or_from_timeout(trial, timeout, seconds):
    given = limits.limits_for(trial, known_from(*TESTS, timeout=timeout))
    assert tuple(map(given.seconds_for, (A, B, "a.py"))) == pytest.approx(seconds)


def test_only_a_watched_fork_may_not_sit_idle():
    options = {"watch": True}, {"watch": True, "fresh": True}, {}
    idle = [limits.limits_for(Trial(Purpose.BASELINE, (A,), **o), KNOWN).idle_seconds for o in options]
    assert idle == [10, math.inf, math.inf]


def test_a_shared_fixture_counts_in_full_only_where_it_may_run_a_pass():
    known = known_from(passed(A, 1.0, shared=5.0), passed(B, 1.0, shared=5.0, p=Event.IN_FIXTURE), passed(C, 0.0))
    assert [limits.time_limit(test, known) for test in (A, B, C, "new.py::test")] == [20.5, 60.5, 0.5, 20.5]
    assert limits.time_limit(A, with_suite(known, runner=RUNNERS["command"])) == 60.5
    assert limits.time_limit(A, known_from()) == 0.5


def test_any_test_may_have_to_start_a_pool():
    assert limits.time_limit(A, known_from(passed(A, 0.1), passed(B, does=SideEffect.SPAWNS))) == 2.5


def test_a_slower_control_raises_the_limit_and_a_timeout_under_the_old_one_was_rushed():
    known = limits.with_times_of(run_of(passed(A, 0.3), passed(B, 1.0), failed(C, seconds=9.0)), KNOWN)
    assert (known.control_seconds, limits.with_times_of(run_of(passed(A, 0.2)), known)) == ({A: 0.3}, known)
    assert limits.with_times_of(run_of(passed(B, 4.0)), known).control_seconds == {A: 0.3, B: 4.0}

    def was_rushed(how, given):
        return limits.was_rushed(failed(A, how), run_of(limits=Limits({A: given})), known)

    assert [was_rushed(How.TIMEOUT, 1.9), was_rushed(How.TIMEOUT, 2.0), was_rushed(How.CRASH, 1.9)] == [
        True,
        False,
        False,
    ]


def test_memory_and_the_limits_of_the_other_commands():
    plain, set_ = KNOWN.suite.config, replace(KNOWN.suite.config, memory=7, timeout=2)
    known = replace(KNOWN, baseline=replace(KNOWN.baseline, peak_memory=100))
    assert (limits.limits_for(MUTATED, known).memory, limits.memory_limit(set_, 100)) == (GB + 200, 7)
    assert (limits.command_seconds(plain), limits.command_seconds(set_)) == (1800, 20)
    assert (limits.vector_limits(plain), limits.vector_limits(plain, 1)) == (Limits({}, 60), Limits({}, 60, GB + 2))
    assert limits.vector_limits(set_) == Limits({}, 2, 7)
    assert limits.input_search_limits(plain) == Limits(memory=3 * GB, idle_seconds=30)


def test_trials_that_use_a_fixed_path_take_turns_and_after_a_collision_all_do():
    known = known_from(passed(A, does=SideEffect.SHARES), passed(B))
    trials = [MUTATED, *(replace(MUTATED, **c) for c in ({"tests": (B,)}, {"tests": None}, {"concurrency": EXCLUSIVE}))]
    assert [concurrency_of(trial, known) for trial in trials] == [SERIAL, SHARED, SERIAL, EXCLUSIVE]
    assert concurrency_of(trials[1], replace(known, has_met_collision=True)) is EXCLUSIVE


def test_long_runs_go_first_then_the_shortest_searches_for_a_catch_and_the_longest_of_the_rest_and_lists_last():
    order = [
        (Priority.LONG_RUN, B),
        (Priority.FIRST_CATCH, A),
        (Priority.FIRST_CATCH, B),
        (Priority.VERDICT, B),
        (Priority.VERDICT, A),
        (Priority.LIST, B),
        (Priority.LIST, A),
    ]
    ranks = [rank_of(replace(MUTATED, tests=(test,), priority=priority), KNOWN) for priority, test in order]
    assert ranks == sorted(set(ranks))


def place(priority, arrival=0):
    return Place(Rank(priority, 0.0), arrival)


@pytest.mark.parametrize(
    ("for_verdict", "running", "next_queue"),
    [
        (SHARED, [], SHARED),
        (EXCLUSIVE, [], EXCLUSIVE),
        (EXCLUSIVE, [Priority.LIST], None),
        (EXCLUSIVE, [Priority.LONG_RUN], SERIAL),
    ],
)
def test_a_list_gets_only_a_job_that_no_verdict_can_use(for_verdict, running, next_queue):
    waiting = {SERIAL: place(Priority.LIST), for_verdict: place(Priority.VERDICT)}
    assert next_to_start(waiting, [(SHARED, place(priority)) for priority in running], False) == next_queue


@pytest.mark.parametrize(
    ("waiting", "running", "at_leisure", "in_a_hurry"),
    [
        ([], [], None, None),
        ([SHARED, SERIAL], [], SERIAL, SHARED),
        ([SERIAL, SHARED], [SERIAL], SHARED, SHARED),
        ([SERIAL], [SERIAL], None, None),
        ([SHARED], [EXCLUSIVE], None, None),
        ([EXCLUSIVE], [], EXCLUSIVE, EXCLUSIVE),
        ([EXCLUSIVE], [SHARED], None, None),
        ([SHARED, EXCLUSIVE], [SHARED], SHARED, None),
    ],
)
def test_whose_turn_it_is(waiting, running, at_leisure, in_a_hurry):
    places = {kind: place(Priority.VERDICT, number) for number, kind in enumerate(waiting)}
    running = [(kind, place(Priority.VERDICT)) for kind in running]
    assert (next_to_start(places, running, False), next_to_start(places, running, True)) == (at_leisure, in_a_hurry)


@pytest.mark.parametrize(
    ("known", "is_fresh"),
    [
        (KNOWN, False),
        (replace(KNOWN, forks_fail=True), True),
        (with_collection(KNOWN, forkable=False), True),
        (with_collection(KNOWN, files=(passed("a.py", p=Event.REACHED),)), True),
        (with_collection(KNOWN, files=(passed("a.py", q=Event.REACHED),)), False),
        (with_pass(KNOWN, spec={"switch_flag": ("-x",)}), True),
        (with_pass(KNOWN, spec={"switch": "a:b"}), False),
    ],
)
def test_a_trial_is_forked_unless_its_mutant_or_the_suite_forbids_that(known, is_fresh):
    own = {key: noop for key, noop in known.baseline.noops.items() if key[0] in MUTATED.mutants}
    ready = replace(MUTATED, noops=own, limits=limits.limits_for(MUTATED, known), shares_cores=True)
    prepared = replace(prepare(MUTATED, known), may_start_at_first_probe=False)
    assert prepared == replace(ready, fresh=is_fresh)


def test_a_mutant_whose_probes_act_at_import_may_start_at_the_first_of_them():
    at_import = with_collection(KNOWN, files=(passed("a.py", p=Event.REACHED),))
    assert prepare(MUTATED, at_import).may_start_at_first_probe
    assert not prepare(MUTATED, KNOWN).may_start_at_first_probe
    assert not prepare(MUTATED, replace(at_import, forks_fail=True)).may_start_at_first_probe


@pytest.mark.parametrize("purpose", [Purpose.BASELINE, Purpose.EXPERIMENT])
@pytest.mark.parametrize("wish", [False, True])
def test_a_trial_keeps_what_it_asks_for(purpose, wish):
    trial = Trial(purpose, (A,), fresh=wish, shares_cores=wish, limits=Limits())
    assert prepare(trial, KNOWN) == replace(trial, noops=KNOWN.baseline.noops if purpose is Purpose.EXPERIMENT else {})
