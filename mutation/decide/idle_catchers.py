"""Tells the catchers apart in which the pass changes no IR, so that they notice only a counter, a log or a name.

Such a catch is true, and weak: the pass could stop rewriting, and the test would still pass.
"""

from collections.abc import Iterable

from ..model.enums import How
from ..model.gate import Proof
from ..model.knowledge import Evidence, Knowledge
from ..model.outcome import Event, Outcome, Status
from ..model.result import MutantResult
from ..model.trial import Purpose, Trial
from ..ways import way_of
from .knowledge import Experiment, Finding

# A pass that rejects its input does its work too, though it changes nothing.
_MAY_HAVE_WORKED = Event.FIRED | Event.BLIND | Event.RAISED


def weakness(test: str, how: How, evidence: Evidence, known: Knowledge) -> tuple[bool, int]:
    """A key that sorts catches from the strongest: any real catcher before an idle one, and then by how it fails."""
    return is_idle_catch(test, evidence, known), how.rank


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
    if outcome is None:
        return False
    # In a command's run, it may have used another test's work, or its lines may have gone to one that ran beside it.
    is_unexplained = known.suite.runner.runs_tests_together and not outcome.saw(mutant, Event.REACHED)
    return not is_unexplained and is_idle_in(mutant, [outcome], known)


def is_idle_in(mutant: str, outcomes: Iterable[Outcome], known: Knowledge) -> bool:
    """Whether the pass is seen to do nothing in these watched tests, nor while any file was collected."""
    catalog = known.suite.catalog
    # A guard or a boundary fires where it would decide otherwise, which says nothing of the IR.
    if catalog.mutant_named[mutant].kind.is_inside_pass:
        return False
    if any(outcome.saw(mutant, _MAY_HAVE_WORKED) for outcome in (*outcomes, *known.baseline.files)):
        return False
    return way_of(catalog.pass_of(mutant)).watch.sees_calls


def is_idle_proof(mutant: str, proof: Proof, known: Knowledge) -> bool:
    """Whether the pass does nothing in any test of a locked proof. The gate's baseline has watched those tests."""
    return all(looks_idle(mutant, test, known) for test in proof.tests)


def improves_on(locked: MutantResult, found: MutantResult) -> bool:
    """Whether a search has found a catcher to take an idle one's place in the lock, with as strong a `how`."""
    if not locked.is_weakly_caught or not found.proof or found.proof[-1] in found.idle_catchers:
        return False
    return found.how[found.proof[-1]].rank <= locked.how[locked.proof[-1]].rank


def idle_check(evidence: Evidence, known: Knowledge) -> Experiment[Finding] | None:
    """The experiment that tells idle catchers from those that read a cached firing. None where none is in doubt."""
    mutant = evidence.mutant
    unchecked = [test for test in evidence.catchers(known) if test not in evidence.idle_alone]
    seemingly_idle = [test for test in unchecked if looks_idle(mutant, test, known)]
    doubtful = [test for test in seemingly_idle if _may_read_earlier_work(mutant, test, known)]
    if not doubtful:
        return None
    return _try_by_themselves(mutant, known.baseline.in_order(doubtful), known)


def _may_read_earlier_work(mutant: str, test: str, known: Knowledge) -> bool:
    """Whether the pass worked in an earlier test of the same process."""
    if not known.suite.runner.runs_tests_in_process:  # the baseline gave each test its own process
        return False
    baseline = known.baseline
    working = baseline.tests_where(mutant, _MAY_HAVE_WORKED)
    return bool(working) and baseline.position[working[0]] < baseline.position[test]


def _try_by_themselves(mutant: str, tests: tuple[str, ...], known: Knowledge) -> Experiment[Finding]:
    """Finds which of these catchers are still idle, and still catch, without the tests before them.

    One that read the work of an earlier test now does it itself, fails, or no longer catches the mutant. The first
    that does the work could fill a cache for the rest, so those are left for another round.
    """
    catalog = known.suite.catalog
    other_passes = frozenset(catalog.pass_named) - {catalog.pass_of(mutant).name}
    watched = yield Trial(Purpose.EXPERIMENT, tests, watch=True, unwatched=other_passes)
    idle_alone = {tests[0]: False}  # each round settles one at least, even if no test ran
    for test in watched.tests:
        outcome = watched.outcomes[test]
        is_idle = is_idle_in(mutant, [outcome], known)
        idle_alone[test] = is_idle and outcome.status in (Status.PASSED, Status.XFAILED)
        if not is_idle:
            break
    if still_idle := tuple(test for test in tests if idle_alone.get(test)):
        # Under a proof's conditions, so that a test which passes here and fails there is seen to be flaky.
        mutated = yield Trial(Purpose.EXPERIMENT, still_idle, frozenset([mutant]), shares_cores=True)
        for test in filter(mutated.passes, still_idle):
            idle_alone[test] = False
    return Finding(idle_alone=idle_alone)
