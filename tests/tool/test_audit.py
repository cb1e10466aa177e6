"""`passcov audit`: the edits that it makes, and how it holds their effect against a run."""

import json
import random

import pytest
from generated_projects import generate

from passcov.audit.compare import ByHand, differences, failing_for_two_reasons, noticing_only_the_entry
from passcov.model.enums import How, Kind, Verdict
from passcov.model.result import MutantResult, Result

slow = pytest.mark.slow

TESTS = ["t::a", "t::b", "t::reader"]


def differs(verdict, listed, failing, how=How.ASSERTION, ran=TESTS, **of_result):
    claim = MutantResult(
        name="p",
        kind=Kind.OFF,
        where="p.py:1",
        verdict=Verdict(verdict),
        called_in=("t::a", "t::b"),
        caught_by=tuple(listed),
        how=dict.fromkeys(listed, how),
    )
    result = Result(passes={}, tests=dict.fromkeys(TESTS, 0.0), **of_result)
    return bool(differences(claim, ByHand(frozenset(failing), frozenset(ran)), result))


def test_verdicts_and_catchers_must_both_be_the_same():
    assert not differs("caught", ["t::a"], ["t::a"])
    assert not differs("never-fired", [], [])
    assert differs("missed", [], ["t::reader"])
    assert differs("caught", ["t::a"], [])
    assert differs("caught", ["t::a"], ["t::a", "t::b"])
    assert differs("caught", ["t::a", "t::b"], ["t::a"])
    assert differs("caught", ["t::a", "t::made_up"], ["t::a"])


def test_the_exemptions_of_the_first_promise_are_no_difference():
    assert not differs("caught", ["t::a"], ["t::a", "t::reader"])
    assert not differs("caught", ["t::a", "t::b"], ["t::a"], How.TIMEOUT)
    assert not differs("caught", ["t::a"], ["t::a", "t::b"], cut_short=True)
    assert not differs("missed", [], ["t::a"], flaky=("t::a",))
    assert not differs("caught", ["t::a", "t::b"], ["t::a"], ran=["t::a"])


def failing(*tests, **more):
    return ByHand(frozenset(tests), frozenset(TESTS), **more)


def test_a_test_notices_only_an_entry_if_it_misses_that_of_an_empty_pass_and_not_the_work():
    deleted = failing("lists", "checks_work", "compares_with_a_direct_call")
    emptied, both = failing("checks_work"), failing("lists", "checks_work")
    assert noticing_only_the_entry(deleted, emptied, both) == {"lists"}
    assert not noticing_only_the_entry(deleted, failing(breaks_suite=True), both)
    assert not noticing_only_the_entry(deleted, failing(doubt="it did not run"), both)


def test_a_test_that_fails_at_another_line_without_the_work_is_unclear():
    deleted = failing(failed_at={"same": ("t.py", 2), "other": ("t.py", 5), "once": ("t.py", 9)})
    emptied = failing(failed_at={"same": ("t.py", 2), "other": ("t.py", 6)})
    assert failing_for_two_reasons(deleted, emptied) == {"other"}


def tamper(project, name, **values):
    result = json.loads(project.read(".passcov/last.json"))
    result["passes"][name] |= values
    project.write(".passcov/last.json", json.dumps(result))


@slow
def test_it_agrees_with_a_run_and_exits_1_on_a_result_that_was_tampered_with(project):
    source = project.copy("tiny").read("compiler.py")
    project.passcov("run")
    done = project.passcov("audit")
    assert "2 agree, 0 differ" in done.out
    assert "+    return program" in done.out
    assert "own no-op, which this cannot check" in done.out
    assert project.read("compiler.py") == source
    tamper(project, "drop_nops", verdict="missed", caught_by=[])
    assert "test_drops_nops fails with the edit" in project.passcov("audit", "drop_nops", code=1).out


@slow
def test_a_difference_from_a_run_of_other_sources_asks_for_a_new_run(project):
    project.copy("tiny").passcov("run")
    project.edit("test_compiler.py", 'evaluate(optimize(["inc", "inc"])) == 2', 'optimize(["inc", "inc"]) == ["add2"]')
    assert "Run `passcov run` first" in project.passcov("audit", "fuse_incs", code=1).out.splitlines()[-1]
    project.passcov("run")
    assert "1 agree" in project.passcov("audit", "fuse_incs").out
    tamper(project, "fuse_incs", verdict="missed", caught_by=[])
    assert "other sources" not in project.passcov("audit", "fuse_incs", code=1).out


@slow
def test_a_made_up_catch_is_a_difference_and_a_sample_is_that_many(project):
    project.copy("tiny").passcov("run")
    assert "1 mutant: 1 agree" in project.passcov("audit", "--sample", "1").out
    test = "test_compiler.py::test_drops_nops"
    tamper(project, "fuse_incs", verdict="caught", caught_by=[test], how={test: "assertion"})
    assert "no test fails with the edit" in project.passcov("audit", code=1).out


@slow
@pytest.mark.parametrize(
    ("folders", "kinds"),
    [
        ("tiny at_import", "off"),
        ("tiny child_processes", "off"),
        ("tiny factory", "off"),
        ("tiny finer", "slot,guard,boundary"),
        ("shared_method", "off"),
        ("lit_stack", "off"),
        ("lit_stack command_stack", "off"),
    ],
)
def test_it_agrees_however_passes_are_written_and_run(project, folders, kinds):
    if "lit_stack" in folders:
        pytest.importorskip("filecheck")
    project.copy(*folders.split()).passcov("run", "--mutants", kinds)
    assert " 0 differ, 0 not checked" in project.passcov("audit").out


@slow
def test_it_agrees_on_a_generated_project(project):
    generated = generate(random.Random(1))
    for name, text in {**generated.files, "compiler.py": generated.compiler()}.items():
        project.write(name, text)
    assert "10 agree" in project.passcov("audit", *generated.mutants).out


PASSES = """
def fold(program):  # é
    \"\"\"Folds.\"\"\"
    if len(program) < 2 or "é" in program:
        return program
    return program[1:] if 0 < len(program) <= 9 else program


def trim(program): return program[:9]


RULES = [
    ("a", lambda word: "b"),
    ("c", lambda word: None),
]
"""


@slow
@pytest.mark.parametrize(
    ("pipeline", "mutant", "changes"),
    [
        ("program = fold(program)", "fold@unwired", ["-    program = fold(program)", "+    pass"]),
        (
            "for step in [trim, fold]: program = step(program)",
            "fold@slot:1",
            [
                "-    for step in [trim, fold]: program = step(program)",
                "+    for step in [trim, ]: program = step(program)",
            ],
        ),
        (
            "for step in STEPS: program = step(program)",
            "trim@unwired",
            [
                "-    for step in STEPS: program = step(program)",
                "+    for step in [step for number, step in enumerate(STEPS) if number != 1]: program = step(program)",
            ],
        ),
        (
            "return trim(fold(program))",
            "fold@unwired",
            ["-    return trim(fold(program))", "+    return trim((lambda program: program)(program))"],
        ),
        ("pass", "fold", ["+    return program"]),
        ("pass", "a", ['-    ("a", lambda word: "b"),']),
    ],
)
def test_the_edit_deletes_an_entry_where_it_can(project, pipeline, mutant, changes):
    project.write("passes.py", f"{PASSES}STEPS = [fold, trim]\n")
    project.write("pipeline.py", f"from passes import *\n\ndef optimize(program):\n    {pipeline}\n")
    project.write("test_it.py", "import pipeline\n\ndef test_it():\n    pipeline.optimize([])\n")
    project.write(
        "passcov.toml",
        """
        pipelines = ["pipeline:optimize"]
        passes = [{ find = "passes:STEPS", noop = "input" }, { find = "passes:RULES", fires = "matched" }]
        """,
    )
    lines = project.passcov("diff", mutant).out.splitlines()[2:]
    assert [line for line in lines if line[0] in "+-"] == changes


@slow
def test_tests_that_crash_do_not_hide_the_later_ones(project):
    project.copy("tiny").write(
        "test_a_crash.py",
        """
        import os
        from compiler import drop_nops

        def test_crashes():
            if drop_nops(["nop"]):
                os.abort()
        """,
    )
    assert "the edit fails 2 tests" in project.passcov("audit", "drop_nops").out


def with_a_test_of_the_list(project, body):
    project.copy("tiny").write("test_list.py", f"from compiler import *\n\n{body}")
    project.passcov("run", "--mutants", "unwired")


@slow
def test_a_test_that_only_lists_the_passes_is_no_catcher_and_hides_no_real_one(project):
    with_a_test_of_the_list(project, "def test_lists():\n    assert len(PASSES) == 2")
    done = project.passcov("audit", "fuse_incs@unwired")
    assert "test_lists notices only that the entry is gone" in done.out
    mutant = {"name": "drop_nops@unwired", "kind": "unwired", "where": "", "verdict": "missed", "caught_by": []}
    tamper(project, "drop_nops", mutants=[mutant])
    done = project.passcov("audit", "drop_nops@unwired", code=1)
    assert "test_drops_nops fails with the edit" in done.out
    assert "test_lists fails with the edit" not in done.out


@slow
def test_a_test_that_lists_a_pass_and_calls_it_itself_leaves_the_question_open(project):
    body = "def test_both():\n    assert fuse_incs(['inc', 'inc']) == ['add2']\n    assert fuse_incs in PASSES"
    with_a_test_of_the_list(project, body)
    assert "test_both may notice only" in project.passcov("audit", "fuse_incs@unwired", code=3).out


@slow
def test_a_session_that_fails_with_no_test_to_blame_refutes_a_gap(project):
    project.copy("tiny").passcov("run")
    project.write(
        "conftest.py",
        """
        from compiler import fuse_incs

        def pytest_sessionfinish(session):
            if fuse_incs(["inc", "inc"]) != ["add2"]:
                session.exitstatus = 1
        """,
    )
    assert "the suite fails as a whole with the edit" in project.passcov("audit", "fuse_incs", code=1).out


@slow
def test_it_exits_3_where_no_edit_stands_for_the_switch(project):
    project.copy("lit_native", "named_switch")
    assert "stands for no edit" in project.passcov("diff", "fold", code=3).err


@slow
def test_a_pass_that_the_test_hands_to_the_pipeline_has_no_entry_to_delete(project):
    project.write("compiler.py", "def trim(ir):\n    return ir.strip()\ndef run(step, ir):\n    return step(ir)")
    project.write("test_it.py", "from compiler import *\ndef test_trims():\n    assert run(trim, ' a') == 'a'")
    project.write("passcov.toml", 'pipelines = ["compiler:run"]\n[[passes]]\nfind = "compiler:trim"')
    assert "no entry in its text" in project.passcov("audit", "trim@unwired", code=3).out


@slow
def test_hypothesis_draws_the_same_examples_in_a_plain_run_a_trial_and_an_audit(project, tmp_path):
    project.copy("tiny").write(
        "test_drawn.py",
        f"""
        from hypothesis import given, settings, strategies
        from compiler import optimize

        def test_drawn():
            drawn = []
            draw(drawn)
            with open({str(tmp_path / "drawn")!r}, "a") as file:
                print(drawn, file=file)
            optimize(["nop"])

        @settings(derandomize=True, database=None, max_examples=300)
        @given(number=strategies.integers(0, 2**32))
        def draw(drawn, number):
            drawn.append(number)

        @given(strategies.none())
        def test_which_has_the_plugin_read_the_constants_of_modules(nothing):
            pass
        """,
    )
    project.env["PYTEST_PLUGINS"] += ",_hypothesis_pytestplugin"
    assert project.pytest().code == 0
    project.passcov("run")
    project.passcov("audit", "drop_nops")
    assert len(set((tmp_path / "drawn").read_text().splitlines())) == 1
