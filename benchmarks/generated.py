"""Writes projects of a chosen size and shape, and measures the time and memory of a run on one."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from subjects.project import Project, SubjectError

FIRST_TEST_FILE = "test_00000.py"
_TESTS_IN_A_FILE = 100
_DEEP_PASSES = 30

_PIPELINE = """\
def optimize(program, steps):
    for step in steps:
        program = step(program)
    return program
"""
_MATCHER = """\
def rewrite(node):
    return next(filter(None, (rule(node) for rule in RULES)), node)
"""


def wide(root: Path, tests: int) -> Project:
    """A project of 200 passes and many quick tests.

    Each test calls five passes, of which two fire, and it catches the first. Every tenth pass is missed.
    """
    passes = 200
    bodies = []
    for number in range(tests):
        called = [(number + 41 * step) % passes for step in range(5)]
        is_missed = called[0] % 10 == 0
        absent = -2 if is_missed else called[0]
        steps = ", ".join(f"PASSES[{index}]" for index in called)
        bodies.append(f"    assert {absent} not in optimize([{called[0]}, {called[1]}, -1], [{steps}])\n")
    return _project_of_passes(root, f"{passes} passes, {tests:,} tests", passes, bodies)


def deep(root: Path, tests: int) -> Project:
    """A project of 30 passes and slow tests. Each test calls all the passes, and fires and catches one."""
    bodies = [_slow_test_of(number % _DEEP_PASSES) for number in range(tests)]
    return _project_of_passes(root, f"{_DEEP_PASSES} passes, {tests:,} slow tests", _DEEP_PASSES, bodies)


def commit_and_add_a_pass(project: Project) -> None:
    """Commits a `deep` project, and then changes it as a pull request would: one new pass, and a test of it."""
    (project.root / ".gitignore").write_text("__pycache__\n")
    identity = ["-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid"]
    project.time("git", "init")
    project.time("git", "add", ".")
    project.time("git", *identity, "commit", "--no-gpg-sign", "--message", "Start")

    compiler = project.root / "compiler.py"
    with_new_pass = f"{_pass_source(_DEEP_PASSES)}\nPASSES = [drop_{_DEEP_PASSES}, "
    compiler.write_text(compiler.read_text().replace("PASSES = [", with_new_pass))
    with (project.root / FIRST_TEST_FILE).open("a") as tests:
        tests.write(f"\ndef test_new():\n{_slow_test_of(_DEEP_PASSES)}")


def one_test(root: Path) -> Project:
    """A project of 401 passes, and one test that runs them all twice on a large program."""
    body = "    assert 0 not in optimize(list(range(5_000)), PASSES * 2)\n"
    return _project_of_passes(root, "401 passes, one test", 401, [body])


def table_of_rules(root: Path, rules: int, tests: int) -> Project:
    """A project whose rules are lambdas, tried in turn. Test N catches rule N, and calls all those before it."""
    root.mkdir()
    items = "".join(f"    lambda node: 'folded' if node == {number} else None,\n" for number in range(rules))
    (root / "compiler.py").write_text(f"RULES = [\n{items}]\n\n{_MATCHER}")
    bodies = [f"    assert rewrite({number}) == 'folded'\n" for number in range(tests)]
    _write_tests(root, "from compiler import rewrite\n", bodies)
    return _configured(root, f"{rules:,} rules", '[[passes]]\nfind = "compiler:RULES"\nfires = "matched"\n')


def _project_of_passes(root: Path, name: str, passes: int, test_bodies: Sequence[str]) -> Project:
    """Writes a project with that many passes in a list, and a test for each body."""
    root.mkdir()
    definitions = [_pass_source(number) for number in range(passes)]
    names = ", ".join(f"drop_{number}" for number in range(passes))
    (root / "compiler.py").write_text("\n".join([*definitions, f"PASSES = [{names}]\n", _PIPELINE]))
    _write_tests(root, "from compiler import PASSES, optimize\n", test_bodies)
    return _configured(root, name, '[[passes]]\nfind = "compiler:PASSES"\n')


def _pass_source(number: int) -> str:
    """The source of a pass that removes its own number from a program, which is a list of numbers."""
    return f"def drop_{number}(program):\n    return [op for op in program if op != {number}]\n"


def _slow_test_of(number: int) -> str:
    """The body of a test that wastes some time, runs all passes, and catches the pass of this number."""
    return f"    sum(range(4_000_000))\n    assert optimize([{number}, -1], PASSES) == [-1]\n"


def _write_tests(root: Path, imports: str, bodies: Sequence[str]) -> None:
    """Writes a test function for each body, a hundred to a file."""
    for start in range(0, len(bodies), _TESTS_IN_A_FILE):
        in_file = bodies[start : start + _TESTS_IN_A_FILE]
        functions = [f"def test_{number}():\n{body}" for number, body in enumerate(in_file, start)]
        (root / f"test_{start:05}.py").write_text("\n".join([imports, *functions]))


def _configured(root: Path, name: str, configuration: str) -> Project:
    """Writes the configuration, and gives the project, which runs in the benchmark's own environment."""
    (root / "passcov.toml").write_text(configuration)
    return Project(name, root, Path(sys.executable), root / "passcov.toml")


class Cost(NamedTuple):
    """The time of a run, and its peak memory: in passcov's own process, and in that with all its children."""

    seconds: float
    own_megabytes: float
    all_megabytes: float


def cost_of_run(project: Project) -> Cost:
    """Measures `passcov run`, by looking at the resident memory of its processes ten times a second."""
    started = time.perf_counter()
    passcov = psutil.Popen([project.python, "-m", "passcov", "run"], cwd=project.root, stdout=subprocess.DEVNULL)
    own_peak = 0
    all_peak = 0
    while passcov.poll() is None:
        with suppress(psutil.Error):  # A process ended while it was being looked at.
            own = passcov.memory_info().rss
            own_peak = max(own_peak, own)
            children = sum(child.memory_info().rss for child in passcov.children(recursive=True))
            all_peak = max(all_peak, own + children)
        time.sleep(0.1)
    if passcov.returncode:
        raise SubjectError(f"`passcov run` exited with {passcov.returncode} on {project.name}")
    return Cost(time.perf_counter() - started, own_peak / 2**20, all_peak / 2**20)
