"""passcov from Python and from pytest."""

import asyncio
import shlex
import sys

import pytest

import passcov
from passcov.report.messages import replay_command


@pytest.fixture
def tiny(project, monkeypatch):
    monkeypatch.setattr("os.environ", project.env)
    return project.copy("tiny")


def test_run_gives_typed_results_also_under_a_running_event_loop(tiny):
    async def in_a_notebook():
        return passcov.run(root=tiny.root, mutants=["unwired"])

    result = asyncio.run(in_a_notebook())
    assert result.passes["fuse_incs"].verdict is passcov.Verdict.MISSED
    (unwired,) = result.passes["drop_nops"].mutants
    assert unwired.how == {"test_compiler.py::test_drops_nops": passcov.How.ASSERTION}


def test_a_second_run_reads_an_edited_pass_again(tiny):
    before = passcov.run("drop_nops", root=tiny.root).passes["drop_nops"]
    tiny.edit(
        "compiler.py", "def drop_nops(program):\n", "def drop_nops(program):\n    if not program:\n        pass\n"
    )
    after = passcov.run("drop_nops", root=tiny.root).passes["drop_nops"]
    assert (before.line_percent, after.line_percent) == (100, 66)


@pytest.mark.parametrize("arguments", [{"passes": "drop"}, {"jobs": 0}, {"mutants": "all"}, {"config": "gone.toml"}])
def test_wrong_arguments_raise_usage_errors(tiny, arguments):
    with pytest.raises(passcov.UsageError):
        passcov.run(root=tiny.root, **arguments)


def test_the_command_that_comes_with_a_catch_replays_it(tiny):
    result = passcov.run("drop_nops@unwired", root=tiny.root)
    (unwired,) = result.passes["drop_nops"].mutants
    command = shlex.split(replay_command(result, unwired, unwired.caught_by[0]))
    done = tiny.call(sys.executable, *command[1:])
    assert (done.code, "assert ['nop', 'inc'] == ['inc']" in done.out) == (1, True)
    assert "FAILED" in tiny.passcov("replay", "drop_nops", unwired.caught_by[0], code=1).out


def test_passcov_off_reaches_child_processes_and_names_a_misspelt_pass(project):
    assert "4 failed, 1 passed" in project.copy("tiny", "child_processes").pytest("--passcov-off", "drop_nops").out
    done = project.pytest("--passcov-off", "drop_nop")
    assert (done.code, "did you mean 'drop_nops'" in done.err) == (pytest.ExitCode.USAGE_ERROR, True)


def test_disabled_switches_a_pass_off_for_a_block_under_pytest_and_under_passcov(project):
    project.copy("tiny", "wrong_flag").write(
        "test_compiler.py",
        """
        import passcov
        from compiler import optimize

        def test_with_and_without():
            with passcov.disabled("modest"):
                assert optimize(["inc", "nop"]) == ["inc", "nop"]
            assert optimize(["inc", "nop"]) == ["inc"]
        """,
    )
    assert project.pytest().code == 0
    assert project.run("modest")["passes"]["modest"]["verdict"] == "caught"


def test_unasked_the_plugin_loads_nothing_else(project):
    project.write(
        "test_it.py",
        """
        import sys

        def test_it():
            assert sorted(name for name in sys.modules if name.startswith("passcov")) == ["passcov", "passcov.plugin"]
        """,
    )
    assert project.pytest().code == 0


def test_a_test_process_imports_only_the_standard_library_and_pytest(project):
    project.copy("tiny").write(
        "test_imports.py",
        """
        import sys

        def test_it():
            assert not {"coverage", "jinja2", "msgspec", "networkx", "numpy", "psutil", "rich"} & set(sys.modules)
            assert "tomli_w" not in sys.modules
        """,
    )
    assert project.run()["red"] == []


def test_switching_a_pass_off_in_the_users_own_pytest_does_not_load_msgspec(project):
    project.copy("tiny").write(
        "test_imports.py",
        """
        import sys
        import passcov, passcov.presets, passcov.sweep

        def test_it():
            with passcov.disabled("fuse_incs"):
                assert passcov.Result and passcov.Verdict
            assert "msgspec" not in sys.modules
        """,
    )
    assert "1 passed" in project.pytest("--passcov-off", "drop_nops", "test_imports.py").out


def test_disabled_undoes_its_patches_and_still_reaches_a_module_imported_between_two_blocks(project):
    script = """
import os, subprocess, sys, passcov
from importlib.machinery import SourceFileLoader

def state():
    return os.putenv, os.unsetenv, subprocess.Popen.__init__, dict(vars(SourceFileLoader)), dict(os.environ)

before = state()
for _ in range(2):
    sys.modules.pop("compiler", None)
    from compiler import optimize
    with passcov.disabled("drop_nops"):
        with passcov.disabled("fuse_incs"):
            assert optimize(["nop", "inc", "inc"]) == ["nop", "inc", "inc"]
        assert optimize(["nop", "inc", "inc"]) == ["nop", "add2"] and state() != before
    assert optimize(["nop"]) == [] and state() == before
    assert "PASSCOV" not in os.popen("env").read()
"""
    assert project.copy("tiny").call(sys.executable, "-c", script).err == ""
