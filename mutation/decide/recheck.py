"""What the gate runs: each line of the lock once more, and a search for what that leaves open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ..model.catalog import Catalog, Mutant, Observer, Switch
from ..model.enums import How, Verdict, pass_of
from ..model.gate import GateResult, Lock, Proof
from ..model.result import MutantResult, Result
from ..model.shard import WHOLE, Shard
from ..model.suite import Suite
from ..model.trial import (
    Concurrency,
    Event,
    Purpose,
    SideEffect,
    Status,
    Trial,
    TrialRun,
    WatchLevel,
    only_tests,
)
from .deletion import deleting, is_deletable
from .gate import for_named_passes, rule, update
from .idle_catchers import improves_on, with_idle_catcher
from .ids import by_ids, by_names, holders_of
from .knowledge import Catch, Control, Experiment, Finding, Knowledge
from .noop_check import is_guess, noops_of
from .proof import Step, cross_check, off_on, proof_trial
from .result import grouped_by_pass
from .verdict import OUT_OF_TIME

_HAZARDS = SideEffect.SHARES | SideEffect.RUNS_PROGRAM


@dataclass(frozen=True)
class GateOptions:
    lock: Lock
    full: bool = False
    updates: bool = False
    accept: str | None = None
    shard: Shard = WHOLE
    names: tuple[str, ...] = ()  # the passes or mutants to update; none for everything
    changed_tests: frozenset[str] = frozenset()  # the first to try in a search

    def for_catalog(self, catalog: Catalog) -> "GateOptions":
        """What the other methods need."""
        return replace(self, lock=by_names(self.lock, catalog), names=tuple(map(catalog.resolve, self.names)))

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        mutants = catalog.mutants_of(self.shard.share_of(catalog.pass_named))
        if not self.names:
            return mutants
        named = {*self.names, *map(pass_of, self.names)}
        return [mutant for mutant in mutants if mutant.name in named or mutant.pass_name in self.names]

    def proofs(self, catalog: Catalog) -> dict[str, Proof]:
        return {m.name: self.lock.caught[m.name] for m in self.mutants(catalog) if m.name in self.lock.caught}

    def left_open(self, catalog: Catalog, rechecked: Mapping[str, MutantResult]) -> list[Mutant]:
        """The mutants to search the suite for. Only an update looks for another test than one that is skipped here."""
        settled = {name for name, result in rechecked.items() if result.verdict is Verdict.CAUGHT or not self.updates}
        if self.updates or self.full:  # a test in which the pass fires may catch it by now
            settled -= {name for name, result in rechecked.items() if result.is_weakly_caught}
        return [m for m in self.mutants(catalog) if m.name not in settled and self._is_searched(m.name)]

    def may_search_lazily(self, mutants: Iterable[Mutant]) -> bool:
        """A known gap is likely to need the whole suite, and a first lock gets the cheapest proofs of all."""
        has_a_lead = bool(self.lock.caught or self.changed_tests or self.names)
        return has_a_lead and not self.full and all(mutant.name not in self.lock.gaps for mutant in mutants)

    def _is_searched(self, name: str) -> bool:
        return name not in self.lock.gaps or self.full or self.updates


def is_all_skipped(suite: Suite) -> bool:
    """Whether there is no test only because the test files skip themselves here."""
    statuses = {file.status for file in suite.collection.files}
    return not suite.collection.tests and Status.SKIPPED in statuses and Status.FAILED not in statuses


def locked_baselines(proofs: Iterable[Proof]) -> dict[tuple[str, ...], Trial]:
    """For the tests of each proof, and for each test that shows a no-op."""
    sequences = (tests for proof in proofs for tests in (proof.tests, (proof.idle,) if proof.idle else ()) if tests)
    return {tests: Trial(Purpose.BASELINE, only_tests(tests), shares_cores=True) for tests in sequences}


def careful_baseline(run: TrialRun) -> Trial | None:
    """For a locked test that may have failed or skipped only in a fork, beside another, or as an IR was printed."""
    outcome = run.outcome_of(run.trial.tests[-1]) if run.trial.tests else None
    if outcome is None or not (outcome.failed or outcome.skipped_itself):
        return None
    return replace(run.trial, fresh=True, watch_level=WatchLevel.STRUCTURE, concurrency=Concurrency.EXCLUSIVE)


def recheck(
    mutant: Mutant, proof: Proof, control: TrialRun | None, known: Knowledge
) -> Experiment[MutantResult | None]:
    """None where the proof no longer holds. `control` is the baseline of its tests."""
    suite, test = known.suite, proof.tests[-1]
    file = next((outcome for outcome in suite.collection.files if outcome.test == suite.runner.file_of(test)), None)
    on = file if file and file.status is not Status.PASSED else control and control.outcome_of(test)
    if not on or on.failed:
        return None
    how = (yield from _how_it_fails(mutant, proof, control, known)) if control else None
    if how is How.ASSERTION or (how and proof.how is not How.ASSERTION):
        return with_idle_catcher(proved(mutant, replace(proof, how=how), suite), known)
    if on.status is Status.SKIPPED:
        return _unwatched(mutant, suite, Verdict.UNKNOWN, f"its locked test is skipped here: {test}")
    return None


def proved(mutant: Mutant, proof: Proof, suite: Suite) -> MutantResult:
    caught, test = _unwatched(mutant, suite, Verdict.CAUGHT), proof.tests[-1]
    return replace(caught, caught_by=(test,), how={test: proof.how}, proof=proof.tests, idle_test=proof.idle)


def as_finding(proof: Proof, known: Knowledge) -> Finding:
    """A proof that the gate has run, as the search would have found it. A test that is red in the suite is none."""
    test = proof.tests[-1]
    if not known.is_usable(test):
        return Finding()
    return Finding(catches=(Catch(test, proof.how, Control(only_tests(proof.tests))),), proof=proof)


def _how_it_fails(mutant: Mutant, proof: Proof, control: TrialRun, known: Knowledge) -> Experiment[How | None]:
    if any(noop.refuted_by for noop in noops_of(mutant.name, known).values()):
        return None
    test, alone = proof.tests[-1], proof_trial(mutant.name, proof.tests, proof.how, control.trial.fresh)
    keeps_to_itself = _keeps_to_itself(mutant, control, known)
    # Beside other trials, only an assertion counts.
    trials = [replace(alone, concurrency=Concurrency.SHARED)] if keeps_to_itself and proof.how is How.ASSERTION else []
    trials.append(alone)
    if known.suite.catalog.switch_of(mutant.name) is Switch.CONTEXT and not alone.fresh:
        trials.append(replace(alone, fresh=True))
    if is_deletable(mutant.name, known):  # some tests notice only that the item is gone
        trials.append(replace(alone, noops=deleting([mutant.name], known)))
    for trial in trials:
        checked = yield from off_on(trial, test, [Step.OFF, Step.ON])
        if checked.holds and (checked.how is How.ASSERTION or trial.concurrency is Concurrency.EXCLUSIVE):
            break
    failure = checked.off and checked.off.outcome_of(test)
    if not (checked.holds and checked.off and failure and failure.how):
        return None
    outcomes = checked.off.outcomes.values()
    is_noops_fault = any(o.saw(mutant.pass_name, Event.ODD_NOOP | Event.NO_NOOP) for o in outcomes)
    if any(outcome.saw(mutant.name, Event.RAN_WHILE_OFF) for outcome in outcomes):
        return None
    if is_noops_fault or (failure.how is not How.ASSERTION and is_guess(mutant.name, known)):
        return None
    catch = Catch(test, failure.how, Control(trial.tests or (), trial.fresh), message=failure.message)
    check = None if trial.noops else cross_check(mutant.name, [catch], known)
    finding = (yield from check) if check else Finding()
    return None if finding.spurious or finding.disproved else failure.how


def _keeps_to_itself(mutant: Mutant, control: TrialRun, known: Knowledge) -> bool:
    """Whether all that the tests do could be watched, and none of it outlasts their process or can meet another."""
    is_watched = (
        known.suite.runner.sees_side_effects and known.suite.catalog.pass_of(mutant.name).observer is Observer.PROBES
    )
    is_hazard = known.baseline.watch_level or any(o.side_effects & _HAZARDS for o in control.outcomes.values())
    return is_watched and not is_hazard


def gate_of(
    options: GateOptions, rechecked: Mapping[str, MutantResult], searched: Result | None, suite: Suite
) -> GateResult:
    """A known gap for which nothing ran is `unknown`."""
    result = searched or Result(passes={}, order=tuple(suite.catalog.pass_named))
    judged = dict(rechecked)
    for pass_ in result.all_mutants():
        known = judged.get(pass_.name)
        if (
            known is None
            or (known.verdict is Verdict.UNKNOWN and pass_.verdict is Verdict.CAUGHT)
            or improves_on(known, pass_)
        ):
            judged[pass_.name] = pass_
    untried = "a known gap, which was not tried"
    mutants = options.mutants(suite.catalog)
    everything = [judged.get(m.name) or _unwatched(m, suite, Verdict.UNKNOWN, untried) for m in mutants]
    passes = grouped_by_pass(everything, suite.catalog)
    result = replace(result, passes=passes, complete=False, cut_short=True)
    gate = rule(
        result, options.lock, [mutant.name for mutant in mutants], suite.catalog.mutant_named, holders_of(suite.catalog)
    )
    if options.names:
        asked_about = [mutant.name for mutant in mutants if {mutant.name, mutant.pass_name} & set(options.names)]
        gate = for_named_passes(gate, asked_about)
    unfinished = [name for name, mutant in judged.items() if mutant.reason == OUT_OF_TIME]
    gate = update(gate, options.accept, unfinished) if options.updates else gate
    return replace(gate, stored=by_ids(gate.lock, suite.catalog))


def _unwatched(mutant: Mutant, suite: Suite, verdict: Verdict, reason: str | None = None) -> MutantResult:
    where = mutant.where(suite.config.root)
    return MutantResult(
        name=mutant.name,
        id=suite.catalog.id_of(mutant.name),
        kind=mutant.kind,
        where=where,
        verdict=verdict,
        reason=reason,
        called_in=None,
        fired_in=None,
    )
