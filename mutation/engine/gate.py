"""The gate's work: prove the lock again, and search the suite for what that leaves open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..decide.gap_evidence import update_evidence
from ..decide.gate import best_results, for_named_passes, proof_of, rule, surely_gone, update
from ..decide.ids import by_ids, holders_of, unknown_passes
from ..decide.likely import idle_tests, nearby_tests, sure_catches
from ..decide.markers import claims
from ..decide.order import confirmed_proof
from ..decide.recheck import (
    GateOptions,
    as_finding,
    careful_baseline,
    is_all_skipped,
    locked_baselines,
    needless_skips,
    recheck,
)
from ..decide.search import Depth
from ..decide.unlisted import names_passed_over, never_traced
from ..decide.unwired import repeats_off
from ..model.baseline import Baseline
from ..model.catalog import Mutant
from ..model.enums import pass_of
from ..model.gate import GateResult, Proof
from ..model.reason import Caveat, Reason
from ..model.result import MutantResult, Result
from ..model.suite import Suite
from ..model.trial import TrialRun
from ..report.reasons import sentence
from ..report.result import gate_result, leaving_out_required, marks_in, proved_result, rechecked_result, with_firings
from ..support.errors import NoPassingTestError
from .baseline import settle_noops, take_baseline, take_baseline_of
from .catches import CatchFinder
from .learning import add_passes, learn_from_baseline, learn_passes_in_time
from .matrix import fill_matrix
from .order import OrderCheck
from .trials import TrialRunner, together

# The steps add to one dict of results and return none, so that what they have done outlasts the deadline.
Results = dict[str, MutantResult]


async def check_gate(trials: TrialRunner, options: GateOptions) -> GateResult:
    """Holds the suite to the lock: by its own lines, then by the likeliest tests, and only then by the whole suite."""
    await add_passes(trials, unknown_passes(options.lock, trials.suite.catalog))
    baseline = await learn_passes_in_time(trials, options.names) if options.must_know_all_passes else None
    untraced = never_traced(trials.known) if baseline else set()
    options = options.for_catalog(trials.suite.catalog)
    results: Results = {}
    marks = marks_in(trials.suite.collection.files)
    passed_over: tuple[str, ...] = ()
    async with trials.until_deadline():
        await _recheck_lock(trials, options.proofs(trials.suite.catalog), results)
        marks |= marks_in(trials.baseline.outcomes.values())
        if baseline is None:
            await learn_from_baseline(trials)
        passed_over = tuple(map(sentence, names_passed_over(trials.known)))
        await _search_likely_tests(trials, options, results)
    if options.full or options.updates:
        unconfirmed = {name: result for name, result in results.items() if result.proof}
        results = {name: result for name, result in results.items() if not result.proof}
        async with trials.until_deadline():
            baseline = await _confirm_in_order(trials, unconfirmed, results, baseline)
    searched = None
    if options.full or options.left_open(trials.suite.catalog, results):
        trials.keep_to(None)
        if baseline is None and (baseline := await learn_passes_in_time(trials)):
            untraced = never_traced(trials.known)
        wanted = {mutant.name for mutant in options.left_open(trials.suite.catalog, results)}
        if options.full:
            wanted.update(claims(trials.suite))
        searched = await _search(trials, options, wanted, baseline)
    gate = gate_of(options, results, searched, trials.suite, untraced)
    if searched:
        result = with_firings(gate.result, trials.known)
    else:  # a search gives these warnings itself
        result = replace(gate.result, warnings=(*gate.result.warnings, *passed_over))
    return replace(gate, result=replace(result, marks=marks | dict(result.marks)))


def gate_of(
    options: GateOptions,
    rechecked: Mapping[str, MutantResult],
    searched: Result | None,
    suite: Suite,
    untraced: Set[str] = frozenset(),
) -> GateResult:
    """Rules on all that the gate has found, and updates the lock if that is asked for.

    `untraced` are the passes that only the lock names, and that no test of the whole suite was seen to run.
    """
    found = best_results(rechecked, searched.all_mutants() if searched else ())
    gone = set() if options.names else surely_gone(untraced, found)
    catalog = suite.catalog.without(gone)
    mutants = options.mutants(catalog)
    result = gate_result(mutants, found, searched, suite)
    if not options.names:
        result = leaving_out_required(result, catalog)
    if gone:
        warning = sentence(Reason(Caveat.NO_LONGER_TRACED, names=tuple(sorted(gone))))
        result = replace(result, warnings=(*result.warnings, warning))
    gate = rule(result, options.lock, [mutant.name for mutant in mutants], catalog.mutant_named, holders_of(catalog))
    if options.names:
        gate = for_named_passes(gate, options.asked_about(catalog))
    if options.updates:
        gate, changes = update(gate, options.accept)
        if not options.names:  # those are tried with some tests only, which say nothing of a gap
            gate, of_evidence = update_evidence(gate, set(options.lock.gaps), accepts=bool(options.accept))
            changes += of_evidence
        gate = replace(gate, changes=tuple(map(sentence, changes)))
    return replace(gate, stored=by_ids(gate.lock, suite.catalog))


async def _recheck_lock(trials: TrialRunner, proofs: Mapping[str, Proof], results: Results) -> None:
    """Runs each line of the lock again, and adds to `results` those that hold or cannot be tried here.

    A test that skips itself may have caught its mutant before that. Only where it has not does the skip matter.
    """
    controls = await _watch_locked_tests(trials, proofs)
    await _recheck_lines(trials, proofs, controls, results)
    unproved = {name: proof for name, proof in proofs.items() if name not in results or not results[name].proof}
    in_doubt = [controls[proof.tests] for proof in unproved.values() if proof.tests in controls]
    if skip_needlessly := await trials.conduct(needless_skips(in_doubt)):
        controls = await _watch_locked_tests(trials, proofs, skip_needlessly)
        again = {name: proof for name, proof in unproved.items() if proof.tests[-1] in skip_needlessly}
        for name in again:
            results.pop(name, None)
        await _recheck_lines(trials, again, controls, results)


async def _recheck_lines(
    trials: TrialRunner, proofs: Mapping[str, Proof], controls: Mapping[tuple[str, ...], TrialRun], results: Results
) -> None:
    """Runs these lines of the lock off and on. `controls` has the baseline run of each one's tests."""
    mutant_named = trials.suite.catalog.mutant_named
    with_catcher: dict[str, list[str]] = defaultdict(list)
    for name, proof in proofs.items():
        with_catcher[proof.tests[-1]].append(name)

    async def run_lines(names: Iterable[str]) -> None:
        lines = {name: recheck(name, proofs[name], controls.get(proofs[name].tests), trials.known) for name in names}
        async for name, answer in trials.conduct_in_step(lines):
            if answer:
                results[name] = rechecked_result(mutant_named[name], answer, trials.known)

    def is_like_its_off(name: str) -> bool:
        """Whether rechecking the mutant would only repeat the recheck of its pass's `off`."""
        has_same_line = proofs[name] == proofs.get(pass_of(name))
        return has_same_line and repeats_off(mutant_named[name], trials.known, proofs[name].tests)

    async def recheck_in_turn(names: Sequence[str]) -> None:
        twins = list(filter(is_like_its_off, names))
        await run_lines(name for name in names if name not in twins)
        # The trials of `off` may have shown by now that the two differ.
        holding = {name for name in names if name in results and results[name].proof}
        proved = [name for name in twins if pass_of(name) in holding and is_like_its_off(name)]
        for name in proved:
            proof = replace(proofs[name], how=proof_of(results[pass_of(name)]).how)
            results[name] = rechecked_result(mutant_named[name], proof, trials.known)
        await run_lines(name for name in twins if name not in proved)

    # A test is likeliest to collide with itself, so the lines that share a catcher take turns.
    await together(map(recheck_in_turn, with_catcher.values()))


async def _watch_locked_tests(
    trials: TrialRunner, proofs: Mapping[str, Proof], skip_needlessly: Collection[str] = ()
) -> dict[tuple[str, ...], TrialRun]:
    """Takes a baseline of the tests in the lock alone. Gives the run of each proof's tests, to serve as its control."""
    if is_all_skipped(trials.suite):  # each line will say that its test is skipped, which tells more than an error
        return {}
    trials.suite.require_tests()
    trials.progress.stage("Proving the lock")
    baselines = locked_baselines(proofs.values())
    runs_of_each = await take_baseline_of(
        trials, baselines.values(), again=partial(careful_baseline, skip_needlessly=skip_needlessly)
    )
    controls = {}
    for tests, runs in zip(baselines, runs_of_each, strict=True):
        controls[tests] = runs[0] if runs else TrialRun(baselines[tests], {})  # a line that is a file runs no test
    await settle_noops(trials, proofs)
    return controls


async def _search_likely_tests(trials: TrialRunner, options: GateOptions, results: Results) -> None:
    """Adds to `results` what the changed tests catch, and then those nearby. Only the whole suite can show a gap."""
    catalog = trials.suite.catalog
    mutants = options.left_open(catalog, results)
    if not mutants or not options.may_search_lazily(mutants):
        return
    showing_noops = idle_tests(mutants, trials.known)

    async def search(mutants: Sequence[Mutant], tests: frozenset[str]) -> None:
        wanted = {mutant.name: mutant for mutant in mutants}
        trials.keep_to(tests | showing_noops)
        with suppress(NoPassingTestError):
            for caught in sure_catches(await _search(trials, options, wanted)):
                if caught.name in wanted:
                    proved = proved_result(wanted[caught.name], proof_of(caught), trials.suite)
                    results[caught.name] = replace(proved, reason=caught.reason, reason_code=caught.reason_code)

    if options.changed_tests:
        await search(mutants, options.changed_tests)
    if mutants := options.left_open(catalog, results):
        trials.keep_to(None)
        if nearby := nearby_tests(mutants, options.lock, trials.suite):
            await search(mutants, nearby | options.changed_tests)


async def _confirm_in_order(
    trials: TrialRunner, unconfirmed: Mapping[str, MutantResult], results: Results, given: Baseline | None
) -> Baseline | None:
    """Adds to `results` the proofs that also hold behind all earlier tests.

    Gives the baseline of the whole suite, if it was `given` one or has taken one.
    """
    if not unconfirmed or trials.suite.runner.isolates_tests:
        results.update(unconfirmed)
        return given
    trials.keep_to(None)
    await take_baseline(trials, given=given)
    baseline = trials.baseline
    await settle_noops(trials, unconfirmed)
    finders = {name: CatchFinder(trials, name) for name in unconfirmed}
    for name, finder in finders.items():
        finder.learn(as_finding(proof_of(unconfirmed[name]), trials.known))
    await OrderCheck(trials, finders, only_the_proof_counts=True).check(finders)
    for name, finder in finders.items():
        if confirmed_proof(finder.evidence, trials.known, only_the_proof_counts=True):
            results[name] = unconfirmed[name]
    return baseline


async def _search(
    trials: TrialRunner, options: GateOptions, wanted: Collection[str], baseline: Baseline | None = None
) -> Result:
    """Searches the tests that count at present for a proof of each wanted mutant, by an assertion if there is one."""
    names = set(wanted).union(map(pass_of, wanted))  # a result holds a mutant under its pass
    mutants = [mutant for mutant in options.mutants(trials.suite.catalog) if mutant.name in names]
    return await fill_matrix(trials, mutants, Depth.ASSERTION, checks_markers=options.full, baseline=baseline)
