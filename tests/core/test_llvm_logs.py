"""How the LLVM preset reads a command line, and the logs of both pass managers."""

import pytest

from passcov.presets.llvm.command_line import CommandLine
from passcov.presets.llvm.logs import read_legacy_log, read_new_log
from passcov.presets.llvm.names import is_transform
from passcov.presets.llvm.other_tools import with_flags

FACTS = {
    "levels": {"dce": "function", "loop-reduce": "loop", "expand-reductions": "function", "scalarize": "function"},
    "names_of_class": {"DCEPass": ["dce"]},
    "legacy": {"loop-reduce": "Reduce Loops", "expand-reductions": "Expand", "scalarize": "Scalarize, in the help"},
    "other_names": {"loop-reduce": "Reduce Loops"},
}


def execution(description, *lines, says_changed=False):
    """One run of a pass in the log of `-debug-pass=Executions`."""
    end = [f"[time] 0x1  Made Modification '{description}' on Function 'f'..."] if says_changed else []
    return "\n".join([f"[time] 0x1  Executing Pass '{description}' on Function 'f'...", *lines, *end, ""])


@pytest.mark.parametrize(
    ("tool", "arguments", "is_standard", "is_legacy"),
    [
        ("opt", "-passes=dce", False, False),
        ("opt", "--p default<O2>,dce", True, False),
        ("opt", "--O2", True, False),
        ("opt", "-loop-reduce O2", False, True),
        ("llc", "-O2", True, True),
        ("llc", "-run-pass machine-sink", False, True),
        ("llc", "-passes=machine-sink", False, False),
        ("llc", "-enable-new-pm", True, False),
    ],
)
def test_a_command_line_tells_who_picks_the_passes_and_which_manager_runs_them(tool, arguments, is_standard, is_legacy):
    command = CommandLine(tool, arguments.split())
    assert (command.runs_standard_pipeline, command.uses_legacy_manager) == (is_standard, is_legacy)


def test_a_run_on_the_side_writes_none_of_the_test_s_files_and_its_flags_are_no_file_names():
    command = CommandLine("llc", ["-o", "out.s", "--info-output-file=times", "-time-trace", "-O1", "--", "-o"])
    assert command.for_side_run("", "-print-changed") == ["-O1", "-print-changed", "--", "-o"]


def test_a_machine_pass_fires_by_the_comparison_and_any_other_by_its_own_word():
    log = execution(
        "Sink",
        "OptDisable: running pass machine-sink on function (f)",
        "*** IR Dump After Sink (machine-sink) on f omitted because no change ***",
        says_changed=True,
    )
    log += execution("Reduce Loops", "OptDisable: running pass Reduce Loops on loop", says_changed=True)
    log += execution("Pad on Atom", "OptDisable: running pass Pad on Atom on function (f)")
    seen = read_legacy_log(log, FACTS)
    assert (seen.called, seen.fired) == ({"machine-sink", "loop-reduce", "Pad on Atom"}, {"loop-reduce"})


def test_a_legacy_pass_that_is_not_announced_is_required_and_an_analysis_is_nothing():
    log = execution("Greedy", "*** IR Dump After Greedy (greedy) on f ***") + execution("Expand")
    log += execution("Loop Analysis", "*** IR Dump After Loop Analysis (loops) on f omitted because no change ***")
    log += execution("Fix", "*** IR Dump After Fix (fixup) on f omitted because no change ***")
    seen = read_legacy_log(log, FACTS)
    assert seen.required == {"greedy", "expand-reductions", "fixup"}
    assert (seen.called, seen.unseen) == (set(), {"greedy"})


def test_a_required_pass_that_describes_itself_otherwise_than_the_help_is_found_in_the_pipeline():
    log = "Pass Arguments:  -scalarize -loop-reduce\n    Scalarize\n    Reduce Loops\n"
    seen = read_legacy_log(log + execution("Scalarize", says_changed=True), FACTS)
    assert (seen.required, seen.unseen) == ({"scalarize"}, {"scalarize"})


def test_a_pass_that_is_logged_as_skipped_may_be_seen_to_work():
    refusal = "OptDisable: NOT running pass x86-isel on function (f)"
    log = execution("Select", refusal, "*** IR Dump After Select (x86-isel) on f ***")
    assert read_legacy_log(log, FACTS).fired_while_off == {"x86-isel"}


def test_the_banner_of_an_unknown_class_belongs_to_the_pass_announced_before_it():
    log = (
        "OptDisable: running pass gpu-idle on f\n*** IR Dump After IdlePass on f omitted because no change ***\n"
        "*** IR Dump After RequiredPass on f ***\n"
        "OptDisable: running pass dce on f\n*** IR Dump After DCEPass on f ***\n"
    )
    seen = read_new_log(log, FACTS)
    assert (seen.called, seen.fired) == ({"gpu-idle", "dce"}, {"dce"})


def test_printers_pipelines_and_templates_are_no_transforms():
    names = ["print", "verify-loops", "thinlto", "Invalidate<AA>", "printf-lowering", "Loop Strength Reduction"]
    assert list(filter(is_transform, names)) == ["printf-lowering", "Loop Strength Reduction"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("lli", "main.ll x", "-off main.ll x"),
        ("llvm-lto2", "run a.bc", "run -off a.bc"),
        ("llvm-lto2", "dump-symtab a.bc", "dump-symtab a.bc"),
        ("clang", "-cc1 a.c", "-cc1 -mllvm -off a.c"),
        ("clang++", "-E a.c", "--start-no-unused-arguments -mllvm -off --end-no-unused-arguments -E a.c"),
        ("clang", "-### a.c", "-### a.c"),
    ],
)
def test_each_other_tool_gets_the_flag_where_it_takes_it(tool, arguments, expected):
    assert " ".join(with_flags(tool, arguments.split(), ["-off"])) == expected
