"""`init`, `explain`, `suggest`, `diff` and `audit` on real LLVM and MLIR tools."""

import shutil
import tomllib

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
