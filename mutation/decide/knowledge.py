"""What an experiment finds, and how that changes what is known of the suite."""

from collections.abc import Generator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ..model.baseline import Baseline
from ..model.config import PassSpec
from ..model.gate import Proof
from ..model.knowledge import Catch, Control, Knowledge
from ..model.noop import DELETED
from ..model.reason import Reason
from ..model.trial import Trial, TrialRun

Value = TypeVar("Value")
# Trials of which each depends on the one before: it yields a trial, is sent its run, and returns what it found.
Experiment = Generator[Trial, TrialRun, Value]


@dataclass(frozen=True)
class Finding:
    """What an experiment has found. Each field adds to the one of its name in `Knowledge` or `Evidence`."""

    # Of the suite
    flaky: Mapping[str, Reason] = field(default_factory=dict)
    stopped_passing: frozenset[str] = frozenset()
    is_collision: bool = False
    forks_fail: bool = False
    hanging_in_forks: frozenset[str] = frozenset()
    forks_mislead: bool = False
    working_switches: frozenset[PassSpec] = frozenset()
    to_delete: frozenset[str] = frozenset()  # rules for which declining is not the same as being deleted

    # Of one mutant
    catches: tuple[Catch, ...] = ()
    disproved: frozenset[str] = frozenset()  # catchers to strike out
    repeated: frozenset[str] = frozenset()
    cross_checked: frozenset[str] = frozenset()
    in_order: frozenset[str] = frozenset()
    failed_in_detour: frozenset[str] = frozenset()
    spurious: Mapping[str, Reason] = field(default_factory=dict)
    proof: Proof | None = None
    idle_alone: Mapping[str, bool] = field(default_factory=dict)


def with_finding(known: Knowledge, finding: Finding) -> Knowledge:
    """What is known of the suite after this finding."""
    return replace(
        known,
        baseline=_deleting(known.baseline, finding.to_delete),
        flaky=known.flaky.union(finding.flaky),
        stopped_passing=known.stopped_passing | finding.stopped_passing,
        has_met_collision=known.has_met_collision | finding.is_collision,
        forks_fail=known.forks_fail | finding.forks_fail | finding.forks_mislead,
        hanging_in_forks=known.hanging_in_forks | finding.hanging_in_forks,
        forks_mislead=known.forks_mislead | finding.forks_mislead,
        working_switches=known.working_switches | finding.working_switches,
    )


def _deleting(baseline: Baseline, rules: Set[str]) -> Baseline:
    """The baseline by which these rules are switched off by deleting their items, and no longer by declining."""
    if not rules:
        return baseline
    noops = dict(baseline.noops)
    for (name, function), noop in baseline.noops.items():
        if name in rules:
            noops[name, function] = replace(noop, shape=DELETED)
    return replace(baseline, noops=noops)


def is_in_baseline(control: Control, known: Knowledge, passed_again: Set[str] = frozenset()) -> bool:
    """Whether the baseline has already run this control, so that it needs no trial.

    It has where the control is the start of the suite in a new process. An isolated test also ran there as it does
    anywhere, but counts only once it is among those that `passed_again`, since some tests pass only the first time.
    """
    baseline = known.baseline
    are_isolated = known.suite.runner.isolates_tests and bool(control.tests)
    if are_isolated and passed_again >= set(control.tests):
        return not known.has_met_collision and all(test in baseline.outcomes for test in control.tests)
    return control.fresh and control.tests == baseline.opening[: len(control.tests)]
