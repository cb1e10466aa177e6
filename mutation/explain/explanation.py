"""The explanation of a pass's verdict, from the baseline and from the experiments that the verdict calls for."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..decide.search import Depth
from ..engine.trials import TrialRunner
from ..model.config import Config
from ..model.enums import Kind, Verdict
from ..model.knowledge import Knowledge
from ..model.outcome import Event
from ..model.result import PassResult, Result
from ..session.open import in_session
from ..support.files import replace_file, work_folder
from ..support.progress import Progress
from ..support.words import identifier_for
from .blocked_branches import BlockedBranch, blocked_branches
from .case import Case, for_one_case, open_case
from .firings import Firing, look_at_firing
from .inside import InsideExplanation, explain_inside
from .shadows import Shadows, find_shadows, with_input
from .skipped_tests import MarkedTests, liftable_tests, marked_tests, run_with_marks_lifted

_FIRINGS_LOOKED_AT = 3


@dataclass(frozen=True)
class Wiring:
    """How a pass is tied into the pipelines, which tells why no test may come to it."""

    places: tuple[str, ...]  # FILE:LINE, of each place where a pipeline names the pass
    tests: tuple[str, ...]  # those that run a pipeline, cheapest first


@dataclass(frozen=True)
class Explanation:
    """All that is known of why a pass has its verdict. `text` puts it into words."""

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
    marked: MarkedTests = field(default_factory=MarkedTests)
    inside: tuple[InsideExplanation, ...] = ()  # for the mutants inside the pass that were judged
    is_only_inside: bool = False  # one of those was asked about, and not the pass
    ir_files: tuple[Path, ...] = ()  # the whole IR before and after one of the firings


@dataclass(frozen=True)
class ExplainOptions:
    """What `passcov explain` is asked for."""

    name: str  # of a pass, or of a mutant inside one
    kinds: Sequence[Kind] = ()  # of the mutants inside the pass to explain too
    budget: float | None = None
    runs_skipped: bool = True


def explain(config: Config, options: ExplainOptions, progress: Progress) -> Explanation:
    """Finds the verdict of a pass or a mutant, and runs the experiments that say why, while the budget lasts."""
    deadline = None if options.budget is None else time.monotonic() + options.budget
    # No slot mutant runs: they only tell where the pass stands.
    slots = [Kind.SLOT] if config.pipelines else []
    config = for_one_case(config, options.name, [*slots, *options.kinds])

    async def work(trials: TrialRunner) -> tuple[Explanation, Knowledge]:
        """The explanation, without its experiments if the budget ends during them, and what is known of the suite."""
        case = await open_case(trials, options.name, Depth.ALL)
        plain = from_baseline(case)
        async with trials.until_deadline():
            return await with_experiments(plain, case), trials.known
        return replace(plain, is_cut_short=True), trials.known

    explanation, known = in_session(config, work, progress, options.budget)
    explanation = _with_ir_files(explanation)
    if options.runs_skipped and _has_gap(explanation) and not explanation.is_cut_short:
        return _with_skipped_tests(explanation, known, progress, deadline)
    return explanation


def _with_ir_files(explanation: Explanation) -> Explanation:
    """Saves the smallest IR that a native compiler has printed around the pass, since a new test can start from it."""
    printed = [firing.printed for firing in explanation.firings if firing.printed]
    if not printed:
        return explanation
    smallest = min(printed, key=lambda call: len(call.before))
    stem = identifier_for(explanation.judged.name)
    before, after = (work_folder(explanation.root) / "ir" / f"{stem}.{moment}" for moment in ("before", "after"))
    replace_file(before, smallest.before)
    replace_file(after, smallest.after)
    return replace(explanation, ir_files=(before, after))


def _has_gap(explanation: Explanation) -> bool:
    """Whether anything that the user has asked about is uncaught."""
    if any(inside.judged.verdict.is_gap for inside in explanation.inside):
        return True
    return explanation.judged.verdict.is_gap and not explanation.is_only_inside


def _with_skipped_tests(
    explanation: Explanation, known: Knowledge, progress: Progress, deadline: float | None
) -> Explanation:
    """Adds which skipped tests would reach the pass and the mutants inside it, by running them."""
    name = explanation.judged.name
    lifted = run_with_marks_lifted(liftable_tests(name, known), known, progress, deadline)
    inside = (replace(each, marked=marked_tests(each.judged.name, known, lifted)) for each in explanation.inside)
    return replace(explanation, marked=marked_tests(name, known, lifted), inside=tuple(inside))


def from_baseline(case: Case) -> Explanation:
    """As much of the reason for a pass's verdict as the baseline shows, with no further trial."""
    judged, suite = case.judged, case.trials.suite
    tests = judged.caught_by or judged.without_pooled(judged.fired_in or judged.called_in or ())
    never_fires = judged.verdict is Verdict.NEVER_FIRED
    blocked = blocked_branches(case.pass_, case.trials.baseline.lines) if never_fires else ()
    return Explanation(
        judged,
        case.result,
        suite.config.root,
        tests=tuple(case.cheapest_first(tests)),
        blocked_branches=blocked,
        has_code=bool(case.pass_.sites),
        wiring=_wiring(case) if suite.catalog.pipelines else None,
        may_get_test=_may_get_test(case),
        marked=marked_tests(judged.name, case.trials.known, lifted={}),
        inside=tuple(explain_inside(case, mutant) for mutant in judged.mutants if mutant.kind.is_inside_pass),
        is_only_inside=case.inside is not None,
    )


def _may_get_test(case: Case) -> bool:
    """Whether to point the user to `passcov suggest` for this pass.

    That command needs something to start from: a configured `search` for new inputs, or a passing test in which the
    pass fires, whose input it can hand to the configured `replay` or to which it can add an assertion.
    """
    judged, spec = case.subject, case.pass_.spec
    if not judged.verdict.is_gap:
        return False
    if spec.search:
        return True
    if judged.verdict is not Verdict.MISSED or not case.cheapest_first(judged.fired_in or judged.called_in):
        return False
    return bool(spec.replay or case.trials.suite.runner.edits)


def _wiring(case: Case) -> Wiring:
    """Where the pipelines name the pass, and the tests in which a pipeline calls any pass at all.

    For a pass that no test calls, this tells one that is not wired in from one that the tests do not get to.
    """
    suite, baseline = case.trials.suite, case.trials.baseline
    slots = (mutant for mutant in suite.catalog.mutants_of([case.pass_.name]) if mutant.kind is Kind.SLOT)
    places = dict.fromkeys(slot.where(suite.config.root) for slot in slots)
    tests = {test for name in suite.catalog.pass_named for test in baseline.tests_where(name, Event.WIRED)}
    return Wiring(tuple(places), tuple(case.cheapest_first(tests)))


async def with_experiments(known: Explanation, case: Case) -> Explanation:
    """Completes an explanation by the trials that its verdict calls for, if it calls for any."""
    if case.inside:
        return await _with_shadows_of_condition(known, case)
    if case.judged.is_lowering:  # its result is no new version of its input, so there is no change to follow
        return known
    if case.judged.verdict is Verdict.NEVER_FIRED:
        return await _with_shadows(known, case)
    if case.judged.verdict is Verdict.MISSED and case.judged.fired_in and not case.judged.pooled_in:
        return await _with_firings(known, case)
    if case.judged.verdict is Verdict.CAUGHT and case.pass_.spec.prepare:
        return await _with_example(known, case)
    return known


async def _with_example(known: Explanation, case: Case) -> Explanation:
    """Adds what a caught pass does in its cheapest catcher. A tool with a stand-in prints that only when asked."""
    firing_catchers = [test for test in known.tests if test in (case.judged.fired_in or ())]
    return replace(known, firings=tuple([await look_at_firing(case, test) for test in firing_catchers[:1]]))


async def _with_shadows(known: Explanation, case: Case) -> Explanation:
    """Adds to the explanation of a never-fired pass the other passes that take its work away first (its shadows).

    The places where it gives up are then chosen again, in favour of those that it gets past once the shadows are off.
    """
    shadows = await find_shadows(case)
    if shadows.found:
        first, *others = shadows.found
        shadows = replace(shadows, found=(await with_input(case, first), *others))
    run_when_firing = {line for shadow in shadows.found for line in shadow.lines}
    blocked = blocked_branches(case.pass_, case.trials.baseline.lines, run_when_firing)
    return replace(known, shadows=shadows, blocked_branches=blocked)


async def _with_shadows_of_condition(known: Explanation, case: Case) -> Explanation:
    """Adds, for a mutant inside a pass whose condition never holds, the other passes without which it would."""
    (inside,) = known.inside
    if inside.judged.verdict is not Verdict.NEVER_FIRED or inside.acts_in:
        return known
    shadows = await find_shadows(case)
    return replace(known, inside=(replace(inside, shadows=shadows.found),))


async def _with_firings(known: Explanation, case: Case) -> Explanation:
    """Adds to the explanation of a missed pass what it does to the IR in the few cheapest tests where it fires."""
    case.trials.progress.stage("Looking at what it does")
    firings = [await look_at_firing(case, test) for test in known.tests[:_FIRINGS_LOOKED_AT]]
    return replace(known, firings=tuple(firings))
