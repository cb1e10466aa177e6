"""What it means that tests fail, or that passes leave other IRs, with the compiler as it was before a change."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..model.catalog import Catalog, Pass
from ..model.comparison import Work
from ..model.config import relative
from ..model.enums import Verdict
from ..model.knowledge import Knowledge
from ..model.notes import Rewrite, VersionUsed
from ..model.outcome import Event, Outcome, Status
from ..model.reason import Doubt, Incomparable, Reason
from ..model.result import Difference
from ..model.review import Scope
from ..model.suite import Suite
from ..model.trial import TrialRun
from ..model.versions import counterparts
from ..ways import watches_of, way_of
from .ir_comparison import changes_in, gap_in, rewriting_differently

_FAILED_IMPORT = re.compile(r"\b(ImportError|ModuleNotFoundError)\b")
_UNKNOWN_NAME = re.compile(r"(?:has no attribute|unexpected keyword argument|NameError: name) '(\w+)'")
_MAX_CAUSE = 300
_TESTS_OF_THE_BASE = 8
_GONE = " (removed)"  # after the name of a pass that only the old version has

TestsByPass = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Differences:
    """Where the passes of the two versions leave different IRs."""

    passes_in: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by test
    obstacle: Reason | None = None  # why there may be more
    example: Difference | None = None

    @property
    def by_pass(self) -> TestsByPass:
        """The same, as each pass with its tests."""
        return tests_by_pass(self.passes_in)


@dataclass(frozen=True)
class UndoJudgement:
    """The verdict on undoing a change, with the tests behind it."""

    verdict: Verdict
    doubt: Reason | None = None
    catches: Mapping[str, Outcome] = field(default_factory=dict)  # how each catcher ends without the change
    differences: Differences = field(default_factory=Differences)
    stopped_firing_in: TestsByPass = field(default_factory=dict)
    not_run: tuple[str, ...] = ()  # the tests that skip without the change, or do not exist


class PassPairs:
    """The passes of the old version under the names that they have now, so that their records can be compared."""

    def __init__(self, now: Catalog, old: Catalog) -> None:
        """Sorts the passes whose IRs can be compared into those that both versions have, and those that one has.

        Only a pass with Python code is recorded. One that the two configurations look at in different ways is not.
        """
        was = counterparts(now, old)
        self._name_now = {pass_.name: name for name, pass_ in was.items()}
        self.in_both = was  # by the name that each has now
        unlike = {name for name in was if _way_of_looking(was[name]) != _way_of_looking(now.pass_named[name])}
        self.recorded_now = frozenset(pass_.name for pass_ in now.passes if pass_.sites and pass_.name not in unlike)
        self.recorded_old = frozenset(p.name for p in old.passes if p.sites and self.name_now(p.name) not in unlike)
        self.shared = self.recorded_now.intersection(was)
        self.added = self.recorded_now.difference(was)
        self.removed = frozenset(map(self.name_now, self.recorded_old)).difference(was)

    @property
    def recorded(self) -> frozenset[str]:
        """All the passes whose IRs are compared."""
        return self.shared | self.added | self.removed

    def name_now(self, old_name: str) -> str:
        """The name to use for a pass of the old version. That of a rule may have gone to another since."""
        return self._name_now.get(old_name) or old_name + _GONE

    def renamed(self, old: Mapping[str, Work]) -> dict[str, Work]:
        """The old version's record of each test, with the passes under the names that they have now."""
        return {
            test: Work(
                tuple(replace(rewrite, pass_name=self.name_now(rewrite.pass_name)) for rewrite in work.rewrites),
                {self.name_now(name): reason for name, reason in work.unrecorded.items()},
            )
            for test, work in old.items()
        }


def _way_of_looking(pass_: Pass) -> tuple[object, ...]:
    return pass_.spec.ir, pass_.spec.after, pass_.spec.fingerprint, pass_.spec.fires


def green_tests(known: Knowledge) -> tuple[str, ...]:
    """The tests that can show something: they ran to a good end as things are."""
    outcomes = known.baseline.outcomes.values()
    return tuple(o.test for o in outcomes if o.status is not Status.SKIPPED and known.is_usable(o.test))


def broken_files(tests: Iterable[str], now: Suite, old: Suite) -> dict[str, Outcome]:
    """The files that do not import without the change, and so keep some of these tests from running.

    A conftest or a folder may hold up any test, and a test file only its own.
    """
    missing = set(tests).difference(old.collection.tests)
    files_with_missing = set(map(now.runner.file_of, missing))
    broken_anyway = {file.test for file in now.collection.files if file.failed}
    broken = {}
    for file in old.collection.files:
        holds_up_a_test = file.test in files_with_missing if file.test in now.collection.paths else bool(missing)
        if file.failed and file.test not in broken_anyway and holds_up_a_test:
            broken[file.test] = file
    return broken


def failures_in(runs: Iterable[TrialRun]) -> dict[str, Outcome]:
    """The tests that failed in these runs, but for those that only ended their trial's shared fixtures too early."""
    outcomes = (run.outcomes[test] for run in runs for test in run.tests)
    return {outcome.test: outcome for outcome in outcomes if outcome.failed and not outcome.is_early_teardown}


def lacks_a_name(failure: Outcome, new_names: Collection[str]) -> bool:
    """Whether a test fails for want of a module, a function or a parameter that the change adds."""
    if _FAILED_IMPORT.search(failure.message):
        return True
    return any(name in new_names for name in _UNKNOWN_NAME.findall(failure.message))


def last_line(error: str) -> str:
    """The line of an error or a traceback that names the cause, without the `E` that pytest puts before it."""
    lines = [line for line in error.splitlines() if line.strip()]
    return lines[-1].removeprefix("E ").strip()[:_MAX_CAUSE] if lines else "it gave no reason"


def shows_a_working_compiler(runs: Iterable[TrialRun], catalog: Catalog) -> bool:
    """Whether some test of these watched runs has passed and used the compiler, as far as that can be seen."""
    sees_calls = any(watch.sees_calls for watch in watches_of(catalog))
    outcomes = (run.outcomes[test] for run in runs for test in run.tests)
    return any(outcome.status is Status.PASSED and (outcome.events or not sees_calls) for outcome in outcomes)


def tests_to_try_the_base(own_tests: Collection[str], base: Suite) -> list[str]:
    """A few of the merge base's own tests, to see whether its compiler works here: first those near the change's."""
    file_of = base.runner.file_of
    own_files = set(map(file_of, own_tests))
    near = [test for test in base.collection.tests if file_of(test) in own_files]
    spread = base.collection.tests[:: 1 + len(base.collection.tests) // _TESTS_OF_THE_BASE]
    return list(dict.fromkeys([*near[:_TESTS_OF_THE_BASE], *spread]))


def doubt_of_version(runs: Iterable[TrialRun], old: Suite) -> Reason | None:
    """Why these runs of the old version may not have been of that version, or None if they were."""
    uses = [note for run in runs for note in run.notes if isinstance(note, VersionUsed)]
    if new_sources := sorted({file for use in uses for file in use.new_sources}):
        return Reason(Doubt.NEW_SOURCE_RAN, names=tuple(relative(file, old.config.root) for file in new_sources))
    build = old.config.old.build if old.config.old else None
    if build and uses and not any(use.has_started_old_build for use in uses):
        return Reason(Doubt.OLD_BUILD_NOT_STARTED, detail=build)
    return None


# Comparing the IRs


def differences_in(
    tests: Sequence[str], now: Mapping[str, Work], old: Mapping[str, Work], cut_off: Collection[str], pairs: PassPairs
) -> Differences:
    """Compares what the passes of each version did in these tests.

    The tests in `cut_off` failed or skipped on the old version, so what they lack there is no difference.
    """
    passes_in = {}
    obstacles = []
    for test in tests:
        recorded = {name for name in pairs.recorded if not gap_in(test, [now, old], [name])}
        if obstacle := gap_in(test, [now, old], pairs.recorded - recorded):
            obstacles.append(obstacle)
        if not recorded:
            continue
        if test in cut_off:
            differing: set[str] | None = rewriting_differently(now[test], old[test]) & recorded
        else:
            differing = _to_blame(now[test], old[test], recorded, pairs)
        if differing is None:
            obstacles.append(Reason(Incomparable.OTHER_SHAPE))
        elif differing:
            passes_in[test] = frozenset(differing)
    return Differences(passes_in, next(iter(obstacles), None))


def _to_blame(now: Work, old: Work, passes: set[str], pairs: PassPairs) -> set[str] | None:
    """Which of the `passes` leave another IR in a test that both versions ran to its end. None if that cannot be told.

    The blame goes to those that make something else of the same input, and to those that work in only one version. Only
    if there are none does it go to those that were given another input.
    """
    by_own_work = rewriting_differently(now, old) & passes
    in_one_version = {name for name, _, _ in changes_in(now, passes) | changes_in(old, passes)} - pairs.shared
    ends_alike = _net_effect(now, passes) == _net_effect(old, passes)
    if ends_alike and (in_one_version or not by_own_work):  # passes were only renamed, split, joined or reordered
        return set()
    if by_own_work or in_one_version:
        return by_own_work | in_one_version
    differing = changes_in(now, passes) ^ changes_in(old, passes)
    rewrites = [r for r in now.rewrites + old.rewrites if (r.pass_name, r.before, r.after) in differing]
    # An IR without a text is compared by its objects' attributes. A refactoring that renames one of those makes every
    # IR differ, from the first pass's input on.
    may_be_refactored = not all(rewrite.is_printed for rewrite in rewrites) and not _starts_alike(now, old)
    return None if may_be_refactored else {rewrite.pass_name for rewrite in rewrites}


def _net_effect(work: Work, passes: Collection[str]) -> tuple[set[str], set[str]]:
    """The IRs with which these passes began and ended in a test, without those that they handed to each other."""
    changes = changes_in(work, passes)
    given = {before for _, before, _ in changes}
    left = {after for _, _, after in changes}
    return given - left, left - given


def _starts_alike(now: Work, old: Work) -> bool:
    """Whether the first pass of a test is given the same IR in both versions."""

    def first_input(rewrites: Sequence[Rewrite]) -> str | None:
        return rewrites[0].before if rewrites else None

    return first_input(now.rewrites) == first_input(old.rewrites)


def without_chance(
    found: Differences, first: Mapping[str, Work], again: Mapping[str, Work], cut_off: Collection[str] = ()
) -> Differences:
    """Keeps the differences that hold up when one version runs `again`, and does just what it did at `first`.

    A pass that makes two things of one input in some test varies by itself. In another it may only have repeated itself
    by luck, so none of its differences count. Tests that were `cut_off` by a failure are no witness of that.
    """
    tests = [test for test in first if test in again and test not in cut_off]
    varying = {name for test in tests for name in rewriting_differently(first[test], again[test])}
    passes_in = {}
    obstacle = found.obstacle
    for test, passes in found.passes_in.items():
        steady = {p for p in passes - varying if changes_in(first.get(test), [p]) == changes_in(again.get(test), [p])}
        if steady:
            passes_in[test] = frozenset(steady)
        if steady != passes:
            obstacle = obstacle or Reason(Incomparable.VARIES, test)
    return Differences(passes_in, obstacle)


# Comparing the firings


def stopped_firing(old_runs: Iterable[TrialRun], pairs: PassPairs, known: Knowledge) -> dict[str, frozenset[str]]:
    """For each test, the passes that fire in it with the old version, and surely not with the present one."""
    stopped = {}
    for test, (now, old) in _outcome_pairs(old_runs, known).items():
        fired = {name for name, was in pairs.in_both.items() if old.saw(was.name, Event.FIRED)}
        if passes := {name for name in fired if not now.saw(name, Event.FIRED | Event.BLIND)}:
            stopped[test] = frozenset(passes)
    return stopped


def firing_differently(old_runs: Iterable[TrialRun], pairs: PassPairs, known: Knowledge) -> dict[str, frozenset[str]]:
    """For each test, the passes that say in the trace that they fire in one version, and not in the other.

    That is all that is known of a native compiler's IR.
    """
    traced = [name for name in pairs.in_both if way_of(known.suite.catalog.pass_named[name]).watch.is_self_reported]
    differing = {}
    for test, (now, old) in _outcome_pairs(old_runs, known).items():
        if old.status in (Status.FAILED, Status.LOST):
            continue
        passes = {n for n in traced if now.saw(n, Event.FIRED) != old.saw(pairs.in_both[n].name, Event.FIRED)}
        if passes:
            differing[test] = frozenset(passes)
    return differing


def _outcome_pairs(old_runs: Iterable[TrialRun], known: Knowledge) -> dict[str, tuple[Outcome, Outcome]]:
    """Each test of the old version's runs, with how it went in the present version's baseline, and there."""
    now = known.baseline.outcomes
    return {test: (now[test], run.outcomes[test]) for run in old_runs for test in run.tests if test in now}


def tests_by_pass(passes_in: Mapping[str, Collection[str]]) -> TestsByPass:
    """Turns each test's passes into each pass's tests."""
    tests: dict[str, list[str]] = defaultdict(list)
    for test, passes in passes_in.items():
        for name in passes:
            tests[name].append(test)
    return {name: tuple(sorted(tests[name])) for name in sorted(tests)}


# The verdict


def verdict_without_catch(differences: Differences, scope: Scope, known: Knowledge) -> Verdict:
    """The kind of gap, where no test fails without the change, by how far the tests got."""
    if differences.passes_in:
        return Verdict.MISSED
    concerned = scope.passes or known.suite.catalog.pass_named
    is_called = any(known.baseline.tests_where(name, Event.REACHED) for name in concerned)
    return Verdict.NEVER_FIRED if is_called else Verdict.NEVER_CALLED
