"""When a rule's declining may stand for the deletion of its item."""

from dataclasses import replace

from shorthands import FIRES, IDLE, SWITCHED, A, B, conduct, failed, in_turn, known_from, passed, with_pass

from passcov.decide.deletion import deletion_groups, is_deleted, narrow_deletion, rules_passed_over
from passcov.decide.knowledge import with_finding
from passcov.decide.noop import learn_noops
from passcov.decide.proof import cross_check
from passcov.model.catalog import Item
from passcov.model.enums import How
from passcov.model.knowledge import Catch, Control
from passcov.model.noop import DELETED, NONE


def with_rules(*outcomes):
    known = known_from(*outcomes, passes="pqrs")
    for line, name in enumerate("pqrs", 1):
        known = with_pass(known, name, declines_with=(NONE,), item=Item("rules.py", (line, 0, line, 9)))
    return replace(known, baseline=replace(known.baseline, noops=learn_noops(known.suite.catalog, ())))


KNOWN = with_rules(passed(A, p=FIRES, q=IDLE), passed(B, r=FIRES))


def deleted_in(trial):
    return {name for (name, _), noop in trial.noops.items() if noop.shape == DELETED}


def test_a_catcher_that_passes_without_the_item_is_struck_out_and_the_rule_is_deleted_from_then_on():
    catches = [Catch(test, How.ASSERTION, Control((A, B))) for test in (A, B)]
    finding, (trial,) = conduct(cross_check("p", catches, KNOWN), in_turn([passed(A), failed(B)]))
    assert (deleted_in(trial), finding.disproved, finding.cross_checked) == ({"p"}, {A}, {B})
    assert [is_deleted(name, with_finding(KNOWN, finding)) for name in "pq"] == [True, False]


def test_a_rule_is_passed_over_only_if_the_matcher_comes_to_it_behind_its_decoy_and_no_test_suffers():
    def passed_over(*outcomes):
        return conduct(rules_passed_over("pqr", KNOWN), in_turn(list(outcomes)))[0]

    both = SWITCHED | IDLE
    assert passed_over(passed(A, p=both, q=SWITCHED), passed(B, r=IDLE)) == {"p"}
    assert passed_over(passed(A, p=both, q=both), failed(B, q=both, r=both)) == {"p"}
    assert passed_over(failed(A, How.CRASH)) == set()


def test_uncaught_rules_are_deleted_together_and_alone_where_one_may_hide_another():
    assert deletion_groups(["q", "s", "q@unwired"], KNOWN) == [(["q", "s"], (A, B)), (["q"], (A,))]


def test_bisection_finds_the_deletion_that_fails_a_test_and_passes_over_rules_that_cover_for_each_other():
    def answer(trial):
        is_failing = {A: {"p", "q"} <= trial.mutants, B: "s" in deleted_in(trial)}
        return [failed(test) if is_failing[test] else passed(test) for test in trial.tests]

    def next_groups(rules):
        groups, _ = conduct(narrow_deletion(rules, (A, B), KNOWN), answer)
        return [("".join(part), tests) for part, tests in groups]

    assert next_groups("pqrs") == [("pq", (A, B)), ("rs", (A, B))]
    assert (next_groups("r"), next_groups("s")) == ([], [("s", (A, B))])
    assert next_groups("pqr") == [("qr", (A,)), ("p", (A,))]
