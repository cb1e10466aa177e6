"""Finds the passes that take a pass's work away before it gets there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..progress import Progress
from ..study import planning
from ..study.search import together
from ..trials import Seen, Trial
from .case import Case

_SECONDS_FOR_EACH = 10.0  # of tests, for each other pass


@dataclass(frozen=True)
class Shadow:
    """With these passes off, the pass fires in this test."""

    passes: tuple[str, ...]
    test: str
    lines: frozenset[tuple[str, int]]


@dataclass(frozen=True)
class Shadows:
    found: tuple[Shadow, ...]
    tried: tuple[str, ...]  # the passes that were switched off
    is_partial: bool  # some slow tests were left out


async def find_shadows(case: Case, progress: Progress) -> Shadows:
    seen, callers = case.bench.seen, set(case.cheapest_first(case.judged.called_in))
    others = [name for name in case.bench.lab.catalog.pass_named if name != case.found.name]
    shared = {
        other: tests for other in others if (tests := callers & set(seen.tests_where(other, Seen.FIRED | Seen.BLIND)))
    }
    chosen = {other: case.affordable(tests, _SECONDS_FOR_EACH) for other, tests in shared.items()}
    progress.stage("Switching the other passes off", len(chosen))
    alone: dict[str, Shadow | None] = dict.fromkeys(chosen)

    async def try_alone(other: str) -> None:
        alone[other] = await _shadow(case, (other,), chosen[other])
        progress.advance()

    await together(map(try_alone, chosen))
    found = tuple(filter(None, alone.values()))
    # A pass that is idle now may step in once another is off.
    present = tuple(other for other in others if callers.intersection(seen.tests_where(other, Seen.REACHED)))
    if chosen and not found and len(present) > 1:
        found = await _joint_shadow(case, present, case.affordable(callers, _SECONDS_FOR_EACH))
    return Shadows(found, tuple(chosen), any(len(chosen[other]) < len(shared[other]) for other in chosen))


async def _joint_shadow(case: Case, others: tuple[str, ...], tests: Sequence[str]) -> tuple[Shadow, ...]:
    """Where several passes would each take the work: all are switched off, and then on again one by one."""
    shadow = await _shadow(case, others, tests)
    if shadow is None:
        return ()
    for other in others:
        if fewer := tuple(name for name in shadow.passes if name != other):
            shadow = await _shadow(case, fewer, [shadow.test]) or shadow
    return (shadow,)


async def _shadow(case: Case, others: tuple[str, ...], tests: Sequence[str]) -> Shadow | None:
    name = case.found.name
    for batch in planning.cheapest_first(tests, case.bench.seen):
        async for run in case.runs(Trial(batch, frozenset(others), watch=True)):
            firing = (test for test in batch if test in run.outcomes and run.outcomes[test].saw(name, Seen.FIRED))
            for test in firing:
                # A test with random inputs can make it fire by chance.
                control = (await case.bench.run(Trial((test,), watch=True))).outcome_of(test)
                if control and not control.saw(name, Seen.FIRED):
                    return Shadow(others, test, run.lines)
    return None
