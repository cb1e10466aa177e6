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

_FILES, _FILES_IN_A_FOLDER, _FOLDERS_IN_A_FOLDER = 100_000, 25, 50
_LARGE_FILES = 16
_STEPS = 5_000


def measure(rounds: int) -> None:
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
    """A few quick tests in a folder of their own, so that pytest does not walk the rest."""
    subject = generated.one_test(root)
    (root / "compiler.py").write_text("def drop(ops):\n    return ops[1:]\n\nPASSES = [drop]\n")
    (root / "test_00000.py").write_text("from compiler import drop\n\ndef test_it():\n    assert not drop([1])\n")
    (root / "passcov.toml").write_text('tests = ["test_00000.py"]\n[[passes]]\nfind = "compiler:PASSES"\n')
    return subject


def _add_small_files(root: Path) -> None:
    for number in range(_FILES):
        inner = number // _FILES_IN_A_FOLDER
        folder = root / "lib" / str(inner // _FOLDERS_IN_A_FOLDER) / str(inner)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"source_{number}.cpp").write_text(f"// {number}\n" * 100)


def _commit(root: Path) -> None:
    settings = ["-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start", "--no-gpg-sign"]):
        subprocess.run(["git", *settings, *words], cwd=root, check=True)


def _compare(small, large, rounds: int) -> None:
    """Prints what a run of `large` takes more than one of `small`."""
    for label, times in (("the first run", 1), ("a later run", rounds)):
        pairs = [(generated.cost_of_run(small), generated.cost_of_run(large)) for _ in range(times)]
        seconds = statistics.median(more[0] - less[0] for less, more in pairs)
        memory = statistics.median(more[1] - less[1] for less, more in pairs)
        print(f"  {label} takes {seconds:.1f} s more, and {memory:.0f} MB more in passcov's own process")


def _seconds_for_a_step(root: Path) -> float:
    with guarding(root) as guard:
        started = time.perf_counter()
        for _ in range(_STEPS):
            guard.call(StepKind.RISKY, lambda: None)
        return (time.perf_counter() - started) / _STEPS
