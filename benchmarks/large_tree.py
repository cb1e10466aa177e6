"""What guarding the project's files costs on a large tree, on large files, and for each trial."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import generated

from passcov.processes.guard.guard import StepKind, guarding
from passcov.project.snapshot import LARGEST_FILE

_FILES = 100_000
_FILES_IN_A_FOLDER = 25
_FOLDERS_IN_A_FOLDER = 50
_LARGE_FILES = 16
_STEPS = 5_000


def measure(rounds: int) -> None:
    """Prints what many small files, in git and outside it, and a few large ones add to a run of a small project."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_project(Path(folder, name)) for name in ("small", "large"))
        _add_small_files(large.root)
        print(f"{_FILES:,} more files, outside git")
        _compare(small, large, rounds)
        for subject in (small, large):
            shutil.rmtree(subject.root / ".passcov")
            _commit(subject.root)
        print(f"{_FILES:,} more files, in git")
        _compare(small, large, rounds)
        print(f"  the guard takes {_seconds_for_a_step(large.root) * 1000:.2f} ms for each trial")
        heavy = _project(Path(folder, "heavy"))
        for number in range(_LARGE_FILES):
            (heavy.root / f"weights{number}").write_bytes(bytes([number]) * LARGEST_FILE)
        print(f"{_LARGE_FILES} files of {LARGEST_FILE >> 20} MiB")
        _compare(small, heavy, rounds)


def _project(root: Path):
    """Makes a project with one pass and one quick test, which is named so that pytest does not walk the tree."""
    subject = generated.one_test(root)
    (root / "compiler.py").write_text("def drop(ops):\n    return ops[1:]\n\nPASSES = [drop]\n")
    (root / "test_00000.py").write_text("from compiler import drop\n\ndef test_it():\n    assert not drop([1])\n")
    (root / "passcov.toml").write_text('tests = ["test_00000.py"]\n[[passes]]\nfind = "compiler:PASSES"\n')
    return subject


def _add_small_files(root: Path) -> None:
    """Adds `_FILES` sources of about 1 kB, in two levels of folders."""
    for number in range(_FILES):
        inner = number // _FILES_IN_A_FOLDER
        folder = root / "lib" / str(inner // _FOLDERS_IN_A_FOLDER) / str(inner)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"source_{number}.cpp").write_text(f"// {number}\n" * 100)


def _commit(root: Path) -> None:
    """Makes the folder a repository with all its files in one commit."""
    settings = ["-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start", "--no-gpg-sign"]):
        subprocess.run(["git", *settings, *words], cwd=root, check=True)


def _compare(small, large, rounds: int) -> None:
    """Prints how much more time and memory a run of `large` takes than one of `small`, at first and later."""
    for label, times in (("the first run", 1), ("a later run", rounds)):
        extra_seconds = []
        extra_memory = []
        for _ in range(times):
            small_seconds, small_memory, _ = generated.cost_of_run(small)
            large_seconds, large_memory, _ = generated.cost_of_run(large)
            extra_seconds.append(large_seconds - small_seconds)
            extra_memory.append(large_memory - small_memory)
        seconds = statistics.median(extra_seconds)
        memory = statistics.median(extra_memory)
        print(f"  {label} takes {seconds:.1f} s more, and {memory:.0f} MB more in passcov's own process")


def _seconds_for_a_step(root: Path) -> float:
    """What the guard adds to a trial that touches no file."""
    with guarding(root) as guard:
        started = time.perf_counter()
        for _ in range(_STEPS):
            guard.call(StepKind.RISKY, lambda: None)
        return (time.perf_counter() - started) / _STEPS
