"""Audits one mutant at a time: runs the plain test command with its edit, and compares that with its result."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ..model.config import Config, relative
from ..model.enums import How, Verdict, pass_of
from ..model.result import MutantResult, Result
from ..processes.guard.guard import Guard, StepKind, guarding_project
from ..processes.workspace import Workspace
from ..runners import RUNNERS
from ..support.errors import NoAnswerError
from ..support.text import count, some_of
from .compare import ByHand, differences, failing_for_two_reasons, noticing_only_the_entry, unlisted_catchers
from .overlay import EditReach
from .plain_run import PlainRun, TimeLimit, run_plainly
from .text import CannotEditError, Edit, EditedTests

_MOST_FATAL_TESTS = 5
_CONTROL_SECONDS = 1800.0

# Gives the edit for these mutants of one pass, by their names.
EditFor = Callable[[Sequence[str]], Edit]


@dataclass(frozen=True)
class Audited:
    """The audit's finding on one mutant. It agrees if it has neither differences nor an obstacle."""

    by_hand: ByHand
    differences: list[str]  # from the mutant's result, in words
    noticing_only_the_entry: frozenset[str] = frozenset()  # they miss the pass in a list, and not its work
    obstacle: str | None = None  # why the mutant could not be checked in full


@dataclass(frozen=True)
class _Allowance:
    """The time that a run with an edit gets: some seconds, and a multiple of what the control took."""

    seconds: float
    factor: int


# Both are more than a trial gets.
_USUAL_ALLOWANCE = _Allowance(seconds=10.0, factor=20)
_LONG_ALLOWANCE = _Allowance(seconds=60.0, factor=150)


class Auditor:
    """Checks the mutants of one result. It starts with a control: the plain test command with no edit."""

    def __init__(
        self, config: Config, workspace: Workspace, guard: Guard, result: Result, budget: float | None
    ) -> None:
        """Runs the control at once. `result` is the run to check, and `budget` the seconds that the whole audit has.

        `workspace` holds temporary files, and `guard` puts back what tests write into the project.
        """
        self._config = config
        self._workspace = workspace
        self._guard = guard
        self._result = result
        self._deadline = time.monotonic() + (budget or math.inf)
        self._control = self._run_control()

    @property
    def wrongly_red(self) -> list[str]:
        """The tests that the result lists as red, though they pass in the control."""
        return sorted(_passed(self._control).intersection(self._result.red))

    def audit(self, mutant: MutantResult, edit_for: EditFor) -> Audited:
        """Checks one mutant's verdict: makes the mutant by editing the source, runs the tests, and compares the two.

        A difference, or a doubt that the tests ran the edited code, must come up twice, with a new control in between.
        A flaky test would not repeat it, and neither would an editor that happened to read the file.
        """
        edit = edit_for([mutant.name])
        if edit == Edit() and mutant.verdict is not Verdict.NEVER_CALLED:
            raise CannotEditError("the pipeline is given this pass as it runs, so it has no entry in its text")
        if edit.tests and not edit.files and (missed := _missed_tests(mutant, edit.tests)):
            raise CannotEditError(_on_missed_tests(missed))
        first_try = self._try_edit(mutant, edit)
        if mutant.verdict is Verdict.UNKNOWN:
            return Audited(first_try, [], obstacle=first_try.doubt)
        first_differences = differences(mutant, first_try, self._result)
        if not first_differences and not first_try.doubt:
            return Audited(first_try, [], obstacle=_left_unchecked(mutant, first_try))

        self._repeat_control()
        audited = self._compare(mutant, self._try_edit(mutant, edit), edit_for)
        repeated = [difference for difference in audited.differences if difference in first_differences]
        return replace(audited, differences=repeated)

    def _compare(self, mutant: MutantResult, by_hand: ByHand, edit_for: EditFor) -> Audited:
        """Judges a mutant's result by `by_hand`, which is what the tests did with the mutant edited into the source.

        If the edit deleted the pass from a pipeline and more tests fail than the result lists, those may only look at
        the list of passes. Further runs then tell.
        """
        # Only a gap is compared in spite of a doubt: a failure refutes it, whatever else escaped the edit.
        if by_hand.doubt and not mutant.verdict.is_gap:
            return Audited(by_hand, [], obstacle=by_hand.doubt)
        found = differences(mutant, by_hand, self._result)
        has_unlisted_failures = by_hand.breaks_suite or unlisted_catchers(mutant, by_hand, self._result)
        edit = edit_for([mutant.name])
        deletes_an_entry = mutant.kind.is_in_pipeline and edit.files and not edit.tests
        if found and has_unlisted_failures and deletes_an_entry:
            return self._compare_without_tests_of_the_list(mutant, by_hand, edit_for)
        return Audited(by_hand, found, obstacle=by_hand.doubt or _left_unchecked(mutant, by_hand))

    def _compare_without_tests_of_the_list(self, mutant: MutantResult, deleted: ByHand, edit_for: EditFor) -> Audited:
        """Judges a mutant that takes a pass out of a pipeline, excusing tests that only look at the list of passes.

        `deleted` is what the tests did with the pass's entry deleted from the source. A trial leaves the entry and
        takes out only its work, so `assert len(PASSES) == 7` is no catcher. Two more runs tell such tests apart: one
        where the pass returns at once, and one with both edits.
        """
        pass_name = pass_of(mutant.name)
        emptied = self._try_edit(mutant, edit_for([pass_name]))
        both = self._try_edit(mutant, edit_for([pass_name, mutant.name]))
        if deleted.breaks_suite and both.breaks_suite and not emptied.breaks_suite:
            return Audited(deleted, [], obstacle="the suite insists on the entry, whatever the pass does")

        unlisted = unlisted_catchers(mutant, deleted, self._result)
        exempt = unlisted & noticing_only_the_entry(deleted, emptied, both)
        unclear = unlisted & failing_for_two_reasons(deleted, emptied)
        obstacle = deleted.doubt
        if unclear:
            obstacle = f"{min(unclear)} may notice only that the entry is gone, and not the pass's work"
        without_them = replace(deleted, catchers=deleted.catchers - exempt - unclear)
        return Audited(deleted, differences(mutant, without_them, self._result), exempt, obstacle)

    def _run_control(self) -> PlainRun:
        """Runs the suite with no edit. Raises NoAnswerError if no test passes."""
        control = self._guard.call(StepKind.WHOLE, self._run_unedited)
        if not _passed(control):
            raise NoAnswerError(f"no test passes under the plain test command:\n{control.output}")
        return control

    def _repeat_control(self) -> None:
        """Runs a new control. A test that has failed in any control stays red."""
        red = self._control.tests.failed
        self._control = self._run_control()
        self._control.tests.failed.update(red)

    def _run_unedited(self) -> PlainRun:
        return self._run_past_fatal_tests(Edit(), lambda _: _CONTROL_SECONDS, red=set())

    def _try_edit(self, mutant: MutantResult, edit: Edit) -> ByHand:
        """Runs the suite with a mutant edited into the source, and says which tests fail that pass without the edit."""
        limit = self._time_limit_for(mutant)
        red = self._control.tests.failed
        run = self._guard.call(
            StepKind.RISKY, lambda: self._run_past_fatal_tests(edit, limit, red), control=self._run_unedited
        )
        self._refuse_raising_noop(edit, run)
        return ByHand(
            catchers=_catchers(run, self._control),
            ran=frozenset(run.tests.seconds),
            breaks_suite=_breaks_suite(run, self._control),
            failed_at=run.tests.failed_at,
            doubt=self._doubt(mutant, edit, run.reach) if edit.files else None,
            missed=_missed_tests(mutant, edit.tests) if edit.tests else {},
        )

    def _refuse_raising_noop(self, edit: Edit, run: PlainRun) -> None:
        """Raises CannotEditError if a test failed by an exception in the `return` that passcov put in the pass's place.

        Such a failure shows that the edit is wrong, and not that the test catches the pass.
        """
        if not edit.has_noop:
            return
        if places := run.tests.raised_at & edit.new_lines():
            path, line = min(places)
            raise CannotEditError(f"the inserted no-op itself raises, at {relative(path, self._config.root)}:{line}")

    def _doubt(self, mutant: MutantResult, edit: Edit, reach: EditReach) -> str | None:
        """Why some test may have run without the edit, so that the run proves nothing. None if there is no such doubt.

        The edit is not written to disk, but served to Python processes as they read the file. `reach` says which did.
        """

        def named(paths: Iterable[str]) -> str:
            return some_of([relative(path, self._config.root) for path in paths])

        if edit.tests:
            return None if reach.was_read else "lit did not read the edited RUN lines"
        if reach.read_from_disk:
            return f"a process that the edit does not reach read {named(reach.read_from_disk)} as it is on disk"
        if reach.old_copies:
            return f"{named(reach.old_copies)} ran, which is a copy without the edit"
        if not reach.has_run:
            return f"{named(edit.files)} was never imported, so the edit did not run"
        if edit.reports_itself and not reach.was_reached and mutant.verdict is not Verdict.NEVER_CALLED:
            return "no test reached the edit, so a cache may have answered in the pass's place"
        tests_are_programs = not RUNNERS[self._config.runner].runs_tests_in_process
        starts_programs = reach.started_programs or tests_are_programs
        if reach.read_from_disk is None and starts_programs and mutant.verdict.is_gap:
            return "the tests start programs, and without inotify it cannot be seen whether those got the edit"
        return None

    def _run_past_fatal_tests(self, edit: Edit, limit: TimeLimit, red: Set[str]) -> PlainRun:
        """Runs the suite, and after a test that crashes or hangs starts again without that one, as a person would.

        Such tests count as failed. It gives up after a few of them, not counting those that are `red` anyway.
        """

        def limit_within_budget(test: str | None) -> float:
            """The test's time limit. A run asks for it constantly, so this also enforces the audit's budget."""
            if time.monotonic() > self._deadline:
                raise NoAnswerError("the budget ran out")
            return limit(test)

        fatal: list[str] = []
        while True:
            run = run_plainly(self._config, self._workspace, edit, limit_within_budget, left_out=fatal)
            if run.fatal_test is None:
                break
            fatal.append(run.fatal_test)
            if len(set(fatal) - red) == _MOST_FATAL_TESTS:
                break
        for test in fatal:
            run.tests.record(test, seconds=0.0, has_failed=True)
        return run

    def _time_limit_for(self, mutant: MutantResult) -> TimeLimit:
        """The time limits for a run with the mutant's edit. They are long where a timeout could decide the verdict."""
        is_caught_without_timeouts = any(how is not How.TIMEOUT for how in mutant.how.values())
        allowance = _USUAL_ALLOWANCE if is_caught_without_timeouts else _LONG_ALLOWANCE
        least = max(allowance.seconds, self._config.timeout or 0)
        control = self._control
        slowest = max(control.tests.seconds.values())

        def limit(test: str | None) -> float:
            """The seconds that this test may take, or with None, that may pass while no test is known to be running."""
            # A runner that does not say which test is running needs the time of the whole suite.
            usual = control.total_seconds if test is None else control.tests.seconds.get(test, slowest)
            return least + allowance.factor * usual

        return limit


def _missed_tests(mutant: MutantResult, edited: EditedTests) -> dict[str, str]:
    """The tests in which the run saw the pass, and in which it may still run after an edit of RUN lines, with why."""
    callers = sorted({*mutant.caught_by, *(mutant.called_in or ())})
    return {test: why for test in callers if (why := edited.why_missed(test))}


def _left_unchecked(mutant: MutantResult, by_hand: ByHand) -> str | None:
    """Why an edit of RUN lines does not settle the verdict, if it misses a listed catcher or a test of a gap."""
    unsettled = {test: why for test, why in by_hand.missed.items() if test not in by_hand.catchers}
    if mutant.verdict is Verdict.CAUGHT:
        unsettled = {test: why for test, why in unsettled.items() if test in mutant.caught_by}
    return _on_missed_tests(unsettled) if unsettled else None


def _on_missed_tests(missed: Mapping[str, str]) -> str:
    """Says that no edit takes the pass out of these tests, and why not for the first."""
    test, why = next(iter(missed.items()))
    others = f" (nor out of {count(len(missed) - 1, 'more test')})" if len(missed) > 1 else ""
    return f"no edit takes it out of {test}{others}, as {why}"


def _passed(run: PlainRun) -> set[str]:
    """The tests that ran and did not fail."""
    return run.tests.seconds.keys() - run.tests.failed


def _catchers(run: PlainRun, control: PlainRun) -> frozenset[str]:
    """The tests that fail in the run with the edit, and not in the control.

    Some ids differ in each process. So where a failure of the control is missing from the run, a failure under an id
    that the control does not have may be the same one, and does not count.
    """
    new_failures = frozenset(run.tests.failed - control.tests.failed)
    missing_failures = control.tests.failed - run.tests.failed - run.tests.seconds.keys()
    if missing_failures:
        return new_failures.intersection(control.tests.seconds)
    return new_failures


def _breaks_suite(run: PlainRun, control: PlainRun) -> bool:
    """Whether the edit keeps every test from running, or fails the command with no test to blame.

    A plugin can fail the session, say for a snapshot that no test used, and so can a crash at its end.
    """
    if not run.tests.seconds:
        return True
    return run.code not in (0, control.code) and run.tests.failed <= control.tests.failed


@contextmanager
def auditing(config: Config, result: Result, budget: float | None) -> Iterator[Auditor]:
    """Gives an auditor for the result, and guards the project's files while it works. `budget` is in seconds."""
    workspace = Workspace(config.root)
    try:
        with guarding_project(config) as guard:
            yield Auditor(config, workspace, guard, result, budget)
    finally:
        workspace.remove()
