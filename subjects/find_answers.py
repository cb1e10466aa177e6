"""Finds a subject's answers anew, the slow way, and writes them to its answers.toml.

Each pass is taken out of a copy of the compiler, and all the chosen tests run in a fresh process. passcov has no part.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from .answers import Answer, passes_in, write_answers
from .project import Project, SubjectError, read_outcomes
from .subject import SUBJECTS, Subject

# One test may take as long as this many plain runs of all, and the whole run as long as this many.
_TEST_LIMIT = 3
_RUN_LIMIT = 15


def find_answers(subject: Subject, names: Sequence[str]) -> None:
    """Finds and writes the answers for these passes. A test that fails with every pass in place catches none."""
    removal = subject.removal
    with subject.set_up() as project:
        with _copy_of(project) as copy:
            started = time.perf_counter()
            control = _run_tests(copy)
            plain_seconds = time.perf_counter() - started
        green = {test for test, has_passed in control.items() if has_passed}
        print(f"{subject.name}: {len(green)} of {len(control)} tests pass, in {plain_seconds:.0f} s", flush=True)

        for name in names:
            with _copy_of(project) as copy:
                arguments = removal.remove(name, copy.root)
                answer = _answer_of(copy, arguments, green, plain_seconds)
            write_answers(subject.answers_file, {name: answer}, tests=control)
            print(f"  {name}: {'hangs' if answer.hangs else len(answer.catchers)}", flush=True)


def _answer_of(copy: Project, arguments: Sequence[str], green: set[str], plain_seconds: float) -> Answer:
    """Runs the tests on a copy that lacks a pass, and sees which of the `green` ones fail."""
    if not copy.uses_lit:
        arguments = [*arguments, f"--test-limit={_TEST_LIMIT * plain_seconds}"]
    try:
        outcomes = _run_tests(copy, arguments, limit=_RUN_LIMIT * plain_seconds)
    except subprocess.TimeoutExpired:
        return Answer(hangs=True)
    if left_out := green - outcomes.keys():
        raise SubjectError(f"{len(left_out)} tests did not run without the pass, such as {min(left_out)}")
    return Answer(frozenset(test for test in green if not outcomes[test]))


@contextmanager
def _copy_of(project: Project) -> Iterator[Project]:
    """A copy of the project to edit, so that not even a kill can leave an edit in the set-up."""
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(project.root, Path(folder, "src"), ignore=shutil.ignore_patterns(".passcov"))
        yield replace(project, root=root)


def _run_tests(copy: Project, arguments: Sequence[str] = (), limit: float | None = None) -> dict[str, bool]:
    """Runs the chosen tests in a copy of a project, and tells of each whether it passed.

    Raises `TimeoutExpired` after `limit` seconds.
    """
    report = copy.root.with_name("outcomes.json")
    if copy.uses_lit:
        reporting = [f"--output={report}"]
    else:
        shutil.copy(SUBJECTS / "record_outcomes.py", copy.root)
        reporting = ["-p", "record_outcomes", f"--outcomes={report}", "-p", "no:passcov"]
    command = copy.plain_command() + reporting + list(arguments)
    with copy.configured_variables() as configured:
        variables = copy.environment | configured
        variables["PYTHONPATH"] = str(copy.root)  # Otherwise a child process could import the unedited compiler.
        variables["PYTHONHASHSEED"] = "0"
        exit_code = _run_to_end(command, copy.root, variables, limit)
    outcomes = read_outcomes(report)
    if not outcomes:
        raise SubjectError(f"`{' '.join(command)}` exited with {exit_code}, and ran no test")
    return outcomes


def _run_to_end(command: Sequence[str], folder: Path, variables: dict[str, str], limit: float | None) -> int:
    """Runs a command, ends all that it leaves running, and gives its exit code."""
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, process_group=0) as runner:
        try:
            runner.wait(limit)
        finally:
            with suppress(ProcessLookupError):  # Nothing was left running.
                os.killpg(runner.pid, signal.SIGKILL)
    return runner.returncode


def main() -> int:
    """Finds the answers that the command line asks for."""
    parser = argparse.ArgumentParser(prog="make answers ARGS=", description=__doc__)
    parser.add_argument("name", metavar="SUBJECT")
    parser.add_argument("passes", nargs="*", metavar="PASS", help="default: all that have an answer now")
    arguments = parser.parse_args()
    try:
        subject = Subject.named(arguments.name)
        find_answers(subject, arguments.passes or passes_in(subject.answers_file))
    except SubjectError as error:
        print(f"{arguments.name}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
