"""Finds the lit suites of `opt` in a project, for `passcov init`."""

import re
from pathlib import Path

from ...project.stamps import project_files

_RUNS_OPT = re.compile(rb"RUN:(.*\s)?opt\s")
_SAMPLE = 50


def find_tests(root: Path) -> tuple[str, ...]:
    """lit's arguments, or none where most of the IR files are no tests of `opt`."""
    files = [file for file in project_files(root) if file.suffix == ".ll" or file.name.startswith("lit.")]
    sources = [file.parent for file in files if file.name in ("lit.cfg", "lit.cfg.py")]
    sites = [file for file in files if file.name in ("lit.site.cfg", "lit.site.cfg.py")]
    suites = {source: _tests_of_opt(source, files) for source in sorted(sources, key=lambda folder: len(folder.parts))}
    source = max(suites, key=lambda folder: suites[folder][1], default=None)
    if source is None or not suites[source][1]:
        return ()
    # A build's own configuration knows where the tools are, and lit finds the tests through it.
    built = (site.parent for site in sites if f"{source.name}/lit.cfg" in _text_of(site))
    home = min(built, key=lambda folder: len(folder.parts), default=source)
    return ((home / suites[source][0]).relative_to(root).as_posix(),)


def _tests_of_opt(suite: Path, files: list[Path]) -> tuple[str, int]:
    """The folder that holds them, and roughly how many they are. LLVM's other folders test its other tools."""
    folder = "Transforms" if (suite / "Transforms").is_dir() else ""
    tests = [file for file in files if file.suffix == ".ll" and file.is_relative_to(suite / folder) and file.is_file()]
    sample = tests[:: 1 + len(tests) // _SAMPLE]
    hits = sum(bool(_RUNS_OPT.search(file.read_bytes())) for file in sample)
    return folder, len(tests) if 2 * hits > len(sample) else 0


def _text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")
