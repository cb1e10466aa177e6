"""Passes as people write them."""

import pytest
from harness import catchers, verdicts

pytestmark = pytest.mark.slow


def run_style(project, tests, entries, code=0):
    project.copy("styles").write("passcov.toml", f'tests = ["{tests}"]\n[[passes]]\n{entries}')
    return project.run(code=code)


@pytest.mark.parametrize(
    "entry",
    ['find = "rules:RULES"', 'find = "rules:*"\ndecorated_by = "rules:rule"\nnoop = "none"\nfires = "matched"'],
)
def test_rules_that_return_a_replacement_or_none(project, entry):
    assert verdicts(run_style(project, "test_rules.py", entry)) == {"add_zero": "caught", "add_self": "missed"}


def test_lambdas_on_one_line_are_named_by_their_keys(project):
    result = run_style(project, "test_rules.py", 'find = "rules:LAMBDAS"')
    assert verdicts(result) == {"one": "never-fired", "zero": "caught"}


def test_passes_defined_inside_a_function(project):
    entries = 'find = "nested:build.drop_nops"\n[[passes]]\nfind = "nested:build.Fuse"\nmethod = "run"'
    assert verdicts(run_style(project, "test_nested.py", entries)) == {"drop_nops": "caught", "Fuse": "missed"}


def test_a_generator_that_is_off_hands_its_input_on(project):
    result = run_style(project, "test_nested.py", 'find = "nested:without_nops"')
    assert verdicts(result) == {"without_nops": "missed"}


@pytest.mark.parametrize("noop", ["super", "auto"])
def test_overrides_that_decline_by_calling_super_from_a_lazy_registry(project, noop):
    result = run_style(project, "test_visitors.py", f'find = "visitors:registry()"\nmethod = "call"\nnoop = "{noop}"')
    assert verdicts(result) == {"DropNeg": "caught", "DropAbs": "never-fired"}
    assert catchers(result)["DropNeg"] == ["test_flips"]


def test_type_matches_subclasses_and_instances_and_methods_switch_together(project):
    entry = 'find = "visitors:*"\ntype = "visitors:Interpreter"\nmethod = ["call", "finish"]\nnoop = "auto"'
    result = run_style(project, "test_visitors.py", entry)
    assert catchers(result) == {"DropNeg": ["test_finishes", "test_flips"], "DropAbs": []}


def test_a_switch_turns_the_pass_off_by_the_compilers_own_means(project):
    result = run_style(project, "test_switched.py", 'find = "switched:drop_nops"\nswitch = "switched:disable"')
    assert catchers(result) == {"drop_nops": ["test_drops_nops"]}


def test_a_switch_that_does_nothing_is_unknown(project):
    result = run_style(project, "test_switched.py", 'find = "switched:drop_nops"\nswitch = "switched:pretend"', code=3)
    assert "still fires" in result["passes"]["drop_nops"]["reason"]


def test_where_firing_is_unseen_an_uncaught_pass_is_missed(project):
    found = run_style(project, "test_rules.py", 'find = "rules:LAMBDAS"\nfires = "unseen"')["passes"]["one"]
    assert (found["verdict"], found["fired_in"]) == ("missed", None)


def test_a_repr_with_an_address_a_summary_or_an_abbreviation_is_no_fingerprint(project):
    assert verdicts(project.copy("poor_reprs").run()) == {
        "copies": "never-fired",
        "renames": "missed",
        "renames_in_summary": "missed",
        "edits_the_middle": "missed",
        "leaves_weights": "never-fired",
    }


def test_a_repr_with_side_effects_does_not_change_a_tests_outcome(project):
    project.copy("poor_reprs").write(
        "test_numbered.py",
        """
        from compiler import Numbered, renames

        def test_numbers_in_printing_order():
            first, second = Numbered(["a"]), Numbered(["b"])
            renames(second)
            assert f"{first} {second}" == "%1 = ['a'] %2 = ['renamed']"
        """,
    )
    result = project.run("renames")
    assert (result["red"], catchers(result)) == ([], {"renames": ["test_numbers_in_printing_order"]})

    project.passcov("gate", "--update", "--accept", "untested")
    project.passcov("gate")
    assert "search" not in project.read(".passcov/journal/trials.log")


def test_ir_after_fingerprint_and_noop_can_all_be_given(project):
    project.write(
        "compiler.py",
        """
        class Outcome:
            def __init__(self, words):
                self.words = words

        class Sort:
            def __init__(self, words):
                self.words = words

            def run(self):
                return Outcome(sorted(self.words))

        def unsorted(step):
            return Outcome(step.words)

        def as_text(words):
            return " ".join(words).lower()
        """,
    ).write("test_it.py", "from compiler import Sort\ndef test_it():\n    assert Sort(['a', 'A']).run().words")
    project.write(
        "passcov.toml",
        """
        [[passes]]
        find = "compiler:*"
        method = "run"
        ir = ["self.graph", "self.words"]
        after = "return.words"
        fingerprint = "compiler:as_text"
        noop = "compiler:unsorted"
        """,
    )
    assert verdicts(project.run()) == {"Sort": "never-fired"}


def test_each_job_sees_its_own_number(project):
    project.copy("tiny").edit("passcov.toml", "mutants", 'env = { DEVICE = "gpu{job}" }\nmutants')
    project.write("conftest.py", "import os\nopen(os.environ['DEVICE'], 'w').close()")
    project.run("--jobs", "2")
    assert sorted(file.name for file in project.root.glob("gpu*")) == ["gpu0", "gpu1"]


WORKS_AROUND_ITS_NODE = """
    class Node:
        def __init__(self, name, *children):
            self.name, self.children, self.parent = name, list(children), None
            for child in children:
                child.parent = self

        def __str__(self):
            return f"{self.name}\\n(\\n{' '.join(map(str, self.children))}\\n)"

    def step_wraps(loop):
        parent = loop.parent
        parent.children[parent.children.index(loop)] = Node("parallel", loop)
        return loop

    def step_adds_a_sibling(loop):
        loop.parent.children.append(Node("barrier"))

    def step_looks(loop):
        loop.parent.seen = [loop.name]
"""


def test_a_pass_that_changes_only_the_tree_around_its_node_fires(project):
    project.write("compiler.py", WORKS_AROUND_ITS_NODE).write("passcov.toml", '[[passes]]\nfind = "compiler:step_*"')
    steps = ["step_wraps", "step_adds_a_sibling", "step_looks"]
    calls = "".join(f"    {step}(Node('routine', Node('loop')).children[0])\n" for step in steps)
    project.write("test_compiler.py", f"from compiler import *\n\ndef test_it():\n{calls}")
    assert verdicts(project.run()) == dict(zip(steps, ["missed", "missed", "never-fired"], strict=True))


UNDER_A_PROTOCOL = """
    from typing import Protocol

    class Step(Protocol):
        def run(self, program): ...

    class DropNops(Step):
        def run(self, program):
            return [word for word in program if word != "nop"]

    class Unrelated: ...

    LEVEL = 2
"""


def test_type_may_name_a_protocol(project):
    project.write("compiler.py", UNDER_A_PROTOCOL)
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:*"\ntype = "compiler:Step"\nmethod = "run"')
    project.write("test_it.py", "from compiler import *\ndef test_it(): assert DropNops().run(['nop', 'a']) == ['a']")
    assert verdicts(project.run()) == {"DropNops": "caught"}


def run_functions(project, compiler, test, names):
    project.write("compiler.py", compiler).write("test_it.py", f"from compiler import *\ndef test_it(): {test}")
    patterns = [f"compiler:{name}" for name in names]
    return project.write("passcov.toml", f"[[passes]]\nfind = {patterns}").run()


def test_a_rule_that_is_offered_a_tuple_does_not_fire_by_declining_with_a_pair(project):
    rules = """
        def declines(value): return (True, 0) if value == "never" else (False, None)
        def hands_back(value): return False, value
        def rewrites(value): return True, value[1:]
    """
    names = ["declines", "hands_back", "rewrites"]
    result = run_functions(project, rules, "[rule((1, 2)) for rule in (declines, hands_back, rewrites)]", names)
    assert verdicts(result) == {"declines": "never-fired", "hands_back": "never-fired", "rewrites": "missed"}


def test_a_plain_function_may_call_its_ir_self(project):
    passes = "def idle(self: list): return list(self)\ndef drops(self: list): return self[1:]"
    result = run_functions(project, passes, "idle([1]); drops([1])", ["idle", "drops"])
    assert verdicts(result) == {"idle": "never-fired", "drops": "missed"}
