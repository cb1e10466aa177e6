"""Holds each mutant's result against its edit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..model.config import Config, relative
from ..model.enums import How, Verdict
from ..model.result import MutantResult, Result
from ..model.trial import Purpose, Trial
from ..processes.tracked_files import TrackedFiles
from ..processes.workspace import Workspace
from ..support.errors import NoAnswerError
from .compare import ByHand, differences
from .plain_run import Limit, PlainRun, run_plainly
from .text import CannotEditError, Edit

_MOST_FATAL_TESTS = 5
_CONTROL_SECONDS = 1800.0


@dataclass(frozen=True)
class Audited:
    by_hand: ByHand
    differences: list[str]


class Auditor:
    def __init__(self, config: Config, workspace: Workspace, result: Result, budget: float | None) -> None:
        self._config, self._workspace, self._result = config, workspace, result
        self._deadline = time.monotonic() + (budget or float("inf"))
        self._tracked = TrackedFiles(config.root)
        self._control = self._run_control()

    @property
    def wrongly_red(self) -> list[str]:
        return sorted(set(self._result.red).intersection(self._control.seconds) - self._control.failed)

    def audit(self, mutant: MutantResult, edit: Edit) -> Audited:
        if edit == Edit() and mutant.verdict is not Verdict.NEVER_CALLED:
            raise CannotEditError("the pipeline is given this pass as it runs, so it has no entry in its text")
        by_hand = self._by_hand(mutant, edit)
        if mutant.verdict is Verdict.UNKNOWN:
            return Audited(by_hand, [])
        if found := differences(mutant, by_hand, self._result):
            # A flake would not differ twice, with a control in between.
            red = self._control.failed
            self._control = self._run_control()
            self._control.failed |= red
            by_hand = self._by_hand(mutant, edit)
            found = [text for text in differences(mutant, by_hand, self._result) if text in found]
        return Audited(by_hand, found)

    def _run_control(self) -> PlainRun:
        self._tracked.during(Trial(Purpose.BASELINE, None))
        control = self._run(Edit(), lambda _: _CONTROL_SECONDS, red=set())
        if not control.seconds.keys() - control.failed:
            raise NoAnswerError(f"no test passes under the plain test command:\n{control.output}")
        return control

    def _by_hand(self, mutant: MutantResult, edit: Edit) -> ByHand:
        self._tracked.during(Trial(Purpose.SEARCH, None, frozenset([mutant.name])))
        run = self._run(edit, self._limit_for(mutant), self._control.failed)
        self._tracked.check_all()
        for path in edit.texts:
            if not run.imported.get(path, mutant.verdict is Verdict.NEVER_CALLED):
                fault = "ran as it is on disk" if path in run.imported else "was never imported"
                raise CannotEditError(f"{relative(path, self._config.root)} {fault}, so the edit was not what ran")
        if places := run.raised_at & edit.new_lines() if edit.has_noop else None:
            path, line = min(places)
            raise CannotEditError(f"the inserted no-op itself raises, at {relative(path, self._config.root)}:{line}")
        # Some ids differ in each process. Such a test counts only if the control has no failure that it could be.
        has_others = bool(self._control.failed - run.failed - run.seconds.keys())
        catchers = {test for test in run.failed if test in self._control.seconds or not has_others}
        return ByHand(frozenset(catchers - self._control.failed), frozenset(run.seconds), not run.seconds)

    def _run(self, edit: Edit, limit: Limit, red: set[str]) -> PlainRun:
        """After a test that crashes or hangs, it starts again without that one, as a person would."""
        fatal: list[str] = []

        def within_budget(test: str | None) -> float:
            if time.monotonic() > self._deadline:
                raise NoAnswerError("the budget ran out")
            return limit(test)

        while True:
            run = run_plainly(self._config, self._workspace, edit, within_budget, fatal)
            fatal += filter(None, [run.fatal])
            if run.fatal is None or len(set(fatal) - red) == _MOST_FATAL_TESTS:
                run.failed.update(fatal)
                run.seconds |= dict.fromkeys(fatal, 0.0)
                return run

    def _limit_for(self, mutant: MutantResult) -> Limit:
        """More than a run gives, and much more where the verdict may turn on it."""
        factor, least = (20, 10.0) if set(mutant.how.values()) - {How.TIMEOUT} else (150, 60.0)
        least, control = max(least, self._config.timeout or 0), self._control
        slowest = max(control.seconds.values())

        def limit(test: str | None) -> float:
            if test is None:  # long enough for each test of a runner that does not say which is running
                return least + factor * control.total_seconds
            return least + factor * control.seconds.get(test, slowest)

        return limit


@contextmanager
def auditing(config: Config, result: Result, budget: float | None) -> Iterator[Auditor]:
    workspace = Workspace(config.root)
    try:
        yield Auditor(config, workspace, result, budget)
    finally:
        workspace.remove()
