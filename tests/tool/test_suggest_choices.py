"""How `suggest` chooses an addition and writes it down, without any process."""

import subprocess
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from passcov.suggest.patch.check_lines import checks
from passcov.suggest.patch.choose import Chooser
from passcov.suggest.patch.close import close
from passcov.suggest.patch.edited_suite import Target
from passcov.suggest.patch.edits import Edit, diff_of, edited_files
from passcov.suggest.patch.lit_file import CheckedRun
from passcov.suggest.patch.places import ExistingTest, PythonFile
from passcov.suggest.patch.readings import Reader, Subject
from passcov.support.errors import NoAnswerError


def read(**variables):
    reader = Reader((), ())
    return {s: r for name, value in variables.items() for s, r in reader.read(Subject(name), value).items()}


def chosen(on, off, *other_cases, source=""):
    return [found.condition for found in Chooser("drop_nops", source).assertions([(on, off)], [on, *other_cases])]


def test_an_op_that_the_pass_names_and_removes_comes_before_a_count():
    on, off = read(ir="%1 = add %0\n%2 = add %1\n"), read(ir="%1 = add %0\n%2 = copy %1\n%3 = nop\n")
    assert chosen(on, off, source='if op == "nop":')[0] == '"nop" not in ir'
    assert chosen(on, off, read(ir="%1 = nop\n"))[0] == '"copy" not in ir'


def test_a_pass_that_only_moves_things_gets_their_order():
    (first, *_) = Chooser("hoist", "").assertions([(on := read(ir="load\nloop\n"), read(ir="loop\nload\n"))], [on])
    assert (first.condition, first.depends_on_order) == ('ir.rindex("load") < ir.index("loop")', True)


class Graph:
    def __init__(self, callback_times):
        self.callback_times = callback_times


@pytest.mark.parametrize(
    ("on", "off"),
    [
        (["drop_nops"], []),
        (SimpleNamespace(stats={"drop_nops": 2}), SimpleNamespace(stats={"drop_nops": 0})),
        ([type("Record", (), {"__module__": "compiler", "__str__": lambda _: "ran drop_nops"})()], []),
        (Graph({"Shapes": 0.1}), Graph({})),
        (Mock(call_count=1), Mock(call_count=0)),
        (0.30000000000000004, 0.3),
        ("%3 = neg tmp7", "%4 = neg tmp8"),
        ("<Node at 0x7f0000000010>", "<Node at 0x7f0000000020>"),
    ],
)
def test_what_spies_on_the_pass_or_varies_gives_no_assertion(on, off):
    assert chosen(read(held=on), read(held=off)) == []


def test_the_length_of_a_text_is_the_last_resort():
    (found,) = Chooser("fold", "").assertions([(on := read(code=b"\1\2"), read(code=b"\1\2\3"))], [on])
    assert (found.condition, found.is_last_resort) == ("len(code) == 2", True)


def ending(source, test="t.py::test_it", needs=()):
    place = ExistingTest.find(PythonFile("t.py", source.encode()), test)
    return place and next(edited_files([place.ending_with(["assert ok"], needs)]))[2].decode()


def test_an_assertion_goes_after_the_last_statement_at_the_tests_own_indent():
    source = "class T:\n  def test_it(self):\n    with a:\n      go(\n        1)  # why\n\n  x = 1\n"
    expected = source.replace("go(", "result = go(").replace("why\n", "why\n    assert ok\n")
    assert ending(source, "t.py::T::test_it", ["result"]) == expected
    assert ending(source, "t.py::Inheriting::test_it", ["result"]) == expected


def test_a_name_that_the_test_uses_is_not_taken_and_a_test_on_one_line_is_left_alone():
    assert "result_2 = go(result)" in ending("def test_it(result):\n    go(result)\n", needs=["result_2"])
    assert ending("def test_it(): go()\n") is None


@pytest.mark.parametrize("name", ["t.py", "a b/é.py"])
@pytest.mark.parametrize(
    "content", [b"def test_it():\n    go()", b"# coding: latin-1\r\ndef test_it():\r\n  '\xe9\x0c'\r\n"]
)
def test_git_makes_of_the_diff_the_very_bytes_that_were_proved(tmp_path, name, content):
    file = tmp_path / "project" / name
    file.parent.mkdir(parents=True)
    file.write_bytes(content)
    edit = ExistingTest.find(PythonFile(str(file), content), "t.py::test_it").ending_with(["assert ok"], ())
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)  # the project is a folder of its repository
    patch = diff_of([edit], tmp_path / "project").encode(errors="surrogateescape")
    subprocess.run(["git", "apply"], input=patch, cwd=tmp_path / "project", check=True, capture_output=True)
    assert file.read_bytes() == next(edited_files([edit]))[2] != content


def lit_test_with(edit):
    return edit and next(edited_files([edit]))[2].decode()


def test_a_check_line_goes_between_the_directives_that_match_around_it():
    test = "; RUN: opt %s | FileCheck %s --check-prefixes=ALL,O2\n; ALL: define\n; O2: ret\n"
    on, off = "define @f\n  ret %a\n", "define @f\n  %7 = alloca i32\n  ret %7\n"
    (run,), best = CheckedRun.all_in("t.ll", test.encode(), "t"), checks(on, off, "sroa")[0]
    assert lit_test_with(run.among_directives(best, on)) == test.replace("; O2: r", "; O2-NOT: alloca\n; O2: r")


def test_where_the_directives_leave_no_room_the_check_gets_a_run_line_of_its_own():
    test = "// RUN: opt %s \\\n// RUN:  -O2 | FileCheck %s\n// CHECK: define\n// CHECK-NEXT: {{.*}}\n"
    on, off = "define\n  shl %a\n", "define\n  mul %a\n"
    (run,), best = CheckedRun.all_in("t.ll", test.encode(), "t"), checks(on, off, "inst-combine")[0]
    assert run.among_directives(best, on) is None
    assert lit_test_with(run.with_own_run(best, "inst-combine")).splitlines()[2:4] == [
        "// RUN: opt %s -O2 | FileCheck %s --check-prefix=INST-COMBINE",
        "// INST-COMBINE-NOT: mul",
    ]


def test_no_check_line_names_the_pass_or_a_value():
    assert checks("Running pass: ADCE\n%3 = neg %2\n", "%4 = neg %3\n", "adce") == []


def closing(proposals, prove):
    proposer = SimpleNamespace(kinds=lambda: [lambda _: proposals], why_none=lambda _: "nothing differs")
    return close([Target(name, None, (), "") for name in proposals], proposer, prove)


ONE = Edit("t.py", b"", (), "t.py::test_it", "assert one")
TWO = replace(ONE, check="assert two")


def test_two_edits_of_one_test_are_proved_apart_and_then_together():
    batches = []
    found = closing({"a": [ONE], "b": [TWO], "c": []}, lambda edits: batches.append(list(edits)) or {})
    assert batches == [["a"], ["b"], ["a", "b"]]
    assert (found.edits, found.reasons) == ({"a": ONE, "b": TWO}, {"c": "nothing differs"})


def test_an_edit_that_fails_gives_way_to_the_next_and_one_that_fails_in_company_is_dropped():
    found = closing({"a": [ONE, TWO]}, lambda edits: {"a": "it is flaky"} if edits["a"] == ONE else {})
    assert found.edits == {"a": TWO}
    found = closing({"a": [ONE], "b": [TWO]}, lambda edits: {"a": "it breaks"} if len(edits) > 1 else {})
    assert (found.edits, found.reasons) == ({"b": TWO}, {"a": "beside the other additions, it breaks"})


def test_at_the_budgets_end_only_what_was_proved_together_is_kept():
    def prove(edits):
        if len(edits) > 1:
            raise NoAnswerError("the budget ran out")
        return {}

    found = closing({"a": [ONE], "b": [TWO]}, prove)
    assert (found.edits, found.reasons) == ({"a": ONE}, {"b": "the budget ran out"})
