"""`passcov run --explain`: a result with each gap's explanation and patch."""

import asyncio
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from ..engine.trials import TrialRunner
from ..explain.case import Case, cases_in
from ..explain.explanation import Explanation, from_baseline, with_experiments
from ..explain.inside import explain_inside
from ..explain.inside_text import inside_as_text
from ..explain.text import as_text
from ..model.config import Config
from ..model.enums import Kind, Verdict
from ..model.result import MutantResult, PassResult, Result
from ..session.matrix import Matrix, RunInterrupted, RunOptions, open_run
from ..support.errors import NoAnswerError
from ..support.progress import Progress
from .edited_suite import EditedSuite
from .gaps import Gap, gap_of, with_texts
from .suggestion import Suggestion, SuggestOptions, close_gaps
from .text import not_selected, why_open
from .writer import diff_of

Judged = TypeVar("Judged", bound=MutantResult)

_SHARE_OF_EXPLANATIONS = 0.4  # of the time; the patches get the rest


@dataclass(frozen=True)
class _Explained:
    """What was learnt of a result's gaps while its test processes were still there."""

    suite: EditedSuite  # in which to close them
    gaps: Sequence[Gap]
    explanations: Mapping[str, Explanation]  # by pass
    inside_texts: Mapping[str, str]  # the explanations of the gaps inside the passes, by mutant


def run_explained(config: Config, options: RunOptions, progress: Progress, seconds: float) -> Matrix:
    """Does `passcov run --explain`: gets the verdicts, and then explains the gaps and seeks patches for them.

    That second part takes up to `seconds`, within the run's own budget.
    """
    end_of_budget = time.monotonic() + (options.budget or math.inf)

    async def work(trials: TrialRunner) -> tuple[Matrix, _Explained]:
        matrix = await run.fill_resumably(trials)
        seconds_left = min(seconds, end_of_budget - time.monotonic())
        return matrix, await _explain_gaps(matrix.result, trials, seconds_left)

    with open_run(config, options, watches_all=True) as run:
        matrix, explained = run.in_session(work, progress)
    try:
        suggestion = close_gaps(explained.gaps, explained.suite, SuggestOptions())
    except KeyboardInterrupt:
        raise RunInterrupted(lambda: matrix) from None
    return matrix.with_result(_with_answers(matrix.result, explained, suggestion))


async def _explain_gaps(result: Result, trials: TrialRunner, seconds: float) -> _Explained:
    """Explains each gap from the baseline, and then by experiments for as long as their share of `seconds` lasts."""
    suite = EditedSuite(trials.known, trials.progress, time.monotonic() + seconds)
    # Those that a patch can close come first, and are the quickest to explain.
    cases = sorted(cases_in(result, trials), key=lambda case: -case.judged.verdict.rank)
    gaps = {case.pass_.name: gap_of(case) for case in cases}
    explanations = {}
    for case in filter(_can_explain, cases):
        explanations[case.pass_.name] = replace(from_baseline(case), is_cut_short=True)
    with suppress(TimeoutError, NoAnswerError):
        async with asyncio.timeout(seconds * _SHARE_OF_EXPLANATIONS):
            for case in cases:
                name = case.pass_.name
                gaps[name] = await with_texts(gaps[name], case)
                if name in explanations:
                    explanations[name] = await with_experiments(from_baseline(case), case)
                    gaps[name] = replace(gaps[name], firing=next(iter(explanations[name].firings), None))
    return _Explained(suite, list(gaps.values()), explanations, dict(_inside_texts(cases)))


def _inside_texts(cases: Sequence[Case]) -> Iterator[tuple[str, str]]:
    """The name and the explanation of each gap inside these passes. They take no further trial."""
    for case in cases:
        root = case.trials.suite.config.root
        for mutant in case.judged.mutants:
            if mutant.kind.is_inside_pass and mutant.verdict.is_gap:
                yield mutant.name, inside_as_text(explain_inside(case, mutant), root)


def _can_explain(case: Case) -> bool:
    """Whether the pass is a gap of which the run has something to say.

    All there is to say of a pass that is never called is where it stands in a pipeline, which takes `slot` mutants.
    """
    config = case.trials.suite.config
    if case.judged.verdict is Verdict.NEVER_CALLED and config.pipelines:
        return Kind.SLOT in config.mutants
    return case.judged.verdict.is_gap


def _with_answers(result: Result, explained: _Explained, suggestion: Suggestion) -> Result:
    """The run's result with each gap's explanation, each mutant's patch, and the one patch that has them all.

    A patch adds the check that `suggest` has proved to catch the mutant.
    """
    passes = dict(result.passes)
    for gap in suggestion.gaps:
        answered = _answered_pass(gap, explained.explanations.get(gap.pass_.name), suggestion)
        mutants = (replace(each, explanation=explained.inside_texts.get(each.name)) for each in answered.mutants)
        passes[gap.pass_.name] = replace(answered, mutants=tuple(mutants))
    patch = diff_of(suggestion.additions.values(), suggestion.suite.config.root)
    return replace(result, passes=passes, patch=patch or None)


def _answered_pass(gap: Gap, explanation: Explanation | None, suggestion: Suggestion) -> PassResult:
    """A pass's result with its explanation, the passes that take its work away first, and its mutants' patches."""
    paragraphs = [as_text(explanation)] if explanation else []
    addition = suggestion.additions.get(gap.judged.name)
    if addition and addition.test in suggestion.unselected:
        paragraphs.append(not_selected([addition.test]))
    shadows = explanation.shadows.found if explanation and explanation.shadows else ()
    shadowed_by = dict.fromkeys(name for shadow in shadows for name in shadow.passes)
    return replace(
        _answered(gap.judged, gap, suggestion),
        mutants=tuple(_answered(mutant, gap, suggestion) for mutant in gap.judged.mutants),
        explanation="\n\n".join(paragraphs) or None,
        shadowed_by=tuple(shadowed_by),
    )


def _answered(mutant: Judged, gap: Gap, suggestion: Suggestion) -> Judged:
    """A mutant's result with the patch that adds a check to catch it, or else with why it got none if it needs one."""
    if addition := suggestion.additions.get(mutant.name):
        return replace(mutant, patch=diff_of([addition], suggestion.suite.config.root))
    if any(other.name == mutant.name for other in gap.open):
        return replace(mutant, why_no_patch=why_open(mutant, gap, suggestion))
    return mutant
