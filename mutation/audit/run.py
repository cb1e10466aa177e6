"""Holds each mutant's result against its edit."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ..model.config import Config, relative
from ..model.enums import How, Kind, Verdict, pass_of
from ..model.result import MutantResult, Result
from ..processes.guard.guard import Guard, StepKind, guarding_project
from ..processes.workspace import Workspace
from ..support.errors import NoAnswerError
from ..support.text import some_of
from .compare import ByHand, differences, failing_for_two_reasons, noticing_only_the_entry, unlisted_catchers
from .overlay import Sighting
from .plain_run import Limit, PlainRun, run_plainly
from .text import CannotEditError, Edit

_MOST_FATAL_TESTS = 5
_CONTROL_SECONDS = 1800.0


# Gives the edit for these mutants of one pass, by their names.
EditFor = Callable[[Sequence[str]], Edit]


@dataclass(frozen=True)
class Audited:
    by_hand: ByHand
    differences: list[str]
    noticing_only_the_entry: frozenset[str] = frozenset()  # tests that fail with the edit, and are no catchers
    obstacle: str | None = None  # why, with no difference, it still does not agree


class Auditor:
    def __init__(
        self, config: Config, workspace: Workspace, guard: Guard, result: Result, budget: float | None
    ) -> None:
        self._config, self._workspace, self._result = config, workspace, result
        self._deadline = time.monotonic() + (budget or float("inf"))
        self._guard = guard
        self._control = self._run_control()

    @property
    def wrongly_red(self) -> list[str]:
        return sorted(set(self._result.red).intersection(self._control.seconds) - self._control.failed)

    def audit(self, mutant: MutantResult, edit_for: EditFor) -> Audited:
        """Runs the tests with the mutant's edit, and holds what they do against its result."""
        edit = edit_for([mutant.name])
        if edit == Edit() and mutant.verdict is not Verdict.NEVER_CALLED:
            raise CannotEditError("the pipeline is given this pass as it runs, so it has no entry in its text")
        by_hand = self._by_hand(mutant, edit)
        if mutant.verdict is Verdict.UNKNOWN:
            return Audited(by_hand, [], obstacle=by_hand.doubt)
        first = differences(mutant, by_hand, self._result)
        if not first and not by_hand.doubt:
            return Audited(by_hand, [])
        # A flake would not differ twice, with a control in between. Nor would an editor read the file just then twice.
        red = self._control.failed
        self._control = self._run_control()
        self._control.failed |= red
        audited = self._compared(mutant, self._by_hand(mutant, edit), edit_for)
        return replace(audited, differences=[text for text in audited.differences if text in first])

    def _compared(self, mutant: MutantResult, by_hand: ByHand, edit_for: EditFor) -> Audited:
        if by_hand.doubt and not mutant.verdict.is_gap:  # a failure refutes a gap, whatever else escaped the edit
            return Audited(by_hand, [], obstacle=by_hand.doubt)
        audited = Audited(by_hand, differences(mutant, by_hand, self._result), obstacle=by_hand.doubt)
        has_other_failures = by_hand.breaks_suite or unlisted_catchers(mutant, by_hand, self._result)
        deletes_an_entry = mutant.kind in (Kind.UNWIRED, Kind.SLOT) and edit_for([mutant.name]).files
        if audited.differences and has_other_failures and deletes_an_entry:
            return self._without_tests_of_the_list(mutant, audited, edit_for)
        return audited

    def _without_tests_of_the_list(self, mutant: MutantResult, audited: Audited, edit_for: EditFor) -> Audited:
        """A run takes a pass's work out of the pipeline, and leaves its entry. A test of that alone is no catcher."""
        off, deleted = pass_of(mutant.name), audited.by_hand
        emptied = self._by_hand(mutant, edit_for([off]))
        both = self._by_hand(mutant, edit_for([off, mutant.name]))
        if deleted.breaks_suite and both.breaks_suite and not emptied.breaks_suite:
            return Audited(deleted, [], obstacle="the suite insists on the entry, whatever the pass does")
        unlisted = unlisted_catchers(mutant, deleted, self._result)
        exempt = unlisted & noticing_only_the_entry(deleted, emptied, both)
        unclear = unlisted & failing_for_two_reasons(deleted, emptied)
        obstacle = deleted.doubt
        if unclear:
            obstacle = f"{min(unclear)} may notice only that the entry is gone, and not the pass's work"
        rest = replace(deleted, catchers=deleted.catchers - exempt - unclear)
        return Audited(deleted, differences(mutant, rest, self._result), exempt, obstacle)

    def _run_control(self) -> PlainRun:
        control = self._guard.call(StepKind.WHOLE, self._run_unedited)
        if not control.seconds.keys() - control.failed:
            raise NoAnswerError(f"no test passes under the plain test command:\n{control.output}")
        return control

    def _run_unedited(self) -> PlainRun:
        return self._run(Edit(), lambda _: _CONTROL_SECONDS, red=set())

    def _by_hand(self, mutant: MutantResult, edit: Edit) -> ByHand:
        limit, red = self._limit_for(mutant), self._control.failed
        run = self._guard.call(StepKind.RISKY, lambda: self._run(edit, limit, red), control=self._run_unedited)
        if places := run.raised_at & edit.new_lines() if edit.has_noop else None:
            path, line = min(places)
            raise CannotEditError(f"the inserted no-op itself raises, at {relative(path, self._config.root)}:{line}")
        # Some ids differ in each process. Such a test counts only if the control has no failure that it could be.
        has_others = bool(self._control.failed - run.failed - run.seconds.keys())
        catchers = {test for test in run.failed if test in self._control.seconds or not has_others}
        catchers -= self._control.failed
        # A plugin can fail the session, say for a snapshot that no test used, and so can a crash at its end.
        fails_as_a_whole = run.code not in (0, self._control.code) and run.failed <= self._control.failed
        breaks_suite = not run.seconds or fails_as_a_whole
        doubt = self._doubt(mutant, edit, run.sighting) if edit.files else None
        return ByHand(frozenset(catchers), frozenset(run.seconds), breaks_suite, run.failed_at, doubt)

    def _doubt(self, mutant: MutantResult, edit: Edit, sighting: Sighting) -> str | None:
        """Why the run may not be what editing the files on disk would have given."""

        def named(paths: Iterable[str]) -> str:
            return some_of([relative(path, self._config.root) for path in paths])

        if sighting.read_from_disk:
            return f"a process that the edit does not reach read {named(sighting.read_from_disk)} as it is on disk"
        if sighting.old_copies:
            return f"{named(sighting.old_copies)} ran, which is a copy without the edit"
        if not sighting.has_run:
            return f"{named(edit.files)} was never imported, so the edit did not run"
        if edit.reports_itself and not sighting.was_reached and mutant.verdict is not Verdict.NEVER_CALLED:
            return "no test reached the edit, so a cache may have answered in the pass's place"
        has_children = sighting.started_programs or self._config.runner != "pytest"
        if sighting.read_from_disk is None and has_children and mutant.verdict.is_gap:
            return "the tests start programs, and without inotify it cannot be seen whether those got the edit"
        return None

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
        with guarding_project(config) as guard:
            yield Auditor(config, workspace, guard, result, budget)
    finally:
        workspace.remove()
