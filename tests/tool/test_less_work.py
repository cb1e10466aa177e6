"""`--first`, `--budget`, `--since`, and `which` from the last run."""

import pytest
from harness import TINY_VERDICTS, catchers, verdicts

pytestmark = pytest.mark.slow

TWO_SUITES = {
    "drop.py": "def drop_nops(program):\n    return [word for word in program if word != 'nop']",
    "fuse.py": "def fuse_incs(program):\n    return ['add2'] if program == ['inc'] * 2 else program",
    "words.py": "NOP = 'nop'",
    "late.py": "def make():\n    return ['inc', 'inc']",
    "test_drop.py": "import drop, words\ndef test_it():\n    assert drop.drop_nops([words.NOP]) == []",
    "test_fuse.py": "import fuse\ndef test():\n    assert fuse.fuse_incs(__import__('la' + 'te').make()) == ['add2']",
    "passcov.toml": '[[passes]]\nfind = ["drop:*", "fuse:*"]',
    "notes.txt": "",
    ".gitignore": "__pycache__",
}


def test_first_gives_the_verdicts_with_one_catcher_each(project):
    result = project.copy("tiny", "three_catchers").run("--first")
    assert (verdicts(result), len(catchers(result)["drop_nops"]), result["complete"]) == (TINY_VERDICTS, 1, False)


@pytest.mark.parametrize(("hazard", "name"), [("idle_catcher", "d"), ("memory_cache", "drop_nops")])
def test_first_still_finds_a_catcher_in_which_the_pass_does_not_fire(project, hazard, name):
    assert verdicts(project.copy("tiny", hazard).run("--first"))[name] == "caught"


def test_what_the_budget_leaves_unfinished_is_unknown(project):
    project.copy("tiny").edit("passcov.toml", "mutants", "timeout = 200\nmutants")
    project.write("test_z.py", "import time, compiler\ndef test_it():\n    time.sleep(200 * len(compiler.optimize(['inc'] * 2)[1:]))")  # fmt: skip  # noqa: E501
    result = project.run("--budget", "8s", code=3)
    assert (result["passes"]["fuse_incs"]["verdict"], result["complete"]) == ("unknown", False)
    assert "budget" in result["passes"]["fuse_incs"]["reason"]


def test_an_update_never_accepts_what_the_budget_left_unfinished(project):
    project.copy("tiny").write("test_z.py", "import time\ndef test_it():\n    time.sleep(200)")
    done = project.passcov("gate", "--update", "--accept", "later", "--budget", "3s", code=3)
    assert "budget" in done.out + done.err
    assert not (project.root / "passcov.lock").exists() or "later" not in project.read("passcov.lock")


@pytest.mark.parametrize(
    ("changed", "selected"),
    [
        ("drop.py", ["drop_nops"]),
        ("words.py", ["drop_nops"]),
        ("test_fuse.py", ["fuse_incs"]),
        ("late.py", ["fuse_incs"]),
        ("unused.py", []),
        ("conftest.py", ["drop_nops", "fuse_incs"]),
        ("notes.txt", ["drop_nops", "fuse_incs"]),
    ],
)
def test_since_leaves_out_only_passes_whose_tests_touch_no_change(project, changed, selected):
    for name, text in TWO_SUITES.items():
        project.write(name, text)
    project.commit().write(changed, TWO_SUITES.get(changed, "") + "\n# edited\n")
    result = project.run("--since", "HEAD")
    assert verdicts(result) == dict.fromkeys(selected, "caught")
    assert sorted([*result["left_out"], *selected]) == ["drop_nops", "fuse_incs"]
    assert result["complete"] == (len(selected) == 2)


def test_since_needs_a_commit_that_git_knows(project):
    assert "no commit 'nowhere'" in project.copy("tiny").commit().passcov("run", "--since", "nowhere", code=2).err


def test_which_answers_from_the_last_run_until_something_changes(project):
    project.copy("tiny").passcov("run", "--json", "result.json")
    recalled = project.passcov("which", "drop_nops")
    assert (recalled.out, "last complete run" in recalled.err) == ("test_compiler.py::test_drops_nops\n", True)
    assert "just now" in project.passcov("which", "drop_nops", "--fresh").err
    assert "just now" in project.passcov("which", "drop_nops", "--", "-k", "drops").err
    project.edit("test_compiler.py", '== ["inc"]', "")
    assert "just now" in project.passcov("which", "drop_nops", code=1).err


def test_asking_about_one_pass_looks_at_no_other_ir(project):
    project.copy("tiny").write(
        "test_other.py",
        """
        import pathlib, compiler

        class Program(list):
            def __repr__(self):
                pathlib.Path("looked").touch()
                return super().__repr__()

        def test_it():
            compiler.fuse_incs(Program(["inc"]))
        """,
    )
    assert catchers(project.run("drop_nops")) == {"drop_nops": ["test_drops_nops"]}
    assert not (project.root / "looked").exists()
    project.run()
    assert (project.root / "looked").exists()
