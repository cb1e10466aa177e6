"""From a collected suite to a result."""

from collections.abc import Sequence
from dataclasses import replace

from ..decide.markers import claims
from ..decide.result import result_of
from ..decide.search import Depth
from ..decide.since import Changes, untouched_passes
from ..model.baseline import Baseline
from ..model.catalog import Mutant
from ..model.result import Result
from .baseline import settle_noops, take_baseline
from .search import Search
from .trials import TrialRunner


async def fill_matrix(
    runner: TrialRunner,
    mutants: Sequence[Mutant],
    depth: Depth,
    changes: Changes | None = None,
    checks_markers: bool = True,
    watches_others: bool = True,
    baseline: Baseline | None = None,
) -> Result:
    """What is unfinished at the runner's deadline is `unknown`."""
    marked = claims(runner.suite) if checks_markers else {}
    search, left_out, is_whole = Search(runner, mutants, marked), {}, False
    async with runner.until_deadline():
        only_for = [] if watches_others else [mutant.name for mutant in mutants]
        await take_baseline(runner, depth is not Depth.EXHAUSTIVE, only_for, baseline)
        if changes:
            left_out = untouched_passes(changes, runner.known)
            mutants = [mutant for mutant in mutants if mutant.pass_name not in left_out]
            search = Search(runner, mutants, marked)
        await settle_noops(runner, (mutant.name for mutant in mutants))
        is_hurried = runner.deadline is not None or runner.record.was_hurried
        if is_hurried and depth is Depth.ALL:  # the verdicts matter more than the lists
            await search.run(Depth.FIRST)
        await search.run(depth)
        while search.must_start_over:
            search = Search(runner, mutants, marked)
            await search.run(depth)
        is_whole = depth in (Depth.ALL, Depth.EXHAUSTIVE)
    result = result_of(search.evidence, runner.known, is_whole, checks_markers)
    return replace(result, cover_for_each_other=tuple(search.groups.covers), left_out=left_out | dict(result.left_out))
