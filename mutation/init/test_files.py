"""Chooses the tests to configure, and a few of them to try."""

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..processes.guard.guard import StepKind, guarding
from ..project.stamps import python_files
from . import name_patterns

_TEST_FILE = re.compile(r"test_.*|.*_tests?|tests")
_ELSEWHERE = re.compile(r"docs?|examples?|extra|external|bench(marks?)?|build|third_?party|3rdparty|_?vendor(ed)?")
_TEST_WORD = re.compile(r"^test_|_tests?$")
_SMALL_SUITE = 25  # files, of which none is left out
_MOST_FILES = 40
_FOR_ITS_NAME = 3
SAMPLE_FILES = 8
_BROKEN_CONFTEST = re.compile(r"while loading conftest '(.+)'")
_CONFTEST_SECONDS = 10


@dataclass(frozen=True)
class Tests:
    arguments: tuple[str, ...] = ()
    sample: tuple[str, ...] = ()


def choose_tests(root: Path, names: Collection[str], modules: Collection[str], env: Mapping[str, str]) -> Tests:
    """Those that mention the passes' `names` or `modules`, or are named like tests of passes."""
    files = [file.relative_to(root) for file in python_files(root) if _TEST_FILE.fullmatch(file.stem)]
    files = [file for file in files if not any(map(_ELSEWHERE.fullmatch, file.parent.parts))]
    homes = {module.rpartition(".")[2] for module in modules}

    def merit(file: Path) -> float:
        text = (root / file).read_text(encoding="utf-8", errors="replace")
        mentions = len(set(re.findall(r"\w+", text)).intersection(names))
        imports = sum(module in text for module in modules if "." in module)
        is_named_so = name_patterns.is_home_of_passes(file.as_posix()) or _TEST_WORD.sub("", file.stem) in homes
        return min(mentions, 10) + min(imports, 5) + _FOR_ITS_NAME * is_named_so * (1 + bool(mentions or imports))

    merits = {file: merit(file) for file in files}
    ranked = sorted(files, key=lambda file: -merits[file])
    likely = [file for file in ranked if merits[file] > 1]
    # A pass's own test file counts, however many there are. A name like `test_basic` alone does not make it that.
    own = {file for file in likely if _TEST_WORD.sub("", file.stem) in homes and merits[file] > 2 * _FOR_ITS_NAME}
    best = [file for at, file in enumerate(likely) if at < _MOST_FILES or file in own]
    chosen = ranked if len(files) <= _SMALL_SUITE else best
    chosen = chosen or ranked[:_SMALL_SUITE]
    with guarding(root) as guard:
        broken = guard.call(StepKind.RISKY, lambda: set(_with_broken_conftest(root, chosen, env)))
    chosen = [file for file in chosen if broken.isdisjoint(file.parents)] or chosen
    return Tests(_as_folders(chosen, files), tuple(file.as_posix() for file in chosen[:SAMPLE_FILES]))


def _with_broken_conftest(root: Path, files: Collection[Path], env: Mapping[str, str]) -> Iterator[Path]:
    """One such folder among its arguments keeps pytest from running any test, as where a library is missing."""
    folders = {folder for file in files for folder in file.parents if (root / folder / "conftest.py").exists()}
    folders = {folder for folder in folders if not all(file.is_relative_to(folder) for file in files)}
    with suppress(subprocess.TimeoutExpired):
        while folders:
            command = [sys.executable, "-m", "pytest", "--collect-only", "-p", "no:cacheprovider"]
            command += (f"./{folder}/conftest.py" for folder in sorted(folders))
            done = subprocess.run(
                command,
                cwd=root,
                env={**os.environ, **env},
                capture_output=True,
                errors="replace",
                timeout=_CONFTEST_SECONDS,
            )
            named = [Path(file).parent for file in _BROKEN_CONFTEST.findall(done.stderr)]
            if not (broken := {folder for folder in folders if any(map((root / folder).is_relative_to, named))}):
                return
            yield from broken
            folders -= broken


def _as_folders(chosen: Collection[Path], files: Collection[Path]) -> tuple[str, ...]:
    """A folder stands for its files where all are chosen, so that a new one there counts too."""
    others = {folder for file in files if file not in chosen for folder in file.parents}

    def widest(file: Path) -> Path:
        return next((folder for folder in file.parents[-2::-1] if folder not in others), file)

    return tuple(sorted({widest(file).as_posix() for file in chosen}))
