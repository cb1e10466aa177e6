"""Reads and writes `answers.toml`: for each pass of a subject, the tests that fail without it.

A pass is a table. Each key of that is the start that some tests' ids share, and its value lists their ends. One entry
`test_name[all 6 cases]` stands for every case of a test. `hangs = true` says that the run never ends without the pass.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from .project import SubjectError

_HEADER = (
    "# The tests that fail without each pass, found without passcov. ../README.md says how, and how to read this.\n"
)
_ALL_CASES = re.compile(r"(?P<function>.+)\[all (?P<number>\d+) cases\]")


@dataclass(frozen=True)
class Answer:
    """What happens without one pass. A pass that `hangs` the run is caught, but by which tests is not known."""

    catchers: frozenset[str] = frozenset()
    hangs: bool = False

    @property
    def is_caught(self) -> bool:
        """Whether the suite notices that the pass is gone."""
        return self.hangs or bool(self.catchers)


def passes_in(file: Path) -> list[str]:
    """The passes that have an answer in the file."""
    return list(_tables_in(file))


def read_answers(file: Path, tests: Iterable[str]) -> dict[str, Answer]:
    """The answers by pass. `tests` are the ids of the whole selection, from which all cases of a test are taken."""
    cases = _cases_by_function(tests)
    answers = {}
    for name, table in _tables_in(file).items():
        hangs = table.pop("hangs", False)
        catchers: set[str] = set()
        for start, ends in table.items():
            for end in ends:
                catchers |= _tests_of_entry(start + end, cases)
        answers[name] = Answer(frozenset(catchers), hangs)
    return answers


def write_answers(file: Path, answers: Mapping[str, Answer], tests: Iterable[str]) -> None:
    """Writes these answers, and keeps those of the file's other passes. `tests` are the ids of the whole selection."""
    cases = _cases_by_function(tests)
    tables = _tables_in(file) if file.exists() else {}
    for name, answer in answers.items():
        tables[name] = _table_of(answer, cases)
    file.write_text(f"{_HEADER}\n{tomli_w.dumps(tables)}", encoding="utf-8")


def _tables_in(file: Path) -> dict[str, dict[str, Any]]:
    """The tables of the file by pass, as they are written."""
    try:
        return tomllib.loads(file.read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise SubjectError(f"it has no known answers, since there is no {file}") from None
    except tomllib.TOMLDecodeError as error:
        raise SubjectError(f"{file}: {error}") from None


def _cases_by_function(tests: Iterable[str]) -> dict[str, set[str]]:
    """Groups ids by what stands before their parameters."""
    cases = defaultdict(set)
    for test in tests:
        cases[test.partition("[")[0]].add(test)
    return dict(cases)


def _tests_of_entry(entry: str, cases: Mapping[str, set[str]]) -> set[str]:
    """The ids that one entry of a file stands for: itself, or all the cases of a test."""
    match = _ALL_CASES.fullmatch(entry)
    if not match:
        return {entry}
    tests = cases.get(match["function"], set())
    if len(tests) != int(match["number"]):
        raise SubjectError(f"the answers name {entry}, but the run has {len(tests)} cases of that test")
    return tests


def _table_of(answer: Answer, cases: Mapping[str, set[str]]) -> dict[str, Any]:
    """An answer as it is written in the file."""
    if answer.hangs:
        return {"hangs": True}
    table = defaultdict(list)
    for function, catchers in sorted(_cases_by_function(answer.catchers).items()):
        start = _start_of(function)
        if len(catchers) > 1 and catchers == cases.get(function):
            entries = [f"{function}[all {len(catchers)} cases]"]
        else:
            entries = sorted(catchers)
        table[start] += [entry.removeprefix(start) for entry in entries]
    return dict(table)


def _start_of(test: str) -> str:
    """The part of an id that names its file, class or folder."""
    last_part = re.split("::|/", test)[-1]
    return test.removesuffix(last_part)
