"""Proposes edits to lit's tests: a CHECK or CHECK-NOT line for what differs in the output that FileCheck gets."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ...engine.trials import TrialRunner, together
from .check_lines import Check, checks
from .close import Proposals
from .edited_suite import EditedSuite, Session, Target, experiment
from .edits import Edit
from .lit_file import CheckedRun

_MOST_CHECKS = 3  # for one RUN line

Difference = tuple[CheckedRun, Check, str]  # with the output that the check is for


class LitProposer:
    def __init__(self, suite: EditedSuite) -> None:
        self.unreliable: set[str] = set()
        self._suite = suite
        self._runs: dict[str, list[CheckedRun]] = {}  # by test
        self._tests: dict[str, list[str]] = {}  # by mutant
        self._differences: dict[str, list[Difference]] = {}

    def kinds(self) -> Iterable[Callable[[Sequence[Target]], Proposals]]:
        return self._among_directives, self._with_own_runs

    def why_none(self, target: Target) -> str:
        if self._tests.get(target.mutant):
            return "no existing test can see it: in the cheapest ones, nothing steady differs in what FileCheck gets"
        return "no test in which it fires is a file of the project that pipes an output into FileCheck"

    def _among_directives(self, targets: Sequence[Target]) -> Proposals:
        self._look(targets)
        return {
            target.mutant: [
                edit
                for run, check, output in self._differences.get(target.mutant, ())
                if (edit := run.among_directives(check, output))
            ]
            for target in targets
        }

    def _with_own_runs(self, targets: Sequence[Target]) -> Proposals:
        return {
            target.mutant: [
                run.with_own_run(check, target.pass_.name)
                for run, check, _ in self._differences.get(target.mutant, ())
                if check.is_global
            ]
            for target in targets
        }

    def _look(self, targets: Sequence[Target]) -> None:
        self._tests = {t.mutant: list(self._suite.cheapest(filter(self._checked_runs, t.tests))) for t in targets}
        tests = dict.fromkeys(test for tests in self._tests.values() for test in tests)
        with TemporaryDirectory(prefix="passcov-") as folder:
            runs = (run for test in tests for run in self._runs[test])
            files = {run: Path(folder, str(number)) for number, run in enumerate(runs)}
            edits: list[Edit] = [run.copying_output(str(file)) for run, file in files.items()]
            if edits:
                self._suite.run(edits, partial(self._compare, targets, list(tests), files), Session(seed=1))
        for found in self._differences.values():
            found.sort(key=lambda difference: (not difference[1].is_global, len(difference[2])))

    def _checked_runs(self, test: str) -> list[CheckedRun]:
        if test not in self._runs:
            file = self._suite.file_of(test)
            self._runs[test] = []
            if file and not _is_read_by_neighbour(Path(file)):
                self._runs[test] += CheckedRun.all_in(file, Path(file).read_bytes(), test)
        return self._runs[test]

    async def _compare(
        self, targets: Sequence[Target], tests: Sequence[str], files: Mapping[CheckedRun, Path], runner: TrialRunner
    ) -> None:
        runner.progress.stage("Comparing what FileCheck gets", len(tests))

        async def outputs(test: str, *off: str) -> dict[CheckedRun, str]:
            await runner.run(experiment([test], off))
            found = {run: files[run].read_text(errors="replace") for run in self._runs[test] if files[run].exists()}
            for run in found:
                files[run].unlink()
            return found

        async def compare(test: str) -> None:
            on = await outputs(test)
            for target in (target for target in targets if test in self._tests[target.mutant]):
                off = await outputs(test, target.mutant)
                for run in (run for run in on if off.get(run, on[run]) != on[run]):
                    best = checks(on[run], off[run], target.pass_.name)[:_MOST_CHECKS]
                    self._differences.setdefault(target.mutant, []).extend((run, check, on[run]) for check in best)
            runner.progress.advance()

        await together(map(compare, tests))


def _is_read_by_neighbour(file: Path) -> bool:
    """Whether a RUN line of another test names it, as in `FileCheck %S/other.ll`. A directive would bind both."""
    naming = re.compile(rb"RUN:.*/" + re.escape(os.fsencode(file.name)) + rb"(?![\w.])")
    for other in file.parent.iterdir():
        with suppress(OSError):
            if other != file and other.is_file() and naming.search(other.read_bytes()):
                return True
    return False
