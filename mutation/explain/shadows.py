"""Finds the passes that take a pass's work away before it gets there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..decide.plan import cheapest_first
from ..engine.trials import together
from ..model.trial import Event
from .case import Case, watched
from .firings import rewrites_in

_SECONDS_FOR_EACH = 10.0  # of tests, for each other pass


@dataclass(frozen=True)
class Shadow:
    """With these passes off, the pass fires in this test."""

    passes: tuple[str, ...]
    test: str
    lines: frozenset[tuple[str, int]]
    received: str | None = None  # the smallest IR that it then rewrites, if that has a text


@dataclass(frozen=True)
class Shadows:
    found: tuple[Shadow, ...]
    tried: tuple[str, ...]  # the passes that were switched off
    is_partial: bool  # some slow tests were left out


async def find_shadows(case: Case) -> Shadows:
    progress = case.trials.progress
    baseline, callers = case.trials.baseline, set(case.cheapest_first(case.judged.called_in))
    others = [name for name in case.trials.suite.catalog.pass_named if name != case.pass_.name]
    shared = {
        other: tests
        for other in others
        if (tests := callers & set(baseline.tests_where(other, Event.FIRED | Event.BLIND)))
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
    present = tuple(other for other in others if callers.intersection(baseline.tests_where(other, Event.REACHED)))
    is_partial = any(len(chosen[other]) < len(shared[other]) for other in chosen)
    if chosen and not found and len(present) > 1:
        quickest = case.affordable(callers, _SECONDS_FOR_EACH)
        found = await _joint_shadow(case, present, quickest)
        is_partial |= len(quickest) < len(callers)
    return Shadows(found, tuple(chosen), is_partial)


async def with_input(case: Case, shadow: Shadow) -> Shadow:
    run = await case.trials.run(watched([shadow.test], shadow.passes, [case.pass_.name]))
    inputs = (call.before for call in rewrites_in(run, case.pass_.name))
    return replace(shadow, received=min(inputs, key=len, default=None))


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
    name = case.pass_.name
    for batch in cheapest_first(tests, case.trials.baseline):
        async for run in case.trials.run_to_end(watched(batch, others)):
            firing = (test for test in batch if test in run.outcomes and run.outcomes[test].saw(name, Event.FIRED))
            for test in firing:
                # A test with random inputs can make it fire by chance.
                control = (await case.trials.run(watched([test]))).outcome_of(test)
                if control and not control.saw(name, Event.FIRED):
                    return Shadow(others, test, run.lines)
    return None
