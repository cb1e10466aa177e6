"""How `suggest` chooses an addition and writes it down, without any process."""

import subprocess
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from passcov.model.addition import Addition, Insertion, edited_files
from passcov.model.enums import How
from passcov.runners import RUNNERS
from passcov.runners.edits import edits_of
from passcov.runners.lit.edits.directives import differs_in_names_alone, telling_directives, telling_sequence
from passcov.runners.lit.edits.run_lines import CheckedRun
from passcov.runners.pytest.edits.places import ExistingTest, PythonFile
from passcov.suggest.closing import Closing
from passcov.suggest.in_test_process.readings import Reader, Subject
from passcov.suggest.proof import ProofResult
from passcov.suggest.proposers.assertions import Chooser
from passcov.suggest.proposers.proposer import Proposer
from passcov.suggest.writer import diff_of, output_of, written_for_now
from passcov.support.errors import NoAnswerError, UsageError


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


def lines_chosen(on, off):
    with_pass, without = read(ir=on), read(ir=off)
    return Chooser("inline", "", pins_lines=True).assertions([(with_pass, without)], [with_pass])


def test_a_mutant_that_changes_only_an_operand_gets_its_line_as_a_last_resort():
    best, *_ = lines_chosen(
        "%1 = load\n%2 = load\n  add %1, %2    ; sum\n", "%1 = load\n%2 = load\n  add %1, %1    ; sum\n"
    )
    assert (best.condition, best.is_last_resort) == ('"add %1, %2" in ir', True)


def test_no_line_is_pinned_where_only_the_numbering_differs():
    assert lines_chosen("%1 = load\nret %1\n", "%2 = load\nret %2\n") == []


def test_the_length_of_a_text_is_the_last_resort():
    (found,) = Chooser("fold", "").assertions([(on := read(code=b"\1\2"), read(code=b"\1\2\3"))], [on])
    assert (found.condition, found.is_last_resort) == ("len(code) == 2", True)


def ending(source, test="t.py::test_it", needs=()):
    place = ExistingTest.find(PythonFile("t.py", source.encode()), test)
    return place and edited_files([place.ending_with(["assert ok"], needs)])[0].content.decode()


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
    assert file.read_bytes() == edited_files([edit])[0].content != content


def lit_test_with(edit):
    return edit and edited_files([edit])[0].content.decode()


def test_a_check_line_goes_between_the_directives_that_match_around_it():
    test = "; RUN: opt %s | FileCheck %s --check-prefixes=ALL,O2\n; ALL: define\n; O2: ret\n"
    on, off = "define @f\n  ret %a\n", "define @f\n  %7 = alloca i32\n  ret %7\n"
    (run,), best = CheckedRun.all_in("t.ll", test.encode(), "t"), telling_directives(on, off, "sroa")[0]
    assert lit_test_with(run.among_directives(best, on)) == test.replace("; O2: r", "; O2-NOT: alloca\n; O2: r")


def test_where_the_directives_leave_no_room_the_check_gets_a_run_line_of_its_own():
    test = "// RUN: opt %s \\\n// RUN:  -O2 | FileCheck %s\n// CHECK: define\n// CHECK-NEXT: {{.*}}\n"
    on, off = "define\n  shl %a\n", "define\n  mul %a\n"
    (run,), best = CheckedRun.all_in("t.ll", test.encode(), "t"), telling_directives(on, off, "inst-combine")[0]
    assert run.among_directives(best, on) is None
    assert lit_test_with(run.with_own_run(best, "inst-combine")).splitlines()[2:4] == [
        "// RUN: opt %s -O2 | FileCheck %s --check-prefix=INST-COMBINE",
        "// INST-COMBINE-NOT: mul",
    ]


@pytest.mark.parametrize(
    ("on", "off", "lines"),
    [
        ("load %a\nstore %b\nret\n", "store %b\nload %a\nret\n", ["X: load", "X-NEXT: store"]),
        ("add %a\nmul %b\n", "add %a\nadd %a\nmul %b\n", ["X: add", "X-NEXT: mul"]),
        ("add %a\nadd %a\n", "add %a\n", ["X: add", "X-NEXT: add"]),
    ],
)
def test_a_sequence_of_directives_tells_an_order_or_a_count(on, off, lines):
    assert telling_sequence(on, off, "pass").under("X") == lines
    assert not differs_in_names_alone(on, off, "pass")


def test_other_registers_and_comments_are_no_difference_to_check():
    on, off = "movl %eax, %ecx # a note\njne .LBB0_1\n", "movl %edx, %ecx\n# kill: eax\njne .LBB0_2\n"
    assert telling_directives(on, off, "pass") == []
    assert differs_in_names_alone(on, off, "pass")


def test_a_line_that_is_too_long_for_a_pattern_is_checked_by_the_piece_that_differs():
    start = "call @f(" + "tensor<4xf32>, " * 8
    (directive, *_) = telling_directives(f"{start}align 8)\n", f"{start}align 4)\n", "pass")
    assert directive.under("X") == ["X-NOT: tensor<4xf32>, align 4)"]


def test_no_bare_word_is_forbidden_in_an_output_that_names_the_test_s_path():
    on = "; ModuleID = '/home/me/t.ll'\nret\n"
    assert [found.pattern for found in telling_directives(on, on + "%1 = sub i32 %x, 7\n", "dce")] == [
        "sub i32 {{.*}}, 7"
    ]


def test_no_check_line_names_the_pass_or_a_value():
    assert telling_directives("Running pass: ADCE\n%3 = neg %2\n", "%4 = neg %3\n", "adce") == []


def test_each_runner_offers_places_of_its_own_type_and_a_command_offers_none(tmp_path):
    files = {"pytest": "def test_it():\n    go()\n", "lit": "RUN: go | FileCheck %s\n", "command": "go"}
    found = {}
    for runner, text in files.items():
        (tmp_path / "t.py").write_text(text)
        edits = edits_of(RUNNERS[runner], tmp_path)
        offered = [kind for kind in (ExistingTest, CheckedRun) if edits.with_places(kind)]
        assert list(map(type, edits.places_in(str(tmp_path / "t.py"), "t.py::test_it"))) == offered
        found[runner] = offered
    assert found == {"pytest": [ExistingTest], "lit": [CheckedRun], "command": []}


ONE = Addition("t.py", b"", (), "t.py::test_it", "assert one")
TWO = replace(ONE, check="assert two")
NEW_FILE = Addition("new.py", None, (Insertion(0, 0, "def test(): ...\n"),), "new.py", adds_test=True)


def test_a_new_file_comes_as_it_is_unless_a_patch_is_asked_for(tmp_path):
    assert output_of([NEW_FILE], tmp_path, as_patch=False) == b"def test(): ...\n"
    assert output_of([NEW_FILE], tmp_path, as_patch=True).startswith(b"--- /dev/null\n+++ b/new.py\n")


def test_a_draft_stands_only_during_its_proof_and_never_in_place_of_a_file(tmp_path):
    path = tmp_path / "new.py"
    with written_for_now(NEW_FILE, path):
        assert path.read_text() == "def test(): ...\n"
    assert not path.exists()
    path.write_text("mine")
    with pytest.raises(UsageError, match="cannot write"), written_for_now(NEW_FILE, path):
        pass
    assert path.read_text() == "mine"


class Offering(Proposer):
    """Proposes the given additions for each mutant."""

    def __init__(self, proposals):
        self.mutants = list(proposals)
        self.proposals = proposals

    @classmethod
    def for_request(cls, request):
        return ()

    def rounds(self):
        return [lambda still_open: {mutant: self.proposals[mutant] for mutant in still_open}]

    def why_none(self, mutant):
        return "nothing differs"


def close(objections_to, *proposals):
    """The additions that hold, the reasons for the other mutants, and the batches that were proved."""
    batches = []

    def prove(batch):
        batches.append(list(batch))
        mutants = [name for mutant, addition in batch.items() for name in (mutant, *addition.may_also_catch)]
        result = ProofResult(dict.fromkeys(mutants, How.ASSERTION))
        result.reject(objections_to(batch))
        return result

    closing = Closing(prove)
    for offered in proposals:
        closing.take(Offering(offered))
    additions = closing.finish()
    return additions, {mutant: text for mutant, text in closing.reasons.items() if mutant not in additions}, batches


def test_two_additions_to_one_test_are_proved_apart_and_then_together():
    additions, reasons, batches = close(lambda _: {}, {"a": [ONE], "b": [TWO], "c": []})
    assert batches == [["a"], ["b"], ["a", "b"]]
    assert (additions, reasons) == ({"a": ONE, "b": TWO}, {"c": "nothing differs"})


def test_the_additions_of_two_proposers_are_proved_together_and_a_new_file_only_by_itself():
    elsewhere = replace(TWO, test="t.py::test_other")
    additions, _, batches = close(lambda _: {}, {"a": [ONE], "n": [NEW_FILE]}, {"a": [TWO], "b": [elsewhere]})
    assert batches == [["n"], ["a"], ["b"], ["a", "b"]]
    assert additions == {"n": NEW_FILE, "a": ONE, "b": elsewhere}


def test_a_mutant_that_a_new_file_also_catches_gets_nothing_more():
    file = replace(NEW_FILE, may_also_catch=("a@unwired",))
    additions, _, batches = close(lambda _: {}, {"a": [file]}, {"a@unwired": [ONE]})
    assert (additions, batches) == ({"a": file, "a@unwired": file}, [["a"]])


def test_an_addition_that_fails_gives_way_to_the_next_and_one_that_fails_in_company_is_dropped():
    additions, _, _ = close(lambda batch: {"a": "it is flaky"} if batch["a"] == ONE else {}, {"a": [ONE, TWO]})
    assert additions == {"a": TWO}
    additions, reasons, _ = close(lambda batch: {"a": "it breaks"} if len(batch) > 1 else {}, {"a": [ONE], "b": [TWO]})
    assert (additions, reasons) == ({"b": TWO}, {"a": "beside the other additions, it breaks"})


def test_only_a_few_additions_are_tried_and_the_last_objection_is_the_reason():
    many = [replace(ONE, check=f"assert {number}") for number in range(1, 9)]
    _, reasons, _ = close(lambda _: {"a": "it is flaky"}, {"a": many})
    assert reasons == {"a": "`assert 4` failed its proof: it is flaky"}


def test_at_the_budgets_end_only_what_was_proved_together_is_kept():
    def objections_to(batch):
        if len(batch) > 1:
            raise NoAnswerError("the budget ran out")
        return {}

    additions, reasons, _ = close(objections_to, {"a": [ONE], "b": [TWO]})
    assert (additions, reasons) == ({"a": ONE}, {"b": "the budget ran out"})
