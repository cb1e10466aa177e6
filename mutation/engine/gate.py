"""The gate's work: prove the lock again, and search the suite for what that leaves open."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..decide.markers import claims
from ..decide.recheck import GateOptions, careful_baseline, gate_of, locked_baselines, recheck
from ..decide.search import Depth
from ..model.gate import GateResult, Proof
from ..model.result import MutantResult
from ..model.trial import TrialRun
from .baseline import settle_noops, take_baseline_of
from .matrix import fill_matrix
from .trials import TrialRunner, together


async def check_gate(runner: TrialRunner, options: GateOptions) -> GateResult:
    catalog = runner.suite.catalog
    options = options.for_catalog(catalog)
    rechecked: dict[str, MutantResult] = {}
    async with runner.until_deadline():
        await _recheck_lock(runner, options.proofs(catalog), rechecked)
    searched = None
    wanted = {mutant.name for mutant in options.left_open(catalog, rechecked)}
    if wanted or options.full:
        async with runner.until_deadline():
            await runner.collect_all()
        wanted.update(claims(runner.suite) if options.full else ())
        mutants = [mutant for mutant in options.mutants(catalog) if mutant.name in wanted]
        searched = await fill_matrix(runner, mutants, Depth.ASSERTION, checks_markers=options.full)
    return gate_of(options, rechecked, searched, runner.suite)


async def _recheck_lock(runner: TrialRunner, proofs: Mapping[str, Proof], rechecked: dict[str, MutantResult]) -> None:
    """Adds to `rechecked`, so that what is done outlasts the deadline."""
    suite = runner.suite
    controls: dict[tuple[str, ...], TrialRun] = {}
    # Without any test, all the locked ones are skipped with their files, or gone.
    if suite.collection.tests or suite.only_files is None:
        suite.require_tests()
        runner.progress.stage("Proving the lock")
        trials = locked_baselines(proofs.values())
        runs = await take_baseline_of(runner, trials.values(), again=careful_baseline)
        controls = {
            tests: next(iter(own), TrialRun(trials[tests], {})) for tests, own in zip(trials, runs, strict=True)
        }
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
