"""A step that returns another kind of IR is caught as a required step, and no other pass is taken for one."""

import pytest
from harness import catchers, verdicts

pytestmark = pytest.mark.slow

ALL_TESTS = ["test_compiles", "test_compiles_nothing", "test_drops_nops"]


def test_a_run_sets_lowerings_apart_and_lists_their_catchers_only_when_asked(project):
    out = project.copy("lowerings").passcov("run", "--html", "page.html").out
    assert "3 caught (2 as required steps), 1 missed, 1 never-fired" in out
    assert "more tests may catch build_block than those listed" in out
    assert 'class="tag required"' in project.read("page.html")
    project.passcov("report", "--markdown", "result.md", "--junit", "result.xml")
    assert "Lowerings, caught as required steps (2)" in project.read("result.md")
    assert "emit is caught as a required step by" in project.read("result.xml")
    assert "3 agree" in project.passcov("audit", "build_block", "emit", "build_listing").out
    assert len(project.passcov("which", "build_block").out.split()) == 3
    assert "hands its input on in place of the Block" in project.passcov("explain", "build_listing").out


def test_the_result_has_a_code_for_each_lowering_and_says_whose_list_is_cut(project):
    result = project.copy("lowerings").run("--mutants", "off")
    assert {name: (found["verdict"], found["reason_code"]) for name, found in result["passes"].items()} == {
        "drop_nops": ("caught", None),
        "drop_zeros": ("never-fired", None),
        "build_listing": ("missed", "unused-lowering"),
        "build_block": ("caught", "required-step"),
        "emit": ("caught", "required-step"),
    }
    assert (result["passes"]["build_block"]["cut_short"], result["complete"]) == (True, True)
    named = project.run("build_block", "emit", "--mutants", "off")
    assert catchers(named) == {"build_block": ALL_TESTS, "emit": ALL_TESTS}
    assert not named["passes"]["build_block"]["cut_short"]


def test_the_gate_proves_a_required_step_from_its_line_and_fails_once_nothing_needs_it(project):
    project.copy("lowerings").passcov("gate", "--update", "--accept", "untested")
    assert project.read("passcov.lock").count("required_step = true") == 4
    assert "6 mutants caught (4 as required steps)" in project.passcov("gate").out
    assert "search" not in project.read(".passcov/journal/trials.log")
    project.edit(
        "compiler.py", "    return emit(build_block(tree))", "    build_block(tree)\n    return emit(by_hand(tree))"
    )
    by_hand = "def by_hand(tree):\n    return Block(['push ' + leaf for leaf in tree.leaves])\n"
    project.write("compiler.py", f"{project.read('compiler.py')}\n\n{by_hand}")
    assert "build_block is missed: it is a lowering" in project.passcov("gate", code=1).out


LOOK_ALIKES = """
    from blocks import Tally

    def _drop(tree, word):
        before = len(tree.leaves)
        tree.leaves = [leaf for leaf in tree.leaves if leaf != word]
        return Tally(before - len(tree.leaves), tree.leaves)

    def step_reports(tree):
        return _drop(tree, "zero")

    def step_reports_and_fires(tree):
        return _drop(tree, "nop")

    def step_finds(tree):
        return [f"{leaf} is short" for leaf in tree.leaves if len(leaf) == 1]

    def step_counts(tree):
        return len(tree.leaves)

    def check(tree):
        step_reports_and_fires(tree)
        dropped = step_reports(tree).dropped + step_reports_and_fires(tree).dropped
        return dropped + len(step_finds(tree)) + step_counts(tree)
"""


def test_no_look_alike_is_caught_by_a_crash_that_handing_its_input_on_would_cause(project):
    project.copy("lowerings").write("compiler.py", LOOK_ALIKES).write(
        "passcov.toml", '[[passes]]\nfind = "compiler:step_*"'
    )
    tests = "def test_plain():\n    check(Tree(['x', 'y']))\n\ndef test_nop():\n    check(Tree(['x', 'nop']))"
    result = project.write("test_compiler.py", f"from compiler import check\nfrom trees import Tree\n\n{tests}").run()
    assert verdicts(result) == {
        "step_reports": "never-fired",
        "step_reports_and_fires": "missed",
        "step_finds": "missed",
        "step_counts": "never-fired",
    }
    assert not any(found["reason_code"] for found in result["passes"].values())


RETURNS_A_PART = """
    from blocks import Block

    def step_peephole(tree):
        return [leaf for leaf in tree.leaves if leaf != "nop"]

    def step_plan(tree):
        return Block([f"drop {leaf}" for leaf in tree.leaves if leaf != "x"])

    def run(tree):
        assert len(step_plan(tree).lines) <= len(tree.leaves)
        tree.leaves = step_peephole(tree)
        return tree.leaves.count("x")
"""


def test_an_optimization_that_returns_a_new_body_or_a_plan_is_no_required_step(project):
    project.copy("lowerings").write("compiler.py", RETURNS_A_PART)
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:step_*"')
    tests = "def test_it():\n    assert run(Tree(['x'])) == run(Tree(['x', 'y', 'nop', 'z'])) == 1"
    project.write("test_compiler.py", f"from compiler import run\nfrom trees import Tree\n\n{tests}")
    assert verdicts(project.run(code=3)) == {"step_peephole": "unknown", "step_plan": "never-fired"}


def test_a_plan_that_no_test_leaves_empty_is_no_required_step_either(project):
    project.copy("lowerings").write("compiler.py", RETURNS_A_PART)
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:step_plan"')
    tests = "def test_it():\n    assert run(Tree(['x', 'y', 'nop', 'z'])) == 1"
    project.write("test_compiler.py", f"from compiler import run\nfrom trees import Tree\n\n{tests}")
    assert verdicts(project.run()) == {"step_plan": "missed"}


def test_a_lowering_that_also_changes_its_input_can_be_declared(project):
    project.copy("lowerings").edit(
        "compiler.py", "def build_block(tree):", "def build_block(tree):\n    tree.leaves += ['z']"
    )
    project.write("test_compiler.py", project.read("test_compiler.py").replace('PUSH Y"', 'PUSH Y\\nPUSH Z"'))
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:build_block"\nnoop = "lowering"')
    assert project.run()["passes"]["build_block"]["reason_code"] == "required-step"
    assert "+    return tree" in project.passcov("diff", "build_block").out
