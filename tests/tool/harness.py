"""Runs the real command line on a small project."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

PROJECTS = Path(__file__).parent / "projects"
REPOSITORY = Path(__file__).parents[2]
PASSCOV = [sys.executable, "-m", "passcov"]

# What a surrounding pytest or CI job sets, and a user's shell would not.
_OUTER_VARIABLES = ("PYTEST_", "GITHUB_", "COV_CORE_", "FORCE_COLOR", "PYTHONDONTWRITEBYTECODE")


@dataclass
class Done:
    code: int
    out: str
    err: str


class Project:
    def __init__(self, root):
        self.root = root
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(_OUTER_VARIABLES)}
        # The plugins that passcov's own development installs would slow every start; a test asks for its own.
        self.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "passcov.plugin"}
        self.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), self.env["PATH"]])

    def copy(self, *names):
        """Lays these folders of `projects/` over each other."""
        for name in names:
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(PROJECTS / name, self.root, dirs_exist_ok=True, ignore=ignore, copy_function=shutil.copy)
        return self

    def write(self, name, text):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return self

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")
        shutil.rmtree((self.root / name).parent / "__pycache__", ignore_errors=True)
        return self

    def call(self, *command):
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True, timeout=280)
        return Done(done.returncode, done.stdout, done.stderr)

    def passcov(self, *arguments, code=0):
        done = self.call(*PASSCOV, *arguments)
        assert done.code == code, f"exit {done.code}\n{done.out}\n{done.err}"
        return done

    def pytest(self, *arguments):
        return self.call(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments)

    def run(self, *arguments, code=0):
        """The JSON of `passcov run`."""
        file = self.root.parent / "result.json"
        self.passcov("run", "--json", str(file), *arguments, code=code)
        return json.loads(file.read_text())

    def commit(self):
        identity = ["-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid"]
        for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start", "--no-gpg-sign"]):
            assert self.call("git", *words).code == 0
        return self


def wait_for(find):
    """What `find` gives once it gives something."""
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def verdicts(result):
    """Of every pass and every other mutant."""
    entries = [entry for found in result["passes"].values() for entry in (found, *found["mutants"])]
    return {entry["name"]: entry["verdict"] for entry in entries}


def catchers(result):
    """Each pass's catchers, without their file."""
    return {name: short(found["caught_by"]) for name, found in result["passes"].items()}


def short(tests):
    return sorted(test.partition("::")[2] or test for test in tests)


# What the project `tiny` gives, and must go on giving whatever is laid over it.
TINY_CATCHERS = {"drop_nops": ["test_drops_nops"], "fuse_incs": []}
TINY_VERDICTS = {"drop_nops": "caught", "fuse_incs": "missed"}
