"""What passcov costs, mostly as ratios to a plain serial run of the same tests. docs/speed.md describes the parts."""

import argparse
import compileall
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import large_tree
import many_jobs
import on_generated
import on_subjects
from everyday import COMMANDS

from subjects.project import SubjectError
from subjects.subject import CHECKOUT, subject_names

# The subjects under pytest, the quickest first. The part `compilers` stands for them all.
_COMPILERS = (
    "python-minifier",
    "ppci",
    "loopy",
    "mypyc",
    "vyper",
    "onnxslim",
    "devito",
    "coremltools",
    "tinygrad",
    "qonnx",
    "cirq",
    "kirin",
    "qiskit",
    "sqlglot",
)
_DEFAULT_PARTS = ("compilers", "branches", "llvm", "mlir", "scale", "rules")  # the others run on request


def _parts(commands: Sequence[str] = ()) -> dict[str, Callable[[int], None]]:
    """The parts of the benchmark by name. Each takes the number of rounds, and prints its figures.

    `commands` are those to measure on a compiler under pytest, if not the usual ones.
    """
    subjects = {name: partial(on_subjects.measure, name, commands=commands) for name in subject_names()}
    return subjects | {
        "mlir": on_subjects.measure_mlir,
        "branches": on_subjects.measure_branches,
        "loop": on_subjects.measure_loop,
        "mutmut": on_subjects.measure_mutmut,
        "scale": on_generated.measure_scale,
        "rules": on_generated.measure_rules,
        "questions": on_generated.measure_questions,
        "jobs": lambda _rounds: many_jobs.measure(),  # Simulated time is the same in every round.
        "tree": large_tree.measure,
    }


def _parse_arguments(part_names: list[str]) -> argparse.Namespace:
    """Reads the command line. `parts` is then the parts to run, whichever way they were chosen."""
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parts = (
        f"of {', '.join(part_names)}; or `compilers`, for all those under pytest; or the path of a folder with "
        f"src/, venv/ and passcov.toml; default: {' '.join(_DEFAULT_PARTS)}"
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=parts)
    commands = "on a compiler under pytest, measure just these; default: first and gate, and on some run"
    parser.add_argument("--commands", nargs="+", default=[], choices=COMMANDS, help=commands)
    parser.add_argument("--only", nargs="+", default=[], metavar="PART", help="the same as naming the parts")
    parser.add_argument("--rounds", type=int, default=1, help="how often to repeat each timing; default: 1")
    arguments = parser.parse_args()
    named = arguments.parts + arguments.only
    arguments.parts = []
    for name in named or _DEFAULT_PARTS:
        arguments.parts += _COMPILERS if name == "compilers" else [name]
    for name in arguments.parts:
        if name not in part_names and "/" not in name:
            parser.error(f"there is no part {name}, only {', '.join(part_names)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    """Runs the chosen parts. One that fails does not keep the others from running, and makes the exit code 2."""
    arguments = _parse_arguments(list(_parts()))
    parts = _parts(arguments.commands)
    # Otherwise the first command would pay for compiling passcov, which an installed one never does.
    compileall.compile_dir(CHECKOUT / "mutation", quiet=2)
    exit_code = 0
    for name in arguments.parts:
        try:
            if name in parts:
                parts[name](arguments.rounds)
            else:
                on_subjects.measure_folder(Path(name), arguments.rounds, arguments.commands)
        except SubjectError as error:
            print(f"{name}: {error}", file=sys.stderr)
            exit_code = 2
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
