"""Each runner tells of the skip or xfail that keeps a test from failing, and the gate names it."""

import pytest
from harness import short

from passcov.runners.command.junit import read_reports
from passcov.runners.marks import mark

MARKED = """
    import unittest, pytest

    @pytest.mark.skip
    def test_skip(): pass
    @pytest.mark.skipif(True, reason="no GPU")
    def test_skipif(): pass
    @pytest.mark.skipif(False, reason="no GPU")
    @pytest.mark.xfail(False, reason="no GPU")
    def test_unmet_conditions(): pass
    def test_calls_skip(): pytest.skip("later\\nor never")
    def test_import(): pytest.importorskip("no_such_module", reason="needs it")
    @pytest.mark.xfail(reason="flaky")
    def test_xpass(): pass
    @pytest.mark.xfail(strict=True)
    def test_xfail(): assert False
    @pytest.mark.xfail(strict=True, reason="bug")
    def test_strict_xpass(): pass
    @pytest.mark.xfail(run=False, reason="hangs")
    def test_not_run(): pass
    def test_calls_xfail(): pytest.xfail("bug")

    class Old(unittest.TestCase):
        @unittest.skip("slow")
        def test_skip(self): pass
        @unittest.expectedFailure
        def test_fails(self): self.fail()
        @unittest.expectedFailure
        def test_passes(self): pass
"""


@pytest.mark.slow
def test_each_of_pytest_s_marks_is_told_with_its_reason(project):
    project.copy("tiny").write("test_marked.py", MARKED)
    project.write("test_module.py", "import pytest\npytest.skip('not here', allow_module_level=True)")
    marks = project.run()["marks"]
    assert {short([test])[0]: said for test, said in marks.items()} == {
        "test_skip": "skip",
        "test_skipif": "skip: no GPU",
        "test_calls_skip": "skip: later",
        "test_import": "skip: needs it",
        "test_xpass": "xfail: flaky",
        "test_xfail": "xfail",
        "test_strict_xpass": "strict xfail, yet it passes: bug",
        "test_not_run": "xfail: [NOTRUN] hangs",
        "test_calls_xfail": "xfail: bug",
        "Old::test_skip": "skip: slow",
        "Old::test_fails": "expectedFailure",
        "Old::test_passes": "expectedFailure, yet it passes",
        "test_module.py": "skip: not here",
    }


@pytest.mark.slow
def test_each_of_lit_s_marks_is_told_with_its_condition(project):
    project.copy("lit_stack")
    project.write("tests/requires.test", "REQUIRES: gpu\nRUN: true")
    project.write("tests/unsupported.test", "UNSUPPORTED: true\nRUN: true")
    project.write("tests/xfail.test", "XFAIL: *\nRUN: false")
    project.write("tests/xpass.test", "XFAIL: *\nRUN: true")
    project.write("tests/gpu/lit.local.cfg", "config.unsupported = True").write("tests/gpu/any.test", "RUN: true")
    assert list(project.run()["marks"].values()) == [
        "UNSUPPORTED: by its lit configuration",
        "REQUIRES: gpu",
        "UNSUPPORTED: true",
        "XFAIL: *",
        "XFAIL, yet it passes: *",
    ]


def test_a_junit_report_gives_the_reason_of_each_skip(tmp_path):
    report = tmp_path / "report.xml"
    report.write_text("""<testsuite name="s">
        <testcase name="a"><skipped message="no GPU"/></testcase>
        <testcase name="b"><skipped>slow</skipped></testcase>
        <testcase name="c"><skipped type="pytest.xfail" message="bug"/></testcase>
        <testcase name="d" status="notrun"/>
        <testcase name="e"/>
    </testsuite>""")
    marks = [case.mark for case in read_reports([report]).values()]
    assert marks == ["skip: no GPU", "skip: slow", "xfail: bug", "skip", ""]


def test_a_long_reason_is_cut():
    assert mark("skip", "x" * 10_000) == f"skip: {'x' * 200}..."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "said", "code"),
    [
        ("pytestmark = pytest.mark.xfail(reason='why')", "(xfail: why)", 1),
        ("pytestmark = pytest.mark.skip(reason='why')", "(skip: why)", 3),
        ("pytest.skip('why', allow_module_level=True)", "(skip: why)", 3),
    ],
)
def test_the_gate_and_its_base_name_the_mark_that_cost_a_catcher(project, line, said, code):
    project.copy("tiny").write("test_other.py", "def test_other(): pass")
    project.passcov("gate", "--update", "--accept", "only speed", "--json", "../base.json")
    project.edit("test_compiler.py", "from compiler", f"import pytest\n{line}\nfrom compiler")
    out = project.passcov("gate", "--base", "../base.json", code=code).out
    of_gate, _, of_base = out.partition("Against the base")
    assert f"test_drops_nops {said}" in of_gate
    assert f"test_drops_nops {said}" in of_base
    assert "Assert on" not in out
