"""Tells lowerings from optimizations. A lowering returns another kind of IR than it is given, and so has no no-op.

It is switched off by handing its input on, which breaks whatever uses its result. Any other pass would break its
callers in the same way, and so seem caught. So a function is a lowering only if no call of it looks like an ordinary
pass's. Where its result could also be findings, a plan or a report, the tests must fail with an empty one too.
"""

from collections.abc import Collection

from ..model.baseline import Baseline
from ..model.catalog import Catalog, Inherited, Pass
from ..model.enums import pass_of
from ..model.knowledge import Knowledge
from ..model.noop import INHERITED, INPUT, LOWERING, Basis, Noop, Product
from ..model.notes import Returned
from ..model.outcome import Event, Outcome
from ..model.site import Site

_MOST_EMPTY_RESULTS = 2


def lowering_noop(pass_: Pass, site: Site, seen: Collection[Returned], usual: frozenset[str]) -> Noop | None:
    """What stands in for a function that builds another kind of IR. None if its calls, `seen`, show no such thing.

    `usual` are the rough types of what it returns.
    """
    products = [call.product for call in seen if call.product]
    kinds = " or ".join(sorted({product.kind for product in products}))
    its_input = products[0].made_from if products else INPUT
    if pass_.spec.noop == LOWERING:
        return Noop(its_input, Basis.LOWERING, usual=usual, builds=kinds or "result")
    if not products or any(call.is_ordinary for call in seen) or _may_work_in_place(products):
        return None
    if pass_.spec.noop == "input":  # so it is no report, of which an empty one could be tried
        return Noop(its_input, Basis.LOWERING, usual=usual, builds=kinds)
    override = pass_.override_of(site)
    if override and override.inherited is Inherited.WORKS:  # deleting it leaves a lowering, so it is not required
        return Noop(INHERITED, usual=usual, builds=kinds)
    look_like_irs = all(product.is_surely_ir and not product.changed_input for product in products)
    builds_only_irs = look_like_irs and not any(call.found_nothing for call in seen)
    if builds_only_irs and not any(product.may_be_plan for product in products):
        return Noop(its_input, Basis.LOWERING, usual=usual, builds=kinds)
    empty_results = sorted({shape for product in products for shape in product.empty_results}, key=_by_simplicity)
    if not empty_results:
        return None
    rivals = tuple(empty_results[:_MOST_EMPTY_RESULTS])
    return Noop(its_input, Basis.MAY_BE_LOWERING, rivals, usual=usual, builds=kinds, builds_ir=builds_only_irs)


def _may_work_in_place(products: Collection[Product]) -> bool:
    """Whether a function that builds these changes its input, and they may only tell of that.

    They do not if it also builds what is surely an IR from an input that it leaves alone. It only fills caches then.
    """
    if not any(product.changed_input for product in products):
        return False
    if any(product.is_of_items for product in products):
        return False
    return not any(product.is_surely_ir and not product.changed_input for product in products)


def _by_simplicity(shape: object) -> tuple[int, str]:
    return len(str(shape)), str(shape)


def built_by(mutant: str, known: Knowledge) -> str | None:
    """The kind of IR, such as `Block`, that the mutant's pass builds if it is a lowering and is left out. Else None."""
    catalog = known.suite.catalog
    if catalog.mutant_named[mutant].kind.is_inside_pass:
        return None
    pass_ = catalog.pass_of(mutant)
    for site in pass_.sites:
        noop = known.baseline.noops.get((pass_.name, site.name))
        if noop and noop.usual and noop.basis is Basis.LOWERING:
            return noop.builds
    return None


def is_lowering(mutant: str, known: Knowledge) -> bool:
    """Whether the mutant leaves out a lowering, so that one catch is enough, however the test fails."""
    return built_by(mutant, known) is not None


def with_built_irs(baseline: Baseline, catalog: Catalog) -> Baseline:
    """The baseline in which each pass that builds another kind of IR has fired wherever it returned.

    The probes take a call that leaves its input alone for idle, since only all the calls together show what it is.
    """
    settled = ((name, noop) for (name, _), noop in baseline.noops.items() if noop.basis is not Basis.MAY_BE_LOWERING)
    builders = {name for name, noop in settled if noop.builds and noop.usual}
    mutants = catalog.whole_mutants_of(builders)
    return baseline.with_firings(mutants, _has_returned)


def _has_returned(outcome: Outcome, mutant: str) -> bool:
    """Whether one test reached the mutant, and did more than see its pass raise."""
    has_returned = outcome.saw(pass_of(mutant), Event.BUILT | Event.IDLE) or not outcome.saw(mutant, Event.RAISED)
    return outcome.saw(mutant, Event.REACHED) and has_returned
