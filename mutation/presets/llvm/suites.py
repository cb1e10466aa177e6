"""Finds the lit suite of `opt` in a project, for `passcov init`."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...project.stamps import project_files

_RUNS_OPT = re.compile(rb"RUN:(.*\s)?opt\s")
_MOST_SAMPLED = 50  # how many of a suite's files are read, to see whether they run `opt`


def find_tests(root: Path) -> tuple[str, ...]:
    """lit's arguments for the project's largest suite of `opt`, or none if it has no such suite."""
    files = [file for file in project_files(root) if file.suffix == ".ll" or file.name.startswith("lit.")]
    suites = [file.parent for file in files if file.name in ("lit.cfg", "lit.cfg.py")]
    sizes = {suite: _count_tests_of_opt(suite, files) for suite in sorted(suites, key=_depth)}
    if not any(sizes.values()):
        return ()
    suite = max(sizes, key=lambda suite: sizes[suite])
    tests = _built_folder(suite, files) / _subfolder_for_opt(suite)
    return (tests.relative_to(root).as_posix(),)


def _subfolder_for_opt(suite: Path) -> str:
    """Where in a suite the tests of `opt` are. In LLVM's own, the other folders test its other tools."""
    return "Transforms" if (suite / "Transforms").is_dir() else ""


def _count_tests_of_opt(suite: Path, files: Sequence[Path]) -> int:
    """How many IR files the suite has for `opt`, or 0 unless most of a sample of them do run `opt`."""
    folder = suite / _subfolder_for_opt(suite)
    tests = [file for file in files if file.suffix == ".ll" and file.is_relative_to(folder) and file.is_file()]
    sample = tests[:: 1 + len(tests) // _MOST_SAMPLED]
    running_opt = [file for file in sample if _RUNS_OPT.search(file.read_bytes())]
    return len(tests) if 2 * len(running_opt) > len(sample) else 0


def _built_folder(suite: Path, files: Sequence[Path]) -> Path:
    """The suite's folder in a build, or else its own. Only the build's configuration knows where the tools are."""
    sites = [file for file in files if file.name in ("lit.site.cfg", "lit.site.cfg.py")]
    reference = f"{suite.name}/lit.cfg"
    built = [site.parent for site in sites if reference in site.read_text(encoding="utf-8", errors="replace")]
    return min(built, key=_depth, default=suite)


def _depth(folder: Path) -> int:
    return len(folder.parts)
