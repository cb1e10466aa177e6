"""`passcov run --explain`: a result with each gap's explanation and patch."""

import asyncio
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TypeVar

from ..engine.trials import TrialRunner
from ..explain.case import Case, cases_in
from ..explain.run import Explanation, from_baseline, with_experiments
from ..explain.text import as_text
from ..model.config import Config
from ..model.enums import Kind, Verdict
from ..model.result import MutantResult, Result
from ..session.run import Matrix, RunOptions, run_matrix
from ..support.errors import NoAnswerError
from ..support.progress import Progress
from .gaps import Gap, gap_of, with_texts
from .patch.edited_suite import EditedSuite
from .patch.edits import diff_of
from .run import Suggestion, SuggestOptions, close_gaps
from .text import not_selected, why_open

Judged = TypeVar("Judged", bound=MutantResult)

_SHARE_OF_EXPLANATIONS = 0.4  # of the time; the patches get the rest


def run_explained(config: Config, options: RunOptions, progress: Progress, seconds: float) -> Matrix:
    """After the run it takes up to `seconds` more, and stays within the run's own budget."""
    end = time.monotonic() + (options.budget or float("inf"))
    gaps: dict[str, Gap] = {}
    explanations: dict[str, Explanation] = {}
    suites: list[EditedSuite] = []

    async def look(runner: TrialRunner, result: Result) -> None:
        left = min(seconds, end - time.monotonic())
        suites.append(EditedSuite(runner.known, progress, time.monotonic() + left))
        # Those that a patch can close come first, and are the quickest to explain.
        in_order = sorted(cases_in(result, runner), key=lambda case: -case.judged.verdict.rank)
        gaps.update((case.pass_.name, gap_of(case)) for case in in_order)
        explanations.update(
            (c.pass_.name, replace(from_baseline(c), is_cut_short=True)) for c in in_order if _can_explain(c)
        )
        with suppress(TimeoutError, NoAnswerError):
            async with asyncio.timeout(left * _SHARE_OF_EXPLANATIONS):
                for case in in_order:
                    name = case.pass_.name
                    gaps[name] = await with_texts(gaps[name], case)
                    if name in explanations:
                        explanations[name] = await with_experiments(from_baseline(case), case)
                        gaps[name] = replace(gaps[name], firing=next(iter(explanations[name].firings), None))

    with ExitStack() as whole:  # so that Ctrl-C among the explanations does not cost the run
        matrix = run_matrix(config, replace(options, watches_all=bool(options.names)), progress, look, whole)
        suggestion = close_gaps(list(gaps.values()), suites[0], SuggestOptions())
    return matrix._replace(result=_with_answers(matrix.result, explanations, suggestion))


def _can_explain(case: Case) -> bool:
    """Without its `slot` mutants, where a pass stands is not known, and that is all there is to say of it."""
    config, verdict = case.trials.suite.config, case.judged.verdict
    lacks_slots = bool(config.pipelines) and Kind.SLOT not in config.mutants
    return verdict.is_gap and not (verdict is Verdict.NEVER_CALLED and lacks_slots)


def _with_answers(result: Result, explanations: dict[str, Explanation], suggestion: Suggestion) -> Result:
    root = suggestion.suite.config.root

    def answered(mutant: Judged, gap: Gap) -> Judged:
        if edit := suggestion.edits.get(mutant.name):
            return replace(mutant, patch=diff_of([edit], root))
        tried = next((other for other in gap.open if other.name == mutant.name), None)
        return replace(mutant, why_no_patch=why_open(tried, gap, suggestion) if tried else None)

    passes = dict(result.passes)
    for gap in suggestion.gaps:
        judged, explanation = passes[gap.pass_.name], explanations.get(gap.pass_.name)
        shadows = explanation.shadows.found if explanation and explanation.shadows else ()
        paragraphs = [as_text(explanation)] if explanation else []
        if (edit := suggestion.edits.get(judged.name)) and edit.test in suggestion.unselected:
            paragraphs.append(not_selected([edit.test]))
        passes[judged.name] = replace(
            answered(judged, gap),
            mutants=tuple(answered(mutant, gap) for mutant in judged.mutants),
            explanation="\n\n".join(paragraphs) if paragraphs else None,
            shadowed_by=tuple(dict.fromkeys(name for shadow in shadows for name in shadow.passes)),
        )
    return replace(result, passes=passes, patch=diff_of(suggestion.edits.values(), root) or None)
