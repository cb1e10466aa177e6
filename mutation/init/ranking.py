"""Puts the test files in the order in which to watch them: first the unit tests that name what may be a pass."""

import re
from collections.abc import Mapping, Set
from pathlib import Path

from ..project.stamps import python_files
from .name_patterns import is_home_of_passes

_TEST_FILE = re.compile(r"test_.*|.*_tests?|tests|[Tt]est[A-Z].*")
_OTHER_FOLDER = re.compile(r"docs?|examples?|extra|external|bench(marks?)?|build|third_?party|3rdparty|_?vendor(ed)?")
_HOLDS_TESTS = re.compile(r"\b(def test|class \w*(Test|Suite)|pytest|unittest)")
_TEST_AFFIX = re.compile(r"^test_|_tests?$")
_SLOW_PLACE = re.compile(r"integration|e2e|end_?to_?end|functional|slow|gpu|cuda|mpi|distributed|bench|perf")

_MOST_NAMES = 6  # that count for one file
_POINTS_FOR_PATH = 3
_POINTS_FOR_OLD_NAME = 0.2  # one that an earlier file has named
_FILES_RANKED_CLOSELY = 60


def read_test_files(root: Path) -> dict[str, str]:
    """The text of each test file by its path from the root, without those of examples and vendored code."""
    texts = {}
    for file in python_files(root):
        path = file.relative_to(root)
        if _TEST_FILE.fullmatch(path.stem) and not any(map(_OTHER_FOLDER.fullmatch, path.parent.parts)):
            texts[path.as_posix()] = file.read_text(encoding="utf-8", errors="replace")
    return {name: text for name, text in texts.items() if _HOLDS_TESTS.search(text)}


def rank_test_files(texts: Mapping[str, str], names: Set[str], modules: Set[str]) -> dict[str, float]:
    """The files with their points, the best first, given the `names` of possible passes and their `modules`.

    A file that names what no earlier one does comes before one that repeats them.
    """
    stems = names | {module.rpartition(".")[2] for module in modules}
    named = {file: names & set(re.findall(r"\w+", text)) for file, text in texts.items()}
    for_path = {file: _points_for_path(file, stems) for file in texts}
    covered: set[str] = set()

    def points(file: str) -> float:
        new_names = min(len(named[file] - covered), _MOST_NAMES)
        return for_path[file] + new_names + _POINTS_FOR_OLD_NAME * min(len(named[file]), _MOST_NAMES)

    waiting = sorted(texts)
    ranked: dict[str, float] = {}
    while waiting and len(ranked) < _FILES_RANKED_CLOSELY:
        best = max(waiting, key=points)
        waiting.remove(best)
        ranked[best] = points(best)
        covered |= named[best]
    return ranked | {file: points(file) for file in sorted(waiting, key=points, reverse=True)}


def _points_for_path(file: str, stems: Set[str]) -> int:
    """Scores a path for being named after a pass, its module or its work, and against being a slow test's."""
    signs = [
        _TEST_AFFIX.sub("", Path(file).stem) in stems,
        is_home_of_passes(file),
    ]
    return _POINTS_FOR_PATH * (sum(signs) - bool(_SLOW_PLACE.search(file)))
