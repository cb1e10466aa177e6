"""`run`, `which` and `list`, as a user sees them."""

import json
import os
import pty
import subprocess
import sys

import pytest
from harness import PASSCOV, TINY_CATCHERS, catchers, short, verdicts


def on_terminal(project, *arguments):
    """What a terminal is sent."""
    ours, theirs = pty.openpty()
    env = {**project.env, "TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen([*PASSCOV, *arguments], cwd=project.root, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        chunks = []
        try:
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
        except OSError:
            os.close(ours)
    return b"".join(chunks).decode()


def test_the_json_has_the_fixed_shape(project):
    result = project.copy("tiny").run("--mutants", "unwired")
    assert {key: result[key] for key in ("format", "complete", "red", "flaky")} == {
        "format": 1,
        "complete": True,
        "red": [],
        "flaky": [],
    }
    catcher = "test_compiler.py::test_drops_nops"
    found = result["passes"]["drop_nops"]
    assert found | {"mutants": None} == found | {
        "where": "compiler.py:4",
        "verdict": "caught",
        "called_in": [catcher, "test_compiler.py::test_keeps_the_value"],
        "fired_in": [catcher],
        "caught_by": [catcher],
        "how": {catcher: "assertion"},
        "mutants": None,
    }
    (unwired,) = found["mutants"]
    assert unwired == unwired | {"name": "drop_nops@unwired", "kind": "unwired", "caught_by": [catcher]}
    assert found["example"] == {"test": catcher, "before": "['nop', 'inc']", "after": "['inc']"}


def test_the_table_is_worst_first_with_a_line_for_each_gap_and_no_progress_in_a_log(project):
    project.copy("tiny").edit("passcov.toml", '"compiler:PASSES"', '["compiler:PASSES", "more:*"]')
    project.write("more.py", "def idle(program):\n    return program\n\ndef unused(program):\n    return []")
    project.write("test_more.py", "import more\ndef test_idle():\n    assert more.idle([1])")
    done = project.passcov("run")
    assert [line.split()[:3] for line in done.out.splitlines()[1:5]] == [
        ["unused", "never-called", "0%"],
        ["idle", "never-fired", "100%"],
        ["fuse_incs", "missed", "100%"],
        ["drop_nops", "caught", "100%"],
    ]
    assert "more.py:1: idle is never-fired: it is called in 1 test and changes nothing. Give it an input" in done.out
    assert (done.err, "\x1b" in done.out) == ("", False)
    assert project.read(".passcov/.gitignore") == "*\n"


def test_a_terminal_gets_a_progress_bar_and_a_command_to_replay(project):
    shown = on_terminal(project.copy("tiny"), "which", "drop_nops")
    assert "━" in shown
    assert "python -m pytest --passcov-off drop_nops test_compiler.py::test_drops_nops" in shown


def test_how_tells_a_tests_own_assertion_from_other_failures(project):
    project.copy("tiny").edit(
        "compiler.py", "def evaluate", "def verify(p):\n    assert not p\n\n\ndef evaluate"
    ).write(
        "test_compiler.py",
        """
        import pytest
        from compiler import optimize, verify

        @pytest.fixture
        def checked():
            assert optimize(["nop"]) == []

        def test_fail():
            if optimize(["nop"]):
                pytest.fail("left over")

        def test_did_not_raise():
            with pytest.raises(IndexError):
                optimize(["nop"])[0]

        def test_compilers_assert():
            verify(optimize(["nop"]))

        def test_error():
            [] = optimize(["nop"])

        def test_set_up(checked):
            pass
        """,
    )
    how = project.run("drop_nops")["passes"]["drop_nops"]["how"]
    assert {test.partition("::")[2]: way for test, way in how.items()} == {
        "test_fail": "assertion",
        "test_did_not_raise": "assertion",
        "test_compilers_assert": "exception",
        "test_error": "exception",
        "test_set_up": "exception",
    }


def test_a_call_that_raises_does_not_fire(project):
    project.write("compiler.py", "def check(program):\n    program.clear()\n    raise ValueError")
    project.write("test_it.py", "import compiler, contextlib\ndef test_it():\n    with contextlib.suppress(ValueError):\n        compiler.check([1])")  # fmt: skip  # noqa: E501
    assert verdicts(project.write("passcov.toml", '[[passes]]\nfind = "compiler:*"').run()) == {"check": "never-fired"}


def test_the_lines_of_a_pass_are_those_that_coverage_py_measures(project):
    project.write(
        "compiler.py",
        '''
        def tidy(program):
            """Its helper counts too."""
            try:
                words = [_word(word) for word in program]
            except TypeError:
                return program
            if not words:  # pragma: no cover
                raise ValueError
            return (
                words
            )


        def _word(word):
            match word:
                case "a":
                    return "A"
                case "b":
                    return "B"
                case "c":
                    return "C"
            return word
        ''',
    ).write("test_it.py", "from compiler import tidy\ndef test_it():\n    assert tidy(['b']) == ['B']")
    (lines,) = project.write("passcov.toml", '[[passes]]\nfind = "compiler:*"').run()["passes"]["tidy"]["lines"]
    project.call(sys.executable, "-m", "coverage", "run", "-m", "pytest")
    measured = json.loads(project.call(sys.executable, "-m", "coverage", "json", "-qo-").out)["files"]["compiler.py"]
    assert (lines["run"], lines["missing"]) == ([3, 4, 9, 15, 16, 18, 19], measured["missing_lines"])


def test_exhaustive_also_finds_a_test_that_only_reads_a_cache(project):
    project.copy("tiny").write("test_z.py", project.read("test_compiler.py")).copy("memory_cache")
    assert catchers(project.run("drop_nops", "--exhaustive"))["drop_nops"] == [
        "test_drops_nops",
        "test_reads_the_cache",
    ]


def test_tests_replaces_and_a_double_dash_appends(project):
    project.copy("tiny", "three_catchers").write("test_other.py", "def test_red():\n    assert not 1")
    result = project.run("--tests", "test_compiler.py", "--tests", "-q", "--", "-k", "not 2")
    assert (catchers(result)["drop_nops"], result["red"]) == (["test_drops[1]", "test_drops[3]"], [])


def test_which_prints_ids_alone_when_piped_and_exits_1_for_none(project):
    assert project.copy("tiny").passcov("which", "compiler.drop_nops").out == "test_compiler.py::test_drops_nops\n"
    done = project.passcov("which", "fuse_incs", code=1)
    assert (done.out, "fuse_incs is missed" in done.err) == ("", True)


def test_list_runs_no_test(project):
    project.copy("tiny").write("test_compiler.py", "def test_it():\n    open('ran', 'w')")
    assert project.passcov("list").out.split() == ["drop_nops", "compiler.py:4", "fuse_incs", "compiler.py:8"]
    assert not (project.root / "ran").exists()


def test_short_names_that_clash_get_their_module(project):
    project.copy("tiny").write("other.py", "def drop_nops(program):\n    return program")
    project.edit("passcov.toml", '"compiler:PASSES"', '["compiler:PASSES", "other:*"]\nexclude = ["fuse_*"]')
    assert project.passcov("list").out.split()[::2] == ["compiler.drop_nops", "other.drop_nops"]
    assert "could be compiler.drop_nops or other.drop_nops" in project.passcov("run", "drop_nops", code=2).err


MARKED = """
import pytest
from compiler import optimize

@pytest.mark.catches("drop_nops")
@pytest.mark.parametrize("word", ["inc", "nop"])
def test_one_case_catches(word):
    assert "nop" not in optimize([word])

@pytest.mark.catches("drop_nops")
def test_proves_nothing():
    assert optimize(["inc"])

@pytest.mark.catches("drop_nop")
def test_misspelt():
    assert optimize(["inc"])
"""


@pytest.mark.slow
def test_a_marked_test_that_does_not_catch_is_reported_by_run_and_fails_the_full_gate(project):
    project.copy("tiny").write("test_marked.py", MARKED).write("pytest.ini", "[pytest]\naddopts = --strict-markers")
    broken = project.run()["broken_markers"]
    assert short(marker["test"] for marker in broken) == ["test_misspelt", "test_proves_nothing"]
    assert [marker["reason"] for marker in broken] == [
        "no pass is named 'drop_nop'; did you mean 'drop_nops'?",
        "the pass never fires in it",
    ]
    project.passcov("gate", "--update", "--accept", "known")
    assert "test_proves_nothing is marked catches('drop_nops')" in project.passcov("gate", "--full", code=1).out
    assert "test_one_case_catches" not in project.passcov("gate", "--full", code=1).out
    assert project.pytest().code == 0


@pytest.mark.parametrize("name", ["result.json/", "compiler.py/result.json"])
def test_a_json_path_that_cannot_be_written_is_refused_before_the_run(project, name):
    (project.root / "result.json").mkdir()
    assert "cannot write" in project.copy("tiny").passcov("run", "--json", name, code=2).err
    assert not (project.root / ".passcov").exists()


def test_one_job_gives_the_same_matrix(project):
    assert catchers(project.copy("tiny").run("--jobs", "1")) == TINY_CATCHERS


@pytest.mark.slow
def test_a_gap_that_a_left_out_file_names_is_pointed_out_with_a_command_that_closes_it(project):
    test = "from compiler import fuse_incs\n\ndef test_fuses():\n    assert fuse_incs(['inc', 'inc']) == ['add2']"
    project.copy("tiny").write("test_fusion.py", test)
    *_, listed, advice = project.passcov("run", "--tests", "test_compiler.py").out.splitlines()
    assert listed == "  fuse_incs: test_fusion.py"
    assert "1 caught" in project.passcov(*advice.partition(": passcov ")[2].split()).out


@pytest.mark.slow
def test_no_file_is_pointed_out_whose_tests_have_all_run(project):
    project.copy("tiny").write(
        "test_fusion.py", "from compiler import fuse_incs\n\ndef test_it():\n    def test_inner(): fuse_incs"
    )
    assert "left out" not in project.passcov("run", "--tests", ".").out
