"""The examples for GoogleTest and JavaScript work as docs/recipes.md says."""

import shlex
import shutil

import pytest
from harness import REPOSITORY, Project, verdicts
from test_docs import blocks

pytestmark = pytest.mark.slow

EXAMPLES = REPOSITORY / "examples"
VITEST = EXAMPLES / "javascript/node_modules"


def copy_example(project, name):
    ignore = shutil.ignore_patterns("build", "node_modules", ".passcov")
    shutil.copytree(EXAMPLES / name, project.root, dirs_exist_ok=True, ignore=ignore)
    return project


def hows(result):
    return {name: found["how"] for name, found in result["passes"].items() if found["how"]}


@pytest.fixture(scope="module")
def googletest(tmp_path_factory):
    """The example, built once by the manual's commands."""
    if not (shutil.which("cmake") and shutil.which("c++")):
        pytest.skip("CMake or c++ is not installed")
    project = copy_example(Project(tmp_path_factory.mktemp("googletest") / "project"), "googletest")
    _, configure, build, _ = map(shlex.split, blocks("recipes.md", "sh")[0].splitlines())
    configured = project.call(*configure)
    if "Could NOT find GTest" in configured.err:
        pytest.skip("GoogleTest is not installed")
    built = project.call(*build)
    assert (configured.code, built.code) == (0, 0), configured.err + built.err
    return project


def as_the_binary_names(name):
    return name.replace(".", "::")


def as_ctest_names(name):
    renamed = {
        "Digits/Factor.StaysUnlessOne/0": "Digits/Factor.StaysUnlessOne/1",
        "Digits/Factor.StaysUnlessOne/1": "Digits/Factor.StaysUnlessOne/2",
        "Literal/0.Stays": "Literal.Stays<int>",
        "Literal/1.Stays": "Literal.Stays<long>",
    }.get(name, name)
    return f"{renamed}::{renamed}"


@pytest.mark.parametrize(("file", "id_of"), [("passcov.toml", as_the_binary_names), ("ctest.toml", as_ctest_names)])
def test_each_googletest_test_has_its_own_calls_and_its_own_way_to_fail(googletest, file, id_of):
    result = googletest.run("--config", file)
    assert hows(result) == {
        "drop_nops": {id_of("Emit.AcceptsNops"): "crash"},
        "lower_squares": {id_of("Emit.AcceptsSquares"): "exception"},
        "drop_zero_adds": {id_of("Optimize.DropsZeroAdds"): "assertion"},
        "drop_unit_factors": {id_of("Digits/Factor.StaysUnlessOne/0"): "assertion"},
    }
    assert verdicts(result).items() >= {("drop_double_swaps", "missed"), ("drop_double_negations", "never-fired")}
    passes = result["passes"]
    assert passes["drop_double_swaps"]["fired_in"] == [id_of("Optimize.KeepsOperands")]
    assert passes["drop_unit_factors"]["fired_in"] == [id_of("Digits/Factor.StaysUnlessOne/0")]
    compiling = """
        Optimize.DropsZeroAdds Optimize.KeepsOperands Emit.AcceptsSquares Emit.AcceptsNops EmitDeathTest.RefusesNops
        Digits/Factor.StaysUnlessOne/0 Digits/Factor.StaysUnlessOne/1 Literal/0.Stays Literal/1.Stays
    """
    assert set(passes["drop_nops"]["called_in"]) == set(map(id_of, compiling.split()))


def test_the_lock_names_no_googletest_test_that_compiles_nothing(googletest):
    """Without `select`, a crash takes the report of every test with it."""
    lines = googletest.read("passcov.toml").splitlines()
    googletest.write("whole.toml", "\n".join(line for line in lines if not line.startswith("select")))
    googletest.passcov("gate", "--config", "whole.toml", "--update", "--accept", "only speed")
    lock = googletest.read("passcov.lock")
    (googletest.root / "passcov.lock").unlink()
    assert 'drop_nops = { test = "Emit::AcceptsNops", how = "crash" }' in lock
    assert "WritesHeader" not in lock


def test_a_listed_pass_that_only_a_disabled_test_calls_is_never_called(googletest):
    googletest.write("listed.toml", googletest.read("passcov.toml") + 'names = ["multiply_sums"]\n')
    assert verdicts(googletest.run("--config", "listed.toml")) == {"multiply_sums": "never-called"}


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
@pytest.mark.parametrize("file", ["passcov.toml", "vitest.toml"], ids=["node", "vitest"])
def test_each_javascript_test_has_its_own_calls_and_a_thrown_error_is_no_assertion(project, file):
    copy_example(project, "javascript")
    if file == "vitest.toml":
        if not VITEST.exists():
            pytest.skip("vitest is not installed: run `npm install` in examples/javascript")
        shutil.copytree(VITEST, project.root / "node_modules", symlinks=True)
        project.edit("vitest/optimize.test.mjs", "describe(", "describe.concurrent(")
        project.edit(file, '"run"', '"run", "--maxWorkers=2"')
        zero, swaps = (f"vitest/optimize.test.mjs::optimize > {name}" for name in ("drops x + 0", "keeps operands"))
        squares = "vitest/emit.test.mjs::accepts squares"
    else:
        project.edit(file, '"--test"', '"--test", "--test-concurrency=2"')
        zero, swaps, squares = "test::drops x + 0", "test::keeps operands", "test::accepts squares"
    result = project.run("--config", file)
    assert hows(result) == {"lowerSquares": {squares: "exception"}, "dropZeroAdds": {zero: "assertion"}}
    assert verdicts(result).items() >= {("dropDoubleSwaps", "missed"), ("dropDoubleNegations", "never-fired")}
    overlapping = {zero} if file == "vitest.toml" else set()
    assert set(result["passes"]["dropDoubleSwaps"]["fired_in"]) == {swaps, *overlapping}
    assert set(result["passes"]["dropDoubleSwaps"]["called_in"]) == {zero, swaps, squares}


def test_the_manual_prints_the_examples_own_files():
    files = [*EXAMPLES.glob("*/*.toml"), *EXAMPLES.glob("javascript/*/setup.mjs")]
    _, *setups = blocks("recipes.md", "js")
    assert {*blocks("recipes.md", "toml"), *setups} <= {file.read_text() for file in files}
