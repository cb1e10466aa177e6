"""Rules in tables and rules that are objects: what off and firing mean, their ids, and their place."""

import json
import re
import textwrap

import pytest
from harness import catchers, verdicts

slow = pytest.mark.slow

MATCHER = """
def optimize(node):
    for pattern, rule in RULES:
        if pattern == node[0] and (new := rule(node[1])) is not None:
            return new
    return node
"""
TWO = """
RULES = [
    (("*", 1), lambda x: x),
    (("*", 0), lambda x: 0),
]
"""


def table(project, rules, *checks, matcher=MATCHER, find='"rules:RULES"'):
    """Each check is a node and what it must become."""
    project.write("rules.py", textwrap.dedent(rules) + textwrap.dedent(matcher))
    tests = (f"def test_{n}():\n    assert optimize({node!r}) == {new!r}\n" for n, (node, new) in enumerate(checks))
    project.write("test_rules.py", "from rules import *\n\n" + "\n".join(tests))
    return project.write("passcov.toml", f'[[passes]]\nfind = {find}\nfires = "matched"')


def ids(project):
    return [found["id"] for found in project.run()["passes"].values()]


def test_a_rule_that_returns_its_operand_or_0_has_fired(project):
    result = table(project, TWO, ((("*", 1), "x"), "x"), ((("*", 0), "x"), 0)).run()
    assert catchers(result) == {"RULES[0][1]": ["test_0"], "RULES[1][1]": ["test_1"]}
    assert [len(found["fired_in"]) for found in result["passes"].values()] == [1, 1]
    assert result["passes"]["RULES[0][1]"]["text"] == "(('*', 1), lambda x: x)"


@slow
def test_reports_call_them_rules_and_tell_apart_those_of_one_loop(project):
    rules = """
        def swap(x):
            return x[::-1]

        RULES = [("swap", swap), *((op, lambda x: x) for op in ("+", "*"))]
    """
    passes = table(project, rules, (("+", "x"), "x")).run()["passes"].values()
    assert [found["made_with"] for found in passes] == [None, "'+'", "'*'"]
    assert [found["text"] for found in passes] == ["('swap', swap)", *["(op, lambda x: x)"] * 2]
    out = project.passcov("report").out
    assert "3 rules against 1 test" in out
    assert "(op, lambda x: x) with '*'" in out


@slow
@pytest.mark.parametrize(
    ("condition", "taken"),
    [("is not None", "None"), ("is not False", "False"), ("is not node[1]", "x"), ("is not NotImplemented", None)],
)
def test_what_the_matcher_takes_for_no_is_found_by_deleting_an_item(project, condition, taken):
    rules = "RULES = [\n    (1, lambda x: 'zero'),\n    (1, lambda x: 'zero'),\n]\n"
    result = table(project, rules, ((1, "x"), "zero"), matcher=MATCHER.replace("is not None", condition)).run()
    assert verdicts(result) == {"RULES[0][1]": "missed", "RULES[1][1]": "never-called"}
    assert result["passes"]["RULES[0][1]"]["noop"] == ({"<lambda>": f"return {taken}"} if taken else {})
    project.passcov("gate", code=1)


@slow
def test_one_function_in_three_items_is_three_rules_and_none_is_the_function_itself(project):
    rules = """
        import pickle, types

        def swap(x):
            return x[::-1]

        OTHER = [(9, swap)]
        FIRST = [(1, swap), (2, swap)]
        TABLE = FIRST + [
            (3, swap),
        ]
        RULES = [(n, types.FunctionType(pickle.loads(pickle.dumps(f)).__code__, {})) for n, f in TABLE]
    """
    table(project, rules, ((1, "ab"), "ba"), ((3, "ab"), "ba"), find='"rules:TABLE"')
    project.write("test_direct.py", "from rules import swap\n\ndef test_direct():\n    assert swap('ab') == 'ba'")
    result = project.run()
    assert catchers(result) == {"swap": ["test_0"], "TABLE[1][1]": [], "TABLE[2][1]": ["test_1"]}
    assert [found["where"] for found in result["passes"].values()] == ["rules.py:7", "rules.py:7", "rules.py:9"]
    assert all(found["id"].startswith("TABLE:") for found in result["passes"].values())
    assert "3 agree" in project.passcov("audit").out


@slow
def test_rules_that_a_loop_makes_are_apart(project):
    rules = "RULES = [(n, lambda x, n=n: x * n) for n in (2, 3)]\n"
    result = table(project, rules, ((3, "a"), "aaa")).run()
    assert list(verdicts(result).values()) == ["never-called", "caught"]
    before = ids(project)
    assert ids(project.edit("rules.py", "(2, 3)", "(1, 2, 3)"))[1:] == before


@slow
def test_moving_or_reformatting_changes_no_id_and_equal_items_are_numbered(project):
    first, second = ids(table(project, TWO, ((("*", 0), "x"), 0)))
    assert re.fullmatch("RULES:[0-9a-f]{8}", first)
    project.edit("rules.py", "RULES = [", 'RULES = [\n    (("*",0),\n lambda x:0),')
    assert ids(project) == [second, first, f"{second}:2"]
    assert "RULES[0][1]" in project.passcov("which", second, code=1).err


@slow
def test_an_old_lock_keeps_working_and_an_update_gives_it_ids(project):
    table(project, TWO, ((("*", 0), "x"), 0)).write(
        "passcov.lock",
        """
        format = 1
        caught."RULES[1][1]" = { test = "test_rules.py::test_0", how = "assertion" }
        gaps."RULES[0][1]" = "later"
        """,
    )
    project.passcov("gate")
    project.passcov("gate", "--update")
    assert re.findall(r'^"(RULES.)', project.read("passcov.lock"), re.MULTILINE) == ["RULES:"] * 2
    project.passcov("run", "--json", "base.json")
    project.edit("rules.py", "RULES = [", "RULES = [\n    (('+', 0), lambda x: x),")
    done = project.passcov("gate", "--base", "base.json", code=1)
    assert "1 known gap, 1 failure" in done.out
    assert re.findall(r"(\S+) \((?:new|gone|worse|better)\)", done.out) == ["RULES[0][1]"]


@slow
def test_an_edited_rule_is_new_and_its_old_line_fails_nothing(project):
    table(project, TWO, ((("*", 1), "x"), "x"), ((("*", 0), "x"), 0)).passcov("gate", "--update")
    project.edit("rules.py", "lambda x: 0", "lambda y: 0")
    assert "is not in passcov.lock" in project.passcov("gate").out


@slow
@pytest.mark.parametrize("lock_goes_by_name", [False, True])
def test_a_gap_stays_with_its_item_when_another_with_the_same_function_is_put_above_it(project, lock_goes_by_name):
    rules = "def twice(x):\n    return x + x\n\nRULES = [\n    (2, twice),\n]\n"
    table(project, rules, ((3, "a"), (3, "a"))).passcov("gate", "--update", "--accept", "later")
    if lock_goes_by_name:
        project.write("passcov.lock", 'format = 1\ngaps.twice = "later"').passcov("gate")
    lock = project.read("passcov.lock")
    table(project, rules.replace("[\n", "[\n    (1, twice),\n"), ((2, "a"), "aa"))
    assert "rules.py:5: twice is never-called" in project.passcov("gate", code=1).out
    assert project.read("passcov.lock") == lock
    project.passcov("gate", "--update", code=1)
    assert "later" not in project.read("passcov.lock")


FRAMEWORK = """
class Rule:
    def __init__(self, pattern, replace):
        self.pattern, self.replace = pattern, replace

    def apply(self, node):
        return self.replace(node) if node[: 2] == self.pattern.words else None

    def commute(self):
        return [self, Rule(Pattern(*self.pattern.words[::-1]), self.replace)]


class Pattern:
    def __init__(self, *words):
        self.words = words
"""


@slow
@pytest.mark.parametrize("find", ['"rules:RULES"', '"rules:*"\ntype = "framework:Rule"'])
def test_an_object_is_where_it_is_made_and_its_copies_are_the_same_rule(project, find):
    rules = """
        from framework import Pattern, Rule

        def keep(node):
            return "x"

        def zero(node):
            return "0"

        times_one = Rule(Pattern("x", "1"), keep)
        times_zero = Rule(Pattern("x", "0"), zero)
        RULES = [*times_one.commute(), *times_zero.commute()]
    """
    matcher = "def optimize(node):\n    return next(filter(None, (rule.apply(node) for rule in RULES)), node)\n"
    table(project, rules, (("1", "x"), "x"), matcher=matcher, find=f'{find}\nmethod = "apply"')
    result = project.write("framework.py", FRAMEWORK).run()
    assert verdicts(result) == {"times_one": "caught", "times_zero": "never-called"}
    found = result["passes"]["times_one"]
    assert (found["where"], {part["file"] for part in found["lines"] + found["code"]}) == ("rules.py:9", {"rules.py"})


@slow
def test_many_rules_are_summed_up_by_table_and_their_gaps_by_cause(project):
    rules = "RULES = [\n" + "".join(f"    ({n}, lambda x: {n}),\n" for n in range(100)) + "]\n"
    out = table(project, rules, ((7, "x"), 7)).passcov("run", "--json", "result.json").out
    assert out.startswith("Check the configuration first: no test calls 99 of the 100 rules.")
    assert re.search(r"^RULES +100 +1 +99$", out, re.MULTILINE)
    assert out.count("no test reaches it") == 1
    assert len(json.loads(project.read("result.json"))["passes"]) == 100


FIRST_MATCH = """
def optimize(node):
    for pattern, rule in RULES:
        if pattern in (node[0], "any"):
            return rule(node[1]) or node
    return node
"""


@slow
@pytest.mark.parametrize("count", [1, 10])
def test_a_rule_that_only_hides_a_general_one_from_the_matcher_is_not_caught(project, count):
    # More rules than are deleted to find the matcher's "no", and each behaves alike under that check.
    needed = "".join(f"    ({n}, lambda x: 'is {n}'),\n" for n in range(count))
    rules = f"RULES = [\n{needed}    ('spare', lambda x: x * 2),\n    ('any', lambda x: x + x),\n]\n"
    checks = [((n, "a"), f"is {n}") for n in range(count)] + [(("spare", "a"), "aa"), (("other", "b"), "bb")]
    table(project, rules, *checks, matcher=FIRST_MATCH)
    assert list(verdicts(project.run()).values()) == ["caught"] * count + ["missed", "caught"]


@slow
def test_a_locked_rule_is_no_longer_proved_once_a_general_one_stands_behind_it(project):
    rules = "RULES = [\n    (1, lambda x: x * 2),\n    (2, lambda x: 'two'),\n]\n"
    checks = ((1, "a"), "aa"), ((2, "a"), "two"), ((3, "b"), "bb")
    table(project, rules, *checks[:2], matcher=FIRST_MATCH).passcov("gate", "--update")
    table(project, rules.replace(",\n]", ",\n    ('any', lambda x: x + x),\n]"), *checks, matcher=FIRST_MATCH)
    assert "RULES[0][1] is missed" in project.passcov("gate", code=1).out


@slow
def test_a_rule_that_keeps_a_node_from_the_next_one_is_caught_though_it_changes_nothing(project):
    rules = "RULES = [\n    ('volatile', lambda x: None),\n    ('any', lambda x: 'folded'),\n]\n"
    table(project, rules, (("volatile", "a"), ("volatile", "a")), matcher=FIRST_MATCH)
    project.edit("passcov.toml", "fires", 'noop = "none"\nfires')
    assert catchers(project.run()) == {"volatile": ["test_0"], "any": []}


@slow
def test_a_rule_that_a_test_looks_up_in_its_table_is_caught_and_stays_so_in_the_gate(project):
    table(project, TWO.replace("]", "    (('+', 0), lambda x: x),\n]"), ((("*", 1), "x"), "x"))
    project.write("test_table.py", "from rules import RULES\ndef test_listed():\n    assert ('*', 0) in dict(RULES)")
    assert list(catchers(project.run()).values()) == [["test_0"], ["test_listed"], []]
    project.passcov("gate", "--update", "--accept", "later")
    assert "The gate holds: 2 mutants caught" in project.passcov("gate").out
    assert "search" not in project.read(".passcov/journal/trials.log")


@slow
def test_a_large_table_whose_matcher_goes_on_needs_no_process_for_each_rule(project):
    rules = "RULES = [\n" + "".join(f"    ({n}, lambda x, *, by={n}: x * by),\n" for n in range(2, 14)) + "]\n"
    result = table(project, rules, *(((n, "a"), "a" * n) for n in range(2, 14))).run()
    assert set(verdicts(result).values()) == {"caught"}
    assert project.read(".passcov/journal/trials.log").count("in a new process") <= 3
