"""The rewrite patterns of real MLIR tools: `mlir-opt` with the plugin, and a tool with the header compiled in."""

import shutil
from pathlib import Path

import pytest
from harness import verdicts

LLVM = Path("/usr/lib/llvm-22")
IS_INSTALLED = (LLVM / "include/mlir").is_dir() and all(map(shutil.which, ["mlir-opt-22", "FileCheck-22", "c++"]))
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not IS_INSTALLED, reason="needs MLIR 22, its headers and c++")]

LIT_CONFIGURATION = f"""
    import lit.formats

    config.name = "graphs"
    config.suffixes = [".mlir"]
    config.test_format = lit.formats.ShTest()
    config.substitutions.append(("mlir-opt", "{LLVM}/bin/mlir-opt"))
    config.substitutions.append(("FileCheck", "{LLVM}/bin/FileCheck"))
"""
BRANCH = "SimplifyConstCondBranchPred"
BRANCH_ON_TRUE = """
    // RUN: mlir-opt %s --canonicalize | FileCheck %s
    // CHECK-NOT: cf.cond_br
    func.func @f(%a: i32, %b: i32) -> i32 {
      %true = arith.constant true
      cf.cond_br %true, ^yes, ^no
    ^yes:
      return %a : i32
    ^no:
      return %b : i32
    }
"""
NEGATION = "FoldComponentNeg<mlir::complex::ReOp, 0>"
UNCHECKED_NEGATION = """
    // RUN: {run}
    func.func @f(%a: f32) -> f32 {{
      %c = complex.create %a, %a : complex<f32>
      %n = complex.neg %c : complex<f32>
      %r = complex.re %n : complex<f32>
      return %r : f32
    }}
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """A cache folder that these tests share, so that the plugin is compiled once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def suite(project, cache):
    """A suite for `mlir-opt` that catches one pattern and misses another."""
    project.env["XDG_CACHE_HOME"] = str(cache)
    project.write("passcov.toml", 'preset = "mlir"\ntests = ["tests"]\n[[passes]]\nexclude = ["[!c]*", "c[!a]*"]\n')
    project.write("tests/lit.cfg", LIT_CONFIGURATION)
    project.write("tests/branch.mlir", BRANCH_ON_TRUE)
    return with_negation(project, "mlir-opt %s --canonicalize")


def with_negation(project, run):
    return project.write("tests/negation.mlir", UNCHECKED_NEGATION.format(run=run))


def test_the_plugin_gives_patterns_their_verdicts(suite):
    result = suite.run()

    assert result["passes"][BRANCH]["caught_by"] == ["graphs :: branch.mlir"]
    assert verdicts(result)[NEGATION] == "missed"
    assert verdicts(result)["canonicalize"] == "caught"
    assert "unknown" not in verdicts(result).values()


@pytest.mark.parametrize(
    "options",
    [
        "--log-actions-to=%t",
        "--profile-actions-to %t",
        "--mlir-disable-threading --cse --mlir-debug-counter=pass-execution-skip=1",
    ],
)
def test_a_call_that_replaces_the_handler_leaves_only_its_own_patterns_unknown(suite, options):
    suite.edit("tests/branch.mlir", " | FileCheck %s", "")
    with_negation(suite, f"mlir-opt %s --canonicalize\n    // RUN: mlir-opt %s {options} --canonicalize")

    result = suite.run(BRANCH, NEGATION, code=3)

    assert verdicts(result) == {BRANCH: "missed", NEGATION: "unknown"}
    assert "negation.mlir" in result["passes"][NEGATION]["reason"]


def test_patterns_of_a_pass_that_the_debug_counter_skips_are_not_in_doubt(suite):
    skipping = "mlir-opt %s --mlir-disable-threading --canonicalize --mlir-debug-counter=pass-execution-skip=1"
    with_negation(suite, f"mlir-opt %s --canonicalize\n    // RUN: {skipping}")

    assert verdicts(suite.run(NEGATION)) == {NEGATION: "missed"}


def test_a_call_in_which_the_plugin_does_not_load_gives_no_gap(suite):
    # Asked so, this wrapper gives the tool a plugin that is not there, and MLIR goes on without.
    wrapper = f'[ -z "$LOSE" ] || {{ shift; set -- --load-dialect-plugin=gone "$@"; }}\nexec {LLVM}/bin/mlir-opt "$@"\n'
    suite.write("my-opt", f"#!/bin/sh\n{wrapper}")
    (suite.root / "my-opt").chmod(0o755)
    suite.edit("tests/lit.cfg", f"{LLVM}/bin/mlir-opt", str(suite.root / "my-opt"))
    with_negation(suite, "mlir-opt %s --canonicalize\n    // RUN: env LOSE=1 mlir-opt %s --canonicalize")

    assert verdicts(suite.run(BRANCH, NEGATION, code=3)) == {BRANCH: "caught", NEGATION: "unknown"}


def test_without_a_compiler_the_run_covers_the_passes_and_says_once_how_to_get_the_patterns(suite):
    suite.env["CXX"] = "no-such-compiler"

    done = suite.passcov("run")

    assert "1 pass against 2 tests: 1 caught" in done.out
    assert (done.out + done.err).count("rewrite patterns of mlir-opt are left out") == 1
    assert "no-such-compiler" in suite.passcov("run", BRANCH, code=2).err


def test_the_gate_does_not_take_locked_patterns_for_gone_where_the_plugin_is_missing(suite):
    (suite.root / "tests/negation.mlir").unlink()
    suite.passcov("gate", "--update", "--accept", "for this test")
    assert f"pattern:{BRANCH}" in suite.read("passcov.lock")
    suite.passcov("gate")

    suite.env["CXX"] = "no-such-compiler"

    assert "left out" in suite.passcov("gate", code=3).out


def test_a_tool_with_the_header_compiled_in_needs_no_plugin(project):
    project.copy("mlir_patterns")
    include = project.passcov("--include-dir").out.strip()
    flags = ["-std=c++17", "-DNDEBUG", "-Wall", "-Wextra", "-Werror", "-isystem", f"{LLVM}/include", f"-I{include}"]
    libraries = [f"-L{LLVM}/lib", f"-Wl,-rpath,{LLVM}/lib", "-lMLIROptLib", "-lMLIR", "-lLLVM"]
    built = project.call("c++", *flags, "toy_opt.cpp", "other_erase.cpp", *libraries, "-o", "toy-opt")
    assert built.code == 0, built.err
    project.env["CXX"] = "no-such-compiler"

    result = project.run()

    assert {name: verdict for name, verdict in verdicts(result).items() if verdict != "never-called"} == {
        "convert": "caught",
        "simplify": "caught",
        "Erase (toy.first)": "caught",
        "Erase (toy.second)": "missed",
        "Lower<false>": "never-fired",
        "Lower<true>": "caught",
        "Renumber<1, 2>": "caught",
        "Renumber<7, 8>": "never-fired",
        "unnamed(builtin.unrealized_conversion_cast)": "missed",
    }
    assert result["passes"]["Lower<true>"]["fired_in"] == ["toy :: convert.mlir"]
