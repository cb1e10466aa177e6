"""What the everyday commands cost on a compiler under pytest, and what they should cost."""

import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import tomli_w
from side_by_side import Command, compare, passcov_run

from subjects.project import Project, SubjectError

COMMANDS = ("first", "gate", "run", "which")

# The commands to measure on a compiler, each with the most plain runs that it should cost on two cores, or None.
_USUAL_GOALS: dict[str, float | None] = {"first": 5, "gate": 2}
_GOALS: dict[str, dict[str, float | None]] = {
    "vyper": {"first": 1.1, "gate": 0.5, "run": 1.7},
    "onnxslim": {"first": 1.3, "gate": 0.8, "run": 1.7},
    "sqlglot": {"first": 1.25, "gate": 0.25, "run": 5.5},
    "qiskit": _USUAL_GOALS | {"run": 7},
    "tinygrad": _USUAL_GOALS | {"run": None},
}


def measure_commands(project: Project, rounds: int, chosen: Sequence[str] = ()) -> None:
    """Prints the costs of the `chosen` ones of `COMMANDS`, or else of those that have goals on this project.

    The gate gets a lock of its own, outside the project.
    """
    goals = _GOALS.get(project.name, _USUAL_GOALS)
    chosen = chosen or list(goals)
    with tempfile.TemporaryDirectory() as folder:
        lock = Path(folder, "passcov.lock")
        config = Path(folder, "passcov.toml")
        config.write_text(tomli_w.dumps(project.settings | {"lock": str(lock)}), encoding="utf-8")
        project = replace(project, config=config)

        if of_all_tests := [name for name in chosen if name != "which"]:
            compare(project, _commands(project, of_all_tests, goals, lock), rounds)
        if "which" in chosen:
            _measure_which(project, lock, rounds)


def _commands(project: Project, names: Sequence[str], goals: dict[str, float | None], lock: Path) -> Iterator[Command]:
    """The commands of these names. The lock is made only when the gate's turn comes, as that takes a whole search."""
    commands = {
        "first": passcov_run(project, "run --first --mutants off", "--first", "--mutants", "off"),
        "gate": Command("gate", partial(project.time_passcov, "gate")),
        "run": passcov_run(project, "run"),
    }
    for name in names:
        if name == "gate":
            _make_lock(project, lock)
        yield replace(commands[name], goal=goals.get(name))


def _make_lock(project: Project, lock: Path) -> None:
    """Writes a lock that holds, unless that is done."""
    if not lock.exists():
        seconds = project.time_passcov("gate", "--update", "--accept", "known")
        print(f"  gate --update made the lock in {seconds:.1f} s", flush=True)


def _measure_which(project: Project, lock: Path, rounds: int) -> None:
    """Prints the cost of asking whether one test catches one pass, for the first such pair in the lock."""
    _make_lock(project, lock)
    for name, proof in tomllib.loads(lock.read_text(encoding="utf-8")).get("caught", {}).items():
        if test := proof.get("test"):
            which = partial(project.time_passcov, "which", name, "--tests", test)
            compare(project, [Command("which PASS --tests ONE_TEST", which)], rounds, [test])
            return
    raise SubjectError("no line of the lock names a single test")
