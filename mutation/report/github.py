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
# The runner obeys a line that starts with `::`, and `##[` anywhere in one.
_START_OF_COMMAND = re.compile(r"^([ \t]*):(?=:)|#(?=#\[)", re.MULTILINE)


def annotation_lines(checklist: Checklist) -> Iterator[str]:
    """The worst first, as GitHub shows only the first few. Only the gate fails a job, so only it gives errors."""
    level = "error" if checklist.is_gate else "warning"
    return (_annotation(level, check) for check in checklist.problems())


def _annotation(level: str, check: Check) -> str:
    file, line = place(check.where)
    properties = {"file": _from_workspace(file), "line": line, "title": f"{check.name}: {check.label}"}
    listed = ",".join(
        f"{k}={printable(str(value)).translate(_IN_PROPERTY)}" for k, value in properties.items() if value
    )
    message = "\n".join(map(printable, [f"{check.name} {check.message}", *check.diff]))
    return f"::{level} {listed}::{message.translate(_IN_MESSAGE)}"


def _from_workspace(file: str) -> str:
    """GitHub wants paths from the repository's top, and the project may be in a folder below that."""
    workspace, project = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve(), Path.cwd().resolve()
    return relative(str(project / file), workspace) if file and project.is_relative_to(workspace) else file


def add_to_summary(text: str) -> None:
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(file, "a", encoding="utf-8") as summary:
                summary.write(f"\n{text}")
        except OSError as error:
            raise UsageError(f"cannot write the step summary {file}: {error.strerror}") from None


@contextmanager
def plain_log() -> Iterator[None]:
    """No name that is printed inside this can pass for a command to the runner."""
    log = io.StringIO()
    try:
        with redirect_stdout(log):
            yield
    finally:
        print(_START_OF_COMMAND.sub(lambda found: f"{found[1] or ''}\\x{ord(found[0][-1]):x}", log.getvalue()), end="")
