"""Runs passcov on real compilers, and compares its catchers with those found by taking each pass out.

Exits with 1 if they differ, and otherwise with 2 if a subject cannot be set up or run.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from .answers import Answer, read_answers
from .project import SubjectError
from .subject import Subject, names_with_answers

PassJson = Mapping[str, Any]


def differences_by_name(passes: Mapping[str, PassJson], answers: Mapping[str, Answer]) -> Iterator[str]:
    """Says where the passes of a result differ from answers that go by their names, or by ids as rules have."""
    passes = {found["id"] if found.get("id") in answers else name: found for name, found in passes.items()}
    for name in sorted(passes.keys() - answers.keys()):
        yield f"{name}: has no known answer"
    for name, answer in answers.items():
        for difference in _differences(passes.get(name), answer, required=answer.catchers):
            yield f"{name}: {difference}"


def differences_by_lines(passes: Mapping[str, PassJson], answers: Mapping[str, Answer]) -> Iterator[str]:
    """Says where the rules of a result differ from answers that go by `FILE:FIRST-LAST`.

    Rules that a loop makes have no answer. And since the results of rules are cached, passcov need not list a test
    that only reads the cache, so only the catchers in which the rule fires are required.
    """
    rules_by_place = {rule["where"]: rule for rule in passes.values()}
    for lines, answer in answers.items():
        place, _, _last_line = lines.rpartition("-")
        rule = rules_by_place.get(place)
        fired_in = rule["fired_in"] if rule else None
        required = answer.catchers.intersection(fired_in or ())
        for difference in _differences(rule, answer, required):
            yield f"{lines}: {difference}"


def _differences(found: PassJson | None, answer: Answer, required: frozenset[str]) -> Iterator[str]:
    """Says where one pass of a result differs from its answer. `required` are the catchers that it must list."""
    if found is None:
        yield "not found"
        return
    verdict = found["verdict"]
    if verdict == "unknown" or (verdict == "caught") != answer.is_caught:
        yield f"{verdict}, but known to be {'caught' if answer.is_caught else 'uncaught'}"
        return
    if answer.hangs:
        return
    listed = set(found["caught_by"])
    for test in sorted(required - listed):
        yield f"overlooked {test}"
    for test in sorted(listed - answer.catchers):
        yield f"falsely caught by {test}"


def check(subject: Subject, is_busy: bool) -> bool:
    """Runs passcov on the subject, prints the differences, and tells whether there are none."""
    compare = differences_by_lines if subject.removal.names_lines else differences_by_name
    load = _busy_cores() if is_busy else nullcontext()
    with subject.set_up() as project, load:
        run = project.run_passcov(*subject.chosen_passes)
    answers = read_answers(subject.answers_file, run.result["tests"])
    differences = list(compare(run.result["passes"], answers))

    catches = sum(len(answer.catchers) for answer in answers.values())
    print(f"{subject.name}: {len(answers)} passes, {catches} catches, {len(differences)} differences,", end=" ")
    print(f"{run.seconds:.0f} s", *differences, sep="\n  ", flush=True)
    return not differences


@contextmanager
def _busy_cores() -> Iterator[None]:
    """Keeps every core busy during the block, to show whether a verdict depends on the machine's load."""
    with ExitStack() as spinners:
        for _ in range(os.cpu_count() or 1):
            spinner = spinners.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            spinners.callback(spinner.kill)
        yield


def main() -> int:
    """Checks each subject that the command line names. One that cannot run does not keep the others from it."""
    parser = argparse.ArgumentParser(prog="make subjects ARGS=", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUBJECT", help="default: all that have known answers")
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    parser.add_argument("--set-up", action="store_true", help="only set them up, and print their folders")
    arguments = parser.parse_args()
    has_differences = False
    has_errors = False
    for name in arguments.names or names_with_answers():
        try:
            subject = Subject.named(name)
            if arguments.set_up:
                with subject.set_up():
                    print(subject.home)
            elif not check(subject, arguments.busy):
                has_differences = True
        except SubjectError as error:
            print(f"{name}: {error}", file=sys.stderr)
            has_errors = True
    if has_differences:
        return 1
    return 2 if has_errors else 0


if __name__ == "__main__":
    sys.exit(main())
