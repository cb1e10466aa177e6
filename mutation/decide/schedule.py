"""When a trial starts, beside which others, and in what kind of process."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..model.knowledge import Knowledge
from ..model.noop import DELETED, Noops
from ..model.trial import Concurrency, Priority, Purpose, Trial, WatchLevel
from ..ways import way_of_mutant
from .deletion import is_deleted
from .limits import limits_for
from .plan import FORK_SECONDS
from .session_end import is_whole_session

# A control waits for the searches that are up to so many times longer, as more mutants may then share it.
_CONTROL_WAITS_FOR = 4


class Rank(NamedTuple):
    """How soon a trial starts. The least goes first."""

    priority: Priority
    within_priority: float


class Place(NamedTuple):
    """A trial's place in the queue. The least goes first."""

    rank: Rank
    arrival: int

    @property
    def is_for_verdict(self) -> bool:
        """Whether some verdict waits for the trial."""
        return self.rank.priority is not Priority.LIST


def concurrency_of(trial: Trial, known: Knowledge) -> Concurrency:
    """What may run beside the trial, by what it asks for and by what its tests are known to share."""
    if trial.concurrency is Concurrency.EXCLUSIVE or known.has_met_collision:
        return Concurrency.EXCLUSIVE
    if known.baseline.sharers.isdisjoint(known.baseline.tests_of(trial)):
        return trial.concurrency
    return Concurrency.SERIAL


def may_share_run(trial: Trial, known: Knowledge) -> bool:
    """Whether one run can answer for this trial and others: it has no mutant, and runs the whole suite in any case."""
    return known.suite.always_runs_whole and bool(trial.tests) and not trial.is_mutated and not trial.stop_at_failure


def may_share_with_identical(trial: Trial) -> bool:
    """Whether the trial only shows that tests pass with every pass on, which is the same whichever mutant asks."""
    return trial.purpose in (Purpose.CONTROL, Purpose.PROOF) and not trial.is_mutated


def next_in_step(waiting: Mapping[str, Trial]) -> list[str]:
    """Of experiments that take turns, those whose trial runs next: one with a mutant, or else all with the same."""
    for name, trial in waiting.items():
        if not may_share_with_identical(trial):
            return [name]
    first = next(iter(waiting.values()), None)
    return [name for name, trial in waiting.items() if trial == first]


def rank_of(trial: Trial, known: Knowledge, is_hurried: bool = False) -> Rank:
    """A trial's rank in the queue: its priority, and then its length.

    The longest go first, so that the jobs end together, but a search for first catches starts with the shortest. A run
    that trials can share goes late, so that more of them join it. In a hurry, what confirms a catch comes before all,
    or the time would run out with every verdict half done. So it does where a proof is all that a verdict needs.
    """
    priority, seconds = trial.priority, expected_seconds(trial, known)
    confirms_a_catch = priority is not Priority.LIST and trial.purpose is not Purpose.SEARCH
    if confirms_a_catch and (is_hurried or known.suite.runner.isolates_tests):
        return Rank(Priority.LONG_RUN, -1 / seconds)
    if may_share_run(trial, known):
        return Rank(max(priority, Priority.VERDICT), math.inf)
    if priority is Priority.FIRST_CATCH and may_share_with_identical(trial):
        return Rank(priority, _CONTROL_WAITS_FOR * seconds)
    if priority is Priority.VERDICT and may_share_with_identical(trial):
        return Rank(priority, seconds)
    return Rank(priority, seconds if priority <= Priority.FIRST_CATCH else -seconds)


def next_to_start(
    waiting: Mapping[Concurrency, Place], running: Collection[tuple[Concurrency, Place]], is_hurried: bool
) -> Concurrency | None:
    """The queue whose first trial gets a free job, or None if the job must stay free.

    `waiting` has the place of the first trial of each queue. A list gets only a job that no verdict can use.
    """
    kinds = [kind for kind, _ in running]
    for_verdicts = {queue: place for queue, place in waiting.items() if place.is_for_verdict}
    if queue := _next_among(for_verdicts, kinds, is_hurried):
        return queue
    # With only lists running, each new one would keep a verdict's trial from its turn alone.
    if Concurrency.EXCLUSIVE in for_verdicts and not any(place.is_for_verdict for _, place in running):
        return None
    return _next_among(waiting, kinds, is_hurried)


def _next_among(
    waiting: Mapping[Concurrency, Place], running: Collection[Concurrency], is_hurried: bool
) -> Concurrency | None:
    """Which of these queues may start a trial beside those that run. In a hurry, verdicts come before busy jobs."""
    if Concurrency.EXCLUSIVE in running:
        return None
    # Serial trials take turns, so any that were left for the end would keep the other jobs idle.
    queues = [Concurrency.SHARED] if Concurrency.SERIAL in running else [Concurrency.SERIAL, Concurrency.SHARED]
    ready = [queue for queue in queues if queue in waiting]
    # Emptying the machine for an exclusive trial wastes it, so those wait for the end.
    if Concurrency.EXCLUSIVE in waiting and (is_hurried or not ready):
        return None if running else Concurrency.EXCLUSIVE
    if not ready:
        return None
    return min(ready, key=waiting.__getitem__) if is_hurried else ready[0]


def prepare(trial: Trial, known: Knowledge) -> Trial:
    """The trial as it is to run, by what is known at the moment when it gets its job."""
    trial = replace(trial, watch_level=_watch_level(trial, known), noops=_noops_of_mutants(trial, known))
    no_fork_will_do = _rules_out_forks(trial, known)
    is_fresh = no_fork_will_do or _acts_at_import(trial, known)
    may_start_at_first_probe = not no_fork_will_do and _acts_by_probes_at_import(trial, known)
    trial = replace(
        trial,
        fresh=is_fresh,
        may_start_at_first_probe=may_start_at_first_probe,
        shares_cores=trial.shares_cores or trial.purpose not in (Purpose.BASELINE, Purpose.EXPERIMENT),
        judges_session=is_whole_session(trial, known),
    )
    if trial.purpose is Purpose.EXPERIMENT:  # its tests may switch any pass off by themselves
        trial = replace(trial, noops={**known.baseline.noops, **trial.noops})
    return trial if trial.limits else replace(trial, limits=limits_for(trial, known))


def _watch_level(trial: Trial, known: Knowledge) -> WatchLevel:
    """How closely the trial may look at its tests: as closely as the baseline found safe."""
    safe = known.baseline.watch_level
    needs_text_of_irs = bool(trial.capture) and safe is WatchLevel.STRUCTURE
    if trial.purpose is Purpose.BASELINE or needs_text_of_irs:
        return trial.watch_level
    return safe


def _noops_of_mutants(trial: Trial, known: Knowledge) -> Noops:
    """The no-ops of the passes that the trial switches: its own where it has any, and else the baseline's."""
    noops = {}
    for mutant in trial.all_mutants:
        pass_ = known.suite.catalog.pass_of(mutant)
        for site in pass_.sites:
            key = pass_.name, site.name
            if noop := trial.noops.get(key) or known.baseline.noops.get(key):
                noops[key] = noop
    return noops


def _rules_out_forks(trial: Trial, known: Knowledge) -> bool:
    """Whether no fork will do, because of the suite or because a mutant must be there as the process starts."""
    if trial.fresh or not known.can_fork_for(trial.tests) or trial.watch_level >= WatchLevel.UNTUNED:
        return True
    return any(way_of_mutant(name, known.suite.catalog).switch.needs_new_process for name in trial.mutants)


def _acts_at_import(trial: Trial, known: Knowledge) -> bool:
    """Whether a mutant of the trial must be on before the tests are collected."""
    deletes_an_item = any(noop.shape == DELETED for noop in trial.noops.values())
    return deletes_an_item or known.suite.acts_at_import(trial.mutants)


def _acts_by_probes_at_import(trial: Trial, known: Knowledge) -> bool:
    """Whether the trial's mutants must be on during the imports, and do nothing there before a probe is called."""
    switches = [way_of_mutant(name, known.suite.catalog).switch for name in trial.mutants]
    are_by_probes = not known.suite.catalog.has_trace and not any(switch.is_entered for switch in switches)
    return bool(switches) and are_by_probes and _acts_at_import(trial, known)


def key_of(trial: Trial, known: Knowledge) -> Hashable:
    """A key that is the same for two trials of which either can answer for the other, as when a run is resumed."""
    return (
        # What is asked for
        trial.purpose,
        trial.tests,
        trial.mutants,
        tuple(trial.mutants_by_test.items()),
        tuple(trial.detours.items()),
        tuple(trial.noops.items()),
        trial.switch_as,
        trial.stop_at_failure,
        trial.hidden,
        trial.recorded,
        trial.keeps_text,
        # The conditions under which it runs
        trial.fresh,
        trial.concurrency,
        trial.patience,
        known.restarts,
        known.can_fork_for(trial.tests),
        frozenset(name for name in trial.mutants if is_deleted(name, known)),
    )


def expected_seconds(trial: Trial, known: Knowledge) -> float:
    """Roughly how long the trial will take, for the estimate of the time that is left."""
    return FORK_SECONDS + known.baseline.cost(known.baseline.tests_of(trial))
