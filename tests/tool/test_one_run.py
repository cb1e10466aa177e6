"""A command that runs all its tests at once, with passes whose names are learnt from its trace."""

import json
import sys

import pytest
from harness import catchers, verdicts

pytestmark = pytest.mark.slow

RULE = "Drop<x, 0>"
VERDICTS = {"fold": "caught", "hoist": "missed", "sweep": "caught", "unroll": "never-fired", RULE: "caught"}
LEARNING = '[[passes]]\ntrace = true\n[[passes]]\ntrace = true\ntable = "rule"\n'
NAMING = 'tests = ["--name-tests"]\n'
JOINING = 'select = ["--only", "^({tests})$"]\nselect_each = "{name:regex}"\nselect_join = "|"\n'
FOLDING_TEST = """import subprocess, sys

def test_folds():
    assert subprocess.check_output([sys.executable, "suite.py", "--compile", "af"]) == b"a\\n"
"""


def configured(project, keys="", passes=LEARNING):
    command = f'command = ["{sys.executable}", "-ISE", "suite.py", "{{junit}}"]\n'
    log = f'env = {{ RUNS = "{project.root.parent / "runs"}" }}\n'
    return project.copy("one_run").write("passcov.toml", f'runner = "command"\n{command}{log}{keys}{passes}')


def runs(project):
    """For each run of the command: whether it was watched, the passes that were off, and what it selected."""
    return [tuple(line.split(";")) for line in (project.root.parent / "runs").read_text().splitlines()]


def test_one_run_gives_the_calls_of_parallel_tests_and_their_children(project):
    result = configured(project, NAMING + JOINING).run()
    assert verdicts(result) == VERDICTS
    assert result["passes"]["hoist"]["fired_in"] == ["t::weak (1+1)"]
    assert "t::a bystander" not in result["passes"]["hoist"]["called_in"]
    assert ("", "hoist", r"^(weak \(1\+1\))$") in runs(project)
    watched_whole = [run for run in runs(project) if run == ("1", "", "")]
    assert len(watched_whole) == 2  # to learn the tests, and for the baseline
    assert sum(watched == "1" for watched, _, _ in runs(project)) == 3  # and one to check `select`


def test_without_test_lines_nothing_names_a_test_that_may_only_have_run_beside_the_caller(project):
    out = configured(project).passcov("run").out
    assert "hoist is missed: it fires in some of 4 tests that ran together" in out
    assert "bystander" not in out + project.passcov("explain", "hoist").out
    project.passcov("gate", "--update", "--accept", "later")
    assert "bystander" not in project.read("passcov.lock")


def test_passes_share_their_controls_and_those_of_their_proofs(project):
    assert catchers(configured(project, NAMING).run())[RULE] == ["drops"]
    assert runs(project).count(("", "", "")) <= 3


def test_the_lock_names_the_callers_and_gives_the_gate_its_passes(project):
    configured(project, NAMING + JOINING).passcov("gate", "--update", "--accept", "later")
    assert f'"rule:{RULE}" = {{ test = "t::drops"' in project.read("passcov.lock")
    assert 'hoist = { verdict = "missed", test = "t::weak (1+1)" }' in project.read("passcov.lock")
    project.passcov("gate")
    project.edit("suite.py", '"fold": "f", ', "").edit("suite.py", '("f", "f")', '("f", "")')
    assert "fold, which no test runs any more" in project.passcov("gate", code=1).out


def test_every_command_knows_the_learnt_names(project):
    configured(project, NAMING).write(".gitignore", "*.json\n*.baseline\n").commit()
    assert RULE in project.passcov("list").out
    assert project.passcov("which", RULE).out == "t::drops\n"
    assert "FAILED t::folds" in project.passcov("replay", "fold", "t::folds", code=1).out
    project.passcov("audit", RULE)
    project.passcov("baseline", "all.baseline")
    for number in "12":
        shard = project.passcov(
            "run", "--baseline", "all.baseline", "--shard", f"{number}/2", "--json", f"{number}.json"
        )
        assert "taking a baseline here" not in shard.err
    assert "5 passes and rules against 4 tests" in project.passcov("merge", "1.json", "2.json").out


def test_a_review_judges_the_passes_that_the_changed_tests_trace(project):
    project.copy("one_run").write("passcov.toml", LEARNING).write(
        "test_a.py", "def test_nothing():\n    pass\n"
    ).commit()
    project.write("test_fold.py", FOLDING_TEST)
    project.passcov("review", "--since", "HEAD", "--json", "review.json")
    assert catchers(json.loads(project.read("review.json")))["fold"] == ["test_folds"]


def test_a_traced_name_that_is_not_listed_is_reported_until_it_is_learnt_or_excluded(project):
    entry = '[[passes]]\nnames = ["fold", "gone"]\ntrace = true\nexclude = ["rule:*", "unroll"]\n'
    [warning] = configured(project, passes=entry).run()["warnings"]
    assert warning.startswith("The trace also names hoist, sweep, which `names` lacks.")
    project.passcov("gate", "--update", "--accept", "later")
    assert warning in project.passcov("gate").out
    result = configured(project, passes=entry + "learn = true\n").run()
    assert (list(result["passes"]), result["warnings"]) == (["fold", "gone", "hoist", "sweep"], [])


@pytest.mark.parametrize(
    ("keys", "passes", "error"),
    [
        ("", "[[passes]]\ntrace = true\n" * 2, "learn the same names"),
        ("", "[[passes]]\ntrace = true\nlearn = false\n", "needs either `find` or `names`"),
        ("", '[[passes]]\nnames = ["a"]\nlearn = true\n', "need `trace = true`"),
        ('select = ["{tests}"]\n', LEARNING, "goes with `select_join`"),
        ('select = ["{name}"]\nselect_join = ":"\n', LEARNING, "goes with `select_join`"),
        ('select = ["{name}{tests}"]\nselect_join = ":"\n', LEARNING, "put those in `select_each`"),
        ('select = ["{tests}"]\nselect_join = ":"\nselect_each = "x"\n', LEARNING, "`select_each` must hold"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(project, keys, passes, error):
    assert error in configured(project, keys, passes).passcov("list", code=2).err
