"""Chooses what each pass returns when it is off: its no-op. `model/noop.py` has the shapes and sketches used here.

The best guide is what the pass returned in an *idle* call, one that changed nothing. Where it fired in every call,
`assumed_noop` reads the no-op from those results and from its source.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain

from ..model.catalog import Catalog, Inherited, Pass
from ..model.config import PassSpec
from ..model.noop import (
    CONFIGURED,
    DELETED,
    FALSE,
    INHERITED,
    INPUT,
    NONE,
    OTHER,
    Basis,
    Field,
    Noop,
    Noops,
    Shape,
    family,
    in_a_list,
    without_measures,
    yielding,
)
from ..model.notes import Declined, Note, Returned
from ..model.site import Resets, Site
from ..ways import way_of
from .assumed_noop import assumed_noop, written_refusals
from .lowering import lowering_noop
from .noop_candidates import Candidates, explanations, from_idle_calls
from .replacement import noop_for, replacement_as_work

RULE = frozenset(["decline"])  # stands for what a rule usually returns, which is never sketched


def learn_noops(catalog: Catalog, notes: Iterable[Note]) -> Noops:
    """Chooses the no-op of every function of every pass, from the notes of what they returned."""
    returned: dict[tuple[str, str], dict[Returned, None]] = defaultdict(dict)  # without repeats, and in order
    idle_in_entry: dict[PassSpec, set[Shape]] = defaultdict(set)  # passes of one entry usually share a convention
    declining_by_raising = set()
    for note in notes:
        if isinstance(note, Declined):
            declining_by_raising.add((note.pass_name, note.function))
        if isinstance(note, Returned):
            returned[note.pass_name, note.function][note] = None
            if note.idle and not note.product and isinstance(note.sketch, Field):
                idle_in_entry[catalog.pass_named[note.pass_name].spec].update(explanations(note.sketch))
    noops = {}
    for pass_ in catalog.passes:
        for site in pass_.sites:
            key = pass_.name, site.name
            noops[key] = choose_noop(pass_, site, returned[key], idle_in_entry[pass_.spec])
            if key in declining_by_raising and _has_no_other_way_to_decline(pass_, site, returned[key]):
                noops[key] = replace(noops[key], basis=Basis.GUESS, usual=noops[key].usual or RULE, may_misplace=True)
    return noops


def _has_no_other_way_to_decline(pass_: Pass, site: Site, seen: Collection[Returned]) -> bool:
    """Whether a function's no-op must be learnt, and neither its source nor an idle call among `seen` shows one."""
    switch = way_of(pass_).switch
    is_learnt = pass_.spec.noop == "auto" and switch.returns_noop and not switch.declines
    return is_learnt and not site.can_refuse and not any(call.idle for call in seen)


def choose_noop(pass_: Pass, site: Site, seen: Collection[Returned], idle_elsewhere: Collection[Shape]) -> Noop:
    """Chooses the no-op of one function of a pass, with the other candidates that an experiment may have to try.

    `seen` is what its calls returned, and `idle_elsewhere` what the passes of its entry returned when they were idle.
    """
    switch = way_of(pass_).switch
    if switch.declines:  # `decide.tables` checks this, where it has an item to delete
        is_written = pass_.item or pass_.spec.noop != "auto" or site.can_refuse
        return declining(pass_, pass_.declines_with[0], Basis.CERTAIN if is_written else Basis.GUESS)
    usual: frozenset[str] = frozenset()
    if seen:
        sketches = [call.sketch for call in seen]
        usual = frozenset(map(family, chain(sketches, written_refusals(site))))
    if switch.returns_noop and (stand_in := lowering_noop(pass_, site, seen, usual)):
        return stand_in
    if pass_.spec.noop != "auto" or not switch.returns_noop or site.declines_by_super:
        noop = Noop(CONFIGURED.get(pass_.spec.noop, NONE), usual=usual)
    else:
        noop = _learnt(pass_, site, seen, idle_elsewhere, usual)
        noop = replace(noop, resets=_resets_borne_out(site, seen))
    return replace(noop, replaces=replacement_as_work(site, seen) is not None)


def _learnt(
    pass_: Pass, site: Site, seen: Collection[Returned], idle_elsewhere: Collection[Shape], usual: frozenset[str]
) -> Noop:
    """The no-op of a function for which the configuration names none, with the arguments of `choose_noop`.

    `usual` are the rough types of what it returns.
    """
    override = pass_.override_of(site)
    is_one_handler = site.is_handler and pass_.identity.kind == "function"
    if is_one_handler and override and override.inherited is Inherited.WORKS:  # so the visitor still goes on below it
        return Noop(INHERITED, usual=usual)
    if _is_a_constructor(seen):
        return Noop(OTHER, Basis.GUESS, usual=usual)
    if site.declines_in_list:
        return _its_node_in_a_list(site, usual)
    idle = [call.sketch for call in seen if call.idle]
    fired = [call.sketch for call in seen if not call.idle]
    replacement = replacement_as_work(site, seen)
    if replacement:
        noop = noop_for(replacement, usual)
    elif idle:
        candidates = _or_its_node(from_idle_calls(idle, fired, site), seen, site)
        noop = candidates.as_noop(Basis.IDLE_CALLS if candidates.is_sure else Basis.UNCHECKED, usual)
        if without_measures(noop.shape) != noop.shape:
            noop = replace(noop, basis=Basis.GUESS, differs_from_idle=True)
    else:
        noop = assumed_noop(pass_, site, seen, idle_elsewhere, usual)
    if _may_have_wrong_ir(seen):
        noop = replace(noop, basis=Basis.GUESS, may_misplace=True, needs_idle_call=False)
    always_fires = bool(replacement) or (bool(fired) and not idle)
    return _or_deletion(noop, pass_, site) if always_fires else noop


def _resets_borne_out(site: Site, seen: Collection[Returned]) -> Resets:
    """The resets that a method is still to make when it is off: those that some real call, among `seen`, has left."""
    left = {reset for call in seen for reset in call.resets_left}
    return tuple(reset for reset in site.resets if reset in left)


def declining(rule: Pass, shape: Shape, basis: Basis = Basis.CERTAIN) -> Noop:
    """The no-op by which a rule in a table answers "no match" with this value, such as None.

    That stands for deleting the rule, so where the rule is an item that can be deleted, a catch must hold with that
    too.
    """
    rivals = (DELETED,) if rule.item and shape != DELETED else ()
    return Noop(shape, basis, rivals, usual=RULE)


def _is_a_constructor(seen: Collection[Returned]) -> bool:
    """Whether a function's calls show it to build a node of its operands, and never to refuse with None or False."""
    has_refused = any(isinstance(call.sketch, Field) and call.sketch.value in (NONE, FALSE) for call in seen)
    return not has_refused and any(call.builds_from_operands for call in seen)


def _may_have_wrong_ir(seen: Collection[Returned]) -> bool:
    """Whether a function's calls, `seen`, leave it open that its work is not on what was taken for its IR."""
    has_fired = any(call.has_fired for call in seen)
    if not has_fired and any(call.writes_elsewhere for call in seen):
        return True
    if any(call.shows_its_ir for call in seen):
        return False
    return any(call.may_stand_for_other_code for call in seen)


def _or_its_node(candidates: Candidates, seen: Collection[Returned], site: Site) -> Candidates:
    """Adds the node that a function replaces as a rival to None, where None may mean "delete it".

    It may if the source can also return the node as it is, or if no caller came back to the node after None. The calls
    among `seen` that seemed idle then were not.
    """
    fired = [call.sketch for call in seen if not call.idle]
    gives_new_nodes = any(isinstance(sketch, Field) and sketch.ir == INPUT for sketch in fired)
    may_always_delete = all(call.may_delete_its_ir for call in seen if call.idle)
    first_parameter = site.parameters[site.is_method :][:1]
    can_keep_its_node = any(f"name:{name}" in site.returns for name in first_parameter)
    if list(candidates.likely) == [NONE] and gives_new_nodes and (can_keep_its_node or may_always_delete):
        return replace(candidates, likely=[NONE, INPUT])
    return candidates


def _its_node_in_a_list(site: Site, usual: frozenset[str]) -> Noop:
    """The no-op of a function whose source declines by `return [node]` or `yield node`.

    One that gives nothing else may instead find the nodes to delete, so a catch must also hold where it gives none.
    """
    its_node = in_a_list(("parameter", site.declines_in_list))
    nothing: Shape = "empty", "list"
    if site.returns == {"none"}:
        its_node, nothing = yielding(its_node), yielding(NONE)
    return Noop(its_node, rivals=(nothing,) if site.only_selects else (), usual=usual)


def _or_deletion(noop: Noop, pass_: Pass, site: Site) -> Noop:
    """Avoids a guessed no-op for a pass that always fires, where the pass could simply be deleted.

    A method that overrides another can leave the work to that, and a pass in a list can be left out of it.
    """
    is_guess = noop.basis is Basis.GUESS
    override = pass_.override_of(site)
    if override and is_guess and override.inherited is Inherited.WORKS:
        return Noop(INHERITED, usual=noop.usual)
    if override and (is_guess or override.inherited is not Inherited.RAISES):
        return replace(noop, fallbacks=(INHERITED, *noop.fallbacks))  # `noop_check.settle` chooses
    if is_guess and pass_.listing and not site.is_lazy:
        return Noop(DELETED, usual=noop.usual)
    return noop
