"""What it means that tests fail, or that passes leave other IRs, with the compiler as it was before a change."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..model.catalog import Catalog, Pass
from ..model.comparison import Work
from ..model.enums import Verdict
from ..model.knowledge import Knowledge
from ..model.reason import Doubt, Incomparable, Reason
from ..model.result import Difference
from ..model.review import Scope
from ..model.suite import Suite
from ..model.trial import Event, Outcome, Rewrite, Status, TrialRun, VersionUsed
from ..model.versions import counterparts
from ..ways import way_of
from .ir_comparison import changes_in, gap_in, rewriting_differently

_FAILED_IMPORT = re.compile(r"\b(ImportError|ModuleNotFoundError)\b")
_UNKNOWN_NAME = re.compile(r"(?:has no attribute|unexpected keyword argument|NameError: name) '(\w+)'")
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


class PassPairs:
    """The passes of the old version under the names that they have now, so that their records can be compared."""

    def __init__(self, now: Catalog, old: Catalog) -> None:
        was = counterparts(now, old)
        self._name_now = {pass_.name: name for name, pass_ in was.items()}
        self.in_both = was  # by the name that each has now
        # Those whose IRs the two configurations look at in the same way, or that only one version has.
        unlike = {
            name for name, pass_ in was.items() if _way_of_looking(pass_) != _way_of_looking(now.pass_named[name])
        }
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


def escape_from(runs: Iterable[TrialRun], old: Suite) -> Reason | None:
    """Why these runs of the old version may not have been of that version, or None if they were."""
    uses = [note for run in runs for note in run.notes if isinstance(note, VersionUsed)]
    if new_sources := sorted({file for use in uses for file in use.new_sources}):
        return Reason(Doubt.NEW_SOURCE_RAN, names=tuple(old.config.relative(file) for file in new_sources))
    build = old.config.old.build if old.config.old else None
    if build and uses and not any(use.has_started_old_build for use in uses):
        return Reason(Doubt.OLD_BUILD_NOT_STARTED, detail=build)
    return None


# Comparing the IRs


def differences_in(
    tests: Sequence[str], now: Mapping[str, Work], old: Mapping[str, Work], failed: Collection[str], pairs: PassPairs
) -> Differences:
    """Compares one record of each version. The tests that have `failed` on the old one may have ended early there."""
    passes_in = {}
    obstacles = []
    for test in tests:
        unseen = {name for name in pairs.recorded if gap_in(test, [now, old], [name])}
        if obstacle := gap_in(test, [now, old], unseen):
            obstacles.append(obstacle)
        if unseen == pairs.recorded:
            continue
        differing = _to_blame(now[test], old[test], pairs, unseen, is_whole=test not in failed)
        if differing is None:
            obstacles.append(Reason(Incomparable.OTHER_SHAPE))
        elif differing:
            passes_in[test] = frozenset(differing)
    return Differences(passes_in, next(iter(obstacles), None))


def _to_blame(now: Work, old: Work, pairs: PassPairs, unseen: set[str], is_whole: bool) -> set[str] | None:
    """The passes that leave another IR in one test. None if that cannot be told.

    A pass that makes something else of the same input hides the later ones, which only get another input from it.
    """
    shared, added, removed = pairs.shared - unseen, pairs.added - unseen, pairs.removed - unseen
    blamed = rewriting_differently(now, old) & shared
    if not is_whole:
        return blamed
    if _net_effect(now, added) != _net_effect(old, removed):  # or else a pass has only got another name
        blamed |= {name for name, _, _ in changes_in(now, added) | changes_in(old, removed)}
    if blamed:
        return blamed
    differing = changes_in(now, shared) ^ changes_in(old, shared)
    rewrites = [r for r in now.rewrites + old.rewrites if (r.pass_name, r.before, r.after) in differing]
    if all(rewrite.is_printed for rewrite in rewrites) or _starts_alike(now, old):
        return {rewrite.pass_name for rewrite in rewrites}
    return None  # a refactoring that renames one attribute changes every such digest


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
    found: Differences, first: Mapping[str, Work], again: Mapping[str, Work], failed: Collection[str] = ()
) -> Differences:
    """Keeps the differences that another run of one version bears out.

    A pass that makes two things of one input in any test is left out of all, since there it may agree by chance.
    """
    tests = [test for test in first if test in again and test not in failed]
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
        if old.failed:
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
