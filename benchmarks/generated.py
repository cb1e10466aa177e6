"""Projects of a chosen size and shape, for the benchmark."""

from __future__ import annotations

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from subjects.subject import Subject

_TESTS_IN_A_FILE = 100


def _project(root: Path, name: str, passes: int, tests: list[str]) -> Subject:
    """Pass N removes the number N from a list."""
    root.mkdir()
    definitions = [f"def drop_{n}(program):\n    return [op for op in program if op != {n}]\n" for n in range(passes)]
    listing = f"PASSES = [{', '.join(f'drop_{n}' for n in range(passes))}]\n"
    pipeline = (
        "def optimize(program, steps):\n    for step in steps:\n        program = step(program)\n    return program\n"
    )
    (root / "compiler.py").write_text("\n".join([*definitions, listing, pipeline]))
    for start in range(0, len(tests), _TESTS_IN_A_FILE):
        bodies = tests[start : start + _TESTS_IN_A_FILE]
        functions = [f"def test_{number}():\n{body}" for number, body in enumerate(bodies)]
        (root / f"test_{start:05}.py").write_text("\n".join(["from compiler import PASSES, optimize\n", *functions]))
    (root / "passcov.toml").write_text('[[passes]]\nfind = "compiler:PASSES"\n')
    return Subject(name, root, Path(sys.executable), root / "passcov.toml")


def wide(root: Path, tests: int) -> Subject:
    """200 passes. Each test calls five, of which two fire, and it catches one. Every tenth pass is missed."""
    bodies = []
    for number in range(tests):
        called = [(number + 41 * step) % 200 for step in range(5)]
        checked = called[0] if called[0] % 10 else -2
        steps = ", ".join(f"PASSES[{n}]" for n in called)
        bodies.append(f"    assert {checked} not in optimize([{called[0]}, {called[1]}, -1], [{steps}])\n")
    return _project(root, f"200 passes, {tests:,} tests", 200, bodies)


def deep(root: Path) -> Subject:
    """30 passes, and 300 slow tests that call them all. Each pass fires in ten."""
    work = "    sum(range(4_000_000))\n"
    bodies = [f"{work}    assert optimize([{number % 30}, -1], PASSES) == [-1]\n" for number in range(300)]
    return _project(root, "30 passes, 300 slow tests", 30, bodies)


def before_a_change(root: Path) -> Subject:
    """30 passes, and 1,000 slow tests that call them all."""
    work = "    sum(range(4_000_000))\n"
    bodies = [f"{work}    assert optimize([{number % 30}, -1], PASSES) == [-1]\n" for number in range(1000)]
    return _project(root, "30 passes, 1,000 slow tests, and a change", 30, bodies)


def change(subject: Subject) -> None:
    """Commits the project, and then adds a pass and a test."""
    identity = "-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid"
    (subject.root / ".gitignore").write_text("__pycache__\n")
    for words in ("init",), ("add", "."), (*identity, "commit", "--no-gpg-sign", "--message", "Start"):
        subject.seconds_for_command("git", *words)
    compiler, tests = subject.root / "compiler.py", subject.root / "test_00000.py"
    added = "def drop_30(program):\n    return [op for op in program if op != 30]\n\nPASSES = [drop_30, "
    compiler.write_text(compiler.read_text().replace("PASSES = [", added))
    test = "\ndef test_new():\n    sum(range(4_000_000))\n    assert optimize([30, -1], PASSES) == [-1]\n"
    tests.write_text(tests.read_text() + test)


def one_test(root: Path) -> Subject:
    """401 passes, and a test that runs them all on a large program."""
    body = "    assert 0 not in optimize(list(range(5_000)), PASSES * 2)\n"
    return _project(root, "401 passes, one test", 401, [body])


def rules(root: Path, size: int, tests: int) -> Subject:
    """A table of lambdas, tried in turn until one matches. Test N catches rule N, and calls all those before it."""
    root.mkdir()
    items = "".join(f"    lambda node: 'folded' if node == {n} else None,\n" for n in range(size))
    matcher = "def rewrite(node):\n    return next(filter(None, (rule(node) for rule in RULES)), node)\n"
    (root / "compiler.py").write_text(f"RULES = [\n{items}]\n\n{matcher}")
    for start in range(0, tests, _TESTS_IN_A_FILE):
        numbers = range(start, start + _TESTS_IN_A_FILE)
        functions = [f"def test_{n}():\n    assert rewrite({n}) == 'folded'\n" for n in numbers]
        (root / f"test_{start:05}.py").write_text("\n".join(["from compiler import rewrite\n", *functions]))
    (root / "passcov.toml").write_text('[[passes]]\nfind = "compiler:RULES"\nfires = "matched"\n')
    return Subject(f"{size:,} rules", root, Path(sys.executable), root / "passcov.toml")


def cost_of_run(subject: Subject) -> tuple[float, float, float]:
    """Its seconds, and its peak megabytes: in passcov's own process, and with all its children."""
    started = time.perf_counter()
    process = psutil.Popen([subject.python, "-m", "passcov", "run"], cwd=subject.root, stdout=subprocess.DEVNULL)
    own = tree = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            tree = max(tree, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{subject.name}: passcov ended with {process.returncode}")
    return time.perf_counter() - started, own / 2**20, tree / 2**20
