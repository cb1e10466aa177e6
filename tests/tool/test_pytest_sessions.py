"""What pytest and its plugins do before the first test and after the last."""

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, verdicts

pytestmark = pytest.mark.slow

COUNTING_TEST = """
from compiler import optimize

LENGTHS = []


def test_records():
    LENGTHS.append(len(optimize(["inc", "inc"])))
"""


def files_of(project):
    own = (".passcov", "__pycache__")
    files = (path for path in project.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not set(own).intersection(path.parts)}


def with_plugin(project, module, options=""):
    project.env["PYTEST_PLUGINS"] += f",{module}"
    return project.write("pytest.ini", f"[pytest]\naddopts = {options}")


def install(project, module, text):
    """Puts a plugin outside the project, as pip would."""
    folder = project.root.parent / "site-packages"
    folder.mkdir(exist_ok=True)
    project.write(f"../site-packages/{module}.py", text).env["PYTHONPATH"] = str(folder)


def test_no_plugin_sees_the_cache_of_earlier_runs_or_clears_it(project):
    project.copy("tiny").write(".pytest_cache/v/passed", '["test_drops_nops"]').write(
        "conftest.py",
        """
        PASSED = []

        def pytest_configure(config):
            PASSED.extend(config.cache.get("passed", []))

        def pytest_collection_modifyitems(items):
            items[:] = [item for item in items if item.name not in PASSED]
        """,
    )
    before = files_of(project)
    assert catchers(project.run()) == TINY_CATCHERS
    project.run("--", "--cache-clear")
    assert files_of(project) == before


@pytest.mark.parametrize("options", ["--stepwise-skip", "--lf --lfnf=none", "-p no:cacheprovider --strict-config"])
def test_every_test_runs_whatever_failed_last_time(project, options):
    project.copy("tiny").write("pytest.ini", f"[pytest]\naddopts = {options}")
    project.write(".pytest_cache/v/cache/stepwise", '"test_compiler.py::test_keeps_the_value"')
    assert catchers(project.run()) == TINY_CATCHERS


@pytest.mark.parametrize("arguments", [["list"], ["run"], ["list", "--", "test_compiler.py::test_absent"]])
def test_the_end_of_a_session_changes_no_file_that_was_there(project, arguments):
    project.copy("tiny").write("stored/a.txt", "a").write("b.txt", "b").write("c.txt", "c").write("d.txt", "d")
    project.write(
        "conftest.py",
        """
        import atexit, os, pathlib, shutil

        def pytest_sessionfinish():
            shutil.rmtree("stored")
            pathlib.Path("b.txt").write_text("new")
            assert pathlib.Path("b.txt").read_text() == "new"
            pathlib.Path(f"{os.getpid()}.tmp").write_text("new")
            os.replace(f"{os.getpid()}.tmp", "c.txt")
            atexit.register(lambda: os.remove("d.txt"))
        """,
    )
    before = files_of(project)
    project.call("passcov", *arguments)
    assert files_of(project) == before


@pytest.mark.parametrize(("ending", "verdict"), [("pass", "missed"), ("assert old == text", "caught")])
def test_a_plugin_that_updates_in_a_test_gives_the_plain_verdict_and_writes_elsewhere(project, ending, verdict):
    install(
        project,
        "goldens",
        f"""
        import pathlib, pytest

        def pytest_addoption(parser):
            parser.addoption("--update-goldens", action="store_true")

        @pytest.fixture
        def golden():
            def check(text):
                file = pathlib.Path("golden.txt")
                old = file.read_text()
                file.write_text(text)
                if old != text:
                    pathlib.Path("golden.diff").write_text(text)
                {ending}
            return check
        """,
    )
    with_plugin(project.copy("tiny"), "goldens", "--update-goldens").write("golden.txt", "add2")
    project.write(
        "test_golden.py", "from compiler import *\ndef test_it(golden):\n    golden(*optimize(['inc', 'inc'])[:1])"
    )
    before = files_of(project)
    assert verdicts(project.run())["fuse_incs"] == verdict
    assert files_of(project) == before


@pytest.fixture
def snapshots(project):
    pytest.importorskip("syrupy")
    with_plugin(project.copy("tiny"), "syrupy").write(
        "test_steps.py",
        """
        from compiler import optimize

        def test_words(snapshot):
            for word in optimize(["inc", "inc"]):
                if word != "inc":
                    assert word == snapshot
            assert "done" == snapshot(name="end")
        """,
    )
    assert project.pytest("--snapshot-update").code == 0
    return project


def test_snapshots_that_every_run_updates_catch_nothing_and_stay(snapshots):
    before = files_of(snapshots)
    assert verdicts(snapshots.run("--", "--snapshot-update")) == TINY_VERDICTS
    assert files_of(snapshots) == before


def test_a_snapshot_that_a_mutant_leaves_unused_is_no_gap(snapshots):
    found = snapshots.run(code=3)["passes"]["fuse_incs"]
    assert found["verdict"] == "unknown"
    assert "ends with exit code 1" in found["reason"]
    assert "syrupy" in found["reason"]


@pytest.mark.parametrize(
    "hook",
    [
        "def pytest_sessionfinish(session):\n    session.exitstatus = 5 * is_long()",
        "def pytest_terminal_summary():\n    assert not is_long()",
        "def pytest_unconfigure():\n    os._exit(is_long())",
        "@pytest.hookimpl(wrapper=True)\ndef pytest_runtestloop(session):\n    yield\n"
        "    session.testsfailed += is_long()",
    ],
    ids=["status", "raises", "exits", "loop"],
)
def test_a_check_after_the_last_test_leaves_no_gap(project, hook):
    is_long = "def is_long():\n    return sys.modules['test_count'].LENGTHS != [1]"
    project.copy("tiny").write("test_count.py", COUNTING_TEST)
    project.write("conftest.py", f"import os, sys, pytest\n{is_long}\n{hook}")
    assert verdicts(project.run(code=3)) == {"drop_nops": "caught", "fuse_incs": "unknown"}


def test_a_session_that_always_fails_says_nothing_of_a_pass(project):
    project.copy("tiny").write("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 1")
    assert verdicts(project.run()) == TINY_VERDICTS


@pytest.mark.parametrize("removal", ["shutil.rmtree(FOLDER)", "subprocess.run(['rm', '-r', FOLDER])"])
def test_one_trial_s_end_takes_nothing_away_from_the_others(project, removal):
    project.copy("tiny").write(
        "conftest.py",
        f"""
        import os, shutil, subprocess, tempfile, pytest

        FOLDER = tempfile.mkdtemp()

        def pytest_sessionfinish():
            {removal}

        @pytest.fixture(autouse=True)
        def folder():
            assert os.path.isdir(FOLDER)
        """,
    )
    result = project.run("--jobs", "1")
    assert (verdicts(result), result["flaky"]) == (TINY_VERDICTS, [])
    assert "test_keeps_the_value failed" not in project.read(".passcov/journal/trials.log")


def test_a_harmless_hook_costs_no_further_run(project):
    def trials():
        assert verdicts(project.run("--jobs", "1")) == TINY_VERDICTS
        log = project.read(".passcov/journal/trials.log")
        return log.count("in a fork"), log.count("in a new process")

    project.copy("tiny")
    without_hook = trials()
    project.write("conftest.py", "def pytest_sessionfinish():\n    print('done')")
    assert trials() == without_hook
