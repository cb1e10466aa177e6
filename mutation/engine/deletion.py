"""Looks for tests that notice an uncaught rule only when its item is really deleted."""

from collections.abc import Mapping
from itertools import chain

from ..decide.deletion import deletion_groups, missed_when_deleted
from ..decide.knowledge import Finding
from .catches import CatchFinder
from .trials import TrialRunner, together


async def try_deletion(runner: TrialRunner, finders: Mapping[str, CatchFinder]) -> None:
    """Adds the catches of such tests to the finders, with their proofs."""
    uncaught = [name for name, finder in finders.items() if not finder.evidence.catchers(runner.known)]
    groups = deletion_groups(uncaught, runner.known)
    found = await together(runner.conduct(missed_when_deleted(rules, tests, runner.known)) for rules, tests in groups)

    async def search_by_deleting(rule: str) -> None:
        finders[rule].learn(Finding(to_delete=frozenset([rule])))
        await finders[rule].among(runner.baseline.runnable)
        await finders[rule].prove()

    await together(map(search_by_deleting, dict.fromkeys(chain.from_iterable(found))))
