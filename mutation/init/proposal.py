"""The steps of `passcov init`, from a project's folder to the configuration that it proposes."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from ..config_file.load import with_kinds
from ..model.catalog import Catalog
from ..model.result import PassResult
from ..session.open import find_all_passes
from ..support.errors import PasscovError
from ..support.progress import Progress
from .check import CheckedDraft, check
from .correct import corrected, with_rival_methods
from .draft import Draft
from .first_draft import first_draft
from .googletest import GoogleTestSuite
from .sample import Observed, first_verdicts, observe
from .test_files import choose_tests

_SHARE_FOR_THE_SAMPLE = 0.55  # of the time that is left; the rest is for the first verdicts
_LEAST_SECONDS = 3.0  # with less, tests are not worth starting
_PAST_COLLECTION_ERRORS = "--continue-on-collection-errors"


@dataclass(frozen=True)
class Proposal:
    """A configuration for a project, and what `init` tells the user about it."""

    text: str  # of the `passcov.toml`
    catalog: Catalog  # what it finds
    preset: str | None
    pipelines: tuple[str, ...]
    tests: tuple[str, ...]
    left_out: tuple[tuple[str, str], ...]  # where passes seemed to be, and why they could not be found
    refused: tuple[str, ...]  # the modules that are left out because their import would act outside the process
    seen: Observed | None = None  # what the sample of the tests showed, if one was attempted
    caught: tuple[PassResult, ...] = ()  # a few passes that the sample is proved to catch
    is_native: bool = False  # the configuration stands even if no pass is known yet, since a run learns them
    to_do: tuple[str, ...] = ()  # what the user must or should still do, a sentence each


def propose(root: Path, tests: tuple[str, ...], progress: Progress, seconds: float = 0.0) -> Proposal:
    """Works out a configuration for the project in `root`. `tests` are the user's; without any, it chooses them.

    It runs tests for as long as is left of `seconds` once the passes are found, so with 0 it goes by the source alone.
    """
    deadline = time.monotonic() + seconds
    progress.stage("Reading the source")
    checked = first_draft(root, tests, progress)
    seen = None
    if googletest := checked.draft.googletest:
        return _for_googletest(checked.draft, googletest, deadline, progress)
    if checked.draft.is_native:
        seen = _observe_native(checked.draft, deadline, progress)
        if seen:  # the sample may have named more passes
            checked = replace(checked, catalog=seen.catalog)
    elif checked.catalog.passes and seconds:
        checked, seen = _improve_by_sample(checked, deadline, progress)
    draft = checked.draft
    return Proposal(
        text=draft.text(),
        catalog=checked.catalog,
        preset=draft.preset,
        pipelines=tuple(draft.pipeline_references),
        tests=draft.tests,
        left_out=_left_out(draft),
        refused=tuple(draft.refused),
        seen=seen,
        caught=_caught_in_time(draft, seen, deadline, progress) if seen else (),
        is_native=draft.is_native,
        to_do=seen.baseline.warnings if seen else (),
    )


def _for_googletest(draft: Draft, suite: GoogleTestSuite, deadline: float, progress: Progress) -> Proposal:
    """The proposal for a GoogleTest suite. If the compiler already writes the trace, one run gives its passes."""
    catalog, to_do = Catalog(), suite.to_do
    seconds = deadline - time.monotonic()
    if suite.writes_trace and seconds >= _LEAST_SECONDS:
        try:
            catalog = find_all_passes(replace(draft.config(), file="passcov.toml"), progress, budget=seconds)
        except PasscovError as error:
            to_do += (f"See that the build is up to date, as a first run of the tests gave no passes: {error}",)
    return Proposal(draft.text(), catalog, None, (), draft.tests, (), (), is_native=True, to_do=to_do)


def _seconds_for_sample(deadline: float) -> float:
    """How long the sample of the tests may run, so that time is left before the `deadline` for a few verdicts."""
    return (deadline - time.monotonic()) * _SHARE_FOR_THE_SAMPLE


def _observe_native(draft: Draft, deadline: float, progress: Progress) -> Observed | None:
    """Runs a sample of the tests of a compiler that is not in Python, if there is time, to see which passes fire.

    Its preset leaves nothing in the configuration to correct.
    """
    seconds = _seconds_for_sample(deadline)
    if seconds < _LEAST_SECONDS:
        return None
    return observe(draft.config(), seconds, progress)


def _improve_by_sample(checked: CheckedDraft, deadline: float, progress: Progress) -> tuple[CheckedDraft, Observed]:
    """Chooses the draft's tests, runs a sample of them, and corrects the draft. It also gives what was seen."""
    tests = choose_tests(checked.draft, checked.catalog)
    seen = _observe_candidates(checked.draft, tests.sample, deadline, progress)
    arguments = tests.arguments
    if seen.uncollected or tests.may_exceed_sample:  # one file that does not collect must not stop all the others
        arguments += (_PAST_COLLECTION_ERRORS,)
    draft = replace(checked.draft, tests=arguments)
    if seen.baseline.outcomes:
        draft = corrected(draft, seen)
    if draft.entries != checked.draft.entries:
        return check(draft, progress), seen
    return replace(checked, draft=draft), seen


def _observe_candidates(draft: Draft, sample: tuple[str, ...], deadline: float, progress: Progress) -> Observed:
    """Runs the test files in `sample`, to see which of the methods that may do a pass's work are really called.

    If the tests cannot be run, the `error` of the answer says why.
    """
    if not sample:
        return Observed(error="no test file was found")
    seconds = _seconds_for_sample(deadline)
    if seconds <= _LEAST_SECONDS:
        return Observed(error="no time was left")
    config = replace(with_rival_methods(draft).config(), tests=(*sample, _PAST_COLLECTION_ERRORS), pipelines=())
    try:
        return observe(with_kinds(config, kinds=()), seconds, progress)
    except PasscovError as error:
        return Observed(error=str(error))


def _caught_in_time(draft: Draft, seen: Observed, deadline: float, progress: Progress) -> tuple[PassResult, ...]:
    """A few passes that the sampled tests are proved to catch, to show the user that the configuration works.

    There are none if time is short or the attempt fails: the configuration stands without them.
    """
    config = draft.config()
    seconds = deadline - time.monotonic()
    if seconds <= _LEAST_SECONDS:
        return ()
    try:
        return first_verdicts(config, seen, seconds, progress)
    except PasscovError:
        return ()


def _left_out(draft: Draft) -> tuple[tuple[str, str], ...]:
    """The modules and patterns that failed and that the user should hear of, each with the cause.

    A wildcard also imports modules in which no pass was expected, and it is no loss if one of those fails.
    """
    expected = {member.module for entry in draft.entries for member in entry.members}
    expected |= draft.preset_modules | draft.refused.keys()
    return tuple((name, cause) for name, cause in draft.dropped.items() if name in expected or ":" in name)
