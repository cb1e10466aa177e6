"""Which keys `init` writes for the passes that it has found."""

import pytest
from traced_projects import IR, STEPS


def test_a_class_method_that_several_classes_have_does_the_work_of_each(found_in):
    passes = """
class Stage:
    @classmethod
    def transform(cls, unit): cls().visit(unit)
class First(Stage):
    def visit(self, unit): unit.ops.pop()
class Second(Stage):
    @classmethod
    def transform(cls, unit): unit.ops.pop(0)
class Third(Stage):
    @classmethod
    def transform(cls, unit): unit.ops.reverse()
"""
    found = found_in(IR + passes, "for stage in (First, Second, Third): stage.transform(Unit('abc'))")
    assert (found.passes, [table["method"] for table in found.tables]) == ({"First", "Second", "Third"}, ["transform"])


@pytest.mark.parametrize(("ending", "fires"), [("[node]", "matched"), ("graph", None), ("True", None)])
def test_rules_go_by_their_result_unless_one_worked_in_place_and_gave_no_replacement(found_in, ending, fires):
    rules = f"""
def node_rewriter(rule): return rule
@node_rewriter
def find_sums(graph, node):
    if node == "+": return [node]
@node_rewriter
def products(graph, node):
    if node == "*": return [node]
@node_rewriter
def noting(graph, node):
    if node == "-":
        graph.add(node)
        return {ending}
"""
    found = found_in(IR + rules, "for rule in (find_sums, products, noting): rule(Unit('a'), '-')")
    assert (found.passes, found.tables[0].get("fires")) == ({"find_sums", "products", "noting"}, fires)


def test_a_list_may_wrap_each_pass_with_its_name(found_in):
    listed = """
def third(unit): unit.ops.reverse()
def named(name, step): return name, step
PASSES = (named("1", first), named("2", second), named("3", third))
"""
    assert found_in(IR + STEPS + listed).tables == [
        {"find": [f"kiln.main:{name}" for name in ("first", "second", "third")]}
    ]


def test_a_rule_that_matches_before_it_applies_is_switched_off_at_its_match(found_in):
    rules = "class Rewrite:\n    def match(self, unit): raise NotImplementedError\n"
    for op in "ab":
        rules += f"class No{op}(Rewrite):\n    def match(self, unit): return '{op}' in unit.ops\n"
        rules += f"    def apply(self, unit): unit.ops.remove('{op}')\n"
    found = found_in(IR + rules, "for rule in (Noa(), Nob()): rule.match(Unit('ab')) and rule.apply(Unit('ab'))")
    assert (found.passes, found.tables[0]["method"]) == ({"Noa", "Nob"}, "match")


def test_a_hook_that_only_one_branch_of_a_family_has_is_not_the_method_of_all(found_in):
    passes = """
from abc import abstractmethod
class Rule:
    def apply(self, unit): unit.ops.sort()
class First(Rule):
    def apply(self, unit): unit.ops.pop()
class Second(Rule):
    def apply(self, unit): unit.ops.pop(0)
class Wrapping(Rule):
    def apply(self, unit): self.wrap(unit)
    @abstractmethod
    def wrap(self, unit): ...
class Third(Wrapping):
    def wrap(self, unit): unit.ops.reverse()
"""
    test = "for rule in (First(), Second(), Third()): rule.apply(Unit('abc'))\nThird().wrap(Unit('abc'))"
    found = found_in(IR + passes, test)
    assert (found.passes, [table["method"] for table in found.tables]) == ({"First", "Second", "Third"}, ["apply"])


def test_a_public_method_does_the_work_though_tests_call_a_private_part_of_it_more(found_in):
    fusion = """
class FusionPass:
    def __init__(self, unit): self.unit = unit
    def run(self): self._fuse(self.unit)
    def _fuse(self, unit): unit.ops.pop()
"""
    test = "FusionPass(None)._fuse(Unit('ab')); FusionPass(Unit('ab')).run()"
    assert [table["method"] for table in found_in(IR + fusion, test).tables] == ["run"]


@pytest.mark.parametrize(("when_idle", "fires"), [("None", "matched"), ("Unit(unit.ops)", None)])
def test_a_pass_that_returns_an_equal_copy_is_no_rule_whose_result_says_that_it_fired(found_in, when_idle, fires):
    fold = f"""
def fold(unit):
    if not unit.ops: return None
    if "a" in unit.ops: return Unit(unit.ops[1:])
    return {when_idle}
"""
    (table,) = found_in(IR + fold, "fold(Unit('ab')); fold(Unit('b'))").tables
    assert table.get("fires") == fires
