"""On any simulated table of rules, a verdict is that of deleting the item, though the search makes it decline."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from simulation import Row, RuleTable, TableExecutor, catching, matrix, random_rule_table

from passcov.decide.search import Depth
from passcov.model.enums import Verdict
from passcov.model.noop import DELETED, is_doubled


def shapes_tried(executor):
    """Every way in which some trial had a rule off."""
    return {noop.shape for run in executor.runs for noop in run.trial.noops.values()}


def test_the_verdicts_are_true_and_every_catcher_fails_with_the_item_deleted():
    seen = Counter()
    for seed in range(120):
        table = random_rule_table(seed)
        depth = list(Depth)[seed % len(Depth)]
        executor = TableExecutor(table)
        result = matrix(executor, depth)
        assert result.flaky == (), (depth, table)
        for rule in result.passes.values():
            assert rule.verdict == table.verdict(rule.name), (rule.name, depth, table)
            assert set(rule.caught_by) <= table.catchers(rule.name).keys(), (rule.name, depth, table)
            seen[rule.verdict] += 1
        seen["decoys"] += any(map(is_doubled, shapes_tried(executor)))
    assert min(seen[kind] for kind in {"decoys", *Verdict} - {Verdict.UNKNOWN}) > 10


def test_a_matcher_that_goes_on_costs_a_large_table_no_process_for_each_rule():
    rules = tuple(f"p{number}" for number in range(20))
    executor = TableExecutor(RuleTable(rules, {f"test_a.py::test_{rule}": catching(rule) for rule in rules}))
    assert {rule.verdict for rule in matrix(executor).passes.values()} == {Verdict.CAUGHT}
    assert DELETED in shapes_tried(executor)
    assert sum(run.trial.fresh for run in executor.runs) == 3  # the baseline, the sample's deletion, and the decoys


@pytest.mark.parametrize("looked_up", ["first", "backup", "uncalled"])
def test_a_test_that_looks_a_rule_up_catches_it_though_it_also_fails_without_two_that_cover_for_each_other(looked_up):
    """The table is so large that decoys spare each rule a deletion of its own."""
    idle = tuple(f"p{number}" for number in range(9))
    rows = {
        "test_a.py::test_idle": Row(calls=frozenset(idle)),
        "test_a.py::test_it": replace(catching("first", "backup"), looks_up=frozenset([looked_up])),
    }
    result = matrix(TableExecutor(RuleTable(("first", "backup", "uncalled", *idle), rows)))
    assert [name for name, rule in result.passes.items() if rule.caught_by] == [looked_up]


@pytest.mark.parametrize("looked_up", ["p0", "p7", "p10"])
def test_a_lookup_is_found_among_many_rules_that_fire_and_are_each_others_backups(looked_up):
    rules = tuple(f"p{number}" for number in range(12))
    rows = {f"test_a.py::test_{rule}": catching(rule, backup) for rule, backup in pairwise(rules)}
    test = f"test_a.py::test_{looked_up}"
    rows[test] = replace(rows[test], looks_up=frozenset([looked_up]))
    result = matrix(TableExecutor(RuleTable(rules, rows)))
    assert [name for name, rule in result.passes.items() if rule.caught_by] == [looked_up]


def shields(rule, hidden):
    """The row of a test whose matcher stops at a rule that declines. It fails if the `hidden` one gets a turn."""
    return replace(catching(rule, hidden, stops_at_first_match=True), fires=frozenset([hidden]))


@pytest.mark.parametrize("depth", list(Depth))
def test_a_rule_whose_catch_falls_with_its_deletion_is_tried_again_where_it_only_declined(depth):
    rows = {
        "test_a.py::test_shields": shields("p", "q"),
        "test_a.py::test_backed_up": catching("p", "backup", stops_at_first_match=True, seconds=0.6),
        "test_a.py::test_backup": catching("backup", stops_at_first_match=True),
    }
    result = matrix(TableExecutor(RuleTable(("p", "q", "backup"), rows)), depth)
    assert result.passes["p"].caught_by == ("test_a.py::test_shields",)


def test_decoys_are_tried_under_a_matcher_that_only_an_idle_test_uses():
    idle = tuple(f"p{number}" for number in range(9))
    rows = {"test_a.py::test_goes_on": Row(calls=frozenset(["p", *idle])), "test_a.py::test_shields": shields("p", "q")}
    result = matrix(TableExecutor(RuleTable(("p", "q", *idle), rows)))
    assert result.passes["p"].caught_by == ("test_a.py::test_shields",)


def test_a_catcher_is_held_against_the_deletion_though_that_makes_an_earlier_test_crash():
    rows = {
        "test_a.py::test_shields": replace(shields("p", "q"), catches={"p": "crash"}),
        "test_a.py::test_backed_up": catching("p", "q", stops_at_first_match=True),
        "test_a.py::test_backup": catching("q"),
    }
    result = matrix(TableExecutor(RuleTable(("p", "q"), rows)), Depth.EXHAUSTIVE)
    assert result.passes["p"].caught_by == ("test_a.py::test_shields",)
