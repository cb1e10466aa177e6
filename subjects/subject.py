"""A real compiler, unpacked with an environment of its own and this checkout's passcov in it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passcov.presets import settings_of
from passcov.support.errors import Exit

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Subject:
    name: str
    root: Path
    python: Path
    config: Path

    @staticmethod
    def set_up(folder: Path, name: str) -> Subject:
        home = Path(subprocess.check_output([folder / "setup", name], text=True).splitlines()[-1])
        subject = Subject(name, home / "src", home / "venv/bin/python", folder.resolve() / f"{name}.toml")
        subject.install("--editable", str(CHECKOUT))
        return subject

    def install(self, *arguments: str) -> None:
        subprocess.run([self.python, "-m", "pip", "install", "--quiet", *arguments], check=True, stdout=sys.stderr)

    @property
    def settings(self) -> dict[str, Any]:
        return tomllib.loads(self.config.read_text(encoding="utf-8"))

    @property
    def runner(self) -> str:
        settings = self.settings
        from_preset = settings_of(settings["preset"]) if "preset" in settings else {}
        return str((from_preset | settings).get("runner", "pytest"))

    @property
    def answers(self) -> dict[str, list[str]]:
        """The known catchers of each pass."""
        return dict(json.loads(self.config.with_suffix(".expected.json").read_text(encoding="utf-8")))

    @property
    def chosen_passes(self) -> list[str]:
        """Where a preset finds them, only some have known answers. Otherwise none need be named."""
        return [] if "passes" in self.settings else list(self.answers)

    def seconds_for(self, module: str, *arguments: str | Path, may_end_with: int = 0) -> float:
        return self.seconds_for_command(self.python, "-m", module, *arguments, may_end_with=may_end_with)

    def seconds_for_command(self, *command: str | Path, may_end_with: int = 0) -> float:
        """Runs it in the subject's environment, where it must succeed."""
        # Without bytecode files every start would compile the subject, which few users put up with.
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        variables["PATH"] = os.pathsep.join([str(self.python.parent), variables["PATH"]])
        started = time.perf_counter()
        done = subprocess.run(command, cwd=self.root, env=variables, capture_output=True, text=True)
        if done.returncode not in (0, may_end_with):
            sys.exit(f"{self.name}: {command} ended with {done.returncode}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return time.perf_counter() - started

    def run(self, *options: str) -> tuple[dict[str, Any], float]:
        """The JSON of `passcov run`, and its seconds."""
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "result.json")
            arguments = "run", "--config", self.config, "--json", result, *options
            seconds = self.seconds_for("passcov", *arguments, may_end_with=Exit.NO_ANSWER)  # some pass is unknown
            return json.loads(result.read_text(encoding="utf-8")), seconds


def names_with_answers(folder: Path) -> list[str]:
    return sorted(file.name.removesuffix(".expected.json") for file in folder.glob("*.expected.json"))
