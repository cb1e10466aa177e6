"""What passcov costs, mostly as ratios to a plain serial run of the same tests. docs/speed.md describes the parts."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

import large_tree
import many_jobs
import on_generated
import on_subjects

from subjects.project import SubjectError
from subjects.subject import subject_names

# Together these take about half an hour on two cores. The others run on request.
_DEFAULT_PARTS = ("vyper", "branches", "onnxslim", "tinygrad", "llvm", "mlir", "scale", "rules")


def _parts() -> dict[str, Callable[[int], None]]:
    """The parts of the benchmark by name. Each takes the number of rounds, and prints its figures."""
    subjects = {name: partial(on_subjects.measure, name) for name in subject_names()}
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
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(part_names)}; default: {' '.join(_DEFAULT_PARTS)}"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="PART", help="the same as naming the parts")
    parser.add_argument("--rounds", type=int, default=1, help="how often to repeat each timing; default: 1")
    arguments = parser.parse_args()
    named = arguments.parts + arguments.only
    arguments.parts = named or _DEFAULT_PARTS
    for name in arguments.parts:
        if name not in part_names:
            parser.error(f"there is no part {name}, only {', '.join(part_names)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    """Runs the chosen parts. One that fails does not keep the others from running, and makes the exit code 2."""
    parts = _parts()
    arguments = _parse_arguments(list(parts))
    exit_code = 0
    for name in arguments.parts:
        try:
            parts[name](arguments.rounds)
        except SubjectError as error:
            print(f"{name}: {error}", file=sys.stderr)
            exit_code = 2
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
