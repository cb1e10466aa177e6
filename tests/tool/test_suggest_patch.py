"""`passcov suggest` with no configuration, and `run --explain`, through the command line."""

import json
import re

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow


@pytest.fixture
def unnoticed(project):
    return project.copy("unnoticed")


def added(patch):
    return [line[1:].strip() for line in patch.splitlines() if re.match(r"\+(?!\+\+)\s*\S", line)]


def only_test(project, body, *passes):
    """One test, on a compiler that has only these passes."""
    project.edit("passcov.toml", '"compiler:PIPELINE"', json.dumps([f"compiler:{name}" for name in passes]))
    return project.write("tests/test_values.py", "from compiler import *\n\n\n" + body)


def test_one_patch_closes_every_gap_and_no_file_changes_until_it_is_applied(unnoticed):
    before = unnoticed.read("tests/test_values.py")
    done = unnoticed.passcov("suggest", "--all", "--patch", "gaps.patch")
    assert (done.out, unnoticed.read("tests/test_values.py")) == ("", before)
    assert "closes 4 of 4 gaps" in done.err
    assert [line for line in added(unnoticed.read("gaps.patch")) if line.startswith(("assert", "result", "drop"))] == [
        'assert "nop" not in str(program)',
        'assert "add2" in str(optimize(parse("inc\\ninc")))',
        'result = optimize(parse("wait\\ndec"))',
        'assert "wait" not in str(result)',
        # drop_idle redoes its work, so this is a new test.
        "drop_skips(given)",
        'assert "skip" not in str(given)',
    ]
    assert unnoticed.call("git", "apply", "gaps.patch").code == 0
    assert unnoticed.pytest().code == 0
    assert set(verdicts(unnoticed.run()).values()) == {"caught"}
    assert "There is no gap" in unnoticed.passcov("suggest", "--all").err


def test_an_assertion_holds_for_the_cases_that_were_not_selected_too(unnoticed):
    test = """@__import__("pytest").mark.parametrize("text", ["inc\\ninc", "inc"], ids=["two", "one"])
def test_incs(text):
    program = optimize(parse(text))
"""
    only_test(unnoticed, test, "fuse_incs")
    done = unnoticed.passcov("suggest", "fuse_incs", "--tests", "tests/test_values.py::test_incs[two]")
    assert added(done.out) == ["assert len(program.ops) == 1"]


def test_it_reads_through_a_pipeline_and_through_a_method_that_another_test_calls(unnoticed):
    hidden = """class Job:
    def __init__(self, text):
        self._text = text

    def listing(self):
        return show(optimize(parse(self._text)))


def test_runs():
    job = Job("nop\\ninc")
    assert len(list(map(Job.listing, [job]))) == 1


def test_empty():
    assert Job("").listing() == ""
"""
    only_test(unnoticed, hidden, "drop_nops")
    assert added(unnoticed.passcov("suggest", "drop_nops").out) == ['assert "nop" not in job.listing()']
    copying = 'def test_runs():\n    source = parse("nop")\n    assert [optimize(parse(show(p))) for p in [source]]\n'
    unnoticed.write("tests/test_values.py", "from compiler import *\n\n\n" + copying)
    unnoticed.edit("passcov.toml", "jobs = 2", 'pipelines = ["compiler:optimize"]')
    done = unnoticed.passcov("suggest", "drop_nops")
    assert added(done.out) == ['assert "nop" not in str(optimize(source))']
    assert "catches drop_nops and drop_nops@unwired" in done.err


def test_neither_a_log_a_counter_nor_the_order_of_a_set_is_asserted_on(unnoticed):
    test = """def summary(text):
    program = optimize(parse(text))
    serial = program.serial + len(program.ops)
    return program.log, serial, " ".join({"north", "south"} if program.log else ["north", "south"][::-1])


def test_first():
    summary("dec")


def test_summary():
    log, serial, order = summary("nop")
"""
    only_test(unnoticed, test, "drop_nops")
    patch = unnoticed.passcov("suggest", "drop_nops").out
    assert "def test_drop_nops_rewrites_its_input():" in added(patch)
    assert [line for line in added(patch) if "assert" in line] == ['assert "nop" not in str(given)']


def test_a_file_with_crlf_tabs_a_bom_and_no_last_newline_keeps_them(unnoticed):
    only_test(unnoticed, "", "drop_nops")
    file = unnoticed.root / "tests/test_values.py"
    saved = '\ufefffrom compiler import *\r\n\r\ndef test_é():\r\n\tprogram = optimize(parse("nop"))'.encode()
    file.write_bytes(saved)
    unnoticed.passcov("suggest", "drop_nops", "--patch", "gap.patch")
    assert unnoticed.call("git", "apply", "gap.patch").code == 0
    assert file.read_bytes() == saved + b'\r\n\tassert "nop" not in str(program)\r\n'


def test_a_rule_gets_a_direct_test_through_its_table(project):
    project.write("passcov.toml", '[[passes]]\nfind = "rules:TABLE"\n')
    project.write(
        "rules.py",
        """
        from dataclasses import dataclass

        @dataclass(frozen=True)
        class Node:
            op: str
            inputs: tuple = ()

        TABLE = [("copy", lambda node: node.inputs[0])]

        def rewrite(node):
            return next((new for op, rule in TABLE if op == node.op and (new := rule(node))), None)

        def value(node):
            node = rewrite(node) or node
            return 1 if node.op == "one" else value(node.inputs[0])
        """,
    )
    project.write(
        "test_rules.py", 'from rules import *\n\ndef test_it():\n    assert value(Node("copy", (Node("one"),)))\n'
    )
    lines = added(project.passcov("suggest", "--all").out)
    assert lines[-2:] == ["result = rewrite(given)", "assert result is given.inputs[0]"]


def test_where_nothing_can_see_it_it_says_why_and_writes_no_patch(unnoticed):
    only_test(unnoticed, 'def test_skips():\n    optimize(parse("skip")).log.clear()\n', "drop_skips", "drop_idle")
    unnoticed.edit("compiler.py", "def parse(text):", "def parse(text, /):\n    assert not text.endswith('\\n')")
    done = unnoticed.passcov("suggest", "drop_skips", "--patch", "gap.patch", code=1)
    assert "no existing test can see it" in done.err
    assert "can be rebuilt for a direct test; drop_idle can redo its work" in done.err
    assert not (unnoticed.root / "gap.patch").exists()


def test_a_shadowed_pass_gets_the_test_and_the_ir_that_it_would_need(unnoticed):
    only_test(unnoticed, 'def test_skips():\n    optimize(parse("skip\\ndec"))\n', "drop_skips", "drop_idle")
    done = unnoticed.passcov("suggest", "drop_idle", code=1)
    assert "It fires once drop_skips is off, in tests/test_values.py::test_skips." in done.err
    assert "receives:\n    skip\n    dec\n" in done.err


def test_explain_sends_nobody_to_suggest_where_that_cannot_help(unnoticed):
    only_test(unnoticed, 'def test_nops():\n    optimize(parse("nop"))\n', "drop_nops", "fuse_incs")
    assert "passcov suggest drop_nops" in unnoticed.passcov("explain", "drop_nops").out
    assert "suggest" not in unnoticed.passcov("explain", "fuse_incs").out
    assert "never fires, and no `search` is set" in unnoticed.passcov("suggest", "fuse_incs", code=1).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "name one pass or mutant, or give --all"),
        (["drop_nops", "--all"], "name one pass or mutant, or give --all"),
        (["--all", "--write"], "neither --all nor --patch"),
        (["--all", "--patch", "compiler.py"], "is not a patch from passcov, and would be overwritten"),
    ],
)
def test_what_cannot_work_is_refused_before_any_test_runs(unnoticed, arguments, said):
    assert said in unnoticed.passcov("suggest", *arguments, code=2).err
    assert not (unnoticed.root / ".passcov").exists()


def test_under_lit_it_adds_a_check_line(project):
    pytest.importorskip("lit"), pytest.importorskip("filecheck")
    project.copy("lit_stack").write("tests/input.txt", "1 2 swap swap add")
    project.write("tests/swaps.test", "RUN: xargs %stackc < %S/input.txt \\\nRUN:   | filecheck %s\nCHECK: add\n")
    project.passcov("suggest", "drop_double_swaps", "--patch", "gap.patch")
    assert added(project.read("gap.patch")) == ["CHECK-NOT: swap"]
    assert project.call("git", "apply", "gap.patch").code == 0
    assert verdicts(project.run())["drop_double_swaps"] == "caught"


def test_run_explain_puts_each_gaps_cause_and_patch_into_the_result(project):
    found = project.copy("why_words").run("--explain")
    passes = found["passes"]
    assert "does not notice this" in passes["fuse_incs"]["explanation"]
    assert "assert" in passes["fuse_incs"]["patch"]
    assert set(added(passes["fuse_incs"]["patch"])) <= set(added(found["patch"]))
    assert "gives up at compiler.py" in passes["cancel"]["explanation"]
    assert (passes["cancel"]["patch"], "never fires" in passes["cancel"]["why_no_patch"]) == (None, True)
    assert passes["lower_twice"]["explanation"] is None
    (unwired,) = (mutant for mutant in passes["drop_nops"]["mutants"] if mutant["kind"] == "unwired")
    assert unwired["verdict"] == "never-fired"
    assert "PIPELINE = [" in passes["drop_nops"]["pipeline_code"][0]["text"]


def test_run_explain_keeps_its_verdicts_when_its_budget_ends(unnoticed):
    found = unnoticed.run("--explain-budget", "0.01s")
    assert set(verdicts(found).values()) == {"missed"}
    assert found["patch"] is None
    assert "budget ran out" in found["passes"]["drop_nops"]["why_no_patch"]


def test_run_explain_keeps_its_result_when_search_is_set_wrongly(project):
    found = (
        project.copy("why_words")
        .edit("passcov.toml", "jobs = 1", 'search = "compiler:COSTS"')
        .run("--explain", "fuse_incs", "cancel")
    )
    assert "`search` must name a Space" in found["passes"]["cancel"]["why_no_patch"]
    assert "assert" in found["passes"]["fuse_incs"]["patch"]


def test_an_addition_that_would_break_a_test_which_inherits_it_is_not_made(unnoticed):
    test = """class TestNops:
    text = "nop"

    def test_runs(self):
        program = parse(self.text)
        self.steps(program)

    def steps(self, program):
        optimize(program)
"""
    only_test(unnoticed, test, "drop_nops")
    heir = "import test_values\n\nclass TestPlain(test_values.TestNops):\n    def steps(self, program):\n        pass\n"
    unnoticed.write("tests/test_plain.py", heir).passcov("suggest", "drop_nops", "--patch", "gap.patch")
    assert unnoticed.call("git", "apply", "gap.patch").code == 0
    assert unnoticed.pytest().code == 0
