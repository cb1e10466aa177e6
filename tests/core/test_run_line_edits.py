"""The audit's edit of a lit test's RUN lines."""

import pytest

from passcov.audit.run_line_edit import edit_run_lines
from passcov.presets.llvm.by_hand import BY_HAND
from passcov.presets.preset import ByHand, EditedCommand
from passcov.runners.lit.listed_suite import ListedTest, Vocabulary

VOCABULARY = Vocabulary(((r"(?<![\w./-])opt(?![\w./-])", "/tools/opt-22"), ("%tidy", "/tools/opt-22 -cse -dce")))


def delete(program, arguments, name):
    return EditedCommand([word.replace(f"{name},", "") for word in arguments if word != f"-{name}"])


DELETING = ByHand(tool="opt", edit=delete)


@pytest.fixture
def edit(tmp_path):
    """Gives a test's text after the edit, and why the pass may still run in it."""

    def edited(text, name, by_hand=BY_HAND):
        file = tmp_path / "t.ll"
        file.write_bytes(text.encode())
        made = edit_run_lines([ListedTest("t", str(file), VOCABULARY)], by_hand, [name])
        assert file.read_bytes() == text.encode()
        after = made.files[str(file)].after.decode() if made.files else text
        return after, made.tests.why_missed("t")

    return edited


@pytest.mark.parametrize(
    "line",
    [
        "opt{} < %s -S 2>&1 | FileCheck %s --check-prefix opt",
        "not --crash env A=1 opt{} %s>%t; grep opt %t",
        "llvm-as < %s | llc-22{} -o - && opt{} é.ll\r",
        "%if x86 %{{ opt{} %s %}} %else %{{ echo 'a | opt' %}}",
        "%tidy{} %s",
    ],
)
def test_the_flag_goes_to_each_command_that_starts_the_tool_and_nowhere_else(edit, line):
    before = line.format("", "")
    after = line.format(*[" -opt-disable=licm"] * 2)
    assert edit(f"; RUN: {before}\n; opt\n", "licm") == (f"; RUN: {after}\n; opt\n", None)


def test_an_edit_across_continued_lines_keeps_the_lines_and_the_quotes(edit):
    test = '// RUN: opt -cse -p="a(\\\n// RUN:  cse, \\\n// RUN:  dce)" %s\n'
    assert edit(test, "cse", DELETING)[0] == '// RUN: opt -p="a(\\\n// RUN:   \\\n// RUN:  dce)" %s\n'


def test_a_substitution_is_written_out_only_where_it_hides_the_pass(edit):
    test = "DEFINE: %{flags} = -cse -S\nRUN: opt %{flags}\nREDEFINE: %{flags} = -S\nRUN: opt %{flags}\nRUN: %tidy %s\n"
    run_lines = [line for line in edit(test, "cse", DELETING)[0].splitlines() if line.startswith("RUN")]
    assert run_lines == ["RUN: opt -S", "RUN: opt %{flags}", "RUN: /tools/opt-22 -dce %s"]


@pytest.mark.parametrize(
    ("line", "name", "why"),
    [
        ("opt %s | sh %S/helper.sh", "licm", "`sh` may start the tool"),
        ("other %s", "licm", "none of its RUN lines"),
        ("opt -opt-bisect-limit=3 %s", "licm", "does not go with"),
        ("opt %s | lli", "licm", "it runs `lli`"),
        ("opt -passes='default<O2>,licm' %s", "licm@unwired", "also names the pass"),
        ("opt @%S/flags %s", "licm@unwired", "response file"),
    ],
)
def test_a_test_in_which_the_pass_may_still_run_says_why(edit, line, name, why):
    assert why in edit(f"; RUN: {line}\n", name)[1]


def test_unwired_switches_a_pass_off_only_in_a_standard_pipeline(edit):
    test = "; RUN: opt{0} -O2 %s\n; RUN: opt -passes=licm %s\n; RUN: llc{0} %s\n; RUN: llc -run-pass licm %s\n"
    assert edit(test.format(""), "licm@unwired") == (test.format(" -opt-disable=licm"), None)
