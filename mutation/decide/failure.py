"""What it means that a test failed with a mutant."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..model.enums import How
from ..model.noop import DELETED
from ..model.trial import Concurrency, Event, Outcome, Purpose, Status, TrialRun, is_test
from .knowledge import Catch, Control, Evidence, Experiment, Finding, Knowledge
from .limits import was_rushed
from .trace import NEVER_SKIPPED

_COLLISION = re.compile(r"in use|\block|exists|busy", re.IGNORECASE)
_REPEATS_AFTER_COLLISION = 3


@dataclass(frozen=True)
class Reading:
    """Of a trial's failures, beside their control."""

    finding: Finding = field(default_factory=Finding)
    try_elsewhere: tuple[str, ...] = ()  # they fail here with or without the mutant
    try_again: Control | None = None  # the trial was no fair match for its control
    needs_whole_suite: bool = False  # only that shows which test a teardown would fail


def caused_failures(run: TrialRun, mutant: str) -> set[str]:
    """The failures that the mutant can have caused, as against those from before it had done anything."""
    files = (outcome for name, outcome in run.outcomes.items() if not is_test(name))
    # The events of a process that died while collecting are lost with it.
    has_acted = any(file.saw(mutant, Event.SWITCHED) or file.failed for file in files)
    caused = set()
    for outcome in run.outcomes.values():
        has_acted = has_acted or outcome.saw(mutant, Event.SWITCHED)
        if outcome.failed and has_acted:
            caused.add(outcome.test)
    return caused


def with_losses(run: TrialRun, known: Knowledge) -> TrialRun:
    """A test that did not run is no evidence, and must not pass for one that stayed green."""
    if run.trial.purpose in (Purpose.BASELINE, Purpose.EXPERIMENT):
        return run
    usual = known.baseline.outcomes
    lost = {
        test: replace(outcome, status=Status.LOST)
        for test, outcome in run.outcomes.items()
        if outcome.status in (Status.SKIPPED, Status.XFAILED) and test in usual
        if usual[test].status not in (outcome.status, Status.SKIPPED, Status.FAILED)
    }
    if not any(outcome.failed for name, outcome in run.outcomes.items() if run.stand_ins and not is_test(name)):
        lost |= {
            test: Outcome(test, Status.LOST) for test, cases in run.stand_ins.items() if not cases and test in usual
        }
    return replace(run, outcomes={**run.outcomes, **lost}) if lost else run


def unexpected_failures(run: TrialRun, known: Knowledge) -> list[Outcome]:
    """The failed and the lost, of the tests that count."""
    return [o for o in run.outcomes.values() if o.status in (Status.FAILED, Status.LOST) and known.is_usable(o.test)]


def to_follow_up(run: TrialRun, known: Knowledge) -> list[TrialRun]:
    """Where tests are isolated, each failure stands for itself, and mutants share its control."""
    if not known.suite.runner.isolates_tests or not all(
        is_test(failure.test) for failure in unexpected_failures(run, known)
    ):
        return [run]
    files = {name: outcome for name, outcome in run.outcomes.items() if not is_test(name)}
    return [replace(run, outcomes={**files, failure.test: failure}) for failure in unexpected_failures(run, known)]


def control_for(run: TrialRun, fresh: bool, known: Knowledge) -> Control | None:
    """The same tests as far as the last failure, or None where nothing needs a control."""
    failed = [failure.test for failure in unexpected_failures(run, known)]
    if not failed:
        return None
    return Control(run.tests, fresh).up_to(failed[-1]) if is_test(failed[-1]) else Control((), fresh)


def read_failures(
    run: TrialRun, mutant: str, control: Control, control_run: TrialRun, known: Knowledge, control_came_first: bool
) -> Reading:
    if known.forks_fail and not run.trial.fresh:
        return Reading(try_again=control)
    caused = caused_failures(run, mutant)
    catches, flaky, elsewhere, again, needs_whole_suite = [], {}, [], None, False
    spurious = {}
    for failure in unexpected_failures(run, known):
        test = failure.test
        if failure.is_early_teardown and run.trial.tests != known.baseline.runnable:
            needs_whole_suite = True
        elif not control_run.passes(test):
            elsewhere.append(test)
        elif failure.how is None:  # the mutant makes it skip, as it would by hand
            continue
        elif was_rushed(failure, run, known):
            again = control.up_to(test)
        elif test in caused:
            catches.append(Catch(test, failure.how, control, control_came_first, failure.message))
        elif known.suite.catalog.pass_of(mutant).spec.trace and test in known.baseline.tests_where(
            mutant, Event.REACHED
        ):
            spurious[test] = NEVER_SKIPPED
        else:
            flaky[test] = f"it failed before {mutant} had done anything, and passed its control"
    finding = Finding(flaky=flaky, catches=tuple(catches), spurious=spurious)
    return Reading(finding, tuple(elsewhere), again, needs_whole_suite)


def find_passing_control(
    test: str, failed_in: Control, failure: TrialRun, known: Knowledge
) -> Experiment[tuple[Control | None, Finding]]:
    """For a test that passed in the baseline and then failed a control: where it does pass, if anywhere."""
    outcome = failure.outcome_of(test)
    has_hung = outcome is not None and outcome.ended_process
    if outcome and not has_hung and (again := (yield failed_in.trial(Concurrency.EXCLUSIVE))).passes(test):
        if again.trial.fresh != failure.trial.fresh:  # forks have been given up in between
            return replace(failed_in, fresh=True), Finding()
        if _may_have_collided(outcome, failure, known) and (yield from _passes_alone(test, failed_in)):
            return failed_in, Finding(is_collision=True)
        return None, Finding(flaky={test: "it failed a control, and then passed the same one"})
    for control in _other_controls(test, has_hung, known):
        # Not the baseline's word for it: what that left on disk may be why the test fails now.
        if control != failed_in and (yield control.trial()).passes(test):
            return control, Finding(forks_fail=control == Control((test,), fresh=True))
    return None, Finding(flaky={test: "it passed in the baseline, and never since"}, stopped_passing=frozenset([test]))


def way_to(test: str, passing: Control, evidence: Evidence) -> tuple[str, ...]:
    """The control's tests, without the earlier ones that would end the process with this mutant."""
    fatal = evidence.fatal.union(other for other, catch in evidence.catches.items() if catch.how.ends_process)
    return tuple(other for other in passing.tests if other == test or other not in fatal)


def endings(run: TrialRun, known: Knowledge) -> Iterator[tuple[int, Outcome]]:
    """Each outcome that a repeat must match, with a digest of its conditions: the tests and mutants up to it."""
    trial = run.trial
    if trial.detours:  # they may leave something behind
        return
    deleted = frozenset(key for key, noop in trial.noops.items() if noop.shape == DELETED)
    conditions = hash((trial.fresh, trial.watch, trial.shares_cores, trial.capture, trial.hidden, deleted))
    for test in run.tests if trial.purpose not in (Purpose.BASELINE, Purpose.NOOP, Purpose.SWITCH) else ():
        outcome = run.outcomes[test]
        conditions = hash((conditions, test, trial.mutants_by_test.get(test, trial.mutants)))
        # Limits differ from one trial to the next.
        if not outcome.failed or not (
            outcome.is_early_teardown or outcome.how is How.TIMEOUT or _may_have_collided(outcome, run, known)
        ):
            yield conditions, outcome


def variation(run: TrialRun, failed_before: Mapping[int, bool], known: Knowledge) -> Finding:
    """`failed_before` holds the earlier `endings`."""
    varied = (o.test for key, o in endings(run, known) if failed_before.get(key, o.failed) != o.failed)
    reason = "it both passed and failed under the same conditions"
    return Finding(flaky={test: reason for test in varied if test not in known.flaky})


def _may_have_collided(outcome: Outcome, run: TrialRun, known: Knowledge) -> bool:
    """With another trial, where the probes cannot see."""
    had_company = known.suite.jobs > 1 and run.trial.concurrency is not Concurrency.EXCLUSIVE
    is_suspect = _COLLISION.search(outcome.message) or outcome.test in known.baseline.spawners
    return had_company and bool(is_suspect) and outcome.test not in known.baseline.sharers


def _passes_alone(test: str, control: Control) -> Experiment[bool]:
    for _ in range(_REPEATS_AFTER_COLLISION):
        if not (yield control.trial(Concurrency.EXCLUSIVE)).passes(test):
            return False
    return True


def _other_controls(test: str, has_hung: bool, known: Knowledge) -> list[Control]:
    """Alone, after the earlier tests of its file, and after all earlier tests; in a fork, and then in a new process."""
    runner, runnable = known.suite.runner, known.baseline.runnable
    cases = [index for index, other in enumerate(runnable) if other == test]
    cases = cases or [i for i, other in enumerate(runnable) if runner.function_of(other) == runner.function_of(test)]
    earlier = (*runnable[: min(cases, default=0)], test)
    in_file = tuple(other for other in earlier if runner.file_of(other) == runner.file_of(test))
    forks = [Control(tests) for tests in ((test,), in_file, earlier)] if known.can_fork else []
    fresh = [Control(tests, True) for tests in ((test,), earlier)] if known.suite.config.isolation != "fork" else []
    return list(dict.fromkeys(fresh[:1] + forks + fresh if has_hung else forks + fresh))
