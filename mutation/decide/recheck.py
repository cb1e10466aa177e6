"""What the gate runs: each line of the lock once more, and a search for what that leaves open."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ..model.catalog import Catalog, Mutant
from ..model.enums import How, Verdict, pass_of
from ..model.gate import Lock, Proof
from ..model.knowledge import Catch, Control, Knowledge
from ..model.outcome import Event, Outcome, SideEffect, Status
from ..model.reason import Doubt, Reason
from ..model.result import MutantResult
from ..model.shard import WHOLE, Shard
from ..model.suite import Suite
from ..model.trial import Concurrency, Purpose, Trial, TrialRun, WatchLevel, only_tests
from ..ways import way_of_mutant
from .deletion import deleting, is_deletable
from .ids import by_names
from .knowledge import Experiment, Finding
from .lowering import is_lowering
from .noop_check import can_check_guess, may_fail_by_guess, noops_of
from .proof import Step, cross_check, off_on, proof_trial

_HAZARDS = SideEffect.SHARES | SideEffect.RUNS_PROGRAM


@dataclass(frozen=True)
class GateOptions:
    """What `passcov gate` is asked for."""

    lock: Lock
    full: bool = False
    updates: bool = False
    accept: str | None = None  # the reason to give to new gaps
    shard: Shard = WHOLE
    names: tuple[str, ...] = ()  # the passes or mutants to update; none for everything
    changed_tests: frozenset[str] = frozenset()  # the first to try in a search

    @property
    def must_know_all_passes(self) -> bool:
        """Whether passes that are learnt from the trace take the whole suite, as the lock's names will not do."""
        return self.full or self.updates or self.lock == Lock()

    def for_catalog(self, catalog: Catalog) -> "GateOptions":
        """The same options with the catalog's own names for ids and aliases, as the other methods need them."""
        return replace(self, lock=by_names(self.lock, catalog), names=tuple(map(catalog.resolve, self.names)))

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        """The mutants to rule on. A named pass brings all its mutants, and a named mutant brings its pass's `off`.

        A pass that the compiler always runs counts only if it is named, or as far as the lock has it.
        """
        mutants = catalog.mutants_of(catalog.share_of(self.shard, catalog.pass_named))
        if not self.names:
            locked = {*self.lock.caught, *self.lock.gaps}
            locked.update(map(pass_of, tuple(locked)))
            return [m for m in mutants if m.name in locked or not catalog.pass_of(m.name).is_required]
        named = set(self.names).union(map(pass_of, self.names))
        return [mutant for mutant in mutants if mutant.name in named or mutant.pass_name in self.names]

    def asked_about(self, catalog: Catalog) -> list[str]:
        """The mutants that the user has named, each by its own name or by its pass's."""
        return [m.name for m in self.mutants(catalog) if m.name in self.names or m.pass_name in self.names]

    def proofs(self, catalog: Catalog) -> dict[str, Proof]:
        """The lock's lines to prove again."""
        return {m.name: self.lock.caught[m.name] for m in self.mutants(catalog) if m.name in self.lock.caught}

    def left_open(self, catalog: Catalog, rechecked: Mapping[str, MutantResult]) -> list[Mutant]:
        """The mutants to search the suite for, given the results so far."""
        return [m for m in self.mutants(catalog) if self._needs_search(m.name, rechecked.get(m.name))]

    def _needs_search(self, name: str, so_far: MutantResult | None) -> bool:
        """Whether the suite may have a better answer for this mutant, and these options want it."""
        is_thorough = self.full or self.updates
        if name in self.lock.gaps and not is_thorough:
            return False
        if so_far is None:
            return True
        if so_far.verdict is not Verdict.CAUGHT:  # only an update looks for another test than one that is skipped here
            return self.updates
        return is_thorough and so_far.is_weakly_caught  # a test in which the pass fires may catch it by now

    def may_search_lazily(self, mutants: Iterable[Mutant]) -> bool:
        """Whether to try the likeliest tests for these mutants before the whole suite.

        That does not pay for a known gap, which is likely to need the whole suite. Nor is it done for a first lock,
        which should get the cheapest proofs of all.
        """
        has_a_lead = bool(self.lock.caught or self.changed_tests or self.names)
        has_a_known_gap = any(mutant.name in self.lock.gaps for mutant in mutants)
        return has_a_lead and not self.full and not has_a_known_gap


def is_all_skipped(suite: Suite) -> bool:
    """Whether there is no test only because the test files skip themselves here."""
    statuses = {file.status for file in suite.collection.files}
    return not suite.collection.tests and Status.SKIPPED in statuses and Status.FAILED not in statuses


def locked_baselines(proofs: Iterable[Proof]) -> dict[tuple[str, ...], Trial]:
    """The gate's own small baseline: a trial for the tests of each proof, and one for each test that shows a no-op."""
    sequences = []
    for proof in proofs:
        sequences.append(proof.tests)
        if proof.idle:
            sequences.append((proof.idle,))
    return {tests: Trial(Purpose.BASELINE, only_tests(tests), shares_cores=True) for tests in sequences if tests}


def careful_baseline(run: TrialRun, skip_needlessly: Collection[str] = ()) -> Trial | None:
    """The trial that gives a locked test a second chance, if it failed in this baseline run or is one of those named.

    It may have failed or skipped only in a fork, beside another trial, or because an IR was printed.
    """
    outcome = _last_outcome(run)
    if outcome is None or not (outcome.failed or (outcome.skipped_itself and outcome.test in skip_needlessly)):
        return None
    return _carefully(run.trial)


def _last_outcome(run: TrialRun) -> Outcome | None:
    """How the last of the trial's tests ended, which in the run of a proof is the catcher."""
    return run.outcome_of(run.trial.tests[-1]) if run.trial.tests else None


def _carefully(trial: Trial) -> Trial:
    return replace(trial, fresh=True, watch_level=WatchLevel.STRUCTURE, concurrency=Concurrency.EXCLUSIVE)


def needless_skips(controls: Iterable[TrialRun]) -> Experiment[set[str]]:
    """Finds the locked tests that skipped themselves in these runs, and may not where they are run with more care.

    Each such run takes a new process, so one is made for all of them first. A test that skips there for the same reason
    would do so in a process of its own.
    """
    skips: dict[str, Outcome] = {}
    tests: dict[str, None] = {}
    for control in controls:
        outcome = _last_outcome(control)
        if outcome and outcome.skipped_itself and control.trial.watch_level is WatchLevel.TEXT:
            skips[outcome.test] = outcome
            tests |= dict.fromkeys(control.trial.tests or ())
    if not skips:
        return set()
    run = yield _carefully(Trial(Purpose.BASELINE, tuple(tests), watch=True))
    again = {test: run.outcomes.get(test) for test in skips}
    return {test for test, outcome in again.items() if outcome is None or not _skips_alike(outcome, skips[test])}


def _skips_alike(one: Outcome, other: Outcome) -> bool:
    return one.skipped_itself and other.skipped_itself and one.mark == other.mark


def recheck(mutant: str, proof: Proof, control: TrialRun | None, known: Knowledge) -> Experiment[Proof | Reason | None]:
    """Proves one line of the lock again. `control` is the baseline run of its tests.

    It gives the proof as it holds today, or the reason why it cannot be tried here, or None if it no longer holds.
    """
    test = proof.tests[-1]
    with_pass_on = _outcome_with_pass_on(test, control, known.suite)
    if with_pass_on is None or with_pass_on.failed:
        return None
    if control:
        how = yield from _how_it_fails(mutant, proof, control, known)
        today = replace(proof, how=how, is_required_step=is_lowering(mutant, known)) if how else None
        if today and not today.is_weaker_than(proof):
            return today
    if with_pass_on.status is Status.SKIPPED:
        return Reason(Doubt.LOCKED_TEST_SKIPPED, test, detail=with_pass_on.mark or "skip")
    return None


def _outcome_with_pass_on(test: str, control: TrialRun | None, suite: Suite) -> Outcome | None:
    """How a locked test ends without a mutant. Where its file fails or skips as a whole, that stands for the test."""
    for file in suite.collection.files:
        if file.test == suite.runner.file_of(test) and file.status is not Status.PASSED:
            return file
    return control.outcome_of(test) if control else None


def as_finding(proof: Proof, known: Knowledge) -> Finding:
    """A proof that the gate has run, as the search would have found it. A test that is red in the suite is none."""
    test = proof.tests[-1]
    if not known.is_usable(test):
        return Finding()
    return Finding(catches=(Catch(test, proof.how, Control(only_tests(proof.tests))),), proof=proof)


def _how_it_fails(mutant: str, proof: Proof, control: TrialRun, known: Knowledge) -> Experiment[How | None]:
    """Runs a locked test off and on. Gives how it fails with the mutant, or None where that would prove nothing."""
    if any(noop.refuted_by for noop in noops_of(mutant, known).values()):
        return None
    test = proof.tests[-1]
    for trial in _attempts(mutant, proof, control, known):
        checked = yield from off_on(trial, test, [Step.OFF, Step.ON])
        # Beside other trials, only an assertion counts.
        is_conclusive = checked.how is How.ASSERTION or trial.concurrency is Concurrency.EXCLUSIVE
        if checked.holds and is_conclusive:
            break
    if not checked.holds or checked.off is None:
        return None
    failure = checked.off.outcome_of(test)
    if failure is None or failure.how is None or _is_fault_of_switch(mutant, failure, checked.off, known):
        return None
    if trial.noops:  # the item was really deleted, so there is nothing closer to hold the catch against
        return failure.how
    catch = Catch(test, failure.how, Control(trial.tests or (), trial.fresh), message=failure.message)
    if check := cross_check(mutant, [catch], known):
        finding = yield from check
        if finding.spurious or finding.disproved:
            return None
    return failure.how


def _attempts(mutant: str, proof: Proof, control: TrialRun, known: Knowledge) -> list[Trial]:
    """The trials with which to try a locked proof, from the cheapest to the most faithful. The first to hold counts."""
    way = way_of_mutant(mutant, known.suite.catalog)
    alone = proof_trial(mutant, proof.tests, proof.how, control.trial.fresh)
    attempts = [alone]
    if proof.how is How.ASSERTION and way.watch.sees_side_effects and _keeps_to_itself(control, known):
        attempts.insert(0, replace(alone, concurrency=Concurrency.SHARED))
    if way.switch.is_entered and not alone.fresh:
        attempts.append(replace(alone, fresh=True))
    if is_deletable(mutant, known):  # some tests notice only that the item is gone
        attempts.append(replace(alone, noops=deleting([mutant], known)))
    return attempts


def _keeps_to_itself(control: TrialRun, known: Knowledge) -> bool:
    """Whether the tests of this run can safely be tried beside other trials.

    They can if all that they do could be watched, and none of it outlasts their process or can meet another.
    """
    if not known.suite.runner.runs_tests_in_process or known.baseline.watch_level is not WatchLevel.TEXT:
        return False
    return not any(outcome.side_effects & _HAZARDS for outcome in control.outcomes.values())


def _is_fault_of_switch(mutant: str, failure: Outcome, run: TrialRun, known: Knowledge) -> bool:
    """Whether the failure in this run may come of how the pass was switched off, and not of its absence."""
    for outcome in run.outcomes.values():
        if outcome.saw(mutant, Event.RAN_WHILE_OFF) or outcome.saw(pass_of(mutant), Event.ODD_NOOP | Event.NO_NOOP):
            return True
    return may_fail_by_guess(mutant, failure.how, known) and not can_check_guess(mutant, known)
