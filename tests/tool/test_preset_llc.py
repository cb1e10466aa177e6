"""The LLVM preset on a real `llc`, and on each way in which a test can get at LLVM's passes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import verdicts

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("llc-22"), reason="llc-22 is not installed")]

TOOLS = Path(shutil.which("llc-22") or "").resolve().parent
DEAD = "%S/Inputs/dead.ll"


@pytest.fixture
def suite(project):
    project.copy("preset_llc").write("passcov.toml", 'preset = "llvm"\ntests = ["test"]')
    return project


def with_only(project, **run_lines):
    """Replaces the suite's tests with one for each of these RUN lines."""
    for test in project.root.glob("test/*.ll"):
        test.unlink()
    for name, line in run_lines.items():
        project.write(f"test/{name}.ll", f"; RUN: {line}\n")
    return project


def caught_by(result, name):
    return [test.removeprefix("LLVM :: ") for test in result["passes"][name]["caught_by"]]


def test_the_passes_of_llc_get_their_verdicts_and_a_required_one_is_never_a_gap(suite):
    expected = {
        "expand-memcmp": "caught",
        "loop-reduce": "caught",
        "machine-sink": "never-fired",
        "x86-isel": "unknown",
        "greedy": "unknown",
        "expand-reductions": "unknown",
        "scalarize-masked-mem-intrin": "unknown",
    }
    result = suite.run(*expected, code=3)
    assert (verdicts(result), result["red"]) == (expected, [])
    assert (caught_by(result, "expand-memcmp"), caught_by(result, "loop-reduce")) == (["compare.ll"], ["loop.ll"])


def test_the_configuration_can_name_passes_of_llc(suite):
    names = '["expand-memcmp", "machine-sink", "x86-fixup-setcc", "machine-snik"]'
    suite.write("passcov.toml", f'preset = "llvm"\ntests = ["test"]\n[[passes]]\nnames = {names}')
    assert verdicts(suite.run("expand-memcmp", "machine-sink", "x86-fixup-setcc", "machine-snik", code=3)) == {
        "expand-memcmp": "caught",
        "machine-sink": "never-fired",
        "x86-fixup-setcc": "unknown",
        "machine-snik": "unknown",
    }


def test_a_whole_run_leaves_out_what_llc_cannot_switch_and_so_succeeds(suite):
    (suite.root / "test/loop.ll").unlink()
    result = suite.run()
    assert {"x86-isel", "twoaddressinstruction", "greedy", "always-inline"} <= set(result["required"])
    assert verdicts(result)["x86-cmov-conversion"] == "never-fired"


def test_a_script_a_response_file_and_a_named_stream_hide_no_call(suite):
    check = "| not grep dead.="
    with_only(
        suite,
        script=f"sh %S/Inputs/clean.sh {DEAD} {check}",
        response=f"opt @%S/Inputs/flags {DEAD} {check}",
        stream=f"opt -p dce -S {DEAD} -o /dev/stdout 2>&1 {check}",
        own_flag=f"opt -opt-disable=adce -passes=dce -S {DEAD} {check}",
    )
    suite.write("test/Inputs/clean.sh", 'opt -passes=dce -S "$1"').write("test/Inputs/flags", "-S '--passes' dce")
    assert caught_by(suite.run("dce"), "dce") == ["own_flag.ll", "response.ll", "script.ll", "stream.ll"]


def test_a_tool_that_starts_out_of_sight_leaves_catches_and_no_gap(suite):
    with_only(
        suite,
        seen=f"opt -passes=dce,sroa -S {DEAD} | not grep dead.=",
        hidden=f"sh %S/Inputs/clean.sh %tools {DEAD}",
    )
    suite.write("test/Inputs/clean.sh", '"$1/opt" -passes=adce -S "$2"')
    assert verdicts(suite.run("dce", "sroa", code=3)) == {"dce": "caught", "sroa": "unknown"}


def test_a_call_with_a_gate_of_its_own_puts_only_its_passes_in_doubt(suite):
    with_only(suite, bisect=f"opt -passes=dce -opt-bisect-limit=9 -S {DEAD} 2>&1 | grep BISECT")
    assert verdicts(suite.run("dce", "sroa", code=3)) == {"dce": "unknown", "sroa": "never-called"}


def test_another_tool_of_the_same_build_is_switched_too_and_puts_nothing_in_doubt(suite):
    with_only(
        suite,
        lto=f"opt -mtriple=x86_64-- {DEAD} -o %t.bc && llvm-lto %t.bc -o %t.o && not grep -q main %t.o",
        run=f"lli {DEAD}",
    )
    result = suite.run("globaldce", "machine-sink", "loop-fusion")
    assert result["red"] == []
    assert verdicts(result)["machine-sink"] == "missed"
    assert verdicts(result)["loop-fusion"] == "never-called"
    assert result["passes"]["globaldce"]["called_in"] == ["LLVM :: lto.ll"]


def test_passes_of_one_class_each_get_their_own_credit(suite):
    with_only(
        suite,
        counters=f"opt -mtriple=x86_64-- -passes=pgo-instr-gen -S {DEAD} | grep instrprof",
        pipeline=f"opt -O1 -S {DEAD} | not grep dead.=",
    )
    assert verdicts(suite.run("pgo-instr-gen", "ctx-instr-gen", "inliner-ml-advisor-release", code=3)) == {
        "pgo-instr-gen": "caught",
        "ctx-instr-gen": "never-called",
        "inliner-ml-advisor-release": "unknown",
    }


def test_a_test_that_prints_a_pipeline_catches_a_pass_leaving_it_or_leaves_that_unknown(suite):
    with_only(
        suite,
        middle=f"opt -O2 -print-pipeline-passes -disable-output {DEAD} | grep ,bdce,",
        back=f"llc -mtriple=x86_64-- -debug-pass=Structure {DEAD} -o /dev/null 2>&1 | grep sinking",
    )
    found = verdicts(suite.run("bdce@unwired", "machine-sink@unwired", code=3))
    assert (found["bdce@unwired"], found["machine-sink@unwired"]) == ("caught", "unknown")


def test_a_target_s_own_pass_is_listed(suite):
    with_only(suite, target=f"opt -mtriple=amdgcn-- -passes=amdgpu-promote-alloca -disable-output {DEAD}")
    assert "amdgpu-promote-alloca" in suite.passcov("list").out
    assert verdicts(suite.run("amdgpu-promote-alloca")) == {"amdgpu-promote-alloca": "never-fired"}


@pytest.mark.skipif(
    not (shutil.which("c++") and (TOOLS.parent / "include/llvm/Plugins").is_dir()), reason="needs c++ and llvm-22-dev"
)
def test_a_plugin_s_pass_goes_by_the_name_that_tests_give_it(suite):
    flags = "-std=c++17", "-fPIC", "-shared", "-DNDEBUG", f"-I{TOOLS.parent}/include"
    subprocess.run(["c++", *flags, "plugin.cpp", "-o", "test/Inputs/cold.so"], cwd=suite.root, check=True)
    with_only(suite, cold=f"opt -load-pass-plugin %S/Inputs/cold.so -passes=mark-cold -S {DEAD} | grep cold")
    assert verdicts(suite.run("mark-cold")) == {"mark-cold": "caught"}


def test_an_llc_without_the_switch_is_refused_with_what_to_install(suite):
    suite.write("old/llc-22", "#!/bin/sh\n").write("old/llc", "#!/bin/sh\n")
    for program in suite.root.glob("old/*"):
        program.chmod(0o755)
    suite.env["PATH"] = f"{suite.root / 'old'}{os.pathsep}{suite.env['PATH']}"
    error = suite.passcov("run", code=2).err
    assert "llc does not take -opt-disable" in error
    assert "apt install llvm-22" in error
