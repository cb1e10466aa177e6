"""What the gate runs: each line of the lock once more, and a search for what that leaves open."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..model.catalog import Catalog, Mutant, Observer
from ..model.enums import How, Verdict
from ..model.gate import GateResult, Lock, Proof
from ..model.result import MutantResult, Result
from ..model.shard import WHOLE, Shard
from ..model.suite import Suite
from ..model.trial import Concurrency, Event, Purpose, SideEffect, Status, Trial, TrialRun, is_test, only_tests
from .gate import rule, update
from .knowledge import Experiment, Knowledge
from .proof import Step, off_on, proof_trial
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

    def mutants(self, catalog: Catalog) -> list[Mutant]:
        return catalog.mutants_of(self.shard.share_of(catalog.pass_named))

    def proofs(self, catalog: Catalog) -> dict[str, Proof]:
        return {m.name: self.lock.caught[m.name] for m in self.mutants(catalog) if m.name in self.lock.caught}

    def left_open(self, catalog: Catalog, rechecked: Mapping[str, MutantResult]) -> list[Mutant]:
        """The mutants to search the suite for. Only an update looks for another test than one that is skipped here."""
        settled = {name for name, result in rechecked.items() if result.verdict is Verdict.CAUGHT or not self.updates}
        return [m for m in self.mutants(catalog) if m.name not in settled and self._is_searched(m.name)]

    def files_needed(self, suite: Suite) -> frozenset[str] | None:
        """The test files that the lock names, or None where a search is certain."""
        proofs = self.proofs(suite.catalog)
        if self.full or any(m.name not in proofs and self._is_searched(m.name) for m in self.mutants(suite.catalog)):
            return None
        tests = [test for proof in proofs.values() for test in proof.tests]
        return frozenset(map(suite.runner.file_of, tests)) if all(map(is_test, tests)) else None

    def _is_searched(self, name: str) -> bool:
        return name not in self.lock.gaps or self.full or self.updates


def locked_baseline(proof: Proof) -> Trial:
    return Trial(Purpose.BASELINE, only_tests(proof.tests), shares_cores=True)


def careful_baseline(run: TrialRun) -> Trial | None:
    """For a locked test that may have failed only beside another, or because watching printed an IR."""
    outcome = run.outcome_of(run.trial.tests[-1]) if run.trial.tests else None
    return (
        replace(run.trial, by_structure=True, concurrency=Concurrency.EXCLUSIVE) if outcome and outcome.failed else None
    )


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
        caught = _unwatched(mutant, suite, Verdict.CAUGHT)
        return replace(caught, caught_by=(test,), how={test: how}, proof=proof.tests)
    if on.status is Status.SKIPPED:
        return _unwatched(mutant, suite, Verdict.UNKNOWN, f"its locked test is skipped here: {test}")
    return None


def _how_it_fails(mutant: Mutant, proof: Proof, control: TrialRun, known: Knowledge) -> Experiment[How | None]:
    """Beside other trials only an assertion counts, and only where the tests were seen to keep to themselves."""
    alone = proof_trial(mutant.name, proof.tests, proof.how)
    is_watched = (
        known.suite.runner.sees_side_effects and known.suite.catalog.pass_of(mutant.name).observer is Observer.PROBES
    )
    is_hazard = known.baseline.by_structure or any(o.side_effects & _HAZARDS for o in control.outcomes.values())
    may_overlap = proof.how is How.ASSERTION and is_watched and not is_hazard
    how = None
    for trial in [replace(alone, concurrency=Concurrency.SHARED), alone] if may_overlap else [alone]:
        checked = yield from off_on(trial, proof.tests[-1], [Step.OFF])
        outcomes = checked.last.outcomes.values()
        is_noops_fault = any(o.saw(mutant.pass_name, Event.ODD_NOOP | Event.NO_NOOP) for o in outcomes)
        how = None if is_noops_fault else checked.how
        if how is How.ASSERTION:
            break
    return how


def gate_of(
    options: GateOptions, rechecked: Mapping[str, MutantResult], searched: Result | None, suite: Suite
) -> GateResult:
    """A known gap for which nothing ran is `unknown`."""
    result = searched or Result(passes={}, order=tuple(suite.catalog.pass_named))
    judged = dict(rechecked)
    for pass_ in result.all_mutants():
        known = judged.get(pass_.name)
        if known is None or (known.verdict is Verdict.UNKNOWN and pass_.verdict is Verdict.CAUGHT):
            judged[pass_.name] = pass_
    untried = "a known gap, which was not tried"
    mutants = options.mutants(suite.catalog)
    passes = grouped_by_pass([judged.get(m.name) or _unwatched(m, suite, Verdict.UNKNOWN, untried) for m in mutants])
    result = replace(result, passes=passes, complete=False, cut_short=True)
    gate = rule(result, options.lock, [mutant.name for mutant in mutants], suite.catalog.mutant_named)
    unfinished = [name for name, mutant in judged.items() if mutant.reason == OUT_OF_TIME]
    return update(gate, options.accept, unfinished) if options.updates else gate


def _unwatched(mutant: Mutant, suite: Suite, verdict: Verdict, reason: str | None = None) -> MutantResult:
    where = mutant.where(suite.config.root)
    return MutantResult(
        name=mutant.name, kind=mutant.kind, where=where, verdict=verdict, reason=reason, called_in=None, fired_in=None
    )
