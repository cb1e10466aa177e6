"""No catch is false."""

import pytest
from harness import TINY_CATCHERS, TINY_VERDICTS, catchers, verdicts

pytestmark = pytest.mark.slow


def test_a_red_test_is_named_and_catches_nothing(project):
    result = project.copy("tiny", "red_test").run()
    assert (result["red"], catchers(result)) == (["test_red.py::test_red"], TINY_CATCHERS)


def test_a_test_that_needs_leftovers_catches_only_what_it_checks(project):
    result = project.copy("tiny", "leftovers").run()
    assert catchers(result) == {"drop_nops": ["test_drops_nops", "test_needs_leftovers_and_catches"], "fuse_incs": []}
    assert (verdicts(result), result["flaky"]) == (TINY_VERDICTS, [])


@pytest.mark.parametrize("failures", [".F" + "." * 50, ".F", "F" + "." * 50, ".FF", ".F.F" + "." * 50])
def test_a_flaky_test_is_named_and_proves_nothing(project, failures):
    project.copy("tiny", "flaky").env["FAILURES"] = failures
    result = project.run("fuse_incs")
    assert (verdicts(result), result["flaky"]) == ({"fuse_incs": "missed"}, ["test_flaky.py::test_now_and_then"])


def test_a_test_that_only_gets_a_hundred_times_slower_does_not_catch(project):
    result = project.copy("tiny", "only_slower").run("fuse_incs")
    assert (verdicts(result), result["flaky"]) == ({"fuse_incs": "missed"}, [])


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("pytest.ini", "[pytest]\naddopts = --no-such-option", "unrecognized arguments: --no-such-option"),
        ("conftest.py", "import no_such_plugin", "No module named 'no_such_plugin'"),
        ("test_broken.py", "def (", "SyntaxError"),
        ("test_compiler.py", "", "no tests ran"),
        ("test_compiler.py", "def test_red():\n    assert 1 == 2", "no test passes"),
        ("test_compiler.py", "import os\nos._exit(0)", "ended abruptly, collecting test_compiler.py"),
    ],
)
def test_a_broken_suite_gives_no_answer_and_pytests_words(project, file, text, message):
    done = project.copy("tiny").write(file, text).passcov("run", code=3)
    assert message in done.err


def test_a_noop_that_the_pass_never_returns_is_unknown(project):
    result = project.copy("tiny", "wrong_noop").run(code=3)
    assert set(verdicts(result).values()) == {"unknown"}
    assert all("noop" in found["reason"] for found in result["passes"].values())


@pytest.mark.parametrize("hazard", ["worker_thread", "native_thread"])
def test_a_thread_that_a_fork_would_lose_gets_fresh_processes(project, hazard):
    result = project.copy("tiny", hazard).run()
    assert (verdicts(result), result["flaky"]) == (TINY_VERDICTS, [])
    assert result["passes"]["drop_nops"]["how"] == {"test_compiler.py::test_drops_nops": "assertion"}


def test_hypothesis_keeps_no_example_between_trials_or_in_the_project(project):
    result = project.copy("tiny", "hypothesis_suite").run()
    assert (catchers(result), result["flaky"]) == (TINY_CATCHERS, [])
    assert not (project.root / ".hypothesis").exists()


def test_a_test_that_is_slow_only_when_it_comes_first_is_neither_flaky_nor_a_timeout(project):
    project.copy("tiny").write(
        "test_compiler.py",
        """
        import functools, time
        from compiler import evaluate, optimize

        warm_up = functools.cache(lambda: time.sleep(1.2))

        def test_pays_for_warming_up():
            assert warm_up() is None

        def test_drops_nops():
            warm_up()
            assert optimize(["nop"]) == []

        def test_keeps_the_value():
            program = optimize(["inc", "inc"])
            warm_up()
            assert evaluate(program) == 2
        """,
    )
    result = project.run("--jobs", "1")
    assert (catchers(result), verdicts(result), result["flaky"]) == (TINY_CATCHERS, TINY_VERDICTS, [])
