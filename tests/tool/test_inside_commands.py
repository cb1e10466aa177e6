"""What each command makes of a mutant inside a pass. The project's `mutants` lists none of their kinds."""

import shutil
import sys

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow

DOUBLING = "simplify@branch:_simplify_line:916f7d52"  # missed
VOLATILE = "simplify@guard:simplify:1ac0e2df"  # missed
DROPPING = "simplify@step:simplify:ae0eca4c"  # caught
COUNTING = "simplify@step:simplify:a89d041b"  # runs, and changes nothing
DIVISION = "simplify@branch:_simplify_line:5dcf338d"  # never matches
BY_ONE = "simplify@branch:_simplify_line:a077c8ba"  # never reached
LONGEST = "simplify@boundary:_simplify_line:4874f9db:up"  # no value is at the boundary


@pytest.fixture
def simplifier(project):
    return project.copy("inside_gaps")


def apply_suggestion(project, *arguments):
    done = project.passcov("suggest", *arguments, "--patch", "gaps.patch")
    assert project.call("git", "apply", "gaps.patch").code == 0
    assert project.pytest().code == 0
    return done


def test_explain_shows_the_line_and_the_two_irs_of_a_missed_mutant(simplifier):
    out = simplifier.passcov("explain", DOUBLING).out
    assert f"compiler.py:14: {DOUBLING} is missed: with it the IR differs in 1 test" in out
    assert '    case ["mul", value, "2"]:\n' in out
    assert "    -shl x 1\n    +mul x 2\n" in out
    assert f"passcov suggest {DOUBLING}" in out
    assert "simplify is caught" not in out


def test_explain_tells_the_gaps_inside_a_pass_apart(simplifier):
    out = simplifier.passcov("explain", "simplify", "--mutants", "inside").out
    assert f"{DIVISION} is never-fired: it is reached in 2 tests, and its condition never holds." in out
    assert f"{COUNTING} is never-fired: the step runs in 2 tests, and the IR is the same" in out
    assert f"{LONGEST} is never-fired: it is reached in 2 tests, and no value is right at the boundary." in out
    assert "The tests get as far as compiler.py:18, where this case never matches" in out
    assert DROPPING not in out


def test_explain_says_where_the_ir_cannot_be_compared(simplifier):
    simplifier.write("passcov.toml", simplifier.read("passcov.toml") + 'fires = "unseen"\n')
    out = simplifier.passcov("explain", DOUBLING).out
    assert "is missed: no test fails with it, and the IR could not be compared." in out
    assert "its condition holds in:\n  test_compiler.py::test_doubling_compiles" in out


def test_explain_names_the_pass_that_takes_the_inputs_of_a_branch_away(simplifier):
    simplifier.write("early.py", 'def strip_divisions(text):\n    return text.replace("div x 1", "copy x")\n')
    simplifier.write("passcov.toml", simplifier.read("passcov.toml") + '[[passes]]\nfind = "early:strip_divisions"\n')
    simplifier.write(
        "test_both.py",
        """
        from compiler import simplify
        from early import strip_divisions

        def test_division():
            assert simplify(strip_divisions("div x 1")) == "copy x"
        """,
    )
    out = simplifier.passcov("explain", DIVISION).out
    assert "Once strip_divisions is off, its condition holds in test_both.py::test_division." in out


SKIPPED = """
    import os
    import unittest

    import pytest
    from compiler import simplify

    @pytest.mark.skip(reason="division is not ready")
    def test_division():
        assert simplify("div x 1") == "copy x"

    @pytest.mark.skip
    def test_crash():
        os.abort()

    @pytest.mark.skip
    def test_simplify_is_only_in_its_name():
        pass

    class TestPublishing(unittest.TestCase):
        @unittest.skipIf(True, "it publishes")
        def test_publish(self):
            text = simplify("div x 2")
            with open("../published.txt", "w") as file:
                file.write(text)

    @pytest.mark.xfail(reason="should be 0")
    def test_by_zero():
        assert simplify("mul x 0") == "0"
    """


def test_explain_runs_the_skipped_tests_confined_to_name_those_that_would_reach_a_gap(simplifier):
    out = simplifier.write("test_skipped.py", SKIPPED).passcov("explain", BY_ONE).out
    assert "test_skipped.py::test_division would reach it, but for its mark (skip: division is not ready)." in out
    assert "With the mark lifted, its condition holds there, and the test passes." in out
    assert "::test_publish would reach it, but for its mark (skip: it publishes)." in out
    assert "not known to reach it or not: test_skipped.py::test_crash." in out
    assert "only_in_its_name" not in out
    assert not (simplifier.root.parent / "published.txt").exists()


def test_with_the_skipped_tests_left_alone_only_an_xfailed_one_is_named(simplifier):
    simplifier.write("test_skipped.py", SKIPPED).write("test_compiler.py", "def test_nothing():\n    pass\n")
    out = simplifier.passcov("explain", "simplify", "--leave-skipped").out
    assert "test_skipped.py::test_by_zero would reach it, but for its mark (xfail: should be 0)." in out
    assert out.count("would reach it") == 1


def test_suggest_closes_the_missed_mutants_of_a_pass_and_says_why_the_others_stay(simplifier):
    err = apply_suggestion(simplifier, "simplify", "--mutants", "inside").err
    assert "The patch closes 2 of 8 gaps" in err
    assert "no test has an input on which it changes the IR, and no `search` is set" in err
    found = verdicts(simplifier.run("--mutants", "inside"))
    assert (found[DOUBLING], found[VOLATILE]) == ("caught", "caught")


def test_suggest_runs_its_edits_in_a_project_that_was_moved_with_its_bytecode(simplifier):
    assert simplifier.pytest().code == 0
    simplifier.root = shutil.move(simplifier.root, simplifier.root.with_name("moved"))
    assert '+    assert "mul" not in result' in simplifier.passcov("suggest", DOUBLING).out


def test_a_direct_test_takes_an_input_on_which_the_mutant_matters_though_smaller_ones_fire(simplifier):
    simplifier.write(
        "test_compiler.py",
        """
        from compiler import simplify

        def compile_all():
            for name in "abcdefgh":
                simplify(f"add {name} 0")
            simplify("mul counter 2\\nret counter")
            simplify("volatile\\nadd counter 0")

        def test_all_compile():
            compile_all()
        """,
    )
    apply_suggestion(simplifier, "simplify", "--mutants", "branch,guard")
    for mutant in (DOUBLING, VOLATILE):
        assert simplifier.pytest("--passcov-off", mutant).code == 1


def test_suggest_searches_for_an_input_on_which_a_never_fired_mutant_matters(simplifier):
    simplifier.write("passcov.toml", 'search = "spaces:LINES"\n' + simplifier.read("passcov.toml")).write(
        "spaces.py",
        """
        from passcov.sweep import Space

        def line(op, operand):
            return f"{op} x {operand}"

        LINES = Space().product(op=["add", "div"], operand=[0, 1, 2]).building(line)
        """,
    )
    assert "Wrote test_simplify_branch" in simplifier.passcov("suggest", DIVISION, "--write").err
    assert simplifier.pytest().code == 0
    assert simplifier.pytest("--passcov-off", DIVISION).code == 1
    assert "none of the inputs that were tried gave a test" in simplifier.passcov("suggest", COUNTING, code=1).err


def test_a_run_with_explanations_has_them_and_the_patches_for_the_gaps_inside(simplifier):
    result = simplifier.run("--mutants", "branch", "--explain", "--explain-budget", "4m")
    mutants = {mutant["name"]: mutant for mutant in result["passes"]["simplify"]["mutants"]}
    assert '+    assert "mul" not in result' in mutants[DOUBLING]["patch"]
    assert "its condition never holds" in mutants[DIVISION]["explanation"]
    assert mutants[BY_ONE]["why_no_patch"] == "no test reaches it"


def test_the_audit_edits_every_kind_and_agrees(simplifier):
    out = simplifier.passcov("audit", "simplify", "--mutants", "inside").out
    assert '+        case ["mul", value, "2"] if False:' in out
    assert "-    _drop_nops(lines)\n+    pass\n" in out
    assert "11 mutants: 11 agree, 0 differ, 0 not checked." in out


def test_a_mutant_can_be_named_singly_wherever_one_is_switched_on(simplifier):
    catcher = "test_compiler.py::test_add_of_zero_goes"
    assert simplifier.passcov("which", DROPPING).out == f"{catcher}\n"
    assert f"FAILED {catcher}" in simplifier.passcov("replay", DROPPING, catcher, code=1).out
    assert "1 failed, 2 passed" in simplifier.pytest("--passcov-off", DROPPING).out
    script = f"""\
import passcov
from compiler import simplify
with passcov.disabled({DOUBLING!r}):
    print(simplify("mul x 2"))
print(simplify("mul x 2"))
"""
    assert simplifier.call(sys.executable, "-c", script).out == "mul x 2\nshl x 1\n"


def test_a_marker_is_held_to_a_mutant_inside_a_pass(simplifier):
    simplifier.edit("test_compiler.py", "from compiler", "import pytest\nfrom compiler")
    for function, mutant in ("test_add", DROPPING), ("test_doubling", DOUBLING):
        simplifier.edit("test_compiler.py", f"def {function}", f"@pytest.mark.catches({mutant!r})\ndef {function}")
    broken = simplifier.run(DROPPING, DOUBLING)["broken_markers"]
    assert [marker["mutant"] for marker in broken] == [DOUBLING]
