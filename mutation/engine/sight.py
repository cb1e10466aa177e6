"""Makes sure that the baseline has seen what the tests do, and not only what a cache left for them to do."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from ..decide.disk_caches import find_disk_caches
from ..decide.unseen_programs import with_escapes
from ..model.baseline import Baseline
from ..support.log import log
from .trials import TrialRunner


async def watch_in_full_sight(runner: TrialRunner, watch: Callable[[], Awaitable[Baseline]]) -> Baseline:
    """Takes a baseline with `watch`, and again with any compile cache hidden. It notes what still cannot be seen."""
    runner.start_from(await watch())
    caches = await runner.conduct(find_disk_caches(runner.known))
    if caches.hidden:
        log.info("each trial gets an empty cache in place of %s", ", ".join(caches.hidden))
        await runner.hide(caches.hidden)
        runner.start_from(await watch())
    baseline = await runner.conduct(with_escapes(runner.known))
    return replace(baseline, hidden=runner.suite.hidden, cached_calls=caches.cached_calls, opened={})
