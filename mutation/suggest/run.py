"""From the verdicts to proved tests: new files where `replay` or `search` gives one, and else a patch."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..decide.knowledge import Knowledge
from ..decide.search import Depth
from ..engine.matrix import fill_matrix
from ..engine.trials import TrialRunner, together
from ..explain.case import Case, cases_in, for_whole_pass, open_case
from ..explain.firings import look_at_firing
from ..explain.shadows import find_shadows, with_input
from ..model.config import Config, relative
from ..model.enums import Verdict
from ..model.suite import Suite
from ..session.open import in_session
from ..support.errors import NoAnswerError, PasscovError
from ..support.progress import Progress
from .gaps import Gap, gap_of, with_texts
from .generated_run import GeneratedRun
from .new_file import NewFile, free_path, generate
from .patch.also_caught import also_caught
from .patch.edited_suite import EditedSuite
from .patch.edits import Edit, Insertion
from .patch.run import edit_tests

TRIES = 1000


@dataclass(frozen=True)
class SuggestOptions:
    """What `passcov suggest` is asked for."""

    name: str | None = None  # None for every gap
    write: bool = False
    file: Path | None = None  # in place of a new one beside the pass's tests
    tries: int = TRIES
    budget: float | None = None
    as_patch: bool = True  # new files too; otherwise one is given as it is, and nothing is added to it


@dataclass(frozen=True)
class Suggestion:
    suite: Suite
    gaps: Sequence[Gap]
    new_files: dict[str, NewFile] = field(default_factory=dict)  # by pass
    edits: dict[str, Edit] = field(default_factory=dict)  # by the mutant that each catches
    reasons: dict[str, str] = field(default_factory=dict)  # why a mutant that was tried has none
    unknown: dict[str, str] = field(default_factory=dict)  # why it is not known whether the edits catch a mutant
    unselected: set[str] = field(default_factory=set)  # the new tests that the configuration's `tests` leaves out


def suggest(config: Config, options: SuggestOptions, progress: Progress) -> Suggestion:
    deadline = None if options.budget is None else time.monotonic() + options.budget

    async def work(runner: TrialRunner) -> tuple[list[Gap], Knowledge]:
        cases = [await _one_case(runner, options.name)] if options.name else await _all_cases(runner)
        async with asyncio.timeout_at(runner.deadline):
            progress.stage("Looking at the gaps")
            return await together(_looked_at(case, is_alone=bool(options.name)) for case in cases), runner.known

    gaps, known = in_session(
        for_whole_pass(config, options.name) if options.name else config, work, progress, options.budget
    )
    _refuse_to_deny_gaps(gaps)
    return close_gaps(gaps, EditedSuite(known, progress, deadline), options)


def _refuse_to_deny_gaps(gaps: Sequence[Gap]) -> None:
    """To say that there is nothing to close takes a verdict for every mutant."""
    if any(gap.open for gap in gaps):
        return
    for gap in gaps:
        for mutant in (gap.judged, *gap.judged.mutants):
            if mutant.verdict is Verdict.UNKNOWN:
                raise NoAnswerError(f"no gap was found, but {mutant.name} is unknown: {mutant.reason}")


async def _one_case(runner: TrialRunner, name: str) -> Case:
    case = await open_case(runner, name, Depth.FIRST)
    if case.judged.verdict is Verdict.UNKNOWN:
        raise NoAnswerError(f"{case.judged.name} is unknown: {case.judged.reason}")
    return case


async def _all_cases(runner: TrialRunner) -> list[Case]:
    return cases_in(await fill_matrix(runner, runner.suite.catalog.mutants, Depth.FIRST, checks_markers=False), runner)


async def _looked_at(case: Case, is_alone: bool) -> Gap:
    """The search for a shadow tries every other pass, which is too much to do for every pass."""
    gap, judged = await with_texts(gap_of(case), case), case.judged
    if judged.verdict is Verdict.MISSED and judged.fired_in and gap.targets:
        return replace(gap, firing=await look_at_firing(case, gap.targets[0].tests[0]))
    if judged.verdict is Verdict.NEVER_FIRED and is_alone and not case.pass_.spec.search:
        shadow = next(iter((await find_shadows(case)).found), None)
        return replace(gap, shadow=shadow and await with_input(case, shadow))
    return gap


def close_gaps(gaps: Sequence[Gap], edited: EditedSuite, options: SuggestOptions) -> Suggestion:
    suite = edited.known.suite
    found = Suggestion(suite, gaps)
    for gap in (gap for gap in gaps if gap.can_generate):
        try:
            _add_new_file(found, gap, edited, options)
        except PasscovError as error:
            if options.name:  # among many gaps, one must not take the others' answers with it
                raise
            found.reasons.update((mutant.name, str(error)) for mutant in gap.open)
    if suite.runner.edits and (options.as_patch or not found.edits):
        closing = edit_tests(edited, [t for gap in gaps for t in gap.targets if t.mutant not in found.edits])
        found.edits.update(closing.edits)
        found.reasons.update(closing.reasons)
        found.unselected.update(closing.unselected)
    _credit_other_catches(found, edited)
    return found


def _credit_other_catches(found: Suggestion, edited: EditedSuite) -> None:
    """Tries the edits on the mutants that have none, so that none is called open which the patch closes."""
    judged = [mutant for gap in found.gaps for mutant in (gap.judged, *gap.judged.mutants)]
    still_open = [mutant.name for mutant in judged if mutant.verdict.is_gap and mutant.name not in found.edits]
    # A new file is a pytest test, which another runner's suite does not hold.
    runs_new_files = found.suite.runner.runs_python_tests
    edits = [edit for edit in found.edits.values() if runs_new_files or edit.original is not None]
    caught = also_caught(edited, edits, still_open)
    found.edits.update(caught.edits)
    found.unknown.update(caught.unknown)


def _add_new_file(found: Suggestion, gap: Gap, edited: EditedSuite, options: SuggestOptions) -> None:
    config, path = found.suite.config, options.file or free_path(gap, found.suite)
    run = GeneratedRun(config, edited.known.baseline.noops, gap.neighbour, edited.progress, edited.deadline)
    new = found.new_files[gap.pass_.name] = generate(gap, run, options.tries, path if options.write else None)
    if new.source is not None:
        edit = Edit(str(path), None, (Insertion(0, 0, new.source),), relative(str(path), config.root), adds_test=True)
        found.edits.update(dict.fromkeys(new.caught, edit))
