"""Which tests run for a mutant, in which trials."""

from dataclasses import replace

import pytest
from shorthands import (
    FIRES,
    IDLE,
    SWITCHED,
    A,
    B,
    C,
    D,
    conduct,
    evidence_of,
    failed,
    known_from,
    passed,
    run_of,
    with_collection,
    with_pass,
    with_suite,
)

from passcov.decide import search
from passcov.decide.evidence import SharedWithOff, updated
from passcov.decide.groups import (
    covered_by_off,
    idle_groups,
    idle_trials,
    narrowed,
    needs_all_off,
    plan_for_list,
    smallest_cover,
    switched_and_passed,
)
from passcov.decide.plan import Plan, batches, cheapest_first, named_first, plan, shared_batches
from passcov.decide.search import Depth
from passcov.model.enums import How, Kind
from passcov.model.outcome import Event
from passcov.model.trial import Priority, Purpose, Trial

RED, BLIND, FIXTURE = "c.py::red", "c.py::blind", "c.py::fixture"
KNOWN = known_from(
    passed(A, p=FIRES | Event.WIRED, p_unwired=FIRES),
    passed(B, p=IDLE | Event.DIRECT, p_unwired=IDLE, q=IDLE),
    passed(C),
    failed(RED, p=FIRES),
    passed(BLIND, p=IDLE | Event.BLIND),
    passed(FIXTURE, p=IDLE | Event.IN_FIXTURE),
)
MUTANTS = KNOWN.suite.catalog.mutant_named
AT_IMPORT = with_collection(KNOWN, files=(passed("a.py", p=IDLE),))


def plan_of(name, known=KNOWN, share=False, **changes):
    return plan(replace(MUTANTS[name], **changes), known.suite.catalog.pass_of(name), known.baseline, share)


def timed(*seconds, shared=0.0):
    return known_from(*(passed(f"t.py::{n}", s, shared) for n, s in enumerate(seconds))).baseline


def numbers(groups):
    return [[int(test[6:]) for test in group] for group in groups]


def test_a_mutant_runs_alone_where_it_may_have_fired_and_in_a_group_where_it_was_idle():
    assert plan_of("p", share=True) == Plan((A, BLIND, FIXTURE), idle=(B,))
    assert plan_of("p", kind=Kind.GUARD) == Plan((A,))
    assert plan_of("p", with_pass(KNOWN, spec={"switch": "a:b"})) == Plan((A, B, BLIND, FIXTURE))
    assert plan_of("p", with_pass(KNOWN, sites=())) == Plan((A, B, C, BLIND, FIXTURE))
    assert plan_of("p", replace(KNOWN, baseline=replace(KNOWN.baseline, flaky={A}))).suspects == (BLIND, FIXTURE)


def writing_to(*parameters, outcomes):
    """What is known of a pass `p` that is a method `run(self, graph)`, and whose source writes to these parameters."""
    known = known_from(*outcomes)
    (site,) = known.suite.catalog.pass_of("p").sites
    method = replace(site, is_method=True, parameters=("self", "graph"), writes_to=frozenset(parameters))
    return with_pass(known, sites=(method,))


IDLE_IN_ALL = [passed(test, seconds, p=IDLE) for test, seconds in [(A, 0.4), (B, 0.1), (C, 0.3), (D, 0.2)]]


def test_what_may_be_an_analysis_runs_alone_in_its_cheapest_tests_and_joins_no_group_for_its_verdict():
    known = writing_to("self", outcomes=IDLE_IN_ALL)
    planned = plan_of("p", known)
    assert planned == Plan((B, C, D), idle=(A,))
    assert idle_groups({"p": planned}, {"p": evidence_of(tried={B, C, D})}, known, Depth.FIRST) == {}


def test_a_pass_that_can_change_its_ir_or_has_fired_is_not_taken_for_an_analysis():
    assert plan_of("p", writing_to("self", "graph", outcomes=IDLE_IN_ALL)) == Plan(idle=(A, B, C, D))
    assert plan_of("p", writing_to("self", outcomes=[passed(A, p=FIRES), passed(B, p=IDLE)])) == Plan((A,), idle=(B,))


def test_a_list_is_completed_without_groups_once_an_idle_test_has_caught_the_mutant():
    grouped = plan_of("p")
    assert plan_for_list(grouped, evidence_of(catches={A: How.ASSERTION}), KNOWN) == grouped
    assert plan_for_list(grouped, evidence_of(catches={B: How.ASSERTION}), KNOWN) == Plan((A, B, BLIND, FIXTURE))


@pytest.mark.parametrize(
    ("known", "depth", "names", "is_shared"),
    [
        (KNOWN, Depth.ALL, ["p", "p@unwired"], True),
        (KNOWN, Depth.FIRST, ["p", "p@unwired"], False),
        (KNOWN, Depth.ALL, ["p@unwired"], False),
        (AT_IMPORT, Depth.ALL, ["p", "p@unwired"], False),
    ],
)
def test_unwired_shares_the_trials_of_off_where_they_switch_the_same_calls(known, depth, names, is_shared):
    plans = search.plans_for([MUTANTS[name] for name in names], known, depth)
    assert plans["p@unwired"] == (Plan(idle=(B,), shared_with_off=(A,)) if is_shared else Plan((A,), idle=(B,)))


def test_unwired_takes_over_only_those_tests():
    remarks = {Event.NO_NOOP: "off's", Event.ODD_NOOP: "off's"}
    off = evidence_of(
        catches=dict.fromkeys([A, C], How.CRASH), switched_in={A, C}, failed_control={B, C}, remarks=remarks
    )
    own = evidence_of("u", {D: How.CRASH}, switched_in={D}, failed_control={D}, remarks={Event.NO_NOOP: "own"})
    both = {"switched_in": {A, D}, "failed_control": {B, D}, "remarks": remarks | own.remarks}
    assert updated(own, SharedWithOff([A, B], off)) == evidence_of("u", dict.fromkeys([A, D], How.CRASH), **both)


def test_a_slow_test_runs_alone_and_a_batch_grows_with_its_set_up():
    baseline = timed(0.25, 0.26, 0.25, 0.25, 0.25, 0.25, 0.01)
    assert numbers(batches(baseline.runnable, baseline)) == [[1], [0, 2, 3, 4, 5], [6]]
    baseline = timed(0.5, 0.51, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, shared=0.125)
    assert numbers(batches(baseline.runnable, baseline)) == [[1], [0, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11]]


@pytest.mark.parametrize(
    ("seconds", "shared", "mutants", "is_shared"),
    [(0.091, 0, 2, True), (0.089, 0, 2, False), (0.061, 0, 3, True), (0.059, 0, 3, False), (0.2, 0.04, 2, False)],
)
def test_a_batch_is_shared_where_the_controls_saved_outweigh_the_starts(seconds, shared, mutants, is_shared):
    baseline = timed(seconds, 0.001, shared=shared)
    wanted = {"x": baseline.runnable} | {str(n): baseline.runnable[:1] for n in range(mutants - 1)}
    assert numbers(shared_batches(wanted, baseline)["x"]) == ([[0], [1]] if is_shared else [[0, 1]])


def test_a_search_for_the_first_catch_starts_with_the_cheapest_tests_and_grows():
    baseline = timed(0.04, 0.02, 0.01, 0.1, 0.5, 0.07, 0.25, 0.9, 1.0, 1.1, 1.2)
    assert numbers(cheapest_first(baseline.runnable, baseline)) == [[1, 2], [0, 5], [3, 6], [4, 7], [8], [9], [10]]


def test_a_search_starts_with_the_tests_that_are_named_for_the_pass_where_they_are_about_as_quick():
    other, named, slow = "test_loops.py::test_a", "test_fold.py::test_b", "test_fold.py::test_c"
    baseline = known_from(passed(other, 0.001), passed(named, 0.02), passed(slow, 0.5)).baseline
    assert list(named_first("FoldPass", baseline.runnable, baseline)) == [(named,), (other,), (slow,)]
    assert list(named_first("Inline", baseline.runnable, baseline)) == [(other, named), (slow,)]


@pytest.mark.parametrize(
    ("how", "depths"),
    [(How.ASSERTION, {Depth.FIRST, Depth.ASSERTION}), (How.CRASH, {Depth.FIRST}), (How.TIMEOUT, set())],
)
def test_what_satisfies_each_depth(how, depths):
    assert {depth for depth in Depth if search.is_satisfied(evidence_of(catches={A: how}), KNOWN, depth)} == depths


@pytest.mark.parametrize(
    ("evidence", "is_needed"),
    [
        (evidence_of(), True),
        (evidence_of("p@unwired"), True),
        (evidence_of("q@unwired"), False),
        (evidence_of("p@slot:1"), False),
        (evidence_of(met_whole_suite=True), False),
        (evidence_of(catches={A: How.CRASH}), False),
        (evidence_of(remarks={Event.NO_NOOP: ""}), False),
    ],
)
def test_a_whole_pass_that_is_called_and_uncaught_needs_the_all_off_trial(evidence, is_needed):
    catalog = KNOWN.suite.catalog
    slot = replace(catalog.mutant_named["p"], name="p@slot:1", kind=Kind.SLOT)
    known = with_suite(KNOWN, catalog=replace(catalog, mutants=(*catalog.mutants, slot)))
    assert needs_all_off(evidence, known) is is_needed


def test_off_stands_for_its_unwired():
    assert covered_by_off(["p", "p@unwired", "q@unwired"], KNOWN) == ["p@unwired"]


def test_idle_tests_run_once_for_all_the_mutants_that_still_need_them():
    plans = {"p": Plan(idle=(C, B)), "q": Plan(idle=(B,))}
    evidence = {"p": evidence_of(catches={A: How.CRASH}), "q": evidence_of("q")}
    groups = {depth: idle_groups(plans, evidence, KNOWN, depth) for depth in Depth}
    assert list(groups.values()) == [{}, {C: ["p"], B: ["p"]}, {C: ["p"], B: ["p", "q"]}, {}]
    by_test = {B: {"p", "q"}, C: {"p"}}
    assert list(idle_trials(groups[Depth.ALL], KNOWN)) == [Trial(Purpose.SEARCH, (B, C), mutants_by_test=by_test)]
    run = run_of(passed(A, p=SWITCHED), passed(B, q=SWITCHED), failed(C, p=SWITCHED), mutants_by_test=by_test)
    assert switched_and_passed(run) == {"q": [B]}


def test_a_group_that_fails_is_halved_until_it_is_small():
    assert narrowed({A: "pq", B: "pqr", C: "pqrs"}) == ({A: "pq"}, [{B: "p", C: "pq"}, {B: "qr", C: "rs"}])
    assert narrowed({A: "p"}) == ({A: "p"}, [])


@pytest.mark.parametrize(
    ("fails", "cover"),
    [(lambda on: {"p", "r"} <= on, ("p", "r")), (lambda _: True, ()), (lambda _: False, ())],
)
def test_mutants_cover_for_each_other_if_a_test_fails_only_with_all_of_them(fails, cover):
    found, trials = conduct(
        smallest_cover("pqrs", (A,), KNOWN), lambda t: [(failed if fails(t.mutants) else passed)(A)]
    )
    assert (found, trials[0]) == (cover, Trial(Purpose.SEARCH, (A,), frozenset("qrs"), priority=Priority.LONG_RUN))


def test_a_test_in_which_the_switch_did_not_act_is_tried_alone():
    def to_retry(plan_=None, known=KNOWN, **evidence):
        return search.tests_to_retry(evidence_of(**evidence), plan_ or plan_of("p"), known, Depth.ALL)

    assert (to_retry(), to_retry(switched_in={A}), to_retry(catches={B: How.CRASH})) == ([A, BLIND], [BLIND], [])
    assert (to_retry(Plan(idle=(B, C))), to_retry(Plan(idle=(B, C)), switched_in={C})) == ([B], [])
    assert (to_retry(Plan(shared_with_off=(A,))), to_retry(known=AT_IMPORT)) == ([A], [])
    assert search.untried([A, B], evidence_of(tried={A})) == (B,)
