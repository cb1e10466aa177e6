"""The run survives whatever the tests do."""

import signal
import socket
import subprocess

import psutil
import pytest
from harness import PASSCOV, TINY_CATCHERS, TINY_VERDICTS, catchers, verdicts, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("disasters", "how"), [("loop loop_in_c sleep", "timeout"), ("segfault exit", "crash"), ("allocate", "crash")]
)
def test_a_hang_or_a_crash_is_a_catch_and_the_other_tests_still_run(project, disasters, how):
    project.copy("tiny", "falls_over").env["DISASTERS"] = disasters
    if disasters == "allocate":
        project.edit("passcov.toml", "mutants", 'memory = "200MB"\ntimeout = 60\nmutants')
    expected = {f"test_compiler.py::test_survives[{name}]": how for name in disasters.split()}
    assert project.run("drop_nops")["passes"]["drop_nops"]["how"] == {
        **expected,
        "test_compiler.py::test_after": "assertion",
    }


def test_a_verdict_can_rest_on_a_timeout_alone(project):
    project.copy("tiny", "falls_over").env["DISASTERS"] = "sleep"
    found = project.run("drop_nops", "--", "-k", "survives")["passes"]["drop_nops"]
    assert (found["verdict"], found["how"]) == ("caught", {"test_compiler.py::test_survives[sleep]": "timeout"})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_no_process_outlives_passcov(project, number):
    project.copy("tiny", "own_children").edit("passcov.toml", "mutants", "timeout = 200\nmutants")
    passcov = subprocess.Popen(
        [*PASSCOV, "run"],
        cwd=project.root,
        env=project.env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    )
    assert wait_for((project.root / "pids").exists)
    family = psutil.Process(passcov.pid).children(recursive=True)
    assert {process.pid for process in family} >= set(map(int, project.read("pids").split()))
    passcov.send_signal(number)
    passcov.send_signal(number)  # as an impatient user does
    assert b"Traceback" not in passcov.communicate()[1]

    def is_gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_for(lambda: all(map(is_gone, family)))
    left = sorted(path.name.partition("-")[0] for path in (project.root / ".passcov").iterdir())
    assert set(left) - {"displaced"} == {".gitignore", "snapshot", "unfinished"}  # the last is for --resume


def test_xdist_coverage_and_a_shuffled_order_change_nothing(project):
    project.copy("tiny").write("pytest.ini", "[pytest]\naddopts = -p xdist -p pytest_cov -n auto --cov=compiler")
    project.write("conftest.py", "import random\ndef pytest_collection_modifyitems(items):\n    random.shuffle(items)")
    project.write(".coveragerc", "[report]\nexclude_lines = return").write(".coverage", "the user's own")
    result = project.run()
    assert (catchers(result), verdicts(result)) == (TINY_CATCHERS, TINY_VERDICTS)
    assert result["passes"]["drop_nops"]["lines"] == [{"file": "compiler.py", "run": [5], "missing": []}]
    assert [file.read_text() for file in project.root.glob(".coverage*") if file.name != ".coveragerc"] == [
        "the user's own"
    ]


def test_each_trial_has_its_own_temp_folder_and_cache(project):
    project.copy("tiny", "own_temp").write("pytest.ini", "[pytest]\naddopts = --basetemp=base").write("base/kept", "")
    result = project.run("--jobs", "2")
    assert (set(verdicts(result).values()), result["flaky"]) == ({"missed"}, [])
    assert (project.root / "base/kept").exists()


def test_a_file_that_may_fail_to_collect_is_red(project):
    project.copy("tiny").write("test_broken.py", "import no_such_module")
    result = project.run("--", "--continue-on-collection-errors")
    assert (result["red"], catchers(result)) == (["test_broken.py"], TINY_CATCHERS)


def test_two_test_files_of_one_name_are_told_apart(project):
    passes = project.copy("tiny", "two_of_one_name").run("--", "--import-mode=importlib")["passes"]
    assert passes["drop_nops"]["caught_by"] == ["a/test_same.py::test_it", "test_compiler.py::test_drops_nops"]
    assert passes["fuse_incs"]["caught_by"] == ["b/test_same.py::test_it"]


@pytest.mark.parametrize("isolation", ["fork", "process"])
def test_ids_that_differ_between_processes_give_the_right_verdicts(project, isolation):
    project.copy("tiny", "unsteady_ids").edit("passcov.toml", "mutants", f'isolation = "{isolation}"\nmutants')
    project.env["PYTHONHASHSEED"] = "random"
    result = project.run()
    assert (verdicts(result), catchers(result)["drop_nops"]) == (TINY_VERDICTS, ["test_from_a_set[nop]"])


def test_no_list_of_tests_goes_on_a_command_line(project):
    caught_by = project.copy("tiny", "many_tests").run("drop_nops")["passes"]["drop_nops"]["caught_by"]
    assert len(caught_by) == 500
    assert caught_by[0].startswith("test_compiler.py::test_drops[größe [0] a::b ")


def test_changing_directory_and_clearing_the_environment_change_nothing(project):
    result = project.copy("tiny", "changes_surroundings").run()
    assert (catchers(result), verdicts(result), result["red"]) == (TINY_CATCHERS, TINY_VERDICTS, [])


def test_tests_with_a_fixed_path_or_port_do_not_run_side_by_side(project):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        project.env["PORT"] = str(free.getsockname()[1])
    result = project.copy("tiny", "fixed_resources").run("--jobs", "4")
    assert (catchers(result), verdicts(result), result["flaky"]) == (TINY_CATCHERS, TINY_VERDICTS, [])


def test_pytest_timeouts_own_limit_is_a_catch(project):
    project.copy("tiny").edit("passcov.toml", "mutants", "timeout = 30\nmutants")
    project.write(
        "test_compiler.py",
        """
        import pytest
        from compiler import optimize

        @pytest.mark.timeout(1)
        def test_loops():
            while optimize(["nop"]):
                pass
        """,
    )
    found = project.run("drop_nops", "--budget", "60s", "--", "-p", "pytest_timeout")["passes"]["drop_nops"]
    assert found["how"] == {"test_compiler.py::test_loops": "timeout"}


def test_replay_does_not_blame_the_mutant_for_a_file_that_every_run_writes(project):
    project.copy("tiny").write("notes.txt", "same")
    project.edit(
        "test_compiler.py", "def test_drops_nops():", "def test_drops_nops():\n    open('notes.txt', 'w').write('same')"
    )
    assert "FAILED" in project.commit().passcov("replay", "drop_nops", "test_compiler.py::test_drops_nops", code=1).out


def test_a_reader_that_leaves_early_changes_neither_the_exit_code_nor_the_files(project):
    project.copy("tiny")
    done = project.call("bash", "-c", "passcov gate --json gate.json | true; exit ${PIPESTATUS[0]}")
    assert (done.code, done.err) == (1, "")
    assert '"missed"' in project.read("gate.json")


def test_what_a_suite_sets_up_at_import_is_there_for_every_trial_and_is_cleaned_up(project):
    project.copy("tiny").write(
        "conftest.py",
        """
        import os, tempfile, pytest

        SCRATCH = tempfile.mkdtemp()

        def pytest_configure():
            open(f"started.{os.getpid()}", "x").close()

        def pytest_unconfigure(name=f"started.{os.getpid()}"):
            os.remove(name)

        @pytest.fixture(autouse=True)
        def scratch():
            assert os.path.isdir(SCRATCH)
        """,
    )
    result = project.run()
    assert (catchers(result), result["red"], result["flaky"]) == (TINY_CATCHERS, [], [])
    assert list(project.root.glob("started.*")) == []


def test_only_the_tests_that_wait_for_a_native_thread_get_new_processes(project):
    project.copy("tiny").write(
        "test_z_last.py",
        """
        import _thread, queue

        jobs = queue.SimpleQueue()
        _thread.start_new_thread(lambda: [done.put(1) for done in iter(jobs.get, None)], ())

        def test_uses_the_pool():
            jobs.put(done := queue.SimpleQueue())
            assert done.get()
        """,
    )
    result = project.run()
    assert (catchers(result), result["red"], result["flaky"]) == (TINY_CATCHERS, [], [])
    proofs = [line for line in project.read(".passcov/journal/trials.log").splitlines() if " proof with " in line]
    assert proofs and all("in a fork" in line for line in proofs)


def test_a_native_thread_of_an_earlier_test_costs_a_later_catch_no_second_run(project):
    project.copy("tiny").write("conftest.py", "def pytest_sessionfinish():\n    pass").write(
        "test_a_first.py",
        """
        import ctypes, pytest

        @pytest.fixture(autouse=True, scope="session")
        def pool():
            library = ctypes.CDLL(None)
            library.pthread_create(ctypes.byref(ctypes.c_ulong()), None, library.pause, None)

        def test_starts_a_pool():
            pass
        """,
    )
    assert verdicts(project.run("--first")) == TINY_VERDICTS
    journal = project.read(".passcov/journal/trials.log")
    assert "control with no mutant, in a new process" not in journal
