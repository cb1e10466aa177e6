"""A result as the page's scripts read it. Each test and command is written once, and then named by its position."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from ..model.enums import Verdict
from ..model.result import MAX_EXAMPLE, Difference, Example, Excerpt, MutantResult, PassResult, Result
from ..runners import file_of
from ..support.text import count, printable, printable_lines
from .changes import VerdictChange
from .inside import InsideMutant, shares_caught
from .insights import cautions, has_gap
from .listings import lines_of, side_by_side, source_lines
from .messages import advice, command_for, noun_for, replay_command

_ANY_TEST = "ANY_TEST"  # stands for the test in a replay command, to show where its start ends


def _all_tests(result: Result) -> list[str]:
    """Every test that the result names anywhere, sorted by file. Its `tests` will not do, as that key is optional."""
    tests = set(result.tests).union(result.red, result.flaky)
    for mutant in result.all_mutants():
        tests.update(mutant.called_in or (), mutant.fired_in or (), mutant.caught_by)
    return sorted(tests, key=lambda test: (file_of(test), test))


class PageData:
    """Turns one result into the JSON in the page. `tests` has the position by which each test is named there."""

    def __init__(self, result: Result, changes: Sequence[VerdictChange] = ()) -> None:
        """`changes` are the verdicts that differ from an earlier result's, for the page to mark."""
        self._result = result
        self._changes = {change.name: change for change in changes}
        self.tests = {test: position for position, test in enumerate(_all_tests(result))}
        self._endings: dict[str, int] = {}  # the position of each end of a replay command
        self._ir_lines: dict[str, int] = {}  # the position of each line of the IRs that mutants change

    def as_json(self) -> dict[str, Any]:
        """The object that the scripts know as `data`."""
        result = self._result
        passes = [self._pass(pass_) for pass_ in result.passes.values()]  # first, since this collects endings and IRs
        files = [{"name": printable(file), "size": len(list(tests))} for file, tests in groupby(self.tests, file_of)]
        return {
            "passes": passes,
            "noun": asdict(noun_for(result.passes.values())),
            "tests": list(map(printable, self.tests)),
            "files": files,
            "red": self._positions(result.red),
            "flaky": self._positions(result.flaky),
            "commandEndings": list(self._endings),
            "irLines": list(self._ir_lines),
            "cutShort": result.cut_short,
            "notRun": _not_run(result),
            "patch": result.patch,
        }

    def _pass(self, pass_: PassResult) -> dict[str, Any]:
        """A pass's entry: that of its `off` mutant, with its other mutants, its source and its IR."""
        return {
            **self._mutant(pass_),
            "text": _printable_if_any(pass_.text),
            "madeWith": _printable_if_any(pass_.made_with),
            "isRule": pass_.is_rule,
            "hasGap": has_gap(pass_),
            "called": self._positions(pass_.called_in),
            "fired": self._positions(pass_.fired_in),
            "direct": self._positions(pass_.direct),
            "linePercent": pass_.line_percent,
            "cautions": list(map(printable, cautions(pass_, self._result))),
            "mutants": [self._mutant(mutant) | self._inside(mutant, pass_) for mutant in pass_.mutants],
            "caughtInside": list(shares_caught([pass_]).values()),
            "source": _listings(pass_, pass_.code),
            "wiring": _listings(pass_, pass_.pipeline_code),
            "explanation": pass_.explanation and printable_lines(pass_.explanation),
            "nextSteps": self._next_steps(pass_),
            "whyNoExample": _why_no_example(pass_),
            "example": _example(pass_.example),
        }

    def _inside(self, mutant: MutantResult, pass_: PassResult) -> dict[str, Any]:
        """What the entry of a mutant inside a pass has besides: its source, and the IR that it changes."""
        if not mutant.kind.is_inside_pass:
            return {}
        inside = InsideMutant(mutant, pass_)
        return {
            "code": list(map(printable, inside.code)),
            "replacement": _printable_if_any(inside.replacement),
            "importance": inside.importance[0],
            "difference": mutant.difference and self._difference(mutant.difference),
            "nextSteps": self._next_steps_inside(mutant),
        }

    def _difference(self, difference: Difference) -> dict[str, Any]:
        """The IR that a pass leaves without and with a mutant, side by side, and the IR that it was given.

        Many mutants show in the same test, so each line is a position in the page's `irLines`.
        """
        rows = []
        if difference.after is not None and difference.after_with_mutant is not None:
            for old, new, differs in side_by_side(difference.after, difference.after_with_mutant):
                rows.append((self._ir_line(old), self._ir_line(new), int(differs)))
        given = [] if difference.before is None else lines_of(difference.before)
        return {"test": printable(difference.test), "rows": rows, "given": list(map(self._ir_line, given))}

    def _ir_line(self, text: str | None) -> int | None:
        return None if text is None else self._ir_lines.setdefault(text, len(self._ir_lines))

    def _next_steps_inside(self, mutant: MutantResult) -> list[tuple[str, str]]:
        """The command that closes a `missed` gap inside a pass, with its purpose, unless the run has tried that."""
        if mutant.difference is None or mutant.patch or mutant.why_no_patch:
            return []
        return [("To get a test that catches it", command_for(self._result, "suggest", mutant.name))]

    def _next_steps(self, pass_: PassResult) -> list[tuple[str, str]]:
        """The commands that tell more of a gap, each with its purpose, unless the run has explained it."""
        if pass_.explanation is not None or not pass_.verdict.is_gap:
            return []
        steps = [("To learn why", command_for(self._result, "explain", pass_.name))]
        if pass_.verdict is Verdict.MISSED:
            steps.append(("To get a test that catches it", command_for(self._result, "suggest", pass_.name)))
        return steps

    def _advice(self, mutant: MutantResult) -> str:
        """The line of advice that the page shows for a mutant.

        It is the terminal's, but for a pass that never fires and has not been explained. Such a pass may lack an input,
        or an earlier pass may do its work first, and only `explain` tells which.
        """
        if isinstance(mutant, PassResult) and mutant.verdict is Verdict.NEVER_FIRED and mutant.explanation is None:
            called = count(len(mutant.called_in or ()), "test")
            return (
                f"it is called in {called} and changes nothing. No input needs it, or an earlier pass takes its work."
            )
        return advice(mutant, self._result)

    def _mutant(self, mutant: MutantResult) -> dict[str, Any]:
        """A mutant's entry, with a test, a way of failing and the end of a replay command for each catch.

        All of a mutant's commands start alike, and all of a test's end alike, so each part is written only once.
        """
        command = replay_command(self._result, mutant, _ANY_TEST) or ""
        start = command.partition(_ANY_TEST)[0]
        catchers = sorted(mutant.caught_by, key=lambda test: mutant.how[test].rank)
        catches = [(self.tests[test], mutant.how[test], self._command_ending(mutant, test, start)) for test in catchers]
        return {
            "name": printable(mutant.name),
            "id": printable(mutant.id) if mutant.id != mutant.name else None,
            "change": _change(self._changes.get(mutant.name)),
            "patch": mutant.patch,
            "whyNoPatch": _printable_if_any(mutant.why_no_patch),
            "kind": mutant.kind,
            "where": printable(mutant.where),
            "verdict": mutant.verdict,
            "isWeak": mutant.is_weakly_caught,
            "isRequiredStep": mutant.is_required_step,
            "cutShort": mutant.cut_short,
            "idle": self._positions(mutant.idle_catchers),
            "advice": printable(self._advice(mutant)),
            "diff": list(map(printable, mutant.diff)),
            "commandStart": start,
            "catches": catches,
        }

    def _command_ending(self, mutant: MutantResult, test: str, start: str) -> int | None:
        """Stores the end of the command that replays this catch, and gives its index in the page's `commandEndings`.

        The end is what follows `start`, and names the tests. Many mutants share it, so storing it once keeps the page
        small. None if the result has no replay command.
        """
        command = replay_command(self._result, mutant, test)
        if command is None:
            return None
        return self._endings.setdefault(command.removeprefix(start), len(self._endings))

    def _positions(self, tests: Iterable[str] | None) -> list[int] | None:
        """These tests as indices into the page's list of tests. None, for tests that could not be seen, stays None."""
        return None if tests is None else [self.tests[test] for test in tests if test in self.tests]


def _not_run(result: Result) -> list[tuple[str, str]]:
    """The name of each pass or mutant that was found and did not run, with the reason or an empty text."""
    found = (*result.order, *result.left_out)
    names = [name for name in found if name not in result.passes]
    return [(printable(name), printable(result.left_out.get(name, ""))) for name in names]


def _printable_if_any(text: str | None) -> str | None:
    return text and printable(text)


def _change(change: VerdictChange | None) -> dict[str, Any] | None:
    """The page's entry for a verdict that differs from that in the `--base` result, or None if it does not."""
    if change is None:
        return None
    lost, notes = list(map(printable, change.lost)), list(map(printable, change.notes))
    return {"trend": change.trend, "before": change.before, "lost": lost, "notes": notes}


def _example(example: Example | None) -> dict[str, Any] | None:
    """The IR before and after a firing, side by side, if one was kept."""
    if example is None:
        return None
    return {"test": printable(example.test), "lines": list(side_by_side(example.before, example.after))}


def _listings(pass_: PassResult, excerpts: Iterable[Excerpt]) -> list[dict[str, Any]]:
    """Excerpts of a pass's code or of its pipeline's, each with its file and its annotated lines."""
    return [{"file": printable(part.file), "lines": list(source_lines(pass_, part))} for part in excerpts]


def _why_no_example(pass_: PassResult) -> str | None:
    """What to say in place of the IR, for a pass that fired and of which none was kept."""
    if pass_.example or not pass_.fired_in or pass_.is_lowering:
        return None
    return (
        "No IR was kept. passcov keeps none of a rule in a table, of a native pass, of an IR that has no whole text "
        f"(set `fingerprint` to give it one), or of a firing with over {MAX_EXAMPLE:,} characters."
    )
