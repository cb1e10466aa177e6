"""After any command the project is as it was, whatever its tests do to it under a mutant."""

import json
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from file_states import add_submodule, displaced, state_of
from harness import PASSCOV, TINY_CATCHERS, catchers, wait_for

slow = pytest.mark.slow

FILES = ["top.txt", ".hidden", "data/a", "data/deep/b", "sub/c", "built/d"]
# Each is a statement of a test, which may run after any other.
HARMS = [
    "Path({file!r}).write_text('spoilt')",
    "Path({file!r}).write_text(str(time.time_ns()))",
    "print('more', file=open({file!r}, 'a'), flush=True)",
    "os.remove({file!r})",
    "os.replace({file!r}, {other!r})",
    "os.rename({file!r}, {file!r} + '.moved')",
    "os.chmod({file!r}, 0o700)",
    "shutil.rmtree('data/deep')",
    "os.makedirs('new/folder'); Path('new/folder/file').touch()",
    "Path(f'dump.{{os.getpid()}}').touch()",
    "os.remove({file!r}); os.symlink('compiler.py', {file!r} + '.link')",
    "os.system('echo native > {file}; mv {other} elsewhere')",
]
HARMFUL_TEST = """
import os, shutil, time
from contextlib import suppress
from pathlib import Path

from compiler import optimize


def test_a_finds_the_files_whole():
    optimize(["nop", "inc", "inc"])
    assert [Path(name).read_text() for name in {files!r}] == {files!r}


def test_b_harms_them():
    if optimize(["nop", "inc", "inc"]) != ["add2"]:
{harms}
        if hold := os.environ.get("HOLD"):
            Path(hold).touch()
            time.sleep(200)
"""
COMMANDS = [
    ["run", "--jobs", "3"],
    ["run", "--exhaustive"],
    ["gate", "--update", "--accept", "known"],
    ["which", "drop_nops"],
    ["explain", "fuse_incs"],
    ["audit", "drop_nops"],
    ["replay", "fuse_incs", "test_harm.py::test_b_harms_them"],
    ["suggest", "fuse_incs"],
]


def generate(project, chance):
    """Fills the project with a test that does three random harms under a mutant.

    Its files are tracked, untracked, ignored or in a submodule, or else it is outside git.
    """
    statements = [
        harm.format(file=chance.choice(FILES), other=chance.choice(FILES)) for harm in chance.sample(HARMS, 3)
    ]
    harms = "\n".join(f"        with suppress(OSError):\n            {statement}" for statement in statements)
    project.copy("tiny").write("test_harm.py", HARMFUL_TEST.format(files=FILES, harms=harms))
    for name in FILES:
        project.write(name, name)
    if chance.random() < 0.7:
        project.write(".gitignore", "built\n__pycache__")
        add_submodule(project, "sub")
        project.call("git", "rm", "-q", "--cached", "top.txt")


def start_and_hold(project, *words):
    """Starts a command, and gives its process once a test has done its harm under a mutant and is waiting."""
    hold = project.root.parent / "hold"
    process = subprocess.Popen(
        [*PASSCOV, *words],
        cwd=project.root,
        env={**project.env, "HOLD": str(hold)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    )
    wait_for(hold.exists)
    return process


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=slow) for seed in range(2, 2 * len(COMMANDS)))])
def test_every_file_is_as_it_was_after_a_command_that_ends_or_is_killed(project, seed):
    chance, command = random.Random(seed), COMMANDS[seed // 2]
    generate(project, chance)
    before = state_of(project.root)
    if seed % 2:
        process = start_and_hold(project, *command)
        assert state_of(project.root) != before
        process.send_signal(signal.SIGKILL if seed % 4 == 1 else chance.choice([signal.SIGTERM, signal.SIGINT]))
        process.wait()
        project.passcov("diff", "drop_nops")
    elif command[0] == "run":
        result = project.run(*command[1:])
        assert (catchers(result), result["flaky"], result["red"]) == (TINY_CATCHERS, [], [])
    else:
        project.passcov(*command)
    after = state_of(project.root)
    after.pop("passcov.lock", None)
    assert after == before


@slow
def test_shards_in_one_checkout_do_not_harm_each_other(project):
    generate(project, random.Random(0))
    before = state_of(project.root)
    with ThreadPoolExecutor() as threads:
        shards = [("run", "--shard", f"{number}/2", "--json", f"{number}.json") for number in (1, 2)]
        said = list(threads.map(lambda words: project.passcov(*words).err, shards))
    assert "left as it is" not in "".join(said)
    project.passcov("merge", "1.json", "2.json", "--json", "../result.json")
    assert catchers(json.loads(project.read("../result.json"))) == TINY_CATCHERS
    assert {name: state for name, state in state_of(project.root).items() if not name.endswith(".json")} == before


WAITS_FOR_AN_EDIT = """
import pathlib, time
from compiler import optimize

def test_waits():
    waits, edited = pathlib.Path("../waits"), pathlib.Path("../edited")
    if optimize(pathlib.Path("words.txt").read_text().split()) != ["add2"]:
        waits.touch()
        while not edited.exists():
            time.sleep(0.02)
"""


@slow
@pytest.mark.parametrize(("name", "code"), [("notes.txt", 0), ("new.py", 0), ("compiler.py", 3), ("words.txt", 3)])
def test_an_edit_during_a_trial_stays_and_stops_the_run_only_if_tests_read_it(project, name, code):
    project.copy("tiny").write("test_waits.py", WAITS_FOR_AN_EDIT).write("words.txt", "inc inc").write("notes.txt", "")
    with ThreadPoolExecutor() as threads:
        # With one job, no control runs meanwhile. A new file or line that no test reads would pass for its output.
        run = threads.submit(project.commit().passcov, "run", "--jobs", "1", code=code)
        wait_for((project.root.parent / "waits").exists)
        with (project.root / name).open("a") as file:
            file.write("\n\n")
        edited = state_of(project.root)
        project.write("../edited", "")
    assert name in run.result().err
    assert state_of(project.root) == edited


@slow
def test_what_passcovs_own_import_writes_is_put_back(project):
    project.copy("tiny").write("results.txt", "measured").edit("passcov.toml", "compiler:PASSES", "script:PASSES")
    project.write("script.py", "from compiler import PASSES\nwith open('results.txt', 'w') as file: file.write('lost')")
    assert "results.txt" in project.passcov("list").err
    assert (project.read("results.txt"), displaced(project.root)) == ("measured", {"lost"})


PRUNES_UNUSED = """
import os

ran = []

def pytest_runtest_call(item):
    ran.append(item)

def pytest_sessionfinish(session):
    if len(ran) < session.testscollected and os.path.exists("golden.txt"):
        os.remove("golden.txt")
"""


@slow
@pytest.mark.parametrize(("command", "isolation"), [("list", "auto"), ("run", "auto"), ("run", "process")])
def test_the_end_of_a_session_in_which_not_all_tests_ran_deletes_nothing(project, command, isolation):
    project.copy("tiny").write("golden.txt", "kept").write("conftest.py", PRUNES_UNUSED)
    project.edit("passcov.toml", "mutants", f'isolation = "{isolation}"\nmutants').passcov(command)
    assert project.read("golden.txt") == "kept"


SAVES_ITS_OUTPUT = """
from pathlib import Path
from compiler import optimize

def test_saves():
    Path("out.txt").write_text(" ".join(optimize(["nop", "inc", "inc"])))
    assert Path("out.txt").read_text()
"""


@slow
def test_a_file_that_every_run_saves_repeats_no_trial_and_keeps_no_mutants_output(project):
    project.copy("tiny").write("test_saves.py", SAVES_ITS_OUTPUT).write("out.txt", "add2")
    assert catchers(project.run()) == TINY_CATCHERS
    assert "repeated alone" not in project.read(".passcov/journal/trials.log")
    assert project.read("out.txt") == "add2"
