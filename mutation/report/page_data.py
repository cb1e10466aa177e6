"""A result as the page's scripts read it. Each test and command is written once, and then named by its position."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from ..model.enums import Verdict
from ..model.result import MAX_EXAMPLE, Excerpt, MutantResult, PassResult, Result
from ..runners import file_of
from ..support.text import count, printable, printable_lines
from .changes import VerdictChange
from .insights import cautions
from .listings import side_by_side, source_lines
from .messages import advice, command_for, replay_command

_ANY_TEST = "ANY_TEST"


def all_tests(result: Result) -> list[str]:
    """Also those that only a mutant names, as `tests` is optional."""
    tests = {*result.tests, *result.red, *result.flaky}
    for mutant in result.all_mutants():
        tests.update(mutant.called_in or (), mutant.fired_in or (), mutant.caught_by)
    return sorted(tests, key=lambda test: (file_of(test), test))


class PageData:
    def __init__(self, result: Result, changes: Sequence[VerdictChange] = ()) -> None:
        self._result = result
        self._changes = {change.name: change for change in changes}
        self.tests = {test: position for position, test in enumerate(all_tests(result))}
        self._endings: dict[str, int] = {}

    def as_json(self) -> dict[str, Any]:
        result = self._result
        passes = [self._pass(pass_) for pass_ in result.passes.values()]
        not_run = (name for name in (*result.order, *result.left_out) if name not in result.passes)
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
            "notRun": [(printable(name), printable(result.left_out.get(name, ""))) for name in not_run],
            "patch": result.patch,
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
            "source": _listings(pass_, pass_.code),
            "wiring": _listings(pass_, pass_.pipeline_code),
            "explanation": pass_.explanation and printable_lines(pass_.explanation),
            "nextSteps": self._next_steps(pass_),
            "whyNoExample": _why_no_example(pass_),
            "example": example and {"test": printable(example.test), "lines": list(side_by_side(example))},
        }

    def _next_steps(self, pass_: PassResult) -> list[tuple[str, str]]:
        """What `run --explain` would have put here."""
        if pass_.explanation is not None or not pass_.verdict.is_gap:
            return []
        steps = [("To learn why", command_for(self._result, "explain", pass_.name))]
        if pass_.verdict is Verdict.MISSED:
            steps.append(("To get a test that catches it", command_for(self._result, "suggest", pass_.name)))
        return steps

    def _advice(self, mutant: MutantResult) -> str:
        """An idle pass may lack an input, or be shadowed. Only an experiment tells which."""
        if isinstance(mutant, PassResult) and mutant.verdict is Verdict.NEVER_FIRED and mutant.explanation is None:
            called = count(len(mutant.called_in or ()), "test")
            return (
                f"it is called in {called} and changes nothing. No input needs it, or an earlier pass takes its work."
            )
        return advice(mutant, self._result)

    def _mutant(self, mutant: MutantResult) -> dict[str, Any]:
        # All of a mutant's commands start alike, and all of a test's end alike.
        start = (replay_command(self._result, mutant, _ANY_TEST) or "").partition(_ANY_TEST)[0]
        catchers = sorted(mutant.caught_by, key=lambda test: mutant.how[test].rank)
        change = self._changes.get(mutant.name)
        return {
            "name": printable(mutant.name),
            "id": printable(mutant.id) if mutant.id != mutant.name else None,
            "change": change
            and {"trend": change.trend, "before": change.before, "lost": list(map(printable, change.lost))},
            "patch": mutant.patch,
            "whyNoPatch": mutant.why_no_patch and printable(mutant.why_no_patch),
            "kind": mutant.kind,
            "where": printable(mutant.where),
            "verdict": mutant.verdict,
            "isWeak": mutant.is_weakly_caught,
            "idle": self._positions(mutant.idle_catchers),
            "advice": printable(self._advice(mutant)),
            "diff": list(map(printable, mutant.diff)),
            "commandStart": start,
            "catches": [(self.tests[test], mutant.how[test], self._ending(mutant, test, start)) for test in catchers],
        }

    def _ending(self, mutant: MutantResult, test: str, start: str) -> int | None:
        command = replay_command(self._result, mutant, test)
        return None if command is None else self._endings.setdefault(command.removeprefix(start), len(self._endings))

    def _positions(self, tests: Iterable[str] | None) -> list[int] | None:
        return None if tests is None else [self.tests[test] for test in tests if test in self.tests]


def _listings(pass_: PassResult, excerpts: Iterable[Excerpt]) -> list[dict[str, Any]]:
    return [{"file": printable(part.file), "lines": list(source_lines(pass_, part))} for part in excerpts]


def _why_no_example(pass_: PassResult) -> str | None:
    if pass_.example or not pass_.fired_in:
        return None
    return (
        "No IR was kept. passcov keeps none of a rule in a table, of a native pass, of an IR that has no whole text "
        f"(set `fingerprint` to give it one), or of a firing with over {MAX_EXAMPLE:,} characters."
    )
