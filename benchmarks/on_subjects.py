"""What passcov costs on the real compilers of `subjects/`, and what the alternatives to it cost there."""

import shutil
import tempfile
import tomllib
from dataclasses import replace
from functools import partial
from pathlib import Path

import tomli_w
from side_by_side import Command, compare, passcov_run

from subjects.project import Project, SubjectError
from subjects.subject import Subject

_MUTMUT = "mutmut==3.10.0"


def measure(name: str, rounds: int) -> None:
    """Prints the costs on one subject: of `run`, and under pytest also of `run --first`, `gate` and `which`."""
    subject = Subject.named(name)
    with subject.set_up() as project:
        if chosen := subject.chosen_passes:
            on_chosen = passcov_run(project, f"run, on {len(chosen)} passes", *chosen)
            compare(project, [on_chosen, passcov_run(project, "run, on all")], rounds)
        elif project.uses_lit:
            compare(project, [passcov_run(project, "run")], rounds)
        else:
            _measure_commands(project, rounds)


def _measure_commands(project: Project, rounds: int) -> None:
    """Prints the costs of the everyday commands. The gate gets a lock that holds, outside the project."""
    with tempfile.TemporaryDirectory() as folder:
        lock = Path(folder, "passcov.lock")
        config = Path(folder, "passcov.toml")
        config.write_text(tomli_w.dumps(project.settings | {"lock": str(lock)}), encoding="utf-8")
        project = replace(project, config=config)
        project.time_passcov("gate", "--update", "--accept", "known")

        commands = [
            passcov_run(project, "run"),
            passcov_run(project, "run --first", "--first"),
            Command("gate", partial(project.time_passcov, "gate")),
        ]
        compare(project, commands, rounds)
        _measure_which(project, lock, rounds)


def _measure_which(project: Project, lock: Path, rounds: int) -> None:
    """Prints the cost of asking whether one test catches one pass, for the first such pair in the lock."""
    for name, proof in tomllib.loads(lock.read_text(encoding="utf-8"))["caught"].items():
        if test := proof.get("test"):
            which = partial(project.time_passcov, "which", name, "--tests", test)
            compare(project, [Command("which PASS --tests ONE_TEST", which)], rounds, [test])
            return
    raise SubjectError("no line of the lock names a single test")


def measure_mlir(rounds: int) -> None:
    """Prints the cost on MLIR of the passes that have known answers, and of one catcher for every pass and pattern."""
    subject = Subject.named("mlir")
    passes = [name for name in subject.chosen_passes if not name.startswith("pattern:")]
    with subject.set_up() as project:
        project.time_passcov("list")  # This builds the plugin for the patterns, which later runs find in the cache.
        commands = [
            passcov_run(project, f"run, on {len(passes)} passes", *passes),
            passcov_run(project, "run --first, on all", "--first"),
        ]
        compare(project, commands, rounds)


def measure_branches(rounds: int) -> None:
    """Prints the cost on vyper of judging every branch of every pass."""
    with Subject.named("vyper").set_up() as project:
        commands = [
            passcov_run(project, "run --mutants branch", "--mutants", "branch"),
            passcov_run(project, "run --mutants branch --first", "--mutants", "branch", "--first"),
        ]
        compare(project, commands, rounds)


def measure_loop(rounds: int) -> None:
    """Prints the cost on vyper of the loop that a person would write: one fresh run of all tests for each pass."""
    with Subject.named("vyper").set_up() as project:
        loop = passcov_run(project, "run --exhaustive --jobs 1", "--exhaustive", "--jobs", "1")
        compare(project, [replace(loop, jobs=1)], rounds)


def measure_mutmut(rounds: int) -> None:
    """Prints the cost of a general mutation tester on the files of vyper's passes."""
    with Subject.named("vyper").set_up() as project, tempfile.TemporaryDirectory() as folder:
        project.install(_MUTMUT)
        # mutmut needs its settings in the project, and works inside it.
        copy = replace(project, root=shutil.copytree(project.root, Path(folder, "src")))
        settings = {
            "paths_to_mutate": ["vyper/venom/passes"],
            "also_copy": ["vyper"],
            "pytest_add_cli_args": ["-n0"],
            "pytest_add_cli_args_test_selection": project.settings["tests"],
        }
        with (copy.root / "pyproject.toml").open("a", encoding="utf-8") as file:
            file.write("\n" + tomli_w.dumps({"tool": {"mutmut": settings}}))
        compare(copy, [Command("mutmut run", partial(_time_mutmut, copy))], rounds)


def _time_mutmut(project: Project) -> float:
    """The seconds of a whole run of mutmut, which would otherwise reuse the results in its folder `mutants`."""
    shutil.rmtree(project.root / "mutants", ignore_errors=True)
    return project.time(project.python, "-m", "mutmut", "run")
