"""The recipes of docs/runners.md, run as they are written there."""

import re
import shlex
import shutil
import tomllib

import pytest
from harness import REPOSITORY, catchers, verdicts

pytestmark = pytest.mark.slow

PASSES = '\n[[passes]]\nnames = ["fold", "guard_stack"]\nswitch = "switches:off"\n'
NODE_WITHOUT_ESCAPING = """
runner = "command"
command = ["node", "--test", "--test-reporter=junit", "--test-reporter-destination={junit}"]
select = ["--test-name-pattern=^{name}$"]
"""


def recipe(heading):
    """The first block of code under this heading."""
    page = (REPOSITORY / "docs/runners.md").read_text()
    return re.search(rf"^### {heading}\n.*?^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1]


def follow(project, heading, code):
    """Runs an example's commands, but skips the test where the first would have to install something."""
    install, change_folder, run = map(shlex.split, recipe(heading).splitlines())
    for package in install[2:]:
        pytest.importorskip(package)
    shutil.copytree(REPOSITORY / change_folder[1], project.root, dirs_exist_ok=True)
    assert run[:2] == ["passcov", "run"]
    return project.run(*run[2:], code=code)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_duckdb_s_optimizers_are_caught_by_tests_of_plans_alone(project):
    result = follow(project, "DuckDB", code=0)
    caught = catchers(result)
    assert caught["top_n"] == ["test_a_sort_with_a_limit_keeps_only_the_top_rows"]
    assert "test_a_filter_moves_into_the_scan" in caught["filter_pushdown"]
    assert "test_a_filter_beyond_the_largest_value_reads_nothing" in caught["statistics_propagation"]
    assert verdicts(result)["join_order"] == verdicts(result)["common_subexpressions"] == "missed"


def test_onnx_runtime_s_gaps_are_only_the_names_that_it_is_seen_to_heed(project):
    assert verdicts(follow(project, "ONNX Runtime", code=3)) == {
        "ConstantFolding": "caught",
        "CommonSubexpressionElimination": "missed",
        "MatMulAddFusion": "caught",
        "GemmActivationFusion": "missed",
        "ReshapeFusion": "missed",
        "EliminateIdentity": "caught",
        "EliminateDropout": "unknown",
    }
    # It runs this one whatever it is told.
    project.edit("passcov.toml", "ReshapeFusion", "MemcpyTransformer")
    assert verdicts(project.run("MemcpyTransformer", code=3)) == {"MemcpyTransformer": "unknown"}


def test_the_xdsl_recipe_is_the_configuration_that_was_measured():
    assert tomllib.loads(recipe("xdsl")) == tomllib.loads((REPOSITORY / "subjects/xdsl/passcov.toml").read_text())


@needs("ctest")
def test_the_ctest_recipe_credits_each_failure_to_its_test(project):
    project.copy("named_switch").write("passcov.toml", recipe("CTest") + PASSES)
    project.write(
        "build/CTestTestfile.cmake",
        """
        add_test(folds sh -c [[test "$OFF" != fold]])
        add_test(runs sh -c [[test "$OFF" != guard_stack || kill -SEGV $$]])
        add_test(later false)
        set_tests_properties(later PROPERTIES DISABLED TRUE)
        """,
    )
    result = project.run()
    assert result["passes"]["fold"]["how"] == {"folds::folds": "assertion"}
    assert result["passes"]["guard_stack"]["caught_by"] == ["runs::runs"]


@needs("node")
def test_under_node_a_select_that_does_not_escape_still_runs_a_test_whose_name_is_no_pattern_for_itself(project):
    project.copy("named_switch").write("passcov.toml", NODE_WITHOUT_ESCAPING + PASSES)
    project.write(
        "cc.test.js",
        """
        const test = require("node:test"), assert = require("node:assert");
        test("folds 1+1", () => assert.notEqual(process.env.OFF, "fold"));
        test("runs", () => {});
        """,
    )
    assert project.run("fold")["passes"]["fold"]["how"] == {"test::folds 1+1": "assertion"}
