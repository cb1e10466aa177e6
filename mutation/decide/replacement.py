"""Finds the no-op of a rule that always gives a replacement for its node, such as an operand or a list of nodes.

No call shows what it would give with nothing to do. A wrong guess drops or adds code, which any test that runs the
program would notice. So a catch must hold with each of the two no-ops that it can have. Where it may have yet another,
the likeliest can only show a gap.
"""

from collections.abc import Collection

from ..model.baseline import Baseline
from ..model.catalog import Catalog
from ..model.noop import Basis, Noop, Replacement
from ..model.notes import Returned
from ..model.outcome import Event
from ..model.site import Site


def replacement_as_work(site: Site, seen: Collection[Returned]) -> Replacement | None:
    """The most doubtful of the replacements that a function gave in its calls, `seen`, if those are all its work.

    They are not where a plain function also changes its IR, or where a generator can decline by yielding nothing. One
    that passes nodes on as they are yields nothing only to delete.
    """
    replacements = [call.replacement for call in seen if call.replacement]
    others = [call for call in seen if not call.replacement]
    if site.is_lazy:
        has_other_work = any(call.idle for call in others) and not any(each.keeps_nodes for each in replacements)
    else:
        has_other_work = not all(call.idle for call in others)
    if has_other_work or not replacements:
        return None
    may_have_any_noop = (replacement for replacement in replacements if replacement.rival is None)
    return next(may_have_any_noop, replacements[0])


def noop_for(replacement: Replacement, usual: frozenset[str]) -> Noop:
    """The guess at the no-op of a function that gives this replacement. `usual` are the rough types of its results."""
    if replacement.rival is None:
        return Noop(replacement.noop, Basis.GUESS, usual=usual, may_misplace=True)
    return Noop(replacement.noop, Basis.GUESS, (replacement.rival,), usual=usual)


def with_replacements(baseline: Baseline, catalog: Catalog) -> Baseline:
    """The baseline in which each such rule has fired wherever it returned a replacement.

    The probes take those calls for idle, since only all the calls together show that they are the rule's work.
    """
    rules = {name for (name, _), noop in baseline.noops.items() if noop.replaces}
    mutants = catalog.whole_mutants_of(rules)
    return baseline.with_firings(mutants, lambda outcome, mutant: outcome.saw(mutant, Event.REPLACED))
