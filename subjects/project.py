"""Runs and times commands in a project that passcov is tried on."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passcov import NoAnswerError
from passcov.presets import settings_of

_LONGEST_OUTPUT = 3000


class SubjectError(Exception):
    """A subject cannot be set up or run. The message says why, and is all that the contributor needs."""


def run_command(*command: str | Path, cwd: Path, env: dict[str, str] | None = None, may_exit_with: int = 0) -> None:
    """Runs a command quietly. If it fails, raises a `SubjectError` with the end of what it printed."""
    try:
        done = subprocess.run(
            command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        )
    except FileNotFoundError as error:
        raise SubjectError(f"this needs `{error.filename}`, which is not installed") from None
    if done.returncode not in (0, may_exit_with):
        command_line = shlex.join(map(str, command))
        raise SubjectError(f"`{command_line}` exited with {done.returncode}:\n{done.stdout[-_LONGEST_OUTPUT:]}")


def read_outcomes(report: Path) -> dict[str, bool]:
    """Whether each test passed, from a file in the form of lit's `--output`. A runner that wrote none ran no test."""
    if not report.exists():
        return {}
    tests = json.loads(report.read_text(encoding="utf-8"))["tests"]
    return {test["name"]: test["code"] == "PASS" for test in tests}


@dataclass(frozen=True)
class Project:
    """A compiler with its tests, the Python that runs them, and a configuration for passcov."""

    name: str
    root: Path
    python: Path
    config: Path

    @property
    def settings(self) -> dict[str, Any]:
        """The keys of the configuration, as they are written."""
        return tomllib.loads(self.config.read_text(encoding="utf-8"))

    @property
    def uses_lit(self) -> bool:
        """Whether the configuration, or its preset, has lit run the tests."""
        settings = self.settings
        if "preset" in settings:
            settings = settings_of(settings["preset"]) | settings
        return settings.get("runner") == "lit"

    @property
    def environment(self) -> dict[str, str]:
        """The variables of a shell in which the project's virtual environment is active."""
        variables = dict(os.environ)
        variables["PATH"] = f"{self.python.parent}{os.pathsep}{variables['PATH']}"
        # Without bytecode files every start would compile the compiler, which few users put up with.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        return variables

    @contextmanager
    def configured_variables(self) -> Iterator[dict[str, str]]:
        """The configuration's `env`, for one run of the tests without passcov, whose `{tmp}` lasts for the block."""
        with tempfile.TemporaryDirectory() as folder:
            configured = self.settings.get("env", {})
            yield {name: value.replace("{tmp}", folder).replace("{job}", "0") for name, value in configured.items()}

    def plain_command(self, *tests: str) -> list[str]:
        """The command that runs these tests, or else the configured ones, one at a time and without passcov."""
        tests = tests or self.settings.get("tests", ())
        if self.uses_lit:
            return ["lit", "--workers", "1", *tests]
        command = [str(self.python), "-m", "pytest", "-q", *tests]
        has_xdist = subprocess.run([self.python, "-c", "import xdist"], capture_output=True).returncode == 0
        if has_xdist:
            command.append("-n0")
        return command

    def install(self, *arguments: str | Path) -> None:
        """Has pip install into the project's environment."""
        run_command(self.python, "-m", "pip", "install", *arguments, cwd=self.root)

    def time(self, *command: str | Path, may_exit_with: int = 0, variables: Mapping[str, str] | None = None) -> float:
        """Runs a command in the project, with these further variables, and gives its seconds. It must succeed."""
        environment = {**self.environment, **(variables or {})}
        started = time.perf_counter()
        run_command(*command, cwd=self.root, env=environment, may_exit_with=may_exit_with)
        return time.perf_counter() - started

    def time_passcov(self, command: str, *arguments: str | Path, may_exit_with: int = 0) -> float:
        """Runs a command of passcov on the project's configuration, and gives its seconds."""
        passcov = (self.python, "-m", "passcov", command, "--config", self.config)
        return self.time(*passcov, *arguments, may_exit_with=may_exit_with)

    def run_passcov(self, *arguments: str) -> TimedResult:
        """Runs `passcov run`. A result with unknown verdicts is a result too."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "result.json")
            seconds = self.time_passcov("run", "--json", file, *arguments, may_exit_with=NoAnswerError.exit_code)
            if not file.exists():
                raise SubjectError(f"`passcov run --config {self.config}` gave no result in {self.root}")
            return TimedResult(json.loads(file.read_text(encoding="utf-8")), seconds)


@dataclass(frozen=True)
class TimedResult:
    """The JSON that `passcov run` wrote, and how long the command took."""

    result: dict[str, Any]
    seconds: float
