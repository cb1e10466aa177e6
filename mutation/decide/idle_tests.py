"""Chooses the further tests that a lock needs, for the gate to come to the same no-ops from the locked tests alone."""

from collections.abc import Mapping
from itertools import chain

from ..model.catalog import Pass
from ..model.enums import How, pass_of
from ..model.gate import Proof
from ..model.knowledge import Knowledge
from ..model.noop import Basis, Noop
from ..model.notes import Declined, Returned
from ..model.outcome import Event
from ..ways import way_of
from .noop import learn_noops
from .noop_check import idle_and_active, noops_of, siblings_of


def idle_tests_for(proofs: Mapping[str, Proof], known: Knowledge) -> dict[str, str]:
    """Finds the extra test that a line of the lock needs, for the gate to learn the same no-op as this run did.

    The gate runs only the locked tests. Where a proof's own would lead it to another no-op, the line gets a test in
    which the pass is idle. They are keyed by mutant.
    """
    catalog, baseline = known.suite.catalog, known.baseline
    firings = (note for note in baseline.notes if isinstance(note, Returned) and not note.idle)
    refusals = (note for note in baseline.notes if isinstance(note, Declined))
    from_firings = learn_noops(catalog, chain(firings, refusals))
    tests = {}
    for mutant, proof in proofs.items():
        pass_ = catalog.pass_of(mutant)
        if any(noop.builds for noop in noops_of(mutant, known).values()):
            tests.update(_test_showing_product(mutant, proof, known))
            continue
        if way_of(pass_).switch.declines:
            continue
        has_idle_call = not set(proof.tests).isdisjoint(baseline.tests_where(pass_.name, Event.IDLE))
        if has_idle_call:
            continue
        if all(_will_do(from_firings[key], noop, proof) for key, noop in noops_of(mutant, known).items()):
            continue
        if test := _test_showing_noop(pass_, known):
            tests[mutant] = test
    return tests


def _test_showing_product(mutant: str, proof: Proof, known: Knowledge) -> dict[str, str]:
    """The mutant with a test that shows its pass to be a lowering, if those of the proof lower too little to tell."""
    showing = known.usable_tests_where(pass_of(mutant), Event.BUILT)
    if not showing or not set(proof.tests).isdisjoint(showing):
        return {}
    return {mutant: known.baseline.cheapest(showing)}


def _will_do(from_firings: Noop, noop: Noop, proof: Proof) -> bool:
    """Whether the gate can repeat this proof with the no-op that it would learn `from_firings`, with no idle call.

    That must be the same as the `noop` in use now, and sure enough for the way in which the test fails.
    """
    if from_firings.shape != noop.shape or from_firings.rivals or from_firings.needs_idle_call:
        return False
    return from_firings.basis is Basis.CERTAIN or (proof.how is How.ASSERTION and not from_firings.may_break_code)


def _test_showing_noop(pass_: Pass, known: Knowledge) -> str | None:
    """The cheapest test with an idle call of the pass, or else of another pass of its `[[passes]]` entry.

    One with only idle calls is preferred.
    """
    for name in (pass_.name, *siblings_of(pass_, known)):
        if showing := known.usable_tests_where(name, Event.IDLE):
            only_idle, _ = idle_and_active(name, known)
            return known.baseline.cheapest(only_idle or showing)
    return None
