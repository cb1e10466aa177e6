"""Finds the passes that take a pass's work away before it gets there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..decide.plan import cheapest_first
from ..engine.trials import together
from ..model.outcome import Event
from .case import Case, watched
from .firings import rewrites_in

_TEST_SECONDS_PER_EXPERIMENT = 10.0


@dataclass(frozen=True)
class Shadow:
    """Evidence that a pass is shadowed: with these other passes off, it fires in this test."""

    passes: tuple[str, ...]
    test: str
    lines: frozenset[tuple[str, int]]  # those that then run
    received: str | None = None  # the smallest IR that it then rewrites, if that has a text


@dataclass(frozen=True)
class Shadows:
    """What came of the search for a pass's shadows."""

    found: tuple[Shadow, ...]
    tried: tuple[str, ...]  # the passes that were switched off
    is_partial: bool  # some slow tests were left out


async def find_shadows(case: Case) -> Shadows:
    """Looks for the shadows of a never-fired pass: other passes that take its work away before it gets there.

    Each pass that fires in the same tests is switched off alone, to see if this one then fires. Failing that, it looks
    for a group that must be off together. For a mutant inside the pass, to fire is to have its condition hold.
    """
    callers = set(case.cheapest_first(case.subject.called_in))
    working = _other_passes_in(case, callers, Event.FIRED | Event.BLIND)
    chosen = {other: case.affordable(tests, _TEST_SECONDS_PER_EXPERIMENT) for other, tests in working.items()}
    is_partial = any(len(chosen[other]) < len(working[other]) for other in chosen)
    found = await _single_shadows(case, chosen)
    # A pass that is idle now may step in once another is off.
    present = tuple(_other_passes_in(case, callers, Event.REACHED))
    if chosen and not found and len(present) > 1:
        quickest = case.affordable(callers, _TEST_SECONDS_PER_EXPERIMENT)
        found = await _joint_shadow(case, present, quickest)
        is_partial |= len(quickest) < len(callers)
    return Shadows(found, tuple(chosen), is_partial)


def _other_passes_in(case: Case, tests: set[str], events: Event) -> dict[str, set[str]]:
    """Each other pass that had one of these `events`, such as firing, in some of these tests, with those tests.

    Only a pass that works in the same tests as the case's own can be what keeps that from firing.
    """
    found = {}
    for name in case.trials.suite.catalog.pass_named:
        seen_in = tests.intersection(case.trials.baseline.tests_where(name, events))
        if seen_in and name != case.pass_.name:
            found[name] = seen_in
    return found


async def _single_shadows(case: Case, tests_of: Mapping[str, Sequence[str]]) -> tuple[Shadow, ...]:
    """Finds the other passes that each keep the case's pass from firing, by switching them off one at a time.

    `tests_of` has the tests to run for each of them. The answer keeps its order.
    """
    progress = case.trials.progress
    progress.stage("Switching the other passes off", len(tests_of))
    shadows: dict[str, Shadow | None] = dict.fromkeys(tests_of)

    async def try_alone(other: str) -> None:
        shadows[other] = await _try_without(case, (other,), tests_of[other])
        progress.advance()

    await together(map(try_alone, tests_of))
    return tuple(filter(None, shadows.values()))


async def with_input(case: Case, shadow: Shadow) -> Shadow:
    """Adds the smallest IR that a never-fired pass rewrites once the passes that take its work (the shadow) are off.

    That is the input which a new test must hand to the pass. The shadow's test runs once more to record it.
    """
    run = await case.trials.run(watched([shadow.test], off=shadow.passes, capture=[case.pass_.name]))
    inputs = (call.before for call in rewrites_in(run, case.pass_.name))
    return replace(shadow, received=min(inputs, key=len, default=None))


async def _joint_shadow(case: Case, others: tuple[str, ...], tests: Sequence[str]) -> tuple[Shadow, ...]:
    """Finds a small group of the `others` that must all be off for the pass to fire, as any one would take its work.

    All are switched off, and then on again one by one. The answer holds one group or none.
    """
    shadow = await _try_without(case, others, tests)
    if shadow is None:
        return ()
    for other in others:
        if fewer := tuple(name for name in shadow.passes if name != other):
            shadow = await _try_without(case, fewer, [shadow.test]) or shadow
    return (shadow,)


async def _try_without(case: Case, others: tuple[str, ...], tests: Sequence[str]) -> Shadow | None:
    """Tries whether the case's pass fires once the `others` are off, and gives the evidence if it does.

    The tests run cheapest first, until one is found in which it fires with the `others` off and not with them on.
    """
    for batch in cheapest_first(tests, case.trials.baseline):
        async for run in case.trials.run_to_end(watched(batch, off=others)):
            for test in batch:
                fired = test in run.outcomes and run.outcomes[test].saw(case.name, Event.FIRED)
                if fired and await _is_idle_as_usual(case, test):
                    return Shadow(others, test, run.lines)
    return None


async def _is_idle_as_usual(case: Case, test: str) -> bool:
    """Whether the pass stays idle when the test runs again with all passes on. Random inputs can fire it by chance."""
    control = await case.trials.run(watched([test]))
    outcome = control.outcome_of(test)
    return outcome is not None and not outcome.saw(case.name, Event.FIRED)
