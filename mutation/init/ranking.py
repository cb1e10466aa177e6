"""Puts the test files in the order in which to watch them: first the unit tests that name what may be a pass."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass

from ..project.suite_files import functions_in, own_test_files, subject_of
from .name_patterns import is_home_of_passes

_SLOW_PLACE = re.compile(r"integration|e2e|end_?to_?end|functional|slow|gpu|cuda|mpi|distributed|bench|perf")

_MOST_NAMES = 6  # that count for one file
_POINTS_FOR_PATH = 3
_POINTS_FOR_OLD_NAME = 0.2  # one that an earlier file has named
_FILES_RANKED_CLOSELY = 60
_EXPECTS_AN_ERROR = re.compile(r"\braises\(|assertRaises")
_LINES_OF_A_REAL_TEST = 10  # a shorter one tends to check a name or a constructor


@dataclass(frozen=True)
class Aim:
    """A pass that no watched test has fired yet, and where to look for one that does."""

    name: str
    module: str
    file: str
    functions: tuple[str, ...]  # the file's tests, the likeliest first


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
        subject_of(file) in stems,
        is_home_of_passes(file),
    ]
    return _POINTS_FOR_PATH * (sum(signs) - bool(_SLOW_PLACE.search(file)))


def aims_for(texts: Mapping[str, str], modules: Mapping[str, str]) -> list[Aim]:
    """Where to look for a test of each of these passes. `modules` has each one's module, by its name.

    Short files come first, as they are likelier to hold quick unit tests.
    """
    last_parts = {name: module.rpartition(".")[2] for name, module in modules.items()}
    aims = []
    for name, file in own_test_files(texts, last_parts).items():
        functions = _likeliest_to_fire(name, functions_in(texts[file]))
        aims.append(Aim(name, modules[name], file, functions))
    return sorted(aims, key=lambda aim: len(texts[aim.file]))


def _likeliest_to_fire(name: str, functions: Mapping[str, str]) -> tuple[str, ...]:
    """Sorts test functions by their source: first those that are not trivial, name the pass, and expect no error."""

    def doubts(function: str) -> tuple[bool, bool, bool]:
        source = functions[function]
        is_trivial = source.count("\n") < _LINES_OF_A_REAL_TEST
        return is_trivial, name not in source, bool(_EXPECTS_AN_ERROR.search(source))

    return tuple(sorted(functions, key=doubts))
