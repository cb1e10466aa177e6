"""Which catchers are idle: the pass changes no IR in them, so they notice only a counter, a log or a name.

Such a catch is true, and weak: the pass could stop rewriting, and the test would still pass.
"""

from collections.abc import Iterable
from dataclasses import replace

from ..model.catalog import Observer
from ..model.result import MutantResult
from ..model.trial import Event, Outcome, Purpose, Status, Trial
from .knowledge import Evidence, Experiment, Finding, Knowledge

# A pass that rejects its input does its work too, though it changes nothing.
_MAY_HAVE_WORKED = Event.FIRED | Event.BLIND | Event.RAISED


def is_idle_catch(test: str, evidence: Evidence, known: Knowledge) -> bool:
    """Whether this catcher is known to owe its failure to no work of the pass."""
    if not looks_idle(evidence.mutant, test, known):
        return False
    if _may_read_earlier_work(evidence.mutant, test, known):
        return evidence.idle_alone.get(test, False)
    return True


def looks_idle(mutant: str, test: str, known: Knowledge) -> bool:
    """Whether the baseline saw the pass do nothing in this test. It may still use what the pass did earlier."""
    outcome = known.baseline.outcomes.get(test)
    return outcome is not None and is_idle_in(mutant, [outcome], known)


def is_idle_in(mutant: str, outcomes: Iterable[Outcome], known: Knowledge) -> bool:
    """Whether the pass is seen to do nothing in these watched tests, nor while any file was collected."""
    catalog = known.suite.catalog
    # A guard or a boundary fires where it would decide otherwise, which says nothing of the IR.
    if catalog.mutant_named[mutant].kind.is_inside_pass:
        return False
    if catalog.pass_of(mutant).observer is Observer.NONE:
        return False
    return not any(outcome.saw(mutant, _MAY_HAVE_WORKED) for outcome in (*known.baseline.files, *outcomes))


def with_idle_catcher(locked: MutantResult, known: Knowledge) -> MutantResult:
    """Marks the catcher of a locked proof, if it is idle. The gate's baseline has watched the proof's tests."""
    is_idle = all(looks_idle(locked.name, test, known) for test in locked.proof)
    return replace(locked, idle_catchers=locked.caught_by) if is_idle else locked


def improves_on(locked: MutantResult, found: MutantResult) -> bool:
    """Whether a search has found a catcher to take an idle one's place in the lock, with as strong a `how`."""
    if not locked.is_weakly_caught or not found.proof or found.proof[-1] in found.idle_catchers:
        return False
    return found.how[found.proof[-1]].rank <= locked.how[locked.proof[-1]].rank


def idle_check(evidence: Evidence, known: Knowledge) -> Experiment[Finding] | None:
    """Tells idle catchers from those that read a cached firing. None where no catcher is in doubt."""
    mutant = evidence.mutant
    unchecked = [test for test in evidence.catchers(known) if test not in evidence.idle_alone]
    seemingly_idle = [test for test in unchecked if looks_idle(mutant, test, known)]
    doubtful = [test for test in seemingly_idle if _may_read_earlier_work(mutant, test, known)]
    return _try_by_themselves(evidence, known.baseline.in_order(doubtful), known) if doubtful else None


def _may_read_earlier_work(mutant: str, test: str, known: Knowledge) -> bool:
    """Whether the pass worked in an earlier test of the same process."""
    if not known.suite.runner.sees_side_effects:  # the baseline gave each test its own process
        return False
    baseline = known.baseline
    working = baseline.tests_where(mutant, _MAY_HAVE_WORKED)
    return bool(working) and baseline.position[working[0]] < baseline.position[test]


def _try_by_themselves(evidence: Evidence, tests: tuple[str, ...], known: Knowledge) -> Experiment[Finding]:
    """Without the earlier tests, one that read their work does it itself, fails, or no longer catches the mutant.

    The first that does the work could fill a cache for the rest, so those are left for another round.
    """
    mutant, catalog = evidence.mutant, known.suite.catalog
    others = frozenset(catalog.pass_named) - {catalog.pass_of(mutant).name}
    watched = yield Trial(Purpose.EXPERIMENT, tests, watch=True, unwatched=others)
    idle_alone = {tests[0]: False}
    for test in watched.tests:
        outcome = watched.outcomes[test]
        is_idle = is_idle_in(mutant, [outcome], known)
        idle_alone[test] = is_idle and outcome.status in (Status.PASSED, Status.XFAILED)
        if not is_idle:
            break
    if still_idle := tuple(test for test in tests if idle_alone.get(test)):
        mutated = yield Trial(Purpose.EXPERIMENT, still_idle, frozenset([mutant]))
        idle_alone.update((test, False) for test in still_idle if mutated.passes(test))
    return Finding(idle_alone=idle_alone)
