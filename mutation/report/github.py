"""Annotations and the step summary, under GitHub Actions."""

import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

from ..model.config import relative
from ..model.enums import Verdict
from ..model.result import Result
from ..support.errors import UsageError
from ..support.text import count, printable
from .checks import Check, Checklist, checklist_of_result, place
from .inside import InsideMutant, details, inside_mutants, problems_by_importance

# GitHub's limits: the annotations of each level that one step can show, and the length of one's message.
_MOST_SHOWN = 10
_MOST_CHARACTERS = 4096
_MOST_IR_LINES = 16

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})
# GitHub obeys a line that starts with `::`, and `##[` anywhere in one.
_START_OF_COMMAND = re.compile(r"^([ \t]*):(?=:)|#(?=#\[)", re.MULTILINE)


def is_on_github() -> bool:
    """Whether this is a step of a GitHub Actions workflow."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def annotate(result: Result, mutants: Collection[str]) -> None:
    """Under GitHub Actions, prints what shows each gap among these mutants beside its code. It fails no job."""
    if not is_on_github():
        return
    checklist = checklist_of_result(result)
    checks = tuple(check for check in checklist.checks if check.name in mutants)
    for text in annotation_lines(replace(checklist, checks=checks)):
        print(text)


def annotation_lines(checklist: Checklist) -> Iterator[str]:
    """The lines to print so that GitHub shows each problem beside its code.

    GitHub shows only the first few of each level. So the most important come first, and the gaps inside a pass that
    are on one line share an annotation.
    """
    inside = inside_mutants(checklist.result)
    together: dict[tuple[bool, str], list[Check]] = defaultdict(list)
    for check in problems_by_importance(checklist):
        is_inside = check.name in inside
        together[is_inside, check.where if is_inside else check.name].append(check)
    annotations = [(_level(checklist, inside.get(checks[0].name)), checks) for checks in together.values()]
    annotations += [("warning", [check]) for check in checklist.setbacks()]
    for level, checks in annotations:
        yield _annotation(level, checks, inside)
    for level, number in Counter(level for level, _ in annotations).items():
        if number > _MOST_SHOWN:
            yield f"GitHub shows only the first {_MOST_SHOWN} of these {count(number, level)} beside the code."


def _level(checklist: Checklist, inside: InsideMutant | None) -> str:
    """The level of a problem's annotation. Only the gate fails a job, so only it gives errors.

    A gap inside a pass that is not `missed` is a notice, and so takes the place of no warning.
    """
    if checklist.is_gate:
        return "error"
    return "notice" if inside and inside.mutant.verdict is not Verdict.MISSED else "warning"


def _annotation(level: str, checks: Sequence[Check], inside: Mapping[str, InsideMutant]) -> str:
    """The workflow command that shows these checks at the line that they share."""
    first = checks[0]
    file, line = place(first.where)
    others = f", and {len(checks) - 1:,} more" if checks[1:] else ""
    properties = {"file": _from_workspace(file), "line": line, "title": f"{first.name}: {first.label}{others}"}
    written = [f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items() if value]
    paragraphs = []
    for check in checks:
        lines = [f"{check.name} {check.message}", *details(check, inside.get(check.name), _MOST_IR_LINES)]
        paragraphs.append("\n".join(map(printable, lines)))
    message = "\n\n".join(paragraphs)
    if len(message) > _MOST_CHARACTERS:
        message = f"{message[: _MOST_CHARACTERS - 3]}..."
    return f"::{level} {','.join(written)}::{message.translate(_IN_MESSAGE)}"


def _from_workspace(file: str) -> str:
    """A project's file as GitHub names it: from the repository's top, which may lie above the project."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    project = Path.cwd().resolve()
    if not file or not project.is_relative_to(workspace):
        return file
    return relative(str(project / file), workspace)


def add_to_summary(text: str) -> None:
    """Appends Markdown to the summary of the workflow's step, if there is one."""
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(file, "a", encoding="utf-8") as summary:
                summary.write(f"\n{text}")
        except OSError as error:
            raise UsageError(f"cannot write the step summary {file}: {error.strerror}") from None


@contextmanager
def plain_log() -> Iterator[None]:
    """Holds back what is printed inside, and then prints it with anything escaped that GitHub Actions would obey.

    GitHub takes a line such as `::error::...` in a log for a command, and a test's name could hold one.
    """
    log = io.StringIO()
    try:
        with redirect_stdout(log):
            yield
    finally:
        print(_START_OF_COMMAND.sub(_escaped, log.getvalue()), end="")


def _escaped(start_of_command: re.Match[str]) -> str:
    """Defuses a match of `_START_OF_COMMAND`, by writing its `:` as `\\x3a` or its `#` as `\\x23`."""
    indent, sign = start_of_command[0][:-1], start_of_command[0][-1]
    return f"{indent}\\x{ord(sign):x}"
