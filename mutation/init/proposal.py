"""The steps of `passcov init`, from a project's folder to the configuration that it proposes."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..model.catalog import Catalog
from ..model.enums import Kind, Verdict
from ..model.outcome import Event
from ..model.result import PassResult
from ..runners import RUNNERS
from ..session.open import find_all_passes, find_passes
from ..session.run import run_on_sample
from ..support.errors import PasscovError, UsageError
from ..support.progress import Progress
from .check import CheckedDraft, Checker
from .choice_of_tests import choose_tests, keep_users_tests
from .draft import Draft
from .findings import is_under
from .first_draft import native_draft, python_draft, unchecked_draft
from .googletest import GoogleTestSuite, find_googletest_suite
from .index import Index
from .native_sample import cheapest_firing_tests, observe
from .observations import Call
from .sampling import Deadlines, Sample
from .sightings import Sightings, Sureness
from .survey import Survey
from .watcher import open_watcher

# Of the time that is left once the source is read. The rest is for finding the passes, and for the first verdicts.
_SHARE_FOR_THE_SAMPLE = 0.7
_SHARE_FOR_A_SLOW_SAMPLE = 0.9
_SHARE_FOR_A_NATIVE_SAMPLE = 0.55
_GRACE = 4.0  # seconds past the budget
_GRACE_ONCE_IMPORTED = 10.0
_LEAST_SECONDS = 3.0  # with less, trials are not worth starting
_MOST_VERDICTS = 3
_PASSES_TRIED = 2 * _MOST_VERDICTS


@dataclass(frozen=True)
class Request:
    """What the user has asked of `init`."""

    root: Path
    tests: tuple[str, ...] = ()  # without any, it chooses them
    driver: str | None = None  # as `module:function`
    deadline: float | None = None  # by `time.monotonic`; with None, no test runs

    @property
    def seconds_left(self) -> float:
        """How long tests may still run."""
        return 0.0 if self.deadline is None else self.deadline - time.monotonic()


@dataclass(frozen=True)
class Proposal:
    """A configuration for a project, and what `init` tells the user about it."""

    draft: Draft
    catalog: Catalog  # what it finds
    tests_run: int | None = None  # in the sample, if one was attempted
    why_none_ran: str | None = None
    sureness: Mapping[str, Sureness] = field(default_factory=dict)  # by the name of each pass, if any test ran
    is_driver_unseen: bool = False  # no test of the sample ran the function that the user named
    firing_tests: Mapping[str, list[str]] = field(default_factory=dict)  # a few for each pass, to try for a verdict
    seconds_to_import: float = 0.0  # which any further attempt to run tests takes again
    caught: tuple[PassResult, ...] = ()  # a few passes that the sample is proved to catch
    to_do: tuple[str, ...] = ()  # what the user must or should still do, a sentence each

    @property
    def has_passes(self) -> bool:
        """Whether the configuration is worth writing. A native one always is, as a run learns its passes."""
        is_untried = not self.draft.is_checked and bool(self.draft.tables())
        return bool(self.catalog.passes) or self.draft.is_native or is_untried

    @property
    def unfound(self) -> list[tuple[str, str]]:
        """The modules and patterns that failed and that the user should hear of, each with the cause.

        A wildcard also imports modules in which no pass was expected, and it is no loss if one of those fails.
        """
        draft = self.draft
        expected = {member.module for entry in draft.entries for member in entry.members}
        expected |= draft.preset_modules | draft.refused.keys()
        return [(name, cause) for name, cause in draft.dropped.items() if name in expected or ":" in name]


def propose(request: Request, progress: Progress) -> Proposal:
    """Works out a configuration for the project."""
    progress.stage("Reading the source")
    native = None if request.driver else native_draft(request.root, request.tests)
    proposal = _for_native_suite(native, request, progress) if native else _for_python(request, progress)
    # A compiler in Python may have a runtime in C++, whose tests say nothing of its passes.
    if not proposal.has_passes and not proposal.draft.preset and (suite := find_googletest_suite(request.root)):
        return _for_googletest(suite, request, progress)
    return replace(proposal, caught=_first_verdicts(proposal, request, progress))


def _for_python(request: Request, progress: Progress) -> Proposal:
    """The proposal for a compiler in Python: from the calls that a sample of its tests makes, and from its source."""
    root = request.root
    survey = Survey.of(root, request.driver)
    with open_watcher(root) as watcher:
        if request.deadline is not None:
            now, seconds = time.monotonic(), request.seconds_left
            deadlines = Deadlines(now + _SHARE_FOR_THE_SAMPLE * seconds, now + _SHARE_FOR_A_SLOW_SAMPLE * seconds)
            survey = survey.with_sample(watcher, request.tests, deadlines, progress)
        progress.stage("Finding the passes")
        try:
            checked = python_draft(root, survey, Checker(watcher, _deadline_for_checks(request, survey)))
        except TimeoutError:
            checked = CheckedDraft(replace(unchecked_draft(root, survey), python_path=watcher.python_path), Catalog())
    if survey.sample is None:
        return Proposal(replace(checked.draft, tests=request.tests), checked.catalog)
    return _with_sample(checked, survey, survey.sample, request)


def _deadline_for_checks(request: Request, survey: Survey) -> float | None:
    """Until when the entries may be tried in the test process. Untried entries are a guess, so this is past the budget.

    The wait is longer where that process has imported the project and there are entries, as it is then sure to pay.
    """
    if request.deadline is None:
        return None
    is_promising = survey.sample is not None and bool(survey.sample.watched) and bool(survey.findings.entries)
    return max(request.deadline, time.monotonic()) + (_GRACE_ONCE_IMPORTED if is_promising else _GRACE)


def _with_sample(checked: CheckedDraft, survey: Survey, sample: Sample, request: Request) -> Proposal:
    """The proposal with its `tests`, and with what the sample saw of each pass."""
    watched = sample.watched
    sightings = Sightings(survey.index, checked.catalog, watched)
    tests = keep_users_tests(request.tests, sample) if request.tests else choose_tests(sample, sightings.passes_run)
    by_entry: dict[tuple[str, ...], dict[str, Sureness]] = defaultdict(dict)
    for pass_ in checked.catalog.passes:
        by_entry[pass_.spec.find][pass_.name] = sightings.sureness(pass_)
    draft = replace(checked.draft, tests=tests.arguments, tests_left_out=tests.left_out, sureness=by_entry)
    if not watched:
        no_cause = "no time was left" if sample.files else "no test file was found"
        return Proposal(draft, checked.catalog, tests_run=0, why_none_ran=next(iter(sample.errors), no_cause))
    calls = [call for test in watched for call in test.calls]
    in_pipelines = [call for call in calls if any(is_under(call, pipeline) for pipeline in draft.pipelines)]
    are_pipelines_unseen = not in_pipelines
    if are_pipelines_unseen and any(map(sightings.passes_run, watched)) and not request.tests:
        why = 'add "unwired" once `tests` has a test that runs the pipeline'
        draft = replace(draft, why_only_off=draft.why_only_off or why)
    elif in_pipelines and _are_few_wired(sightings, in_pipelines, calls):
        why = 'add "unwired" once `pipelines` has what runs the other passes'
        draft = replace(draft, why_only_off=draft.why_only_off or why)
    return Proposal(
        draft,
        checked.catalog,
        tests_run=len(watched),
        sureness={pass_.name: sightings.sureness(pass_) for pass_ in checked.catalog.passes},
        is_driver_unseen=survey.driver is not None and are_pipelines_unseen,
        firing_tests=sightings.cheapest_firing_tests(),
        seconds_to_import=sample.seconds_to_import,
    )


def _are_few_wired(sightings: Sightings, in_pipelines: Sequence[Call], calls: Sequence[Call]) -> bool:
    """Whether the pipelines ran under half of the passes that the sample called. `unwired` would call the rest gaps."""
    wired = sightings.passes_in(sightings.outside_other_passes(in_pipelines))
    return 2 * len(wired) < len(sightings.passes_in(calls))


def _for_native_suite(draft: Draft, request: Request, progress: Progress) -> Proposal:
    """The proposal for a suite that a preset has recognised. If there is time, a sample shows which passes fire."""
    try:
        catalog = find_passes(replace(draft.config(), file="passcov.toml"), progress)
    except PasscovError as error:
        if (in_python := _for_python(request, progress)).has_passes:  # its tool only has a similar name
            progress.tell(f"left out the lit suite in {draft.tests[0]}: {error}")
            return in_python
        advice = "If the suite needs a build, make one, and name its folder of tests with --tests."
        suite = f'{" ".join(draft.tests)} looks like a suite for `preset = "{draft.preset}"`'
        raise UsageError(f"{suite}, but does not load, so nothing was written\n{error}\n{advice}") from None
    seconds = request.seconds_left * _SHARE_FOR_A_NATIVE_SAMPLE
    if seconds < _LEAST_SECONDS:
        return Proposal(draft, catalog)
    seen = observe(draft.config(), seconds, progress)
    sureness = dict.fromkeys((pass_.name for pass_ in seen.catalog.passes), Sureness.INFERRED)
    sureness |= dict.fromkeys(seen.passes_where(Event.REACHED), Sureness.CALLED)
    sureness |= dict.fromkeys(seen.passes_where(Event.FIRED), Sureness.FIRED)
    error_lines = (seen.error or "no time was left").strip().splitlines() or ["the tests do not collect"]
    return Proposal(
        draft,
        seen.catalog,  # the sample may have named more passes
        tests_run=len(seen.baseline.outcomes),
        why_none_ran=None if seen.baseline.outcomes else error_lines[-1],
        sureness=sureness,
        firing_tests=cheapest_firing_tests(seen),
        to_do=seen.baseline.warnings,
    )


def _for_googletest(suite: GoogleTestSuite, request: Request, progress: Progress) -> Proposal:
    """The proposal for a GoogleTest suite. If the compiler already writes the trace, one run gives its passes."""
    draft = Draft(request.root, Index({}), tests=request.tests, is_native=True, googletest=suite)
    catalog, to_do = Catalog(), suite.to_do
    seconds = request.seconds_left
    if suite.writes_trace and seconds >= _LEAST_SECONDS:
        try:
            catalog = find_all_passes(replace(draft.config(), file="passcov.toml"), progress, budget=seconds)
        except PasscovError as error:
            to_do += (f"See that the build is up to date, as a first run of the tests gave no passes: {error}",)
    return Proposal(draft, catalog, to_do=to_do)


def _first_verdicts(proposal: Proposal, request: Request, progress: Progress) -> tuple[PassResult, ...]:
    """A few passes that the sampled tests are proved to catch, to show the user that the configuration works.

    No other verdict is given, since a few tests cannot show that no other test catches a pass. There are none if time
    is short or the attempt fails: the configuration stands without them.
    """
    names = list(proposal.firing_tests)[:_PASSES_TRIED]
    if not names or request.seconds_left <= _LEAST_SECONDS + proposal.seconds_to_import:
        return ()
    tests = sorted({test for name in names for test in proposal.firing_tests[name]})
    config = replace(proposal.draft.config(), mutants=(Kind.OFF,))
    if RUNNERS[config.runner].takes_pytest_arguments:
        config = replace(config, tests=tuple(tests))
    try:
        result = run_on_sample(config, names, frozenset(tests), progress, request.seconds_left)
    except PasscovError:
        return ()
    caught = [pass_ for pass_ in result.passes.values() if pass_.verdict is Verdict.CAUGHT]
    return tuple(caught[:_MOST_VERDICTS])
