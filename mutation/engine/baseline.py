"""Takes the baseline, from which every trial with a mutant gets its no-ops and its limits."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from ..decide.baseline import Watching, stretch_of_suite, whole_suite
from ..decide.baseline_parts import kept_to, tests_of
from ..decide.baseline_runs import baseline_of
from ..decide.deletion import many_rules, rules_passed_over, trusting_declines
from ..decide.disk_caches import find_disk_caches
from ..decide.idle_call import check_by_idle_call, needing_idle_calls
from ..decide.knowledge import Experiment
from ..decide.lowering import with_built_irs
from ..decide.noop_check import Key, needs_siblings, settle, unsettled
from ..decide.replacement import with_replacements
from ..decide.tables import settle_table, tables_to_settle, with_declines
from ..decide.unlisted import with_learnt_events
from ..decide.unseen_programs import with_escapes
from ..model.baseline import Baseline
from ..model.enums import pass_of
from ..model.knowledge import Knowledge
from ..model.noop import Noop
from ..model.shard import Shard
from ..model.trial import Live, Trial, TrialRun
from ..support.log import log
from .split_run import SplitRun
from .trials import TrialRunner, together


async def take_baseline(
    trials: TrialRunner, may_split: bool = True, only_for: Collection[str] = (), given: Baseline | None = None
) -> None:
    """Has `trials` go by a baseline of the whole suite: that of a resumed run, the `given` one, or a new one.

    With `only_for`, the IRs of other passes are looked at only if those mutants' no-ops need that.
    """
    trials.suite.require_tests()
    resumed = trials.record.baseline
    if earlier := resumed or given:
        await trials.hide(earlier.hidden)
        trials.start_from(with_learnt_events(earlier, trials.suite.catalog))
    else:
        await _watch_suite(trials, may_split, only_for)
    if not resumed:
        trials.record.keep_baseline(trials.baseline)


async def _watch_suite(trials: TrialRunner, may_split: bool, only_for: Collection[str]) -> None:
    """Takes a new baseline of the whole suite, and a second if it turns out that more passes must be looked at."""

    async def watch(unwatched: frozenset[str]) -> None:
        baseline = await _watch_in_full_sight(trials, lambda: whole_suite(trials.suite, may_split, unwatched))
        trials.start_from(baseline)

    others: frozenset[str] = frozenset()
    if only_for:
        others = frozenset(trials.suite.catalog.pass_named.keys() - map(pass_of, only_for))
    await watch(unwatched=others)
    if others and any(needs_siblings(mutant, trials.known) for mutant in only_for):
        await watch(unwatched=frozenset())


async def take_part_of_baseline(trials: TrialRunner, part: Shard) -> Baseline:
    """Watches one machine's share of the suite, to be joined with the others' later."""
    trials.suite.require_tests()
    tests = tests_of(trials.suite, part)
    if not tests:
        return Baseline()
    baseline = await _watch_in_full_sight(trials, lambda: stretch_of_suite(trials.suite, tests, may_split=True))
    return kept_to(baseline, tests)


async def _watch_in_full_sight(trials: TrialRunner, start: Callable[[], Watching]) -> Baseline:
    """Takes a baseline that shows what the tests do, and not only what a cache has left for them to do.

    If it finds a compile cache, it hides that and starts again. It notes what still cannot be seen.
    """
    trials.start_from(await _watch(trials, start()))
    trials.progress.stage("Looking for compile caches")
    caches = await trials.conduct(find_disk_caches(trials.known))
    if caches.hidden:
        log.info("each trial gets an empty cache in place of %s", ", ".join(caches.hidden))
        await trials.hide(caches.hidden)
        trials.start_from(await _watch(trials, start()))
    baseline = await trials.conduct(with_escapes(trials.known))
    return replace(baseline, hidden=trials.suite.hidden, cached_calls=caches.cached_calls, opened={})


async def _watch(trials: TrialRunner, watching: Watching) -> Baseline:
    """Drives `watching`, a generator that yields baseline trials and is sent what each shows, and gives its baseline.

    Each trial is shared among the jobs if it may be.
    """
    try:
        trial = next(watching)
        while True:
            trial = watching.send(await SplitRun(trials, trial).run())
    except StopIteration as end:
        baseline: Baseline = end.value
        return baseline


async def take_baseline_of(
    trials: TrialRunner, wanted: Iterable[Trial], again: Callable[[TrialRun], Trial | None] = lambda _: None
) -> list[list[TrialRun]]:
    """Has `trials` go by a baseline of these few trials, and gives the runs of each.

    `again` may answer a run with a more careful trial, whose runs then count in its place.
    """

    async def watch(trial: Trial) -> list[TrialRun]:
        live = Live(lambda _: trials.progress.advance())
        return await trials.all_runs(replace(trial, watch=True), live)

    async def watch_carefully(trial: Trial) -> list[TrialRun]:
        runs = await watch(trial)
        for run in runs:
            if careful := again(run):
                return await watch(careful)
        return runs

    runs_of_each = await together(map(watch_carefully, wanted))
    trials.start_from(baseline_of(trials.suite, list(chain.from_iterable(runs_of_each))))
    return runs_of_each


async def settle_noops(trials: TrialRunner, mutants: Collection[str]) -> None:
    """Tries out the no-ops that the baseline leaves in doubt. It must come before any of these mutants is searched."""
    await _settle_tables(trials, mutants)
    for rules in many_rules(mutants, trials.known):
        passed_over = await trials.conduct(rules_passed_over(rules, trials.known))
        log.info("a matcher goes on after %d of %d rules where they decline", len(passed_over), len(rules))
        trials.use_baseline(trusting_declines(trials.baseline, passed_over))
    trials.use_baseline(with_replacements(trials.baseline, trials.suite.catalog))
    await _settle_functions(trials, needing_idle_calls(mutants, trials.known), check_by_idle_call)
    await _settle_functions(trials, unsettled(mutants, trials.known), settle)
    trials.use_baseline(with_built_irs(trials.baseline, trials.suite.catalog))


async def _settle_tables(trials: TrialRunner, mutants: Collection[str]) -> None:
    """Finds what the matcher of each table of rules takes for "no"."""
    tables = tables_to_settle(mutants, trials.known)
    found = await together(trials.conduct(settle_table(rules, trials.known)) for rules in tables)
    for rules, declines in zip(tables, found, strict=True):
        if declines:
            log.info("the matcher of %s takes %s for no", rules[0].table, declines)
            trials.use_baseline(with_declines(trials.baseline, rules, declines))


async def _settle_functions(
    trials: TrialRunner, keys: Sequence[Key], experiment: Callable[[Key, Knowledge], Experiment[Noop]]
) -> None:
    """Runs this experiment on each of these functions of passes, and goes on with the no-ops that it finds."""
    found = await together(trials.conduct(experiment(key, trials.known)) for key in keys)
    settled = dict(zip(keys, found, strict=True))
    for (name, function), noop in settled.items():
        log.info("the no-op of %s (%s) is %s, by %s", name, function, noop.shape, noop.basis.name.lower())
    if settled:
        trials.use_baseline(trials.baseline.with_noops(settled))
