"""Whether an uncaught mutant inside a pass changes the IR: the decisions, and the engine on simulated suites."""

from dataclasses import replace

import pytest
from shorthands import FIRES, IDLE, A, B, evidence_of, failed, known_from, passed, run_of, with_suite
from simulation import matrix, timed_matrix
from simulation.inside import InsideRow, InsideTable, RecordingExecutor, branch

from passcov.decide.ir_comparison import agree, example_rank, first_difference, gap_in, work_in
from passcov.decide.search import Depth, may_act
from passcov.decide.verdict import judge
from passcov.model.comparison import Comparison, Work
from passcov.model.enums import Kind, Verdict
from passcov.model.notes import Rewrite
from passcov.model.outcome import Event
from passcov.model.reason import Incomparable, Reason
from passcov.model.result import Difference
from passcov.model.trial import Purpose

DEPTHS = [Depth.ALL, Depth.FIRST]
KNOWN = known_from(passed(A, p=FIRES), passed(B, seconds=1, p=FIRES))


def work(*calls):
    """The work of calls such as "a>b", in which the pass `p` made the IR `b` of `a`."""
    pairs = [call.split(">") for call in calls]
    return Work(tuple(Rewrite("p", 0, before, after, True, before, after) for before, after in pairs))


def with_inside_kinds(known, **changes):
    """The same knowledge, in which every mutant counts as a branch."""
    catalog = known.suite.catalog
    mutants = tuple(replace(mutant, kind=Kind.BRANCH, **changes) for mutant in catalog.mutants)
    return with_suite(known, catalog=replace(catalog, mutants=mutants))


def table_of(branches, *rows, **more):
    return InsideTable(tuple(branches), {f"t.py::{index}": row for index, row in enumerate(rows)}, **more)


def judged(table, depth=Depth.ALL):
    """The result of each branch, by its letter."""
    result = matrix(RecordingExecutor(table), depth)
    return {mutant.name[-1]: mutant for mutant in result.passes["p"].mutants}


# The decisions


def test_one_more_idle_round_of_a_loop_is_no_difference():
    assert agree(A, [{A: work("a>b")}, {A: work("a>b", "b>b")}], ["p"])
    assert not agree(A, [{A: work("a>b")}, {A: work("a>b", "b>c")}], ["p"])


def test_a_green_test_that_fails_while_it_is_recorded_agrees_with_nothing():
    record = work_in([run_of(failed(A), recorded=frozenset("p"))], KNOWN)
    assert gap_in(A, [record], ["p"]) == Reason(Incomparable.TEST_FAILED, A)
    assert not agree(A, [record, record], ["p"])


@pytest.mark.parametrize(("seen", "is_idle"), [(FIRES, True), (IDLE, False)])
def test_a_result_that_is_no_ir_counts_only_for_a_pass_that_never_changes_its_ir(seen, is_idle):
    run = run_of(passed(A), notes=(Rewrite("p", 0, "graph", "3 nodes", may_be_report=True),))
    (rewrite,) = work_in([run], known_from(passed(A, p=seen)))[A].rewrites
    assert rewrite.is_idle == is_idle


@pytest.mark.parametrize(
    ("usual", "mutated", "texts"),
    [
        (work("a>b", "c>d"), work("a>b", "c>e"), ("c", "d", "e")),
        (work("a>b", "c>d"), work("a>b"), ("c", "d", "c")),
        (work("a>b"), work("a>b", "c>e"), ("c", "c", "e")),
    ],
)
def test_the_example_is_the_first_call_that_differs_or_that_only_one_run_has(usual, mutated, texts):
    assert first_difference(A, usual, mutated) == Difference(A, *texts)


def test_a_slow_test_is_a_better_example_than_one_that_inherits_its_difference():
    inherited = example_rank(A, work("t1>u1"), work("t0>u0"), KNOWN)
    assert example_rank(B, work("a>b"), work("a>c"), KNOWN) < inherited


@pytest.mark.parametrize(("seen", "has_call", "acts"), [(FIRES, False, True), (IDLE, True, True), (IDLE, False, False)])
def test_a_mutant_that_acts_only_at_import_is_tried(seen, has_call, acts):
    known = with_inside_kinds(known_from(passed(A), files=(passed("a.py", p=seen),)), may_have_effects=has_call)
    assert may_act(known.suite.catalog.mutant_named["p"], known.baseline) == acts


@pytest.mark.parametrize("fault", [Event.NO_NOOP, Event.SWITCHED])
def test_a_fault_in_switching_the_whole_pass_off_casts_no_doubt_inside_it(fault):
    evidence = evidence_of(remarks={fault: "broken"}, switched_in={A}, is_settled=True, comparison=Comparison())
    assert judge(KNOWN.suite.catalog.mutant_named["p"], evidence, KNOWN).verdict is Verdict.UNKNOWN
    known = with_inside_kinds(KNOWN)
    assert judge(known.suite.catalog.mutant_named["p"], evidence, known).verdict is Verdict.NEVER_FIRED


# The engine


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_branch_is_missed_only_if_the_ir_differs_without_it(depth):
    row = InsideRow(takes="abc", needs_branches="ab", catches={"a": "assertion"})
    found = judged(table_of("abcd", row), depth)
    assert [mutant.verdict for mutant in found.values()] == ["caught", "missed", "never-fired", "never-fired"]
    assert found["b"].difference == Difference("t.py::0", "program 0", "program 0 with ab", "program 0 with a")
    assert (found["b"].fired_in, found["c"].fired_in) == (("t.py::0",), ())


def test_all_the_tests_with_a_difference_are_listed_unless_the_first_is_enough():
    table = table_of("a", InsideRow(0.1, takes="a"), *[InsideRow(0.2, takes="a", needs_branches="a")] * 3)
    assert judged(table)["a"].fired_in == ("t.py::1", "t.py::2", "t.py::3")
    assert judged(table, Depth.FIRST)["a"].fired_in == ("t.py::1",)


@pytest.mark.parametrize("depth", DEPTHS)
def test_names_that_depend_on_the_earlier_tests_make_no_difference(depth):
    rows = [
        InsideRow(takes=takes, needs_branches="a" * ("a" in takes), is_numbered=True) for takes in ("ab", "bc", "cd")
    ]
    found = judged(table_of("abcd", *rows), depth)
    assert [mutant.verdict for mutant in found.values()] == ["missed", "never-fired", "never-fired", "never-fired"]


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_call_in_a_condition_that_never_holds_can_still_change_the_ir(depth):
    found = judged(table_of("abc", InsideRow(needs_branches="b"), with_calls="abc"), depth)
    assert [mutant.verdict for mutant in found.values()] == ["never-fired", "missed", "never-fired"]


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_test_with_random_inputs_hides_no_difference_in_another_and_casts_doubt_only_where_it_acts(depth):
    rows = InsideRow(takes="ab", input_varies=10**9), InsideRow(0.1, takes="a", needs_branches="a")
    found = judged(table_of("abc", *rows, with_calls="c"), depth)
    assert (found["a"].fired_in, found["a"].why_not_compared) == (("t.py::1",), None)
    assert (found["b"].verdict, found["b"].fired_in) == ("missed", None)
    assert found["b"].why_not_compared == "it varies from one run of t.py::0 to the next"
    assert found["c"].verdict == "never-fired"


@pytest.mark.parametrize("seed", range(5, 10))
def test_a_pass_that_tosses_a_coin_shows_no_difference(seed):
    found = judged(table_of("abcd", *[InsideRow(takes="abcd", output_varies=2)] * 4, seed=seed))
    assert [mutant.difference for mutant in found.values()] == [None] * 4


def test_a_pass_that_varies_in_one_test_keeps_its_difference_in_another():
    rows = InsideRow(takes="a", output_varies=10**9), InsideRow(takes="a", needs_branches="a")
    assert judged(table_of("a", *rows))["a"].fired_in == ("t.py::1",)


def test_a_red_test_shows_a_difference_but_a_green_one_is_the_example():
    row = InsideRow(takes="a", needs_branches="a")
    found = judged(table_of("a", replace(row, is_red=True), replace(row, seconds=0.1)))["a"]
    assert (found.fired_in, found.difference.test) == (("t.py::0", "t.py::1"), "t.py::1")


def test_one_warning_tells_of_all_the_irs_that_could_not_be_compared():
    result = matrix(RecordingExecutor(table_of("ab", InsideRow(takes="ab", is_opaque=True))))
    assert [mutant.why_not_compared for mutant in result.passes["p"].mutants] == ["it is opaque"] * 2
    assert sum("inside p, the IR could not be compared" in warning for warning in result.warnings) == 1


def test_a_budget_gives_the_true_verdict_or_none():
    table = table_of("ab", *[InsideRow(0.1, takes="ab", needs_branches="a")] * 3)
    _, seconds = timed_matrix(RecordingExecutor(table))
    seen = set()
    for share in 0.5, 0.8, 1, 1.2, 3:
        result = matrix(RecordingExecutor(table), budget=seconds * share)
        seen |= {(mutant.name, mutant.verdict) for mutant in result.passes["p"].mutants}
    unknown = {(branch("a"), "unknown"), (branch("b"), "unknown")}
    assert seen == unknown | {(branch("a"), "missed"), (branch("b"), "never-fired")}


def test_a_branch_that_changes_nothing_costs_one_more_trial():
    executor = RecordingExecutor(table_of("abcdef", *[InsideRow(takes="abcde")] * 5))
    matrix(executor)
    comparisons = [run for run in executor.runs if run.trial.purpose is Purpose.COMPARISON]
    assert len(comparisons) == 1 + 5  # the reference, and each branch that is taken
