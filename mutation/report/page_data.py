"""A result as the page's scripts read it. Each test and command is written once, and then named by its position."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ..model.result import MutantResult, PassResult, Result
from ..runners import file_of
from ..support.text import printable
from .insights import cautions
from .listings import side_by_side, source_lines
from .messages import advice, replay_command

_ANY_TEST = "ANY_TEST"


def all_tests(result: Result) -> list[str]:
    """Also those that only a mutant names, as `tests` is optional."""
    tests = {*result.tests, *result.red, *result.flaky}
    for mutant in result.all_mutants():
        tests.update(mutant.called_in or (), mutant.fired_in or (), mutant.caught_by)
    return sorted(tests, key=lambda test: (file_of(test), test))


class PageData:
    def __init__(self, result: Result) -> None:
        self._result = result
        self.tests = {test: position for position, test in enumerate(all_tests(result))}
        self._endings: dict[str, int] = {}

    def as_json(self) -> dict[str, Any]:
        passes = [self._pass(pass_) for pass_ in self._result.passes.values()]
        return {
            "passes": passes,
            "tests": list(map(printable, self.tests)),
            "files": [
                {"name": printable(file), "size": len(list(tests))} for file, tests in groupby(self.tests, file_of)
            ],
            "red": self._positions(self._result.red),
            "flaky": self._positions(self._result.flaky),
            "commandEndings": list(self._endings),
            "cutShort": self._result.cut_short,
        }

    def _pass(self, pass_: PassResult) -> dict[str, Any]:
        example = pass_.example
        return {
            **self._mutant(pass_),
            "text": pass_.text and printable(pass_.text),
            "called": self._positions(pass_.called_in),
            "fired": self._positions(pass_.fired_in),
            "direct": self._positions(pass_.direct),
            "linePercent": pass_.line_percent,
            "cautions": list(map(printable, cautions(pass_, self._result))),
            "mutants": list(map(self._mutant, pass_.mutants)),
            "source": [{"file": printable(part.file), "lines": list(source_lines(pass_, part))} for part in pass_.code],
            "example": example and {"test": printable(example.test), "lines": list(side_by_side(example))},
        }

    def _mutant(self, mutant: MutantResult) -> dict[str, Any]:
        # All of a mutant's commands start alike, and all of a test's end alike.
        start = (replay_command(self._result, mutant, _ANY_TEST) or "").partition(_ANY_TEST)[0]
        catchers = sorted(mutant.caught_by, key=lambda test: mutant.how[test].rank)
        return {
            "name": printable(mutant.name),
            "kind": mutant.kind,
            "where": printable(mutant.where),
            "verdict": mutant.verdict,
            "advice": printable(advice(mutant, self._result)),
            "diff": list(map(printable, mutant.diff)),
            "commandStart": start,
            "catches": [(self.tests[test], mutant.how[test], self._ending(mutant, test, start)) for test in catchers],
        }

    def _ending(self, mutant: MutantResult, test: str, start: str) -> int | None:
        command = replay_command(self._result, mutant, test)
        return None if command is None else self._endings.setdefault(command.removeprefix(start), len(self._endings))

    def _positions(self, tests: Iterable[str] | None) -> list[int] | None:
        return None if tests is None else [self.tests[test] for test in tests if test in self.tests]
