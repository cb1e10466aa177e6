"""Reads the no-op of a pass that fires in every call from its results and its source. `idle_call` then checks it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..model.catalog import Pass
from ..model.noop import (
    FALSE,
    INPUT,
    NONE,
    TRUE,
    Basis,
    Field,
    Noop,
    Shape,
    Sketch,
    family,
)
from ..model.notes import Returned
from ..model.site import Site
from .noop_candidates import Candidates, from_fired_calls, holds_an_argument, plainness


def assumed_noop(
    pass_: Pass, site: Site, seen: Collection[Returned], idle_elsewhere: Collection[Shape], usual: frozenset[str]
) -> Noop:
    """The no-op of a function that no test leaves idle. `usual` are the rough types of its results.

    `seen` is what its calls returned, and `idle_elsewhere` what the passes of its entry returned when they were idle.

    It `needs_idle_call` where it holds a flag, a count or a collection. So does that of a function which wraps its IR:
    an idle call shows that this is no constructor such as `neg(a)`, for which to return the IR would be wrong.
    """
    fired = [call.sketch for call in seen]
    candidates = _or_its_ir(_without_idle_calls(pass_, site, fired, idle_elsewhere), seen)
    noop = candidates.as_noop(Basis.CERTAIN if candidates.is_sure else Basis.GUESS, usual)
    has_plain_output = bool(fired) and all(_count_irs(sketch) <= 1 for sketch in fired)
    if not has_plain_output or site.is_lazy or pass_.spec.fires == "matched":
        return noop
    if any(call.wraps_its_ir for call in seen):
        return replace(noop, basis=Basis.GUESS, may_misplace=True, needs_idle_call=True)
    is_shown = site.returns == {"true"} or noop.shape in idle_elsewhere
    return replace(noop, needs_idle_call=_reports_something(noop.shape) and not is_shown)


def _count_irs(sketch: Sketch) -> int:
    """How many parts of a described result look like the new IR. Of several, any may be something else."""
    if isinstance(sketch, Field):
        return int(sketch.ir is not None)
    return sum(map(_count_irs, sketch[3]))


def _reports_something(shape: Shape) -> bool:
    """Whether this no-op is or holds a value that tells the caller something: a flag, a count or a collection."""
    if shape[0] == "parts":
        return any(map(_reports_something, shape[3]))
    return shape != NONE and not holds_an_argument(shape)


def written_refusals(site: Site) -> list[Shape]:
    """Which of None and False the function's source returns somewhere. Either is a usual way to say "nothing done"."""
    return [shape for word, shape in (("none", NONE), ("false", FALSE)) if word in site.returns]


def _without_idle_calls(
    pass_: Pass, site: Site, fired: Sequence[Sketch], idle_elsewhere: Collection[Shape]
) -> Candidates:
    """The possible no-ops of a function that was never seen idle, so that its source must say what it would return.

    `fired` describes what it did return, and `idle_elsewhere` what other passes of its entry returned when idle.
    """
    written = written_refusals(site)
    is_generator = any(family(sketch) == "generator" for sketch in fired)
    if site.returns == {"true"} and not is_generator:  # it reports success, not change
        return Candidates([TRUE], is_sure=True)
    as_siblings_do = [shape for shape in written if shape in idle_elsewhere]
    if as_siblings_do and not is_generator:
        return Candidates(as_siblings_do[:1], is_sure=True)
    if pass_.spec.fires == "matched":  # its result says whether it matched, so the no-op is a refusal
        refusals = written or [shape for shape in (NONE, FALSE) if shape in idle_elsewhere] or [NONE]
        return Candidates(refusals[:1], is_sure=bool(written))
    if not fired:
        return Candidates([_guess_from_source(site, idle_elsewhere)], is_sure=site.returns == {"none"})
    from_results = from_fired_calls(fired, site)
    if not written or is_generator:
        return from_results
    # A result of the IR's kind may be a replacement, or the new IR of a pass that returns None only for odd input.
    same_ir = [shape for shape in from_results.likely if holds_an_argument(shape)]
    is_input_likelier = bool(site.passes_on) and "false" not in site.returns
    likely = same_ir + written if is_input_likelier else written + same_ir
    return Candidates(likely, from_results.unlikely, is_sure=not same_ir)


def _guess_from_source(site: Site, idle_elsewhere: Collection[Shape]) -> Shape:
    """The likeliest no-op of a function that has never been seen to return."""
    if written := written_refusals(site):
        return written[0]
    if idle_elsewhere:
        return min(idle_elsewhere, key=plainness)
    returns_a_variable = any(word.startswith("name:") for word in site.returns)
    return INPUT if returns_a_variable else NONE


def _or_its_ir(candidates: Candidates, seen: Collection[Returned]) -> Candidates:
    """Puts the IR in place of no-ops that lack it, for a function that is known to decline by returning its IR.

    What all its firing calls, `seen`, had in common is then its rewrite, such as an operand or a constant.
    """
    its_ir = next((call.declines_with for call in seen if call.declines_with), None)
    if its_ir is None or holds_an_argument(candidates.likely[0]):
        return candidates
    return Candidates([its_ir], is_sure=True)
