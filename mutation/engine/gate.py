"""The gate's work: prove the lock again, and search the suite for what that leaves open."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from ..decide.gate import proof_of
from ..decide.likely import idle_tests, nearby_tests, sure_catches
from ..decide.markers import claims
from ..decide.order import confirmed_proof
from ..decide.recheck import (
    GateOptions,
    as_finding,
    careful_baseline,
    gate_of,
    is_all_skipped,
    locked_baselines,
    proved,
    recheck,
)
from ..decide.search import Depth
from ..model.baseline import Baseline
from ..model.catalog import Mutant
from ..model.enums import pass_of
from ..model.gate import GateResult, Proof
from ..model.result import MutantResult, Result
from ..model.trial import TrialRun
from ..support.errors import NoPassingTestError
from .baseline import settle_noops, take_baseline, take_baseline_of
from .catches import CatchFinder
from .matrix import fill_matrix
from .order import OrderCheck
from .trials import TrialRunner, together


async def check_gate(runner: TrialRunner, options: GateOptions) -> GateResult:
    catalog = runner.suite.catalog
    options = options.for_catalog(catalog)
    rechecked: dict[str, MutantResult] = {}
    async with runner.until_deadline():
        await _recheck_lock(runner, options.proofs(catalog), rechecked)
        await _search_likely_tests(runner, options, rechecked)
    searched = baseline = None
    if options.full or options.updates:
        unconfirmed = {name: rechecked.pop(name) for name in list(rechecked) if rechecked[name].proof}
        async with runner.until_deadline():
            baseline = await _confirm_in_order(runner, unconfirmed, rechecked)
    wanted = {mutant.name for mutant in options.left_open(catalog, rechecked)}
    if wanted or options.full:
        runner.keep_to(None)
        wanted.update(claims(runner.suite) if options.full else ())
        searched = await _search(runner, options, wanted, baseline)
    return gate_of(options, rechecked, searched, runner.suite)


async def _confirm_in_order(
    runner: TrialRunner, unconfirmed: Mapping[str, MutantResult], confirmed: dict[str, MutantResult]
) -> Baseline | None:
    """Adds to `confirmed` the proofs that also hold behind all earlier tests. Gives the baseline, if it took one."""
    if not unconfirmed or runner.suite.runner.isolates_tests:
        confirmed.update(unconfirmed)
        return None
    runner.keep_to(None)
    await take_baseline(runner)
    baseline = runner.baseline
    await settle_noops(runner, unconfirmed)
    finders = {name: CatchFinder(runner, name) for name in unconfirmed}
    for name, finder in finders.items():
        finder.learn(as_finding(proof_of(unconfirmed[name]), runner.known))
    await OrderCheck(runner, finders, only_the_proof_counts=True).check(finders)
    for name, finder in finders.items():
        if confirmed_proof(finder.evidence, runner.known, only_the_proof_counts=True):
            confirmed[name] = unconfirmed[name]
    return baseline


async def _search(
    runner: TrialRunner, options: GateOptions, wanted: Collection[str], baseline: Baseline | None = None
) -> Result:
    names = {*wanted, *map(pass_of, wanted)}  # a result holds a mutant under its pass
    mutants = [mutant for mutant in options.mutants(runner.suite.catalog) if mutant.name in names]
    return await fill_matrix(runner, mutants, Depth.ASSERTION, checks_markers=options.full, baseline=baseline)


async def _search_likely_tests(runner: TrialRunner, options: GateOptions, found: dict[str, MutantResult]) -> None:
    """Adds to `found` what the changed tests catch, and then those nearby. Only the whole suite can show a gap."""
    catalog = runner.suite.catalog
    mutants = options.left_open(catalog, found)
    if not mutants or not options.may_search_lazily(mutants):
        return
    showing_noops = idle_tests(mutants, runner.known)

    async def search(mutants: Sequence[Mutant], tests: frozenset[str]) -> None:
        wanted = {mutant.name for mutant in mutants}
        runner.keep_to(tests | showing_noops)
        with suppress(NoPassingTestError):
            for mutant in sure_catches(await _search(runner, options, wanted)):
                if mutant.name in wanted:
                    found[mutant.name] = proved(catalog.mutant_named[mutant.name], proof_of(mutant), runner.suite)

    if options.changed_tests:
        await search(mutants, options.changed_tests)
    if mutants := options.left_open(catalog, found):
        runner.keep_to(None)
        if nearby := nearby_tests(mutants, options.lock, runner.suite):
            await search(mutants, nearby | options.changed_tests)


async def _recheck_lock(runner: TrialRunner, proofs: Mapping[str, Proof], rechecked: dict[str, MutantResult]) -> None:
    """Adds to `rechecked`, so that what is done outlasts the deadline."""
    suite = runner.suite
    controls: dict[tuple[str, ...], TrialRun] = {}
    if not is_all_skipped(suite):  # or else each line says that its test is skipped, which tells more
        suite.require_tests()
        runner.progress.stage("Proving the lock")
        trials = locked_baselines(proofs.values())
        runs = await take_baseline_of(runner, trials.values(), again=careful_baseline)
        for tests, own in zip(trials, runs, strict=True):
            controls[tests] = own[0] if own else TrialRun(trials[tests], {})
        await settle_noops(runner, proofs)
    by_test: dict[str, list[str]] = defaultdict(list)
    for name, proof in proofs.items():
        by_test[proof.tests[-1]].append(name)

    async def in_turn(names: Sequence[str]) -> None:
        """A test is likeliest to collide with itself."""
        for name in names:
            experiment = recheck(
                suite.catalog.mutant_named[name], proofs[name], controls.get(proofs[name].tests), runner.known
            )
            if result := await runner.conduct(experiment):
                rechecked[name] = result

    await together(map(in_turn, by_test.values()))
