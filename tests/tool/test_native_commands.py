"""`init`, `explain`, `suggest`, `diff` and `audit` on real LLVM and MLIR tools."""

import shutil
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {' and '.join(tools)}")


needs_llvm = needs("opt-22", "llc-22", "FileCheck-22")
needs_mlir = needs("mlir-opt-22", "FileCheck-22")


def suite_for(project, preset):
    return project.copy("native_gaps").write("passcov.toml", f'preset = "{preset}"\ntests = ["{preset}"]')


def files_of(project):
    files = [file for file in project.root.rglob("*") if file.is_file() and ".passcov" not in file.parts]
    return {file: file.read_bytes() for file in files}


def apply_suggestion(project, name):
    patch = project.passcov("suggest", name).out
    (project.root.parent / "fix.patch").write_text(patch)
    assert project.call("git", "apply", "../fix.patch").code == 0
    return patch


@needs_mlir
def test_init_writes_the_mlir_preset_for_a_suite_of_mlir_opt(project):
    shutil.rmtree(project.copy("native_gaps").root / "llvm")
    project.passcov("init", "--no-run")
    assert tomllib.loads(project.read("passcov.toml")) == {"preset": "mlir", "tests": ["."]}


@needs_mlir
def test_explain_shows_what_an_mlir_pass_does_and_whether_that_reaches_the_output(project):
    hidden = suite_for(project, "mlir").passcov("explain", "sccp").out
    assert "+    %c4_i32 = arith.constant 4 : i32" in hidden
    assert "with it off, the output comes out the same" in hidden
    assert "arith.addi" in project.read(".passcov/ir/sccp.before")
    assert "arith.addi" not in project.read(".passcov/ir/sccp.after")
    assert "with it off, the IR stays different" in project.passcov("explain", "cse").out


@needs_mlir
def test_suggest_closes_mlir_gaps_and_the_audit_agrees_without_touching_a_file(project):
    suite_for(project, "mlir")
    assert "+// RUN: mlir-opt %s --sccp | FileCheck %s --check-prefix=SCCP" in apply_suggestion(project, "sccp")
    assert "+// CSE-NEXT: arith.muli" in apply_suggestion(project, "cse")
    before = files_of(project)
    out = project.passcov("audit", "sccp", "cse").out
    assert "sccp agrees: the run says caught, and the edit fails 1 test" in out
    assert "cse agrees: the run says caught, and the edit fails 1 test" in out
    assert files_of(project) == before


@needs_mlir
def test_the_audit_does_not_check_a_pass_that_is_in_a_response_file(project):
    suite_for(project, "mlir").write("mlir/flags", "--sccp").edit("mlir/hidden.mlir", "--sccp \\", "@%S/flags \\")
    out = project.passcov("audit", "sccp", code=3).out
    assert "no edit takes it out of gaps :: mlir/hidden.mlir, as its pipeline may be in a response file" in out


@needs_llvm
def test_init_on_a_suite_of_llc_learns_machine_passes(project):
    shutil.rmtree(project.copy("native_gaps").root / "mlir")
    (project.root / "llvm/hidden.ll").unlink()
    project.edit("llvm/machine.ll", "; CHECK: imull", "; CHECK: testb\n; CHECK: imull")
    assert "machine-sink is caught, by gaps :: llvm/machine.ll" in project.passcov("init", "--budget", "4m").out
    assert tomllib.loads(project.read("passcov.toml")) == {"preset": "llvm", "tests": ["."]}


@needs_llvm
@pytest.mark.parametrize(
    ("name", "change", "fate"),
    [
        ("dce", "-  %dead = sub i32 %x, 7", "the output comes out the same"),
        ("machine-sink", "+  %0:gr32 = IMUL32rr", "the IR stays different"),
    ],
)
def test_an_llvm_gap_is_explained_closed_and_audited(project, name, change, fate):
    explanation = suite_for(project, "llvm").passcov("explain", name).out
    assert change in explanation
    assert fate in explanation
    apply_suggestion(project, name)
    assert f"{name} agrees: the run says caught, and the edit fails 1 test" in project.passcov("audit", name).out


@needs_llvm
@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("| FileCheck %s", "| grep shl", "end a RUN line of one with `| FileCheck %s`"),
        ("| FileCheck %s", "| grep shl | FileCheck %s", "write a test that runs it alone"),
    ],
)
def test_suggest_says_what_to_do_about_a_gap_that_stays_open(project, old, new, advice):
    suite_for(project, "llvm").edit("llvm/hidden.ll", old, new)
    assert advice in project.passcov("suggest", "dce", code=1).err


@needs_mlir
@needs("c++")
@pytest.mark.skipif(not Path("/usr/lib/llvm-22/include/mlir").is_dir(), reason="needs libmlir-22-dev")
def test_a_pattern_is_audited_inside_canonicalize_and_not_where_another_pass_may_run_it(project):
    name = "SelectNotCond"
    suite_for(project, "mlir")
    assert "-    %0 = arith.xori" in project.passcov("explain", name).out
    out = project.passcov("audit", name).out
    assert '--canonicalize=disable-patterns={"(anonymous namespace)::SelectNotCond"}' in out
    assert f"{name} agrees: the run says caught, and the edit fails 1 test" in out
    project.edit("mlir/hidden.mlir", "// CHECK-NOT: arith.xori", "").run(name)
    assert "it runs `sccp`, and only `canonicalize` has `disable-patterns`" in project.passcov("audit", code=3).out


@needs("c++", "cmake", "ctest")
@pytest.mark.skipif(not Path("/usr/include/gtest").is_dir(), reason="needs libgtest-dev")
def test_init_writes_a_command_that_learns_the_passes_of_a_googletest_suite(project):
    example = Path(__file__).parents[2] / "examples/googletest"
    shutil.copytree(example, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.toml", "build"))
    assert "no binary" in project.passcov("init", code=2).err
    for words in (["-S", ".", "-B", "build"], ["--build", "build"]):
        assert project.call("cmake", *words).code == 0
    out = project.passcov("init", "--budget", "4m").out
    assert "drop_nops" in out
    assert "Still to do" not in out
    assert tomllib.loads(project.read("passcov.toml"))["command"][0] == "ctest"
