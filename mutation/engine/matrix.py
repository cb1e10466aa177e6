"""From a collected suite to a result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..decide.markers import claims
from ..decide.search import Depth
from ..decide.since import Changes, untouched_passes
from ..model.baseline import Baseline
from ..model.catalog import Mutant
from ..model.knowledge import Evidence
from ..model.reason import Reason
from ..model.result import Result
from ..report.result import leaving_out, result_of
from .baseline import settle_noops, take_baseline
from .search import Search
from .trials import TrialRunner

# Gives what a search has shown of each of its mutants by the time of the call.
EvidenceSoFar = Callable[[], Mapping[str, Evidence]]


async def fill_matrix(
    trials: TrialRunner,
    mutants: Sequence[Mutant],
    depth: Depth,
    changes: Changes | None = None,
    checks_markers: bool = True,
    watches_others: bool = True,
    baseline: Baseline | None = None,
    after_baseline: Callable[[EvidenceSoFar], None] = lambda _: None,
    lists_lowerings: bool = True,
) -> Result:
    """Finds the tests that catch each mutant: takes the baseline, settles the no-ops, and searches to this depth.

    With `changes`, the passes that those cannot have affected are left out. Without `watches_others`, the baseline
    looks at no IR but that of these mutants' passes. A given `baseline` is used in place of a new one. What is
    unfinished at the deadline is `unknown`. `after_baseline` is called once, with the means to follow the search.
    Without `lists_lowerings`, a lowering gets one catcher.
    """
    marked = claims(trials.suite) if checks_markers else {}
    search = Search(trials, mutants, marked)  # made now, so that there is a result even if the baseline takes too long
    untouched: dict[str, Reason] = {}
    has_all_catchers = False
    async with trials.until_deadline():
        only_for = [] if watches_others else [mutant.name for mutant in mutants]
        await take_baseline(trials, may_split=depth is not Depth.EXHAUSTIVE, only_for=only_for, given=baseline)
        if changes:
            untouched = untouched_passes(changes, trials.known)
            mutants = [mutant for mutant in mutants if mutant.pass_name not in untouched]
            search = Search(trials, mutants, marked)
        if depth is not Depth.EXHAUSTIVE:
            search.settle_unreached()
        after_baseline(lambda: search.evidence)
        trials.progress.stage("Trying the no-ops")
        await settle_noops(trials, [mutant.name for mutant in mutants])
        await search.run(depth, lists_lowerings)
        while search.must_start_over:
            search = Search(trials, mutants, marked)
            await search.run(depth, lists_lowerings)
        has_all_catchers = depth in (Depth.ALL, Depth.EXHAUSTIVE)
    # A result holds a mutant under its pass, which is `unknown` if it was not asked about.
    untried = {mutant.pass_name for mutant in mutants} - search.evidence.keys()
    evidence = {**search.evidence, **{name: Evidence(name) for name in sorted(untried)}}
    result = result_of(evidence, trials.known, has_all_catchers, checks_markers, search.unlisted)
    return leaving_out(replace(result, cover_for_each_other=search.covers), untouched)
