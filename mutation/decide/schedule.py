"""When a trial starts, beside which others, and in what kind of process."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..model.catalog import Switch
from ..model.noop import DELETED
from ..model.trial import Concurrency, Purpose, Trial, WatchLevel
from .deletion import is_deleted
from .knowledge import Knowledge
from .limits import limits_for
from .plan import FORK_SECONDS
from .session_end import is_whole_session

_URGENT = 1e6


class Place(NamedTuple):
    """In the queue. The least goes first."""

    rank: float
    arrival: int


def concurrency_of(trial: Trial, known: Knowledge) -> Concurrency:
    if trial.concurrency is Concurrency.EXCLUSIVE or known.has_met_collision:
        return Concurrency.EXCLUSIVE
    return trial.concurrency if known.baseline.sharers.isdisjoint(_tests(trial, known)) else Concurrency.SERIAL


def rank_of(trial: Trial, known: Knowledge, is_hurried: bool = False) -> float:
    """The longest first, so that the jobs end together. Urgent trials come before those, the shortest first.

    In a hurry, what confirms a catch comes before all, or the time would run out with every verdict half done.
    """
    cost = known.baseline.cost(_tests(trial, known))
    if is_hurried and trial.purpose is not Purpose.SEARCH:
        return cost - 2 * _URGENT
    return cost - _URGENT if trial.is_urgent else -cost


def next_to_start(
    waiting: Mapping[Concurrency, Place], running: Collection[Concurrency], is_hurried: bool
) -> Concurrency | None:
    """Whose turn it is at a free job, given the first of each queue. In a hurry, verdicts come before busy jobs."""
    if Concurrency.EXCLUSIVE in running:
        return None
    # Serial trials take turns, so any that were left for the end would keep the other jobs idle.
    kinds = [Concurrency.SHARED] if Concurrency.SERIAL in running else [Concurrency.SERIAL, Concurrency.SHARED]
    ready = [kind for kind in kinds if kind in waiting]
    # Emptying the machine for an exclusive trial wastes it, so those wait for the end.
    if Concurrency.EXCLUSIVE in waiting and (is_hurried or not ready):
        return None if running else Concurrency.EXCLUSIVE
    if not ready:
        return None
    return min(ready, key=waiting.__getitem__) if is_hurried else ready[0]


def prepare(trial: Trial, known: Knowledge) -> Trial:
    """The trial as it is to run, by what is known at the moment when it gets its job."""
    suite = known.suite
    switches_at_launch = any(suite.catalog.switch_of(name) is Switch.LAUNCH for name in trial.mutants)
    # A trial that samples IRs needs their text.
    keeps_own = trial.purpose is Purpose.BASELINE or (
        trial.capture and known.baseline.watch_level is WatchLevel.STRUCTURE
    )
    trial = trial if keeps_own else replace(trial, watch_level=known.baseline.watch_level)
    can_fork = known.can_fork and trial.watch_level < WatchLevel.UNTUNED
    passes = map(suite.catalog.pass_of, trial.mutants.union(*trial.mutants_by_test.values(), *trial.detours.values()))
    keys = ((pass_.name, site.name) for pass_ in passes for site in pass_.sites)
    noops = {key: noop for key in keys if (noop := trial.noops.get(key) or known.baseline.noops.get(key))}
    switches_at_launch |= any(noop.shape == DELETED for noop in noops.values())
    if trial.purpose is Purpose.EXPERIMENT:  # its tests may switch any pass off by themselves
        noops = {**known.baseline.noops, **noops}
    fresh = trial.fresh or not can_fork or switches_at_launch or suite.acts_at_import(trial.mutants)
    shares_cores = trial.shares_cores or trial.purpose not in (Purpose.BASELINE, Purpose.EXPERIMENT)
    trial = replace(trial, fresh=fresh, shares_cores=shares_cores, noops=noops)
    trial = replace(trial, judges_session=is_whole_session(trial, known))
    return trial if trial.limits else replace(trial, limits=limits_for(trial, known))


def key_of(trial: Trial, known: Knowledge) -> Hashable:
    """The same for two trials of which either can answer for the other."""
    by_test, noops = tuple(trial.mutants_by_test.items()), tuple(trial.noops.items())
    asked = trial.purpose, trial.tests, trial.mutants, by_test, noops, trial.switch_as, trial.stop_at_failure
    deleted = frozenset(name for name in trial.mutants if is_deleted(name, known))
    conditions = trial.fresh, trial.concurrency, trial.patience, known.upsets, known.can_fork, deleted
    return *asked, trial.hidden, tuple(trial.detours.items()), *conditions


def expected_seconds(trial: Trial, known: Knowledge) -> float:
    return FORK_SECONDS + known.baseline.cost(_tests(trial, known))


def _tests(trial: Trial, known: Knowledge) -> tuple[str, ...]:
    return known.baseline.runnable if trial.tests is None else trial.tests
