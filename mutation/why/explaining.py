"""Runs the experiments that a pass's verdict calls for."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..files import relative
from ..lab.lab import Lab
from ..progress import Progress
from ..result import PassResult, Result
from ..session import in_lab
from ..settings import Config
from ..study.search import Depth
from ..trials import Seen
from ..words import Kind, Verdict
from .case import Case, for_whole_pass, open_case
from .dead_ends import DeadEnd, dead_ends
from .firings import Firing, look_at_firing
from .shadows import Shadows, find_shadows

_FIRINGS_LOOKED_AT = 3


@dataclass(frozen=True)
class Wiring:
    places: tuple[str, ...]  # FILE:LINE, of each place where a pipeline names the pass
    tests: tuple[str, ...]  # those that run a pipeline, cheapest first


@dataclass(frozen=True)
class Explanation:
    judged: PassResult
    result: Result
    root: Path
    tests: tuple[str, ...] = ()  # those that the verdict is about, cheapest first
    dead_ends: tuple[DeadEnd, ...] = ()
    shadows: Shadows | None = None
    firings: tuple[Firing, ...] = ()
    wiring: Wiring | None = None  # None where no pipeline is configured
    is_cut_short: bool = False  # the budget ran out before the experiments ended


def explain(config: Config, name: str, progress: Progress, budget: float | None = None) -> Explanation:
    # No slot mutant runs: they only tell where the pass stands.
    config = for_whole_pass(config, name, *[Kind.SLOT] * bool(config.pipelines))

    async def work(lab: Lab, deadline: float | None) -> Explanation:
        case = await open_case(lab, name, Depth.ALL, progress, deadline)
        known = _from_watching(case)
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                return await _with_experiments(known, case, progress)
        return replace(known, is_cut_short=True)

    return in_lab(config, work, progress, budget)


def _from_watching(case: Case) -> Explanation:
    judged = case.judged
    tests = judged.caught_by or judged.fired_in or judged.called_in
    return Explanation(
        judged,
        case.result,
        case.bench.lab.config.root,
        tests=tuple(case.cheapest_first(tests)),
        dead_ends=dead_ends(case.found, case.bench.seen.lines) if judged.verdict is Verdict.NEVER_FIRED else (),
        wiring=_wiring(case) if case.bench.lab.catalog.pipelines else None,
    )


def _wiring(case: Case) -> Wiring:
    lab = case.bench.lab
    slots = (mutant for mutant in lab.catalog.mutants_of([case.found.name]) if mutant.kind is Kind.SLOT)
    places = dict.fromkeys(f"{relative(slot.file, lab.config.root)}:{slot.line}" for slot in slots)
    tests = {test for name in lab.catalog.pass_named for test in case.bench.seen.tests_where(name, Seen.WIRED)}
    return Wiring(tuple(places), tuple(case.cheapest_first(tests)))


async def _with_experiments(known: Explanation, case: Case, progress: Progress) -> Explanation:
    if case.judged.verdict is Verdict.NEVER_FIRED:
        shadows = await find_shadows(case, progress)
        firing_lines = {line for shadow in shadows.found for line in shadow.lines}
        return replace(known, shadows=shadows, dead_ends=dead_ends(case.found, case.bench.seen.lines, firing_lines))
    if case.judged.verdict is Verdict.MISSED and case.judged.fired_in:
        progress.stage("Looking at what it does")
        return replace(known, firings=tuple([await look_at_firing(case, t) for t in known.tests[:_FIRINGS_LOOKED_AT]]))
    return known
