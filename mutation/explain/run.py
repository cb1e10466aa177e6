"""Runs the experiments that a pass's verdict calls for."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..decide.search import Depth
from ..engine.trials import TrialRunner
from ..model.config import Config
from ..model.enums import Kind, Verdict
from ..model.result import PassResult, Result
from ..model.trial import Event
from ..session.open import in_session
from ..support.progress import Progress
from .blocked_branches import BlockedBranch, blocked_branches
from .case import Case, for_whole_pass, open_case
from .firings import Firing, look_at_firing
from .shadows import Shadows, find_shadows, with_input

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
    blocked_branches: tuple[BlockedBranch, ...] = ()
    shadows: Shadows | None = None
    firings: tuple[Firing, ...] = ()
    wiring: Wiring | None = None  # None where no pipeline is configured
    has_code: bool = True  # as against a pass that is only a name
    is_cut_short: bool = False  # the budget ran out before the experiments ended
    may_get_test: bool = False  # `suggest` has something to start from


def explain(config: Config, name: str, progress: Progress, budget: float | None = None) -> Explanation:
    # No slot mutant runs: they only tell where the pass stands.
    config = for_whole_pass(config, name, *[Kind.SLOT] * bool(config.pipelines))

    async def work(runner: TrialRunner) -> Explanation:
        case = await open_case(runner, name, Depth.ALL)
        known = from_baseline(case)
        async with runner.until_deadline():
            return await with_experiments(known, case)
        return replace(known, is_cut_short=True)

    return in_session(config, work, progress, budget)


def from_baseline(case: Case) -> Explanation:
    judged = case.judged
    tests = judged.caught_by or judged.fired_in or judged.called_in
    return Explanation(
        judged,
        case.result,
        case.trials.suite.config.root,
        tests=tuple(case.cheapest_first(tests)),
        blocked_branches=blocked_branches(case.pass_, case.trials.baseline.lines)
        if judged.verdict is Verdict.NEVER_FIRED
        else (),
        has_code=bool(case.pass_.sites),
        wiring=_wiring(case) if case.trials.suite.catalog.pipelines else None,
        may_get_test=_may_get_test(case),
    )


def _may_get_test(case: Case) -> bool:
    judged, spec = case.judged, case.pass_.spec
    fires = judged.verdict is Verdict.MISSED and bool(case.cheapest_first(judged.fired_in or judged.called_in))
    return judged.verdict.is_gap and bool(spec.search or (fires and (spec.replay or case.trials.suite.runner.edits)))


def _wiring(case: Case) -> Wiring:
    suite = case.trials.suite
    slots = (mutant for mutant in suite.catalog.mutants_of([case.pass_.name]) if mutant.kind is Kind.SLOT)
    places = dict.fromkeys(slot.where(suite.config.root) for slot in slots)
    tests = {test for name in suite.catalog.pass_named for test in case.trials.baseline.tests_where(name, Event.WIRED)}
    return Wiring(tuple(places), tuple(case.cheapest_first(tests)))


async def with_experiments(known: Explanation, case: Case) -> Explanation:
    if case.judged.verdict is Verdict.NEVER_FIRED:
        shadows = await find_shadows(case)
        if shadows.found:
            shadows = replace(shadows, found=(await with_input(case, shadows.found[0]), *shadows.found[1:]))
        firing_lines = {line for shadow in shadows.found for line in shadow.lines}
        return replace(
            known,
            shadows=shadows,
            blocked_branches=blocked_branches(case.pass_, case.trials.baseline.lines, firing_lines),
        )
    if case.judged.verdict is Verdict.MISSED and case.judged.fired_in:
        case.trials.progress.stage("Looking at what it does")
        return replace(known, firings=tuple([await look_at_firing(case, t) for t in known.tests[:_FIRINGS_LOOKED_AT]]))
    return known
