"""What passcov costs on the real compilers of `subjects/`, and what the alternatives to it cost there."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import tomli_w
from everyday import measure_commands
from side_by_side import Command, compare, passcov_run

from subjects.project import Project, SubjectError
from subjects.subject import CHECKOUT, Subject

_MUTMUT = "mutmut==3.10.0"


def measure(name: str, rounds: int, commands: Sequence[str] = ()) -> None:
    """Prints the costs on one subject: under lit that of `run`, and under pytest those of the everyday `commands`."""
    subject = Subject.named(name)
    with subject.set_up() as project:
        if chosen := subject.chosen_passes:
            on_chosen = passcov_run(project, f"run, on {len(chosen)} passes", *chosen)
            compare(project, [on_chosen, passcov_run(project, "run, on all")], rounds)
        elif project.uses_lit:
            compare(project, [passcov_run(project, "run")], rounds)
        else:
            measure_commands(project, rounds, commands)


def measure_folder(folder: Path, rounds: int, commands: Sequence[str] = ()) -> None:
    """Prints the everyday costs on a compiler set up by hand, with `src`, `venv` and `passcov.toml` in a folder.

    Its environment is first pointed at the passcov of this checkout.
    """
    folder = folder.resolve()
    project = Project(folder.name, folder / "src", folder / "venv/bin/python", folder / "passcov.toml")
    for needed in (project.root, project.python, project.config):
        if not needed.exists():
            raise SubjectError(f"there is no {needed}")
    project.install("--editable", CHECKOUT)
    measure_commands(project, rounds, commands)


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
