"""What it means that a test failed with a mutant: a catch, a flake, or a reason to try again."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..model.enums import How, pass_of
from ..model.knowledge import Catch, Control, Evidence, Knowledge
from ..model.noop import DELETED
from ..model.outcome import Event, Outcome, Status
from ..model.reason import Doubt, Flakiness, Reason
from ..model.trial import Concurrency, Purpose, TrialRun, is_test
from ..ways import way_of
from .knowledge import Experiment, Finding
from .limits import was_rushed

_COLLISION = re.compile(r"in use|\block|exists|busy", re.IGNORECASE)
_REPEATS_AFTER_COLLISION = 3


@dataclass(frozen=True)
class Reading:
    """What the failures of a trial mean beside their control, and what must run next."""

    finding: Finding = field(default_factory=Finding)
    try_elsewhere: tuple[str, ...] = ()  # these tests fail here with or without the mutant
    try_again: Control | None = None  # the trial was no fair match for its control
    needs_whole_suite: bool = False  # only that shows which test a teardown would fail


def caused_failures(run: TrialRun, mutant: str) -> set[str]:
    """The failures that the mutant can have caused, as against those from before it had done anything."""
    # The events of a process that died while collecting are lost with it.
    has_acted = any(file.saw(mutant, Event.SWITCHED) or file.failed for file in run.files.values())
    caused = set()
    for outcome in run.outcomes.values():
        has_acted = has_acted or outcome.saw(mutant, Event.SWITCHED)
        if outcome.failed and has_acted:
            caused.add(outcome.test)
    return caused


def with_losses(run: TrialRun, known: Knowledge) -> TrialRun:
    """Marks as `LOST` the tests that ran in the baseline, and here were skipped or not found.

    Such a test is no evidence, and must not pass for one that stayed green.
    """
    if run.trial.purpose in (Purpose.BASELINE, Purpose.EXPERIMENT):
        return run
    usual = known.baseline.outcomes
    lost = {}
    for test, outcome in run.outcomes.items():
        if outcome.status not in (Status.SKIPPED, Status.XFAILED) or test not in usual:
            continue
        if usual[test].status not in (outcome.status, Status.SKIPPED, Status.FAILED):
            lost[test] = replace(outcome, status=Status.LOST)
    not_found = [test for test, cases in run.stand_ins.items() if not cases and test in usual]
    # A file that fails to collect explains its missing tests, and is the failure to follow up.
    if not_found and not any(file.failed for file in run.files.values()):
        lost.update({test: Outcome(test, Status.LOST) for test in not_found})
    if not lost:
        return run
    return replace(run, outcomes={**run.outcomes, **lost})


def unexpected_failures(run: TrialRun, known: Knowledge) -> list[Outcome]:
    """The outcomes of the usable tests that failed or were lost, in the order in which they ran."""
    not_green = [outcome for outcome in run.outcomes.values() if outcome.status in (Status.FAILED, Status.LOST)]
    return [outcome for outcome in not_green if known.is_usable(outcome.test)]


def to_follow_up(run: TrialRun, known: Knowledge) -> list[TrialRun]:
    """Divides a run into the parts that each get a control.

    Where tests are isolated, each failure is a part of its own, so that mutants can share its control.
    """
    if not known.suite.runner.isolates_tests:
        return [run]
    failures = unexpected_failures(run, known)
    if not all(is_test(failure.test) for failure in failures):
        return [run]
    return [replace(run, outcomes=run.files | {failure.test: failure}) for failure in failures]


def control_for(run: TrialRun, fresh: bool, known: Knowledge) -> Control | None:
    """The control for a run: the same tests as far as its last failure. None where nothing failed."""
    failures = unexpected_failures(run, known)
    if not failures:
        return None
    last = failures[-1].test
    if not is_test(last):  # a file failed, and its control is to collect it
        return Control((), fresh)
    return Control(run.tests, fresh).up_to(last)


def read_failures(
    run: TrialRun, mutant: str, control: Control, control_run: TrialRun, known: Knowledge, control_came_first: bool
) -> Reading:
    """Sorts the failures of a run with one mutant, now that their control has run too.

    A failure is a catch if the test passed the control, had time enough, and failed after the mutant took effect.
    """
    is_unfit_for_forks = known.forks_fail or not known.hanging_in_forks.isdisjoint(control.tests)
    if is_unfit_for_forks and not run.trial.fresh:
        return Reading(try_again=control)
    caused = caused_failures(run, mutant)
    catches: list[Catch] = []
    flaky: dict[str, Reason] = {}
    spurious: dict[str, Reason] = {}
    try_elsewhere: list[str] = []
    try_again = None
    needs_whole_suite = False
    for failure in unexpected_failures(run, known):
        test = failure.test
        if failure.is_early_teardown and run.trial.tests != known.baseline.runnable:
            needs_whole_suite = True
        elif not control_run.passes(test):
            try_elsewhere.append(test)
        elif failure.how is None:  # the mutant makes it skip, as it would by hand
            continue
        elif was_rushed(failure, run, known):
            try_again = control.up_to(test)
        elif test in caused:
            catches.append(Catch(test, failure.how, control, control_came_first, failure.message))
        elif _should_have_reported(mutant, test, known):
            spurious[test] = Reason(Doubt.FAILED_WITHOUT_SKIP, test)
        else:
            flaky[test] = Reason(Flakiness.FAILED_BEFORE_MUTANT_ACTED, names=(mutant,))
    finding = Finding(flaky=flaky, catches=tuple(catches), spurious=spurious)
    return Reading(finding, tuple(try_elsewhere), try_again, needs_whole_suite)


def _should_have_reported(mutant: str, test: str, known: Knowledge) -> bool:
    """Whether the compiler itself reports this pass, and the test reaches it, so that it ought to say it skipped it."""
    watch = way_of(known.suite.catalog.pass_of(mutant)).watch
    return watch.is_self_reported and test in known.baseline.tests_where(mutant, Event.REACHED)


def find_passing_control(
    test: str, failed_in: Control, failure: TrialRun, known: Knowledge
) -> Experiment[tuple[Control | None, Finding]]:
    """Looks for the conditions under which a test passes, after it passed in the baseline and then failed a control.

    Without any, the finding says that the test is flaky.
    """
    outcome = failure.outcome_of(test)
    has_hung = outcome is not None and outcome.ended_process
    if outcome and not has_hung:
        again = yield failed_in.trial(Concurrency.EXCLUSIVE)
        if again.passes(test):
            if again.trial.fresh != failure.trial.fresh:  # forks have been given up in between
                return replace(failed_in, fresh=True), Finding()
            if _may_have_collided(outcome, failure, known) and (yield from _passes_alone(test, failed_in)):
                return failed_in, Finding(is_collision=True)
            return None, Finding(flaky={test: Reason(Flakiness.FAILED_CONTROL_ONCE)})
    for control in _other_controls(test, has_hung, known):
        if control == failed_in:
            continue
        # It runs even if the baseline has run it: what that left on disk may be why the test fails now.
        run = yield control.trial()
        if run.passes(test):
            needs_only_a_new_process = control == Control((test,), fresh=True)
            return control, Finding(forks_fail=needs_only_a_new_process)
    return None, Finding(flaky={test: Reason(Flakiness.PASSED_ONLY_IN_BASELINE)}, stopped_passing=frozenset([test]))


def without_fatal_tests(test: str, passing: Control, evidence: Evidence) -> tuple[str, ...]:
    """The tests to run so that `test` gets its turn with the mutant, under the control that it is known to pass.

    Earlier tests that would end the process with this mutant are left out.
    """
    fatal = evidence.fatal.union(other for other, catch in evidence.catches.items() if catch.how.ends_process)
    return tuple(other for other in passing.tests if other == test or other not in fatal)


def endings(run: TrialRun, known: Knowledge) -> Iterator[tuple[int, Outcome]]:
    """The run's outcomes, each with a hash of its conditions: the trial's settings, and the tests and mutants so far.

    A test that ends differently under the same hash is flaky. Failures that may be by chance are left out.
    """
    trial = run.trial
    # Detours may leave something behind, and trials of these purposes differ in ways that the digest does not hold.
    if trial.detours or trial.purpose in (Purpose.BASELINE, Purpose.NOOP, Purpose.SWITCH):
        return
    # An item is deleted only where its mutant is on from the start.
    off_throughout = set(map(pass_of, trial.mutants))
    deleted = frozenset(key for key, noop in trial.noops.items() if noop.shape == DELETED and key[0] in off_throughout)
    conditions = hash(
        (trial.fresh, trial.watch, trial.shares_cores, trial.capture, trial.recorded, trial.hidden, deleted)
    )
    for test in run.tests:
        outcome = run.outcomes[test]
        conditions = hash((conditions, test, trial.mutants_by_test.get(test, trial.mutants)))
        if not (outcome.failed and _may_be_by_chance(outcome, run, known)):
            yield conditions, outcome


def _may_be_by_chance(failure: Outcome, run: TrialRun, known: Knowledge) -> bool:
    """Whether a failure may depend on what differs from trial to trial: its end, its limits or its neighbours."""
    return failure.is_early_teardown or failure.how is How.TIMEOUT or _may_have_collided(failure, run, known)


def variation(run: TrialRun, failed_before: Mapping[int, bool], known: Knowledge) -> Finding:
    """Finds the tests that are flaky, because they ended otherwise under the same conditions before.

    `failed_before` says, for the digest of each of the earlier `endings`, whether the test failed.
    """
    flaky = {}
    for conditions, outcome in endings(run, known):
        has_varied = failed_before.get(conditions, outcome.failed) != outcome.failed
        if has_varied and outcome.test not in known.flaky:
            flaky[outcome.test] = Reason(Flakiness.VARIED)
    return Finding(flaky=flaky)


def _may_have_collided(failure: Outcome, run: TrialRun, known: Knowledge) -> bool:
    """Whether the test may have failed over a file or a port that another trial was using, unseen by the probes."""
    if known.suite.jobs == 1 or run.trial.concurrency is Concurrency.EXCLUSIVE:
        return False
    if failure.test in known.baseline.sharers:  # it is known to share something, so its trials take turns
        return False
    return bool(_COLLISION.search(failure.message)) or failure.test in known.baseline.spawners


def _passes_alone(test: str, control: Control) -> Experiment[bool]:
    """Whether the test passes this control several times over, with no other trial running."""
    for _ in range(_REPEATS_AFTER_COLLISION):
        run = yield control.trial(Concurrency.EXCLUSIVE)
        if not run.passes(test):
            return False
    return True


def _other_controls(test: str, has_hung: bool, known: Knowledge) -> list[Control]:
    """The conditions to try, the cheapest first, for a test that passed in the baseline and has failed a control.

    It runs alone, after the earlier tests of its file, and after all earlier tests: in a fork, then in a new process.
    """
    file_of = known.suite.runner.file_of
    with_all_earlier = (*_tests_before(test, known), test)
    with_own_file = tuple(other for other in with_all_earlier if file_of(other) == file_of(test))
    controls = []
    if known.can_fork:
        controls += [Control((test,)), Control(with_own_file), Control(with_all_earlier)]
    if known.suite.config.isolation != "fork":
        controls += [Control((test,), fresh=True), Control(with_all_earlier, fresh=True)]
        if has_hung:  # the fork is then the likeliest cause, and each further hang is a long wait
            controls.insert(0, Control((test,), fresh=True))
    return list(dict.fromkeys(controls))


def _tests_before(test: str, known: Knowledge) -> tuple[str, ...]:
    """The tests that come before this one in the suite. A case that the baseline lacks has its function's place."""
    runnable, function_of = known.baseline.runnable, known.suite.runner.function_of
    if test in runnable:
        return runnable[: runnable.index(test)]
    for index, other in enumerate(runnable):
        if function_of(other) == function_of(test):
            return runnable[:index]
    return ()
