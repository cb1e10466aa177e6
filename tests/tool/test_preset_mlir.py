"""The passes of the MLIR preset, on a real `mlir-opt`."""

import shutil

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow
needs_mlir = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="mlir-opt-22 is not installed")

OWN_SUITE = """\
import os
import lit.formats

config.name = "own"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.environment["PATH"] = os.path.join(os.path.dirname(__file__), "../bin")
"""


@pytest.fixture
def without_handler(project):
    """The small suite, on a machine that cannot build the plugin."""
    project.copy("preset_mlir")
    project.env |= {"CXX": "/nonexistent", "XDG_CACHE_HOME": str(project.root / ".cache")}
    return project


def write_program(project, name, commands):
    project.write(name, f"#!/bin/sh\n{commands}\n")
    (project.root / name).chmod(0o755)


@needs_mlir
def test_passes_get_every_verdict_without_headers(without_handler):
    expected = {
        "cse": "caught",
        "canonicalize": "caught",  # as the default of an inliner that a response file names
        "symbol-dce": "missed",
        "sccp": "never-fired",
        "sroa": "never-called",
        "mem2reg": "unknown",  # only a transform script runs it
    }
    result = without_handler.run(*expected, code=3)
    assert result["red"] == []
    assert verdicts(result) == expected
    assert result["passes"]["canonicalize"]["caught_by"] == ["graphs :: inlined.mlir"]


@needs_mlir
def test_unwired_leaves_a_registered_pipeline_and_stays_where_a_test_names_it(without_handler):
    found = verdicts(without_handler.run("ownership-based-buffer-deallocation@unwired", "cse@unwired"))
    assert found["ownership-based-buffer-deallocation@unwired"] == "caught"
    assert (found["cse"], found["cse@unwired"]) == ("caught", "never-fired")


@needs_mlir
def test_a_pass_that_a_reproducer_runs_is_no_gap_though_another_test_can_delete_it(without_handler):
    resources = '{-# external_resources: {mlir_reproducer: {pipeline: "builtin.module(symbol-dce)"}} #-}'
    test = f"// RUN: mlir-opt %s --run-reproducer\nfunc.func private @unused()\n{resources}\n"
    without_handler.write("test/reproducer.mlir", test)
    assert verdicts(without_handler.run("symbol-dce", code=3)) == {"symbol-dce": "unknown"}


@needs_mlir
def test_no_pass_is_a_gap_where_a_test_runs_an_mlir_tool_that_takes_none(without_handler):
    without_handler.write("test/other.mlir", "// RUN: mlir-transform-opt-22 --version\n")
    assert verdicts(without_handler.run("cse", "sroa", code=3)) == {"cse": "caught", "sroa": "unknown"}


@needs_mlir
def test_a_projects_own_tool_is_found_on_path_also_by_a_helper_script(without_handler):
    project = without_handler
    test = project.read("test/repeated.mlir").partition("\n\n")[2]
    shutil.rmtree(project.root / "test")
    project.write("test/lit.cfg", OWN_SUITE)
    project.write("test/helped.mlir", f"// RUN: optimize %s\n{test}")
    write_program(project, "bin/toy-opt", f'exec {shutil.which("mlir-opt-22")} "$@"')
    write_program(project, "bin/wasm-opt", "echo usage")
    write_program(project, "bin/optimize", f'[ "$(toy-opt "$1" --cse | {shutil.which("grep")} -c addi)" = 1 ]')
    assert project.run("cse")["passes"]["cse"]["caught_by"] == ["own :: helped.mlir"]


@needs_mlir
def test_a_pass_that_a_transform_script_runs_in_an_early_part_of_a_split_input_is_no_gap(without_handler):
    [test] = [file for file in without_handler.root.glob("test/*.mlir") if "mem2reg" in file.read_text()]
    test.write_text(test.read_text().replace("mlir-opt ", "not mlir-opt --split-input-file ") + "// -----\nmodule {}\n")
    result = without_handler.run("mem2reg", code=3)
    assert (verdicts(result), result["red"]) == ({"mem2reg": "unknown"}, [])


@needs_mlir
def test_the_inliner_s_default_does_not_take_the_place_of_a_deleted_pass(without_handler):
    run = "// RUN: mlir-opt %s '--inline=op-pipelines=func.func(mem2reg)' | grep addi"
    body = "%unused = arith.addi %a, %a : i32\nreturn %a : i32"
    without_handler.write("test/own.mlir", f"{run}\nfunc.func @f(%a: i32) -> i32 {{\n{body}\n}}\n")
    result = without_handler.run("mem2reg", code=3)
    assert (result["red"], result["passes"]["mem2reg"]["caught_by"]) == ([], [])


@needs_mlir
def test_a_tool_on_path_that_no_test_starts_adds_no_passes(without_handler):
    project = without_handler
    shutil.rmtree(project.root / "test")
    only_cse = f'{shutil.which("mlir-opt-22")} "$@" | grep -Pv "^ {{6}}--(?!cse )"'
    write_program(project, "own/toy-opt", only_cse)
    with_system_path = OWN_SUITE.partition("config.environment")[0]
    substitution = f'config.substitutions.append(("%toy", "{project.root}/own/toy-opt"))'
    project.write("test/lit.cfg", with_system_path + substitution)
    project.write("test/one.mlir", "// RUN: %toy %s --cse\n")
    assert verdicts(project.run()) == {"cse": "never-fired"}


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("opt", [], "has no `*-opt`"),
        ("wasm-opt", ["help"], "has no `*-opt`"),
        ("mlir-opt", ["pass-pipeline"], "does not take --dump-pass-pipeline"),
        ("script-opt", ["mlir-print-debuginfo"], "has no passes to list"),
    ],
)
def test_a_missing_or_old_tool_is_refused_with_what_to_install(project, name, options, complaint):
    project.copy("preset_mlir").write("test/lit.cfg", OWN_SUITE)
    write_program(project, f"bin/{name}", "\n".join(f"echo '  --{option}'" for option in options))
    errors = project.passcov("run", code=2).err
    assert complaint in errors
    assert "mlir-22-tools" in errors
