"""Annotations and the step summary, under GitHub Actions."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from ..model.config import relative
from ..support.errors import UsageError
from ..support.text import printable
from .checks import Check, Checklist, place

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})
# GitHub obeys a line that starts with `::`, and `##[` anywhere in one.
_START_OF_COMMAND = re.compile(r"^([ \t]*):(?=:)|#(?=#\[)", re.MULTILINE)


def annotation_lines(checklist: Checklist) -> Iterator[str]:
    """The lines to print so that GitHub shows each problem beside its code.

    The worst come first, as GitHub shows only the first few. Only the gate fails a job, so only it gives errors.
    """
    level = "error" if checklist.is_gate else "warning"
    yield from (_annotation(level, check) for check in checklist.problems())
    yield from (_annotation("warning", check) for check in checklist.setbacks())


def _annotation(level: str, check: Check) -> str:
    """The workflow command that shows a check at its line, as an "error" or a "warning"."""
    file, line = place(check.where)
    properties = {"file": _from_workspace(file), "line": line, "title": f"{check.name}: {check.label}"}
    written = [f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items() if value]
    message = "\n".join(map(printable, [f"{check.name} {check.message}", *check.diff]))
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
