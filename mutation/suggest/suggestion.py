"""From the verdicts to proved additions: the whole of `passcov suggest`, but for its printing."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..decide.search import Depth
from ..engine.learning import learn_passes_in_time
from ..engine.matrix import fill_matrix
from ..engine.trials import TrialRunner, together
from ..explain.case import Case, cases_in, for_one_case, open_case
from ..explain.firings import look_at_firing
from ..explain.shadows import find_shadows, with_input
from ..model.addition import Addition
from ..model.config import Config
from ..model.enums import How, Kind, Verdict
from ..model.knowledge import Knowledge
from ..model.suite import Suite
from ..session.open import in_session
from ..support.errors import NoAnswerError
from ..support.progress import Progress
from .also_caught import also_caught
from .closing import Closing
from .edited_suite import EditedSuite
from .gaps import Gap, gap_of, with_texts
from .proof import Prover
from .proposers import PROPOSERS
from .proposers.proposer import Rejection, Request
from .writer import write_new_file

TRIES = 1000


@dataclass(frozen=True)
class SuggestOptions:
    """What `passcov suggest` is asked for."""

    name: str | None = None  # of a pass, or of a mutant inside one; None for every gap
    write: bool = False  # a new file is to be written
    file: Path | None = None  # its name, in place of a free one beside the pass's tests
    tries: int = TRIES
    budget: float | None = None
    as_patch: bool = True  # new files too; otherwise one is given as it is, and nothing is added to it
    kinds: tuple[Kind, ...] = ()  # of the mutants inside the named pass to close too

    @property
    def is_for_many(self) -> bool:
        """Whether the user has asked for all gaps, or all those inside a pass, and not for one."""
        return self.name is None or bool(self.kinds)


@dataclass(frozen=True)
class Suggestion:
    """The proved additions for some gaps, and all that there is to say about the gaps that have none."""

    suite: Suite
    gaps: Sequence[Gap]
    additions: Mapping[str, Addition]  # by the mutant that each catches
    how: Mapping[str, How]  # the way in which each mutant that was proved fails its test
    reasons: Mapping[str, str]  # why a mutant that was tried has no addition
    unknown: Mapping[str, str]  # why it is not known whether the additions catch a mutant
    attempts: Sequence[str]  # what the proposers tried, a sentence for each thing
    rejections: Sequence[Rejection]
    unselected: frozenset[str]  # the new tests that the configuration's `tests` leaves out
    written: Path | None  # the new file, if it was written


def suggest(config: Config, options: SuggestOptions, progress: Progress) -> Suggestion:
    """Judges the named pass, or all passes, and finds a proved check or test for as many uncaught mutants as it can."""
    deadline = None if options.budget is None else time.monotonic() + options.budget
    if options.name:
        config = for_one_case(config, options.name, options.kinds)

    async def find_gaps(trials: TrialRunner) -> tuple[list[Gap], Knowledge]:
        """The gaps, and what the run has shown of the suite."""
        cases = (
            [await _one_case(trials, options.name, options.is_for_many)] if options.name else await _all_cases(trials)
        )
        async with asyncio.timeout_at(trials.deadline):
            progress.stage("Looking at the gaps")
            gaps = await together(_examined_gap(case, seeks_shadow=not options.is_for_many) for case in cases)
        return gaps, trials.known

    gaps, known = in_session(config, find_gaps, progress, options.budget)
    if not any(gap.open for gap in gaps):
        _require_verdicts(gaps)
    return close_gaps(gaps, EditedSuite(known, progress, deadline), options)


async def _one_case(trials: TrialRunner, name: str, is_for_many: bool) -> Case:
    """Judges one pass or mutant, and raises `NoAnswerError` if that is unknown and no other mutant was asked for."""
    case = await open_case(trials, name, Depth.FIRST)
    if case.subject.verdict is Verdict.UNKNOWN and not is_for_many:
        raise NoAnswerError(f"{case.name} is unknown: {case.subject.reason}")
    return case


async def _all_cases(trials: TrialRunner) -> list[Case]:
    """Judges every pass, looking for only the first test that catches each mutant."""
    baseline = await learn_passes_in_time(trials)
    catalog = trials.suite.catalog
    mutants = catalog.mutants_of(pass_.name for pass_ in catalog.passes if not pass_.is_required)
    result = await fill_matrix(trials, mutants, Depth.FIRST, checks_markers=False, baseline=baseline)
    return cases_in(result, trials)


async def _examined_gap(case: Case, seeks_shadow: bool) -> Gap:
    """A pass's uncaught mutants, with what a few more trials show of why no test catches it.

    For a missed pass, that is whether other passes do its work when it is off. For a never-fired one, if
    `seeks_shadow`, it is the passes that take its work away first. That search tries every other pass, which is too
    much to do for each of many gaps.
    """
    judged = case.judged
    gap = await with_texts(gap_of(case), case)
    if case.inside:
        return gap
    if judged.verdict is Verdict.MISSED and gap.targets and gap.targets[0].mutant == judged.name and judged.fired_in:
        return replace(gap, firing=await look_at_firing(case, gap.targets[0].tests[0]))
    if judged.verdict is Verdict.NEVER_FIRED and seeks_shadow and not case.pass_.spec.search:
        shadows = await find_shadows(case)
        if shadows.found:
            return replace(gap, shadow=await with_input(case, shadows.found[0]))
    return gap


def _require_verdicts(gaps: Sequence[Gap]) -> None:
    """Raises `NoAnswerError` if a mutant is unknown, since it then cannot be said that there is nothing to close."""
    for gap in gaps:
        for mutant in gap.mutants:
            if mutant.verdict is Verdict.UNKNOWN:
                raise NoAnswerError(f"no gap was found, but {mutant.name} is unknown: {mutant.reason}")


def close_gaps(gaps: Sequence[Gap], suite: EditedSuite, options: SuggestOptions) -> Suggestion:
    """Finds and proves checks and tests (additions) that catch the gaps' mutants, and writes the new file if asked to.

    Last it tries the additions on the mutants that have none, so that no mutant is reported as uncaught which they
    catch.
    """
    prover = Prover(suite, writes_new_files=options.write)
    closing = Closing(prover.prove)
    attempts = _take_proposals(gaps, suite, options, closing)
    additions = closing.finish()
    written = _write(additions) if options.write else None
    uncaught = [mutant.name for gap in gaps for mutant in gap.mutants if mutant.verdict.is_gap]
    others = also_caught(suite, additions.values(), [mutant for mutant in uncaught if mutant not in additions])
    return Suggestion(
        suite.known.suite,
        gaps,
        additions=additions | others.additions,
        how=closing.how,
        reasons=closing.reasons,
        unknown=others.unknown,
        attempts=attempts,
        rejections=closing.rejections,
        unselected=frozenset(prover.other_tests.unselected),
        written=written,
    )


def _take_proposals(gaps: Sequence[Gap], suite: EditedSuite, options: SuggestOptions, closing: Closing) -> list[str]:
    """Has each kind of proposer guess at checks for the mutants still uncaught, and `closing` prove and keep them.

    It gives the proposers' sentences on what they tried, for a user who gets no test.
    """
    attempts: list[str] = []
    for kind in PROPOSERS:
        targets = [target for gap in gaps for target in gap.targets if target.mutant not in closing.proved]
        request = Request(
            suite,
            gaps,
            targets,
            options.tries,
            options.file,
            is_for_one_gap=not options.is_for_many,
            names_a_pass=options.name is not None,
            wants_file=options.write,
        )
        for proposer in kind.for_request(request):
            closing.take(proposer)
            attempts += proposer.attempts()
        if not options.as_patch and any(addition.is_new_file for addition in closing.proved.values()):
            break  # a file that is given as it is cannot come with changes to others
    return attempts


def _write(additions: Mapping[str, Addition]) -> Path | None:
    """Writes the new test file, if one is among the proved checks for a pass, and gives its path."""
    for addition in additions.values():
        if addition.is_new_file:
            write_new_file(addition, Path(addition.file))
            return Path(addition.file)
    return None
